//! A reference that rotates by the clock never draws the same frame twice. If that rotation is all that the clock
//! drives, its first frame can be posed at each of the program's angles.

use anyhow::Result;
use image::RgbImage;
use nalgebra_glm::Mat3;

use crate::diagnose::faithful::is_faithful;
use crate::diagnose::meanings::is_roughly;
use crate::diagnose::poses::posed;
use crate::diagnose::rotations::{Rotations, rotation_about, rotation_of};
use crate::record::recording::Recording;
use crate::replay::observe::Detail;
use crate::replay::player::Player;
use crate::replay::redraw::Redrawer;
use crate::replay::{Draw, FrameCapture};

pub const NEEDS_THE_HEADER: &str = "the reference draws something else each time that it runs, so its frames cannot \
    be paired with the program's. If the clock is the cause, build both with envmap.h, which sets the clock: run \
    `envmap header > envmap.h`, and add `-include envmap.h`. If it is `rand`, give that a fixed seed";

pub const NOTE: &str = "The reference rotates by the clock, so frames were compared at like angles. The speed and the \
    first angle could not be checked. With envmap.h in both, they would be: see `envmap header`.";

pub struct RotatingReference {
    first: FrameCapture,
}

impl RotatingReference {
    /// `None` unless each frame of each of the reference's `recordings` is its first frame at another angle.
    /// `picture` is the real one of that frame.
    pub fn new(recordings: &[&Recording], picture: &RgbImage, redrawer: &mut Redrawer) -> Result<Option<Self>> {
        let first = Player::new(recordings[0])?.capture(1, Detail::All)?;
        let Some(start) = rotation_of(redrawer, &first) else { return Ok(None) };
        if !is_faithful(redrawer, &first, picture)? {
            return Ok(None);
        }
        let mut rotations = Vec::new();
        for recording in recordings {
            let (mut player, last) = (Player::new(recording)?, recording.survey.frame_count());
            let pattern = |frame: u32| recording.survey.frame(frame).digest.pattern;
            if (2..=last).any(|frame| pattern(frame) != pattern(last)) {
                return Ok(None);
            }
            for frame in 1..=last {
                let detail = if frame == last { Detail::All } else { Detail::Placement };
                let later = player.capture(frame, detail)?;
                let Some(rotation) = rotation_of(redrawer, &later) else { return Ok(None) };
                let expected = posed(&first, &(rotation * start.transpose()), first.size);
                let is_posed = |(a, b): (&Draw, &Draw)| {
                    let has_uniforms = a.uniforms.iter().zip(&b.uniforms).all(|(a, b)| is_roughly(a, b));
                    has_uniforms && (detail != Detail::All || a.vertices.values == b.vertices.values)
                };
                let is_alike =
                    later.draws.len() == expected.draws.len() && later.draws.iter().zip(&expected.draws).all(is_posed);
                if !is_alike || later.draws[0].cleared_before != first.draws[0].cleared_before {
                    return Ok(None);
                }
                rotations.push(Some(rotation));
            }
        }
        let is_about_one_axis = Rotations::new(&[], &rotations).expected.samples.len() == rotations.len();
        Ok(is_about_one_axis.then_some(Self { first }))
    }

    /// The reference at the angle that the program has in this frame.
    pub fn capture(&self, rotations: &Rotations, frame: u32) -> FrameCapture {
        let rotation =
            rotations.actual.at(frame).map_or(Mat3::identity(), |angle| rotation_about(&rotations.axis, angle));
        posed(&self.first, &rotation, self.first.size)
    }
}
