//! Takes the view out of the window: as a picture, or as the command that draws it.

use std::time::Instant;

use super::Controller;
use crate::host::output::{numbered_names, save_without_overwriting};
use crate::host::terminal::say;
use crate::host::{command_line, context};

impl Controller {
    fn file_stem(&self) -> String {
        format!("envmap-{}-{:04}", self.studio.info().name, self.frame)
    }

    pub fn save_screenshot(&mut self) {
        let saved = self
            .studio
            .picture(self.frame, self.size)
            .and_then(|picture| save_without_overwriting(&picture, &self.file_stem()));
        self.announce(
            saved.map_or_else(|error| format!("error: {error:#}"), |path| format!("Saved {}", path.display())),
        );
    }

    pub fn copy_render_command(&mut self) {
        let changed = self.studio.instance.changed();
        let studio = &self.studio;
        let out = numbered_names(&self.file_stem()).find(|name| !name.exists()).unwrap_or_default();
        let mut words: Vec<String> = ["envmap", "render", studio.info().name].map(String::from).into();
        let mut option = |name: &str, value: String| words.extend([name.to_owned(), value]);
        option("--frames", self.frame.to_string());
        option("--size", format!("{}x{}", self.size.0, self.size.1));
        if context::samples() > 1 {
            option("--samples", context::samples().to_string());
        }
        let shaders = studio.shaders.root().filter(|_| !studio.shader_files().is_empty());
        for (name, path) in [("--glsl", shaders), ("--cube-map", self.sky_path()), ("--model", self.model_path())] {
            if let Some(path) = path {
                option(name, std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).display().to_string());
            }
        }
        for (name, value) in changed {
            option("--set", format!("{name}={value}"));
        }
        for control in &studio.uniforms.controls {
            if let Some(value) = studio.uniforms.chosen_for(control) {
                option("--set", format!("{}={value}", control.key));
            }
        }
        option("--out", out.display().to_string());
        let command = command_line::join(&words);
        say(&command);
        self.to_copy = Some(command);
        self.toast = Some(("Copied the render command".into(), Instant::now()));
    }
}
