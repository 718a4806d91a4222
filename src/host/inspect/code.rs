//! Lines of the reader's C++.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::record::recording::lines::Location;
use crate::replay::history::Played;
use crate::report::sources::{SourceFile, Sources};

#[derive(Clone, PartialEq, Serialize)]
pub struct CodeLine {
    pub file: String,
    pub line: u32,
    /// Empty if the file was not found.
    #[serde(skip)]
    pub code: String,
}

/// Without the file's folder.
impl fmt::Display for CodeLine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file.rsplit(['/', '\\']).next().unwrap_or_default(), self.line)
    }
}

/// It reads each file once.
pub struct Code {
    pub sources: Sources,
    files: RefCell<HashMap<Arc<str>, Option<SourceFile>>>,
}

impl Code {
    pub fn new(sources: Sources) -> Self {
        Self { sources, files: RefCell::default() }
    }

    pub fn line(&self, location: &Location) -> CodeLine {
        let mut files = self.files.borrow_mut();
        let file = files.entry(location.file.clone()).or_insert_with(|| self.sources.file_of(location)).as_ref();
        let code = file.and_then(|file| file.lines.get((location.line as usize).checked_sub(1)?));
        CodeLine {
            file: file.map_or_else(|| location.file.to_string(), |file| file.name.clone()),
            line: location.line,
            code: code.map(|code| code.trim().chars().take(200).collect()).unwrap_or_default(),
        }
    }

    /// The one that made a call.
    pub fn line_of(&self, played: &Played) -> Option<CodeLine> {
        played.call.lines.first().map(|location| self.line(location))
    }

    /// Innermost first.
    pub fn callers_of(&self, played: &Played) -> Vec<CodeLine> {
        played.call.lines.iter().skip(1).map(|location| self.line(location)).collect()
    }
}
