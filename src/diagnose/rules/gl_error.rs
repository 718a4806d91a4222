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
/// The start of a function's name, an error, and the rule that is usually broken then. The first that fits counts.
const RULES: [(&str, u32, &str); 22] = [
    ("glEnableVertex", gl::INVALID_OPERATION, "a vertex array object must be bound"),
    ("glEnable", gl::INVALID_ENUM, "it takes a capability, such as `GL_DEPTH_TEST`"),
    ("glDisable", gl::INVALID_ENUM, "it takes a capability, such as `GL_DEPTH_TEST`"),
    ("glBuffer", gl::INVALID_OPERATION, "a buffer must be bound to that target"),
    ("glBuffer", gl::INVALID_VALUE, "the size and the offset must lie within the buffer"),
    (
        "glBindTexture",
        gl::INVALID_OPERATION,
        "a texture comes from `glGenTextures`, and keeps the target that it was first bound to",
    ),
    ("glBind", gl::INVALID_OPERATION, "the name must come from the matching `glGen` function"),
    ("glActiveTexture", gl::INVALID_ENUM, "it takes `GL_TEXTURE0 + unit`, and not the unit's number"),
    (
        "glUniform",
        gl::INVALID_OPERATION,
        "a program must be in use, and the call must suit the type and size of the uniform at that location",
    ),
    ("glProgramUniform", gl::INVALID_OPERATION, "the call must suit the type and size of the uniform at that location"),
    ("glGetUniformLocation", gl::INVALID_OPERATION, "the program must be linked"),
    ("glUseProgram", gl::INVALID_OPERATION, "the program must be linked"),
    ("glVertexAttrib", gl::INVALID_OPERATION, "a vertex array object and a `GL_ARRAY_BUFFER` must be bound"),
    (
        "glVertexAttrib",
        gl::INVALID_VALUE,
        "the size is the number of components, from 1 to 4, and the stride is at most 2048 bytes",
    ),
    (
        "glTexStorage",
        gl::INVALID_ENUM,
        "it takes a whole texture's target, not a face, and a sized format such as `GL_RGB8`",
    ),
    ("glTexSubImage", gl::INVALID_OPERATION, "the texture must have an image or storage already"),
    (
        "glTexImage",
        gl::INVALID_VALUE,
        "a cube map's face must be square, the border 0, and the size within the driver's limit",
    ),
    (
        "glGenerateMipmap",
        gl::INVALID_OPERATION,
        "the texture that is bound to that target must have all its images, of one size",
    ),
    ("glFrontFace", gl::INVALID_ENUM, "it takes `GL_CW` or `GL_CCW`"),
    ("glClear", gl::INVALID_VALUE, "it takes `GL_COLOR_BUFFER_BIT`, `GL_DEPTH_BUFFER_BIT` and `GL_STENCIL_BUFFER_BIT`"),
    (
        "glDrawElements",
        gl::INVALID_ENUM,
        "the mode is a primitive, and the type is `GL_UNSIGNED_INT`, `_SHORT` or `_BYTE`",
    ),
    (
        "glDraw",
        gl::INVALID_OPERATION,
        "the mode must suit the shaders: `GL_PATCHES` for tessellation and only then, and a geometry shader's own input",
    ),
];

pub fn broken_rule(function: &str, code: u32) -> &'static str {
    let known = RULES.iter().find(|rule| function.starts_with(rule.0) && rule.1 == code);
    known.map(|rule| rule.2).unwrap_or(match code {
        gl::INVALID_ENUM => "one of its constants is not one that it takes",
        gl::INVALID_VALUE => "one of its numbers is out of range, or names no object",
        gl::INVALID_FRAMEBUFFER_OPERATION => "the framebuffer object that is bound must be complete",
        gl::OUT_OF_MEMORY => "the driver must have memory for it",
        _ => "it is not allowed in the state that GL is in",
    })
}
