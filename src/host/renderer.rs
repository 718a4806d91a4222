//! A scene with its settings and assets, ready to draw any frame. The window, `render` and `diff`
//! all draw through this.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::thread;

use anyhow::{Context, Result, anyhow, bail, ensure};
use image::RgbImage;

use super::Request;
use super::shown::{LoopPolicy, Shown};
use super::sky_texture::SkyTexture;
use super::textures::Textures;
use super::uniforms::Uniforms;
use super::unused_files::UnusedFiles;
use crate::assets::shader::{Diagnostic, Seen, Severity, ShaderFolder};
use crate::assets::sky::Sky;
use crate::assets::{Mesh, model};
use crate::program::{Build, Program, ProgramSpec, Programs, SampleCount};
use crate::scenes::model::Model;
use crate::scenes::{Frame, Instance, Readout, SceneInfo};
use crate::settings::closest;
use crate::system::gl_query::check_errors;
use crate::system::terminal::say;
use crate::system::{context, framebuffer, memory};

/// The files that a request names. They need no GL, so they load while a context opens.
pub struct Assets {
    pub shaders: ShaderFolder,
    pub sky: Option<Sky>,
    pub model: Option<Mesh>,
}

impl Assets {
    pub fn load(request: &Request) -> Result<Self> {
        // A bad setting is told before a large file is read.
        request.instance()?;
        let info = request.scene;
        let shaders = match &request.glsl {
            Some(folder) => ShaderFolder::named(folder, info.shader_folder)?,
            None if request.use_working_folder => ShaderFolder::in_working_folder(),
            None => ShaderFolder::default(),
        };
        if request.model.is_some() && !info.takes_model {
            bail!("the scene {} has no place for a model; torus and lit-cube have", info.name);
        }
        let needs_sky = info.needs_cube_map || request.cube_map.is_some();
        let (sky, model) = rayon::join(
            || needs_sky.then(|| Sky::load(request.sky_path().as_deref())),
            || request.model.as_deref().map(model::load),
        );
        Ok(Self { shaders, sky: sky.transpose()?, model: model.transpose()? })
    }

    /// Loads while `open_context` runs, since each takes about as long as the other.
    pub fn load_beside<T>(request: &Request, open_context: impl FnOnce() -> Result<T>) -> Result<(T, Self)> {
        thread::scope(|scope| {
            let loading = scope.spawn(|| Self::load(request));
            let context = open_context();
            let crashed = |_| anyhow!("a decoder crashed on the sky or the model; the file is probably damaged");
            let assets = loading.join().map_err(crashed)??;
            let context = context?;
            for note in context::notes(request.samples) {
                say(format_args!("note: {note}"));
            }
            Ok((context, assets))
        })
    }
}

pub struct Renderer {
    pub instance: Instance,
    pub uniforms: Uniforms,
    pub programs: Programs,
    /// What the user had set in the other scenes.
    parked: HashMap<&'static str, (Instance, Uniforms, Programs)>,
    pub shaders: ShaderFolder,
    pub textures: Textures,
    pub sky: SkyTexture,
    /// Loaded when it is first asked for.
    labelled_sky: SkyTexture,
    shown: Shown,
    unused_files: UnusedFiles,
    pub model: Option<Model>,
    /// What a reset returns to.
    request: Request,
}

impl Renderer {
    /// Needs a current context, which must outlive the renderer. Shaders may yet be broken.
    pub fn new(request: &Request, Assets { shaders, sky: faces, model }: Assets) -> Result<Self> {
        let mut sky = SkyTexture::default();
        // Before the shader compiler takes its memory, so that the faces have given theirs back.
        if let Some(faces) = faces {
            sky.replace(faces);
        }
        let model = model.map(Model::from);
        memory::release_freed();
        let (instance, chosen) = request.instance()?;
        let programs = Programs::build(request.scene.programs, &shaders);
        let uniforms = Uniforms { chosen, ..Uniforms::default() };
        let textures = Textures { chosen: request.textures.iter().cloned().collect(), ..Textures::default() };
        let (parked, labelled_sky, shown, unused_files) = Default::default();
        let mut renderer = Self {
            instance,
            uniforms,
            programs,
            parked,
            shaders,
            textures,
            sky,
            labelled_sky,
            shown,
            unused_files,
            model,
            request: request.clone(),
        };
        renderer.refresh_other_files();
        renderer.find_controls();
        check_errors("loading the scene")?;
        if request.glsl.is_some() {
            renderer.shaders.check_supplies_any(&renderer.programs.files_seen())?;
        }
        if !renderer.has_errors() {
            renderer.check_chosen_uniforms()?;
            renderer.textures.check_chosen()?;
        }
        Ok(renderer)
    }

    pub fn info(&self) -> &'static SceneInfo {
        self.instance.info
    }

    fn check_chosen_uniforms(&mut self) -> Result<()> {
        let controls = &self.uniforms.controls;
        for (name, text) in &self.uniforms.chosen {
            let Some(control) = controls.iter().find(|control| control.key == *name) else {
                let mut known: Vec<&str> = self.instance.setting_names();
                known.extend(controls.iter().map(|control| control.key.as_str()));
                let guess = closest(name, known.iter().copied());
                let guess = guess.map(|likely| format!(" Did you mean `{likely}`?")).unwrap_or_default();
                let (scene, known) = (self.info().name, known.join(", "));
                bail!(
                    "the scene {scene} has no setting `{name}`.{guess} It has {known}; `envmap scenes` explains them"
                );
            };
            control.domain.parse(text).with_context(|| format!("{name}={text}"))?;
        }
        Ok(())
    }

    /// For commands that cannot wait for a fix: errors fail, and warnings go to the terminal.
    pub fn require_working_shaders(&self) -> Result<()> {
        let report: Vec<String> = self.diagnostics().iter().map(Diagnostic::to_string).collect();
        ensure!(!self.has_errors(), "a shader is broken; fix it, or pass another --glsl\n{}", report.join("\n"));
        self.textures.check_named()?;
        report.iter().for_each(say);
        Ok(())
    }

    /// Before the first frame.
    pub(super) fn limit_loops(&mut self, policy: LoopPolicy) {
        self.shown.policy = policy;
    }

    /// Builds again each program that has read such a file.
    pub fn rebuild(&mut self, is_changed: impl Fn(&Seen) -> bool) {
        for program in self.programs.iter_mut().filter(|program| program.attempt.seen.iter().any(&is_changed)) {
            program.rebuild(&self.shaders);
        }
        self.find_controls();
    }

    /// Looks again at the images, and for shader files that are not used. True if any of those has changed.
    pub fn refresh_other_files(&mut self) -> bool {
        self.textures.refresh(&self.programs) | self.unused_files.refresh(&self.programs, &self.shaders)
    }

    pub fn use_shaders(&mut self, shaders: ShaderFolder) {
        self.programs = Programs::build(self.info().programs, &shaders);
        self.shaders = shaders;
        self.find_controls();
    }

    /// Back to the command line's values.
    pub fn reset(&mut self) {
        self.instance.reset();
        self.uniforms.chosen.clear();
        self.textures.chosen = self.request.textures.iter().cloned().collect();
        let Ok((mut given, uniforms)) = self.request.instance() else { return };
        self.instance.aids = given.aids.clone();
        if given.info.name == self.info().name {
            for (setting, given) in self.instance.settings().into_iter().zip(given.settings()) {
                setting.field.assign(&given.field.value());
            }
            self.uniforms.chosen = uniforms;
        }
    }

    /// For uniforms whose values are their initialisers from now on, after a reset too.
    pub fn forget_chosen(&mut self, keys: &[String]) {
        self.uniforms.chosen.retain(|key, _| !keys.contains(key));
        self.request.set.retain(|(key, _)| !keys.contains(key));
    }

    pub fn sky_in_use(&self) -> &SkyTexture {
        if self.instance.sky.is_labelled { &self.labelled_sky } else { &self.sky }
    }

    pub fn find_controls(&mut self) {
        self.uniforms.find_controls(&self.programs, &self.instance.setting_names());
    }

    pub fn switch_to(&mut self, info: &'static SceneInfo) {
        if info.name == self.info().name {
            return;
        }
        let first_visit = || (Instance::new(info), Uniforms::default(), Programs::build(info.programs, &self.shaders));
        let (mut instance, uniforms, programs) = self.parked.remove(info.name).unwrap_or_else(first_visit);
        // They belong to the room and the viewer, not to one scene.
        instance.aids = self.instance.aids.clone();
        let left = (
            std::mem::replace(&mut self.instance, instance),
            std::mem::replace(&mut self.uniforms, uniforms),
            std::mem::replace(&mut self.programs, programs),
        );
        self.parked.insert(left.0.info.name, left);
        self.find_controls();
    }

    /// Whether the picture depends on the frame's number: the scene moves, or a shader reads the clock.
    pub fn is_moving(&self) -> bool {
        let reads_clock =
            |program: &Program| ["time", "frame"].iter().any(|name| program.build.linked.uniform(name).is_some());
        self.instance.scene.period().is_some() || self.programs.iter().any(reads_clock)
    }

    /// The current scene's shader files that come from disk.
    pub fn shader_files(&self) -> Vec<PathBuf> {
        let on_disk = self.programs.files_seen().into_iter().filter(|seen| seen.contents != Ok(None));
        let mut files: Vec<PathBuf> = on_disk.map(|seen| seen.path).collect();
        files.sort();
        files.dedup();
        files
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all = Vec::new();
        for diagnostic in self
            .programs
            .iter()
            .flat_map(|program| &program.attempt.diagnostics)
            .chain(self.shown.diagnostics(&self.programs))
            .chain(&self.unused_files.warnings)
            .chain(self.textures.slots.iter().flat_map(|slot| &slot.remark))
        {
            let is_fed_by_now = diagnostic.unfed_uniform.as_ref().is_some_and(|name| self.uniforms.is_chosen(name));
            if !all.contains(diagnostic) && !is_fed_by_now {
                all.push(diagnostic.clone());
            }
        }
        all
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics().iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// The picture does not depend on what the context was used for before.
    pub fn draw(&mut self, number: u32, size: (u32, u32)) -> Result<Readout> {
        let (mut shown, programs) = (std::mem::take(&mut self.shown), self.programs.with_builds(|it| it.build.clone()));
        shown.follow(self.instance.aids.shows_nan, &self.uniforms.chosen);
        let readout = shown.draw(&programs, size, |programs, part| self.draw_with(programs, number, size, part));
        self.shown = shown;
        readout
    }

    /// The user's, or the last good ones where a loop has run out.
    pub fn usable_programs(&mut self) -> Programs {
        self.shown.usable(&self.programs)
    }

    /// Those that drew the last frame, with what envmap has added. Their uniforms still hold that frame's values.
    pub fn drawn_programs(&mut self) -> Programs {
        self.shown.programs(&self.programs)
    }

    /// It draws over the picture.
    pub fn covers_any_pixel(
        &mut self,
        spec: &'static ProgramSpec,
        build: &Rc<Build>,
        number: u32,
        size: (u32, u32),
    ) -> Result<bool> {
        framebuffer::clear(gl::DEPTH_BUFFER_BIT, 0.0);
        let (alone, mut drawn) = (self.programs.alone(spec, build), Ok(Readout::default()));
        let samples = SampleCount::of(|| drawn = self.draw_with(&alone, number, size, None));
        drawn.map(|_| !samples.is_zero())
    }

    /// One program's part of the picture, over the colours that are there.
    /// `part` is its left, bottom, width and height.
    pub fn draw_alone(
        &mut self,
        spec: &'static ProgramSpec,
        build: &Rc<Build>,
        number: u32,
        size: (u32, u32),
        part: [i32; 4],
    ) -> Result<Readout> {
        framebuffer::clear(gl::DEPTH_BUFFER_BIT, 0.0);
        self.draw_with(&self.programs.alone(spec, build), number, size, Some(part))
    }

    fn draw_with(
        &mut self,
        programs: &Programs,
        number: u32,
        size: (u32, u32),
        only: Option<[i32; 4]>,
    ) -> Result<Readout> {
        if self.instance.sky.is_labelled && !self.labelled_sky.is_loaded() {
            self.labelled_sky.replace(Sky::labelled()?);
        }
        let (sky, model, light_position) =
            (self.sky_in_use().id(), self.model.as_ref(), self.uniforms.light_position());
        let fit_model = self.instance.model.is_fitted;
        let (Instance { scene, orbit, fill, aids, .. }, (width, height)) = (&mut self.instance, size);
        let frame = Frame {
            number,
            width,
            height,
            orbit,
            wireframe: fill.wireframe,
            projector_zoom: aids.zoom,
            light_position,
            programs,
            sky,
            model,
            fit_model,
        };
        framebuffer::begin_frame(size, aids.zoom, only);
        self.uniforms.send(&frame);
        self.textures.bind(programs);
        let readout = scene.display(&frame)?;
        check_errors("drawing")?;
        Ok(readout)
    }

    pub fn picture(&mut self, number: u32, size: (u32, u32)) -> Result<RgbImage> {
        self.draw(number, size)?;
        read_picture(size)
    }
}

pub fn read_picture(size: (u32, u32)) -> Result<RgbImage> {
    let picture = framebuffer::read_colour(size);
    check_errors("reading it").context("the driver could not make the picture; try a smaller --size")?;
    Ok(picture)
}
