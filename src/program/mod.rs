//! A scene's handle on a shader program. The host can rebuild the program behind the handle, and
//! a build that fails leaves the last good one in place.

pub mod inputs;
pub mod linked;

use std::cell::{Ref, RefCell};

use gl::types::{GLenum, GLint, GLuint};

use crate::assets::shader::declarations::{self, Declaration};
use crate::assets::shader::{Diagnostic, Seen, Severity, ShaderFolder, ShaderStage, Source};
pub use inputs::Inputs;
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
    pub vertex_file: &'static str,
    fragment_file: &'static str,
    pub inputs: &'static Inputs,
    build: RefCell<Build>,
    attempt: RefCell<Attempt>,
}

impl Program {
    pub fn new(
        folder: &ShaderFolder,
        vertex_file: &'static str,
        fragment_file: &'static str,
        inputs: &'static Inputs,
    ) -> Self {
        let mut attempt = Attempt::default();
        let build = build(folder, vertex_file, fragment_file, inputs, &mut attempt).unwrap_or_else(stand_in);
        Self { vertex_file, fragment_file, inputs, build: RefCell::new(build), attempt: RefCell::new(attempt) }
    }

    pub fn rebuild(&self, folder: &ShaderFolder) {
        let mut attempt = Attempt::default();
        if let Some(build) = build(folder, self.vertex_file, self.fragment_file, self.inputs, &mut attempt) {
            self.build.replace(build);
        }
        self.attempt.replace(attempt);
    }

    pub fn build(&self) -> Ref<'_, Build> {
        self.build.borrow()
    }

    pub fn attempt(&self) -> Ref<'_, Attempt> {
        self.attempt.borrow()
    }

    pub fn id(&self) -> GLuint {
        self.build().linked.id()
    }

    /// `glGetUniformLocation`, which also knows the other editions' names.
    pub fn uniform_location(&self, name: &str) -> GLint {
        debug_assert!(self.inputs.sends(name), "{name} is missing from the program's Inputs");
        inputs::find(&self.build().linked, name).map_or(-1, |uniform| uniform.location)
    }

    /// The mode to draw with: `mode` itself, unless the user has added tessellation.
    pub fn mode(&self, mode: GLenum) -> GLenum {
        if self.build().linked.stages.contains(&ShaderStage::TessEvaluation) { gl::PATCHES } else { mode }
    }
}

/// Optional stages are named after the vertex shader: `geomShader.glsl` beside `vertShader.glsl`.
pub fn load_sources(
    folder: &ShaderFolder,
    vertex_file: &str,
    fragment_file: &str,
    attempt: &mut Attempt,
) -> Option<Vec<(ShaderStage, Source)>> {
    let optional = ShaderStage::OPTIONAL.map(|(stage, prefix)| (stage, vertex_file.replace("vert", prefix)));
    let files = [(ShaderStage::Vertex, vertex_file.to_owned())]
        .into_iter()
        .chain(optional)
        .chain([(ShaderStage::Fragment, fragment_file.to_owned())]);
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

fn build(
    folder: &ShaderFolder,
    vertex_file: &str,
    fragment_file: &str,
    inputs: &Inputs,
    attempt: &mut Attempt,
) -> Option<Build> {
    let sources = load_sources(folder, vertex_file, fragment_file, attempt)?;
    let (linked, said) = linked::link(&sources);
    attempt.diagnostics = said;
    let declarations = sources.iter().flat_map(|(_, source)| declarations::uniforms(source)).collect();
    let build = Build { linked: linked?, declarations, is_stand_in: false };
    let names: Vec<&str> = sources.iter().map(|(_, source)| source.name.as_str()).collect();
    attempt.diagnostics.extend(inputs.check(&build, &names.join(", ")));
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
