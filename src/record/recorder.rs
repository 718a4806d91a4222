//! Records a program with apitrace, until it has drawn enough.
//!
//! With `envmap.h` the program counts its frames and ends by itself. Without it, we cannot watch it count, since
//! apitrace holds back about a thousand frames. We run it briefly to learn its pace, and then for as long as the frames
//! should take.

use std::time::Duration;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::environment::RunEnvironment;
use super::handover::{Rerun, Stopped};
use super::header::{HOW_TO_ADD_IT, MOST_BLANK_SWAPS, Requests};
use super::launch::{self, Executable, MESA_PROFILE_OVERRIDE, PATIENCE};
use super::output::excerpt;
use super::process::apitrace;
use super::project;
use super::recording::follower::SIZE_LIMIT;
use super::recording::survey::Survey;
use super::recording::{NO_GL_CALLS, Recording};
use super::run::{End, GLANCE, Pace, Plan, Run};
use crate::system::terminal::{plural, say};

/// Every call but the many that GLFW and GLEW make to find functions and formats.
const BACKTRACED: &str =
    "glA* glB* glC* glDe* glDi* glDr* glE* glF* glGen* glGetU* glL* glM* glN* glP* glR* glS* glT* glU* glV*";
const FRAMES_A_SECOND: u32 = 60;

pub struct RecordedRun {
    /// It may hold no frame. There is then `trouble`.
    pub recording: Recording,
    /// If it failed or hung: what happened, and what it printed.
    pub trouble: Option<Trouble>,
    pub ending: Ending,
}

/// Why a run that had no trouble has no more frames. After any but the first, it may have fewer than were needed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Enough,
    Exited,
    /// It draws again only when a key is pressed, or the like.
    WaitsForEvents,
    SizeLimit,
}

pub struct Trouble {
    pub what: String,
    pub printed: String,
}

impl Trouble {
    /// The error for a run that can get no verdict. `details` follow what happened.
    pub fn error(&self, details: &str) -> anyhow::Error {
        Stopped { message: format!("{}{details}", self.what), is_a_mistake: true, waits_for_events: false }.into()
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
    /// Whether the header has counted frames, and how many swaps it is to leave out.
    has_header: bool,
    blank_swaps: u32,
    /// Where the header does not see the swaps, its clock would stand still.
    ignores_header: bool,
    /// From the last run that drew any frame.
    pace: Option<Pace>,
}

/// A run that another replaces gives its disk space back.
fn discard(run: Run) {
    let _ = std::fs::remove_file(run.path);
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
            has_header: false,
            blank_swaps: 0,
            ignores_header: false,
            pace: None,
        })
    }

    fn draw_for_real(&mut self) {
        if std::mem::take(&mut self.skips_drawing) {
            self.pace = None;
        }
    }

    /// A call that crashes the driver may have done no harm while nothing was drawn.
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
        while self.adapt_to(&run) {
            discard(run);
            run = self.run_until(needed, wanted)?;
        }
        let Survey { wants_cube_map, has_cube_map, .. } = run.survey;
        if is_first && cfg!(target_os = "linux") && run.survey.window.is_core && wants_cube_map && !has_cube_map {
            (self.overrides_profile, self.pace) = (true, None);
            let overridden = self.run_until(needed, wanted)?;
            self.overrides_profile = overridden.survey.has_cube_map;
            discard(if self.overrides_profile { std::mem::replace(&mut run, overridden) } else { overridden });
        }
        self.conclude(run, needed, wanted)
    }

    /// For after `record`: runs the program again, until this many seconds of its clock have passed. Without the header
    /// they are real seconds, and the program is paused for most of them where the system allows.
    pub fn record_seconds(&mut self, seconds: u32) -> Result<RecordedRun> {
        let Some(pace) = self.pace.filter(|_| !self.has_header) else {
            return self.record(seconds * FRAMES_A_SECOND, seconds * FRAMES_A_SECOND);
        };
        let time = pace.loading + Duration::from_secs(seconds.into());
        // A slow program needs all of its time.
        let is_quick = self.drawing_time(1) < Duration::from_millis(2);
        let slows_after = is_quick.then_some(pace.loading + GLANCE);
        let run = self.run(Plan { slows_after, ..self.plan(1, u32::MAX, Some(time)) })?;
        if run.survey.frame_count() == 0 {
            return self.record(pace.frames, pace.frames);
        }
        self.conclude(run, 1, 1)
    }

    /// How long the program has taken to draw this many frames.
    pub fn drawing_time(&self, frames: u32) -> Duration {
        self.pace.map_or(Duration::ZERO, |pace| pace.drawing / pace.frames * frames)
    }

    /// True if the run shows that the program must be run in another way. Each change is made only once.
    fn adapt_to(&mut self, run: &Run) -> bool {
        // A crash may be the fault of skipping: softpipe cannot do that.
        if self.skips_drawing && (run.survey.reads_back || run.failure().is_some()) {
            self.draw_for_real();
        } else if run.has_header_started && run.sizes.is_empty() && run.survey.draws > 0 && run.pace.frames > 0 {
            (self.ignores_header, self.pace) = (true, None);
        } else if self.has_header && self.blank_swaps == 0 && (1..=MOST_BLANK_SWAPS).contains(&run.survey.blank_swaps) {
            self.blank_swaps = run.survey.blank_swaps;
        } else {
            return false;
        }
        true
    }

    fn conclude(&self, mut run: Run, needed: u32, wanted: u32) -> Result<RecordedRun> {
        let has_header = !run.sizes.is_empty();
        if has_header {
            if run.survey.blank_swaps != self.blank_swaps {
                run.survey = Survey::with_blank_swaps(&run.path, self.blank_swaps)?;
            }
            run.survey.take_sizes_from_header(&run.sizes);
        }
        // What a program swaps before it fails, and before its first draw, is only its empty window.
        if run.survey.draws == 0 && run.failure().is_some() {
            run.survey.frames.clear();
        }
        ensure!(!run.survey.lacks_gl_calls(), "{} {NO_GL_CALLS}", self.executable.path.display());
        let trouble = self.trouble(&run, needed, wanted);
        let ending = match run.end {
            End::ByItself(_) if trouble.is_none() => Ending::Exited,
            End::ByItself(_) | End::Stopped => Ending::Enough,
            End::WaitsForEvents => Ending::WaitsForEvents,
            End::SizeLimit => Ending::SizeLimit,
        };
        let notes = self.notes(&run, trouble.is_some());
        let rerun = has_header.then(|| Rerun {
            executable: self.executable.clone(),
            overrides_profile: self.overrides_profile,
            blank_swaps: self.blank_swaps,
        });
        Ok(RecordedRun { recording: Recording { path: run.path, survey: run.survey, notes, rerun }, trouble, ending })
    }

    fn notes(&self, run: &Run, has_trouble: bool) -> Vec<String> {
        let (mut notes, drawn) = (Vec::new(), run.survey.frame_count());
        if self.overrides_profile {
            notes.push(launch::profile_note());
        }
        if self.ignores_header {
            notes.push("envmap.h was not used: the file that calls `glfwSwapBuffers` does not include it.".into());
        } else if !run.has_header_started && self.executable.has_an_older_header() {
            notes.push(format!("The program includes an older envmap.h, which was not used: {HOW_TO_ADD_IT}."));
        }
        if run.read_its_input {
            notes.push("The program reads standard input. It was given one empty line.".into());
        }
        match run.end {
            _ if has_trouble => return notes,
            End::WaitsForEvents => notes.push(format!("The program {}.", launch::waits_after(drawn))),
            End::SizeLimit => notes.push(format!(
                "The recording was stopped after {}, at its size limit of {SIZE_LIMIT}.",
                plural(drawn as usize, "frame")
            )),
            End::ByItself(_) | End::Stopped => {}
        }
        if !excerpt(&run.output).is_empty() {
            notes.push(launch::what_it_printed(&run.output));
        }
        notes
    }

    fn trouble(&self, run: &Run, needed: u32, wanted: u32) -> Option<Trouble> {
        let drawn = run.survey.frame_count();
        let promised = if run.survey.has_header { wanted } else { needed };
        let what = match run.failure() {
            failure if drawn == 0 => self.why_no_frame(run, failure),
            Some(failure) => format!("{failure} after {}.", plural(drawn as usize, "frame")),
            None if drawn >= promised || run.end != End::Stopped => return None,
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
        } else if run.end == End::SizeLimit {
            format!("drew no frame before its recording reached the size limit of {SIZE_LIMIT}.")
        } else if run.read_its_input {
            "waits for standard input before it draws. Remove the prompt, or answer it from a script.".into()
        } else if matches!(run.end, End::ByItself(_)) {
            format!("exited before it drew a frame.{lacks}")
        } else if !missing.is_empty() {
            format!(
                "drew no frame in {seconds} seconds.{lacks} The book's shader reader never returns if a file is \
                    missing."
            )
        } else if run.end == End::WaitsForEvents && has_context {
            "waits for events before it draws a frame. Draw one before `glfwWaitEvents`.".into()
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
            let mut run = self.run(self.plan(needed, wanted, time))?;
            let Pace { loading, drawing, frames: drawn } = run.pace;
            if drawn > 0 {
                self.pace = Some(run.pace);
            }
            self.has_header = !run.sizes.is_empty();
            // A swap or two with nothing drawn may be only the empty window of a program that is still loading.
            let enough = if run.survey.draws == 0 { needed.max(3).min(wanted) } else { needed };
            let is_progress = best.is_none_or(|best| drawn > best.frames);
            // Windows tells only that a program is ready for events, which one that draws on is too.
            let is_sure_to_wait = self.has_header || !is_progress || (cfg!(unix) && run.survey.draws > 0 && drawn > 0);
            if run.end == End::WaitsForEvents && !is_sure_to_wait {
                run.end = End::Stopped;
            }
            if drawn >= enough || run.end != End::Stopped || run.survey.never_swaps() || self.has_header {
                return Ok(run);
            }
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
            discard(run);
        }
    }

    fn plan(&self, needed: u32, wanted: u32, time: Option<Duration>) -> Plan {
        Plan { needed, wanted, time, slows_after: None, loading_patience: self.executable.loading_patience() }
    }

    fn run(&self, plan: Plan) -> Result<Run> {
        let path = tempfile::tempdir_in(&self.scratch)?.keep().join("program.trace");
        let mut command = self.environment.display()?.command(&apitrace()?);
        command.arg("trace").arg("--output").arg(&path);
        // apitrace 12 and later then hold nothing back for long.
        command.env("FLUSH_EVERY_MS", "100");
        // On Linux, each call then has its file and line. Even with no lines, a resize callback can be told.
        command.env("APITRACE_BACKTRACE", if self.may_have_lines { BACKTRACED } else { "glViewport" });
        command.envs(self.overrides_profile.then_some(MESA_PROFILE_OVERRIDE));
        command.envs(self.skips_drawing.then_some(("GALLIUM_NOOP", "1")));
        #[cfg(target_os = "linux")]
        super::linux::prepare(&mut command, self.scratch.path());
        command.arg(std::path::absolute(&self.executable.path)?);

        let Self { blank_swaps, shifts_clock, .. } = *self;
        let requests = Requests { last_frame: plan.wanted, blank_swaps, wants_pictures: false, shifts_clock };
        let running = self.executable.start(command, (!self.ignores_header).then_some(requests), self.environment)?;
        Run::watch(running, path, plan)
    }
}
