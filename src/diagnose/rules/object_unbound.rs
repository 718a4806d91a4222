//! `object-unbound`: the calls that set an object up do not reach it, because it was never made or is not bound.

use std::rc::Rc;

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding, Subject};
use crate::replay::history::Played;
use crate::replay::slots::Slot;

pub fn check(frame: &Frame) -> Vec<Finding> {
    let calls = frame.calls.iter().as_slice();
    let zero = calls.array_windows().find_map(|[binding, next]| binds_zero(frame, binding, next));
    let generators = calls.iter().filter(|it| it.name() == "glGenTextures" && it.frame == frame.number);
    zero.into_iter().chain(generators.filter_map(|it| uploads_to_the_last_texture(frame, it))).collect()
}

/// A variable that no `glGen` call has filled holds 0.
fn binds_zero(frame: &Frame, binding: &Rc<Played>, next: &Rc<Played>) -> Option<Finding> {
    let (kind, generator) = match (binding.name(), &next.slots[..]) {
        ("glBindBuffer", [Slot::BufferData(0)]) => ("buffer", "glGenBuffers"),
        ("glBindFramebuffer", [Slot::Attachments(_)]) => ("framebuffer", "glGenFramebuffers"),
        _ => return None,
    };
    if binding.call.first(kind) != 0 || !next.is_refused() || binding.call.get("target") != next.call.get("target") {
        return None;
    }
    let mut finding = Finding::error("object-unbound", frame.number, format!("a {kind} is set up, but its name is 0"))
        .at(Some(binding), format!("this binds 0, which is not a {kind} object"))
        .related(Some(next), "so this fails")
        .fix(format!("get a name from `{generator}` first"))
        .concerns(next.slots[0]);
    // What was meant for a framebuffer object goes to the window, and may spoil any draw.
    let spoilt = frame.draws.iter().filter(|_| kind == "framebuffer");
    finding.subjects.extend(spoilt.map(|draw| Subject::Draw(draw.call().place, Aspect::Everything)));
    Some(finding)
}

/// A texture is made and later used, but the image that follows its `glGenTextures` replaces another texture's.
fn uploads_to_the_last_texture(frame: &Frame, generator: &Rc<Played>) -> Option<Finding> {
    let (calls, name) = (frame.calls, generator.call.first("textures"));
    let (_, new) = calls.objects("texture").into_iter().find(|it| it.0 == name)?;
    let mut set_up = calls.after(generator).iter().take_while(|it| !it.name().starts_with("glBindTexture"));
    let upload = set_up.find(|it| it.name().starts_with("glTexImage") && !it.is_refused())?;
    let [Slot::TextureImage(old)] = upload.slots[..] else { return None };
    let replaced = calls.before(generator).writer(Slot::TextureImage(old))?;
    let first_use = calls.after(upload).iter().find(|it| it.call.first("texture") == name)?;
    if calls.last_attempt(Slot::TextureImage(new)).is_some() {
        return None;
    }
    let old_name = calls.name_of("texture", old);
    let mut finding =
        Finding::error("object-unbound", frame.number, format!("the image for texture {name} goes into {old_name}"))
            .at(Some(upload), format!("{old_name} is still bound, so this replaces its image"))
            .related(Some(replaced), format!("this gave {old_name} its own image"))
            .fix(format!("bind texture {name} with `glBindTexture` before this call"));
    finding.subjects.extend(first_use.slots.iter().copied().map(Subject::State));
    for draw in &frame.draws {
        let spoilt = draw.state.samplers.iter().filter(|it| [old, new].contains(&it.texture));
        finding.subjects.extend(spoilt.map(|it| Subject::Draw(draw.call().place, Aspect::Texture(it.name.clone()))));
    }
    Some(finding)
}
