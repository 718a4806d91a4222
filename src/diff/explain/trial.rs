//! One frame's two setups, and the experiments that can be run on them.

use image::RgbImage;
use nalgebra_glm as glm;

use super::aspects::Aspect;
use super::redraw::Redraw;
use super::setup::Setup;
use super::shading::Role;
use crate::diff::pixels::step;

/// In pixels. Drivers place a vertex to the nearest 256th.
const TREMOR: f32 = 1.0 / 64.0;

pub struct Trial<'a> {
    redraw: &'a mut Redraw,
    pub book: Setup,
    pub theirs: Setup,
    ours: &'a RgbImage,
    their_picture: RgbImage,
    /// The book's picture, shaken by `TREMOR` in each direction. Drawn when first needed.
    shaken: Vec<RgbImage>,
}

impl<'a> Trial<'a> {
    pub fn new(redraw: &'a mut Redraw, book: Setup, theirs: Setup, ours: &'a RgbImage) -> Self {
        let their_picture = redraw.picture(&theirs, ours.dimensions());
        Self { redraw, book, theirs, ours, their_picture, shaken: Vec::new() }
    }

    pub fn their_picture(&self) -> &RgbImage {
        &self.their_picture
    }

    pub fn draw(&mut self, setup: &Setup) -> RgbImage {
        self.redraw.picture(setup, self.ours.dimensions())
    }

    /// The book's setup, with this one aspect of theirs.
    pub fn book_with(&self, aspect: Aspect) -> Setup {
        let mut mixed = self.book.clone();
        aspect.copy(&self.theirs, &mut mixed);
        mixed
    }

    /// Whether putting this one aspect right changes their picture.
    pub fn matters_in_theirs(&mut self, aspect: Aspect) -> bool {
        let mut mixed = self.theirs.clone();
        aspect.copy(&self.book, &mut mixed);
        self.draw(&mixed) != self.their_picture
    }

    /// Whether a picture differs from the book's only as the same sums in another order would: in few
    /// pixels, and by more than 1 only where the book's own picture is on a knife's edge.
    pub fn is_noise(&mut self, picture: &RgbImage) -> bool {
        let ours = self.ours;
        let moved = || picture.enumerate_pixels().filter(|&(x, y, pixel)| *pixel != ours[(x, y)]);
        if moved().count() > ours.pixels().len() / 100 {
            return false;
        }
        moved().filter(|&(x, y, pixel)| step(pixel, &ours[(x, y)]) > 1).all(|(x, y, pixel)| {
            let reach = self.shaken().iter().map(|shaken| step(&shaken[(x, y)], &ours[(x, y)])).fold(0, u8::max);
            u32::from(step(pixel, &ours[(x, y)])) <= 2 * u32::from(reach) + 1
        })
    }

    fn shaken(&mut self) -> &[RgbImage] {
        let (width, height) = self.ours.dimensions();
        for (right, up) in
            [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)].into_iter().skip(self.shaken.len())
        {
            let shift = glm::vec3(right as f32 / width as f32, up as f32 / height as f32, 0.0) * 2.0 * TREMOR;
            let mut setup = self.book.clone();
            let matrices = setup.parts.iter_mut().flat_map(|part| &mut part.matrices);
            for (_, matrix) in matrices.filter(|(role, _)| matches!(role, Role::Projection | Role::Whole)) {
                *matrix = glm::translation(&shift) * *matrix;
            }
            let picture = self.draw(&setup);
            self.shaken.push(picture);
        }
        &self.shaken
    }
}
