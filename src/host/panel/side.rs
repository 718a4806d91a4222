//! The parts of the side panel that a scene and a replay both have.

use std::time::Duration;

use egui::{Button, CollapsingHeader, Grid, Rect, RichText, Ui};

use super::figure::Faces;
use super::thumbnails::Thumbnails;
use super::widgets;
use crate::host::subject::Subject;
use crate::host::uniforms::Uniforms;

/// What the side panel keeps between frames.
#[derive(Default)]
pub struct Side {
    pub frame_time: Duration,
    /// Each sampler's control, for a file that is dropped there.
    pub drop_targets: Vec<(Rect, String)>,
    pub(super) faces: Faces,
    pub(super) thumbnails: Thumbnails,
}

pub fn section(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(title).strong()).default_open(true).show_unindented(ui, contents);
}

pub fn transport(ui: &mut Ui, controller: &mut impl Subject, frame_time: Option<Duration>) {
    ui.horizontal(|ui| {
        if ui
            .add_sized([48.0, 18.0], Button::new(if controller.clock().is_playing() { "Pause" } else { "Play" }))
            .clicked()
        {
            controller.toggle_play();
        }
        for (label, frames) in [("-1", -1), ("+1", 1)] {
            if ui.button(label).clicked() {
                controller.step(frames);
            }
        }
        if let Some(time) = frame_time {
            ui.label(format!("{:.1} ms a frame", time.as_secs_f64() * 1000.0));
        }
    });
    ui.horizontal(|ui| {
        let mut frame = controller.frame();
        // The slider spans the period that is under way; any frame can be typed beside it.
        let (period, last) = controller.period_and_last_frame();
        let first = (frame - 1) / period * period + 1;
        ui.spacing_mut().slider_width = 200.0;
        let scrubbed =
            ui.add(egui::Slider::new(&mut frame, first..=first + period - 1).show_value(false).smart_aim(false));
        widgets::name(&scrubbed, "frame slider");
        let typed = egui::DragValue::new(&mut frame).range(1..=last).update_while_editing(false);
        let parse = |text: &str| crate::host::frames::parse_frame(text).ok().map(f64::from);
        if (scrubbed | ui.add(typed.custom_parser(parse))).changed() {
            controller.pause_at(frame);
        }
    });
}

/// True if any has been moved.
pub fn controls(ui: &mut Ui, uniforms: &mut Uniforms) -> bool {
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
    has_tuned
}

pub fn keys(ui: &mut Ui, keys: &[(&str, &str)], is_open: bool) {
    CollapsingHeader::new(RichText::new("Keys").strong()).default_open(is_open).show_unindented(ui, |ui| {
        Grid::new("keys").show(ui, |ui| {
            for &(key, effect) in keys {
                ui.strong(key);
                ui.label(effect);
                ui.end_row();
            }
        });
    });
}
