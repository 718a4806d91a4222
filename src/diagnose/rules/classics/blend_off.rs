//! `blend-off`: a blend function is set, and blending is never turned on.

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::rules::frame::for_each;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::switches::Switch;

pub fn check(frame: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    if frame.recording.survey.enabled.contains(&gl::BLEND) || frame.calls.named("glEnablei").is_some() {
        return None;
    }
    let replaces = [gl::ONE, gl::ZERO, gl::ONE, gl::ZERO].map(f64::from);
    let would_blend = |draw: &&PlayedDraw| draw.state.switches[Switch::BlendFunc] != replaces;
    let draws: Vec<&PlayedDraw> = draws.iter().copied().filter(would_blend).collect();
    let (blend, first) = (Switch::Capability(gl::BLEND), draws.first()?);
    let function = first.calls.writer(Slot::Switch(Switch::BlendFunc))?;
    frame.changes_with(for_each(draws.iter().copied(), &Override::Switch(blend, vec![1.0]))).then(|| {
        first
            .error("blend-off", "a blend function is set, and blending is off")
            .at(Some(function), "this does nothing without `GL_BLEND`")
            .fix("call `glEnable(GL_BLEND)` before the draws that are transparent")
            .spoils(Aspect::Switch(blend))
            // A key may turn it on.
            .error_if(false)
    })
}
