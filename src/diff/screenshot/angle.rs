//! Finds the frame, or else the angle, at which our torus looks most like a picture's.

use std::f32::consts::PI;
use std::fmt;

use anyhow::Result;
use image::{RgbImage, imageops};

use super::search::{Fit, halving};
use super::treatment::Shot;
use crate::compare::pixels::Difference;
use crate::diff::reference::Reference;
use crate::math::{FRAMES_PER_REVOLUTION, rot_amt};

/// Half a revolution brings a torus back to its shape, but not a model.
const COARSE_STEPS: usize = 160;
const ROUGH_STRIDE: f32 = 4e-3;
const THUMBNAIL_SIDE: u32 = 160;
/// Ten minutes of the book's frames.
const FRAMES_SEARCHED: u32 = 36_000;

pub struct AngleFinder {
    /// Our picture at even steps through a revolution.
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

pub fn best_of(reference: &mut Reference, shot: &Shot, frames: &[u32]) -> Result<Fit<u32>> {
    let (misfit, mut best) = (shot.misfit(), Fit { candidate: 1, error: f64::INFINITY });
    for &frame in frames {
        if best.error > 0.0 {
            best.consider(frame, misfit(reference.picture(frame, shot.drawn_size())?)?);
        }
    }
    Ok(best)
}

/// Brings an angle nearer, by these strides.
fn refine(
    angle: &mut Fit<f32>,
    strides: impl Iterator<Item = f32>,
    reference: &mut Reference,
    shot: &Shot,
) -> Result<()> {
    let misfit = shot.misfit();
    let error_at = |angle: &f32| {
        reference.hold_angle(Some(*angle));
        misfit(reference.picture(1, shot.drawn_size())?)
    };
    angle.descend(strides, |angle, change| angle + change, error_at).map(drop)
}

/// The frames up to `last` whose angles are nearest, half a revolution aside.
fn nearest_frames(angle: f32, last: u32, count: usize) -> Vec<u32> {
    let mut frames: Vec<u32> = (1..=last).collect();
    frames.sort_by_cached_key(|&frame| ((f64::from(rot_amt(frame)) - f64::from(angle)).sin().abs() * 1e9) as u64);
    frames.truncate(count);
    frames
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

    /// To within a fraction of what a frame adds.
    fn rough_angle(&self, reference: &mut Reference, shot: &Shot) -> Result<Fit<f32>> {
        let small = imageops::thumbnail(&shot.actual(), self.thumbnails[0].width(), self.thumbnails[0].height());
        let nearest = (0..COARSE_STEPS)
            .min_by_key(|&step| Difference::between(&small, &self.thumbnails[step]).total)
            .unwrap_or(0);
        let nearest = if reference.renderer().is_none_or(|renderer| renderer.model.is_some()) {
            nearest
        } else {
            nearest % (COARSE_STEPS / 2)
        };
        reference.hold_angle(Some(coarse_angle(nearest)));
        let mut angle = Fit { candidate: coarse_angle(nearest), error: best_of(reference, shot, &[1])?.error };
        refine(&mut angle, halving(coarse_angle(1) / 2.0, ROUGH_STRIDE), reference, shot)?;
        Ok(angle)
    }

    pub fn angle(&self, reference: &mut Reference, shot: &Shot) -> Result<f32> {
        let mut angle = self.rough_angle(reference, shot)?;
        refine(&mut angle, fine_strides(shot), reference, shot)?;
        Ok(angle.candidate)
    }

    pub fn frame_or_angle(&self, reference: &mut Reference, shot: &Shot) -> Result<Found> {
        let mut angle = self.rough_angle(reference, shot)?;
        reference.hold_angle(None);
        let early = best_of(reference, shot, &nearest_frames(angle.candidate, FRAMES_PER_REVOLUTION, 4))?;
        if early.error == 0.0 {
            return Ok(Found { frame: early.candidate, angle: None });
        }
        refine(&mut angle, fine_strides(shot), reference, shot)?;
        reference.hold_angle(None);
        // Later revolutions come near every angle, so only an exact match there means anything.
        let late = best_of(
            reference,
            shot,
            &nearest_frames(angle.candidate, FRAMES_SEARCHED, if shot.is_blurred() { 0 } else { 8 }),
        )?;
        Ok(match () {
            () if late.error == 0.0 => Found { frame: late.candidate, angle: None },
            () if early.error <= angle.error * 1.02 => Found { frame: early.candidate, angle: None },
            () => Found { frame: early.candidate, angle: Some(angle.candidate) },
        })
    }
}

fn fine_strides(shot: &Shot) -> impl Iterator<Item = f32> {
    halving(ROUGH_STRIDE / 2.0, if shot.is_blurred() { 1e-4 } else { 2e-6 })
}
