//! One stage's text with its includes filled in, and where each of its lines came from.

use std::path::PathBuf;
use std::rc::Rc;

use super::folder::{BUILT_IN, Location, Seen, ShaderFile};
use super::{Diagnostic, Place};
use crate::assets::embedded;

const MAX_LINES: usize = 100_000;
const MAX_BYTES: usize = 8 << 20;
const MAX_INCLUDE_DEPTH: usize = 64;

/// The name of the directive on a line of code, and the rest of the line.
pub fn directive(code: &str) -> Option<(&str, &str)> {
    let text = code.trim_start().strip_prefix('#')?.trim_start();
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len()));
    Some((name, rest.trim()))
}

/// Would it renumber the driver's log, or ask the driver to do the including?
fn is_withheld((name, rest): (&str, &str)) -> bool {
    name == "line" || (name, rest) == ("pragma", "once") || (name == "extension" && rest.contains("_include"))
}

/// What `#include` names, if it is written rightly.
fn included_name(rest: &str) -> Option<&str> {
    rest.strip_prefix(['"', '<'])?.strip_suffix(['"', '>']).filter(|name| !name.is_empty() && !name.contains('"'))
}

#[derive(Clone, Debug)]
pub struct Line {
    pub file: Rc<str>,
    pub number: usize,
    /// As the user wrote it.
    pub written: String,
    /// As the driver gets it. Comments are spaces, so columns are unchanged.
    pub code: String,
    /// Why an `#include` here failed. The driver is sent `#error`, so that the failure counts only
    /// if no `#if` or include guard skips the line.
    pub failed_include: Option<String>,
}

impl Line {
    pub fn place(&self, column: usize) -> Place {
        Place { file: self.file.to_string(), line: self.number, column, text: self.written.clone() }
    }

    /// The text of the comments that follow its code.
    pub fn comment(&self) -> &str {
        let start = self.written.char_indices().nth(self.code.trim_end().len());
        start.map_or("", |(at, _)| self.written[at..].trim_start_matches([' ', '\t', '/', '*']))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Source {
    pub name: String,
    pub lines: Vec<Line>,
}

impl Source {
    /// `None` if there is no such file.
    pub fn load(location: &Location, seen: &mut Vec<Seen>) -> Result<Option<Self>, Diagnostic> {
        let Some(file) = location.read(seen).map_err(|error| Diagnostic::error(None, error.to_string()))? else {
            return Ok(None);
        };
        let name = file.name.clone();
        let mut expansion =
            Expansion { lines: Vec::new(), bytes: 0, open: Vec::new(), once: Vec::new(), depth: 0, seen };
        expansion.append(location, file)?;
        if expansion.lines.iter().all(|line| line.code.trim().is_empty()) {
            return Err(Diagnostic::error(None, format!("{name} is empty; write the shader, or delete the file")));
        }
        Ok(Some(Self { name, lines: expansion.lines }))
    }

    /// Text that goes to the driver as it stands, but for its comments.
    pub fn from_text(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), lines: split_lines(name, text).0 }
    }

    pub fn is_built_in(&self) -> bool {
        self.lines.iter().all(|line| line.file.starts_with(BUILT_IN))
    }

    /// Whether it has the very text of a built-in file.
    pub fn is_as_built_in(&self) -> bool {
        let is_a_copy =
            |bytes: &[u8]| bytes.split(|&byte| byte == b'\n').eq(self.lines.iter().map(|line| line.written.as_bytes()));
        embedded::FILES.iter().any(|(_, bytes)| is_a_copy(bytes))
    }

    pub fn code(&self) -> String {
        self.lines.iter().flat_map(|line| [line.code.as_str(), "\n"]).collect()
    }
}

struct Expansion<'a> {
    lines: Vec<Line>,
    bytes: usize,
    /// The files being read, outermost first: identity and name.
    open: Vec<(PathBuf, String)>,
    /// Each copy of a file with `#pragma once`, and whether it lies outside every `#if`.
    once: Vec<(PathBuf, bool)>,
    /// How many `#if`s are open.
    depth: i32,
    seen: &'a mut Vec<Seen>,
}

impl Expansion<'_> {
    fn append(&mut self, location: &Location, file: ShaderFile) -> Result<(), Diagnostic> {
        self.bytes += file.text.len();
        let (lines, unclosed_comment) = split_lines(&file.name, &file.text);
        if let Some((line, column)) = unclosed_comment {
            return Err(Diagnostic::error(
                Some(lines[line].place(column)),
                "this comment is never closed; end it with */".into(),
            ));
        }
        // Only the driver knows whether an `#if` takes this copy, so there `#pragma once` becomes a guard.
        let pragma = lines.iter().find(|line| directive(&line.code) == Some(("pragma", "once"))).cloned();
        let guard = pragma.as_ref().filter(|_| !self.open.is_empty());
        let guard_line = |code: String| guard.map(|line| Line { code, ..line.clone() });
        if pragma.is_some() {
            let number = self.once.iter().position(|once| once.0 == file.identity).unwrap_or(self.once.len());
            self.once.push((file.identity.clone(), self.depth == 0));
            self.lines.extend(
                ["ifndef", "define"]
                    .map(|word| guard_line(format!("#{word} ENVMAP_ONCE{number}")))
                    .into_iter()
                    .flatten(),
            );
        }
        self.open.push((file.identity.clone(), file.name));
        for mut line in lines {
            refuse_foreign_characters(&line)?;
            if self.lines.len() > MAX_LINES || self.bytes > MAX_BYTES || self.open.len() > MAX_INCLUDE_DEPTH {
                let limits = format!(
                    "with its includes, the shader is over the limit of {MAX_LINES} lines, \
                     8 MiB or {MAX_INCLUDE_DEPTH} levels"
                );
                return Err(Diagnostic::error(Some(line.place(1)), limits));
            }
            match directive(&line.code) {
                Some(("if" | "ifdef" | "ifndef", _)) => self.depth += 1,
                Some(("endif", _)) => self.depth -= 1,
                Some(("include", rest)) => {
                    line.failed_include = self.include(location, included_name(rest))?;
                    line.code = if line.failed_include.is_some() { "#error include" } else { "" }.into();
                }
                Some(other) if is_withheld(other) => line.code.clear(),
                _ => {}
            }
            self.lines.push(line);
        }
        self.lines.extend(guard_line("#endif".into()));
        self.open.pop();
        Ok(())
    }

    /// Returns why the file could not be included, if it could not.
    fn include(&mut self, from: &Location, name: Option<&str>) -> Result<Option<String>, Diagnostic> {
        let Some(name) = name else { return Ok(Some("write it as #include \"file.glsl\"".into())) };
        let location = from.beside(name);
        let file = match location.read(self.seen) {
            Ok(Some(file)) => file,
            Ok(None) => return Ok(Some(format!("the included file {} is missing", location.name()))),
            Err(error) => return Ok(Some(error.to_string())),
        };
        let is_open = self.open.iter().any(|open| open.0 == file.identity);
        if self.once.iter().any(|(once, is_certain)| *once == file.identity && (*is_certain || is_open)) {
            return Ok(None);
        }
        // A second pass lets an include guard end the cycle. A third shows that none does.
        let passes: Vec<usize> = (0..self.open.len()).filter(|&depth| self.open[depth].0 == file.identity).collect();
        if let [_, again] = passes[..] {
            let cycle: Vec<&str> = self.open[again..].iter().map(|(_, name)| name.as_str()).collect();
            return Ok(Some(format!("include cycle: {} -> {}", cycle.join(" -> "), cycle[0])));
        }
        self.append(&location, file).map(|()| None)
    }
}

/// Also returns the line index and column of a block comment that is never closed.
fn split_lines(name: &str, text: &str) -> (Vec<Line>, Option<(usize, usize)>) {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (code, unclosed) = scan_comments(&text);
    let file: Rc<str> = name.into();
    let line = |(index, (written, code)): (usize, (&str, &str))| Line {
        file: file.clone(),
        number: index + 1,
        written: written.to_owned(),
        code: code.to_owned(),
        failed_include: None,
    };
    (text.split('\n').zip(code.split('\n')).enumerate().map(line).collect(), unclosed)
}

/// Replaces each character of each comment with a space.
fn scan_comments(text: &str) -> (String, Option<(usize, usize)>) {
    let (mut code, mut unclosed, mut rest) = (String::new(), None, text);
    while let Some(start) = rest.find(['"', '/']) {
        code += &rest[..start];
        rest = &rest[start..];
        let length = if rest.starts_with("//") {
            length_of_line_comment(rest)
        } else if let Some(inside) = rest.strip_prefix("/*") {
            inside.find("*/").map_or_else(
                || {
                    let column = code.chars().rev().take_while(|&c| c != '\n').count() + 1;
                    unclosed = Some((code.matches('\n').count(), column));
                    rest.len()
                },
                |length| length + 4,
            )
        } else {
            // A file's name may hold `//`.
            let closing =
                rest[1..].find(['"', '\n']).filter(|&at| rest.starts_with('"') && rest[1 + at..].starts_with('"'));
            let (kept, after) = rest.split_at(closing.map_or(1, |at| at + 2));
            code += kept;
            rest = after;
            continue;
        };
        code.extend(rest[..length].chars().map(|c| if c == '\n' { c } else { ' ' }));
        rest = &rest[length..];
    }
    (code + rest, unclosed)
}

/// A backslash continues it, unless that is the second byte of a Shift JIS character.
fn length_of_line_comment(text: &str) -> usize {
    let is_continued =
        |end: usize| text[..end].strip_suffix('\\').is_some_and(|it| it.ends_with(|c: char| c.is_ascii()));
    text.match_indices('\n').map(|(end, _)| end).find(|&end| !is_continued(end)).unwrap_or(text.len())
}

/// Mesa takes such a character as the end of the file, sometimes without a word.
fn refuse_foreign_characters(line: &Line) -> Result<(), Diagnostic> {
    if directive(&line.code).is_some_and(|(name, rest)| name == "include" && included_name(rest).is_some()) {
        return Ok(());
    }
    let is_foreign = |&(_, c): &(usize, char)| !(c.is_ascii_graphic() || c.is_ascii_whitespace() || c == '\x0b');
    let Some((index, c)) = line.code.chars().enumerate().find(is_foreign) else { return Ok(()) };
    let code_point = format!("U+{:04X}", u32::from(c));
    let message = match c {
        '\u{a0}' | '\u{202f}' => format!("a no-break space ({code_point}); type a plain space"),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => format!("a typographic dash ({code_point}); type a plain -"),
        '\u{2018}'..='\u{201f}' => format!("a curly quote ({code_point}); type a plain \""),
        '\u{200b}'..='\u{200f}' | '\u{feff}' | '\u{ad}' => format!("an invisible character ({code_point}); delete it"),
        '\u{fffd}' => "a byte that is not UTF-8, such as a pasted no-break space or dash; type it again".into(),
        '\0' => "a zero byte; if the file is UTF-16, save it with a byte-order mark or as UTF-8".into(),
        _ => format!("the character {c:?} ({code_point}), which GLSL allows only in comments"),
    };
    Err(Diagnostic::error(Some(line.place(index + 1)), message))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blank_comments(text: &str) -> String {
        scan_comments(text).0
    }

    #[test]
    fn comments_become_spaces_and_nothing_moves() {
        assert_eq!(blank_comments("a /* é\n*/ b // c\nd"), "a     \n   b     \nd");
        assert_eq!(blank_comments("// a\\\nb\nc"), "     \n \nc");
        assert_eq!(blank_comments("// \u{fffd}\\\nb"), "     \nb");
        assert_eq!(blank_comments("#include \"a//b\""), "#include \"a//b\"");
        assert_eq!(scan_comments("a\n b /* c").1, Some((1, 4)));
    }
}
