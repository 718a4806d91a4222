//! Binds objects for a moment, and leaves the program's own bindings as they were.
#![allow(unsafe_code)]

use gl::types::{GLenum, GLuint};

use crate::book::gl_objects::{Buffer, pointer_to, size_of_data};
use crate::system::gl_query::{answer, check_errors, integer};

/// Each kind of texture, with the name by which GL tells what is bound to it.
pub const TEXTURE_TARGETS: [(GLenum, GLenum); 11] = [
    (gl::TEXTURE_2D, gl::TEXTURE_BINDING_2D),
    (gl::TEXTURE_CUBE_MAP, gl::TEXTURE_BINDING_CUBE_MAP),
    (gl::TEXTURE_1D, gl::TEXTURE_BINDING_1D),
    (gl::TEXTURE_3D, gl::TEXTURE_BINDING_3D),
    (gl::TEXTURE_1D_ARRAY, gl::TEXTURE_BINDING_1D_ARRAY),
    (gl::TEXTURE_2D_ARRAY, gl::TEXTURE_BINDING_2D_ARRAY),
    (gl::TEXTURE_CUBE_MAP_ARRAY, gl::TEXTURE_BINDING_CUBE_MAP_ARRAY),
    (gl::TEXTURE_RECTANGLE, gl::TEXTURE_BINDING_RECTANGLE),
    (gl::TEXTURE_2D_MULTISAMPLE, gl::TEXTURE_BINDING_2D_MULTISAMPLE),
    (gl::TEXTURE_2D_MULTISAMPLE_ARRAY, gl::TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY),
    (gl::TEXTURE_BUFFER, gl::TEXTURE_BINDING_BUFFER),
];

pub fn bound(binding: GLenum) -> GLuint {
    integer(binding) as GLuint
}

/// The texture of this kind on the active unit, or 0.
pub fn bound_texture(target: GLenum) -> GLuint {
    TEXTURE_TARGETS.iter().find(|known| known.0 == target).map_or(0, |&(_, binding)| bound(binding))
}

/// The buffer that is bound to a target, or 0.
pub fn bound_buffer(target: GLenum) -> GLuint {
    bound(match target {
        gl::ARRAY_BUFFER => gl::ARRAY_BUFFER_BINDING,
        gl::ELEMENT_ARRAY_BUFFER => gl::ELEMENT_ARRAY_BUFFER_BINDING,
        gl::PIXEL_PACK_BUFFER => gl::PIXEL_PACK_BUFFER_BINDING,
        gl::PIXEL_UNPACK_BUFFER => gl::PIXEL_UNPACK_BUFFER_BINDING,
        gl::DRAW_INDIRECT_BUFFER => gl::DRAW_INDIRECT_BUFFER_BINDING,
        gl::DISPATCH_INDIRECT_BUFFER => gl::DISPATCH_INDIRECT_BUFFER_BINDING,
        gl::COPY_READ_BUFFER | gl::COPY_WRITE_BUFFER | gl::TEXTURE_BUFFER => target,
        _ => match range_names(target) {
            Some([binding, ..]) => binding,
            None => return 0,
        },
    })
}

/// For a target with numbered binding points: the names of its buffer, start and size.
fn range_names(target: GLenum) -> Option<[GLenum; 3]> {
    Some(match target {
        gl::UNIFORM_BUFFER => [gl::UNIFORM_BUFFER_BINDING, gl::UNIFORM_BUFFER_START, gl::UNIFORM_BUFFER_SIZE],
        gl::SHADER_STORAGE_BUFFER => {
            [gl::SHADER_STORAGE_BUFFER_BINDING, gl::SHADER_STORAGE_BUFFER_START, gl::SHADER_STORAGE_BUFFER_SIZE]
        }
        gl::ATOMIC_COUNTER_BUFFER => {
            [gl::ATOMIC_COUNTER_BUFFER_BINDING, gl::ATOMIC_COUNTER_BUFFER_START, gl::ATOMIC_COUNTER_BUFFER_SIZE]
        }
        gl::TRANSFORM_FEEDBACK_BUFFER => [
            gl::TRANSFORM_FEEDBACK_BUFFER_BINDING,
            gl::TRANSFORM_FEEDBACK_BUFFER_START,
            gl::TRANSFORM_FEEDBACK_BUFFER_SIZE,
        ],
        _ => return None,
    })
}

/// The buffer at a numbered binding point, and the start and size of its range. A size of 0 is all of it.
pub fn bound_range(target: GLenum, index: GLuint) -> (GLuint, usize, usize) {
    let ask = |name: GLenum| answer(|out| unsafe { gl::GetIntegeri_v(name, index, out) }) as usize;
    let [buffer, start, size] = range_names(target).map_or([0; 3], |names| names.map(ask));
    (buffer as GLuint, start, size)
}

fn with_binding<T>(before: GLuint, wanted: GLuint, bind: impl Fn(GLuint), act: impl FnOnce() -> T) -> T {
    bind(wanted);
    let result = act();
    bind(before);
    result
}

pub fn on_unit<T>(unit: GLuint, act: impl FnOnce() -> T) -> T {
    with_binding(bound(gl::ACTIVE_TEXTURE), gl::TEXTURE0.wrapping_add(unit), |it| unsafe { gl::ActiveTexture(it) }, act)
}

pub fn with_texture<T>(target: GLenum, texture: GLuint, act: impl FnOnce() -> T) -> T {
    with_binding(bound_texture(target), texture, |it| unsafe { gl::BindTexture(target, it) }, act)
}

pub fn with_buffer<T>(target: GLenum, buffer: GLuint, act: impl FnOnce() -> T) -> T {
    with_binding(bound_buffer(target), buffer, |it| unsafe { gl::BindBuffer(target, it) }, act)
}

pub fn with_vertex_array<T>(array: GLuint, act: impl FnOnce() -> T) -> T {
    with_binding(bound(gl::VERTEX_ARRAY_BINDING), array, |it| unsafe { gl::BindVertexArray(it) }, act)
}

pub fn with_renderbuffer<T>(renderbuffer: GLuint, act: impl FnOnce() -> T) -> T {
    let bind = |it| unsafe { gl::BindRenderbuffer(gl::RENDERBUFFER, it) };
    with_binding(bound(gl::RENDERBUFFER_BINDING), renderbuffer, bind, act)
}

pub fn with_framebuffers<T>(read: GLuint, drawn: GLuint, act: impl FnOnce() -> T) -> T {
    let bind_read = |it| unsafe { gl::BindFramebuffer(gl::READ_FRAMEBUFFER, it) };
    let bind_drawn = |it| unsafe { gl::BindFramebuffer(gl::DRAW_FRAMEBUFFER, it) };
    let with_drawn = || with_binding(bound(gl::DRAW_FRAMEBUFFER_BINDING), drawn, bind_drawn, act);
    with_binding(bound(gl::READ_FRAMEBUFFER_BINDING), read, bind_read, with_drawn)
}

/// The kind of a texture, which is the only target that GL lets it be bound to.
pub fn target_of_texture(texture: GLuint) -> Option<GLenum> {
    let accepts = |&target: &GLenum| with_texture(target, texture, || bound_texture(target) == texture);
    let is_texture = unsafe { gl::IsTexture(texture) } == gl::TRUE;
    let target = TEXTURE_TARGETS.iter().map(|known| known.0).filter(|_| is_texture).find(accepts);
    let _ = check_errors("");
    target
}

pub fn read_buffer(buffer: GLuint) -> Vec<u8> {
    if buffer == 0 {
        return Vec::new();
    }
    with_buffer(gl::COPY_READ_BUFFER, buffer, || unsafe {
        let size = answer(|out| gl::GetBufferParameteriv(gl::COPY_READ_BUFFER, gl::BUFFER_SIZE, out));
        let mut bytes = vec![0_u8; size.max(0) as usize];
        gl::GetBufferSubData(gl::COPY_READ_BUFFER, 0, size_of_data(&bytes), bytes.as_mut_ptr().cast());
        bytes
    })
}

/// GL checks that the bytes fit.
pub fn write_buffer(buffer: GLuint, offset: isize, bytes: &[u8]) {
    with_buffer(gl::COPY_READ_BUFFER, buffer, || unsafe {
        gl::BufferSubData(gl::COPY_READ_BUFFER, offset, size_of_data(bytes), pointer_to(bytes));
    });
}

pub fn fill_buffer(buffer: GLuint, bytes: &[u8]) {
    with_buffer(gl::COPY_READ_BUFFER, buffer, || unsafe {
        gl::BufferData(gl::COPY_READ_BUFFER, size_of_data(bytes), pointer_to(bytes), gl::STREAM_DRAW);
    });
}

pub fn new_buffer(bytes: &[u8]) -> Buffer {
    let buffer = Buffer::generate();
    fill_buffer(buffer.id(), bytes);
    buffer
}
