//! The lessons, and the adapter that gives the port its settings. A picture is a function of the scene, its
//! settings and a `Frame`: `display` reads no clock, and nothing that an earlier frame left.

mod instance;
pub mod lit_cube;
pub mod model;
pub mod square;
pub mod torus;
pub mod transforms;
pub mod view;

use anyhow::Result;
use gl::types::GLuint;
use nalgebra_glm::{Mat4, Vec3};

use crate::program::{ProgramSpec, Programs};
use crate::settings::Settings;
pub use instance::Instance;
use instance::{AnyScene, boxed};
use model::Model;
use view::Orbit;

pub static SCENES: &[&SceneInfo] = &[&torus::INFO, &lit_cube::INFO, &transforms::INFO, &square::INFO];

pub const FRAMES_PER_SECOND: f64 = 60.0;

pub trait Scene: Sized + 'static {
    type Settings: Settings + Default;

    /// Runs before the first frame.
    fn init(settings: &Self::Settings, frame: &Frame) -> Result<Self>;

    /// Starts from GL's default switches, with the viewport set.
    fn display(&mut self, settings: &Self::Settings, frame: &Frame) -> Readout;

    /// After how many frames the picture comes round again, if it moves.
    fn period(_settings: &Self::Settings) -> Option<u32> {
        None
    }

    fn presets() -> Vec<Preset<Self::Settings>> {
        Vec::new()
    }
}

/// All that a picture depends on, besides the scene's own settings.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// From 1.
    pub number: u32,
    pub width: u32,
    pub height: u32,
    pub orbit: &'a Orbit,
    pub wireframe: bool,
    /// Where chapter 7's light is, in world space.
    pub light_position: Vec3,
    pub programs: &'a Programs,
    /// The cube map texture.
    pub sky: GLuint,
    pub model: Option<&'a Model>,
    /// Whether the model takes the size and the centre of the object that it replaces.
    pub fit_model: bool,
}

impl Frame<'_> {
    pub fn aspect(&self) -> f32 {
        self.width as f32 / self.height as f32
    }
}

pub struct SceneInfo {
    pub name: &'static str,
    pub summary: &'static str,
    pub size: (u32, u32),
    /// The part of `glsl/` that `--glsl` may name in place of the whole.
    pub shader_folder: &'static str,
    pub programs: &'static [&'static ProgramSpec],
    pub needs_cube_map: bool,
    /// Whether it draws one object, which alone leaves depth, over a backdrop that fills the picture.
    pub has_backdrop: bool,
    pub takes_model: bool,
    pub orbits: bool,
    pub has_wireframe: bool,
    new: fn() -> Box<dyn AnyScene>,
}

/// Settings that are one click away.
pub struct Preset<S> {
    pub name: &'static str,
    pub settings: S,
    pub orbit: Orbit,
}

impl<S> Preset<S> {
    fn new(name: &'static str, settings: S) -> Self {
        Self { name, settings, orbit: Orbit::default() }
    }
}

/// What a scene has to say about a frame, besides drawing it.
#[derive(Clone, Default)]
pub struct Readout {
    pub matrices: Vec<(String, Mat4)>,
    /// How many of the first matrices are the lesson's point, and come first.
    pub featured: usize,
    /// The view and the projection, where the probe can draw its vectors with them.
    pub camera: Option<(Mat4, Mat4)>,
    /// One for each column, when the picture is split.
    pub captions: Vec<&'static str>,
    /// Why the picture may not be what the user expects.
    pub notes: Vec<String>,
}

impl Readout {
    fn of(matrices: &[(&str, Mat4)]) -> Self {
        let matrices = matrices.iter().map(|(name, matrix)| (name.to_string(), *matrix)).collect();
        Self { matrices, ..Self::default() }
    }
}
