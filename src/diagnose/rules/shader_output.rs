//! `shader-output`: a shader never writes something that the next stage, or the window, reads.

use super::Frame;
use crate::assets::shader::ShaderStage::{self, Fragment, Vertex};
use crate::assets::shader::glsl::{Shader, Storage};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;

pub fn check(_: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let Some((stage, name, line)) = never_written(draw).filter(|_| draw.state.shaders.failure.is_none()) else {
        return Vec::new();
    };
    let finding = draw.error("shader-output", format!("the {} shader never writes `{name}`", stage.name()));
    vec![
        finding
            .at_line(draw.shader_line(stage, line, Some(&name)), "so its value is undefined")
            .spoils(Aspect::Shaders),
    ]
}

fn never_written(draw: &PlayedDraw) -> Option<(ShaderStage, String, usize)> {
    // The stage that hands its outputs to the fragment shader.
    let stage = [ShaderStage::Geometry, ShaderStage::TessEvaluation, Vertex]
        .into_iter()
        .find(|&it| draw.state.shaders.source(it).is_some())?;
    let (vertex, fragment) = draw.parsed(stage).zip(draw.parsed(Fragment))?;
    let is_written = |shader: &Shader, name: &str| shader.assignments.iter().any(|it| it.variable == name);
    let mut colours = fragment.globals_with(Storage::Out);
    if let Some(colour) =
        colours.next().filter(|it| !is_written(fragment, &it.name) && !draw.state.target.is_offscreen())
    {
        return colours.next().is_none().then(|| (Fragment, colour.name.clone(), colour.line));
    }
    let is_read = |name: &str| fragment.global(name).is_some_and(|input| input.is_used);
    match vertex
        .globals_with(Storage::Out)
        .find(|it| it.block.is_none() && is_read(&it.name) && !is_written(vertex, &it.name))
    {
        Some(output) => Some((stage, output.name.clone(), output.line)),
        None if vertex.mentions("gl_Position") => None,
        None => Some((stage, "gl_Position".into(), vertex.line_of(vertex.mains.last()?))),
    }
}
