//! Tells which differences matter by experiment: change one aspect, redraw, and see whether pixels move.
//!
//! Each of the actual draws is paired with one of the reference's and patched by itself, and then the frame as a whole.
//! The fewest changes that give the reference's picture are the causes. A difference that needs no change is
//! harmless, however odd it looks, so there is no list of styles to fall outside of.

pub mod edits;
mod one_draw;
pub mod search;
mod shading;

use std::rc::Rc;

use anyhow::Result;
use nalgebra_glm::Mat4;

use super::differences::{Pair, depth, draws, shader_logic, state, window};
use super::finding::Finding;
use super::meanings::{Basis, assigned, assignments};
use super::seen::{Seen, is_backdrop, name_among, name_of};
use crate::replay::history::History;
use crate::replay::redraw::Redrawer;
use crate::replay::state::Switch;
use crate::replay::{Draw, FrameCapture};
use search::{Fix, Goal, fewest};

/// One frame of the program that is being checked.
pub struct Actual<'a> {
    pub frame: u32,
    pub capture: &'a FrameCapture,
    pub history: &'a History,
    /// Whether redrawing `capture` gives its real picture.
    pub is_faithful: bool,
    /// Whether the program poses its object by rewriting its vertices. Its shape and place cannot be told apart then.
    pub moves_vertices: bool,
}

#[derive(Default)]
pub struct Explanation {
    pub findings: Vec<Finding>,
    /// The kinds of rounding that were allowed for.
    pub tolerated: Vec<&'static str>,
    /// Whether the findings and the rounding account for the whole picture.
    pub is_whole: bool,
}

/// For each of the actual draws, the reference's that is most like it. Each is taken once, the best fits first.
fn partners(actual: &FrameCapture, reference: &FrameCapture) -> Vec<Option<usize>> {
    let mut pairs = Vec::new();
    let in_step = actual.draws.len() == reference.draws.len();
    for (index, draw) in actual.draws.iter().enumerate() {
        for (partner, expected) in reference.draws.iter().enumerate() {
            let [count, expected_count] =
                [draw, expected].map(|it| it.vertices.count.max(it.vertices.fetch.count).max(1) as f32);
            // A wrong count must not pair a draw with another object, so its inputs count for more.
            let has_other_inputs =
                in_step && draw.shaders.failure.is_none() && draw.shaders.inputs.len() != expected.shaders.inputs.len();
            let misfit = (count / expected_count).ln().abs().min(3.0) + if has_other_inputs { 2.0 } else { 0.0 };
            pairs.push((misfit, index.abs_diff(partner), index, partner));
        }
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let mut partners = vec![None; actual.draws.len()];
    for (.., index, partner) in pairs {
        if partners[index].is_none() && !partners.contains(&Some(partner)) {
            partners[index] = Some(partner);
        }
    }
    partners
}

/// `reference` must be faithful. `whose` is "the book's" or "the reference's".
pub fn explain(
    redrawer: &mut Redrawer,
    actual: &Actual,
    reference: &FrameCapture,
    whose: &'static str,
) -> Result<Explanation> {
    let partners = partners(actual.capture, reference);
    let pair = |(draw, partner): (_, &Option<usize>)| {
        let (partner, expected) = ((*partner)?, &reference.draws[(*partner)?]);
        let seen = Seen::new(draw, actual.history, actual.frame, name_among(reference, partner));
        let (previous, basis) =
            (partner.checked_sub(1).map(|index| &reference.draws[index]), Basis::of(reference, expected));
        Some(Pair { seen, actual: draw.clone(), expected, previous, basis, is_backdrop: is_backdrop(expected), whose })
    };
    let mut pairs: Vec<Option<Pair>> = actual.capture.draws.iter().zip(&partners).map(pair).collect();
    let mut explanation = Explanation { is_whole: true, ..Explanation::default() };
    let largest = actual.capture.largest().and_then(|index| pairs[index].as_ref());
    explanation.findings.extend(largest.and_then(|pair| beyond_the_draws(actual, pair)));
    // Experiments on a capture that leaves something out would blame the wrong thing.
    if !actual.is_faithful {
        return Ok(Explanation { is_whole: !explanation.findings.is_empty(), ..explanation });
    }

    take_reference_planes(redrawer, actual.capture, &mut pairs)?;
    if let Some(pair) =
        actual.capture.largest().filter(|_| actual.moves_vertices).and_then(|index| pairs[index].as_mut())
    {
        // Its matrices hold no pose, so they are recognised without one.
        let meanings = assignments(&pair.actual.uniforms, &Basis { model: Mat4::identity(), ..pair.basis });
        let uniforms = assigned(&pair.actual.uniforms, &meanings[0], &pair.basis);
        (pair.actual.vertices, pair.actual.uniforms) = (pair.expected.vertices.clone(), uniforms);
    }
    for pair in pairs.iter_mut().flatten() {
        explanation.tolerated.extend(one_draw::tolerate_rounding(pair));
    }
    if explanation.tolerated.is_empty() {
        explanation.tolerated.push("floating-point rounding");
    }
    let (mut patched, mut goal) = (with_draws_of(actual.capture, &pairs), Goal::new(redrawer, reference.clone())?);
    if goal.is_met_by(redrawer, &patched)? {
        return Ok(explanation);
    }
    // A wrong camera shows in both, and the object's matrix tells more of it than the backdrop's.
    let mut paired: Vec<(usize, &Pair)> =
        pairs.iter().enumerate().filter_map(|(index, pair)| Some((index, pair.as_ref()?))).collect();
    paired.sort_by_key(|(_, pair)| pair.is_backdrop);
    for (index, pair) in paired {
        match one_draw::patch(pair, redrawer, reference.size)? {
            Some(result) => {
                patched.draws[index] = result.draw;
                explanation.findings.extend(borrowed_program(pair, &pairs, &result.findings));
                explanation.findings.extend(result.findings);
            }
            None => {
                patched.draws[index] = Draw { cleared_before: pair.actual.cleared_before, ..pair.expected.clone() };
                explanation.is_whole = false;
            }
        }
    }

    // What is never drawn is left out of the goal, so that the rest can still be judged.
    let mut drawn = reference.clone();
    for partner in (0..reference.draws.len()).filter(|partner| !partners.contains(&Some(*partner))) {
        drawn.draws[partner].skip = true;
        if !goal.is_met_by(redrawer, &drawn)? {
            explanation.findings.push(draws::missing(
                name_among(reference, partner),
                actual.frame,
                actual.history.all(),
                actual.capture,
            ));
            drawn.draws[0].cleared_before.colour = patched.draws.first().and_then(|draw| draw.cleared_before.colour);
        }
    }
    let mut fixes = extra_draws(actual, &partners, whose);
    fixes.extend(depth::fixes(&patched, &pairs));
    if drawn.draws.iter().any(|draw| draw.skip) {
        goal = Goal::new(redrawer, drawn)?;
    }
    match fewest(&patched, &fixes, |capture| goal.is_met_by(redrawer, capture))? {
        Some(chosen) => explanation.findings.extend(chosen.into_iter().flat_map(|index| fixes[index].findings.clone())),
        None => explanation.is_whole = false,
    }
    Ok(explanation)
}

fn with_draws_of(capture: &FrameCapture, pairs: &[Option<Pair>]) -> FrameCapture {
    let draws =
        capture.draws.iter().zip(pairs).map(|(draw, pair)| pair.as_ref().map_or(draw, |pair| &pair.actual).clone());
    FrameCapture { draws: draws.collect(), ..capture.clone() }
}

/// Other near and far planes are free unless they show, and would muddle every matrix that holds them.
fn take_reference_planes(redrawer: &mut Redrawer, capture: &FrameCapture, pairs: &mut [Option<Pair>]) -> Result<()> {
    let mut has_changed = false;
    for Pair { actual, basis, .. } in pairs.iter_mut().flatten() {
        for uniform in &mut actual.uniforms {
            if let Some(replaned) = basis.with_reference_planes(uniform) {
                (*uniform, has_changed) = (replaned, true);
            }
        }
    }
    if has_changed && !Goal::new(redrawer, capture.clone())?.is_met_by(redrawer, &with_draws_of(capture, pairs))? {
        for pair in pairs.iter_mut().flatten() {
            pair.actual = pair.seen.draw.clone();
        }
    }
    Ok(())
}

/// What a redraw cannot take on, and the captures tell by themselves.
fn beyond_the_draws(actual: &Actual, pair: &Pair) -> Option<Finding> {
    let (state, expected, srgb) = (&pair.actual.state, &pair.expected.state, Switch::Capability(gl::FRAMEBUFFER_SRGB));
    window::samples(state.samples, expected.samples, pair.whose).or_else(|| match () {
        () if actual.is_faithful || !actual.capture.unfollowed.is_empty() => None,
        () if state[srgb] != expected[srgb] => Some(state::finding(pair, srgb)),
        () => draws::after_scene(actual.frame, actual.history.all(), actual.capture),
    })
}

/// Shaders that are wrong for this draw may be right for another, which it has taken them from.
fn borrowed_program(pair: &Pair, pairs: &[Option<Pair>], findings: &[Finding]) -> Option<Finding> {
    let lends = |other: &&Pair| {
        Rc::ptr_eq(&other.actual.shaders, &pair.actual.shaders)
            && !Rc::ptr_eq(&other.expected.shaders, &pair.expected.shaders)
    };
    let owner = pairs.iter().flatten().find(lends).filter(|_| findings.iter().any(|it| it.id == "shader-logic"))?;
    Some(shader_logic::wrong_program(pair, owner))
}

fn extra_draws<'a>(actual: &Actual, partners: &[Option<usize>], whose: &str) -> Vec<Fix<'a, FrameCapture>> {
    let unpaired = actual.capture.draws.iter().enumerate().filter(|(index, _)| partners[*index].is_none());
    let fix = |(index, draw): (usize, &Draw)| {
        let seen = Seen::new(draw, actual.history, actual.frame, name_of(draw).into());
        Fix::new([draws::extra(&seen, whose)], move |capture: &mut FrameCapture| capture.draws[index].skip = true)
    };
    unpaired.map(fix).collect()
}
