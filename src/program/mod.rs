//! The shader programs that a scene draws with. A build that fails leaves the last good one in place.
#![allow(unsafe_code)]

pub mod attributes;
mod conditions;
pub mod inputs;
pub mod lighting;
pub mod linked;
mod mute;

use std::rc::{Rc, Weak};

use gl::types::{GLenum, GLint, GLuint};
use nalgebra_glm::{Mat4, Vec3};

use crate::assets::shader::declarations::{self, Declaration};
use crate::assets::shader::{BUILT_IN, Diagnostic, Seen, Severity, ShaderFolder, ShaderStage, Source};
use crate::book::gl_objects::Buffer;
pub use attributes::Attribute;
pub use inputs::ProgramSpec;
use linked::{Linked, Variable};
use mute::Mute;

pub struct Build {
    pub linked: Linked,
    /// In the order of the stages.
    pub sources: Vec<(ShaderStage, Source)>,
    pub declarations: Vec<Declaration>,
    /// What goes to each attribute location that the vertex shader reads.
    feeds: Vec<(GLuint, Attribute)>,
}

impl Build {
    /// A program that draws nothing. It serves until the user's first builds.
    pub fn stand_in() -> Self {
        let sources = [
            (ShaderStage::Vertex, "#version 430\nvoid main() { gl_Position = vec4(2.0, 2.0, 2.0, 1.0); }"),
            (ShaderStage::Fragment, "#version 430\nvoid main() {}"),
        ];
        let linked = linked::link(&sources.map(|(stage, text)| (stage, Source::from_text(BUILT_IN, text)))).0;
        let linked = linked.expect("any driver links this");
        Self { linked, sources: Vec::new(), declarations: Vec::new(), feeds: Vec::new() }
    }

    pub fn is_stand_in(&self) -> bool {
        self.sources.is_empty()
    }

    /// Those of a uniform, or of the struct or array that it is part of: one for each stage that declares it.
    pub fn declarations_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Declaration> {
        fn bare(name: &str) -> &str {
            name.split(['[', '.']).next().unwrap_or_default().trim()
        }
        self.declarations.iter().filter(move |declared| bare(&declared.name) == bare(name))
    }

    /// Chapter 7's value for a uniform that has its name, and no initialiser.
    pub fn lighting_default(&self, uniform: &Variable) -> Option<Vec<f64>> {
        let has_its_own = self.declarations_of(&uniform.name).any(|declared| declared.initialiser.is_some());
        lighting::default_of(&uniform.name, uniform.initial.len())
            .filter(|_| !has_its_own && uniform.can_have_a_control())
    }
}

/// The latest attempt to build, whether or not it worked.
#[derive(Default)]
pub struct Attempt {
    pub seen: Vec<Seen>,
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Program {
    pub spec: &'static ProgramSpec,
    pub build: Rc<Build>,
    pub attempt: Attempt,
    /// While one program runs alone: the switch, and whether this is one of the others.
    muting: Option<(Rc<Mute>, bool)>,
}

impl Program {
    fn new(spec: &'static ProgramSpec, folder: &ShaderFolder) -> Self {
        let mut attempt = Attempt::default();
        let build = Rc::new(build(spec, folder, &mut attempt).unwrap_or_else(Build::stand_in));
        Self { spec, build, attempt, muting: None }
    }

    pub fn rebuild(&mut self, folder: &ShaderFolder) {
        self.attempt = Attempt::default();
        if let Some(build) = build(self.spec, folder, &mut self.attempt) {
            self.build = Rc::new(build);
        }
    }

    /// Its build, with some stages' text changed.
    pub fn variant(&self, changed: &[(ShaderStage, Source)]) -> Result<Build, Vec<Diagnostic>> {
        let latest = |own: &(ShaderStage, Source)| changed.iter().find(|new| new.0 == own.0).unwrap_or(own).clone();
        let sources: Vec<_> = self.build.sources.iter().map(latest).collect();
        let (linked, said) = linked::link(&sources);
        let (linked, declarations) = (linked.ok_or(said)?, self.build.declarations.clone());
        Ok(Build { feeds: attributes::feeds(&linked.attributes, self.spec.attributes), linked, sources, declarations })
    }

    /// Points each of the vertex shader's inputs at the buffer of its kind, wherever the shader has put it.
    pub fn feed(&self, buffers: &[(Attribute, &Buffer)]) {
        unsafe {
            for location in 0..8 {
                gl::DisableVertexAttribArray(location);
            }
            for &(location, attribute) in &self.build.feeds {
                let Some((_, buffer)) = buffers.iter().find(|(kind, _)| *kind == attribute) else { continue };
                gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
                let components = if attribute == Attribute::TexCoord { 2 } else { 3 };
                gl::VertexAttribPointer(location, components, gl::FLOAT, gl::FALSE, 0, std::ptr::null());
                gl::EnableVertexAttribArray(location);
            }
        }
    }

    /// One value for every vertex, where `feed` was given no buffer.
    pub fn feed_constant(&self, attribute: Attribute, value: [f32; 3]) {
        for &(location, _) in self.build.feeds.iter().filter(|(_, fed)| *fed == attribute) {
            unsafe { gl::VertexAttrib3fv(location, value.as_ptr()) };
        }
    }

    /// Carries chapter 7's light from world space into view space, as that chapter does.
    pub fn send_light(&self, position: Vec3, view: &Mat4) {
        let supplied = self.build.linked.uniform(lighting::LIGHT_POSITION);
        if let Some(uniform) = supplied.filter(|uniform| self.build.lighting_default(uniform).is_some()) {
            self.build.linked.set_uniform(uniform, (view * position.push(1.0)).cast().as_slice());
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

    /// Every draw asks for its mode here: `mode` itself, or patches of the same size if the user has added
    /// tessellation.
    pub fn mode(&self, mode: GLenum) -> GLenum {
        if let Some((mute, is_muted)) = &self.muting {
            mute.set(*is_muted);
        }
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

    pub fn get_mut(&mut self, spec: &'static ProgramSpec) -> &mut Program {
        let found = self.iter_mut().find(|program| std::ptr::eq(program.spec, spec));
        found.expect("a scene lists its programs in its SceneInfo")
    }

    /// The same programs with other builds, for a drawing that must not disturb these.
    pub fn with_builds(&self, mut build_for: impl FnMut(&Program) -> Rc<Build>) -> Self {
        let rebuilt =
            |it: &Program| Program { spec: it.spec, build: build_for(it), attempt: Attempt::default(), muting: None };
        Self(self.0.iter().map(rebuilt).collect())
    }

    /// Programs of which only this one draws, with this build. Until it does, clears are skipped too.
    pub fn alone(&self, spec: &'static ProgramSpec, build: &Rc<Build>) -> Self {
        let mut programs = self.with_builds(|it| if std::ptr::eq(it.spec, spec) { build } else { &it.build }.clone());
        let mute = Rc::new(Mute::on());
        for program in programs.iter_mut() {
            program.muting = Some((mute.clone(), !std::ptr::eq(program.spec, spec)));
        }
        programs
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
    let mut sources = load_sources(spec, folder, attempt)?;
    let (linked, said) = linked::link(&sources);
    attempt.diagnostics = said;
    let linked = linked?;
    sources.iter_mut().for_each(|(_, source)| conditions::blank_skipped_lines(source));
    let declarations = sources.iter().flat_map(|(_, source)| declarations::uniforms(source)).collect();
    let build = Build { feeds: attributes::feeds(&linked.attributes, spec.attributes), linked, sources, declarations };
    attempt.diagnostics.extend(spec.check(&build));
    attempt.diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error).then_some(build)
}

/// Something that is made from each program's build, and made again when that is.
pub struct Variants<T>(Vec<(Weak<Build>, T)>);

impl<T> Default for Variants<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Variants<T> {
    pub fn of(&mut self, program: &Program, make: impl FnOnce(&Program) -> T) -> &T {
        self.0.retain(|(build, _)| build.strong_count() > 0);
        let known = self.0.iter().position(|(build, _)| build.as_ptr() == Rc::as_ptr(&program.build));
        let index = known.unwrap_or_else(|| {
            self.0.push((Rc::downgrade(&program.build), make(program)));
            self.0.len() - 1
        });
        &self.0[index].1
    }
}
