//! A control for each domain of value. None of them changes a value by merely showing it.

use egui::{DragValue, RichText, Slider, Ui};
use nalgebra_glm::Mat4;

use crate::settings::{Domain, Numbers, Value};

pub fn row(ui: &mut Ui, label: RichText, help: &str, control: impl FnOnce(&mut Ui)) {
    ui.push_id(label.text().to_owned(), |ui| {
        ui.horizontal(|ui| {
            ui.allocate_ui_with_layout(
                egui::vec2(92.0, 18.0),
                egui::Layout::left_to_right(egui::Align::Center),
                |ui| {
                    ui.set_min_width(92.0);
                    ui.add(egui::Label::new(label).truncate()).on_hover_text(help);
                },
            );
            control(ui);
        });
    });
}

/// True if the user changed it.
pub fn edit(ui: &mut Ui, domain: &Domain, value: &mut Value) -> bool {
    let before = value.clone();
    match (domain, &mut *value) {
        (Domain::Numbers(range), Value::Numbers(numbers)) if range.colour => colour(ui, range, numbers),
        (Domain::Numbers(range), Value::Numbers(numbers)) => {
            for value in numbers {
                number(ui, range, value);
            }
        }
        (Domain::Switches(_), Value::Switches(switches)) => {
            for switch in switches {
                ui.checkbox(switch, "");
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

pub fn number(ui: &mut Ui, range: &Numbers, value: &mut f64) {
    let ends = f64::from(range.min)..=f64::from(range.max);
    let mut edited = *value;
    let decimals = if range.whole { 0 } else { 4 };
    let response = if range.slider && range.count == 1 {
        let spans_magnitudes = range.min > 0.0 && range.max >= range.min * 100.0;
        let slider = Slider::new(&mut edited, ends.clone()).clamping(egui::SliderClamping::Edits);
        ui.add(slider.step_by(range.step).logarithmic(spans_magnitudes).max_decimals(decimals))
    } else {
        let speed = if range.whole {
            0.1
        } else if range.step > 0.0 {
            range.step
        } else {
            0.01
        };
        ui.add(
            DragValue::new(&mut edited)
                .range(ends.clone())
                .clamp_existing_to_range(false)
                .speed(speed)
                .max_decimals(decimals),
        )
    };
    if response.changed() && edited.is_finite() {
        let edited = edited.clamp(*ends.start(), *ends.end());
        *value = if range.whole { edited.round() } else { (edited as f32).into() };
    }
}

fn colour(ui: &mut Ui, range: &Numbers, numbers: &mut [f64]) {
    // The shaders' colours go to the screen as they are, so the picker must not apply a gamma.
    let mut bytes: [u8; 3] = std::array::from_fn(|channel| (numbers[channel] * 255.0).round() as u8);
    if ui.color_edit_button_srgb(&mut bytes).changed() {
        for (number, byte) in numbers.iter_mut().zip(bytes) {
            *number = (f32::from(byte) / 255.0).clamp(range.min, range.max).into();
        }
    }
    if let Some(alpha) = numbers.get_mut(3) {
        number(ui, range, alpha);
    }
}

pub fn matrix_text(matrix: &Mat4, decimals: usize) -> String {
    let scale = 10_f32.powi(decimals as i32);
    // Adding zero turns a rounded -0 into 0.
    let cell =
        |entry: &f32| format!(" {:>width$.decimals$}", (entry * scale).round() / scale + 0.0, width = decimals + 4);
    matrix.row_iter().map(|row| row.iter().map(cell).collect()).collect::<Vec<String>>().join("\n")
}
