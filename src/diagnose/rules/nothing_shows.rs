//! `draw-invisible` and `not-shown`: nothing of a draw reaches the window, in any frame that was looked at.

use std::collections::{BTreeMap, HashSet};

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::seen::{Seen, is_backdrop};
use crate::diagnose::words::constant;
use crate::replay::history::Played;
use crate::replay::slots::Slot;
use crate::replay::state::Switch;

#[derive(Default)]
pub struct Unseen {
    /// By the draw's place, from the last frame that had it.
    findings: BTreeMap<u64, Finding>,
    shown: HashSet<u64>,
}

impl Unseen {
    pub fn look(&mut self, frame: &Frame) {
        for (index, seen) in frame.draws.iter().enumerate().filter(|(_, seen)| !seen.draw.was_refused) {
            let place = seen.call().place;
            match why_not(frame, index, seen) {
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

fn why_not(frame: &Frame, index: usize, seen: &Seen) -> Option<Finding> {
    let (state, coverage) = (&seen.draw.state, seen.draw.coverage?);
    let invisible = |reason: &str| seen.error("draw-invisible", format!("nothing of a draw shows: {reason}"));
    let capability = |name| seen.calls.writer(Slot::Capability(name));
    if coverage.samples > 0 {
        return never_reaches_the_window(frame, seen).or_else(|| painted_over(frame, index, seen));
    }
    // Vertices may be drawn only for what transform feedback or a storage buffer keeps of them.
    if seen.calls.last(|it| it.call.first("target") == gl::SHADER_STORAGE_BUFFER).is_some()
        && state.is_on(gl::RASTERIZER_DISCARD)
    {
        return None;
    }
    Some(match coverage.stopped_by {
        _ if seen.call().call.position_of("count").is_some() && seen.draw.vertices.fetch.count == 0 => {
            invisible("its count is 0").fix("work out the number of vertices or indices before the draw")
        }
        _ if state[Switch::Viewport][2..].contains(&0.0) => {
            invisible("the viewport is empty").at(seen.calls.named("glViewport"), "it was set here")
        }
        Some(gl::CULL_FACE) => invisible("every triangle is culled")
            .related(seen.calls.named("glFrontFace"), "this chose which side is the front")
            .related(seen.calls.named("glCullFace"), "this chose which side is culled")
            .fix("change `glFrontFace` for this draw, or the order of each triangle's corners")
            // A flat thing may be seen from behind on purpose.
            .error_if(seen.draw.vertices.count >= 36 || is_alone(frame, seen)),
        Some(gl::DEPTH_TEST) => hidden(frame, index, seen, invisible("it fails the depth test everywhere")),
        Some(test) => invisible(&format!("`{}` throws it all away", constant(test)))
            .at(capability(test), "it was enabled here")
            .error_if(test != gl::STENCIL_TEST),
        None => {
            let is_twin = |other: &&Seen| {
                other.draw.program == seen.draw.program && other.draw.vertices.count == seen.draw.vertices.count
            };
            if frame.draws.iter().filter(is_twin).any(|other| !other.draw.shows_nothing()) {
                return None;
            }
            let is_largest =
                frame.draws.iter().all(|other| other.draw.vertices.fetch.count <= seen.draw.vertices.fetch.count);
            invisible("it covers no pixel")
                .note("it lies outside the view, has no area, or is all discarded. Look at its matrices and its positions")
                .error_if(is_largest || is_backdrop(seen.draw))
        }
    })
}

fn is_alone(frame: &Frame, seen: &Seen) -> bool {
    frame.draws.iter().all(|other| other.draw.call == seen.draw.call || other.draw.shows_nothing())
}

fn clears(played: &Played, bit: u32) -> bool {
    played.name() == "glClear" && !played.is_refused() && played.call.first("mask") & bit != 0
}

fn hidden(frame: &Frame, index: usize, seen: &Seen, finding: Finding) -> Finding {
    let clear = seen.calls.last(|it| clears(it, gl::DEPTH_BUFFER_BIT) || it.name().starts_with("glClearBuffer"));
    let is_in_front = |other: &&Seen| {
        clear.is_none_or(|it| it.call.number < other.draw.call)
            && !other.draw.shows_nothing()
            && other.draw.state.depth.is_tested
    };
    if clear.is_none_or(|it| it.frame + 1 < frame.number) {
        // The last frame's picture of it may still be there.
        let is_wiped = frame.calls.iter().any(|it| it.frame == frame.number && clears(it, gl::COLOR_BUFFER_BIT));
        return finding.error_if(is_wiped).fix("call `glClear(GL_DEPTH_BUFFER_BIT)` at the start of each frame");
    }
    match frame.draws[..index].iter().rfind(is_in_front) {
        Some(other) => finding
            .related(Some(other.call()), "this was drawn first, and is nearer")
            .sign(if is_backdrop(other.draw) {
                "hidden by the skybox".into()
            } else {
                format!("hidden {}", seen.call().place)
            })
            .error_if(is_backdrop(other.draw) || is_backdrop(seen.draw)),
        None => finding.at(seen.calls.named("glDepthFunc"), "this chose the test"),
    }
}

fn never_reaches_the_window(frame: &Frame, seen: &Seen) -> Option<Finding> {
    let is_copied = frame.calls.iter().any(|it| it.frame == frame.number && it.name().starts_with("glBlit"));
    let is_whole = frame.number <= frame.recording.survey.frame_count();
    (is_whole && !is_copied && frame.draws.iter().all(|it| it.draw.state.is_offscreen)).then(|| {
        seen.error("not-shown", "the scene is drawn into a framebuffer object, and nothing copies that to the window")
            .at(seen.calls.named("glBindFramebuffer"), "it is bound here")
            .fix("bind framebuffer 0 before drawing, or copy the picture with `glBlitFramebuffer`")
    })
}

fn painted_over(frame: &Frame, index: usize, seen: &Seen) -> Option<Finding> {
    let later = frame.calls.after(seen.call());
    let is_read_first = later.iter().any(|it| {
        ["glBindFramebuffer", "glCopyTex", "glBlit", "glScissor", "glViewport"]
            .iter()
            .any(|name| it.name().starts_with(name))
    });
    if seen.draw.state.is_offscreen || is_read_first || seen.draw.state[Switch::ColourMask] == [0.0; 4] {
        return None;
    }
    if let Some(clear) = later.iter().find(|it| clears(it, gl::COLOR_BUFFER_BIT)) {
        let finding = seen.error("draw-order", "the colour buffer is cleared after a draw, which wipes it");
        return Some(
            finding
                .at(Some(clear), "this wipes it")
                .related(Some(seen.call()), "it is drawn here")
                .fix("clear it once, at the start of the frame"),
        );
    }
    let covers = |other: &&Seen| {
        is_backdrop(other.draw) && other.draw.fills_its_viewport() && !other.draw.state.is_on(gl::BLEND)
    };
    let cover = frame.draws[index + 1..].iter().find(covers)?;
    let finding = seen.error("draw-invisible", "nothing of a draw shows: the skybox is drawn after it, and covers it");
    Some(finding.related(Some(cover.call()), "this covers the whole view").sign("covered").fix("draw the skybox first"))
}
