//! The one reader of GLSL: a preprocessor and a parser, and what they find in a shader of any stage. The driver stays
//! the judge of what compiles. Lines count from 1 in the code that was given, and ranges are in `Shader::expanded`.

mod bodies;
mod declarations;
mod expand;
mod loops;
mod scope;
mod types;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::{Range, RangeInclusive};

use glsl_lang::ast::{Node, NodeContent, TranslationUnit};
use glsl_lang::parse::{DefaultParse, ParseOptions};
use lang_util::located::Located;

pub use expand::{Expanded, Token, raw_tokens};
pub use types::{Leaf, Member, Numeric, Scalar, Type};

/// An initialiser with more vectors than this is not taken apart.
pub const MAX_LEAVES: usize = 256;
const MAX_CODE_BYTES: usize = 256 << 10;
/// The syntax tree is walked by recursion, and is as deep as an expression is long.
const MAX_EXPRESSION_TOKENS: usize = 2000;

/// Why our parser gave up. The driver may still take the shader.
#[derive(Clone, Debug, PartialEq)]
pub struct Unreadable {
    pub line: usize,
    pub reason: String,
}

#[derive(Clone, Debug, Default)]
pub struct Shader {
    pub expanded: Expanded,
    pub globals: Vec<Global>,
    /// In the order of the text, but an assignment within another comes first.
    pub assignments: Vec<Assignment>,
    pub loops: Vec<Loop>,
    pub lookups: Vec<Lookup>,
    pub statements: Vec<Statement>,
    /// Each sampler among the parameters of a function or a prototype, and its name.
    pub sampler_parameters: Vec<(Range<usize>, String)>,
    /// Each sampler that is handed to one of the shader's own functions.
    pub sampler_arguments: Vec<Sampler>,
    /// Where `main` is named.
    pub mains: Vec<Range<usize>>,
    /// Each of its functions, whole, and each call of one. Both have the function's name.
    definitions: Vec<(Range<usize>, String)>,
    calls: Vec<(usize, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    In,
    Out,
    /// The old word: `Out` in a vertex shader and `In` in a fragment shader.
    Varying,
    Uniform,
    Buffer,
    Const,
    Private,
}

/// A variable outside every function. A block with an instance name is one, of a struct type. In a block without,
/// each member is one.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub storage: Storage,
    pub name: String,
    pub ty: Type,
    pub block: Option<String>,
    pub location: Layout,
    pub binding: Layout,
    pub line: usize,
    /// Whether any function names it.
    pub is_used: bool,
    /// Its components from first to last, as its initialiser gives them. Empty if it has none.
    pub initialiser: Vec<Part>,
    pub name_range: Range<usize>,
    /// All that comes before its type.
    pub qualifiers: Option<Range<usize>>,
}

/// A value in `layout (...)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Absent,
    Number(i32),
    /// It takes more than arithmetic to work out.
    Unknown,
}

/// An expression in an initialiser.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub range: Range<usize>,
    /// How many components it gives: 3 for the `1` of `vec3(1)`.
    pub count: usize,
    /// Where arithmetic on constants gives it.
    pub value: Option<f64>,
    /// Whether it is one number, perhaps with a sign.
    pub is_literal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssignmentKind {
    /// One with an initialiser.
    Declaration,
    /// `=`, `+=` and the like, `++` and `--`, and an argument for an `out` parameter.
    Assignment,
    /// A function's parameter, as it is on entry.
    Parameter,
    Return,
}

/// A place where a name is given a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub kind: AssignmentKind,
    /// As it is written, such as `colour.rgb`.
    pub target: String,
    /// Such as `colour`.
    pub variable: String,
    pub ty: Type,
    pub line: usize,
    /// The line that declares the variable, if that gives it no value.
    pub declared_empty_at: Option<usize>,
    /// `None` outside every function.
    pub function: Option<String>,
    pub value: ValueAt,
}

/// Where an assignment's value can be had.
#[derive(Clone, Debug, PartialEq)]
pub enum ValueAt {
    Expression(Range<usize>),
    /// The expression is `x++` or `x--`, so this must be added to it.
    ExpressionPlus(Range<usize>, i32),
    /// In the target, by a statement that follows this text.
    After(Range<usize>),
    /// In the target, when `main` starts.
    Start,
    Nowhere,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub range: Range<usize>,
    /// Its condition, or the `;` that follows where it has none.
    pub condition: Range<usize>,
    pub has_condition: bool,
    /// The most iterations that it and the loops within it can make, where the text settles that.
    pub iterations: Option<u64>,
}

/// A call of `texture`, `texelFetch` or one of their kin.
#[derive(Clone, Debug, PartialEq)]
pub struct Lookup {
    pub range: Range<usize>,
    pub function: String,
    pub sampler: Sampler,
    /// Those that follow the sampler.
    pub arguments: Vec<Range<usize>>,
    pub line: usize,
}

/// An expression that names a sampler.
#[derive(Clone, Debug, PartialEq)]
pub struct Sampler {
    pub range: Range<usize>,
    pub type_name: String,
    pub is_parameter: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub range: Range<usize>,
    /// Its own, without those of the statements within it.
    pub lines: RangeInclusive<usize>,
    /// It is the body of an `if` or a loop, and has no braces.
    pub is_bare: bool,
    pub is_discard: bool,
    /// A declaration or an expression.
    is_simple: bool,
}

impl Unreadable {
    fn at<E: fmt::Display>(error: &Located<E>, text: &str) -> Self {
        let reason = error.inner().to_string();
        let reason = reason.split(", expected").next().unwrap_or_default().to_owned();
        let before = text.bytes().take(error.pos().start().into());
        Self { line: before.filter(|&byte| byte == b'\n').count() + 1, reason }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.reason)
    }
}

impl std::error::Error for Unreadable {}

fn range_of<T: NodeContent>(node: &Node<T>) -> Range<usize> {
    node.span.expect("the parser gives every node a span").range().into()
}

impl Shader {
    /// `code` may hold comments and directives, but no `#include`.
    pub fn parse(code: &str) -> Result<Self, Unreadable> {
        if code.bytes().filter(|byte| !byte.is_ascii_whitespace()).count() > MAX_CODE_BYTES {
            return Err(Unreadable { line: 1, reason: "it has over 256 KiB of code".into() });
        }
        let expanded = expand::expand(code)?;
        if expanded.tokens.is_empty() {
            return Ok(Self { expanded, ..Self::default() });
        }
        let mut expressions = expanded.tokens.split(|token| [",", ";"].contains(&expanded.word(token)));
        if let Some(long) = expressions.find(|tokens| tokens.len() > MAX_EXPRESSION_TOKENS) {
            return Err(Unreadable { line: long[0].line, reason: "an expression is too long".into() });
        }
        let options = ParseOptions { default_version: expanded.version.max(330), ..ParseOptions::default() };
        let text = expanded.for_the_parser();
        let (unit, ..) =
            TranslationUnit::parse_with_options(&text, &options).map_err(|error| Unreadable::at(&error, &text))?;
        Ok(scope::Reader::read(expanded, &unit))
    }

    pub fn global(&self, name: &str) -> Option<&Global> {
        self.globals.iter().find(|global| global.name == name)
    }

    pub fn globals_with(&self, storage: Storage) -> impl Iterator<Item = &Global> {
        self.globals.iter().filter(move |global| global.storage == storage)
    }

    pub fn line_of(&self, range: &Range<usize>) -> usize {
        self.expanded.token_at(range.start).line
    }

    /// Whether the text at this offset surely runs no more than once in a run of the shader.
    pub fn runs_at_most_once(&self, offset: usize) -> bool {
        let mut place = offset;
        // Each round goes up to the one caller. An overload that calls its namesake would go round for ever.
        for _ in 0..self.definitions.len() {
            let Some((_, function)) = self.definitions.iter().find(|(range, _)| range.contains(&place)) else { break };
            if self.loops.iter().any(|it| it.range.contains(&place)) {
                break;
            }
            let mut calls = self.calls.iter().filter(|(_, called)| called == function);
            match (calls.next(), calls.next()) {
                (None, _) => return function == "main",
                (Some(&(call, _)), None) => place = call,
                _ => break,
            }
        }
        false
    }

    /// The stretches of statements of which all runs or none does, and which call none of the shader's functions.
    pub fn straight_stretches(&self) -> Vec<Range<usize>> {
        let calls: BTreeSet<usize> = self.calls.iter().map(|&(place, _)| place).collect();
        let is_straight = |it: &&Statement| {
            let may_branch = ["?", "&&", "||"].iter().any(|sign| self.expanded.text[it.range.clone()].contains(sign));
            it.is_simple && !it.is_bare && !may_branch && calls.range(it.range.clone()).next().is_none()
        };
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for Statement { range, .. } in self.statements.iter().filter(is_straight) {
            match stretches.last_mut() {
                Some(last) if self.expanded.text[last.end..range.start].trim().is_empty() => last.end = range.end,
                _ => stretches.push(range.clone()),
            }
        }
        stretches
    }

    /// Whether this word is anywhere in the code that the preprocessor leaves.
    pub fn mentions(&self, word: &str) -> bool {
        self.expanded.tokens.iter().any(|token| self.expanded.word(token) == word)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(code: &str) -> Shader {
        Shader::parse(code).unwrap()
    }

    fn squeezed(code: &str) -> String {
        parse(code).expanded.text.split_whitespace().collect()
    }

    #[test]
    fn globals_have_their_types_layouts_and_lines() {
        let shader = parse(
            "#version 430\r\n#define AT 1 // é\r\nconst int N = 2;\r\nlayout(location = AT + N) in vec3 a, b[N];\r\n\
             /* in int c; */ layout(binding = 2) uniform highp samplerCube sky;\r\n#if AT > 1\r\nout int d;\r\n#endif\r\n\
             out Block { mat2x3 m; } block; buffer Lamps { float lamp[]; };\r\nvoid main() { a; }",
        );
        let found: Vec<String> =
            shader.globals.iter().map(|it| format!("{} {:?} {} {}", it.line, it.storage, it.ty, it.name)).collect();
        let expected = "3 Const int N, 4 In vec3 a, 4 In vec3[2] b, 5 Uniform samplerCube sky, 9 Out Block block, 9 Buffer float[] lamp";
        assert_eq!(found.join(", "), expected);
        let [a, b, sky] = ["a", "b", "sky"].map(|name| shader.global(name).unwrap());
        assert_eq!((a.location, a.binding, sky.binding), (Layout::Number(3), Layout::Absent, Layout::Number(2)));
        assert!(a.is_used && !b.is_used);
    }

    #[test]
    fn assignments_have_their_targets_lines_and_functions() {
        let shader = parse(
            "#version 330\n#define SET(x) x = 0x9e3779b9\nfloat g = 1.0;\nvoid f(out int o) { SET(o); }\n\
             void main() {\nfloat sample = 0.5, unset;\nvec3 c[2]; int i;\nc[i++].rg *= sample;\nf(i);\ngl_Position = vec4(0); }",
        );
        let show =
            |it: &Assignment| format!("{} {} {} {}", it.line, it.function.as_deref().unwrap_or("-"), it.ty, it.target);
        let found: Vec<String> = shader.assignments.iter().map(show).collect();
        let expected = "3 - float g, 4 f int o, 6 main float sample, 8 main int i, 8 main vec2 c[i++].rg, 9 main int i, \
                        10 main vec4 gl_Position";
        assert_eq!(found.join(", "), expected);
    }

    #[test]
    fn macros_expand_as_they_do_in_a_driver() {
        let macros =
            "#define SQ(x) (x*x)\n#define ALIAS SQ\n#define abs(x) abs(x+1)\n#define NEG -1\n#define J(a,b) a##b\n";
        assert_eq!(squeezed(&format!("{macros}int a = SQ(SQ(SQ(2)));")), "inta=(((2*2)*(2*2))*((2*2)*(2*2)));");
        assert_eq!(squeezed(&format!("{macros}int J(b,2) = ALIAS(abs(3));")), "intb2=(abs(3+1)*abs(3+1));");
        let shader = parse(&format!("{macros}int a = SQ(SQ(\n2)),\nb = -NEG;"));
        assert_eq!((shader.globals[1].line, shader.globals[1].initialiser[0].value), (8, Some(1.0)));
    }

    #[test]
    fn a_loop_is_counted_only_where_the_text_settles_it() {
        for (text, expected) in [
            ("for (int i = 0; i < N * 2; i++) x += 1.0;", Some(9)),
            ("for (float t = 1.0; t >= 0.0; t -= 0.25) for (int j = 0; j < 2; ++j) {}", Some(6 * 4)),
            ("for (int i = 0; i < 3; i++) thrice();", Some(4 * 5)),
            ("for (int i = 0; i < 16; i--) {}", None),
            ("for (uint i = 4u; i >= 0u; i--) {}", None),
            ("for (int i = 0; i < 4; i++) i--;", None),
            ("for (int i = 0; i < 4; i++) zero(i);", None),
            ("for (int i = 0; i < 4; i++) later();", None),
            ("for (int i = 0; i < u; i++) {}", None),
            ("for (int i = 0; i < 4; i += 1 / 2) {}", None),
            ("for (;;) {}", None),
            ("do {} while (x < 1.0);", None),
        ] {
            let shader = parse(&format!(
                "#version 430\nconst int N = 4; uniform int u = 2; float x; void later(); void zero(out int i) {{ i = 0; }}
                 void thrice() {{ for (int i = 0; i < 3; i++) {{}} }}\nvoid main() {{ {text} }}"
            ));
            assert_eq!(shader.loops.last().unwrap().iterations, expected, "{text}");
        }
    }

    #[test]
    fn a_statement_runs_once_only_if_no_loop_or_second_call_leads_to_it() {
        let shader = parse(
            "int a, b, c, d, e, f; void twice() { a = 1; } void inner() { b = 1; } void looped() { inner(); }
             void deep() { c = 1; } void once() { deep(); twice(); } void own(int i) { d = 1; } void own(float x) { own(1); }
             void main() { once(); twice(); while (a > 0) { looped(); e = 1; } f = 1; }",
        );
        let is_once =
            |it: &&Assignment| matches!(&it.value, ValueAt::Expression(at) if shader.runs_at_most_once(at.start));
        assert_eq!(shader.assignments.iter().filter(is_once).map(|it| &it.target).collect::<Vec<_>>(), ["c", "f"]);
    }

    #[test]
    fn damaged_code_is_read_or_refused_and_never_panics() {
        let whole =
            include_str!("../../../../tests/data/files/probe-every-style/fragShader.glsl").replace("#include", "//");
        let words: Vec<&str> = whole.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
        let mut random = fastrand::Rng::with_seed(1);
        let is_read = |_: &u32| {
            let mut words = words.clone();
            let (at, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
            words[at] = [other, "", "é", "#", "\\", "\0"][random.usize(..6)];
            Shader::parse(&words.concat().replace("Hit h", "int h")).is_ok()
        };
        assert!((10..290).contains(&(0..300).filter(is_read).count()));
    }

    #[test]
    fn what_cannot_be_read_is_told_with_its_line() {
        assert_eq!(Shader::parse("#version 430\n\nvoid main() { oops oops; }").unwrap_err().line, 3);
        assert_eq!(Shader::parse("#version 430\n#error no\n").unwrap_err().line, 2);
        assert!(Shader::parse(&format!("int a = 1{};", "+1".repeat(50_000))).is_err());
        assert!(Shader::parse("\u{1}\u{fffd}x").is_err() && parse("").globals.is_empty());
    }
}
