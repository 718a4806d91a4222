//! What a desktop and a screenshot tool do to a picture: scaling, rounded corners and JPEG. They are not the
//! program's faults, so the same is done to ours before the two are compared.

use anyhow::Result;
use image::RgbImage;
use jpeg_encoder::{QuantizationTableType, SamplingFactor};
use rayon::prelude::*;

use super::borders::Rect;
use super::resample::{Filter, resample};
use crate::assets::{jpeg_writer, picture};
use crate::compare::pixels::{Difference, step};

/// The size that the scene was drawn at, and where its edges lie in the screenshot.
#[derive(Clone, Copy)]
pub struct Scaling {
    pub drawn: (u32, u32),
    /// Left, top, right and bottom.
    pub edges: [f32; 4],
    pub filter: Filter,
}

#[derive(Clone)]
pub struct Jpeg {
    /// For luma and for chroma, row by row.
    tables: [[u16; 64]; 2],
    sampling: SamplingFactor,
}

impl Jpeg {
    /// From the segments before a JPEG file's data. `None` for any other file.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let mut zigzag: Vec<usize> = (0..64).collect();
        zigzag.sort_by_key(|at| (at / 8 + at % 8, if (at / 8 + at % 8) % 2 == 0 { at % 8 } else { at / 8 }));
        let (mut rest, mut tables, mut sampling) = (bytes.strip_prefix(&[0xff, 0xd8])?, [None; 2], None);
        while let [0xff, marker, high, low, after @ ..] = rest
            && *marker != 0xda
        {
            let (mut segment, next) =
                after.split_at_checked(usize::from(u16::from_be_bytes([*high, *low])).checked_sub(2)?)?;
            while let (0xdb, [id @ 0..=1, more @ ..]) = (marker, segment) {
                let (values, more) = more.split_at_checked(64)?;
                let table = tables[usize::from(*id)].insert([1; 64]);
                for (&at, &value) in zigzag.iter().zip(values) {
                    table[at] = value.into();
                }
                segment = more;
            }
            if let (0xc0..=0xc2, Some(factors)) = (marker, segment.get(7)) {
                sampling = SamplingFactor::from_factors(factors >> 4, factors & 15);
            }
            rest = next;
        }
        Some(Self { tables: [tables[0]?, tables[1].or(tables[0])?], sampling: sampling? })
    }

    /// As the usual encoders number it.
    fn quality(&self) -> f32 {
        let percent = self.tables[0].iter().map(|&step| f32::from(step)).sum::<f32>() / 36.88;
        (if percent <= 100.0 { 100.0 - percent / 2.0 } else { 5000.0 / percent }).round()
    }

    fn apply(&self, image: &RgbImage) -> Result<RgbImage> {
        let [luma, chroma] = self.tables.map(|table| QuantizationTableType::Custom(Box::new(table)));
        let bytes = jpeg_writer::encode(image, 100, |encoder| {
            encoder.set_quantization_tables(luma, chroma);
            encoder.set_sampling_factor(self.sampling);
        })?;
        Ok(picture::from_bytes(&bytes)?.into_rgb8())
    }
}

/// A reference picture, and what was done to the scene in it.
#[derive(Clone)]
pub struct Shot<'a> {
    pub whole: &'a RgbImage,
    /// The part that is compared.
    pub rect: Rect,
    pub scaling: Option<Scaling>,
    pub jpeg: Option<Jpeg>,
    /// The largest that they may be, if the corners are rounded.
    pub corner_radius: u32,
}

impl<'a> Shot<'a> {
    pub fn untouched(whole: &'a RgbImage, rect: Rect) -> Self {
        Self { whole, rect, scaling: None, jpeg: None, corner_radius: 0 }
    }

    pub fn actual(&self) -> RgbImage {
        self.rect.of(self.whole)
    }

    pub fn drawn_size(&self) -> (u32, u32) {
        self.scaling.map_or((self.rect.width, self.rect.height), |scaling| scaling.drawn)
    }

    pub fn is_blurred(&self) -> bool {
        self.scaling.is_some() || self.jpeg.is_some()
    }

    /// Windows have both bottom corners rounded or neither, and a fault in one corner must not pass for that.
    pub fn has_rounded_corners(&self, expected: &RgbImage) -> bool {
        let Rect { x, y, width, height } = self.rect;
        // A window's edge may be found a pixel off, so the corners' neighbours are asked too.
        let differs = |column: u32, row: u32| step(&self.whole[(x + column, y + row)], &expected[(column, row)]) > 3;
        let is_cut = |columns: [u32; 2]| {
            columns.iter().any(|&column| differs(column, height - 1) || differs(column, height - 2))
        };
        width.min(height) >= 40 && is_cut([0, 1]) && is_cut([width - 1, width - 2])
    }

    /// Our picture, of `drawn_size`, as the screenshot would hold it.
    pub fn treat(&self, drawn: RgbImage) -> Result<RgbImage> {
        let Rect { x, y, width, height } = self.rect;
        let mut expected = match self.scaling {
            Some(Scaling { edges, filter, .. }) => resample(&drawn, edges, self.rect, filter),
            None => drawn,
        };
        let radius = self.corner_radius;
        for (across, down) in (0..radius).flat_map(|across| (0..radius).map(move |down| (across, down))) {
            // A pixel and a half inside the arc is blended with what lies behind.
            if ((radius - across) as f32).hypot((radius - down) as f32) > radius as f32 - 1.5 {
                for (column, row) in [
                    (across, down),
                    (width - 1 - across, down),
                    (across, height - 1 - down),
                    (width - 1 - across, height - 1 - down),
                ] {
                    expected[(column, row)] = self.whole[(x + column, y + row)];
                }
            }
        }
        let Some(jpeg) = &self.jpeg else { return Ok(expected) };
        // JPEG's blocks count from the corner of the whole picture, and take in some of the borders.
        let (left, top) = (x / 16 * 16, y / 16 * 16);
        let mut blocks =
            Rect { x: left, y: top, width: x - left + width + 16, height: y - top + height + 16 }.of(self.whole);
        let row_length = blocks.width() as usize * 3;
        for (row, part) in
            blocks.chunks_mut(row_length).skip((y - top) as usize).zip(expected.chunks(width as usize * 3))
        {
            row[(x - left) as usize * 3..][..part.len()].copy_from_slice(part);
        }
        Ok(Rect { x: x - left, y: y - top, width, height }.of(&jpeg.apply(&blocks)?))
    }

    /// The side of the squares that are averaged before a blurred picture is judged.
    fn coarseness(&self) -> u32 {
        let for_scaling = self
            .scaling
            .map_or(1, |scaling| (2.0 * self.rect.height as f32 / scaling.drawn.1 as f32).round().max(2.0) as u32);
        for_scaling.max(self.jpeg.as_ref().map_or(1, |jpeg| {
            if jpeg.quality() >= 85.0 {
                2
            } else if jpeg.quality() >= 60.0 {
                3
            } else {
                4
            }
        }))
    }

    /// Without the detail that the treatment leaves to chance.
    pub fn coarsened(&self, image: &RgbImage) -> RgbImage {
        let side = self.coarseness().min(image.width()).min(image.height());
        if side == 1 {
            return image.clone();
        }
        let mut coarse = RgbImage::new(image.width() / side, image.height() / side);
        let (side, row_length, coarse_length) =
            (side as usize, image.width() as usize * 3, coarse.width() as usize * 3);
        coarse.par_chunks_mut(coarse_length).zip(image.par_chunks(side * row_length)).for_each(|(means, rows)| {
            let mut columns = vec![0; row_length];
            for row in rows.chunks(row_length) {
                columns.iter_mut().zip(row).for_each(|(sum, &value)| *sum += u32::from(value));
            }
            for (mean, square) in means.chunks_mut(3).zip(columns.chunks(side * 3)) {
                for channel in 0..3 {
                    let (sum, count) =
                        (square.chunks(3).map(|pixel| pixel[channel]).sum::<u32>(), (side * side) as u32);
                    mean[channel] = ((sum + count / 2) / count) as u8;
                }
            }
        });
        coarse
    }

    /// The one measure by which an angle or a setting is fitted: how far a picture of `drawn_size` is from this one.
    pub fn misfit(&self) -> impl Fn(RgbImage) -> Result<f64> {
        let actual = self.coarsened(&self.actual());
        move |drawn| {
            let expected = self.coarsened(&self.treat(drawn)?);
            if !self.is_blurred() {
                return Ok(Difference::between(&actual, &expected).total as f64);
            }
            // In a blurred picture, small steps are everywhere, and must not drown a few large ones.
            let squares: u64 =
                actual.iter().zip(expected.iter()).map(|(a, b)| u64::from(a.abs_diff(*b).min(40)).pow(2)).sum();
            // Where the treatment was matched almost exactly, what is left is chance.
            Ok(squares as f64 + actual.len() as f64 * 0.1)
        }
    }

    /// What was allowed for, and what that hides.
    pub fn note(&self) -> Option<String> {
        let mut allowed = Vec::new();
        if let Some(Scaling { drawn: (width, height), edges, .. }) = self.scaling {
            let percent = (edges[3] - edges[1]) * 100.0 / height as f32;
            allowed.extend(
                (percent != 100.0).then(|| format!("scaling to about {percent:.0}%, from about {width}x{height}")),
            );
        }
        allowed.extend(self.jpeg.as_ref().map(|jpeg| format!("JPEG at a quality of about {}", jpeg.quality())));
        allowed.extend((self.corner_radius > 0).then(|| "rounded corners".to_owned()));
        let side = self.coarseness();
        let hidden = format!(
            " A fault within {side}x{side} pixels, or in the filtering, is too fine for such a picture to show."
        );
        (!allowed.is_empty()).then(|| {
            format!(
                "These were done to our picture too: {}.{}",
                allowed.join("; "),
                if side > 1 { &hidden } else { "" }
            )
        })
    }
}
