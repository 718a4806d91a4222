//! Builds a `FrameCapture` by asking the driver, at each clear and draw, what is in effect.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::CString;
use std::rc::Rc;

use gl::types::{GLenum, GLint, GLuint};

use super::state::State;
use super::textures::{self, Binding, Images};
use super::uniforms::{self, Uniform, with_buffer};
use super::{Array, Clears, Draw, Failure, Fetch, FrameCapture, Shaders, Vertices, feedback};
use crate::assets::shader::ShaderStage;
use crate::book::gl_objects::Program;
use crate::book::utils::{program_log, read_text, shader_log};
use crate::gl_query::{answer, check_errors, floats, has_gl_4_3, integer, is_enabled};
use crate::program::attributes::Attribute;
use crate::program::linked::gl_kind;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Detail {
    /// Shaders, uniforms and counts: enough to tell where things are. Nothing need be drawn.
    #[default]
    Placement,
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
    pass_throughs: HashMap<Vec<GLuint>, Option<Program>>,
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
        let describe = || (Rc::new(read_shaders(call.program)), uniforms::list(call.program));
        let (shaders, mut uniforms) = self.programs.entry(call.program).or_insert_with(describe).clone();
        uniforms::read(call.program, &mut uniforms);
        let is_offscreen = self.is_offscreen();
        let has_depth = !is_offscreen || attachment(gl::DEPTH_ATTACHMENT, gl::FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) != 0;
        let DrawCall { number, program, was_refused, .. } = *call;
        let mut draw = Draw { call: number, program, was_refused, shaders, ..Draw::default() };
        let mut vertices = Vertices::default();
        (vertices.fetch.mode, vertices.fetch.count) = (call.mode, call.count);
        if self.detail == Detail::All {
            let Some(textures) = self.read_textures(&uniforms) else { return self.pass(call.number) };
            if is_offscreen && attachment(gl::COLOR_ATTACHMENT0, gl::FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) == gl::TEXTURE
            {
                self.targets.insert(attachment(gl::COLOR_ATTACHMENT0, gl::FRAMEBUFFER_ATTACHMENT_OBJECT_NAME));
            }
            self.note_what_is_left_out(&draw.shaders, &uniforms);
            (draw.textures, draw.state) = (textures, State::read(is_offscreen, has_depth));
            vertices = self.read_vertices(call, &draw.shaders);
        }
        uniforms.retain(|uniform| !matches!(uniform.gl_type, gl::SAMPLER_2D | gl::SAMPLER_CUBE));
        (draw.uniforms, draw.cleared_before) = (uniforms, std::mem::take(&mut self.cleared));
        draw.vertices = Rc::new(vertices);
        match self.capture.draws.last_mut() {
            Some(last) if continues(last, &draw) => append(Rc::make_mut(&mut last.vertices), &draw.vertices),
            _ => self.capture.draws.push(draw),
        }
        // Errors that our own questions raised are not the program's.
        let _ = check_errors("");
    }

    fn note_what_is_left_out(&mut self, shaders: &Shaders, uniforms: &[Uniform]) {
        for uniform in uniforms.iter().filter(|uniform| uniform.numbers.is_empty()) {
            self.cannot_follow(&format!("the uniform {}", uniform.name));
        }
        let declares_a_buffer = |text: &str| text.contains(") buffer ") || text.contains("only buffer ");
        if shaders.sources.iter().any(|(_, text)| declares_a_buffer(text) || text.contains("gl_InstanceID")) {
            self.cannot_follow("a storage buffer or gl_InstanceID");
        }
        if is_enabled(gl::STENCIL_TEST) {
            self.cannot_follow("the stencil test");
        }
    }

    /// `None` if one of them holds a picture that the program has drawn.
    fn read_textures(&mut self, uniforms: &[Uniform]) -> Option<Vec<Binding>> {
        let samplers: Vec<(&Uniform, GLenum, GLuint)> = uniforms
            .iter()
            .filter_map(|uniform| match uniform.gl_type {
                gl::SAMPLER_2D => Some((uniform, gl::TEXTURE_2D, uniform.numbers[0] as GLuint)),
                gl::SAMPLER_CUBE => Some((uniform, gl::TEXTURE_CUBE_MAP, uniform.numbers[0] as GLuint)),
                _ => None,
            })
            .collect();
        let active = integer(gl::ACTIVE_TEXTURE) as GLenum;
        let bound_at = |target: GLenum, unit: GLuint| {
            unsafe { gl::ActiveTexture(gl::TEXTURE0 + unit) };
            textures::bound(target)
        };
        let (mut bindings, mut reads_a_picture) = (Vec::new(), false);
        for &(uniform, target, unit) in &samplers {
            let is_read = |unit: GLuint| samplers.iter().any(|other| (other.1, other.2) == (target, unit));
            let idle_units = (0..16).filter(|&unit| !is_read(unit) && bound_at(target, unit) != 0).collect();
            let texture = bound_at(target, unit);
            reads_a_picture |= target == gl::TEXTURE_2D && self.targets.contains(&texture);
            let images = self.images.entry((target, texture)).or_insert_with(|| Rc::new(Images::read(target))).clone();
            let (sampler, sampling) = (uniform.name.clone(), textures::read_sampling(target));
            bindings.push(Binding { sampler, target, unit, texture, idle_units, images, sampling });
        }
        unsafe { gl::ActiveTexture(active) };
        (!reads_a_picture).then_some(bindings)
    }

    fn read_vertices(&mut self, call: &DrawCall, shaders: &Shaders) -> Vertices {
        let mode = if call.mode == gl::PATCHES { gl::TRIANGLES } else { call.mode };
        let primitive = match mode {
            gl::POINTS => gl::POINTS,
            gl::LINES | gl::LINE_LOOP | gl::LINE_STRIP => gl::LINES,
            _ => gl::TRIANGLES,
        };
        let index_bytes = |gl_type: GLenum| match gl_type {
            gl::UNSIGNED_BYTE => 1,
            gl::UNSIGNED_SHORT => 2,
            _ => 4,
        };
        let held = with_buffer(integer(gl::ELEMENT_ARRAY_BUFFER_BINDING) as GLuint, |bytes| bytes);
        let indices = call.index_type.map(|gl_type| (index_bytes(gl_type), held));
        let lacks_vertex_array = call.was_refused && integer(gl::VERTEX_ARRAY_BINDING) == 0;
        let mut fetch = Fetch { mode: call.mode, count: call.count, indices, lacks_vertex_array, ..Fetch::default() };
        if shaders.inputs.is_empty() {
            return Vertices { mode, count: call.count, values: BTreeMap::new(), fetch };
        }
        let locations: Vec<GLuint> = shaders.inputs.iter().map(|input| input.1).collect();
        let width = locations.len() + 1;
        let program = self.pass_throughs.entry(locations).or_insert_with_key(|at| feedback::pass_through(at));
        let capture = |program: &Program| feedback::capture(program, width, primitive, &|| (call.again)(mode));
        let captured = program.as_ref().map(capture).unwrap_or_default();
        let column = |first: usize| captured.iter().skip(first).step_by(width).copied();
        fetch.highest_index = column(0).map(|index| index.x as usize).max().unwrap_or(0);
        let mut values = BTreeMap::new();
        for (place, (name, location, attribute)) in shaders.inputs.iter().enumerate() {
            values.insert(*attribute, column(place + 1).collect());
            fetch.arrays.insert(*attribute, read_array(name, *location));
        }
        let count = captured.len() / width;
        if count == feedback::MAX_VERTICES {
            self.cannot_follow("a draw of over a million triangles");
        }
        fetch.count = if call.count == 0 { count } else { call.count };
        Vertices { mode: primitive, count, values, fetch }
    }
}

/// Whether a draw only adds to the last one's object, as each strip of a torus does.
fn continues(last: &Draw, next: &Draw) -> bool {
    let names = |draw: &Draw| draw.textures.iter().map(|binding| binding.texture).collect::<Vec<_>>();
    let buffers = |draw: &Draw| draw.vertices.fetch.arrays.values().map(|array| array.buffer).collect::<Vec<_>>();
    Rc::ptr_eq(&last.shaders, &next.shaders)
        && (&last.uniforms, &last.state, last.vertices.mode) == (&next.uniforms, &next.state, next.vertices.mode)
        && (names(last), buffers(last), last.was_refused) == (names(next), buffers(next), next.was_refused)
        && next.cleared_before == Clears::default()
}

fn append(whole: &mut Vertices, part: &Vertices) {
    whole.count += part.count;
    whole.fetch.count += part.fetch.count;
    for (attribute, values) in &part.values {
        whole.values.entry(*attribute).or_default().extend(values);
    }
}

fn read_array(name: &str, location: GLuint) -> Array {
    let ask = |what: GLenum| answer(|out| unsafe { gl::GetVertexAttribiv(location, what, out) }) as usize;
    let buffer = ask(gl::VERTEX_ATTRIB_ARRAY_BUFFER_BINDING) as GLuint;
    let (mut stride, mut offset) = (ask(gl::VERTEX_ATTRIB_ARRAY_STRIDE), 0);
    if has_gl_4_3() {
        let binding = ask(gl::VERTEX_ATTRIB_BINDING) as GLuint;
        let of_binding = |what: GLenum| answer(|out| unsafe { gl::GetIntegeri_v(what, binding, out) }) as usize;
        stride = of_binding(gl::VERTEX_BINDING_STRIDE);
        offset = of_binding(gl::VERTEX_BINDING_OFFSET).wrapping_add(ask(gl::VERTEX_ATTRIB_RELATIVE_OFFSET));
    }
    Array {
        name: name.to_owned(),
        location,
        is_enabled: ask(gl::VERTEX_ATTRIB_ARRAY_ENABLED) != 0,
        size: ask(gl::VERTEX_ATTRIB_ARRAY_SIZE),
        gl_type: ask(gl::VERTEX_ATTRIB_ARRAY_TYPE) as GLenum,
        stride,
        offset,
        buffer,
        buffer_bytes: with_buffer(buffer, |bytes| bytes),
    }
}

fn read_shaders(program: GLuint) -> Shaders {
    let ask = |name: GLenum| answer(|out| unsafe { gl::GetProgramiv(program, name, out) });
    let (mut attached, mut count) = ([0; 16], 0);
    unsafe { gl::GetAttachedShaders(program, 16, &mut count, attached.as_mut_ptr()) };
    let (mut sources, mut failure) = (Vec::new(), None);
    for &shader in &attached[..count as usize] {
        let ask = |name: GLenum| answer(|out| unsafe { gl::GetShaderiv(shader, name, out) });
        let kind = ask(gl::SHADER_TYPE) as GLenum;
        let Some(stage) = ShaderStage::ALL.into_iter().find(|&stage| gl_kind(stage) == kind) else { continue };
        let length = ask(gl::SHADER_SOURCE_LENGTH);
        let text = read_text(length, |room, written, text| unsafe { gl::GetShaderSource(shader, room, written, text) });
        if text.trim().is_empty() {
            failure = Some(Failure::Empty);
        } else if ask(gl::COMPILE_STATUS) == 0 {
            failure.get_or_insert(Failure::Compile { stage, log: shader_log(shader) });
        }
        sources.push((stage, text));
    }
    sources.sort();
    if unsafe { gl::IsProgram(program) } == gl::FALSE {
        failure = Some(Failure::NoProgram);
    } else if ask(gl::LINK_STATUS) == 0 {
        failure.get_or_insert(Failure::Link { log: program_log(program) });
    }
    let inputs = if failure.is_none() { read_inputs(program, &sources) } else { Vec::new() };
    Shaders { sources, failure, inputs }
}

/// Each one's location, name and type.
fn active_attributes(program: GLuint) -> Vec<(GLuint, String, GLenum)> {
    let mut found = Vec::new();
    for index in 0..answer(|out| unsafe { gl::GetProgramiv(program, gl::ACTIVE_ATTRIBUTES, out) }) as GLuint {
        let (mut size, mut gl_type) = (0, 0);
        let name = read_text(256, |room, written, text| unsafe {
            gl::GetActiveAttrib(program, index, room, written, &mut size, &mut gl_type, text)
        });
        let c_name = CString::new(name.clone()).unwrap_or_default();
        if let Ok(location) = GLuint::try_from(unsafe { gl::GetAttribLocation(program, c_name.as_ptr()) }) {
            found.push((location, name, gl_type));
        }
    }
    found.sort();
    found
}

/// With a fragment shader that reads nothing, the driver keeps only the input that places a vertex.
fn placing_input(sources: &[(ShaderStage, String)]) -> Option<String> {
    let vertex = sources.iter().find(|(stage, _)| *stage == ShaderStage::Vertex)?;
    let program =
        feedback::link(&[vertex.clone(), (ShaderStage::Fragment, "#version 410\nvoid main() {}".into())], &[])?;
    let [(_, only, _)] = <[_; 1]>::try_from(active_attributes(program.id())).ok()?;
    Some(only)
}

fn read_inputs(program: GLuint, sources: &[(ShaderStage, String)]) -> Vec<(String, GLuint, Attribute)> {
    let found = active_attributes(program);
    let mut kinds: Vec<Option<Attribute>> =
        found.iter().map(|(_, name, gl_type)| Attribute::recognise(name, *gl_type)).collect();
    if !kinds.contains(&Some(Attribute::Position)) {
        let position = placing_input(sources);
        if let Some(index) = found.iter().position(|input| Some(&input.1) == position.as_ref()) {
            kinds[index] = Some(Attribute::Position);
        }
    }
    // Those whose names tell nothing take what is left, in the usual order.
    let usual = [Attribute::Position, Attribute::Normal, Attribute::Tangent, Attribute::Colour, Attribute::TexCoord];
    let mut spare = usual.into_iter().filter(|attribute| !kinds.contains(&Some(*attribute)));
    let mut inputs: Vec<(String, GLuint, Attribute)> = Vec::new();
    for ((location, name, _), kind) in found.into_iter().zip(&kinds) {
        let kind = kind.filter(|wanted| inputs.iter().all(|input| input.2 != *wanted));
        inputs.extend(kind.or_else(|| spare.next()).map(|attribute| (name, location, attribute)));
    }
    inputs
}
