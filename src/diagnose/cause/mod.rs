//! Why a program differs, as data. `words` puts it into sentences.

mod words;

use gl::types::GLenum;
use nalgebra_glm::{Mat4, Vec3};

use crate::assets::shader::ShaderStage;
use crate::capture::frame::state::Switch;
use crate::capture::frame::{Array, Failure};
use crate::diagnose::motion::Motion;
use crate::program::attributes::Attribute;
pub use words::{Finding, constant};

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub fault: Fault,
    /// The draws that it spoils, by the reference's names for them.
    pub draws: Vec<String>,
    /// The program's own call that is at fault, and the driver's words if it refused that call.
    pub call: Option<(String, Option<String>)>,
    /// The first that was seen to show it.
    pub frame: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    Motion {
        motion: Motion,
        expected_step: Option<f32>,
        all_else_matches: Option<bool>,
    },
    /// The program ended or hung, in the recorder's words.
    Stopped(String),
    Samples {
        actual: u32,
        expected: u32,
    },
    WindowSize {
        actual: (u32, u32),
        expected: (u32, u32),
    },
    NotShown,
    AfterScene,
    Missing,
    Extra {
        vertices: usize,
    },
    Refused,
    NoVertexArray,

    Unbuilt(Failure),
    WrongProgram {
        of: String,
    },
    ShaderLine {
        stage: ShaderStage,
        line: usize,
        before: String,
        after: String,
    },
    Shaders {
        stage: Option<ShaderStage>,
    },

    Unset {
        names: Vec<String>,
        is_in_block: bool,
    },
    Matrix {
        names: Vec<String>,
        meaning: Meaning,
        flaw: MatrixFlaw,
    },
    Uniform {
        name: String,
        actual: Vec<f64>,
        expected: Vec<f64>,
    },

    Mode {
        expected: GLenum,
    },
    Count {
        actual: usize,
        expected: usize,
    },
    IndexType {
        read: usize,
        held: usize,
    },
    TooFewIndices {
        asked: usize,
        held: usize,
    },
    Array {
        array: Array,
        flaw: ArrayFlaw,
    },
    Values {
        attribute: Attribute,
        array: Array,
        flaw: ValuesFlaw,
    },
    Winding,
    TorusShape {
        actual: (f32, f32, usize),
        expected: (f32, f32, usize),
    },
    Triangles {
        actual: usize,
        expected: usize,
    },

    Texture {
        is_cube: bool,
        flaw: TextureFlaw,
    },
    FaceFiles(Vec<FaceFlaw>),

    Switch {
        switch: Switch,
        expected: String,
    },
    Depth(DepthFlaw),

    /// What a picture alone shows.
    Symptom(String),
    InACorner {
        scene: (u32, u32),
        area: (u32, u32),
    },
    NotFound {
        unfollowed: Vec<String>,
    },
}

/// What a matrix or a vector is for. Each is made only from those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Meaning {
    Projection,
    View,
    /// The view without its translation.
    ViewRotation,
    Model,
    ModelView,
    ViewProjection,
    SkyProjection,
    Whole,
    Normal,
    WorldNormal,
    InverseView,
    InverseProjection,
    InverseViewProjection,
    InverseSkyProjection,
    Eye,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MatrixFlaw {
    NotFinite,
    Zero,
    Transposed,
    Holds(Meaning),
    /// How a normal matrix stands to the matrix that it should be the inverse transpose of.
    Normal {
        relation: &'static str,
        of: String,
    },
    /// Each wrong argument of `glm::perspective`, its value and the right one.
    Projection {
        arguments: Vec<(&'static str, f32, f32)>,
        degrees: Option<i32>,
    },
    /// The factors, as they were multiplied.
    Order(&'static str),
    /// Each is theirs, and then the right one. A turn is its axis times its angle.
    Placement {
        position: Option<[Vec3; 2]>,
        scale: Option<[Vec3; 2]>,
        turn: Option<[Vec3; 2]>,
    },
    Other(Box<[Mat4; 2]>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ArrayFlaw {
    Disabled,
    NoBuffer,
    Format { components: usize },
    Stride { components: usize },
    Offset,
    TooShort { needed: usize },
}

#[derive(Clone, Debug, PartialEq)]
pub enum ValuesFlaw {
    ArePositions,
    AreNegated,
    At { position: Vec3, actual: Vec3, expected: Vec3 },
}

#[derive(Clone, Debug, PartialEq)]
pub enum TextureFlaw {
    Unbound { sampler: String, unit: u32, bound_to: Option<u32> },
    Empty,
    MissingFaces(Vec<usize>),
    UnequalFaces { face: usize, size: (u32, u32), others: Option<(u32, u32)> },
    NoMipmaps { filter: GLenum },
    StaleMipmaps,
    FourChannelsAsThree,
    Alignment { width: u32 },
    TwinFaces(usize, usize),
    Images(Vec<FaceFlaw>),
    Srgb { is_on: bool },
    Parameter { name: GLenum, actual: f32, expected: f32, needs_mipmaps: bool },
}

#[derive(Clone, Debug, PartialEq)]
pub struct FaceFlaw {
    pub face: usize,
    /// The reference's face that it holds, and what was done to that. `None` if it is none of them.
    pub holds: Option<(usize, &'static str)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DepthFlaw {
    /// A backdrop at the far plane, which `GL_LESS` rejects.
    FarPlane,
    Function {
        expected: GLenum,
    },
    Masked,
    Untested,
    NoBuffer,
    NotCleared,
    ClearValue,
    Range,
    BackdropHides,
    BackdropLast,
    Wiped,
}

impl Fault {
    /// These never change, so that scripts can count them.
    pub fn id(&self) -> &'static str {
        match self {
            Self::Motion { .. } => "motion",
            Self::Stopped(_) => "stopped",
            Self::Samples { .. } => "samples",
            Self::WindowSize { .. } => "window-size",
            Self::NotShown => "not-shown",
            Self::AfterScene => "after-scene",
            Self::Missing => "draw-missing",
            Self::Extra { .. } => "draw-extra",
            Self::Refused => "draw-refused",
            Self::NoVertexArray => "vertex-array",
            Self::Unbuilt(Failure::NoProgram) | Self::WrongProgram { .. } => "wrong-program",
            Self::Unbuilt(Failure::Empty) => "shader-empty",
            Self::Unbuilt(Failure::Compile { .. }) => "shader-compile",
            Self::Unbuilt(Failure::Link { .. }) => "shader-link",
            Self::ShaderLine { .. } | Self::Shaders { .. } => "shader-logic",
            Self::Unset { .. } => "uniform-unset",
            Self::Matrix { flaw: MatrixFlaw::Projection { .. }, .. } => "matrix-projection",
            Self::Matrix { flaw: MatrixFlaw::Order(_), .. } => "matrix-order",
            Self::Matrix { flaw: MatrixFlaw::Transposed, .. } => "matrix-transposed",
            Self::Matrix { meaning: Meaning::Normal | Meaning::WorldNormal, .. } => "matrix-normal",
            Self::Matrix { .. } => "matrix-value",
            Self::Uniform { .. } => "uniform-value",
            Self::Mode { .. } => "draw-mode",
            Self::Count { .. } => "draw-count",
            Self::IndexType { .. } => "index-type",
            Self::TooFewIndices { .. } => "index-buffer",
            Self::Array { flaw, .. } => match flaw {
                ArrayFlaw::Disabled => "attribute-disabled",
                ArrayFlaw::Format { .. } => "attribute-format",
                ArrayFlaw::Stride { .. } => "attribute-stride",
                ArrayFlaw::Offset => "attribute-offset",
                ArrayFlaw::NoBuffer | ArrayFlaw::TooShort { .. } => "attribute-buffer",
            },
            Self::Values { .. } => "attribute-values",
            Self::Winding | Self::Switch { switch: Switch::FrontFace | Switch::Culling, .. } => "winding",
            Self::TorusShape { .. } | Self::Triangles { .. } => "shape",
            Self::Texture { flaw, .. } => match flaw {
                TextureFlaw::Unbound { .. } => "texture-unbound",
                TextureFlaw::Empty | TextureFlaw::MissingFaces(_) => "texture-missing",
                TextureFlaw::UnequalFaces { .. } => "texture-face-size",
                TextureFlaw::NoMipmaps { .. } | TextureFlaw::StaleMipmaps => "texture-mipmaps",
                TextureFlaw::FourChannelsAsThree | TextureFlaw::Srgb { .. } => "texture-format",
                TextureFlaw::Alignment { .. } => "texture-alignment",
                TextureFlaw::TwinFaces(..) | TextureFlaw::Images(_) => "texture-images",
                TextureFlaw::Parameter { .. } => "texture-parameter",
            },
            Self::FaceFiles(_) => "face-files",
            Self::Switch { switch: Switch::Viewport, .. } | Self::InACorner { .. } => "viewport",
            Self::Switch { switch: Switch::Seamless, .. } => "seamless",
            Self::Switch { .. } => "state",
            Self::Depth(DepthFlaw::FarPlane | DepthFlaw::Function { .. }) => "depth-function",
            Self::Depth(DepthFlaw::Masked) => "depth-mask",
            Self::Depth(DepthFlaw::BackdropLast | DepthFlaw::Wiped) => "draw-order",
            Self::Depth(_) => "depth",
            Self::Symptom(_) => "picture",
            Self::NotFound { .. } => "not-found",
        }
    }
}

impl Cause {
    pub fn new(fault: Fault, frame: u32) -> Self {
        Self { fault, draws: Vec::new(), call: None, frame }
    }

    /// Takes in `other` if the two are one mistake. True if it did.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let is_in_same_draw = self.draws == other.draws;
        let is_one = match (&mut self.fault, &other.fault) {
            (Fault::Matrix { names, flaw, .. }, Fault::Matrix { names: more, flaw: other_flaw, .. })
                if flaw == other_flaw
                    && self.frame == other.frame
                    && (!is_in_same_draw || *flaw == MatrixFlaw::Transposed) =>
            {
                add_new(names, more);
                true
            }
            (Fault::Unset { names, .. }, Fault::Unset { names: more, .. })
                if self.frame == other.frame
                    && (self.call == other.call
                        || is_in_same_draw && other.call.as_ref().is_some_and(|call| call.1.is_some())) =>
            {
                add_new(names, more);
                true
            }
            (
                Fault::Texture { flaw: TextureFlaw::Unbound { unit, .. }, .. },
                Fault::Texture { flaw: TextureFlaw::Unbound { unit: other_unit, .. }, .. },
            ) => unit == other_unit,
            (
                Fault::Array { array, flaw: ArrayFlaw::TooShort { .. } },
                Fault::Array { array: other, flaw: ArrayFlaw::TooShort { .. } },
            ) => array.buffer == other.buffer,
            (Fault::Switch { switch, .. }, Fault::Switch { switch: other_switch, .. }) => switch == other_switch,
            (Fault::Motion { .. }, Fault::Motion { .. }) => true,
            (mine, actual) => mine == actual,
        };
        if is_one {
            add_new(&mut self.draws, &other.draws);
        }
        // A later frame shows the same mistake with other numbers.
        is_one || (self.frame != other.frame && self.is_about_the_same_thing(other))
    }

    fn is_about_the_same_thing(&self, other: &Self) -> bool {
        let shares = |a: &[String], b: &[String]| a.iter().any(|name| b.contains(name));
        let is_in_same_draw = self.draws.is_empty() || shares(&self.draws, &other.draws);
        match (&self.fault, &other.fault) {
            (
                Fault::Matrix { names, .. } | Fault::Unset { names, .. },
                Fault::Matrix { names: more, .. } | Fault::Unset { names: more, .. },
            ) => shares(names, more),
            (mine, actual) => is_in_same_draw && mine.id() == actual.id(),
        }
    }
}

fn add_new(names: &mut Vec<String>, more: &[String]) {
    for name in more {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
}

/// Adds a cause, unless it is a mistake that is there already.
pub fn add(causes: &mut Vec<Cause>, cause: Cause) {
    if !causes.iter_mut().any(|known| known.absorb(&cause)) {
        causes.push(cause);
    }
}
