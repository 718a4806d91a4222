//! One texture lookup that a shader made.

use std::fmt;

use nalgebra_glm::Vec3;

use super::value::show_numbers;
use crate::assets::sky::{self, TARGETS};

/// What a texture gives outside 0 to 1.
#[derive(Clone, Copy, PartialEq)]
pub enum Wrap {
    Repeat,
    Mirror,
    Edge,
    Border,
}

pub struct Lookup {
    pub line: usize,
    /// In its own file.
    pub line_number: usize,
    pub function: String,
    pub sampler: String,
    pub is_cube: bool,
    /// A direction, or s and t.
    pub place: Vec<f32>,
    /// For a shadow sampler: the depth that is compared, and the one that the texture has there.
    pub depth_asked: Option<f32>,
    pub depth_stored: Option<f32>,
    /// For s and t.
    pub wraps: [Wrap; 2],
    /// Of level 0.
    pub size: [u32; 2],
    pub level: f32,
    pub colour: [f32; 4],
}

impl Wrap {
    /// `None` in the border.
    fn apply(self, coordinate: f32) -> Option<f32> {
        match self {
            Self::Repeat => Some(coordinate.rem_euclid(1.0)),
            Self::Mirror => Some(1.0 - (coordinate.rem_euclid(2.0) - 1.0).abs()),
            Self::Edge => Some(coordinate.clamp(0.0, 1.0)),
            Self::Border => (0.0..=1.0).contains(&coordinate).then_some(coordinate),
        }
    }
}

impl Lookup {
    pub fn direction(&self) -> Option<Vec3> {
        self.is_cube.then(|| Vec3::from_column_slice(&self.place))
    }

    /// The face, and how far across and down it the lookup lands, from 0 to 1.
    pub fn on_cube(&self) -> Option<(usize, [f32; 2])> {
        let (face, s, t) = sky::face_at(self.direction()?)?;
        Some((face, [(s + 1.0) / 2.0, (t + 1.0) / 2.0]))
    }

    /// How far across and down the texture's picture it lands, from 0 to 1.
    pub fn on_picture(&self) -> Option<[f32; 2]> {
        let share = match self.is_cube {
            true => self.on_cube()?.1,
            false => [self.wraps[0].apply(self.place[0])?, 1.0 - self.wraps[1].apply(self.place[1])?],
        };
        share.iter().all(|share| share.is_finite()).then_some(share)
    }

    /// In level 0, from the top left of the image file.
    pub fn texel(&self) -> Option<[u32; 2]> {
        let share = self.on_picture().filter(|_| self.size[0] > 0)?;
        Some([0, 1].map(|axis| ((share[axis] * self.size[axis] as f32) as u32).min(self.size[axis].saturating_sub(1))))
    }

    fn is_outside(&self) -> bool {
        !self.is_cube && self.place[..2].iter().any(|coordinate| !(0.0..=1.0).contains(coordinate))
    }
}

impl fmt::Display for Lookup {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}, line {}, at {}", self.sampler, self.line_number, show_numbers(&self.place))?;
        let face = self.on_cube().map(|(face, _)| format!("face {}, ", TARGETS[face])).unwrap_or_default();
        match self.texel() {
            Some([x, y]) if self.depth_asked.is_some() => write!(formatter, "{face}texel {x},{y}")?,
            Some([x, y]) => write!(formatter, "{face}texel {x},{y}, level {:.2}", self.level)?,
            None if self.wraps.contains(&Wrap::Border) && self.is_outside() => write!(formatter, "in the border")?,
            None => write!(formatter, "which leads to no texel")?,
        }
        // Depths crowd together near 1, so they need more digits.
        match (self.depth_asked, self.depth_stored) {
            (Some(asked), Some(stored)) => {
                write!(formatter, "\ndepth asked {asked:.6}, stored {stored:.6}, so it gives {:.2}", self.colour[0])?
            }
            (Some(asked), None) => write!(formatter, "\ndepth asked {asked:.6}, and it gives {:.2}", self.colour[0])?,
            (None, Some(stored)) => write!(formatter, "\ndepth stored {stored:.6}")?,
            (None, None) => {}
        }
        if self.depth_asked.or(self.depth_stored).is_some() && self.is_outside() {
            write!(formatter, "\nthis is outside the map, which runs from 0 to 1")?;
        }
        Ok(())
    }
}
