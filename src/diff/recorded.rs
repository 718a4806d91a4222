//! Compares a recording with the standard, frame by frame.

use std::collections::{BTreeSet, HashSet};
use std::f32::consts::TAU;

use anyhow::{Result, ensure};
use image::{RgbImage, imageops};
use nalgebra_glm::{Mat3, Vec3, Vec4};

use super::cause::{Cause, Fault};
use super::draws::Drawing;
use super::draws::observe::Detail;
use super::draws::player::Player;
use super::draws::redraw::Bench;
use super::explain::{self, Explanation, Suspect};
use super::motion::{Angles, Motion, angle_about, axis_of};
use super::outcome::{Tally, Verdict};
use super::pixels::beyond_rounding;
use super::recording::Recording;
use super::recording::process::Display;
use super::recording::replay::Replay;
use super::sky::SkyChoice;
use super::standard::{self, Standard, posed, turn_about};
use super::symptoms;
use crate::host::terminal::Progress;
use crate::program::Attribute;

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

/// How both sides turn their objects, in each frame that shows a turn about the standard's axis.
struct Turning {
    axis: Vec3,
    theirs: Angles,
    right: Angles,
}

impl Turning {
    fn new(theirs: &[Option<Mat3>], right: &[Option<Mat3>]) -> Self {
        let axis = axis_of(right).or(axis_of(theirs)).unwrap_or_else(Vec3::x);
        let start = right.first().copied().flatten();
        let both = (1..).zip(theirs.iter().zip(right)).filter_map(|(frame, (theirs, right))| {
            let [theirs, right] = [theirs, right].map(|rotation| angle_about(&axis, &start?, &(*rotation)?));
            Some(((frame, theirs?), (frame, right?)))
        });
        let (theirs, right) = both.unzip();
        let [theirs, right] = [theirs, right].map(|samples| Angles { samples, precision: 2e-5, period: TAU });
        Self { axis, theirs, right }
    }

    fn is_by_the_clock(&self) -> bool {
        matches!(self.right.motion(), Some(Motion::Uneven { .. }))
    }

    /// The turn from the standard's pose to theirs, where they are not the same.
    fn gap(&self, frame: u32) -> Option<Mat3> {
        let (theirs, right) = (self.theirs.at(frame)?, self.right.at(frame)?);
        self.theirs.departs(frame, theirs, right).then(|| turn_about(&self.axis, theirs - right))
    }

    fn fault(&self) -> Option<Fault> {
        let (motion, right_step) = match self.right.motion() {
            // All that can be asked is that theirs goes the same way.
            Some(Motion::Uneven { .. }) => match self.theirs.motion()? {
                Motion::Uneven { longest: step, .. } | Motion::Steady { step } if step > 1e-4 => return None,
                other => (other, None),
            },
            Some(Motion::Steady { step }) => {
                (self.theirs.against(|frame| self.right.at(frame).unwrap_or(0.0))?, Some(step))
            }
            _ => (self.theirs.against(|frame| self.right.at(frame).unwrap_or(0.0))?, Some(0.0)),
        };
        Some(Fault::Motion { motion, right_step, all_else_matches: None })
    }
}

/// Whether the object's buffer holds other positions in the second frame. Its matrices then do not tell how it turns.
fn moves_its_vertices(recording: &Recording) -> Result<bool> {
    let mut player = Player::new(recording)?;
    let mut positions = |frame: u32| -> Result<_> {
        let drawing = player.drawing(frame, Detail::All)?;
        Ok(drawing.largest().and_then(|index| drawing.draws[index].vertices.values.get(&Attribute::Position).cloned()))
    };
    Ok(positions(1)?.zip(positions(2)?).is_some_and(|(first, second)| have_moved(&first, &second)))
}

/// Another number of them is another object, and NaN that stays NaN has not moved.
fn have_moved(before: &[Vec4], after: &[Vec4]) -> bool {
    before.len() == after.len() && before.iter().zip(after).any(|(from, to)| (to - from).norm() > 0.0)
}

pub struct Comparison<'a, 's> {
    pub recording: &'a Recording,
    pub standard: &'a mut Standard<'s>,
    pub sky: &'a SkyChoice,
    pub bench: &'a mut Bench,
    pub tally: &'a mut Tally,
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
        let mut turning = Turning::new(
            &standard::rotations(self.bench, recording, followed)?,
            &self.standard.rotations(self.bench, followed)?,
        );
        let moves_vertices = turning.theirs.motion() == Some(Motion::Still) && moves_its_vertices(recording)?;
        if moves_vertices {
            turning.theirs.samples.clear();
        }
        let frames = match selection {
            Selection::These(frames) => frames.to_vec(),
            Selection::UpTo(last) => self.spread(last, &turning),
        };
        for note in &recording.notes {
            self.tally.note(note.clone());
        }
        if let Some(flaw) = self.sky.flaw.clone() {
            self.tally.cause(Cause::new(Fault::Texture { is_cube: true, flaw }, 1));
        }

        let mut replay = Replay::start(recording, &frames, display)?;
        let (mut player, mut progress) = (None, Progress::new("comparing", frames.len()));
        let (mut excused_patterns, mut explained) = (HashSet::new(), Vec::new());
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
            let theirs = imageops::crop_imm(&surface, 0, surface.height() - size.1, size.0, size.1).to_image();
            let gap = turning.gap(frame);
            let right = match gap.filter(|_| turning.is_by_the_clock()) {
                Some(turn) => self.bench.picture(&posed(&self.standard.drawing(frame, size)?, &turn, size))?,
                None => self.standard.picture_within(frame, size, surface.dimensions())?,
            };
            progress.advance();
            if theirs != right && frame <= recording.survey.frames_before_settling() && frame != last {
                self.tally
                    .note(format!("Frame {frame} was drawn as the window was being resized, and is not compared."));
                continue;
            }
            // A second mistake may show only once a frame has left something behind, or the object has turned.
            let is_worth_a_look = frame == last || explained.len() < 2;
            let verdict = if theirs == right {
                if gap.is_some() && turning.is_by_the_clock() { Verdict::Equivalent } else { Verdict::Identical }
            } else if self.tally.has_causes()
                && (!is_worth_a_look || self.tally.has(|fault| matches!(fault, Fault::Shaders { .. })))
            {
                Verdict::Different
            } else if !is_worth_a_look
                && gap.is_none()
                && excused_patterns.contains(&pattern)
                && beyond_rounding(&theirs, &right).is_none()
            {
                Verdict::Equivalent
            } else {
                let player = match &mut player {
                    Some(player) => player,
                    unmade => unmade.insert(Player::new(recording)?),
                };
                let (mut explanation, mut drawing, is_turned) = self.explain(player, frame, &theirs, gap)?;
                if moves_vertices && explanation.withdraw_placing() {
                    drawing.unfollowed.push("vertices that it moves by itself".into());
                }
                if let Some(fault) = turning.fault().filter(|_| is_turned && motion.is_none()) {
                    let standard = self.standard.drawing(frame, size)?;
                    let draws =
                        standard.largest().map(|index| explain::name_of(&standard, index)).into_iter().collect();
                    motion = Some(Cause { draws, ..Cause::new(fault, frame) });
                    self.tally.cause(motion.clone().expect("it was just set"));
                }
                explained.push(explanation.is_whole);
                let is_rounding = self.judge(explanation, &drawing, frame, [&theirs, &right])?;
                excused_patterns.extend(is_rounding.then_some(pattern));
                if is_rounding && !(is_turned && motion.is_some()) { Verdict::Equivalent } else { Verdict::Different }
            };
            self.tally.add(frame, verdict, theirs, right);
        }
        if turning.is_by_the_clock() {
            self.tally.note(
                "The standard turns by the clock, so frames were compared at like angles. The speed and \
                the first angle could not be checked."
                    .into(),
            );
            if let Some(fault) = turning.fault().filter(|_| motion.is_none()) {
                self.tally.cause(Cause { draws: vec!["object".into()], ..Cause::new(fault, 1) });
            }
        }
        let is_whole = explained.contains(&true)
            || self.tally.has(|fault| matches!(fault, Fault::Depth(_) | Fault::NotFound { .. }));
        if !explained.is_empty() && !is_whole && self.tally.has_causes() {
            self.tally
                .note("These causes do not account for the whole difference. Mend them, and compare again.".into());
        }
        self.tally.say_whether_all_else_matches();
        Ok(())
    }

    /// Some frames evenly apart, and those where the angle or the calls first change.
    fn spread(&mut self, last: u32, turning: &Turning) -> Vec<u32> {
        let mut frames: BTreeSet<u32> =
            (1..=OPENING.min(last)).chain((1..last).step_by(STRIDE)).chain([last]).collect();
        let (survey, mut seen) = (&self.recording.survey, HashSet::new());
        let is_new = |frame: &u32| {
            let recorded = survey.frame(*frame);
            seen.insert((
                recorded.pattern,
                recorded.size,
                turning.theirs.at(*frame).is_some(),
                turning.gap(*frame).is_some(),
            ))
        };
        frames.extend((1..=last).filter(is_new).take(MOST_ODD_FRAMES));
        let frames: Vec<u32> = frames.into_iter().collect();
        if frames.len() < last as usize {
            let list = frames.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            let what = if turning.theirs.samples.is_empty() { "The calls" } else { "The angle and the calls" };
            self.tally.note(format!("{what} were checked in frames 1 to {last}, and the pixels in frames {list}."));
        }
        frames
    }

    /// Also gives their drawing, and whether it was explained at its own angle.
    fn explain(
        &mut self,
        player: &mut Player,
        frame: u32,
        theirs: &RgbImage,
        gap: Option<Mat3>,
    ) -> Result<(Explanation, Drawing, bool)> {
        let size = theirs.dimensions();
        let drawing = Drawing { size, ..player.drawing(frame, Detail::All)? };
        // apitrace may replay on another driver than ours. Experiments need the picture as ours draws it.
        let played = player.picture(size);
        let is_same =
            played == *theirs || (drawing.unfollowed.is_empty() && beyond_rounding(theirs, &played).is_none());
        let suspect = Suspect {
            frame,
            drawing: &drawing,
            history: &player.history,
            picture: if is_same { &played } else { theirs },
        };
        let standard = self.standard.drawing(frame, size)?;
        let at_its_angle =
            gap.map(|turn| explain::explain(self.bench, &suspect, &posed(&standard, &turn, size))).transpose()?;
        let count = at_its_angle.as_ref().map(|explanation| explanation.causes.len());
        let as_it_is = (count != Some(0)).then(|| explain::explain(self.bench, &suspect, &standard)).transpose()?;
        // A camera that looks from elsewhere, or vertices that the program turns itself, only seem like other motion.
        Ok(match as_it_is.filter(|simpler| count.is_none_or(|count| simpler.causes.len() < count)) {
            Some(explanation) => (explanation, drawing, false),
            None => (at_its_angle.unwrap_or_default(), drawing, true),
        })
    }

    /// True if only rounding differs.
    fn judge(
        &mut self,
        explanation: Explanation,
        drawing: &Drawing,
        frame: u32,
        [theirs, right]: [&RgbImage; 2],
    ) -> Result<bool> {
        let unfollowed = drawing.unfollowed.clone();
        if !explanation.causes.is_empty() {
            for cause in explanation.causes {
                self.tally.cause(self.sky.blame_files(cause));
            }
            return Ok(false);
        }
        if explanation.is_whole {
            self.tally.excused.extend(explanation.excused);
            return Ok(true);
        }
        if !unfollowed.is_empty() && beyond_rounding(theirs, right).is_none() {
            let what = unfollowed.join(", ");
            self.tally.note(format!(
                "The program uses what envmap cannot follow ({what}), so it was judged by the looser rule for pictures."
            ));
            return Ok(true);
        }
        if !self.tally.has(|fault| !matches!(fault, Fault::Motion { .. })) {
            self.tally.cause(Cause::new(Fault::NotFound { unfollowed }, frame));
            self.tally.note(symptoms::describe(theirs, right, &self.standard.coverage(frame, right.dimensions())?));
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
