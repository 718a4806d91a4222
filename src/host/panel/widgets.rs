//! A control for each kind of value. None of them changes a value by merely showing it.

use std::cell::Cell;

use egui::{DragValue, Id, Response, RichText, Slider, Ui};
use nalgebra_glm::Mat4;

use crate::settings::{Domain, Numbers, Value};

const LABEL_WIDTH: f32 = 88.0;

/// The name gets a line of its own if it is too long for its column, or its control needs the room.
pub fn row(ui: &mut Ui, label: RichText, help: &str, domain: &Domain, control: impl FnOnce(&mut Ui)) {
    let font = egui::TextStyle::Body.resolve(ui.style());
    let is_long = matches!(domain, Domain::Numbers(Numbers { count: 4, .. }))
        || ui.painter().layout_no_wrap(label.text().into(), font, egui::Color32::WHITE).size().x > LABEL_WIDTH;
    ui.push_id(label.text().to_owned(), |ui| {
        if is_long {
            ui.label(label.clone()).on_hover_text(help);
        }
        ui.horizontal_wrapped(|ui| {
            let taken = if is_long {
                0.0
            } else {
                ui.label(label).on_hover_text(help).rect.width() + ui.spacing().item_spacing.x
            };
            ui.add_space(if is_long { 16.0 } else { LABEL_WIDTH + ui.spacing().item_spacing.x - taken });
            control(ui);
        });
    });
}

/// Gives a widget that shows no text of its own a name in the accessibility tree.
pub fn name(response: &Response, name: &str) {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_label(name));
}

/// True if the user changed it.
pub fn edit(ui: &mut Ui, label: &str, domain: &Domain, value: &mut Value) -> bool {
    let before = value.clone();
    match (domain, &mut *value) {
        (Domain::Numbers(range), Value::Numbers(numbers)) => {
            if range.colour {
                colour(ui, label, range, numbers);
            }
            for value in numbers {
                number(ui, label, range, value);
            }
        }
        (Domain::Switches(_), Value::Switches(switches)) => {
            for switch in switches {
                name(&ui.checkbox(switch, ""), &format!("{label} value"));
            }
        }
        (Domain::Choice(names), Value::Choice(chosen)) => {
            egui::ComboBox::from_id_salt("choice").selected_text(*chosen).show_ui(ui, |ui| {
                for name in *names {
                    ui.selectable_value(chosen, *name, *name);
                }
            });
        }
        _ => {}
    }
    *value != before
}

/// Why what was last typed was not taken, once.
pub fn take_refusal(context: &egui::Context) -> Option<String> {
    context.data_mut(|data| data.remove_temp(Id::new("refusal")))
}

pub fn number(ui: &mut Ui, label: &str, range: &Numbers, value: &mut f64) {
    let (ends, mut edited) = (f64::from(range.min)..=f64::from(range.max), *value);
    if range.slider && range.count == 1 {
        let spans_magnitudes = range.min > 0.0 && range.max >= range.min * 100.0;
        let slider = Slider::new(&mut edited, ends.clone()).clamping(egui::SliderClamping::Edits).show_value(false);
        let response = ui.add(slider.step_by(range.step).logarithmic(spans_magnitudes));
        name(&response, &format!("{label} slider"));
        edited = if response.changed() { edited } else { *value };
    }
    // What is typed goes through the parser of `--set`, so it is kept as it is, or refused.
    let (one, refusal) = (Domain::Numbers(Numbers { count: 1, ..*range }), Cell::new(None));
    let parse = |text: &str| {
        let parsed =
            one.parse(text).map_err(|error| refusal.set(Some(format!("{label}: `{text}` was not taken; {error}"))));
        parsed.ok().map(|value| value.numbers()[0])
    };
    let speed = if range.whole {
        0.1
    } else if range.step > 0.0 {
        range.step
    } else {
        0.01
    };
    let field = DragValue::new(&mut edited).range(ends.clone()).clamp_existing_to_range(false).speed(speed);
    let field = field.custom_formatter(|number, _| Value::Numbers(vec![number]).to_string()).custom_parser(parse);
    name(&ui.add(field.update_while_editing(false)), &format!("{label} value"));
    if let Some(refusal) = refusal.take() {
        ui.data_mut(|data| data.insert_temp(Id::new("refusal"), refusal));
    }
    if edited != *value && edited.is_finite() {
        let edited = edited.clamp(*ends.start(), *ends.end());
        *value = if range.whole { edited.round() } else { (edited as f32).into() };
    }
}

fn colour(ui: &mut Ui, label: &str, range: &Numbers, numbers: &mut [f64]) {
    // The shaders' colours go to the screen as they are, so the picker must not apply a gamma.
    let mut bytes: [u8; 3] = std::array::from_fn(|channel| (numbers[channel] * 255.0).round() as u8);
    let response = ui.color_edit_button_srgb(&mut bytes);
    name(&response, &format!("{label} picker"));
    if response.changed() {
        for (number, byte) in numbers.iter_mut().zip(bytes) {
            *number = ((f32::from(byte) / 0.255).round() / 1000.0).clamp(range.min, range.max).into();
        }
    }
}

pub fn upload(context: &egui::Context, image: &image::RgbImage) -> egui::TextureHandle {
    let pixels = egui::ColorImage::from_rgb([image.width() as usize, image.height() as usize], image);
    context.load_texture("picture", pixels, egui::TextureOptions::LINEAR)
}

pub fn matrix_text(matrix: &Mat4, decimals: usize) -> String {
    let scale = 10_f32.powi(decimals as i32);
    // Adding zero turns a rounded -0 into 0.
    let cell = |entry: &f32| format!("{:.decimals$}", (entry * scale).round() / scale + 0.0);
    // There is always room for a minus sign, so that the columns keep still as the numbers change.
    let width = matrix.iter().map(|entry| cell(entry).len()).fold(decimals + 3, usize::max);
    let rows = matrix.row_iter().map(|row| row.iter().map(|entry| format!("{:>width$}", cell(entry))).collect());
    rows.map(|cells: Vec<String>| cells.join(" ")).collect::<Vec<_>>().join("\n")
}
