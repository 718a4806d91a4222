//! Finds which of the reference's values a draw needs, to paint by itself what its partner paints.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use gl::types::GLuint;
use image::RgbImage;

use super::edits::{Proposal, line_replacements, small_edits};
use super::goal;
use super::search::fewest;
use crate::diagnose::differences::{
    Candidates, Fix, Pair, shader_logic, stage_outputs, switch, texture, uniform, vertices,
};
use crate::replay::overrides::{Override, Step};
use crate::replay::state::programs::Shaders;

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

    /// The first of the edits that gives the goal, with the program's own values or with the likely ones.
    fn working_edit<'e>(
        &self,
        edits: &'e [EditedShaders],
        likely: &[Override],
    ) -> Result<Option<(&'e Proposal, Override)>> {
        let own = &self.pair.draw.state.shaders;
        for EditedShaders { proposal, built } in edits {
            let build = || Shaders::build(&own.with_source(proposal.stage, &proposal.text), None).map(Rc::new);
            let Some(shaders) = built.get_or_init(build) else { continue };
            // A guess that does without one of the program's uniforms is right by luck.
            let keeps_all =
                own.uniforms.iter().all(|used| shaders.uniforms.iter().any(|still| still.name == used.name));
            if proposal.is_a_guess && !keeps_all {
                continue;
            }
            let change = shader_logic::with_shaders(self.pair, shaders.clone());
            for values in [&[][..], likely].into_iter().take(if likely.is_empty() { 1 } else { 2 }) {
                if self.distance(&[values, std::slice::from_ref(&change)].concat())? == 0 {
                    return Ok(Some((proposal, change)));
                }
            }
        }
        Ok(None)
    }
}

fn unbuilt(proposals: Vec<Proposal>) -> Vec<EditedShaders> {
    proposals.into_iter().map(|proposal| EditedShaders { proposal, built: OnceCell::new() }).collect()
}

fn picked<'a>(fixes: Vec<Fix<'a>>, chosen: &[usize]) -> Vec<Fix<'a>> {
    fixes.into_iter().enumerate().filter(|(index, _)| chosen.contains(index)).map(|(_, fix)| fix).collect()
}

impl DrawSearch {
    /// Values are tried first, then edits of the shaders, and last the reference's whole draw.
    pub fn fixes<'a>(&mut self, step: &Step, pair: &'a Pair<'a>, given: &[Override]) -> Result<Vec<Fix<'a>>> {
        let Some(goal) = pair.expected.output.as_ref().map(|output| output.picture()) else { return Ok(Vec::new()) };
        let attempt = Attempt { step, pair, given, goal };
        if attempt.distance(&[])? == 0 {
            return Ok(switch::for_a_short_patch(pair).into_iter().collect());
        }
        let mut candidates = Candidates::default();
        for add in [uniform::add_fixes, switch::add_fixes, texture::add_fixes, vertices::add_fixes] {
            add(pair, &mut candidates);
        }
        let (likely, mut fixes) = (candidates.likely.len(), candidates.likely);
        let (own, expected) = (&pair.draw.state.shaders, &pair.expected.shaders);
        let (key, with_likely) = ((own.program, expected.program), overrides_of(&fixes));
        if own.failure.is_some() {
            return Ok(vec![shader_logic::whole_draw(pair, None)]);
        }
        let mut edit = None;
        if attempt.distance(&with_likely)? > 0 {
            let replacements =
                self.replacements.entry(key).or_insert_with(|| unbuilt(line_replacements(own, expected)));
            edit = attempt.working_edit(replacements, &with_likely)?;
        }
        if edit.is_none() {
            fixes.extend(candidates.others);
            if let Some(chosen) = attempt.fewest(&fixes, likely, &[])? {
                return Ok(picked(fixes, &chosen));
            }
            fixes.truncate(likely);
            let edits = self.edits.entry(key).or_insert_with(|| unbuilt(small_edits(own, expected)));
            edit = attempt.working_edit(edits, &with_likely)?;
        }
        let Some((proposal, change)) = edit else {
            let outputs = stage_outputs::compare(step, pair, &[given, &with_likely].concat());
            return Ok(vec![shader_logic::whole_draw(pair, outputs)]);
        };
        let chosen = attempt.fewest(&fixes, likely, std::slice::from_ref(&change))?.unwrap_or_default();
        let finding = shader_logic::fixed_by(pair, proposal.stage, proposal.line, proposal.edit.clone());
        let mut fixes = picked(fixes, &chosen);
        fixes.insert(0, pair.fix(change, move || finding.clone()));
        Ok(fixes)
    }
}
