//! `draw-invisible` and `not-shown`: nothing of a draw reaches the window, in any frame that was looked at.

use std::collections::{BTreeMap, HashSet};

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding, Subject};
use crate::diagnose::played_draw::{PlayedDraw, is_backdrop};
use crate::diagnose::words::constant;
use crate::replay::history::Played;
use crate::replay::slots::Slot;
use crate::replay::state::switches::Switch;

#[derive(Default)]
pub struct Unseen {
    /// By the draw's place, from the last frame that had it.
    findings: BTreeMap<u64, Finding>,
    shown: HashSet<u64>,
}

impl Unseen {
    pub fn look(&mut self, frame: &Frame) {
        for (index, draw) in frame.draws.iter().enumerate().filter(|(_, draw)| !draw.state.was_refused) {
            let place = draw.call().place;
            match why_not(frame, index, draw) {
                Some(finding) => _ = self.findings.insert(place, finding.spoils(Aspect::Everything)),
                // The first frame may show what the state that it leaves hides ever after.
                None if frame.number == 1 => {}
                None => _ = self.shown.insert(place),
            }
        }
    }

    pub fn in_every_frame(self) -> impl Iterator<Item = Finding> {
        let never_shown = self.findings.into_iter().rev().filter(move |(place, _)| !self.shown.contains(place));
        never_shown.map(|(_, finding)| Finding { frames: (1, finding.frames.1), ..finding })
    }
}

fn why_not(frame: &Frame, index: usize, draw: &PlayedDraw) -> Option<Finding> {
    let (state, coverage) = (&draw.state.switches, draw.state.coverage?);
    let invisible = |reason: &str| draw.error("draw-invisible", format!("nothing of a draw shows: {reason}"));
    let capability = |name| draw.calls.writer(Slot::capability(name));
    if coverage.samples > 0 {
        return never_reaches_the_window(frame, draw).or_else(|| painted_over(frame, index, draw));
    }
    // Vertices may be drawn only for what transform feedback or a storage buffer keeps of them.
    if draw.calls.last(|it| it.call.first("target") == gl::SHADER_STORAGE_BUFFER).is_some()
        && state.is_on(gl::RASTERIZER_DISCARD)
    {
        return None;
    }
    Some(match coverage.stopped_by {
        _ if draw.call().call.position_of("count").is_some() && draw.state.vertices.call.count() == 0 => {
            invisible("its count is 0").fix("work out the number of vertices or indices before the draw")
        }
        _ if state[Switch::Viewport][2..].contains(&0.0) => {
            invisible("the viewport is empty").at(draw.calls.named("glViewport"), "it was set here")
        }
        Some(gl::CULL_FACE) => invisible("every triangle is culled")
            .related(draw.calls.named("glFrontFace"), "this chose which side is the front")
            .related(draw.calls.named("glCullFace"), "this chose which side is culled")
            .fix("change `glFrontFace` for this draw, or the order of each triangle's corners")
            // A flat thing may be seen from behind on purpose.
            .error_if(draw.state.vertices.call.count() >= 36 || is_alone(frame, draw)),
        Some(gl::DEPTH_TEST) => hidden(frame, index, draw, invisible("it fails the depth test everywhere")),
        Some(test) => invisible(&format!("`{}` throws it all away", constant(test)))
            .at(capability(test), "it was enabled here")
            .error_if(test != gl::STENCIL_TEST),
        None => {
            let is_twin = |other: &&PlayedDraw| {
                other.state.program() == draw.state.program()
                    && other.state.vertices.call.count() == draw.state.vertices.call.count()
            };
            if frame.draws.iter().filter(is_twin).any(|other| !other.state.shows_nothing()) {
                return None;
            }
            let is_largest =
                frame.draws.iter().all(|other| other.state.vertices.call.count() <= draw.state.vertices.call.count());
            invisible("it covers no pixel")
                .note("it lies outside the view, has no area, or is all discarded. Look at its matrices and its positions")
                .error_if(is_largest || is_backdrop(draw.state))
        }
    })
}

fn is_alone(frame: &Frame, draw: &PlayedDraw) -> bool {
    frame.draws.iter().all(|other| other.state.call == draw.state.call || other.state.shows_nothing())
}

fn clears(played: &Played, bit: u32) -> bool {
    played.call.is_clear() && !played.is_refused() && played.call.cleared_bits() & bit != 0
}

fn hidden(frame: &Frame, index: usize, draw: &PlayedDraw, finding: Finding) -> Finding {
    let clear = draw.calls.last(|it| clears(it, gl::DEPTH_BUFFER_BIT));
    let is_in_front = |other: &&PlayedDraw| {
        clear.is_none_or(|it| it.call.number < other.state.call)
            && !other.state.shows_nothing()
            && other.state.switches.is_on(gl::DEPTH_TEST)
    };
    if clear.is_none_or(|it| it.frame + 1 < frame.number) {
        // The last frame's picture of it may still be there.
        let is_wiped = frame.calls.iter().any(|it| it.frame == frame.number && clears(it, gl::COLOR_BUFFER_BIT));
        return finding.error_if(is_wiped).fix("call `glClear(GL_DEPTH_BUFFER_BIT)` at the start of each frame");
    }
    match frame.draws[..index].iter().rfind(is_in_front) {
        Some(other) => finding
            .related(Some(other.call()), "this was drawn first, and is nearer")
            .about(Subject::Draw(
                if is_backdrop(other.state) { other } else { draw }.call().place,
                Aspect::Switch(Switch::DepthMask),
            ))
            .error_if(is_backdrop(other.state) || is_backdrop(draw.state)),
        None => finding.at(draw.calls.named("glDepthFunc"), "this chose the test"),
    }
}

fn never_reaches_the_window(frame: &Frame, draw: &PlayedDraw) -> Option<Finding> {
    let is_copied = frame.calls.iter().any(|it| it.frame == frame.number && it.name().starts_with("glBlit"));
    let is_whole = frame.number <= frame.recording.survey.frame_count();
    (is_whole && !is_copied && frame.draws.iter().all(|it| it.state.target.is_offscreen())).then(|| {
        draw.error("not-shown", "the scene is drawn into a framebuffer object, and nothing copies that to the window")
            .at(draw.calls.named("glBindFramebuffer"), "it is bound here")
            .fix("bind framebuffer 0 before drawing, or copy the picture with `glBlitFramebuffer`")
    })
}

fn painted_over(frame: &Frame, index: usize, draw: &PlayedDraw) -> Option<Finding> {
    let later = frame.calls.after(draw.call());
    let is_read_first = later.iter().any(|it| {
        ["glBindFramebuffer", "glCopyTex", "glBlit", "glScissor", "glViewport"]
            .iter()
            .any(|name| it.name().starts_with(name))
    });
    if draw.state.target.is_offscreen() || is_read_first || draw.state.switches[Switch::ColourMask] == [0.0; 4] {
        return None;
    }
    if let Some(clear) = later.iter().find(|it| clears(it, gl::COLOR_BUFFER_BIT)) {
        let finding = draw.error("draw-order", "the colour buffer is cleared after a draw, which wipes it");
        return Some(
            finding
                .at(Some(clear), "this wipes it")
                .related(Some(draw.call()), "it is drawn here")
                .fix("clear it once, at the start of the frame"),
        );
    }
    let covers = |other: &&PlayedDraw| {
        is_backdrop(other.state) && other.state.fills_its_viewport() && !other.state.switches.is_on(gl::BLEND)
    };
    let cover = frame.draws[index + 1..].iter().find(covers)?;
    let finding = draw.error("draw-invisible", "nothing of a draw shows: the skybox is drawn after it, and covers it");
    Some(
        finding
            .related(Some(cover.call()), "this covers the whole view")
            .about(Subject::Draw(cover.call().place, Aspect::Target))
            .fix("draw the skybox first"),
    )
}
