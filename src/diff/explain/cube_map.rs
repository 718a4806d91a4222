//! How a recorded cube map's images differ from those that the book would upload.

use image::RgbImage;
use image::metadata::Orientation;

use super::aspects::{Contrast, Weight};
use crate::assets::sky::seams::{ORIENTATIONS, oriented};
use crate::assets::sky::{FACE_NAMES, Sky};
use crate::diff::pixels::Difference;
use crate::diff::recording::textures::CubeImages;

const TARGETS: [&str; 6] = ["+X", "-X", "+Y", "-Y", "+Z", "-Z"];

/// JPEG decoders round differently: by a few steps at most, and to neither side.
fn is_same_image(a: &RgbImage, b: &RgbImage) -> bool {
    let bias = || {
        a.iter().zip(b.iter()).map(|(&a, &b)| i64::from(a) - i64::from(b)).sum::<i64>().abs() as f64 / a.len() as f64
    };
    a.dimensions() == b.dimensions()
        && a.iter().zip(b.iter()).all(|(a, b)| a.abs_diff(*b) <= 6)
        && (a.len() < 1000 || bias() < 0.6)
}

pub fn compare(theirs: &CubeImages, book: &CubeImages) -> Option<Contrast> {
    let real = |message: String| Some((Weight::Real, message));
    let missing: Vec<String> = (0..6)
        .filter(|&face| theirs.base(face).is_none())
        .map(|face| format!("{} ({})", TARGETS[face], FACE_NAMES[face]))
        .collect();
    if !missing.is_empty() {
        return real(format!(
            "The cube map has no {} face, so it is incomplete and samples as black.\nFix: load all six faces.",
            missing.join(", ")
        ));
    }
    let [faces, right]: [Vec<&RgbImage>; 2] =
        [theirs, book].map(|images| (0..6).filter_map(|face| images.base(face)).collect());
    let side = right[0].width();
    if let Some(face) = (0..6).find(|&face| faces[face].dimensions() != (side, side)) {
        let ((width, height), grown) = (faces[face].dimensions(), Sky::from_faces(vec![faces[face].clone()]));
        let why = if is_same_image(&grown.faces[0][0], right[face]) {
            "SOIL2 enlarges faces to a power of two"
        } else {
            "Check that both sides have the same sky (--cube-map)"
        };
        return real(format!(
            "The cube map's {} face is {width}x{height}, and the book's is {side}x{side}. {why}.",
            TARGETS[face]
        ));
    }
    let wrong: Vec<String> = (0..6)
        .filter(|&face| !is_same_image(faces[face], right[face]))
        .map(|face| describe_face(face, faces[face], &right))
        .collect();
    if !wrong.is_empty() {
        let are_swapped =
            wrong.len() > 1 && faces.iter().all(|face| right.iter().any(|image| is_same_image(face, image)));
        let headline = if are_swapped { "faces are swapped" } else { "images are wrong" };
        return real(format!(
            "The cube map's {headline}: {}.\nFix: in loadCubeMap, pass xp, xn, yp, yn, zp, zn in that order, as RGB and not flipped.",
            wrong.join("; ")
        ));
    }
    let levels = || theirs.faces.iter().flat_map(|face| face.values());
    if let Some(level) =
        levels().find(|level| !matches!(level.internal_format, gl::RGB | gl::RGB8 | gl::RGBA | gl::RGBA8))
    {
        let what = match level.internal_format {
            gl::SRGB | gl::SRGB8 | gl::SRGB_ALPHA | gl::SRGB8_ALPHA8 => "sRGB, which darkens it by a gamma".into(),
            other => format!("internal format {other:#06x}"),
        };
        return real(format!("The cube map is stored as {what}.\nFix: use GL_RGB."));
    }
    let pairs = || {
        (0..6)
            .flat_map(|face| book.faces[face].iter().map(move |(level, right)| (theirs.faces[face].get(level), right)))
    };
    if !theirs.generated_mipmaps
        && pairs().any(|(level, right)| level.is_none_or(|level| !is_same_image(&level.image, &right.image)))
    {
        return real(format!(
            "The cube map has {} mipmap levels, and the book's has {}, each the mean of the level before.\nFix: pass SOIL_FLAG_MIPMAPS, or call glGenerateMipmap.",
            theirs.faces[0].len(),
            book.faces[0].len()
        ));
    }
    let step = pairs()
        .filter_map(|(level, right)| {
            Some(
                Difference::between(
                    &level.filter(|level| level.image.dimensions() == right.image.dimensions())?.image,
                    &right.image,
                )
                .largest_step,
            )
        })
        .max();
    let decoder = step
        .filter(|&step| step > 0)
        .map(|step| format!("the sky's texels differ by up to {step}, as another JPEG decoder's do"));
    let mipmaps = theirs
        .generated_mipmaps
        .then(|| "the mipmaps come from glGenerateMipmap, which rounds otherwise than SOIL2".to_owned());
    let reasons: Vec<String> = decoder.into_iter().chain(mipmaps).collect();
    (!reasons.is_empty()).then(|| (Weight::Rounding, reasons.join(", and ") + "."))
}

fn describe_face(face: usize, image: &RgbImage, right: &[&RgbImage]) -> String {
    let (target, name) = (TARGETS[face], FACE_NAMES[face]);
    let mut as_bgr = image.clone();
    as_bgr.pixels_mut().for_each(|pixel| pixel.0.reverse());
    if is_same_image(&as_bgr, right[face]) {
        return format!("{target} has red and blue swapped");
    }
    for turn in ORIENTATIONS {
        let turned = oriented(image, turn);
        let Some(source) = [face].into_iter().chain(0..6).find(|&source| is_same_image(&turned, right[source])) else {
            continue;
        };
        let how = match turn {
            Orientation::NoTransforms => "",
            Orientation::FlipVertical => " flipped upside down",
            Orientation::FlipHorizontal => " flipped left to right",
            _ => " rotated",
        };
        let should = if source == face { String::new() } else { format!(", and should hold {name}") };
        return format!("{target} holds {}{how}{should}", FACE_NAMES[source]);
    }
    format!(
        "{target} is not this sky's {name} (they differ by up to {})",
        Difference::between(image, right[face]).largest_step
    )
}
