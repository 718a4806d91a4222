//! `envmap diff`: compares a reference with the reference, and says why they differ.
//!
//! A recording goes from `recording` to `draws`, `explain` and `cause`. Pictures go through `pictures`.

mod recorded;
mod reference;
mod screenshot;
mod session;
mod sky;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::host::output::Draft;
use crate::report::html;
use crate::report::summary::Summary;
pub use session::Options;
use session::Session;

pub enum Subject {
    /// An image, a folder of frames or a recording.
    Path(PathBuf),
    Program(PathBuf),
}

/// The summary has a result for each reference: one that cannot be compared does not stop the rest.
pub fn compare(subjects: &[Subject], options: &Options, report: Option<&Path>) -> Result<Summary> {
    if let Some(path) = report {
        html::check_place(path)?;
        // Find out now, not after a long comparison.
        Draft::new(path)?;
    }
    let session = Session::new(options)?;
    let (mut summary, mut sections) = (Summary::default(), Vec::new());
    for subject in subjects {
        let (Subject::Path(path) | Subject::Program(path)) = subject;
        let compared = match subject {
            Subject::Path(_) => session.compare_path(path),
            Subject::Program(_) => session.compare_program(path),
        };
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
