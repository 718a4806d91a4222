//! Something that is changed just before one draw of a recording, to see whether the picture depends on it.
#![allow(unsafe_code)]

use std::any::Any;

use gl::types::{GLenum, GLint, GLuint};

use super::samplers::on_unit;
use super::textures::face_targets;
use super::uniforms::{self, Uniform};
use crate::book::gl_objects::{Texture, pointer_to};
use crate::system::gl_query::integer;

#[derive(Clone)]
pub enum Change {
    /// All of the draw's uniforms.
    Uniforms(Vec<Uniform>),
    /// The disabled attribute at this location is no longer zero.
    Attribute(GLuint),
    /// A complete texture of one bright colour takes the place of the one there.
    Texture { unit: GLuint, target: GLenum },
}

impl Change {
    /// What it gives must outlive the draw.
    pub fn make(&self) -> Box<dyn Any> {
        match *self {
            Self::Uniforms(ref values) => {
                let program = integer(gl::CURRENT_PROGRAM) as GLuint;
                Box::new(uniforms::write(program, &uniforms::list(program), values))
            }
            Self::Attribute(location) => {
                unsafe { gl::VertexAttrib4f(location, 0.4, 0.6, 0.7, 1.0) };
                Box::new(())
            }
            Self::Texture { unit, target } => Box::new(on_unit(unit, || bright_texture(target))),
        }
    }
}

fn bright_texture(target: GLenum) -> Texture {
    let (texture, texel, format) = (Texture::generate(), [230_u8, 180, 130, 255], gl::RGBA8 as GLint);
    let (layout, kind, texel) = (gl::RGBA, gl::UNSIGNED_BYTE, pointer_to(&texel));
    // SAFETY: with nothing skipped, GL reads the one texel.
    unsafe {
        gl::BindBuffer(gl::PIXEL_UNPACK_BUFFER, 0);
        for skipped in [gl::UNPACK_SKIP_PIXELS, gl::UNPACK_SKIP_ROWS, gl::UNPACK_SKIP_IMAGES] {
            gl::PixelStorei(skipped, 0);
        }
        gl::BindTexture(target, texture.id());
        for face in face_targets(target) {
            match target {
                gl::TEXTURE_1D => gl::TexImage1D(face, 0, format, 1, 0, layout, kind, texel),
                gl::TEXTURE_3D | gl::TEXTURE_2D_ARRAY => {
                    gl::TexImage3D(face, 0, format, 1, 1, 1, 0, layout, kind, texel)
                }
                _ => gl::TexImage2D(face, 0, format, 1, 1, 0, layout, kind, texel),
            }
        }
    }
    texture
}
