//! `envmap init`: the built-in files, as copies to edit, or with another sky.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use image::RgbImage;
use jpeg_encoder::SamplingFactor;
use rayon::prelude::*;

use crate::assets::embedded::FILES;
use crate::assets::jpeg_writer;
use crate::assets::sky::{FACE_NAMES, Sky};
use crate::system::output::write_new;

const JPEG_QUALITY: u8 = 95;

type File = (String, Cow<'static, [u8]>);

fn encode_jpeg(face: &RgbImage) -> Result<Vec<u8>> {
    // Decoders differ in how they enlarge colour that was stored at half the size.
    jpeg_writer::encode(face, JPEG_QUALITY, |encoder| encoder.set_sampling_factor(SamplingFactor::R_4_4_4))
}

/// The six files that the book loads. Keeping some of another sky's would mix the two, so that is refused.
fn sky_files(folder: &Path, sky: &Path) -> Result<Vec<File>> {
    let faces = Sky::load(Some(sky))?.faces;
    let encode =
        |(name, levels): (&str, Vec<RgbImage>)| Ok((format!("cubeMap/{name}.jpg"), encode_jpeg(&levels[0])?.into()));
    let files: Vec<File> = FACE_NAMES.into_par_iter().zip(faces).map(encode).collect::<Result<_>>()?;
    for (name, bytes) in &files {
        let path = folder.join(name);
        ensure!(
            path.symlink_metadata().is_err() || std::fs::read(&path).is_ok_and(|there| there == **bytes),
            "{} already holds a sky, and init never overwrites. Rename that folder, or choose another DIR",
            folder.join("cubeMap").display()
        );
    }
    Ok(files)
}

/// Writes every file under `folder` that is not there yet. Returns how many it wrote, and the
/// files that it left alone.
pub fn copy_to(folder: &Path, sky: Option<&Path>) -> Result<(usize, Vec<PathBuf>)> {
    let mut files: Vec<File> = FILES.iter().map(|&(name, bytes)| (name.to_owned(), bytes.into())).collect();
    if let Some(sky) = sky {
        files.retain(|(name, _)| !name.starts_with("cubeMap/"));
        files.extend(sky_files(folder, sky)?);
    }
    let mut kept = Vec::new();
    for (name, bytes) in &files {
        let path = folder.join(name);
        if !write_new(&path, |draft| draft.write(|file| Ok(file.write_all(bytes)?)))? {
            kept.push(path);
        }
    }
    Ok((files.len() - kept.len(), kept))
}
