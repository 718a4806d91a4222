//! A view that is off by a fraction of a pixel looks like rounding, tile by tile. What gives it
//! away is that nudging our side toward it helps, where for true rounding any nudge does harm.

use anyhow::Result;
use image::RgbImage;

use crate::diff::Ours;
use crate::diff::pixels::Difference;
use crate::host::framebuffer;

/// A setting, what it means, and how far it is moved each way.
const NUDGES: [(&str, &str, f32); 13] = [
    ("rotAmt", "the torus's angle", 0.006),
    ("fovy", "the field of view", 0.002),
    ("cameraZ", "the camera's distance", 0.02),
    ("cameraX", "the camera's x", 0.004),
    ("cameraY", "the camera's y", 0.004),
    ("inner", "the torus's inner radius", 0.004),
    ("outer", "the torus's outer radius", 0.004),
    ("prec", "the torus's precision", 1.0),
    ("prec", "the torus's precision", 2.0),
    ("prec", "the torus's precision", 8.0),
    ("prec", "the torus's precision", 12.0),
    ("prec", "the torus's precision", 16.0),
    ("prec", "the torus's precision", 24.0),
];

/// The cause, if a slightly different scene fits better than `mine`. Only the angle can change from
/// frame to frame, so the rest is tried only when `is_first`.
pub fn find(ours: &mut Ours, frame: u32, theirs: &RgbImage, mine: &RgbImage, is_first: bool) -> Result<Option<String>> {
    let error = |picture: &RgbImage| Difference::between(theirs, picture).total as f64;
    // Another driver's own habits can make a nudge look a little better by chance.
    let mut best = (error(mine) * 0.9, None);
    let settings = ours.stage.settings.clone();
    for &(name, meaning, nudge) in
        NUDGES.iter().take(if is_first { NUDGES.len() } else { 1 }).filter(|(name, ..)| settings.has(name))
    {
        for (change, way) in [(nudge, "larger"), (-nudge, "smaller")] {
            ours.stage.settings.adjust(name, |value| value + change);
            let nudged = error(&ours.picture(frame, mine.dimensions())?);
            ours.stage.settings = settings.clone();
            if nudged < best.0 {
                best = (
                    nudged,
                    Some(format!("The picture fits better with {meaning} ({name}) {nudge} {way} than the book's.")),
                );
            }
        }
    }
    if is_first && ours.stage.kind.has_sky {
        ours.picture(frame, mine.dimensions())?;
        framebuffer::disable_seamless();
        if error(&ours.picture(frame, mine.dimensions())?) < best.0 / 4.0 {
            best.1 = Some(
                "The cube map's edges show in the picture.\nFix: glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS) in init()."
                    .into(),
            );
        }
        ours.stage.forget_gl_state();
    }
    Ok(best.1)
}
