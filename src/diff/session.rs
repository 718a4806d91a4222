//! Takes each kind of subject to its comparison, and holds what several have in common.

use std::cell::{LazyCell, OnceCell, RefCell};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::against::Against;
use super::explaining::{self, Explainer};
use super::recorded::{DrawnFrames, Trial};
use super::reference::Reference;
use super::sky::{self, Clues, SkyChoice};
use super::unrecorded::{self, Expected};
use super::{FIRST_LOOK, FRAMES_FOR_MOTION, editions, screenshot};
use crate::capture::launch::Executable;
use crate::capture::pictures::Pictures;
use crate::capture::process::{Display, can_record};
use crate::capture::recorder::{Recorder, Take, Trouble};
use crate::capture::recording::Recording;
use crate::capture::recording::replay::ReplayFailure;
use crate::capture::workshop::Workshop;
use crate::check;
use crate::compare::Verdict;
use crate::diagnose::findings::Findings;
use crate::diagnose::rules::stopped;
use crate::host::Request;
use crate::host::context::{self, Offscreen};
use crate::math::FRAMES_A_TURN;
use crate::report::outcome::ReportBuilder;
use crate::report::sources::Sources;

pub struct Options {
    pub request: Request,
    /// Whether the subjects are programs to run, and not recordings or pictures.
    pub runs: bool,
    /// In order.
    pub frames: Option<Vec<u32>>,
    /// A program or a recording, in place of our own scene.
    pub against: Option<PathBuf>,
    /// Where programs run, in place of each one's project folder.
    pub cwd: Option<PathBuf>,
}

pub struct Session<'a> {
    options: &'a Options,
    against: Option<Against<'a>>,
    driver: OnceCell<String>,
    drawn: RefCell<DrawnFrames>,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Options {
    fn last_frame_given(&self) -> Option<u32> {
        self.frames.as_ref()?.last().copied()
    }

    /// Those given, or else all, as far as `last`.
    fn frames_up_to(&self, last: u32) -> Vec<u32> {
        match &self.frames {
            Some(given) => given.iter().copied().filter(|&frame| frame <= last).collect(),
            None => (1..=last).collect(),
        }
    }
}

impl<'a> Session<'a> {
    /// `--against` needs the `workshop`.
    pub fn new(options: &'a Options, workshop: Option<&'a Workshop>) -> Result<Self> {
        let frames = options.last_frame_given().unwrap_or(FRAMES_A_TURN);
        let against =
            options.against.as_ref().zip(workshop).map(|(path, workshop)| Against::open(path, frames, workshop));
        let against = against.transpose().context("cannot use the reference")?;
        Ok(Self { options, against, drawn: RefCell::default(), driver: OnceCell::new() })
    }

    fn reference(&self, clues: &Clues) -> Result<(Reference<'_>, SkyChoice)> {
        match &self.against {
            Some(against) => Ok((Reference::recorded(against.recording()?), SkyChoice::default())),
            None => {
                let (mut port, mut sky) = sky::open_port(&self.options.request, clues)?;
                if let Some(note) = editions::follow(clues, &mut port) {
                    sky.hash ^= ahash::RandomState::with_seed(1).hash_one(&note);
                    sky.notes.push(note);
                }
                Ok((port, sky))
            }
        }
    }

    fn driver(&self) -> Result<String> {
        if let Some(driver) = self.driver.get() {
            return Ok(driver.clone());
        }
        let _context = Offscreen::new((1, 1), 1)?;
        Ok(self.driver.get_or_init(context::renderer).clone())
    }

    fn new_report(&self, subject: &Path, sky: &SkyChoice) -> Result<ReportBuilder> {
        let request = &self.options.request;
        let mut changes = Vec::new();
        for (option, path) in [("--glsl", &request.glsl), ("--model", &request.model)] {
            changes.extend(path.as_ref().map(|path| format!("{option} {}", path.display())));
        }
        changes
            .extend(request.textures.iter().map(|(sampler, file)| format!("--texture {sampler}={}", file.display())));
        changes.extend(request.set.iter().map(|(name, value)| format!("--set {name}={value}")));
        let is_the_books = self.against.is_none() && changes.is_empty() && request.scene.has_backdrop;
        let mut report = ReportBuilder::new(subject, if is_the_books { "the book's" } else { "the reference's" });
        (report.sky, report.is_sky_unchecked) = (sky.description.clone(), sky.is_unchecked);
        report.renderer = self.driver()?;
        report.against = self.options.against.as_ref().map(|path| path.display().to_string());
        if !changes.is_empty() {
            report.note(format!("The reference is not the source's own picture: it has `{}`.", changes.join(" ")));
        }
        for note in &sky.notes {
            report.note(note.clone());
        }
        Ok(report)
    }

    /// The last frame to compare, of a subject that has or can draw `available`.
    fn last_frame(&self, available: u32, report: &mut ReportBuilder) -> Result<u32> {
        let wanted = self.options.last_frame_given().unwrap_or(available);
        let Some(against) = &self.against else { return Ok(wanted) };
        let last = against.last_frame(wanted, self.options.frames.is_some())?;
        if last < wanted {
            report.note(format!("The reference has {last} frames, so later ones could not be checked."));
        }
        Ok(last)
    }

    /// An image, or a folder of frames.
    pub fn compare_pictures(&self, path: &Path) -> Result<ReportBuilder> {
        let Options { request, frames, .. } = self.options;
        let (mut reference, sky) =
            self.reference(&Clues { folders: vec![path, folder_of(path)], ..Clues::default() })?;
        let mut report = self.new_report(path, &sky)?;
        let compare = if path.is_dir() { screenshot::compare_folder } else { screenshot::compare_image };
        compare(path, &mut reference, request.size, frames.as_deref(), &mut report)?;
        if let Some(misnamed) = sky.misnamed_files.filter(|_| report.verdict() == Verdict::Different) {
            report.findings = Findings::default();
            report.findings.add(misnamed);
        }
        Ok(report)
    }

    pub fn compare_recording(&self, path: &Path, workshop: &Workshop) -> Result<ReportBuilder> {
        let recording = &Recording::open(path, workshop.scratch.path())?;
        let count = recording.survey.frame_count();
        let cut = if recording.survey.is_cut_short { ": it is cut short" } else { "" };
        ensure!(
            self.options.last_frame_given().is_none_or(|last| last <= count),
            "{} holds frames 1 to {count} only{cut}",
            path.display()
        );
        let clues = Clues { folders: vec![folder_of(path)], program: None, recording: Some(&|| Some(recording)) };
        let (mut reference, sky) = self.reference(&clues)?;
        let mut report = self.new_report(path, &sky)?;
        report.sources = Sources::of_recording(path);
        let frames = self.options.frames_up_to(self.last_frame(count, &mut report)?);
        self.judge(
            &Trial { recording, frames: &frames, display: &workshop.display, may_stop_early: false },
            &mut reference,
            &sky,
            &mut report,
        )?;
        Ok(report)
    }

    /// The verdict from the pictures, and then the causes. True if the frames were paired by their angles.
    fn judge(
        &self,
        trial: &Trial,
        reference: &mut Reference,
        sky: &SkyChoice,
        report: &mut ReportBuilder,
    ) -> Result<bool> {
        trial.check_size(self.options.request.size)?;
        let is_proven = self.against.as_ref().is_some_and(|against| trial.makes_the_calls_of(against));
        let mut pictures =
            Pictures::start(trial.recording, if is_proven { &trial.frames[..1] } else { trial.frames }, trial.display)?;
        // The replay takes a while to start.
        let checker = explaining::start_checking(trial, report)?;
        let like_angles = match &self.against {
            Some(_) if is_proven => trial.prove(&mut pictures, report).map(|()| None)?,
            Some(against) => trial.with_recording(&mut pictures, against, report)?,
            None => trial
                .with_port(&mut pictures, reference, sky.hash, &mut self.drawn.borrow_mut(), report)
                .map(|()| None)?,
        };
        for note in &trial.recording.notes {
            report.note(note.clone());
        }
        let trial = &trial.up_to(report.comparison.last_frame());
        Explainer { trial, reference, like_angles: like_angles.as_ref(), sky }.add_to(checker, report)?;
        Ok(like_angles.is_some())
    }

    pub fn compare_program(&self, path: &Path, workshop: &Workshop) -> Result<ReportBuilder> {
        let executable = Executable::new(path, self.options.cwd.as_deref())?;
        let mut report = match can_record() {
            true => self.compare_recorded_program(&executable, workshop)?,
            false => self.compare_unrecorded_program(&executable, &workshop.display)?,
        };
        (report.folder, report.sources) =
            (Some(executable.folder.display().to_string()), Sources::of_program(&executable));
        Ok(report)
    }

    fn compare_unrecorded_program(&self, program: &Executable, display: &Display) -> Result<ReportBuilder> {
        let frames = self.options.frames_up_to(self.options.last_frame_given().unwrap_or(FRAMES_A_TURN));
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
        unrecorded::compare(program, expected, &frames, display, &mut report)?;
        Ok(report)
    }

    /// The error for a program that stopped too soon to be compared, with what is known of why.
    fn failure(program: &Executable, recording: &Recording, trouble: &Trouble) -> anyhow::Error {
        let frames: Vec<u32> = (1..=recording.survey.frame_count()).collect();
        let Some(findings) =
            check::findings(recording, &frames, Some(trouble)).ok().filter(|_| recording.survey.has_context)
        else {
            return anyhow!("{} {}", trouble.what, trouble.printed);
        };
        let mut report = ReportBuilder::new(&program.path, "");
        (report.findings, report.sources) = (findings, Sources::of_program(program));
        let outcome = report.into_findings();
        anyhow!("{}\n{}{}", trouble.what, outcome.findings_text(), outcome.notes.join("\n"))
    }

    /// The two take about as long as each other. GL must stay on this thread.
    fn open_reference_during(
        &self,
        program: &Executable,
        record: impl FnOnce() -> Result<Take> + Send,
    ) -> Result<(Take, Reference<'_>, SkyChoice)> {
        thread::scope(|scope| {
            let recorder = scope.spawn(record);
            let mut take = LazyCell::new(|| Some(recorder.join().unwrap_or_else(|panic| resume_unwind(panic))));
            let recording = || Some(&take.as_ref()?.as_ref().ok()?.recording);
            let clues =
                Clues { folders: vec![&program.folder], program: Some(&program.path), recording: Some(&recording) };
            let mut opened = self.driver().and_then(|_| self.reference(&clues));
            if let Ok((reference, _)) = &mut opened {
                // If this fails, so will the search for causes, and that says why.
                let _ = reference.prepare_redrawer();
            }
            let take = take.take().expect("it is taken only here")?;
            opened.map(|(reference, sky)| (take, reference, sky))
        })
    }

    /// A first look at a few frames finds most mistakes. Only a program that passes it is compared in all.
    fn compare_recorded_program(&self, program: &Executable, workshop: &Workshop) -> Result<ReportBuilder> {
        let (name, whole) = (program.path.display(), self.options.last_frame_given().unwrap_or(FRAMES_A_TURN));
        let mut recorder = Recorder::new(program.clone(), workshop)?;
        let mut last = FIRST_LOOK.min(whole);
        let (mut take, mut reference, sky) =
            self.open_reference_during(program, || recorder.record(last, whole.max(FRAMES_FOR_MOTION)))?;
        loop {
            let mut report = self.new_report(&program.path, &sky)?;
            let wanted = self.last_frame(whole, &mut report)?;
            let Take { recording, trouble, has_exited } = &take;
            let drawn = recording.survey.frame_count();
            // Against another program, only the first look tells whether the clock drives this one.
            if drawn >= wanted && (self.against.is_none() || recording.survey.has_header) {
                last = wanted;
            }
            let frames = self.options.frames_up_to(last.min(wanted).min(drawn));
            let trial = Trial { recording, frames: &frames, display: &workshop.display, may_stop_early: true };
            let judged =
                if frames.is_empty() { Ok(false) } else { self.judge(&trial, &mut reference, &sky, &mut report) };
            if let Some(ReplayFailure { frame, .. }) = judged.as_ref().err().and_then(|error| error.downcast_ref())
                && let Some(crashed) = recorder.take_with_hidden_crash(*frame)?
            {
                take = crashed;
                continue;
            }
            let is_by_the_clock = judged?;

            let has_stopped_early = frames.last().is_some_and(|&frame| frame > report.comparison.last_frame());
            let compared = if has_stopped_early { report.comparison.last_frame() } else { last.min(wanted).min(drawn) };
            let (is_different, has_more) = (report.verdict() == Verdict::Different, compared < wanted.min(drawn));
            let exited = format!("{name} exited after {drawn} of {wanted} frames");
            match trouble {
                Some(trouble) if is_different => stopped::add_to(&mut report.findings, recording, trouble),
                Some(trouble) if !has_more => return Err(Self::failure(program, recording, trouble)),
                None if compared == wanted => {}
                None if is_different && *has_exited && drawn < wanted => report.note(format!("{exited}.")),
                None if is_different => {
                    report.note(format!("It was stopped after {compared} frames, since it differs by then."))
                }
                None if *has_exited && !has_more => bail!("{exited}. If it is meant to, give --frames 1-{drawn}"),
                _ => {
                    // What a program does after some seconds shows only if those seconds pass.
                    let needs_real_time = is_by_the_clock && !recording.survey.has_header;
                    if needs_real_time {
                        recorder.draw_for_real();
                    }
                    if needs_real_time || (drawn < wanted && trouble.is_none() && !has_exited) {
                        take = recorder.record(wanted, wanted)?;
                    }
                    last = wanted;
                    continue;
                }
            }
            return Ok(report);
        }
    }
}
