//! Asks the driver what a program is made of, and what its vertex shader's inputs are.
#![allow(unsafe_code)]

use std::ffi::CString;

use gl::types::{GLenum, GLuint};

use super::{Failure, Shaders, feedback};
use crate::assets::shader::ShaderStage;
use crate::book::utils::{program_log, read_text, shader_log};
use crate::program::attributes::Attribute;
use crate::program::linked::gl_kind;
use crate::system::gl_query::answer;

pub fn read_shaders(program: GLuint) -> Shaders {
    let ask = |name: GLenum| answer(|out| unsafe { gl::GetProgramiv(program, name, out) });
    let (mut attached, mut count) = ([0; 16], 0);
    unsafe { gl::GetAttachedShaders(program, 16, &mut count, attached.as_mut_ptr()) };
    let (mut stages, mut failure) = (Vec::new(), None);
    for &shader in &attached[..count as usize] {
        let ask = |name: GLenum| answer(|out| unsafe { gl::GetShaderiv(shader, name, out) });
        let kind = ask(gl::SHADER_TYPE) as GLenum;
        let Some(stage) = ShaderStage::ALL.into_iter().find(|&stage| gl_kind(stage) == kind) else { continue };
        let length = ask(gl::SHADER_SOURCE_LENGTH);
        let text = read_text(length, |room, written, text| unsafe { gl::GetShaderSource(shader, room, written, text) });
        if text.trim().is_empty() {
            failure = Some(Failure::Empty { stage });
        } else if ask(gl::COMPILE_STATUS) == 0 {
            failure.get_or_insert(Failure::Compile { stage, log: shader_log(shader) });
        }
        stages.push((stage, text, shader));
    }
    stages.sort();
    let (sources, names): (Vec<_>, _) = stages.into_iter().map(|(stage, text, name)| ((stage, text), name)).unzip();
    if unsafe { gl::IsProgram(program) } == gl::FALSE {
        failure = Some(Failure::NoProgram);
    } else if ask(gl::LINK_STATUS) == 0 {
        failure.get_or_insert(Failure::Link { log: program_log(program) });
    }
    let inputs = if failure.is_none() { read_inputs(program, &sources) } else { Vec::new() };
    Shaders { sources, names, failure, inputs }
}

/// Each one's location, name and type.
fn active_attributes(program: GLuint) -> Vec<(GLuint, String, GLenum)> {
    let mut found = Vec::new();
    for index in 0..answer(|out| unsafe { gl::GetProgramiv(program, gl::ACTIVE_ATTRIBUTES, out) }) as GLuint {
        let (mut size, mut gl_type) = (0, 0);
        let name = read_text(256, |room, written, text| unsafe {
            gl::GetActiveAttrib(program, index, room, written, &mut size, &mut gl_type, text)
        });
        let c_name = CString::new(name.clone()).unwrap_or_default();
        if let Ok(location) = GLuint::try_from(unsafe { gl::GetAttribLocation(program, c_name.as_ptr()) }) {
            found.push((location, name, gl_type));
        }
    }
    found.sort();
    found
}

/// With a fragment shader that reads nothing, the driver keeps only the input that places a vertex.
fn placing_input(sources: &[(ShaderStage, String)]) -> Option<String> {
    let vertex = sources.iter().find(|(stage, _)| *stage == ShaderStage::Vertex)?;
    let program =
        feedback::link(&[vertex.clone(), (ShaderStage::Fragment, "#version 410\nvoid main() {}".into())], &[])?;
    let [(_, only, _)] = <[_; 1]>::try_from(active_attributes(program.id())).ok()?;
    Some(only)
}

fn read_inputs(program: GLuint, sources: &[(ShaderStage, String)]) -> Vec<(String, GLuint, Attribute)> {
    let found = active_attributes(program);
    let mut kinds: Vec<Option<Attribute>> =
        found.iter().map(|(_, name, gl_type)| Attribute::recognise(name, *gl_type)).collect();
    if !kinds.contains(&Some(Attribute::Position)) {
        let position = placing_input(sources);
        if let Some(index) = found.iter().position(|input| Some(&input.1) == position.as_ref()) {
            kinds[index] = Some(Attribute::Position);
        }
    }
    // Those whose names tell nothing take what is left, in the usual order.
    let usual = [Attribute::Position, Attribute::Normal, Attribute::Tangent, Attribute::Colour, Attribute::TexCoord];
    let mut spare = usual.into_iter().filter(|attribute| !kinds.contains(&Some(*attribute)));
    let mut inputs: Vec<(String, GLuint, Attribute)> = Vec::new();
    for ((location, name, _), kind) in found.into_iter().zip(&kinds) {
        let kind = kind.filter(|wanted| inputs.iter().all(|input| input.2 != *wanted));
        inputs.extend(kind.or_else(|| spare.next()).map(|attribute| (name, location, attribute)));
    }
    inputs
}

/// Those that these shaders would have, linked on the current context.
pub fn inputs_of(sources: &[(ShaderStage, String)]) -> Vec<(String, GLuint, Attribute)> {
    feedback::link(sources, &[]).map(|program| read_inputs(program.id(), sources)).unwrap_or_default()
}
