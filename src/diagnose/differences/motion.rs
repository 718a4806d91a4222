//! `motion`: the object rotates in another way than the reference's.

use std::f32::consts::TAU;
use std::rc::Rc;

use anyhow::Result;
use nalgebra_glm::{Mat3, Vec3};

use crate::diagnose::finding::Finding;
use crate::diagnose::findings::Findings;
use crate::diagnose::meanings::{MATRICES, Meaning, candidates, is_affine};
use crate::diagnose::motion::{Angles, Motion, angle_about, rotation_in};
use crate::diagnose::words::number;
use crate::math::rot_amt;
use crate::record::recording::Recording;
use crate::replay::observer::Detail;
use crate::replay::replayer::{Painting, Replayer};
use crate::replay::state::uniforms::Uniform;
use crate::replay::state::{DrawState, FrameState};

/// Enough frames to tell one motion from another.
pub const FRAMES_FOR_MOTION: u32 = 24;

/// The uniform that holds a draw's pose.
pub fn pose_of(draw: &DrawState) -> Option<&Uniform> {
    draw.uniforms.iter().find(|uniform| match candidates(uniform) {
        [Meaning::ModelView | Meaning::Model | Meaning::Whole, ..] => true,
        unknown => unknown == MATRICES && uniform.matrix().is_some_and(|it| is_affine(&it)),
    })
}

/// About the book's axis.
fn angle_of(draw: &DrawState) -> Option<f32> {
    angle_about(&Vec3::x(), &Mat3::identity(), &rotation_in(&pose_of(draw)?.matrix()?)?)
}

/// How the program rotates its torus, if in this frame the reference has the book's angle and the program has another.
pub fn of_the_torus(
    recording: &Recording,
    frame: u32,
    paired: &[(&Rc<DrawState>, &Rc<DrawState>)],
    expected: &FrameState,
) -> Result<Option<Motion>> {
    let mut angles = Angles { samples: Vec::new(), precision: 2e-5, period: TAU };
    let departs = |draw: &DrawState| angle_of(draw).map(|angle| angles.departs(frame, angle, rot_amt(frame)));
    let is_the_port = expected.history.calls.is_empty();
    let torus =
        paired.iter().find(|(own, other)| is_the_port && departs(other) == Some(false) && departs(own) == Some(true));
    let Some((torus, _)) = torus else { return Ok(None) };
    let mut replayer = Replayer::new(recording, Painting::Nothing, None)?;
    for number in 1..=(frame + 2).max(FRAMES_FOR_MOTION).min(recording.survey.frame_count()) {
        let state = replayer.observe(number, Detail::Values)?;
        let same = state.draws.iter().rfind(|draw| draw.shaders.sources == torus.shaders.sources);
        angles.samples.extend(same.and_then(|draw| angle_of(draw)).map(|angle| (number, angle)));
    }
    Ok(angles.against(rot_amt))
}

/// `expected_step` is what the reference adds to its angle in a frame, if that is always the same.
pub fn finding(motion: Motion, expected_step: Option<f32>, name: &str, whose: &str) -> Finding {
    let what = match motion {
        Motion::Still => "does not rotate".into(),
        Motion::Steady { step } => format!("rotates by {step:.5} radians a frame"),
        Motion::Shifted { by } => format!("rotates at the right speed, but its angle is wrong by {by:+.4} radians"),
        Motion::Uneven => "rotates by uneven steps, as when it rotates by the clock or by a random amount".into(),
        Motion::Accelerating => "rotates faster and faster".into(),
        Motion::Erratic => "jumps back and forth from frame to frame".into(),
        Motion::Stops { frame } => format!("rotates until frame {frame}, and then stops"),
        Motion::Departs { frame, step } => {
            format!("rotates correctly until frame {frame}, where its angle changes by {step:+.4}")
        }
    };
    let expected = expected_step.map_or("goes on rotating".into(), |step| format!("adds {} a frame", number(step)));
    let finding = Finding::error("motion", 1, format!("the {name} {what}; {whose} {expected}"));
    let finding = Finding { draws: vec![name.into()], ..finding };
    match (motion, expected_step) {
        (Motion::Shifted { .. }, Some(_)) => {
            finding.fix("start the angle at 0, and add to it before making the model matrix")
        }
        (_, Some(step)) => finding.fix(format!(
            "add {} radians to the angle once a frame, and make a new model matrix from it",
            number(step)
        )),
        (_, None) => finding,
    }
}

/// For when frames that rotate wrongly have been compared at their own angles too.
pub fn say_whether_all_else_matches(findings: &mut Findings) {
    let is_alone = findings.errors().count() == 1;
    for finding in findings.iter_mut().filter(|finding| finding.id == "motion") {
        // A note tells what else is wrong with the same matrix.
        let outcome = if is_alone && finding.notes.is_empty() { "match" } else { "still differ" };
        finding.notes.push(format!("apart from the rotation, the images {outcome}"));
    }
}
