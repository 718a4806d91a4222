//! A sky in any of the forms that people have, as the six mipmapped faces that the book uploads.

mod layout;
mod naming;
mod panorama;
pub mod seams;
mod tone;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, RgbImage};
use nalgebra_glm::{Vec3, vec3};
use rayon::prelude::*;

use super::{embedded, picture};
pub use crate::book::soil2::FACE_NAMES;
use crate::book::soil2::mipmap;
pub use naming::sets_under;

pub const TARGETS: [&str; 6] = ["+X", "-X", "+Y", "-Y", "+Z", "-Z"];
/// The column and row of each face on a cube that is unfolded.
pub const CROSS_CELLS: [(u32, u32); 6] = [(2, 1), (0, 1), (1, 0), (1, 2), (1, 1), (3, 1)];
pub const MAX_FACE_SIDE: u32 = 8192;

#[derive(Clone, Debug, PartialEq)]
pub struct Sky {
    /// For each face, its mip levels down to one texel. All faces have one size, a power of two.
    pub faces: Vec<Vec<RgbImage>>,
}

impl Sky {
    pub fn from_faces(faces: Vec<RgbImage>) -> Self {
        let side = mipmap::common_side(&faces);
        Self { faces: faces.into_par_iter().map(|face| mipmap::levels(mipmap::grow(face, side))).collect() }
    }

    /// The sky at `path`, or the built-in one.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let faces = match path {
            Some(path) => faces_at(path).with_context(|| format!("cannot use the sky {}", path.display()))?,
            None => built_in_faces("cubeMap")?,
        };
        Ok(Self::from_faces(faces))
    }

    /// One whose faces bear their names.
    pub fn labelled() -> Result<Self> {
        built_in_faces("cubeMap/labelled").map(Self::from_faces)
    }
}

fn built_in_faces(folder: &str) -> Result<Vec<RgbImage>> {
    FACE_NAMES.into_par_iter().map(|name| built_in_face(&format!("{folder}/{name}.jpg"))).collect()
}

fn built_in_face(path: &str) -> Result<RgbImage> {
    let image = embedded::get(Path::new(path)).context("it was missing").and_then(|bytes| picture::from_bytes(&bytes));
    Ok(image.with_context(|| format!("{path} was not usable when envmap was built; pass --cube-map"))?.into_rgb8())
}

/// The files whose change would change the sky at `path`.
pub fn files_behind(path: &Path) -> Vec<PathBuf> {
    match naming::set_around(path) {
        Some(set) => set.files,
        None => picture::images_in(&naming::folders_with_a_set(path)[0]).unwrap_or_else(|_| vec![path.to_owned()]),
    }
}

/// As they are in the files.
pub fn faces_at(path: &Path) -> Result<Vec<RgbImage>> {
    let metadata = path.metadata().context("give a folder of six faces, or one image")?;
    let set = if metadata.is_dir() { Some(naming::only_set_in(path)?) } else { naming::set_around(path) };
    let Some(set) = set else { return layout::faces_of_image(path) };
    for file in &set.files {
        let (width, height) = picture::dimensions(file)?;
        check_face_side(width.max(height)).with_context(|| file.display().to_string())?;
    }
    let images = set.files.par_iter().map(|file| picture::open(file)).collect::<Result<Vec<DynamicImage>>>()?;
    let faces = tone::to_display(images);
    Ok(if set.named_by_words { seams::settle_convention(faces) } else { faces })
}

fn check_face_side(side: u32) -> Result<()> {
    ensure!(side <= MAX_FACE_SIDE, "a face is {side} pixels wide, and the limit is {MAX_FACE_SIDE}; scale it down");
    Ok(())
}

/// The direction that GL looks up at (`s`, `t`) on a face. Both run from -1 to 1, from the top left.
pub fn direction(face: usize, s: f32, t: f32) -> Vec3 {
    match face {
        0 => vec3(1.0, -t, -s),
        1 => vec3(-1.0, -t, s),
        2 => vec3(s, 1.0, t),
        3 => vec3(s, -1.0, -t),
        4 => vec3(s, -t, 1.0),
        _ => vec3(-s, -t, -1.0),
    }
}

/// The face, `s` and `t` that a direction leads to. `None` if it has no length, or is not finite.
pub fn face_at(way: Vec3) -> Option<(usize, f32, f32)> {
    let axis = way.iamax();
    let (face, on_cube) = (2 * axis + usize::from(way[axis] < 0.0), way / way[axis].abs());
    let along = |s: f32, t: f32| (direction(face, s, t) - direction(face, 0.0, 0.0)).dot(&on_cube);
    on_cube.iter().all(|coordinate| coordinate.is_finite()).then(|| (face, along(1.0, 0.0), along(0.0, 1.0)))
}

/// Paints a face by asking `colour` what lies in each texel's direction.
pub fn paint_face(face: usize, side: u32, colour: impl Fn(Vec3) -> [u8; 3] + Sync) -> RgbImage {
    let mut image = RgbImage::new(side, side);
    let centre = |texel: usize| (2 * texel + 1) as f32 / side as f32 - 1.0;
    image.par_chunks_mut(side as usize * 3).enumerate().for_each(|(y, row)| {
        for (x, texel) in row.as_chunks_mut().0.iter_mut().enumerate() {
            *texel = colour(direction(face, centre(x), centre(y)));
        }
    });
    image
}
