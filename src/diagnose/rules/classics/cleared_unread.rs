//! `draw-order`: a target is cleared after a draw, before anything has read it.

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::overrides::Override;
use crate::replay::state::Clear;

pub fn check(frame: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    frame.state.clears.iter().filter(|clear| !clear.is_masked()).find_map(|clear| wiping(frame, draws, clear))
}

fn wiping(frame: &Frame, draws: &[&PlayedDraw], clear: &Clear) -> Option<Finding> {
    // Clearing only the depth or the stencil between layers is ordinary, unless depth is all that the target holds.
    let (buffer, bit) = if clear.target.colours.is_empty() {
        ("depth", gl::DEPTH_BUFFER_BIT)
    } else {
        ("colour", gl::COLOR_BUFFER_BIT)
    };
    if clear.bit != bit || clear.switches.is_on(gl::SCISSOR_TEST) {
        return None;
    }
    let is_wiped = |draw: &&&PlayedDraw| {
        draw.state.call < clear.call && draw.state.target == clear.target && !draw.state.shows_nothing()
    };
    let wiped = draws.iter().rfind(is_wiped)?;
    let between = frame.calls.up_to(clear.call).after(wiped.call());
    // With another attachment it is another face, layer or level.
    let readers = ["glRead", "glCopy", "glBlit", "glGetTex", "glDispatch", "glGenerateMipmap", "glFramebuffer"];
    let is_read = between.iter().any(|it| it.call.is_draw() || readers.iter().any(|name| it.name().starts_with(name)));
    // The program may ask for a texture or a query's result, which is not played.
    let may_be_read = frame.recording.survey.reads_back || !wiped.state.storage.is_empty();
    let mask = Clear::value_and_mask(bit).1;
    let kept = Override::Switch(mask, vec![0.0; clear.switches[mask].len()]);
    // What is drawn again after the clear, as after a picking pass, covers what is kept.
    if is_read || may_be_read || !frame.changes_with(vec![(clear.call, kept)]) {
        return None;
    }
    let finding = wiped
        .error("draw-order", format!("the {buffer} buffer is cleared after a draw, before anything has read it"))
        .at(frame.played(clear.call), "this wipes it")
        .related(Some(wiped.call()), "it is drawn here");
    Some(finding.spoils(Aspect::Everything).fix(match clear.target.is_window {
        true => "clear it once, at the start of the frame",
        false => "bind the next pass's framebuffer before this clear, or clear before the draw",
    }))
}
