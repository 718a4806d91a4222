//! Rewrites a shader for GLSL 4.10, the last that macOS has. No character moves, so the driver's
//! lines and columns are still the user's.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::code_pattern;
use super::{Diagnostic, Source};

static VERSION: LazyLock<Regex> = LazyLock::new(|| code_pattern(r"(?m)^\s*#\s*version\s+(4[2-6]0)\b"));
static LAYOUT: LazyLock<Regex> = LazyLock::new(|| code_pattern(r"\blayout\s*\(((?:[^()]|\([^()]*\))*)\)"));
static UNIFORM: LazyLock<Regex> = LazyLock::new(|| code_pattern(r"\buniform\b"));
static SAMPLERS: LazyLock<Regex> = LazyLock::new(|| code_pattern(r"\b[iu]?sampler\w+\s+([^;]+)"));

pub struct Adapted {
    pub source: Source,
    /// The texture unit that each sampler asked for. It must be set after linking.
    pub units: Vec<(String, i32)>,
}

/// Lowers the version, and blanks `binding` and a uniform's `location`.
pub fn adapt(source: &Source) -> Result<Adapted, Diagnostic> {
    let original = source.code();
    let (mut code, mut units) = (original.clone(), Vec::new());
    for version in VERSION.captures_iter(&original).filter_map(|found| found.get(1)) {
        code.replace_range(version.range(), "410");
    }
    for found in LAYOUT.captures_iter(&original) {
        let (whole, list) = (found.get_match(), found.get(1).expect("not optional"));
        let starts = original[..whole.start()].rfind([';', '{', '}']).map_or(0, |end| end + 1);
        let rest = original[whole.end()..].split([';', '{']).next().unwrap_or_default();
        let is_uniform = UNIFORM.is_match(&original[starts..whole.end() + rest.len()]);

        let (mut offset, mut keeps_any) = (list.start(), false);
        for qualifier in list.as_str().split(',') {
            let (name, value) = qualifier.split_once('=').unwrap_or((qualifier, ""));
            let name = name.trim().to_ascii_lowercase();
            let is_kept = !(name == "binding" || (name == "location" && is_uniform));
            if !is_kept {
                blank(&mut code, offset..offset + qualifier.len());
            }
            // A comma stays only between two that are kept.
            if offset > list.start() && !(is_kept && keeps_any) {
                blank(&mut code, offset - 1..offset);
            }
            if let Some(samplers) = SAMPLERS.captures(rest).filter(|_| name == "binding") {
                let unit = value_of(value, &original).ok_or_else(|| not_a_number(source, &original, offset))?;
                let names = samplers[1].split(',').map(|name| name.split('[').next().unwrap_or_default().trim());
                units.extend(names.map(|name| (name.to_owned(), unit)));
            }
            keeps_any |= is_kept;
            offset += qualifier.len() + 1;
        }
        if !keeps_any {
            blank(&mut code, whole.range());
        }
    }
    let mut source = source.clone();
    for (line, code) in source.lines.iter_mut().zip(code.split('\n')) {
        line.code = code.to_owned();
    }
    Ok(Adapted { source, units })
}

fn blank(code: &mut String, range: Range<usize>) {
    let spaces: String = code[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    code.replace_range(range, &spaces);
}

/// A number, or a name that a `#define` or a constant gives one.
fn value_of(text: &str, code: &str) -> Option<i32> {
    let number = |text: &str| text.trim().trim_end_matches(['u', 'U']).parse().ok();
    number(text).or_else(|| {
        let name = regex::escape(text.trim());
        let definition = format!(r"(?m)#\s*define\s+{name}\s+(\w+)\s*$|\bconst\s+u?int\s+{name}\s*=\s*(\w+)\s*;");
        number(Regex::new(&definition).ok()?.captures(code)?.extract::<1>().1[0])
    })
}

fn not_a_number(source: &Source, code: &str, offset: usize) -> Diagnostic {
    let column = offset - code[..offset].rfind('\n').map_or(0, |newline| newline + 1) + 1;
    let place = source.lines[code[..offset].matches('\n').count()].place(column);
    Diagnostic::error(
        Some(place),
        "under OpenGL 4.1, envmap sets the binding itself; write it as a plain number".into(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn adapted(text: &str) -> (String, Vec<(String, i32)>) {
        let Adapted { source, units } = adapt(&Source::from_text("f", text)).unwrap();
        let code = source.code();
        let newlines = |text: &str| text.match_indices('\n').map(|(at, _)| at).collect::<Vec<_>>();
        assert_eq!(newlines(&code), newlines(&format!("{text}\n")));
        (code.split_whitespace().collect::<Vec<_>>().join(" "), units)
    }

    #[test]
    fn only_what_4_10_lacks_is_removed() {
        for (text, expected) in [
            ("# version 460 core", "# version 410 core"),
            ("#version 330", "#version 330"),
            ("layout (binding=0) uniform samplerCube t;", "uniform samplerCube t;"),
            ("uniform layout(location = 2,\n binding = 0) samplerCube t;", "uniform samplerCube t;"),
            ("layout(binding=1, std140, binding=2, row_major) uniform B {", "layout( std140 , row_major) uniform B {"),
            (
                "uniform int binding; layout(location = 1) in vec3 n;",
                "uniform int binding; layout(location = 1) in vec3 n;",
            ),
            ("layout(location=0) out vec4 c; uniform int k;", "layout(location=0) out vec4 c; uniform int k;"),
        ] {
            assert_eq!(adapted(text).0, expected);
        }
    }

    #[test]
    fn each_sampler_keeps_its_unit() {
        let text = "#define B 3\nconst int C = 4;\nlayout(binding = B) uniform sampler2D a[2];\n\
                    layout(binding = C) uniform highp samplerCube b, c;\nlayout(binding = 1u) uniform isampler2D d;";
        assert_eq!(adapted(text).1, [("a", 3), ("b", 4), ("c", 4), ("d", 1)].map(|(name, unit)| (name.into(), unit)));
        let refused = adapt(&Source::from_text("f", "\nlayout(binding = (1 + 1)) uniform sampler2D a;")).err().unwrap();
        assert_eq!(refused.place.map(|place| (place.line, place.column)), Some((2, 8)));
    }
}
