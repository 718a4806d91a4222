//! Asks the driver what a draw feeds its vertex shader, and from where.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, HashMap};

use gl::types::{GLenum, GLuint};

use super::observe::DrawCall;
use super::uniforms::with_buffer;
use super::{Array, Fetch, Indices, Shaders, Vertices, feedback};
use crate::book::gl_objects::Program;
use crate::system::gl_query::{answer, has_gl_4_3, integer};

#[derive(Default)]
pub struct VertexReader {
    /// By the locations that each hands on.
    pass_throughs: HashMap<Vec<GLuint>, Option<Program>>,
}

impl VertexReader {
    pub fn read(&mut self, call: &DrawCall, shaders: &Shaders) -> Vertices {
        let mut fetch = read_fetch(call);
        if shaders.inputs.is_empty() {
            return Vertices { mode: call.mode, count: call.count, values: BTreeMap::new(), fetch };
        }
        // Points keep a patch's vertices in order, however many it has.
        let (mode, primitive) = match call.mode {
            gl::POINTS | gl::PATCHES => (gl::POINTS, gl::POINTS),
            gl::LINES | gl::LINE_LOOP | gl::LINE_STRIP => (call.mode, gl::LINES),
            _ => (call.mode, gl::TRIANGLES),
        };
        let locations: Vec<GLuint> = shaders.inputs.iter().map(|input| input.1).collect();
        let width = locations.len() + 1;
        let program = self.pass_throughs.entry(locations).or_insert_with_key(|at| feedback::pass_through(at));
        let capture = |program: &Program| feedback::capture(program, width, primitive, &|| (call.again)(mode));
        let captured = program.as_ref().map(capture).unwrap_or_default();
        let column = |first: usize| captured.iter().skip(first).step_by(width).copied();
        fetch.ids = column(0).map(|id| id.x as usize).collect();
        let mut values = BTreeMap::new();
        for (place, (name, location, attribute)) in shaders.inputs.iter().enumerate() {
            values.insert(*attribute, column(place + 1).collect());
            fetch.arrays.insert(*attribute, read_array(name, *location));
        }
        let count = captured.len() / width;
        fetch.count = if call.count == 0 { count } else { call.count };
        Vertices { mode: if call.mode == gl::PATCHES { gl::PATCHES } else { primitive }, count, values, fetch }
    }
}

fn read_fetch(call: &DrawCall) -> Fetch {
    let element_buffer = integer(gl::ELEMENT_ARRAY_BUFFER_BINDING) as GLuint;
    let indices = call.index_type.map(|gl_type| Indices {
        size: match gl_type {
            gl::UNSIGNED_BYTE => 1,
            gl::UNSIGNED_SHORT => 2,
            _ => 4,
        },
        offset: call.index_offset,
        held: with_buffer(element_buffer, |bytes| bytes),
    });
    let vertex_array = integer(gl::VERTEX_ARRAY_BINDING) as GLuint;
    Fetch { mode: call.mode, count: call.count, indices, vertex_array, element_buffer, ..Fetch::default() }
}

fn read_array(name: &str, location: GLuint) -> Array {
    let ask = |what: GLenum| answer(|out| unsafe { gl::GetVertexAttribiv(location, what, out) }) as usize;
    let buffer = ask(gl::VERTEX_ATTRIB_ARRAY_BUFFER_BINDING) as GLuint;
    let (mut stride, mut offset, mut binding) = (ask(gl::VERTEX_ATTRIB_ARRAY_STRIDE), 0, location);
    if has_gl_4_3() {
        binding = ask(gl::VERTEX_ATTRIB_BINDING) as GLuint;
        let of_binding = |what: GLenum| answer(|out| unsafe { gl::GetIntegeri_v(what, binding, out) }) as usize;
        stride = of_binding(gl::VERTEX_BINDING_STRIDE);
        offset = of_binding(gl::VERTEX_BINDING_OFFSET).wrapping_add(ask(gl::VERTEX_ATTRIB_RELATIVE_OFFSET));
    }
    Array {
        name: name.to_owned(),
        location,
        binding,
        is_per_instance: ask(gl::VERTEX_ATTRIB_ARRAY_DIVISOR) != 0,
        is_enabled: ask(gl::VERTEX_ATTRIB_ARRAY_ENABLED) != 0,
        // `GL_BGRA` stands for 4.
        size: ask(gl::VERTEX_ATTRIB_ARRAY_SIZE).min(4),
        gl_type: ask(gl::VERTEX_ATTRIB_ARRAY_TYPE) as GLenum,
        stride,
        offset,
        buffer,
        buffer_bytes: with_buffer(buffer, |bytes| bytes),
    }
}
