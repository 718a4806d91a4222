//! A lesson's captions, stage numbers and matrices, as part of its picture.

use std::ffi::c_void;

use anyhow::Result;
use egui::{Align, Align2, Color32, FontFamily, FontId, Rect, Stroke, Vec2, vec2};

use super::colours::PLAIN;
use super::figure::{self, Faces};
use super::painter::Painter;
use super::widgets::matrix_text;
use crate::host::probe::Overlay;
use crate::scenes::layout::Margins;
use crate::scenes::{Badge, Readout};

/// In pixels. Smaller text cannot be read, and larger would fill egui's font texture.
const SMALLEST_FONT: f32 = 5.0;
const LARGEST_FONT: f32 = 160.0;

/// Whether a picture of this size has labels that are large enough to draw.
pub fn has_any(readout: &Readout, size: (u32, u32)) -> bool {
    readout.featured > 0 && margins_of(readout, size).line >= SMALLEST_FONT
}

fn margins_of(readout: &Readout, size: (u32, u32)) -> Margins {
    readout.margins.unwrap_or_else(|| Margins::new(size, 1.0, 0))
}

/// Returns the part of `scene` that lies between the captions and the matrices. `hint` is one line, for the very bottom.
pub fn draw(painter: &egui::Painter, scene: Rect, readout: &Readout, hint: Option<String>) -> Rect {
    let scale = painter.pixels_per_point();
    let size = (scene.size() * scale).round();
    let size = (size.x as u32, size.y as u32);
    if !has_any(readout, size) {
        return scene;
    }
    let margins = margins_of(readout, size);
    let (above, rest) = scene.split_top_bottom_at_y(scene.top() + margins.top as f32 / scale);
    let (between, below) = rest.split_top_bottom_at_y(scene.bottom() - margins.bottom as f32 / scale);
    let (below, foot) = below.split_top_bottom_at_y(scene.bottom() - 0.75 * margins.line / scale);

    let featured = readout.matrices.iter().take(readout.featured);
    let matrices: Vec<String> = featured.map(|(name, matrix)| format!(" {name}\n{}", matrix_text(matrix, 2))).collect();
    draw_row(painter, above, &readout.captions, FontFamily::Proportional, Align::Center);
    draw_row(painter, below, &matrices, FontFamily::Monospace, Align::Min);
    draw_row(painter, foot, hint.as_slice(), FontFamily::Proportional, Align::Center);
    draw_badges(painter, scene, &readout.badges);
    between
}

/// One text in each column of `band`, all in the largest font with which they fit.
fn draw_row(painter: &egui::Painter, band: Rect, texts: &[String], family: FontFamily, lines: Align) {
    const TRIAL_FONT: f32 = 40.0;
    let lay_out = |text: &String, font: FontId| {
        let job = egui::text::LayoutJob::simple(text.clone(), font, PLAIN, f32::INFINITY);
        painter.layout_job(egui::text::LayoutJob { halign: lines, ..job })
    };
    let cell = vec2(band.width() / texts.len() as f32, band.height());
    let trial = FontId::new(TRIAL_FONT / painter.pixels_per_point(), family.clone());
    let needed = texts.iter().fold(Vec2::splat(1.0), |most, text| most.max(lay_out(text, trial.clone()).size()));
    let Some(font) = font_of(painter, TRIAL_FONT * (cell * vec2(0.9, 0.98) / needed).min_elem(), family) else {
        return;
    };
    for (column, text) in texts.iter().enumerate() {
        let text = lay_out(text, font.clone());
        let place = Rect::from_center_size(band.min + cell * vec2(column as f32 + 0.5, 0.5), text.size());
        painter.rect_filled(place.expand2(vec2(font.size / 2.0, 0.0)), 0, Color32::from_black_alpha(190));
        painter.galley(place.min - text.rect.min.to_vec2(), text, PLAIN);
    }
}

fn draw_badges(painter: &egui::Painter, scene: Rect, badges: &[Badge]) {
    let scale = painter.pixels_per_point();
    let at = |pixel: nalgebra_glm::Vec2| scene.left_bottom() + vec2(pixel.x, -pixel.y) / scale;
    let colour = |badge: &Badge| {
        let [red, green, blue] = badge.colour.map(|part| (part * 255.0).round() as u8);
        Color32::from_rgb(red, green, blue)
    };
    // The lines come first, so that none crosses a number.
    for badge in badges {
        let stroke = Stroke::new(badge.radius / 10.0 / scale, colour(badge));
        painter.line_segment([at(badge.centre), at(badge.points_at)], stroke);
    }
    for badge in badges {
        let text = badge.number.to_string();
        let pixels = badge.radius * 1.7_f32.min(2.8 / text.len() as f32);
        let Some(font) = font_of(painter, pixels, FontFamily::Monospace) else { continue };
        painter.circle_filled(at(badge.centre), badge.radius / scale, colour(badge));
        painter.text(at(badge.centre), Align2::CENTER_CENTER, text, font, Color32::BLACK);
    }
}

/// In whole pixels, since each size takes its own room in egui's font texture.
fn font_of(painter: &egui::Painter, pixels: f32, family: FontFamily) -> Option<FontId> {
    (pixels >= SMALLEST_FONT)
        .then(|| FontId::new(pixels.floor().min(LARGEST_FONT) / painter.pixels_per_point(), family))
}

/// For `render --labels`, `probe --out` and screenshots.
pub struct Labeller {
    context: egui::Context,
    painter: Painter,
    faces: Faces,
}

impl Labeller {
    pub fn new(function: impl FnMut(&str) -> *const c_void) -> Result<Self> {
        Ok(Self { context: egui::Context::default(), painter: Painter::new(function)?, faces: Faces::default() })
    }

    pub fn draw(&mut self, &Overlay { readout, has_labels, ref probe }: &Overlay, size: (u32, u32), zoom: f32) {
        let input = super::input::for_screen(size, zoom);
        let output = self.context.run(input, |context| {
            let (painter, mut free) = (context.layer_painter(egui::LayerId::background()), context.content_rect());
            if has_labels {
                // The torus features no matrix in the window, but here one is asked for.
                free = draw(&painter, free, &Readout { featured: readout.featured.max(1), ..readout.clone() }, None);
            }
            if let Some(figure) = probe {
                self.faces.draw_in_corner(&painter, free, figure);
                figure::draw_arrows(&painter, context.content_rect(), figure, readout.camera);
            }
        });
        self.painter.paint(&self.context, size, output);
    }
}
