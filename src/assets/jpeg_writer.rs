//! Pictures as JPEG files.

use anyhow::Result;
use image::RgbImage;
use jpeg_encoder::{Encoder, ImageBuffer, JpegColorType, rgb_to_ycbcr};

/// `Encoder::encode` takes plain bytes, but compiles the whole encoder again for each of nine pixel formats.
struct Rows<'a>(&'a RgbImage);

impl ImageBuffer for Rows<'_> {
    fn get_jpeg_color_type(&self) -> JpegColorType {
        JpegColorType::Ycbcr
    }

    fn width(&self) -> u16 {
        self.0.width() as u16
    }

    fn height(&self) -> u16 {
        self.0.height() as u16
    }

    fn fill_buffers(&self, row: u16, [lumas, blues, reds, _]: &mut [Vec<u8>; 4]) {
        let width = usize::from(self.width());
        for &[red, green, blue] in &self.0.as_chunks().0[usize::from(row) * width..][..width] {
            let (y, cb, cr) = rgb_to_ycbcr(red, green, blue);
            lumas.push(y);
            blues.push(cb);
            reds.push(cr);
        }
    }
}

/// `set_up` may change the encoder's tables and sampling.
pub fn encode(image: &RgbImage, quality: u8, set_up: impl FnOnce(&mut Encoder<&mut Vec<u8>>)) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, quality);
    set_up(&mut encoder);
    encoder.encode_image(Rows(image))?;
    Ok(bytes)
}
