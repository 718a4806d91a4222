//! Names the causes of a difference by experiment: change one aspect, redraw, and see whether pixels move.
//!
//! Each of the actual draws is paired with one of the reference's and patched by itself, and then the frame as a whole.
//! The fewest changes that give the reference's picture are the causes. A difference that needs no change is
//! harmless, however odd it looks, so there is no list of styles to fall outside of.

mod blame;
mod depth;
mod geometry;
pub mod images;
pub mod matrices;
pub mod meanings;
mod one_draw;
mod repair;
pub mod search;
mod shading;

use std::rc::Rc;

use anyhow::Result;

use crate::capture::frame::player::Played;
use crate::capture::frame::redraw::Redrawer;
use crate::capture::frame::state::Switch;
use crate::capture::frame::{Draw, FrameCapture};
use crate::diagnose::cause::{self, Cause, Fault, MatrixFlaw, Meaning};
use blame::Before;
use meanings::Basis;
use one_draw::{Pair, call_for};
use search::{Fix, Goal, fewest};

/// One frame of the program that is being checked.
pub struct Actual<'a> {
    pub frame: u32,
    pub capture: &'a FrameCapture,
    pub history: &'a [Played],
    /// Whether redrawing `capture` gives its real picture.
    pub is_faithful: bool,
}

#[derive(Default)]
pub struct Explanation {
    pub causes: Vec<Cause>,
    /// The kinds of rounding that were allowed for.
    pub tolerated: Vec<&'static str>,
    /// Whether the causes and the rounding account for the whole picture.
    pub is_whole: bool,
}

impl Explanation {
    /// Takes back what it says of the object's shape and place. True if it had said anything.
    pub fn withdraw_placing(&mut self) -> bool {
        let count = self.causes.len();
        self.causes.retain(|cause| {
            let is_placing =
                matches!(cause.fault.id(), "shape" | "attribute-values" | "matrix-value" | "matrix-normal");
            !is_placing || cause.draws.iter().any(|draw| draw == "skybox")
        });
        self.is_whole &= self.causes.len() == count;
        self.causes.len() < count
    }
}

fn is_backdrop(draw: &Draw) -> bool {
    draw.vertices.count <= 36 && draw.textures.iter().any(|binding| binding.target == gl::TEXTURE_CUBE_MAP)
}

/// What to call one of the reference's draws.
pub fn name_of(reference: &FrameCapture, index: usize) -> String {
    let draw = &reference.draws[index];
    if is_backdrop(draw) {
        "skybox".into()
    } else if reference.largest() != Some(index) {
        format!("object {}", index + 1)
    } else if geometry::is_torus(&draw.vertices) {
        "torus".into()
    } else {
        "object".into()
    }
}

/// For each of the actual draws, the reference's that is most like it. Each is taken once, the best fits first.
fn partners(actual: &FrameCapture, reference: &FrameCapture) -> Vec<Option<usize>> {
    let mut pairs = Vec::new();
    for (index, draw) in actual.draws.iter().enumerate() {
        for (partner, expected) in reference.draws.iter().enumerate() {
            let [count, expected_count] =
                [draw, expected].map(|draw| draw.vertices.count.max(draw.vertices.fetch.count).max(1) as f32);
            pairs.push(((count / expected_count).ln().abs(), index.abs_diff(partner), index, partner));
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

pub fn explain(redrawer: &mut Redrawer, evidence: &Actual, reference: &FrameCapture) -> Result<Explanation> {
    let (actual, size) = (evidence.capture, reference.size);
    let partners = partners(actual, reference);
    let mut found: Vec<(Option<usize>, Fault)> = Vec::new();
    let mut explanation = Explanation::default();
    let mut patched = actual.clone();

    let unseen = beyond_the_draws(evidence, reference).map(|fault| Cause::new(fault, evidence.frame));
    explanation.causes.extend(unseen.map(|cause| Cause { draws: vec!["scene".into()], ..cause }));
    // Experiments on a capture that leaves something out would blame the wrong thing.
    if !evidence.is_faithful {
        return Ok(Explanation { is_whole: !explanation.causes.is_empty(), ..explanation });
    }
    let mut is_whole = true;

    // Other near and far planes are free unless they show, and would muddle every matrix that holds them.
    let mut replaned = patched.clone();
    for (draw, partner) in replaned.draws.iter_mut().zip(&partners) {
        let Some(basis) = partner.map(|partner| Basis::of(reference, &reference.draws[partner])) else { continue };
        for uniform in &mut draw.uniforms {
            *uniform = basis.with_reference_planes(uniform).unwrap_or_else(|| uniform.clone());
        }
    }
    if Goal::new(redrawer, patched.clone())?.is_met_by(redrawer, &replaned)? {
        patched = replaned;
    }

    let mut pairs = Vec::new();
    for (draw, partner) in patched.draws.iter_mut().zip(&partners) {
        let pair = partner.map(|partner| {
            let expected = &reference.draws[partner];
            let mut pair = Pair {
                actual: draw.clone(),
                expected,
                basis: Basis::of(reference, expected),
                is_backdrop: is_backdrop(expected),
            };
            explanation.tolerated.extend(pair.tolerate_rounding());
            *draw = pair.actual.clone();
            pair
        });
        pairs.push(pair);
    }
    let mut goal = Goal::new(redrawer, reference.clone())?;
    if !goal.is_met_by(redrawer, &patched)? {
        for (index, pair) in pairs.iter().enumerate() {
            let Some(pair) = pair else { continue };
            match pair.mend(redrawer, size)? {
                Some(result) => {
                    patched.draws[index] = result.draw;
                    found.extend(result.faults.into_iter().map(|fault| (Some(index), fault)));
                }
                None => {
                    patched.draws[index] = Draw { cleared_before: pair.actual.cleared_before, ..pair.expected.clone() };
                    is_whole = false;
                }
            }
        }
        drop_consequences(&mut found, &pairs, reference, &partners);

        let with: Vec<_> =
            pairs.iter().map(|pair| pair.as_ref().map(|pair| (pair.expected, pair.is_backdrop))).collect();
        let (mut subjects, mut fixes): (Vec<usize>, Vec<Fix<FrameCapture>>) = (Vec::new(), Vec::new());
        for index in (0..partners.len()).filter(|&index| partners[index].is_none()) {
            let fault = Fault::Extra { vertices: actual.draws[index].vertices.count };
            subjects.push(index);
            fixes.push(Fix::new([fault], move |capture: &mut FrameCapture| capture.draws[index].was_refused = true));
        }
        for (index, fix) in depth::fixes(&patched, &with) {
            subjects.push(index);
            fixes.push(fix);
        }
        // What is never drawn is left out of the goal, so that the rest can still be judged.
        let mut drawn = reference.clone();
        for partner in (0..reference.draws.len()).filter(|partner| !partners.contains(&Some(*partner))) {
            drawn.draws[partner].was_refused = true;
            if !goal.is_met_by(redrawer, &drawn)? {
                let draws = vec![name_of(reference, partner)];
                explanation.causes.push(Cause { draws, ..Cause::new(Fault::Missing, evidence.frame) });
                drawn.draws[0].cleared_before.colour =
                    patched.draws.first().and_then(|draw| draw.cleared_before.colour);
            }
        }
        goal = Goal::new(redrawer, drawn)?;
        match fewest(&patched, &fixes, |capture| goal.is_met_by(redrawer, capture))? {
            Some(chosen) => {
                for index in chosen {
                    found.extend(fixes[index].faults.iter().map(|fault| (Some(subjects[index]), fault.clone())));
                }
            }
            None => is_whole = false,
        }
        is_whole &= !found.is_empty() || !explanation.causes.is_empty();
    }
    for (index, fault) in found {
        let mut cause = Cause::new(fault, evidence.frame);
        if let Some(index) = index {
            let before = Before::new(evidence.history, &actual.draws[index]);
            cause.fault = before.refine(cause.fault);
            cause.call = before.call_behind(&cause.fault);
            cause.draws.extend(partners[index].map(|partner| name_of(reference, partner)));
        } else if let Some(&pass) = actual.passes.last().filter(|_| cause.fault == Fault::AfterScene) {
            let played = evidence.history.iter().rev().find(|played| played.call.number == pass);
            cause.call = played.map(|played| (played.call.to_string(), played.error.clone()));
        }
        cause::add(&mut explanation.causes, cause);
    }
    if explanation.tolerated.is_empty() {
        explanation.tolerated.push("floating-point rounding");
    }
    explanation.tolerated.sort_unstable();
    explanation.tolerated.dedup();
    Ok(Explanation { is_whole, ..explanation })
}

/// What a redraw cannot take on, and the captures tell by themselves.
fn beyond_the_draws(evidence: &Actual, reference: &FrameCapture) -> Option<Fault> {
    let actual = evidence.capture;
    let state_of = |capture: &'_ FrameCapture| capture.largest().map(|index| capture.draws[index].state.clone());
    let (state, expected) = (state_of(actual)?, state_of(reference)?);
    if actual.passes.is_empty() && actual.draws.iter().all(|draw| draw.state.is_offscreen) {
        Some(Fault::NotShown)
    } else if state.samples != expected.samples {
        Some(Fault::Samples { actual: state.samples, expected: expected.samples })
    } else if evidence.is_faithful {
        None
    } else if state.is_srgb != expected.is_srgb {
        Some(Fault::Switch { switch: Switch::Srgb, expected: call_for(Switch::Srgb, &expected) })
    } else {
        (!actual.passes.is_empty() && actual.unfollowed.is_empty()).then_some(Fault::AfterScene)
    }
}

/// Leaves one fault where one mistake shows in several.
fn drop_consequences(
    found: &mut Vec<(Option<usize>, Fault)>,
    pairs: &[Option<Pair>],
    reference: &FrameCapture,
    partners: &[Option<usize>],
) {
    let pair = |index: Option<usize>| index.and_then(|index| pairs[index].as_ref());
    // With the other draw's program in use, its matrices land in the wrong places too.
    for (index, this) in pairs.iter().enumerate().filter_map(|(index, pair)| Some((index, pair.as_ref()?))) {
        let shares = |other: &Pair| {
            Rc::ptr_eq(&other.actual.shaders, &this.actual.shaders)
                && !Rc::ptr_eq(&other.expected.shaders, &this.expected.shaders)
        };
        let owner = pairs.iter().position(|other| other.as_ref().is_some_and(shares)).and_then(|other| partners[other]);
        let is_misdrawn = |(at, fault): &(Option<usize>, Fault)| *at == Some(index) && fault.id() == "shader-logic";
        if let Some(owner) = owner.filter(|_| found.iter().any(is_misdrawn)) {
            found.retain(|(at, fault)| {
                *at != Some(index) || !matches!(fault.id().split('-').next(), Some("shader" | "matrix" | "attribute"))
            });
            found.push((Some(index), Fault::WrongProgram { of: name_of(reference, owner) }));
        }
    }
    // A product of a wrong matrix is wrong with it.
    let uniform_of = |(index, fault): &(Option<usize>, Fault)| match fault {
        Fault::Matrix { names, meaning, flaw } => {
            let pair = pair(*index)?;
            let uniform = pair.actual.uniforms.iter().find(|uniform| uniform.name == names[0])?;
            Some((uniform.clone(), *meaning, pair.basis, matches!(flaw, MatrixFlaw::Zero | MatrixFlaw::Transposed)))
        }
        _ => None,
    };
    let roots: Vec<_> = found.iter().filter_map(uniform_of).filter(|root| !root.3).collect();
    found.retain(|entry| {
        let Some((uniform, meaning, basis, _)) = uniform_of(entry) else { return true };
        !roots.iter().any(|(root, root_meaning, root_basis, _)| {
            let (value, inverse) = (root.matrix().unwrap_or_default(), nalgebra_glm::inverse);
            let Basis { projection, view, model } = *root_basis;
            // Of a product, any one factor may be the wrong one.
            let guesses = match root_meaning {
                Meaning::Projection => vec![Basis { projection: value, ..basis }],
                Meaning::View => vec![Basis { view: value, ..basis }],
                Meaning::Model => vec![Basis { model: value, ..basis }],
                Meaning::ModelView => vec![
                    Basis { model: inverse(&view) * value, ..basis },
                    Basis { view: value * inverse(&model), ..basis },
                ],
                Meaning::ViewProjection => vec![Basis { view: inverse(&projection) * value, ..basis }],
                Meaning::Whole => vec![Basis { view: inverse(&projection) * value * inverse(&model), ..basis }],
                _ => Vec::new(),
            };
            let is_made_as = |meaning: Meaning| {
                let is_made_from =
                    |actual: &Basis| matrices::is_roughly(&uniform, &uniform.holding(&actual.value(meaning)));
                guesses.iter().any(is_made_from)
            };
            // Under the reference's camera, several meanings may have one value.
            let is_alike = |other: &Meaning| meanings::is_near(&basis.value(*other), &basis.value(meaning));
            meaning > *root_meaning && meanings::candidates(&uniform).iter().copied().filter(is_alike).any(is_made_as)
        })
    });
}
