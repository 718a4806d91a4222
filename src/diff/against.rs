//! The program or recording that `--against` gives, and whether it draws the same each time that it runs.

use std::cell::{OnceCell, RefCell};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::real_time::TwoSpeeds;
use crate::compare::{Comparison, Verdict};
use crate::record::environment::RunEnvironment;
use crate::record::launch::Executable;
use crate::record::process::can_record;
use crate::record::recorder::{Ending, RecordedRun, Recorder, Trouble};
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
    ending: Ending,
    recorder: RefCell<Recorder<'a>>,
    /// A second run as it is, and one with its clock shifted.
    repeats: [OnceCell<Recording>; 2],
    follows_real_clock: OnceCell<bool>,
}

fn record(recorder: &mut Recorder, frames: u32) -> Result<RecordedRun> {
    let run = recorder.record(frames, frames)?;
    if let Some(Trouble { what, printed }) = &run.trouble {
        bail!("{what} {printed}");
    }
    Ok(run)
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

impl RecordedProgram<'_> {
    fn repeats_itself(&self, shifts_clock: bool) -> Result<bool> {
        let repeat = &self.repeats[usize::from(shifts_clock)];
        let second = match repeat.get() {
            Some(second) => second,
            None => {
                let mut recorder = self.recorder.borrow_mut();
                recorder.shifts_clock = shifts_clock;
                let frames = if shifts_clock { self.recording.survey.frame_count() } else { FRAMES_REPEATED };
                let second = record(&mut recorder, frames).context("cannot run the reference again")?;
                repeat.get_or_init(|| second.recording)
            }
        };
        draw_alike(&self.recording, second)
    }

    fn follows_real_clock(&self) -> Result<bool> {
        if let Some(&known) = self.follows_real_clock.get() {
            return Ok(known);
        }
        // The frames that it can be compared in may be fewer than were recorded, so it is always watched.
        let runs = TwoSpeeds::record(&mut self.recorder.borrow_mut(), 1).context("cannot run the reference again")?;
        let follows = runs.map_or(Ok(false), |runs| runs.draw_other_pictures())?;
        Ok(*self.follows_real_clock.get_or_init(|| follows))
    }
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
        let RecordedRun { recording, ending, .. } = record(&mut recorder, frames.max(FRAMES_REPEATED))?;
        Ok(Self::Program(Box::new(RecordedProgram {
            recording,
            ending,
            follows_real_clock: OnceCell::new(),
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

    pub fn waits_for_events(&self) -> bool {
        matches!(self, Self::Program(program) if program.ending == Ending::WaitsForEvents)
    }

    /// Whether its frames depend on something that `actual` does not share, such as the clock. The comparison then
    /// shows nothing, whichever way it went.
    pub fn varies(&self, actual: &Recording, comparison: &Comparison) -> Result<bool> {
        let first_unlike = comparison.frames.iter().find(|it| it.verdict != Verdict::Identical).map(|it| it.frame);
        let Self::Program(program) = self else {
            // It cannot be run again, so its own frames must tell.
            return Ok(first_unlike.is_some() && self.recording()?.survey.digester.jitters());
        };
        let has_header = program.recording.survey.has_header;
        let shifts_clock = has_header && !actual.survey.has_header;
        if (first_unlike.is_some() || shifts_clock) && !program.repeats_itself(shifts_clock)? {
            return Ok(true);
        }
        let differs_early =
            comparison.frames.iter().any(|it| it.verdict == Verdict::Different && it.frame <= FRAMES_REPEATED);
        Ok(!has_header && !differs_early && program.follows_real_clock()?)
    }

    /// The last of the frames up to `wanted` that it has. Frames that were `given` must all be there.
    pub fn last_frame(&self, wanted: u32, were_given: bool) -> Result<u32> {
        let count = self.recording().map_or(wanted, |recording| recording.survey.frame_count());
        ensure!(!were_given || wanted <= count, "the reference has frames 1 to {count} only");
        Ok(wanted.min(count))
    }
}
