//! Results, for the terminal, as JSON and as a page.

mod chart;
mod figures;
pub mod group;
mod html;
mod located;
pub mod outcome;
mod snippet;
pub mod sources;
pub mod summary;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::record::launch::Executable;
use crate::record::process::can_record;
use crate::record::recording::is_recording;
use crate::system::output::Draft;
use crate::system::terminal::{ReplayProgress, say};
use crate::system::{command_line, interrupt};
use figures::Figures;
use group::Group;
use outcome::{Outcome, WorstFrame, for_terminal};
use summary::{Row, Summary};

/// Where results go.
pub struct Reporter<'a> {
    page: Option<&'a Path>,
}

/// It opens at the frame of the first finding.
fn inspect_command(subject: &Path, outcome: &Outcome) -> Option<String> {
    let (mut words, name) = (vec!["envmap".to_owned(), "inspect".into()], subject.display().to_string());
    match &outcome.folder {
        Some(folder) if can_record() => {
            words.extend(["--run".into(), name]);
            if Executable::new(subject, None).ok()?.folder != Path::new(folder) {
                words.extend(["--cwd".into(), folder.clone()]);
            }
        }
        None if is_recording(subject) && subject.is_file() => words.push(name),
        _ => return None,
    }
    if let Some(first) = outcome.findings.first() {
        words.extend(["--pause-at".into(), first.frame.to_string()]);
    }
    Some(command_line::join(&words))
}

impl<'a> Reporter<'a> {
    /// A page that cannot be written fails now, and not after a long comparison.
    pub fn with_page(page: Option<&'a Path>) -> Result<Self> {
        if let Some(path) = page {
            html::check_place(path)?;
            Draft::new(path)?;
        }
        Ok(Self { page })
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
        let (mut summary, is_class) = (Summary::default(), subjects.len() > 1);
        for path in subjects {
            let progress = ReplayProgress::start();
            let judged = judge(path);
            drop(progress);
            interrupt::check()?;
            let name = path.display().to_string();
            let row = match judged {
                Err(error) if !is_class => return Err(error),
                Err(error) => {
                    Row { name, group: Group::of_error(&error), result: Err(format!("{error:#}")), figures: None }
                }
                Ok((mut outcome, pictures)) => {
                    outcome.inspect = inspect_command(path, &outcome);
                    let pictures = pictures.filter(|_| self.wants_pictures());
                    let figures = pictures.map(|it| Figures::new(&outcome, &it, is_class)).transpose()?;
                    Row { name, group: Group::of_outcome(&outcome), result: Ok(outcome), figures }
                }
            };
            if is_class {
                let (done, name) = (summary.rows.len() + 1, for_terminal(&row.name));
                say(format_args!("{done} of {}: {name}: {}", subjects.len(), row.group.words()));
            }
            summary.rows.push(row);
        }
        summary.rows.sort_by_key(|row| row.group);
        if let Some(path) = self.page {
            html::check_place(path)?;
            Draft::new(path)?.write(|out| Ok(out.write_all(html::page(&summary).as_bytes())?))?.finish()?;
        }
        Ok(summary)
    }
}
