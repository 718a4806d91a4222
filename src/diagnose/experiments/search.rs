//! The experiment behind every cause: which few changes turn the actual picture into the reference's?

use anyhow::Result;
use image::RgbImage;

use crate::compare::pixels::{Difference, step};
use crate::diagnose::finding::Finding;
use crate::replay::FrameCapture;
use crate::replay::redraw::Redrawer;
use crate::replay::state::Switch;
use crate::system::interrupt;

/// In pixels. Drivers place a vertex to the nearest 256th.
const TREMOR: f32 = 1.0 / 64.0;

/// A picture to reach.
pub struct Goal {
    capture: FrameCapture,
    pub picture: RgbImage,
    /// The same, shaken by `TREMOR` in each direction. Drawn when first needed.
    shaken: Vec<RgbImage>,
}

impl Goal {
    pub fn new(redrawer: &mut Redrawer, capture: FrameCapture) -> Result<Self> {
        Ok(Self { picture: redrawer.picture(&capture)?, capture, shaken: Vec::new() })
    }

    pub fn is_met_by(&mut self, redrawer: &mut Redrawer, capture: &FrameCapture) -> Result<bool> {
        interrupt::check()?;
        let picture = redrawer.picture(capture)?;
        self.is_noise(redrawer, &picture)
    }

    /// Whether a picture differs from the goal only as floating-point rounding would: in few
    /// pixels, and by more than 1 only where the goal itself is on a knife's edge.
    pub fn is_noise(&mut self, redrawer: &mut Redrawer, picture: &RgbImage) -> Result<bool> {
        if *picture == self.picture {
            return Ok(true);
        }
        let goal = &self.picture;
        if Difference::between(picture, goal).pixels > picture.pixels().len() as u64 / 100 {
            return Ok(false);
        }
        let moved = picture.enumerate_pixels().map(|(x, y, pixel)| (x, y, step(pixel, &goal[(x, y)])));
        let moved: Vec<(u32, u32, u8)> = moved.filter(|&(.., step)| step > 1).collect();
        if !moved.is_empty() && self.shaken.is_empty() {
            for (right, up) in [(1., 0.), (1., 1.), (0., 1.), (-1., 1.), (-1., 0.), (-1., -1.), (0., -1.), (1., -1.)] {
                let mut shaken = self.capture.clone();
                for draw in &mut shaken.draws {
                    draw.state[Switch::Viewport][0] += right * TREMOR;
                    draw.state[Switch::Viewport][1] += up * TREMOR;
                }
                self.shaken.push(redrawer.picture(&shaken)?);
            }
        }
        Ok(moved.into_iter().all(|(x, y, moved_by)| {
            let reach = self.shaken.iter().map(|shaken| step(&shaken[(x, y)], &goal[(x, y)])).fold(0, u8::max);
            u32::from(moved_by) <= 2 * u32::from(reach) + 1
        }))
    }
}

/// A change, and what is wrong if it turns out to be needed.
pub struct Fix<'a, T> {
    pub findings: Vec<Finding>,
    change: Box<dyn Fn(&mut T) + 'a>,
}

impl<'a, T> Fix<'a, T> {
    pub fn new(findings: impl IntoIterator<Item = Finding>, change: impl Fn(&mut T) + 'a) -> Self {
        Self { findings: findings.into_iter().collect(), change: Box::new(change) }
    }
}

pub fn with_fixes<T: Clone>(start: &T, fixes: &[Fix<T>], chosen: &[usize]) -> T {
    let mut changed = start.clone();
    for &index in chosen {
        (fixes[index].change)(&mut changed);
    }
    changed
}

/// The indices of as few fixes as will do, in order, preferring the earlier ones. A difference that is only
/// another style is never among them, and no mistake is left out. `None` if not even all of them will do.
pub fn fewest<T: Clone>(
    start: &T,
    fixes: &[Fix<T>],
    mut is_right: impl FnMut(&T) -> Result<bool>,
) -> Result<Option<Vec<usize>>> {
    let mut will_do = |chosen: &[usize]| is_right(&with_fixes(start, fixes, chosen));
    let count = fixes.len();
    // All the fixes together may undo a style, so small sets come first.
    let singles = (0..count).map(|index| vec![index]);
    let pairs = (0..count).flat_map(|second| (0..second).map(move |first| vec![first, second]));
    for chosen in [Vec::new()].into_iter().chain(singles).chain(pairs.take(120)) {
        if will_do(&chosen)? {
            return Ok(Some(chosen));
        }
    }
    let mut chosen: Vec<usize> = (0..count).collect();
    if !will_do(&chosen)? {
        return Ok(None);
    }
    // Two choices may be right together and wrong apart, so pairs are left out too.
    let pairs = (0..count).flat_map(|second| (0..second).map(move |first| [first, second]));
    for left_out in (0..count).rev().map(|index| [index; 2]).chain(pairs) {
        let fewer: Vec<usize> = chosen.iter().copied().filter(|index| !left_out.contains(index)).collect();
        if left_out.iter().all(|index| chosen.contains(index)) && will_do(&fewer)? {
            chosen = fewer;
        }
    }
    Ok(Some(chosen))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mistake_is_found_and_no_style() {
        let fixes: Vec<Fix<u32>> =
            (0..7).map(|bit| Fix::new([], move |wrong: &mut u32| *wrong &= !(1 << bit))).collect();
        // Bit 0 is harmless, bits 1 and 2 are right together, and the rest are mistakes.
        let is_right = |wrong: &u32| Ok(wrong >> 3 == 0 && (wrong >> 1 & 1) == (wrong >> 2 & 1));
        assert_eq!(fewest(&0b000_0111, &fixes, is_right).unwrap(), Some(vec![]));
        assert_eq!(fewest(&0b010_0111, &fixes, is_right).unwrap(), Some(vec![5]));
        assert_eq!(fewest(&0b101_1111, &fixes, is_right).unwrap(), Some(vec![3, 4, 6]));
        assert_eq!(fewest(&0b1000_0000, &fixes, is_right).unwrap(), None);
    }
}
