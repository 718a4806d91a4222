//! Image files of any common type, upright and within the size limit.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbImage};

use super::listing::visible_entries;
use crate::book::soil2::jpeg;

/// Room for a 16K panorama, or a cross of 4096-pixel faces.
pub const MAX_PIXELS: u64 = 1 << 28;

pub fn has_image_extension(path: &Path) -> bool {
    ImageFormat::from_path(path).is_ok_and(|format| format == ImageFormat::Jpeg || format.reading_enabled())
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
    let read = || {
        let reader = reader(path)?;
        if reader.format() != Some(ImageFormat::Jpeg) {
            return within_limit(reader.into_dimensions().map_err(with_a_way_out)?);
        }
        let mut decoder = jpeg_decoder::Decoder::new(reader.into_inner());
        decoder.read_info().context("its JPEG header is damaged or cut short")?;
        within_limit(decoder.info().map_or((0, 0), |info| (info.width.into(), info.height.into())))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn open(path: &Path) -> Result<DynamicImage> {
    dimensions(path)?;
    reader(path).and_then(decode).with_context(|| format!("cannot read {}", path.display()))
}

/// For our own images, which are upright.
pub fn from_bytes(bytes: &[u8]) -> Result<DynamicImage> {
    // Not through `decode`, which would compile every decoder again for another kind of reader.
    Ok(match image::guess_format(bytes)? {
        ImageFormat::Jpeg => jpeg::decode(bytes).map_err(anyhow::Error::from_boxed)?.0,
        _ => image::load_from_memory(bytes)?,
    })
}

fn decode(reader: ImageReader<BufReader<File>>) -> Result<DynamicImage> {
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

/// As much of this rectangle as is in the image. `imageops` would copy it a pixel at a time.
pub fn crop(image: &RgbImage, (x, y): (u32, u32), (width, height): (u32, u32)) -> RgbImage {
    let (x, y) = (x.min(image.width()), y.min(image.height()));
    let (width, height) = (width.min(image.width() - x), height.min(image.height() - y));
    let rows = image.chunks(image.width() as usize * 3).skip(y as usize).take(height as usize);
    let rows: Vec<&[u8]> = rows.map(|row| &row[x as usize * 3..][..width as usize * 3]).collect();
    RgbImage::from_raw(width, height, rows.concat()).expect("three bytes a pixel")
}
