//! All that the driver says a draw uses, as plain values. It does not matter which calls set them up.

pub mod clip_space;
pub mod coverage;
pub mod draw_call;
pub mod programs;
pub mod samplers;
pub mod switches;
pub mod target;
pub mod texels;
pub mod uniforms;
pub mod vertices;

use std::rc::Rc;

use gl::types::{GLenum, GLuint};
use image::RgbImage;

use super::canvas::PackedOutput;
use super::history::History;
use crate::record::recording::call::Call;
use coverage::Coverage;
use programs::Shaders;
use samplers::Sampler;
use switches::{Setting, Switch, Switches};
use target::Target;
use uniforms::{Place, Uniform};
use vertices::{Array, Vertices};

#[derive(Default)]
pub struct FrameState {
    pub number: u32,
    pub draws: Vec<Rc<DrawState>>,
    /// Calls of a compute shader. They have no vertices.
    pub dispatches: Vec<Rc<DrawState>>,
    pub clears: Vec<Clear>,
    /// The calls that copy one framebuffer to another.
    pub blits: Vec<Call>,
    /// The number of the call that ends it.
    pub end: u64,
    /// Up to its end. It is empty for one of our own scenes.
    pub history: History,
    pub picture: RgbImage,
}

#[derive(Clone, Default)]
pub struct DrawState {
    /// The call's number in its recording.
    pub call: u64,
    /// Whether the driver answered it with an error, and drew nothing.
    pub was_refused: bool,
    /// `None` if it could not be counted.
    pub coverage: Option<Coverage>,
    pub shaders: Rc<Shaders>,
    pub uniforms: Vec<Uniform>,
    pub samplers: Vec<Sampler>,
    pub storage: Vec<StorageBuffer>,
    pub vertices: Rc<Vertices>,
    pub switches: Switches,
    pub target: Target,
    /// For a reference's draw: what it paints by itself.
    pub output: Option<Rc<PackedOutput>>,
}

#[derive(Clone, PartialEq)]
pub struct StorageBuffer {
    pub binding: GLuint,
    pub buffer: GLuint,
    pub bytes: Rc<[u8]>,
}

/// Of one buffer. A call that clears several is one of these for each.
#[derive(Clone)]
pub struct Clear {
    pub call: u64,
    /// `GL_COLOR_BUFFER_BIT` or one of its like.
    pub bit: GLenum,
    pub value: Setting,
    pub switches: Switches,
    pub target: Target,
}

impl Clear {
    /// Each bit, with the switch that gives its value and the one that masks it.
    pub const KINDS: [(GLenum, Switch, Switch); 3] = [
        (gl::COLOR_BUFFER_BIT, Switch::ClearColour, Switch::ColourMask),
        (gl::DEPTH_BUFFER_BIT, Switch::ClearDepth, Switch::DepthMask),
        (gl::STENCIL_BUFFER_BIT, Switch::ClearStencil, Switch::StencilMask),
    ];

    pub fn value_and_mask(bit: GLenum) -> (Switch, Switch) {
        let (_, value, mask) = Self::KINDS.into_iter().find(|kind| kind.0 == bit).expect("it is one of the three");
        (value, mask)
    }

    /// Whether a mask keeps it from doing anything.
    pub fn is_masked(&self) -> bool {
        self.switches[Self::value_and_mask(self.bit).1].iter().all(|&flag| flag == 0.0)
    }
}

impl DrawState {
    pub fn program(&self) -> GLuint {
        self.shaders.program
    }

    pub fn uniform(&self, name: &str) -> Option<&Uniform> {
        self.uniforms.iter().find(|uniform| uniform.name == name)
    }

    /// Gives the draw other shaders, and carries each value over to the input of the same name.
    pub fn switch_to(&mut self, shaders: &Rc<Shaders>) {
        let value = |new: &Uniform| {
            let known = self.uniform(&new.name).filter(|it| it.gl_type == new.gl_type)?;
            Some(Uniform { numbers: known.numbers.clone(), ..new.clone() })
        };
        let sampler = |new: &Uniform| {
            let Place::Location(location) = new.place else { return None };
            let known = self.samplers.iter().find(|it| (&it.name, it.gl_type) == (&new.name, new.gl_type))?;
            Some(Sampler { program: new.program, location, ..known.clone() })
        };
        let arrays = shaders.inputs.iter().filter_map(|input| {
            let known = self.vertices.arrays.iter().find(|it| it.name == input.name)?;
            Some(Array { location: input.location, ..known.clone() })
        });
        let (arrays, uniforms) = (arrays.collect(), shaders.uniforms.iter().filter_map(value).collect());
        (self.samplers, self.uniforms) = (shaders.uniforms.iter().filter_map(sampler).collect(), uniforms);
        Rc::make_mut(&mut self.vertices).arrays = arrays;
        self.shaders = shaders.clone();
    }

    pub fn shows_nothing(&self) -> bool {
        self.coverage.is_some_and(|coverage| coverage.samples == 0)
    }

    /// Whether it paints as many samples as its viewport has.
    pub fn fills_its_viewport(&self) -> bool {
        let area: f64 = self.switches[Switch::Viewport][2..].iter().product();
        self.coverage.is_some_and(|it| it.samples > 0 && f64::from(it.samples) >= area * f64::from(self.target.samples))
    }

    /// Whether it only adds to the object that `last` drew, as each strip of a torus does.
    pub fn continues(&self, last: &Self) -> bool {
        let (own, earlier) = (&self.vertices, &last.vertices);
        let follows =
            own.call.ranges.first().zip(earlier.call.ranges.last()).is_some_and(|(own, last)| own.start > last.start);
        follows
            && Rc::ptr_eq(&self.shaders, &last.shaders)
            && (own.call.mode, own.call.index_type, own.call.instances)
                == (earlier.call.mode, earlier.call.index_type, earlier.call.instances)
            && (&self.uniforms, &self.samplers, &self.switches, &self.target)
                == (&last.uniforms, &last.samplers, &last.switches, &last.target)
            && (&own.arrays, own.element_buffer) == (&earlier.arrays, earlier.element_buffer)
    }

    /// With the vertices of a draw that continues it.
    pub fn joined(&self, next: &Self) -> Self {
        let mut joined = Self { output: next.output.clone(), ..self.clone() };
        Rc::make_mut(&mut joined.vertices).call.ranges.extend(&next.vertices.call.ranges);
        joined
    }
}
