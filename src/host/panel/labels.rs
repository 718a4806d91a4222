//! A lesson's captions and matrices, as part of its picture.

use std::ffi::c_void;

use anyhow::Result;
use egui::{Align2, Color32, FontId, Rect};

use super::colours::PLAIN;
use super::painter::Painter;
use super::widgets::matrix_text;
use crate::scenes::Readout;

pub fn draw_captions(painter: &egui::Painter, scene: Rect, readout: &Readout) {
    for (column, caption) in readout.captions.iter().enumerate() {
        let centre = scene.lerp_inside(egui::vec2((column as f32 + 0.5) / readout.captions.len() as f32, 0.08));
        painter.text(centre, Align2::CENTER_CENTER, caption, FontId::proportional(13.0), PLAIN);
    }
}

fn draw_matrices(painter: &egui::Painter, scene: Rect, readout: &Readout) {
    let featured = readout.matrices.iter().take(readout.featured.max(1));
    for ((name, matrix), corner) in featured.zip([Align2::LEFT_BOTTOM, Align2::RIGHT_BOTTOM]) {
        let text =
            painter.layout_no_wrap(format!("{name}\n{}", matrix_text(matrix, 2)), FontId::monospace(10.0), PLAIN);
        let place = corner.anchor_size(corner.pos_in_rect(&scene.shrink(8.0)), text.size());
        painter.rect_filled(place.expand(3.0), 3, Color32::from_black_alpha(170));
        painter.galley(place.min, text, PLAIN);
    }
}

/// For `render --labels`.
pub struct Labeller {
    context: egui::Context,
    painter: Painter,
}

impl Labeller {
    pub fn new(function: impl FnMut(&str) -> *const c_void) -> Result<Self> {
        Ok(Self { context: egui::Context::default(), painter: Painter::new(function)? })
    }

    pub fn draw(&mut self, readout: &Readout, size: (u32, u32), zoom: f32) {
        let input = super::input::for_screen(size, zoom);
        let output = self.context.run(input, |context| {
            let painter = context.layer_painter(egui::LayerId::background());
            draw_captions(&painter, context.content_rect(), readout);
            draw_matrices(&painter, context.content_rect(), readout);
        });
        self.painter.paint(&self.context, size, output);
    }
}
