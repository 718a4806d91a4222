//! `shader-output`: a shader never writes something that the next stage, or the window, reads.

use super::Frame;
use crate::assets::shader::ShaderStage::{self, Fragment, TessControl, TessEvaluation};
use crate::assets::shader::glsl::{Shader, Storage};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;

/// For each kind of patch: how many outer and inner levels the tessellator reads.
const LEVELS: [(&str, usize, usize); 3] = [("quads", 4, 2), ("triangles", 3, 1), ("isolines", 2, 0)];

pub fn check(_: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let Some((stage, name, line)) = never_written(draw).filter(|_| draw.state.shaders.failure.is_none()) else {
        return Vec::new();
    };
    let finding = draw.error("shader-output", format!("the {} shader never writes `{name}`", stage.name()));
    let site = draw.shader_line(stage, line, Some(&name));
    vec![finding.at_line(site, format!("so the value of `{name}` is undefined")).spoils(Aspect::Shaders)]
}

/// The stage, the output, and the line to show.
fn never_written(draw: &PlayedDraw) -> Option<(ShaderStage, String, usize)> {
    let stages = draw.state.shaders.sources.iter().map(|(stage, _)| Some((*stage, draw.parsed(*stage)?)));
    let stages: Vec<(ShaderStage, &Shader)> = stages.collect::<Option<_>>()?;
    if let Some((Fragment, fragment)) = stages.last()
        && let [colour] = fragment.globals_with(Storage::Out).collect::<Vec<_>>()[..]
        && !writes(fragment, &colour.name)
        && !draw.state.target.is_offscreen()
    {
        return Some((Fragment, colour.name.clone(), colour.line));
    }
    stages.array_windows().find_map(|&[(stage, shader), (next_stage, next)]| {
        let is_read = |name: &str| next.global(name).is_some_and(|input| input.is_used);
        let mut outputs = shader.globals_with(Storage::Out);
        if let Some(output) = outputs.find(|it| it.block.is_none() && is_read(&it.name) && !writes(shader, &it.name)) {
            return Some((stage, output.name.clone(), output.line));
        }
        let needs_position = next_stage == Fragment || reads_position(next);
        let position = (needs_position && !writes_position(shader)).then(|| "gl_Position".into());
        let built_in = position
            .or_else(|| missing_level(shader, next).filter(|_| (stage, next_stage) == (TessControl, TessEvaluation)))?;
        // A built-in has no declaration. It belongs beside the rest of its array, or else at the end.
        let sibling = shader.assignments.iter().find(|it| built_in.starts_with(&format!("{}[", it.variable)));
        Some((stage, built_in, sibling.map_or(shader.expanded.tokens.last()?.line, |it| it.line)))
    })
}

fn writes(shader: &Shader, name: &str) -> bool {
    shader.assignments.iter().any(|it| it.variable == name)
}

fn writes_position(shader: &Shader) -> bool {
    writes(shader, "gl_out") || writes(shader, "gl_Position")
}

/// Whether it has `gl_in[...].gl_Position`.
fn reads_position(shader: &Shader) -> bool {
    let words: Vec<&str> = shader.expanded.tokens.iter().map(|token| shader.expanded.word(token)).collect();
    words.array_windows().any(|words| *words == ["gl_in", "["])
        && words.array_windows().any(|words| *words == [".", "gl_Position"])
}

/// `None` if the control shader writes all that are read, or writes some through an index that is not a plain number.
fn missing_level(control: &Shader, evaluation: &Shader) -> Option<String> {
    let (_, outer, inner) = LEVELS.into_iter().find(|kind| evaluation.mentions(kind.0))?;
    let levels = |outer: usize, inner: usize| {
        let outer = (0..outer).map(|index| format!("gl_TessLevelOuter[{index}]"));
        outer.chain((0..inner).map(|index| format!("gl_TessLevelInner[{index}]")))
    };
    let written: Vec<&String> =
        control.assignments.iter().map(|it| &it.target).filter(|it| it.starts_with("gl_TessLevel")).collect();
    let are_plain = written.iter().all(|target| levels(4, 2).any(|level| level == **target));
    levels(outer, inner).find(|level| are_plain && !written.contains(&level))
}
