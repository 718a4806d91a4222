//! The shader programs that a scene draws with. A build that fails leaves the last good one in place.
#![allow(unsafe_code)]

pub mod attributes;
mod build;
mod conditions;
pub mod inputs;
pub mod lighting;
pub mod linked;
mod solo;
pub mod transforms;

use std::rc::{Rc, Weak};

use gl::types::{GLenum, GLint, GLuint};
use nalgebra_glm::{Mat4, Vec3};

use crate::assets::shader::instrument::trace::DRAW_UNIFORM;
use crate::assets::shader::{Diagnostic, Seen, ShaderFolder, ShaderStage};
use crate::book::gl_objects::Buffer;
pub use attributes::Attribute;
pub use build::Build;
pub use inputs::ProgramSpec;
pub use solo::SampleCount;
use solo::Solo;
pub use transforms::Transforms;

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
    /// While one program runs alone: the switch, and whether this is that one.
    solo: Option<(Rc<Solo>, bool)>,
}

impl Program {
    fn new(spec: &'static ProgramSpec, folder: &ShaderFolder) -> Self {
        let mut attempt = Attempt::default();
        let build = Rc::new(Build::from_files(spec, folder, &mut attempt).unwrap_or_else(Build::stand_in));
        Self { spec, build, attempt, solo: None }
    }

    pub fn rebuild(&mut self, folder: &ShaderFolder) {
        self.attempt = Attempt::default();
        if let Some(build) = Build::from_files(self.spec, folder, &mut self.attempt) {
            self.build = Rc::new(build);
        }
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

    pub fn uniform_location(&self, name: &str) -> GLint {
        debug_assert!(self.spec.sends(name), "{name} is missing from the ProgramSpec");
        self.build.linked.uniform(name).map_or(-1, |uniform| uniform.location)
    }

    /// A shader that has declared a `mat3` gets the top left of it.
    pub fn send_matrix(&self, name: &str, matrix: &Mat4) {
        debug_assert!(self.spec.sends(name), "{name} is missing from the ProgramSpec");
        if let Some(uniform) = self.build.linked.uniform(name) {
            transforms::send_matrix(&self.build.linked, uniform, matrix);
        }
    }

    /// Sends what follows from these matrices, under the names of the book's other editions and of other tutorials.
    pub fn send_transforms(&self, model: &Mat4, view: &Mat4, projection: &Mat4) {
        let transforms = Transforms { model: *model, view: *view, projection: *projection };
        transforms.send(&self.build, self.spec);
        self.build.last_transforms.set(Some(transforms));
    }

    /// Every draw asks for its mode here: `mode` itself, or patches of the same size if the user has added
    /// tessellation.
    pub fn mode(&self, mode: GLenum) -> GLenum {
        if let Some((solo, is_this)) = &self.solo {
            self.build.linked.set_added(DRAW_UNIFORM, &[solo.before_draw(*is_this)]);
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

    /// The same programs with other builds, for a drawing that must not disturb these.
    pub fn with_builds(&self, mut build_for: impl FnMut(&Program) -> Rc<Build>) -> Self {
        let rebuilt =
            |it: &Program| Program { spec: it.spec, build: build_for(it), attempt: Attempt::default(), solo: None };
        Self(self.0.iter().map(rebuilt).collect())
    }

    /// Programs of which only this one draws, with this build. Until it does, clears are skipped too.
    pub fn alone(&self, spec: &'static ProgramSpec, build: &Rc<Build>) -> Self {
        let mut programs = self.with_builds(|it| if std::ptr::eq(it.spec, spec) { build } else { &it.build }.clone());
        let solo = Rc::new(Solo::start());
        for program in programs.iter_mut() {
            program.solo = Some((solo.clone(), std::ptr::eq(program.spec, spec)));
        }
        programs
    }

    pub fn iter(&self) -> impl Iterator<Item = &Program> {
        self.0.iter()
    }

    pub fn builds(&self) -> Vec<&Build> {
        self.iter().map(|program| &*program.build).collect()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Program> {
        self.0.iter_mut()
    }

    pub fn files_seen(&self) -> Vec<Seen> {
        self.iter().flat_map(|program| program.attempt.seen.clone()).collect()
    }
}

/// Something that is made from each program's build, and made again when that is.
pub struct Variants<T>(Vec<(Weak<Build>, T)>);

impl<T> Default for Variants<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Variants<T> {
    pub fn has(&self, program: &Program) -> bool {
        self.0.iter().any(|(build, _)| build.as_ptr() == Rc::as_ptr(&program.build))
    }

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
