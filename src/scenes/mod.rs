//! One file a scene, each with its source's `init` and `display`. A picture is a function of the
//! scene, its assets and a `Frame`: `display` reads no clock and keeps no history.

pub mod lit_cube;
pub mod square;
pub mod torus;
pub mod transforms;
mod view;

use nalgebra_glm::Mat4;

use crate::assets::Mesh;
use crate::settings::{Setting, Settings};
use crate::utils::Utils;

pub static SCENES: &[&SceneKind] = &[&torus::KIND, &lit_cube::KIND, &transforms::KIND, &square::KIND];

pub const FRAMES_PER_SECOND: f64 = 60.0;

pub trait Scene {
    fn display(&self, frame: &Frame);
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// From 1.
    pub number: u32,
    pub width: u32,
    pub height: u32,
    pub settings: &'a Settings,
}

impl Frame<'_> {
    pub fn aspect(&self) -> f32 {
        self.width as f32 / self.height as f32
    }
}

/// The model, if there is one, is centred and reaches 1 from its centre.
type Init = fn(&mut Utils, &Settings, Option<&Mesh>) -> Box<dyn Scene>;

pub struct SceneKind {
    pub name: &'static str,
    pub summary: &'static str,
    pub size: (u32, u32),
    /// Where its shaders are within `glsl/`.
    pub shader_folder: &'static str,
    pub has_sky: bool,
    pub takes_model: bool,
    pub settings: &'static [Setting],
    pub presets: &'static [Preset],
    pub init: Init,
    pub readout: fn(&Frame) -> Readout,
}

/// Settings that are one click away. Those not named return to their defaults.
pub struct Preset {
    pub name: &'static str,
    pub settings: &'static [(&'static str, &'static str)],
}

impl Preset {
    pub fn applied_to(&self, kind: &SceneKind) -> Settings {
        let mut settings = Settings::new(kind.settings);
        self.settings.iter().for_each(|(name, text)| settings.set(name, text).expect("a preset fits its scene"));
        settings
    }
}

/// What a scene has to say about a frame, besides drawing it.
#[derive(Default)]
pub struct Readout {
    pub matrices: Vec<(String, Mat4)>,
    /// How many of the first matrices belong beside the picture too.
    pub featured: usize,
    /// One for each column, when the picture is split.
    pub captions: Vec<&'static str>,
    /// Why the picture may not be what the user expects.
    pub notes: Vec<String>,
}

impl Readout {
    fn of(matrices: &[(&str, Mat4)]) -> Self {
        Self {
            matrices: matrices.iter().map(|(name, matrix)| (name.to_string(), *matrix)).collect(),
            ..Self::default()
        }
    }
}
