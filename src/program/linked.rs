//! Compiles and links shaders, and asks the driver what the result takes.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::time::SystemTime;

use gl::types::{GLchar, GLenum, GLint, GLsizei, GLuint};

use crate::assets::shader::instrument::PREFIX;
use crate::assets::shader::{Diagnostic, Severity, ShaderStage, Source, glsl_410, parse_link_log, parse_log};
use crate::book::gl_objects::Program;
use crate::book::utils::{compile_shader, program_log, shader_log};
use crate::system::gl_query::has_gl_4_3;

/// A uniform or an attribute that the linked shaders really use.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub gl_type: GLenum,
    /// -1 for built-ins and the members of blocks.
    pub location: GLint,
    /// A uniform's value just after linking.
    pub initial: Vec<f64>,
}

/// The texture unit of the first `sampler2D`. The book puts one at 0, where the sky is.
pub const FIRST_IMAGE_UNIT: u32 = 4;

/// `glGetActiveUniform` or `glGetActiveAttrib`.
type Describe = unsafe fn(GLuint, GLuint, GLsizei, *mut GLsizei, *mut GLint, *mut GLenum, *mut GLchar);

pub struct Linked {
    program: Program,
    pub stages: Vec<ShaderStage>,
    pub uniforms: Vec<Variable>,
    pub attributes: Vec<Variable>,
    /// The uniforms that envmap has added.
    added: Vec<Variable>,
}

/// The variable that a uniform such as `lights[0].colour` is part of.
pub fn bare_name(name: &str) -> &str {
    name.split(['[', '.']).next().unwrap_or_default()
}

/// How many numbers a value of this type holds, for the types that envmap can send.
pub fn component_count(gl_type: GLenum) -> Option<usize> {
    Some(match gl_type {
        gl::FLOAT | gl::INT | gl::UNSIGNED_INT | gl::BOOL | gl::SAMPLER_2D | gl::SAMPLER_CUBE => 1,
        gl::FLOAT_VEC2 | gl::INT_VEC2 | gl::UNSIGNED_INT_VEC2 | gl::BOOL_VEC2 => 2,
        gl::FLOAT_VEC3 | gl::INT_VEC3 | gl::UNSIGNED_INT_VEC3 | gl::BOOL_VEC3 => 3,
        gl::FLOAT_VEC4 | gl::INT_VEC4 | gl::UNSIGNED_INT_VEC4 | gl::BOOL_VEC4 => 4,
        gl::FLOAT_MAT3 => 9,
        gl::FLOAT_MAT4 => 16,
        _ => return None,
    })
}

/// The program, if it links, and everything that the driver said.
pub fn link(sources: &[(ShaderStage, Source)]) -> (Option<Linked>, Vec<Diagnostic>) {
    link_prepared(sources, &|_| ())
}

/// `prepare` is given the program just before it is linked.
pub fn link_prepared(sources: &[(ShaderStage, Source)], prepare: &dyn Fn(GLuint)) -> (Option<Linked>, Vec<Diagnostic>) {
    let stages = sources.iter().map(|(stage, _)| *stage).collect();
    let mut program =
        Linked { program: Program::create(), stages, uniforms: Vec::new(), attributes: Vec::new(), added: Vec::new() };
    let mut diagnostics = Vec::new();
    let mut all_compiled = true;
    for (stage, source) in sources {
        let adapted = (!has_gl_4_3()).then(|| glsl_410::adapt(source));
        all_compiled &= compile_into(&program.program, *stage, adapted.as_ref().unwrap_or(source), &mut diagnostics);
    }
    if !all_compiled {
        return (None, diagnostics);
    }
    prepare(program.id());
    unsafe { gl::LinkProgram(program.id()) };
    let log = program_log(program.id());
    if program.get(gl::LINK_STATUS) == 0 {
        let names: Vec<&str> = sources.iter().map(|(_, source)| source.name.as_str()).collect();
        diagnostics.push(Diagnostic::error(None, format!("cannot link {}", names.join(" with "))));
        diagnostics.extend(parse_link_log(&log, sources));
        return (None, diagnostics);
    }
    // What a driver says of a link that worked is chatter: each stage's warnings again, or outputs that go unread.
    if diagnostics.is_empty() && !sources.iter().all(|(_, source)| source.is_built_in()) {
        for mut remark in parse_link_log(&log, sources) {
            remark.severity = Severity::Other;
            diagnostics.push(remark);
        }
    }
    let uniforms = program.variables(gl::ACTIVE_UNIFORMS, gl::GetActiveUniform, gl::GetUniformLocation);
    (program.added, program.uniforms) = uniforms.into_iter().partition(|uniform| uniform.name.starts_with(PREFIX));
    program.attributes = program.variables(gl::ACTIVE_ATTRIBUTES, gl::GetActiveAttrib, gl::GetAttribLocation);
    (Some(program), diagnostics)
}

pub fn gl_kind(stage: ShaderStage) -> GLenum {
    match stage {
        ShaderStage::Vertex => gl::VERTEX_SHADER,
        ShaderStage::TessControl => gl::TESS_CONTROL_SHADER,
        ShaderStage::TessEvaluation => gl::TESS_EVALUATION_SHADER,
        ShaderStage::Geometry => gl::GEOMETRY_SHADER,
        ShaderStage::Fragment => gl::FRAGMENT_SHADER,
        ShaderStage::Compute => gl::COMPUTE_SHADER,
    }
}

fn compile_into(program: &Program, stage: ShaderStage, source: &Source, diagnostics: &mut Vec<Diagnostic>) -> bool {
    let code = source.code();
    let (shader, compiled) = compile_shader(gl_kind(stage), &code);
    let mut log = shader_log(shader);
    program.adopt(shader);
    if log.is_empty() && !source.is_built_in() {
        // A driver that finds the text in its disk cache gives no warnings, so ask about a new text.
        // Linking that one would lose the cache, which saves a tenth of a second on Mesa.
        let (copy, _) = compile_shader(gl_kind(stage), &format!("{code}// {:?}\n", SystemTime::now()));
        log = shader_log(copy);
        unsafe { gl::DeleteShader(copy) };
    }
    let said = parse_log(&log, Some(source));
    if !compiled && said.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
        diagnostics.push(Diagnostic::error(None, format!("{} does not compile", source.name)));
    }
    diagnostics.extend(said);
    compiled
}

impl Linked {
    pub fn id(&self) -> GLuint {
        self.program.id()
    }

    pub fn get(&self, parameter: GLenum) -> GLint {
        let mut value = 0;
        unsafe { gl::GetProgramiv(self.id(), parameter, &mut value) };
        value
    }

    pub fn uniform(&self, name: &str) -> Option<&Variable> {
        self.uniforms.iter().find(|uniform| uniform.name == name)
    }

    /// Whether a program that looked up a uniform or a block by this name would get it.
    pub fn can_look_up(&self, name: &str) -> bool {
        CString::new(name).is_ok_and(|name| unsafe {
            gl::GetUniformLocation(self.id(), name.as_ptr()) >= 0
                || gl::GetUniformBlockIndex(self.id(), name.as_ptr()) != gl::INVALID_INDEX
        })
    }

    /// -1 if it does not read that input.
    pub fn input_location(&self, name: &str) -> GLint {
        CString::new(name).map_or(-1, |name| unsafe { gl::GetAttribLocation(self.id(), name.as_ptr()) })
    }

    pub fn image_samplers(&self) -> impl Iterator<Item = &Variable> {
        self.uniforms.iter().filter(|uniform| uniform.gl_type == gl::SAMPLER_2D)
    }

    /// What `layout (binding = N)` does. An array takes the units from N on.
    pub fn bind_sampler(&mut self, name: &str, unit: GLint) {
        let locate = |name: String| {
            let name = CString::new(name).ok()?;
            Some(unsafe { gl::GetUniformLocation(self.id(), name.as_ptr()) }).filter(|&location| location >= 0)
        };
        let elements = std::iter::once(name.to_owned()).chain((1..).map(|index| format!("{name}[{index}]")));
        for (location, unit) in elements.map_while(locate).zip(unit..) {
            unsafe { gl::ProgramUniform1i(self.id(), location, unit) };
        }
        if let Some(sampler) = self.uniforms.iter_mut().find(|uniform| uniform.name == name) {
            sampler.initial = vec![unit.into()];
        }
    }

    /// Whether this output of the fragment shader is the one that reaches the picture.
    pub fn is_first_output(&self, name: &str) -> bool {
        CString::new(name).is_ok_and(|name| unsafe {
            gl::GetFragDataLocation(self.id(), name.as_ptr()) == 0
                && gl::GetFragDataIndex(self.id(), name.as_ptr()) == 0
        })
    }

    /// Sets a uniform that envmap has added, if this program has it.
    pub fn set_added(&self, name: &str, numbers: &[u32]) {
        if let Some(uniform) = self.added.iter().find(|uniform| uniform.name == name) {
            self.set_uniform(uniform, &numbers.iter().map(|&number| number.into()).collect::<Vec<_>>());
        }
    }

    /// The driver's words, if it would refuse to draw because samplers of two types share a unit.
    pub fn sampler_clash(&self) -> Option<String> {
        unsafe { gl::ValidateProgram(self.id()) };
        let log = program_log(self.id());
        // Apple's driver also objects that no vertex array is bound yet, or that the window is hidden.
        (self.get(gl::VALIDATE_STATUS) == 0 && log.to_lowercase().contains("sampler")).then_some(log)
    }

    /// By the older calls, since apitrace cannot replay a recording of `glGetProgramResourceiv`.
    fn variables(
        &self,
        count: GLenum,
        describe: Describe,
        locate: unsafe fn(GLuint, *const GLchar) -> GLint,
    ) -> Vec<Variable> {
        let variable = |index: GLuint| {
            let (mut name, mut length, mut array_length, mut gl_type) = ([0_u8; 1025], 0, 0, 0);
            let location = unsafe {
                describe(
                    self.id(),
                    index,
                    name.len() as GLsizei,
                    &mut length,
                    &mut array_length,
                    &mut gl_type,
                    name.as_mut_ptr().cast(),
                );
                locate(self.id(), name.as_ptr().cast())
            };
            let name = String::from_utf8_lossy(&name[..length as usize]).into_owned();
            let initial = if count == gl::ACTIVE_UNIFORMS && location >= 0 {
                read_uniform(self.id(), location, gl_type)
            } else {
                Vec::new()
            };
            Variable { name, gl_type, location, initial }
        };
        (0..self.get(count) as GLuint).map(variable).filter(|variable| !variable.name.starts_with("gl_")).collect()
    }

    pub fn set_uniform(&self, uniform: &Variable, numbers: &[f64]) {
        write_uniform(self.id(), uniform.location, uniform.gl_type, numbers);
    }
}

pub fn read_uniform(program: GLuint, location: GLint, gl_type: GLenum) -> Vec<f64> {
    let count = component_count(gl_type).unwrap_or(0);
    let (mut floats, mut ints) = ([0.0_f32; 16], [0_i32; 16]);
    if is_float(gl_type) {
        unsafe { gl::GetUniformfv(program, location, floats.as_mut_ptr()) };
        floats[..count].iter().map(|&float| float.into()).collect()
    } else if is_unsigned(gl_type) {
        unsafe { gl::GetUniformuiv(program, location, ints.as_mut_ptr().cast()) };
        ints[..count].iter().map(|int| int.cast_unsigned().into()).collect()
    } else {
        unsafe { gl::GetUniformiv(program, location, ints.as_mut_ptr()) };
        ints[..count].iter().map(|&int| int.into()).collect()
    }
}

/// Sets a uniform, whichever program is in use. Missing numbers are zero.
pub fn write_uniform(id: GLuint, location: GLint, gl_type: GLenum, numbers: &[f64]) {
    let Some(count) = component_count(gl_type) else { return };
    let number = |i: usize| numbers.get(i).copied().unwrap_or(0.0);
    let floats: [f32; 16] = std::array::from_fn(|i| number(i) as f32);
    let ints: [i32; 4] = std::array::from_fn(|i| number(i) as i64 as i32);
    unsafe {
        match count {
            16 => gl::ProgramUniformMatrix4fv(id, location, 1, gl::FALSE, floats.as_ptr()),
            9 => gl::ProgramUniformMatrix3fv(id, location, 1, gl::FALSE, floats.as_ptr()),
            _ if is_float(gl_type) => {
                [gl::ProgramUniform1fv, gl::ProgramUniform2fv, gl::ProgramUniform3fv, gl::ProgramUniform4fv][count - 1](
                    id,
                    location,
                    1,
                    floats.as_ptr(),
                )
            }
            _ if is_unsigned(gl_type) => {
                [gl::ProgramUniform1uiv, gl::ProgramUniform2uiv, gl::ProgramUniform3uiv, gl::ProgramUniform4uiv]
                    [count - 1](id, location, 1, ints.as_ptr().cast())
            }
            _ => [gl::ProgramUniform1iv, gl::ProgramUniform2iv, gl::ProgramUniform3iv, gl::ProgramUniform4iv]
                [count - 1](id, location, 1, ints.as_ptr()),
        }
    }
}

pub fn is_float(gl_type: GLenum) -> bool {
    matches!(gl_type, gl::FLOAT | gl::FLOAT_VEC2 | gl::FLOAT_VEC3 | gl::FLOAT_VEC4 | gl::FLOAT_MAT3 | gl::FLOAT_MAT4)
}

fn is_unsigned(gl_type: GLenum) -> bool {
    matches!(gl_type, gl::UNSIGNED_INT | gl::UNSIGNED_INT_VEC2 | gl::UNSIGNED_INT_VEC3 | gl::UNSIGNED_INT_VEC4)
}
