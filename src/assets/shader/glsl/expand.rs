//! Runs the preprocessor, and remembers where in the code each token of the result came from.

use std::collections::HashSet;
use std::ops::Range;

use glsl_lang_pp::processor::ProcessorState;
use glsl_lang_pp::processor::event::{DirectiveKind, ErrorKind, Event, ProcessingErrorKind};
use glsl_lang_pp::processor::nodes::VersionProfile;
use glsl_lang_pp::processor::str as preprocessor;

use super::Unreadable;

/// How deep a macro may be nested in its own arguments.
const MAX_PASSES: usize = 16;

#[derive(Clone, Debug)]
pub struct Token {
    /// In the expanded text.
    pub range: Range<usize>,
    /// In the code. For a token that a macro gave, it is the macro's whole call.
    pub origin: Range<usize>,
    pub is_from_a_macro: bool,
    pub line: usize,
}

/// Code with no directive and no macro left. Each token is on the line that it came from.
#[derive(Clone, Debug, Default)]
pub struct Expanded {
    pub text: String,
    pub tokens: Vec<Token>,
    pub version: u16,
    pub is_es: bool,
    /// The `#version` line.
    pub version_directive: String,
    /// The `#extension` and `#pragma` lines.
    pub other_directives: String,
}

/// Where each token of the code is, with no directive obeyed.
pub fn raw_tokens(code: &str) -> Vec<Range<usize>> {
    let root = preprocessor::parse(code).into_inner().0;
    let tokens = root.descendants_with_tokens().filter_map(|element| element.into_token());
    tokens.filter(|token| !token.kind().is_whitespace()).map(|token| token.text_range().into()).collect()
}

pub fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

pub fn expand(code: &str) -> Result<Expanded, Unreadable> {
    expand_within(code, MAX_PASSES)
}

/// The crate expands neither the inner call of `MAX(a, MAX(b, c))` nor a macro that another only names, so such code
/// takes another pass.
fn expand_within(code: &str, passes: usize) -> Result<Expanded, Unreadable> {
    let (expanded, line_of_leftover) = one_pass(code, false)?;
    let Some(line) = line_of_leftover else { return Ok(expanded) };
    if passes == 1 {
        return Err(Unreadable { line, reason: "its macros are nested too deeply".into() });
    }
    let (partly, _) = one_pass(code, true)?;
    let Expanded { text, mut tokens, .. } = expand_within(&partly.text, passes - 1)?;
    for token in &mut tokens {
        let (first, last) = (partly.token_at(token.origin.start), partly.token_at(token.origin.end - 1));
        token.origin = first.origin.start..last.origin.end;
        token.is_from_a_macro |= first.is_from_a_macro;
    }
    Ok(Expanded { text, tokens, ..expanded })
}

/// Also returns the line of a macro's call that is left in the result.
fn one_pass(code: &str, keeps_macros: bool) -> Result<(Expanded, Option<usize>), Unreadable> {
    let line_ends: Vec<usize> = code.match_indices('\n').map(|(at, _)| at).collect();
    let line_at = |offset: usize| line_ends.partition_point(|&end| end < offset) + 1;
    let mut out = Writer { expanded: Expanded { version: 110, ..Expanded::default() }, line: 1 };
    let (mut macros, mut line_of_leftover, mut follows_a_macro) = (HashSet::new(), None, false);
    for event in preprocessor::process(code, ProcessorState::default()) {
        match event.map_err(|error| Unreadable::at(&error, code))? {
            Event::Error { error, masked: false } => match error.inner() {
                ErrorKind::Processing(ProcessingErrorKind::UnterminatedMacroInvocation { ident }) => {
                    follows_a_macro = true;
                    out.token(ident, true, error.pos().into(), line_at(error.pos().start().into()));
                }
                _ => return Err(Unreadable::at(&error, code)),
            },
            Event::Token { token, masked: false } if !token.kind().is_whitespace() => {
                let origin: Range<usize> = token.text_range().range().into();
                let line = line_at(origin.start);
                if follows_a_macro && token.text() == "(" {
                    line_of_leftover = Some(line);
                }
                follows_a_macro = macros.contains(token.text());
                out.token(token.text(), code[origin.clone()] != *token.text(), origin, line);
            }
            Event::Directive { directive, masked: false } => {
                let text = format!("{}\n", directive.to_string().trim());
                let line = line_at(directive.text_range().range().start().into());
                let is_for_the_next_pass = match directive.kind() {
                    DirectiveKind::Error(_) => return Err(Unreadable { line, reason: text.trim_end().into() }),
                    DirectiveKind::Version(version) => {
                        out.expanded.version = version.number;
                        out.expanded.is_es = version.profile == VersionProfile::Es;
                        out.expanded.version_directive = text.clone();
                        true
                    }
                    DirectiveKind::Extension(_) | DirectiveKind::Pragma(_) => {
                        out.expanded.other_directives += &text;
                        false
                    }
                    // One that names itself is expanded only once.
                    DirectiveKind::Define(define) => {
                        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
                        words.filter(|word| *word == define.name()).count() == 1
                            && macros.insert(define.name().to_owned())
                    }
                    DirectiveKind::Undef(undefine) => macros.remove(undefine.ident.as_str()),
                    _ => false,
                };
                if keeps_macros && is_for_the_next_pass {
                    out.move_to(line);
                    out.expanded.text += &text;
                    out.line += text.matches('\n').count();
                }
            }
            _ => {}
        }
    }
    Ok((out.expanded, line_of_leftover))
}

struct Writer {
    expanded: Expanded,
    line: usize,
}

impl Writer {
    fn move_to(&mut self, line: usize) {
        while self.line < line {
            self.expanded.text.push('\n');
            self.line += 1;
        }
    }

    fn token(&mut self, word: &str, is_from_a_macro: bool, origin: Range<usize>, line: usize) {
        self.move_to(line);
        let Expanded { text, tokens, .. } = &mut self.expanded;
        if let Some(last) = tokens.last() {
            let is_apart = if is_from_a_macro || last.is_from_a_macro {
                // Two signs, or two words, must not run together.
                !text.ends_with(['(', '[', '.']) && !"()[].,".contains(word)
                    || text.ends_with(char::is_numeric) && word == "."
            } else {
                last.origin.end != origin.start
            };
            if is_apart {
                text.push(' ');
            }
        }
        tokens.push(Token { range: text.len()..text.len() + word.len(), origin, is_from_a_macro, line });
        text.push_str(word);
    }
}

impl Expanded {
    fn index_at(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.range.end <= offset).min(self.tokens.len() - 1)
    }

    /// The token at this offset in the text, or else the next one.
    pub fn token_at(&self, offset: usize) -> &Token {
        &self.tokens[self.index_at(offset)]
    }

    pub fn tokens_in(&self, range: &Range<usize>) -> &[Token] {
        &self.tokens[self.index_at(range.start)..=self.index_at(range.end - 1)]
    }

    pub fn word(&self, token: &Token) -> &str {
        &self.text[token.range.clone()]
    }

    /// A part of the text, on one line.
    pub fn excerpt(&self, range: &Range<usize>) -> String {
        self.text[range.clone()].split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The text as the parser can take it. It knows only the keywords of 4.60, and no `int` above 2^31, so an older
    /// shader's `sample` and a constant such as `0x9e3779b9` pass as names of the same length.
    pub fn for_the_parser(&self) -> String {
        const LATER_KEYWORDS: &str = "sample patch precise buffer shared coherent restrict readonly writeonly resource";
        let mut text = self.text.clone();
        for pair in self.tokens.windows(2) {
            let word = self.word(&pair[0]);
            let is_a_name = LATER_KEYWORDS.split(' ').any(|keyword| keyword == word) && !is_word(self.word(&pair[1]));
            let value = match word.strip_prefix("0x").or(word.strip_prefix("0X")) {
                Some(digits) => u64::from_str_radix(digits, 16),
                None => word.parse(),
            };
            if is_a_name || value.is_ok_and(|value| i32::try_from(value).is_err()) {
                text.replace_range(pair[0].range.start..pair[0].range.start + 1, "_");
            }
        }
        text
    }
}
