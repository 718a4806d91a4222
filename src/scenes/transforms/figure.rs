//! Draws a chain for the back of a room: as large as it fits, in thick lines, with a colour and a number for each stage.

use std::ops::Range;

use gl::types::GLenum;
use nalgebra_glm::{self as glm, Mat4, Vec2, Vec3};

use super::playback::{self, Playback};
use super::{CORNERS, PEAK, TRIANGLE, TransformsSettings, UNIT_LINE, WHITE, badges, draw};
use crate::program::Program;
use crate::scenes::Badge;
use crate::scenes::layout::{self, Column, Margins};
use crate::scenes::view::Orbit;

const AMBER: [f32; 3] = [1.0, 0.75, 0.2];
const GHOSTS: [[f32; 3]; 6] =
    [[0.35, 0.7, 1.0], [1.0, 0.45, 0.75], [0.55, 0.9, 0.3], [0.7, 0.55, 1.0], [1.0, 0.55, 0.35], [0.2, 0.9, 0.8]];

pub struct Figure<'a> {
    program: &'a Program,
    settings: &'a TransformsSettings,
    /// The corners of the shape that is drawn.
    corners: &'static [[f32; 3]],
    /// How far from the origin the chain goes.
    reach: f32,
    pub view: Mat4,
    pub projection: Mat4,
    /// In pixels.
    size: Vec2,
    line_width: f32,
    badge_radius: f32,
}

impl<'a> Figure<'a> {
    /// All columns have the size of `column` and the same camera, so that they can be compared.
    pub fn new(
        program: &'a Program,
        settings: &'a TransformsSettings,
        orbit: &Orbit,
        column: Column,
        margins: Margins,
    ) -> Self {
        let is_3d = playback::is_3d(settings);
        let corners = if is_3d { &CORNERS[..] } else { &CORNERS[..3] };
        let points = points_passed(settings, corners);
        let reach = points.iter().map(Vec3::norm).fold(0.0, f32::max);
        // Unlike the lecture's canvas, these keep a square square.
        let (view, projection) = if is_3d {
            let view = Orbit { zoom: 1.0, ..*orbit }.look_from(glm::vec3(1.5, 1.3, 3.0) * reach);
            (view, glm::perspective(column.aspect(), 0.6, 0.05 * reach, 50.0 * reach))
        } else {
            (Mat4::identity(), glm::scaling(&glm::vec3(1.0 / column.aspect(), 1.0, 0.0)))
        };
        let (camera, badge_radius) = (projection * view, 0.6 * margins.line);
        let framing =
            layout::framing(points.iter().filter_map(|it| layout::project(&camera, it)), column, 1.5 * badge_radius);
        let projection = layout::magnification(orbit.zoom) * framing * projection;
        let (size, line_width) = (column.size(), margins.line / 6.0);
        Self { program, settings, corners, reach, view, projection, size, line_width, badge_radius }
    }

    pub fn draw(&self, playback: &Playback) {
        // x is red, y green and z blue, brighter on the positive side. In 2D they run right across.
        let length = if playback::is_3d(self.settings) { self.reach } else { 100.0 * self.reach };
        for axis in 0..3 {
            let colour = |brightness: f32| ((Vec3::ith(axis, 0.65) + Vec3::repeat(0.35)) * brightness).into();
            self.line(Vec3::zeros(), Vec3::ith(axis, -length), colour(0.35), 0.5);
            self.line(Vec3::zeros(), Vec3::ith(axis, length), colour(0.7), 0.5);
        }
        for stage in self.ghosts(playback) {
            self.shape(&playback.stages[stage], GHOSTS[stage % GHOSTS.len()], 0.7);
        }
        if let Some((point, direction)) = playback.rotation_axis() {
            self.line(point - direction * self.reach, point + direction * self.reach, AMBER, 0.7);
            for arm in [0, 1, 2].map(|axis| Vec3::ith(axis, 0.04 * self.reach)) {
                self.line(point - arm, point + arm, AMBER, 1.0);
            }
        }
        self.shape(&playback.matrix_now(), WHITE, 1.0);
    }

    /// All stages are given places, so that no number moves when a later stage appears.
    pub fn badges(&self, playback: &Playback, column: Column) -> Vec<Badge> {
        let on_screen = |stage: &Mat4| {
            let matrix = self.projection * self.view * stage;
            let places = self.corners.iter().filter_map(|&corner| layout::project(&matrix, &corner.into()));
            places.map(|place| place.add_scalar(1.0).component_mul(&self.size) / 2.0).collect()
        };
        let stages: Vec<badges::Corners> = playback.stages.iter().map(on_screen).collect();
        let mut shown = Vec::new();
        for (number, place) in badges::place(&stages, self.badge_radius, self.size).into_iter().enumerate() {
            let is_now = number as f32 == playback.position();
            if let Some((centre, corner)) = place.filter(|_| is_now || self.ghosts(playback).contains(&number)) {
                shown.push(Badge {
                    number,
                    centre: column.corner() + centre,
                    radius: self.badge_radius,
                    points_at: column.corner() + corner,
                    colour: if is_now { WHITE } else { GHOSTS[number % GHOSTS.len()] },
                });
            }
        }
        shown
    }

    /// The stages that have been left behind.
    fn ghosts(&self, playback: &Playback) -> Range<usize> {
        if self.settings.ghosts { 0..playback.position().ceil() as usize } else { 0..0 }
    }

    fn line(&self, from: Vec3, to: Vec3, colour: [f32; 3], weight: f32) {
        let mut onto = glm::translation(&from);
        onto.set_column(0, &(to - from).push(0.0));
        self.stroke(gl::LINES, UNIT_LINE, &onto, colour, weight);
    }

    fn shape(&self, model: &Mat4, colour: [f32; 3], weight: f32) {
        self.stroke(gl::LINE_LOOP, TRIANGLE, model, colour, weight);
        if self.corners.len() > 3 {
            self.stroke(gl::LINES, PEAK, model, colour, weight);
        }
    }

    /// A Mac draws no wide lines, so a thick one is several thin ones, each moved by a pixel.
    fn stroke(&self, mode: GLenum, vertices: Range<i32>, model: &Mat4, colour: [f32; 3], weight: f32) {
        let width = (self.line_width * weight).round().max(1.0) as i32;
        for pixels in -width / 2..width - width / 2 {
            for axis in 0..2 {
                let nudge = glm::translation(&Vec3::ith(axis, 2.0 * pixels as f32 / self.size[axis]));
                self.program.send_matrix("projection", &(nudge * self.projection));
                draw(self.program, mode, vertices.clone(), &(self.view * model), colour);
            }
        }
    }
}

/// Everywhere that the figure goes, whether or not it is unfolded, so that the camera stays still while it plays.
fn points_passed(settings: &TransformsSettings, corners: &[[f32; 3]]) -> Vec<Vec3> {
    let mut points: Vec<Vec3> = settings.chain.iter().filter_map(|step| Some(step.axis()?.0)).collect();
    for unfold in [false, true] {
        for playback in Playback::columns(&TransformsSettings { unfold, ..settings.clone() }, 1) {
            for matrix in playback.path() {
                points.extend(corners.iter().map(|&corner| (matrix * Vec3::from(corner).push(1.0)).xyz()));
            }
        }
    }
    // Many large scales in a row overflow.
    points.retain(|point| point.norm() < 1e6);
    points
}
