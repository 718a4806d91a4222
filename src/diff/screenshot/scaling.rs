//! Measures how a screenshot was scaled: from what size, onto which edges, and with which filter.

use anyhow::Result;
use image::RgbImage;

use super::borders::Rect;
use super::resample::{Filter, resample};
use super::search::Fit;
use super::treatment::Scaling;
use crate::diagnose::symptoms::capped_error;
use crate::diff::reference::Reference;

/// Those that desktops offer, and some between.
const PERCENTS: [f32; 14] =
    [50.0, 60.0, 66.667, 75.0, 80.0, 90.0, 100.0, 110.0, 125.0, 133.333, 150.0, 160.0, 175.0, 200.0];
/// In pixels from where an edge was seen. Any farther, and a wrong field of view would pass for it.
const FARTHEST_EDGE: f32 = 1.25;
const BOOKS_SIZE: (u32, u32) = (800, 800);

/// `frame` is how the scene lies in `whole` to the nearest pixel, and `inner` the part that is clear of its borders.
/// `None` unless a scaling leaves less than `share` of the error that no scaling does.
pub fn measure(
    reference: &mut Reference,
    number: u32,
    whole: &RgbImage,
    [frame, inner]: [Rect; 2],
    share: f32,
) -> Result<Option<Scaling>> {
    // The sky alone is asked, so that a fault in the object cannot pass for scaling.
    let band = Rect { height: (inner.height / 4).max(1), ..inner };
    let has_backdrop = reference.renderer().is_none_or(|renderer| renderer.info().has_backdrop);
    let parts =
        if has_backdrop { vec![band, Rect { y: inner.y + inner.height - band.height, ..band }] } else { vec![inner] };
    let parts: Vec<(Rect, RgbImage)> = parts.into_iter().map(|part| (part, part.of(whole))).collect();
    let error = |drawn: &RgbImage, it: &Scaling| -> f64 {
        let errors =
            parts.iter().map(|(part, actual)| capped_error(actual, &resample(drawn, it.edges, *part, it.filter)));
        errors.sum::<f32>().into()
    };
    let edges = [frame.x, frame.y, frame.x + frame.width, frame.y + frame.height].map(|edge| edge as f32);
    let plain = Scaling { drawn: (frame.width, frame.height), edges, filter: Filter::Triangle };
    let mut drawn = reference.picture(number, plain.drawn)?;
    let mut fit = Fit { candidate: plain, error: error(&drawn, &plain) };
    let mut unscaled = fit.error;
    // Each of the three is found better once the others are near.
    for (round, strides) in [&[1.0, 0.5, 0.25][..], &[0.25, 0.12, 0.06], &[0.06, 0.03]].into_iter().enumerate() {
        // With no borders, the edges are the picture's own.
        for (&stride, edge) in
            strides.iter().filter(|_| frame != inner).flat_map(|it| (0..4).map(move |edge| (it, edge)))
        {
            let moved = |scaling: &Scaling, change: f32| {
                let mut moved = *scaling;
                moved.edges[edge] += change;
                moved
            };
            let is_near = |it: &Scaling| (it.edges[edge] - edges[edge]).abs() <= FARTHEST_EDGE;
            fit.descend([stride], moved, |it| Ok(if is_near(it) { error(&drawn, it) } else { f64::INFINITY }))?;
        }
        if round == 0 {
            unscaled = fit.error;
        }
        for size in sizes_to_try(&fit.candidate, round == 0) {
            let (picture, other) = (reference.picture(number, size)?, Scaling { drawn: size, ..fit.candidate });
            if fit.consider(other, error(&picture, &other)) {
                drawn = picture;
            }
        }
        for filter in Filter::ALL {
            let other = Scaling { filter, ..fit.candidate };
            fit.consider(other, error(&drawn, &other));
        }
    }
    let best = fit.candidate;
    if best.drawn.1.abs_diff(frame.height) <= frame.height / 25 {
        return Ok(None);
    }
    // A field of view that is a little off also moves the sky, and is no scaling.
    if let Some(fovy) = reference.torus_settings().map(|settings| settings.fovy) {
        let exact = Scaling { drawn: (frame.width, frame.height), edges, filter: Filter::Nearest };
        let zoom = frame.height as f32 / (best.edges[3] - best.edges[1]);
        for times in [1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0] {
            let set = |reference: &mut Reference, fovy: f32| reference.torus_settings().map(|it| it.fovy = fovy);
            set(reference, 2.0 * ((fovy / 2.0).tan() * zoom.powf(times)).atan());
            let picture = reference.picture(number, exact.drawn);
            set(reference, fovy);
            unscaled = unscaled.min(error(&picture?, &exact));
        }
    }
    Ok((fit.error < unscaled * f64::from(share)).then_some(best))
}

/// At first the usual percentages, and later those next to the best so far.
fn sizes_to_try(best: &Scaling, is_first: bool) -> Vec<(u32, u32)> {
    let (width, height) = (best.edges[2] - best.edges[0], best.edges[3] - best.edges[1]);
    let at = |percent: f32| ((width * 100.0 / percent).round() as u32, (height * 100.0 / percent).round() as u32);
    let percent_now = height * 100.0 / best.drawn.1 as f32;
    let mut sizes: Vec<(u32, u32)> = if is_first {
        PERCENTS.map(at).into()
    } else {
        [0.97, 0.985, 1.015, 1.03].map(|factor| at(percent_now * factor)).into()
    };
    if is_first && (width / height - 1.0).abs() < 0.01 && (400.0..=1600.0).contains(&height.round()) {
        sizes.push(BOOKS_SIZE);
    }
    sizes.retain(|size| size.0.min(size.1) > 0 && size.0.max(size.1) <= 4096);
    sizes
}
