//! `envmap diff`: compares a program, a recording or pictures with the reference, and says why they differ.
//!
//! `replay` gives both sides' pictures, `compare` the verdict, `diagnose` the causes, and `report` words them.

mod against;
mod clock;
mod editions;
mod explaining;
mod real_time;
mod recorded;
mod reference;
mod rule_checks;
mod running;
mod screenshot;
mod session;
mod sky;
mod unrecorded;

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::record::environment::RunEnvironment;
use crate::record::recording::is_recording;
use crate::report::Reporter;
use crate::report::summary::Summary;
use crate::system::memory;
pub use session::Options;
use session::Session;

/// A program that differs within this many frames is not compared in a whole revolution.
const FIRST_LOOK: u32 = 12;
/// Enough frames to tell a mistake in the first frame alone from one in all.
const FEWEST_COMPARED: u32 = 4;

pub fn compare(subjects: &[PathBuf], options: &Options, reporter: Reporter) -> Result<Summary> {
    memory::reuse_freed();
    let environment = RunEnvironment::open()?;
    let session = Session::new(options, subjects.len() > 1, &environment)?;
    reporter.judge_each(subjects, |path| {
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        let report = if options.runs {
            session.compare_program(path)
        } else if is_recording(path) && !path.is_dir() {
            session.compare_recording(path)
        } else {
            session.compare_pictures(path)
        };
        report?.finish().map(|(outcome, pictures)| (outcome, Some(pictures)))
    })
}
