//! Gets a recording: from a file, or by running the program, and again whenever that has been rebuilt.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::host::reload::BuildWatch;
use crate::math::FRAMES_PER_REVOLUTION;
use crate::record::environment::RunEnvironment;
use crate::record::launch::Executable;
use crate::record::process::can_record;
use crate::record::recorder::{Ending, RecordedRun, Recorder};
use crate::record::recording::Recording;
use crate::report::sources::Sources;

/// `check` needs this many to tell a mistake from what is so only in the first frame.
const FEWEST_FRAMES: u32 = 3;

#[derive(Clone)]
pub enum Origin {
    File(PathBuf),
    Program(Executable),
}

impl Origin {
    pub fn sources(&self) -> Sources {
        match self {
            Self::File(path) => Sources::of_recording(path),
            Self::Program(executable) => Sources::of_program(executable),
        }
    }
}

pub struct Recorded {
    /// It has at least one frame.
    pub recording: Recording,
    /// The last that is shown.
    pub last_frame: u32,
    pub origin: Origin,
    /// Whether a longer run would give more of the frames that are wanted.
    pub is_partial: bool,
    /// It may hold the recording's file.
    pub scratch: TempDir,
}

impl Recorded {
    pub fn from_file(path: &Path) -> Result<Self> {
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        let scratch = tempfile::tempdir()?;
        let recording = Recording::open(path, scratch.path()).context("for a program, use --run")?;
        let (last_frame, origin) = (recording.survey.frame_count(), Origin::File(path.to_owned()));
        Ok(Self { recording, last_frame, origin, is_partial: false, scratch })
    }

    /// Records at least this many frames, if the program draws so many.
    fn by(recorder: &mut Recorder, frames: u32, environment: &RunEnvironment) -> Result<Self> {
        let RecordedRun { mut recording, trouble, ending } = recorder.record(frames, frames)?;
        let count = recording.survey.frame_count();
        if count == 0 {
            let why = trouble.map_or("it drew no frame.".into(), |it| format!("{} {}", it.what, it.printed));
            bail!("there is nothing to show: {why}\n`envmap check --run` may tell the cause");
        }
        // The recorder would delete it.
        let scratch = tempfile::tempdir_in(&environment.scratch)?;
        let kept = scratch.path().join("program.trace");
        std::fs::rename(std::mem::replace(&mut recording.path, kept), &recording.path)?;
        recording.notes.extend(trouble.iter().map(|it| format!("{} {}", it.what, it.printed)));
        Ok(Self {
            recording,
            is_partial: count < FRAMES_PER_REVOLUTION && trouble.is_none() && ending == Ending::Enough,
            last_frame: count.min(frames.max(FRAMES_PER_REVOLUTION)),
            origin: Origin::Program(recorder.executable.clone()),
            scratch,
        })
    }

    pub fn check_has(&self, frame: u32) -> Result<()> {
        let notes: String = self.recording.notes.iter().map(|note| format!("\n{note}")).collect();
        ensure!(frame <= self.last_frame, "it has frames 1 to {} only{notes}", self.last_frame);
        Ok(())
    }
}

/// A reader's program, and the recording of it that is under way.
pub struct Program {
    executable: Executable,
    builds: BuildWatch,
    arrivals: Option<Receiver<Result<Recorded>>>,
    threads: Vec<JoinHandle<()>>,
    environment: Arc<RunEnvironment>,
}

impl Program {
    pub fn new(path: &Path, cwd: Option<&PathBuf>) -> Result<Self> {
        ensure!(
            can_record(),
            "--run needs apitrace to record the program, and apitrace cannot record on a Mac. On Debian or Ubuntu: \
             sudo apt install apitrace. On Windows, see https://apitrace.github.io"
        );
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        let executable = Executable::new(path, cwd.map(PathBuf::as_path))?;
        let (builds, environment) = (BuildWatch::new(&executable.path), Arc::new(RunEnvironment::open()?));
        Ok(Self { executable, builds, arrivals: None, threads: Vec::new(), environment })
    }

    /// As far as this frame, and no farther.
    pub fn record(&self, frame: u32) -> Result<Recorded> {
        let mut recorder = Recorder::new(self.executable.clone(), &self.environment)?;
        Recorded::by(&mut recorder, frame.max(FEWEST_FRAMES), &self.environment)
    }

    /// A short recording that reaches this frame arrives first, so that the window need not wait for the whole.
    pub fn start_recording(&mut self, frame: u32) {
        let ((sender, arrivals), environment) = (mpsc::channel(), self.environment.clone());
        let executable = self.executable.clone();
        let record = move || {
            let mut recorder = match Recorder::new(executable, &environment) {
                Ok(recorder) => recorder,
                Err(error) => return drop(sender.send(Err(error))),
            };
            for frames in [frame.max(FEWEST_FRAMES), FRAMES_PER_REVOLUTION] {
                let recorded = Recorded::by(&mut recorder, frames, &environment);
                let is_partial = recorded.as_ref().is_ok_and(|it| it.is_partial);
                if sender.send(recorded).is_err() || !is_partial {
                    return;
                }
            }
        };
        self.threads.retain(|thread| !thread.is_finished());
        self.threads.push(thread::spawn(record));
        self.arrivals = Some(arrivals);
    }

    pub fn wait_for_recording(&self) -> Result<Recorded> {
        self.arrivals.as_ref().and_then(|arrivals| arrivals.recv().ok()).context("the recording failed")?
    }

    pub fn take_recording(&mut self) -> Option<Result<Recorded>> {
        let arrived = self.arrivals.as_ref()?.try_recv();
        if matches!(arrived, Err(TryRecvError::Disconnected)) {
            self.arrivals = None;
        }
        arrived.ok()
    }

    pub fn is_being_recorded(&self) -> bool {
        self.arrivals.is_some()
    }

    /// True if a recording was under way.
    pub fn abandon_recording(&mut self) -> bool {
        self.arrivals.take().is_some()
    }

    /// True once for each new build.
    pub fn is_rebuilt(&mut self) -> bool {
        self.builds.poll()
    }
}

/// No run of the program may outlive us.
impl Drop for Program {
    fn drop(&mut self) {
        self.abandon_recording();
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}
