//! Looks for the causes of what a comparison has found. It can fail a program, and never pass one.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use anyhow::{Result, anyhow};
use nalgebra_glm::Mat3;

use super::FRAMES_FOR_MOTION;
use super::recorded::{LikeAngles, Trial};
use super::reference::Reference;
use super::sky::SkyChoice;
use crate::compare::{Comparison, Exhibit, Verdict};
use crate::diagnose::differences::{motion, not_found, window};
use crate::diagnose::experiments::{self, Actual, Explanation};
use crate::diagnose::faithful::is_faithful;
use crate::diagnose::findings::Findings;
use crate::diagnose::motion::Motion;
use crate::diagnose::poses::posed;
use crate::diagnose::rotations::{Rotations, moves_its_vertices, rotations_in};
use crate::diagnose::rules::{Checked, Checker, Examined};
use crate::diagnose::seen::{Seen, name_among};
use crate::diagnose::symptoms;
use crate::record::recording::Recording;
use crate::replay::FrameCapture;
use crate::replay::history::History;
use crate::replay::observe::Detail;
use crate::replay::player::Player;
use crate::replay::redraw::Redrawer;
use crate::report::outcome::ReportBuilder;
use crate::system::interrupt;

pub struct Explainer<'a, 'r> {
    pub trial: &'a Trial<'a>,
    pub reference: &'a mut Reference<'r>,
    pub like_angles: Option<&'a LikeAngles>,
    pub sky: &'a SkyChoice,
}

/// What the experiments on one frame after another have in common.
struct Laboratory<'a> {
    redrawer: Redrawer,
    frames: Frames<'a>,
    rotations: Rotations,
    moves_vertices: bool,
    /// The first frame whose pixels differ while its angle does.
    first_astray: Option<u32>,
    /// A camera that looks from elsewhere only seems like other motion.
    only_seems_astray: bool,
    is_whole: bool,
    unfollowed: Vec<String>,
}

/// The actual frames in full detail. Those that the rules have not looked at are played when they are asked for.
struct Frames<'a> {
    recording: &'a Recording,
    examined: Vec<Examined>,
    player: Option<Player<'a>>,
}

impl Frames<'_> {
    fn get(&mut self, frame: u32) -> Result<(FrameCapture, &History)> {
        if let Some(known) = self.examined.iter().find(|known| known.number == frame) {
            return Ok((known.capture.clone(), &known.history));
        }
        let player = match &mut self.player {
            Some(player) => player,
            unmade => unmade.insert(Player::new(self.recording)?),
        };
        Ok((player.capture(frame, Detail::All)?, &player.history))
    }
}

/// A search that fails, even by a panic, loses its findings and nothing else.
fn or_note<T: Default>(
    what: &str,
    report: &mut ReportBuilder,
    search: impl FnOnce(&mut ReportBuilder) -> Result<T>,
) -> Result<T> {
    let result = catch_unwind(AssertUnwindSafe(|| search(report))).unwrap_or_else(|_| Err(anyhow!("envmap has a bug")));
    interrupt::check()?;
    Ok(result.inspect_err(|error| report.note(format!("{what}: {error:#}."))).unwrap_or_default())
}

const UNCHECKED: &str = "It could not be checked for mistakes";

/// Starts on the mistakes that need no reference, in the frames that are sure to be compared.
pub fn start_checking<'a>(trial: &Trial<'a>, report: &mut ReportBuilder) -> Result<Option<Checker<'a>>> {
    or_note(UNCHECKED, report, |_| Checker::new(trial.recording, Detail::All)?.look_at(trial.first_frames()).map(Some))
}

impl<'a> Explainer<'a, '_> {
    pub fn add_to(mut self, checker: Option<Checker>, report: &mut ReportBuilder) -> Result<()> {
        let comparison = std::mem::take(&mut report.comparison);
        thread::scope(|scope| {
            // The report will need it, and the search leaves the other cores idle.
            scope.spawn(|| comparison.worst().map(Exhibit::flip));
            self.explain(&comparison, checker, report)
        })?;
        report.comparison = comparison;
        Ok(())
    }

    fn explain(&mut self, comparison: &Comparison, checker: Option<Checker>, report: &mut ReportBuilder) -> Result<()> {
        let is_different = comparison.verdict() == Verdict::Different;
        let check = |_: &mut ReportBuilder| {
            checker.map_or(Ok(Checked::default()), |checker| Ok(checker.look_at(self.trial.frames)?.finish()))
        };
        let Checked { mut findings, effects, frames: examined } = or_note(UNCHECKED, report, check)?;
        // Where the pictures pass, only an experiment can show that a mistake moves a pixel.
        if !is_different {
            findings.make_all_warnings();
        }
        report.findings = findings;
        self.add_what_no_picture_shows(report);
        let mut unfollowed = Vec::new();
        if comparison.verdict() != Verdict::Identical {
            unfollowed = or_note("The search for causes failed", report, |report| {
                self.experiment(comparison, examined, report)
            })?;
        }
        report.findings.extend(effects.into_iter().map(|effect| {
            let is_error = effect.is_error() && is_different;
            effect.error_if(is_error)
        }));
        if let Some(exhibit) = comparison.exhibits.iter().find(|it| it.verdict == Verdict::Different) {
            self.account_for(exhibit, &unfollowed, report);
        }
        motion::say_whether_all_else_matches(&mut report.findings);
        Ok(())
    }

    fn add_what_no_picture_shows(&self, report: &mut ReportBuilder) {
        let expected_samples = self.reference.recording().map_or(1, |it| it.survey.samples_used());
        report.findings.extend(window::samples(
            self.trial.recording.survey.samples_used(),
            expected_samples,
            report.whose,
        ));
        report.findings.extend(self.sky.flaw.clone());
        let astray = self.like_angles.and_then(|it| it.rotations.actual.unlike_a_clock());
        report.findings.extend(astray.map(|motion| motion::finding(motion, None, "object", report.whose)));
    }

    /// Sees to it that a difference has at least one error.
    fn account_for(&mut self, exhibit: &Exhibit, unfollowed: &[String], report: &mut ReportBuilder) {
        let (frame, size) = (exhibit.since, exhibit.actual.dimensions());
        if size != exhibit.expected.dimensions() {
            return report.findings.add(window::size(size, exhibit.expected.dimensions(), report.whose, frame));
        }
        if report.findings.has_errors() {
            return;
        }
        let histories = [Some(self.trial.recording), self.reference.recording()].map(|recording| {
            let mut player = Player::new(recording?).ok()?;
            player.capture(frame, Detail::Placement).ok()?;
            Some(std::mem::take(&mut player.history))
        });
        let by_calls = histories[0].as_ref().zip(histories[1].as_ref());
        let by_calls =
            by_calls.and_then(|(actual, expected)| not_found::differing_call(actual, expected, frame, report.whose));
        report.findings.add(by_calls.unwrap_or_else(|| {
            let coverage = self.reference.coverage(exhibit.frame, size).unwrap_or_default();
            not_found::finding(frame, unfollowed, symptoms::describe(&exhibit.actual, &exhibit.expected, &coverage))
        }));
    }

    /// Gives what the experiments could not follow.
    fn experiment(
        &mut self,
        comparison: &Comparison,
        examined: Vec<Examined>,
        report: &mut ReportBuilder,
    ) -> Result<Vec<String>> {
        let (survey, mut laboratory) = (&self.trial.recording.survey, self.laboratory(comparison, examined)?);
        let mut exhibits: Vec<&Exhibit> =
            comparison.exhibits.iter().filter(|it| it.verdict != Verdict::Identical).collect();
        exhibits.sort_by_key(|exhibit| exhibit.frame);
        let mut patterns = HashSet::new();
        for exhibit in exhibits {
            // Once a program is known to be wrong, only other calls can show another mistake.
            if patterns.insert(survey.frame(exhibit.frame).digest.pattern) || !report.findings.has_errors() {
                self.examine(exhibit, &mut laboratory, report)?;
            }
        }
        // What is left from earlier frames is beyond a redraw of one.
        if !laboratory.is_whole && report.findings.errors().any(|finding| !finding.is_mistake && finding.id != "depth")
        {
            report.note("These causes do not account for the whole difference. Fix them, and compare again.".into());
        }
        Ok(laboratory.unfollowed)
    }

    fn laboratory(&mut self, comparison: &Comparison, examined: Vec<Examined>) -> Result<Laboratory<'a>> {
        let (recording, mut redrawer) = (self.trial.recording, self.reference.take_redrawer()?);
        let last = if self.like_angles.is_some() { 0 } else { self.trial.last_frame().max(FRAMES_FOR_MOTION) };
        let actual = rotations_in(&mut redrawer, recording, last)?;
        let mut rotations = Rotations::new(&actual, &self.reference.rotations(&mut redrawer, last)?);
        let moves_vertices = rotations.actual.motion() == Some(Motion::Still) && moves_its_vertices(recording)?;
        if moves_vertices {
            rotations.actual.samples.clear();
        }
        let mut differing = comparison.frames.iter().filter(|it| it.differing_pixels > 0).map(|it| it.frame);
        Ok(Laboratory {
            redrawer,
            frames: Frames { recording, examined, player: None },
            first_astray: differing.find(|&frame| rotations.gap(frame).is_some()),
            rotations,
            moves_vertices,
            only_seems_astray: false,
            is_whole: false,
            unfollowed: if moves_vertices { vec!["vertices that it moves by itself".into()] } else { Vec::new() },
        })
    }

    fn examine(&mut self, exhibit: &Exhibit, laboratory: &mut Laboratory, report: &mut ReportBuilder) -> Result<()> {
        let Laboratory { redrawer, frames, rotations, .. } = laboratory;
        let (frame, size, whose) = (exhibit.frame, exhibit.actual.dimensions(), report.whose);
        let (mut capture, history) = frames.get(frame)?;
        capture.size = size;
        let reference = match self.like_angles {
            Some(LikeAngles { reference, rotations }) => reference.capture(rotations, frame),
            None => self.reference.capture(frame, size)?,
        };
        for what in capture.unfollowed.iter().chain(&reference.unfollowed) {
            if !laboratory.unfollowed.contains(what) {
                laboratory.unfollowed.push(what.clone());
            }
        }
        if !is_faithful(redrawer, &reference, &exhibit.expected)? {
            return Ok(());
        }
        let actual = Actual {
            frame: exhibit.since,
            capture: &capture,
            history,
            is_faithful: is_faithful(redrawer, &capture, &exhibit.actual)?,
            moves_vertices: laboratory.moves_vertices,
        };
        let mut explain =
            |rotation: &Mat3| experiments::explain(redrawer, &actual, &posed(&reference, rotation, size), whose);
        let at_its_angle = rotations.gap(frame).map(|gap| explain(&gap)).transpose()?;
        let count = at_its_angle.as_ref().map(mistakes_in);
        let as_it_is = (count != Some(0)).then(|| explain(&Mat3::identity())).transpose()?;
        // A normal matrix that fits only the reference's angle shows that the angle is not what is wrong.
        let blames_normals = at_its_angle.iter().flat_map(|it| &it.findings).any(|it| it.id == "matrix-normal");
        // An angle that is always off by the same amount may be part of another mistake in the same matrix.
        let is_shifted = matches!(rotations.difference(), Some(Motion::Shifted { .. }));
        let allowance = usize::from(blames_normals || is_shifted);
        let as_it_is = as_it_is.filter(|it| count.is_none_or(|count| mistakes_in(it) < count + allowance));
        laboratory.only_seems_astray |= count.is_some() && as_it_is.is_some();
        let explanation = as_it_is.or(at_its_angle).unwrap_or_default();

        let is_astray = laboratory.first_astray.is_some() && !laboratory.only_seems_astray;
        if let (true, Some(motion), Some(own), Some(expected)) =
            (is_astray, rotations.difference(), capture.largest(), reference.largest())
        {
            let seen = Seen::new(&capture.draws[own], history, frame, name_among(&reference, expected));
            report.findings.add(motion::at_its_matrix(
                motion::finding(motion, rotations.expected_step(), &seen.name, whose),
                &seen,
            ));
        }
        laboratory.is_whole |= explanation.is_whole;
        report.tolerated.extend(explanation.tolerated);
        report.findings.extend(explanation.findings.into_iter().map(|finding| self.sky.blame_files(finding)));
        Ok(())
    }
}

fn mistakes_in(explanation: &Explanation) -> usize {
    let mut merged = Findings::default();
    merged.extend(explanation.findings.iter().cloned());
    merged.errors().count()
}
