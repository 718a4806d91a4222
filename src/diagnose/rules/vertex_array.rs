//! `vertex-array`: a draw is made with no vertex array object bound.

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::seen::Seen;
use crate::replay::slots::Slot;

pub fn check(frame: &Frame, seen: &Seen) -> Vec<Finding> {
    if seen.draw.vertices.fetch.vertex_array != 0 {
        return Vec::new();
    }
    let finding = seen
        .error("vertex-array", "no vertex array object is bound")
        .at(seen.calls.last_attempt(Slot::VertexArrayBinding), "this does not bind one")
        .sign("vertex array")
        .fix("make one with `glGenVertexArrays`, and bind it with `glBindVertexArray` before attributes are set up");
    vec![if frame.recording.survey.is_core {
        finding.note("a core context draws nothing without one").spoils(Aspect::Everything)
    } else {
        finding.error_if(false).note("that works in this compatibility context. A core one, as on a Mac, draws nothing")
    }]
}
