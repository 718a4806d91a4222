//! Mistakes that need no reference. Each kind is a file. They run from causes to effects, since the first finding of
//! a mistake is the one that names it.

mod attribute_binding;
mod attribute_data;
mod attribute_range;
mod buffer_overwritten;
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

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use image::RgbImage;

use super::finding::{Finding, Severity, Sign};
use super::findings::Findings;
use super::seen::{Seen, name_of};
use crate::compare::Verdict;
use crate::record::recording::Recording;
use crate::replay::FrameCapture;
use crate::replay::change::Change;
use crate::replay::history::{Calls, History};
use crate::replay::observe::Detail;
use crate::replay::player::Player;

/// How many frames that make calls unlike those before are looked at.
const MOST_PATTERNS: usize = 10;
/// Each plays the recording again.
const MOST_EXPERIMENTS: usize = 40;

type Rule = fn(&Frame, &Seen) -> Vec<Finding>;

const RULES: [Rule; 15] = [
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
    pub draws: Vec<Seen<'a>>,
    /// Up to its end.
    pub calls: Calls<'a>,
    recording: &'a Recording,
    picture: OnceCell<Option<RgbImage>>,
    /// By what was changed and in which frame: whether the picture changed.
    experiments: &'a RefCell<HashMap<(String, u32), bool>>,
}

impl Frame<'_> {
    /// Whether the picture is another with this change. `what` names it, so that it is not tried over and over.
    pub fn depends_on(&self, seen: &Seen, what: &str, change: Change) -> bool {
        let (what, mut known) = (format!("{} {what}", seen.draw.program), self.experiments.borrow_mut());
        if known.iter().any(|((other, _), &changed)| changed && *other == what) {
            return true;
        }
        if known.len() == MOST_EXPERIMENTS {
            return false;
        }
        *known.entry((what, self.number)).or_insert_with(|| {
            let draw = |change| Player::picture_with(self.recording, self.number, change).ok();
            let pictures = self.picture.get_or_init(|| draw(None)).as_ref().zip(draw(Some((seen.draw.call, change))));
            pictures.is_some_and(|(plain, changed)| Verdict::of_pictures(&changed, plain) == Verdict::Different)
        })
    }
}

#[derive(Default)]
pub struct Checked {
    pub findings: Findings,
    /// What any other finding may explain, and so must be added after all of them.
    pub effects: Vec<Finding>,
    /// The frames that were looked at closely. Every other makes the same calls as one of these.
    pub frames: Vec<Examined>,
}

pub struct Examined {
    pub number: u32,
    pub capture: FrameCapture,
    /// Up to the frame's end.
    pub history: History,
}

/// The first two of `frames`, each that makes calls unlike those before, the middle one and the last.
fn frames_to_examine(recording: &Recording, frames: &[u32]) -> Vec<u32> {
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

/// `frames` are in order. The one after the recording's last holds what the program did before it stopped.
pub fn check(recording: &Recording, frames: &[u32]) -> Result<Checked> {
    Ok(Checker::new(recording, Detail::NoTexels)?.look_at(frames)?.finish())
}

/// For when only the first frames are known to be wanted yet.
pub struct Checker<'a> {
    recording: &'a Recording,
    player: Player<'a>,
    detail: Detail,
    experiments: RefCell<HashMap<(String, u32), bool>>,
    unseen: nothing_shows::Unseen,
    checked: Checked,
}

fn as_mistake(finding: Finding) -> Finding {
    Finding { is_mistake: true, ..finding }
}

impl<'a> Checker<'a> {
    /// The rules need no texels, but experiments on the same captures do.
    pub fn new(recording: &'a Recording, detail: Detail) -> Result<Self> {
        let (experiments, unseen, checked) = Default::default();
        Ok(Self { recording, player: Player::new(recording)?, detail, experiments, unseen, checked })
    }

    /// It goes on after the last frame that it has looked at.
    pub fn look_at(mut self, frames: &[u32]) -> Result<Self> {
        for number in frames_to_examine(self.recording, frames) {
            if self.checked.frames.last().is_none_or(|last| number > last.number) {
                self.examine(number)?;
            }
        }
        Ok(self)
    }

    fn examine(&mut self, number: u32) -> Result<()> {
        let Self { recording, player, detail, experiments, unseen, checked } = self;
        let capture = player.capture(number, *detail)?;
        let unknown: Vec<&str> = player.unknown.iter().map(String::as_str).collect();
        ensure!(unknown.is_empty(), "the program calls {}, which envmap cannot follow", unknown.join(", "));
        let history = &player.history;
        let draws = capture.calls.iter().map(|draw| Seen::new(draw, history, number, name_of(draw).into())).collect();
        let frame = Frame { number, draws, calls: history.all(), recording, picture: OnceCell::new(), experiments };
        checked.findings.extend(buffer_overwritten::check(&frame).into_iter().map(as_mistake));
        for rule in RULES {
            checked.findings.extend(frame.draws.iter().flat_map(|seen| rule(&frame, seen)).map(as_mistake));
        }
        checked.effects.extend(gl_error::check(&frame).into_iter().map(as_mistake));
        unseen.look(&frame);
        checked.frames.push(Examined { number, history: history.clone(), capture });
        Ok(())
    }

    pub fn finish(self) -> Checked {
        let mut checked = self.checked;
        checked.effects.extend(self.unseen.in_every_frame().map(as_mistake));
        if checked.frames.len() > 1 {
            for finding in checked.findings.iter_mut().filter(|finding| finding.frames == (1, 1)) {
                let is_about_a_draw = finding.signs.iter().any(|sign| matches!(sign, Sign::Spoils(..)));
                if is_about_a_draw && checked.frames[1].number <= self.recording.survey.frame_count() {
                    finding.severity = Severity::Warning;
                    finding.notes.push("this is so only in the first frame".into());
                }
            }
        }
        checked
    }
}
