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
        let mut played = Vec::new();
        for whole in chain {
            let parts = if settings.unfold { whole.unfolded() } else { vec![whole.clone()] };
            let whole_starts = played.len();
            played.extend(parts.into_iter().map(|step| Played { step, whole: whole.clone(), whole_starts }));
        }
        let count = played.len() as f32;
        let position = if settings.animate {
            // The result is held for a second before the chain starts again.
            ((f64::from(frame) / FRAMES_PER_SECOND % f64::from(count + 1.0)) as f32).min(count)
        } else {
            settings.progress * count
        };
        let current = (position.ceil() as usize).clamp(1, played.len()) - 1;
        Self { played, current, part: position - current as f32 }
    }

    /// In frames: a second for each step, and one for the result.
    pub fn period(&self) -> u32 {
        (self.played.len() as u32 + 1) * FRAMES_PER_SECOND as u32
    }

    fn product_of(&self, steps: std::ops::Range<usize>) -> Mat4 {
        product(&self.played[steps].iter().map(|played| played.step.clone()).collect::<Vec<_>>())
    }

    fn since(&self, first: usize) -> Mat4 {
        self.played[self.current].step.matrix(self.part) * self.product_of(first..self.current)
    }

    pub fn matrix_now(&self) -> Mat4 {
        self.since(0)
    }

    /// The object before each step so far.
    pub fn stages_passed(&self) -> Vec<Mat4> {
        (0..=self.current).map(|stage| self.product_of(0..stage)).collect()
    }

    /// A point and a unit direction. While a rotation unfolds, its axis travels with the object.
    pub fn rotation_axis(&self) -> Option<(Vec3, Vec3)> {
        let Played { whole, whole_starts, .. } = &self.played[self.current];
        let (point, direction) = whole.axis()?;
        let carried = self.since(*whole_starts);
        Some(((carried * point.push(1.0)).xyz(), (carried * direction.push(0.0)).xyz().try_normalize(0.0)?))
    }

    /// The step under way, as far as it has got, and the running product.
    pub fn step_and_product_now(&self) -> [(String, Mat4); 2] {
        let step = &self.played[self.current].step;
        let label =
            format!("step {} of {}, {:.0}% done\n{step:.2}", self.current + 1, self.played.len(), self.part * 100.0);
        [(label, step.matrix(self.part)), ("product so far".into(), self.matrix_now())]
    }

    pub fn steps_and_products(&self) -> Vec<(String, Mat4)> {
        let describe = |(index, played): (usize, &Played)| {
            let number = index + 1;
            [
                (format!("step {number}: {:.2}", played.step), played.step.matrix(1.0)),
                (format!("product after step {number}"), self.product_of(0..number)),
            ]
        };
        self.played.iter().enumerate().flat_map(describe).collect()
    }
}
