//! Turns any driver's log into messages that point at the user's own files.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::source::Line;
use super::{ShaderStage, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    /// A line of the log that is neither. It is shown over the picture only beside an error.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub file: String,
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub place: Option<Box<Place>>,
    pub message: String,
    /// The functions that a call might have meant.
    candidates: Vec<String>,
    /// Set on a warning that ends once this uniform is given a value.
    pub unfed_uniform: Option<String>,
}

impl Diagnostic {
    fn new(severity: Severity, place: Option<Place>, message: String) -> Self {
        Self { severity, place: place.map(Box::new), message, candidates: Vec::new(), unfed_uniform: None }
    }

    pub fn error(place: Option<Place>, message: String) -> Self {
        Self::new(Severity::Error, place, message)
    }

    pub fn warning(place: Option<Place>, message: String) -> Self {
        Self::new(Severity::Warning, place, message)
    }

    /// All but the source line.
    pub fn headline(&self) -> String {
        let label = match self.severity {
            Severity::Error => "error: ",
            Severity::Warning => "warning: ",
            Severity::Other => "",
        };
        let place = self.place.as_deref().map(|Place { file, line, column, .. }| format!("{file}:{line}:{column}: "));
        let candidates = match &self.candidates[..] {
            [] => String::new(),
            [first, second, third, rest @ ..] if !rest.is_empty() => {
                format!(" {first}; {second}; {third}; and {} more", rest.len())
            }
            all => format!(" {}", all.join("; ")),
        };
        format!("{}{label}{}{candidates}", place.unwrap_or_default(), self.message)
    }
}

impl Place {
    /// The line before the column and from it on, at one cell a character and with no escape codes.
    pub fn excerpt(&self) -> (String, String) {
        let cells = || self.text.trim_end().chars().map(|c| if c.is_control() { ' ' } else { c });
        let before = cells().take(self.column - 1).skip(self.column.saturating_sub(100));
        (before.collect(), cells().skip(self.column - 1).take(100).collect())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.headline())?;
        let Some(place) = &self.place else { return Ok(()) };
        let (before, after) = place.excerpt();
        write!(formatter, "\n{:>5} | {before}{after}\n      | {}^", place.line, " ".repeat(before.chars().count()))
    }
}

static SHAPES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        // Mesa
        concat!(
            r"^\d+:(?<line>\d+)\((?<column>\d+)\): ",
            r"(?<preprocessor>preprocessor )?(?<severity>error|warning): (?<message>.*)"
        ),
        // NVIDIA
        r"^\d*\((?<line>\d+)\) ?: (?:fatal )?(?<severity>error|warning) (?<message>.*)",
        // AMD, Intel and Apple
        r"^(?<severity>ERROR|WARNING): (?:\d+:(?:(?<line>\d+)|\? ?): ?)?(?<message>.*)",
        // Link errors
        r"^(?<severity>error|warning): (?<message>.*)",
    ]
    .map(|shape| Regex::new(shape).expect("valid"))
});

/// Lines that only sum up other errors.
static SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"compilation terminated|\d+ compilation errors?").expect("valid"));

/// NVIDIA's has a heading for each stage, and line numbers within it.
pub fn parse_link_log(log: &str, sources: &[(ShaderStage, Source)]) -> Vec<Diagnostic> {
    let (mut diagnostics, mut source) = (Vec::new(), None);
    for entry in log.lines().filter(|entry| !entry.trim().trim_matches('-').is_empty()) {
        let heading = entry.trim().to_lowercase();
        match ShaderStage::ALL.into_iter().find(|stage| heading.strip_suffix(" info") == Some(stage.name())) {
            Some(stage) => source = sources.iter().find(|(found, _)| *found == stage).map(|(_, source)| source),
            None => diagnostics.extend(parse_log(entry, source)),
        }
    }
    diagnostics
}

/// `source` is the stage that the log is about, if that is known.
pub fn parse_log(log: &str, source: Option<&Source>) -> Vec<Diagnostic> {
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for entry in log.lines().map(str::trim_end).filter(|entry| !entry.is_empty()) {
        let diagnostic = parse_entry(entry, source);
        // Mesa gives each candidate for a call as an error of its own, indented.
        let is_candidate = |last: &&mut Diagnostic| {
            diagnostic.message.starts_with("  ") && last.place.is_some() && last.place == diagnostic.place
        };
        if let Some(last) = diagnostics.last_mut().filter(is_candidate) {
            last.candidates.push(diagnostic.message.trim().to_owned());
        } else if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }
    diagnostics
}

fn parse_entry(entry: &str, source: Option<&Source>) -> Diagnostic {
    let Some(parts) = SHAPES.iter().find_map(|shape| shape.captures(entry)).filter(|_| !SUMMARY.is_match(entry)) else {
        return Diagnostic::new(Severity::Other, None, entry.to_owned());
    };
    let severity = if parts["severity"].eq_ignore_ascii_case("error") { Severity::Error } else { Severity::Warning };
    let number = |name: &str| parts.name(name).and_then(|digits| digits.as_str().parse::<usize>().ok());
    let message = parts["message"].to_owned();
    let Some(source) = source else { return Diagnostic::new(severity, None, message) };
    // An unexpected end of file is reported past the last line.
    let last_with_code = source.lines.iter().rposition(|line| !line.code.trim().is_empty()).unwrap_or(0);
    let line = number("line").and_then(|number| source.lines.get(number.checked_sub(1)?.min(last_with_code)));
    let Some(line) = line else { return Diagnostic::new(severity, None, format!("{}: {message}", source.name)) };
    if let Some(cause) = &line.failed_include {
        return Diagnostic::error(
            Some(line.place(line.written.chars().position(|c| c == '#').unwrap_or(0) + 1)),
            cause.clone(),
        );
    }
    let column = match number("column") {
        _ if number("line") > Some(last_with_code + 1) => line.code.trim_end().len() + 1,
        Some(column) if parts.name("preprocessor").is_some() => column.clamp(1, line.code.len() + 1),
        Some(column) => unsqueeze(&line.code, column),
        None => column_of_quoted_word(line, &message),
    };
    Diagnostic::new(severity, Some(line.place(column)), message)
}

/// Mesa counts columns after its preprocessor has squeezed each run of spaces into one.
fn unsqueeze(code: &str, column: usize) -> usize {
    let bytes = code.trim_end().as_bytes();
    let survives = |&at: &usize| !(bytes[at].is_ascii_whitespace() && bytes[at + 1].is_ascii_whitespace());
    let at = (0..bytes.len()).filter(survives).nth(column.saturating_sub(1)).unwrap_or(bytes.len());
    at + 1 + usize::from(bytes.get(at).is_some_and(u8::is_ascii_whitespace))
}

/// Other drivers give no column, but most messages quote the word at fault.
fn column_of_quoted_word(line: &Line, message: &str) -> usize {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"["']([^"' ]+)["']|identifier:? (\w+)"#).expect("valid"));
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let find = |word: &str| {
        let stands_alone = |&at: &usize| {
            !word.starts_with(is_word)
                || !(line.code[..at].ends_with(is_word) || line.code[at + word.len()..].starts_with(is_word))
        };
        line.code.match_indices(word).map(|(at, _)| at).find(stands_alone)
    };
    // NVIDIA quotes what it expected first, and what it found last.
    let words: Vec<&str> = QUOTED
        .captures_iter(message)
        .filter_map(|found| found.get(1).or(found.get(2)))
        .map(|word| word.as_str())
        .collect();
    let found = if message.contains("at token") {
        words.last().and_then(|word| find(word))
    } else {
        words.into_iter().find_map(find)
    };
    found.unwrap_or(line.code.len() - line.code.trim_start().len()) + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source() -> Source {
        Source::from_text("f.glsl", "#version 430\nvoid main() {\n    vec3  r2 =  r;\n}\n")
    }

    #[test]
    fn each_drivers_log_gives_the_same_place() {
        for log in [
            "0:3(12): error: `r' undeclared",
            "0(3) : error C1503: undefined variable \"r\"",
            "0(3) : error C0000: syntax error, unexpected identifier, expecting ';' at token \"r\"",
            "Fragment shader failed to compile with the following errors:\n\
             ERROR: 0:3: error(#143) Undeclared identifier: r\nERROR: error(#273) 1 compilation errors.",
            "ERROR: 0:3: 'r' : undeclared identifier",
            "ERROR: 0:3: Use of undeclared identifier 'r'",
        ] {
            let found = parse_log(log, Some(&source()));
            let places: Vec<_> =
                found.iter().filter_map(|found| found.place.as_ref()).map(|place| (place.line, place.column)).collect();
            assert_eq!(places, [(3, 17)], "{log}");
            assert_eq!(found.len(), log.lines().count(), "every line passes through");
        }
    }

    #[test]
    fn a_summary_is_no_further_error() {
        let log = "ERROR: 0:3: 'r' : undeclared identifier\nERROR: 0:3: '' : compilation terminated\n\
            ERROR: 2 compilation errors.  No code generated.";
        let severities: Vec<Severity> = parse_log(log, Some(&source())).iter().map(|found| found.severity).collect();
        assert_eq!(severities, [Severity::Error, Severity::Other, Severity::Other]);
    }

    #[test]
    fn nvidias_link_errors_keep_their_line() {
        let sources = [(ShaderStage::Vertex, Source::from_text("v.glsl", "")), (ShaderStage::Fragment, source())];
        let found = parse_link_log(
            "Fragment info\n-------------\n0(3) : error C3002: call to undefined function \"r\"\n",
            &sources,
        );
        assert_eq!(
            found.iter().map(Diagnostic::headline).collect::<Vec<_>>(),
            ["f.glsl:3:17: error: C3002: call to undefined function \"r\""]
        );
    }

    #[test]
    fn lines_without_a_place_keep_their_words() {
        let found = parse_log("ERROR: 0:? : '' : premature EOF\nsomething new\nWARNING: 0:2: hmm", Some(&source()));
        assert_eq!(found[0].to_string(), "error: f.glsl: '' : premature EOF");
        assert_eq!(found[1].to_string(), "something new");
        assert_eq!(found[2].to_string(), "f.glsl:2:1: warning: hmm\n    2 | void main() {\n      | ^");
    }
}
