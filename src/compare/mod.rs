//! Pictures in, verdict out. It knows nothing of causes.

pub mod flip;
pub mod pixels;
pub mod rounding;

use std::sync::OnceLock;

use image::{RgbImage, imageops};
use serde::Serialize;

use flip::{Flip, flip};
use pixels::Difference;

/// How many groups of frames have an exhibit each. Further groups share one.
const MOST_GROUPS: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Identical,
    Equivalent,
    Different,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Identical => "identical",
            Self::Equivalent => "equivalent",
            Self::Different => "different",
        }
    }

    pub fn of_pictures(actual: &RgbImage, expected: &RgbImage) -> Self {
        if actual.dimensions() != expected.dimensions() {
            Self::Different
        } else if actual.as_raw() == expected.as_raw() {
            Self::Identical
        } else if rounding::beyond_rounding(actual, expected).is_none() {
            Self::Equivalent
        } else {
            Self::Different
        }
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct FrameResult {
    pub frame: u32,
    pub verdict: Verdict,
    pub differing_pixels: u64,
    pub largest_step: u8,
}

/// The worst of the frames that have one verdict and are in one group.
pub struct Exhibit {
    pub frame: u32,
    /// The first of those frames.
    pub since: u32,
    pub verdict: Verdict,
    pub actual: RgbImage,
    pub expected: RgbImage,
    group: u64,
    total: u64,
    flip: OnceLock<(Flip, Vec<f32>)>,
}

impl Exhibit {
    /// The reference's picture, shrunk or stretched to the actual one's size.
    pub fn fitted_expected(&self) -> RgbImage {
        match self.actual.dimensions() {
            size if size == self.expected.dimensions() => self.expected.clone(),
            (width, height) => imageops::thumbnail(&self.expected, width, height),
        }
    }

    /// With its value at each pixel.
    pub fn flip(&self) -> &(Flip, Vec<f32>) {
        self.flip.get_or_init(|| flip(&self.actual, &self.fitted_expected()))
    }
}

/// Adds up frame after frame, and keeps only a few pairs of pictures.
#[derive(Default)]
pub struct Comparison {
    pub frames: Vec<FrameResult>,
    pub compared_pixels: u64,
    /// In the order that they first appeared.
    pub exhibits: Vec<Exhibit>,
}

impl Comparison {
    /// Frames of one `group` are alike, so the worst of them can stand for all.
    pub fn add(&mut self, frame: u32, group: u64, actual: RgbImage, expected: RgbImage) {
        self.add_judged(frame, group, Verdict::of_pictures(&actual, &expected), actual, expected);
    }

    pub fn add_judged(&mut self, frame: u32, group: u64, verdict: Verdict, actual: RgbImage, expected: RgbImage) {
        let area = u64::from(actual.width()) * u64::from(actual.height());
        let Difference { pixels, largest_step, total } = match actual.dimensions() == expected.dimensions() {
            true => Difference::between(&actual, &expected),
            false => Difference { pixels: area, largest_step: u8::MAX, total: area },
        };
        self.frames.push(FrameResult { frame, verdict, differing_pixels: pixels, largest_step });
        self.compared_pixels += area;

        let is_full = verdict == Verdict::Identical || self.exhibits.len() >= MOST_GROUPS;
        let mut new = Exhibit { frame, since: frame, verdict, actual, expected, group, total, flip: OnceLock::new() };
        let of_group = self.exhibits.iter().position(|known| (known.verdict, known.group) == (verdict, group));
        let shared = self.exhibits.iter().rposition(|known| known.verdict == verdict).filter(|_| is_full);
        match of_group.or(shared).map(|index| &mut self.exhibits[index]) {
            Some(known) if total > known.total => {
                (new.since, new.group) = (known.since, known.group);
                *known = new;
            }
            Some(_) => {}
            None => self.exhibits.push(new),
        }
    }

    /// For a frame whose two pictures cannot differ, and so were not drawn.
    pub fn add_proven(&mut self, frame: u32, (width, height): (u32, u32)) {
        self.frames.push(FrameResult { frame, verdict: Verdict::Identical, differing_pixels: 0, largest_step: 0 });
        self.compared_pixels += u64::from(width) * u64::from(height);
    }

    /// 0 if there is none.
    pub fn last_frame(&self) -> u32 {
        self.frames.last().map_or(0, |result| result.frame)
    }

    /// That of the worst frame.
    pub fn verdict(&self) -> Verdict {
        self.exhibits.iter().map(|exhibit| exhibit.verdict).max().unwrap_or_default()
    }

    pub fn worst(&self) -> Option<&Exhibit> {
        self.exhibits.iter().rev().max_by_key(|exhibit| (exhibit.verdict, exhibit.total))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grey(value: u8) -> RgbImage {
        RgbImage::from_pixel(32, 32, image::Rgb([value; 3]))
    }

    #[test]
    fn one_wrong_frame_among_many_groups_is_different_and_is_kept() {
        let mut comparison = Comparison::default();
        let mut speckled = grey(100);
        speckled[(3, 3)][0] += 1;
        for frame in 1..=629 {
            comparison.add(frame, frame.into(), if frame == 400 { grey(0) } else { speckled.clone() }, grey(100));
        }
        assert_eq!((comparison.verdict(), comparison.exhibits.len()), (Verdict::Different, MOST_GROUPS + 1));
        assert_eq!(comparison.worst().unwrap().frame, 400);
    }

    #[test]
    fn pictures_of_two_sizes_are_different() {
        assert_eq!(
            Verdict::of_pictures(&grey(9), &RgbImage::from_pixel(16, 64, image::Rgb([9; 3]))),
            Verdict::Different
        );
    }
}
