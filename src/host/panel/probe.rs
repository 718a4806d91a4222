//! The probe's answer: its vectors over the scene, and its numbers and texel in the panel.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, TextureHandle, Ui, Vec2, pos2, vec2};
use image::RgbImage;
use nalgebra_glm::{Mat4, Vec3};

use super::colours::WARNING;
use crate::assets::sky::{CROSS_CELLS, TARGETS};
use crate::host::probe::{Answer, show_numbers};

const VIEW: Color32 = Color32::from_rgb(90, 220, 255);
const NORMAL: Color32 = Color32::from_rgb(130, 255, 110);
const REFLECTION: Color32 = Color32::from_rgb(255, 170, 40);

fn ring(painter: &Painter, centre: Pos2, colour: Color32) {
    painter.circle_stroke(centre, 5.0, Stroke::new(4.0, Color32::BLACK));
    painter.circle_stroke(centre, 5.0, Stroke::new(2.0, colour));
}

fn arrow(painter: &Painter, from: Pos2, to: Pos2, colour: Color32) {
    let along = (to - from).normalized();
    for stroke in [Stroke::new(5.0, Color32::BLACK), Stroke::new(2.5, colour)] {
        painter.line_segment([from, to], stroke);
        for side in [1.0, -1.0] {
            painter.line_segment([to, to - along * 10.0 + along.rot90() * 5.0 * side], stroke);
        }
    }
}

/// Beyond an arrow's tip, and clear of the labels that have `taken` their places.
fn label_place(from: Pos2, to: Pos2, size: Vec2, taken: &[Rect]) -> Rect {
    // One that points at the eye is only a dot.
    let away = if from.distance(to) < 8.0 { Vec2::DOWN } else { (to - from).normalized() };
    let mut place = Rect::from_center_size(to + away * (size / 2.0 + Vec2::splat(8.0)), size);
    while taken.iter().any(|other| other.expand(5.0).intersects(place)) {
        place = place.translate(vec2(0.0, 2.0_f32.copysign(away.y)));
    }
    place
}

/// `camera` is the view and projection of the picture that is on show in `scene`.
pub fn draw_vectors(painter: &Painter, scene: Rect, answer: &Answer, camera: Option<(Mat4, Mat4)>) {
    let Some((figure, (view, projection))) = answer.figure().zip(camera) else {
        let share = |at: u32, side: u32| (at as f32 + 0.5) / side as f32;
        let place = vec2(share(answer.pixel.0, answer.size.0), share(answer.pixel.1, answer.size.1));
        return ring(painter, scene.lerp_inside(place), Color32::WHITE);
    };
    // With w at 0, it is a direction: a place in the sky.
    let on_screen = |point: Vec3, w: f32| {
        let clip = projection * view * point.push(w);
        let place = scene.center() + vec2(clip.x, -clip.y) / clip.w * scene.size() / 2.0;
        (clip.w > 0.05 && place.to_vec2().length() < 1e6).then_some(place)
    };
    if answer.is_on_the_backdrop {
        return on_screen(-figure.view, 0.0).map_or((), |place| ring(painter, place, REFLECTION));
    }
    let Some(root) = on_screen(figure.point, 1.0) else { return };
    let mut vectors = vec![(figure.view, VIEW, "view")];
    vectors.extend(figure.normal.map(|normal| (normal, NORMAL, "normal")));
    vectors.extend(figure.reflections.iter().map(|way| (*way, REFLECTION, "reflection")));
    let at_its_tip =
        |(way, colour, label): (Vec3, _, _)| Some((on_screen(figure.point + way * 1.2, 1.0)?, colour, label));
    let mut tips: Vec<(Pos2, Color32, &str)> = vectors.into_iter().filter_map(at_its_tip).collect();
    for &(tip, colour, _) in &tips {
        arrow(painter, root, tip, colour);
    }
    tips.dedup_by_key(|(_, _, label)| *label);
    let mut taken = Vec::new();
    for (tip, colour, label) in tips {
        let text = painter.layout_no_wrap(label.into(), FontId::proportional(14.0), colour);
        let place = label_place(root, tip, text.size(), &taken);
        painter.rect_filled(place.expand(2.0), 3, Color32::from_black_alpha(200));
        painter.galley(place.min, text, colour);
        taken.push(place);
    }
    ring(painter, root, Color32::WHITE);
}

/// The sky's faces as egui has them.
#[derive(Default)]
pub struct Faces {
    images: Vec<RgbImage>,
    textures: Vec<TextureHandle>,
}

impl Faces {
    fn update(&mut self, ui: &Ui, images: &[RgbImage]) {
        if self.images != images {
            let upload = |image: &RgbImage| {
                let pixels = egui::ColorImage::from_rgb([image.width() as usize, image.height() as usize], image);
                ui.ctx().load_texture("face", pixels, egui::TextureOptions::LINEAR)
            };
            *self = Self { images: images.to_vec(), textures: images.iter().map(upload).collect() };
        }
    }

    fn show_unfolded(&self, ui: &mut Ui, answer: &Answer) {
        let side = (ui.available_width() / 4.0).min(72.0);
        let (whole, _) = ui.allocate_exact_size(vec2(4.0, 3.0) * side, egui::Sense::hover());
        let cell = |face: usize| {
            Rect::from_min_size(
                whole.min + vec2(CROSS_CELLS[face].0 as f32, CROSS_CELLS[face].1 as f32) * side,
                vec2(side, side),
            )
        };
        for (face, texture) in self.textures.iter().enumerate() {
            ui.painter().image(
                texture.id(),
                cell(face),
                Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
                Color32::WHITE,
            );
            ui.painter().rect_stroke(cell(face), 0, Stroke::new(1.0, Color32::BLACK), egui::StrokeKind::Middle);
            ui.painter().rect_filled(
                Rect::from_min_size(cell(face).min, vec2(18.0, 13.0)),
                0,
                Color32::from_black_alpha(170),
            );
            ui.painter().text(
                cell(face).min + vec2(2.0, 0.0),
                Align2::LEFT_TOP,
                TARGETS[face],
                FontId::monospace(11.0),
                Color32::WHITE,
            );
        }
        for (face, place) in answer.lookups.iter().filter_map(|lookup| lookup.on_cube()) {
            ring(ui.painter(), cell(face).lerp_inside(Vec2::from(place)), REFLECTION);
        }
    }
}

/// For the corner of the window, while the panel is closed.
pub fn summary(answer: &Answer) -> String {
    let mut text = format!("pixel {},{}: {}", answer.pixel.0, answer.pixel.1, show_numbers(&answer.colour));
    text.extend(answer.lookups.first().map(|lookup| format!("\n{lookup}")));
    text.extend(answer.warning().map(|warning| format!("\n{warning}")));
    text + "\nTab: more    Drag: orbit the vectors    Right click: clear"
}

pub fn show(ui: &mut Ui, answer: &Answer, faces: &mut Faces, sky: &[RgbImage]) {
    ui.label(format!("{},{} in {}", answer.pixel.0, answer.pixel.1, answer.shader.as_deref().unwrap_or("no shader")));
    if let Some(warning) = answer.warning() {
        ui.colored_label(WARNING, warning);
    }
    let output = [("output".to_owned(), answer.colour.to_vec())];
    for (name, numbers) in answer.inputs.iter().chain(&answer.watched).chain(&output) {
        // A matrix comes column by column.
        let rows = if numbers.len() > 4 { numbers.len().isqrt() } else { numbers.len() };
        ui.horizontal_wrapped(|ui| {
            ui.strong(name);
            ui.monospace(numbers.chunks(rows).map(show_numbers).collect::<Vec<_>>().join("\n"));
        });
    }
    if answer.lookups.iter().any(|lookup| lookup.is_cube) {
        faces.update(ui, sky);
        faces.show_unfolded(ui, answer);
    }
    for lookup in &answer.lookups {
        ui.label(lookup.to_string());
    }
    if answer.lookup_count > answer.lookups.len() {
        ui.label(format!("...and {} more lookups", answer.lookup_count - answer.lookups.len()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_of_arrows_that_end_close_together_do_not_overlap() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut near = || pos2(random.f32() * 40.0, random.f32() * 40.0);
        for _ in 0..200 {
            let (root, mut taken) = (near(), Vec::<Rect>::new());
            for _ in 0..3 {
                let tip = near();
                let place = label_place(root, tip, vec2(60.0, 16.0), &taken);
                assert!(taken.iter().all(|other| !other.intersects(place)));
                assert!(place.distance_to_pos(tip) < 90.0);
                taken.push(place);
            }
        }
    }
}
