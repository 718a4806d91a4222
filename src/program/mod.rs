//! The shader programs that a scene draws with. A build that fails leaves the last good one in place.
#![allow(unsafe_code)]

pub mod attributes;
pub mod inputs;
pub mod linked;

use gl::types::{GLenum, GLint, GLuint};
use nalgebra_glm::Mat4;

use crate::assets::shader::declarations::{self, Declaration};
use crate::assets::shader::{Diagnostic, Seen, Severity, ShaderFolder, ShaderStage, Source};
pub use inputs::ProgramSpec;
use linked::Linked;

pub struct Build {
    pub linked: Linked,
    pub declarations: Vec<Declaration>,
    /// True for the program that draws nothing, which serves until the user's first builds.
    pub is_stand_in: bool,
}

/// The latest attempt to build, whether or not it worked.
#[derive(Default)]
pub struct Attempt {
    pub seen: Vec<Seen>,
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Program {
    pub spec: &'static ProgramSpec,
    pub build: Build,
    pub attempt: Attempt,
}

impl Program {
    fn new(spec: &'static ProgramSpec, folder: &ShaderFolder) -> Self {
        let mut attempt = Attempt::default();
        let build = build(spec, folder, &mut attempt).unwrap_or_else(stand_in);
        Self { spec, build, attempt }
    }

    pub fn rebuild(&mut self, folder: &ShaderFolder) {
        self.attempt = Attempt::default();
        if let Some(build) = build(self.spec, folder, &mut self.attempt) {
            self.build = build;
        }
    }

    pub fn id(&self) -> GLuint {
        self.build.linked.id()
    }

    /// `glGetUniformLocation`, which also knows the other editions' names.
    pub fn uniform_location(&self, name: &str) -> GLint {
        debug_assert!(self.spec.sends(name), "{name} is missing from the ProgramSpec");
        inputs::find(&self.build.linked, name).map_or(-1, |uniform| uniform.location)
    }

    /// The program must be in use.
    pub fn send_matrix(&self, name: &str, matrix: &Mat4) {
        unsafe { gl::UniformMatrix4fv(self.uniform_location(name), 1, gl::FALSE, matrix.as_ptr()) }
    }

    /// The mode to draw with: `mode` itself, or patches of the same size if the user has added tessellation.
    pub fn mode(&self, mode: GLenum) -> GLenum {
        if !self.build.linked.stages.contains(&ShaderStage::TessEvaluation) {
            return mode;
        }
        unsafe { gl::PatchParameteri(gl::PATCH_VERTICES, if self.spec.primitive == gl::LINES { 2 } else { 3 }) };
        gl::PATCHES
    }
}

/// One for each of a scene's specs.
pub struct Programs(Vec<Program>);

impl Programs {
    pub fn build(specs: &[&'static ProgramSpec], folder: &ShaderFolder) -> Self {
        Self(specs.iter().map(|spec| Program::new(spec, folder)).collect())
    }

    pub fn get(&self, spec: &'static ProgramSpec) -> &Program {
        let found = self.iter().find(|program| std::ptr::eq(program.spec, spec));
        found.expect("a scene lists its programs in its SceneInfo")
    }

    pub fn iter(&self) -> impl Iterator<Item = &Program> {
        self.0.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Program> {
        self.0.iter_mut()
    }

    pub fn files_seen(&self) -> Vec<Seen> {
        self.iter().flat_map(|program| program.attempt.seen.clone()).collect()
    }
}

/// Optional stages are named after the vertex shader: `geomShader.glsl` beside `vertShader.glsl`.
fn load_sources(
    &ProgramSpec { vertex_file, fragment_file, .. }: &ProgramSpec,
    folder: &ShaderFolder,
    attempt: &mut Attempt,
) -> Option<Vec<(ShaderStage, Source)>> {
    let mut files = vec![(ShaderStage::Vertex, vertex_file.to_owned())];
    files.extend(ShaderStage::OPTIONAL.map(|(stage, prefix)| (stage, vertex_file.replace("vert", prefix))));
    files.push((ShaderStage::Fragment, fragment_file.to_owned()));
    let mut sources = Vec::new();
    for (stage, file) in files {
        let location = folder.locate(&file);
        match Source::load(&location, &mut attempt.seen) {
            Ok(Some(source)) => sources.push((stage, source)),
            Ok(None) if file != vertex_file && file != fragment_file => {}
            Ok(None) => attempt.diagnostics.push(Diagnostic::error(None, format!("{} is missing", location.name()))),
            Err(diagnostic) => attempt.diagnostics.push(diagnostic),
        }
    }
    attempt.diagnostics.is_empty().then_some(sources)
}

fn build(spec: &ProgramSpec, folder: &ShaderFolder, attempt: &mut Attempt) -> Option<Build> {
    let sources = load_sources(spec, folder, attempt)?;
    let (linked, said) = linked::link(&sources);
    attempt.diagnostics = said;
    let declarations = sources.iter().flat_map(|(_, source)| declarations::uniforms(source)).collect();
    let build = Build { linked: linked?, declarations, is_stand_in: false };
    let names: Vec<&str> = sources.iter().map(|(_, source)| source.name.as_str()).collect();
    attempt.diagnostics.extend(spec.check(&build, &names.join(", ")));
    attempt.diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error).then_some(build)
}

fn stand_in() -> Build {
    let sources = [
        (ShaderStage::Vertex, "#version 430\nvoid main() { gl_Position = vec4(2.0, 2.0, 2.0, 1.0); }"),
        (ShaderStage::Fragment, "#version 430\nvoid main() {}"),
    ];
    let linked = linked::link(&sources.map(|(stage, text)| (stage, Source::from_text("stand-in", text)))).0;
    Build { linked: linked.expect("any driver links this"), declarations: Vec::new(), is_stand_in: true }
}
