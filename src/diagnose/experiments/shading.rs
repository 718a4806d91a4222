//! Decides whether a draw's shaders are at fault, by giving them the reference's data.

use std::rc::Rc;

use anyhow::Result;

use super::meanings::{Basis, assigned, assignments};
use super::repair;
use super::search::Goal;
use crate::assets::shader::ShaderStage;
use crate::capture::frame::redraw::Redrawer;
use crate::capture::frame::{Draw, Shaders};
use crate::diagnose::cause::{Fault, Meaning};

/// Many pictures are drawn, so they are small.
const SIZE: (u32, u32) = (160, 160);

pub struct Shading {
    /// What each of the actual uniforms is for.
    pub meanings: Vec<Option<Meaning>>,
    pub fault: Option<Fault>,
    /// The actual shaders with the fault patched, if one edit does that.
    pub patched: Option<Rc<Shaders>>,
}

struct Trial<'a> {
    redrawer: &'a mut Redrawer,
    /// This frame's basis, and another.
    goals: [(Basis, Goal); 2],
}

fn small(draw: &Draw) -> crate::capture::frame::FrameCapture {
    let mut capture = draw.alone(SIZE);
    capture.draws[0].state.viewport = [0.0, 0.0, SIZE.0 as f32, SIZE.1 as f32];
    capture.draws[0].state.scissor = None;
    capture
}

impl Trial<'_> {
    fn passes(&mut self, goal: usize, draw: &Draw, meanings: &[Option<Meaning>]) -> Result<bool> {
        let (basis, goal) = &mut self.goals[goal];
        let uniforms = assigned(&draw.uniforms, meanings, basis);
        goal.is_met_by(self.redrawer, &small(&Draw { uniforms, ..draw.clone() }))
    }

    fn passes_in_general(&mut self, draw: &Draw, meanings: &[Option<Meaning>]) -> Result<bool> {
        Ok(self.passes(0, draw, meanings)? && self.passes(1, draw, meanings)?)
    }
}

/// Each of `feeds` is the actual shaders, which link, with data that is right in some style: the likeliest first.
pub fn judge(
    redrawer: &mut Redrawer,
    feeds: &[Draw],
    expected: &Draw,
    basis: &Basis,
    is_backdrop: bool,
) -> Result<Shading> {
    let actual = &feeds[0];
    let all = assignments(&actual.uniforms, basis);
    // A backdrop that has no view at all is right for a camera that never turns.
    let has_view =
        all[0].iter().flatten().any(|meaning| !matches!(meaning, Meaning::Projection | Meaning::InverseProjection));
    let varied = basis.varied(is_backdrop && has_view);
    let goals = [
        (*basis, Goal::new(redrawer, small(expected))?),
        (varied, Goal::new(redrawer, small(&basis.carry(expected, &varied)))?),
    ];
    let mut trial = Trial { redrawer, goals };

    let mut right_for_this_frame = None;
    for (index, meanings) in all.iter().enumerate() {
        for feed in &feeds[..if index < 8 { feeds.len() } else { 1 }] {
            if trial.passes(0, feed, meanings)? {
                if trial.passes(1, feed, meanings)? {
                    return Ok(Shading { meanings: meanings.clone(), fault: None, patched: None });
                }
                right_for_this_frame.get_or_insert(meanings);
            }
        }
    }
    if let Some(meanings) = right_for_this_frame {
        return Ok(Shading { meanings: meanings.clone(), fault: None, patched: None });
    }

    // Where the stages' names agree, one of the reference's can stand in to find the stage at fault.
    let (meanings, mut at_fault) = (all[0].clone(), None);
    for stage in [ShaderStage::Fragment, ShaderStage::Vertex] {
        let mut mixed = actual.clone();
        let shaders = Rc::make_mut(&mut mixed.shaders);
        shaders.sources.retain(|source| source.0 != stage);
        shaders.sources.extend(expected.shaders.sources.iter().filter(|source| source.0 == stage).cloned());
        if stage == ShaderStage::Vertex {
            shaders.inputs.clone_from(&expected.shaders.inputs);
        }
        mixed.uniforms = assigned(&actual.uniforms, &meanings, basis);
        mixed.uniforms.extend(expected.uniforms.iter().cloned());
        mixed.textures.extend(expected.textures.iter().cloned());
        if at_fault.is_none() && trial.goals[0].1.is_met_by(trial.redrawer, &small(&mixed))? {
            at_fault = Some(stage);
        }
    }
    let in_use = trial.redrawer.uniforms_of(&actual.shaders).unwrap_or_default();
    let suspects =
        actual.shaders.sources.iter().enumerate().filter(|(_, source)| at_fault.is_none_or(|it| it == source.0));
    // The stages take turns, so that a likely edit in one comes before an unlikely one in the other.
    let mut edits = Vec::new();
    for (index, (stage, text)) in suspects {
        edits.extend(repair::edits(text).enumerate().map(|(rank, edit)| (rank, index, *stage, edit)));
    }
    edits.sort_by_key(|&(rank, index, ..)| (rank, std::cmp::Reverse(index)));
    for (_, index, stage, edit) in edits {
        let mut edited = actual.clone();
        Rc::make_mut(&mut edited.shaders).sources[index].1 = edit.text;
        let Some(uniforms) = trial.redrawer.uniforms_of(&edited.shaders) else { continue };
        // An edit that does without one of the actual uniforms is right by luck.
        if !in_use.iter().all(|used| uniforms.iter().any(|still| still.name == used.name)) {
            continue;
        }
        // It may bring into use a matrix that was declared and left out.
        let added = uniforms
            .into_iter()
            .filter(|uniform| uniform.matrix().is_some() && in_use.iter().all(|used| used.name != uniform.name));
        edited.uniforms.extend(added);
        let meanings = assignments(&edited.uniforms, basis).swap_remove(0);
        if trial.passes_in_general(&edited, &meanings)? {
            let fault = Fault::ShaderLine { stage, line: edit.line, before: edit.before, after: edit.after };
            let patched = Some(edited.shaders).filter(|_| meanings.len() == actual.uniforms.len());
            return Ok(Shading { meanings: meanings[..actual.uniforms.len()].to_vec(), fault: Some(fault), patched });
        }
    }
    Ok(Shading { meanings, fault: Some(Fault::Shaders { stage: at_fault }), patched: None })
}
