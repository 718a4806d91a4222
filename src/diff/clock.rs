//! Tells which wrong values come from the clock: they change when the program runs again.

use anyhow::Result;

use crate::diagnose::finding::Finding;
use crate::diagnose::findings::Findings;
use crate::record::recorder::Recorder;
use crate::record::recording::Recording;
use crate::record::recording::call::Call;
use crate::record::recording::file::CallReader;
use crate::replay::history::Played;
use crate::system::interrupt;

const NOTE: &str = "this value is different each time that the program runs, so it comes from the clock or from a \
    random number. To compare a program that reads the clock, build it with envmap.h: see `envmap header`";

/// The call that sends a uniform, if an error is at one.
fn wrong_send(finding: &Finding) -> Option<&Played> {
    finding.guilty_call().filter(|played| finding.is_error() && played.call.sets_a_uniform()).map(|it| &**it)
}

/// The call that another run makes in the place of `played`.
fn same_call(played: &Played, other: &Recording) -> Option<Call> {
    let swap = other.survey.frames.get(played.frame as usize - 1)?.swap;
    let mut reader = CallReader::open(&other.path).ok()?;
    let mut calls = std::iter::from_fn(|| reader.next_call().ok()?);
    calls.find(|call| call.number + played.place == swap).filter(|call| call.name() == played.name())
}

pub fn note_values_from_it(findings: &mut Findings, recording: &Recording, recorder: &mut Recorder) -> Result<()> {
    // A second run takes time, and values that change by even steps do not follow the clock.
    if recording.survey.has_header || !recording.survey.digester.jitters() {
        return Ok(());
    }
    let Some(last) = findings.iter().filter_map(wrong_send).map(|it| it.frame).max() else { return Ok(()) };
    // If the program cannot be run again, the findings only lack this note.
    let Ok(second) = recorder.record(last, last) else { return Ok(interrupt::check()?) };
    for finding in findings.iter_mut() {
        let Some(played) = wrong_send(finding) else { continue };
        if same_call(played, &second.recording).is_some_and(|call| call.arguments != played.call.arguments) {
            finding.notes.push(NOTE.into());
        }
    }
    Ok(())
}
