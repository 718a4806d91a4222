//! Takes pictures and recordings to their comparison, and holds what several subjects have in common.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::against::{Against, NEEDS_THE_HEADER};
use super::explaining::Explainer;
use super::recorded::{ActualFrames, DrawnFrames, ExpectedFrames, OwnPictures};
use super::reference::Reference;
use super::rule_checks::RuleChecks;
use super::sky::{self, Clues, SkyChoice};
use super::{editions, screenshot};
use crate::compare::Verdict;
use crate::diagnose::findings::Findings;
use crate::host::Request;
use crate::math::FRAMES_PER_REVOLUTION;
use crate::record::environment::RunEnvironment;
use crate::record::recording::Recording;
use crate::replay::replayer::{Painting, Replayer};
use crate::report::outcome::ReportBuilder;
use crate::report::sources::Sources;
use crate::system::context;
use crate::system::context::Offscreen;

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
    pub options: &'a Options,
    pub environment: &'a RunEnvironment,
    pub against: Option<Against<'a>>,
    pub is_class: bool,
    driver: OnceCell<String>,
    drawn: RefCell<DrawnFrames>,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Options {
    pub fn last_frame_given(&self) -> Option<u32> {
        self.frames.as_ref()?.last().copied()
    }

    /// Those given, or else all, as far as `last`.
    pub fn frames_up_to(&self, last: u32) -> Vec<u32> {
        match &self.frames {
            Some(given) => given.iter().copied().filter(|&frame| frame <= last).collect(),
            None => (1..=last).collect(),
        }
    }
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options, is_class: bool, environment: &'a RunEnvironment) -> Result<Self> {
        let frames = options.last_frame_given().unwrap_or(FRAMES_PER_REVOLUTION);
        let against = options.against.as_ref().map(|path| Against::open(path, frames, environment));
        let against = against.transpose().context("cannot use the reference")?;
        Ok(Self { options, environment, against, is_class, drawn: RefCell::default(), driver: OnceCell::new() })
    }

    pub fn reference(&self, clues: &Clues) -> Result<(Reference<'_>, SkyChoice)> {
        match &self.against {
            Some(against) => Ok((
                Reference::recorded(against.recording()?).context("cannot use the reference")?,
                SkyChoice::default(),
            )),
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

    pub fn driver(&self) -> Result<String> {
        if let Some(driver) = self.driver.get() {
            return Ok(driver.clone());
        }
        let _context = Offscreen::new((1, 1), 1)?;
        Ok(self.driver.get_or_init(context::renderer).clone())
    }

    pub fn new_report(&self, subject: &Path, sky: &SkyChoice) -> Result<ReportBuilder> {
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
        report.is_the_books = is_the_books;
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
    pub fn last_frame(&self, available: u32, report: &mut ReportBuilder) -> Result<u32> {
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

    pub fn compare_recording(&self, path: &Path) -> Result<ReportBuilder> {
        let recording = &Recording::open(path, self.environment.scratch.path())?;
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
            &ActualFrames { recording, frames: &frames, may_stop_early: false, on_good_start: &|| () },
            &mut reference,
            &sky,
            &mut report,
        )?;
        Ok(report)
    }

    /// The verdict from the pictures, and then the causes. Gives the first frame with a call that can crash a driver.
    pub fn judge(
        &self,
        frames: &ActualFrames,
        reference: &mut Reference,
        sky: &SkyChoice,
        report: &mut ReportBuilder,
    ) -> Result<Option<u32>> {
        frames.check_size(self.options.request.size)?;
        if let Some(recording) = reference.recording() {
            frames.check_guessed_sizes(recording)?;
        }
        let mut actual = Replayer::new(frames.recording, Painting::Exact, Some(reference.context()))?;
        let mut rules = RuleChecks::new(frames.recording, frames.frames, frames.first_frames());
        if reference.recording().is_some_and(|recording| frames.makes_the_calls_of(recording)) {
            frames.prove(&mut actual, &mut rules, report)?;
        } else {
            let own_pictures = |recording| OwnPictures::of(recording, frames.last_frame(), self.environment);
            let (own, mut drawn) = (reference.recording().and_then(own_pictures), self.drawn.borrow_mut());
            let expected = ExpectedFrames { reference, own, sky: sky.hash, drawn: self.is_class.then_some(&mut drawn) };
            let own = OwnPictures::of(frames.recording, frames.last_frame(), self.environment);
            frames.compare(&mut actual, own, expected, &mut rules, report)?;
        }
        if let Some(against) = &self.against {
            ensure!(!against.varies(frames.recording, &report.comparison)?, NEEDS_THE_HEADER);
        }
        if let Some(frame) = frames.recording.survey.first_guessed_resize().filter(|&it| it <= frames.last_frame()) {
            report.note(format!(
                "The new viewport in frame {frame} was taken to mean that the window was resized. With envmap.h, the \
                 window's size is known."
            ));
        }
        for note in &frames.recording.notes {
            report.note(note.clone());
        }
        let first_unsafe_frame = actual.first_unsafe_frame;
        Explainer { actual: &mut actual, reference, sky }.add_to(rules, report)?;
        Ok(first_unsafe_frame)
    }
}
