//! Decides whether a draw's shaders are at fault, by giving them the reference's data.

use std::rc::Rc;

use anyhow::Result;

use super::edits::edits;
use super::search::Goal;
use crate::assets::shader::ShaderStage;
use crate::diagnose::differences::stage_outputs::{self, StageOutputs};
use crate::diagnose::differences::{Pair, shader_logic};
use crate::diagnose::finding::Finding;
use crate::diagnose::meanings::{Basis, Meaning, assigned, assignments};
use crate::replay::redraw::Redrawer;
use crate::replay::state::Switch;
use crate::replay::{Draw, FrameCapture, Shaders, programs};

/// Many pictures are drawn, so they are small.
const SIZE: (u32, u32) = (160, 160);

#[derive(Default)]
pub struct Shading {
    /// What each of the actual uniforms is for.
    pub meanings: Vec<Option<Meaning>>,
    pub is_wrong: bool,
    pub finding: Option<Finding>,
    /// The actual shaders with the fault patched, if one edit does that.
    pub patched: Option<Rc<Shaders>>,
}

struct Trial<'a> {
    redrawer: &'a mut Redrawer,
    pair: &'a Pair<'a>,
    /// This frame's basis, and another.
    goals: [(Basis, Goal); 2],
}

fn small(draw: &Draw) -> FrameCapture {
    let mut capture = draw.alone(SIZE);
    capture.draws[0].state.fill_window(SIZE);
    capture.draws[0].state[Switch::Capability(gl::SCISSOR_TEST)][0] = 0.0;
    capture
}

/// Each of `feeds` is the actual shaders, which link, with data that is right in some style: the likeliest first.
pub fn judge(redrawer: &mut Redrawer, pair: &Pair, feeds: &[Draw]) -> Result<Shading> {
    let (actual, Pair { expected, basis, .. }) = (&feeds[0], pair);
    let all = assignments(&actual.uniforms, basis);
    // A backdrop that has no view at all is right for a camera that never rotates.
    let has_view = all[0].iter().flatten().any(|it| !matches!(it, Meaning::Projection | Meaning::InverseProjection));
    let varied = basis.varied(pair.is_backdrop && has_view);
    let goals = [
        (*basis, Goal::new(redrawer, small(expected))?),
        (varied, Goal::new(redrawer, small(&basis.carry(expected, &varied)))?),
    ];
    let mut trial = Trial { redrawer, pair, goals };
    if let Some(meanings) = trial.meanings_that_pass(&all, feeds)? {
        return Ok(Shading { meanings, ..Shading::default() });
    }
    let meanings = all[0].clone();
    let stage = trial.stage_at_fault(actual, &meanings)?;
    let outputs = match stage {
        Some(ShaderStage::Fragment) => None,
        _ => StageOutputs::new(trial.redrawer, pair, actual, &meanings),
    };
    let output = outputs.as_ref().and_then(|outputs| stage_outputs::compare(pair, outputs, stage.is_some()));
    let has_two_stages = actual.shaders.sources.len() == 2;
    let stage = stage.or(outputs.filter(|it| has_two_stages && it.agree()).map(|_| ShaderStage::Fragment));
    let suspect = output.as_ref().map(|(_, line)| *line);
    if let Some(shading) = trial.edit_that_passes(actual, stage.or(suspect.and(Some(ShaderStage::Vertex))), suspect)? {
        return Ok(shading);
    }
    let finding = output.map_or_else(|| shader_logic::unexplained(pair, stage), |(finding, _)| finding);
    Ok(Shading { meanings, is_wrong: true, finding: Some(finding), patched: None })
}

impl Trial<'_> {
    fn passes(&mut self, goal: usize, draw: &Draw, meanings: &[Option<Meaning>]) -> Result<bool> {
        let (basis, goal) = &mut self.goals[goal];
        let uniforms = assigned(&draw.uniforms, meanings, basis);
        goal.is_met_by(self.redrawer, &small(&Draw { uniforms, ..draw.clone() }))
    }

    /// Those that pass in general, or else those that pass in this frame.
    fn meanings_that_pass(
        &mut self,
        all: &[Vec<Option<Meaning>>],
        feeds: &[Draw],
    ) -> Result<Option<Vec<Option<Meaning>>>> {
        let mut for_this_frame = None;
        for (index, meanings) in all.iter().enumerate() {
            for feed in &feeds[..if index < 8 { feeds.len() } else { 1 }] {
                if self.passes(0, feed, meanings)? {
                    if self.passes(1, feed, meanings)? {
                        return Ok(Some(meanings.clone()));
                    }
                    for_this_frame.get_or_insert(meanings);
                }
            }
        }
        Ok(for_this_frame.cloned())
    }

    /// Where the stages' names agree, one of the reference's can stand in for one of the actual ones.
    fn stage_at_fault(&mut self, actual: &Draw, meanings: &[Option<Meaning>]) -> Result<Option<ShaderStage>> {
        let Pair { expected, basis, .. } = self.pair;
        for stage in ShaderStage::ALL.into_iter().rev().filter(|stage| expected.shaders.source(*stage).is_some()) {
            let mut mixed = actual.clone();
            let shaders = Rc::make_mut(&mut mixed.shaders);
            shaders.sources.retain(|source| source.0 != stage);
            shaders.sources.extend(expected.shaders.sources.iter().filter(|source| source.0 == stage).cloned());
            shaders.inputs = programs::inputs_of(&shaders.sources);
            mixed.uniforms = assigned(&actual.uniforms, meanings, basis);
            mixed.uniforms.extend(expected.uniforms.iter().cloned());
            mixed.textures.extend(expected.textures.iter().cloned());
            if self.goals[0].1.is_met_by(self.redrawer, &small(&mixed))? {
                return Ok(Some(stage));
            }
        }
        Ok(None)
    }

    fn edit_that_passes(
        &mut self,
        actual: &Draw,
        at_fault: Option<ShaderStage>,
        suspect_line: Option<usize>,
    ) -> Result<Option<Shading>> {
        let in_use = self.redrawer.uniforms_of(&actual.shaders).unwrap_or_default();
        let suspects =
            actual.shaders.sources.iter().enumerate().filter(|(_, source)| at_fault.is_none_or(|it| it == source.0));
        // The stages take turns, so that a likely edit in one comes before an unlikely one in the other.
        let mut all = Vec::new();
        for (index, (stage, text)) in suspects {
            all.extend(edits(text, suspect_line).enumerate().map(|(rank, edit)| (rank, index, *stage, edit)));
        }
        all.sort_by_key(|&(rank, index, ..)| (rank, std::cmp::Reverse(index)));
        for (_, index, stage, edit) in all {
            let mut edited = actual.clone();
            let shaders = Rc::make_mut(&mut edited.shaders);
            shaders.sources[index].1.clone_from(&edit.text);
            // It may bring into use an input or a matrix that was declared and left out.
            if shaders.inputs.len() < self.pair.expected.shaders.inputs.len() {
                shaders.inputs = programs::inputs_of(&shaders.sources);
            }
            let Some(uniforms) = self.redrawer.uniforms_of(&edited.shaders) else { continue };
            // An edit that does without one of the actual uniforms is right by luck.
            if !in_use.iter().all(|used| uniforms.iter().any(|still| still.name == used.name)) {
                continue;
            }
            let added = uniforms
                .into_iter()
                .filter(|it| it.matrix().is_some() && in_use.iter().all(|used| used.name != it.name));
            edited.uniforms.extend(added);
            let meanings = assignments(&edited.uniforms, &self.pair.basis).swap_remove(0);
            if self.passes(0, &edited, &meanings)? && self.passes(1, &edited, &meanings)? {
                let reads_no_more =
                    meanings.len() == actual.uniforms.len() && edited.shaders.inputs == actual.shaders.inputs;
                return Ok(Some(Shading {
                    meanings: meanings[..actual.uniforms.len()].to_vec(),
                    is_wrong: true,
                    finding: Some(shader_logic::mended_by(self.pair, stage, edit)),
                    patched: reads_no_more.then_some(edited.shaders),
                }));
            }
        }
        Ok(None)
    }
}
