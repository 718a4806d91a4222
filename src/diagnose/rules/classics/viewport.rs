//! `viewport`: a pass has a viewport that is not the size of its target.

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::rules::frame::for_each;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::switches::Switch;

pub fn check(frame: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    let mut targets = Vec::new();
    for first in draws {
        if !targets.contains(&&first.state.target) {
            targets.push(&first.state.target);
            if let Some(finding) = of_its_pass(frame, first) {
                return Some(finding);
            }
        }
    }
    None
}

fn of_its_pass(frame: &Frame, first: &PlayedDraw) -> Option<Finding> {
    let (target, viewport) = (&first.state.target, &first.state.switches[Switch::Viewport]);
    let (width, height) = target.size;
    let whole = vec![0.0, 0.0, width.into(), height.into()];
    if *viewport == whole || viewport[..2] != [0.0, 0.0] || first.state.switches.is_on(gl::SCISSOR_TEST) {
        return None;
    }
    // Views side by side, and the parts of an atlas, have several viewports in one target.
    let pass: Vec<&PlayedDraw> = frame.draws.iter().filter(|draw| draw.state.target == *target).collect();
    let is_only_at_first = frame.number == 1 && target.is_window;
    if is_only_at_first || pass.iter().any(|draw| draw.state.switches[Switch::Viewport] != *viewport) {
        return None;
    }
    if !frame.changes_with(for_each(pass, &Override::Switch(Switch::Viewport, whole))) {
        return None;
    }
    let noun = if target.is_window { "the window" } else { "its framebuffer object" };
    let message = format!("the viewport is {}x{}, and {noun} is {width}x{height}", viewport[2], viewport[3]);
    let setter = first.calls.writer(Slot::Switch(Switch::Viewport));
    let is_anothers = frame.draws.iter().any(|draw| {
        let (width, height) = draw.state.target.size;
        viewport[2..] == [f64::from(width), f64::from(height)]
    });
    let finding = first.at_setting(first.error("viewport", message), setter, is_anothers);
    let sizer = target.textures.first().and_then(|&texture| first.calls.writer(Slot::TextureImage(texture)));
    let fix = match target.is_window {
        true => "before the draws into the window, give `glViewport` the size from `glfwGetFramebufferSize`".into(),
        false => format!("call `glViewport(0, 0, {width}, {height})` for this pass, and set it back after it"),
    };
    // A program may use only a part of a target on purpose.
    let finding = finding.related(sizer, "the target gets its size here").fix(fix).error_if(false);
    Some(Finding { is_proved: true, ..finding }.spoils(Aspect::Switch(Switch::Viewport)))
}
