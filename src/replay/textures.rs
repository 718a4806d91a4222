//! What a sampler reads: the texture's images, and how they are filtered.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use gl::types::{GLenum, GLint, GLuint};
use image::{RgbImage, RgbaImage};

use super::samplers::Sampler;
use crate::book::gl_objects::{Texture, pointer_to};
use crate::book::utils::TEXTURE_MAX_ANISOTROPY;
use crate::system::gl_query::{answer, integer};

/// A sampler object overrides these.
const FILTERING: [GLenum; 9] = [
    gl::TEXTURE_MIN_FILTER,
    gl::TEXTURE_MAG_FILTER,
    gl::TEXTURE_WRAP_S,
    gl::TEXTURE_WRAP_T,
    gl::TEXTURE_WRAP_R,
    gl::TEXTURE_LOD_BIAS,
    gl::TEXTURE_MIN_LOD,
    gl::TEXTURE_MAX_LOD,
    TEXTURE_MAX_ANISOTROPY,
];
const OF_THE_TEXTURE: [GLenum; 5] = [
    gl::TEXTURE_BASE_LEVEL,
    gl::TEXTURE_MAX_LEVEL,
    gl::TEXTURE_SWIZZLE_R,
    gl::TEXTURE_SWIZZLE_G,
    gl::TEXTURE_SWIZZLE_B,
];

pub type Sampling = BTreeMap<GLenum, f32>;

/// The targets that we know, each with the name by which GL tells what is bound to it.
pub const TARGETS: [(GLenum, GLenum); 5] = [
    (gl::TEXTURE_1D, gl::TEXTURE_BINDING_1D),
    (gl::TEXTURE_2D, gl::TEXTURE_BINDING_2D),
    (gl::TEXTURE_3D, gl::TEXTURE_BINDING_3D),
    (gl::TEXTURE_2D_ARRAY, gl::TEXTURE_BINDING_2D_ARRAY),
    (gl::TEXTURE_CUBE_MAP, gl::TEXTURE_BINDING_CUBE_MAP),
];

/// A `sampler2D` or a `samplerCube`, with its texels.
#[derive(Clone)]
pub struct Binding {
    pub sampler: Sampler,
    pub images: Rc<Images>,
}

#[derive(Clone, Default)]
pub struct Images {
    /// One face or six, each with its levels from 0. A face that was never loaded has none.
    pub faces: Vec<Vec<RgbaImage>>,
    pub is_srgb: bool,
    bases: OnceCell<Option<Vec<RgbImage>>>,
}

impl PartialEq for Images {
    fn eq(&self, other: &Self) -> bool {
        (&self.faces, self.is_srgb) == (&other.faces, other.is_srgb)
    }
}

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

/// The texture of this kind on the active unit, or 0.
pub fn bound(target: GLenum) -> GLuint {
    TARGETS.iter().find(|known| known.0 == target).map_or(0, |&(_, binding)| integer(binding) as GLuint)
}

/// Runs `read` with rows packed tightly into our own memory, and leaves the program's choices as they were.
pub fn with_plain_packing<T>(read: impl FnOnce() -> T) -> T {
    let plain = [(gl::PACK_ALIGNMENT, 1), (gl::PACK_ROW_LENGTH, 0), (gl::PACK_SKIP_ROWS, 0), (gl::PACK_SKIP_PIXELS, 0)];
    let before = (plain.map(|(name, _)| (name, integer(name))), integer(gl::PIXEL_PACK_BUFFER_BINDING));
    let set = |(values, buffer): ([(GLenum, GLint); 4], GLint)| unsafe {
        gl::BindBuffer(gl::PIXEL_PACK_BUFFER, buffer as GLuint);
        for (name, value) in values {
            gl::PixelStorei(name, value);
        }
    };
    set((plain, 0));
    let result = read();
    set(before);
    result
}

impl Images {
    /// Of the texture on the active unit.
    pub fn read(target: GLenum) -> Self {
        let ask = |face: GLenum, level: GLint, name: GLenum| {
            answer(|out| unsafe { gl::GetTexLevelParameteriv(face, level, name, out) }) as u32
        };
        let level = |face: GLenum, level: GLint| {
            let mut image = RgbaImage::new(ask(face, level, gl::TEXTURE_WIDTH), ask(face, level, gl::TEXTURE_HEIGHT));
            if image.is_empty() {
                return None;
            }
            unsafe { gl::GetTexImage(face, level, gl::RGBA, gl::UNSIGNED_BYTE, image.as_mut_ptr().cast()) };
            Some(image)
        };
        let levels = |face: GLenum| (0..15).map_while(|index| level(face, index)).collect();
        let format = ask(*face_targets(target).start(), 0, gl::TEXTURE_INTERNAL_FORMAT);
        Self {
            faces: with_plain_packing(|| face_targets(target).map(levels).collect()),
            is_srgb: matches!(format, gl::SRGB | gl::SRGB8 | gl::SRGB_ALPHA | gl::SRGB8_ALPHA8),
            bases: OnceCell::new(),
        }
    }

    /// Level 0 of each face, if they all have one.
    pub fn bases(&self) -> Option<&[RgbImage]> {
        self.bases
            .get_or_init(|| self.faces.iter().map(|levels| levels.first().map(without_alpha)).collect())
            .as_deref()
    }

    pub fn upload(&self, target: GLenum) -> Texture {
        let texture = Texture::generate();
        let format = if self.is_srgb { gl::SRGB8_ALPHA8 } else { gl::RGBA8 } as GLint;
        unsafe { gl::BindTexture(target, texture.id()) };
        for (face, levels) in face_targets(target).zip(&self.faces) {
            for (level, image) in (0..).zip(levels) {
                let (width, height, texels) = (image.width() as GLint, image.height() as GLint, pointer_to(image));
                unsafe { gl::TexImage2D(face, level, format, width, height, 0, gl::RGBA, gl::UNSIGNED_BYTE, texels) };
            }
        }
        texture
    }
}

/// `ConvertBuffer` takes several times as long.
fn without_alpha(image: &RgbaImage) -> RgbImage {
    let mut opaque = RgbImage::new(image.width(), image.height());
    for (to, from) in opaque.as_chunks_mut::<3>().0.iter_mut().zip(image.as_chunks::<4>().0) {
        to.copy_from_slice(&from[..3]);
    }
    opaque
}

/// That in effect on the active unit.
pub fn read_sampling(target: GLenum) -> Sampling {
    let sampler = integer(gl::SAMPLER_BINDING) as GLuint;
    let value = |name: GLenum| {
        // What anisotropy is on a driver that has none.
        let mut value = 1.0;
        if sampler != 0 && FILTERING.contains(&name) {
            unsafe { gl::GetSamplerParameterfv(sampler, name, &mut value) };
        } else {
            unsafe { gl::GetTexParameterfv(target, name, &mut value) };
        }
        (name, value)
    };
    FILTERING.into_iter().chain(OF_THE_TEXTURE).map(value).collect()
}
