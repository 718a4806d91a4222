//! The draws of a frame as the driver saw them. Both sides are described in this one form: a recording by
//! playing its calls (`player`), and the port by watching it run (`spy`). `observe` asks the driver at each
//! draw, so it does not matter which calls set things up, and `redraw` turns the form back into a picture.

pub mod backdrop;
pub mod change;
pub mod coverage;
mod dispatch;
mod feedback;
mod functions;
pub mod history;
pub mod observe;
pub mod pictures;
pub mod player;
pub mod programs;
pub mod redraw;
pub mod samplers;
pub mod slots;
pub mod spy;
pub mod state;
pub mod textures;
pub mod uniforms;
mod vertices;

use std::collections::BTreeMap;
use std::rc::Rc;

use gl::types::{GLenum, GLuint};
use nalgebra_glm::Vec4;

use crate::assets::shader::ShaderStage;
use crate::program::attributes::Attribute;
use coverage::Coverage;
use samplers::Sampler;
use state::State;
use textures::Binding;
use uniforms::Uniform;

#[derive(Clone, Default)]
pub struct FrameCapture {
    pub size: (u32, u32),
    /// The objects: calls that only add to one, as the strips of a torus do, are joined.
    pub draws: Vec<Draw>,
    /// Every draw call by itself, with those that only pass a picture on.
    pub calls: Vec<Draw>,
    pub cleared_at_end: Clears,
    /// The calls that copy a framebuffer object's picture onward, by their numbers.
    pub passes: Vec<u64>,
    /// What the draws use that this form cannot hold.
    pub unfollowed: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Draw {
    /// The call's number in its recording.
    pub call: u64,
    /// The name that our driver gave its program.
    pub program: GLuint,
    /// Whether the driver answered it with an error, and drew nothing.
    pub was_refused: bool,
    /// Set by an experiment, to leave it out.
    pub skip: bool,
    /// `None` unless it was really drawn, and in full detail.
    pub coverage: Option<Coverage>,
    pub cleared_before: Clears,
    pub shaders: Rc<Shaders>,
    pub uniforms: Vec<Uniform>,
    pub samplers: Vec<Sampler>,
    pub textures: Vec<Binding>,
    pub vertices: Rc<Vertices>,
    pub state: State,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Clears {
    pub colour: Option<[f32; 4]>,
    pub depth: Option<f32>,
    /// A depth clear that did nothing, because the depth mask was off.
    pub masked_depth: Option<f32>,
}

#[derive(Clone, Default)]
pub struct Shaders {
    pub sources: Vec<(ShaderStage, String)>,
    /// The name that our driver gave each of them.
    pub names: Vec<GLuint>,
    pub failure: Option<Failure>,
    /// The vertex shader's inputs: name, location, and what each is.
    pub inputs: Vec<(String, GLuint, Attribute)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    NoProgram,
    Empty { stage: ShaderStage },
    Compile { stage: ShaderStage, log: String },
    Link { log: String },
}

/// What the vertex shader was fed, with indices, strips and fans written out.
#[derive(Clone, Default)]
pub struct Vertices {
    /// `GL_TRIANGLES`, `GL_LINES`, `GL_POINTS` or `GL_PATCHES`, unless the draw reads no attribute.
    pub mode: GLenum,
    pub count: usize,
    pub values: BTreeMap<Attribute, Vec<Vec4>>,
    /// How they were fetched. It changes no picture, and serves to word a cause.
    pub fetch: Fetch,
}

#[derive(Clone, Default)]
pub struct Fetch {
    pub mode: GLenum,
    /// The `count` argument, summed over the calls.
    pub count: usize,
    pub indices: Option<Indices>,
    pub vertex_array: GLuint,
    /// The vertex array's, whether the draw uses it or not.
    pub element_buffer: GLuint,
    /// Each vertex's `gl_VertexID`.
    pub ids: Vec<usize>,
    pub arrays: BTreeMap<Attribute, Array>,
}

/// All in bytes.
#[derive(Clone, Copy)]
pub struct Indices {
    pub size: usize,
    pub offset: usize,
    pub held: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Array {
    pub name: String,
    pub location: GLuint,
    pub binding: GLuint,
    pub is_enabled: bool,
    pub is_per_instance: bool,
    pub size: usize,
    pub gl_type: GLenum,
    pub stride: usize,
    pub offset: usize,
    pub buffer: GLuint,
    pub buffer_bytes: usize,
}

impl Array {
    /// How many bytes one vertex's values take.
    pub fn width(&self) -> usize {
        self.size
            * match self.gl_type {
                gl::BYTE | gl::UNSIGNED_BYTE | gl::INT_2_10_10_10_REV | gl::UNSIGNED_INT_2_10_10_10_REV => 1,
                gl::SHORT | gl::UNSIGNED_SHORT | gl::HALF_FLOAT => 2,
                gl::DOUBLE => 8,
                _ => 4,
            }
    }

    /// How many bytes its buffer needs for this vertex to be in it.
    pub fn bytes_up_to(&self, vertex: usize) -> usize {
        self.offset.saturating_add(vertex.saturating_mul(self.stride)).saturating_add(self.width())
    }
}

impl Fetch {
    pub fn highest_id(&self) -> Option<usize> {
        self.ids.iter().copied().max()
    }
}

impl Shaders {
    pub fn source(&self, stage: ShaderStage) -> Option<&str> {
        self.sources.iter().find(|source| source.0 == stage).map(|source| source.1.as_str())
    }
}

impl FrameCapture {
    /// The index of the draw with the most vertices: the object, and not its backdrop.
    pub fn largest(&self) -> Option<usize> {
        (0..self.draws.len()).max_by_key(|&index| self.draws[index].vertices.fetch.count)
    }
}

impl Draw {
    pub fn uniform(&self, name: &str) -> Option<&Uniform> {
        self.uniforms.iter().find(|uniform| uniform.name == name)
    }

    pub fn shows_nothing(&self) -> bool {
        self.coverage.is_some_and(|coverage| coverage.samples == 0)
    }

    /// Whether it paints as many samples as its viewport has.
    pub fn fills_its_viewport(&self) -> bool {
        let [.., width, height] = self.state[state::Switch::Viewport];
        self.coverage.is_some_and(|coverage| {
            coverage.samples > 0 && coverage.samples as f32 >= width * height * self.state.samples as f32
        })
    }

    /// By itself on a plain ground, with its own viewport.
    pub fn alone(&self, size: (u32, u32)) -> FrameCapture {
        let cleared_before = Clears { colour: Some([0.3, 0.5, 0.4, 1.0]), depth: Some(1.0), masked_depth: None };
        FrameCapture { size, draws: vec![Self { cleared_before, ..self.clone() }], ..FrameCapture::default() }
    }
}
