//! Finds the scene within a screenshot that also shows window borders, or a whole desktop.

use anyhow::Result;
use image::{Rgb, RgbImage, imageops};

use crate::diff::pixels::step;
use crate::diff::standard::Standard;
use crate::diff::symptoms::capped_error;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

const LINES_TRIED: usize = 14;
const RECTS_DRAWN: usize = 12;
const SMALLEST_SIDE: u32 = 48;
/// Our picture is drawn once, this wide, and a window of any narrower shape is its middle.
const TEMPLATE: (u32, u32) = (1536, 384);

/// `None` unless some part fits far better than the whole does: cropping must not hide a fault.
pub fn find_scene(
    whole: &RgbImage,
    size: Option<(u32, u32)>,
    frame: u32,
    standard: &mut Standard,
) -> Result<Option<Rect>> {
    let all = Rect { x: 0, y: 0, width: whole.width(), height: whole.height() };
    let error_of = |standard: &mut Standard, rect: Rect| -> Result<f32> {
        let part = imageops::crop_imm(whole, rect.x, rect.y, rect.width, rect.height).to_image();
        Ok(capped_error(&part, &standard.picture(frame, part.dimensions())?))
    };
    let whole_error = error_of(standard, all)?;
    if whole_error == 0.0 || size == Some(whole.dimensions()) {
        return Ok(None);
    }
    let columns = spans(whole.width(), whole.height(), size.map(|size| size.0), |x, y| &whole[(x, y)]);
    let rows = spans(whole.height(), whole.width(), size.map(|size| size.1), |y, x| &whole[(x, y)]);
    let template = standard.picture(frame, TEMPLATE)?;
    // A scene with no projection stretches with its window.
    let keeps_shape = match standard.studio() {
        Some(studio) => studio.draw(frame, (4, 1))?.matrices != studio.draw(frame, (1, 1))?.matrices,
        None => true,
    };
    let mut rects: Vec<Rect> = columns
        .iter()
        .flat_map(|&(x, width)| rows.iter().map(move |&(y, height)| Rect { x, y, width, height }))
        .collect();
    rects.retain(|rect| size.is_some() || is_framed(whole, *rect));
    rects.sort_by_cached_key(|rect| rough_error(whole, *rect, &template, keeps_shape));

    let mut best = (f32::INFINITY, all);
    for rect in rects.into_iter().take(RECTS_DRAWN) {
        let error = error_of(standard, rect)?;
        if error < best.0 {
            best = (error, rect);
        }
    }
    let (error, rect) = best;
    // The whole picture may be the scene, with a fault along its edge or a blank patch to fit into.
    let is_blank = imageops::crop_imm(whole, rect.x, rect.y, rect.width, rect.height)
        .to_image()
        .pixels()
        .all(|pixel| *pixel == whole[(rect.x, rect.y)]);
    Ok((size.is_some() || (error < whole_error / 2.0 && error < 6.0 && !is_blank)).then_some(rect))
}

/// Whether something else visibly begins at the rectangle's sides. If the scene runs on past one,
/// cropping there would pass a wrong field of view. A plain side, as of black on black, tells nothing.
fn is_framed(whole: &RgbImage, Rect { x, y, width, height }: Rect) -> bool {
    const SAMPLES: u32 = 32;
    // The outside, the edge and the inside of each side, as columns or as rows.
    let across = |start: u32, length: u32| {
        [
            [start.wrapping_sub(1), start, start + 1],
            [start + length, start + length - 1, (start + length).wrapping_sub(2)],
        ]
    };
    let steps = |lines: [u32; 3], point: &dyn Fn(u32, u32) -> (u32, u32)| {
        let pixel = |line: u32, sample: u32| whole.get_pixel_checked(point(line, sample).0, point(line, sample).1);
        let between = |a: u32, b: u32| {
            (0..SAMPLES).map(|sample| Some(u32::from(step(pixel(a, sample)?, pixel(b, sample)?)))).sum::<Option<u32>>()
        };
        between(lines[0], lines[1]).zip(between(lines[1], lines[2]))
    };
    let columns = across(x, width).map(|lines| steps(lines, &|column, sample| (column, y + height * sample / SAMPLES)));
    let rows = across(y, height).map(|lines| steps(lines, &|row, sample| (x + width * sample / SAMPLES, row)));
    let sides = || columns.into_iter().chain(rows).flatten();
    let is_edge = |(outward, inward): (u32, u32)| outward > 2 * inward + 2 * SAMPLES;
    sides().any(is_edge) && sides().all(|side| is_edge(side) || side == (0, 0))
}

/// Starts and lengths along one axis that run between long straight edges.
fn spans<'a>(
    length: u32,
    breadth: u32,
    wanted: Option<u32>,
    pixel: impl Fn(u32, u32) -> &'a Rgb<u8>,
) -> Vec<(u32, u32)> {
    let strength = |at: u32| {
        (0..breadth).map(|across| u32::from(step(pixel(at - 1, across), pixel(at, across)).min(24))).sum::<u32>()
    };
    let strengths: Vec<u32> = (1..length).map(strength).collect();
    // An edge stands out from the lines on at least one side; busy texture does not.
    let beside = |i: usize, by: isize| i.checked_add_signed(by).and_then(|i| strengths.get(i)).copied().unwrap_or(0);
    let mut lines: Vec<usize> = (0..strengths.len()).filter(|&i| strengths[i] > 0).collect();
    lines.sort_by_key(|&i| std::cmp::Reverse(strengths[i].saturating_sub(beside(i, -1).min(beside(i, 1)))));
    let lines: Vec<u32> = lines.into_iter().take(LINES_TRIED).map(|i| i as u32 + 1).chain([0, length]).collect();
    let mut spans: Vec<(u32, u32)> = match wanted {
        Some(wanted) => lines
            .iter()
            .flat_map(|&line| [Some(line), line.checked_sub(wanted)])
            .flatten()
            .map(|start| (start, wanted))
            .collect(),
        None => lines
            .iter()
            .flat_map(|&start| {
                lines.iter().filter(move |&&end| end >= start + SMALLEST_SIDE).map(move |&end| (start, end - start))
            })
            .collect(),
    };
    spans.retain(|(start, span)| start + span <= length);
    spans.sort_unstable();
    spans.dedup();
    spans
}

fn rough_error(whole: &RgbImage, rect: Rect, template: &RgbImage, keeps_shape: bool) -> u32 {
    const GRID: u32 = 25;
    let reach =
        if keeps_shape { rect.width as f32 / rect.height as f32 * TEMPLATE.1 as f32 / TEMPLATE.0 as f32 } else { 1.0 };
    let at = |image_side: u32, share: f32| ((share * image_side as f32) as u32).min(image_side - 1);
    let error = |i: u32| {
        // The grid takes in the outermost pixels, which are what tell a border from the scene.
        let (u, v) = ((i % GRID) as f32 / (GRID - 1) as f32, (i / GRID) as f32 / (GRID - 1) as f32);
        let theirs = &whole[(rect.x + at(rect.width, u), rect.y + at(rect.height, v))];
        u32::from(step(theirs, &template[(at(TEMPLATE.0, 0.5 + (u - 0.5) * reach), at(TEMPLATE.1, v))]).min(48))
    };
    (0..GRID * GRID).map(error).sum()
}
