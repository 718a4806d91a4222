//! Looks for the causes of what a comparison has found. It can fail a program, and never pass one.

use std::collections::HashSet;

use anyhow::Result;
use nalgebra_glm::{Mat3, Vec4};

use super::FRAMES_FOR_MOTION;
use super::recorded::{LikeAngles, Trial};
use super::reference::Reference;
use super::sky::SkyChoice;
use crate::capture::frame::FrameCapture;
use crate::capture::frame::observe::Detail;
use crate::capture::frame::player::Player;
use crate::capture::frame::redraw::Redrawer;
use crate::capture::recording::Recording;
use crate::compare::{Comparison, Exhibit, Verdict};
use crate::diagnose::cause::{Cause, Fault};
use crate::diagnose::experiments::{self, Actual};
use crate::diagnose::faithful::is_faithful;
use crate::diagnose::motion::Motion;
use crate::diagnose::poses::posed;
use crate::diagnose::rotations::{Rotations, rotations_in};
use crate::diagnose::symptoms;
use crate::host::interrupt;
use crate::program::Attribute;
use crate::report::outcome::ReportBuilder;

pub struct Explainer<'a, 'r> {
    pub trial: &'a Trial<'a>,
    pub reference: &'a mut Reference<'r>,
    pub like_angles: Option<&'a LikeAngles>,
    pub sky: &'a SkyChoice,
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

impl Explainer<'_, '_> {
    pub fn add_to(mut self, report: &mut ReportBuilder) -> Result<()> {
        let comparison = std::mem::take(&mut report.comparison);
        let samples = [Some(self.trial.recording), self.reference.recording()]
            .map(|it| it.map_or(1, |it| it.survey.samples_used()));
        if samples[0] != samples[1] {
            report.cause(Cause::new(Fault::Samples { actual: samples[0], expected: samples[1] }, 1));
        }
        if let Some(flaw) = self.sky.flaw.clone() {
            report.cause(Cause::new(Fault::Texture { is_cube: true, flaw }, 1));
        }
        if let Some(motion) = self.like_angles.and_then(|it| it.rotations.actual.unlike_a_clock()) {
            let fault = Fault::Motion { motion, expected_step: None, all_else_matches: None };
            report.cause(Cause { draws: vec!["object".into()], ..Cause::new(fault, 1) });
        }
        if comparison.verdict() != Verdict::Identical
            && let Err(error) = self.experiment(&comparison, report)
        {
            interrupt::check()?;
            report.note(format!("The search for causes failed: {error:#}."));
        }
        if let Some(exhibit) = comparison.exhibits.iter().find(|it| it.verdict == Verdict::Different)
            && !report.has_causes()
        {
            report.cause(Cause::new(Fault::NotFound { unfollowed: Vec::new() }, exhibit.since));
        }
        report.say_whether_all_else_matches();
        report.comparison = comparison;
        Ok(())
    }

    fn experiment(&mut self, comparison: &Comparison, report: &mut ReportBuilder) -> Result<()> {
        let (recording, redrawer) = (self.trial.recording, &mut Redrawer::new()?);
        let followed = if self.like_angles.is_some() { 0 } else { self.trial.last_frame().max(FRAMES_FOR_MOTION) };
        let mut rotations = Rotations::new(
            &rotations_in(redrawer, recording, followed)?,
            &self.reference.rotations(redrawer, followed)?,
        );
        let moves_vertices = rotations.actual.motion() == Some(Motion::Still) && moves_its_vertices(recording)?;
        if moves_vertices {
            rotations.actual.samples.clear();
        }
        let mut exhibits: Vec<&Exhibit> =
            comparison.exhibits.iter().filter(|it| it.verdict != Verdict::Identical).collect();
        exhibits.sort_by_key(|exhibit| exhibit.frame);
        let (mut player, mut patterns) = (Player::new(recording)?, HashSet::new());
        let (mut is_whole, mut only_seems_to_rotate, mut draws) = (false, false, Vec::new());
        for exhibit in exhibits {
            let (frame, size) = (exhibit.frame, exhibit.actual.dimensions());
            if !patterns.insert(recording.survey.frame(frame).digest.pattern) && report.has_causes() {
                continue;
            }
            let capture = FrameCapture { size, ..player.capture(frame, Detail::All)? };
            let reference = match self.like_angles {
                Some(LikeAngles { reference, rotations }) => reference.capture(rotations, frame),
                None => self.reference.capture(frame, size)?,
            };
            if reference.size != size {
                report.cause(Cause::new(Fault::WindowSize { actual: size, expected: reference.size }, exhibit.since));
            }
            let mut unfollowed = capture.unfollowed.clone();
            let mut causes = Vec::new();
            if is_faithful(redrawer, &reference, &exhibit.expected)? {
                let reference = posed(&reference, &Mat3::identity(), size);
                draws = reference.largest().map(|index| experiments::name_of(&reference, index)).into_iter().collect();
                let actual = Actual {
                    frame: exhibit.since,
                    capture: &capture,
                    history: &player.history,
                    is_faithful: is_faithful(redrawer, &capture, &exhibit.actual)?,
                };
                let mut explain = |reference: &FrameCapture| experiments::explain(redrawer, &actual, reference);
                let at_its_angle =
                    rotations.gap(frame).map(|gap| explain(&posed(&reference, &gap, size))).transpose()?;
                let count = at_its_angle.as_ref().map(|explanation| explanation.causes.len());
                let as_it_is = (count != Some(0)).then(|| explain(&reference)).transpose()?;
                // A camera that looks from elsewhere only seems like other motion.
                let as_it_is = as_it_is.filter(|simpler| count.is_none_or(|count| simpler.causes.len() < count));
                only_seems_to_rotate |= count.is_some() && as_it_is.is_some();
                let mut explanation = as_it_is.or(at_its_angle).unwrap_or_default();
                if moves_vertices && explanation.withdraw_placing() {
                    unfollowed.push("vertices that it moves by itself".into());
                }
                is_whole |= explanation.is_whole;
                report.tolerated.extend(explanation.tolerated);
                causes = explanation.causes;
            }
            let shows = |result: &&crate::compare::FrameResult| {
                result.differing_pixels > 0 && rotations.gap(result.frame).is_some()
            };
            if let Some((motion, first)) = rotations.difference().zip(comparison.frames.iter().find(shows))
                && !only_seems_to_rotate
            {
                let fault = Fault::Motion { motion, expected_step: rotations.expected_step(), all_else_matches: None };
                report.cause(Cause { draws: draws.clone(), ..Cause::new(fault, first.frame) });
            }
            for cause in causes {
                report.cause(self.sky.blame_files(cause));
            }
            if exhibit.verdict == Verdict::Different && !report.has_causes() {
                report.cause(Cause::new(Fault::NotFound { unfollowed }, exhibit.since));
                report.note(symptoms::describe(
                    &exhibit.actual,
                    &exhibit.expected,
                    &self.reference.coverage(frame, size)?,
                ));
            }
        }
        if !is_whole
            && report.has_causes()
            && !report.has(|fault| matches!(fault, Fault::Depth(_) | Fault::NotFound { .. }))
        {
            report.note("These causes do not account for the whole difference. Fix them, and compare again.".into());
        }
        Ok(())
    }
}
