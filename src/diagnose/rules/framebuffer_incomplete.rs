//! `framebuffer-incomplete`: a draw goes into a framebuffer object that GL cannot draw into.

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::constant;
use crate::replay::slots::Slot;
use crate::replay::state::target::Flaw;

pub fn check(_: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let target = &draw.state.target;
    let reason = match target.status {
        gl::FRAMEBUFFER_COMPLETE => return Vec::new(),
        gl::FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT => "nothing is attached to it".into(),
        gl::FRAMEBUFFER_INCOMPLETE_ATTACHMENT => match target.flaw.map(|(point, flaw)| (constant(point), flaw)) {
            Some((point, Flaw::TextureWithNoImage(_))) => format!("the texture at `{point}` has no image"),
            Some((point, Flaw::RenderbufferWithNoStorage)) => format!("the renderbuffer at `{point}` has no storage"),
            Some((point, Flaw::WrongFormat)) => format!("what is attached at `{point}` has the wrong format for that"),
            None => "an attachment has a format that this driver cannot draw into".into(),
        },
        gl::FRAMEBUFFER_INCOMPLETE_DRAW_BUFFER => "it draws into a colour attachment that it lacks".into(),
        gl::FRAMEBUFFER_INCOMPLETE_READ_BUFFER => "it reads from a colour attachment that it lacks".into(),
        gl::FRAMEBUFFER_INCOMPLETE_LAYER_TARGETS => "only some of its attachments have layers".into(),
        gl::FRAMEBUFFER_INCOMPLETE_MULTISAMPLE => "its attachments have different numbers of samples".into(),
        other => format!("`{}`", constant(other)),
    };
    let attachments = Slot::Attachments(target.framebuffer);
    let finding = draw.error("framebuffer-incomplete", format!("the framebuffer object is incomplete: {reason}"));
    let finding =
        finding.note("so GL refuses every draw and clear into it").spoils(Aspect::Everything).concerns(attachments);
    let binding = draw.calls.writer(Slot::FramebufferBinding(gl::DRAW_FRAMEBUFFER));
    let failed = draw.calls.last(|it| it.is_refused() && matches!(it.slots[..], [Slot::Attachments(_)]));
    let upload = target
        .textures
        .iter()
        .filter_map(|&it| draw.calls.last_attempt(Slot::TextureImage(it)))
        .find(|it| it.is_refused());
    vec![match (failed, upload) {
        (Some(failed), _) if failed.slots != [attachments] => finding
            .concerns(Slot::FramebufferBinding(gl::DRAW_FRAMEBUFFER))
            .at(Some(failed), "the framebuffer object is not bound at this call, so it fails")
            .related(binding, "it is bound here")
            .fix("call `glBindFramebuffer` before this"),
        (Some(failed), _) | (_, Some(failed)) => finding.at(Some(failed), "this failed"),
        _ => at_the_attachment(
            draw,
            finding.at(draw.calls.first_binding("framebuffer", target.framebuffer), "it is first bound here"),
        ),
    }]
}

fn at_the_attachment(draw: &PlayedDraw, finding: Finding) -> Finding {
    let mut attachers = draw.calls.attempts(Slot::Attachments(draw.state.target.framebuffer));
    let Some((point, flaw)) = draw.state.target.flaw else {
        return finding.at(attachers.next_back(), "this is its last attachment");
    };
    let is_there =
        |given: u32| given == point || (given == gl::DEPTH_STENCIL_ATTACHMENT && point == gl::DEPTH_ATTACHMENT);
    let finding = finding.at(attachers.rfind(|it| is_there(it.call.first("attachment"))), "it is attached here");
    match flaw {
        Flaw::TextureWithNoImage(texture) => finding
            .at(draw.calls.first_binding("texture", texture), "the texture is first bound here")
            .at(draw.calls.writer(Slot::TextureImage(texture)), "this gives it no size, or is for another level")
            .concerns(Slot::TextureImage(texture))
            .fix("give the texture its size with `glTexImage2D`, while it is bound"),
        Flaw::RenderbufferWithNoStorage => {
            finding.fix("give it its size with `glRenderbufferStorage`, while it is bound")
        }
        Flaw::WrongFormat => {
            finding.fix("attach a depth format at `GL_DEPTH_ATTACHMENT`, and a colour format at `GL_COLOR_ATTACHMENT0`")
        }
    }
}
