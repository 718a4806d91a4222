//! The verdict on a recording: its real picture and the reference's, in every frame.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use image::RgbImage;

use super::against::Against;
use super::clock::{self, RotatingReference};
use super::reference::Reference;
use crate::capture::frame::redraw::Redrawer;
use crate::capture::pictures::Pictures;
use crate::capture::process::Display;
use crate::capture::recording::Recording;
use crate::compare::{Comparison, Verdict};
use crate::diagnose::rotations::{Rotations, rotations_in};
use crate::host::memory;
use crate::host::terminal::Progress;
use crate::report::outcome::ReportBuilder;

pub struct Trial<'a> {
    pub recording: &'a Recording,
    /// In order.
    pub frames: &'a [u32],
    pub display: &'a Display,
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

impl Trial<'_> {
    pub fn last_frame(&self) -> u32 {
        self.frames[self.frames.len() - 1]
    }

    /// `sky` tells the port's sky from any other.
    pub fn with_port(
        &self,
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
        self.compare(&mut expected, report)
    }

    pub fn with_recording(&self, against: &Against, report: &mut ReportBuilder) -> Result<Option<LikeAngles>> {
        let reference = against.recording()?;
        if self.recording.survey.is_same_as(&reference.survey, self.last_frame()) {
            return self.prove(report).map(|()| None);
        }
        let variation = match against.variation(self.recording)? {
            Some(runs) if self.vary_unseen(&runs)? => None,
            variation => variation,
        };
        // An attempt that fails leaves the real pictures to decide.
        if let Some(like_angles) = variation.as_ref().and_then(|runs| self.like_angles(runs).ok().flatten()) {
            let (LikeAngles { reference, rotations }, mut redrawer) = (&like_angles, Redrawer::new()?);
            self.compare(&mut |frame, _, _| redrawer.picture(&reference.capture(rotations, frame)), report)?;
            report.best_verdict = Verdict::Equivalent;
            report.note(clock::NOTE.into());
            return Ok(Some(like_angles));
        }
        let mut pictures = Pictures::start(reference, self.frames, self.display)?;
        self.compare(&mut |frame, _, _| pictures.take(frame), report)?;
        if variation.is_some() && report.comparison.verdict() != Verdict::Identical {
            bail!(clock::NEEDS_THE_HEADER);
        }
        Ok(None)
    }

    /// A program may upload memory that it never filled, and that no draw reads, as the book's Program 9.1 does.
    fn vary_unseen(&self, runs: &[&Recording]) -> Result<bool> {
        let &[first, second] = runs else { return Ok(false) };
        if !first.survey.is_same_after_set_up(&second.survey) {
            return Ok(false);
        }
        let last = first.survey.frame_count().min(second.survey.frame_count());
        let picture = |run: &Recording| Pictures::start(run, &[last], self.display)?.take(last);
        Ok(picture(first)? == picture(second)?)
    }

    fn like_angles(&self, runs: &[&Recording]) -> Result<Option<LikeAngles>> {
        let (mut redrawer, first) = (Redrawer::new()?, Pictures::start(runs[0], &[1], self.display)?.take(1)?);
        let Some(reference) = RotatingReference::new(runs, &first, &mut redrawer)? else { return Ok(None) };
        let actual = rotations_in(&mut redrawer, self.recording, self.last_frame().max(super::FRAMES_FOR_MOTION))?;
        let rotations = Rotations::new(&actual, &rotations_in(&mut redrawer, runs[0], u32::MAX)?);
        Ok(Some(LikeAngles { reference, rotations }))
    }

    /// For when both sides make the very same calls. One frame is drawn, to have a picture.
    fn prove(&self, report: &mut ReportBuilder) -> Result<()> {
        let first = self.frames[0];
        let picture = Pictures::start(self.recording, &[first], self.display)?.take(first)?;
        report.comparison.add(first, 0, picture.clone(), picture);
        for &frame in &self.frames[1..] {
            report.comparison.add_proven(frame, self.recording.survey.frame(frame).size);
        }
        report.note("Both make the same calls with the same data in every frame, so no pixel can differ.".into());
        Ok(())
    }

    fn compare(&self, expected: &mut Expected, report: &mut ReportBuilder) -> Result<()> {
        let (survey, mut comparison) = (&self.recording.survey, Comparison::default());
        let mut pictures = Pictures::start(self.recording, self.frames, self.display)?;
        let mut progress = Progress::new("comparing", self.frames.len());
        for &frame in self.frames {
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
