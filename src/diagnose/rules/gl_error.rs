//! `gl-error` and `draw-refused`: the driver answered a call with an error, and did nothing.

use std::rc::Rc;

use super::Frame;
use crate::assets::shader::ShaderStage;
use crate::book::utils::error_name;
use crate::diagnose::finding::{Aspect, Finding, Subject};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::draw_mode;
use crate::replay::history::Played;
use crate::replay::slots::Slot;

/// In the frames after `examined`, which is the last one that was looked at.
pub fn check(frame: &Frame, examined: u32) -> Vec<Finding> {
    let has_incomplete_target = frame.draws.iter().any(|draw| !draw.state.target.is_complete());
    let counts = |played: &&Rc<Played>| {
        let is_about_the_target = played.error.as_ref().is_some_and(|it| it.code == gl::INVALID_FRAMEBUFFER_OPERATION);
        // Only this frame's draws have been read, and the same ones were refused before.
        let is_new = if played.call.is_draw() { played.frame == frame.number } else { played.frame > examined };
        played.is_refused() && !played.call.is_fake && is_new && !(is_about_the_target && has_incomplete_target)
    };
    frame.calls.iter().filter(counts).map(|played| finding(frame, played)).collect()
}

fn finding(frame: &Frame, played: &Rc<Played>) -> Finding {
    let error = played.error.as_ref().map(|error| error_name(error.code)).unwrap_or_default();
    let next_draw = frame.draws.iter().find(|draw| draw.state.call >= played.call.number);
    if let Some(draw) = next_draw.filter(|draw| draw.state.call == played.call.number) {
        let message = format!("`{}` fails with `{error}`, so nothing of it appears", played.name());
        return Finding { fix: fix_for_the_mode(draw), ..draw.error("draw-refused", message) }
            .spoils(Aspect::Everything);
    }
    let finding = Finding::error("gl-error", played.frame, format!("`{}` fails with `{error}`", played.call));
    // A question changes no state, and the program may be ready for no answer.
    let mut finding = finding.at(Some(played), "this call does nothing").error_if(!played.name().starts_with("glGet"));
    finding.subjects.extend(causes(played).map(Subject::State));
    // A texture whose upload has failed has nothing to make mipmaps of.
    let upload = frame.calls.before(played).last(|it| matches!(it.slots[..], [Slot::TextureImage(_)]));
    if let Some(failed) = upload.filter(|it| it.is_refused() && matches!(played.slots[..], [Slot::Mipmaps(_)])) {
        finding.subjects.extend(causes(failed).map(Subject::State));
    }
    if is_about_a_program(played) {
        finding.subjects.extend(next_draw.map(|draw| Subject::Draw(draw.call().place, Aspect::Shaders)));
    }
    finding
}

/// If the mode does not suit the shaders.
fn fix_for_the_mode(draw: &PlayedDraw) -> Option<String> {
    let (has, mode) = (|stage| draw.state.shaders.source(stage).is_some(), draw.state.vertices.call.mode);
    match (has(ShaderStage::TessEvaluation), mode == gl::PATCHES) {
        (true, false) => Some(format!("tessellation shaders take `GL_PATCHES`, and not `{}`", draw_mode(mode))),
        (false, true) => {
            Some("`GL_PATCHES` needs a tessellation evaluation shader. Add one, or use another mode".into())
        }
        _ => {
            let input = draw.state.shaders.geometry_input.filter(|&input| input != draw.state.vertices.primitive())?;
            (mode != gl::PATCHES)
                .then(|| format!("the geometry shader takes `{}`, and not `{}`", draw_mode(input), draw_mode(mode)))
        }
    }
}

fn is_about_a_program(played: &Played) -> bool {
    played.call.sets_a_uniform() || played.call.position_of("program").is_some()
}

/// The state whose mistakes this error may follow from.
fn causes(played: &Played) -> impl Iterator<Item = Slot> {
    let of_slot = |slot: &Slot| match *slot {
        Slot::TextureImage(texture) | Slot::Mipmaps(texture) => Some(Slot::TextureImage(texture)),
        Slot::AttributeFormat(0, _) | Slot::AttributeEnabled(0, _) => Some(Slot::VertexArrayBinding),
        Slot::BufferData(_) | Slot::Attachments(_) => Some(*slot),
        _ => None,
    };
    let is_unlinked = played.program == 0 || !played.call.sets_a_uniform();
    let program = (is_about_a_program(played) && is_unlinked).then_some(Slot::Link(played.program));
    played.slots.iter().filter_map(of_slot).chain(program)
}
