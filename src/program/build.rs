//! One set of shaders, linked, with what their text says.

use std::cell::Cell;
use std::rc::Rc;

use gl::types::GLuint;

use super::linked::{self, FIRST_IMAGE_UNIT, Linked, Variable};
use super::{Attempt, Attribute, ProgramSpec, Transforms, attributes, conditions, lighting};
use crate::assets::shader::declarations::{self, Declaration};
use crate::assets::shader::glsl::{Layout, Type};
use crate::assets::shader::instrument::{ColourOutput, Rewrite};
use crate::assets::shader::{BUILT_IN, Diagnostic, Severity, ShaderFolder, ShaderStage, Source, Stage};
use crate::system::gl_query::has_gl_4_3;

/// Beyond the units of the images.
const FIRST_SPARE_UNIT: i32 = 32;

pub struct Build {
    pub linked: Linked,
    /// In their order. A variant has those that it was made from.
    pub stages: Rc<[Stage]>,
    pub declarations: Vec<Declaration>,
    /// What goes to each attribute location that the vertex shader reads.
    pub feeds: Vec<(GLuint, Attribute)>,
    /// Those of its latest draw, in a scene that has a camera.
    pub last_transforms: Cell<Option<Transforms>>,
    setting: Setting,
}

/// What a build is made for, and so are its variants.
#[derive(Clone, Default)]
struct Setting {
    /// The attributes that a scene offers.
    offered: &'static [Attribute],
    /// What a reader's program does before it links.
    prepare: Option<Rc<dyn Fn(GLuint)>>,
}

impl Setting {
    fn link(&self, sources: &[(ShaderStage, Source)]) -> (Option<Linked>, Vec<Diagnostic>) {
        linked::link_prepared(sources, &|program| self.prepare.iter().for_each(|prepare| prepare(program)))
    }
}

fn read_stages(sources: Vec<(ShaderStage, Source)>) -> Rc<[Stage]> {
    sources.into_iter().map(|(kind, source)| Stage::read(kind, conditions::resolve(source))).collect()
}

impl Build {
    fn new(mut linked: Linked, stages: Rc<[Stage]>, setting: Setting) -> Self {
        let declarations: Vec<Declaration> = stages.iter().flat_map(declarations::uniforms).collect();
        for sampler in samplers_whose_binding_was_removed(&declarations) {
            if let Layout::Number(unit) = sampler.binding {
                linked.bind_sampler(&sampler.name, unit);
            }
        }
        for sampler in linked.image_samplers().map(|sampler| sampler.name.clone()).collect::<Vec<_>>() {
            linked.bind_sampler(sampler.trim_end_matches("[0]"), FIRST_IMAGE_UNIT as i32);
        }
        let feeds = attributes::feeds(&linked.attributes, setting.offered);
        Self { linked, stages, declarations, feeds, last_transforms: Cell::new(None), setting }
    }

    /// It reads only the files that `attempt` has not seen yet.
    pub fn from_files(spec: &ProgramSpec, folder: &ShaderFolder, attempt: &mut Attempt) -> Option<Self> {
        let sources = load_sources(spec, folder, attempt)?;
        let (linked, said) = linked::link(&sources);
        attempt.diagnostics = said;
        let build = Self::new(linked?, read_stages(sources), Setting { offered: spec.attributes, prepare: None });
        let unknown =
            samplers_whose_binding_was_removed(&build.declarations).filter(|it| it.binding == Layout::Unknown);
        for sampler in unknown {
            let message = "under OpenGL 4.1, envmap sets the binding itself; write it as a plain number";
            attempt.diagnostics.push(Diagnostic::error(Some(sampler.place.clone()), message.into()));
        }
        attempt.diagnostics.extend(build.stages.iter().filter_map(Stage::warning).chain(spec.check(&build)));
        attempt.diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error).then_some(build)
    }

    /// A copy of one of the programs that a reader's C++ links, and all that the driver says of it.
    pub fn from_sources(
        sources: Vec<(ShaderStage, Source)>,
        prepare: impl Fn(GLuint) + 'static,
    ) -> (Option<Self>, Vec<Diagnostic>) {
        let setting = Setting { offered: &[], prepare: Some(Rc::new(prepare)) };
        let (linked, said) = setting.link(&sources);
        (linked.map(|linked| Self::new(linked, read_stages(sources), setting)), said)
    }

    /// A program that draws nothing. It serves until the user's first builds.
    pub fn stand_in() -> Self {
        let sources = [
            (ShaderStage::Vertex, "#version 430\nvoid main() { gl_Position = vec4(2.0, 2.0, 2.0, 1.0); }"),
            (ShaderStage::Fragment, "#version 430\nvoid main() {}"),
        ];
        let linked = linked::link(&sources.map(|(stage, text)| (stage, Source::from_text(BUILT_IN, text)))).0;
        Self::new(linked.expect("any driver links this"), Rc::new([]), Setting::default())
    }

    pub fn is_stand_in(&self) -> bool {
        self.stages.is_empty()
    }

    /// The same shaders with additions. `add` gets the stages that our parser can read, in their order.
    /// An error has the driver's words.
    pub fn variant<T>(&self, add: impl FnOnce(&mut [Rewrite]) -> T) -> Result<(Self, T), String> {
        let mut rewrites: Vec<Rewrite> = self.stages.iter().filter_map(Rewrite::of).collect();
        let outcome = add(&mut rewrites);
        let mut rewritten = rewrites.into_iter().map(Rewrite::finish);
        let source_of = |stage: &Stage| {
            let source = stage.shader.is_ok().then(|| rewritten.next()).flatten();
            (stage.kind, source.unwrap_or_else(|| stage.source.clone()))
        };
        let (linked, said) = self.setting.link(&self.stages.iter().map(source_of).collect::<Vec<_>>());
        let errors = said.into_iter().filter(|it| it.severity == Severity::Error).map(|it| it.message);
        let linked = linked.ok_or_else(|| errors.take(2).collect::<Vec<_>>().join("; "))?;
        let mut variant = Self::new(linked, self.stages.clone(), self.setting.clone());
        // A sampler that only the additions keep in use must not share the sky's unit.
        let is_never_fed =
            |ty: &Type| ty.is_sampler() && !["sampler2D", "samplerCube"].contains(&ty.to_string().as_str());
        let idle =
            self.declarations.iter().filter(|it| is_never_fed(&it.ty) && self.linked.uniform(&it.name).is_none());
        for (sampler, unit) in idle.zip(FIRST_SPARE_UNIT..) {
            variant.linked.bind_sampler(&sampler.name, unit);
        }
        Ok((variant, outcome))
    }

    pub fn colour_output(&self) -> Option<ColourOutput> {
        ColourOutput::of(self.stages.last()?.shader.as_ref().ok()?, |name| self.linked.is_first_output(name))
    }

    /// Those of a uniform, or of the struct or array that it is part of: one for each stage that declares it.
    pub fn declarations_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Declaration> {
        self.declarations.iter().filter(move |declared| declared.name == linked::bare_name(name))
    }

    /// Chapter 7's value for a uniform that has its name, and no initialiser.
    pub fn lighting_default(&self, uniform: &Variable) -> Option<Vec<f64>> {
        let has_its_own = self.declarations_of(&uniform.name).any(Declaration::has_initialiser);
        lighting::default_of(&uniform.name, uniform.initial.len())
            .filter(|_| !has_its_own && uniform.can_have_a_control())
    }
}

fn samplers_whose_binding_was_removed(declarations: &[Declaration]) -> impl Iterator<Item = &Declaration> {
    let has_samplers = |ty: &Type| ty.is_sampler() || ty.element().is_some_and(|element| element.is_sampler());
    declarations.iter().filter(move |declared| has_samplers(&declared.ty) && !has_gl_4_3())
}

fn load_sources(
    spec: &ProgramSpec,
    folder: &ShaderFolder,
    attempt: &mut Attempt,
) -> Option<Vec<(ShaderStage, Source)>> {
    let mut sources = Vec::new();
    for (stage, file) in spec.files() {
        let location = folder.locate(&file);
        match Source::load(&location, &mut attempt.seen) {
            Ok(Some(source)) => sources.push((stage, source)),
            Ok(None) if !matches!(stage, ShaderStage::Vertex | ShaderStage::Fragment) => {}
            Ok(None) => attempt.diagnostics.push(Diagnostic::error(None, format!("{} is missing", location.name()))),
            Err(diagnostic) => attempt.diagnostics.push(diagnostic),
        }
    }
    attempt.diagnostics.is_empty().then_some(sources)
}
