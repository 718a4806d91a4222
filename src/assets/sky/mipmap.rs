//! Resizing and mipmaps with the arithmetic of the book's SOIL2. `glGenerateMipmap` rounds
//! differently, and changes a ninth of the picture's pixels.

use image::{Rgb, RgbImage};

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
                for (total, value) in sum.iter_mut().zip(face[(column, row)].0) {
                    *total += f32::from(value) * x_weight * y_weight;
                }
            }
        }
        Rgb(sum.map(|total| total as u8))
    })
}

/// Every level's texel is the rounded mean of its square of level 0, so sums are carried unrounded.
pub fn levels(base: RgbImage) -> Vec<RgbImage> {
    let mut side = base.width() as usize;
    let mut levels = vec![base];
    let mut sums: Vec<u64> = Vec::new();
    while side > 1 {
        sums = if levels.len() == 1 { sum_squares(&levels[0], side) } else { sum_squares(&sums, side) };
        side /= 2;
        let shift = 2 * levels.len();
        let means = sums.iter().map(|sum| ((sum + (1 << (shift - 1))) >> shift) as u8).collect();
        levels.push(RgbImage::from_raw(side as u32, side as u32, means).expect("three sums a texel"));
    }
    levels
}

fn sum_squares<T: Copy + Into<u64>>(texels: &[T], side: usize) -> Vec<u64> {
    let mut sums = Vec::with_capacity(texels.len() / 4);
    for two_rows in texels.chunks_exact(side * 6) {
        let (upper, lower) = two_rows.split_at(side * 3);
        for (a, b) in upper.as_chunks::<6>().0.iter().zip(lower.as_chunks::<6>().0) {
            sums.extend([0, 1, 2].map(|c| a[c].into() + a[c + 3].into() + b[c].into() + b[c + 3].into()));
        }
    }
    sums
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
