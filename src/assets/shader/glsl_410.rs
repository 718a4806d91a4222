//! Rewrites a shader for GLSL 4.10, the last that macOS has. No character moves, so the driver's
//! lines and columns are still the user's.

use std::ops::Range;

use super::Source;
use super::glsl::raw_tokens;

/// Lowers the version, and blanks `binding` and a uniform's `location`. It goes by tokens, since the driver must get
/// to see a shader that does not parse.
pub fn adapt(source: &Source) -> Source {
    let original = source.code();
    let tokens = raw_tokens(&original);
    let words: Vec<&str> = tokens.iter().map(|token| &original[token.clone()]).collect();
    let mut code = original.clone();
    for at in 0..words.len() {
        match words[at..] {
            ["#", "version", "420" | "430" | "440" | "450" | "460", ..] => {
                code.replace_range(tokens[at + 2].clone(), "410")
            }
            ["layout", "(", ..] => {
                for token in unwanted_in_layout(&words, at).into_iter().flatten() {
                    code.replace_range(tokens[token].clone(), &" ".repeat(words[token].len()));
                }
            }
            _ => {}
        }
    }
    let mut source = source.clone();
    for (line, code) in source.lines.iter_mut().zip(code.split('\n')) {
        line.code = code.to_owned();
    }
    source
}

/// Indices of words.
fn unwanted_in_layout(words: &[&str], layout: usize) -> Vec<Range<usize>> {
    let is_within_the_statement = |word: &&&str| ![";", "{", "}"].contains(word);
    let before = words[..layout].iter().rev().take_while(is_within_the_statement);
    let is_uniform =
        before.chain(words[layout..].iter().take_while(is_within_the_statement)).any(|it| *it == "uniform");
    let (mut unwanted, mut keeps_any, mut start, mut depth) = (Vec::new(), false, layout + 2, 0);
    for at in layout + 2..words.len() {
        depth += i32::from(words[at] == "(") - i32::from(words[at] == ")");
        if depth > 0 || (depth == 0 && words[at] != ",") {
            continue;
        }
        let name = words[start].to_ascii_lowercase();
        let is_kept = !(name == "binding" || (name == "location" && is_uniform));
        if !is_kept {
            unwanted.push(start..at);
        }
        // A comma stays only between two that are kept.
        if start > layout + 2 && !(is_kept && keeps_any) {
            unwanted.push(start - 1..start);
        }
        (keeps_any, start) = (keeps_any || is_kept, at + 1);
        if depth < 0 {
            if !keeps_any {
                unwanted.push(layout..at + 1);
            }
            return unwanted;
        }
    }
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn adapted(text: &str) -> String {
        let code = adapt(&Source::from_text("f", text)).code();
        let newlines = |text: &str| text.match_indices('\n').map(|(at, _)| at).collect::<Vec<_>>();
        assert_eq!(newlines(&code), newlines(&format!("{text}\n")));
        code.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn only_what_4_10_lacks_is_removed() {
        for (text, expected) in [
            ("# version 460 core", "# version 410 core"),
            ("#version 330", "#version 330"),
            ("#define AT(n) layout(binding = (n + 1))", "#define AT(n)"),
            ("layout (binding=0) uniform samplerCube t;", "uniform samplerCube t;"),
            ("uniform layout(location = 2,\n binding = 0) samplerCube t;", "uniform samplerCube t;"),
            ("layout(binding=1, std140, binding=2, row_major) uniform B {", "layout( std140 , row_major) uniform B {"),
            (
                "uniform int binding; layout(location = 1) in vec3 n;",
                "uniform int binding; layout(location = 1) in vec3 n;",
            ),
            ("layout(location=0) out vec4 c; uniform int k;", "layout(location=0) out vec4 c; uniform int k;"),
        ] {
            assert_eq!(adapted(text), expected);
        }
    }
}
