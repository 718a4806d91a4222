//! `envmap check`: finds a program's mistakes with no reference.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::diagnose::findings::Findings;
use crate::diagnose::rules::{Checker, frames_to_examine, stopped};
use crate::math::FRAMES_PER_REVOLUTION;
use crate::record::environment::RunEnvironment;
use crate::record::launch::Executable;
use crate::record::process::can_record;
use crate::record::recorder::{Recorder, Trouble};
use crate::record::recording::Recording;
use crate::replay::replayer::{Painting, Replayer};
use crate::report::Reporter;
use crate::report::outcome::{Outcome, ReportBuilder, WorstFrame};
use crate::report::sources::Sources;
use crate::report::summary::Summary;
use crate::system::context;
use crate::system::context::Offscreen;

pub struct Options {
    /// Whether the subjects are programs to run, and not recordings.
    pub runs: bool,
    /// In order.
    pub frames: Option<Vec<u32>>,
    /// Where programs run, in place of each one's project folder.
    pub cwd: Option<PathBuf>,
}

pub fn check(subjects: &[PathBuf], options: &Options, reporter: Reporter) -> Result<Summary> {
    ensure!(
        !options.runs || can_record(),
        "`envmap check --run` needs apitrace, which cannot record on a Mac. On Debian or Ubuntu: sudo apt install \
         apitrace. On Windows, see https://apitrace.github.io"
    );
    let (environment, wants_pictures) =
        (options.runs.then(RunEnvironment::open).transpose()?, reporter.wants_pictures());
    let driver = Offscreen::new((1, 1), 1).map(|_context| context::renderer())?;
    reporter.judge_each(subjects, |path| {
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        let (mut report, scratch) = (ReportBuilder::new(path, ""), tempfile::tempdir()?);
        report.renderer.clone_from(&driver);
        let mut recorder = None;
        let (recording, trouble) = match &environment {
            Some(environment) => {
                let executable = Executable::new(path, options.cwd.as_deref())?;
                (report.folder, report.sources) =
                    (Some(executable.folder.display().to_string()), Sources::of_program(&executable));
                let last =
                    options.frames.as_ref().and_then(|frames| frames.last().copied()).unwrap_or(FRAMES_PER_REVOLUTION);
                let run = recorder.insert(Recorder::new(executable, environment)?).record(last, last)?;
                (run.recording, run.trouble)
            }
            None => {
                report.sources = Sources::of_recording(path);
                (Recording::open(path, scratch.path()).context("for a program, use --run")?, None)
            }
        };
        check_recording(&recording, trouble, options, report, wants_pictures)
    })
}

fn check_recording(
    recording: &Recording,
    trouble: Option<Trouble>,
    options: &Options,
    mut report: ReportBuilder,
    wants_pictures: bool,
) -> Result<(Outcome, Option<WorstFrame>)> {
    let count = recording.survey.frame_count();
    let mut frames = options
        .frames
        .clone()
        .unwrap_or_else(|| (1..=if options.runs { count.min(FRAMES_PER_REVOLUTION) } else { count }).collect());
    if let Some(trouble) = &trouble {
        ensure!(recording.survey.has_context, "{} {}", trouble.what, trouble.printed);
        frames.retain(|&frame| frame <= count);
    }
    ensure!(frames.last().is_none_or(|&last| last <= count), "it has frames 1 to {count} only");
    report.findings = findings(recording, &frames, trouble.as_ref()).context("cannot check it")?;
    if let (Some(first), Some(last)) = (frames.first(), frames.last()) {
        report.note(format!("Frames {first} to {last} were checked."));
    }
    for note in &recording.notes {
        report.note(note.clone());
    }
    let picture = frames
        .last()
        .filter(|_| wants_pictures)
        .map(|&frame| Replayer::new(recording, Painting::Exact, None)?.picture(frame));
    Ok((report.into_findings(), picture.transpose()?.map(|actual| WorstFrame { actual, expected: None })))
}

/// With `trouble`, also those in the frame that the program never finished.
pub fn findings(recording: &Recording, frames: &[u32], trouble: Option<&Trouble>) -> Result<Findings> {
    let unfinished = trouble.filter(|_| frames.is_empty()).map(|_| recording.survey.frame_count() + 1);
    ensure!(
        !recording.survey.uses_fixed_function,
        "it draws without shaders, as with `glBegin`, and envmap checks only programs that use them"
    );
    let (mut replayer, mut checker) = (Replayer::new(recording, Painting::Quick, None)?, Checker::default());
    for frame in frames_to_examine(recording, &[frames, unfinished.as_slice()].concat()) {
        checker.examine(&mut replayer, frame)?;
    }
    let mut checked = checker.finish();
    checked.findings.extend(checked.effects);
    if let Some(trouble) = trouble {
        stopped::add_to(&mut checked.findings, recording, trouble);
    }
    Ok(checked.findings)
}
