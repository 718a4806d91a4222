//! Compares a recording with the reference, frame by frame.

use std::collections::{BTreeSet, HashSet};
use std::f32::consts::TAU;

use anyhow::{Result, ensure};
use image::{RgbImage, imageops};
use nalgebra_glm::{Mat3, Vec3, Vec4};

use super::sky::SkyChoice;
use crate::capture::frame::FrameCapture;
use crate::capture::frame::observe::Detail;
use crate::capture::frame::player::Player;
use crate::capture::frame::redraw::Redrawer;
use crate::capture::process::Display;
use crate::capture::recording::Recording;
use crate::capture::recording::replay::Replay;
use crate::compare::pixels::beyond_rounding;
use crate::diagnose::cause::{Cause, Fault};
use crate::diagnose::experiments::{self, Actual, Explanation};
use crate::diagnose::motion::{Angles, Motion, angle_about, axis_of};
use crate::diagnose::symptoms;
use crate::diff::reference::{self, Reference, posed, rotation_about};
use crate::host::terminal::Progress;
use crate::program::Attribute;
use crate::report::outcome::{ReportBuilder, Verdict};

/// How many frames at the start, and how far apart after that, are compared where not all are.
const OPENING: u32 = 4;
const STRIDE: usize = 52;
const MOST_ODD_FRAMES: usize = 8;

#[derive(Clone, Copy)]
pub enum Selection<'a> {
    These(&'a [u32]),
    /// Every frame up to this one is checked for its angle and its calls, and a spread of them for their pixels.
    UpTo(u32),
}

/// How both sides turn their objects, in each frame that shows a turn about the reference's axis.
struct Rotations {
    axis: Vec3,
    actual: Angles,
    expected: Angles,
}

impl Rotations {
    fn new(actual: &[Option<Mat3>], expected: &[Option<Mat3>]) -> Self {
        let axis = axis_of(expected).or(axis_of(actual)).unwrap_or_else(Vec3::x);
        let start = expected.first().copied().flatten();
        let both = (1..).zip(actual.iter().zip(expected)).filter_map(|(frame, (actual, expected))| {
            let [actual, expected] = [actual, expected].map(|rotation| angle_about(&axis, &start?, &(*rotation)?));
            Some(((frame, actual?), (frame, expected?)))
        });
        let (actual, expected) = both.unzip();
        let [actual, expected] = [actual, expected].map(|samples| Angles { samples, precision: 2e-5, period: TAU });
        Self { axis, actual, expected }
    }

    fn is_by_the_clock(&self) -> bool {
        matches!(self.expected.motion(), Some(Motion::Uneven { .. }))
    }

    /// The turn from the reference's pose to theirs, where they are not the same.
    fn gap(&self, frame: u32) -> Option<Mat3> {
        let (actual, expected) = (self.actual.at(frame)?, self.expected.at(frame)?);
        self.actual.departs(frame, actual, expected).then(|| rotation_about(&self.axis, actual - expected))
    }

    fn fault(&self) -> Option<Fault> {
        let (motion, expected_step) = match self.expected.motion() {
            // All that can be asked is that theirs goes the same way.
            Some(Motion::Uneven { .. }) => match self.actual.motion()? {
                Motion::Uneven { longest: step, .. } | Motion::Steady { step } if step > 1e-4 => return None,
                other => (other, None),
            },
            Some(Motion::Steady { step }) => {
                (self.actual.against(|frame| self.expected.at(frame).unwrap_or(0.0))?, Some(step))
            }
            _ => (self.actual.against(|frame| self.expected.at(frame).unwrap_or(0.0))?, Some(0.0)),
        };
        Some(Fault::Motion { motion, expected_step, all_else_matches: None })
    }
}

/// Whether the object's buffer holds other positions in the second frame. Its matrices then do not tell how it turns.
fn moves_its_vertices(recording: &Recording) -> Result<bool> {
    let mut player = Player::new(recording)?;
    let mut positions = |frame: u32| -> Result<_> {
        let capture = player.capture(frame, Detail::All)?;
        Ok(capture.largest().and_then(|index| capture.draws[index].vertices.values.get(&Attribute::Position).cloned()))
    };
    Ok(positions(1)?.zip(positions(2)?).is_some_and(|(first, second)| have_moved(&first, &second)))
}

/// Another number of them is another object, and NaN that stays NaN has not moved.
fn have_moved(before: &[Vec4], after: &[Vec4]) -> bool {
    before.len() == after.len() && before.iter().zip(after).any(|(from, to)| (to - from).norm() > 0.0)
}

pub struct Comparison<'a, 's> {
    pub recording: &'a Recording,
    pub reference: &'a mut Reference<'s>,
    pub sky: &'a SkyChoice,
    pub redrawer: &'a mut Redrawer,
    pub report: &'a mut ReportBuilder,
    /// From `--size`.
    pub size: Option<(u32, u32)>,
}

impl Comparison<'_, '_> {
    pub fn run(mut self, selection: Selection, display: &Display) -> Result<()> {
        let recording = self.recording;
        let last = match selection {
            Selection::These(frames) => frames[frames.len() - 1],
            Selection::UpTo(last) => last,
        };
        // A few frames more than were asked for tell one motion from another.
        let followed = last.max(24);
        let mut turning = Rotations::new(
            &reference::rotations(self.redrawer, recording, followed)?,
            &self.reference.rotations(self.redrawer, followed)?,
        );
        let moves_vertices = turning.actual.motion() == Some(Motion::Still) && moves_its_vertices(recording)?;
        if moves_vertices {
            turning.actual.samples.clear();
        }
        let frames = match selection {
            Selection::These(frames) => frames.to_vec(),
            Selection::UpTo(last) => self.spread(last, &turning),
        };
        for note in &recording.notes {
            self.report.note(note.clone());
        }
        if let Some(flaw) = self.sky.flaw.clone() {
            self.report.cause(Cause::new(Fault::Texture { is_cube: true, flaw }, 1));
        }

        let mut replay = Replay::start(recording, &frames, display)?;
        let (mut player, mut progress) = (None, Progress::new("comparing", frames.len()));
        let (mut tolerated_patterns, mut explained) = (HashSet::new(), Vec::new());
        let mut motion = None;
        for &frame in &frames {
            let (size, pattern) = (recording.survey.frame(frame).size, recording.survey.frame(frame).pattern);
            ensure!(
                self.size.is_none_or(|wanted| wanted == size),
                "the reference is {}x{}; leave --size out, since the reference gives it",
                size.0,
                size.1
            );
            let surface = replay.next_picture(frame)?;
            let size = (size.0.min(surface.width()), size.1.min(surface.height()));
            let actual = imageops::crop_imm(&surface, 0, surface.height() - size.1, size.0, size.1).to_image();
            let gap = turning.gap(frame);
            let expected = match gap.filter(|_| turning.is_by_the_clock()) {
                Some(turn) => self.redrawer.picture(&posed(&self.reference.capture(frame, size)?, &turn, size))?,
                None => self.reference.picture_within(frame, size, surface.dimensions())?,
            };
            progress.advance();
            if actual != expected && frame <= recording.survey.frames_before_settling() && frame != last {
                self.report
                    .note(format!("Frame {frame} was drawn as the window was being resized, and is not compared."));
                continue;
            }
            // A second mistake may show only once a frame has left something behind, or the object has turned.
            let is_worth_a_look = frame == last || explained.len() < 2;
            let verdict = if actual == expected {
                if gap.is_some() && turning.is_by_the_clock() { Verdict::Equivalent } else { Verdict::Identical }
            } else if self.report.has_causes()
                && (!is_worth_a_look || self.report.has(|fault| matches!(fault, Fault::Shaders { .. })))
            {
                Verdict::Different
            } else if !is_worth_a_look
                && gap.is_none()
                && tolerated_patterns.contains(&pattern)
                && beyond_rounding(&actual, &expected).is_none()
            {
                Verdict::Equivalent
            } else {
                let player = match &mut player {
                    Some(player) => player,
                    unmade => unmade.insert(Player::new(recording)?),
                };
                let (mut explanation, mut capture, is_turned) = self.explain(player, frame, &actual, gap)?;
                if moves_vertices && explanation.withdraw_placing() {
                    capture.unfollowed.push("vertices that it moves by itself".into());
                }
                if let Some(fault) = turning.fault().filter(|_| is_turned && motion.is_none()) {
                    let reference = self.reference.capture(frame, size)?;
                    let draws =
                        reference.largest().map(|index| experiments::name_of(&reference, index)).into_iter().collect();
                    motion = Some(Cause { draws, ..Cause::new(fault, frame) });
                    self.report.cause(motion.clone().expect("it was just set"));
                }
                explained.push(explanation.is_whole);
                let is_rounding = self.judge(explanation, &capture, frame, [&actual, &expected])?;
                tolerated_patterns.extend(is_rounding.then_some(pattern));
                if is_rounding && !(is_turned && motion.is_some()) { Verdict::Equivalent } else { Verdict::Different }
            };
            self.report.add(frame, verdict, actual, expected);
        }
        if turning.is_by_the_clock() {
            self.report.note(
                "The reference turns by the clock, so frames were compared at like angles. The speed and \
                the first angle could not be checked."
                    .into(),
            );
            if let Some(fault) = turning.fault().filter(|_| motion.is_none()) {
                self.report.cause(Cause { draws: vec!["object".into()], ..Cause::new(fault, 1) });
            }
        }
        let is_whole = explained.contains(&true)
            || self.report.has(|fault| matches!(fault, Fault::Depth(_) | Fault::NotFound { .. }));
        if !explained.is_empty() && !is_whole && self.report.has_causes() {
            self.report
                .note("These causes do not account for the whole difference. Mend them, and compare again.".into());
        }
        self.report.say_whether_all_else_matches();
        Ok(())
    }

    /// Some frames evenly apart, and those where the angle or the calls first change.
    fn spread(&mut self, last: u32, turning: &Rotations) -> Vec<u32> {
        let mut frames: BTreeSet<u32> =
            (1..=OPENING.min(last)).chain((1..last).step_by(STRIDE)).chain([last]).collect();
        let (survey, mut seen) = (&self.recording.survey, HashSet::new());
        let is_new = |frame: &u32| {
            let recorded = survey.frame(*frame);
            seen.insert((
                recorded.pattern,
                recorded.size,
                turning.actual.at(*frame).is_some(),
                turning.gap(*frame).is_some(),
            ))
        };
        frames.extend((1..=last).filter(is_new).take(MOST_ODD_FRAMES));
        let frames: Vec<u32> = frames.into_iter().collect();
        if frames.len() < last as usize {
            let list = frames.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            let what = if turning.actual.samples.is_empty() { "The calls" } else { "The angle and the calls" };
            self.report.note(format!("{what} were checked in frames 1 to {last}, and the pixels in frames {list}."));
        }
        frames
    }

    /// Also gives their drawing, and whether it was explained at its own angle.
    fn explain(
        &mut self,
        player: &mut Player,
        frame: u32,
        actual: &RgbImage,
        gap: Option<Mat3>,
    ) -> Result<(Explanation, FrameCapture, bool)> {
        let size = actual.dimensions();
        let capture = FrameCapture { size, ..player.capture(frame, Detail::All)? };
        // apitrace may replay on another driver than ours. Experiments need the picture as ours draws it.
        let played = player.picture(size);
        let is_same =
            played == *actual || (capture.unfollowed.is_empty() && beyond_rounding(actual, &played).is_none());
        let evidence = Actual {
            frame,
            capture: &capture,
            history: &player.history,
            picture: if is_same { &played } else { actual },
        };
        let reference = self.reference.capture(frame, size)?;
        let at_its_angle = gap
            .map(|turn| experiments::explain(self.redrawer, &evidence, &posed(&reference, &turn, size)))
            .transpose()?;
        let count = at_its_angle.as_ref().map(|explanation| explanation.causes.len());
        let as_it_is =
            (count != Some(0)).then(|| experiments::explain(self.redrawer, &evidence, &reference)).transpose()?;
        // A camera that looks from elsewhere, or vertices that the program turns itself, only seem like other motion.
        Ok(match as_it_is.filter(|simpler| count.is_none_or(|count| simpler.causes.len() < count)) {
            Some(explanation) => (explanation, capture, false),
            None => (at_its_angle.unwrap_or_default(), capture, true),
        })
    }

    /// True if only rounding differs.
    fn judge(
        &mut self,
        explanation: Explanation,
        capture: &FrameCapture,
        frame: u32,
        [actual, expected]: [&RgbImage; 2],
    ) -> Result<bool> {
        let unfollowed = capture.unfollowed.clone();
        if !explanation.causes.is_empty() {
            for cause in explanation.causes {
                self.report.cause(self.sky.blame_files(cause));
            }
            return Ok(false);
        }
        if explanation.is_whole {
            self.report.tolerated.extend(explanation.tolerated);
            return Ok(true);
        }
        if !unfollowed.is_empty() && beyond_rounding(actual, expected).is_none() {
            let what = unfollowed.join(", ");
            self.report.note(format!(
                "The program uses what envmap cannot follow ({what}), so it was judged by the looser rule for pictures."
            ));
            return Ok(true);
        }
        if !self.report.has(|fault| !matches!(fault, Fault::Motion { .. })) {
            self.report.cause(Cause::new(Fault::NotFound { unfollowed }, frame));
            self.report.note(symptoms::describe(
                actual,
                expected,
                &self.reference.coverage(frame, expected.dimensions())?,
            ));
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_vertices_in_other_places_have_moved() {
        let (x, y, nan) = (Vec4::x(), Vec4::y(), Vec4::repeat(f32::NAN));
        assert!(have_moved(&[x, x], &[x, y]));
        assert!(!have_moved(&[x, nan], &[x, nan]));
        assert!(!have_moved(&[x], &[y, y]));
    }
}
