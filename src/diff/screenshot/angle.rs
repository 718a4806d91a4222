//! Finds the frame, or else the angle, at which our torus looks most like a picture's.

use std::f32::consts::PI;
use std::fmt;

use anyhow::Result;
use image::{RgbImage, imageops};

use super::treatment::Shot;
use crate::compare::pixels::Difference;
use crate::diff::reference::Reference;
use crate::math::{FRAMES_A_TURN, rot_amt};

/// Half a turn brings a torus back to its shape, but not a model.
const COARSE_STEPS: usize = 160;
const THUMBNAIL_SIDE: u32 = 160;
/// Ten minutes of the book's frames.
const FRAMES_SEARCHED: u32 = 36_000;

pub struct AngleFinder {
    /// Our picture at even steps through a turn.
    thumbnails: Vec<RgbImage>,
}

pub struct Found {
    /// The frame that fits, or the nearest in the first turn.
    pub frame: u32,
    /// Set if no frame fits as well as this angle does.
    pub angle: Option<f32>,
}

impl fmt::Display for Found {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.angle {
            None => write!(formatter, "The picture fits frame {} best.", self.frame),
            Some(angle) => write!(
                formatter,
                "The picture fits the angle {angle:.5} best. That is near frame {} but at no frame, as when a program \
                    turns by the clock.",
                self.frame
            ),
        }
    }
}

/// The frame with the least error, and that error.
pub fn best_of(reference: &mut Reference, shot: &Shot, frames: &[u32]) -> Result<(u32, u64)> {
    let (actual, mut best) = (shot.actual(), (1, u64::MAX));
    for &frame in frames {
        let error = Difference::between(&actual, &shot.treat(reference.picture(frame, shot.drawn_size())?)?).total;
        if error < best.1 {
            best = (frame, error);
        }
        if error == 0 {
            break;
        }
    }
    Ok(best)
}

fn error_at(reference: &mut Reference, shot: &Shot, angle: f32) -> Result<u64> {
    reference.hold_angle(Some(angle));
    Ok(best_of(reference, shot, &[1])?.1)
}

fn coarse_angle(step: usize) -> f32 {
    step as f32 * 2.0 * PI / COARSE_STEPS as f32
}

impl AngleFinder {
    pub fn new(reference: &mut Reference, (width, height): (u32, u32)) -> Result<Self> {
        let shrink = |side: u32| (side * THUMBNAIL_SIDE / height.max(THUMBNAIL_SIDE)).max(1);
        let thumbnail = |step: usize| {
            reference.hold_angle(Some(coarse_angle(step)));
            reference.picture(1, (shrink(width), shrink(height)))
        };
        Ok(Self { thumbnails: (0..COARSE_STEPS).map(thumbnail).collect::<Result<_>>()? })
    }

    pub fn angle(&self, reference: &mut Reference, shot: &Shot) -> Result<f32> {
        let small = imageops::thumbnail(&shot.actual(), self.thumbnails[0].width(), self.thumbnails[0].height());
        let nearest = (0..COARSE_STEPS)
            .min_by_key(|&step| Difference::between(&small, &self.thumbnails[step]).total)
            .unwrap_or(0);
        let nearest = if reference.renderer().is_none_or(|renderer| renderer.model.is_some()) {
            nearest
        } else {
            nearest % (COARSE_STEPS / 2)
        };
        // Halve the stride each time, keeping the best angle so far in the middle.
        let mut best = (error_at(reference, shot, coarse_angle(nearest))?, coarse_angle(nearest));
        let mut stride = coarse_angle(1);
        while stride > if shot.is_blurred() { 1e-4 } else { 2e-6 } && best.0 > 0 {
            for angle in [best.1 - stride, best.1 + stride] {
                let error = error_at(reference, shot, angle)?;
                if error < best.0 {
                    best = (error, angle);
                }
            }
            stride /= 2.0;
        }
        Ok(best.1)
    }

    pub fn frame_or_angle(&self, reference: &mut Reference, shot: &Shot) -> Result<Found> {
        let angle = self.angle(reference, shot)?;
        let angle_error = error_at(reference, shot, angle)?;
        let nearest = |last: u32, count: usize| {
            let mut frames: Vec<u32> = (1..=last).collect();
            frames
                .sort_by_cached_key(|&frame| ((f64::from(rot_amt(frame)) - f64::from(angle)).sin().abs() * 1e9) as u64);
            frames.truncate(count);
            frames
        };
        reference.hold_angle(None);
        let (early, early_error) = best_of(reference, shot, &nearest(FRAMES_A_TURN, 4))?;
        // Later turns come near every angle, so only an exact match there means anything.
        let (late, late_error) =
            if early_error == 0 { (early, 0) } else { best_of(reference, shot, &nearest(FRAMES_SEARCHED, 8))? };
        Ok(match () {
            () if late_error == 0 => Found { frame: late, angle: None },
            () if early_error <= angle_error + angle_error / 50 => Found { frame: early, angle: None },
            () => Found { frame: early, angle: Some(angle) },
        })
    }
}
