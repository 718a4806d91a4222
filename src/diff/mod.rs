//! `envmap diff`: compares a program, a recording or pictures with the reference, and says why they differ.
//!
//! `capture` gives both sides' pictures, `compare` the verdict, `diagnose` the causes, and `report` words them.

mod against;
mod clock;
mod editions;
mod explaining;
mod recorded;
mod reference;
mod running;
mod screenshot;
mod session;
mod sky;
mod unrecorded;

use std::path::{Path, PathBuf};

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
/// Enough frames to tell one motion from another.
const FRAMES_FOR_MOTION: u32 = 24;

pub fn compare(subjects: &[PathBuf], options: &Options, reporter: Reporter) -> Result<Summary> {
    memory::reuse_freed();
    let is_pictures = |path: &Path| !options.runs && (path.is_dir() || !is_recording(path));
    let needs_environment = options.against.is_some() || !subjects.iter().all(|path| is_pictures(path));
    let environment = needs_environment.then(RunEnvironment::open).transpose()?;
    let session = Session::new(options, environment.as_ref())?;
    reporter.judge_each(subjects, |path| {
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        let report = match environment.as_ref().filter(|_| !is_pictures(path)) {
            Some(environment) if options.runs => session.compare_program(path, environment),
            Some(environment) => session.compare_recording(path, environment),
            None => session.compare_pictures(path),
        };
        report?.finish().map(|(outcome, pictures)| (outcome, Some(pictures)))
    })
}
