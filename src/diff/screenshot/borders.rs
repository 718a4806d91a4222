//! Finds the scene within a screenshot that also shows window borders, or a whole desktop.

use anyhow::Result;
use image::{Rgb, RgbImage, imageops};

use crate::assets::picture;
use crate::compare::pixels::step;
use crate::diagnose::symptoms::capped_error;
use crate::diff::reference::Reference;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Rect {
    pub fn all_of(image: &RgbImage) -> Self {
        Self { x: 0, y: 0, width: image.width(), height: image.height() }
    }

    pub fn of(self, image: &RgbImage) -> RgbImage {
        picture::crop(image, (self.x, self.y), (self.width, self.height))
    }

    /// Without `margin` pixels on each side.
    pub fn within(self, margin: u32) -> Self {
        let margin = margin.min(self.width.min(self.height) / 4);
        Self {
            x: self.x + margin,
            y: self.y + margin,
            width: self.width - 2 * margin,
            height: self.height - 2 * margin,
        }
    }
}

const LINES_TRIED: usize = 14;
const RECTS_DRAWN: usize = 12;
const THICKEST_BORDER: u32 = 10;
const SMALLEST_SIDE: u32 = 48;
/// Our picture is drawn once, this wide, and a window of any narrower shape is its middle.
const TEMPLATE: (u32, u32) = (1536, 384);

/// `None` unless some part fits far better than the whole does: cropping must not hide a fault.
pub fn find_scene(
    whole: &RgbImage,
    size: Option<(u32, u32)>,
    frame: u32,
    reference: &mut Reference,
) -> Result<Option<Rect>> {
    let all = Rect::all_of(whole);
    let error_of = |reference: &mut Reference, rect: Rect| -> Result<f32> {
        let part = rect.of(whole);
        Ok(capped_error(&part, &reference.picture(frame, part.dimensions())?))
    };
    let whole_error = error_of(reference, all)?;
    if whole_error == 0.0 || size == Some(whole.dimensions()) {
        return Ok(None);
    }
    let columns = spans(whole.width(), whole.height(), size.map(|size| size.0), |x, y| &whole[(x, y)]);
    let rows = spans(whole.height(), whole.width(), size.map(|size| size.1), |y, x| &whole[(x, y)]);
    let template = reference.picture(frame, TEMPLATE)?;
    // A scene with no projection stretches with its window.
    let keeps_shape = match reference.renderer() {
        Some(renderer) => renderer.draw(frame, (4, 1))?.matrices != renderer.draw(frame, (1, 1))?.matrices,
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
        let error = error_of(reference, rect)?;
        if error < best.0 {
            best = (error, rect);
        }
    }
    let (error, rect) = best;
    // The whole picture may be the scene, with a fault along its edge or a blank patch to fit into.
    let is_blank = rect.of(whole).pixels().all(|pixel| *pixel == whole[(rect.x, rect.y)]);
    // A window's frame is thickest at its top, so bands at the sides alone are paint.
    let is_between_bands = rect.y == 0 && rect.x > THICKEST_BORDER && rect.x + rect.width + THICKEST_BORDER < all.width;
    let is_far_better = (error < whole_error * 0.7 && error < 6.0) || {
        let error = coarse_error(whole, rect, frame, reference)?;
        error < coarse_error(whole, all, frame, reference)? * 0.5 && error < 6.0
    };
    Ok((size.is_some() || (is_far_better && !is_blank && !is_between_bands)).then_some(rect))
}

/// For a screenshot that was scaled down, whose fine detail is unlike that of a picture drawn at its size.
fn coarse_error(whole: &RgbImage, rect: Rect, frame: u32, reference: &mut Reference) -> Result<f32> {
    let shrunk = |image: &RgbImage| imageops::thumbnail(image, rect.width.div_ceil(4), rect.height.div_ceil(4));
    Ok(capped_error(&shrunk(&rect.of(whole)), &shrunk(&reference.picture(frame, (rect.width, rect.height))?)))
}

/// The size of the black area that `scene` fills only one corner of, if it does. A program that passes its window's
/// size to `glViewport` draws so where the framebuffer is larger.
pub fn black_area_around(whole: &RgbImage, scene: Rect) -> Option<(u32, u32)> {
    let is_black = |x: i64, y: i64| {
        let pixel = u32::try_from(x).ok().zip(u32::try_from(y).ok()).and_then(|(x, y)| whole.get_pixel_checked(x, y));
        pixel.is_some_and(|pixel| pixel.0.iter().all(|&value| value < 12))
    };
    let [x, y, width, height] = [scene.x, scene.y, scene.width, scene.height].map(i64::from);
    // Along three lines from each side, starting clear of the blur at its edge.
    let run = |pixel: &dyn Fn(i64, i64) -> bool| {
        (1..4).map(|quarter| (4..).take_while(|&out| pixel(quarter, out)).count() as u32).min().unwrap_or(0)
    };
    let left = run(&|quarter, out| is_black(x - 1 - out, y + height * quarter / 4));
    let right = run(&|quarter, out| is_black(x + width + out, y + height * quarter / 4));
    let above = run(&|quarter, out| is_black(x + width * quarter / 4, y - 1 - out));
    let below = run(&|quarter, out| is_black(x + width * quarter / 4, y + height + out));
    let beside = |a: u32, b: u32, side: u32| {
        (a.min(b) <= THICKEST_BORDER && a.max(b) > side / 12).then_some(side + a.max(b) + 4)
    };
    let (across, down) = (beside(left, right, scene.width), beside(above, below, scene.height));
    // GL's corner is the bottom left. In another, it takes the same shape to tell a viewport from a black desktop.
    let is_gls_corner = left <= THICKEST_BORDER && below <= THICKEST_BORDER;
    match (across, down) {
        (Some(width), Some(height))
            if is_gls_corner || (width * scene.height).abs_diff(height * scene.width) < width * scene.height / 30 =>
        {
            Some((width, height))
        }
        (None, Some(height)) if is_gls_corner && above > scene.height / 4 => Some((scene.width, height)),
        (Some(width), None) if is_gls_corner && above <= THICKEST_BORDER => Some((width, scene.height)),
        _ => None,
    }
}

/// Whether something else visibly begins at the rectangle's sides. If the scene runs on past one,
/// cropping there would pass a wrong field of view. A plain side, as of black on black, tells nothing.
fn is_framed(whole: &RgbImage, Rect { x, y, width, height }: Rect) -> bool {
    const SAMPLES: u32 = 32;
    let between = |lines: [u32; 2], is_column: bool| {
        let pixel = |line: u32, sample: u32| match is_column {
            true => whole.get_pixel_checked(line, y + height * (sample + 2) / (SAMPLES + 4)),
            false => whole.get_pixel_checked(x + width * (sample + 2) / (SAMPLES + 4), line),
        };
        (0..SAMPLES)
            .map(|sample| Some(u32::from(step(pixel(lines[0], sample)?, pixel(lines[1], sample)?))))
            .sum::<Option<u32>>()
    };
    let mut has_an_edge = false;
    // Each side's outermost line, and the way in from it.
    for (line, inward, is_column) in
        [(x, 1, true), (x + width - 1, -1, true), (y, 1, false), (y + height - 1, -1, false)]
    {
        let at = |depth: i32| line.wrapping_add_signed(depth * inward);
        // Scaling and JPEG spread an edge over a few pixels.
        let steps = [(-1, 0, 1), (-1, 1, 3), (-2, 1, 4)].map(|(outside, edge, inside)| {
            between([at(outside), at(edge)], is_column).zip(between([at(edge), at(inside)], is_column))
        });
        let is_edge = steps.iter().flatten().any(|(outward, inward)| *outward > 2 * inward + 2 * SAMPLES);
        // No scene has room to run on past a side that is at the picture's own edge.
        let is_at_the_rim = steps[2].is_none();
        if !is_edge && !is_at_the_rim && steps[0] != Some((0, 0)) {
            return false;
        }
        has_an_edge |= is_edge;
    }
    has_an_edge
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
        let actual = &whole[(rect.x + at(rect.width, u), rect.y + at(rect.height, v))];
        u32::from(step(actual, &template[(at(TEMPLATE.0, 0.5 + (u - 0.5) * reach), at(TEMPLATE.1, v))]).min(48))
    };
    (0..GRID * GRID).map(error).sum()
}
