//! Finds why a frame differs from the reference's, by drawing it again with overrides.
//!
//! Draws are taken in order, in every framebuffer. Where one paints other pixels than its partner, the reference's
//! values are tried in it. What is left is about the frame as a whole. The fewest overrides that give the reference's
//! picture are the causes. A difference that needs none is harmless, so there is no list of styles to fall outside of.

mod edits;
mod goal;
mod one_draw;
mod pairing;
mod search;
mod slips;
mod variants;

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::differences::{Diagnosis, Fix, Pair, Sides, clear, counterparts, draws, motion, switch, target};
use super::finding::{Aspect, Finding, Subject};
use super::findings::{Findings, are_one};
use super::meanings::{Basis, view_by_vote};
use super::played_draw::{PlayedDraw, name_of};
use crate::compare::Verdict;
use crate::replay::overrides::{Experiment, Override};
use crate::replay::replayer::Replayer;
use crate::replay::state::{DrawState, FrameState};
use one_draw::DrawSearch;

#[derive(Default)]
pub struct Explanation {
    pub findings: Vec<Finding>,
    /// The kinds of rounding that were allowed for.
    pub tolerated: Vec<&'static str>,
    /// Whether the findings and the rounding account for the whole picture.
    pub is_whole: bool,
}

/// Overrides that one mistake calls for, in however many draws.
#[derive(Clone)]
struct Cause {
    experiment: Experiment,
    diagnosis: Diagnosis,
}

pub struct CauseSearch<'a, 'r> {
    /// It holds the frame.
    pub replayer: &'a mut Replayer<'r>,
    pub expected: &'a FrameState,
    /// Whether draws that only add to the one before are taken as part of it, as they were in `expected`.
    pub joins: bool,
    /// "the book's" or "the reference's".
    pub whose: &'static str,
    /// What the rules have found.
    pub known: &'a Findings,
}

/// The draws with their parts joined, and the overrides that have the first part draw all.
fn joined(draws: &[Rc<DrawState>], joins: bool) -> (Vec<Rc<DrawState>>, Vec<(u64, Override)>) {
    let (mut wholes, mut overrides): (Vec<Rc<DrawState>>, _) = Default::default();
    for draw in draws {
        let Some(first) = wholes.last_mut().filter(|first| joins && draw.continues(first)) else {
            wholes.push(draw.clone());
            continue;
        };
        *first = Rc::new(first.joined(draw));
        let ranges = draw.vertices.call.ranges.clone();
        let add_ranges = Override::of_draw(move |whole| Rc::make_mut(&mut whole.vertices).call.ranges.extend(&ranges));
        Vec::extend(&mut overrides, [(first.call, add_ranges), (draw.call, Override::Skip)]);
    }
    (wholes, overrides)
}

impl CauseSearch<'_, '_> {
    pub fn explain(mut self) -> Result<Explanation> {
        let (actual, expected) =
            (self.replayer.held_frame().expect("a frame has been observed").clone(), self.expected);
        let (draws, joining) = joined(&actual.draws, self.joins);
        let partners = pairing::partners(&draws, &expected.draws);
        let paired: Vec<(&Rc<DrawState>, &Rc<DrawState>)> = draws
            .iter()
            .zip(&partners)
            .filter_map(|(own, partner)| Some((own, &expected.draws[(*partner)?])))
            .collect();
        let view = view_by_vote(&paired.iter().map(|(own, other)| (&***own, &***other)).collect::<Vec<_>>());
        let motion = motion::of_the_torus(self.replayer.recording, actual.number, &paired, expected)?;
        self.replayer.make_current();
        let differently_written = paired.iter().filter(|(own, other)| own.shaders.sources != other.shaders.sources);
        let right_factors = differently_written
            .flat_map(|(own, other)| counterparts::right_factors(own, other).into_iter().map(|it| (own.call, it)))
            .collect();
        let sides = Sides {
            actual: &actual,
            expected,
            draws: &draws,
            paired: &paired,
            right_factors,
            motion,
            whose: self.whose,
        };
        let mut pairs = Vec::new();
        for &(own, other) in &paired {
            let draw = PlayedDraw::new(own, &actual.history, actual.number, name_of(other));
            let basis = Basis::of(&expected.draws, other, view);
            pairs.push(Pair { draw, expected: other, basis, sides: &sides, whose: self.whose });
        }
        let in_draws = self.search_each_draw(&pairs, &joining)?;
        self.search_whole_frame(&sides, &pairs, joining, in_draws)
    }

    /// Each draw is then made with its fixes, so that later ones read right textures.
    fn search_each_draw(&mut self, pairs: &[Pair], joining: &[(u64, Override)]) -> Result<Vec<Cause>> {
        let by_call: HashMap<u64, &Pair> = pairs.iter().map(|pair| (pair.draw.state.call, pair)).collect();
        let (mut search, mut causes, mut failure) = (DrawSearch::default(), Vec::new(), Ok(()));
        let first = pairs.first().map_or(u64::MAX, |pair| pair.draw.state.call);
        self.replayer.replay(first, 1, &mut |step| {
            let number = step.call.number;
            let mut overrides: Vec<Override> =
                joining.iter().filter(|it| it.0 == number).map(|it| it.1.clone()).collect();
            if let Some(pair) = by_call.get(&number).filter(|_| step.can_be_repeated() && failure.is_ok()) {
                let fixes = search.fixes(step, pair, &overrides, self.known);
                for Fix { experiment, diagnose } in fixes.map_err(|error| failure = Err(error)).unwrap_or_default() {
                    let diagnosis = diagnose();
                    if !diagnosis.is_downstream {
                        overrides.extend(experiment.overrides.iter().map(|it| it.1.clone()));
                    }
                    causes.push(Cause { experiment, diagnosis });
                }
            }
            step.make_with(&overrides, &mut Vec::new());
        })?;
        failure.map(|()| causes)
    }

    fn search_whole_frame(
        &mut self,
        sides: &Sides,
        pairs: &[Pair],
        mut given: Vec<(u64, Override)>,
        in_draws: Vec<Cause>,
    ) -> Result<Explanation> {
        let (rounding, in_draws): (Vec<Cause>, Vec<Cause>) =
            in_draws.into_iter().partition(|it| it.diagnosis.findings.is_empty());
        let (downstream, upstream): (Vec<Cause>, Vec<Cause>) =
            in_draws.into_iter().partition(|it| it.diagnosis.is_downstream);
        given.extend(rounding.iter().flat_map(|cause| cause.experiment.overrides.clone()));
        let (upstream, downstream) = (merged(upstream), merged(downstream));
        let likely = upstream.len();
        let mut fixes: Vec<Fix> = upstream.iter().map(Cause::as_fix).collect();
        for more in [switch::in_the_frame, clear::fixes, target::fixes, draws::fixes] {
            fixes.extend(more(sides, pairs));
        }
        // A texture or a buffer that the program draws into is blamed only if nothing that goes into it is.
        let first_downstream = fixes.len();
        fixes.extend(downstream.iter().map(Cause::as_fix));

        let distance = |chosen: &[usize]| {
            let mut experiment = Experiment { overrides: given.clone(), order: Vec::new() };
            chosen.iter().for_each(|&index| experiment.add(&fixes[index].experiment));
            goal::distance(&sides.expected.picture, |nudge| {
                let mut experiment = experiment.clone();
                experiment
                    .overrides
                    .extend(nudge.iter().flat_map(|nudge| sides.draws.iter().map(|draw| (draw.call, nudge.clone()))));
                self.replayer.experiment(&experiment)
            })
        };
        let search::Fewest { mut chosen, is_whole } = search::fewest(likely, fixes.len(), distance)?;
        // The reference's texture also hides what is wrong with the draws into the program's.
        let findings_of = |&index: &usize| (fixes[index].diagnose)().findings;
        let borrowed: Vec<Finding> =
            chosen.iter().filter(|&&it| it >= first_downstream).flat_map(findings_of).collect();
        let feeds = |index: &usize| {
            upstream[*index].diagnosis.findings.iter().any(|cause| borrowed.iter().any(|it| are_one(it, cause)))
        };
        chosen.extend((0..likely).filter(feeds));
        chosen.sort_unstable();
        chosen.dedup();
        let mut findings: Vec<Finding> = chosen.iter().flat_map(findings_of).collect();
        let differs = || Verdict::of_pictures(&sides.actual.picture, &sides.expected.picture) == Verdict::Different;
        findings.splice(..0, pairs.iter().find_map(switch::short_patch).filter(|_| differs()));
        // A uniform that is made from another, as a normal matrix is, spoils both, and comes after it.
        let is_uniform = |subject: &&Subject| matches!(subject, Subject::Draw(_, Aspect::Uniform(_)));
        findings.sort_by_key(|finding| finding.subjects.iter().filter(is_uniform).count() > 1 || finding.is_tentative);
        let mut tolerated: Vec<&str> = rounding.iter().filter_map(|cause| cause.diagnosis.rounding).collect();
        tolerated.extend(tolerated.is_empty().then_some("floating-point rounding"));
        findings.iter_mut().for_each(|finding| finding.is_proved = true);
        Ok(Explanation { findings, tolerated, is_whole })
    }
}

impl Cause {
    fn as_fix(&self) -> Fix<'_> {
        Fix { experiment: self.experiment.clone(), diagnose: Box::new(|| self.diagnosis.clone()) }
    }
}

/// Causes whose findings are one mistake are tried together, and left out together.
fn merged(causes: Vec<Cause>) -> Vec<Cause> {
    let mut groups: Vec<Cause> = Vec::new();
    for cause in causes {
        let is_linked = |group: &mut Cause| {
            group.diagnosis.findings.iter().any(|known| cause.diagnosis.findings.iter().any(|new| are_one(new, known)))
        };
        let linked: Vec<Cause> = groups.extract_if(.., is_linked).collect();
        groups.extend(linked.into_iter().chain([cause]).reduce(|mut group, other| {
            group.experiment.add(&other.experiment);
            group.diagnosis.findings.extend(other.diagnosis.findings);
            group
        }));
    }
    groups
}
