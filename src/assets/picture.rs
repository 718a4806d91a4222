//! Image files of any common type, upright and within the size limit.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::listing::visible_entries;
use crate::book::soil2::jpeg;

/// Room for a 16K panorama, or a cross of 4096-pixel faces.
pub const MAX_PIXELS: u64 = 1 << 28;

pub fn has_image_extension(path: &Path) -> bool {
    ImageFormat::from_path(path).is_ok_and(|format| format.reading_enabled())
}

pub fn images_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(visible_entries(folder)?.into_iter().filter(|path| has_image_extension(path)).collect())
}

fn reader(path: &Path) -> Result<ImageReader<BufReader<File>>> {
    ensure!(path.metadata()?.is_file(), "it is not a file");
    // The contents outrank the extension: people rename PNG files to .jpg.
    let mut reader = ImageReader::open(path)?.with_guessed_format()?;
    ensure!(reader.format().is_some(), "it is not a JPEG, PNG, TIFF, TGA, BMP, WebP, HDR or EXR image");
    reader.no_limits();
    Ok(reader)
}

fn with_a_way_out(error: ImageError) -> anyhow::Error {
    match error {
        ImageError::Unsupported(what) => anyhow!("{what}; save it as an RGB PNG, as `magick FILE new.png` does"),
        error => error.into(),
    }
}

fn within_limit((width, height): (u32, u32)) -> Result<(u32, u32)> {
    ensure!(width > 0 && height > 0, "it has no pixels");
    ensure!(
        u64::from(width) * u64::from(height) <= MAX_PIXELS,
        "it is {width}x{height}, and the limit is {} million pixels; scale it down",
        MAX_PIXELS / 1_000_000
    );
    Ok((width, height))
}

/// The stored width and height, from the header alone.
pub fn dimensions(path: &Path) -> Result<(u32, u32)> {
    let read = || within_limit(reader(path)?.into_dimensions().map_err(with_a_way_out)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn open(path: &Path) -> Result<DynamicImage> {
    dimensions(path)?;
    reader(path).and_then(decode).with_context(|| format!("cannot read {}", path.display()))
}

pub fn from_bytes(bytes: &[u8]) -> Result<DynamicImage> {
    decode(ImageReader::new(Cursor::new(bytes)).with_guessed_format()?)
}

fn decode(reader: ImageReader<impl BufRead + Seek>) -> Result<DynamicImage> {
    let (mut image, orientation) = if reader.format() == Some(ImageFormat::Jpeg) {
        let mut bytes = Vec::new();
        reader.into_inner().read_to_end(&mut bytes)?;
        jpeg::decode(&bytes).map_err(anyhow::Error::from_boxed)?
    } else {
        let mut decoder = reader.into_decoder().map_err(with_a_way_out)?;
        let orientation = decoder.orientation().ok();
        (DynamicImage::from_decoder(decoder).map_err(with_a_way_out)?, orientation)
    };
    image.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
    Ok(image)
}
