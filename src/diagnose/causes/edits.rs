//! Edits to try on a shader: the reference's lines in place of its own, and small ones that undo a slip of typing.
//! Those work whatever the shader's names and layout, which comparing texts would not.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::assets::shader::glsl::Shader;
use crate::assets::shader::{ShaderStage, Source};
use crate::diagnose::finding::Edit;
use crate::replay::state::programs::Shaders;

/// Each costs a compile and a draw.
const MAX_EDITS: usize = 200;
/// Texts that differ in more places than this, or in longer ones, are written in different ways.
const MOST_REPLACEMENTS: usize = 8;
const MOST_LINES_REPLACED: usize = 4;

pub struct Proposal {
    pub stage: ShaderStage,
    /// From 1.
    pub line: usize,
    pub edit: Edit,
    /// The whole shader, edited.
    pub text: String,
    /// False if the new lines are the reference's own.
    pub is_a_guess: bool,
}

/// The right-hand side of a statement, as tokens.
struct Expression<'a> {
    code: &'a str,
    words: Vec<&'a str>,
    places: Vec<Range<usize>>,
    /// Each variable of the shader, and its type.
    variables: &'a BTreeSet<(String, String)>,
    /// The numbers that the reference's shaders hold.
    numbers: &'a BTreeSet<String>,
}

/// The tokens to replace, and their replacement.
type Replacement = (Range<usize>, String);

/// Gives the ways to undo one kind of slip at a term.
type Slip = fn(&Expression, Range<usize>) -> Vec<Replacement>;

/// The likeliest first.
const SLIPS: [Slip; 9] = [sign, function, order, constant, wrapping, swizzle, operator, variable, missing_matrix];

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

fn sign(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let starts = |index: usize| ["", "(", ","].contains(&it.before(index));
    match it.before(term.start) {
        "-" if starts(term.start - 1) => vec![(term.start - 1..term.end, it.text(term).into())],
        _ if starts(term.start) => vec![(term.clone(), format!("-{}", it.text(term)))],
        _ => Vec::new(),
    }
}

fn function(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    match (it.word(term.start), &it.arguments(&term)[..]) {
        ("refract", [first, second, last]) => {
            vec![(term.start..last.end + 1, format!("reflect({})", it.text(first.start..second.end)))]
        }
        (name, _) => {
            let twins = [["min", "max"], ["sin", "cos"], ["floor", "ceil"], ["reflect", "refract"], ["dot", "cross"]];
            let others = twins.into_iter().filter(|pair| pair.contains(&name)).flatten().filter(|other| *other != name);
            others.map(|other| (term.start..term.start + 1, other.into())).collect()
        }
    }
}

fn order(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let swapped = |a: Range<usize>, b: Range<usize>| {
        let between = &it.code[it.places[a.end - 1].end..it.places[b.start].start];
        (a.start..b.end, format!("{}{between}{}", it.text(b.clone()), it.text(a.clone())))
    };
    let arguments = <[_; 2]>::try_from(it.arguments(&term)).ok().map(|[a, b]| swapped(a, b));
    let operands =
        it.term(term.end + 1).filter(|_| ["-", "*"].contains(&it.word(term.end))).map(|next| swapped(term, next));
    arguments.into_iter().chain(operands).collect()
}

fn constant(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let Ok(value) = it.text(term.clone()).trim_end_matches('f').parse::<f32>() else { return Vec::new() };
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
        4 if is_made_of("rgba") || is_made_of("xyzw") => vec![(term.clone(), it.text(term.start..last - 1).into())],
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
    others.map(|other| (term.start..term.start + 1, other.into())).collect()
}

fn missing_matrix(it: &Expression, term: Range<usize>) -> Vec<Replacement> {
    let word = it.word(term.start);
    let takes_one = word == "vec4" || word == "mat4" || matches!(it.type_of(word), Some("mat4" | "vec4"));
    it.named("mat4")
        .filter(|_| takes_one)
        .map(|matrix| (term.start..term.start + 1, format!("{matrix} * {word}")))
        .collect()
}

/// The bytes to replace and their replacement, each with its line and the rank of its kind.
fn replacements(code: &str, shader: &Shader, numbers: &BTreeSet<String>) -> Vec<(usize, usize, Replacement)> {
    let globals = shader.globals.iter().map(|it| (it.name.clone(), it.ty.to_string()));
    let locals = shader
        .assignments
        .iter()
        .filter(|it| it.target == it.variable)
        .map(|it| (it.variable.clone(), it.ty.to_string()));
    let variables = globals.chain(locals).filter(|variable| !variable.0.starts_with("gl_")).collect();
    let (expanded, mut found) = (&shader.expanded, Vec::new());
    for statement in expanded.tokens.split(|token| [";", "{", "}"].contains(&expanded.word(token))) {
        let start =
            statement.iter().position(|token| ["=", "+=", "-=", "*=", "return", "if"].contains(&expanded.word(token)));
        let Some(tokens) = start.map(|start| &statement[start + 1..]) else { continue };
        if expanded.word(&statement[0]) == "layout" || tokens.iter().any(|token| token.is_from_a_macro) {
            continue;
        }
        let (words, places) = tokens.iter().map(|token| (expanded.word(token), token.origin.clone())).unzip();
        let expression = Expression { code, words, places, variables: &variables, numbers };
        for term in (0..tokens.len()).filter_map(|start| expression.term(start)) {
            for (rank, slip) in SLIPS.iter().enumerate() {
                for (replaced, text) in slip(&expression, term.clone()) {
                    let (first, last) = (&tokens[replaced.start], &tokens[replaced.end - 1]);
                    found.push((first.line, rank, (first.origin.start..last.origin.end, text)));
                }
            }
        }
    }
    found
}

/// Each run of three tokens, with no variable's name. Two shaders that do the same thing share many.
fn phrases(shader: &Shader) -> HashSet<[String; 3]> {
    let words: Vec<&str> = shader.expanded.tokens.iter().map(|token| shader.expanded.word(token)).collect();
    let blind = |[word, next]: &[&str; 2]| {
        if word.starts_with(char::is_alphabetic) && *next != "(" { "_".into() } else { word.to_string() }
    };
    words.array_windows().map(blind).collect::<Vec<String>>().array_windows().cloned().collect()
}

/// The likeliest first: those that make the shader read more like the reference's.
pub fn small_edits(own: &Shaders, expected: &Shaders) -> Vec<Proposal> {
    let parsed: Vec<Shader> = expected.sources.iter().filter_map(|(_, text)| Shader::parse(text).ok()).collect();
    let known: HashSet<[String; 3]> = parsed.iter().flat_map(phrases).collect();
    let words = parsed.iter().flat_map(|shader| shader.expanded.tokens.iter().map(|token| shader.expanded.word(token)));
    let numbers = words.chain(["0.0", "1.0", "0", "1"]).map(|word| word.trim_end_matches('f'));
    let numbers = numbers
        .filter(|word| word.starts_with(char::is_numeric) && word.parse::<f32>().is_ok())
        .map(String::from)
        .collect();
    let likeness =
        |shader: &Shader| phrases(shader).iter().map(|phrase| if known.contains(phrase) { 2 } else { -1 }).sum::<i32>();
    let mut found = Vec::new();
    for (stage, text) in own.sources.iter().rev() {
        let code = Source::from_text("", text).code();
        let Ok(shader) = Shader::parse(&code) else { continue };
        let (mut all, at_first) = (replacements(&code, &shader, &numbers), likeness(&shader));
        all.sort_by_key(|&(_, rank, _)| rank);
        for (line, rank, (bytes, replacement)) in all.into_iter().take(4 * MAX_EDITS) {
            let mut text = code.clone();
            text.replace_range(bytes, &replacement);
            // An edit could make a loop endless, and hang the GPU.
            let Some(edited) = Shader::parse(&text).ok().filter(|it| it.loops.iter().all(|it| it.iterations.is_some()))
            else {
                continue;
            };
            let [before, after] =
                [&code, &text].map(|code| code.lines().nth(line - 1).unwrap_or_default().trim().to_owned());
            let proposal = Proposal { stage: *stage, line, edit: Edit { before, after }, text, is_a_guess: true };
            // A sign can often be put right in several places, and the outermost in the last stage is the plainest.
            found.push((((rank > 0).then(|| at_first - likeness(&edited)), rank), proposal));
        }
    }
    found.sort_by_key(|(order, _)| *order);
    found.into_iter().take(MAX_EDITS).map(|(_, proposal)| proposal).collect()
}

/// For texts that are mostly the same: each place where they differ by itself, and then all of a stage's together.
pub fn line_replacements(own: &Shaders, expected: &Shaders) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for (stage, text) in &own.sources {
        let [code, expected_code] =
            [text, expected.source(*stage).unwrap_or_default()].map(|text| Source::from_text("", text).code());
        let [lines, expected_lines] =
            [&code, &expected_code].map(|code| code.lines().map(str::trim).collect::<Vec<_>>());
        let is_blank = |lines: &[&str]| lines.iter().all(|line| line.is_empty());
        let places = capture_diff_slices(Algorithm::Myers, &lines, &expected_lines)
            .into_iter()
            .map(|change| change.as_tag_tuple());
        let places: Vec<_> = places
            .filter(|(tag, old, new)| {
                *tag != DiffTag::Equal && !(is_blank(&lines[old.clone()]) && is_blank(&expected_lines[new.clone()]))
            })
            .collect();
        let propose = |(_, old, new): &(DiffTag, Range<usize>, Range<usize>), text: String| {
            let edit = Edit {
                before: lines[old.clone()].join(" "),
                after: expected_lines[new.clone()].join(" ").trim().into(),
            };
            Proposal { stage: *stage, line: (old.start + 1).min(lines.len()), edit, text, is_a_guess: false }
        };
        let is_short =
            |(_, old, new): &&(DiffTag, Range<usize>, Range<usize>)| old.len().max(new.len()) <= MOST_LINES_REPLACED;
        for place @ (_, old, new) in places.iter().filter(is_short).take(MOST_REPLACEMENTS) {
            proposals.push(propose(
                place,
                [&lines[..old.start], &expected_lines[new.clone()], &lines[old.end..]].concat().join("\n"),
            ));
        }
        if (2..=3).contains(&places.len()) && places.iter().all(|place| is_short(&place)) {
            proposals.extend(places.first().map(|place| propose(place, expected_code.clone())));
        }
    }
    proposals
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shaders(statement: &str) -> Shaders {
        let text = format!(
            "#version 430\nuniform mat4 view, model; in vec3 a, b; out vec3 r; out vec4 p; void main() {{ // x\n{statement} // y\n}}"
        );
        let mut shaders = Shaders::default();
        shaders.sources.push((ShaderStage::Vertex, text));
        shaders
    }

    #[test]
    fn the_usual_slips_have_their_edit() {
        for (wrong, expected) in [
            ("r = reflect(a, b);", "r = -reflect(a, b);"),
            ("r = reflect(-a, normalize(b));", "r = reflect(normalize(b), -a);"),
            ("r = refract(a, b, 0.5);", "r = reflect(a, b);"),
            ("r = a;", "r = b;"),
            ("r = min(a, 0.25);", "r = max(a, 0.25);"),
            ("r = a * 0.25;", "r = a * 0.75;"),
            ("r = (view * vec4(a, 1.0)).zyx;", "r = (view * vec4(a, 1.0)).xyz;"),
            ("p = model * view * vec4(a, 1.0);", "p = view * model * vec4(a, 1.0);"),
            ("p = model * vec4(a, 0.0);", "p = model * vec4(a, 1.0);"),
            ("p = model * vec4(a, 1.0);", "p = view * model * vec4(a, 1.0);"),
        ] {
            for propose in [small_edits, line_replacements] {
                let proposals = propose(&shaders(wrong), &shaders(expected));
                assert!(proposals.iter().any(|it| it.line == 3 && it.edit.after == expected), "{expected}");
            }
        }
        assert_eq!(small_edits(&shaders("for (;;) r = -b;"), &shaders("r = b;")).len(), 0);
    }
}
