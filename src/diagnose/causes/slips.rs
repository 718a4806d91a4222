//! The usual slips in a line of GLSL, and the ways to undo each. They work whatever a shader's names and layout.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::assets::shader::glsl::Shader;
use crate::diagnose::differences::shader_logic::unused_variables;

/// One way to undo a slip.
pub struct Guess {
    /// From 1.
    pub line: usize,
    /// The bytes of the code to replace with `text`.
    pub bytes: Range<usize>,
    pub text: String,
    /// The right-hand side that those bytes are in.
    pub expression: Option<Range<usize>>,
    /// How unlikely it is. Each step halves its chance. One with none is tried first.
    pub rarity: Option<i32>,
}

/// The right-hand side of a statement, as tokens.
struct Expression<'a> {
    code: &'a str,
    words: Vec<&'a str>,
    places: Vec<Range<usize>>,
    /// Each variable of the shader, and its type.
    variables: &'a BTreeSet<(String, String)>,
    unused: &'a [String],
    /// The numbers that the reference's shaders hold.
    numbers: &'a BTreeSet<String>,
}

/// The tokens to replace, and their replacement.
type Replacement = (Range<usize>, String);

/// Gives the ways to undo one kind of slip at a term.
type Slip = fn(&Expression, Range<usize>) -> Vec<Replacement>;

/// Each with its rarity. A sign can often be put right in several places, and the outermost is the plainest.
const SLIPS: [(Slip, Option<i32>); 12] = [
    (outermost_sign, None),
    (inner_sign, Some(0)),
    (twin, Some(0)),
    (order, Some(0)),
    (wrapping, Some(0)),
    (swizzle, Some(0)),
    (constant, Some(2)),
    (operator, Some(2)),
    (variable, Some(2)),
    (left_out_matrix, Some(2)),
    (left_out_variable, Some(2)),
    (left_out_constant, Some(2)),
];
const BEFORE_A_VALUE: [&str; 6] = ["=", "+=", "-=", "*=", "/=", "return"];
/// Words that are taken for each other.
const TWINS: [[&str; 2]; 5] = [["min", "max"], ["sin", "cos"], ["floor", "ceil"], ["dot", "cross"], ["cw", "ccw"]];

pub fn number_in(word: &str) -> Option<f32> {
    word.trim_end_matches('f').parse().ok().filter(|_| !word.starts_with(char::is_alphabetic))
}

impl Expression<'_> {
    fn word(&self, index: usize) -> &str {
        self.words.get(index).copied().unwrap_or("")
    }

    fn before(&self, index: usize) -> &str {
        index.checked_sub(1).map_or("", |index| self.word(index))
    }

    fn text(&self, tokens: Range<usize>) -> &str {
        &self.code[self.places[tokens.start].start..self.places[tokens.end - 1].end]
    }

    fn after_brackets(&self, open: usize) -> Option<usize> {
        let mut depth = 0;
        let closes = |word: &&str| {
            depth += i32::from(["(", "["].contains(word)) - i32::from([")", "]"].contains(word));
            depth == 0
        };
        Some(open + self.words[open..].iter().position(closes)? + 1)
    }

    /// A name, a number or a bracket, with its calls, indices and members.
    fn term(&self, start: usize) -> Option<Range<usize>> {
        let is_value = |word: &str| {
            word.starts_with(|c: char| c.is_alphanumeric() || c == '_') || (word.len() > 1 && word.starts_with('.'))
        };
        let follows_a_value = is_value(self.before(start)) || [".", ")", "]"].contains(&self.before(start));
        let mut end = match self.word(start) {
            _ if follows_a_value => return None,
            "(" => start,
            word if is_value(word) => start + 1,
            _ => return None,
        };
        loop {
            end = match self.word(end) {
                "(" | "[" => self.after_brackets(end)?,
                "." if end + 1 < self.words.len() => end + 2,
                _ => return Some(start..end),
            };
        }
    }

    /// The arguments of the call that a term begins with.
    fn arguments(&self, term: &Range<usize>) -> Vec<Range<usize>> {
        let Some(end) = self.after_brackets(term.start + 1).filter(|_| self.word(term.start + 1) == "(") else {
            return Vec::new();
        };
        let (mut arguments, mut start, mut at) = (Vec::new(), term.start + 2, term.start + 2);
        while at < end {
            if (self.word(at) == "," || at == end - 1) && at > start {
                arguments.push(start..at);
                start = at + 1;
            }
            at = if ["(", "["].contains(&self.word(at)) { self.after_brackets(at).unwrap_or(end) } else { at + 1 };
        }
        arguments
    }

    fn type_of(&self, name: &str) -> Option<&str> {
        self.variables.iter().find(|variable| variable.0 == name).map(|variable| variable.1.as_str())
    }

    fn named(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.variables.iter().filter(move |variable| variable.1 == wanted).map(|variable| variable.0.as_str())
    }
}

fn outermost_sign(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    other_sign(it, term, &[""])
}

fn inner_sign(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    other_sign(it, term, &["(", ","])
}

/// For a term that follows one of the `openers`.
fn other_sign(it: &Expression, term: Range<usize>, openers: &[&str]) -> Vec<Replacement> {
    // In `normalize(-v)`, taking the minus away is plainer than adding another.
    let has_a_minus = matches!(&it.arguments(&term)[..], [only] if it.word(only.start) == "-");
    match it.before(term.start) {
        "-" if openers.contains(&it.before(term.start - 1)) => vec![(term.start - 1..term.end, it.text(term).into())],
        opener if openers.contains(&opener) && !has_a_minus => vec![(term.clone(), format!("-{}", it.text(term)))],
        _ => Vec::new(),
    }
}

fn twin(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    match (it.word(term.start), &it.arguments(&term)[..]) {
        ("refract", [first, second, last]) => {
            vec![(term.start..last.end + 1, format!("reflect({})", it.text(first.start..second.end)))]
        }
        (name, _) => {
            let others = TWINS.into_iter().filter(|pair| pair.contains(&name)).flatten().filter(|other| *other != name);
            others.map(|other| (term.start..term.start + 1, other.into())).collect()
        }
    }
}

fn order(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let swapped = |a: Range<usize>, b: Range<usize>| {
        let between = &it.code[it.places[a.end - 1].end..it.places[b.start].start];
        (a.start..b.end, format!("{}{between}{}", it.text(b.clone()), it.text(a.clone())))
    };
    let all = it.arguments(&term);
    let pairs = (0..all.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let arguments: Vec<_> = pairs.map(|(first, second)| swapped(all[first].clone(), all[second].clone())).collect();
    let operands =
        it.term(term.end + 1).filter(|_| ["-", "*"].contains(&it.word(term.end))).map(|next| swapped(term, next));
    arguments.into_iter().chain(operands).collect()
}

fn constant(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let Some(value) = number_in(it.text(term.clone())) else { return Vec::new() };
    let others = it
        .numbers
        .iter()
        .filter(|other| other.parse() != Ok(value) && other.contains('.') == it.text(term.clone()).contains('.'));
    others.map(|other| (term.clone(), other.clone())).collect()
}

fn wrapping(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let name = it.text(term.clone());
    match it.type_of(name) {
        Some("vec3") => vec![(term, format!("normalize({name})"))],
        None if name.starts_with('(') => vec![(term, format!("normalize{name}"))],
        Some("mat4") => vec![(term, format!("mat4(mat3({name}))"))],
        _ => Vec::new(),
    }
}

fn swizzle(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let (last, letters) = (term.end - 1, it.word(term.end - 1));
    let is_made_of = |set: &str| it.before(last) == "." && letters.chars().all(|letter| set.contains(letter));
    match letters.len() {
        3 if is_made_of("xyzw") && letters != "xyz" => vec![(last..term.end, "xyz".into())],
        3 if is_made_of("rgba") && letters != "rgb" => vec![(last..term.end, "rgb".into())],
        2 if is_made_of("xyzw") || is_made_of("st") => vec![(last..term.end, letters.chars().rev().collect())],
        4 if is_made_of("rgba") || is_made_of("xyzw") => vec![(term.clone(), it.text(term.start..last - 1).into())],
        1 if is_made_of("xyz") => "xyz".replace(letters, "").chars().map(|it| (last..term.end, it.into())).collect(),
        _ => Vec::new(),
    }
}

/// Leaves out one of two operands, or puts another operator between them.
fn operator(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let (at, operators) = (term.end, ["+", "-", "*", "/"]);
    let opposites = [["==", "!="], ["<", ">"], ["<=", ">="]];
    if let Some(pair) = opposites.iter().find(|pair| pair.contains(&it.word(at))) {
        return vec![(at..at + 1, pair[usize::from(pair[0] == it.word(at))].into())];
    }
    let Some(next) = it.term(at + 1).filter(|_| operators.contains(&it.word(at))) else { return Vec::new() };
    let both = term.start..next.end;
    let others = operators.iter().filter(|other| **other != it.word(at)).map(|other| (at..at + 1, other.to_string()));
    [(both.clone(), it.text(term).into()), (both, it.text(next).into())].into_iter().chain(others).collect()
}

fn variable(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let name = it.word(term.start);
    let others = it.type_of(name).into_iter().flat_map(|kind| it.named(kind)).filter(|other| *other != name);
    let mut replacements: Vec<Replacement> = others.map(|other| (term.start..term.start + 1, other.into())).collect();
    if it.type_of(it.text(term.clone())) == Some("vec3") {
        replacements.extend(it.named("vec4").map(|other| (term.clone(), format!("{other}.xyz"))));
    } else if it.word(term.end - 1) == "xyz" {
        replacements.extend(it.named("vec3").map(|other| (term.clone(), other.into())));
    }
    replacements
}

fn left_out_matrix(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let word = it.word(term.start);
    let takes_one = word == "vec4" || word == "mat4" || matches!(it.type_of(word), Some("mat4" | "vec4"));
    it.named("mat4")
        .filter(|_| takes_one)
        .map(|matrix| (term.start..term.start + 1, format!("{matrix} * {word}")))
        .collect()
}

/// A variable that is never read was most likely meant for some expression.
fn left_out_variable(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let text = it.text(term.clone());
    let uses = |name: &String| match (it.type_of(name), it.type_of(text)) {
        (Some("mat4"), Some("vec3")) => ["0.0", "1.0"].map(|w| format!("({name} * vec4({text}, {w})).xyz")).to_vec(),
        (Some("mat3"), Some("vec3")) => vec![format!("{name} * {text}")],
        (Some("float"), _) if number_in(text).is_some() => vec![name.clone()],
        (Some("float" | "vec2" | "vec3" | "vec4"), _) => ["*", "+"].map(|it| format!("{text} {it} {name}")).to_vec(),
        _ => Vec::new(),
    };
    it.unused.iter().flat_map(uses).map(|text| (term.clone(), text)).collect()
}

fn left_out_constant(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let floats = it.numbers.iter().filter(|number| number.contains('.') && ["", ")"].contains(&it.word(term.end)));
    let endings = floats.flat_map(|number| ["+", "-", "*", "/"].map(|operator| format!("{operator} {number}")));
    endings.map(|ending| (term.clone(), format!("{} {ending}", it.text(term.clone())))).collect()
}

/// `shader` is `code`, parsed. `numbers` are those to try in it.
pub fn guesses(code: &str, shader: &Shader, numbers: &BTreeSet<String>) -> Vec<Guess> {
    let globals = shader.globals.iter().map(|it| (it.name.clone(), it.ty.to_string()));
    let locals = shader.assignments.iter().filter(|it| it.target == it.variable);
    let locals = locals.map(|it| (it.variable.clone(), it.ty.to_string()));
    let variables = globals.chain(locals).filter(|variable| !variable.0.starts_with("gl_")).collect();
    let (expanded, unused, mut guesses) = (&shader.expanded, unused_variables(shader), Vec::new());
    for statement in expanded.tokens.split(|token| [";", "{", "}"].contains(&expanded.word(token))) {
        let starts_it = |word: &str| BEFORE_A_VALUE.contains(&word) || word == "if" || word == "layout";
        let Some(start) = statement.iter().position(|token| starts_it(expanded.word(token))) else { continue };
        let tokens = &statement[start + 1..];
        if tokens.iter().any(|token| token.is_from_a_macro) {
            continue;
        }
        let slips = if expanded.word(&statement[start]) == "layout" { &[(twin as Slip, None)][..] } else { &SLIPS };
        let assigns = statement.iter().rposition(|token| BEFORE_A_VALUE.contains(&expanded.word(token)));
        let value = assigns.and_then(|at| Some(statement.get(at + 1)?.origin.start..statement.last()?.origin.end));
        let (words, places) = tokens.iter().map(|token| (expanded.word(token), token.origin.clone())).unzip();
        let expression = Expression { code, words, places, variables: &variables, unused: &unused, numbers };
        for term in (0..tokens.len()).filter_map(|start| expression.term(start)) {
            for (slip, rarity) in slips {
                let replacements = slip(&expression, term.clone());
                let rarity = rarity.map(|rarity| rarity + replacements.len().max(1).ilog2() as i32);
                for (replaced, text) in replacements {
                    let (first, last) = (&tokens[replaced.start], &tokens[replaced.end - 1]);
                    let bytes = first.origin.start..last.origin.end;
                    let expression = value.clone().filter(|value| value.start <= bytes.start);
                    guesses.push(Guess { line: first.line, bytes, text, expression, rarity });
                }
            }
        }
    }
    guesses
}
