//! Whether a frame, as it was captured, can stand for the real one in experiments.

use anyhow::Result;
use image::RgbImage;

use super::experiments::search::Goal;
use crate::compare::Verdict;
use crate::replay::FrameCapture;
use crate::replay::redraw::Redrawer;

/// True if redrawing `capture` gives the `real` picture.
pub fn is_faithful(redrawer: &mut Redrawer, capture: &FrameCapture, real: &RgbImage) -> Result<bool> {
    let redraws_it = |redrawer: &mut Redrawer| {
        let mut redrawn = Goal::new(redrawer, FrameCapture { size: real.dimensions(), ..capture.clone() })?;
        // apitrace may replay on another driver than ours.
        let is_close =
            capture.unfollowed.is_empty() && Verdict::of_pictures(real, &redrawn.picture) != Verdict::Different;
        anyhow::Ok(is_close || redrawn.is_noise(redrawer, real)?)
    };
    let samples = capture.draws.iter().map(|draw| draw.state.samples).max().unwrap_or(1);
    Ok(redraws_it(redrawer)? || (samples > 1 && redraws_it(&mut Redrawer::with_samples(samples)?)?))
}
