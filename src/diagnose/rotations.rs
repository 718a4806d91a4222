//! How each side rotates its largest object, frame by frame.

use std::f32::consts::TAU;

use anyhow::Result;
use nalgebra_glm::{self as glm, Mat3, Vec3};

use super::motion::{Angles, Motion, angle_about, axis_of, rotation_in};
use super::surface;
use crate::record::recording::Recording;
use crate::replay::FrameCapture;
use crate::replay::observe::Detail;
use crate::replay::player::Player;
use crate::replay::redraw::Redrawer;

/// How the largest object of a frame is rotated, as its vertex shader has it.
pub fn rotation_of(redrawer: &mut Redrawer, capture: &FrameCapture) -> Option<Mat3> {
    rotation_in(&redrawer.placement(&capture.draws[capture.largest()?])?)
}

/// The same for each frame of a recording from 1 to `last`.
pub fn rotations_in(redrawer: &mut Redrawer, recording: &Recording, last: u32) -> Result<Vec<Option<Mat3>>> {
    Player::placements(recording, last)?.map(|capture| Ok(rotation_of(redrawer, &capture?))).collect()
}

/// Whether the object's buffer holds other positions in the second frame. Its matrices then do not tell how it rotates.
pub fn moves_its_vertices(recording: &Recording) -> Result<bool> {
    let mut player = Player::new(recording)?;
    let mut positions = |frame: u32| -> Result<_> {
        let capture = player.capture(frame, Detail::NoTexels)?;
        Ok(capture.largest().map(|index| surface::positions(&capture.draws[index].vertices)))
    };
    Ok(positions(1)?.zip(positions(2)?).is_some_and(|(first, second)| have_moved(&first, &second)))
}

/// Another number of them is another object, and NaN that stays NaN has not moved.
fn have_moved(before: &[Vec3], after: &[Vec3]) -> bool {
    before.len() == after.len() && before.iter().zip(after).any(|(from, to)| (to - from).norm() > 0.0)
}

pub fn rotation_about(axis: &Vec3, angle: f32) -> Mat3 {
    glm::mat4_to_mat3(&glm::rotation(angle, axis))
}

/// Both sides' angles about the reference's axis, from the reference's first pose.
pub struct Rotations {
    pub axis: Vec3,
    pub actual: Angles,
    pub expected: Angles,
}

impl Rotations {
    pub fn new(actual: &[Option<Mat3>], expected: &[Option<Mat3>]) -> Self {
        let axis = axis_of(expected).or(axis_of(actual)).unwrap_or_else(Vec3::x);
        let start = expected.first().copied().flatten();
        let [actual, expected] = [actual, expected].map(|rotations| {
            let sample =
                |(frame, rotation): (u32, &Option<Mat3>)| Some((frame, angle_about(&axis, &start?, &(*rotation)?)?));
            Angles { samples: (1..).zip(rotations).filter_map(sample).collect(), precision: 2e-5, period: TAU }
        });
        Self { axis, actual, expected }
    }

    /// The rotation from the reference's pose to the actual one, where they are not the same.
    pub fn gap(&self, frame: u32) -> Option<Mat3> {
        let (actual, expected) = (self.actual.at(frame)?, self.expected.at(frame)?);
        self.actual.departs(frame, actual, expected).then(|| rotation_about(&self.axis, actual - expected))
    }

    /// How the actual motion differs, if it does.
    pub fn difference(&self) -> Option<Motion> {
        let both = self.actual.samples.iter().copied().filter(|&(frame, _)| self.expected.at(frame).is_some());
        Angles { samples: both.collect(), ..self.actual }.against(|frame| self.expected.at(frame).unwrap_or(0.0))
    }

    /// What the reference adds to its angle in a frame, if that is always the same.
    pub fn expected_step(&self) -> Option<f32> {
        match self.expected.motion()? {
            Motion::Steady { step } => Some(step),
            Motion::Still => Some(0.0),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_vertices_in_other_places_have_moved() {
        let (x, y, nan) = (Vec3::x(), Vec3::y(), Vec3::repeat(f32::NAN));
        assert!(have_moved(&[x, x], &[x, y]));
        assert!(!have_moved(&[x, nan], &[x, nan]));
        assert!(!have_moved(&[x], &[y, y]));
    }
}
