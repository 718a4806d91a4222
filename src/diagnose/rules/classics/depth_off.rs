//! `depth`: nothing is depth-tested, and a far surface covers a near one.

use super::{Frame, has_refused};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::{PlayedDraw, is_backdrop};
use crate::diagnose::rules::frame::for_each;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::switches::Switch;
use crate::replay::state::target::Target;

const TEST: Switch = Switch::Capability(gl::DEPTH_TEST);

fn is_tested(draw: &PlayedDraw) -> bool {
    let switches = &draw.state.switches;
    switches.is_on(gl::DEPTH_TEST) && switches[Switch::DepthMask] == [1.0] && draw.state.target.depth.is_some()
}

/// Whether it has opaque surfaces, and is more than a background.
fn is_solid(draw: &PlayedDraw) -> bool {
    let (state, switches) = (draw.state, &draw.state.switches);
    [gl::TRIANGLES, gl::PATCHES].contains(&state.vertices.primitive())
        && switches[Switch::PolygonMode] == [f64::from(gl::FILL)]
        && !switches.is_on(gl::BLEND)
        && (!state.shows_nothing() || state.target.colours.is_empty())
        && !is_backdrop(state)
        && !(state.fills_its_viewport() && state.vertices.call.count() <= 36)
}

pub fn check(frame: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    // Where some draws are tested, the others are left out on purpose, as an overlay is.
    let has_no_test = |draw: &PlayedDraw| {
        // Framebuffer objects may share one depth buffer.
        let may_share =
            |other: &Target| other.is_window == draw.state.target.is_window && draw.state.target.depth.is_some();
        !frame.draws.iter().any(|other| is_tested(other) && may_share(&other.state.target))
    };
    // Depth that is copied in needs no draw to write it.
    if frame.state.blits.iter().any(|blit| blit.first("mask") & gl::DEPTH_BUFFER_BIT != 0) {
        return None;
    }
    let first = draws.iter().find(|draw| !is_tested(draw) && is_solid(draw) && has_no_test(draw))?;
    let is_in_its_pass = |draw: &&PlayedDraw| draw.state.target == first.state.target && is_solid(draw);
    let pass: Vec<&PlayedDraw> = draws.iter().copied().filter(is_in_its_pass).collect();
    let is_asked_for = first.state.switches.is_on(gl::DEPTH_TEST);
    if (!is_asked_for && has_refused(frame, "glEnable")) || !frame.changes_with(with_a_test(&pass, &pass[..1])) {
        return None;
    }
    if first.state.target.colours.is_empty() && !is_asked_for {
        let message = "the depth test is off, so no depth is written into this target".into();
        return Some(Finding { message, ..not_enabled(first) }.spoils(Aspect::Switch(TEST)));
    }
    let finding = match (is_asked_for, first.state.target.depth) {
        (false, _) => not_enabled(first),
        (true, None) => no_buffer(first),
        (true, Some(_)) => never_written(first),
    };
    // Flat things may be layered by their order. The back of one object never belongs over its own front.
    let covers_itself = || frame.changes_with(with_a_test(&pass, &pass)) && is_in_perspective(frame, first);
    Some(finding.spoils(Aspect::Switch(TEST)).error_if(covers_itself()))
}

/// The depth buffer is cleared before each of `starts`.
fn with_a_test(pass: &[&PlayedDraw], starts: &[&PlayedDraw]) -> Vec<(u64, Override)> {
    let settings = [(TEST, 1), (Switch::DepthFunc, gl::LEQUAL), (Switch::DepthMask, 1)];
    let mut changes = settings.map(|(switch, value)| Override::Switch(switch, vec![value.into()])).to_vec();
    changes.extend(pass[0].state.target.depth.is_none().then_some(Override::DepthBuffer));
    let clears = for_each(starts.iter().copied(), &Override::ClearBefore(gl::DEPTH_BUFFER_BIT, vec![1.0]));
    changes.iter().flat_map(|change| for_each(pass.iter().copied(), change)).chain(clears).collect()
}

fn is_in_perspective(frame: &Frame, draw: &PlayedDraw) -> bool {
    let clip_space = frame.clip_space(&[(draw, &[])]);
    clip_space.iter().flatten().any(|it| it.positions.iter().any(|position| position.w != 1.0))
}

fn not_enabled(draw: &PlayedDraw) -> Finding {
    draw.error("depth", "the depth test is off, so a far surface covers a near one")
        .related(draw.calls.writer(Slot::Switch(TEST)), "it is turned off here")
        .fix("call `glEnable(GL_DEPTH_TEST)` before this draw, and clear `GL_DEPTH_BUFFER_BIT` in each frame")
}

fn never_written(draw: &PlayedDraw) -> Finding {
    draw.error("depth-mask", "no draw writes its depth, so a far surface covers a near one")
        .at(draw.calls.writer(Slot::Switch(Switch::DepthMask)), "this is never undone")
        .fix("call `glDepthMask(GL_TRUE)` as soon as the draw that needed it is done")
}

fn no_buffer(draw: &PlayedDraw) -> Finding {
    let (noun, fix) = match draw.state.target.is_window {
        true => ("window", "ask for one as the window is made: `GLFW_DEPTH_BITS`, or `GLUT_DEPTH`"),
        false => ("framebuffer object", "attach one at `GL_DEPTH_ATTACHMENT`"),
    };
    draw.error("depth", format!("the {noun} has no depth buffer, so a far surface covers a near one"))
        .related(draw.calls.writer(Slot::Switch(TEST)), "this does nothing without one")
        .fix(fix)
}
