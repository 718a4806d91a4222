//! Finds which of the reference's values a draw needs, to paint by itself what its partner paints.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use gl::types::GLuint;
use image::RgbImage;

use super::edits::{line_replacements, small_edits};
use super::goal;
use super::search::fewest;
use super::variants::Variants;
use crate::diagnose::differences::shader_logic::{self, Proposal};
use crate::diagnose::differences::stage_outputs::{self, Symptom};
use crate::diagnose::differences::{Candidates, Fix, Pair, other_shaders, switch, texture, uniform, vertices};
use crate::diagnose::finding::Aspect;
use crate::diagnose::findings::Findings;
use crate::replay::overrides::{Override, Step};
use crate::replay::state::programs::Shaders;

/// The likeliest guesses are built one by one, since `Variants` takes longer to build than one of them.
const TRIED_ALONE: usize = 6;

/// An edit, and the shaders with it.
type Edited = (Proposal, Rc<Shaders>);

/// What is known of one program's shaders.
struct Suspect {
    /// The guesses that worked in earlier draws, and then the reference's lines in place of the program's.
    edits: Vec<Edited>,
    /// Whether they are wrong in a way that no guess fixes.
    is_unexplained: bool,
}

/// It keeps what it has learnt of each program and its partner, for the next draw with them.
#[derive(Default)]
pub struct DrawSearch(HashMap<(GLuint, GLuint), Suspect>);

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

    /// Whether these overrides of the shaders give the goal, with one of the sets of values.
    fn is_reached(&self, shaders: &[Override], values: &[&[Override]]) -> Result<bool> {
        for values in values {
            if self.distance(&[values, shaders].concat())? == 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn with(&self, shaders: &Rc<Shaders>) -> Override {
        other_shaders::with_edited(self.pair, shaders.clone())
    }

    fn first_that_works(&self, edits: &[Edited], values: &[Override]) -> Result<Option<Edited>> {
        for edit in edits {
            if self.is_reached(&[self.with(&edit.1)], &[values])? {
                // Other shaders get a vertex array of ours, and that alone may be what helps.
                let is_needless = self.is_reached(&[self.with(&self.pair.draw.state.shaders)], &[values])?;
                return Ok(Some(edit.clone()).filter(|_| !is_needless));
            }
        }
        Ok(None)
    }

    /// The first of the guesses that gives the goal, with the program's own values or with the likely ones.
    fn working_guess(&self, guesses: &[Proposal], likely: &[Override]) -> Result<Option<Edited>> {
        let (own, mut variants) = (&self.pair.draw.state.shaders, HashMap::new());
        let values: &[&[Override]] = if likely.is_empty() { &[&[]] } else { &[&[], likely] };
        for (index, guess) in guesses.iter().enumerate() {
            if index >= TRIED_ALONE
                && let Some(all) = variants
                    .entry((guess.stage as u8, &guess.expression))
                    .or_insert_with(|| Variants::build(own, guess, guesses))
            {
                let Some(choice) = all.choosing(index) else { continue };
                if !self.is_reached(&[self.with(&all.shaders), choice], values)? {
                    continue;
                }
            }
            let Some((guess, shaders)) = built(own, guess.clone()) else { continue };
            // A guess that does without one of the program's uniforms is right by luck.
            let keeps_all =
                own.uniforms.iter().all(|used| shaders.uniforms.iter().any(|still| still.name == used.name));
            if keeps_all && self.is_reached(&[self.with(&shaders)], values)? {
                return Ok(Some((guess, shaders)));
            }
        }
        Ok(None)
    }

    /// The edit, and those of the likely fixes that are needed beside it.
    fn with_edit<'f>(
        &self,
        (proposal, shaders): Edited,
        likely: Vec<Fix<'f>>,
        symptom: &Symptom,
    ) -> Result<Vec<Fix<'f>>> {
        let (change, finding) = (self.with(&shaders), shader_logic::fixed_by(self.pair, proposal, symptom));
        let chosen = self.fewest(&likely, likely.len(), std::slice::from_ref(&change))?.unwrap_or_default();
        let edit = self.pair.fix(change, move || finding.clone());
        Ok([edit].into_iter().chain(picked(likely, &chosen)).collect())
    }
}

fn built(own: &Shaders, proposal: Proposal) -> Option<Edited> {
    let shaders = Shaders::build(&own.with_source(proposal.stage, &proposal.text), None)?;
    Some((proposal, shaders.into()))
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
        // A shadow pass that goes into the window has the wrong target, and only the whole frame can show that.
        if pair.draw.state.target.is_window && pair.expected.target.colours.is_empty() {
            return Ok(Vec::new());
        }
        let attempt = Attempt { step, pair, given, goal };
        if attempt.distance(&[])? == 0 {
            return Ok(Vec::new());
        }
        let (own, expected) = (&pair.draw.state.shaders, &pair.expected.shaders);
        let suspect = self.0.entry((own.program, expected.program)).or_insert_with(|| Suspect {
            edits: line_replacements(own, expected).into_iter().filter_map(|it| built(own, it)).collect(),
            is_unexplained: false,
        });
        if let Some(edit) = attempt.first_that_works(&suspect.edits, &[])? {
            return attempt.with_edit(edit, Vec::new(), &Symptom::Unknown);
        } else if own.failure.is_some() {
            return Ok(vec![shader_logic::whole_draw(pair, Symptom::Unknown)]);
        }

        let mut candidates = Candidates::default();
        for add in [uniform::add_fixes, switch::add_fixes, texture::add_fixes, vertices::add_fixes] {
            add(pair, &mut candidates);
        }
        let (likely, mut fixes) = (candidates.likely.len(), candidates.likely);
        let with_likely = overrides_of(&fixes);
        if attempt.distance(&with_likely)? > 0
            && let Some(edit) = attempt.first_that_works(&suspect.edits, &with_likely)?
        {
            return attempt.with_edit(edit, fixes, &Symptom::Unknown);
        }
        // With shaders that are known to be wrong, an unlikely value could work only by luck.
        fixes.extend(candidates.others.into_iter().filter(|_| !suspect.is_unexplained));
        if let Some(chosen) = attempt.fewest(&fixes, likely, &[])? {
            return Ok(picked(fixes, &chosen));
        }
        fixes.truncate(likely);

        let symptom = stage_outputs::compare(step, pair, &[given, &with_likely].concat());
        if !suspect.is_unexplained
            && !known.has_error_in(pair.draw.call().place, &Aspect::Shaders)
            && let Some(edit) = attempt.working_guess(&small_edits(own, expected, &symptom), &with_likely)?
        {
            suspect.edits.insert(0, edit.clone());
            return attempt.with_edit(edit, fixes, &symptom);
        }
        suspect.is_unexplained = true;
        Ok(vec![shader_logic::whole_draw(pair, symptom)])
    }
}
