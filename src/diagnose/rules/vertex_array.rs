//! `vertex-array`: a draw is made with no vertex array object bound.

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::slots::Slot;

pub fn check(frame: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    if draw.state.vertices.vertex_array != 0 {
        return Vec::new();
    }
    let finding = draw
        .error("vertex-array", "no vertex array object is bound")
        .at(draw.calls.last_attempt(Slot::VertexArrayBinding), "this does not bind one")
        .concerns(Slot::VertexArrayBinding)
        .fix("make one with `glGenVertexArrays`, and bind it with `glBindVertexArray` before attributes are set up");
    vec![if frame.recording.survey.window.is_core {
        finding.note("a core context draws nothing without one").spoils(Aspect::Everything)
    } else {
        finding.error_if(false).note("that works in this compatibility context. A core one, as on a Mac, draws nothing")
    }]
}
