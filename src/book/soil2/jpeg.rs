//! JPEG, to the same bytes as the stb_image inside the book's SOIL2. Other decoders are as right,
//! but their rounding changes a sixth of the picture's pixels.

use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, RgbImage};
use jpeg_decoder::{ColorTransform, Decoder, PixelFormat};
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};
use zune_jpeg::{JpegDecoder, SampleRatios};

use crate::book::Result;

/// The image as it is stored, and which way up its EXIF data says that it goes.
pub fn decode(bytes: &[u8]) -> Result<(DynamicImage, Option<Orientation>)> {
    // jpeg-decoder does not tell how the colours are stored, so zune-jpeg reads the header.
    let any_size = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut header = JpegDecoder::new_with_options(ZCursor::new(bytes), any_size);
    header.decode_headers()?;
    let half_width_chroma = header.info().is_some_and(|info| info.sample_ratio == SampleRatios::H);

    let bytes = with_a_strict_end(bytes);
    let mut decoder = Decoder::new(&bytes[..]);
    decoder.read_info()?;
    let info = decoder.info().ok_or("it has no JPEG header")?;
    let is_ycbcr = info.pixel_format == PixelFormat::RGB24 && header.input_colorspace() == Some(ColorSpace::YCbCr);
    if is_ycbcr {
        // Claiming that the samples are RGB already hands them over unconverted.
        decoder.set_color_transform(ColorTransform::RGB);
    }
    let mut samples = decoder.decode().map_err(|cause| format!("the JPEG data is damaged or cut short: {cause}"))?;
    let (width, height) = (u32::from(info.width), u32::from(info.height));
    if is_ycbcr {
        if half_width_chroma && width > 2 {
            samples.chunks_exact_mut(width as usize * 3).for_each(repeat_last_chroma);
        }
        ycbcr_to_rgb(samples.as_chunks_mut().0);
    }
    let image = match info.pixel_format {
        PixelFormat::L8 => GrayImage::from_raw(width, height, samples).map(DynamicImage::from),
        PixelFormat::RGB24 => RgbImage::from_raw(width, height, samples).map(DynamicImage::from),
        PixelFormat::CMYK32 => {
            let rgb = samples.as_chunks().0.iter().flat_map(|&inks| cmyk_to_rgb(inks)).collect();
            RgbImage::from_raw(width, height, rgb).map(DynamicImage::from)
        }
        PixelFormat::L16 => return Err("16-bit JPEG is not supported; save it as PNG".into()),
    };
    let orientation = decoder.exif_data().and_then(Orientation::from_exif_chunk);
    Ok((image.ok_or("the JPEG data is cut short")?, orientation))
}

/// At an end marker the decoder makes up whatever data is missing, and without one it fails. So the marker is put
/// behind a little padding, which it reads ahead into, and three bytes that it refuses as data and otherwise skips.
fn with_a_strict_end(bytes: &[u8]) -> Vec<u8> {
    const END_MARKER: [u8; 2] = [0xff, 0xd9];
    // A download that stopped may have left zeros.
    let bytes = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    [bytes.strip_suffix(&END_MARKER).unwrap_or(bytes), &[0; 9], &[0xff, 0xff, 0], &END_MARKER].concat()
}

/// In a 4:2:2 row, stb gives the last pair's first pixel the chroma of the pixel before it.
fn repeat_last_chroma(row: &mut [u8]) {
    let pixel = (row.len() / 3 - 1) / 2 * 2 * 3;
    row.copy_within(pixel - 2..pixel, pixel + 1);
}

/// stb's fixed-point sums, with the chroma's share looked up. Luma is whole, so it can be added last.
fn ycbcr_to_rgb(pixels: &mut [[u8; 3]]) {
    const HALF: i32 = 1 << 19;
    let products = |coefficient: f32, sign: i32| -> [i32; 256] {
        std::array::from_fn(|chroma| sign * (chroma as i32 - 128) * (((coefficient * 4096.0 + 0.5) as i32) << 8))
    };
    let [red, blue] = [1.402, 1.772].map(|coefficient| products(coefficient, 1).map(|share| (share + HALF) >> 20));
    let green_of_cr = products(0.71414, -1).map(|share| share + HALF);
    let green_of_cb = products(0.34414, -1).map(|share| share & !0xffff);
    let clamped: [u8; 1024] = std::array::from_fn(|sum| sum.saturating_sub(256).min(255) as u8);
    for pixel in pixels {
        let [y, cb, cr] = [usize::from(pixel[0]), usize::from(pixel[1]), usize::from(pixel[2])];
        let with_luma = |share: i32| clamped[(y + 256).wrapping_add_signed(share as isize) % 1024];
        *pixel = [with_luma(red[cr]), with_luma((green_of_cr[cr] + green_of_cb[cb]) >> 20), with_luma(blue[cb])];
    }
}

fn cmyk_to_rgb([c, m, y, k]: [u8; 4]) -> [u8; 3] {
    [c, m, y].map(|ink| ((u32::from(255 - ink) * u32::from(255 - k) + 127) / 255) as u8)
}
