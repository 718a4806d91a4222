//! A view that is off by a fraction of a pixel looks like rounding, tile by tile. What gives it
//! away is that nudging our side toward it helps, where for true rounding any nudge does harm.

use anyhow::Result;

use super::search::{Fit, halving};
use super::treatment::Shot;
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

enum Change {
    Nudged(Nudge),
    Precision,
    Seams,
}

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
    let misfit = shot.misfit();
    let mut error_with = |changed: &TorusSettings| {
        *reference.torus_settings().expect("it is the torus") = changed.clone();
        let picture = reference.picture(frame, shot.drawn_size());
        *reference.torus_settings().expect("it is the torus") = settings.clone();
        misfit(picture?)
    };
    let unchanged = error_with(&settings)?;
    let start = || Fit { candidate: settings.clone(), error: unchanged };
    let mut tried: Vec<(Fit<TorusSettings>, Change)> = Vec::new();
    for &nudge @ (_, setting, stride) in &NUDGES[..if is_first { NUDGES.len() } else { 1 }] {
        let mut fit = start();
        if fit.descend([stride], moving(setting), &mut error_with)? {
            fit.descend(halving(stride, stride / 4.0), moving(setting), &mut error_with)?;
        }
        tried.push((fit, Change::Nudged(nudge)));
    }
    if is_first {
        let mut fit = start();
        for prec in PRECISION_CHANGES.map(|change| settings.prec.saturating_add_signed(change).max(3)) {
            let changed = TorusSettings { prec, ..settings.clone() };
            let error = error_with(&changed)?;
            fit.consider(changed, error);
        }
        tried.push((fit, Change::Precision));
        let candidate = TorusSettings { seamless: false, ..settings.clone() };
        let fit = Fit { error: error_with(&candidate)?, candidate };
        // Other drivers filter otherwise, so this must fit far better.
        if fit.error < unchanged / 4.0 {
            tried.push((fit, Change::Seams));
        }
    }
    tried.sort_by(|a, b| a.0.error.total_cmp(&b.0.error));
    // Another driver's own habits can make a nudge look a little better by chance.
    if tried[0].0.error >= unchanged * 0.9 {
        return Ok(None);
    }
    // The angle and a setting each make up for the other a little, so they are fitted in turn. The runner-up may then win.
    tried.truncate(2);
    for (fit, change) in tried.iter_mut().filter(|_| frees_angle) {
        for fineness in [1.0, 0.25, 0.06] {
            fit.descend([0.002 * fineness], moving(NUDGES[0].1), &mut error_with)?;
            if let Change::Nudged((_, setting, stride)) = *change {
                fit.descend([stride * fineness / 2.0], moving(setting), &mut error_with)?;
            }
        }
    }
    tried.sort_by(|a, b| a.0.error.total_cmp(&b.0.error));
    let (mut best, change) = tried.remove(0);
    // A nearer camera and a larger torus look much alike, and a wrong name is worse than none.
    let has_no_rival = tried.iter().all(|(rival, _)| best.error < rival.error * 0.8);
    let words = match change {
        Change::Nudged((meaning, setting, _)) => {
            let excess = *setting(&mut best.candidate) - *setting(&mut settings.clone());
            let way = if excess > 0.0 { "larger" } else { "smaller" };
            format!("The picture fits better with {meaning} about {:.3} {way} than the book's.", excess.abs())
        }
        Change::Precision => {
            format!("The picture fits better with the torus's precision (prec) at about {}.", best.candidate.prec)
        }
        Change::Seams => {
            "The cube map's edges show in the picture.\nFix: call `glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS)` in init()."
                .into()
        }
    };
    Ok(Some(if has_no_rival && best.error < unchanged * 0.4 { NearMiss::Named(words) } else { NearMiss::Unnamed }))
}

fn moving(setting: Setting) -> impl Fn(&TorusSettings, f32) -> TorusSettings {
    move |settings, change| {
        let mut moved = settings.clone();
        *setting(&mut moved) += change;
        moved
    }
}
