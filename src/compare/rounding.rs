//! The one rule for "equivalent", which docs/diff.md states.

use image::{Rgb, RgbImage};

use super::pixels::step;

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
    /// The mean of one channel, actual less expected.
    Shift(f32),
    /// The share of pixels that differ by more than their surroundings' contrast explains.
    Widespread(f32),
}

/// What the pixels of one tile add up to.
#[derive(Clone, Default)]
struct Tile {
    shift: [i32; 3],
    strays: u32,
    is_glaring: bool,
    rough: u32,
}

impl Tile {
    /// For a pixel that differs by more than `FLAT_TOLERANCE`.
    fn weigh(&mut self, actual: &RgbImage, expected: &RgbImage, x: u32, y: u32) {
        // Once a tile has failed, its other pixels need no closer look.
        if self.is_glaring || self.strays > MAX_STRAYS_IN_TILE {
            return;
        }
        let (a, b) = (&actual[(x, y)], &expected[(x, y)]);
        let around_actual = Neighbourhood::of(actual, x, y, 1);
        let around_expected = Neighbourhood::of(expected, x, y, 1);
        let outside = around_expected.misses(a).max(around_actual.misses(b));
        // Drivers choose mip levels differently, which shows wherever there is detail nearby.
        let detail = Neighbourhood::of(expected, x, y, 2).contrast();
        self.strays += u32::from(outside > FLAT_TOLERANCE + detail / 2);
        self.is_glaring |= outside > 32 + detail;
        self.rough += u32::from(i32::from(step(a, b)) > FLAT_TOLERANCE + around_expected.contrast() / 4);
    }

    fn largest_shift(&self) -> f32 {
        self.shift.map(i32::abs).into_iter().fold(0, i32::max) as f32 / (TILE * TILE) as f32
    }

    fn fails(&self) -> bool {
        self.is_glaring || self.strays > MAX_STRAYS_IN_TILE || self.largest_shift() > MAX_TILE_SHIFT
    }
}

/// Row by row.
fn tiles(actual: &RgbImage, expected: &RgbImage) -> Vec<Tile> {
    (0..expected.height()).step_by(TILE as usize).flat_map(|top| row_of_tiles(actual, expected, top)).collect()
}

fn row_of_tiles(actual: &RgbImage, expected: &RgbImage, top: u32) -> Vec<Tile> {
    const RUN: usize = TILE as usize * 3;
    let row_length = expected.width() as usize * 3;
    let mut tiles = vec![Tile::default(); row_length.div_ceil(RUN)];
    // For each channel of each column. The loops over whole rows become SIMD instructions.
    let (mut shifts, mut gaps) = (vec![0_i16; row_length], vec![0_u8; row_length]);
    for y in top..expected.height().min(top + TILE) {
        let [actual_row, expected_row] =
            [actual, expected].map(|image| &image.as_raw()[y as usize * row_length..][..row_length]);
        for ((shift, gap), (&a, &b)) in shifts.iter_mut().zip(&mut gaps).zip(actual_row.iter().zip(expected_row)) {
            (*shift, *gap) = (shift.wrapping_add(i16::from(a) - i16::from(b)), a.abs_diff(b));
        }
        let is_notable = |gaps: &[u8]| i32::from(gaps.iter().copied().fold(0, u8::max)) > FLAT_TOLERANCE;
        for (column, (tile, run)) in tiles.iter_mut().zip(gaps.chunks(RUN)).enumerate() {
            if is_notable(run) {
                for (x, _) in (column as u32 * TILE..).zip(run.chunks(3)).filter(|(_, pixel)| is_notable(pixel)) {
                    tile.weigh(actual, expected, x, y);
                }
            }
        }
    }
    for (tile, run) in tiles.iter_mut().zip(shifts.chunks(RUN)) {
        tile.shift = [0, 1, 2].map(|channel| run.chunks(3).map(|pixel| i32::from(pixel[channel])).sum());
    }
    tiles
}

/// `None` if only rounding differs. It goes by tiles, so that a small defect cannot hide in a mean.
pub fn beyond_rounding(actual: &RgbImage, expected: &RgbImage) -> Option<Excess> {
    let ((width, height), tiles) = (expected.dimensions(), tiles(actual, expected));
    let failing: Vec<(u32, &Tile)> = (0..).zip(&tiles).filter(|(_, tile)| tile.fails()).collect();
    if let Some(&(index, _)) = failing.iter().max_by(|a, b| a.1.largest_shift().total_cmp(&b.1.largest_shift())) {
        let (column, row) = (index % width.div_ceil(TILE), index / width.div_ceil(TILE));
        let (x, y) = ((column * TILE + TILE / 2).min(width - 1), (row * TILE + TILE / 2).min(height - 1));
        return Some(Excess::Around { x, y, tiles: failing.len() });
    }
    let count = width as f32 * height as f32;
    let shifts = (0..3).map(|channel| tiles.iter().map(|tile| i64::from(tile.shift[channel])).sum::<i64>());
    let shift = shifts.max_by_key(|sum| sum.abs()).unwrap_or(0) as f32 / count;
    let rough = tiles.iter().map(|tile| tile.rough).sum::<u32>() as f32 / count;
    if shift.abs() > MAX_PICTURE_SHIFT {
        return Some(Excess::Shift(shift));
    }
    (rough > MAX_ROUGH_SHARE).then_some(Excess::Widespread(rough))
}

/// Each channel's range over a pixel and those around it.
struct Neighbourhood([(i32, i32); 3]);

impl Neighbourhood {
    fn of(image: &RgbImage, x: u32, y: u32, reach: u32) -> Self {
        let mut ranges = [(255, 0); 3];
        for row in y.saturating_sub(reach)..image.height().min(y + reach + 1) {
            for column in x.saturating_sub(reach)..image.width().min(x + reach + 1) {
                for ((low, high), &value) in ranges.iter_mut().zip(&image[(column, row)].0) {
                    (*low, *high) = (i32::from(value).min(*low), i32::from(value).max(*high));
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
            .zip(&colour.0)
            .map(|((low, high), &value)| (low - i32::from(value)).max(i32::from(value) - high))
            .fold(0, i32::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::flip::flip;
    use crate::compare::pixels::Difference;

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
