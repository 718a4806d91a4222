//! A looping GIF. Each frame holds only the pixels that changed, so the still sky neither flickers
//! nor takes up the file, and the frame's 255 colours all go to what moves.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use color_quant::NeuQuant;
use gif::{DisposalMethod, Encoder, Frame, Repeat};
use image::{Rgb, RgbImage};

use crate::scenes::FRAMES_PER_SECOND;

/// The palette's last entry means "as before".
const UNCHANGED: u8 = 255;
/// How many pixels a palette is learnt from.
const TRAINING: usize = 20_000;
/// In hundredths of a second. Browsers slow any shorter delay down to ten.
const SHORTEST_DELAY: f64 = 2.0;
const LONGEST_DELAY: f64 = 100.0;

pub struct Animation<'a> {
    encoder: Encoder<&'a mut dyn Write>,
    delays: std::vec::IntoIter<u16>,
}

impl<'a> Animation<'a> {
    pub fn start(file: &'a mut dyn Write, (width, height): (u32, u32), frames: &[u32]) -> Result<Self> {
        let mut encoder = Encoder::new(file, width.try_into()?, height.try_into()?, &[])?;
        encoder.set_repeat(Repeat::Infinite)?;
        Ok(Self { encoder, delays: delays(frames).into_iter() })
    }

    pub fn add(&mut self, frame: Frame) -> Result<()> {
        let delay = self.delays.next().expect("one for each frame");
        Ok(self.encoder.write_lzw_pre_encoded_frame(&Frame { delay, ..frame })?)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.encoder.into_inner().map(drop)?)
    }
}

/// The window's own pace, as nearly as whole hundredths of a second allow.
fn delays(frames: &[u32]) -> Vec<u16> {
    let (mut gap, mut owed) = (1, 0.0);
    let delay = |(index, frame): (usize, &u32)| {
        gap = frames.get(index + 1).filter(|&next| next > frame).map_or(gap, |next| next - frame);
        owed += (f64::from(gap) * 100.0 / FRAMES_PER_SECOND).clamp(SHORTEST_DELAY, LONGEST_DELAY);
        let paid = owed.round();
        owed -= paid;
        paid as u16
    };
    frames.iter().enumerate().map(delay).collect()
}

/// The frame that turns `before` into `picture`, compressed.
pub fn encode(picture: &RgbImage, before: Option<&RgbImage>) -> Frame<'static> {
    let changed =
        || picture.enumerate_pixels().filter(|&(x, y, pixel)| before.is_none_or(|before| before[(x, y)] != *pixel));
    let bounds = changed().map(|(x, y, _)| [x, y, x, y]).reduce(|a, b| [a[0].min(b[0]), a[1], a[2].max(b[2]), b[3]]);
    let [left, top, right, bottom] = bounds.unwrap_or_default();
    let (width, height) = (right - left + 1, bottom - top + 1);

    let palette = Palette::of(&changed().map(|(_, _, pixel)| pixel.0).collect::<Vec<_>>());
    let mut indices = vec![UNCHANGED; (width * height) as usize];
    for (x, y, pixel) in changed() {
        indices[((y - top) * width + x - left) as usize] = palette.index_of(pixel, x, y);
    }
    let transparent = before.map(|_| UNCHANGED);
    let mut frame = Frame::from_palette_pixels(width as u16, height as u16, indices, palette.entries(), transparent);
    (frame.left, frame.top, frame.dispose) = (left as u16, top as u16, DisposalMethod::Keep);
    frame.make_lzw_pre_encoded();
    frame
}

enum Palette {
    /// Sorted.
    Exact(Vec<[u8; 3]>),
    Learnt(NeuQuant),
}

impl Palette {
    fn of(pixels: &[[u8; 3]]) -> Self {
        let mut colours = BTreeSet::new();
        if !pixels.iter().any(|&colour| colours.insert(colour) && colours.len() > UNCHANGED.into()) {
            return Self::Exact(colours.into_iter().collect());
        }
        // A few pixels are repeated, since the palette starts grey and needs that many lessons.
        let lessons = pixels.iter().cycle().take(pixels.len().max(TRAINING));
        let rgba: Vec<u8> = lessons.flat_map(|&[red, green, blue]| [red, green, blue, 255]).collect();
        Self::Learnt(NeuQuant::new((pixels.len() / TRAINING).clamp(1, 10) as i32, UNCHANGED.into(), &rgba))
    }

    fn index_of(&self, pixel: &Rgb<u8>, x: u32, y: u32) -> u8 {
        // A fixed pattern hides the bands in a sky, and unlike error diffusion it does not crawl.
        const DITHER: [[i8; 4]; 4] = [[-2, 0, -1, 1], [1, -1, 2, 0], [-1, 1, -2, 0], [2, 0, 1, -1]];
        match self {
            Self::Exact(colours) => colours.partition_point(|colour| *colour < pixel.0) as u8,
            Self::Learnt(learnt) => {
                let dithered = |value: u8| value.saturating_add_signed(DITHER[y as usize % 4][x as usize % 4]);
                learnt.index_of(&[dithered(pixel[0]), dithered(pixel[1]), dithered(pixel[2]), 255]) as u8
            }
        }
    }

    fn entries(&self) -> Vec<u8> {
        let mut entries = match self {
            Self::Exact(colours) => colours.concat(),
            Self::Learnt(learnt) => learnt.color_map_rgb(),
        };
        entries.resize(256 * 3, 0);
        entries
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_keep_the_windows_pace_where_a_gif_can() {
        assert_eq!(delays(&[1, 3, 5, 7, 9, 11]), [3, 4, 3, 3, 4, 3]);
        assert_eq!(delays(&[1, 2, 3]), [2, 2, 2]);
        assert_eq!(delays(&[7, 1, 1000]), [2, 100, 100]);
    }
}
