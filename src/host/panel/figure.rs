//! The probe's figure: its arrows over the scene, and its lookups on an unfolded cube.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, TextureHandle, Vec2, pos2, vec2};
use image::RgbImage;
use nalgebra_glm::{Mat4, Vec3};

use super::widgets;
use crate::assets::sky::{CROSS_CELLS, TARGETS};
use crate::host::probe::{ArrowKind, Figure};

pub const CHOSEN: Color32 = Color32::from_rgb(255, 140, 240);
const VIEW: Color32 = Color32::from_rgb(90, 220, 255);
const NORMAL: Color32 = Color32::from_rgb(130, 255, 110);
const REFLECTION: Color32 = Color32::from_rgb(255, 170, 40);

pub fn ring(painter: &Painter, centre: Pos2, colour: Color32) {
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
pub fn draw_arrows(painter: &Painter, scene: Rect, figure: &Figure, camera: Option<(Mat4, Mat4)>) {
    let answer = figure.answer;
    let Some(((point, to_the_eye), (view, projection))) = answer.point_and_view().zip(camera) else {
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
        return on_screen(-to_the_eye.normalize(), 0.0).map_or((), |place| ring(painter, place, REFLECTION));
    }
    let Some(root) = on_screen(point, 1.0) else { return };
    let at_its_tip = |(way, kind, label): (Vec3, _, _)| {
        let colour = match kind {
            ArrowKind::View => VIEW,
            ArrowKind::Normal => NORMAL,
            ArrowKind::Reflection => REFLECTION,
            ArrowKind::Chosen => CHOSEN,
        };
        Some((on_screen(point + way * 1.2, 1.0)?, colour, label))
    };
    let mut tips: Vec<(Pos2, Color32, &str)> = figure.directions().into_iter().filter_map(at_its_tip).collect();
    for &(tip, colour, _) in &tips {
        arrow(painter, root, tip, colour);
    }
    tips.dedup_by_key(|(_, colour, label)| (*colour, *label));
    let mut taken = Vec::new();
    for (tip, colour, label) in tips {
        let text = painter.layout_no_wrap(label.into(), FontId::proportional(14.0), colour);
        let within = scene.shrink2(vec2(text.size().x + 12.0, 30.0));
        let place = label_place(
            root,
            if scene.contains(root) { tip.min(within.max).max(within.min) } else { tip },
            text.size(),
            &taken,
        );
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

fn places_on_the_cube(figure: &Figure) -> Vec<(usize, [f32; 2])> {
    figure.answer.traces().flat_map(|trace| &trace.lookups).filter_map(|lookup| lookup.on_cube()).collect()
}

impl Faces {
    fn update(&mut self, context: &egui::Context, images: &[RgbImage]) {
        if self.images != images {
            let upload = |image: &RgbImage| widgets::upload(context, image);
            *self = Self { images: images.to_vec(), textures: images.iter().map(upload).collect() };
        }
    }

    /// `find_room` gives a place of 4 by 3. It is not asked if no lookup lands on the cube.
    pub fn draw_unfolded(&mut self, painter: &Painter, figure: &Figure, find_room: impl FnOnce() -> Rect) {
        let places = places_on_the_cube(figure);
        if places.is_empty() || figure.sky.is_empty() {
            return;
        }
        self.update(painter.ctx(), figure.sky);
        let whole = find_room();
        let side = whole.width() / 4.0;
        let cell = |face: usize| {
            let (column, row) = CROSS_CELLS[face];
            Rect::from_min_size(whole.min + vec2(column as f32, row as f32) * side, Vec2::splat(side))
        };
        for (face, texture) in self.textures.iter().enumerate() {
            let (cell, font) = (cell(face), FontId::monospace(11.0));
            painter.image(texture.id(), cell, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
            painter.rect_stroke(cell, 0, Stroke::new(1.0, Color32::BLACK), egui::StrokeKind::Middle);
            painter.rect_filled(Rect::from_min_size(cell.min, vec2(18.0, 13.0)), 0, Color32::from_black_alpha(170));
            painter.text(cell.min + vec2(2.0, 0.0), Align2::LEFT_TOP, TARGETS[face], font, Color32::WHITE);
        }
        for (face, place) in places {
            ring(painter, cell(face).lerp_inside(Vec2::from(place)), REFLECTION);
        }
    }

    pub fn draw_in_corner(&mut self, painter: &Painter, scene: Rect, figure: &Figure) {
        self.draw_unfolded(painter, figure, || {
            let size = vec2(4.0, 3.0) * scene.size().min_elem() * 0.085;
            let room = Align2::RIGHT_BOTTOM.align_size_within_rect(size, scene.shrink(10.0));
            painter.rect_filled(room.expand(4.0), 4, Color32::from_black_alpha(190));
            room
        });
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
