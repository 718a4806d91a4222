//! What each of a draw's samplers finds on its unit, whatever its type: sizes and filters, but no texels.
#![allow(unsafe_code)]

use gl::types::{GLenum, GLint, GLuint};

use super::textures::{self, Sampling};
use super::uniforms::{Place, Uniform};
use crate::system::gl_query::{answer, integer};

/// GL promises a fragment shader this many.
const UNITS: GLuint = 16;

#[derive(Clone, PartialEq)]
pub struct Sampler {
    pub name: String,
    pub location: GLint,
    pub gl_type: GLenum,
    pub target: GLenum,
    pub unit: GLuint,
    /// 0 if none is bound there.
    pub texture: GLuint,
    /// The sampler object that overrides the texture's filtering, or 0.
    pub object: GLuint,
    /// Other units that hold a texture of this kind which no sampler of the draw reads.
    pub idle_units: Vec<GLuint>,
    /// For one face or six, the width and height of each level from 0.
    pub sizes: Vec<Vec<(u32, u32)>>,
    pub sampling: Sampling,
}

/// The kind of texture that a uniform of this type reads, if it is a sampler that we know.
pub fn target_of(gl_type: GLenum) -> Option<GLenum> {
    Some(match gl_type {
        gl::SAMPLER_1D => gl::TEXTURE_1D,
        gl::SAMPLER_2D | gl::SAMPLER_2D_SHADOW | gl::INT_SAMPLER_2D | gl::UNSIGNED_INT_SAMPLER_2D => gl::TEXTURE_2D,
        gl::SAMPLER_3D => gl::TEXTURE_3D,
        gl::SAMPLER_2D_ARRAY | gl::SAMPLER_2D_ARRAY_SHADOW => gl::TEXTURE_2D_ARRAY,
        gl::SAMPLER_CUBE | gl::SAMPLER_CUBE_SHADOW => gl::TEXTURE_CUBE_MAP,
        _ => return None,
    })
}

/// Runs `ask` with this unit active, and leaves the program's own choice as it was.
pub fn on_unit<T>(unit: GLuint, ask: impl FnOnce() -> T) -> T {
    let active = integer(gl::ACTIVE_TEXTURE) as GLenum;
    unsafe { gl::ActiveTexture(gl::TEXTURE0.wrapping_add(unit)) };
    let result = ask();
    unsafe { gl::ActiveTexture(active) };
    result
}

fn level_sizes(face: GLenum) -> Vec<(u32, u32)> {
    let ask =
        |level: GLint, name: GLenum| answer(|out| unsafe { gl::GetTexLevelParameteriv(face, level, name, out) }) as u32;
    (0..15)
        .map(|level| (ask(level, gl::TEXTURE_WIDTH), ask(level, gl::TEXTURE_HEIGHT)))
        .take_while(|size| size.0 > 0)
        .collect()
}

/// Those among the `uniforms` of `program`.
pub fn read(program: GLuint, uniforms: &[Uniform]) -> Vec<Sampler> {
    let reading = |uniform: &'_ Uniform| {
        let Place::Location(location) = uniform.place else { return None };
        let target = target_of(uniform.gl_type)?;
        Some((location, target, answer(|out| unsafe { gl::GetUniformiv(program, location, out) }) as GLuint))
    };
    let read: Vec<(GLenum, GLuint)> =
        uniforms.iter().filter_map(reading).map(|(_, target, unit)| (target, unit)).collect();
    let describe = |uniform: &Uniform| {
        let (location, target, unit) = reading(uniform)?;
        let is_idle =
            |&unit: &GLuint| !read.contains(&(target, unit)) && on_unit(unit, || textures::bound(target)) != 0;
        let idle_units = (0..UNITS).filter(is_idle).collect();
        Some(on_unit(unit, || Sampler {
            name: uniform.name.clone(),
            location,
            gl_type: uniform.gl_type,
            target,
            unit,
            texture: textures::bound(target),
            object: integer(gl::SAMPLER_BINDING) as GLuint,
            idle_units,
            sizes: textures::face_targets(target).map(level_sizes).collect(),
            sampling: textures::read_sampling(target),
        }))
    };
    uniforms.iter().filter_map(describe).collect()
}

impl Sampler {
    pub fn min_filter(&self) -> GLenum {
        self.sampling[&gl::TEXTURE_MIN_FILTER] as GLenum
    }

    pub fn uses_mipmaps(&self) -> bool {
        !matches!(self.min_filter(), gl::NEAREST | gl::LINEAR)
    }

    pub fn has_mipmaps(&self) -> bool {
        let wanted =
            |(width, height): (u32, u32)| width.max(height).ilog2().min(self.sampling[&gl::TEXTURE_MAX_LEVEL] as u32);
        self.sizes.iter().all(|levels| levels.first().is_some_and(|&base| levels.len() as u32 > wanted(base)))
    }

    pub fn noun(&self) -> &'static str {
        match self.target {
            gl::TEXTURE_CUBE_MAP => "cube map",
            gl::TEXTURE_2D => "2D texture",
            gl::TEXTURE_3D => "3D texture",
            _ => "texture",
        }
    }
}
