//! Draws any `Setup` on our own context.
#![allow(unsafe_code)]

use std::ptr::null;
use std::rc::Rc;

use gl::types::{GLenum, GLint};
use image::RgbImage;
use nalgebra_glm as glm;

use super::reading::Recent;
use super::setup::{Part, SKY, Setup, TORUS};
use crate::book::gl_objects::{Buffer, Sampler, Texture, VertexArray, count_of, pointer_to, size_of_data};
use crate::diff::recording::fixed_state::{FixedState, SWITCHES};
use crate::diff::recording::textures::{CubeImages, Sampling};
use crate::gl_query::check_errors;
use crate::host::framebuffer;

#[derive(Default)]
pub struct Redraw {
    textures: Recent<Rc<CubeImages>, Texture>,
}

impl Redraw {
    /// Leaves GL's switches as a new context has them, and its bindings changed.
    pub fn picture(&mut self, setup: &Setup, size: (u32, u32)) -> RgbImage {
        apply(&FixedState::default(), false);
        unsafe { gl::Clear(gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT) };
        for index in if setup.sky_is_last { [TORUS, SKY] } else { [SKY, TORUS] } {
            self.draw(&setup.parts[index]);
        }
        unsafe { gl::Clear(setup.cleared_at_end & gl::COLOR_BUFFER_BIT) };
        apply(&FixedState::default(), false);
        let picture = framebuffer::read_colour(size);
        // The reader's state may be state that GL refuses, and the picture shows that already.
        let _ = check_errors("");
        picture
    }

    fn draw(&mut self, part: &Part) {
        if !part.is_drawn {
            return;
        }
        apply(&part.state, part.geometry.is_reversed);
        unsafe { gl::Clear(part.cleared & (gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT)) };
        let Ok(linked) = &part.shading.linked else { return };
        for (uniform, role) in &part.shading.matrices {
            let matrix = part.matrices[role].cast::<f64>();
            let small = glm::mat4_to_mat3(&matrix);
            linked.set_uniform(
                uniform,
                if uniform.gl_type == gl::FLOAT_MAT3 { small.as_slice() } else { matrix.as_slice() },
            );
        }
        for uniform in &linked.uniforms {
            match part.other_uniforms.iter().find(|(name, _)| *name == uniform.name) {
                Some((_, numbers)) => linked.set_uniform(uniform, numbers),
                None if uniform.gl_type == gl::SAMPLER_CUBE => linked.set_uniform(uniform, &[0.0]),
                None => {}
            }
        }
        let texture =
            part.images.clone().ok().map(|images| self.textures.get(images, Rc::ptr_eq, |images| upload(images)));
        let (vertex_array, _sampler) = (VertexArray::generate(), bind_sampler(&part.sampling));
        let buffers = [Buffer::generate(), Buffer::generate()];
        let attributes =
            [(&part.shading.position, &part.geometry.positions), (&part.shading.normal, &part.geometry.normals)];
        unsafe {
            gl::UseProgram(linked.id());
            gl::BindTexture(gl::TEXTURE_CUBE_MAP, texture.map_or(0, |texture| texture.id()));
            // These two belong to the texture, not the sampler.
            for (parameter, default) in [(gl::TEXTURE_BASE_LEVEL, 0.0), (gl::TEXTURE_MAX_LEVEL, 1000.0)] {
                gl::TexParameteri(
                    gl::TEXTURE_CUBE_MAP,
                    parameter,
                    part.sampling.0.get(&parameter).map_or(default, |entry| entry.numbers[0]) as GLint,
                );
            }
            gl::BindVertexArray(vertex_array.id());
            for (buffer, (attribute, values)) in buffers.iter().zip(attributes) {
                let Some(attribute) = attribute else { continue };
                gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
                gl::BufferData(gl::ARRAY_BUFFER, size_of_data(values), pointer_to(values), gl::STREAM_DRAW);
                gl::VertexAttribPointer(attribute.location as u32, 3, gl::FLOAT, gl::FALSE, 0, null());
                gl::EnableVertexAttribArray(attribute.location as u32);
            }
            gl::DrawArrays(part.geometry.mode, 0, count_of(&part.geometry.positions));
        }
    }
}

fn upload(images: &CubeImages) -> Texture {
    let texture = Texture::generate();
    unsafe {
        gl::BindTexture(gl::TEXTURE_CUBE_MAP, texture.id());
        gl::PixelStorei(gl::UNPACK_ALIGNMENT, 1);
        for (target, face) in (gl::TEXTURE_CUBE_MAP_POSITIVE_X..).zip(&images.faces) {
            for (&number, level) in face {
                let (width, height) = (level.image.width() as GLint, level.image.height() as GLint);
                gl::TexImage2D(
                    target,
                    number as GLint,
                    level.internal_format as GLint,
                    width,
                    height,
                    0,
                    gl::RGB,
                    gl::UNSIGNED_BYTE,
                    pointer_to(&level.image),
                );
            }
        }
        if images.generated_mipmaps {
            gl::GenerateMipmap(gl::TEXTURE_CUBE_MAP);
        }
    }
    texture
}

/// It overrides the texture's own parameters until it is dropped.
fn bind_sampler(sampling: &Sampling) -> Sampler {
    let sampler = Sampler::generate();
    unsafe {
        sampling
            .0
            .iter()
            .for_each(|(&parameter, entry)| gl::SamplerParameterf(sampler.id(), parameter, entry.numbers[0] as f32));
        gl::BindSampler(0, sampler.id());
    }
    sampler
}

fn apply(state: &FixedState, is_reversed: bool) {
    let number = |function: &str, index: usize| state.0[function].numbers[index];
    let constant = |function: &str, index: usize| number(function, index) as GLenum;
    let four = |function: &str| [0, 1, 2, 3].map(|index| number(function, index));
    let front = constant("glFrontFace", 0);
    unsafe {
        SWITCHES
            .iter()
            .for_each(|&(name, switch)| if state.is_on(name) { gl::Enable(switch) } else { gl::Disable(switch) });
        gl::FrontFace(if is_reversed { (gl::CW + gl::CCW).wrapping_sub(front) } else { front });
        gl::CullFace(constant("glCullFace", 0));
        gl::DepthFunc(constant("glDepthFunc", 0));
        gl::DepthMask(number("glDepthMask", 0) as u8);
        gl::ClearDepth(number("glClearDepth", 0));
        gl::DepthRange(number("glDepthRange", 0), number("glDepthRange", 1));
        gl::BlendFunc(constant("glBlendFunc", 0), constant("glBlendFunc", 1));
        gl::PolygonMode(constant("glPolygonMode", 0), constant("glPolygonMode", 1));
        let [red, green, blue, alpha] = four("glColorMask").map(|flag| flag as u8);
        gl::ColorMask(red, green, blue, alpha);
        let [red, green, blue, alpha] = four("glClearColor").map(|value| value as f32);
        gl::ClearColor(red, green, blue, alpha);
        for (function, set) in
            [("glViewport", gl::Viewport as unsafe fn(GLint, GLint, GLint, GLint)), ("glScissor", gl::Scissor)]
        {
            let [x, y, width, height] = four(function).map(|value| value as GLint);
            set(x, y, width, height);
        }
    }
}
