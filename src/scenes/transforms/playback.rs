//! A chain caught part of the way through.

use nalgebra_glm::{Mat4, Vec3};

use super::{Dimensions, TransformsSettings};
use crate::chain::{Step, product};
use crate::scenes::FRAMES_PER_SECOND;

/// A step as it is played: on its own, or as part of an unfolded one.
struct Played {
    step: Step,
    /// The step as the user gave it, and where its first part is in the playback.
    whole: Step,
    whole_starts: usize,
}

pub struct Playback {
    played: Vec<Played>,
    /// The product before the first step, and after each.
    pub stages: Vec<Mat4>,
    /// The step under way, and how much of it is done.
    current: usize,
    part: f32,
}

pub fn is_3d(settings: &TransformsSettings) -> bool {
    let leaves_the_plane = |step: &Step| {
        let lifts_points =
            step.matrix(0.37).row(2).iter().enumerate().any(|(column, entry)| column != 2 && entry.abs() > 1e-6);
        lifts_points || step.axis().is_some_and(|(_, direction)| direction.x != 0.0 || direction.y != 0.0)
    };
    match settings.view {
        Dimensions::Auto => settings.chain.iter().any(leaves_the_plane),
        view => view == Dimensions::Three,
    }
}

impl Playback {
    /// One for each column of the picture. The chain must have a step.
    pub fn columns(settings: &TransformsSettings, frame: u32) -> Vec<Self> {
        let mut columns = vec![Self::new(settings, frame, settings.chain.iter())];
        if settings.reverse {
            columns.push(Self::new(settings, frame, settings.chain.iter().rev()));
        }
        columns
    }

    fn new<'a>(settings: &TransformsSettings, frame: u32, chain: impl Iterator<Item = &'a Step>) -> Self {
        let (mut played, mut stages) = (Vec::new(), vec![Mat4::identity()]);
        for whole in chain {
            let whole_starts = played.len();
            for step in if settings.unfold { whole.unfolded() } else { vec![whole.clone()] } {
                stages.push(step.matrix(1.0) * stages[played.len()]);
                played.push(Played { step, whole: whole.clone(), whole_starts });
            }
        }
        let count = played.len() as f32;
        let position = if settings.animate {
            // The result is held for a second before the chain starts again.
            ((f64::from(frame) / FRAMES_PER_SECOND % f64::from(count + 1.0)) as f32).min(count)
        } else {
            settings.progress * count
        };
        // A progress of 2/3 is not exact, and must still be stage 2 of 3.
        let position = if (position - position.round()).abs() < 1e-3 { position.round() } else { position };
        let current = (position.ceil() as usize).clamp(1, played.len()) - 1;
        Self { played, stages, current, part: position - current as f32 }
    }

    /// In frames: a second for each step, and one for the result.
    pub fn period(&self) -> u32 {
        self.stages.len() as u32 * FRAMES_PER_SECOND as u32
    }

    /// How many steps are done, with a fraction for one that is under way.
    pub fn position(&self) -> f32 {
        self.current as f32 + self.part
    }

    /// The `progress` of the next stage, or of the one before. After the last comes the first again.
    pub fn progress_one_stage_on(&self, is_forward: bool) -> f32 {
        let stage = if is_forward { self.position().floor() + 1.0 } else { self.position().ceil() - 1.0 };
        stage.rem_euclid(self.stages.len() as f32) / self.played.len() as f32
    }

    pub fn matrix_now(&self) -> Mat4 {
        self.played[self.current].step.matrix(self.part) * self.stages[self.current]
    }

    /// The product at many moments from the start to the end.
    pub fn path(&self) -> impl Iterator<Item = Mat4> {
        const MOMENTS: u8 = 24;
        self.played.iter().zip(&self.stages).flat_map(|(played, before)| {
            (0..=MOMENTS).map(move |moment| played.step.matrix(f32::from(moment) / f32::from(MOMENTS)) * before)
        })
    }

    /// A point and a unit direction. While a rotation unfolds, its axis travels with the object.
    pub fn rotation_axis(&self) -> Option<(Vec3, Vec3)> {
        let Played { step, whole, whole_starts } = &self.played[self.current];
        let (point, direction) = whole.axis()?;
        let done: Vec<Step> = self.played[*whole_starts..self.current].iter().map(|it| it.step.clone()).collect();
        let carried = step.matrix(self.part) * product(&done);
        Some(((carried * point.push(1.0)).xyz(), (carried * direction.push(0.0)).xyz().try_normalize(0.0)?))
    }

    pub fn caption(&self) -> String {
        if self.position() == 0.0 {
            return "before the first step".into();
        }
        format!("step {} of {}: {:.2}", self.current + 1, self.played.len(), self.played[self.current].step)
    }

    /// The step under way, as far as it has got.
    pub fn step_now(&self) -> (String, Mat4) {
        let done = if self.part < 1.0 { format!(", {:.0}% done", self.part * 100.0) } else { String::new() };
        (format!("step {}{done}", self.current + 1), self.played[self.current].step.matrix(self.part))
    }

    pub fn steps_and_products(&self) -> Vec<(String, Mat4)> {
        let describe = |(number, played): (usize, &Played)| {
            [
                (format!("step {number}: {:.2}", played.step), played.step.matrix(1.0)),
                (format!("product after step {number}"), self.stages[number]),
            ]
        };
        (1..).zip(&self.played).flat_map(describe).collect()
    }
}
