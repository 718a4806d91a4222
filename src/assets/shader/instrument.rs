//! Rewrites a fragment shader so that it tells what it does. Its own statements stay as they are: they run, and
//! then one record of four floats, chosen by the uniform `envmap_slot`, is written in place of its colour.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Source, code_pattern};

pub const SLOT_UNIFORM: &str = "envmap_slot";
pub const MAX_LOOKUPS: usize = 32;
/// One bit for each must fit in a float.
const MAX_SHOWN: usize = 24;

/// Slot 0 holds 1, the number of lookups, and a bit for each value that was reached.
pub const COLOUR_SLOT: usize = 1;
pub const FRAG_COORD_SLOT: usize = 2;
/// Each lookup takes three: its coordinates and level; its result; its sampler's index, its line and the size.
pub const LOOKUP_SLOTS: usize = 3;
/// Each value has four, one for each column.
pub const VALUE_SLOTS: usize = LOOKUP_SLOTS + 3 * MAX_LOOKUPS;

const TYPE: &str = r"float|u?int|bool|[iub]?vec[234]|mat[234]";

fn regex(pattern: &str) -> Regex {
    code_pattern(&pattern.replace("TYPE", TYPE))
}

static OUTPUT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?:layout\s*\(([^)]*)\)\s*)?\bout\s+(?:\w+p\s+)?(float|vec[234])\s+(\w+)\s*;"));
static INPUT: LazyLock<Regex> = LazyLock::new(|| regex(r"\bin\s+(?:\w+p\s+)?(TYPE)\s+([\w\s,]+);"));
static INPUT_BLOCK: LazyLock<Regex> = LazyLock::new(|| regex(r"\bin\s+\w+\s*\{([^}]*)\}\s*(\w*)\s*;"));
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\b(TYPE)\s+(\w+)\s*[=;,]"));
static SAMPLER: LazyLock<Regex> = LazyLock::new(|| regex(r"\bsampler(2D|Cube)\s+(\w+)"));
static LOOKUP: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\b(texture|textureLod|textureGrad|textureOffset|texelFetch)\s*\(\s*(\w+)\s*,"));
static MAIN: LazyLock<Regex> = LazyLock::new(|| regex(r"\bvoid\s+main\b"));
static WATCH: LazyLock<Regex> = LazyLock::new(|| regex(r"(?://|/\*)\s*(?i-u:watch)\b"));
static OLD_VERSION: LazyLock<Regex> = LazyLock::new(|| regex(r"#\s*version\s+(?:1[3-5]0|330)\b"));

/// An input, or a variable that is watched.
pub struct Shown {
    pub name: String,
    pub is_input: bool,
    pub columns: usize,
    pub rows: usize,
}

pub struct Instrumented {
    pub vertex: Source,
    pub fragment: Source,
    pub shown: Vec<Shown>,
    /// Each one's name, and whether it is a cube map.
    pub samplers: Vec<(String, bool)>,
}

impl Shown {
    fn new(type_name: &str, name: &str, is_input: bool) -> Self {
        let rows = type_name.chars().last().and_then(|last| last.to_digit(10)).unwrap_or(1) as usize;
        Self { name: name.to_owned(), is_input, columns: if type_name.starts_with("mat") { rows } else { 1 }, rows }
    }

    /// Statements that copy it into `array`, from `first` on.
    fn store(&self, array: &str, first: usize) -> String {
        let (name, padding) = (&self.name, ", 0".repeat(4 - self.rows));
        let column = |index: usize| if self.columns > 1 { format!("{name}[{index}]") } else { name.clone() };
        (0..self.columns)
            .map(|index| format!(" {array}[{}] = vec4({}{padding});", first + index, column(index)))
            .collect()
    }
}

/// Text to put in, by its place in the code, and statements to run after the user's `main`.
#[derive(Default)]
struct Additions {
    inserted: Vec<(usize, String)>,
    at_the_end: String,
}

impl Additions {
    /// Runs `statements` just after the declaration at `at`, or after `main` if that is a global one.
    fn after(&mut self, code: &str, at: usize, statements: &str) {
        let Some(end) = code[at..].find(';').map(|length| at + length + 1) else { return };
        let depth = |open: char, close: char| {
            code[..end].matches(open).count()
                - code[..end].matches(close).count().min(code[..end].matches(open).count())
        };
        if depth('(', ')') > 0 {
            // A loop's counter or a parameter: the body is where it has its value.
            self.inserted.extend(code[end..].find('{').map(|length| (end + length + 1, statements.to_owned())));
        } else if depth('{', '}') > 0 {
            self.inserted.push((end, statements.to_owned()));
        } else {
            self.at_the_end += statements;
        }
    }

    /// `prelude` goes before the user's code, and `main` after it. That calls the user's as `envmap_main`.
    fn apply(mut self, name: &str, mut code: String, prelude: &str, last_statements: &str) -> Source {
        self.inserted.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
        for (at, text) in self.inserted {
            code.insert_str(at, &text);
        }
        let code = OLD_VERSION.replace(&MAIN.replace_all(&code, "void envmap_main"), "#version 410").into_owned();
        let last_heading = ["#version", "#extension"].iter().filter_map(|word| code.rfind(word)).max();
        let (heading, body) = code.split_at(last_heading.and_then(|at| Some(at + code[at..].find('\n')?)).unwrap_or(0));
        let main = format!("void main() {{ envmap_main(); {}\n{last_statements} }}", self.at_the_end);
        Source::from_text(name, &format!("{heading}\n{prelude}\n{body}\n{main}"))
    }
}

/// Each variable that is declared on a line with `// watch`, and where it is in the code.
fn watched(source: &Source) -> Vec<(usize, Shown)> {
    let (mut found, mut line_starts) = (Vec::new(), 0);
    for line in &source.lines {
        if WATCH.is_match(&line.written) {
            for variable in VARIABLE.captures_iter(&line.code) {
                found.push((line_starts + variable.get_match().start(), Shown::new(&variable[1], &variable[2], false)));
            }
        }
        line_starts += line.code.len() + 1;
    }
    found
}

/// Only those that the shader reads, since the stage before need not write the others.
fn inputs(code: &str) -> Vec<(usize, Shown)> {
    let is_read = |name: &str| regex(&format!(r"\b{}\b", regex::escape(name))).find_iter(code).count() > 1;
    let mut found = Vec::new();
    for input in INPUT.captures_iter(code) {
        let names = input[2].split(',').map(str::trim).filter(|name| is_read(name));
        found.extend(names.map(|name| (input.get_match().start(), Shown::new(&input[1], name, true))));
    }
    for block in INPUT_BLOCK.captures_iter(code) {
        for member in VARIABLE.captures_iter(&block[1]).filter(|member| is_read(&member[2])) {
            let name = if block[2].is_empty() { member[2].to_owned() } else { format!("{}.{}", &block[2], &member[2]) };
            found.push((block.get_match().end() - 1, Shown::new(&member[1], &name, true)));
        }
    }
    found
}

/// The output that reaches the window: its type and name.
fn colour_output(code: &str) -> Option<(String, String)> {
    let is_elsewhere =
        |output: &Captures| output.get(1).is_some_and(|layout| layout.as_str().contains(|c| matches!(c, '1'..='9')));
    OUTPUT
        .captures_iter(code)
        .find(|output| !is_elsewhere(output))
        .map(|output| (output[2].to_owned(), output[3].to_owned()))
}

/// Functions that stand in for GLSL's, and note what they are asked. `tag` is the sampler's index and the line.
fn lookup_functions() -> String {
    let mut functions = format!(
        "int envmap_count = 0;\nvec4 envmap_note(vec2 tag, ivec2 size, vec3 where, float level, vec4 result) {{
            int at = {LOOKUP_SLOTS} + 3 * envmap_count++;
            level = clamp(level, 0.0, floor(log2(float(max(max(size.x, size.y), 1))) + 0.001));
            if (at == envmap_slot) envmap_record = vec4(where, level);
            if (at + 1 == envmap_slot) envmap_record = result;
            if (at + 2 == envmap_slot) envmap_record = vec4(tag, size);
            return result;\n}}\n"
    );
    for (sampler, place, as_vec3) in [("samplerCube", "vec3", "p"), ("sampler2D", "vec2", "vec3(p, 0)")] {
        let gradients = format!(", {place} x, {place} y");
        let scale = if place == "vec3" { "/ max(abs(p.x), max(abs(p.y), abs(p.z))) * 0.5" } else { "" };
        let by_gradients = format!("log2(max(length(x), length(y)) {scale} * float(textureSize(s, 0).x))");
        let mut forms = vec![
            ("texture", "", "texture(s, p)", "textureQueryLod(s, p).y"),
            ("texture", ", float bias", "texture(s, p, bias)", "textureQueryLod(s, p).y + bias"),
            ("textureLod", ", float level", "textureLod(s, p, level)", "level"),
            ("textureGrad", &gradients, "textureGrad(s, p, x, y)", &by_gradients),
        ];
        if place == "vec2" {
            // GLSL wants an offset to be a constant, which a parameter is not.
            forms.push((
                "textureOffset",
                ", ivec2 by",
                "texture(s, p += vec2(by) / vec2(textureSize(s, 0)))",
                "textureQueryLod(s, p).y",
            ));
        }
        for (name, more, call, level) in forms {
            functions += &format!(
                "vec4 envmap_{name}(vec2 tag, {sampler} s, {place} p{more}) {{ vec4 result = {call};
                    return envmap_note(tag, textureSize(s, 0), {as_vec3}, {level}, result); }}\n"
            );
        }
    }
    functions
        + "vec4 envmap_texelFetch(vec2 tag, sampler2D s, ivec2 at, int level) { vec2 p = (vec2(at) + 0.5) / \
            vec2(textureSize(s, level));
            return envmap_note(tag, textureSize(s, 0), vec3(p, 0), float(level), texelFetch(s, at, level)); }"
}

/// A variable that is watched in the vertex shader is handed on like any other, if no stage lies between.
pub fn for_probe(vertex: &Source, fragment: &Source, are_adjacent: bool) -> Result<Instrumented, String> {
    let (code, vertex_code) = (fragment.code(), vertex.code());
    let (output_type, output) = colour_output(&code).ok_or("it declares no `out vec4` for the probe to read")?;
    let (mut additions, mut vertex_additions, mut shown) = (Additions::default(), Additions::default(), Vec::new());
    let mut handed_on = String::new();
    let reached = |index: usize| format!(" envmap_reached |= {};", 1 << index);
    for (at, value) in inputs(&code).into_iter().chain(watched(fragment)).take(MAX_SHOWN) {
        additions.after(&code, at, &(value.store("envmap_values", 4 * shown.len()) + &reached(shown.len())));
        shown.push(value);
    }
    for (at, value) in watched(vertex).into_iter().filter(|_| are_adjacent).take(MAX_SHOWN - shown.len()) {
        let (name, first) = (format!("envmap_handed{}", shown.len()), 4 * shown.len());
        handed_on += &format!("WAY vec4 {name}[{}];\n", value.columns);
        vertex_additions.after(&vertex_code, at, &value.store(&name, 0));
        additions
            .at_the_end
            .extend((0..value.columns).map(|column| format!("envmap_values[{}] = {name}[{column}];", first + column)));
        additions.at_the_end += &reached(shown.len());
        shown.push(value);
    }

    let mut samplers: Vec<(String, bool)> =
        SAMPLER.captures_iter(&code).map(|found| (found[2].to_owned(), &found[1] == "Cube")).collect();
    samplers.dedup();
    for lookup in LOOKUP.captures_iter(&code) {
        let (function, argument) = (lookup.get_match().start(), lookup.get(2).expect("not optional"));
        if let Some(sampler) = samplers.iter().position(|(name, _)| name == argument.as_str()) {
            let line = fragment.lines[code[..function].matches('\n').count()].number;
            additions
                .inserted
                .extend([(function, "envmap_".into()), (argument.start(), format!("vec2({sampler}, {line}), "))]);
        }
    }
    // Its outputs become plain variables. Spaces keep every place in the code where it was.
    let code = OUTPUT.replace_all(&code, |output: &Captures| {
        format!("{:>1$}", format!("{} {};", &output[2], &output[3]), output[0].len())
    });

    let (size, handed_in) = (4 * shown.len().max(1), handed_on.replace("WAY", "in"));
    let prelude = format!(
        "uniform int envmap_slot;\nlayout (location = 0) out vec4 envmap_out;\n{handed_in}
        vec4 envmap_record = vec4(0);\nvec4 envmap_values[{size}];\nint envmap_reached = 0;\n{}",
        lookup_functions()
    );
    let padding = ["", ", 1", ", 0, 1", ", 0, 0, 1"][4 - Shown::new(&output_type, "", false).rows];
    let choose = format!(
        "envmap_out = envmap_record;
        if (envmap_slot == 0) envmap_out = vec4(1, envmap_count, envmap_reached, 0);
        if (envmap_slot == {COLOUR_SLOT}) envmap_out = vec4({output}{padding});
        if (envmap_slot == {FRAG_COORD_SLOT}) envmap_out = gl_FragCoord;
        {}",
        (0..shown.len())
            .flat_map(|index| (0..shown[index].columns).map(move |column| 4 * index + column))
            .map(|at| format!("if (envmap_slot == {}) envmap_out = envmap_values[{at}];\n", VALUE_SLOTS + at))
            .collect::<String>()
    );
    let fragment = additions.apply(&fragment.name, code.into_owned(), &prelude, &choose);
    let vertex = if handed_on.is_empty() {
        vertex.clone()
    } else {
        vertex_additions.apply(&vertex.name, vertex_code, &handed_on.replace("WAY", "out"), "")
    };
    Ok(Instrumented { vertex, fragment, shown, samplers })
}

/// The same shader, with magenta where its colour would hold NaN or infinity.
pub fn with_loud_nan(fragment: &Source) -> Option<Source> {
    let code = fragment.code();
    let (output_type, output) = colour_output(&code)?;
    let padding = ", 0".repeat(4 - Shown::new(&output_type, "", false).rows);
    // By its bits, since a compiler may assume that isnan() is false.
    let check = format!(
        "if (any(equal(floatBitsToUint(vec4({output}{padding})) & 0x7f800000u, uvec4(0x7f800000u))))
            {output} = {output_type}(vec4(1, 0, 1, 1));"
    );
    Some(Additions::default().apply(&fragment.name, code, "", &check))
}
