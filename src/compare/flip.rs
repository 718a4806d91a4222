//! FLIP, NVIDIA's perceptual difference.

use std::ops::Range;

use image::RgbImage;
use nv_flip::{FlipImageFloat, FlipImageRgb8};
use rayon::prelude::*;
use serde::Serialize;

use crate::assets::picture;

/// The radius of FLIP's widest filter. The error is 0 where no pixel differs within it.
const REACH: u32 = 10;
/// The picture is measured in bands of this many rows, each on any core.
const BAND: u32 = 100;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Flip {
    pub mean: f32,
    pub max: f32,
}

/// With its value at each pixel.
pub fn flip(actual: &RgbImage, expected: &RgbImage) -> (Flip, Vec<f32>) {
    let (width, height) = expected.dimensions();
    let mut errors = vec![0.0; expected.pixels().len()];
    errors.par_chunks_mut((width * BAND) as usize).enumerate().for_each(|(index, band)| {
        let top = index as u32 * BAND;
        let rows = with_reach(&(top..top + BAND), height);
        let Some(differing) = differing_columns(actual, expected, &rows) else { return };
        let wanted = with_reach(&differing, width);
        let columns = with_reach(&wanted, width);
        let measured = errors_within(actual, expected, &columns, &rows);
        let measured_rows = measured.chunks(columns.len()).skip((top - rows.start) as usize);
        for (row, measured) in band.chunks_mut(width as usize).zip(measured_rows) {
            let measured = &measured[(wanted.start - columns.start) as usize..][..wanted.len()];
            row[wanted.start as usize..wanted.end as usize].copy_from_slice(measured);
        }
    });
    let mean = errors.iter().map(|&error| f64::from(error)).sum::<f64>() / errors.len() as f64;
    (Flip { mean: mean as f32, max: errors.iter().copied().fold(0.0, f32::max) }, errors)
}

fn with_reach(range: &Range<u32>, limit: u32) -> Range<u32> {
    range.start.saturating_sub(REACH)..limit.min(range.end + REACH)
}

fn differing_columns(actual: &RgbImage, expected: &RgbImage, rows: &Range<u32>) -> Option<Range<u32>> {
    let differs = |&x: &u32| rows.clone().any(|y| actual[(x, y)] != expected[(x, y)]);
    let (first, last) = ((0..actual.width()).find(differs)?, (0..actual.width()).rfind(differs)?);
    Some(first..last + 1)
}

fn errors_within(actual: &RgbImage, expected: &RgbImage, columns: &Range<u32>, rows: &Range<u32>) -> Vec<f32> {
    let (width, height) = (columns.len() as u32, rows.len() as u32);
    let [reference, test] = [expected, actual].map(|image| {
        let part = picture::crop(image, (columns.start, rows.start), (width, height));
        FlipImageRgb8::with_data(width, height, &part)
    });
    nv_flip::flip(reference, test, nv_flip::DEFAULT_PIXELS_PER_DEGREE).to_vec()
}

pub fn heat_map(errors: &[f32], (width, height): (u32, u32)) -> RgbImage {
    let colours = FlipImageFloat::with_data(width, height, errors).apply_color_lut(&nv_flip::magma_lut()).to_vec();
    RgbImage::from_raw(width, height, colours).expect("one colour a pixel")
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    #[test]
    fn the_bands_give_exactly_what_the_whole_picture_does() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..12 {
            let (width, height) = (random.u32(1..90), random.u32(1..3 * BAND));
            let expected = RgbImage::from_fn(width, height, |_, _| Rgb([0; 3].map(|_| random.u8(..))));
            let mut actual = expected.clone();
            for y in [0, BAND - REACH, BAND + REACH - 1, random.u32(..height)].into_iter().filter(|&y| y < height) {
                actual[(random.u32(..width), y)][1] ^= 128;
            }
            assert_eq!(flip(&actual, &expected).1, errors_within(&actual, &expected, &(0..width), &(0..height)));
        }
    }
}
