//! Scales a picture onto edges that need not lie between whole pixels, as when a window is scaled with its frame.

use image::RgbImage;
use rayon::prelude::*;

use super::borders::Rect;

#[derive(Clone, Copy, PartialEq)]
pub enum Filter {
    Nearest,
    /// As a GPU does it: two taps, even when shrinking.
    Bilinear,
    Area,
    Triangle,
    Cubic,
    Lanczos,
}

impl Filter {
    pub const ALL: [Self; 6] = [Self::Triangle, Self::Cubic, Self::Lanczos, Self::Bilinear, Self::Area, Self::Nearest];

    /// For a tap this many source pixels away, where one new pixel covers `span` of them.
    fn weight(self, distance: f32, span: f32) -> f32 {
        let x = distance.abs() / span.max(1.0);
        let sinc = |x: f32| if x == 0.0 { 1.0 } else { (x * std::f32::consts::PI).sin() / (x * std::f32::consts::PI) };
        match self {
            Self::Nearest => f32::from(-0.5 < distance && distance <= 0.5),
            Self::Bilinear => (1.0 - distance.abs()).max(0.0),
            Self::Area => ((1.0 + span) / 2.0 - distance.abs()).clamp(0.0, span.min(1.0)),
            Self::Triangle => (1.0 - x).max(0.0),
            Self::Cubic if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
            Self::Cubic if x < 2.0 => ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0,
            Self::Lanczos if x < 3.0 => sinc(x) * sinc(x / 3.0),
            Self::Cubic | Self::Lanczos => 0.0,
        }
    }

    /// For each new pixel, the source pixels that it is made of, with weights that sum to 1.
    fn taps(self, length: u32, [from, to]: [f32; 2], pixels: std::ops::Range<u32>) -> Vec<Vec<(usize, f32)>> {
        let span = length as f32 / (to - from);
        let reach = (3.0 * span.max(1.0)).ceil() as i64;
        let taps_of = |pixel: u32| {
            let centre = (pixel as f32 + 0.5 - from) * span - 0.5;
            let near = centre.round() as i64;
            let tap = |at: i64| (at.clamp(0, i64::from(length) - 1) as usize, self.weight(at as f32 - centre, span));
            let taps: Vec<(usize, f32)> = (near - reach..=near + reach).map(tap).filter(|tap| tap.1 != 0.0).collect();
            let total: f32 = taps.iter().map(|tap| tap.1).sum();
            taps.into_iter().map(|(at, weight)| (at, weight / total)).collect()
        };
        pixels.map(taps_of).collect()
    }
}

/// The part `rect` of a picture in which `source` reaches to these left, top, right and bottom edges.
pub fn resample(source: &RgbImage, [left, top, right, bottom]: [f32; 4], rect: Rect, filter: Filter) -> RgbImage {
    let columns = filter.taps(source.width(), [left, right], rect.x..rect.x + rect.width);
    let rows = filter.taps(source.height(), [top, bottom], rect.y..rect.y + rect.height);
    let source_rows: Vec<&[u8]> = source.chunks_exact(source.width() as usize * 3).collect();
    let mut scaled = RgbImage::new(rect.width, rect.height);
    scaled.par_chunks_mut(columns.len() * 3).zip(rows).for_each(|(scaled_row, taps)| {
        let mut row = vec![0.0_f32; source.width() as usize * 3];
        for (at, weight) in taps {
            for (sum, &value) in row.iter_mut().zip(source_rows[at]) {
                *sum += weight * f32::from(value);
            }
        }
        let row = row.as_chunks::<3>().0;
        for (pixel, taps) in scaled_row.as_chunks_mut().0.iter_mut().zip(&columns) {
            let [mut red, mut green, mut blue] = [0.5_f32; 3];
            for &(at, weight) in taps {
                red += weight * row[at][0];
                green += weight * row[at][1];
                blue += weight * row[at][2];
            }
            *pixel = [red as u8, green as u8, blue as u8];
        }
    });
    scaled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_filter_copies_at_full_size_and_lanczos_agrees_with_the_image_crate() {
        let mut random = fastrand::Rng::with_seed(12);
        let source = RgbImage::from_fn(40, 30, |_, _| image::Rgb([random.u8(60..200), 0, 255]));
        for filter in Filter::ALL {
            assert!(
                resample(&source, [0.0, 0.0, 40.0, 30.0], Rect { x: 0, y: 0, width: 40, height: 30 }, filter) == source
            );
        }
        let inner = Rect { x: 6, y: 6, width: 48, height: 33 };
        let actual = inner.of(&image::imageops::resize(&source, 60, 45, image::imageops::Lanczos3));
        let expected = resample(&source, [0.0, 0.0, 60.0, 45.0], inner, Filter::Lanczos);
        assert!(expected.iter().zip(actual.iter()).all(|(a, b)| a.abs_diff(*b) <= 1));
    }
}
