//! Adds, edits, reorders and removes the steps of a chain.

use egui::{Button, Ui};

use super::widgets;
use crate::chain::{MAX_STEPS, Operation, Step};
use crate::settings::Numbers;

pub fn show(ui: &mut Ui, steps: &mut Vec<Step>) {
    let count = steps.len();
    let (mut swap, mut remove) = (None, None);
    for (index, step) in steps.iter_mut().enumerate() {
        ui.push_id(index, |ui| {
            ui.horizontal(|ui| {
                if ui.add_enabled(index > 0, Button::new("up").small()).clicked() {
                    swap = Some(index - 1);
                }
                if ui.add_enabled(index + 1 < count, Button::new("down").small()).clicked() {
                    swap = Some(index);
                }
                if ui.small_button("remove").clicked() {
                    remove = Some(index);
                }
                ui.strong(format!("{}. {}", index + 1, step.operation.name()));
            });
            arguments(ui, step);
        });
    }
    if let Some(upper) = swap {
        steps.swap(upper, upper + 1);
    }
    if let Some(index) = remove {
        steps.remove(index);
    }

    ui.horizontal_wrapped(|ui| {
        ui.label("Add");
        for operation in Operation::ALL {
            if ui
                .add_enabled(count < MAX_STEPS, Button::new(operation.name()).wrap_mode(egui::TextWrapMode::Extend))
                .clicked()
            {
                steps.push(Step::new(operation, &[]));
            }
        }
    });
    ui.separator();
}

/// The angle on a row of its own, then a row for each vector.
fn arguments(ui: &mut Ui, step: &mut Step) {
    let mut fields: Vec<_> = step.operation.parameters().iter().zip(&mut step.arguments).collect();
    for row in fields.rchunks_mut(3).rev() {
        let is_angle = row.len() == 1;
        ui.horizontal_wrapped(|ui| {
            for (parameter, argument) in row {
                ui.label(parameter.name);
                let mut number = f64::from(**argument);
                let range = Numbers {
                    slider: false,
                    step: if is_angle { 1.0 } else { 0.0 },
                    ..Numbers::new(1, parameter.min, parameter.max)
                };
                widgets::number(ui, parameter.name, &range, &mut number);
                **argument = number as f32;
            }
        });
    }
}
