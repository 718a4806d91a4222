//! `not-shown`, `framebuffer`, `depth` and `after-scene`: a draw goes into another target than the reference's, or one
//! that lacks something.

use super::{Fix, Pair, Sides};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::words::constant;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::target::Target;

const BINDING: Slot = Slot::FramebufferBinding(gl::DRAW_FRAMEBUFFER);

/// The draws that `differ`, by the framebuffers that they and their partners go into.
fn groups<'a>(pairs: &'a [Pair<'a>], differ: impl Fn(&Target, &Target) -> bool) -> Vec<Vec<&'a Pair<'a>>> {
    let key = |pair: &Pair| (pair.draw.state.target.framebuffer, pair.expected.target.framebuffer);
    let mut differing: Vec<&Pair> =
        pairs.iter().filter(|pair| differ(&pair.draw.state.target, &pair.expected.target)).collect();
    differing.sort_by_key(|pair| key(pair));
    differing.chunk_by(|a, b| key(a) == key(b)).map(<[_]>::to_vec).collect()
}

/// The draws' calls, and those of the clears that come just before them.
fn calls_of(sides: &Sides, draws: &[&Pair]) -> Vec<u64> {
    let first = draws[0];
    let previous = sides.draws.iter().map(|draw| draw.call).rfind(|&call| call < first.draw.state.call).unwrap_or(0);
    let all_clears = sides.actual.clears.iter().map(|it| it.call);
    let mut clears: Vec<u64> = all_clears.filter(|call| (previous..first.draw.state.call).contains(call)).collect();
    // A frame may begin by clearing the window, and then go on to a target that has only depth.
    if first.expected.target.colours.is_empty() {
        clears = Vec::from_iter(clears.pop());
    }
    clears.dedup();
    clears.into_iter().chain(draws.iter().map(|pair| pair.draw.state.call)).collect()
}

pub fn fixes<'a>(sides: &'a Sides, pairs: &'a [Pair]) -> Vec<Fix<'a>> {
    let mut fixes = Vec::new();
    let kind = |target: &Target| (target.is_window, target.size, target.colours.len());
    for draws in groups(pairs, |own, expected| kind(own) != kind(expected)) {
        let (first, all) = (draws[0], sides.actual.history.all().objects("framebuffer"));
        let may_be_it = |&(name, ours): &(u32, u32)| {
            (name == 0) == first.expected.target.is_window && ours != first.draw.state.target.framebuffer
        };
        for (name, _) in all.into_iter().filter(may_be_it) {
            fixes.push(Fix::new(calls_of(sides, &draws), Override::Framebuffer(name), move || {
                wrong_framebuffer(first, name)
            }));
        }
    }
    for draws in groups(pairs, |own, expected| own.depth.is_none() && expected.depth.is_some()) {
        let first = draws[0];
        fixes.push(Fix::new(calls_of(sides, &draws), Override::DepthBuffer, move || no_depth_buffer(first)));
    }
    for draws in groups(pairs, |own, expected| own.draw_buffers != expected.draw_buffers) {
        let (first, change) = (draws[0], Override::DrawBuffers(draws[0].expected.target.draw_buffers.clone()));
        fixes.push(Fix::new(calls_of(sides, &draws), change, move || other_draw_buffers(first)));
    }
    let blits = sides.actual.blits.iter().zip(&sides.expected.blits);
    for (own, expected) in blits.filter(|(own, it)| own.name() == it.name() && own.arguments != it.arguments) {
        let message = format!("this copy is `{own}`, and {} is `{expected}`", sides.whose);
        let finding = Finding::error("after-scene", sides.actual.number, message);
        let finding = finding.at(sides.actual.history.at(own.number), "it is made here");
        fixes.push(Fix::new([own.number], Override::Call(expected.clone()), move || finding.clone()));
    }
    fixes
}

fn wrong_framebuffer(Pair { draw, whose, .. }: &Pair, proper: u32) -> Finding {
    let target = &draw.state.target;
    let own =
        if target.is_window { "the window".into() } else { draw.calls.name_of("framebuffer", target.framebuffer) };
    let finding = match proper {
        0 => draw.error("not-shown", format!("this draw goes into {own}, and {whose} goes into the window")),
        _ => draw.error("framebuffer", format!("this draw goes into {own}, and should go into framebuffer {proper}")),
    };
    let binding = draw.calls.last_attempt(BINDING);
    let finding = draw.at_setting(finding, binding, !binding.is_some_and(|it| it.is_refused()));
    let fix = format!("bind framebuffer {proper} before this draw and its clear");
    finding.fix(fix).spoils(Aspect::Target).concerns(BINDING)
}

fn no_depth_buffer(Pair { draw, .. }: &Pair) -> Finding {
    let finding = match draw.state.target.is_window {
        true => draw
            .error("depth", "the window has no depth buffer, so nothing is depth-tested")
            .fix("ask for one as the window is made: `GLFW_DEPTH_BITS`, or `GLUT_DEPTH`"),
        false => draw
            .error("depth", "the framebuffer object has no depth buffer, so nothing is depth-tested")
            .at(draw.calls.writer(BINDING), "it is bound here")
            .fix("attach one at `GL_DEPTH_ATTACHMENT`"),
    };
    finding.spoils(Aspect::Target)
}

fn other_draw_buffers(Pair { draw, expected, whose, .. }: &Pair) -> Finding {
    let show = |target: &Target| match &target.draw_buffers[..] {
        [] => "`GL_NONE`".into(),
        _ if target.is_window => "the window".into(),
        buffers => format!("`{}`", buffers.iter().map(|&it| constant(it)).collect::<Vec<_>>().join(", ")),
    };
    let (target, slot) = (&draw.state.target, Slot::DrawBuffers(draw.state.target.framebuffer));
    let message = format!("this draw's colours go to {}, and {whose} to {}", show(target), show(&expected.target));
    let finding = draw.error("draw-buffer", message).spoils(Aspect::Target).concerns(BINDING);
    draw.at_setting(finding, draw.calls.last_attempt(slot), false)
}
