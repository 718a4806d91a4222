//! One self-contained page. It has no script but the wipe's, and all text in it is escaped.

use std::io::Cursor;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use html_escape::encode_safe as escape;
use image::{ImageFormat, RgbImage};

use super::outcome::{FrameResult, Outcome, Worst};
use super::pixels::heat_map;

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = "const wipe = document.getElementById('wipe');
wipe.addEventListener('input', () => document.getElementById('pair').style.setProperty('--wipe', wipe.value + '%'));";
const MAX_BARS: usize = 700;

fn data_url(image: &RgbImage) -> Result<String> {
    let mut png = Cursor::new(Vec::new());
    image.write_to(&mut png, ImageFormat::Png)?;
    Ok(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png.into_inner())))
}

fn section(title: &str, messages: &[String]) -> String {
    let items: String = messages.iter().map(|message| format!("<li>{}</li>", escape(message))).collect();
    if items.is_empty() {
        items
    } else {
        format!("<h2>{title}</h2><ul class=\"{}\">{items}</ul>", title.to_lowercase())
    }
}

/// Where there are more frames than bars, a bar shows the worst of its frames.
fn chart(frames: &[FrameResult]) -> String {
    let bars: Vec<&FrameResult> = frames
        .chunks(frames.len().div_ceil(MAX_BARS))
        .filter_map(|group| group.iter().max_by_key(|frame| frame.differing_pixels))
        .collect();
    let tallest = bars.iter().map(|bar| bar.differing_pixels).max().unwrap_or(0);
    let bar = |FrameResult { frame, verdict, differing_pixels, largest_step }: &FrameResult| {
        let height = *differing_pixels as f64 * 100.0 / tallest.max(1) as f64;
        format!(
            "<i class=\"{}\" style=\"height:{height:.1}%\" title=\"frame {frame}: {differing_pixels} pixels, largest step {largest_step}\"></i>",
            verdict.word()
        )
    };
    format!(
        "<p>Differing pixels in each frame. The tallest bar is {tallest}.</p><div class=\"chart\">{}</div>\
         <p class=\"ends\"><span>frame {}</span><span>frame {}</span></p>",
        bars.into_iter().map(bar).collect::<String>(),
        frames[0].frame,
        frames[frames.len() - 1].frame
    )
}

pub fn page(outcome: &Outcome, worst: &Worst) -> Result<String> {
    let (verdict, reference, frame) = (outcome.verdict.word(), escape(&outcome.reference), outcome.worst_frame);
    let (causes, notes, chart) =
        (section("Causes", &outcome.causes), section("Notes", &outcome.notes), chart(&outcome.frames));
    let facts: String =
        outcome.facts().iter().map(|(label, text)| format!("<dt>{label}</dt><dd>{}</dd>", escape(text))).collect();
    let (theirs, ours, heat) =
        (data_url(&worst.theirs)?, data_url(&worst.ours)?, data_url(&heat_map(&worst.errors, outcome.size))?);
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{verdict}: {reference}</title>
<style>{STYLE}</style>
<h1><span class="{verdict}">{verdict}</span> {reference}</h1>
{causes}
<dl>{facts}</dl>
<h2>Frame {frame}</h2>
<div class="pictures">
<figure>
<div id="pair"><img alt="envmap's picture" src="{ours}"><img alt="the reference" src="{theirs}"></div>
<input id="wipe" type="range" min="0" max="100" value="50" aria-label="wipe between the pictures" autocomplete="off">
<figcaption class="ends"><span>the reference</span><span>envmap</span></figcaption>
</figure>
<figure><img alt="heat map" src="{heat}"><figcaption>Heat map of the FLIP error: black is none, yellow is most.</figcaption></figure>
</div>
<h2>Error per frame</h2>
{chart}
{notes}
<script>{SCRIPT}</script>
</html>
"#
    ))
}
