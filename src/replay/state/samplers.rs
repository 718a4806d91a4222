//! What each of a draw's samplers finds on its unit, whatever its type: sizes and filters, but no texels.
#![allow(unsafe_code)]

use std::collections::BTreeMap;

use gl::types::{GLenum, GLint, GLuint};

use super::texels::face_targets;
use super::uniforms::{Place, Uniform};
use crate::book::gl_objects::Sampler as SamplerObject;
use crate::book::utils::TEXTURE_MAX_ANISOTROPY;
use crate::replay::bindings::{bound, bound_texture, on_unit};
use crate::replay::slots::Slot;
use crate::replay::undo::{Changes, four};
use crate::system::gl_query::answer;

/// GL promises a fragment shader this many.
const UNITS: GLuint = 16;
/// A sampler object overrides these.
const FILTERING: [GLenum; 12] = [
    gl::TEXTURE_MIN_FILTER,
    gl::TEXTURE_MAG_FILTER,
    gl::TEXTURE_WRAP_S,
    gl::TEXTURE_WRAP_T,
    gl::TEXTURE_WRAP_R,
    gl::TEXTURE_COMPARE_MODE,
    gl::TEXTURE_COMPARE_FUNC,
    gl::TEXTURE_BORDER_COLOR,
    gl::TEXTURE_LOD_BIAS,
    gl::TEXTURE_MIN_LOD,
    gl::TEXTURE_MAX_LOD,
    TEXTURE_MAX_ANISOTROPY,
];
const OF_THE_TEXTURE: [GLenum; 3] = [gl::TEXTURE_BASE_LEVEL, gl::TEXTURE_MAX_LEVEL, gl::TEXTURE_SWIZZLE_RGBA];

#[derive(Clone, PartialEq)]
pub struct Sampler {
    pub name: String,
    pub program: GLuint,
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
    /// The texture's internal format.
    pub format: GLenum,
    /// The parameters that are in effect. Most have one number, and then zeros.
    pub sampling: BTreeMap<GLenum, [f32; 4]>,
}

/// The kind of texture that a uniform of this type reads, if it is a sampler.
pub fn target_of(gl_type: GLenum) -> Option<GLenum> {
    use gl::*;
    Some(match gl_type {
        SAMPLER_1D | SAMPLER_1D_SHADOW | INT_SAMPLER_1D | UNSIGNED_INT_SAMPLER_1D => TEXTURE_1D,
        SAMPLER_2D | SAMPLER_2D_SHADOW | INT_SAMPLER_2D | UNSIGNED_INT_SAMPLER_2D => TEXTURE_2D,
        SAMPLER_3D | INT_SAMPLER_3D | UNSIGNED_INT_SAMPLER_3D => TEXTURE_3D,
        SAMPLER_1D_ARRAY | SAMPLER_1D_ARRAY_SHADOW => TEXTURE_1D_ARRAY,
        SAMPLER_2D_ARRAY | SAMPLER_2D_ARRAY_SHADOW | INT_SAMPLER_2D_ARRAY | UNSIGNED_INT_SAMPLER_2D_ARRAY => {
            TEXTURE_2D_ARRAY
        }
        SAMPLER_CUBE | SAMPLER_CUBE_SHADOW | INT_SAMPLER_CUBE | UNSIGNED_INT_SAMPLER_CUBE => TEXTURE_CUBE_MAP,
        SAMPLER_CUBE_MAP_ARRAY | SAMPLER_CUBE_MAP_ARRAY_SHADOW => TEXTURE_CUBE_MAP_ARRAY,
        SAMPLER_2D_RECT | SAMPLER_2D_RECT_SHADOW => TEXTURE_RECTANGLE,
        SAMPLER_2D_MULTISAMPLE => TEXTURE_2D_MULTISAMPLE,
        SAMPLER_BUFFER | INT_SAMPLER_BUFFER | UNSIGNED_INT_SAMPLER_BUFFER => TEXTURE_BUFFER,
        _ => return None,
    })
}

/// That in effect on the active unit.
fn read_sampling(target: GLenum) -> BTreeMap<GLenum, [f32; 4]> {
    let object = bound(gl::SAMPLER_BINDING);
    let value = |name: GLenum| match object != 0 && FILTERING.contains(&name) {
        true => four(|out| unsafe { gl::GetSamplerParameterfv(object, name, out) }),
        false => four(|out| unsafe { gl::GetTexParameterfv(target, name, out) }),
    };
    FILTERING.into_iter().chain(OF_THE_TEXTURE).map(|name| (name, value(name))).collect()
}

fn level_sizes(face: GLenum) -> Vec<(u32, u32)> {
    let ask =
        |level: GLint, name: GLenum| answer(|out| unsafe { gl::GetTexLevelParameteriv(face, level, name, out) }) as u32;
    (0..15)
        .map(|level| (ask(level, gl::TEXTURE_WIDTH), ask(level, gl::TEXTURE_HEIGHT)))
        .take_while(|size| size.0 > 0)
        .collect()
}

/// Those among `uniforms`, which hold their present values.
pub fn read(uniforms: &[Uniform]) -> Vec<Sampler> {
    let reading = |uniform: &Uniform| Some((target_of(uniform.gl_type)?, *uniform.numbers.first()? as GLuint));
    let read: Vec<(GLenum, GLuint)> = uniforms.iter().filter_map(reading).collect();
    let describe = |uniform: &Uniform| {
        let ((target, unit), Place::Location(location)) = (reading(uniform)?, uniform.place) else { return None };
        let is_idle = |&unit: &GLuint| !read.contains(&(target, unit)) && on_unit(unit, || bound_texture(target)) != 0;
        let format = |out| unsafe {
            gl::GetTexLevelParameteriv(*face_targets(target).start(), 0, gl::TEXTURE_INTERNAL_FORMAT, out)
        };
        Some(on_unit(unit, || Sampler {
            name: uniform.name.clone(),
            program: uniform.program,
            location,
            gl_type: uniform.gl_type,
            target,
            unit,
            texture: bound_texture(target),
            object: bound(gl::SAMPLER_BINDING),
            idle_units: (0..UNITS).filter(is_idle).collect(),
            sizes: face_targets(target).map(level_sizes).collect(),
            format: answer(format) as GLenum,
            sampling: read_sampling(target),
        }))
    };
    uniforms.iter().filter_map(describe).collect()
}

impl Sampler {
    /// Has it read its `texture` with its `sampling`, through a unit that the program does not use.
    pub fn install(&self, unit: GLuint, changes: &mut Changes) {
        let object = SamplerObject::generate();
        changes.save(Slot::TextureBinding(unit, self.target));
        changes.save(Slot::SamplerBinding(unit));
        let (program, location) = (self.program, self.location);
        let before = answer(|out| unsafe { gl::GetUniformiv(program, location, out) });
        changes.on_drop(move || unsafe { gl::ProgramUniform1i(program, location, before) });
        on_unit(unit, || unsafe {
            gl::BindTexture(self.target, self.texture);
            gl::BindSampler(unit, object.id());
            gl::ProgramUniform1i(program, location, unit as GLint);
            let of_texture = read_sampling(self.target);
            for (&name, value) in &self.sampling {
                if FILTERING.contains(&name) {
                    gl::SamplerParameterfv(object.id(), name, value.as_ptr());
                } else if of_texture[&name] != *value {
                    changes.save(Slot::TextureParameter(self.texture, name));
                    gl::TexParameterfv(self.target, name, value.as_ptr());
                }
            }
        });
        changes.keep(object);
    }

    pub fn parameter(&self, name: GLenum) -> GLenum {
        self.sampling[&name][0] as GLenum
    }

    pub fn min_filter(&self) -> GLenum {
        self.parameter(gl::TEXTURE_MIN_FILTER)
    }

    pub fn uses_mipmaps(&self) -> bool {
        let is_filtered = ![gl::TEXTURE_2D_MULTISAMPLE, gl::TEXTURE_BUFFER].contains(&self.target);
        is_filtered && !matches!(self.min_filter(), gl::NEAREST | gl::LINEAR)
    }

    pub fn has_mipmaps(&self) -> bool {
        let wanted = |(width, height): (u32, u32)| width.max(height).ilog2().min(self.parameter(gl::TEXTURE_MAX_LEVEL));
        self.sizes.iter().all(|levels| levels.first().is_some_and(|&base| levels.len() as u32 > wanted(base)))
    }

    /// One that is not reads as black.
    pub fn is_complete(&self) -> bool {
        let has_like_faces =
            self.sizes.iter().all(|levels| !levels.is_empty() && levels.first() == self.sizes[0].first());
        has_like_faces && (!self.uses_mipmaps() || self.has_mipmaps())
    }

    pub fn is_for_shadows(&self) -> bool {
        use gl::*;
        let flat = [SAMPLER_1D_SHADOW, SAMPLER_2D_SHADOW, SAMPLER_2D_RECT_SHADOW, SAMPLER_CUBE_SHADOW];
        let arrays = [SAMPLER_1D_ARRAY_SHADOW, SAMPLER_2D_ARRAY_SHADOW, SAMPLER_CUBE_MAP_ARRAY_SHADOW];
        flat.contains(&self.gl_type) || arrays.contains(&self.gl_type)
    }

    pub fn reads_depth(&self) -> bool {
        use gl::*;
        let with_stencil = [DEPTH_STENCIL, DEPTH24_STENCIL8, DEPTH32F_STENCIL8];
        let alone = [DEPTH_COMPONENT, DEPTH_COMPONENT16, DEPTH_COMPONENT24, DEPTH_COMPONENT32, DEPTH_COMPONENT32F];
        with_stencil.contains(&self.format) || alone.contains(&self.format)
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
