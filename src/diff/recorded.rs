//! The verdict on a recording: its picture and the reference's, in every frame.

use std::collections::HashMap;

use anyhow::{Result, anyhow, ensure};
use image::RgbImage;

use super::reference::Reference;
use super::rule_checks::RuleChecks;
use super::{FEWEST_COMPARED, FIRST_LOOK};
use crate::compare::{Comparison, Verdict};
use crate::record::environment::RunEnvironment;
use crate::record::handover::{Handover, Rerun};
use crate::record::header::HOW_TO_ADD_IT;
use crate::record::recording::Recording;
use crate::record::recording::survey::Survey;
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
    /// Called when the first look, or more, has found no difference.
    pub on_good_start: &'a dyn Fn(),
}

/// A hash of each picture that the reference has drawn, by sky, frame and size. A class's identical programs then need
/// it drawn only once.
#[derive(Default)]
pub struct DrawnFrames {
    hashes: HashMap<(u64, u32, (u32, u32)), u64>,
    hasher: ahash::RandomState,
}

/// The pictures that a program with `envmap.h` puts in its own window. It is started when the first is wanted.
pub struct OwnPictures<'a> {
    rerun: &'a Rerun,
    last_frame: u32,
    environment: &'a RunEnvironment,
    handover: Option<Handover>,
}

impl<'a> OwnPictures<'a> {
    pub fn of(recording: &'a Recording, last_frame: u32, environment: &'a RunEnvironment) -> Option<Self> {
        Some(Self { rerun: recording.rerun.as_ref()?, last_frame, environment, handover: None })
    }

    fn picture(&mut self, frame: u32) -> Result<RgbImage> {
        let handover = match &mut self.handover {
            Some(handover) => handover,
            None => self.handover.insert(Handover::start(self.rerun, self.last_frame, self.environment)?),
        };
        handover.picture(frame)
    }
}

pub struct ExpectedFrames<'a, 'r> {
    pub reference: &'a mut Reference<'r>,
    pub own: Option<OwnPictures<'a>>,
    /// It tells the port's sky from any other.
    pub sky: u64,
    /// Only for a class.
    pub drawn: Option<&'a mut DrawnFrames>,
}

impl DrawnFrames {
    fn hash(&self, picture: &RgbImage) -> u64 {
        self.hasher.hash_one((picture.dimensions(), picture.as_raw()))
    }
}

impl ExpectedFrames<'_, '_> {
    fn picture(&mut self, frame: u32, size: (u32, u32)) -> Result<RgbImage> {
        let picture = match &mut self.own {
            // The reference's failure must not be taken for the program's.
            Some(own) => own.picture(frame).map_err(|error| anyhow!("cannot use the reference: {error:#}"))?,
            None => self.reference.real_picture(frame, size)?,
        };
        if let Some(drawn) = &mut self.drawn {
            drawn.hashes.insert((self.sky, frame, size), drawn.hash(&picture));
        }
        Ok(picture)
    }

    /// The reference's picture, which need not be drawn if it is known to be `actual`.
    fn picture_for(&mut self, frame: u32, actual: &RgbImage) -> Result<RgbImage> {
        let key = (self.sky, frame, actual.dimensions());
        match &self.drawn {
            Some(drawn) if drawn.hashes.get(&key) == Some(&drawn.hash(actual)) => Ok(actual.clone()),
            _ => self.picture(frame, actual.dimensions()),
        }
    }

    /// The replay's picture and the expected one. `actual` has been started on the frame.
    fn beside_replay(&mut self, actual: &mut Replayer, frame: u32) -> Result<(RgbImage, RgbImage)> {
        let size = actual.recording.survey.frame(frame).size;
        if self.drawn.as_ref().is_some_and(|drawn| drawn.hashes.contains_key(&(self.sky, frame, size))) {
            let picture = actual.picture(frame)?;
            return self.picture_for(frame, &picture).map(|expected| (picture, expected));
        }
        // The driver works on both frames at once.
        let expected = self.picture(frame, size)?;
        Ok((actual.picture(frame)?, expected))
    }
}

pub fn unknown_resize(whose: &str, survey: &Survey, frame: u32) -> anyhow::Error {
    let (width, height) = survey.frame(frame).size;
    anyhow!(
        "{whose} viewport changes to {width}x{height} in frame {frame}, and a recording does not tell whether the \
         window changed too. With --run, envmap.h tells: {HOW_TO_ADD_IT}"
    )
}

impl<'a> ActualFrames<'a> {
    /// Those that are compared whatever they show.
    pub fn first_frames(&self) -> &'a [u32] {
        &self.frames[..self.frames.partition_point(|&frame| frame <= self.fewest_compared())]
    }

    fn fewest_compared(&self) -> u32 {
        if self.may_stop_early { self.recording.survey.frames_before_settling() + FEWEST_COMPARED } else { u32::MAX }
    }

    pub fn last_frame(&self) -> u32 {
        self.frames[self.frames.len() - 1]
    }

    /// Then no pixel of the replays can differ. A program that can show its own pictures is not taken on trust.
    pub fn makes_the_calls_of(&self, reference: &Recording) -> bool {
        self.recording.rerun.is_none() && self.recording.survey.is_same_as(&reference.survey, self.last_frame())
    }

    /// For when both sides make the very same calls. Only the frames that the rules look at are drawn.
    pub fn prove(&self, actual: &mut Replayer, rules: &mut RuleChecks, report: &mut ReportBuilder) -> Result<()> {
        (self.on_good_start)();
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
        mut own: Option<OwnPictures>,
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
            let is_drawn = rules.look_at(actual, frame, report)?;
            let (actual, expected) = match &mut own {
                Some(own) => {
                    let picture = own.picture(frame)?;
                    expected.picture_for(frame, &picture).map(|expected| (picture, expected))?
                }
                None => {
                    if !is_drawn {
                        actual.draw(frame)?;
                    }
                    expected.beside_replay(actual, frame)?
                }
            };
            progress.advance();
            if frame <= survey.frames_before_settling() && frame != self.last_frame() && actual != expected {
                report.note(format!("Frame {frame} was drawn as the window was being resized, and is not compared."));
            } else {
                comparison.add(frame, survey.frame(frame).digest.variation, actual, expected);
            }
            if frame >= FIRST_LOOK.min(self.last_frame()) && comparison.verdict() != Verdict::Different {
                (self.on_good_start)();
            }
        }
        report.comparison = comparison;
        Ok(())
    }

    /// A recording holds no window size. Where a guess at one is all that tells the two apart, no cause is known.
    pub fn check_guessed_sizes(&self, reference: &Recording) -> Result<()> {
        let (actual, expected) = (&self.recording.survey, &reference.survey);
        let (size, expected_size) = (actual.frame(self.last_frame()).size, expected.frame(self.last_frame()).size);
        for (whose, survey) in [("the program's", actual), ("the reference's", expected)] {
            let Some(frame) = survey.first_guessed_resize().filter(|&it| it <= self.last_frame()) else { continue };
            if size != expected_size {
                return Err(unknown_resize(whose, survey, frame));
            }
        }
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
