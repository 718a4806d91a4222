//! `diff --run`: runs a program as often as its comparison needs.

use std::cell::LazyCell;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, bail, ensure};

use super::against::Against;
use super::real_time::TwoSpeeds;
use super::recorded::{ActualFrames, unknown_resize};
use super::reference::Reference;
use super::session::Session;
use super::sky::{Clues, SkyChoice};
use super::unrecorded::{self, Expected};
use super::{FIRST_LOOK, clock};
use crate::check;
use crate::compare::Verdict;
use crate::diagnose::differences::motion::FRAMES_FOR_MOTION;
use crate::diagnose::rules::stopped;
use crate::math::FRAMES_PER_REVOLUTION;
use crate::record::handover::Stopped;
use crate::record::header::HOW_TO_ADD_IT;
use crate::record::launch::{self, Executable};
use crate::record::process::can_record;
use crate::record::recorder::{Ending, RecordedRun, Recorder, Trouble};
use crate::record::recording::Recording;
use crate::record::recording::follower::SIZE_LIMIT;
use crate::report::outcome::ReportBuilder;
use crate::report::sources::Sources;

impl Session<'_> {
    pub fn compare_program(&self, path: &Path) -> Result<ReportBuilder> {
        let executable = Executable::new(path, self.options.cwd.as_deref())?;
        let mut report = match can_record() {
            true => self.compare_recorded_program(&executable)?,
            false => self.compare_unrecorded_program(&executable)?,
        };
        (report.folder, report.sources) =
            (Some(executable.folder.display().to_string()), Sources::of_program(&executable));
        Ok(report)
    }

    fn compare_unrecorded_program(&self, program: &Executable) -> Result<ReportBuilder> {
        let frames = self.options.frames_up_to(self.options.last_frame_given().unwrap_or(FRAMES_PER_REVOLUTION));
        let clues = Clues { folders: vec![&program.folder], program: Some(&program.path), recording: None };
        let mut port = None;
        let (expected, sky) = match &self.against {
            Some(Against::Unrecorded(reference)) => (Expected::Program(reference), SkyChoice::default()),
            Some(_) => bail!("a recording can be the reference only where apitrace can record; give a program"),
            None => {
                let (reference, sky) = port.insert(self.reference(&clues)?);
                (Expected::Port(reference), sky.clone())
            }
        };
        let mut report = self.new_report(&program.path, &sky)?;
        unrecorded::compare(program, expected, &frames, self.environment, &mut report)?;
        Ok(report)
    }

    /// The error for a program that stopped too soon to be compared, with what is known of why.
    fn failure(program: &Executable, recording: &Recording, trouble: &Trouble) -> anyhow::Error {
        let frames: Vec<u32> = (1..=recording.survey.frame_count()).collect();
        let Some(findings) =
            check::findings(recording, &frames, Some(trouble)).ok().filter(|_| recording.survey.has_context)
        else {
            return trouble.error(&format!(" {}", trouble.printed));
        };
        let mut report = ReportBuilder::new(&program.path, "");
        (report.findings, report.sources) = (findings, Sources::of_program(program));
        let outcome = report.into_findings();
        trouble.error(&format!("\n{}{}", outcome.findings_text(), outcome.notes.join("\n")))
    }

    /// Recording and opening run about as long as each other. GL must stay on this thread.
    fn open_reference_during(
        &self,
        program: &Executable,
        record: impl FnOnce() -> Result<RecordedRun> + Send,
    ) -> Result<(RecordedRun, Reference<'_>, SkyChoice)> {
        thread::scope(|scope| {
            let recorder = scope.spawn(record);
            let mut run = LazyCell::new(|| Some(recorder.join().unwrap_or_else(|panic| resume_unwind(panic))));
            let recording = || Some(&run.as_ref()?.as_ref().ok()?.recording);
            let clues =
                Clues { folders: vec![&program.folder], program: Some(&program.path), recording: Some(&recording) };
            let opened = self.driver().and_then(|_| self.reference(&clues));
            let run = run.take().expect("it is taken only here")?;
            opened.map(|(reference, sky)| (run, reference, sky))
        })
    }

    /// The book's picture is drawn at any size that is guessed, so a viewport that is only too small would pass.
    fn check_resize(program: &Executable, recording: &Recording, last: u32) -> Result<()> {
        let survey = &recording.survey;
        let is_taken = |&frame: &u32| frame <= last && survey.first_guessed_resize().is_some();
        match survey.doubtful_resize.filter(is_taken) {
            Some(frame) if !program.can_resize_its_window() => Err(unknown_resize("the program's", survey, frame)),
            _ => Ok(()),
        }
    }

    /// As `judge`. Given the `recorder`, it also makes sure that a pass is not for want of time on the program's clock.
    fn judge_run(
        &self,
        run: &RecordedRun,
        frames: &[u32],
        recorder: Option<&mut Recorder>,
        (reference, sky): (&mut Reference, &SkyChoice),
        report: &mut ReportBuilder,
    ) -> Result<Option<u32>> {
        let Some(&last) = frames.last() else { return Ok(None) };
        // The book's frames do not follow the clock, so a pass on some that were chosen claims no more.
        let claims_all = self.against.is_some() || self.options.frames.is_none();
        let recorder =
            recorder.filter(|_| claims_all && !run.recording.survey.has_header && run.ending == Ending::Enough);
        let (unsafe_frame, runs) = thread::scope(|scope| {
            // The watch is mostly waiting, so it goes on beside the comparison. A wrong program is spared it.
            let (good_start, on_good_start) = mpsc::channel();
            let watch = scope.spawn(move || match recorder {
                Some(recorder) if on_good_start.recv().is_ok() => TwoSpeeds::record(recorder, last),
                _ => Ok(None),
            });
            let on_good_start = &|| _ = good_start.send(());
            let actual = ActualFrames { recording: &run.recording, frames, may_stop_early: true, on_good_start };
            let judged = self.judge(&actual, reference, sky, report);
            drop(good_start);
            anyhow::Ok((judged?, watch.join().unwrap_or_else(|panic| resume_unwind(panic))?))
        })?;
        if let Some(runs) = runs.filter(|_| report.verdict() != Verdict::Different) {
            ensure!(
                !runs.draw_other_pictures()?,
                "the program matches at first, but what it draws changes with the clock, or by chance. Build it with \
                 envmap.h, which sets the clock: {HOW_TO_ADD_IT}"
            );
        }
        Ok(unsafe_frame)
    }

    /// A first look at a few frames finds most mistakes. Only a program that passes it is compared in all.
    fn compare_recorded_program(&self, program: &Executable) -> Result<ReportBuilder> {
        let (name, whole) = (program.path.display(), self.options.last_frame_given().unwrap_or(FRAMES_PER_REVOLUTION));
        let mut recorder = Recorder::new(program.clone(), self.environment)?;
        let mut last = FIRST_LOOK.min(whole);
        let (mut run, mut reference, sky) =
            self.open_reference_during(program, || recorder.record(last, whole.max(FRAMES_FOR_MOTION)))?;
        loop {
            let mut report = self.new_report(&program.path, &sky)?;
            let mut wanted = self.last_frame(whole, &mut report)?;
            let RecordedRun { recording, trouble, ending } = &run;
            let drawn = recording.survey.frame_count();
            // How many events reach a new window is chance.
            if *ending == Ending::WaitsForEvents && self.against.as_ref().is_some_and(Against::waits_for_events) {
                wanted = wanted.min(drawn.max(1));
            }
            if drawn >= wanted {
                last = wanted;
            }
            let frames = self.options.frames_up_to(last.min(wanted).min(drawn));
            let is_whole = last >= wanted && drawn >= wanted;
            let judged =
                self.judge_run(&run, &frames, is_whole.then_some(&mut recorder), (&mut reference, &sky), &mut report);
            let may_crash_by = match &judged {
                Ok(unsafe_frame) => *unsafe_frame,
                Err(error) => frames.last().copied().filter(|_| error.is::<Stopped>()),
            };
            if let Some(frame) = may_crash_by
                && let Some(crashed) = recorder.run_with_hidden_crash(frame)?
            {
                run = crashed;
                continue;
            }
            judged?;

            let has_stopped_early = frames.last().is_some_and(|&frame| frame > report.comparison.last_frame());
            let compared = if has_stopped_early { report.comparison.last_frame() } else { last.min(wanted).min(drawn) };
            let (is_different, has_more) = (report.verdict() == Verdict::Different, compared < wanted.min(drawn));
            let shortfall = match ending {
                Ending::Enough => None,
                Ending::Exited => Some(format!("{name} exited after {drawn} of {wanted} frames")),
                Ending::WaitsForEvents => Some(format!("{name} {}", launch::waits_after(drawn))),
                Ending::SizeLimit => Some(format!(
                    "the recording of {name} reached its size limit ({SIZE_LIMIT}) after {drawn} of {wanted} frames. \
                     `envmap check` can tell what it sends again in each frame"
                )),
            };
            match trouble {
                Some(trouble) if is_different => stopped::add_to(&mut report.findings, recording, trouble),
                Some(trouble) if !has_more => return Err(Self::failure(program, recording, trouble)),
                None if compared == wanted => {}
                None if is_different && *ending == Ending::Exited && drawn < wanted => {
                    report.note(format!("It exited after {drawn} of {wanted} frames."))
                }
                None if is_different => {
                    report.note(format!("It was stopped after {compared} frames, since it differs by then."))
                }
                None if !has_more && let Some(shortfall) = &shortfall => {
                    bail!("{shortfall}. To compare only those, give --frames 1-{drawn}")
                }
                _ => {
                    if drawn < wanted && trouble.is_none() && shortfall.is_none() {
                        run = recorder.record(wanted, wanted)?;
                    }
                    last = wanted;
                    continue;
                }
            }
            if report.verdict() != Verdict::Different && self.against.is_none() {
                Self::check_resize(program, recording, compared)?;
            }
            if self.is_class && report.verdict() == Verdict::Different && !report.has_mistake() {
                let frames = self.options.frames_up_to(compared);
                report.fails_check = check::findings(recording, &frames, None).is_ok_and(|found| found.has_errors());
            }
            clock::note_values_from_it(&mut report.findings, recording, &mut recorder)?;
            return Ok(report);
        }
    }
}
