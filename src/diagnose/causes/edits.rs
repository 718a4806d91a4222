//! Edits to try on a shader: the reference's lines in place of its own, and small ones that undo one of the `slips`.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::slips::{Guess, guesses, number_in};
use crate::assets::shader::Source;
use crate::assets::shader::glsl::{Shader, raw_tokens};
use crate::diagnose::differences::shader_logic::{Proposal, unused_variables};
use crate::diagnose::differences::stage_outputs::Symptom;
use crate::diagnose::finding::Edit;
use crate::replay::state::programs::Shaders;

/// Each costs a draw.
const MOST_EDITS: usize = 300;
const MOST_RANKED: usize = 2000;
/// Texts that differ in more places than this, or in longer ones, are written in different ways.
const MOST_REPLACEMENTS: usize = 8;
const MOST_LINES_REPLACED: usize = 4;

/// Each run of three tokens, with no variable's name. Two shaders that do the same thing share many.
fn phrases(code: &str) -> HashSet<[String; 3]> {
    let words: Vec<&str> = raw_tokens(code).into_iter().map(|token| &code[token]).collect();
    let blind = |[word, next]: &[&str; 2]| {
        if word.starts_with(char::is_alphabetic) && *next != "(" { "_".into() } else { word.to_string() }
    };
    words.array_windows().map(blind).collect::<Vec<String>>().array_windows().cloned().collect()
}

/// An edit could make a loop endless, and hang the GPU.
fn surely_ends(text: &str) -> bool {
    Shader::parse(text).is_ok_and(|shader| shader.loops.iter().all(|it| it.iterations.is_some()))
}

/// Edits of the lines that may cause `symptom`. The likeliest are first: those that use a variable which was never
/// read, and those that make the shader read more like the reference's.
pub fn small_edits(own: &Shaders, expected: &Shaders, symptom: &Symptom) -> Vec<Proposal> {
    let expected_code: String = expected.sources.iter().map(|(_, text)| code_of(text)).collect();
    let known = phrases(&expected_code);
    let likeness = |phrase: &[String; 3]| if known.contains(phrase) { 2 } else { -1 };
    let words = known.iter().flatten().map(String::as_str).chain(["0.0", "1.0", "0", "1"]);
    let numbers = words.filter(|word| number_in(word).is_some()).map(|it| it.trim_end_matches('f').into()).collect();
    let mut found = Vec::new();
    for (stage, text) in &own.sources {
        let code = code_of(text);
        let Ok(shader) = Shader::parse(&code) else { continue };
        let (present, unused) = (phrases(&code), unused_variables(&shader));
        let line_of = |code: &str, line: usize| code.lines().nth(line - 1).unwrap_or_default().trim().to_owned();
        let may_help = |guess: &Guess| symptom.may_come_from(*stage, &line_of(&code, guess.line));
        for guess in guesses(&code, &shader, &numbers).into_iter().filter(may_help).take(MOST_RANKED) {
            let text = [&code[..guess.bytes.start], &guess.text, &code[guess.bytes.end..]].concat();
            let edit = Edit { before: line_of(&code, guess.line), after: line_of(&text, guess.line) };
            let [before, after] = [&edit.before, &edit.after].map(|line| phrases(line));
            let gain = after.difference(&present).map(likeness).sum::<i32>()
                - before.difference(&after).map(likeness).sum::<i32>();
            let uses_more =
                raw_tokens(&guess.text).into_iter().any(|it| unused.iter().any(|name| *name == guess.text[it.clone()]));
            let rank = guess.rarity.map(|rarity| 2 * rarity - gain);
            // Of equal edits, the one nearest to the result is the plainest.
            let order = (!uses_more, rank, Reverse((*stage, guess.line)));
            let proposal = Proposal { stage: *stage, line: guess.line, edit, text, expression: guess.expression };
            found.push((order, shader.loops.is_empty(), proposal));
        }
    }
    found.sort_by_key(|(order, ..)| *order);
    let likeliest = found.into_iter().take(MOST_EDITS);
    likeliest.filter(|(_, has_no_loops, it)| *has_no_loops || surely_ends(&it.text)).map(|it| it.2).collect()
}

/// Without its comments.
pub fn code_of(text: &str) -> String {
    Source::from_text("", text).code()
}

/// For texts that are mostly the same: each place where they differ by itself, and then all of a stage's together.
pub fn line_replacements(own: &Shaders, expected: &Shaders) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    // An empty shader was not read from its file, and no line of it is to blame.
    for (stage, text) in own.sources.iter().filter(|(_, text)| !text.trim().is_empty()) {
        let [code, expected_code] = [text, expected.source(*stage).unwrap_or_default()].map(code_of);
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
            Proposal { stage: *stage, line: (old.start + 1).min(lines.len()), edit, text, expression: None }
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
    use crate::assets::shader::ShaderStage;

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
            ("r = a;", "r = (view * vec4(a, 0.0)).xyz;"),
            ("r = a;", "r = a * b;"),
            ("r = a * 0.5;", "r = a * 0.5 + 0.5;"),
            ("r.xy = a.yx;", "r.xy = a.xy;"),
            ("r = min(a, 0.25);", "r = max(a, 0.25);"),
            ("r = a * 0.25;", "r = a * 0.75;"),
            ("r = (view * vec4(a, 1.0)).zyx;", "r = (view * vec4(a, 1.0)).xyz;"),
            ("p = model * view * vec4(a, 1.0);", "p = view * model * vec4(a, 1.0);"),
            ("p = model * vec4(a, 0.0);", "p = model * vec4(a, 1.0);"),
            ("p = model * vec4(a, 1.0);", "p = view * model * vec4(a, 1.0);"),
        ] {
            let (own, reference) = (shaders(wrong), shaders(expected));
            for proposals in [small_edits(&own, &reference, &Symptom::Unknown), line_replacements(&own, &reference)] {
                assert!(proposals.iter().any(|it| it.line == 3 && it.edit.after == expected), "{expected}");
            }
        }
        assert_eq!(small_edits(&shaders("for (;;) r = -b;"), &shaders("r = b;"), &Symptom::Unknown).len(), 0);
    }
}
