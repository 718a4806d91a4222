//! Mistakes that need no reference. Each kind is a file. They run from causes to effects, since the first finding of
//! a mistake is the one that names it.

mod attribute_binding;
mod attribute_data;
mod attribute_range;
pub mod broken_rule;
mod buffer_overwritten;
mod classics;
mod data_flow;
mod frame;
mod framebuffer_incomplete;
mod gl_error;
mod indices;
mod normal_matrix;
pub mod nothing_shows;
mod object_unbound;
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
use std::collections::HashSet;

use anyhow::Result;

use super::finding::{Finding, Subject};
use super::findings::Findings;
use super::played_draw::{PlayedDraw, name_of};
use crate::record::recording::Recording;
use crate::replay::observer::Detail;
use crate::replay::replayer::Replayer;
use frame::{Frame, Tried};
use nothing_shows::{Blank, plain_colour};

/// How many frames that make calls unlike those before are looked at.
const MOST_PATTERNS: usize = 10;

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

pub struct Checked {
    pub findings: Findings,
    /// What any other finding may explain, and so must be added after all of them.
    pub effects: Vec<Finding>,
    /// If none of the frames shows anything that was drawn.
    pub blank: Option<Blank>,
    /// How many shader programs drew or computed.
    pub programs: usize,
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
    /// The last frame that is to come, if the classic mistakes and a blank window are looked for too.
    alone_until: Option<u32>,
    tried: Tried,
    findings: Findings,
    effects: Vec<Finding>,
    /// Each of `classics` is reported once. This holds those that have been, by their places in the lists.
    classics_found: HashSet<usize>,
    blank: Option<Blank>,
    has_shown_something: bool,
    programs: HashSet<u32>,
    last_examined: u32,
    /// Those of the draws in the frames after the first.
    later_places: HashSet<u64>,
}

fn as_mistake(finding: Finding) -> Finding {
    Finding { is_mistake: true, ..finding }
}

impl Checker {
    /// For a program that has no reference. `last` is the last frame that it will be given.
    pub fn with_classics(last: u32) -> Self {
        Self { alone_until: Some(last), ..Self::default() }
    }

    /// Frames come in order. The one after the recording's last holds what the program did before it stopped.
    pub fn examine(&mut self, replayer: &mut Replayer, number: u32) -> Result<()> {
        let (state, recording) = (replayer.observe(number, Detail::State)?, replayer.recording);
        let draws =
            state.draws.iter().map(|draw| PlayedDraw::new(draw, &state.history, number, name_of(draw))).collect();
        let (calls, replayer, tried) = (state.history.all(), RefCell::new(replayer), std::mem::take(&mut self.tried));
        let frame = Frame { number, state: &state, draws, calls, recording, replayer, tried: &tried };
        self.findings.extend(object_unbound::check(&frame).into_iter().map(as_mistake));
        self.findings.extend(buffer_overwritten::check(&frame).into_iter().map(as_mistake));
        for rule in RULES {
            self.findings.extend(frame.draws.iter().flat_map(|draw| rule(&frame, draw)).map(as_mistake));
        }
        self.effects.extend(gl_error::check(&frame, self.last_examined).into_iter().map(as_mistake));
        self.programs.extend(state.draws.iter().chain(&state.dispatches).map(|draw| draw.program()));
        let is_whole = number <= recording.survey.frame_count();
        self.later_places.extend(frame.draws.iter().filter(|_| number > 1).map(|draw| draw.call().place));
        if let Some(last) = self.alone_until.filter(|_| is_whole) {
            self.look_for_classics(&frame, number > 1 || last == 1);
            self.look_at_the_window(&frame, last);
        }
        (self.last_examined, self.tried) = (number, tried);
        Ok(())
    }

    fn look_for_classics(&mut self, frame: &Frame, is_typical: bool) {
        let later = classics::FOR_LATER_FRAMES.iter().filter(|_| is_typical);
        for (index, rule) in classics::FOR_EVERY_FRAME.iter().chain(later).enumerate() {
            if self.classics_found.contains(&index) {
                continue;
            }
            // A draw with an error may look like any of them.
            let places = self
                .findings
                .errors()
                .flat_map(|finding| &finding.subjects)
                .filter_map(|subject| if let Subject::Draw(place, _) = subject { Some(*place) } else { None });
            let spoilt: HashSet<u64> = places.collect();
            let is_sound = |draw: &&PlayedDraw| !draw.state.was_refused && !spoilt.contains(&draw.call().place);
            if let Some(finding) = rule(frame, &frame.draws.iter().filter(is_sound).collect::<Vec<_>>()) {
                self.classics_found.insert(index);
                // It is not looked for again, so it counts for all the frames.
                self.findings.add(as_mistake(Finding { frames: (1, u32::MAX), ..finding }));
            }
        }
    }

    fn look_at_the_window(&mut self, frame: &Frame, last: u32) {
        self.has_shown_something |= frame.number > 1 && plain_colour(&frame.state.picture).is_none();
        if frame.number == last
            && !self.has_shown_something
            && !self.findings.has_errors()
            && frame.draws.iter().all(|draw| !draw.state.was_refused)
        {
            self.blank = Blank::of(frame);
        }
    }

    pub fn finish(self) -> Checked {
        let Self { findings: found, mut effects, blank, programs, later_places, .. } = self;
        let mut findings = Findings::default();
        findings.extend(found.iter().filter_map(|finding| over_all_frames(finding.clone(), &later_places)));
        // A refused call that a finding blames already, in whichever frame, makes that finding certain.
        for finding in findings.iter_mut() {
            let blamed = finding.guilty_call().filter(|played| played.is_refused()).cloned();
            let is_that_call = |effect: &mut Finding| {
                let calls = effect.guilty_call().zip(blamed.as_ref());
                calls.is_some_and(|(own, blamed)| (own.name(), own.place) == (blamed.name(), blamed.place))
            };
            for effect in effects.extract_if(.., is_that_call) {
                finding.severity = finding.severity.min(effect.severity);
                finding.subjects.extend(effect.subjects.into_iter().filter(|it| matches!(it, Subject::State(_))));
            }
        }
        Checked { findings, effects, blank, programs: programs.len() }
    }
}

/// A mistake in the first frame alone is gone at once, if the later frames make that draw again.
fn over_all_frames(finding: Finding, later_places: &HashSet<u64>) -> Option<Finding> {
    let is_drawn_again = |subject: &Subject| matches!(subject, Subject::Draw(place, _) if later_places.contains(place));
    if finding.frames != (1, 1) || !finding.subjects.iter().any(is_drawn_again) {
        return Some(finding);
    }
    finding.is_error().then(|| finding.error_if(false).note("this is so only in the first frame"))
}
