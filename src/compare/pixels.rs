//! Measures how two pictures of one size differ, and whether rounding accounts for it. No GL here.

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
    (0..3).map(|channel| a[channel].abs_diff(b[channel])).fold(0, u8::max)
}

impl Difference {
    pub fn between(a: &RgbImage, b: &RgbImage) -> Self {
        assert_eq!(a.dimensions(), b.dimensions());
        if a.as_raw() == b.as_raw() {
            return Self::default();
        }
        a.pixels().zip(b.pixels()).map(|(a, b)| step(a, b)).fold(Self::default(), |sum, step| Self {
            pixels: sum.pixels + u64::from(step > 0),
            largest_step: sum.largest_step.max(step),
            total: sum.total + u64::from(step),
        })
    }
}

/// Decoders and texture filters disagree by this much anywhere.
const FLAT_TOLERANCE: i32 = 3;
const TILE: u32 = 16;
const MAX_STRAYS_IN_TILE: u32 = 8;
const MAX_TILE_SHIFT: f32 = 5.0;
const MAX_PICTURE_SHIFT: f32 = 0.6;
const MAX_ROUGH_SHARE: f32 = 0.01;

/// Where two pictures differ by more than two drivers or decoders do.
#[derive(Debug, PartialEq)]
pub enum Excess {
    /// The middle of the worst tile, and how many tiles fail.
    Around { x: u32, y: u32, tiles: usize },
    /// The mean of one channel, theirs less ours.
    Shift(f32),
    /// The share of pixels that differ by more than their surroundings' contrast explains.
    Widespread(f32),
}

/// The rule for "equivalent", which docs/diff.md states. It goes by tiles, so that a small defect
/// cannot hide in a mean.
pub fn beyond_rounding(actual: &RgbImage, expected: &RgbImage) -> Option<Excess> {
    let (width, height) = expected.dimensions();
    let (mut picture_shift, mut rough) = ([0_i64; 3], 0_u64);
    let mut failing = Vec::new();
    for (left, top) in (0..height)
        .step_by(TILE as usize)
        .flat_map(|top| (0..width).step_by(TILE as usize).map(move |left| (left, top)))
    {
        let (mut shift, mut strays, mut glaring) = ([0_i32; 3], 0, false);
        for (x, y) in (top..height.min(top + TILE)).flat_map(|y| (left..width.min(left + TILE)).map(move |x| (x, y))) {
            let (a, b) = (&actual[(x, y)], &expected[(x, y)]);
            (0..3).for_each(|channel| shift[channel] += i32::from(a[channel]) - i32::from(b[channel]));
            let step = i32::from(step(a, b));
            if step > FLAT_TOLERANCE {
                let [around_actual, around_expected] =
                    [actual, expected].map(|image| Neighbourhood::of(image, x, y, 1));
                let outside = around_expected.misses(a).max(around_actual.misses(b));
                // Drivers choose mip levels differently, which shows wherever there is detail nearby.
                let detail = Neighbourhood::of(expected, x, y, 2).contrast();
                strays += u32::from(outside > FLAT_TOLERANCE + detail / 2);
                glaring |= outside > 32 + detail;
                rough += u64::from(step > FLAT_TOLERANCE + around_expected.contrast() / 4);
            }
        }
        (0..3).for_each(|channel| picture_shift[channel] += i64::from(shift[channel]));
        let tile_shift = shift.map(i32::abs).into_iter().fold(0, i32::max) as f32 / (TILE * TILE) as f32;
        if glaring || strays > MAX_STRAYS_IN_TILE || tile_shift > MAX_TILE_SHIFT {
            failing.push((
                strays as f32 + tile_shift,
                (left + TILE / 2).min(width - 1),
                (top + TILE / 2).min(height - 1),
            ));
        }
    }
    if let Some(&(_, x, y)) = failing.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
        return Some(Excess::Around { x, y, tiles: failing.len() });
    }
    let count = width as f32 * height as f32;
    let shift = picture_shift.into_iter().max_by_key(|sum| sum.abs()).unwrap_or(0) as f32 / count;
    let rough = rough as f32 / count;
    (shift.abs() > MAX_PICTURE_SHIFT)
        .then_some(Excess::Shift(shift))
        .or((rough > MAX_ROUGH_SHARE).then_some(Excess::Widespread(rough)))
}

/// Each channel's range over a pixel and those around it.
struct Neighbourhood([(i32, i32); 3]);

impl Neighbourhood {
    fn of(image: &RgbImage, x: u32, y: u32, reach: u32) -> Self {
        let mut ranges = [(255, 0); 3];
        for row in y.saturating_sub(reach)..image.height().min(y + reach + 1) {
            for column in x.saturating_sub(reach)..image.width().min(x + reach + 1) {
                for ((low, high), value) in ranges.iter_mut().zip(image[(column, row)].0.map(i32::from)) {
                    (*low, *high) = (value.min(*low), value.max(*high));
                }
            }
        }
        Self(ranges)
    }

    fn contrast(&self) -> i32 {
        self.0.iter().map(|(low, high)| high - low).fold(0, i32::max)
    }

    /// How far the colour lies outside these ranges.
    fn misses(&self, colour: &Rgb<u8>) -> i32 {
        self.0
            .iter()
            .zip(colour.0.map(i32::from))
            .map(|((low, high), value)| (low - value).max(value - high))
            .fold(0, i32::max)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn scene(edge: u32) -> RgbImage {
        RgbImage::from_fn(
            256,
            256,
            |x, y| if x > edge { Rgb([220, 40, 40]) } else { Rgb([10, 20 + (y / 2) as u8, 90]) },
        )
    }

    #[test]
    fn noise_and_stray_edge_pixels_are_rounding() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut actual = scene(100);
        actual.iter_mut().for_each(|value| *value = value.saturating_add_signed(random.i8(-2..=2)));
        actual[(100, 70)] = Rgb([220, 40, 40]);
        assert_eq!(beyond_rounding(&actual, &scene(100)), None);
    }

    #[test]
    fn a_small_defect_does_not_hide_in_the_mean() {
        for (side, added) in [(1, 200), (3, 20), (20, 8)] {
            let mut actual = scene(100);
            (0..side * side).for_each(|i| actual[(34 + i % side, 50 + i / side)][0] += added);
            assert!(
                matches!(beyond_rounding(&actual, &scene(100)), Some(Excess::Around { x: 40, y: 56, .. })),
                "{side}"
            );
            assert!(flip(&actual, &scene(100)).0.mean < 0.01);
        }
    }

    #[test]
    fn a_moved_edge_and_a_slight_tint_are_not_rounding() {
        assert!(beyond_rounding(&scene(101), &scene(100)).is_some());
        let mut tinted = scene(100);
        tinted.pixels_mut().for_each(|pixel| pixel[2] += 1);
        assert_eq!(beyond_rounding(&tinted, &scene(100)), Some(Excess::Shift(1.0)));
        assert_eq!(
            Difference::between(&tinted, &scene(100)),
            Difference { pixels: 65536, largest_step: 1, total: 65536 }
        );
    }
}
