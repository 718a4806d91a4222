//! The ways in which a program can differ from the reference. Each kind is a file, with the overrides that would undo
//! it, its guilty call and its words. `causes` tells which of those overrides the picture needs.

mod attribute;
pub mod clear;
pub mod counterparts;
pub mod draw_call;
pub mod draws;
mod matrix;
pub mod motion;
pub mod not_found;
pub mod other_scene;
pub mod other_shaders;
pub mod shader_logic;
mod shape;
pub mod sky;
pub mod stage_outputs;
pub mod switch;
pub mod target;
pub mod texture;
pub mod uniform;
pub mod vertices;
pub mod window;

use std::ops::Range;
use std::rc::Rc;

use nalgebra_glm::Mat4;

use super::finding::Finding;
use super::meanings::Basis;
use super::motion::Motion;
use super::played_draw::PlayedDraw;
use crate::replay::overrides::{Experiment, Override};
use crate::replay::state::{DrawState, FrameState};

/// One frame of the program, and the reference's.
pub struct Sides<'a> {
    pub actual: &'a FrameState,
    pub expected: &'a FrameState,
    /// The program's, with the parts of one object joined.
    pub draws: &'a [Rc<DrawState>],
    /// Those of them that have a partner among the reference's, with it.
    pub paired: &'a [(&'a Rc<DrawState>, &'a Rc<DrawState>)],
    /// Matrices that are right in one of those draws, each with that draw's call.
    pub right_factors: Vec<(u64, Mat4)>,
    /// How the program rotates the torus, if the book does it otherwise.
    pub motion: Option<Motion>,
    /// "the book's" or "the reference's".
    pub whose: &'static str,
}

/// One of the program's draws, and the reference's that is most like it.
pub struct Pair<'a> {
    pub draw: PlayedDraw<'a>,
    pub expected: &'a Rc<DrawState>,
    pub basis: Basis,
    pub sides: &'a Sides<'a>,
    pub whose: &'static str,
}

/// What it means that some overrides are needed.
#[derive(Clone, Default)]
pub struct Diagnosis {
    pub findings: Vec<Finding>,
    /// If there are none: the kind of rounding that it is.
    pub rounding: Option<&'static str>,
    /// Whether it may follow from the draws that paint a texture, or from a compute shader.
    pub is_downstream: bool,
}

impl From<Finding> for Diagnosis {
    fn from(finding: Finding) -> Self {
        Self { findings: vec![finding], ..Self::default() }
    }
}

impl Diagnosis {
    pub fn or_rounding(findings: impl IntoIterator<Item = Finding>, rounding: &'static str) -> Self {
        Self { findings: findings.into_iter().collect(), rounding: Some(rounding), is_downstream: false }
    }
}

pub struct Fix<'a> {
    pub experiment: Experiment,
    /// It is called only if the overrides turn out to be needed.
    pub diagnose: Box<dyn Fn() -> Diagnosis + 'a>,
}

impl<'a> Fix<'a> {
    /// One override, at each of these calls.
    pub fn new<D: Into<Diagnosis>>(
        calls: impl IntoIterator<Item = u64>,
        change: Override,
        diagnose: impl Fn() -> D + 'a,
    ) -> Self {
        let overrides = calls.into_iter().map(|call| (call, change.clone())).collect();
        Self { experiment: Experiment { overrides, order: Vec::new() }, diagnose: Box::new(move || diagnose().into()) }
    }
}

/// The fixes to try on one draw.
#[derive(Default)]
pub struct Candidates<'a> {
    /// Each gives one input the value that the reference has for it. They can all be right together.
    pub likely: Vec<Fix<'a>>,
    /// Further guesses, for shaders that are written differently.
    pub others: Vec<Fix<'a>>,
}

impl Pair<'_> {
    pub fn fix<'a, D: Into<Diagnosis>>(&self, change: Override, diagnose: impl Fn() -> D + 'a) -> Fix<'a> {
        Fix::new([self.draw.state.call], change, diagnose)
    }

    /// Whether something is `right` for any of the draws among these calls, given the draw and its partner.
    pub fn is_right_within(&self, calls: Range<u64>, right: impl Fn(&DrawState, &DrawState) -> bool) -> bool {
        self.sides.paired.iter().any(|(own, expected)| calls.contains(&own.call) && right(own, expected))
    }
}

/// Whether one of the program's things does the job of one of the reference's.
type Likeness<'a, T> = &'a dyn Fn(&T, &T) -> bool;

/// For each of `own`, one of `others`: by the first of `tests` that finds one which is not taken.
fn partners<'a, T>(own: &'a [T], others: &'a [T], tests: &[Likeness<T>]) -> Vec<(&'a T, &'a T)> {
    let (mut found, mut left): (Vec<Option<&T>>, Vec<&T>) = (vec![None; own.len()], others.iter().collect());
    for fits in tests {
        for (item, partner) in own.iter().zip(&mut found).filter(|(_, partner)| partner.is_none()) {
            *partner = left.iter().position(|other| fits(item, other)).map(|index| left.remove(index));
        }
    }
    own.iter().zip(found).filter_map(|(item, partner)| Some((item, partner?))).collect()
}
