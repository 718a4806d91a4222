//! Builds a `FrameCapture` by asking the driver, at each clear and draw, what is in effect.
#![allow(unsafe_code)]

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use gl::types::{GLenum, GLint, GLuint};

use super::coverage::{self, Coverage};
use super::samplers::{self, Sampler};
use super::state::State;
use super::textures::{Binding, Images};
use super::uniforms::{self, Uniform};
use super::vertices::VertexReader;
use super::{Clears, Draw, Fetch, FrameCapture, Shaders, Vertices, feedback, programs};
use crate::assets::shader::glsl::{Shader, Storage};
use crate::system::gl_query::{answer, check_errors, floats, integer, is_enabled};

const MOST_DRAWS: usize = 1000;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Detail {
    /// Shaders, uniforms and counts: enough to tell where things are. Nothing need be drawn.
    #[default]
    Placement,
    /// The same, and the frame is drawn.
    Picture,
    NoTexels,
    All,
}

/// A draw call that has just been made.
pub struct DrawCall<'a> {
    pub number: u64,
    pub was_refused: bool,
    /// The program that was last asked for, which is not the one in use if it did not link.
    pub program: GLuint,
    pub mode: GLenum,
    pub count: usize,
    pub index_type: Option<GLenum>,
    pub index_offset: usize,
    /// How many it painted, if they were counted.
    pub samples: Option<u32>,
    /// Makes the call again, in this mode.
    pub again: &'a dyn Fn(GLenum),
}

#[derive(Default)]
pub struct Observer {
    pub detail: Detail,
    /// The framebuffer that stands for the window.
    window: GLint,
    capture: FrameCapture,
    cleared: Clears,
    /// Textures that have been drawn into.
    targets: HashSet<GLuint>,
    pub programs: HashMap<GLuint, (Rc<Shaders>, Vec<Uniform>)>,
    pub images: HashMap<(GLenum, GLuint), Rc<Images>>,
    vertices: VertexReader,
}

fn attachment(point: GLenum, name: GLenum) -> GLuint {
    answer(|out| unsafe { gl::GetFramebufferAttachmentParameteriv(gl::DRAW_FRAMEBUFFER, point, name, out) }) as GLuint
}

impl Observer {
    /// The context must be drawing to its own surface.
    pub fn new() -> Self {
        Self { window: integer(gl::DRAW_FRAMEBUFFER_BINDING), ..Self::default() }
    }

    pub fn window(&self) -> GLuint {
        self.window as GLuint
    }

    pub fn finish(&mut self, size: (u32, u32)) -> FrameCapture {
        FrameCapture { size, cleared_at_end: std::mem::take(&mut self.cleared), ..std::mem::take(&mut self.capture) }
    }

    fn is_offscreen(&self) -> bool {
        integer(gl::DRAW_FRAMEBUFFER_BINDING) != self.window
    }

    pub fn clear(&mut self, colour: Option<[f32; 4]>, depth: Option<f32>) {
        // Clearing one target does not wipe what was drawn in another.
        if self.capture.draws.last().is_some_and(|draw| draw.state.is_offscreen != self.is_offscreen()) {
            return;
        }
        self.cleared.colour = colour.or(self.cleared.colour);
        let is_masked = integer(gl::DEPTH_WRITEMASK) == 0;
        let cleared = if is_masked { &mut self.cleared.masked_depth } else { &mut self.cleared.depth };
        *cleared = depth.or(*cleared);
    }

    /// `glClear`.
    pub fn clear_bits(&mut self, bits: GLenum) {
        let colour = (bits & gl::COLOR_BUFFER_BIT != 0).then(|| floats(gl::COLOR_CLEAR_VALUE));
        self.clear(colour, (bits & gl::DEPTH_BUFFER_BIT != 0).then(|| floats::<1>(gl::DEPTH_CLEAR_VALUE)[0]));
    }

    pub fn pass(&mut self, call: u64) {
        self.capture.passes.push(call);
    }

    pub fn cannot_follow(&mut self, what: &str) {
        if !self.capture.unfollowed.iter().any(|known| known == what) {
            self.capture.unfollowed.push(what.to_owned());
        }
    }

    pub fn draw(&mut self, call: &DrawCall) {
        if self.capture.calls.len() == MOST_DRAWS {
            return self.cannot_follow(&format!("over {MOST_DRAWS} draws in a frame"));
        }
        let describe = || (Rc::new(programs::read_shaders(call.program)), uniforms::list(call.program));
        let (shaders, mut uniforms) = self.programs.entry(call.program).or_insert_with(describe).clone();
        uniforms::read(call.program, &mut uniforms);
        let DrawCall { number, program, was_refused, .. } = *call;
        let mut draw = Draw { call: number, program, was_refused, shaders, ..Draw::default() };
        let fetch = Fetch { mode: call.mode, count: call.count, ..Fetch::default() };
        draw.vertices = Rc::new(Vertices { fetch, ..Vertices::default() });
        if self.detail >= Detail::NoTexels {
            self.look_closely(call, &mut draw, &uniforms);
        }
        uniforms.retain(|uniform| samplers::target_of(uniform.gl_type).is_none());
        (draw.uniforms, draw.cleared_before) = (uniforms, self.cleared);
        self.capture.calls.push(draw.clone());
        if draw
            .samplers
            .iter()
            .any(|sampler| sampler.target == gl::TEXTURE_2D && self.targets.contains(&sampler.texture))
        {
            self.pass(call.number);
        } else {
            self.cleared = Clears::default();
            match self.capture.draws.last_mut() {
                Some(last) if continues(last, &draw) => append(Rc::make_mut(&mut last.vertices), &draw.vertices),
                _ => self.capture.draws.push(draw),
            }
        }
        // Errors that our own questions raised are not the program's.
        let _ = check_errors("");
    }

    fn look_closely(&mut self, call: &DrawCall, draw: &mut Draw, uniforms: &[Uniform]) {
        let is_offscreen = self.is_offscreen();
        let has_depth = !is_offscreen || attachment(gl::DEPTH_ATTACHMENT, gl::FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) != 0;
        if is_offscreen && attachment(gl::COLOR_ATTACHMENT0, gl::FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) == gl::TEXTURE {
            self.targets.insert(attachment(gl::COLOR_ATTACHMENT0, gl::FRAMEBUFFER_ATTACHMENT_OBJECT_NAME));
        }
        if self.capture.calls.iter().all(|earlier| earlier.program != draw.program) {
            self.note_what_is_left_out(&draw.shaders, uniforms);
        }
        if is_enabled(gl::STENCIL_TEST) {
            self.cannot_follow("the stencil test");
        }
        draw.state = State::read(is_offscreen, has_depth);
        draw.samplers = samplers::read(call.program, uniforms);
        draw.coverage = call.samples.map(|samples| {
            let is_stopped = samples == 0 && !call.was_refused;
            let stopped_by = is_stopped.then(|| coverage::test_that_stops(&|| (call.again)(call.mode))).flatten();
            Coverage { samples, stopped_by }
        });
        draw.vertices = Rc::new(self.vertices.read(call, &draw.shaders));
        if draw.vertices.count == feedback::MAX_VERTICES {
            self.cannot_follow("a draw of over a million triangles");
        }
        if self.detail == Detail::All {
            let is_plain = |sampler: &&Sampler| matches!(sampler.gl_type, gl::SAMPLER_2D | gl::SAMPLER_CUBE);
            draw.textures = draw.samplers.iter().filter(is_plain).map(|sampler| self.with_texels(sampler)).collect();
        }
    }

    fn with_texels(&mut self, sampler: &Sampler) -> Binding {
        let read = || Rc::new(samplers::on_unit(sampler.unit, || Images::read(sampler.target)));
        Binding {
            sampler: sampler.clone(),
            images: self.images.entry((sampler.target, sampler.texture)).or_insert_with(read).clone(),
        }
    }

    fn note_what_is_left_out(&mut self, shaders: &Shaders, uniforms: &[Uniform]) {
        for uniform in uniforms.iter().filter(|uniform| uniform.numbers.is_empty()) {
            self.cannot_follow(&format!("the uniform {}", uniform.name));
        }
        for shader in shaders.sources.iter().filter_map(|(_, text)| Shader::parse(text).ok()) {
            if shader.globals_with(Storage::Buffer).next().is_some() {
                self.cannot_follow("a storage buffer");
            }
            if shader.mentions("gl_InstanceID") {
                self.cannot_follow("gl_InstanceID");
            }
        }
    }
}

/// Whether a draw only adds to the last one's object, as each strip of a torus does.
fn continues(last: &Draw, next: &Draw) -> bool {
    let names = |draw: &Draw| draw.samplers.iter().map(|sampler| sampler.texture).collect::<Vec<_>>();
    let buffers = |draw: &Draw| draw.vertices.fetch.arrays.values().map(|array| array.buffer).collect::<Vec<_>>();
    Rc::ptr_eq(&last.shaders, &next.shaders)
        && (&last.uniforms, &last.state, last.vertices.mode) == (&next.uniforms, &next.state, next.vertices.mode)
        && (names(last), buffers(last), last.was_refused) == (names(next), buffers(next), next.was_refused)
        && last.vertices.fetch.indices.is_some() == next.vertices.fetch.indices.is_some()
        && next.cleared_before == Clears::default()
}

fn append(whole: &mut Vertices, part: &Vertices) {
    whole.count += part.count;
    whole.fetch.count += part.fetch.count;
    whole.fetch.ids.extend(&part.fetch.ids);
    for (attribute, values) in &part.values {
        whole.values.entry(*attribute).or_default().extend(values);
    }
}
