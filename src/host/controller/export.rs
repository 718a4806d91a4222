//! Takes the view out of the window: as a picture, or as a command that draws it or opens it again.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Controller;
use crate::host::probe::{Figure, Overlay};
use crate::host::renderer::read_picture;
use crate::host::subject::Subject;
use crate::system::output::{numbered_names, save_without_overwriting};
use crate::system::terminal::say;
use crate::system::{command_line, context};

#[derive(Clone, Copy, PartialEq)]
pub enum CommandForm {
    /// It works from any folder.
    Render,
    /// Its paths are relative where they can be, so that it can be handed out with the files.
    Window,
}

fn path_for(form: CommandForm, path: &Path) -> String {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let within = std::env::current_dir().ok().and_then(|here| absolute.strip_prefix(here).ok().map(PathBuf::from));
    match within.filter(|_| form == CommandForm::Window) {
        Some(within) if within.as_os_str().is_empty() => ".".into(),
        // It would be read as an option.
        Some(within) if within.to_string_lossy().starts_with('-') => Path::new(".").join(within).display().to_string(),
        Some(within) => within.display().to_string(),
        None => absolute.display().to_string(),
    }
}

impl Controller {
    fn file_stem(&self) -> String {
        let name = self.renderer.info().name;
        if self.renderer.is_moving() { format!("envmap-{name}-{:04}", self.frame) } else { format!("envmap-{name}") }
    }

    fn has_labels(&self) -> bool {
        self.may_show_labels && self.readout.featured > 0
    }

    /// `draw_overlay` is called between drawing the scene and reading it, if the window shows labels or a probe.
    pub fn save_screenshot(&mut self, draw_overlay: impl FnOnce(Overlay) -> Result<()>) {
        self.ask_probe();
        let picture = self.renderer.draw(self.frame, self.size).and_then(|readout| {
            let sky = self.renderer.sky_in_use().thumbnails();
            let probe = self
                .pick
                .as_ref()
                .and_then(|pick| Some(Figure { answer: pick.answer.as_ref().ok()?, arrows: &pick.arrows, sky }));
            if self.has_labels() || probe.is_some() {
                draw_overlay(Overlay { readout: &readout, has_labels: self.has_labels(), probe })?;
            }
            read_picture(self.size)
        });
        let saved = picture.and_then(|picture| save_without_overwriting(&picture, &self.file_stem()));
        self.announce(
            saved.map_or_else(|error| format!("error: {error:#}"), |path| format!("Saved {}", path.display())),
        );
    }

    pub fn copy_command(&mut self, form: CommandForm) {
        let changed = self.renderer.instance.changed();
        let (renderer, is_render) = (&self.renderer, form == CommandForm::Render);
        let mut words: Vec<String> =
            ["envmap", if is_render { "render" } else { "run" }, renderer.info().name].map(String::from).into();
        let mut option = |name: &str, value: String| words.extend([name.to_owned(), value]);
        if renderer.is_moving() && (is_render || !self.clock.is_playing()) {
            option(if is_render { "--frames" } else { "--pause-at" }, self.frame.to_string());
        }
        option("--size", format!("{}x{}", self.size.0, self.size.1));
        if context::samples() > 1 {
            option("--samples", context::samples().to_string());
        }
        if let Some(set) = renderer.shaders.built_in_set().filter(|_| renderer.info().has_backdrop) {
            option("--glsl", set.into());
        }
        let shaders = renderer.shaders.root().filter(|_| !renderer.shader_files().is_empty());
        for (name, path) in [("--glsl", shaders), ("--cube-map", self.sky_path()), ("--model", self.model_path())] {
            if let Some(path) = path {
                option(name, path_for(form, path));
            }
        }
        for (sampler, path) in &renderer.textures.chosen {
            if renderer.textures.slots.iter().any(|slot| slot.sampler == *sampler && slot.remark.is_none()) {
                option("--texture", format!("{sampler}={}", path_for(form, path)));
            }
        }
        for (name, value) in changed {
            option("--set", format!("{name}={value}"));
        }
        for control in &renderer.uniforms.controls {
            if let Some(value) = renderer.uniforms.chosen_for(control) {
                option("--set", format!("{}={value}", control.key));
            }
        }
        if is_render {
            let out = numbered_names(&self.file_stem()).find(|name| !name.exists()).unwrap_or_default();
            option("--out", out.display().to_string());
        }
        if is_render && self.has_labels() {
            words.insert(3, "--labels".into());
        }
        let command = command_line::join(&words);
        say(&command);
        self.to_copy = Some(command);
        self.toast.show("Copied the command".into());
    }
}
