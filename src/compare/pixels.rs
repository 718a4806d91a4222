//! Measures how two pictures of one size differ.

use image::{Rgb, RgbImage};

/// Pixels are taken in runs of this many bytes, which the compiler turns into SIMD instructions.
const RUN: usize = 64 * 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Difference {
    pub pixels: u64,
    pub largest_step: u8,
    /// The sum of every pixel's step.
    pub total: u64,
}

/// The largest difference in any one channel.
#[inline]
pub fn step(a: &Rgb<u8>, b: &Rgb<u8>) -> u8 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))
}

impl Difference {
    pub fn between(a: &RgbImage, b: &RgbImage) -> Self {
        assert_eq!(a.dimensions(), b.dimensions());
        let is_red: [u8; RUN] = std::array::from_fn(|index| u8::from(index % 3 == 0));
        let mut sum = Self::default();
        for (a, b) in a.chunks(RUN).zip(b.chunks(RUN)).filter(|(a, b)| a != b) {
            let mut gaps = [0; RUN + 2];
            for (gap, (a, b)) in gaps.iter_mut().zip(a.iter().zip(b)) {
                *gap = a.abs_diff(*b);
            }
            // Each pixel's step stands in the place of its red, and the other places hold 0.
            let mut steps = is_red;
            for at in 0..RUN {
                steps[at] *= gaps[at].max(gaps[at + 1]).max(gaps[at + 2]);
            }
            sum.pixels += u64::from(steps.iter().fold(0_u8, |count, &step| count.wrapping_add(step.min(1))));
            sum.total += u64::from(steps.iter().fold(0_u16, |total, &step| total.wrapping_add(step.into())));
            sum.largest_step = steps.into_iter().fold(sum.largest_step, u8::max);
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sums_are_those_of_each_pixels_step() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..50 {
            let (width, height) = (random.u32(1..90), random.u32(1..9));
            let mut picture =
                || RgbImage::from_fn(width, height, |_, _| Rgb([0; 3].map(|_| random.u8(..4) / 3 * random.u8(..))));
            let (a, b) = (picture(), picture());
            let steps: Vec<u8> = a.pixels().zip(b.pixels()).map(|(a, b)| step(a, b)).collect();
            let expected = Difference {
                pixels: steps.iter().filter(|&&step| step > 0).count() as u64,
                largest_step: *steps.iter().max().unwrap(),
                total: steps.iter().copied().map(u64::from).sum(),
            };
            assert_eq!(Difference::between(&a, &b), expected);
        }
    }
}
