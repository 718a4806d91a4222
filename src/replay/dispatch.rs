//! Makes a recorded call on the current context, safely whatever the recording holds.
//!
//! GL takes a pointer for an offset if a buffer is bound, and for an address if none is. So recorded data reaches
//! the driver through a buffer of ours, whose bounds the driver checks, and an offset with no buffer never does.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use gl::types::{GLenum, GLuint};

use super::bindings::{bound_buffer, fill_buffer, with_buffer};
use super::functions::{self, Loaded, Returned};
use super::state::draw_call::DrawCall;
use crate::book::gl_objects::Buffer;
use crate::record::recording::call::{Argument, Call};
use crate::system::gl_query::{answer, integer};

/// A software driver would spend minutes on more, and Windows would reset a GPU.
const MOST_VERTICES: u64 = 1 << 28;

pub enum Outcome {
    Made(Returned),
    /// It could end the process, so it was left out, or made without the part that could.
    Unsafe,
    /// The driver has no such function.
    Unknown,
}

#[derive(Default)]
pub struct Dispatcher {
    /// Stand-ins for arrays in the program's own memory, by function and attribute.
    staged: RefCell<HashMap<(Rc<str>, u32), Buffer>>,
}

/// The enabled attributes that a draw would read from an address.
pub fn attributes_with_no_buffer() -> Vec<GLuint> {
    let has_none = |&location: &GLuint| {
        let ask = |name: GLenum| answer(|out| unsafe { gl::GetVertexAttribiv(location, name, out) });
        ask(gl::VERTEX_ATTRIB_ARRAY_ENABLED) != 0 && ask(gl::VERTEX_ATTRIB_ARRAY_BUFFER_BINDING) == 0
    };
    (0..integer(gl::MAX_VERTEX_ATTRIBS) as GLuint).filter(has_none).collect()
}

impl Dispatcher {
    pub fn make(&self, call: &Call) -> Outcome {
        let Some(loaded) = functions::find(call.name(), call.arguments.len()) else { return Outcome::Unknown };
        let mut arguments = call.arguments.clone();
        if call.name().starts_with("glShaderSource") {
            // The recorded texts are already cut to their lengths.
            arguments[3] = Argument::List(vec![Argument::Number(-1.0); arguments[2].items().len()]);
            arguments[1] = Argument::Number(arguments[2].items().len() as f64);
        }
        let is_draw = call.is_draw() && call.only_paints();
        if claims_more_than_it_has(call) || (is_draw && is_unsafe_draw(call)) {
            return Outcome::Unsafe;
        }
        let unsourced = if is_draw { attributes_with_no_buffer() } else { Vec::new() };
        unsourced.iter().for_each(|&location| unsafe { gl::DisableVertexAttribArray(location) });
        let outcome = self.make_with_a_buffer(call, loaded, arguments);
        unsourced.iter().for_each(|&location| unsafe { gl::EnableVertexAttribArray(location) });
        if unsourced.is_empty() { outcome } else { Outcome::Unsafe }
    }

    fn make_with_a_buffer(&self, call: &Call, loaded: Loaded, mut arguments: Vec<Argument>) -> Outcome {
        // SAFETY: `make` has checked sizes and attributes, and each use below has a buffer for its offset or reads none.
        let make = |arguments: &[Argument]| unsafe { loaded.call(arguments) }.map_or(Outcome::Unsafe, Outcome::Made);
        let Some((place, target)) = loaded.function.offset.filter(|&(_, target)| bound_buffer(target) == 0) else {
            return make(&arguments);
        };
        match (arguments[place].clone(), target) {
            // Nobody is waiting for these pixels.
            (_, gl::PIXEL_PACK_BUFFER) => Outcome::Made(Returned::default()),
            (Argument::Bytes(bytes), _) => {
                let mut staged = self.staged.borrow_mut();
                let key = (call.signature.name.clone(), call.first("index"));
                let buffer = staged.entry(key).or_insert_with(Buffer::generate).id();
                fill_buffer(buffer, &bytes);
                arguments[place] = Argument::Null;
                with_buffer(
                    target,
                    buffer,
                    || if bound_buffer(target) == 0 { Outcome::Unsafe } else { make(&arguments) },
                )
            }
            (Argument::Null, gl::PIXEL_UNPACK_BUFFER) if call.name().contains("TexImage") => make(&arguments),
            // An attribute's address is read only by a draw.
            (_, gl::ARRAY_BUFFER) if call.name().contains("Attrib") => make(&arguments),
            (_, gl::ELEMENT_ARRAY_BUFFER) => Outcome::Unsafe,
            _ => Outcome::Made(Returned::default()),
        }
    }
}

/// Whether a buffer is to be filled with more bytes than were recorded.
fn claims_more_than_it_has(call: &Call) -> bool {
    let (name, data) = (call.name(), call.get("data"));
    let fills_a_buffer = name.contains("Buffer") && !name.starts_with("glClear") && call.position_of("data").is_some();
    let is_only_room = *data == Argument::Null && !name.contains("Sub");
    fills_a_buffer && !is_only_room && call.get("size").number() > data.bytes().len() as f64
}

fn is_unsafe_draw(call: &Call) -> bool {
    let lacks_indices = call.name().contains("ElementsIndirect") && bound_buffer(gl::ELEMENT_ARRAY_BUFFER) == 0;
    let draw = DrawCall::of(call);
    lacks_indices || (draw.count() as u64).saturating_mul(draw.instances.into()) > MOST_VERTICES
}
