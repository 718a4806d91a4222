//! A view that is off by a fraction of a pixel looks like rounding, tile by tile. What gives it
//! away is that nudging our side toward it helps, where for true rounding any nudge does harm.

use anyhow::Result;
use image::RgbImage;

use crate::diff::pixels::Difference;
use crate::diff::standard::Standard;
use crate::scenes::torus::TorusSettings;

type Change = fn(&mut TorusSettings, f32);

/// What a setting means, how it is changed, and how far it is moved each way.
const NUDGES: [(&str, Change, &[f32]); 8] = [
    ("the torus's angle (rotAmt)", |settings, by| settings.rot_amt += by, &[0.006]),
    ("the field of view (fovy)", |settings, by| settings.fovy += by, &[0.002]),
    ("the camera's distance (cameraZ)", |settings, by| settings.camera_z += by, &[0.02]),
    ("the camera's x (cameraX)", |settings, by| settings.camera_x += by, &[0.004]),
    ("the camera's y (cameraY)", |settings, by| settings.camera_y += by, &[0.004]),
    ("the torus's inner radius (inner)", |settings, by| settings.inner += by, &[0.004]),
    ("the torus's outer radius (outer)", |settings, by| settings.outer += by, &[0.004]),
    (
        "the torus's precision (prec)",
        |settings, by| settings.prec = settings.prec.saturating_add_signed(by as i32).max(3),
        &[1.0, 2.0, 8.0, 12.0, 16.0, 24.0],
    ),
];

/// The cause, if a slightly different scene fits better than `mine`. Only the angle can change from
/// frame to frame, so the rest is tried only when `is_first`.
pub fn find(
    standard: &mut Standard,
    frame: u32,
    theirs: &RgbImage,
    mine: &RgbImage,
    is_first: bool,
) -> Result<Option<String>> {
    let Some(settings) = standard.torus_settings().cloned() else { return Ok(None) };
    let error = |picture: &RgbImage| Difference::between(theirs, picture).total as f64;
    let mut error_with = |change: &dyn Fn(&mut TorusSettings)| {
        change(standard.torus_settings().expect("it is the torus"));
        let picture = standard.picture(frame, mine.dimensions());
        *standard.torus_settings().expect("it is the torus") = settings.clone();
        picture.map(|picture| error(&picture))
    };
    // Another driver's own habits can make a nudge look a little better by chance.
    let mut best = (error(mine) * 0.9, None);
    for (meaning, change, nudges) in &NUDGES[..if is_first { NUDGES.len() } else { 1 }] {
        for &nudge in *nudges {
            for (by, way) in [(nudge, "larger"), (-nudge, "smaller")] {
                let nudged = error_with(&|settings| change(settings, by))?;
                if nudged < best.0 {
                    let cause = format!("The picture fits better with {meaning} {nudge} {way} than the book's.");
                    best = (nudged, Some(cause));
                }
            }
        }
    }
    if is_first && error_with(&|settings| settings.seamless = false)? < best.0 / 4.0 {
        let cause = "The cube map's edges show in the picture.\nFix: glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS) in init().";
        best.1 = Some(cause.into());
    }
    Ok(best.1)
}
