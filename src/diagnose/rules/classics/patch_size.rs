//! `patch-size`: a patch has fewer vertices than the tessellation shaders read, or than the draw has.

use super::Frame;
use crate::assets::shader::ShaderStage::{self, TessControl, TessEvaluation};
use crate::assets::shader::glsl::{Shader, Storage};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::vertices;
use crate::replay::slots::Slot;
use crate::replay::state::switches::Switch;

pub fn check(_: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    draws.iter().filter(|draw| draw.state.vertices.call.mode == gl::PATCHES).find_map(|draw| wrong_size(draw))
}

/// What stands in the brackets wherever a shader reads one of its patch's vertices, and the line.
fn subscripts(shader: &Shader) -> Vec<(&str, usize)> {
    let word = |index: usize| shader.expanded.tokens.get(index).map(|token| &shader.expanded.text[token.range.clone()]);
    let is_an_input = |name: &str| name == "gl_in" || shader.globals_with(Storage::In).any(|it| it.name == name);
    let is_in_a_function = |index: usize| {
        let start = shader.expanded.tokens[index].range.start;
        shader.statements.iter().any(|statement| statement.range.contains(&start))
    };
    let subscript = |index: usize| {
        let is_one = (word(index + 1)?, word(index + 3)?) == ("[", "]") && is_an_input(word(index)?);
        (is_one && is_in_a_function(index)).then_some((word(index + 2)?, shader.expanded.tokens[index].line))
    };
    (0..shader.expanded.tokens.len()).filter_map(subscript).collect()
}

fn wrong_size(draw: &PlayedDraw) -> Option<Finding> {
    let (size, count) = (draw.state.switches[Switch::PatchVertices][0] as usize, draw.state.vertices.call.count());
    let (outputs, setter) =
        (draw.state.shaders.patch_outputs, draw.calls.last_attempt(Slot::Switch(Switch::PatchVertices)));
    let stage = if outputs.is_some() { TessControl } else { TessEvaluation };
    let needed_for = |(subscript, line): (&str, usize)| match subscript {
        // A shader that makes more vertices than it takes may read its own input only in the first invocations.
        "gl_InvocationID" => Some((outputs.filter(|&outputs| count.is_multiple_of(outputs))?, line)),
        number => Some((number.parse::<usize>().ok()? + 1, line)),
    };
    let most = draw.parsed(stage).and_then(|shader| subscripts(shader).into_iter().filter_map(needed_for).max());
    let error = |message: String| {
        let finding = draw.error("patch-size", message).at(setter, "it is set here");
        let finding = if setter.is_none() { finding.note("3 is the size that GL starts with") } else { finding };
        finding.spoils(Aspect::Switch(Switch::PatchVertices))
    };
    match most.filter(|&(needed, _)| needed > size) {
        Some((needed, line)) => Some(
            error(format!("a patch has {}, and the {} shader reads {needed}", vertices(size), stage.name()))
                .related_line(draw.shader_line(stage, line, None), "what this reads past the patch's end is undefined")
                .fix(format!("call `glPatchParameteri(GL_PATCH_VERTICES, {needed})` before the draw"))
                .error_if(!count.is_multiple_of(size) || !is_guarded(draw, stage, line)),
        ),
        None if count.is_multiple_of(size) => None,
        None => Some(
            error(format!("a patch has {}, and the draw has {count}", vertices(size)))
                .note(format!("so GL leaves out the last {}", vertices(count % size)))
                .fix("give the draw a whole number of patches")
                .error_if(count < size),
        ),
    }
}

/// Whether the statement on this line is within another, such as an `if`, and so may never run.
fn is_guarded(draw: &PlayedDraw, stage: ShaderStage, line: usize) -> bool {
    let Some(shader) = draw.parsed(stage) else { return true };
    let on_the_line = shader.statements.iter().filter(|statement| statement.lines.contains(&line));
    on_the_line
        .map(|statement| &shader.expanded.text[statement.range.clone()])
        .any(|text| ["if", "switch"].iter().any(|word| text.starts_with(word)) || text.contains('?'))
}
