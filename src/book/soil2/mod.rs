//! What the book's image library, SOIL2, does to a cube map, with the same rounding.
#![allow(unsafe_code)]

pub mod jpeg;
pub mod mipmap;

use gl::types::{GLint, GLuint};
use image::RgbImage;

use super::gl_objects::{Texture, pointer_to};

/// In the order of GL's targets: +X, -X, +Y, -Y, +Z, -Z.
pub const FACE_NAMES: [&str; 6] = ["xp", "xn", "yp", "yn", "zp", "zn"];

/// `SOIL_load_OGL_cubemap`, with mipmaps.
pub fn load_ogl_cubemap(faces: Vec<RgbImage>) -> Texture {
    let (texture, side) = (Texture::generate(), mipmap::common_side(&faces));
    for (face, image) in faces.into_iter().enumerate() {
        upload_face(&texture, face, &mipmap::levels(mipmap::grow(image, side)));
    }
    texture
}

pub fn upload_face(texture: &Texture, face: usize, levels: &[RgbImage]) {
    let target = gl::TEXTURE_CUBE_MAP_POSITIVE_X + face as GLuint;
    unsafe {
        gl::BindTexture(gl::TEXTURE_CUBE_MAP, texture.id());
        // The filter comes first. Mesa otherwise allocates once without mipmaps, and again with them.
        gl::TexParameteri(gl::TEXTURE_CUBE_MAP, gl::TEXTURE_MAG_FILTER, gl::LINEAR as GLint);
        gl::TexParameteri(gl::TEXTURE_CUBE_MAP, gl::TEXTURE_MIN_FILTER, gl::LINEAR_MIPMAP_LINEAR as GLint);
        for axis in [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T, gl::TEXTURE_WRAP_R] {
            gl::TexParameteri(gl::TEXTURE_CUBE_MAP, axis, gl::CLAMP_TO_EDGE as GLint);
        }
        // Rows are not padded, so GL reads width x height x 3 bytes: just what each image holds.
        gl::PixelStorei(gl::UNPACK_ALIGNMENT, 1);
        for (level, image) in (0..).zip(levels) {
            let (width, height, texels) = (image.width() as GLint, image.height() as GLint, pointer_to(image));
            gl::TexImage2D(target, level, gl::RGB8 as GLint, width, height, 0, gl::RGB, gl::UNSIGNED_BYTE, texels);
        }
    }
}
