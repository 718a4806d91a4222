//! What a shader works a variable out from, read from its text. It may list too much, and not too little.

use std::collections::HashSet;

use crate::assets::shader::ShaderStage;
use crate::assets::shader::glsl::{Assignment, AssignmentKind, Shader, ValueAt};
use crate::diagnose::played_draw::PlayedDraw;

/// Those that its value is worked out from, in the order that they are written.
pub fn names_in<'a>(shader: &'a Shader, assignment: &Assignment) -> Vec<&'a str> {
    let (ValueAt::Expression(range) | ValueAt::ExpressionPlus(range, _) | ValueAt::After(range)) = &assignment.value
    else {
        return Vec::new();
    };
    let (text, tokens) = (&shader.expanded.text, &shader.expanded.tokens);
    let start = tokens.partition_point(|token| token.range.start < range.start);
    let within = tokens[start..].iter().take_while(|token| token.range.end <= range.end);
    within.map(|token| &text[token.range.clone()]).filter(|word| word.starts_with(is_letter)).collect()
}

fn is_letter(character: char) -> bool {
    character.is_ascii_alphabetic() || character == '_'
}

/// These names, and all that they are worked out from. A function stands for what it returns.
pub fn sources<'a>(shader: &'a Shader, mut names: Vec<&'a str>) -> HashSet<&'a str> {
    let mut found = HashSet::new();
    while let Some(name) = names.pop() {
        if !found.insert(name) {
            continue;
        }
        let gives_it = |it: &&Assignment| match it.kind {
            AssignmentKind::Return => it.function.as_deref() == Some(name),
            _ => it.variable == name,
        };
        names.extend(shader.assignments.iter().filter(gives_it).flat_map(|it| names_in(shader, it)));
    }
    found
}

/// Whether `gl_Position` is worked out from this uniform or attribute, in any stage.
pub fn places_vertices(draw: &PlayedDraw, name: &str) -> bool {
    let name = name.rsplit('.').next().and_then(|name| name.split('[').next()).unwrap_or(name);
    let stages = [ShaderStage::Vertex, ShaderStage::TessEvaluation, ShaderStage::Geometry];
    let mut shaders = stages.into_iter().filter_map(|stage| draw.parsed(stage));
    shaders.any(|shader| sources(shader, vec!["gl_Position"]).contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_followed_through_variables_and_functions() {
        let code = "#version 430\nuniform mat4 a, b, c; in vec4 p; out vec4 q;\n\
                    vec4 placed(vec4 v) { return a * v; }\n\
                    void main() { vec4 t = p; t = b * t; q = c * p; gl_Position = placed(t); }";
        let shader = Shader::parse(code).unwrap();
        let found = sources(&shader, vec!["gl_Position"]);
        assert_eq!(["a", "b", "c", "p", "q"].map(|name| found.contains(name)), [true, true, false, true, false]);
    }
}
