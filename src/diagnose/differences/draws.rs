//! `draw-missing`, `draw-extra`, `draw-order` and `compute`: the frame has other draws than the reference's.

use std::rc::Rc;

use nalgebra_glm as glm;

use super::{Fix, Pair, Sides, counterparts, uniform};
use crate::diagnose::finding::{Aspect, Finding, Subject};
use crate::diagnose::meanings::is_near;
use crate::diagnose::played_draw::{PlayedDraw, name_of};
use crate::diagnose::words::plural;
use crate::replay::history::Played;
use crate::replay::overrides::{Experiment, Override};
use crate::replay::slots::Slot;
use crate::replay::state::{Clear, DrawState};

/// With more unpaired draws than this, they are tried only all together.
const MOST_TRIED_ALONE: usize = 8;

/// Each by itself, and then all together.
fn selections<T: Copy>(all: Vec<T>) -> Vec<Vec<T>> {
    let mut selections: Vec<Vec<T>> = all.iter().take(MOST_TRIED_ALONE).map(|&one| vec![one]).collect();
    selections.extend((all.len() > 1).then_some(all));
    selections
}

pub fn fixes<'a>(sides: &'a Sides, pairs: &'a [Pair]) -> Vec<Fix<'a>> {
    let is_paired =
        |draw: &Rc<DrawState>| sides.paired.iter().any(|(own, other)| Rc::ptr_eq(own, draw) || Rc::ptr_eq(other, draw));
    let mut fixes = Vec::new();
    for lacking in selections(sides.expected.draws.iter().filter(|draw| !is_paired(draw)).collect()) {
        let overrides = lacking.iter().map(|draw| insertion(sides, pairs, draw)).collect();
        let diagnose = Box::new(move || missing(sides, pairs, &lacking).into());
        fixes.push(Fix { experiment: Experiment { overrides, order: Vec::new() }, diagnose });
    }
    for surplus in selections(sides.draws.iter().filter(|draw| !is_paired(draw)).collect()) {
        let first = surplus[0];
        fixes.push(Fix::new(surplus.iter().map(|draw| draw.call), Override::Skip, move || extra(sides, first)));
    }
    fixes.extend(reordering(sides, pairs));
    for (own, expected) in sides.actual.dispatches.iter().zip(&sides.expected.dispatches) {
        fixes.extend(dispatch_fixes(sides, own, expected));
    }
    fixes
}

/// Beside the program's own draws into the same target: before the one that follows it, or else after the last.
fn insertion(sides: &Sides, pairs: &[Pair], draw: &Rc<DrawState>) -> (u64, Override) {
    let neighbours = pairs.iter().filter(|pair| pair.expected.target.framebuffer == draw.target.framebuffer);
    let next = neighbours.clone().filter(|pair| pair.expected.call > draw.call).map(|pair| pair.draw.state.call).min();
    let is_like =
        |clear: &&Clear| (clear.target.is_window, clear.target.size) == (draw.target.is_window, draw.target.size);
    let clear = sides.actual.clears.iter().rfind(is_like).map(|it| it.call);
    let last = neighbours.map(|pair| pair.draw.state.call).max().or(clear);
    match next {
        Some(call) => (call, Override::DrawBefore(draw.clone())),
        None => (last.unwrap_or(sides.actual.end), Override::DrawAfter(draw.clone())),
    }
}

fn missing(sides: &Sides, pairs: &[Pair], lacking: &[&Rc<DrawState>]) -> Finding {
    let (first, frame, whose) = (lacking[0], sides.actual.number, sides.whose);
    let site = sides.expected.history.at(first.call).and_then(|it| it.own_line());
    let site = site.map(|it| format!(", at line {} of {whose} program", it.line)).unwrap_or_default();
    let message = match (name_of(first), lacking.len()) {
        _ if sides.draws.is_empty() => "nothing is drawn".into(),
        ("draw", 1) => format!("a draw of {} vertices is missing{site}", first.vertices.call.count()),
        (name, 1) => format!("the {name} is never drawn"),
        (_, count) => format!(
            "{} are missing. The first has {} vertices{site}",
            plural(count, "draw"),
            first.vertices.call.count()
        ),
    };
    let (place, after) = insertion(sides, pairs, first);
    let label = if matches!(after, Override::DrawBefore(_)) {
        "it belongs before this draw"
    } else {
        "it belongs after this call"
    };
    let mut finding = Finding::error("draw-missing", frame, message).at(sides.actual.history.at(place), label);
    if let Some(last) = unused_preparation(sides, first) {
        finding = finding.at(Some(last), "this prepares a draw, but no draw follows");
    }
    Finding { draws: vec![name_of(first).into()], ..finding.fix("make its draw call in every frame") }
}

/// Calls may send a missing draw's matrices and set up its vertices, with no draw after them. This is the last of them.
fn unused_preparation<'a>(sides: &'a Sides, missing: &DrawState) -> Option<&'a Rc<Played>> {
    let (calls, matrices) = (sides.actual.history.all(), counterparts::products(missing));
    let sends_its_matrix = |played: &Played| {
        let numbers: Vec<f32> = played.call.get("value").items().iter().map(|it| it.number() as f32).collect();
        numbers.len() == 16 && matrices.iter().any(|matrix| is_near(&glm::make_mat4(&numbers), matrix))
    };
    let is_unused = |send: &Played| {
        let replaced = calls.after(send).iter().find(|it| it.slots == send.slots).map_or(u64::MAX, |it| it.call.number);
        !sides
            .actual
            .draws
            .iter()
            .any(|it| it.program() == send.program && (send.call.number..replaced).contains(&it.call))
    };
    let send = calls.iter().find(|it| it.frame == sides.actual.number && sends_its_matrix(it) && is_unused(it))?;
    let following =
        calls.after(send).iter().take_while(|it| it.slots != [Slot::ProgramInUse] && it.slots != send.slots);
    let preparing = following.filter(|it| it.call.sets_a_uniform() || it.name().contains("Vertex"));
    // A helper's lines come before those of its caller.
    [send].into_iter().chain(preparing).max_by_key(|it| it.call.lines.first().map(|location| location.line))
}

fn extra(sides: &Sides, draw: &DrawState) -> Finding {
    let message = format!(
        "this draw of {} vertices is extra: {} program has no such draw",
        draw.vertices.call.count(),
        sides.whose
    );
    let draw = PlayedDraw::new(draw, &sides.actual.history, sides.actual.number, "draw");
    draw.error("draw-extra", message).spoils(Aspect::Target).about(Subject::ExtraDraw(draw.call().place))
}

/// The program's draws, in the order of their partners. All else stays before the draws that it was before.
fn reordering<'a>(sides: &'a Sides, pairs: &'a [Pair]) -> Option<Fix<'a>> {
    let comes_too_late = |pair: &&Pair| {
        pairs.iter().any(|it| it.draw.state.call < pair.draw.state.call && it.expected.call > pair.expected.call)
    };
    let moved = pairs.iter().rfind(comes_too_late)?;
    let rank = |&call: &u64| {
        let own = pairs.iter().find(|pair| pair.draw.state.call == call).map(|pair| pair.expected.call);
        let later = pairs.iter().filter(|pair| pair.draw.state.call > call).map(|pair| pair.expected.call);
        (own.or(later.min()).unwrap_or(u64::MAX), call)
    };
    let actual = sides.actual;
    let draws = actual.draws.iter().chain(&actual.dispatches).map(|draw| draw.call);
    let mut order: Vec<u64> =
        draws.chain(actual.clears.iter().map(|it| it.call)).chain(actual.blits.iter().map(|it| it.number)).collect();
    order.sort_by_cached_key(rank);
    order.dedup();
    let diagnose = move || {
        let draw = &moved.draw;
        let finding = match draw.name {
            "skybox" => draw.error("draw-order", "the skybox is drawn after the rest, and covers it").fix(
                "draw it first, with `GL_DEPTH_TEST` disabled. Or keep it last, with `gl_Position` set to `.xyww` and `GL_LEQUAL`",
            ),
            _ => {
                let earlier = pairs.iter().rfind(|it| it.draw.state.call < draw.state.call && it.expected.call > moved.expected.call);
                let finding = draw.error("draw-order", format!("the draws are not in {} order, and that changes the picture", sides.whose));
                finding.related(earlier.map(|it| it.draw.call()), "this one must come after it")
            }
        };
        pairs
            .iter()
            .fold(finding, |finding, pair| finding.about(Subject::Draw(pair.draw.call().place, Aspect::Target)))
            .into()
    };
    Some(Fix { experiment: Experiment { overrides: Vec::new(), order }, diagnose: Box::new(diagnose) })
}

/// A compute shader paints nothing by itself, so its values are tried on the whole frame.
fn dispatch_fixes<'a>(sides: &'a Sides, own: &'a DrawState, expected: &'a Rc<DrawState>) -> Vec<Fix<'a>> {
    let draw = PlayedDraw::new(own, &sides.actual.history, sides.actual.number, "compute shader");
    let mut fixes = Vec::new();
    for uniform in &own.uniforms {
        let Some(proper) = expected.uniform(&uniform.name).filter(|it| it.numbers != uniform.numbers) else { continue };
        let finding =
            uniform::other_value(&draw, uniform, proper, sides.whose).at(draw.sender(uniform), "it is sent here");
        fixes.push(Fix::new([own.call], uniform::with_value(proper.clone()), move || finding.clone()));
    }
    let finding = draw.error(
        "compute",
        format!("the compute shader, or what it reads, gives different results from {}", sides.whose),
    );
    fixes.push(Fix::new([own.call], Override::replacement(expected.clone()), move || finding.clone()));
    if let Some(call) = sides.expected.history.at(expected.call).map(|it| &it.call) {
        let finding = draw.error("compute", format!("this is `{}`, and {} is `{call}`", draw.call().call, sides.whose));
        fixes.push(Fix::new([own.call], Override::Call(call.clone()), move || finding.clone()));
    }
    fixes
}
