//! Looks for the causes of what a comparison has found. It can fail a program, and never pass one.

use std::collections::HashSet;
use std::thread;

use anyhow::{Result, ensure};

use super::reference::Reference;
use super::rule_checks::{RuleChecks, or_note};
use super::sky::SkyChoice;
use crate::compare::{Comparison, Exhibit, Verdict};
use crate::diagnose::causes::CauseSearch;
use crate::diagnose::differences::{motion, not_found, other_scene, window};
use crate::diagnose::finding::Finding;
use crate::diagnose::rules::Checked;
use crate::diagnose::symptoms;
use crate::replay::observer::Detail;
use crate::replay::replayer::Replayer;
use crate::report::outcome::ReportBuilder;

pub struct Explainer<'a, 'r, 's> {
    pub actual: &'a mut Replayer<'s>,
    pub reference: &'a mut Reference<'r>,
    pub sky: &'a SkyChoice,
}

impl Explainer<'_, '_, '_> {
    pub fn add_to(mut self, rules: RuleChecks, report: &mut ReportBuilder) -> Result<()> {
        let comparison = std::mem::take(&mut report.comparison);
        thread::scope(|scope| {
            // The report will need it, and the search leaves the other cores idle.
            scope.spawn(|| comparison.worst().map(Exhibit::flip));
            self.explain(&comparison, rules.finish(), report)
        })?;
        report.comparison = comparison;
        Ok(())
    }

    fn explain(&mut self, comparison: &Comparison, checked: Checked, report: &mut ReportBuilder) -> Result<()> {
        let different = comparison.exhibits.iter().find(|it| it.verdict == Verdict::Different);
        let samples = self.samples(report);
        let mismatch = different.and_then(|exhibit| self.why_not_comparable(exhibit, report));
        let is_comparable = mismatch.is_none() && (samples.is_none() || different.is_none());
        report.findings = checked.findings;
        let mut is_whole = false;
        if comparison.verdict() != Verdict::Identical && is_comparable {
            let search = |report: &mut ReportBuilder| self.search(comparison, report);
            is_whole = or_note("The search for causes failed", report, search)?.unwrap_or(false);
        }
        // An error is what must be fixed to get the reference's picture. Where that is known, the rest are warnings.
        let is_settled = different.is_none() || (is_whole && report.findings.errors().any(|it| it.is_proved));
        if is_settled {
            report.findings.keep_only_proved_errors();
        }
        for effect in checked.effects {
            // The causes explain why a draw shows nothing, but a call that GL refuses is still worth a warning.
            let is_refused_call = effect.guilty_call().is_some_and(|it| it.is_refused() && !it.call.is_draw());
            if !is_settled || different.is_none() || is_refused_call {
                let is_error = effect.is_error() && !is_settled;
                report.findings.add(effect.error_if(is_error));
            }
        }
        if !is_whole && report.findings.errors().any(|finding| finding.is_proved) {
            report.note("These causes do not explain the whole difference. Fix them, and compare again.".into());
        }
        report.findings.extend([mismatch, samples, self.sky.flaw.clone()].into_iter().flatten());
        self.compare_draw_buffers(report)?;
        if let Some(exhibit) = different.filter(|_| !report.findings.has_errors()) {
            let coverage = self.reference.coverage(exhibit.frame, exhibit.actual.dimensions()).unwrap_or_default();
            let symptom = symptoms::describe(&exhibit.actual, &exhibit.expected, &coverage);
            report.findings.add(not_found::finding(exhibit.since, symptom));
        }
        motion::say_whether_all_else_matches(&mut report.findings);
        Ok(())
    }

    /// A difference that no override of a draw could remove.
    fn why_not_comparable(&mut self, exhibit: &Exhibit, report: &ReportBuilder) -> Option<Finding> {
        let (size, expected) = (exhibit.actual.dimensions(), exhibit.expected.dimensions());
        if size != expected {
            return Some(window::size(size, expected, report.whose, exhibit.since));
        }
        let is_the_books = self.reference.torus_settings().is_some() && report.is_the_books;
        self.actual.held_frame().filter(|_| is_the_books).and_then(|it| other_scene::finding(it))
    }

    fn samples(&self, report: &ReportBuilder) -> Option<Finding> {
        let expected = self.reference.recording().map_or(1, |it| it.survey.samples_used());
        window::samples(self.actual.recording.survey.samples_used(), expected, report.whose)
    }

    /// A replay has one buffer for the window's front and back, so no picture shows this difference.
    fn compare_draw_buffers(&mut self, report: &mut ReportBuilder) -> Result<()> {
        let expected = self.reference.recording().is_some_and(|it| it.survey.draws_to_front);
        match (self.actual.recording.survey.draws_to_front, expected) {
            (false, false) => {}
            (true, true) => {
                report.note("Both draw into the front buffer, so that buffer's pictures were compared.".into())
            }
            (false, true) => report.findings.add(window::front_buffer_in_the_reference()),
            (true, false) => {
                let state =
                    self.actual.held_frame().cloned().map_or_else(|| self.actual.observe(1, Detail::Values), Ok)?;
                report.findings.add(window::front_buffer(state.history.all(), report.whose));
            }
        }
        Ok(())
    }

    /// True if the causes account for every frame that was searched.
    fn search(&mut self, comparison: &Comparison, report: &mut ReportBuilder) -> Result<bool> {
        let survey = &self.actual.recording.survey;
        let is_fixed_function = self.reference.recording().is_some_and(|it| it.survey.uses_fixed_function);
        ensure!(!survey.uses_fixed_function && !is_fixed_function, "it draws without shaders");
        let (mut patterns, mut is_whole) = (HashSet::new(), true);
        for frame in self.frames_to_search(comparison) {
            // Once a program is known to be wrong, only other calls can show another mistake.
            let is_known_wrong = report.findings.errors().any(|finding| finding.is_proved);
            let is_new = patterns.insert(survey.frame(frame).digest.pattern);
            let result = comparison.frames.iter().find(|it| it.frame == frame).expect("it was compared");
            let is_worth_it = match is_known_wrong {
                true => is_new && result.verdict == Verdict::Different && frame > 1,
                false => is_new || result.verdict == Verdict::Different || result.largest_step > 1,
            };
            if is_worth_it {
                let earlier = comparison.frames.iter().rev().skip_while(|it| it.frame > frame);
                let since = earlier.take_while(|it| it.differing_pixels > 0).last().map_or(frame, |it| it.frame);
                is_whole &= self.search_frame(frame, since, report)?;
                // What the first frame draws into textures shows in every later one.
                patterns.extend(survey.frames.get(1).filter(|_| frame == 1).map(|second| second.digest.pattern));
            }
        }
        Ok(is_whole)
    }

    /// One for each exhibit that is not identical, in the order in which they are likely to tell most.
    fn frames_to_search(&self, comparison: &Comparison) -> Vec<u32> {
        let survey = &self.actual.recording.survey;
        let differs =
            |frame: u32| comparison.frames.iter().any(|it| (it.frame, it.verdict) == (frame, Verdict::Different));
        // The frame that is held costs least, and stands for any other that is wrong and makes the same calls.
        let held = self.actual.held_frame().map(|it| it.number).filter(|&held| differs(held));
        let variation = |frame: u32| survey.frame(frame).digest.variation;
        let cheapest =
            |frame: u32| held.filter(|&held| differs(frame) && variation(held) == variation(frame)).unwrap_or(frame);
        let exhibits = comparison.exhibits.iter().filter(|it| it.verdict != Verdict::Identical);
        let mut frames: Vec<u32> = exhibits.map(|it| cheapest(it.frame)).chain(differs(1).then_some(1)).collect();
        // The first frame comes last, unless it also draws into textures that the later ones read.
        let draws_textures = survey.frames.get(1).is_some_and(|second| survey.frame(1).draws > second.draws);
        let comes_first = if draws_textures && differs(1) { Some(1) } else { held };
        frames.sort_by_key(|&frame| (Some(frame) != comes_first, !differs(frame), frame == 1, frame));
        frames.dedup();
        frames
    }

    fn search_frame(&mut self, frame: u32, since: u32, report: &mut ReportBuilder) -> Result<bool> {
        if self.actual.held_frame().is_none_or(|held| held.number != frame) {
            self.actual.observe(frame, Detail::State)?;
        }
        let recorded = self.actual.recording.survey.frame(frame);
        let joins = self.reference.recording().is_none_or(|it| it.survey.frame(frame).draws != recorded.draws);
        let expected = self.reference.observe(frame, recorded.size, joins)?;
        let explanation = CauseSearch {
            replayer: self.actual,
            expected: &expected,
            joins,
            whose: report.whose,
            known: &report.findings,
        }
        .explain()?;
        report.tolerated.extend(explanation.tolerated);
        for mut finding in explanation.findings {
            finding.frames.0 = finding.frames.0.min(since);
            report.findings.add(self.sky.blame_files(finding));
        }
        Ok(explanation.is_whole)
    }
}
