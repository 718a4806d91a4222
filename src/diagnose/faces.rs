//! How one set of images stands to another: swapped, flipped or scrambled.

use image::metadata::Orientation;
use image::{RgbImage, RgbaImage};

use crate::assets::sky::FACE_NAMES;
use crate::assets::sky::seams::{ORIENTATIONS, oriented};
use crate::book::soil2::mipmap;

#[derive(Clone, Debug, PartialEq)]
pub struct FaceFlaw {
    pub face: usize,
    /// The reference's face that it holds, and what was done to that. `None` if it is none of them.
    pub holds: Option<(usize, &'static str)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scrambling {
    FourChannelsAsThree,
    Alignment { width: u32 },
}

/// `ConvertBuffer` takes several times as long.
pub fn without_alpha(image: &RgbaImage) -> RgbImage {
    let mut opaque = RgbImage::new(image.width(), image.height());
    for (to, from) in opaque.as_chunks_mut::<3>().0.iter_mut().zip(image.as_chunks::<4>().0) {
        to.copy_from_slice(&from[..3]);
    }
    opaque
}

/// JPEG decoders round differently: by a few steps at most, and to neither side.
fn is_same_image(a: &RgbImage, b: &RgbImage) -> bool {
    let sum = |image: &RgbImage| {
        image.chunks(4096).map(|run| i64::from(run.iter().copied().map(u32::from).sum::<u32>())).sum::<i64>()
    };
    let bias = || (sum(a) - sum(b)).abs() as f64 / a.len() as f64;
    // A run with no early exit becomes SIMD instructions.
    let is_close = |(a, b): (&[u8], &[u8])| a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).fold(0, u8::max) <= 6;
    a.dimensions() == b.dimensions()
        && a.chunks(4096).zip(b.chunks(4096)).all(is_close)
        && (a.len() < 1000 || bias() < 0.6)
}

/// Slips of uploading that show in an image by itself, with nothing to compare it with.
pub fn scrambling(image: &RgbImage) -> Option<Scrambling> {
    let bytes = image.as_raw();
    let opaque_share =
        |first: usize| bytes.iter().skip(first).step_by(4).filter(|&&byte| byte == 255).count() * 400 / bytes.len();
    if opaque_share(3) >= 99 && (0..3).any(|channel| opaque_share(channel) < 50) {
        return Some(Scrambling::FourChannelsAsThree);
    }
    // Rows that were read with padding that they lack lie further left, each by that many bytes.
    let row = image.width() as usize * 3;
    let roughness = |shift: usize| {
        let below = bytes.iter().skip(row - shift);
        bytes.iter().zip(below).map(|(a, b)| u64::from(a.abs_diff(*b))).sum::<u64>()
    };
    let padding = row.next_multiple_of(4) - row;
    (padding > 0 && row > 12 && roughness(padding) * 3 < roughness(0) * 2)
        .then_some(Scrambling::Alignment { width: image.width() })
}

/// The faces that are not the right ones. SOIL2 enlarges faces to a power of two, and that is no flaw either way.
pub fn face_flaws(faces: &[RgbImage], expected: &[RgbImage]) -> Vec<FaceFlaw> {
    let mut flaws = Vec::new();
    for (face, image) in faces.iter().enumerate() {
        let side = expected[face].width();
        let is_smaller = faces.len() == 6 && image.width().max(image.height()) < side;
        let image = if is_smaller { &mipmap::grow(image.clone(), side) } else { image };
        let is_as = |image: &RgbImage, source: usize| is_same_image(image, &expected[source]);
        if is_as(image, face) {
            continue;
        }
        let mut as_bgr = image.clone();
        for pixel in as_bgr.pixels_mut() {
            pixel.0.reverse();
        }
        let turned = |turn: Orientation| {
            let change = match turn {
                Orientation::NoTransforms => "",
                Orientation::FlipVertical => " flipped upside down",
                Orientation::FlipHorizontal => " flipped left to right",
                _ => " rotated",
            };
            let image = oriented(image, turn);
            [face]
                .into_iter()
                .chain(0..expected.len())
                .find(|&source| is_as(&image, source))
                .map(|source| (source, change))
        };
        let holds = is_as(&as_bgr, face).then_some((face, " with red and blue swapped"));
        flaws.push(FaceFlaw { face, holds: holds.or_else(|| ORIENTATIONS.into_iter().find_map(turned)) });
    }
    flaws
}

/// `places` are what to call the six faces.
pub fn describe(flaws: &[FaceFlaw], places: &[&str; 6]) -> String {
    let one = |&FaceFlaw { face, holds }: &FaceFlaw| match holds {
        None => format!("{} is not this sky's {}", places[face], FACE_NAMES[face]),
        Some((source, change)) if source == face => format!("{} holds {}{change}", places[face], FACE_NAMES[face]),
        Some((source, change)) => {
            format!("{} holds {}{change}, and should hold {}", places[face], FACE_NAMES[source], FACE_NAMES[face])
        }
    };
    flaws.iter().map(one).collect::<Vec<_>>().join("; ")
}

#[cfg(test)]
mod tests {
    use image::buffer::ConvertBuffer;

    use super::*;
    use crate::assets::sky::paint_face;

    fn faces() -> Vec<RgbImage> {
        (0..6)
            .map(|face| paint_face(face, 30, |way| way.normalize().map(|c| (c * 100.0 + 120.0) as u8).into()))
            .collect()
    }

    #[test]
    fn a_loaders_slips_are_told_apart() {
        let mut swapped = faces();
        swapped.swap(0, 4);
        assert_eq!(
            face_flaws(&swapped, &faces()),
            [(0, 4), (4, 0)].map(|(face, source)| FaceFlaw { face, holds: Some((source, "")) })
        );
        let (face, reread) = (&faces()[0], |bytes: Vec<u8>| RgbImage::from_raw(30, 30, bytes[..2700].into()).unwrap());
        assert_eq!(scrambling(face), None);
        assert_eq!(
            scrambling(&reread(ConvertBuffer::<RgbaImage>::convert(face).into_raw())),
            Some(Scrambling::FourChannelsAsThree)
        );
        let padded = face.repeat(2).chunks_exact(92).flat_map(|row| row[..90].to_vec()).collect();
        assert_eq!(scrambling(&reread(padded)), Some(Scrambling::Alignment { width: 30 }));
    }
}
