//! Takes each kind of reference to its comparison, and holds what several have in common.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::recorded::{Comparison, Selection};
use super::screenshot;
use super::sky::{self, SkyChoice};
use crate::capture::frame::observe::Detail;
use crate::capture::frame::player::Player;
use crate::capture::frame::redraw::Redrawer;
use crate::capture::process::{Display, apitrace};
use crate::capture::project;
use crate::capture::recorder::Recorder;
use crate::capture::recording::{self, Recording};
use crate::diagnose::cause::{Cause, Fault};
use crate::diff::reference::Reference;
use crate::host::terminal::say;
use crate::host::{Request, interrupt};
use crate::math::FRAMES_A_TURN;
use crate::report::outcome::{ReportBuilder, Verdict};

/// Enough to tell how a program turns, and to catch most mistakes before a whole turn is recorded.
const FIRST_LOOK: u32 = 12;

pub struct Options {
    pub request: Request,
    /// In order.
    pub frames: Option<Vec<u32>>,
    /// A program or a recording, in place of our own scene.
    pub against: Option<PathBuf>,
    /// Where programs run, in place of each one's project folder.
    pub cwd: Option<PathBuf>,
}

/// What recordings need. The hold is last, so that Ctrl+C waits until the rest is gone.
struct Workshop {
    display: Display,
    scratch: TempDir,
    _hold: interrupt::Hold,
}

pub struct Session<'a> {
    options: &'a Options,
    against: Option<Recording>,
    workshop: OnceCell<Workshop>,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn check_exists(path: &Path) -> Result<()> {
    path.metadata().map(drop).with_context(|| format!("cannot read {}", path.display()))
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let mut session = Self { options, against: None, workshop: OnceCell::new() };
        if let Some(path) = &options.against {
            session.against = Some(session.record_reference(path).context("cannot use the reference")?);
        }
        Ok(session)
    }

    fn workshop(&self) -> Result<&Workshop> {
        if let Some(workshop) = self.workshop.get() {
            return Ok(workshop);
        }
        apitrace()?;
        let (_hold, scratch, display) = (interrupt::hold(), tempfile::tempdir()?, Display::find_or_start()?);
        Ok(self.workshop.get_or_init(|| Workshop { display, scratch, _hold }))
    }

    fn recorder<'p>(&'p self, program: &'p Path, cwd: Option<&Path>) -> Result<Recorder<'p>> {
        check_exists(program)?;
        ensure!(
            !cfg!(target_os = "macos"),
            "apitrace cannot record on macOS. Give `envmap diff` a screenshot of the window instead, or a folder of \
                frames: docs/diff.md has three lines that make your program save them"
        );
        let Workshop { display, scratch, .. } = self.workshop()?;
        let folder = cwd.map_or_else(|| project::working_folder(program), Path::to_owned);
        ensure!(folder.is_dir(), "--cwd {} is not a folder", folder.display());
        let recorder = Recorder::new(program, folder, display, scratch.path())?;
        say(format_args!("recording {} in {}", program.display(), recorder.folder().display()));
        Ok(recorder)
    }

    fn last_frame_given(&self) -> Option<u32> {
        self.options.frames.as_ref()?.last().copied()
    }

    fn record_reference(&self, path: &Path) -> Result<Recording> {
        check_exists(path)?;
        let recording = if recording::is_recording(path) {
            Recording::open(path, self.workshop()?.scratch.path())?
        } else {
            let run = self.recorder(path, None)?.record(self.last_frame_given().unwrap_or(FRAMES_A_TURN))?;
            if let Some(trouble) = run.trouble {
                bail!(trouble);
            }
            run.recording
        };
        let count = recording.survey.frame_count();
        ensure!(
            self.last_frame_given().is_none_or(|last| last <= count),
            "{} has frames 1 to {count} only",
            path.display()
        );
        Ok(recording)
    }

    /// `folders` may hold the reference's own `cubeMap`.
    fn reference(&self, folders: &[&Path], recording: Option<&Recording>) -> Result<(Reference<'_>, SkyChoice)> {
        if let Some(against) = &self.against {
            return Ok((Reference::recorded(against)?, SkyChoice::default()));
        }
        let request = &self.options.request;
        let has_files = request.cube_map.is_some() || folders.iter().any(|folder| folder.join("cubeMap").is_dir());
        let mut loaded = None;
        if let Some(recording) = recording.filter(|_| !has_files && request.scene.needs_cube_map) {
            let capture = Player::new(recording)?.capture(1, Detail::All)?;
            let bindings = capture.draws.into_iter().flat_map(|draw| draw.textures);
            loaded = bindings
                .map(|binding| binding.images)
                .find(|images| images.faces.len() == 6 && images.faces.iter().all(|face| !face.is_empty()));
        }
        sky::open_port(request, folders, loaded.as_deref())
    }

    fn report(&self, actual: &Path, reference: &mut Reference, sky: &SkyChoice) -> ReportBuilder {
        let request = &self.options.request;
        let mut changes = Vec::new();
        for (option, path) in [("--glsl", &request.glsl), ("--model", &request.model)] {
            changes.extend(path.as_ref().map(|path| format!("{option} {}", path.display())));
        }
        changes
            .extend(request.textures.iter().map(|(sampler, file)| format!("--texture {sampler}={}", file.display())));
        changes.extend(request.set.iter().map(|(name, value)| format!("--set {name}={value}")));
        let is_the_books = self.against.is_none() && changes.is_empty() && request.scene.has_backdrop;
        let mut report = ReportBuilder::new(actual, if is_the_books { "the book's" } else { "the reference's" });
        (report.sky, report.renderer) = (sky.description.clone(), reference.renderer());
        report.against = self.options.against.as_ref().map(|path| path.display().to_string());
        if !changes.is_empty() {
            report.note(format!("The reference is not the source's own picture: it has `{}`.", changes.join(" ")));
        }
        if let Some(note) = sky.note {
            report.note(note.into());
        }
        report
    }

    /// The last frame that both sides can have.
    fn last_frame(&self, wanted: u32, report: &mut ReportBuilder) -> u32 {
        let last = self.against.as_ref().map_or(wanted, |against| wanted.min(against.survey.frame_count()));
        if last < wanted {
            report.note(format!("The reference has {last} frames, so later ones could not be checked."));
        }
        last
    }

    pub fn compare_path(&self, path: &Path) -> Result<ReportBuilder> {
        check_exists(path)?;
        let Options { request, frames, .. } = self.options;
        if path.is_dir() || !recording::is_recording(path) {
            let (mut reference, sky) = self.reference(&[path, folder_of(path)], None)?;
            let mut report = self.report(path, &mut reference, &sky);
            let compare = if path.is_dir() { screenshot::compare_folder } else { screenshot::compare_image };
            compare(path, &mut reference, request.size, frames.as_deref(), &mut report)?;
            if report.verdict() == Verdict::Different && !sky.file_flaws.is_empty() {
                report.replace_causes(Cause::new(Fault::FaceFiles(sky.file_flaws), 1));
            }
            return Ok(report);
        }
        let Workshop { display, scratch, .. } = self.workshop()?;
        let recording = &Recording::open(path, scratch.path())?;
        let count = recording.survey.frame_count();
        let cut = if recording.survey.is_cut_short { ": it is cut short" } else { "" };
        ensure!(
            self.last_frame_given().is_none_or(|last| last <= count),
            "{} holds frames 1 to {count} only{cut}",
            path.display()
        );
        let (mut reference, sky) = self.reference(&[folder_of(path)], Some(recording))?;
        let mut report = self.report(path, &mut reference, &sky);
        let frames = frames.clone().unwrap_or_else(|| (1..=self.last_frame(count, &mut report)).collect());
        let (reference, redrawer) = (&mut reference, &mut Redrawer::new()?);
        Comparison { recording, reference, sky: &sky, redrawer, report: &mut report, size: request.size }
            .run(Selection::These(&frames), display)?;
        Ok(report)
    }

    pub fn compare_program(&self, program: &Path) -> Result<ReportBuilder> {
        let mut recorder = self.recorder(program, self.options.cwd.as_deref())?;
        let mut run = recorder.record(FIRST_LOOK.min(self.last_frame_given().unwrap_or(FIRST_LOOK)))?;
        let (mut reference, sky) = self.reference(&[recorder.folder()], Some(&run.recording))?;
        let mut redrawer = Redrawer::new()?;
        loop {
            let mut report = self.report(program, &mut reference, &sky);
            report.folder = Some(recorder.folder().display().to_string());
            let wanted = self.last_frame_given().unwrap_or_else(|| self.last_frame(FRAMES_A_TURN, &mut report));
            let (recording, drawn) = (&run.recording, run.recording.survey.frame_count());
            let given: Vec<u32> =
                self.options.frames.iter().flatten().copied().filter(|&frame| frame <= drawn).collect();
            if self.options.frames.is_none() || !given.is_empty() {
                let selection =
                    if given.is_empty() { Selection::UpTo(wanted.min(drawn)) } else { Selection::These(&given) };
                let (reference, size) = (&mut reference, self.options.request.size);
                Comparison { recording, reference, sky: &sky, redrawer: &mut redrawer, report: &mut report, size }
                    .run(selection, &self.workshop()?.display)?;
            }
            let is_different = report.verdict() == Verdict::Different;
            let exited = format!("{} exited after {drawn} of {wanted} frames", program.display());
            match run.trouble.take() {
                Some(trouble) if !is_different => bail!(trouble),
                Some(trouble) => report.cause(Cause::new(Fault::Stopped(trouble), 1)),
                None if drawn >= wanted => {}
                None if run.has_exited && is_different => report.note(format!("{exited}.")),
                None if run.has_exited => bail!("{exited}. If it is meant to, give --frames 1-{drawn}"),
                None if is_different => {
                    report.note(format!("It was stopped after {drawn} frames, since it differs by then."))
                }
                None => {
                    run = recorder.record(wanted)?;
                    continue;
                }
            }
            return Ok(report);
        }
    }
}
