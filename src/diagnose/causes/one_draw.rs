//! Finds which of the reference's values a draw needs, to paint by itself what its partner paints.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use gl::types::GLuint;
use image::RgbImage;

use super::edits::{line_replacements, small_edits};
use super::goal;
use super::search::fewest;
use crate::diagnose::differences::shader_logic::{self, Proposal};
use crate::diagnose::differences::stage_outputs::{self, Symptom};
use crate::diagnose::differences::{Candidates, Fix, Pair, other_shaders, switch, texture, uniform, vertices};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::findings::Findings;
use crate::replay::overrides::{Override, Step};
use crate::replay::state::programs::{Failure, Shaders};

/// Each costs a compile and a draw, so that is done when it is first tried.
struct EditedShaders {
    proposal: Proposal,
    built: OnceCell<Option<Rc<Shaders>>>,
}

/// It keeps what it has learnt of each program's shaders, for the next draw with them.
#[derive(Default)]
pub struct DrawSearch {
    replacements: HashMap<(GLuint, GLuint), Vec<EditedShaders>>,
    edits: HashMap<(GLuint, GLuint), Vec<EditedShaders>>,
}

struct Attempt<'a> {
    step: &'a Step<'a>,
    pair: &'a Pair<'a>,
    given: &'a [Override],
    goal: RgbImage,
}

fn overrides_of<'a>(fixes: impl IntoIterator<Item = &'a Fix<'a>>) -> Vec<Override> {
    fixes.into_iter().flat_map(|fix| fix.experiment.overrides.iter().map(|it| it.1.clone())).collect()
}

impl Attempt<'_> {
    fn distance(&self, overrides: &[Override]) -> Result<u64> {
        goal::distance(&self.goal, |nudge| {
            Ok(self.step.output(&[self.given, overrides, nudge.as_slice()].concat(), &self.pair.expected.target))
        })
    }

    /// The fewest of the fixes that give the goal, with `last` applied after them. `None` if none will do.
    fn fewest(&self, fixes: &[Fix], likely: usize, last: &[Override]) -> Result<Option<Vec<usize>>> {
        let distance = |chosen: &[usize]| {
            self.distance(&[overrides_of(chosen.iter().map(|&index| &fixes[index])), last.to_vec()].concat())
        };
        Ok(Some(fewest(likely, fixes.len(), distance)?).filter(|found| found.is_whole).map(|found| found.chosen))
    }

    /// The first of the edits that gives the goal, with one of these sets of values. It is moved to the front, since
    /// the next draw with these shaders will need it too.
    fn working_edit(
        &self,
        edits: &mut [EditedShaders],
        values: &[&[Override]],
    ) -> Result<Option<(Proposal, Override)>> {
        let own = &self.pair.draw.state.shaders;
        for (index, EditedShaders { proposal, built }) in edits.iter().enumerate() {
            let build = || Shaders::build(&own.with_source(proposal.stage, &proposal.text), None).map(Rc::new);
            let Some(shaders) = built.get_or_init(build) else { continue };
            // A guess that does without one of the program's uniforms is right by luck.
            let keeps_all =
                own.uniforms.iter().all(|used| shaders.uniforms.iter().any(|still| still.name == used.name));
            if proposal.is_a_guess && !keeps_all {
                continue;
            }
            let change = other_shaders::with_edited(self.pair, shaders.clone());
            for values in values {
                if self.distance(&[values, std::slice::from_ref(&change)].concat())? == 0 {
                    edits[..=index].rotate_right(1);
                    return Ok(Some((edits[0].proposal.clone(), change)));
                }
            }
        }
        Ok(None)
    }

    /// The edit, and those of the likely fixes that are needed beside it.
    fn with_edit<'f>(&self, likely: Vec<Fix<'f>>, change: Override, finding: Finding) -> Result<Vec<Fix<'f>>> {
        let chosen = self.fewest(&likely, likely.len(), std::slice::from_ref(&change))?.unwrap_or_default();
        let edit = self.pair.fix(change, move || finding.clone());
        Ok([edit].into_iter().chain(picked(likely, &chosen)).collect())
    }
}

fn unbuilt(proposals: Vec<Proposal>) -> Vec<EditedShaders> {
    proposals.into_iter().map(|proposal| EditedShaders { proposal, built: OnceCell::new() }).collect()
}

fn picked<'a>(fixes: Vec<Fix<'a>>, chosen: &[usize]) -> Vec<Fix<'a>> {
    fixes.into_iter().enumerate().filter(|(index, _)| chosen.contains(index)).map(|(_, fix)| fix).collect()
}

impl DrawSearch {
    /// The reference's own lines are tried first, then its values, then guesses at an edit, and last its whole draw.
    /// No edit is guessed if a rule has found the mistake in the shaders already.
    pub fn fixes<'a>(
        &mut self,
        step: &Step,
        pair: &'a Pair<'a>,
        given: &[Override],
        known: &Findings,
    ) -> Result<Vec<Fix<'a>>> {
        let Some(goal) = pair.expected.output.as_ref().map(|output| output.picture()) else { return Ok(Vec::new()) };
        let attempt = Attempt { step, pair, given, goal };
        if attempt.distance(&[])? == 0 {
            return Ok(Vec::new());
        }
        let (own, expected) = (&pair.draw.state.shaders, &pair.expected.shaders);
        let key = (own.program, expected.program);
        let replacements = self.replacements.entry(key).or_insert_with(|| unbuilt(line_replacements(own, expected)));
        let is_built_from_text = matches!(own.failure, None | Some(Failure::Compile { .. } | Failure::Link { .. }));
        if is_built_from_text && let Some((proposal, change)) = attempt.working_edit(replacements, &[&[]])? {
            return attempt.with_edit(Vec::new(), change, shader_logic::fixed_by(pair, proposal, &Symptom::Unknown));
        }
        if own.failure.is_some() {
            return Ok(vec![shader_logic::whole_draw(pair, Symptom::Unknown)]);
        }

        let mut candidates = Candidates::default();
        for add in [uniform::add_fixes, switch::add_fixes, texture::add_fixes, vertices::add_fixes] {
            add(pair, &mut candidates);
        }
        let (likely, mut fixes) = (candidates.likely.len(), candidates.likely);
        let with_likely = overrides_of(&fixes);
        if attempt.distance(&with_likely)? > 0
            && let Some((proposal, change)) = attempt.working_edit(replacements, &[&with_likely])?
        {
            return attempt.with_edit(fixes, change, shader_logic::fixed_by(pair, proposal, &Symptom::Unknown));
        }
        fixes.extend(candidates.others);
        if let Some(chosen) = attempt.fewest(&fixes, likely, &[])? {
            return Ok(picked(fixes, &chosen));
        }
        fixes.truncate(likely);

        let symptom = stage_outputs::compare(step, pair, &[given, &with_likely].concat());
        if !known.has_error_in(pair.draw.call().place, &Aspect::Shaders) {
            let edits = self.edits.entry(key).or_insert_with(|| unbuilt(small_edits(own, expected, &symptom)));
            if let Some((proposal, change)) = attempt.working_edit(edits, &[&[], &with_likely])? {
                return attempt.with_edit(fixes, change, shader_logic::fixed_by(pair, proposal, &symptom));
            }
            // They would fail in the next draw too.
            edits.clear();
        }
        Ok(vec![shader_logic::whole_draw(pair, symptom)])
    }
}
