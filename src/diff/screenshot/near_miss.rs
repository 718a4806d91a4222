//! A view that is off by a fraction of a pixel looks like rounding, tile by tile. What gives it
//! away is that nudging our side toward it helps, where for true rounding any nudge does harm.

use anyhow::Result;
use image::RgbImage;

use super::treatment::Shot;
use crate::compare::pixels::Difference;
use crate::diff::reference::Reference;
use crate::scenes::torus::TorusSettings;

type Setting = fn(&mut TorusSettings) -> &mut f32;

/// What a setting means, and how far it is first moved each way.
type Nudge = (&'static str, Setting, f32);

const NUDGES: [Nudge; 7] = [
    ("the torus's angle (rotAmt)", |settings| &mut settings.rot_amt, 0.006),
    ("the field of view (fovy)", |settings| &mut settings.fovy, 0.002),
    ("the camera's distance (cameraZ)", |settings| &mut settings.camera_z, 0.02),
    ("the camera's x (cameraX)", |settings| &mut settings.camera_x, 0.004),
    ("the camera's y (cameraY)", |settings| &mut settings.camera_y, 0.004),
    ("the torus's inner radius (inner)", |settings| &mut settings.inner, 0.004),
    ("the torus's outer radius (outer)", |settings| &mut settings.outer, 0.004),
];
const PRECISION_CHANGES: [i32; 12] = [-1, 1, -2, 2, -8, 8, -12, 12, -16, 16, -24, 24];

pub enum NearMiss {
    /// A change that accounts for most of the difference, in words.
    Named(String),
    /// Some change fits better, but none well enough to be the cause.
    Unnamed,
}

/// Only the angle can change from frame to frame, so the rest is tried only when `is_first`. With `frees_angle`, the
/// angle was chosen to fit, and is chosen again for the best change.
pub fn find(
    reference: &mut Reference,
    frame: u32,
    shot: &Shot,
    is_first: bool,
    frees_angle: bool,
) -> Result<Option<NearMiss>> {
    let Some(settings) = reference.torus_settings().cloned() else { return Ok(None) };
    let actual = shot.coarsened(&shot.actual());
    let mut error_with = |changed: &TorusSettings| {
        *reference.torus_settings().expect("it is the torus") = changed.clone();
        let picture = reference.picture(frame, shot.drawn_size());
        *reference.torus_settings().expect("it is the torus") = settings.clone();
        Ok::<_, anyhow::Error>(error(shot, &actual, &shot.coarsened(&shot.treat(picture?)?)))
    };
    let unchanged = error_with(&settings)?;
    // The error, the settings, and the nudge that led there or else words for the change.
    let mut tried: Vec<(f64, TorusSettings, Result<Nudge, String>)> = Vec::new();
    for &nudge in &NUDGES[..if is_first { NUDGES.len() } else { 1 }] {
        let (error, changed) = descend(&mut error_with, (unchanged, settings.clone()), nudge.1, nudge.2)?;
        tried.push((error, changed, Ok(nudge)));
    }
    if is_first {
        for prec in PRECISION_CHANGES.map(|change| settings.prec.saturating_add_signed(change).max(3)) {
            let changed = TorusSettings { prec, ..settings.clone() };
            let words = format!("The picture fits better with the torus's precision (prec) at about {prec}.");
            tried.push((error_with(&changed)?, changed, Err(words)));
        }
        let changed = TorusSettings { seamless: false, ..settings.clone() };
        let error = error_with(&changed)?;
        let words =
            "The cube map's edges show in the picture.\nFix: call `glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS)` in init().";
        // Other drivers filter otherwise, so this must fit far better.
        tried.extend((error < unchanged / 4.0).then(|| (error, changed, Err(words.into()))));
    }
    let (least, changed, change) =
        tried.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("the angle is always tried");
    // Another driver's own habits can make a nudge look a little better by chance.
    if least >= unchanged * 0.9 {
        return Ok(None);
    }
    let mut best = (least, changed);
    // The angle and the setting each make up for the other a little, so they are fitted in turn.
    for fineness in [1.0, 0.25, 0.06].into_iter().filter(|_| frees_angle) {
        best = descend(&mut error_with, best, NUDGES[0].1, 0.002 * fineness)?;
        if let Ok((_, setting, nudge)) = change {
            best = descend(&mut error_with, best, setting, nudge * fineness / 2.0)?;
        }
    }
    let words = change.map_or_else(
        |words| words,
        |(meaning, setting, _)| {
            let excess = *setting(&mut best.1) - *setting(&mut settings.clone());
            let way = if excess > 0.0 { "larger" } else { "smaller" };
            format!("The picture fits better with {meaning} about {:.3} {way} than the book's.", excess.abs())
        },
    );
    Ok(Some(if best.0 < unchanged * 0.4 { NearMiss::Named(words) } else { NearMiss::Unnamed }))
}

/// In a blurred picture, small steps are everywhere, and must not drown a few large ones.
fn error(shot: &Shot, actual: &RgbImage, expected: &RgbImage) -> f64 {
    if !shot.is_blurred() {
        return Difference::between(actual, expected).total as f64;
    }
    let squares: u64 = actual.iter().zip(expected.iter()).map(|(a, b)| u64::from(a.abs_diff(*b).min(40)).pow(2)).sum();
    // Where the treatment was matched almost exactly, what is left is chance.
    squares as f64 + actual.len() as f64 * 0.1
}

/// Moves one setting for as long as that helps, by strides that double and then halve.
fn descend(
    error_with: &mut impl FnMut(&TorusSettings) -> Result<f64>,
    start: (f64, TorusSettings),
    setting: Setting,
    nudge: f32,
) -> Result<(f64, TorusSettings)> {
    let (mut best, mut stride, mut has_moved) = (start, nudge, false);
    for _ in 0..16 {
        let before = best.0;
        for change in [stride, -stride] {
            let mut changed = best.1.clone();
            *setting(&mut changed) += change;
            let error = error_with(&changed)?;
            if error < best.0 {
                (best, stride) = ((error, changed), change);
                break;
            }
        }
        has_moved |= best.0 < before;
        stride *= if best.0 < before { 2.0 } else { 0.5 };
        if !has_moved || stride.abs() < nudge / 4.0 {
            break;
        }
    }
    Ok(best)
}
