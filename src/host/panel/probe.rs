//! The probe's answer in the panel: the shader's lines, with the values that they produced.

use std::collections::BTreeMap;

use egui::{Color32, Label, RichText, Sense, Ui, vec2};
use image::RgbImage;

use super::colours::{ERROR, PLAIN, WARNING};
use super::figure::{CHOSEN, Faces};
use super::widgets;
use crate::host::probe::{Answer, Arrow, Figure, Pick, Space, Step, Trace, show_numbers};

pub const VALUE: Color32 = Color32::from_rgb(130, 205, 255);
const NOT_RUN: Color32 = Color32::from_gray(95);
const CURRENT: Color32 = Color32::from_rgb(45, 70, 105);
const LISTING_HEIGHT: f32 = 320.0;
/// The unfolded cube marks them all.
const MOST_LOOKUPS: usize = 32;

/// For the corner of the window, while the panel is closed.
pub fn summary(pick: &Pick) -> String {
    let answer = match &pick.answer {
        Ok(answer) => answer,
        Err(why) => return why.clone(),
    };
    let mut text = format!("pixel {},{}: {}", answer.pixel.0, answer.pixel.1, show_numbers(&answer.colour()));
    text.extend(answer.watched().take(4).map(|step| format!("\n{step}")));
    text.extend(answer.fragment.iter().filter_map(|trace| trace.lookups.first()).map(|lookup| format!("\n{lookup}")));
    text.extend(answer.warning().map(|warning| format!("\n{warning}")));
    let drag = if answer.transforms.is_some() { "    Drag: orbit the vectors" } else { "" };
    format!("{text}\nTab: every line{drag}    Right click: clear")
}

pub fn code(text: impl Into<String>, colour: Color32) -> RichText {
    RichText::new(text).monospace().size(11.0).color(colour)
}

fn named_value(ui: &mut Ui, name: &str, numbers: String) {
    ui.horizontal_wrapped(|ui| {
        ui.strong(name);
        ui.monospace(numbers);
    });
}

pub fn show(ui: &mut Ui, pick: &mut Pick, faces: &mut Faces, sky: &[RgbImage]) {
    let answer = match &pick.answer {
        Ok(answer) => answer,
        Err(why) => return drop(ui.label(why)),
    };
    ui.label(format!("{},{} in {}", answer.pixel.0, answer.pixel.1, answer.shader().unwrap_or("no shader")));
    if let Some(warning) = answer.warning() {
        ui.colored_label(WARNING, warning);
    }
    for step in answer.watched() {
        named_value(ui, &step.name, step.value.to_string());
    }
    named_value(ui, "output", show_numbers(&answer.colour()));
    if answer.vertex.is_some() {
        ui.horizontal(|ui| {
            for (is_vertex, name) in [(false, "Fragment shader"), (true, "Vertex shader")] {
                if ui.selectable_value(&mut pick.shows_vertex_shader, is_vertex, name).changed() {
                    pick.step = None;
                }
            }
        });
        if pick.shows_vertex_shader {
            ui.weak(format!("At vertex {}, a corner of that triangle", answer.vertex_index));
        }
    }
    let Some((trace, step)) = pick.trace() else { return };
    let mut listing = Listing { answer, trace, step, arrows: pick.arrows.clone() };
    listing.stepper(ui);
    listing.show(ui);
    listing.chosen_arrows(ui);

    let painter = ui.painter().clone();
    faces.draw_unfolded(&painter, &Figure { answer, arrows: &[], sky }, || {
        ui.allocate_exact_size(vec2(4.0, 3.0) * (ui.available_width() / 4.0).min(72.0), Sense::hover()).0
    });
    for lookup in trace.lookups.iter().take(MOST_LOOKUPS) {
        ui.label(lookup.to_string());
    }
    if trace.lookup_count > MOST_LOOKUPS {
        ui.label(format!("...and {} more lookups", trace.lookup_count - MOST_LOOKUPS));
    }
    let Listing { step: new_step, arrows, .. } = listing;
    pick.arrows = arrows;
    if new_step != step {
        pick.step = Some(new_step);
    }
}

/// A shader's source as it stands after one of its steps.
struct Listing<'a> {
    answer: &'a Answer,
    trace: &'a Trace,
    step: usize,
    arrows: Vec<Arrow>,
}

/// The latest value of one name on one line.
struct Shown<'a> {
    value: &'a Step,
    /// `None` for an input or a uniform.
    step: Option<usize>,
    times: usize,
}

impl<'a> Listing<'a> {
    fn stepper(&mut self, ui: &mut Ui) {
        let Some(last) = self.trace.steps.len().checked_sub(1) else { return };
        ui.horizontal(|ui| {
            if ui.button("Back").clicked() {
                self.step = self.step.saturating_sub(1);
            }
            if ui.button("Next").clicked() {
                self.step = (self.step + 1).min(last);
            }
            ui.spacing_mut().slider_width = 100.0;
            widgets::name(&ui.add(egui::Slider::new(&mut self.step, 0..=last).show_value(false)), "step slider");
            ui.label(format!("step {} of {}", self.step + 1, last + 1));
        });
        if self.trace.step_count > last + 1 {
            ui.colored_label(WARNING, format!("These are the first {} of {} steps.", last + 1, self.trace.step_count));
        }
    }

    fn values_by_line(&self) -> BTreeMap<usize, Vec<Shown<'a>>> {
        let inputs = self.trace.inputs.iter().chain(&self.trace.uniforms).map(|input| (None, input));
        let steps = self.trace.steps.iter().enumerate().take(self.step + 1).map(|(index, step)| (Some(index), step));
        let mut lines = BTreeMap::<usize, Vec<Shown>>::new();
        for (step, value) in inputs.chain(steps) {
            let on_the_line = lines.entry(value.line).or_default();
            match on_the_line.iter_mut().find(|known| known.value.name == value.name) {
                Some(known) => *known = Shown { value, step, times: known.times + 1 },
                None => on_the_line.push(Shown { value, step, times: 1 }),
            }
        }
        lines
    }

    fn show(&mut self, ui: &mut Ui) {
        let (values, stage) = (self.values_by_line(), self.trace.stage());
        // It scrolls to the current step only when that changes, so that the user can scroll too.
        let (memory, now) = (ui.id().with("step in view"), (self.answer.pixel, stage.kind as usize, self.step));
        let must_scroll = ui.data_mut(|data| data.get_temp(memory)) != Some(now);
        ui.data_mut(|data| data.insert_temp(memory, now));
        let area = egui::ScrollArea::vertical().max_height(LISTING_HEIGHT).min_scrolled_height(LISTING_HEIGHT);
        egui::Frame::canvas(ui.style()).show(ui, |ui| {
            area.auto_shrink([false, true]).animated(false).show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 1.0;
                ui.spacing_mut().interact_size.y = 0.0;
                let mut file = stage.source.name.as_str();
                for (number, line) in (1..).zip(&stage.source.lines).filter(|(_, line)| !line.code.trim().is_empty()) {
                    if std::mem::replace(&mut file, &line.file) != &*line.file {
                        ui.weak(file);
                    }
                    let colour = if self.trace.not_run.contains(&number) { NOT_RUN } else { PLAIN };
                    // The panel is narrow, so indents are quartered.
                    let text = line.code.replace('\t', "    ");
                    let indent = " ".repeat((text.len() - text.trim_start().len()).div_ceil(4));
                    ui.horizontal_top(|ui| {
                        ui.label(code(format!("{:>3}{indent}", line.number), NOT_RUN));
                        ui.add(Label::new(code(text.trim(), colour)).wrap());
                    });
                    for shown in values.get(&number).into_iter().flatten() {
                        self.value(ui, shown, must_scroll);
                    }
                }
            });
        });
    }

    fn value(&mut self, ui: &mut Ui, &Shown { value, step, times }: &Shown, must_scroll: bool) {
        let is_current = step == Some(self.step);
        let count = if times > 1 { format!("  (no. {times})") } else { String::new() };
        let mut text = code(format!("{value}{count}"), if value.value.flaw().is_some() { ERROR } else { VALUE });
        if is_current {
            text = text.background_color(CURRENT);
        }
        ui.horizontal_top(|ui| {
            let (place, toggle) = ui.allocate_exact_size(vec2(20.0, 13.0), Sense::click());
            if let Some(arrow) = self.answer.arrow_for(self.trace, value).filter(|_| self.answer.transforms.is_some()) {
                self.arrow_switch(ui, place, toggle, arrow);
            }
            let label = ui.add(Label::new(text).wrap().sense(Sense::click()));
            if is_current && must_scroll {
                label.scroll_to_me(Some(egui::Align::Center));
            }
            if let Some(step) = step.filter(|_| label.clicked()) {
                self.step = step;
            }
        });
    }

    fn arrow_switch(&mut self, ui: &Ui, place: egui::Rect, toggle: egui::Response, arrow: Arrow) {
        let known = self.arrows.iter().position(|known| *known == Arrow { space: known.space, ..arrow.clone() });
        let colour = if known.is_some() { CHOSEN } else { ui.style().interact(&toggle).fg_stroke.color };
        ui.painter().rect_filled(place, 2, ui.style().interact(&toggle).bg_fill);
        ui.painter().arrow(place.center() - vec2(6.0, -3.0), vec2(12.0, -6.0), (1.5, colour));
        widgets::name(&toggle, &format!("arrow for {}", arrow.name));
        if toggle.on_hover_text("draw it as an arrow").clicked() {
            match known {
                Some(index) => _ = self.arrows.remove(index),
                None => self.arrows.push(arrow),
            }
        }
    }

    /// The shader does not say which space a vector is in.
    fn chosen_arrows(&mut self, ui: &mut Ui) {
        self.arrows.retain_mut(|arrow| {
            let row = ui.horizontal_wrapped(|ui| {
                ui.colored_label(CHOSEN, &arrow.name);
                ui.label("is in");
                for (space, name) in Space::ALL {
                    ui.selectable_value(&mut arrow.space, space, name);
                }
                ui.label("space");
                !ui.small_button("x").clicked()
            });
            row.inner
        });
    }
}
