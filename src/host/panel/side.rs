//! What the side panel holds, from top to bottom.

use std::time::Duration;

use egui::{Button, CollapsingHeader, Grid, Rect, RichText, Ui};
use nalgebra_glm::Mat4;

use super::figure::Faces;
use super::{chain_editor, probe, widgets};
use crate::assets::shader::built_in_sets;
use crate::host::controller::{CommandForm, Controller};
use crate::host::frames::LAST_FRAME;
use crate::host::supply;
use crate::math::FRAMES_PER_REVOLUTION;
use crate::scenes::SCENES;
use crate::settings::Value;

pub const NOTHING_WATCHED: &str = "Built-in files only. `envmap init DIR` gives you copies to edit.";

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

/// What the side panel keeps between frames.
#[derive(Default)]
pub struct Side {
    pub frame_time: Duration,
    /// Each sampler's control, for a file that is dropped there.
    pub drop_targets: Vec<(Rect, String)>,
    faces: Faces,
}

fn section(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(title).strong()).default_open(true).show_unindented(ui, contents);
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
    pub fn show(&mut self, ui: &mut Ui, controller: &mut Controller) {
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
            section(ui, "Frame", |ui| transport(ui, controller, self.frame_time));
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
        section(ui, "Keys", |ui| {
            Grid::new("keys").show(ui, |ui| {
                for (key, effect) in KEYS {
                    ui.strong(key);
                    ui.label(effect);
                    ui.end_row();
                }
            });
        });
    }

    fn uniforms(&mut self, ui: &mut Ui, controller: &mut Controller) {
        let uniforms = &mut controller.renderer.uniforms;
        let mut has_tuned = false;
        for control in &uniforms.controls {
            let chosen = uniforms.chosen_for(control);
            let (was_moved, mut value) = (chosen.is_some(), chosen.unwrap_or_else(|| control.initial.clone()));
            let (label, help) = match control.in_use {
                true => (RichText::new(&control.key), "a uniform of your shader"),
                false => (RichText::new(&control.key).italics(), "your shader does not use it yet"),
            };
            has_tuned |= was_moved;
            widgets::row(ui, label, help, &control.domain, |ui| {
                if widgets::edit(ui, &control.key, &control.domain, &mut value) {
                    uniforms.chosen.insert(control.key.clone(), value.to_string());
                }
                if was_moved && ui.small_button("x").on_hover_text("follow the initialiser again").clicked() {
                    uniforms.chosen.remove(&control.key);
                }
            });
        }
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

fn transport(ui: &mut Ui, controller: &mut Controller, frame_time: Duration) {
    ui.horizontal(|ui| {
        if ui
            .add_sized([48.0, 18.0], Button::new(if controller.clock.is_playing() { "Pause" } else { "Play" }))
            .clicked()
        {
            controller.toggle_play();
        }
        for (label, frames) in [("-1", -1), ("+1", 1)] {
            if ui.button(label).clicked() {
                controller.step(frames);
            }
        }
        ui.label(format!("{:.1} ms a frame", frame_time.as_secs_f64() * 1000.0));
    });
    ui.horizontal(|ui| {
        let mut frame = controller.frame;
        // The slider spans the period that is under way; any frame can be typed beside it.
        let period = controller.renderer.instance.scene.period().unwrap_or(FRAMES_PER_REVOLUTION).clamp(1, LAST_FRAME);
        let first = (frame - 1) / period * period + 1;
        ui.spacing_mut().slider_width = 200.0;
        let scrubbed =
            ui.add(egui::Slider::new(&mut frame, first..=first + period - 1).show_value(false).smart_aim(false));
        widgets::name(&scrubbed, "frame slider");
        let typed = egui::DragValue::new(&mut frame).range(1..=LAST_FRAME).update_while_editing(false);
        let parse = |text: &str| crate::host::frames::parse_frame(text).ok().map(f64::from);
        if (scrubbed | ui.add(typed.custom_parser(parse))).changed() {
            controller.pause_at(frame);
        }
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
