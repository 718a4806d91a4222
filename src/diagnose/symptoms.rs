//! What can be told from two pictures alone.

use image::{Rgb, RgbImage, imageops};

use crate::compare::pixels::step;
use crate::compare::rounding::{Excess, beyond_rounding};

/// A mean step in which no pixel counts for much, so that a torus at another angle hardly matters.
pub fn capped_error(a: &RgbImage, b: &RgbImage) -> f32 {
    a.pixels().zip(b.pixels()).map(|(a, b)| u64::from(step(a, b).min(24))).sum::<u64>() as f32 / a.pixels().len() as f32
}

/// `covered` says for each pixel whether our torus or model is there; empty in other scenes.
pub fn describe(actual: &RgbImage, expected: &RgbImage, covered: &[bool]) -> String {
    let pattern = blank(actual, !covered.is_empty()).or_else(|| rearranged(actual, expected));
    if let Some(pattern) = pattern
        .or_else(|| tone(actual, expected))
        .or_else(|| faint_noise(actual, expected))
        .or_else(|| by_region(actual, expected, covered))
    {
        return pattern;
    }
    match beyond_rounding(actual, expected) {
        Some(Excess::Around { x, y, tiles }) => {
            format!("The pictures differ in {tiles} of their 16x16 tiles, most around x={x}, y={y} from the top left.")
        }
        Some(Excess::Shift(shift)) => {
            format!("The whole picture is tinted: one channel is off by {shift:+.1} on average.")
        }
        Some(Excess::Widespread(share)) => format!(
            "Fine detail differs in {:.1}% of the picture, as it does with another filter or a slightly different \
                view.",
            share * 100.0
        ),
        None => "The pictures differ slightly.".into(),
    }
}

fn blank(actual: &RgbImage, needs_cube_map: bool) -> Option<String> {
    let first = actual[(0, 0)];
    actual.pixels().all(|pixel| *pixel == first).then(|| match first.0 {
        [0, 0, 0] if needs_cube_map => {
            "The picture is all black. Most likely the cube map never loaded or a shader did not compile.".into()
        }
        [0, 0, 0] => "The picture is all black: nothing was drawn.".into(),
        [r, g, b] => format!("The picture is all one colour ({r}, {g}, {b}): nothing was drawn over the clear colour."),
    })
}

fn faint_noise(actual: &RgbImage, expected: &RgbImage) -> Option<String> {
    let share_over = |limit: u8| {
        let pixels = actual.pixels().zip(expected.pixels());
        pixels.filter(|(a, b)| step(a, b) > limit).count() as f32 / actual.pixels().len() as f32
    };
    (share_over(0) > 0.7 && share_over(16) < 0.05).then(|| {
        "There is faint noise everywhere. That may be compression, as when a chat app or a video has passed the picture \
            on, and no fault of the program's."
            .into()
    })
}

fn recoloured(image: &RgbImage, change: impl Fn([u8; 3]) -> [u8; 3]) -> RgbImage {
    RgbImage::from_fn(image.width(), image.height(), |x, y| Rgb(change(image[(x, y)].0)))
}

fn rearranged(actual: &RgbImage, expected: &RgbImage) -> Option<String> {
    let reordered = |order: [usize; 3]| recoloured(actual, |pixel| order.map(|channel| pixel[channel]));
    let candidates: [(&str, &dyn Fn() -> RgbImage); 8] = [
        (
            "The picture is flipped upside down. glReadPixels gives the bottom row first; reverse the rows before \
                saving.",
            &|| imageops::flip_vertical(actual),
        ),
        ("The picture is flipped left to right, as in a mirror.", &|| imageops::flip_horizontal(actual)),
        ("The picture is flipped both ways, as by a negative field of view: glm::perspective takes radians.", &|| {
            imageops::rotate180(actual)
        }),
        ("The red and blue channels are swapped: BGR was taken for RGB, in loading or in saving.", &|| {
            reordered([2, 1, 0])
        }),
        ("The red and green channels are swapped.", &|| reordered([1, 0, 2])),
        ("The green and blue channels are swapped.", &|| reordered([0, 2, 1])),
        ("The colour channels are in the wrong order: BRG in place of RGB.", &|| reordered([1, 2, 0])),
        ("The colour channels are in the wrong order: GBR in place of RGB.", &|| reordered([2, 0, 1])),
    ];
    let (message, error) = candidates
        .iter()
        .map(|(message, undo)| (message, capped_error(&undo(), expected)))
        .min_by(|a, b| a.1.total_cmp(&b.1))?;
    (error < capped_error(actual, expected) / 3.0).then(|| message.to_string())
}

/// Finds one curve from our values to theirs, and sees whether it accounts for the difference.
fn tone(actual: &RgbImage, expected: &RgbImage) -> Option<String> {
    let mut counts = vec![[0_u32; 256]; 256];
    expected.iter().zip(actual.iter()).for_each(|(&from, &to)| counts[usize::from(from)][usize::from(to)] += 1);
    let curve: Vec<u8> =
        counts.iter().map(|row| (0..=255).max_by_key(|&to| row[usize::from(to)]).unwrap_or(0)).collect();
    let error = capped_error(actual, &recoloured(expected, |pixel| pixel.map(|value| curve[usize::from(value)])));
    if error >= capped_error(actual, expected) / 3.0 {
        return None;
    }
    // Black and white may have been clamped, so they tell nothing of the curve.
    let seen = |&value: &usize| counts[value].iter().any(|&count| count > 0) && (1..255).contains(&curve[value]);
    let points: Vec<(f32, f32)> =
        (24..232).filter(seen).map(|value| (value as f32 / 255.0, f32::from(curve[value]) / 255.0)).collect();
    let median = |of: &dyn Fn(f32, f32) -> f32| {
        let mut values: Vec<f32> = points.iter().map(|&(from, to)| of(from, to)).collect();
        values.sort_by(f32::total_cmp);
        values.get(values.len() / 2).copied()
    };
    let (power, factor) = (median(&|from, to| to.ln() / from.ln())?, median(&|from, to| to / from)?);
    if (factor - 1.0).abs() < 0.02 {
        return None;
    }
    let is_gamma =
        median(&|from, to| (from.powf(power) - to).abs())? <= median(&|from, to| (from * factor - to).abs())?;
    Some(match is_gamma {
        true => format!(
            "The picture is {} by a gamma: each value is the reference's to the power {power:.2}. Look for GL_FRAMEBUFFER_SRGB, \
                an sRGB texture, a pow(), or a colour profile.",
            if power < 1.0 { "brightened" } else { "darkened" }
        ),
        false => format!(
            "The picture is {:.0}% {} than the reference.",
            (factor - 1.0).abs() * 100.0,
            if factor < 1.0 { "darker" } else { "brighter" }
        ),
    })
}

fn by_region(actual: &RgbImage, expected: &RgbImage, covered: &[bool]) -> Option<String> {
    let share_wrong = |on_torus: bool| {
        let steps = actual
            .pixels()
            .zip(expected.pixels())
            .zip(covered)
            .filter(|(_, covered)| **covered == on_torus)
            .map(|((a, b), _)| step(a, b));
        let (wrong, all) = steps.fold((0_u32, 0_u32), |(wrong, all), step| (wrong + u32::from(step > 6), all + 1));
        (all > 0).then(|| wrong as f32 / all as f32)
    };
    let (sky, torus) = (share_wrong(false)?, share_wrong(true)?);
    let message = match () {
        () if sky < 0.1 && torus > 0.15 && torus > 4.0 * sky => {
            "The sky is right but the torus is wrong. Look at its normals, normalMat, the sign of the reflection, its \
                winding and its size."
        }
        () if sky > 0.3 && torus < 0.1 => {
            "The torus is right but the sky is wrong. Look at the skybox's shaders, matrices and winding."
        }
        () if sky > 0.3 => {
            "Both the sky and the torus differ. Check that both sides have the same sky (--cube-map), then the faces' \
                order and the field of view."
        }
        () => return None,
    };
    Some(message.into())
}
