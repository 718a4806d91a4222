//! What the window shows and what the user can do to it, apart from any key or widget.

mod export;
mod keep;
mod pick;
mod subject;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::clock::Clock;
use super::probe::{Pick, Probe};
use super::reload::{AssetWatch, ShaderWatch};
use super::renderer::Renderer;
use super::subject::{IDLE_POLL, Subject, Toast, record};
use super::{Request, visibility};
use crate::assets::shader::ShaderFolder;
use crate::assets::sky::{self, Sky};
use crate::assets::{Mesh, model};
use crate::scenes::view::Orbit;
use crate::scenes::{Readout, SceneInfo};
use crate::system::memory;
use crate::system::terminal::say;

pub use export::CommandForm;

pub struct Watches {
    shaders: ShaderWatch,
    sky: AssetWatch<Sky>,
    model: AssetWatch<Mesh>,
}

impl Watches {
    pub fn new(request: &Request) -> Self {
        Self {
            shaders: ShaderWatch::default(),
            sky: AssetWatch::new(request.sky_path(), |path| Sky::load(Some(path)), sky::files_behind),
            model: AssetWatch::new(request.model.clone(), model::load, |path| vec![path.to_owned()]),
        }
    }
}

/// Failures that stay on show until they are fixed or dismissed.
#[derive(Default)]
pub struct Problems {
    pub sky: Option<String>,
    pub model: Option<String>,
    pub drawing: Option<String>,
}

pub struct Controller {
    pub renderer: Renderer,
    pub clock: Clock,
    /// The frame on show, and the scene's part of the framebuffer.
    pub frame: u32,
    pub size: (u32, u32),
    /// Of the frame on show.
    pub readout: Readout,
    pub problems: Problems,
    pub why_nothing_shows: Option<String>,
    must_check_visibility: bool,
    /// The user's uniforms at the last such check. `None` if the shaders have changed since.
    chosen_when_checked: Option<BTreeMap<String, String>>,
    pub pick: Option<Pick>,
    view_when_picked: ((u32, u32), Orbit),
    probe: Probe,
    /// The set that has taken the place of the shaders that the window started with.
    pub shader_set: Option<&'static str>,
    first_shaders: ShaderFolder,
    /// It stands in the hint.
    pub folder_note: Option<&'static str>,
    /// False with `--no-panel`.
    pub may_show_labels: bool,
    /// For the window to take, with its labels.
    pub wants_screenshot: bool,
    /// For the window to put on the clipboard.
    pub to_copy: Option<String>,
    toast: Toast,
    watches: Watches,
    working_folder: Option<PathBuf>,
    polled: Instant,
}

impl Controller {
    pub fn new(renderer: Renderer, watches: Watches, frame: u32, size: (u32, u32)) -> Self {
        Self {
            why_nothing_shows: None,
            must_check_visibility: false,
            chosen_when_checked: None,
            pick: None,
            view_when_picked: (size, renderer.instance.orbit.clone()),
            probe: Probe::default(),
            shader_set: None,
            first_shaders: renderer.shaders.clone(),
            renderer,
            clock: Clock::paused_at(frame),
            frame,
            size,
            readout: Readout::default(),
            problems: Problems::default(),
            folder_note: None,
            may_show_labels: true,
            wants_screenshot: false,
            to_copy: None,
            toast: Toast::default(),
            watches,
            working_folder: env::current_dir().ok(),
            polled: Instant::now(),
        }
    }

    fn draw_frame(&mut self) {
        let had_errors = self.renderer.has_errors();
        self.ask_probe();
        self.readout =
            record(&mut self.problems.drawing, self.renderer.draw(self.frame, self.size)).unwrap_or_default();
        // Only a loop that runs out is found by drawing.
        if self.renderer.has_errors() && !had_errors {
            self.tell_of_shaders();
        }
        let chosen = &self.renderer.uniforms.chosen;
        if self.why_nothing_shows.is_some() || self.chosen_when_checked.as_ref() != Some(chosen) {
            (self.must_check_visibility, self.chosen_when_checked) = (true, Some(chosen.clone()));
        }
    }

    /// It waits until the picture is on show, since the driver may compile for it. True if the answer has changed.
    fn check_visibility(&mut self) -> bool {
        if !std::mem::take(&mut self.must_check_visibility) {
            return false;
        }
        let why = visibility::why_nothing_shows(&mut self.renderer, self.frame, self.size).unwrap_or_default();
        let has_changed = why != self.why_nothing_shows;
        why.iter().filter(|_| has_changed).for_each(say);
        self.why_nothing_shows = why;
        has_changed
    }

    fn tell_of_shaders(&self) {
        self.renderer.diagnostics().iter().for_each(say);
        say(if self.renderer.has_errors() { "keeping the last good shaders" } else { "shaders reloaded" });
    }

    /// Takes in whatever has changed on disk. True if the window needs drawing again.
    fn reload_files(&mut self) -> bool {
        // A little early will do, so that a playing window looks in every other frame.
        if self.polled.elapsed() < IDLE_POLL * 3 / 4 && !self.is_reloading() {
            return false;
        }
        self.polled = Instant::now();
        let was_loading = self.loading();
        self.return_to_working_folder();
        let has_changed = self.check_visibility() | self.reload_shaders() | self.reload_sky() | self.reload_model();
        has_changed | self.toast.expire() | (self.loading() != was_loading)
    }

    fn reload_shaders(&mut self) -> bool {
        let saved = self.watches.shaders.poll(self.renderer.programs.iter().flat_map(|program| &program.attempt.seen));
        if let Some(saved) = &saved {
            self.renderer.rebuild(|seen| saved.iter().any(|saved| saved.path == seen.path));
        }
        let is_rebuilt = saved.is_some();
        let has_changed = self.renderer.refresh_other_files();
        if is_rebuilt {
            self.chosen_when_checked = None;
            self.tell_of_shaders();
        } else if has_changed {
            self.renderer.diagnostics().iter().for_each(say);
        }
        is_rebuilt || has_changed
    }

    fn reload_sky(&mut self) -> bool {
        let Some(sky) = self.watches.sky.poll().and_then(|outcome| record(&mut self.problems.sky, outcome)) else {
            return false;
        };
        self.renderer.sky.replace(sky);
        memory::release_freed();
        say("sky loaded");
        true
    }

    fn reload_model(&mut self) -> bool {
        let Some(mesh) = self.watches.model.poll().and_then(|outcome| record(&mut self.problems.model, outcome)) else {
            return false;
        };
        self.renderer.model = Some(mesh.into());
        say("model loaded");
        true
    }

    /// A folder that is deleted and restored is a new one, and relative paths would go on looking in the old.
    fn return_to_working_folder(&self) {
        if let Some(folder) = self.working_folder.as_ref().filter(|it| env::current_dir().ok().as_ref() != Some(it)) {
            let _ = env::set_current_dir(folder);
        }
    }

    /// After all the scene's programs have been replaced.
    fn take_in_shaders(&mut self) {
        (self.must_check_visibility, self.chosen_when_checked) = (false, None);
        self.renderer.refresh_other_files();
        self.renderer.diagnostics().iter().for_each(say);
    }

    pub fn use_shader_set(&mut self, set: Option<&'static str>) {
        self.shader_set = set;
        self.renderer
            .use_shaders(set.map_or_else(|| self.first_shaders.clone(), |set| self.first_shaders.sibling_set(set)));
        self.take_in_shaders();
    }

    fn loading(&self) -> Option<String> {
        self.watches.sky.loading().or(self.watches.model.loading()).map(|path| format!("Loading {}", path.display()))
    }

    /// A passing message for the corner of the window.
    pub fn status(&self) -> Option<String> {
        self.loading().or_else(|| self.toast.text())
    }

    fn sky_path(&self) -> Option<&Path> {
        self.watches.sky.path.as_deref().filter(|_| self.renderer.info().needs_cube_map)
    }

    fn model_path(&self) -> Option<&Path> {
        self.watches.model.path.as_deref().filter(|_| self.renderer.info().takes_model)
    }

    pub fn watched(&self) -> Vec<String> {
        let shaders = self.renderer.shader_files();
        let paths = shaders
            .iter()
            .map(PathBuf::as_path)
            .chain(self.renderer.textures.files())
            .chain(self.sky_path())
            .chain(self.model_path());
        paths.map(|path| path.display().to_string()).collect()
    }

    /// `sampler` is the one whose control they were dropped on.
    pub fn open_dropped(&mut self, paths: Vec<PathBuf>, sampler: Option<&str>) {
        if let Some((sampler, path)) = sampler.zip(paths.first()) {
            self.renderer.textures.chosen.insert(sampler.to_owned(), path.clone());
            return;
        }
        for path in paths {
            let is_model = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("obj"));
            match (is_model, self.renderer.info()) {
                // People drag a model's materials along with it.
                _ if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mtl")) => continue,
                (true, SceneInfo { takes_model: false, .. }) => {
                    self.announce("The model will show in torus and lit-cube".into())
                }
                (false, SceneInfo { needs_cube_map: false, .. }) => self.announce("The sky will show in torus".into()),
                _ => {}
            }
            if is_model { self.watches.model.switch_to(path) } else { self.watches.sky.switch_to(path) }
        }
    }

    pub fn switch_scene(&mut self, info: &'static SceneInfo) {
        if info.needs_cube_map && !self.renderer.sky.is_loaded() {
            // The built-in sky serves while the user's own loads.
            if let Some(sky) = record(&mut self.problems.sky, Sky::load(None)) {
                self.renderer.sky.replace(sky);
            }
            if let Some(path) = self.watches.sky.path.clone() {
                self.watches.sky.switch_to(path);
            }
        }
        if self.shader_set.is_some() {
            self.use_shader_set(None);
        }
        (self.pick, self.probe) = (None, Probe::default());
        self.renderer.switch_to(info);
        self.take_in_shaders();
    }

    /// Moves on to the clock's frame. True if that is another one. The clock waits while nothing moves.
    fn follow_the_clock(&mut self) -> bool {
        if !self.renderer.is_moving() {
            self.go_to(self.frame);
            return false;
        }
        let frame = self.clock.frame(Instant::now());
        frame != std::mem::replace(&mut self.frame, frame)
    }

    /// It goes on playing from there, if it was.
    fn go_to(&mut self, frame: u32) {
        let was_playing = self.clock.is_playing();
        self.pause_at(frame);
        if was_playing {
            self.toggle_play();
        }
    }

    /// Back to the command line's values, at the first frame.
    pub fn reset(&mut self) {
        self.renderer.reset();
        self.pick = None;
        self.go_to(1);
    }
}
