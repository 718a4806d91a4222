//! How a texture's images compare with the reference's, and why one is incomplete.

use gl::types::GLenum;
use image::buffer::ConvertBuffer;
use image::metadata::Orientation;
use image::{RgbImage, RgbaImage};

use crate::assets::sky::seams::{self, ORIENTATIONS, oriented};
use crate::book::soil2::mipmap;
use crate::capture::frame::textures::{Binding, Images};
use crate::diagnose::cause::{FaceFlaw, TextureFlaw};

/// JPEG decoders round differently: by a few steps at most, and to neither side.
fn is_same_image(a: &RgbImage, b: &RgbImage) -> bool {
    let pairs = || a.iter().zip(b.iter());
    let bias = || pairs().map(|(&a, &b)| i64::from(a) - i64::from(b)).sum::<i64>().abs() as f64 / a.len() as f64;
    a.dimensions() == b.dimensions() && pairs().all(|(a, b)| a.abs_diff(*b) <= 6) && (a.len() < 1000 || bias() < 0.6)
}

/// Level 0 of each face, if they all have one.
pub fn bases(images: &Images) -> Option<Vec<RgbImage>> {
    images.faces.iter().map(|levels| levels.first().map(RgbaImage::convert)).collect()
}

pub fn uses_mipmaps(binding: &Binding) -> bool {
    !matches!(binding.sampling[&gl::TEXTURE_MIN_FILTER] as GLenum, gl::NEAREST | gl::LINEAR)
}

pub fn has_mipmaps(binding: &Binding) -> bool {
    let wanted =
        |base: &RgbaImage| base.width().max(base.height()).ilog2().min(binding.sampling[&gl::TEXTURE_MAX_LEVEL] as u32);
    binding.images.faces.iter().all(|levels| levels.first().is_some_and(|base| levels.len() as u32 > wanted(base)))
}

/// Why it samples as black, if it does.
fn incompleteness(binding: &Binding) -> Option<TextureFlaw> {
    let faces = &binding.images.faces;
    let missing: Vec<usize> = (0..faces.len()).filter(|&face| faces[face].is_empty()).collect();
    if missing.len() == faces.len() && (binding.texture == 0 || !binding.idle_units.is_empty()) {
        let (sampler, bound_to) = (binding.sampler.clone(), binding.idle_units.last().copied());
        return Some(TextureFlaw::Unbound { sampler, unit: binding.unit, bound_to });
    }
    if !missing.is_empty() {
        return Some(if missing.len() == faces.len() {
            TextureFlaw::Empty
        } else {
            TextureFlaw::MissingFaces(missing)
        });
    }
    let sizes: Vec<(u32, u32)> = faces.iter().map(|levels| levels[0].dimensions()).collect();
    let usual = *sizes.iter().max_by_key(|size| sizes.iter().filter(|other| other == size).count())?;
    if let Some(face) = sizes.iter().position(|&size| size != usual || (faces.len() == 6 && size.0 != size.1)) {
        return Some(TextureFlaw::UnequalFaces {
            face,
            size: sizes[face],
            others: Some(usual).filter(|&it| it != sizes[face]),
        });
    }
    let filter = binding.sampling[&gl::TEXTURE_MIN_FILTER] as GLenum;
    (uses_mipmaps(binding) && !has_mipmaps(binding)).then_some(TextureFlaw::NoMipmaps { filter })
}

/// Slips of uploading that show in an image by itself, with nothing to compare it with.
fn scrambling(image: &RgbImage) -> Option<TextureFlaw> {
    let bytes = image.as_raw();
    let opaque_share =
        |first: usize| bytes.iter().skip(first).step_by(4).filter(|&&byte| byte == 255).count() * 400 / bytes.len();
    if opaque_share(3) >= 99 && (0..3).any(|channel| opaque_share(channel) < 50) {
        return Some(TextureFlaw::FourChannelsAsThree);
    }
    // Rows that were read with padding that they lack lie further left, each by that many bytes.
    let row = image.width() as usize * 3;
    let roughness = |shift: usize| {
        let below = bytes.iter().skip(row - shift);
        bytes.iter().zip(below).map(|(a, b)| u64::from(a.abs_diff(*b))).sum::<u64>()
    };
    let padding = row.next_multiple_of(4) - row;
    (padding > 0 && row > 12 && roughness(padding) * 3 < roughness(0) * 2)
        .then_some(TextureFlaw::Alignment { width: image.width() })
}

/// What is wrong with a cube map that is the only sky there is, and so is the reference's too.
pub fn own_flaw(faces: &[RgbImage], patched: &[RgbImage]) -> Option<TextureFlaw> {
    let twins = (0..6).flat_map(|a| (0..a).map(move |b| (b, a))).find(|&(a, b)| faces[a] == faces[b]);
    // A plain gradient has four equal sides, and they meet.
    let twins = twins.filter(|_| seams::are_nearly_closed(patched) && !seams::are_closed(patched));
    faces.iter().find_map(scrambling).or(twins.map(|(a, b)| TextureFlaw::TwinFaces(a, b)))
}

/// The faces that are not the right ones. SOIL2 enlarges faces to a power of two, and that is no flaw either way.
pub fn face_flaws(faces: &[RgbImage], expected: &[RgbImage]) -> Vec<FaceFlaw> {
    let mut flaws = Vec::new();
    for (face, image) in faces.iter().enumerate() {
        let side = expected[face].width();
        let is_smaller = faces.len() == 6 && image.width().max(image.height()) < side;
        let image = &if is_smaller { mipmap::grow(image.clone(), side) } else { image.clone() };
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

/// Nothing if the images are the reference's, to within rounding. Only mipmaps that the filter uses are asked for.
pub fn flaws(actual: &Binding, expected: &Binding) -> Vec<TextureFlaw> {
    let mut flaws: Vec<TextureFlaw> = incompleteness(actual).into_iter().collect();
    let Some((faces, expected_faces)) = bases(&actual.images).zip(bases(&expected.images)) else { return flaws };
    let mut wrong = face_flaws(&faces, &expected_faces);
    if let Some(TextureFlaw::UnequalFaces { face, .. }) = flaws.first() {
        wrong.retain(|flaw| flaw.face != *face && flaw.holds.is_some());
    }
    if !wrong.is_empty() {
        flaws.push(wrong.iter().find_map(|flaw| scrambling(&faces[flaw.face])).unwrap_or(TextureFlaw::Images(wrong)));
    }
    if actual.images.is_srgb != expected.images.is_srgb {
        flaws.push(TextureFlaw::Srgb { is_on: actual.images.is_srgb });
    }
    let differs = |(a, b): (&RgbaImage, &RgbaImage)| {
        let total: u64 = a.iter().zip(b.iter()).map(|(a, b)| u64::from(a.abs_diff(*b))).sum();
        a.dimensions() == b.dimensions() && total > 4 * a.len() as u64
    };
    let mut levels = actual
        .images
        .faces
        .iter()
        .zip(&expected.images.faces)
        .filter(|(a, b)| a[0].width() == b[0].width())
        .flat_map(|(a, b)| a.iter().zip(b).skip(1));
    if flaws.is_empty() && uses_mipmaps(actual) && levels.any(differs) {
        flaws.push(TextureFlaw::StaleMipmaps);
    }
    flaws
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use crate::assets::sky::paint_face;

    fn faces(side: u32) -> Vec<RgbImage> {
        (0..6)
            .map(|face| paint_face(face, side, |way| way.normalize().map(|c| (c * 100.0 + 120.0) as u8).into()))
            .collect()
    }

    fn binding(faces: Vec<RgbImage>, filter: GLenum) -> Binding {
        let faces =
            faces.into_iter().map(|face| Some(face.convert()).filter(|_| !face.is_empty()).into_iter().collect());
        Binding {
            sampler: "sky".into(),
            target: gl::TEXTURE_CUBE_MAP,
            unit: 0,
            texture: 1,
            idle_units: Vec::new(),
            images: Rc::new(Images { faces: faces.collect(), is_srgb: false }),
            sampling: [(gl::TEXTURE_MIN_FILTER, filter as f32), (gl::TEXTURE_MAX_LEVEL, 1000.0)].into(),
        }
    }

    fn flaws_after(change: impl Fn(&mut Vec<RgbImage>)) -> Vec<TextureFlaw> {
        let mut actual = faces(30);
        change(&mut actual);
        flaws(&binding(actual, gl::LINEAR), &binding(faces(30), gl::LINEAR))
    }

    #[test]
    fn an_incomplete_texture_says_why() {
        assert_eq!(flaws_after(|_| {}), []);
        assert_eq!(flaws_after(|faces| faces[5] = RgbImage::new(0, 0)), [TextureFlaw::MissingFaces(vec![5])]);
        assert_eq!(flaws_after(|faces| faces.fill(RgbImage::new(0, 0))), [TextureFlaw::Empty]);
        let unequal = TextureFlaw::UnequalFaces { face: 3, size: (8, 8), others: Some((30, 30)) };
        assert_eq!(flaws_after(|faces| faces[3] = RgbImage::new(8, 8)), [unequal]);
        let filter = gl::LINEAR_MIPMAP_LINEAR;
        assert_eq!(incompleteness(&binding(faces(4), filter)), Some(TextureFlaw::NoMipmaps { filter }));
    }

    #[test]
    fn a_loaders_slips_are_told_apart() {
        let swapped = [(0, 4), (4, 0)].map(|(face, source)| FaceFlaw { face, holds: Some((source, "")) });
        assert_eq!(flaws_after(|faces| faces.swap(0, 4)), [TextureFlaw::Images(swapped.into())]);
        let reread = |faces: &mut Vec<RgbImage>, bytes: Vec<u8>| {
            faces[0] = RgbImage::from_raw(30, 30, bytes[..2700].into()).unwrap()
        };
        let as_rgba =
            |faces: &mut Vec<RgbImage>| reread(faces, ConvertBuffer::<RgbaImage>::convert(&faces[0]).into_raw());
        assert_eq!(flaws_after(as_rgba), [TextureFlaw::FourChannelsAsThree]);
        let padded = |faces: &mut Vec<RgbImage>| {
            reread(faces, faces[0].repeat(2).chunks_exact(92).flat_map(|row| row[..90].to_vec()).collect())
        };
        assert_eq!(flaws_after(padded), [TextureFlaw::Alignment { width: 30 }]);
    }
}
