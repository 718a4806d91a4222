//! GL object names that delete themselves. Their owners are dropped before the context is.
#![allow(unsafe_code)]

use std::ffi::c_void;

use anyhow::{Result, bail};
use gl::types::{GLenum, GLint, GLsizei, GLsizeiptr, GLuint};

macro_rules! generated_name {
    ($name:ident, $generate:ident, $delete:ident) => {
        pub struct $name(GLuint);

        impl $name {
            pub fn generate() -> Self {
                let mut id = 0;
                unsafe { gl::$generate(1, &mut id) };
                Self(id)
            }

            pub fn id(&self) -> GLuint {
                self.0
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                unsafe { gl::$delete(1, &self.0) }
            }
        }
    };
}

generated_name!(Buffer, GenBuffers, DeleteBuffers);
generated_name!(Framebuffer, GenFramebuffers, DeleteFramebuffers);
generated_name!(Renderbuffer, GenRenderbuffers, DeleteRenderbuffers);
generated_name!(Sampler, GenSamplers, DeleteSamplers);
generated_name!(Texture, GenTextures, DeleteTextures);
generated_name!(VertexArray, GenVertexArrays, DeleteVertexArrays);

/// The `size` argument of `glBufferData`.
pub fn size_of_data<T>(data: &[T]) -> GLsizeiptr {
    size_of_val(data) as GLsizeiptr
}

/// The `data` argument of `glBufferData`.
pub fn pointer_to<T>(data: &[T]) -> *const c_void {
    data.as_ptr().cast()
}

/// The `count` argument of a draw call.
pub fn count_of<T>(data: &[T]) -> GLsizei {
    data.len() as GLsizei
}

pub fn integer(name: GLenum) -> GLint {
    let mut value = 0;
    unsafe { gl::GetIntegerv(name, &mut value) };
    value
}

/// False where the current context is the 4.1 that serves when the book's version is refused.
pub fn has_gl_4_3() -> bool {
    (integer(gl::MAJOR_VERSION), integer(gl::MINOR_VERSION)) >= (4, 3)
}

/// Fails if any GL call has failed since the last check.
pub fn check_errors(doing: &str) -> Result<()> {
    let code = unsafe { gl::GetError() };
    // A driver may hold one flag for each kind of error.
    for _ in 0..8 {
        if unsafe { gl::GetError() } == gl::NO_ERROR {
            break;
        }
    }
    match code {
        gl::NO_ERROR => Ok(()),
        gl::OUT_OF_MEMORY => {
            bail!("the OpenGL driver ran out of memory while {doing}; try a smaller sky, model or --size")
        }
        _ => bail!("OpenGL reported error {code:#06x} while {doing}"),
    }
}
