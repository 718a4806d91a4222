//! `check`'s findings, each with the draws that it is about.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::recordings::Origin;
use crate::diagnose::finding::{Finding, Subject};
use crate::record::process::{Parts, Process};
use crate::report::outcome::ReportBuilder;
use crate::report::sources::Sources;
use crate::system::terminal::say;

#[derive(Clone, Serialize, Deserialize)]
pub struct Remark {
    pub id: String,
    /// "error" or "warning".
    pub severity: String,
    pub message: String,
    /// As `check` prints it.
    pub text: String,
    /// How far each of its draws is from the end of its frame.
    #[serde(skip)]
    pub places: Vec<u64>,
}

/// `envmap findings`, in a process of its own. It takes seconds, and only a process's first thread may open a window.
pub struct Checking(Option<(Process, Parts<Vec<Remark>>)>);

impl Checking {
    pub fn start(recording: &Path, last_frame: u32, origin: &Origin) -> Self {
        let start = || -> Result<_> {
            let mut command = Command::new(std::env::current_exe()?);
            command.arg("findings").arg(recording).arg(last_frame.to_string()).arg("--");
            match origin {
                Origin::File(path) => command.arg(path),
                Origin::Program(executable) => command.arg(&executable.path).arg(&executable.folder),
            };
            Process::spawn_for(command, |output| {
                let all: Vec<(Remark, Vec<u64>)> = serde_json::from_reader(output).ok()?;
                Some(all.into_iter().map(|(remark, places)| Remark { places, ..remark }).collect())
            })
        };
        Self(start().inspect_err(|error| say(format_args!("note: it was not checked: {error:#}"))).ok())
    }

    pub fn take(&self) -> Option<Vec<Remark>> {
        self.0.as_ref()?.1.next_within(Duration::ZERO).ok()?
    }
}

impl Remark {
    /// What `envmap findings` prints.
    pub fn json_with_places(all: &[Self]) -> Result<String> {
        Ok(serde_json::to_string(&all.iter().map(|remark| (remark, &remark.places)).collect::<Vec<_>>())?)
    }

    /// For when `check` itself fails, as it does on a program with no shaders.
    pub fn of_failure(error: &anyhow::Error) -> Self {
        let message = format!("it was not checked: {error:#}");
        Self {
            id: "not-checked".into(),
            severity: "warning".into(),
            text: message.clone(),
            message,
            places: Vec::new(),
        }
    }

    pub fn new(finding: Finding, sources: Sources) -> Self {
        let place = |subject: &Subject| if let Subject::Draw(place, _) = subject { Some(*place) } else { None };
        let places = finding.subjects.iter().filter_map(place).chain([finding.draw_place]).collect();
        let (id, message) = (finding.id.into(), finding.message.clone());
        let severity = if finding.is_error() { "error" } else { "warning" }.into();
        let mut report = ReportBuilder::new(Path::new(""), "");
        report.sources = sources;
        report.findings.add(finding);
        Self { id, severity, message, text: report.into_findings().findings_text().trim().to_owned(), places }
    }
}
