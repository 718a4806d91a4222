//! `envmap diff`: compares a reference with the standard, and says why they differ.
//!
//! A recording goes from `recording` to `draws`, `explain` and `cause`. Pictures go through `pictures`.

mod cause;
mod draws;
mod explain;
mod motion;
mod outcome;
mod pictures;
pub mod pixels;
mod recorded;
pub mod recording;
mod report;
mod session;
mod sky;
mod standard;
mod summary;
mod symptoms;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::host::output::Draft;
pub use outcome::{Outcome, Verdict};
pub use session::Options;
use session::Session;
pub use summary::Summary;

pub enum Reference {
    /// An image, a folder of frames or a recording.
    Path(PathBuf),
    Program(PathBuf),
}

/// The summary has a result for each reference: one that cannot be compared does not stop the rest.
pub fn compare(references: &[Reference], options: &Options, report: Option<&Path>) -> Result<Summary> {
    if let Some(path) = report {
        report::check_place(path)?;
        // Find out now, not after a long comparison.
        Draft::new(path)?;
    }
    let session = Session::new(options)?;
    let (mut summary, mut sections) = (Summary::default(), Vec::new());
    for reference in references {
        let (Reference::Path(path) | Reference::Program(path)) = reference;
        let compared = match reference {
            Reference::Path(_) => session.compare_path(path),
            Reference::Program(_) => session.compare_program(path),
        };
        crate::host::interrupt::check()?;
        let compared = match compared.and_then(|tally| tally.finish()) {
            Err(error) if references.len() == 1 => return Err(error),
            Err(error) => Err(format!("{error:#}")),
            Ok((outcome, worst)) => {
                if report.is_some() {
                    sections.push((summary.results.len(), report::section(&outcome, &worst)?));
                }
                Ok(outcome)
            }
        };
        summary.results.push((path.display().to_string(), compared));
    }
    if let Some(path) = report {
        report::check_place(path)?;
        Draft::new(path)?.write(|out| Ok(out.write_all(report::page(&summary, &sections).as_bytes())?))?.finish()?;
    }
    Ok(summary)
}
