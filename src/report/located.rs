//! A finding with its sites looked up in the reader's files, as the terminal, the JSON and the page show it.

use std::ops::Range;

use serde::Serialize;

use super::sources::Sources;
use crate::book::utils::error_name;
use crate::diagnose::finding::{Edit, Finding, Mark, Severity, ShaderLine, Site};
use crate::diagnose::rules::broken_rule::broken_rule;
use crate::diagnose::words::ordinal;
use crate::record::recording::lines::Location;
use crate::replay::history::Played;

/// A call's arguments may run over several lines, and a backtrace may give any of them.
const LINES_OF_A_CALL: usize = 4;
const MOST_CALLERS: usize = 3;

#[derive(Clone, Serialize)]
pub struct FileLine {
    pub file: String,
    pub line: usize,
}

/// One marked line.
#[derive(Clone)]
pub struct Excerpt {
    /// The file, or else words such as "the 3rd `glBufferData`".
    pub origin: String,
    pub is_in_a_file: bool,
    pub line: Option<usize>,
    pub code: String,
    /// The bytes of `code` to underline.
    pub marked: Range<usize>,
    pub label: String,
    pub is_guilty: bool,
}

#[derive(Clone, Serialize)]
pub struct Related {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub label: String,
}

#[derive(Clone, Serialize)]
pub struct Located {
    pub id: &'static str,
    pub severity: Severity,
    pub message: String,
    pub location: Option<FileLine>,
    pub related: Vec<Related>,
    pub notes: Vec<String>,
    pub fix: Option<String>,
    pub draws: Vec<String>,
    pub frame: u32,
    pub call: Option<String>,
    pub gl_error: Option<String>,
    pub edit: Option<Edit>,
    /// The guilty one is first.
    #[serde(skip)]
    pub excerpts: Vec<Excerpt>,
}

impl Excerpt {
    pub fn location(&self) -> Option<FileLine> {
        Some(FileLine { file: self.origin.clone(), line: self.line.filter(|_| self.is_in_a_file)? })
    }

    /// `file:line` if it can be.
    pub fn place(&self) -> String {
        match self.line {
            Some(line) if self.is_in_a_file => format!("{}:{line}", self.origin),
            Some(line) => format!("line {line} of {}", self.origin),
            None => self.origin.clone(),
        }
    }

    fn new(
        origin: String,
        is_in_a_file: bool,
        line: Option<usize>,
        code: &str,
        word: Option<&str>,
        label: &str,
    ) -> Self {
        let code: String = code.replace('\t', "    ").trim_end().chars().take(200).collect();
        let is_part_of_a_word = |c: char| c.is_alphanumeric() || c == '_';
        let stands_alone = |found: &Range<usize>| {
            !code[..found.start].ends_with(is_part_of_a_word) && !code[found.end..].starts_with(is_part_of_a_word)
        };
        let found =
            word.and_then(|word| code.match_indices(word).map(|(at, _)| at..at + word.len()).find(stands_alone));
        let marked = found.unwrap_or(code.len() - code.trim_start().len()..code.len());
        Self { origin, is_in_a_file, line, code, marked, label: label.into(), is_guilty: false }
    }
}

fn of_call(played: &Played, label: &str, sources: &Sources) -> Excerpt {
    let (name, call) = (played.name(), played.call.to_string());
    let Some(location) = played.call.lines.first() else {
        let frame = if played.frame > 1 { format!(" of frame {}", played.frame) } else { String::new() };
        return Excerpt::new(
            format!("the {} `{name}`{frame}", ordinal(played.ordinal)),
            false,
            None,
            &call,
            Some(name),
            label,
        );
    };
    let line = location.line as usize;
    let Some(file) = sources.file_of(location).filter(|file| (1..=file.lines.len()).contains(&line)) else {
        return Excerpt::new(location.file.to_string(), true, Some(line), &call, Some(name), label);
    };
    // Rust's `gl` crate writes `glClear` as `gl::Clear`.
    let spellings = [name, name.trim_start_matches("gl")];
    let is_same_statement = |number: &usize| *number == line || !file.lines[number - 1].contains([';', '{', '}']);
    let statement = (1..=line).rev().take(LINES_OF_A_CALL).take_while(is_same_statement);
    let mut found = statement.flat_map(|number| spellings.map(|word| (number, word)));
    match found.find(|&(number, word)| file.lines[number - 1].contains(word)) {
        Some((number, word)) => Excerpt::new(file.name, true, Some(number), &file.lines[number - 1], Some(word), label),
        None => Excerpt::new(
            file.name,
            true,
            Some(line),
            &file.lines[line - 1],
            None,
            &format!("in the `{name}` that this line leads to: {label}"),
        ),
    }
}

fn of_shader(shader: &ShaderLine, label: &str, sources: &Sources) -> Excerpt {
    let (callers, word) = (shader.sent_by.as_ref().map_or(&[][..], |it| &it.call.lines), shader.word.as_deref());
    let code = shader.text.lines().nth(shader.line.saturating_sub(1)).unwrap_or_default();
    match sources.holder_of(&shader.text, callers) {
        Some((file, start)) => Excerpt::new(file.name, true, Some(start + shader.line), code, word, label),
        None => {
            let origin = shader.stage.map_or("the shader".into(), |stage| format!("the {} shader", stage.name()));
            Excerpt::new(origin, false, Some(shader.line), code, word, label)
        }
    }
}

fn excerpt(Mark { site, label }: &Mark, sources: &Sources) -> Excerpt {
    match site {
        Site::Call(played) => of_call(played, label, sources),
        Site::Shader(shader) => of_shader(shader, label, sources),
    }
}

/// A line that led to a call in a helper function.
fn caller(location: &Location, sources: &Sources) -> Option<Excerpt> {
    let (file, line) = (sources.file_of(location)?, location.line as usize);
    Some(Excerpt::new(file.name, true, Some(line), file.lines.get(line.checked_sub(1)?)?, None, "called from here"))
}

impl Located {
    pub fn new(finding: Finding, sources: &Sources) -> Self {
        let played = finding.guilty_call().cloned();
        let guilty = finding.guilty.as_ref().map(|mark| Excerpt { is_guilty: true, ..excerpt(mark, sources) });
        let mut related: Vec<Excerpt> = finding.related.iter().map(|mark| excerpt(mark, sources)).collect();
        related.extend(
            played.iter().flat_map(|played| &played.callers).filter_map(|it| caller(it, sources)).take(MOST_CALLERS),
        );
        let describe = |it: &Excerpt| match it.location() {
            Some(FileLine { file, line }) => Related { file: Some(file), line: Some(line), label: it.label.clone() },
            None => Related { file: None, line: None, label: format!("{}: {}", it.place(), it.label) },
        };
        let gl_error = played.as_ref().and_then(|played| {
            let error = played.error.as_ref()?;
            // Mesa often only repeats the call.
            let message =
                error.message.as_deref().map(|it| it.trim_start_matches(&format!("{} in ", error_name(error.code))));
            let message = message.filter(|it| !played.call.to_string().starts_with(it));
            let said = message.map(|message| format!(". The driver says: {message}")).unwrap_or_default();
            Some(format!("{}: {}{said}", error_name(error.code), broken_rule(played, error.code)))
        });
        let Finding { id, severity, message, mut notes, fix, draws, frames: (frame, _), edit, .. } = finding;
        if frame > 2 && id != "picture" {
            notes.push(format!("it shows from frame {frame}"));
        }
        Self {
            id,
            severity,
            message,
            location: guilty.as_ref().and_then(Excerpt::location),
            related: related.iter().map(describe).collect(),
            notes,
            fix,
            draws,
            frame,
            call: played.map(|played| played.call.to_string()),
            gl_error,
            edit,
            excerpts: guilty.into_iter().chain(related).collect(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn lacks_a_line(&self) -> bool {
        self.call.is_some() && self.location.is_none()
    }
}
