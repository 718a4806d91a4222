//! Looks for the mistakes that need no reference, as the comparison passes some of its frames.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow};

use crate::diagnose::rules::{Checked, Checker, frames_to_examine};
use crate::record::recording::Recording;
use crate::replay::replayer::Replayer;
use crate::report::outcome::ReportBuilder;
use crate::system::interrupt;

/// A search that fails, even by a panic, loses its findings and nothing else.
pub fn or_note<T>(
    what: &str,
    report: &mut ReportBuilder,
    search: impl FnOnce(&mut ReportBuilder) -> Result<T>,
) -> Result<Option<T>> {
    let result = catch_unwind(AssertUnwindSafe(|| search(report))).unwrap_or_else(|_| Err(anyhow!("envmap has a bug")));
    interrupt::check()?;
    Ok(result.inspect_err(|error| report.note(format!("{what}: {error:#}."))).ok())
}

pub struct RuleChecks {
    checker: Checker,
    frames: Vec<u32>,
}

impl RuleChecks {
    pub fn new(recording: &Recording, compared: &[u32], first_look: &[u32]) -> Self {
        let mut frames = frames_to_examine(recording, compared);
        // The comparison may end there, and the search for causes then has a frame at hand.
        frames.extend(first_look.last());
        frames.retain(|_| !recording.survey.uses_fixed_function);
        Self { checker: Checker::default(), frames }
    }

    /// True if the replayer now holds the frame.
    pub fn look_at(&mut self, replayer: &mut Replayer, frame: u32, report: &mut ReportBuilder) -> Result<bool> {
        if !self.frames.contains(&frame) {
            return Ok(false);
        }
        let examine = |_: &mut ReportBuilder| self.checker.examine(replayer, frame);
        Ok(or_note("It could not be checked for mistakes", report, examine)?.is_some())
    }

    pub fn finish(self) -> Checked {
        self.checker.finish()
    }
}
