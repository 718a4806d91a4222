//! The program or recording that `--against` gives, and whether it draws the same each time that it runs.

use std::cell::{OnceCell, RefCell};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::record::environment::RunEnvironment;
use crate::record::launch::Executable;
use crate::record::process::can_record;
use crate::record::recorder::{Recorder, Trouble};
use crate::record::recording;
use crate::record::recording::Recording;
use crate::replay::replayer::{Painting, Replayer};

/// A second run of this many frames shows whether the first can be repeated.
const FRAMES_REPEATED: u32 = 24;

pub const NEEDS_THE_HEADER: &str = "the reference draws something else each time that it runs, so its frames cannot \
    be paired with the program's. If the clock is the cause, build both with envmap.h, which sets the clock: run \
    `envmap header > envmap.h`, and add `-include envmap.h`. If it is `rand`, give that a fixed seed";

pub enum Against<'a> {
    Recording(Box<Recording>),
    Program(Box<RecordedProgram<'a>>),
    /// Where there is no apitrace, it runs beside each program and hands over its pictures.
    Unrecorded(Executable),
}

pub struct RecordedProgram<'a> {
    recording: Recording,
    recorder: RefCell<Recorder<'a>>,
    /// A second run as it is, and one with its clock shifted.
    repeats: [OnceCell<Recording>; 2],
}

fn record(recorder: &mut Recorder, frames: u32) -> Result<Recording> {
    let run = recorder.record(frames, frames)?;
    if let Some(Trouble { what, printed }) = run.trouble {
        bail!("{what} {printed}");
    }
    Ok(run.recording)
}

/// Whether two runs of one program do, in the frames that both have.
fn draw_alike(first: &Recording, second: &Recording) -> Result<bool> {
    let last = first.survey.frame_count().min(second.survey.frame_count());
    if first.survey.is_same_as(&second.survey, last) {
        return Ok(true);
    }
    // A program may upload memory that it never filled, and that no draw reads, as the book's Program 9.1 does.
    let picture = |run: &Recording| Replayer::new(run, Painting::Exact, None)?.picture(last);
    Ok(first.survey.is_same_after_set_up(&second.survey) && picture(first)? == picture(second)?)
}

impl<'a> Against<'a> {
    /// A program is recorded for `frames`.
    pub fn open(path: &Path, frames: u32, environment: &'a RunEnvironment) -> Result<Self> {
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        if recording::is_recording(path) {
            return Recording::open(path, environment.scratch.path())
                .map(|recording| Self::Recording(recording.into()));
        }
        let executable = Executable::new(path, None)?;
        if !can_record() {
            return Ok(Self::Unrecorded(executable));
        }
        let mut recorder = Recorder::new(executable, environment)?;
        let recording = record(&mut recorder, frames.max(FRAMES_REPEATED))?;
        Ok(Self::Program(Box::new(RecordedProgram {
            recording,
            recorder: recorder.into(),
            repeats: Default::default(),
        })))
    }

    pub fn recording(&self) -> Result<&Recording> {
        match self {
            Self::Recording(recording) => Ok(recording),
            Self::Program(program) => Ok(&program.recording),
            Self::Unrecorded(_) => bail!("with no apitrace, a program can be the reference only for --run"),
        }
    }

    /// Whether its frames depend on something that `actual` does not share, such as the clock.
    pub fn varies(&self, actual: &Recording) -> Result<bool> {
        let first = self.recording()?;
        let Self::Program(program) = self else {
            // It cannot be run again, so its own frames must tell.
            return Ok(first.survey.digester.jitters());
        };
        let shifts_clock = first.survey.has_header && !actual.survey.has_header;
        let repeat = &program.repeats[usize::from(shifts_clock)];
        let second = match repeat.get() {
            Some(second) => second,
            None => {
                let mut recorder = program.recorder.borrow_mut();
                recorder.shifts_clock = shifts_clock;
                let second = record(&mut recorder, FRAMES_REPEATED).context("cannot run the reference again")?;
                repeat.get_or_init(|| second)
            }
        };
        Ok(!draw_alike(first, second)?)
    }

    /// The last of the frames up to `wanted` that it has. Frames that were `given` must all be there.
    pub fn last_frame(&self, wanted: u32, were_given: bool) -> Result<u32> {
        let count = self.recording().map_or(wanted, |recording| recording.survey.frame_count());
        ensure!(!were_given || wanted <= count, "the reference has frames 1 to {count} only");
        Ok(wanted.min(count))
    }
}
