//! The pictures of a page, set into it as data. A class's are small JPEGs, and one program's are exact.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use image::{RgbImage, imageops};

use super::outcome::{Outcome, WorstFrame};
use crate::assets::jpeg_writer;
use crate::compare::flip::heat_map;
use crate::system::output::encode_png;

const THUMBNAIL_SIDE: u32 = 260;
const SIDE_IN_A_CLASS: u32 = 540;

pub struct Figures {
    /// Addresses of the program's picture and the reference's, for a class's grid.
    pub thumbnail: String,
    pub reference_thumbnail: Option<String>,
    /// What stands in the program's own section.
    pub html: String,
}

fn as_png(image: &RgbImage) -> Result<String> {
    let mut png = Vec::new();
    encode_png(image, &mut png)?;
    Ok(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png)))
}

fn as_jpeg(image: &RgbImage, side: u32) -> Result<String> {
    let longest = image.width().max(image.height()).max(side);
    let [width, height] = [image.width(), image.height()].map(|length| (length * side / longest).max(1));
    let jpeg = jpeg_writer::encode(&imageops::thumbnail(image, width, height), 80, |_| ())?;
    Ok(format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg)))
}

impl Figures {
    pub fn new(outcome: &Outcome, WorstFrame { actual, expected }: &WorstFrame, is_in_a_class: bool) -> Result<Self> {
        let address = |image: &RgbImage| if is_in_a_class { as_jpeg(image, SIDE_IN_A_CLASS) } else { as_png(image) };
        let differing = outcome.compared.as_ref().filter(|it| outcome.is_failure && it.differing_pixels > 0);
        let html = match differing.zip(expected.as_ref()) {
            Some((compared, (expected, errors))) => {
                let [yours, expected, heat] = [actual, expected, &heat_map(errors, compared.size)].map(address);
                let (frame, whose, yours, expected, heat) =
                    (compared.worst_frame, compared.whose, yours?, expected?, heat?);
                format!(
                    r#"<h2>Frame {frame}</h2>
<div class="pictures">
<figure>
<figcaption class="ends"><span>yours</span><span>{whose}</span></figcaption>
<div class="pair"><img alt="{whose}" src="{expected}"><img alt="yours" src="{yours}"></div>
<input type="range" min="0" max="100" value="50" aria-label="wipe between the pictures" autocomplete="off">
</figure>
<figure><figcaption>Where they differ: black is none, yellow is most</figcaption><img alt="heat map" src="{heat}"></figure>
</div>"#
                )
            }
            // The grid has it already.
            None if is_in_a_class => String::new(),
            None => format!(r#"<figure class="alone"><img alt="yours" src="{}"></figure>"#, address(actual)?),
        };
        let reference_thumbnail =
            expected.as_ref().map(|(expected, _)| as_jpeg(expected, THUMBNAIL_SIDE)).transpose()?;
        Ok(Self { thumbnail: as_jpeg(actual, THUMBNAIL_SIDE)?, reference_thumbnail, html })
    }
}
