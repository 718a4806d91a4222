//! Tells from a few frames' angles how a program turns its torus.

use std::f32::consts::PI;

use crate::math::rot_amt;

#[derive(Debug, PartialEq)]
pub enum Motion {
    /// Forward, by steps that wander as frame times do.
    ByClock {
        shortest: f32,
        longest: f32,
    },
    /// By the same step each frame, which may be none or backward.
    Steady {
        step: f32,
    },
    Unclear,
}

impl Motion {
    /// `samples` are frames in order, with angles known to within `precision` and to half a turn.
    pub fn of(samples: &[(u32, f32)], precision: f32) -> Self {
        let step = |pair: &[(u32, f32)]| {
            ((pair[1].1 - pair[0].1 + PI / 2.0).rem_euclid(PI) - PI / 2.0) / (pair[1].0 - pair[0].0) as f32
        };
        let steps: Vec<f32> = samples.windows(2).map(step).collect();
        let (shortest, longest) =
            steps.iter().fold((f32::MAX, f32::MIN), |(low, high), &step| (low.min(step), high.max(step)));
        let changes = || steps.windows(2).map(|pair| pair[1] - pair[0]);
        // A torus that speeds up has a bug; only a clock goes both faster and slower.
        let wanders = changes().any(|change| change > precision) && changes().any(|change| change < -precision);
        match () {
            () if steps.is_empty() => Self::Unclear,
            () if longest - shortest <= precision => {
                Self::Steady { step: steps.iter().sum::<f32>() / steps.len() as f32 }
            }
            () if wanders && shortest >= 0.0 => Self::ByClock { shortest, longest },
            () => Self::Unclear,
        }
    }

    /// How it differs from the book's, if that can be told. `first` is the first sample.
    pub fn describe(&self, (frame, angle): (u32, f32)) -> Option<String> {
        let start = format!("At frame {frame} its angle is {angle:.4}, and the book's is {:.4}.", rot_amt(frame));
        match *self {
            Self::ByClock { shortest, longest } => Some(format!(
                "The torus turns by the clock, as in later editions: by {shortest:.4} to {longest:.4} radians a frame, where Program 9.3 adds 0.01. \
                 {start}\nEach frame was compared at its own angle. To match frame for frame, use `rotAmt += 0.01f` in place of currentTime."
            )),
            Self::Steady { step } if step.abs() < 1e-6 => Some(format!(
                "The torus does not turn. {start}\nFix: `rotAmt += 0.01f` in display(), then rotate mMat by rotAmt about x."
            )),
            Self::Steady { step } if (step - 0.01).abs() > 1e-4 => Some(format!(
                "The torus turns by {step:.5} radians a frame, and should turn by 0.01. {start}\nFix: `rotAmt += 0.01f`; glm::rotate takes radians."
            )),
            Self::Steady { .. } if (angle - rot_amt(frame)).sin().abs() > 2e-4 => Some(format!(
                "The torus turns at the right speed, from another start. {start}\nFix: start rotAmt at 0, and add 0.01f before building mMat."
            )),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn motion(angle: impl Fn(f32) -> f32) -> Motion {
        Motion::of(&(1..=12).map(|frame| (frame, angle(frame as f32))).collect::<Vec<_>>(), 4e-6)
    }

    #[test]
    fn only_wandering_steps_are_a_clock() {
        assert!(matches!(motion(|n| 0.2 + n / 120.0 + (n * 2.0).sin() * 1e-4), Motion::ByClock { .. }));
        assert!(matches!(motion(|n| n * 0.1), Motion::Steady { step } if (step - 0.1).abs() < 1e-6));
        assert_eq!(motion(|n| n * n * 0.005), Motion::Unclear);
        assert_eq!(motion(|n| rot_amt(n as u32)).describe((1, 0.01)), None);
    }
}
