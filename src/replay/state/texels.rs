//! A texture's images, read back as 8-bit colours.
#![allow(unsafe_code)]

use gl::types::{GLenum, GLint, GLuint};
use image::RgbaImage;

use crate::book::gl_objects::{Texture, pointer_to};
use crate::replay::bindings::{target_of_texture, with_texture};
use crate::replay::undo::with_plain_packing;
use crate::system::gl_query::answer;

pub fn face_targets(target: GLenum) -> std::ops::RangeInclusive<GLenum> {
    match target {
        gl::TEXTURE_CUBE_MAP => gl::TEXTURE_CUBE_MAP_POSITIVE_X..=gl::TEXTURE_CUBE_MAP_NEGATIVE_Z,
        _ => target..=target,
    }
}

/// The cube map for one of its faces, and any other target as it is.
pub fn whole_target(target: GLenum) -> GLenum {
    if face_targets(gl::TEXTURE_CUBE_MAP).contains(&target) { gl::TEXTURE_CUBE_MAP } else { target }
}

/// One face or six, with the layers of a 3D texture one below another, and depth as red. `None` if a face lacks this
/// level, or cannot be read.
pub fn read(texture: GLuint, level: GLint) -> Option<Vec<RgbaImage>> {
    let target = target_of_texture(texture).filter(|&target| target != gl::TEXTURE_BUFFER)?;
    let read_face = |face: GLenum| {
        let ask = |name: GLenum| answer(|out| unsafe { gl::GetTexLevelParameteriv(face, level, name, out) }) as u32;
        let mut image = RgbaImage::new(ask(gl::TEXTURE_WIDTH), ask(gl::TEXTURE_HEIGHT) * ask(gl::TEXTURE_DEPTH));
        let (format, number_type) = match ask(gl::TEXTURE_RED_TYPE) {
            _ if image.is_empty() || ask(gl::TEXTURE_SAMPLES) > 0 => return None,
            _ if ask(gl::TEXTURE_DEPTH_SIZE) > 0 => (gl::DEPTH_COMPONENT, gl::UNSIGNED_INT),
            gl::INT | gl::UNSIGNED_INT => (gl::RGBA_INTEGER, gl::UNSIGNED_BYTE),
            _ => (gl::RGBA, gl::UNSIGNED_BYTE),
        };
        // SAFETY: the image has four bytes for each texel, and rows are packed tightly.
        unsafe { gl::GetTexImage(face, level, format, number_type, image.as_mut_ptr().cast()) };
        if format == gl::DEPTH_COMPONENT {
            image.pixels_mut().for_each(|texel| texel.0 = [u32::from_ne_bytes(texel.0).to_be_bytes()[0], 0, 0, 255]);
        }
        Some(image)
    };
    with_texture(target, texture, || with_plain_packing(|| face_targets(target).map(read_face).collect()))
}

/// A complete texture of one bright colour.
pub fn bright_texture(target: GLenum) -> Texture {
    let (texture, texel, format) = (Texture::generate(), [230_u8, 180, 130, 255], gl::RGBA8 as GLint);
    let (layout, kind, texel) = (gl::RGBA, gl::UNSIGNED_BYTE, pointer_to(&texel));
    // SAFETY: with plain packing, GL reads the one texel.
    let upload = |face: GLenum| unsafe {
        match target {
            gl::TEXTURE_1D => gl::TexImage1D(face, 0, format, 1, 0, layout, kind, texel),
            gl::TEXTURE_3D | gl::TEXTURE_2D_ARRAY => gl::TexImage3D(face, 0, format, 1, 1, 1, 0, layout, kind, texel),
            _ => gl::TexImage2D(face, 0, format, 1, 1, 0, layout, kind, texel),
        }
    };
    with_texture(target, texture.id(), || with_plain_packing(|| face_targets(target).for_each(upload)));
    texture
}
