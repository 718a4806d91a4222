//! `depth`, `depth-function`, `depth-mask` and `draw-order`: the changes to try on a frame whose draws are each right.
//! Each keeps the program's own style where it can, so the smallest come first.

use super::Pair;
use crate::diagnose::experiments::search::Fix;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::words::constant;
use crate::replay::slots::Slot;
use crate::replay::state::Depth;
use crate::replay::{Clears, FrameCapture};

type FrameFix<'a> = Fix<'a, FrameCapture>;

fn clears(capture: &mut FrameCapture) -> impl Iterator<Item = &mut Clears> {
    capture.draws.iter_mut().map(|draw| &mut draw.cleared_before).chain([&mut capture.cleared_at_end])
}

/// `pairs` has an entry for each of the actual draws. The fixes that move a draw are last.
pub fn fixes<'a>(actual: &FrameCapture, pairs: &'a [Option<Pair>]) -> Vec<FrameFix<'a>> {
    let all_clears: Vec<Clears> = clears(&mut actual.clone()).map(|clears| *clears).collect();
    let paired = || pairs.iter().enumerate().filter_map(|(index, pair)| Some((index, pair.as_ref()?)));
    let mut fixes = Vec::new();
    for (index, pair) in paired() {
        let depth = &actual.draws[index].state.depth;
        fixes.extend(if pair.is_backdrop {
            for_backdrop(index, pair, depth)
        } else {
            for_object(index, pair, depth, &all_clears)
        });
    }
    if let Some((_, largest)) = paired().find(|(index, _)| Some(*index) == actual.largest()) {
        fixes.extend(for_frame(actual, largest, &all_clears));
    }
    fixes.extend(
        paired()
            .filter(|(index, pair)| *index > 0 && pair.is_backdrop)
            .map(|(index, pair)| backdrop_first(index, pair)),
    );
    fixes
}

fn on_draw<'a>(index: usize, finding: Finding, change: impl Fn(&mut Depth) + 'a) -> FrameFix<'a> {
    Fix::new([finding], move |capture: &mut FrameCapture| change(&mut capture.draws[index].state.depth))
}

fn untested(pair: &Pair) -> Finding {
    let seen = &pair.seen;
    let finding =
        seen.error("depth", format!("the {} is drawn without the depth test", seen.name)).spoils(Aspect::Depth("test"));
    let was_right_before = pair.previous.is_some_and(|previous| !previous.state.depth.is_tested);
    seen.at_setting(finding, seen.calls.last_attempt(Slot::Capability(gl::DEPTH_TEST)), was_right_before)
        .note("so what is drawn later covers what is nearer")
        .fix("call `glEnable(GL_DEPTH_TEST)` before the draw")
}

fn wrong_function(Pair { seen, .. }: &Pair, depth: &Depth, proper: u32) -> Finding {
    let finding = seen.error(
        "depth-function",
        format!("the {} is drawn with the depth function `{}`", seen.name, constant(depth.function)),
    );
    let finding = seen.at_setting(finding.spoils(Aspect::Depth("function")), seen.calls.named("glDepthFunc"), false);
    finding.fix(format!("call `glDepthFunc({})`", constant(proper)))
}

fn for_backdrop<'a>(index: usize, pair: &'a Pair, depth: &Depth) -> Vec<FrameFix<'a>> {
    let (seen, mut fixes) = (&pair.seen, Vec::new());
    if depth.function == gl::LESS {
        let finding = seen
            .error("depth-function", "the skybox lies at the far plane, at depth 1, where `GL_LESS` rejects it")
            .related(seen.calls.named("glDepthFunc"), "the function was set here")
            .fix("call `glDepthFunc(GL_LEQUAL)` before drawing it, and keep the shader as it is, with its `xyww` or the like");
        fixes.push(on_draw(index, finding.spoils(Aspect::Depth("function")), |depth| depth.function = gl::LEQUAL));
    }
    if index > 0 && !depth.is_tested {
        fixes.push(on_draw(index, untested(pair).sign("covered"), |depth| {
            (depth.is_tested, depth.function) = (true, gl::LEQUAL)
        }));
    }
    if index == 0 && depth.is_tested && depth.is_written {
        let finding = seen
            .error("depth", "the skybox is a small cube, and leaves its depth, which hides what is drawn after it")
            .fix("draw it with `GL_DEPTH_TEST` disabled, and enable that again afterwards");
        let finding = seen.at_setting(finding, seen.calls.last_attempt(Slot::Capability(gl::DEPTH_TEST)), true);
        fixes.push(on_draw(index, finding.spoils(Aspect::Depth("test")).sign("hidden by the skybox"), |depth| {
            depth.is_tested = false
        }));
    }
    if !matches!(depth.function, gl::LESS | gl::LEQUAL) {
        fixes.push(on_draw(index, wrong_function(pair, depth, gl::LEQUAL), |depth| depth.function = gl::LEQUAL));
    }
    fixes
}

fn for_object<'a>(index: usize, pair: &'a Pair, depth: &Depth, all_clears: &[Clears]) -> Vec<FrameFix<'a>> {
    let (seen, expected, mut fixes) = (&pair.seen, &pair.expected.state.depth, Vec::new());
    if !depth.is_written || all_clears.iter().any(|clears| clears.masked_depth.is_some()) {
        let finding = seen
            .error(
                "depth-mask",
                format!(
                    "`glDepthMask(GL_FALSE)` is still in effect when the {} is drawn or the depth is cleared",
                    seen.name
                ),
            )
            .at(
                seen.calls.last(|it| it.name() == "glDepthMask" && it.call.first("flag") == 0),
                "after this, neither writes depth",
            )
            .fix("call `glDepthMask(GL_TRUE)` as soon as the draw that needed it is done");
        fixes.push(Fix::new([finding.spoils(Aspect::Depth("mask"))], move |capture: &mut FrameCapture| {
            capture.draws[index].state.depth.is_written = true;
            for clears in clears(capture) {
                clears.depth = clears.depth.or(clears.masked_depth);
            }
        }));
    }
    if !depth.is_tested && expected.is_tested {
        fixes.push(on_draw(index, untested(pair), |depth| depth.is_tested = true));
    }
    if depth.function != expected.function {
        fixes.push(on_draw(index, wrong_function(pair, depth, expected.function), |depth| {
            depth.function = expected.function
        }));
    }
    if depth.range != expected.range {
        let finding = seen
            .error("depth", format!("the {} is drawn with another depth range", seen.name))
            .at(seen.calls.named("glDepthRange"), "it was set here")
            .fix(format!("call `glDepthRange({}, {})`", expected.range[0], expected.range[1]));
        fixes.push(on_draw(index, finding.spoils(Aspect::Depth("range")), |depth| depth.range = expected.range));
    }
    fixes
}

fn for_frame<'a>(actual: &FrameCapture, Pair { seen, .. }: &'a Pair, all_clears: &[Clears]) -> Vec<FrameFix<'a>> {
    let mut fixes = Vec::new();
    let mut add = |finding: Finding, change: fn(&mut FrameCapture)| {
        fixes.push(Fix::new([finding.spoils(Aspect::Depth("buffer"))], change))
    };
    if actual.draws.iter().any(|draw| !draw.state.depth.has_buffer) {
        let finding = seen.error("depth", "the framebuffer object has no depth buffer, so nothing is depth-tested");
        add(
            finding
                .at(seen.calls.named("glBindFramebuffer"), "it is bound here")
                .fix("attach one at `GL_DEPTH_ATTACHMENT`"),
            |capture| {
                for draw in &mut capture.draws {
                    draw.state.depth.has_buffer = true;
                }
                capture.draws[0].cleared_before.depth = Some(1.0);
            },
        );
    }
    if all_clears.iter().all(|clears| clears.depth.or(clears.masked_depth).is_none()) {
        let finding = seen.error("depth", "the depth buffer is not cleared, so earlier frames hide this one");
        let clear = seen.calls.last(|it| it.name() == "glClear" && it.frame == seen.call().frame);
        add(
            finding
                .at(clear, "this leaves it as it is")
                .fix("call `glClear(GL_DEPTH_BUFFER_BIT)` at the start of each frame"),
            |capture| {
                capture.cleared_at_end.depth = Some(1.0);
            },
        );
    }
    if all_clears.iter().any(|clears| clears.depth.is_some_and(|depth| depth != 1.0)) {
        let finding = seen.error("depth", "the depth buffer is cleared to a depth that hides the scene");
        add(
            finding.at(seen.calls.named("glClearDepth"), "it was chosen here").fix("call `glClearDepth(1.0)`"),
            |capture| {
                for clears in clears(capture) {
                    clears.depth = clears.depth.and(Some(1.0));
                }
            },
        );
    }
    if all_clears.iter().skip(1).any(|clears| clears.colour.is_some()) {
        let finding = seen.error("draw-order", "the colour buffer is cleared after a draw, which wipes it");
        let clear = seen.calls.last(|it| it.name() == "glClear" && it.call.first("mask") & gl::COLOR_BUFFER_BIT != 0);
        let clear = clear.filter(|_| actual.cleared_at_end.colour.is_none());
        add(finding.at(clear, "this wipes it").fix("clear it once, at the start of the frame"), |capture| {
            for clears in clears(capture).skip(1) {
                clears.colour = None;
            }
        });
    }
    fixes
}

fn backdrop_first<'a>(index: usize, Pair { seen, .. }: &'a Pair) -> FrameFix<'a> {
    let finding = seen.error("draw-order", "the skybox is drawn after the rest, and covers it").sign("covered").fix(
        "draw it first, with `GL_DEPTH_TEST` disabled. Or keep it last, with `gl_Position` set to `.xyww` and `GL_LEQUAL`",
    );
    Fix::new([finding], move |capture: &mut FrameCapture| {
        let mut backdrop = capture.draws.remove(index);
        backdrop.state.depth.is_tested = false;
        std::mem::swap(&mut backdrop.cleared_before, &mut capture.draws[0].cleared_before);
        capture.draws.insert(0, backdrop);
    })
}
