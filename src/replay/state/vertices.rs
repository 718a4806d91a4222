//! What a draw feeds its vertex shader, and from where.
#![allow(unsafe_code)]

use std::rc::Rc;

use gl::types::{GLenum, GLint, GLuint};
use nalgebra_glm::Vec4;

use super::draw_call::{DrawCall, Range};
use super::programs::Input;
use crate::book::gl_objects::VertexArray;
use crate::program::Attribute;
use crate::record::recording::call::{Argument, Call};
use crate::replay::bindings::{bound, bound_buffer, new_buffer, with_buffer};
use crate::replay::undo::Changes;
use crate::system::gl_query::{answer, has_gl_4_3, is_enabled};

/// A larger draw's vertices are looked at only this far.
const MOST_VERTICES: usize = 3 << 20;

#[derive(Clone, Default, PartialEq)]
pub struct Vertices {
    pub call: DrawCall,
    pub vertex_array: GLuint,
    /// The vertex array's, whether the draw uses it or not.
    pub element_buffer: GLuint,
    /// What that holds, unless the call itself brings the indices.
    pub indices: Rc<[u8]>,
    /// The index that starts a new strip.
    pub restart: Option<usize>,
    /// One for each input of the vertex shader.
    pub arrays: Vec<Array>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Array {
    pub name: String,
    /// What it is, going by its name and place.
    pub kind: Option<Attribute>,
    pub location: GLuint,
    pub binding: GLuint,
    pub is_enabled: bool,
    pub divisor: GLuint,
    pub size: usize,
    pub gl_type: GLenum,
    pub is_normalised: bool,
    pub is_integer: bool,
    pub stride: usize,
    pub offset: usize,
    pub buffer: GLuint,
    /// All that its buffer holds.
    pub bytes: Rc<[u8]>,
}

impl Array {
    fn read(input: &Input, contents: &impl Fn(GLuint) -> Rc<[u8]>) -> Self {
        let location = input.location;
        let ask = |what: GLenum| answer(|out| unsafe { gl::GetVertexAttribiv(location, what, out) }) as usize;
        let buffer = ask(gl::VERTEX_ATTRIB_ARRAY_BUFFER_BINDING) as GLuint;
        let mut array = Self {
            name: input.name.clone(),
            kind: input.kind,
            location,
            binding: location,
            is_enabled: ask(gl::VERTEX_ATTRIB_ARRAY_ENABLED) != 0,
            divisor: ask(gl::VERTEX_ATTRIB_ARRAY_DIVISOR) as GLuint,
            // `GL_BGRA` stands for 4.
            size: ask(gl::VERTEX_ATTRIB_ARRAY_SIZE).min(4),
            gl_type: ask(gl::VERTEX_ATTRIB_ARRAY_TYPE) as GLenum,
            is_normalised: ask(gl::VERTEX_ATTRIB_ARRAY_NORMALIZED) != 0,
            is_integer: ask(gl::VERTEX_ATTRIB_ARRAY_INTEGER) != 0,
            stride: ask(gl::VERTEX_ATTRIB_ARRAY_STRIDE),
            offset: 0,
            buffer,
            bytes: contents(buffer),
        };
        if has_gl_4_3() {
            let binding = ask(gl::VERTEX_ATTRIB_BINDING) as GLuint;
            let of_binding = |what: GLenum| answer(|out| unsafe { gl::GetIntegeri_v(what, binding, out) }) as usize;
            (array.binding, array.stride) = (binding, of_binding(gl::VERTEX_BINDING_STRIDE));
            array.offset = of_binding(gl::VERTEX_BINDING_OFFSET).wrapping_add(ask(gl::VERTEX_ATTRIB_RELATIVE_OFFSET));
        } else {
            // SAFETY: GL writes one pointer, which is an offset.
            unsafe {
                gl::GetVertexAttribPointerv(
                    location,
                    gl::VERTEX_ATTRIB_ARRAY_POINTER,
                    (&raw mut array.offset).cast_const().cast(),
                )
            };
            array.stride = if array.stride == 0 { array.width() } else { array.stride };
        }
        array
    }

    /// The same input, read from where `source` is.
    pub fn reading(&self, source: &Self) -> Self {
        Self { name: self.name.clone(), kind: self.kind, location: self.location, ..source.clone() }
    }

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

    /// How many vertices its buffer holds.
    pub fn capacity(&self) -> usize {
        let spare = self.bytes.len().checked_sub(self.bytes_up_to(0));
        spare.map_or(0, |spare| spare.checked_div(self.stride).map_or(usize::MAX, |more| more + 1))
    }

    /// One element. Past the buffer's end it is zero, as in a robust context. Half floats and packed numbers are taken
    /// for integers, which is enough to tell them apart.
    pub fn value(&self, index: usize) -> Vec4 {
        let (end, mut value) = (self.bytes_up_to(index), Vec4::w());
        let Some(bytes) = self.bytes.get(end - self.width()..end).filter(|_| self.is_enabled) else { return value };
        for (component, bytes) in value.iter_mut().zip(bytes.chunks(self.width() / self.size)) {
            let (whole, range) = (little_endian(bytes), (1_u128 << (8 * bytes.len())) as f64);
            *component = match self.gl_type {
                gl::FLOAT => f32::from_bits(whole as u32),
                gl::DOUBLE => f64::from_bits(whole) as f32,
                gl::BYTE | gl::SHORT | gl::INT => {
                    let signed = (whole as f64 + range / 2.0) % range - range / 2.0;
                    (signed / if self.is_normalised { range / 2.0 - 1.0 } else { 1.0 }) as f32
                }
                _ => (whole as f64 / if self.is_normalised { range - 1.0 } else { 1.0 }) as f32,
            };
        }
        value
    }

    /// In the vertex array that is bound.
    fn install(&self, changes: &mut Changes) {
        let (buffer, offset) = (new_buffer(&self.bytes), std::ptr::without_provenance(self.offset));
        let (location, size, stride) = (self.location, self.size as GLint, self.stride as GLint);
        with_buffer(gl::ARRAY_BUFFER, buffer.id(), || unsafe {
            match self.is_integer {
                true => gl::VertexAttribIPointer(location, size, self.gl_type, stride, offset),
                false => {
                    gl::VertexAttribPointer(location, size, self.gl_type, self.is_normalised.into(), stride, offset)
                }
            }
            gl::VertexAttribDivisor(location, self.divisor);
            gl::EnableVertexAttribArray(location);
        });
        changes.keep(buffer);
    }
}

pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

impl Vertices {
    /// `contents` gives what a buffer holds.
    pub fn read(call: &Call, inputs: &[Input], contents: impl Fn(GLuint) -> Rc<[u8]>) -> Self {
        let (element_buffer, draw) = (bound_buffer(gl::ELEMENT_ARRAY_BUFFER), DrawCall::of(call));
        let restart = match is_enabled(gl::PRIMITIVE_RESTART_FIXED_INDEX) {
            true => Some(u32::MAX >> (32 - 8 * draw.index_size())),
            false => is_enabled(gl::PRIMITIVE_RESTART).then(|| bound(gl::PRIMITIVE_RESTART_INDEX)),
        };
        Self {
            call: draw,
            vertex_array: bound(gl::VERTEX_ARRAY_BINDING),
            element_buffer,
            indices: if let Argument::Bytes(own) = call.get("indices") {
                own[..].into()
            } else {
                contents(element_buffer)
            },
            restart: restart.map(|index| index as usize),
            arrays: inputs.iter().map(|input| Array::read(input, &contents)).collect(),
        }
    }

    /// Has draws read these, from a vertex array and buffers of our own.
    pub fn install(&self, changes: &mut Changes) {
        let (array, indices) = (VertexArray::generate(), new_buffer(&self.indices));
        let name = array.id();
        unsafe {
            let before = bound(gl::VERTEX_ARRAY_BINDING);
            gl::BindVertexArray(name);
            gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, indices.id());
            changes.keep((array, indices));
            changes.on_drop(move || gl::BindVertexArray(before));
        }
        self.arrays.iter().filter(|array| array.is_enabled).for_each(|array| array.install(changes));
    }

    pub fn array(&self, kind: Attribute) -> Option<&Array> {
        self.arrays.iter().find(|array| array.kind == Some(kind))
    }

    /// `GL_TRIANGLES`, `GL_LINES` or the like, for a strip or a fan too.
    pub fn primitive(&self) -> GLenum {
        match self.call.mode {
            gl::TRIANGLE_STRIP | gl::TRIANGLE_FAN => gl::TRIANGLES,
            gl::LINE_STRIP | gl::LINE_LOOP => gl::LINES,
            mode => mode,
        }
    }

    /// Each vertex's `gl_VertexID`, with indices, strips and fans written out.
    pub fn ids(&self) -> Vec<usize> {
        let mut ids = Vec::new();
        for &Range { start, count, base_vertex } in &self.call.ranges {
            let (count, size) = (count.min(MOST_VERTICES.saturating_sub(ids.len())), self.call.index_size());
            let index = |place: usize| match self.call.index_type {
                None => start.saturating_add(place),
                Some(_) => self
                    .indices
                    .get(start..)
                    .and_then(|rest| rest.get(place * size..(place + 1) * size))
                    .map_or(0, little_endian) as usize,
            };
            let fetched: Vec<usize> = (0..count).map(index).collect();
            for strip in fetched.split(|&id| self.call.index_type.is_some() && Some(id) == self.restart) {
                ids.extend(
                    assembled(self.call.mode, strip).iter().map(|id| id.saturating_add_signed(base_vertex as isize)),
                );
            }
        }
        ids
    }

    /// What an input is for each of `ids`, or for each instance if it has a divisor.
    pub fn values(&self, array: &Array) -> Vec<Vec4> {
        match array.divisor {
            0 => self.ids().into_iter().map(|id| array.value(id)).collect(),
            divisor => {
                let instances = (0..self.call.instances).take(MOST_VERTICES);
                instances
                    .map(|instance| array.value((instance / divisor) as usize + self.call.base_instance as usize))
                    .collect()
            }
        }
    }
}

fn assembled(mode: GLenum, ids: &[usize]) -> Vec<usize> {
    match mode {
        gl::TRIANGLES => ids[..ids.len() / 3 * 3].to_vec(),
        gl::TRIANGLE_STRIP => {
            let triangles = ids.array_windows().enumerate();
            triangles.flat_map(|(index, &[a, b, c])| if index % 2 == 0 { [a, b, c] } else { [b, a, c] }).collect()
        }
        gl::TRIANGLE_FAN => ids.array_windows().skip(1).flat_map(|&[b, c]| [ids[0], b, c]).collect(),
        gl::LINE_STRIP => ids.array_windows::<2>().flatten().copied().collect(),
        gl::LINE_LOOP => assembled(gl::LINE_STRIP, &[ids, &ids[..ids.len().min(1)]].concat()),
        _ => ids.to_vec(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_and_fans_are_written_out_with_their_winding() {
        assert_eq!(assembled(gl::TRIANGLE_STRIP, &[5, 6, 7, 8]), [5, 6, 7, 7, 6, 8]);
        assert_eq!(assembled(gl::TRIANGLE_FAN, &[5, 6, 7, 8]), [5, 6, 7, 5, 7, 8]);
        assert_eq!(assembled(gl::LINE_LOOP, &[5, 6, 7]), [5, 6, 6, 7, 7, 5]);
        assert!(assembled(gl::TRIANGLE_FAN, &[]).is_empty());
    }

    #[test]
    fn an_element_is_read_in_its_format_and_is_zero_past_the_end() {
        let bytes = Rc::from([9, 0x7f, 0x81, 0]);
        let array =
            Array { is_enabled: true, size: 2, gl_type: gl::BYTE, stride: 2, offset: 1, bytes, ..Array::default() };
        assert_eq!(array.value(0), Vec4::new(127.0, -127.0, 0.0, 1.0));
        assert_eq!(Array { is_normalised: true, ..array.clone() }.value(0), Vec4::new(1.0, -1.0, 0.0, 1.0));
        assert_eq!(array.value(1), Vec4::w());
    }
}
