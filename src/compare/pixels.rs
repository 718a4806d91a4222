//! Measures how two pictures of one size differ.

use image::{Rgb, RgbImage};
use nv_flip::{FlipImageFloat, FlipImageRgb8};
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Difference {
    pub pixels: u64,
    pub largest_step: u8,
    /// The sum of every pixel's step.
    pub total: u64,
}

/// The largest difference in any one channel.
pub fn step(a: &Rgb<u8>, b: &Rgb<u8>) -> u8 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))
}

impl Difference {
    pub fn between(a: &RgbImage, b: &RgbImage) -> Self {
        assert_eq!(a.dimensions(), b.dimensions());
        if a.as_raw() == b.as_raw() {
            return Self::default();
        }
        let mut sum = Self::default();
        for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
            let step = step(&Rgb(*a), &Rgb(*b));
            sum.pixels += u64::from(step > 0);
            sum.largest_step = sum.largest_step.max(step);
            sum.total += u64::from(step);
        }
        sum
    }
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Flip {
    pub mean: f32,
    pub max: f32,
}

/// NVIDIA's perceptual difference, and its value at each pixel.
pub fn flip(actual: &RgbImage, expected: &RgbImage) -> (Flip, Vec<f32>) {
    if actual == expected {
        return (Flip::default(), vec![0.0; expected.pixels().len()]);
    }
    let [reference, test] =
        [expected, actual].map(|image| FlipImageRgb8::with_data(image.width(), image.height(), image));
    let errors = nv_flip::flip(reference, test, nv_flip::DEFAULT_PIXELS_PER_DEGREE).to_vec();
    let mean = errors.iter().map(|&error| f64::from(error)).sum::<f64>() / errors.len() as f64;
    (Flip { mean: mean as f32, max: errors.iter().copied().fold(0.0, f32::max) }, errors)
}

pub fn heat_map(errors: &[f32], (width, height): (u32, u32)) -> RgbImage {
    let colours = FlipImageFloat::with_data(width, height, errors).apply_color_lut(&nv_flip::magma_lut()).to_vec();
    RgbImage::from_raw(width, height, colours).expect("one colour a pixel")
}
