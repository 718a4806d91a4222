//! Small edits to a shader, of the kinds that undo a slip of typing. Trying them works whatever the shader's
//! names and layout, which comparing texts would not.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::assets::shader::Source;

/// Each costs a compile and a draw.
const MAX_EDITS: usize = 160;

/// The slips of typing in a listing, the likeliest first: what to find, and what to put there.
static EDITS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    const TERM: &str = r"-?[\w.]+(?:\((?:[^()]|\([^()]*\))*\))?";
    let edits = [
        (r"(=\s*)-".to_owned(), "$1"),
        (r"(=\s*)([A-Za-z_])".to_owned(), "$1-$2"),
        (r"([(,]\s*)-".into(), "$1"),
        (r"([(,]\s*)([A-Za-z_])".into(), "$1-$2"),
        (r"\brefract\((.*),[^,()]*\)".into(), "reflect($1)"),
        (format!(r"\(({TERM})(\s*,\s*)({TERM})\)"), "($3$2$1)"),
        (format!(r"({TERM})(\s+-\s+)({TERM})"), "$3$2$1"),
        (format!(r"({TERM})(\s*\*\s*)({TERM})"), "$3$2$1"),
        (r"\b0(?:\.0*)?(\s*\))".into(), "1.0$1"),
        (r"\b1(?:\.0*)?(\s*\))".into(), "0.0$1"),
        (r"([(,]\s*)(-?[A-Za-z_]\w*)(\s*[,)])".into(), "${1}normalize($2)$3"),
        (r"\b([A-Za-z_]\w*)(\s*[*;])".into(), "mat4(mat3($1))$2"),
        (r"\.[xyzw]{3}\b".into(), ".xyz"),
        (r"\.[rgba]{4}\b".into(), ""),
        (r"\s*[-+*/]\s*[\d.]+".into(), ""),
        (r"[\w.]+\s*\*\s*".into(), ""),
    ];
    edits.into_iter().map(|(pattern, replacement)| (Regex::new(&pattern).expect("valid"), replacement)).collect()
});

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b([a-z]*(?:vec|mat)\d)\s+(\w+)").expect("valid"));

static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[A-Za-z_]\w*").expect("valid"));

fn is_statement(code: &str) -> bool {
    (code.contains('=') || code.contains("return")) && !code.contains("layout") && !code.trim_start().starts_with('#')
}

/// Each edit as a line's index, the bytes to replace, and their replacement.
fn edits_of(source: &Source) -> Vec<(usize, Range<usize>, String)> {
    // An edit could make a loop endless, and hang the GPU.
    if WORD.find_iter(&source.code()).any(|word| matches!(word.as_str(), "for" | "while")) {
        return Vec::new();
    }
    let statements = || source.lines.iter().enumerate().filter(|(_, line)| is_statement(&line.code));
    let mut edits = Vec::new();
    for (pattern, replacement) in EDITS.iter() {
        for (index, line) in statements() {
            // Matches may overlap, as in `a * b * c`.
            let mut matches: Vec<_> =
                line.code.char_indices().filter_map(|(at, _)| pattern.captures_at(&line.code, at)).collect();
            matches.dedup_by_key(|found| found.get_match().end());
            for found in matches {
                let mut text = String::new();
                found.expand(replacement, &mut text);
                edits.push((index, found.get_match().range(), text));
            }
        }
    }
    let code = source.code();
    let declared: Vec<[&str; 2]> = DECLARATION.captures_iter(&code).map(|found| found.extract().1).collect();
    for (index, line) in statements() {
        for word in WORD.find_iter(&line.code).filter(|word| line.code[..word.start()].contains('=')) {
            let Some([kind, _]) = declared.iter().find(|[_, name]| *name == word.as_str()) else { continue };
            edits.extend(
                declared
                    .iter()
                    .filter(|[other_kind, name]| other_kind == kind && *name != word.as_str())
                    .map(|[_, name]| (index, word.range(), name.to_string())),
            );
        }
        // A matrix that was left out.
        for (at, _) in line.code.match_indices("vec4") {
            edits.extend(
                declared
                    .iter()
                    .filter(|[kind, _]| *kind == "mat4")
                    .map(|[_, name]| (index, at..at, format!("{name} * "))),
            );
        }
    }
    edits
}

pub struct Edit {
    /// From 1.
    pub line: usize,
    pub before: String,
    pub after: String,
    /// The whole shader, edited.
    pub text: String,
}

/// The likeliest first.
pub fn edits(text: &str) -> impl Iterator<Item = Edit> {
    let source = Source::from_text("", text);
    edits_of(&source).into_iter().take(MAX_EDITS).map(move |(index, range, replacement)| {
        let mut edited = source.clone();
        edited.lines[index].code.replace_range(range, &replacement);
        let [before, after] = [&source, &edited].map(|source| source.lines[index].code.trim().to_owned());
        Edit { line: index + 1, before, after, text: edited.code() }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_slips_have_their_edit() {
        for (wrong, expected) in [
            ("r = reflect(a, b);", "r = -reflect(a, b);"),
            ("r = reflect(a, b);", "r = reflect(b, a);"),
            ("p = lens * model * view * v;", "p = lens * view * model * v;"),
            ("p = m * vec4(v, 0.0);", "p = m * vec4(v, 1.0);"),
        ] {
            assert!(
                edits(&format!("// x\n{wrong} // y")).any(|edit| edit.line == 2 && edit.after == expected),
                "{expected}"
            );
        }
        assert_eq!(edits("for (;;) a = -b;").count(), 0);
    }
}
