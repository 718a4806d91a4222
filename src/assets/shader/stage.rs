//! One stage of a program: its source, what the parser found there, and the way back from one to the other.

use std::ops::Range;

use super::declarations::Span;
use super::glsl::{Shader, Token, Unreadable};
use super::{Diagnostic, Line, Place, ShaderStage, Source};

pub struct Stage {
    pub kind: ShaderStage,
    pub source: Source,
    pub shader: Result<Shader, Unreadable>,
    /// Where each line starts in the code.
    line_starts: Vec<usize>,
}

impl Stage {
    pub fn read(kind: ShaderStage, source: Source) -> Self {
        let code = source.code();
        let line_starts = std::iter::once(0).chain(code.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { kind, shader: Shader::parse(&code), source, line_starts }
    }

    /// By the parser's count, which runs on through included files.
    pub fn line(&self, line: usize) -> &Line {
        &self.source.lines[line.min(self.source.lines.len()) - 1]
    }

    fn tokens(&self, range: &Range<usize>) -> &[Token] {
        self.shader.as_ref().expect("only the parser gives ranges").expanded.tokens_in(range)
    }

    fn line_and_column(&self, offset: usize) -> (&Line, usize) {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        (self.line(line), offset - self.line_starts[line - 1] + 1)
    }

    /// Where something that the parser found begins.
    pub fn place(&self, range: &Range<usize>) -> Place {
        let (line, column) = self.line_and_column(self.tokens(range)[0].origin.start);
        line.place(column)
    }

    /// Where it is in its file. `None` if a macro gives any of it.
    pub fn span(&self, range: &Range<usize>) -> Option<Span> {
        let tokens = self.tokens(range);
        let [from, to] = [tokens[0].origin.start, tokens[tokens.len() - 1].origin.end].map(|offset| {
            let (line, column) = self.line_and_column(offset);
            (line.number, column)
        });
        tokens.iter().all(|token| !token.is_from_a_macro).then_some(Span { from, to })
    }

    pub fn excerpt(&self, range: &Range<usize>) -> String {
        self.shader.as_ref().map(|shader| shader.expanded.excerpt(range)).unwrap_or_default()
    }

    /// What the user loses if the driver takes this shader and our parser does not.
    pub fn warning(&self) -> Option<Diagnostic> {
        let Unreadable { line, reason } = self.shader.as_ref().err()?;
        let message = format!(
            "envmap's parser cannot read this shader ({reason}). It still draws, but without the probe, the hints in \
             its comments, Write values or the loop budget"
        );
        Some(Diagnostic::warning(Some(self.line(*line).place(1)), message))
    }
}
