//! The verdict on a recording: its picture and the reference's, in every frame.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use image::RgbImage;

use super::explaining::RuleChecks;
use super::reference::Reference;
use super::{FEWEST_COMPARED, FIRST_LOOK};
use crate::compare::{Comparison, Verdict};
use crate::record::recording::Recording;
use crate::replay::replayer::Replayer;
use crate::report::outcome::ReportBuilder;
use crate::system::memory;
use crate::system::terminal::Progress;

/// The frames of a recording that are to be compared.
#[derive(Clone, Copy)]
pub struct ActualFrames<'a> {
    pub recording: &'a Recording,
    /// In order.
    pub frames: &'a [u32],
    /// Whether a difference in the first look ends the comparison.
    pub may_stop_early: bool,
}

/// A hash of each picture that the reference has drawn, by sky, frame and size. A class's identical programs then need
/// it drawn only once.
#[derive(Default)]
pub struct DrawnFrames {
    hashes: HashMap<(u64, u32, (u32, u32)), u64>,
    hasher: ahash::RandomState,
}

pub struct ExpectedFrames<'a, 'r> {
    pub reference: &'a mut Reference<'r>,
    /// It tells the port's sky from any other.
    pub sky: u64,
    pub drawn: &'a mut DrawnFrames,
}

impl ExpectedFrames<'_, '_> {
    /// The actual picture and the expected one. `actual` has been started on the frame.
    fn pictures(&mut self, actual: &mut Replayer, frame: u32) -> Result<(RgbImage, RgbImage)> {
        let (size, DrawnFrames { hashes, hasher }) = (actual.recording.survey.frame(frame).size, &mut *self.drawn);
        if let Some(&known) = hashes.get(&(self.sky, frame, size)) {
            let picture = actual.picture(frame)?;
            if known == hasher.hash_one((picture.dimensions(), picture.as_raw())) {
                return Ok((picture.clone(), picture));
            }
        }
        // The driver works on both frames at once.
        let expected = self.reference.real_picture(frame, size)?;
        hashes.insert((self.sky, frame, size), hasher.hash_one((expected.dimensions(), expected.as_raw())));
        Ok((actual.picture(frame)?, expected))
    }
}

impl<'a> ActualFrames<'a> {
    /// Those that are compared whatever they show.
    pub fn first_frames(&self) -> &'a [u32] {
        &self.frames[..self.frames.partition_point(|&frame| frame <= self.fewest_compared())]
    }

    fn fewest_compared(&self) -> u32 {
        if self.may_stop_early { self.recording.survey.frames_before_settling() + FEWEST_COMPARED } else { u32::MAX }
    }

    fn last_frame(&self) -> u32 {
        self.frames[self.frames.len() - 1]
    }

    /// Then no pixel can differ.
    pub fn makes_the_calls_of(&self, reference: &Recording) -> bool {
        self.recording.survey.is_same_as(&reference.survey, self.last_frame())
    }

    /// For when both sides make the very same calls. Only the frames that the rules look at are drawn.
    pub fn prove(&self, actual: &mut Replayer, rules: &mut RuleChecks, report: &mut ReportBuilder) -> Result<()> {
        for &frame in self.frames {
            rules.look_at(actual, frame, report)?;
            if frame == self.frames[0] {
                let picture = actual.picture(frame)?;
                report.comparison.add(frame, 0, picture.clone(), picture);
            } else {
                report.comparison.add_proven(frame, self.recording.survey.frame(frame).size);
            }
        }
        report.note("Both make the same calls with the same data in every frame, so no pixel can differ.".into());
        Ok(())
    }

    pub fn compare(
        &self,
        actual: &mut Replayer,
        mut expected: ExpectedFrames,
        rules: &mut RuleChecks,
        report: &mut ReportBuilder,
    ) -> Result<()> {
        let (survey, mut comparison) = (&self.recording.survey, Comparison::default());
        let mut progress = Progress::new("comparing", self.frames.len());
        for &frame in self.frames {
            let has_failed_first_look =
                comparison.verdict() == Verdict::Different && comparison.last_frame() <= FIRST_LOOK;
            if has_failed_first_look && frame > self.fewest_compared() {
                break;
            }
            if !rules.look_at(actual, frame, report)? {
                actual.draw(frame)?;
            }
            let (actual, expected) = expected.pictures(actual, frame)?;
            progress.advance();
            if frame <= survey.frames_before_settling() && frame != self.last_frame() && actual != expected {
                report.note(format!("Frame {frame} was drawn as the window was being resized, and is not compared."));
            } else {
                comparison.add(frame, survey.frame(frame).digest.variation, actual, expected);
            }
        }
        report.comparison = comparison;
        Ok(())
    }

    /// `wanted` is from `--size`.
    pub fn check_size(&self, wanted: Option<(u32, u32)>) -> Result<()> {
        for (width, height) in self.frames.iter().map(|&frame| self.recording.survey.frame(frame).size) {
            memory::check_room_to_compare((width, height))?;
            ensure!(
                wanted.is_none_or(|wanted| wanted == (width, height)),
                "the program's window is {width}x{height}; leave --size out, since the program gives it"
            );
        }
        Ok(())
    }
}
