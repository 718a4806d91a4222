//! What a draw's program is made of, and what it takes.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::ffi::CString;

use gl::types::{GLenum, GLuint};

use super::uniforms::{self, Shape, Uniform};
use crate::assets::shader::ShaderStage;
use crate::assets::shader::glsl::Shader;
use crate::book::gl_objects::Program;
use crate::book::utils::{compile_shader, program_log, read_text, shader_log};
use crate::program::attributes::Attribute;
use crate::program::linked::gl_kind;
use crate::system::gl_query::{answer, has_gl_4_3};

#[derive(Default)]
pub struct Shaders {
    /// The first, if a pipeline has several.
    pub program: GLuint,
    pub sources: Vec<(ShaderStage, String)>,
    /// The name that our driver gave each of them.
    pub names: Vec<GLuint>,
    pub failure: Option<Failure>,
    pub inputs: Vec<Input>,
    /// With samplers, and with zero for each value.
    pub uniforms: Vec<Uniform>,
    /// The binding point of each storage block.
    pub storage_bindings: Vec<GLuint>,
    /// How many vertices the tessellation control shader makes for each patch.
    pub patch_outputs: Option<usize>,
    /// The primitive that the geometry shader takes.
    pub geometry_input: Option<GLenum>,
    /// Each of `sources`, once it has been needed.
    parsed: OnceCell<Vec<Option<Shader>>>,
    /// The program itself, if it is one that we have built.
    _owned: Option<Program>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    NoProgram,
    Empty { stage: ShaderStage },
    Compile { stage: ShaderStage, log: String },
    Link { log: String },
}

/// One of the vertex shader's. A matrix is one for each column.
#[derive(Clone, PartialEq)]
pub struct Input {
    pub name: String,
    pub location: GLuint,
    pub kind: Option<Attribute>,
}

fn ask(program: GLuint, name: GLenum) -> GLuint {
    answer(|out| unsafe { gl::GetProgramiv(program, name, out) }) as GLuint
}

impl Shaders {
    /// `None` if it has no such stage, or that cannot be read.
    pub fn parsed(&self, stage: ShaderStage) -> Option<&Shader> {
        let all = self.parsed.get_or_init(|| self.sources.iter().map(|(_, text)| Shader::parse(text).ok()).collect());
        all[self.sources.iter().position(|source| source.0 == stage)?].as_ref()
    }

    /// `programs` are one, or those of a pipeline from its first stage to its last.
    pub fn read(programs: &[GLuint]) -> Self {
        let mut shaders = Self { program: programs[0], ..Self::default() };
        for &program in programs {
            shaders.read_sources(program);
            if unsafe { gl::IsProgram(program) } == gl::FALSE {
                shaders.failure = Some(Failure::NoProgram);
            } else if ask(program, gl::LINK_STATUS) == 0 {
                shaders.failure.get_or_insert(Failure::Link { log: program_log(program) });
            } else {
                // A shader may have been given another text since.
                shaders.failure = None;
                shaders.uniforms.extend(uniforms::list(program));
                shaders.storage_bindings.extend(storage_bindings(program));
            }
        }
        if shaders.failure.is_none() && shaders.source(ShaderStage::Vertex).is_some_and(|text| text.trim().is_empty()) {
            shaders.failure = Some(Failure::Empty { stage: ShaderStage::Vertex });
        }
        if shaders.failure.is_none() {
            shaders.inputs = read_inputs(programs[0]);
            let of_stage =
                |stage, name| shaders.source(stage).filter(|_| programs.len() == 1).map(|_| ask(programs[0], name));
            let patch_outputs = of_stage(ShaderStage::TessControl, gl::TESS_CONTROL_OUTPUT_VERTICES);
            shaders.geometry_input = of_stage(ShaderStage::Geometry, gl::GEOMETRY_INPUT_TYPE);
            shaders.patch_outputs = patch_outputs.map(|count| count as usize);
        }
        shaders
    }

    fn read_sources(&mut self, program: GLuint) {
        let (mut attached, mut count) = ([0; 16], 0);
        unsafe { gl::GetAttachedShaders(program, 16, &mut count, attached.as_mut_ptr()) };
        for stage in ShaderStage::ALL {
            for &shader in &attached[..count as usize] {
                let ask = |name: GLenum| answer(|out| unsafe { gl::GetShaderiv(shader, name, out) });
                if ask(gl::SHADER_TYPE) as GLenum != gl_kind(stage) {
                    continue;
                }
                let length = ask(gl::SHADER_SOURCE_LENGTH);
                let text = read_text(length, |room, written, text| unsafe {
                    gl::GetShaderSource(shader, room, written, text)
                });
                if text.trim().is_empty() {
                    self.failure = Some(Failure::Empty { stage });
                } else if ask(gl::COMPILE_STATUS) == 0 {
                    self.failure.get_or_insert(Failure::Compile { stage, log: shader_log(shader) });
                }
                self.sources.push((stage, text));
                self.names.push(shader);
            }
        }
    }

    /// `captured` is an output to keep by transform feedback. `None` if they do not link.
    pub fn build(sources: &[(ShaderStage, String)], captured: Option<&str>) -> Option<Self> {
        let program = Program::create();
        for (stage, text) in sources {
            program.adopt(compile_shader(gl_kind(*stage), text).0);
        }
        if let Some(name) = captured.and_then(|name| CString::new(name).ok()) {
            unsafe { gl::TransformFeedbackVaryings(program.id(), 1, &name.as_ptr(), gl::INTERLEAVED_ATTRIBS) };
        }
        unsafe { gl::LinkProgram(program.id()) };
        let is_linked = ask(program.id(), gl::LINK_STATUS) != 0 && !sources.is_empty();
        let shaders = is_linked.then(|| Self::read(&[program.id()]))?;
        Some(Self { _owned: Some(program), ..shaders })
    }

    pub fn source(&self, stage: ShaderStage) -> Option<&str> {
        self.sources.iter().find(|source| source.0 == stage).map(|source| source.1.as_str())
    }

    /// Their sources, with another text for one stage.
    pub fn with_source(&self, stage: ShaderStage, text: &str) -> Vec<(ShaderStage, String)> {
        let others = self.sources.iter().filter(|source| source.0 != stage).cloned();
        others.chain([(stage, text.to_owned())]).collect()
    }
}

fn storage_bindings(program: GLuint) -> Vec<GLuint> {
    if !has_gl_4_3() {
        return Vec::new();
    }
    let (kind, none) = (gl::SHADER_STORAGE_BLOCK, std::ptr::null_mut());
    let count = answer(|out| unsafe { gl::GetProgramInterfaceiv(program, kind, gl::ACTIVE_RESOURCES, out) }) as GLuint;
    let binding = |block| {
        answer(|out| unsafe { gl::GetProgramResourceiv(program, kind, block, 1, &gl::BUFFER_BINDING, 1, none, out) })
    };
    (0..count).map(|block| binding(block) as GLuint).collect()
}

fn read_inputs(program: GLuint) -> Vec<Input> {
    let mut inputs: Vec<Input> = Vec::new();
    for index in 0..ask(program, gl::ACTIVE_ATTRIBUTES) {
        let (mut size, mut gl_type) = (0, 0);
        let name = read_text(256, |room, written, text| unsafe {
            gl::GetActiveAttrib(program, index, room, written, &mut size, &mut gl_type, text)
        });
        let c_name = CString::new(name.clone()).unwrap_or_default();
        let Ok(location) = GLuint::try_from(unsafe { gl::GetAttribLocation(program, c_name.as_ptr()) }) else {
            continue;
        };
        match Shape::of(gl_type).map_or(1, |shape| shape.columns) as GLuint {
            1 => inputs.push(Input { kind: Attribute::recognise(&name, gl_type), name, location }),
            columns => inputs.extend((0..columns).map(|column| Input {
                name: format!("{name}[{column}]"),
                location: location + column,
                kind: None,
            })),
        }
    }
    inputs.sort_by_key(|input| input.location);
    // Only the first keeps a kind. The first two whose names tell nothing are the position and the normal, if no others are.
    for index in 0..inputs.len() {
        let (earlier, kind) = (&inputs[..index], inputs[index].kind);
        let is_spare = |kind: &Attribute| inputs.iter().all(|input| input.kind != Some(*kind));
        let spare = [Attribute::Position, Attribute::Normal].into_iter().find(is_spare).filter(|_| index < 2);
        inputs[index].kind = kind.filter(|_| earlier.iter().all(|input| input.kind != kind)).or(spare);
    }
    inputs
}
