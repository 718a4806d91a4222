//! `envmap diff`: compares a program, a recording or pictures with the reference, and says why they differ.
//!
//! `capture` gives both sides' pictures, `compare` the verdict, `diagnose` the causes, and `report` words them.

mod against;
mod clock;
mod explaining;
mod recorded;
mod reference;
mod screenshot;
mod session;
mod sky;
mod unrecorded;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::capture::recording::is_recording;
use crate::capture::workshop::Workshop;
use crate::host::output::Draft;
use crate::report::html;
use crate::report::summary::Summary;
pub use session::Options;
use session::Session;

/// Enough frames to catch most mistakes before a whole revolution is compared.
const FIRST_LOOK: u32 = 12;
/// Enough frames to tell one motion from another.
const FRAMES_FOR_MOTION: u32 = 24;

pub enum Subject {
    /// An image, a folder of frames or a recording.
    Path(PathBuf),
    Program(PathBuf),
}

/// The summary has a result for each subject: one that cannot be compared does not stop the rest.
pub fn compare(subjects: &[Subject], options: &Options, report: Option<&Path>) -> Result<Summary> {
    if let Some(path) = report {
        html::check_place(path)?;
        // Find out now, not after a long comparison.
        Draft::new(path)?;
    }
    let is_pictures =
        |subject: &Subject| matches!(subject, Subject::Path(path) if path.is_dir() || !is_recording(path));
    let needs_workshop = options.against.is_some() || !subjects.iter().all(is_pictures);
    let workshop = needs_workshop.then(Workshop::open).transpose()?;
    let session = Session::new(options, workshop.as_ref())?;
    let (mut summary, mut sections) = (Summary::default(), Vec::new());
    for subject in subjects {
        let (Subject::Path(path) | Subject::Program(path)) = subject;
        let exists = path.metadata().with_context(|| format!("cannot read {}", path.display()));
        let compared = exists.and_then(|_| match (subject, workshop.as_ref().filter(|_| !is_pictures(subject))) {
            (Subject::Program(_), Some(workshop)) => session.compare_program(path, workshop),
            (Subject::Path(_), Some(workshop)) => session.compare_recording(path, workshop),
            (_, None) => session.compare_pictures(path),
        });
        crate::host::interrupt::check()?;
        let compared = match compared.and_then(|builder| builder.finish()) {
            Err(error) if subjects.len() == 1 => return Err(error),
            Err(error) => Err(format!("{error:#}")),
            Ok((outcome, worst)) => {
                if report.is_some() {
                    sections.push((summary.results.len(), html::section(&outcome, &worst)?));
                }
                Ok(outcome)
            }
        };
        summary.results.push((path.display().to_string(), compared));
    }
    if let Some(path) = report {
        html::check_place(path)?;
        Draft::new(path)?.write(|out| Ok(out.write_all(html::page(&summary, &sections).as_bytes())?))?.finish()?;
    }
    Ok(summary)
}
