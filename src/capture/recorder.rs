//! Records an unmodified program with apitrace, and stops it once it has drawn enough.
//!
//! apitrace holds back about a thousand frames until the program ends, so we cannot watch it count. We run it
//! briefly to learn its pace, and then for as long as the frames should take.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::output::last_words;
use super::process::{Display, POLL, Process, apitrace};
use super::project;
use super::recording::Recording;
use super::recording::survey::Survey;

/// How long a program may take to draw its first frame.
const PATIENCE: Duration = Duration::from_secs(12);
/// How long it first runs, once it seems to have loaded its files.
const GLANCE: Duration = Duration::from_millis(350);
const MESA_CURE: (&str, &str) = ("MESA_GL_VERSION_OVERRIDE", "4.5COMPAT");

pub struct Capture {
    pub recording: Recording,
    /// If it failed or hung: what happened, and what it printed.
    pub trouble: Option<String>,
    /// Whether it ended by itself, and without failing.
    pub has_exited: bool,
}

/// One run of the program.
struct Run {
    survey: Survey,
    /// `None` if we stopped it.
    ended: Option<ExitStatus>,
    output: String,
    read_its_input: bool,
    /// From its start until it seemed to have loaded, and from then until it stopped.
    loading: Duration,
    drawing: Duration,
}

#[derive(Clone, Copy)]
struct Pace {
    loading: Duration,
    a_frame: Duration,
}

impl Pace {
    fn time_for(self, frames: u32) -> Duration {
        self.loading + (self.a_frame * frames).mul_f32(1.1).max(GLANCE)
    }
}

pub struct Recorder<'a> {
    program: &'a Path,
    folder: PathBuf,
    display: &'a Display,
    scratch: PathBuf,
    needs_cure: bool,
    /// From the last run that drew any frame.
    pace: Option<Pace>,
}

impl<'a> Recorder<'a> {
    pub fn new(program: &'a Path, folder: PathBuf, display: &'a Display, scratch: &Path) -> Result<Self> {
        ensure!(
            which::which(std::path::absolute(program)?).is_ok(),
            "{} is not an executable file; --run takes the compiled program, which may be in a build folder",
            program.display()
        );
        let scratch = tempfile::tempdir_in(scratch)?.keep();
        Ok(Self { program, folder, display, scratch, needs_cure: false, pace: None })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn recording_path(&self) -> PathBuf {
        self.scratch.join(if self.needs_cure { "cured.trace" } else { "plain.trace" })
    }

    /// Fails if it draws no frame at all.
    pub fn record(&mut self, frames: u32) -> Result<Capture> {
        let is_first = self.pace.is_none();
        let mut run = self.run_until(frames)?;
        let survey = &run.survey;
        if is_first && cfg!(target_os = "linux") && survey.draws > 0 && survey.got_core && !survey.has_cube_map {
            (self.needs_cure, self.pace) = (true, None);
            let cured = self.run_until(frames)?;
            self.needs_cure = cured.survey.has_cube_map;
            if self.needs_cure {
                run = cured;
            }
        }
        let (name, drawn, words) = (self.program.display(), run.survey.frame_count(), last_words(&run.output));
        let said = if words.is_empty() { "It printed nothing.".into() } else { format!("It printed:\n{words}") };
        if drawn == 0 {
            bail!("{name} {} {said}", self.why_no_frame(&run));
        }
        let trouble = match run.failure() {
            Some(failure) => Some(format!("{name} {failure} after {drawn} frames. {said}")),
            None if drawn >= frames || run.ended.is_some() => None,
            None => Some(format!("{name} stopped drawing after {drawn} of {frames} frames, and seems to hang. {said}")),
        };
        let has_exited = run.ended.is_some() && run.failure().is_none();
        let mut notes = Vec::new();
        if self.needs_cure {
            notes.push(format!(
                "As it stands, the program's window is black here: Mesa gives it a core context, and SOIL2 then \
                 refuses the cube map.\nIt was recorded with `{}={}`. Set that when you run it yourself.",
                MESA_CURE.0, MESA_CURE.1
            ));
        }
        if run.read_its_input {
            notes.push("The program reads standard input. It was given one empty line.".into());
        }
        if !words.is_empty() && trouble.is_none() {
            notes.push(said);
        }
        let recording = Recording { path: self.recording_path(), survey: run.survey, notes };
        Ok(Capture { recording, trouble, has_exited })
    }

    fn why_no_frame(&self, run: &Run) -> String {
        let Survey { draws, blank_swaps, has_context, .. } = run.survey;
        let missing = project::missing_files(self.program, &self.folder);
        let (folder, seconds) = (self.folder.display(), PATIENCE.as_secs());
        let lacks = format!("It names {}, which its working folder ({folder}) lacks.", missing.join(", "));
        let lacks = if missing.is_empty() { String::new() } else { format!(" {lacks}") };
        if let Some(failure) = run.failure() {
            format!("{failure} before it drew a frame.{lacks}")
        } else if draws > 0 {
            format!("made {draws} draw calls and never swapped buffers. Call glfwSwapBuffers after display().")
        } else if blank_swaps > 2 {
            format!("never draws: {blank_swaps} frames hold no glDrawArrays or glDrawElements.")
        } else if run.read_its_input {
            "waits for standard input before it draws. Remove the prompt, or answer it from a script.".into()
        } else if run.ended.is_some() {
            format!("exited before it drew a frame.{lacks}")
        } else if !missing.is_empty() {
            format!(
                "drew no frame in {seconds} seconds.{lacks} The book's shader reader never returns if a file is \
                    missing."
            )
        } else {
            let place = if has_context { "after" } else { "before" };
            format!("drew no frame in {seconds} seconds: it hangs {place} making its OpenGL context.")
        }
    }

    /// Runs it again until it draws enough, ends, or draws no more in far longer.
    fn run_until(&mut self, frames: u32) -> Result<Run> {
        let mut time = self.pace.map(|pace| pace.time_for(frames));
        let mut best: Option<(u32, Duration)> = None;
        loop {
            let run = self.run(frames, time)?;
            let drawn = run.survey.frame_count();
            if drawn > 0 {
                self.pace = Some(Pace { loading: run.loading, a_frame: run.drawing / drawn });
            }
            let never_swaps = drawn == 0 && (run.survey.draws > 200 || run.survey.blank_swaps > 200);
            if drawn >= frames || run.ended.is_some() || never_swaps {
                return Ok(run);
            }
            let (most, took) = *best.insert(best.filter(|best| best.0 >= drawn).unwrap_or((drawn, run.drawing)));
            let far_longer = if most == 0 { PATIENCE } else { run.loading + took * 2 + PATIENCE / 3 };
            if run.loading + run.drawing >= far_longer {
                return Ok(run);
            }
            // A program that hangs after a few frames looks slow, so time is added by steps.
            time = Some(match self.pace.filter(|_| drawn > 0 && took == run.drawing) {
                Some(pace) => pace.time_for(frames).mul_f32(1.2).min(far_longer * 2),
                None => far_longer,
            });
        }
    }

    /// With no `time`, it gets a glance from when its recording stops growing.
    fn run(&self, frames: u32, time: Option<Duration>) -> Result<Run> {
        let path = self.recording_path();
        let _ = fs::remove_file(&path);
        let mut command = self.display.command(&apitrace()?);
        command.arg("trace").arg("--output").arg(&path).current_dir(&self.folder);
        // apitrace 12 and later then hold nothing back for long.
        command.env("FLUSH_EVERY_MS", "100").envs(self.needs_cure.then_some(MESA_CURE));
        #[cfg(target_os = "linux")]
        super::linux::prepare(&mut command, &self.scratch);
        command.arg(std::path::absolute(self.program)?);

        // The program shares our place in this file, which tells whether it has read.
        let mut input = tempfile::tempfile()?;
        input.write_all(b"\n")?;
        input.rewind()?;
        let mut process = Process::spawn_with(command, input.try_clone()?.into(), None)?;

        let started = Instant::now();
        let (mut size, mut size_surveyed, mut loading, mut has_frames) = (None, 0, None, false);
        let ended = loop {
            let ended = process.wait_for(2 * POLL)?;
            let size_now = path.metadata().ok().map(|metadata| metadata.len());
            if size_now != std::mem::replace(&mut size, size_now) {
                loading = if has_frames { loading } else { Some(started.elapsed()) };
            } else if let Some(grown) = size.filter(|&size| size > size_surveyed) {
                size_surveyed = grown;
                let visible = Survey::of(&path).map_or(0, |survey| survey.frame_count());
                has_frames = visible > 0;
                if visible >= frames {
                    break ended;
                }
            }
            let glance = loading.map_or(PATIENCE, |loading| (loading + GLANCE).min(PATIENCE));
            if ended.is_some() || started.elapsed() > time.unwrap_or(glance) {
                break ended;
            }
        };
        let loading = loading.unwrap_or_default();
        let drawing = started.elapsed() - loading;
        process.stop();
        // A program that makes no GL call leaves no file, or only the start of one.
        let has_calls = path.metadata().is_ok_and(|metadata| metadata.len() > 2);
        let survey = has_calls.then(|| Survey::of(&path)).transpose().context("apitrace left a damaged recording")?;
        let (output, read_its_input) = (process.output.text(), input.stream_position()? > 0);
        Ok(Run { survey: survey.unwrap_or_default(), ended, output, read_its_input, loading, drawing })
    }
}

impl Run {
    fn failure(&self) -> Option<String> {
        // apitrace names a signal in its output, even when a launcher hides the status.
        let signals = self.output.split("caught signal ").skip(1).filter_map(|rest| rest.split_whitespace().next());
        let meanings = [("11", "segmentation fault"), ("6", "abort"), ("8", "arithmetic error"), ("4", "trap")];
        for signal in signals {
            if let Some((number, meaning)) = meanings.iter().find(|(number, _)| *number == signal) {
                return Some(format!("crashed with signal {number} ({meaning})"));
            }
        }
        self.ended.filter(|status| !status.success()).map(|status| format!("failed ({status})"))
    }
}
