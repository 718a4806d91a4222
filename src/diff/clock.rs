//! Tells which wrong values come from the clock: they are others when the program runs again.

use anyhow::Result;

use crate::diagnose::findings::Findings;
use crate::record::recorder::Recorder;
use crate::record::recording::Recording;
use crate::record::recording::call::Call;
use crate::record::recording::file::CallReader;
use crate::replay::history::Played;

const NOTE: &str = "this value is another each time that the program runs, so it comes from the clock or from \
    chance. To compare a program that reads the clock, build it with envmap.h: see `envmap header`";

/// The call that another run makes in the place of `played`.
fn same_call(played: &Played, other: &Recording) -> Result<Option<Call>> {
    let Some(frame) = other.survey.frames.get(played.frame as usize - 1) else { return Ok(None) };
    let mut calls = CallReader::open(&other.path)?;
    while let Some(call) = calls.next_call()? {
        if call.number + played.place == frame.swap {
            return Ok(Some(call).filter(|call| call.name() == played.name()));
        }
    }
    Ok(None)
}

pub fn note_values_from_it(findings: &mut Findings, recording: &Recording, recorder: &mut Recorder) -> Result<()> {
    // A second run takes time, and values that change by even steps do not follow the clock.
    if recording.survey.has_header || !recording.survey.digester.jitters() {
        return Ok(());
    }
    let Some(last) = findings.errors().filter_map(|it| Some(it.guilty_call()?.frame)).max() else { return Ok(()) };
    let second = recorder.record(last, last)?.recording;
    for finding in findings.iter_mut().filter(|finding| finding.is_error()) {
        let Some(played) = finding.guilty_call().filter(|played| played.call.sets_a_uniform()) else { continue };
        if same_call(played, &second)?.is_some_and(|call| call.arguments != played.call.arguments) {
            finding.notes.push(NOTE.into());
        }
    }
    Ok(())
}
