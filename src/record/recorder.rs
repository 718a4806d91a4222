//! Records a program with apitrace, until it has drawn enough.
//!
//! With `envmap.h` the program counts its frames and ends by itself. Without it, we cannot watch it count, since
//! apitrace holds back about a thousand frames. We run it briefly to learn its pace, and then for as long as the frames
//! should take.

use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::environment::RunEnvironment;
use super::header::{self, Message};
use super::launch::{self, Executable, FILLS_MEMORY, MESA_PROFILE_OVERRIDE, PATIENCE, Running};
use super::output::excerpt;
use super::process::{Errors, POLL, apitrace};
use super::project;
use super::recording::Recording;
use super::recording::follower::Follower;
use super::recording::survey::Survey;
use crate::system::terminal::say;

/// How long it first runs, once it seems to have loaded its files.
const GLANCE: Duration = Duration::from_millis(350);

/// Every call but the many that GLFW and GLEW make to find functions and formats.
const BACKTRACED: &str =
    "glA* glB* glC* glDe* glDi* glDr* glE* glF* glGen* glGetU* glL* glM* glN* glP* glR* glS* glT* glU* glV*";

pub struct RecordedRun {
    /// It may hold no frame. There is then `trouble`.
    pub recording: Recording,
    /// If it failed or hung: what happened, and what it printed.
    pub trouble: Option<Trouble>,
    /// Whether it ended by itself, and without failing.
    pub has_exited: bool,
}

pub struct Trouble {
    pub what: String,
    pub printed: String,
}

/// One run of the program.
struct Run {
    path: PathBuf,
    survey: Survey,
    /// `None` if we stopped it.
    ended: Option<ExitStatus>,
    output: String,
    read_its_input: bool,
    pace: Pace,
}

/// From the program's start until it seemed to have loaded, and from then until it stopped.
#[derive(Clone, Copy, Default)]
struct Pace {
    loading: Duration,
    drawing: Duration,
    frames: u32,
}

impl Pace {
    fn time_for(self, frames: u32) -> Duration {
        self.loading + (self.drawing / self.frames * frames).mul_f32(1.1).max(GLANCE)
    }
}

pub struct Recorder<'a> {
    pub executable: Executable,
    environment: &'a RunEnvironment,
    /// Holds its recordings, which go when it does.
    scratch: TempDir,
    may_have_lines: bool,
    overrides_profile: bool,
    /// Mesa can take the calls and draw nothing, which is ten times as fast. The replay draws them.
    skips_drawing: bool,
    pub shifts_clock: bool,
    /// From the last run that drew any frame.
    pace: Option<Pace>,
}

impl<'a> Recorder<'a> {
    pub fn new(executable: Executable, environment: &'a RunEnvironment) -> Result<Self> {
        say(format_args!("recording {} in {}", executable.path.display(), executable.folder.display()));
        let scratch = tempfile::tempdir_in(&environment.scratch)?;
        Ok(Self {
            may_have_lines: !project::is_built_without_lines(&executable.path),
            executable,
            environment,
            scratch,
            overrides_profile: false,
            skips_drawing: true,
            shifts_clock: false,
            pace: None,
        })
    }

    fn draw_for_real(&mut self) {
        if std::mem::take(&mut self.skips_drawing) {
            self.pace = None;
        }
    }

    /// For when a replay has met an unsafe call. A call that crashes the driver may have done no harm while nothing was drawn.
    pub fn run_with_hidden_crash(&mut self, frames: u32) -> Result<Option<RecordedRun>> {
        if !self.skips_drawing {
            return Ok(None);
        }
        self.draw_for_real();
        Ok(Some(self.record(frames, frames)?).filter(|run| run.trouble.is_some()))
    }

    /// Records `wanted` frames if that is quick, and at least `needed`.
    pub fn record(&mut self, needed: u32, wanted: u32) -> Result<RecordedRun> {
        let is_first = self.pace.is_none();
        let mut run = self.run_until(needed, wanted)?;
        // A crash may be the fault of skipping: softpipe cannot do that.
        let has_failed = |run: &Run| launch::failure(run.ended, &run.output).is_some();
        if self.skips_drawing && (run.survey.reads_back || has_failed(&run)) {
            self.draw_for_real();
            run = self.run_until(needed, wanted)?;
        }
        let Survey { wants_cube_map, has_cube_map, .. } = run.survey;
        if is_first && cfg!(target_os = "linux") && run.survey.window.is_core && wants_cube_map && !has_cube_map {
            (self.overrides_profile, self.pace) = (true, None);
            let overridden = self.run_until(needed, wanted)?;
            self.overrides_profile = overridden.survey.has_cube_map;
            if self.overrides_profile {
                run = overridden;
            }
        }
        // What a program swaps before it fails, and before its first draw, is only its empty window.
        if run.survey.draws == 0 && has_failed(&run) {
            run.survey.frames.clear();
        }
        let trouble = self.trouble(&run, needed, wanted);
        let mut notes = Vec::new();
        if self.overrides_profile {
            notes.push(launch::profile_note());
        }
        if run.read_its_input {
            notes.push("The program reads standard input. It was given one empty line.".into());
        }
        if trouble.is_none() && !excerpt(&run.output).is_empty() {
            notes.push(launch::what_it_printed(&run.output));
        }
        let has_exited = run.ended.is_some() && trouble.is_none();
        Ok(RecordedRun { recording: Recording { path: run.path, survey: run.survey, notes }, trouble, has_exited })
    }

    fn trouble(&self, run: &Run, needed: u32, wanted: u32) -> Option<Trouble> {
        let drawn = run.survey.frame_count();
        let promised = if run.survey.has_header { wanted } else { needed };
        let what = match launch::failure(run.ended, &run.output) {
            failure if drawn == 0 => self.why_no_frame(run, failure),
            Some(failure) => format!("{failure} after {}.", launch::frames(drawn)),
            None if drawn >= promised || run.ended.is_some() => return None,
            None => format!("stopped drawing after {drawn} of {wanted} frames, and seems to hang."),
        };
        let what = format!("{} {what}", self.executable.path.display());
        Some(Trouble { what, printed: launch::what_it_printed(&run.output) })
    }

    fn why_no_frame(&self, run: &Run, failure: Option<String>) -> String {
        let Survey { draws, has_context, .. } = run.survey;
        let (missing, folder) = (self.executable.missing_files(), self.executable.folder.display());
        let seconds = (run.pace.loading + run.pace.drawing).as_secs();
        let lacks = format!(" It names {}, which its working folder ({folder}) lacks.", missing.join(", "));
        let lacks = if missing.is_empty() { "" } else { &lacks };
        if let Some(failure) = failure {
            format!("{failure} before it drew a frame.{lacks}")
        } else if draws > 0 {
            format!("made {draws} draw calls and never swapped buffers. Call glfwSwapBuffers after display().")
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
    fn run_until(&mut self, needed: u32, wanted: u32) -> Result<Run> {
        let mut time = self.pace.map(|pace| pace.time_for(needed));
        let mut best: Option<Pace> = None;
        loop {
            let run = self.run(needed, wanted, time)?;
            let Pace { loading, drawing, frames: drawn } = run.pace;
            if drawn > 0 {
                self.pace = Some(run.pace);
            }
            // A swap or two with nothing drawn may be only the empty window of a program that is still loading.
            let enough = if run.survey.draws == 0 { needed.max(3).min(wanted) } else { needed };
            if drawn >= enough || run.ended.is_some() || run.survey.never_swaps() || run.survey.has_header {
                return Ok(run);
            }
            let is_progress = best.is_none_or(|best| drawn > best.frames);
            let best = *best.insert(best.filter(|_| !is_progress).unwrap_or(run.pace));
            let far_longer = match best.frames {
                0 if run.survey.has_context && !run.read_its_input => self.executable.loading_patience(),
                0 => PATIENCE,
                _ => loading + best.drawing * 2 + PATIENCE / 3,
            };
            if loading + drawing >= far_longer {
                return Ok(run);
            }
            // A program that hangs after a few frames looks slow, so time is added by steps.
            time = Some(match drawn > 0 && is_progress {
                true => run.pace.time_for(needed).mul_f32(1.2).min(far_longer * 2),
                false => far_longer,
            });
        }
    }

    fn run(&self, needed: u32, frames: u32, time: Option<Duration>) -> Result<Run> {
        let path = tempfile::tempdir_in(&self.scratch)?.keep().join("program.trace");
        let mut command = self.environment.display()?.command(&apitrace()?);
        command.arg("trace").arg("--output").arg(&path);
        // apitrace 12 and later then hold nothing back for long.
        command.env("FLUSH_EVERY_MS", "100");
        // On Linux, each call then has its file and line.
        command.envs(self.may_have_lines.then_some(("APITRACE_BACKTRACE", BACKTRACED)));
        command.envs(self.overrides_profile.then_some(MESA_PROFILE_OVERRIDE));
        command.envs(self.skips_drawing.then_some(("GALLIUM_NOOP", "1")));
        if self.shifts_clock {
            header::shift_clock(&mut command);
        }
        #[cfg(target_os = "linux")]
        super::linux::prepare(&mut command, self.scratch.path());
        command.arg(std::path::absolute(&self.executable.path)?);

        let (mut running, started) = (self.executable.start(command, frames, Errors::InOrder)?, Instant::now());
        let (follower, mut loading, mut sizes) = (Follower::start(path.clone()), Duration::ZERO, None);
        let ended = match self.wait_by_the_clock(&mut running, &follower, frames, time, &mut loading)? {
            Waited::Ended(status) => status,
            Waited::Counting(first) => {
                sizes = Some(count_frames(&running, first, frames)?);
                running.process.wait_for(PATIENCE / 3)?
            }
        };
        let drawing = started.elapsed() - loading;
        let read_its_input = running.has_read_its_input()?;
        let Running { mut process, messages, .. } = running;
        drop(messages);
        // apitrace writes its last block as it is asked to end, and then spends long on a stack dump.
        let enough = (follower.frame_count() + 1).clamp(needed.min(frames), frames);
        process.stop_sooner_if(|| follower.frame_count() >= enough);
        let mut survey = follower.finish().context("apitrace left a damaged recording")?;
        if let Some(sizes) = sizes {
            survey.take_sizes_from_header(&sizes);
        }
        let pace = Pace { loading, drawing, frames: survey.frame_count() };
        Ok(Run { path, survey, ended, output: process.output.text(), read_its_input, pace })
    }

    /// With no `time`, the program gets a glance from when its recording stops growing, which ends `loading`.
    fn wait_by_the_clock(
        &self,
        running: &mut Running,
        recording: &Follower,
        frames: u32,
        mut time: Option<Duration>,
        loading: &mut Duration,
    ) -> Result<Waited> {
        let (started, mut next_look_at_memory) = (Instant::now(), Duration::from_secs(2));
        let (mut size, mut has_header) = (None, false);
        loop {
            let ended = running.process.wait_for(POLL)?;
            let has_enough = recording.frame_count() >= frames || recording.never_swaps();
            // What a program says last may come just after its end is seen, or its frames are.
            let may_say_more = ended.is_some() || (has_header && has_enough);
            while let Some(message) =
                running.messages.next_within(if may_say_more { 10 * POLL } else { Duration::ZERO })?
            {
                match message {
                    Message::Frame(first) => return Ok(Waited::Counting(first.size)),
                    Message::Started => (has_header, time) = (true, Some(self.executable.loading_patience())),
                }
            }
            let has_frames = recording.frame_count() > 0;
            if !has_frames && started.elapsed() > next_look_at_memory {
                next_look_at_memory += Duration::from_secs(1);
                ensure!(!running.process.is_filling_memory(), "{} {FILLS_MEMORY}", self.executable.path.display());
            }
            let size_now = recording.size();
            if size_now != std::mem::replace(&mut size, size_now) && !has_frames {
                *loading = started.elapsed();
            }
            let glance = if size.is_some() { (*loading + GLANCE).min(PATIENCE) } else { PATIENCE };
            if has_enough || ended.is_some() || started.elapsed() > time.unwrap_or(glance) {
                return Ok(Waited::Ended(ended));
            }
        }
    }
}

enum Waited {
    /// `None` if it is still running.
    Ended(Option<ExitStatus>),
    /// The header has told of a first frame, of this size.
    Counting((u32, u32)),
}

/// The window's size in each frame that the header tells of.
fn count_frames(running: &Running, first: (u32, u32), frames: u32) -> Result<Vec<(u32, u32)>> {
    let mut sizes = vec![first];
    while sizes.len() < frames as usize
        && let Some(Message::Frame(frame)) = running.messages.next_within(PATIENCE)?
    {
        sizes.push(frame.size);
    }
    Ok(sizes)
}
