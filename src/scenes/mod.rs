//! The lessons, and the adapter that gives the port its settings. A picture is a function of the scene, its
//! settings and a `Frame`: `display` reads no clock, and nothing that an earlier frame left.

mod instance;
pub mod layout;
pub mod lit_cube;
pub mod model;
pub mod square;
pub mod torus;
pub mod transforms;
pub mod view;

use anyhow::Result;
use gl::types::GLuint;
use nalgebra_glm::{Mat4, Vec2, Vec3};

use crate::program::{ProgramSpec, Programs};
use crate::settings::Settings;
pub use instance::Instance;
use instance::{AnyScene, boxed};
use layout::Margins;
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

    /// Goes to the next stage of what it shows, or to the one before, if it has `Readout::has_stages`.
    fn change_stage(_settings: &mut Self::Settings, _frame: u32, _is_forward: bool) {}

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
    pub projector_zoom: f32,
    /// Where chapter 7's light is, in world space.
    pub light_position: Vec3,
    pub programs: &'a Programs,
    /// The cube map texture.
    pub sky: GLuint,
    pub model: Option<&'a Model>,
    /// Whether the model takes the size and the centre of the object that it replaces.
    pub fit_model: bool,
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
    /// How many of the first matrices are the lesson's point. They show below the picture, side by side.
    pub featured: usize,
    /// The view and the projection, where the probe can draw its vectors with them.
    pub camera: Option<(Mat4, Mat4)>,
    /// They show above the picture, one for each column.
    pub captions: Vec<String>,
    /// `None` if the picture is its source's, and has not made way for its labels.
    pub margins: Option<Margins>,
    pub badges: Vec<Badge>,
    /// Whether the arrow keys step through stages, and not through frames.
    pub has_stages: bool,
    /// Why the picture may not be what the user expects.
    pub notes: Vec<String>,
}

/// A number in a disc, with a line to what it names. Lengths are in pixels, from the bottom left.
#[derive(Clone)]
pub struct Badge {
    pub number: usize,
    pub centre: Vec2,
    pub radius: f32,
    pub points_at: Vec2,
    pub colour: [f32; 3],
}

impl Readout {
    fn of(matrices: &[(&str, Mat4)]) -> Self {
        let matrices = matrices.iter().map(|(name, matrix)| (name.to_string(), *matrix)).collect();
        Self { matrices, ..Self::default() }
    }
}
