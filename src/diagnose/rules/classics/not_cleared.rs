//! `depth`, `depth-mask` and `clear`: a buffer keeps what earlier frames left in it, and the picture shows that.

use super::{Frame, has_refused};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::Clear;
use crate::replay::state::switches::Switch;

/// Wherever in the frame they come: a clear at its end serves the next.
fn clears<'a>(frame: &Frame<'a, '_>, draw: &PlayedDraw, bit: u32) -> Vec<&'a Clear> {
    let target = &draw.state.target;
    let is_there = |clear: &Clear| {
        clear.target.framebuffer == target.framebuffer
            || clear.target.textures.iter().any(|texture| target.textures.contains(texture))
    };
    frame.state.clears.iter().filter(|clear| clear.bit == bit && is_there(clear)).collect()
}

/// Whether this frame may fill a buffer by copying another.
fn copies(frame: &Frame, bit: u32) -> bool {
    frame.state.blits.iter().any(|blit| blit.first("mask") & bit != 0)
}

/// The program's own value for a clear, or else GL's.
fn clear_value(frame: &Frame, switch: Switch, default: &[f64]) -> Vec<f64> {
    let setter = frame.calls.writer(Slot::Switch(switch));
    setter.map_or(default.to_vec(), |it| it.call.arguments.iter().map(|argument| argument.number()).collect())
}

pub fn depth(frame: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    let bit = gl::DEPTH_BUFFER_BIT;
    let is_stale = |draw: &&&PlayedDraw| {
        let (switches, target) = (&draw.state.switches, &draw.state.target);
        // Framebuffer objects may share a depth buffer, which another one clears.
        let may_share = |clear: &Clear| {
            clear.bit == bit && target.is_offscreen() && clear.target.is_offscreen() && clear.target.size == target.size
        };
        target.depth.is_some()
            && switches.is_on(gl::DEPTH_TEST)
            && clears(frame, draw, bit).iter().all(|clear| clear.is_masked())
            && !frame.state.clears.iter().any(|clear| may_share(clear) && !clear.is_masked())
    };
    let first = draws.iter().find(is_stale).filter(|_| !copies(frame, bit) && !has_refused(frame, "glClear"))?;
    let clear = Override::ClearBefore(bit, clear_value(frame, Switch::ClearDepth, &[1.0]));
    if !frame.changes_with(vec![(first.state.call, clear)]) {
        return None;
    }
    let colour_clear = clears(frame, first, gl::COLOR_BUFFER_BIT).first().and_then(|clear| frame.played(clear.call));
    let finding = match clears(frame, first, bit).first() {
        Some(masked) => first
            .error("depth-mask", "`glDepthMask(GL_FALSE)` is still in effect when the depth buffer is cleared")
            .at(
                frame.calls.up_to(masked.call).writer(Slot::Switch(Switch::DepthMask)),
                "after this, a clear does nothing",
            )
            .related(frame.played(masked.call), "this leaves the depth as it is")
            .fix("call `glDepthMask(GL_TRUE)` as soon as the draw that needed it is done"),
        None => {
            let writes_depth = |draw: &PlayedDraw| {
                draw.state.target == first.state.target && draw.state.switches[Switch::DepthMask] == [1.0]
            };
            // A depth buffer that is only read may have been drawn once, for good.
            frame.draws.iter().find(|draw| writes_depth(draw) && draw.state.switches.is_on(gl::DEPTH_TEST))?;
            first
                .error("depth", "the depth buffer is not cleared, so earlier frames hide this one")
                .at(colour_clear, "this clears only the colour")
                .fix("call `glClear(GL_DEPTH_BUFFER_BIT)` before the first draw into it, in each frame")
                // With no clear at all, the picture may be meant to build up.
                .error_if(
                    colour_clear.is_some() || first.state.target.colours.is_empty() || first.state.shows_nothing(),
                )
        }
    };
    Some(finding.spoils(Aspect::Target))
}

pub fn colour(frame: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    let bit = gl::COLOR_BUFFER_BIT;
    let keeps_its_colours = |draw: &&&PlayedDraw| {
        let target = &draw.state.target;
        // A texture may be meant to build up, unless it holds a scene whose depth starts afresh.
        let is_a_picture = target.is_window || !clears(frame, draw, gl::DEPTH_BUFFER_BIT).is_empty();
        let is_painted_over = |other: &PlayedDraw| other.state.target == *target && other.state.fills_its_viewport();
        is_a_picture
            && !target.colours.is_empty()
            && clears(frame, draw, bit).iter().all(|clear| clear.is_masked())
            && !frame.draws.iter().any(is_painted_over)
    };
    let first =
        draws.iter().find(keeps_its_colours).filter(|_| !copies(frame, bit) && !has_refused(frame, "glClear"))?;
    // The colour that the target has had all along.
    let has_been_cleared = frame.calls.iter().any(|it| {
        let is_there = it.slots.iter().copied().eq(first.state.target.textures.iter().copied().map(Slot::Painted));
        it.call.is_clear() && it.call.cleared_bits() & bit != 0 && is_there
    });
    let ground = if has_been_cleared { clear_value(frame, Switch::ClearColour, &[0.0; 4]) } else { vec![0.0; 4] };
    let depth_clear = clears(frame, first, gl::DEPTH_BUFFER_BIT).first().and_then(|clear| frame.played(clear.call));
    frame.changes_with(vec![(first.state.call, Override::ClearBefore(bit, ground))]).then(|| {
        first
            .error("clear", "the colour buffer is not cleared, so what moves leaves a trail")
            .at(depth_clear, "this clears only the depth")
            .fix("call `glClear(GL_COLOR_BUFFER_BIT)` before the first draw into it, in each frame")
            .spoils(Aspect::Target)
            // A trail may be meant.
            .error_if(false)
    })
}
