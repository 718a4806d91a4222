//! What the side panel holds, from top to bottom.

use std::time::Duration;

use egui::{CollapsingHeader, Grid, RichText, Ui};

use super::{chain_editor, widgets};
use crate::host::controller::Controller;
use crate::host::frames::LAST_FRAME;
use crate::math::FRAMES_A_TURN;
use crate::scenes::SCENES;
use crate::settings::Value;

pub const NOTHING_WATCHED: &str = "Built-in files only. `envmap init DIR` gives you copies to edit.";

const KEYS: [(&str, &str); 10] = [
    ("Tab", "show or hide this panel"),
    ("Space", "play or pause"),
    ("Left, Right", "step a frame; 10 with Shift"),
    ("R", "reset"),
    ("W", "wireframe"),
    ("S", "save a screenshot"),
    ("C", "copy the render command"),
    ("Drag, wheel", "orbit and zoom"),
    ("Drop a file", "use it as sky or model"),
    ("Esc", "close"),
];

pub fn show(ui: &mut Ui, controller: &mut Controller, frame_time: Duration) {
    ui.add_space(4.0);
    ui.horizontal_wrapped(|ui| {
        for info in SCENES {
            if ui
                .selectable_label(info.name == controller.studio.info().name, info.name)
                .on_hover_text(info.summary)
                .clicked()
            {
                controller.switch_scene(info);
            }
        }
    });
    ui.separator();
    transport(ui, controller, frame_time);
    if !controller.studio.uniforms.controls.is_empty() {
        section(ui, "Your uniforms", |ui| uniforms(ui, controller));
    }
    if !controller.studio.instance.scene.preset_names().is_empty() {
        section(ui, "Things to try", |ui| presets(ui, controller));
    }
    section(ui, "Settings", |ui| settings(ui, controller));
    section(ui, "Matrices", |ui| {
        for (name, matrix) in &controller.readout.matrices {
            ui.label(name);
            ui.monospace(widgets::matrix_text(matrix, 4));
        }
    });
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

fn section(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(title).strong()).default_open(true).show_unindented(ui, contents);
}

fn transport(ui: &mut Ui, controller: &mut Controller, frame_time: Duration) {
    ui.horizontal(|ui| {
        if ui
            .add_sized([48.0, 18.0], egui::Button::new(if controller.clock.is_playing() { "Pause" } else { "Play" }))
            .clicked()
        {
            controller.toggle_play();
        }
        for (label, frames) in [("-1", -1), ("+1", 1)] {
            if ui.button(label).clicked() {
                controller.step(frames);
            }
        }
        if ui.button("Reset").clicked() {
            controller.reset();
        }
        ui.label(format!("{:.1} ms a frame", frame_time.as_secs_f64() * 1000.0));
    });
    ui.horizontal(|ui| {
        ui.label("frame");
        let mut frame = controller.frame;
        // The slider spans the turn that is under way; any frame can be typed beside it.
        let turn_starts = (frame - 1) / FRAMES_A_TURN * FRAMES_A_TURN + 1;
        ui.spacing_mut().slider_width = 175.0;
        let scrubbed = ui.add(
            egui::Slider::new(&mut frame, turn_starts..=turn_starts + FRAMES_A_TURN - 1)
                .show_value(false)
                .smart_aim(false),
        );
        if (scrubbed | ui.add(egui::DragValue::new(&mut frame).range(1..=LAST_FRAME))).changed() {
            controller.pause_at(frame);
        }
    });
    ui.horizontal(|ui| {
        if ui.button("Copy render command").clicked() {
            controller.copy_render_command();
        }
        if ui.button("Save screenshot").clicked() {
            controller.save_screenshot();
        }
    });
}

fn uniforms(ui: &mut Ui, controller: &mut Controller) {
    let uniforms = &mut controller.studio.uniforms;
    for control in &uniforms.controls {
        let chosen = uniforms.chosen_for(control);
        let (was_moved, mut value) = (chosen.is_some(), chosen.unwrap_or_else(|| control.initial.clone()));
        let (label, help) = match control.in_use {
            true => (RichText::new(&control.key), "a uniform of your shader"),
            false => (RichText::new(&control.key).italics(), "your shader does not use it yet"),
        };
        widgets::row(ui, label, help, |ui| {
            if widgets::edit(ui, &control.domain, &mut value) {
                uniforms.chosen.insert(control.key.clone(), value.to_string());
            }
            if was_moved && ui.small_button("x").on_hover_text("follow the initialiser again").clicked() {
                uniforms.chosen.remove(&control.key);
            }
        });
    }
}

fn presets(ui: &mut Ui, controller: &mut Controller) {
    ui.horizontal_wrapped(|ui| {
        for (index, name) in controller.studio.instance.scene.preset_names().into_iter().enumerate() {
            if ui.add(egui::Button::new(name).wrap_mode(egui::TextWrapMode::Extend)).clicked() {
                controller.studio.instance.apply_preset(index);
            }
        }
    });
}

fn settings(ui: &mut Ui, controller: &mut Controller) {
    for setting in controller.studio.instance.settings() {
        let mut value = setting.field.value();
        match &mut value {
            Value::Chain(steps) => chain_editor::show(ui, steps),
            value => widgets::row(ui, setting.name.into(), setting.help, |ui| {
                widgets::edit(ui, &setting.domain, value);
            }),
        }
        setting.field.assign(&value);
    }
}
