//! Names the causes of a difference by experiment: change one aspect, redraw, and see whether pixels move.
//!
//! Each of their draws is paired with one of the standard's and mended by itself, and then the frame as a whole.
//! The fewest changes that give the standard's picture are the causes. A difference that needs no change is
//! harmless, however odd it looks, so there is no list of styles to fall outside of.

mod blame;
mod depth;
mod geometry;
pub mod images;
mod matrices;
pub mod meanings;
mod one_draw;
mod repair;
mod search;
mod shading;

use std::rc::Rc;

use anyhow::Result;
use image::RgbImage;

use super::cause::{self, Cause, Fault, MatrixFlaw, Meaning};
use super::draws::player::Played;
use super::draws::redraw::Bench;
use super::draws::state::Switch;
use super::draws::{Draw, Drawing};
use super::pixels::beyond_rounding;
use blame::Before;
use meanings::Basis;
use one_draw::{Pair, call_for};
use search::{Fix, Goal, fewest};

/// One frame of the program that is being checked.
pub struct Suspect<'a> {
    pub frame: u32,
    pub drawing: &'a Drawing,
    pub history: &'a [Played],
    /// What its calls really draw.
    pub picture: &'a RgbImage,
}

#[derive(Default)]
pub struct Explanation {
    pub causes: Vec<Cause>,
    /// The kinds of rounding that were allowed for.
    pub excused: Vec<&'static str>,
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

/// What to call one of the standard's draws.
pub fn name_of(standard: &Drawing, index: usize) -> String {
    let draw = &standard.draws[index];
    if is_backdrop(draw) {
        "skybox".into()
    } else if standard.largest() != Some(index) {
        format!("object {}", index + 1)
    } else if geometry::is_torus(&draw.vertices) {
        "torus".into()
    } else {
        "object".into()
    }
}

/// For each of their draws, the standard's that is most like it. Each is taken once, the best fits first.
fn partners(theirs: &Drawing, standard: &Drawing) -> Vec<Option<usize>> {
    let mut pairs = Vec::new();
    for (index, draw) in theirs.draws.iter().enumerate() {
        for (partner, right) in standard.draws.iter().enumerate() {
            let [count, right_count] =
                [draw, right].map(|draw| draw.vertices.count.max(draw.vertices.fetch.count).max(1) as f32);
            pairs.push(((count / right_count).ln().abs(), index.abs_diff(partner), index, partner));
        }
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let mut partners = vec![None; theirs.draws.len()];
    for (.., index, partner) in pairs {
        if partners[index].is_none() && !partners.contains(&Some(partner)) {
            partners[index] = Some(partner);
        }
    }
    partners
}

pub fn explain(bench: &mut Bench, suspect: &Suspect, standard: &Drawing) -> Result<Explanation> {
    let (theirs, size) = (suspect.drawing, standard.size);
    let partners = partners(theirs, standard);
    let mut found: Vec<(Option<usize>, Fault)> = Vec::new();
    let mut explanation = Explanation::default();
    let mut mended = theirs.clone();

    let is_faithful = Goal::new(bench, theirs.clone())?.is_noise(bench, suspect.picture)?;
    let unseen = if is_faithful { None } else { beyond_the_draws(bench, suspect, standard, &mut mended)? };
    let mut is_whole = is_faithful || unseen.is_some();
    found.extend(unseen.map(|fault| (theirs.largest().filter(|_| matches!(fault, Fault::Switch { .. })), fault)));

    // Other near and far planes are free unless they show, and would muddle every matrix that holds them.
    let mut replaned = mended.clone();
    for (draw, partner) in replaned.draws.iter_mut().zip(&partners) {
        let Some(basis) = partner.map(|partner| Basis::of(standard, &standard.draws[partner])) else { continue };
        for uniform in &mut draw.uniforms {
            *uniform = basis.with_our_planes(uniform).unwrap_or_else(|| uniform.clone());
        }
    }
    if Goal::new(bench, mended.clone())?.is_met_by(bench, &replaned)? {
        mended = replaned;
    }

    let mut pairs = Vec::new();
    for (draw, partner) in mended.draws.iter_mut().zip(&partners) {
        let pair = partner.map(|partner| {
            let right = &standard.draws[partner];
            let mut pair = Pair {
                theirs: draw.clone(),
                right,
                basis: Basis::of(standard, right),
                is_backdrop: is_backdrop(right),
            };
            explanation.excused.extend(pair.excuse_rounding());
            *draw = pair.theirs.clone();
            pair
        });
        pairs.push(pair);
    }
    let mut goal = Goal::new(bench, standard.clone())?;
    // Experiments on a form that leaves something out would blame the wrong thing.
    let can_experiment = is_faithful || theirs.unfollowed.is_empty();
    if can_experiment && !goal.is_met_by(bench, &mended)? {
        for (index, pair) in pairs.iter().enumerate() {
            let Some(pair) = pair else { continue };
            match pair.mend(bench, size)? {
                Some(result) => {
                    mended.draws[index] = result.draw;
                    found.extend(result.faults.into_iter().map(|fault| (Some(index), fault)));
                }
                None => {
                    mended.draws[index] = Draw { cleared_before: pair.theirs.cleared_before, ..pair.right.clone() };
                    is_whole = false;
                }
            }
        }
        drop_consequences(&mut found, &pairs, standard, &partners);

        let with: Vec<_> = pairs.iter().map(|pair| pair.as_ref().map(|pair| (pair.right, pair.is_backdrop))).collect();
        let (mut subjects, mut fixes): (Vec<usize>, Vec<Fix<Drawing>>) = (Vec::new(), Vec::new());
        for index in (0..partners.len()).filter(|&index| partners[index].is_none()) {
            let fault = Fault::Extra { vertices: theirs.draws[index].vertices.count };
            subjects.push(index);
            fixes.push(Fix::new([fault], move |drawing: &mut Drawing| drawing.draws[index].was_refused = true));
        }
        for (index, fix) in depth::fixes(&mended, &with) {
            subjects.push(index);
            fixes.push(fix);
        }
        // What is never drawn is left out of the goal, so that the rest can still be judged.
        let mut drawn = standard.clone();
        for partner in (0..standard.draws.len()).filter(|partner| !partners.contains(&Some(*partner))) {
            drawn.draws[partner].was_refused = true;
            if !goal.is_met_by(bench, &drawn)? {
                let draws = vec![name_of(standard, partner)];
                explanation.causes.push(Cause { draws, ..Cause::new(Fault::Missing, suspect.frame) });
                drawn.draws[0].cleared_before.colour = mended.draws.first().and_then(|draw| draw.cleared_before.colour);
            }
        }
        goal = Goal::new(bench, drawn)?;
        match fewest(&mended, &fixes, |drawing| goal.is_met_by(bench, drawing))? {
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
        let mut cause = Cause::new(fault, suspect.frame);
        if let Some(index) = index {
            let before = Before::new(suspect.history, &theirs.draws[index]);
            cause.fault = before.refine(cause.fault);
            cause.call = before.call_behind(&cause.fault);
            cause.draws.extend(partners[index].map(|partner| name_of(standard, partner)));
        } else if let Some(&pass) = theirs.passes.last().filter(|_| cause.fault == Fault::AfterScene) {
            let played = suspect.history.iter().rev().find(|played| played.call.number == pass);
            cause.call = played.map(|played| (played.call.to_string(), played.error.clone()));
        }
        cause::add(&mut explanation.causes, cause);
    }
    if explanation.excused.is_empty() {
        explanation.excused.push("the same sums in another order");
    }
    explanation.excused.sort_unstable();
    explanation.excused.dedup();
    Ok(Explanation { is_whole, ..explanation })
}

/// Why their picture is not what their draws alone give, if that can be told.
fn beyond_the_draws(
    bench: &mut Bench,
    suspect: &Suspect,
    standard: &Drawing,
    mended: &mut Drawing,
) -> Result<Option<Fault>> {
    let theirs = suspect.drawing;
    let state_of =
        |drawing: &Drawing| drawing.largest().map(|index| drawing.draws[index].state.clone()).unwrap_or_default();
    let (state, right) = (state_of(theirs), state_of(standard));
    if state.is_offscreen {
        // A target of another size is scaled on its way to the window.
        for draw in &mut mended.draws {
            draw.state.viewport = right.viewport;
        }
    }
    let is_only_smoothed =
        || Ok::<_, anyhow::Error>(beyond_rounding(suspect.picture, &bench.picture(mended)?).is_none());
    Ok(if state.is_offscreen && theirs.passes.is_empty() && theirs.draws.iter().all(|draw| draw.state.is_offscreen) {
        Some(Fault::NotShown)
    } else if state.samples != right.samples && !theirs.draws.is_empty() {
        Some(Fault::Samples { theirs: state.samples, right: right.samples })
    } else if state.is_srgb != right.is_srgb && !{ is_only_smoothed }()? {
        Some(Fault::Switch { switch: Switch::Srgb, right: call_for(Switch::Srgb, &right) })
    } else {
        (!theirs.passes.is_empty() && theirs.unfollowed.is_empty()).then_some(Fault::AfterScene)
    })
}

/// Leaves one fault where one mistake shows in several.
fn drop_consequences(
    found: &mut Vec<(Option<usize>, Fault)>,
    pairs: &[Option<Pair>],
    standard: &Drawing,
    partners: &[Option<usize>],
) {
    let pair = |index: Option<usize>| index.and_then(|index| pairs[index].as_ref());
    // With the other draw's program in use, its matrices land in the wrong places too.
    for (index, this) in pairs.iter().enumerate().filter_map(|(index, pair)| Some((index, pair.as_ref()?))) {
        let shares = |other: &Pair| {
            Rc::ptr_eq(&other.theirs.shaders, &this.theirs.shaders)
                && !Rc::ptr_eq(&other.right.shaders, &this.right.shaders)
        };
        let owner = pairs.iter().position(|other| other.as_ref().is_some_and(shares)).and_then(|other| partners[other]);
        let is_misdrawn = |(at, fault): &(Option<usize>, Fault)| *at == Some(index) && fault.id() == "shader-logic";
        if let Some(owner) = owner.filter(|_| found.iter().any(is_misdrawn)) {
            found.retain(|(at, fault)| {
                *at != Some(index) || !matches!(fault.id().split('-').next(), Some("shader" | "matrix" | "attribute"))
            });
            found.push((Some(index), Fault::WrongProgram { of: name_of(standard, owner) }));
        }
    }
    // A product of a wrong matrix is wrong with it.
    let uniform_of = |(index, fault): &(Option<usize>, Fault)| match fault {
        Fault::Matrix { names, meaning, flaw } => {
            let pair = pair(*index)?;
            let uniform = pair.theirs.uniforms.iter().find(|uniform| uniform.name == names[0])?;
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
                    |theirs: &Basis| matrices::is_roughly(&uniform, &uniform.holding(&theirs.value(meaning)));
                guesses.iter().any(is_made_from)
            };
            // Under the standard's camera, several meanings may have one value.
            let is_alike = |other: &Meaning| meanings::is_near(&basis.value(*other), &basis.value(meaning));
            meaning > *root_meaning && meanings::candidates(&uniform).iter().copied().filter(is_alike).any(is_made_as)
        })
    });
}
