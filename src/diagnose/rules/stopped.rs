//! `stopped`: the program crashed, failed or hung.

use anyhow::Result;

use crate::diagnose::finding::Finding;
use crate::diagnose::findings::Findings;
use crate::record::recorder::Trouble;
use crate::record::recording::Recording;
use crate::replay::observer::Detail;
use crate::replay::replayer::{Painting, Replayer};

const LAST_CALL: &str = "this is the last GL call that it made";

/// A program that fails before its first frame, and has made a mistake by then, most likely fails of that.
pub fn add_to(findings: &mut Findings, recording: &Recording, Trouble { what, printed }: &Trouble) {
    let frame = recording.survey.frame_count() + 1;
    let (what, printed) = (what.trim_end_matches('.'), printed.replace('\n', "\n    "));
    let stopped = Finding { is_mistake: true, ..Finding::error("stopped", 1, what) };
    let stopped = with_last_call(recording, frame, stopped.clone()).unwrap_or(stopped);
    match findings.iter_mut().find(|finding| frame == 1 && finding.is_error()) {
        Some(cause) => {
            *cause = cause.clone().related(stopped.guilty_call(), LAST_CALL).note(format!("{what}. {printed}"))
        }
        None => findings.add(stopped.note(printed)),
    }
}

fn with_last_call(recording: &Recording, frame: u32, finding: Finding) -> Result<Finding> {
    let mut replayer = Replayer::new(recording, Painting::Nothing, None)?;
    let state = replayer.observe(frame, Detail::Values)?;
    let unsourced = replayer.attributes_with_no_buffer();
    let last = state.history.all().last(|played| !played.call.is_fake);
    let finding = finding.at(last, LAST_CALL);
    Ok(match unsourced.first() {
        Some(location) => finding
            .note(format!(
                "attribute {location} is enabled and has no buffer, so a draw would read it from a bad address"
            ))
            .fix(format!("bind a buffer, and then call `glVertexAttribPointer({location}, ...)`")),
        None => finding,
    })
}
