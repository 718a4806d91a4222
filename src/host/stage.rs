//! A scene with its settings and assets, ready to draw any frame. The window, `render` and `diff`
//! all draw through this.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::thread;

use anyhow::{Context, Result, anyhow, bail, ensure};
use image::RgbImage;

use super::terminal::say;
use super::uniforms::Uniforms;
use super::{Request, context, framebuffer, memory};
use crate::assets::shader::{Diagnostic, Seen, Severity, ShaderFolder};
use crate::assets::sky::Sky;
use crate::assets::{Mesh, model};
use crate::gl_objects::check_errors;
use crate::program::Program;
use crate::scenes::{Frame, Readout, Scene, SceneKind};
use crate::settings::{Settings, Value, closest};
use crate::utils::Utils;

/// All that a stage needs and that needs no GL, so that bad input fails before a window opens.
pub struct Assets {
    pub kind: &'static SceneKind,
    pub settings: Settings,
    uniforms: Uniforms,
    pub shaders: ShaderFolder,
    pub sky: Option<Sky>,
    pub model: Option<Mesh>,
}

impl Assets {
    pub fn load(request: &Request) -> Result<Self> {
        let kind = request.scene;
        let (mut settings, mut uniforms) = (Settings::new(kind.settings), Uniforms::default());
        for (name, text) in &request.set {
            if settings.has(name) {
                settings.set(name, text)?;
            } else {
                uniforms.chosen.insert(name.clone(), text.clone());
            }
        }
        let shaders = match &request.glsl {
            Some(folder) => ShaderFolder::named(folder, kind.shader_folder)?,
            None if request.use_working_folder => ShaderFolder::in_working_folder(),
            None => ShaderFolder::default(),
        };
        ensure!(
            request.model.is_none() || kind.takes_model,
            "the scene {} has no place for a model; torus and lit-cube have",
            kind.name
        );
        let needs_sky = kind.has_sky || request.cube_map.is_some();
        let (sky, model) = rayon::join(
            || needs_sky.then(|| Sky::load(request.sky_path().as_deref())),
            || request.model.as_deref().map(model::load),
        );
        Ok(Self { kind, settings, uniforms, shaders, sky: sky.transpose()?, model: model.transpose()? })
    }

    /// Loads while `open_context` runs, since each takes about as long as the other.
    pub fn load_beside<T>(request: &Request, open_context: impl FnOnce() -> Result<T>) -> Result<(T, Self)> {
        thread::scope(|scope| {
            let loading = scope.spawn(|| Self::load(request));
            let context = open_context();
            let assets = loading
                .join()
                .map_err(|_| anyhow!("a decoder crashed on the sky or the model; the file is probably damaged"))??;
            let context = context?;
            context::notes(request.samples).iter().for_each(|note| say(format_args!("note: {note}")));
            Ok((context, assets))
        })
    }
}

pub struct Stage {
    pub kind: &'static SceneKind,
    pub settings: Settings,
    pub uniforms: Uniforms,
    /// What the user had set in the other scenes.
    parked: HashMap<&'static str, (Settings, Uniforms)>,
    /// The scene, and the settings that its `init` read.
    scene: Option<(Box<dyn Scene>, Vec<Value>)>,
    pub utils: Utils,
    model: Option<Mesh>,
}

impl Stage {
    /// Needs a current context, which must outlive the stage. Shaders may yet be broken.
    pub fn new(assets: Assets) -> Result<Self> {
        let Assets { kind, settings, uniforms, shaders, sky, model } = assets;
        let mut utils = Utils::new(shaders);
        sky.into_iter().for_each(|sky| utils.offer_sky(sky));
        // Before the shader compiler takes its memory, so that the faces have given theirs back.
        utils.load_cube_map();
        memory::release_freed();
        let mut stage = Self { kind, settings, uniforms, parked: HashMap::new(), scene: None, utils, model };
        stage.init();
        check_errors("loading the scene")?;
        Ok(stage)
    }

    /// The checks for which the user must change the command line.
    pub fn check_request(&self, request: &Request) -> Result<()> {
        if request.glsl.is_some() {
            self.utils.shaders.check_supplies_any(&self.files_seen())?;
        }
        if self.has_errors() {
            return Ok(());
        }
        for (name, text) in &self.uniforms.chosen {
            let controls = &self.uniforms.controls;
            let Some(control) = controls.iter().find(|control| control.key == *name) else {
                let known: Vec<&str> =
                    self.settings.names().chain(controls.iter().map(|control| control.key.as_str())).collect();
                let guess = closest(name, known.iter().copied())
                    .map(|likely| format!(" Did you mean `{likely}`?"))
                    .unwrap_or_default();
                bail!(
                    "the scene {} has no setting `{name}`.{guess} It has {}; `envmap scenes` explains them",
                    self.kind.name,
                    known.join(", ")
                );
            };
            control.kind.parse(text).with_context(|| format!("{name}={text}"))?;
        }
        Ok(())
    }

    /// For commands that cannot wait for a fix: errors fail, and warnings go to the terminal.
    pub fn require_working_shaders(&self) -> Result<()> {
        let report: Vec<String> = self.diagnostics().iter().map(Diagnostic::to_string).collect();
        ensure!(!self.has_errors(), "a shader is broken; fix it, or pass another --glsl\n{}", report.join("\n"));
        report.iter().for_each(say);
        Ok(())
    }

    fn init(&mut self) {
        self.scene = None;
        framebuffer::reset_state();
        let scene = (self.kind.init)(&mut self.utils, &self.settings, self.model.as_ref());
        self.scene = Some((scene, self.settings.read_by_init()));
        self.find_controls();
    }

    pub fn find_controls(&mut self) {
        self.uniforms.find_controls(&self.programs(), &self.settings);
    }

    pub fn switch_to(&mut self, kind: &'static SceneKind) {
        let left =
            (std::mem::replace(&mut self.settings, Settings::new(kind.settings)), std::mem::take(&mut self.uniforms));
        self.parked.insert(self.kind.name, left);
        if let Some(kept) = self.parked.remove(kind.name) {
            (self.settings, self.uniforms) = kept;
        }
        self.kind = kind;
        self.init();
    }

    pub fn has_model(&self) -> bool {
        self.model.is_some()
    }

    pub fn set_model(&mut self, model: Mesh) {
        self.model = Some(model);
        self.init();
    }

    /// Those of the current scene.
    pub fn programs(&self) -> Vec<Rc<Program>> {
        let is_ours = |program: &&Rc<Program>| {
            Path::new(program.vertex_file).parent() == Some(Path::new(self.kind.shader_folder))
        };
        self.utils.programs.iter().filter(is_ours).cloned().collect()
    }

    fn files_seen(&self) -> Vec<Seen> {
        self.programs().iter().flat_map(|program| program.attempt().seen.clone()).collect()
    }

    /// The current scene's shader files that come from disk.
    pub fn shader_files(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> =
            self.files_seen().into_iter().filter(|seen| seen.contents != Ok(None)).map(|seen| seen.path).collect();
        files.sort();
        files.dedup();
        files
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let is_fed_by_now = |diagnostic: &Diagnostic| {
            diagnostic.unfed_uniform.as_ref().is_some_and(|name| self.uniforms.is_chosen(name))
        };
        let mut all = Vec::new();
        for diagnostic in self.programs().iter().flat_map(|program| program.attempt().diagnostics.clone()) {
            if !all.contains(&diagnostic) && !is_fed_by_now(&diagnostic) {
                all.push(diagnostic);
            }
        }
        all
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics().iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn frame(&self, number: u32, (width, height): (u32, u32)) -> Frame<'_> {
        Frame { number, width, height, settings: &self.settings }
    }

    pub fn readout(&self, number: u32, size: (u32, u32)) -> Readout {
        (self.kind.readout)(&self.frame(number, size))
    }

    pub fn draw(&mut self, number: u32, size: (u32, u32)) -> Result<()> {
        if self.scene.as_ref().is_none_or(|(_, read)| *read != self.settings.read_by_init()) {
            self.init();
        }
        let (frame, programs) = (self.frame(number, size), self.programs());
        self.uniforms.send(&programs, &frame);
        framebuffer::begin_frame(size, programs[0].inputs.primitive);
        self.scene.iter().for_each(|(scene, _)| scene.display(&frame));
        check_errors("drawing")
    }

    pub fn picture(&mut self, number: u32, size: (u32, u32)) -> Result<RgbImage> {
        self.draw(number, size)?;
        let picture = framebuffer::read_colour(size);
        check_errors("reading it").context("the driver could not make the picture; try a smaller --size")?;
        Ok(picture)
    }

    /// Makes the next frame run `init` again, after other code has used the context.
    pub fn forget_gl_state(&mut self) {
        self.scene = None;
    }
}
