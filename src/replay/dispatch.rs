//! Makes a recorded call on the current context, safely whatever the recording holds.
//!
//! GL takes a pointer for an offset if a buffer is bound, and for an address if none is. So recorded data reaches
//! the driver through a buffer of ours, whose bounds the driver checks, and an offset with no buffer never does.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::HashMap;
use std::ptr::null;

use gl::types::{GLenum, GLint, GLuint};

use super::functions::{self, Arguments};
use crate::book::gl_objects::{Buffer, pointer_to, size_of_data};
use crate::record::recording::call::{Argument, Call};
use crate::system::gl_query::{answer, integer};

#[derive(Default)]
pub struct Made {
    pub result: i64,
    /// What `glGenBuffers` and its like gave.
    pub new_names: Vec<u32>,
}

#[derive(Default)]
pub struct Dispatcher {
    /// Stand-ins for arrays in the program's own memory, by target and attribute.
    staged: RefCell<HashMap<(GLenum, u32), Buffer>>,
}

/// Which argument of a function is an offset into a buffer, and that buffer's target and binding.
fn offset_argument(name: &str, count: usize) -> Option<(usize, GLenum, GLenum)> {
    let last = count.checked_sub(1)?;
    if name.ends_with("Indirect") {
        Some((1 + usize::from(name.contains("Elements")), gl::DRAW_INDIRECT_BUFFER, gl::DRAW_INDIRECT_BUFFER_BINDING))
    } else if name.contains("Elements") {
        Some((if name.contains("Range") { 5 } else { 3 }, gl::ELEMENT_ARRAY_BUFFER, gl::ELEMENT_ARRAY_BUFFER_BINDING))
    } else if name.ends_with("Pointer") {
        Some((last, gl::ARRAY_BUFFER, gl::ARRAY_BUFFER_BINDING))
    } else if name.contains("Image") && name.ends_with('D') && !name.starts_with("Copy") {
        let place =
            match (name.starts_with("Compressed"), name.contains("Sub"), name.contains("1D"), name.contains("3D")) {
                (true, is_part, ..) => 7 + usize::from(is_part),
                (_, is_part, true, _) => 7 - usize::from(is_part),
                (_, is_part, _, true) => 9 + usize::from(is_part),
                _ => 8,
            };
        Some((place, gl::PIXEL_UNPACK_BUFFER, gl::PIXEL_UNPACK_BUFFER_BINDING))
    } else {
        None
    }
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
    /// `None` if it is not a call that we can make.
    pub fn make(&self, call: &Call) -> Option<Made> {
        let name = call.name().strip_prefix("gl")?.trim_end_matches("ARB").trim_end_matches("EXT");
        let mut arguments = call.arguments.clone();
        if let Some(made) = make_with_data(name, &arguments) {
            return made.then(Made::default);
        }
        let mut staged_at = None;
        if let Some((place, target, binding)) = offset_argument(name, arguments.len()).filter(|it| integer(it.2) == 0) {
            match arguments.get(place) {
                Some(Argument::Bytes(bytes)) if target != gl::DRAW_INDIRECT_BUFFER => {
                    self.stage(target, if target == gl::ARRAY_BUFFER { arguments[0].int() } else { 0 }, bytes);
                    (arguments[place], staged_at) = (Argument::Null, Some(target));
                    if integer(binding) == 0 {
                        return Some(Made::default());
                    }
                }
                // An attribute's address is read only by a draw.
                _ if target == gl::ARRAY_BUFFER => {}
                Some(Argument::Null) if target == gl::PIXEL_UNPACK_BUFFER => {}
                _ => return Some(Made::default()),
            }
        }
        let is_indexed_indirectly = name.ends_with("ElementsIndirect");
        if is_indexed_indirectly && integer(gl::ELEMENT_ARRAY_BUFFER_BINDING) == 0 {
            return Some(Made::default());
        }
        let unsourced = if call.is_draw() { attributes_with_no_buffer() } else { Vec::new() };
        let mut arguments = Arguments::new(&arguments);
        // SAFETY: each offset now has its buffer, and the attributes that have none are off.
        let result = unsafe {
            unsourced.iter().for_each(|&location| gl::DisableVertexAttribArray(location));
            let result = functions::call(name, &mut arguments);
            unsourced.iter().for_each(|&location| gl::EnableVertexAttribArray(location));
            staged_at.inspect(|&target| gl::BindBuffer(target, 0));
            result
        };
        Some(Made { result: result?, new_names: arguments.new_names })
    }

    fn stage(&self, target: GLenum, attribute: u32, bytes: &[u8]) {
        let mut staged = self.staged.borrow_mut();
        unsafe {
            gl::BindBuffer(target, staged.entry((target, attribute)).or_insert_with(Buffer::generate).id());
            gl::BufferData(target, size_of_data(bytes), pointer_to(bytes), gl::STREAM_DRAW);
        }
    }
}

/// The few functions that must read our own memory. `Some(false)` if the call claims more than was recorded.
fn make_with_data(name: &str, arguments: &[Argument]) -> Option<bool> {
    let number = |place: usize| arguments.get(place).map_or(0.0, Argument::number);
    let (object, last) = (number(0) as GLuint, number(3) as GLenum);
    if name == "ShaderSource" {
        // The recorded texts are already cut to their lengths.
        let texts = arguments.get(2).map_or(&[][..], Argument::items).iter();
        let text: Vec<u8> = texts.flat_map(Argument::bytes).copied().collect();
        unsafe { gl::ShaderSource(object, 1, &text.as_ptr().cast(), &GLint::try_from(text.len()).ok()?) };
        return Some(true);
    }
    let is_named = name.starts_with("Named");
    let action = name.trim_start_matches("Named").strip_prefix("Buffer")?;
    let size_at = usize::from(action == "SubData") + 1;
    let size = number(size_at) as isize;
    let data = match arguments.get(size_at + 1) {
        Some(Argument::Bytes(bytes)) if size <= size_of_data(bytes) => pointer_to(bytes),
        Some(Argument::Null) if action != "SubData" => null(),
        _ => return Some(false),
    };
    // SAFETY: `data` is null, or holds `size` bytes.
    unsafe {
        match (action, is_named) {
            ("Data", false) => gl::BufferData(object, size, data, last),
            ("SubData", false) => gl::BufferSubData(object, number(1) as isize, size, data),
            ("Storage", false) if gl::BufferStorage::is_loaded() => gl::BufferStorage(object, size, data, last),
            _ if !is_named || !gl::NamedBufferData::is_loaded() => return Some(false),
            ("Data", _) => gl::NamedBufferData(object, size, data, last),
            ("SubData", _) => gl::NamedBufferSubData(object, number(1) as isize, size, data),
            ("Storage", _) => gl::NamedBufferStorage(object, size, data, last),
            _ => return Some(false),
        }
    }
    Some(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_function_that_takes_an_offset_is_known_by_its_place() {
        for (name, count, place) in [
            ("TexImage1D", 8, 7),
            ("TexSubImage1D", 7, 6),
            ("TexImage2D", 9, 8),
            ("TextureSubImage2D", 9, 8),
            ("TexImage3D", 10, 9),
            ("TexSubImage3D", 11, 10),
            ("CompressedTexImage2D", 8, 7),
            ("CompressedTexSubImage2D", 9, 8),
            ("DrawElementsInstanced", 5, 3),
            ("DrawRangeElementsBaseVertex", 7, 5),
            ("MultiDrawElementsIndirect", 5, 2),
            ("DrawArraysIndirect", 2, 1),
            ("VertexAttribIPointer", 5, 4),
        ] {
            assert_eq!(offset_argument(name, count).map(|found| found.0), Some(place), "{name}");
        }
        assert!(
            ["TexImage2DMultisample", "CopyTexImage2D", "BindImageTexture"]
                .iter()
                .all(|name| offset_argument(name, 8).is_none())
        );
    }
}
