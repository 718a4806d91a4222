//! `envmap check`: finds a program's mistakes with no reference.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::diagnose::finding::Finding;
use crate::diagnose::findings::Findings;
use crate::diagnose::rules::nothing_shows::Blank;
use crate::diagnose::rules::{Checked, Checker, frames_to_examine, stopped};
use crate::diagnose::words::plural;
use crate::math::FRAMES_PER_REVOLUTION;
use crate::record::environment::RunEnvironment;
use crate::record::launch::Executable;
use crate::record::process::can_record;
use crate::record::recorder::{Ending, Recorder, Trouble};
use crate::record::recording::Recording;
use crate::replay::replayer::{Painting, Replayer};
use crate::report::Reporter;
use crate::report::outcome::{Outcome, ReportBuilder, WorstFrame};
use crate::report::sources::Sources;
use crate::report::summary::Summary;
use crate::system::context;
use crate::system::context::Offscreen;

/// How long a window may stay blank, as while the first object flies in.
const PATIENCE_SECONDS: u32 = 5;
const FRAMES_PER_SECOND: u32 = 60;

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
    let (environment, wants_pictures) = (RunEnvironment::open()?, reporter.wants_pictures());
    let driver = Offscreen::new((1, 1), 1).map(|_context| context::renderer())?;
    reporter.judge_each(subjects, |path| {
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        let (mut report, scratch) = (ReportBuilder::new(path, ""), tempfile::tempdir_in(environment.scratch.path())?);
        report.renderer.clone_from(&driver);
        let (mut recorder, mut is_cut_short) = (None, false);
        let (recording, trouble) = match options.runs {
            true => {
                let executable = Executable::new(path, options.cwd.as_deref())?;
                (report.folder, report.sources) =
                    (Some(executable.folder.display().to_string()), Sources::of_program(&executable));
                let last =
                    options.frames.as_ref().and_then(|frames| frames.last().copied()).unwrap_or(FRAMES_PER_REVOLUTION);
                let run = recorder.insert(Recorder::new(executable, &environment)?).record(last, last)?;
                is_cut_short = matches!(run.ending, Ending::WaitsForEvents | Ending::SizeLimit);
                (run.recording, run.trouble)
            }
            false => {
                report.sources = Sources::of_recording(path);
                (Recording::open(path, scratch.path()).context("for a program, use --run")?, None)
            }
        };
        let frames = frames_to_check(&recording, options, is_cut_short || trouble.is_some())?;
        check_recording(&recording, &frames, trouble, recorder.as_mut(), report, wants_pictures)
    })
}

fn frames_to_check(recording: &Recording, options: &Options, is_cut_short: bool) -> Result<Vec<u32>> {
    let count = recording.survey.frame_count();
    let usual = 1..=if options.runs { count.min(FRAMES_PER_REVOLUTION) } else { count };
    let mut frames = options.frames.clone().unwrap_or_else(|| usual.collect());
    frames.retain(|&frame| frame <= count || !is_cut_short);
    ensure!(frames.last().is_none_or(|&last| last <= count), "it has frames 1 to {count} only");
    if frames.is_empty() && is_cut_short {
        frames.extend((count > 0).then_some(count));
    }
    Ok(frames)
}

fn check_recording(
    recording: &Recording,
    frames: &[u32],
    trouble: Option<Trouble>,
    recorder: Option<&mut Recorder>,
    mut report: ReportBuilder,
    wants_pictures: bool,
) -> Result<(Outcome, Option<WorstFrame>)> {
    if let Some(trouble) = trouble.as_ref().filter(|_| !recording.survey.has_context) {
        return Err(trouble.error(&format!(" {}", trouble.printed)));
    }
    let checked = examine(recording, frames, trouble.as_ref()).context("cannot check it")?;
    report.findings = checked.findings;
    let picture = frames
        .last()
        .filter(|_| wants_pictures)
        .map(|&frame| Replayer::new(recording, Painting::Exact, None)?.picture(frame));
    if let Some(blank) = checked.blank {
        add_blank_window(&mut report.findings, if_it_lasts(blank, recording, recorder)?);
    }
    report.note(what_was_seen(recording, frames, checked.programs));
    if !report.findings.has_errors() {
        report.note("A picture that is wrong and breaks no rule passes too. `envmap diff` finds those.".into());
    }
    for note in &recording.notes {
        report.note(note.clone());
    }
    Ok((report.into_findings(), picture.transpose()?.map(|actual| WorstFrame { actual, expected: None })))
}

fn what_was_seen(recording: &Recording, frames: &[u32], programs: usize) -> String {
    let Some((first, last)) = frames.first().zip(frames.last()) else { return "It finished no frame.".into() };
    let span = if first == last { format!("Frame {first} was") } else { format!("Frames {first} to {last} were") };
    let draws = frames.iter().map(|&frame| recording.survey.frame(frame).draws).sum();
    format!("{span} checked: {}, with {}.", plural(draws, "draw"), plural(programs, "shader program"))
}

/// A blank window is a mistake only if nothing comes into view later.
fn if_it_lasts(blank: Blank, recording: &Recording, recorder: Option<&mut Recorder>) -> Result<Option<Finding>> {
    if let Some(recorder) = recorder {
        let longer = recorder.record_seconds(PATIENCE_SECONDS)?.recording;
        let note = format!("the window stayed blank while the program ran for up to {PATIENCE_SECONDS} seconds");
        return Ok(blank.lasts_through(&longer)?.then(|| blank.finding.note(note)));
    }
    if !blank.lasts_through(recording)? {
        return Ok(None);
    }
    let later_frames = recording.survey.frames.iter().skip(1);
    let moves = later_frames.map(|frame| frame.digest.variation).collect::<HashSet<_>>().len() > 1;
    let is_short = recording.survey.frame_count() < PATIENCE_SECONDS * FRAMES_PER_SECOND;
    Ok(Some(match moves && is_short && recording.survey.draws > 0 {
        true => blank.finding.note("the scene moves, and may show after the recording ends").error_if(false),
        false => blank.finding,
    }))
}

/// If the override of a warning has brought something into view, that warning is the cause.
fn add_blank_window(findings: &mut Findings, blank: Option<Finding>) {
    let Some(blank) = blank else { return };
    match findings.iter_mut().find(|finding| finding.is_proved) {
        Some(cause) => *cause = cause.clone().error_if(blank.is_error()).note("so nothing shows"),
        None => findings.add(blank),
    }
}

/// With `trouble`, also those in the frame that the program never finished.
pub fn findings(recording: &Recording, frames: &[u32], trouble: Option<&Trouble>) -> Result<Findings> {
    let Checked { mut findings, blank, .. } = examine(recording, frames, trouble)?;
    if let Some(blank) = blank {
        add_blank_window(&mut findings, if_it_lasts(blank, recording, None)?);
    }
    Ok(findings)
}

fn examine(recording: &Recording, frames: &[u32], trouble: Option<&Trouble>) -> Result<Checked> {
    let unfinished = trouble.filter(|_| frames.is_empty()).map(|_| recording.survey.frame_count() + 1);
    ensure!(
        !recording.survey.uses_fixed_function,
        "it draws without shaders, as with `glBegin`, and envmap checks only programs that use them"
    );
    let mut replayer = Replayer::new(recording, Painting::Quick, None)?;
    let mut checker = Checker::with_classics(frames.last().copied().unwrap_or(0));
    for frame in frames_to_examine(recording, &[frames, unfinished.as_slice()].concat()) {
        checker.examine(&mut replayer, frame)?;
    }
    let mut checked = checker.finish();
    checked.findings.extend(std::mem::take(&mut checked.effects));
    if let Some(trouble) = trouble {
        stopped::add_to(&mut checked.findings, recording, trouble);
        checked.blank = None;
    }
    Ok(checked)
}
