//! Tells from the angles of some frames how a program turns its object.

use std::f32::consts::TAU;

use nalgebra_glm::{self as glm, Mat3, Mat4, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    Still,
    Steady {
        step: f32,
    },
    /// As the reference does, from another start.
    Shifted {
        by: f32,
    },
    /// One way, by steps that wander as frame times do.
    Uneven,
    Accelerating,
    Erratic,
    /// These two follow the reference up to that frame.
    Stops {
        frame: u32,
    },
    Departs {
        frame: u32,
        step: f32,
    },
}

/// The angles of some frames, in order.
pub struct Angles {
    pub samples: Vec<(u32, f32)>,
    /// Angles are known only to within this, and only up to a multiple of `period`.
    pub precision: f32,
    pub period: f32,
}

impl Angles {
    fn between(&self, from: f32, to: f32) -> f32 {
        (to - from + self.period / 2.0).rem_euclid(self.period) - self.period / 2.0
    }

    fn steps(&self) -> Vec<f32> {
        let step = |pair: &[(u32, f32)]| self.between(pair[0].1, pair[1].1) / (pair[1].0 - pair[0].0) as f32;
        self.samples.windows(2).map(step).collect()
    }

    /// `None` if there are too few.
    pub fn motion(&self) -> Option<Motion> {
        let (steps, precision) = (self.steps(), self.precision);
        let shortest = steps.iter().copied().reduce(f32::min)?;
        let longest = steps.iter().copied().reduce(f32::max)?;
        let mean = steps.iter().sum::<f32>() / steps.len() as f32;
        // Steps that grow for long enough wrap round, so only the first few are asked.
        let speeds_up =
            steps.len() > 3 && steps.windows(2).take(12).all(|pair| pair[1].abs() > pair[0].abs() + precision);
        Some(if longest - shortest <= precision {
            if mean.abs() <= precision / 4.0 { Motion::Still } else { Motion::Steady { step: mean } }
        } else if speeds_up {
            Motion::Accelerating
        } else if shortest >= -precision || longest <= precision {
            Motion::Uneven
        } else {
            Motion::Erratic
        })
    }

    pub fn departs(&self, frame: u32, angle: f32, expected: f32) -> bool {
        // `frame * 0.01` in place of the running sum stays within this.
        self.between(expected, angle).abs() > self.precision.max(2e-4).max(frame as f32 * 2e-7)
    }

    /// How they differ from `right`, if they do and that can be told.
    pub fn against(&self, expected: impl Fn(u32) -> f32) -> Option<Motion> {
        let index = self.samples.iter().position(|&(frame, angle)| self.departs(frame, angle, expected(frame)))?;
        let frame = self.samples[index].0;
        let gap = |&(frame, angle): &(u32, f32)| self.between(expected(frame), angle);
        let (by, steps, own) = (gap(&self.samples[0]), self.steps(), self.motion()?);
        Some(if self.samples.iter().all(|sample| self.between(by, gap(sample)).abs() <= self.precision.max(2e-4)) {
            Motion::Shifted { by }
        } else if index < 4 || matches!(own, Motion::Steady { .. }) {
            own
        } else if index < steps.len() && steps[index..].iter().all(|step| step.abs() <= self.precision) {
            Motion::Stops { frame: frame - 1 }
        } else {
            Motion::Departs { frame, step: steps[index - 1] }
        })
    }
}

/// The rotation in a matrix that places an object, with or without a projection. `None` if it is no such matrix.
pub fn rotation_in(placement: &Mat4) -> Option<Mat3> {
    let row = |index: usize| placement.row(index).transpose().xyz().try_normalize(1e-9);
    let (x, y) = (row(0)?, row(1)?);
    (x.dot(&y).abs() < 1e-3).then(|| Mat3::from_columns(&[x, y, x.cross(&y)]).transpose())
}

/// Its axis times its angle.
pub fn axis_angle(rotation: &Mat3) -> Vec3 {
    let m = rotation;
    let axis_times_sine = glm::vec3(m.m32 - m.m23, m.m13 - m.m31, m.m21 - m.m12) / 2.0;
    let angle = axis_times_sine.norm().atan2((m.trace() - 1.0) / 2.0);
    axis_times_sine.try_normalize(1e-9).unwrap_or_else(Vec3::x) * angle
}

/// How far about `axis` it is from `from` to `to`. `None` if no turn about it leads there.
pub fn angle_about(axis: &Vec3, from: &Mat3, to: &Mat3) -> Option<f32> {
    let turn = to * from.transpose();
    let across = axis.cross(&Vec3::ith(axis.iamin(), 1.0)).normalize();
    let turned = turn * across;
    ((turn * axis - axis).amax() < 1e-3)
        .then(|| across.cross(&turned).dot(axis).atan2(across.dot(&turned)).rem_euclid(TAU))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn against_the_book(angle: impl Fn(f32) -> f32) -> Option<Motion> {
        let samples = (1..=629).map(|frame| (frame, angle(frame as f32))).collect();
        Angles { samples, precision: 2e-5, period: TAU }.against(|frame| frame as f32 * 0.01)
    }

    #[test]
    fn each_way_of_turning_is_told_apart() {
        assert_eq!(against_the_book(|n| (n * 0.01) % TAU), None);
        assert_eq!(against_the_book(|_| 0.0), Some(Motion::Still));
        assert_eq!(against_the_book(|n| n * n * 0.005 % TAU), Some(Motion::Accelerating));
        assert_eq!(against_the_book(|n| (n * 7.0).sin()), Some(Motion::Erratic));
        assert_eq!(against_the_book(|n| n.min(300.0) * 0.01), Some(Motion::Stops { frame: 300 }));
        assert!(matches!(against_the_book(|n| n % 360.0 * 0.01), Some(Motion::Departs { frame: 360, .. })));
        assert!(matches!(against_the_book(|n| n / 120.0 + (n * 2.0).sin() * 1e-4), Some(Motion::Uneven)));
        assert!(matches!(against_the_book(|n| n * 0.1), Some(Motion::Steady { step }) if (step - 0.1).abs() < 1e-5));
        assert!(
            matches!(against_the_book(|n| n * 0.01 - 0.01), Some(Motion::Shifted { by }) if (by + 0.01).abs() < 1e-5)
        );
    }

    #[test]
    fn the_angle_is_found_through_any_lens() {
        let turned = |axis: Vec3| {
            let placed = glm::translation(&glm::vec3(1.0, 0.0, -4.0)) * glm::rotation(2.5, &axis);
            angle_about(&Vec3::x(), &Mat3::identity(), &rotation_in(&(glm::perspective(1.7, 0.6, 1.0, 9.0) * placed))?)
        };
        assert!((turned(Vec3::x()).unwrap() - 2.5).abs() < 1e-5);
        assert_eq!(turned(Vec3::y()), None);
    }
}
