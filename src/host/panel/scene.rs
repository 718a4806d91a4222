//! What the panel shows for one of our own scenes, from top to bottom.

use egui::{Button, Painter, Rect, Ui};
use nalgebra_glm::Mat4;

use super::contents::Contents;
use super::figure::{self, Faces};
use super::labels::{self, Labeller};
use super::messages::Messages;
use super::side::{self, Side, section, transport};
use super::{chain_editor, probe, widgets};
use crate::assets::listing::list_some;
use crate::assets::shader::built_in_sets;
use crate::host::controller::{CommandForm, Controller};
use crate::host::probe::Figure;
use crate::host::subject::Subject;
use crate::host::supply;
use crate::scenes::SCENES;
use crate::settings::Value;
use crate::system::context::{self, GlWindow};

const NOTHING_WATCHED: &str = "Built-in files only. `envmap init DIR` gives you copies to edit.";

const KEYS: [(&str, &str); 15] = [
    ("Tab", "show or hide this panel"),
    ("Click", "probe a pixel"),
    ("Right click", "clear the probe"),
    ("Comma, period", "step through the probe's lines"),
    ("Drag, wheel", "orbit and zoom"),
    ("Space", "play or pause"),
    ("Arrows, Page keys", "step a frame, or a chain"),
    ("R", "reset"),
    ("W", "wireframe"),
    ("S", "save a screenshot"),
    ("C, Shift+C", "copy a command"),
    ("F", "full screen"),
    ("+, -", "larger or smaller text and lines"),
    ("Drop a file", "use it as sky, model or texture"),
    ("Esc", "close"),
];

impl Contents for Controller {
    fn side(&mut self, ui: &mut Ui, side: &mut Side) {
        side.show_scene(ui, self);
    }

    fn draw_over(&self, painter: &Painter, scene: Rect, with_hint: bool) -> Rect {
        let between_labels = labels::draw(painter, scene, &self.readout, with_hint.then(|| main_keys(self)));
        if let Some(pick) = &self.pick
            && let Ok(answer) = &pick.answer
        {
            figure::draw_arrows(
                painter,
                scene,
                &Figure { answer, arrows: &pick.arrows, sky: &[] },
                self.readout.camera,
            );
        }
        between_labels
    }

    fn messages(&self) -> Messages {
        Messages {
            diagnostics: self.renderer.diagnostics(),
            why_nothing_shows: self.why_nothing_shows.clone(),
            failure: self.problems.drawing.clone(),
            notes: self.readout.notes.clone(),
            problems: self.problems.sky.iter().chain(&self.problems.model).cloned().collect(),
            status: self.status(),
            picked: self.pick.as_ref().map(probe::summary),
            has_labels: labels::has_any(&self.readout, self.size),
        }
    }

    /// A lesson has its keys among its labels.
    fn hint(&self) -> Option<String> {
        let watching = match self.watched() {
            files if files.is_empty() => self.folder_note.unwrap_or(NOTHING_WATCHED).to_owned(),
            files => format!("Watching {}", list_some(&files)),
        };
        let fallback = context::fallback_note().map(|note| format!("\n{note}")).unwrap_or_default();
        (self.readout.featured == 0).then(|| format!("{}\n{watching}{fallback}", main_keys(self)))
    }

    fn dismiss_problems(&mut self) {
        (self.problems.sky, self.problems.model) = (None, None);
    }

    fn has_no_picture(&self) -> bool {
        self.renderer.programs.iter().any(|program| program.build.is_stand_in())
    }

    fn take_screenshot(&mut self, window: &mut GlWindow) {
        if std::mem::take(&mut self.wants_screenshot) {
            let (size, zoom) = (self.size, self.zoom());
            self.save_screenshot(|overlay| {
                Labeller::new(|name| window.function(name))?.draw(&overlay, size, zoom);
                Ok(())
            });
        }
    }
}

fn main_keys(controller: &Controller) -> String {
    let arrows = if controller.readout.has_stages { "    Arrows: step" } else { "" };
    let space = if controller.is_moving() { "    Space: pause" } else { "" };
    format!("Tab: panel    Click: probe a pixel{arrows}{space}")
}

fn button(ui: &mut Ui, text: &str, is_selected: bool) -> bool {
    ui.add(Button::new(text).selected(is_selected).wrap_mode(egui::TextWrapMode::Extend)).clicked()
}

fn matrices(ui: &mut Ui, matrices: &[(String, Mat4)]) {
    for (name, matrix) in matrices {
        ui.label(name);
        ui.monospace(widgets::matrix_text(matrix, 4));
    }
}

impl Side {
    fn show_scene(&mut self, ui: &mut Ui, controller: &mut Controller) {
        ui.add_space(4.0);
        ui.horizontal_wrapped(|ui| {
            for info in SCENES {
                if ui
                    .selectable_label(info.name == controller.renderer.info().name, info.name)
                    .on_hover_text(info.summary)
                    .clicked()
                {
                    controller.switch_scene(info);
                }
            }
        });
        ui.separator();
        self.drop_targets.clear();
        if !controller.renderer.uniforms.controls.is_empty() || !controller.renderer.textures.slots.is_empty() {
            section(ui, "Your uniforms", |ui| self.uniforms(ui, controller));
        }
        if controller.pick.is_some() {
            section(ui, "Probe", |ui| self.probe(ui, controller));
        } else {
            self.faces = Faces::default();
        }
        section(ui, "Things to try", |ui| things_to_try(ui, controller));
        if controller.renderer.is_moving() {
            section(ui, "Frame", |ui| transport(ui, controller, Some(self.frame_time)));
        }
        section(ui, "Settings", |ui| settings(ui, controller));
        section(ui, "Take it with you", |ui| exports(ui, controller));
        if let Some(needs) = supply::beyond_the_listing(&mut controller.renderer) {
            section(ui, "What the C++ must supply", |ui| supplies(ui, &needs));
        }
        section(ui, "Matrices", |ui| matrices(ui, &controller.readout.matrices));
        section(ui, "Watching", |ui| {
            let files = controller.watched();
            ui.label(if files.is_empty() { NOTHING_WATCHED.to_owned() } else { files.join("\n") });
        });
        side::keys(ui, &KEYS, true);
    }

    fn uniforms(&mut self, ui: &mut Ui, controller: &mut Controller) {
        let has_tuned = side::controls(ui, &mut controller.renderer.uniforms);
        for slot in &controller.renderer.textures.slots {
            let frame = egui::Frame::group(ui.style()).show(ui, |ui| {
                ui.set_width(ui.available_width());
                widgets::name(
                    &ui.label(format!("{}: {}", slot.sampler, slot.shown)),
                    &format!("{} image", slot.sampler),
                );
                ui.weak("Drop an image here");
            });
            self.drop_targets.push((frame.response.rect, slot.sampler.clone()));
        }
        let keep = Button::new("Write values into the shader");
        if !controller.renderer.uniforms.controls.is_empty() && ui.add_enabled(has_tuned, keep).clicked() {
            controller.keep_values();
        }
    }

    fn probe(&mut self, ui: &mut Ui, controller: &mut Controller) {
        if let Some(pick) = &mut controller.pick {
            probe::show(ui, pick, &mut self.faces, controller.renderer.sky_in_use().thumbnails());
        }
        if ui.button("Clear").clicked() {
            controller.pick = None;
        }
    }
}

fn things_to_try(ui: &mut Ui, controller: &mut Controller) {
    ui.horizontal_wrapped(|ui| {
        for (index, name) in controller.renderer.instance.scene.preset_names().into_iter().enumerate() {
            if button(ui, name, false) {
                controller.renderer.instance.apply_preset(index);
            }
        }
        if !controller.renderer.info().needs_cube_map {
            return;
        }
        let lessons: Vec<&str> = SCENES.iter().map(|info| info.shader_folder).collect();
        let sets = built_in_sets().into_iter().filter(|set| !lessons.contains(set));
        for set in [None].into_iter().chain(sets.map(Some)) {
            if button(ui, set.unwrap_or("as started"), controller.shader_set == set) {
                controller.use_shader_set(set);
            }
        }
        let sky = &mut controller.renderer.instance.sky;
        sky.is_labelled ^= button(ui, "Labelled sky", sky.is_labelled);
    });
}

fn exports(ui: &mut Ui, controller: &mut Controller) {
    ui.horizontal_wrapped(|ui| {
        for (text, form) in [("Copy render command", CommandForm::Render), ("Copy window command", CommandForm::Window)]
        {
            if button(ui, text, false) {
                controller.copy_command(form);
            }
        }
        if button(ui, "Save screenshot", false) {
            controller.wants_screenshot = true;
        }
    });
}

fn supplies(ui: &mut Ui, needs: &[String]) {
    ui.weak(if needs.is_empty() { "Nothing beyond the book's listing." } else { "Beyond the book's listing:" });
    for need in needs {
        ui.add(egui::Label::new(need).selectable(true));
    }
}

fn settings(ui: &mut Ui, controller: &mut Controller) {
    for setting in controller.renderer.instance.settings() {
        let mut value = setting.field.value();
        match &mut value {
            Value::Chain(steps) => chain_editor::show(ui, steps),
            value => widgets::row(ui, setting.name.into(), setting.help, &setting.domain, |ui| {
                widgets::edit(ui, setting.name, &setting.domain, value);
            }),
        }
        setting.field.assign(&value);
    }
    if ui.button("Reset").clicked() {
        controller.reset();
    }
}
