//! `clear`, `depth` and `draw-order`: a buffer is not cleared as the reference's is, or is cleared too late.

use std::rc::Rc;

use super::switch::call_for;
use super::{Fix, Pair, Sides};
use crate::diagnose::finding::{Aspect, Finding, Subject};
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::switches::Switch;
use crate::replay::state::{Clear, DrawState, FrameState};

fn words_for(bit: u32) -> (&'static str, &'static str) {
    match bit {
        gl::COLOR_BUFFER_BIT => ("colour", "GL_COLOR_BUFFER_BIT"),
        gl::DEPTH_BUFFER_BIT => ("depth", "GL_DEPTH_BUFFER_BIT"),
        _ => ("stencil", "GL_STENCIL_BUFFER_BIT"),
    }
}

pub fn fixes<'a>(sides: &'a Sides, pairs: &'a [Pair]) -> Vec<Fix<'a>> {
    let (mut fixes, mut tried) = (Vec::new(), Vec::new());
    for expected in sides.expected.clears.iter().filter(|clear| !clear.is_masked()) {
        let into_it = pairs.iter().filter(|pair| pair.expected.target.framebuffer == expected.target.framebuffer);
        let next =
            into_it.clone().filter(|pair| pair.expected.call > expected.call).min_by_key(|pair| pair.expected.call);
        // The program may draw into that target in another order.
        let mut places: Vec<Option<&Pair>> = into_it.take(1).chain(next).map(Some).collect();
        places.extend(sides.draws.is_empty().then_some(None));
        for pair in places {
            let call = pair.map_or(sides.actual.end, |pair| pair.draw.state.call);
            if !tried.contains(&(call, expected.bit)) {
                tried.push((call, expected.bit));
                fixes.push(Fix::new([call], Override::ClearBefore(expected.bit, expected.value.clone()), move || {
                    missing(sides, pair, expected)
                }));
            }
        }
    }
    for clear in &sides.actual.clears {
        let is_erased =
            |draw: &&Rc<DrawState>| draw.call < clear.call && draw.target.framebuffer == clear.target.framebuffer;
        let Some(erased) = sides.draws.iter().rfind(is_erased) else { continue };
        let mask = Clear::value_and_mask(clear.bit).1;
        let masked = Override::Switch(mask, vec![0.0; clear.switches[mask].len()]);
        fixes.push(Fix::new([clear.call], masked, || too_late(sides.actual, clear, erased)));
    }
    fixes
}

fn too_late(frame: &FrameState, clear: &Clear, erased: &DrawState) -> Finding {
    let message = format!("the {} buffer is cleared after a draw, which erases that draw", words_for(clear.bit).0);
    let finding =
        Finding::error("draw-order", frame.number, message).at(frame.history.at(clear.call), "this erases it");
    finding.related(frame.history.at(erased.call), "it is drawn here").fix("clear it once, before the first draw")
}

/// `pair` is the draw before which the reference's clear was needed.
fn missing(sides: &Sides, pair: Option<&Pair>, expected: &Clear) -> Finding {
    let ((buffer, bit), (value, mask), whose) =
        (words_for(expected.bit), Clear::value_and_mask(expected.bit), sides.whose);
    let (id, mask_id) = if expected.bit == gl::DEPTH_BUFFER_BIT { ("depth", "depth-mask") } else { ("clear", "clear") };
    let FrameState { history, clears, number, .. } = sides.actual;
    let error = |id, message: String| match pair {
        Some(pair) => pair.draw.error(id, message),
        None => Finding::error(id, *number, message),
    };
    let is_there = |it: &&Clear| pair.is_none_or(|pair| it.target.framebuffer == pair.draw.state.target.framebuffer);
    let setter = |clear: &Clear, switch: Switch| history.all().up_to(clear.call).writer(Slot::Switch(switch));
    let finding = match clears.iter().filter(is_there).find(|clear| clear.bit == expected.bit) {
        Some(own) if own.is_masked() => {
            let (own_call, proper) = (call_for(mask, &own.switches[mask]), &expected.switches[mask]);
            error(mask_id, format!("`{own_call}` is still in effect when the {buffer} buffer is cleared"))
                .at(setter(own, mask), "after this, a clear does nothing")
                .about(Subject::Value(Aspect::Switch(mask), own.switches[mask].clone(), proper.clone()))
                .fix(format!("call `{}` as soon as the draw that needed it is done", call_for(mask, proper)))
        }
        Some(own) if own.value != expected.value => {
            let ([own_call, proper], clear) =
                ([own, expected].map(|it| call_for(value, &it.value)), history.at(own.call));
            error(id, format!("the {buffer} buffer is cleared with `{own_call}`, and {whose} with `{proper}`"))
                .at(clear, "it is cleared here")
                .at(setter(own, value).filter(|_| clear.is_some_and(|it| it.name() == "glClear")), "it was set here")
                .fix(format!("call `{proper}` before the clear"))
        }
        Some(own) => error(id, format!("the {buffer} buffer must be cleared before this draw, as {whose} is"))
            .related(history.at(own.call), "this clears it at another time, or only a part of it"),
        None => {
            let sibling = clears.iter().find(is_there).and_then(|clear| history.at(clear.call));
            let refused = history.all().last(|it| it.call.is_clear() && it.is_refused());
            // One call that is missing may be for several buffers.
            let lacking = sides.expected.clears.iter().filter(|it| sibling.is_none() && it.call == expected.call);
            let bits: Vec<&str> = lacking.map(|it| words_for(it.bit).1).collect();
            let bit = if bits.is_empty() { bit.into() } else { bits.join(" | ") };
            error(id, format!("the {buffer} buffer is not cleared, so it still holds the earlier frames"))
                .about(Subject::MissingCall(expected.call))
                .at(sibling, "this does not clear it")
                .at(refused, "this failed")
                .fix(format!("call `glClear({bit})` before the first draw into it, in each frame"))
        }
    };
    finding.spoils(Aspect::Switch(value))
}
