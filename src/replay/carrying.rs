//! Whether a frame carries something over from the frames before it, as trails and a simulation do.

use gl::types::{GLenum, GLuint};

use super::history::Played;
use super::slots::Slot;
use super::state::{Clear, DrawState, FrameState};

/// False only if the frame's pictures are the same whatever earlier frames like it have painted or computed.
pub fn carries_over(frame: &FrameState) -> bool {
    let of_the_frame = frame.history.calls.iter().filter(|played| played.frame == frame.number);
    let calls: Vec<&Played> = of_the_frame.map(AsRef::as_ref).collect();
    let keeps_results = |played: &&Played| {
        ["glCopy", "glBindImage", "glBeginTransform", "glReadPixels", "glCallList", "glAccum"]
            .iter()
            .any(|start| played.name().starts_with(start))
    };
    let painted = |played: &&Played| played.slots.iter().any(|slot| matches!(slot, Slot::Painted(_)));
    let painters: Vec<&Played> = calls.iter().copied().filter(painted).collect();
    let is_painted_later = |draw: &DrawState, texture: GLuint| {
        let first = painters.iter().find(|played| played.slots.contains(&Slot::Painted(texture)));
        first.is_some_and(|played| played.call.number >= draw.call)
    };
    let reads_old_results = |draw: &DrawState| {
        !draw.storage.is_empty()
            || draw.samplers.iter().any(|sampler| is_painted_later(draw, sampler.texture))
            || buffers_used_by(draw).any(|bit| !frame.clears.iter().any(|clear| prepares(clear, bit, draw)))
    };
    !frame.dispatches.is_empty()
        || calls.iter().any(keeps_results)
        || frame.draws.iter().any(|draw| reads_old_results(draw))
}

/// `GL_COLOR_BUFFER_BIT` and its like.
fn buffers_used_by(DrawState { target, switches, .. }: &DrawState) -> impl Iterator<Item = GLenum> {
    let buffers = [
        (gl::COLOR_BUFFER_BIT, !target.colours.is_empty() && !target.draw_buffers.is_empty()),
        (gl::DEPTH_BUFFER_BIT, target.depth.is_some() && switches.is_on(gl::DEPTH_TEST)),
        (gl::STENCIL_BUFFER_BIT, switches.is_on(gl::STENCIL_TEST)),
    ];
    buffers.into_iter().filter(|&(_, is_used)| is_used).map(|(bit, _)| bit)
}

/// Whether it clears all of one of the draw's buffers, before the draw.
fn prepares(clear: &Clear, bit: GLenum, draw: &DrawState) -> bool {
    let is_whole = !clear.is_masked() && !clear.switches.is_on(gl::SCISSOR_TEST);
    let is_its_target =
        (clear.target.framebuffer, &clear.target.textures) == (draw.target.framebuffer, &draw.target.textures);
    clear.call < draw.call && clear.bit == bit && is_whole && is_its_target
}
