//! The draws of a frame as the driver saw them. Both sides are described in this one form: a recording by
//! playing its calls (`player`), and the port by watching it run (`spy`). `observe` asks the driver at each
//! draw, so it does not matter which calls set things up, and `redraw` turns the form back into a picture.

mod dispatch;
mod feedback;
mod functions;
pub mod observe;
pub mod player;
pub mod redraw;
pub mod spy;
pub mod state;
pub mod textures;
pub mod uniforms;

use std::collections::BTreeMap;
use std::rc::Rc;

use gl::types::{GLenum, GLuint};
use nalgebra_glm::Vec4;

use crate::assets::shader::ShaderStage;
use crate::program::attributes::Attribute;
use state::State;
use textures::Binding;
use uniforms::Uniform;

#[derive(Clone, Default)]
pub struct FrameCapture {
    pub size: (u32, u32),
    pub draws: Vec<Draw>,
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
    pub cleared_before: Clears,
    pub shaders: Rc<Shaders>,
    pub uniforms: Vec<Uniform>,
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
    pub failure: Option<Failure>,
    /// The vertex shader's inputs: name, location, and what each is.
    pub inputs: Vec<(String, GLuint, Attribute)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    NoProgram,
    Empty,
    Compile { stage: ShaderStage, log: String },
    Link { log: String },
}

/// What the vertex shader was fed, with indices, strips and fans written out.
#[derive(Clone, Default)]
pub struct Vertices {
    /// `GL_TRIANGLES`, `GL_LINES` or `GL_POINTS`, unless the draw reads no attribute.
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
    /// The size of one index, and of the element buffer, in bytes.
    pub indices: Option<(usize, usize)>,
    pub lacks_vertex_array: bool,
    pub highest_index: usize,
    pub arrays: BTreeMap<Attribute, Array>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Array {
    pub name: String,
    pub location: GLuint,
    pub is_enabled: bool,
    pub size: usize,
    pub gl_type: GLenum,
    pub stride: usize,
    pub offset: usize,
    pub buffer: GLuint,
    pub buffer_bytes: usize,
}

impl FrameCapture {
    /// The index of the draw with the most vertices: the object, and not its backdrop.
    pub fn largest(&self) -> Option<usize> {
        (0..self.draws.len()).max_by_key(|&index| self.draws[index].vertices.fetch.count)
    }
}

impl Draw {
    /// By itself on a plain ground, with its own viewport.
    pub fn alone(&self, size: (u32, u32)) -> FrameCapture {
        let cleared_before = Clears { colour: Some([0.3, 0.5, 0.4, 1.0]), depth: Some(1.0), masked_depth: None };
        FrameCapture { size, draws: vec![Self { cleared_before, ..self.clone() }], ..FrameCapture::default() }
    }
}
