//! Whether an experiment has reached the reference's picture, to within floating-point rounding.

use anyhow::Result;
use image::RgbImage;

use crate::compare::pixels::{Difference, step};
use crate::replay::overrides::Override;
use crate::system::interrupt;

/// In pixels. Drivers place a vertex to the nearest 256th.
const TREMOR: f64 = 1.0 / 64.0;
const DIRECTIONS: [(f64, f64); 8] =
    [(1., 1.), (-1., -1.), (-1., 1.), (1., -1.), (1., 0.), (-1., 0.), (0., 1.), (0., -1.)];

/// 0 if the picture differs from `goal` only as rounding would make it: by more than 1 only in a few pixels that are on
/// a knife's edge. `draw` gives the picture, with an override for each of its draws if it is given one.
pub fn distance(goal: &RgbImage, mut draw: impl FnMut(Option<Override>) -> Result<RgbImage>) -> Result<u64> {
    interrupt::check()?;
    let picture = draw(None)?;
    if picture.dimensions() != goal.dimensions() {
        return Ok(u64::MAX);
    }
    let Difference { pixels, total, largest_step } = Difference::between(&picture, goal);
    let area = goal.pixels().len();
    // A whole face may have a colour that lies midway between two steps, but half of a picture will not.
    if pixels > area as u64 / 2 {
        return Ok(total);
    } else if largest_step <= 1 {
        return Ok(0);
    }
    let steps = picture.enumerate_pixels().map(|(x, y, pixel)| ((x, y), step(pixel, &goal[(x, y)])));
    let mut moved: Vec<((u32, u32), u8)> = steps.filter(|&(_, step)| step > 1).collect();
    let at_first = moved.len();
    if at_first > area / 100 {
        return Ok(total);
    }
    for (tried, (right, up)) in DIRECTIONS.into_iter().enumerate() {
        // Two opposite nudges move most pixels that are on an edge at all.
        if tried == 2 && moved.len() > 4 && moved.len() * 2 > at_first {
            break;
        }
        let nudged = draw(Some(Override::nudge((right * TREMOR, up * TREMOR))))?;
        moved.retain(|&(place, by)| u32::from(by) > 2 * u32::from(step(&nudged[place], &picture[place])) + 1);
        if moved.is_empty() {
            return Ok(0);
        }
    }
    Ok(total)
}
