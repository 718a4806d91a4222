//! Finds the line at fault in a shader by trying small edits until one gives the book's picture.
//! That works whatever the shader's names and layout, which comparing texts would not.

use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

use super::aspects::Aspect;
use super::setup::{PART_NAMES, SKY, TORUS};
use super::shading::{Shading, WORD};
use super::trial::Trial;
use crate::assets::shader::{ShaderStage, Source};

/// Each costs a compile and a draw.
const MAX_EDITS: usize = 160;

/// The slips of typing in a listing, the likeliest first: what to find, and what to put there.
static EDITS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    const TERM: &str = r"-?[\w.]+(?:\((?:[^()]|\([^()]*\))*\))?";
    let edits = [
        (r"(=\s*)([A-Za-z_])".to_owned(), "$1-$2"),
        (r"([=(,]\s*)-".into(), "$1"),
        (r"([(,]\s*)([A-Za-z_])".into(), "$1-$2"),
        (r"\brefract\((.*),[^,()]*\)".into(), "reflect($1)"),
        (format!(r"\(({TERM})(\s*,\s*)({TERM})\)"), "($3$2$1)"),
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

/// What each stage does in the book, for when no single edit mends it.
fn purpose(part: usize, stage: ShaderStage) -> &'static str {
    match (part, stage) {
        (SKY, ShaderStage::Vertex) => {
            "pass the position on as the lookup direction, and place the cube with the projection and only the 3x3 part of the view"
        }
        (SKY, _) => "output the cube map's colour in the direction that it is given",
        (_, ShaderStage::Vertex) => {
            "output the position times mv_matrix and the normal times normalMat, and set gl_Position from both matrices"
        }
        _ => "reflect the unit direction from the eye about the unit normal, and output the cube map's colour there",
    }
}

fn is_statement(code: &str) -> bool {
    code.contains('=') && !code.contains("layout") && !code.trim_start().starts_with('#')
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

/// `None` if the shaders do not link.
fn gives_the_books_picture(trial: &mut Trial, part: usize, sources: Vec<(ShaderStage, Source)>) -> Option<bool> {
    let shading = Shading::new(sources);
    shading.linked.as_ref().ok()?;
    let mut setup = trial.book_with(Aspect::Shaders(part));
    setup.parts[part].shading = Rc::new(shading);
    let picture = trial.draw(&setup);
    Some(trial.is_noise(&picture))
}

pub fn describe(trial: &mut Trial, part: usize) -> String {
    let (theirs, book) = (trial.theirs.parts[part].shading.clone(), trial.book.parts[part].shading.clone());
    let name = PART_NAMES[part];
    if Rc::ptr_eq(&theirs, &trial.theirs.parts[SKY + TORUS - part].shading) {
        let program = ["renderingProgramCubeMap", "renderingProgram"][part];
        return format!(
            "The {name} is drawn with the {}'s shaders.\nFix: call glUseProgram({program}) before it, and check the files given to createShaderProgram.",
            PART_NAMES[SKY + TORUS - part]
        );
    }
    // Where the stages' names agree with ours, one of ours can stand in to find the stage at fault.
    let with_ours = |stage: ShaderStage| {
        let kept = theirs.sources.iter().filter(|(found, _)| *found != stage);
        kept.chain(book.sources.iter().filter(|(found, _)| *found == stage)).cloned().collect()
    };
    let both = [ShaderStage::Fragment, ShaderStage::Vertex];
    let at_fault = both.into_iter().find(|&stage| gives_the_books_picture(trial, part, with_ours(stage)) == Some(true));
    let suspects: Vec<usize> = (0..theirs.sources.len())
        .rev()
        .filter(|&index| at_fault.is_none_or(|stage| theirs.sources[index].0 == stage))
        .collect();

    for &suspect in &suspects {
        let (stage, source) = &theirs.sources[suspect];
        for (index, range, replacement) in edits_of(source).into_iter().take(MAX_EDITS) {
            let mut sources = theirs.sources.clone();
            sources[suspect].1.lines[index].code.replace_range(range, &replacement);
            let mended = sources[suspect].1.lines[index].code.trim().to_owned();
            if gives_the_books_picture(trial, part, sources) == Some(true) {
                let (stage, line) = (stage.name(), &source.lines[index]);
                return format!(
                    "The {name}'s {stage} shader is wrong at line {}:\n    {}\nFix: with this line in its place, it draws the book's picture:\n    {mended}",
                    line.number,
                    line.written.trim()
                );
            }
        }
    }
    let listing = |&suspect: &usize| {
        let (stage, source) = &theirs.sources[suspect];
        let lines = source.lines.iter().filter(|line| is_statement(&line.code)).take(12);
        let lines: String = lines.map(|line| format!("\n    {}: {}", line.number, line.written.trim())).collect();
        format!("\nIts {} shader should {}. It has:{lines}", stage.name(), purpose(part, *stage))
    };
    format!(
        "Given the book's own data, the {name}'s shaders draw another picture.{}",
        suspects.iter().map(listing).collect::<String>()
    )
}
