//! Mistakes that need no reference. Each kind is a file. They run from causes to effects, since the first finding of
//! a mistake is the one that names it.

mod attribute_binding;
mod attribute_data;
mod attribute_range;
mod buffer_overwritten;
mod framebuffer_incomplete;
pub mod gl_error;
mod indices;
mod normal_matrix;
mod nothing_shows;
mod sampler_clash;
mod shader_build;
mod shader_output;
pub mod stopped;
mod texture_incomplete;
mod uniform_location;
mod uniform_unset;
mod uniform_value;
mod vertex_array;
mod wrong_buffer;
mod wrong_program;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::finding::{Finding, Severity, Subject};
use super::findings::Findings;
use super::played_draw::{PlayedDraw, name_of};
use crate::compare::Verdict;
use crate::record::recording::Recording;
use crate::replay::history::Calls;
use crate::replay::observer::Detail;
use crate::replay::overrides::{Experiment, Override};
use crate::replay::replayer::Replayer;

/// How many frames that make calls unlike those before are looked at.
const MOST_PATTERNS: usize = 10;

/// By program and by what was changed: whether the picture changed, and in which frame that was tried.
type Tried = RefCell<HashMap<(u32, String), (bool, u32)>>;
type Rule = fn(&Frame, &PlayedDraw) -> Vec<Finding>;

const RULES: [Rule; 16] = [
    framebuffer_incomplete::check,
    wrong_program::check,
    shader_build::check,
    shader_output::check,
    vertex_array::check,
    sampler_clash::check,
    attribute_binding::check,
    indices::check,
    attribute_data::check,
    wrong_buffer::check,
    attribute_range::check,
    uniform_location::check,
    uniform_unset::check,
    uniform_value::check,
    normal_matrix::check,
    texture_incomplete::check,
];

/// One frame that is being checked.
pub struct Frame<'a> {
    pub number: u32,
    pub draws: Vec<PlayedDraw<'a>>,
    /// Up to its end.
    pub calls: Calls<'a>,
    recording: &'a Recording,
    changes_picture: &'a dyn Fn(Experiment) -> bool,
    experiments: &'a Tried,
}

impl Frame<'_> {
    /// Whether the picture is another with this override. `what` names it, so that it is not tried over and over.
    pub fn depends_on(&self, draw: &PlayedDraw, what: &str, change: Override) -> bool {
        let (key, mut known) = ((draw.state.program(), what.to_owned()), self.experiments.borrow_mut());
        if let Some(&(changed, _)) = known.get(&key).filter(|&&(changed, frame)| changed || frame == self.number) {
            return changed;
        }
        let changed =
            (self.changes_picture)(Experiment { overrides: vec![(draw.state.call, change)], order: Vec::new() });
        known.insert(key, (changed, self.number));
        changed
    }
}

pub struct Checked {
    pub findings: Findings,
    /// What any other finding may explain, and so must be added after all of them.
    pub effects: Vec<Finding>,
}

/// The first two of `frames`, each that makes calls unlike those before, the middle one and the last.
pub fn frames_to_examine(recording: &Recording, frames: &[u32]) -> Vec<u32> {
    let mut patterns = HashSet::new();
    let is_new = |&frame: &u32| {
        recording.survey.frames.get(frame as usize - 1).is_none_or(|it| patterns.insert(it.digest.pattern))
    };
    let mut chosen: Vec<u32> = frames.iter().copied().filter(is_new).take(MOST_PATTERNS).collect();
    chosen.extend(
        frames.iter().take(2).chain(frames.get(frames.len() / 2).filter(|_| frames.len() > 24)).chain(frames.last()),
    );
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

#[derive(Default)]
pub struct Checker {
    experiments: Tried,
    unseen: nothing_shows::Unseen,
    findings: Findings,
    effects: Vec<Finding>,
    whole_frames: u32,
}

fn as_mistake(finding: Finding) -> Finding {
    Finding { is_mistake: true, ..finding }
}

impl Checker {
    /// Frames come in order. The one after the recording's last holds what the program did before it stopped.
    pub fn examine(&mut self, replayer: &mut Replayer, number: u32) -> Result<()> {
        let (state, recording) = (replayer.observe(number, Detail::State)?, replayer.recording);
        let replayer = RefCell::new(replayer);
        let changes_picture = |experiment: Experiment| {
            let picture = replayer.borrow_mut().experiment(&experiment);
            picture.is_ok_and(|picture| Verdict::of_pictures(&picture, &state.picture) == Verdict::Different)
        };
        let draws =
            state.draws.iter().map(|draw| PlayedDraw::new(draw, &state.history, number, name_of(draw))).collect();
        let (calls, experiments) = (state.history.all(), &self.experiments);
        let frame = Frame { number, draws, calls, recording, changes_picture: &changes_picture, experiments };
        self.findings.extend(buffer_overwritten::check(&frame).into_iter().map(as_mistake));
        for rule in RULES {
            self.findings.extend(frame.draws.iter().flat_map(|draw| rule(&frame, draw)).map(as_mistake));
        }
        self.effects.extend(gl_error::check(&frame).into_iter().map(as_mistake));
        self.unseen.look(&frame);
        self.whole_frames += u32::from(number <= recording.survey.frame_count());
        Ok(())
    }

    pub fn finish(self) -> Checked {
        let Self { mut findings, mut effects, unseen, whole_frames, .. } = self;
        effects.extend(unseen.in_every_frame().map(as_mistake));
        for finding in findings.iter_mut().filter(|finding| whole_frames > 1 && finding.frames == (1, 1)) {
            if finding.subjects.iter().any(|subject| matches!(subject, Subject::Draw(..))) {
                finding.severity = Severity::Warning;
                finding.notes.push("this is so only in the first frame".into());
            }
        }
        Checked { findings, effects }
    }
}
