//! The verdict on a recording: its real picture and the reference's, in every frame.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use image::RgbImage;

use super::against::Against;
use super::clock::{self, RotatingReference};
use super::reference::Reference;
use super::{FEWEST_COMPARED, FIRST_LOOK, FRAMES_FOR_MOTION};
use crate::compare::{Comparison, Verdict};
use crate::diagnose::rotations::{Rotations, rotations_in};
use crate::record::process::Display;
use crate::record::recording::Recording;
use crate::replay::pictures::Pictures;
use crate::replay::redraw::Redrawer;
use crate::report::outcome::ReportBuilder;
use crate::system::memory;
use crate::system::terminal::Progress;

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub recording: &'a Recording,
    /// In order.
    pub frames: &'a [u32],
    pub display: &'a Display,
    /// Whether a difference in the first look ends the comparison.
    pub may_stop_early: bool,
}

type Size = (u32, u32);

/// A hash of each picture that the port has drawn, by sky, frame, size and surface. A class's identical programs
/// then need it drawn only once.
#[derive(Default)]
pub struct DrawnFrames {
    hashes: HashMap<(u64, u32, Size, Size), u64>,
    hasher: ahash::RandomState,
}

/// The reference as it was posed for the comparison.
pub struct LikeAngles {
    pub reference: RotatingReference,
    pub rotations: Rotations,
}

/// Gives the reference's picture of a frame, told the actual picture and the size of the surface around that.
type Expected<'a> = dyn FnMut(u32, &RgbImage, (u32, u32)) -> Result<RgbImage> + 'a;

impl<'a> Trial<'a> {
    pub fn up_to(self, last: u32) -> Self {
        Self { frames: &self.frames[..self.frames.partition_point(|&frame| frame <= last)], ..self }
    }

    /// Those that are compared whatever they show.
    pub fn first_frames(&self) -> &'a [u32] {
        self.up_to(self.fewest_compared()).frames
    }

    fn fewest_compared(&self) -> u32 {
        if self.may_stop_early { self.recording.survey.frames_before_settling() + FEWEST_COMPARED } else { u32::MAX }
    }

    pub fn last_frame(&self) -> u32 {
        self.frames[self.frames.len() - 1]
    }

    /// `sky` tells the port's sky from any other.
    pub fn with_port(
        &self,
        pictures: &mut Pictures,
        port: &mut Reference,
        sky: u64,
        drawn: &mut DrawnFrames,
        report: &mut ReportBuilder,
    ) -> Result<()> {
        let DrawnFrames { hashes, hasher } = drawn;
        let mut expected = |frame, actual: &RgbImage, surface| {
            let key = (sky, frame, actual.dimensions(), surface);
            if hashes.get(&key).is_some_and(|&hash| hash == hasher.hash_one(actual.as_raw())) {
                return Ok(actual.clone());
            }
            let picture = port.picture_within(frame, actual.dimensions(), surface)?;
            hashes.insert(key, hasher.hash_one(picture.as_raw()));
            Ok(picture)
        };
        self.compare(pictures, &mut expected, report)
    }

    /// Then no pixel can differ.
    pub fn makes_the_calls_of(&self, against: &Against) -> bool {
        against.recording().is_ok_and(|it| self.recording.survey.is_same_as(&it.survey, self.last_frame()))
    }

    pub fn with_recording(
        &self,
        pictures: &mut Pictures,
        against: &Against,
        report: &mut ReportBuilder,
    ) -> Result<Option<LikeAngles>> {
        let (reference, variation) = (against.recording()?, against.variation(self.recording, self.display)?);
        // An attempt that fails leaves the real pictures to decide.
        if let Some(like_angles) = variation.as_ref().and_then(|runs| self.like_angles(runs).ok().flatten()) {
            let (LikeAngles { reference, rotations }, mut redrawer) = (&like_angles, Redrawer::new()?);
            self.compare(pictures, &mut |frame, _, _| redrawer.picture(&reference.capture(rotations, frame)), report)?;
            report.best_verdict = Verdict::Equivalent;
            report.note(clock::NOTE.into());
            return Ok(Some(like_angles));
        }
        let mut expected = Pictures::start(reference, self.frames, self.display)?;
        self.compare(pictures, &mut |frame, _, _| expected.take(frame), report)?;
        if variation.is_some() && report.comparison.verdict() != Verdict::Identical {
            bail!(clock::NEEDS_THE_HEADER);
        }
        Ok(None)
    }

    fn like_angles(&self, runs: &[&Recording]) -> Result<Option<LikeAngles>> {
        let (mut redrawer, first) = (Redrawer::new()?, Pictures::start(runs[0], &[1], self.display)?.take(1)?);
        let Some(reference) = RotatingReference::new(runs, &first, &mut redrawer)? else { return Ok(None) };
        let actual = rotations_in(&mut redrawer, self.recording, self.last_frame().max(FRAMES_FOR_MOTION))?;
        let rotations = Rotations::new(&actual, &rotations_in(&mut redrawer, runs[0], u32::MAX)?);
        Ok(Some(LikeAngles { reference, rotations }))
    }

    /// For when both sides make the very same calls. One frame is drawn, to have a picture.
    pub fn prove(&self, pictures: &mut Pictures, report: &mut ReportBuilder) -> Result<()> {
        let first = self.frames[0];
        let picture = pictures.take(first)?;
        report.comparison.add(first, 0, picture.clone(), picture);
        for &frame in &self.frames[1..] {
            report.comparison.add_proven(frame, self.recording.survey.frame(frame).size);
        }
        report.note("Both make the same calls with the same data in every frame, so no pixel can differ.".into());
        Ok(())
    }

    fn compare(&self, pictures: &mut Pictures, expected: &mut Expected, report: &mut ReportBuilder) -> Result<()> {
        let (survey, mut comparison) = (&self.recording.survey, Comparison::default());
        let mut progress = Progress::new("comparing", self.frames.len());
        for &frame in self.frames {
            let has_failed_first_look =
                comparison.verdict() == Verdict::Different && comparison.last_frame() <= FIRST_LOOK;
            if has_failed_first_look && frame > self.fewest_compared() {
                break;
            }
            let actual = pictures.take(frame)?;
            let expected = expected(frame, &actual, pictures.surface)?;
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
