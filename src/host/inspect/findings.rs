//! `check`'s findings, each with the draws that it is about.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::diagnose::finding::{Finding, Subject};
use crate::diagnose::findings::Findings;
use crate::record::recorder::Trouble;
use crate::record::recording::Recording;
use crate::report::outcome::ReportBuilder;
use crate::report::sources::Sources;

/// `check::findings`, which is a layer above us.
pub type Check = fn(&Recording, &[u32], Option<&Trouble>) -> Result<Findings>;

#[derive(Clone, Serialize)]
pub struct Remark {
    pub id: &'static str,
    /// "error" or "warning".
    pub severity: &'static str,
    pub message: String,
    /// As `check` prints it.
    pub text: String,
    /// How far each of its draws is from the end of its frame.
    #[serde(skip)]
    pub places: Vec<u64>,
}

impl Remark {
    pub fn new(finding: Finding, sources: Sources) -> Self {
        let place = |subject: &Subject| if let Subject::Draw(place, _) = subject { Some(*place) } else { None };
        let places = finding.subjects.iter().filter_map(place).chain([finding.draw_place]).collect();
        let (id, message) = (finding.id, finding.message.clone());
        let severity = if finding.is_error() { "error" } else { "warning" };
        let mut report = ReportBuilder::new(Path::new(""), "");
        report.sources = sources;
        report.findings.add(finding);
        Self { id, severity, message, text: report.into_findings().findings_text().trim().to_owned(), places }
    }
}
