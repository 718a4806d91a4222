//! GL object names that delete themselves. Their owners are dropped before the context is.
#![allow(unsafe_code)]

use std::ffi::c_void;

use gl::types::{GLsizei, GLsizeiptr, GLuint};

macro_rules! generated_name {
    ($name:ident, $generate:ident, $delete:ident) => {
        /// The default one is 0, which names nothing.
        #[derive(Default)]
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
                if self.0 != 0 {
                    unsafe { gl::$delete(1, &self.0) }
                }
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

pub struct Program(GLuint);

impl Program {
    pub fn create() -> Self {
        Self(unsafe { gl::CreateProgram() })
    }

    pub fn id(&self) -> GLuint {
        self.0
    }

    /// Attaches a shader, which GL then frees along with the program.
    pub fn adopt(&self, shader: GLuint) {
        unsafe {
            gl::AttachShader(self.0, shader);
            gl::DeleteShader(shader);
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        unsafe { gl::DeleteProgram(self.0) }
    }
}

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
