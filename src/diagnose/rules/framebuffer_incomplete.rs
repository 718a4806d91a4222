//! `framebuffer-incomplete`: a draw goes into a framebuffer object that GL cannot draw into.

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::constant;
use crate::replay::slots::Slot;

pub fn check(_: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let target = &draw.state.target;
    let reason = match target.status {
        gl::FRAMEBUFFER_COMPLETE => return Vec::new(),
        gl::FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT => "nothing is attached to it".into(),
        gl::FRAMEBUFFER_INCOMPLETE_ATTACHMENT => {
            "an attachment has no image, or one of the wrong format for its place".into()
        }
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
        _ => finding.at(binding, "it is bound here").at(draw.calls.writer(attachments), "this is its last attachment"),
    }]
}
