//! Resizing and mipmaps with the arithmetic of the book's SOIL2. `glGenerateMipmap` rounds
//! differently, and changes a ninth of the picture's pixels.

use image::{Rgb, RgbImage};

/// The least power of two that every face fits in.
pub fn common_side(faces: &[RgbImage]) -> u32 {
    let longest = faces.iter().map(|face| face.width().max(face.height())).max();
    longest.unwrap_or(1).next_power_of_two()
}

/// Enlarges a face to `side` texels each way, bilinearly with the corners kept in place.
pub fn grow(face: RgbImage, side: u32) -> RgbImage {
    if face.dimensions() == (side, side) {
        return face;
    }
    let taps = |length: u32| -> Vec<(u32, u32, f32)> {
        let stride = (length as f32 - 1.0) / (side as f32 - 1.0);
        let tap = |output: u32| {
            let position = output as f32 * stride;
            let near = (position as u32).min(length.saturating_sub(2));
            (near, (near + 1).min(length - 1), position - near as f32)
        };
        (0..side).map(tap).collect()
    };
    let (columns, rows) = (taps(face.width()), taps(face.height()));
    RgbImage::from_fn(side, side, |x, y| {
        let ((left, right, across), (top, bottom, down)) = (columns[x as usize], rows[y as usize]);
        let mut sum = [0.5_f32; 3];
        for (row, y_weight) in [(top, 1.0 - down), (bottom, down)] {
            for (column, x_weight) in [(left, 1.0 - across), (right, across)] {
                let texel = face[(column, row)];
                for channel in 0..3 {
                    sum[channel] += f32::from(texel[channel]) * x_weight * y_weight;
                }
            }
        }
        Rgb([sum[0] as u8, sum[1] as u8, sum[2] as u8])
    })
}

/// Every level's texel is the rounded mean of its square of level 0, so sums are carried unrounded.
pub fn levels(base: RgbImage) -> Vec<RgbImage> {
    let side = base.width();
    let mut smaller: Vec<RgbImage> =
        (1..=side.ilog2()).map(|level| RgbImage::new(side >> level, side >> level)).collect();
    sum_row(&base, &mut smaller, 0);
    smaller.insert(0, base);
    smaller
}

/// Fills row `y` of the last of `levels`, and the rows that it covers in the others. Returns its
/// sums. Going row by row keeps them in the cache.
fn sum_row(base: &RgbImage, levels: &mut [RgbImage], y: usize) -> Vec<u64> {
    let shift = 2 * levels.len();
    let Some((level, larger)) = levels.split_last_mut() else { return Vec::new() };
    let length = level.width() as usize * 3;
    let sums = if larger.is_empty() {
        let (upper, lower) = base.as_raw()[4 * length * y..][..4 * length].split_at(2 * length);
        sum_squares(upper, lower)
    } else {
        sum_squares(&sum_row(base, larger, 2 * y), &sum_row(base, larger, 2 * y + 1))
    };
    for (mean, sum) in level.as_mut()[length * y..].iter_mut().zip(&sums) {
        *mean = ((sum + (1 << (shift - 1))) >> shift) as u8;
    }
    sums
}

fn sum_squares<T: Copy + Into<u64>>(upper: &[T], lower: &[T]) -> Vec<u64> {
    let mut sums = vec![[0; 3]; upper.len() / 6];
    let pairs = upper.as_chunks::<6>().0.iter().zip(lower.as_chunks::<6>().0);
    for (sum, (above, below)) in sums.iter_mut().zip(pairs) {
        let of = |channel: usize| {
            above[channel].into() + above[channel + 3].into() + below[channel].into() + below[channel + 3].into()
        };
        *sum = [of(0), of(1), of(2)];
    }
    sums.into_flattened()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_level_is_the_rounded_mean_of_level_zero() {
        let mut random = fastrand::Rng::with_seed(4);
        let base = RgbImage::from_fn(16, 16, |_, _| Rgb([random.u8(..), random.u8(..), 255]));
        for (level, image) in levels(base.clone()).iter().enumerate() {
            let span = 1 << level;
            for (x, y, texel) in image.enumerate_pixels() {
                let square = (0..span * span).map(|i| f64::from(base[(x * span + i % span, y * span + i / span)][0]));
                assert_eq!(f64::from(texel[0]), (square.sum::<f64>() / f64::from(span * span)).round());
                assert_eq!(texel[2], 255);
            }
        }
    }

    #[test]
    fn a_single_texel_grows_flat() {
        let grown = grow(RgbImage::from_pixel(1, 1, Rgb([9, 99, 199])), 8);
        assert_eq!(grown, RgbImage::from_pixel(8, 8, Rgb([9, 99, 199])));
    }
}
