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
        let (a, b) = (&actual[(x, y)], &expected[(x, y)]);
        let [around_actual, around_expected] = [actual, expected].map(|image| Neighbourhood::of(image, x, y, 1));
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
    let (width, height) = expected.dimensions();
    let (across, row_length) = (width.div_ceil(TILE) as usize, width as usize * 3);
    let mut tiles = vec![Tile::default(); across * height.div_ceil(TILE) as usize];
    for (y, (actual_row, expected_row)) in (0..).zip(actual.chunks(row_length).zip(expected.chunks(row_length))) {
        let runs = actual_row.chunks(TILE as usize * 3).zip(expected_row.chunks(TILE as usize * 3));
        for (column, (a, b)) in runs.enumerate().filter(|(_, (a, b))| a != b) {
            let tile = &mut tiles[(y / TILE) as usize * across + column];
            for (x, (a, b)) in (column as u32 * TILE..).zip(a.as_chunks::<3>().0.iter().zip(b.as_chunks::<3>().0)) {
                for channel in 0..3 {
                    tile.shift[channel] += i32::from(a[channel]) - i32::from(b[channel]);
                }
                // Once a tile has failed, its other pixels need no closer look.
                let is_open = !tile.is_glaring && tile.strays <= MAX_STRAYS_IN_TILE;
                if i32::from(step(&Rgb(*a), &Rgb(*b))) > FLAT_TOLERANCE && is_open {
                    tile.weigh(actual, expected, x, y);
                }
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::pixels::{Difference, flip};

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
