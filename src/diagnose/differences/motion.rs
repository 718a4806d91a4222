//! `motion`: the object rotates in another way than the reference's.

use crate::diagnose::finding::Finding;
use crate::diagnose::findings::Findings;
use crate::diagnose::meanings::{MATRICES, Meaning, candidates, is_affine};
use crate::diagnose::motion::Motion;
use crate::diagnose::seen::Seen;
use crate::diagnose::words::number;

/// `expected_step` is what the reference adds to its angle in a frame, if that is always the same.
pub fn finding(motion: Motion, expected_step: Option<f32>, name: &str, whose: &str) -> Finding {
    let what = match motion {
        Motion::Still => "does not rotate".into(),
        Motion::Steady { step } => format!("rotates by {step:.5} radians a frame"),
        Motion::Shifted { by } => format!("rotates at the right speed, but {by:+.4} radians out of step"),
        Motion::Uneven => "rotates by uneven steps, as when it rotates by the clock or by chance".into(),
        Motion::Accelerating => "rotates faster and faster".into(),
        Motion::Erratic => "jumps back and forth from frame to frame".into(),
        Motion::Stops { frame } => format!("rotates until frame {frame}, and then stops"),
        Motion::Departs { frame, step } => {
            format!("rotates rightly until frame {frame}, where its angle changes by {step:+.4}")
        }
    };
    let expected = expected_step.map_or("goes on rotating".into(), |step| format!("adds {} a frame", number(step)));
    let finding = Finding::error("motion", 1, format!("the {name} {what}; {whose} {expected}")).sign("motion");
    let finding = Finding { draws: vec![name.into()], ..finding };
    match (motion, expected_step) {
        (Motion::Shifted { .. }, Some(_)) => {
            finding.fix("start the angle at 0, and add to it before making the model matrix")
        }
        (_, Some(step)) => finding.fix(format!(
            "add {} radians to the angle once a frame, and make the model matrix afresh from it",
            number(step)
        )),
        (_, None) => finding,
    }
}

/// Blames the call that sends the object's pose.
pub fn at_its_matrix(finding: Finding, seen: &Seen) -> Finding {
    let pose = seen.draw.uniforms.iter().find(|uniform| match candidates(uniform) {
        [Meaning::ModelView | Meaning::Model | Meaning::Whole, ..] => true,
        unknown => unknown == MATRICES && uniform.matrix().is_some_and(|it| is_affine(&it)),
    });
    finding.at(Some(seen.call()), "in this draw").at(pose.and_then(|it| seen.sender(it)), "its rotation is sent here")
}

/// For when frames that rotate wrongly have been compared at their own angles too.
pub fn say_whether_all_else_matches(findings: &mut Findings) {
    let outcome = if findings.errors().count() == 1 { "match" } else { "still differ" };
    for finding in findings.iter_mut().filter(|finding| finding.id == "motion") {
        finding.notes.push(format!("apart from the rotation, the images {outcome}"));
    }
}
