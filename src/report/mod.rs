//! Results, for the terminal, as JSON and as a page.

mod chart;
mod figures;
mod html;
mod located;
pub mod outcome;
mod snippet;
pub mod sources;
pub mod summary;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::system::interrupt;
use crate::system::output::Draft;
use crate::system::terminal::ReplayProgress;
use figures::Figures;
use outcome::{Outcome, WorstFrame};
use summary::Summary;

/// Where results go.
pub struct Reporter<'a> {
    page: Option<&'a Path>,
    /// Told each subject's line as it finishes, if there are several.
    on_line: &'a mut dyn FnMut(&str),
}

impl<'a> Reporter<'a> {
    /// A page that cannot be written fails now, and not after a long comparison.
    pub fn new(page: Option<&'a Path>, on_line: &'a mut dyn FnMut(&str)) -> Result<Self> {
        if let Some(path) = page {
            html::check_place(path)?;
            Draft::new(path)?;
        }
        Ok(Self { page, on_line })
    }

    pub fn wants_pictures(&self) -> bool {
        self.page.is_some()
    }

    /// The summary has a result for each subject: one that cannot be judged does not stop the rest.
    pub fn judge_each(
        self,
        subjects: &[PathBuf],
        judge: impl Fn(&Path) -> Result<(Outcome, Option<WorstFrame>)>,
    ) -> Result<Summary> {
        let (mut summary, mut figures) = (Summary::default(), Vec::new());
        let width = subjects.iter().map(|path| path.display().to_string().chars().count()).max().unwrap_or(0);
        for path in subjects {
            let progress = ReplayProgress::start();
            let judged = judge(path);
            drop(progress);
            interrupt::check()?;
            let (result, pictures) = match judged {
                Err(error) if subjects.len() == 1 => return Err(error),
                Err(error) => (Err(format!("{error:#}")), None),
                Ok((outcome, pictures)) => (Ok(outcome), pictures.filter(|_| self.wants_pictures())),
            };
            let drawn =
                result.as_ref().ok().zip(pictures).map(|(outcome, it)| Figures::new(outcome, &it, subjects.len() > 1));
            figures.push(drawn.transpose()?);
            let name = path.display().to_string();
            if subjects.len() > 1 {
                (self.on_line)(&summary::line(&name, width, &result));
            }
            summary.results.push((name, result));
        }
        if let Some(path) = self.page {
            html::check_place(path)?;
            Draft::new(path)?.write(|out| Ok(out.write_all(html::page(&summary, &figures).as_bytes())?))?.finish()?;
        }
        Ok(summary)
    }
}
