//! Saves pieces of GL's state and puts them back. That ends an override, and rewinds a frame.
#![allow(unsafe_code)]

use gl::types::{GLenum, GLint, GLuint};

use super::bindings::*;
use super::slots::Slot;
use super::state::switches::Switch;
use super::state::target::{Attachment, read_draw_buffers, set_draw_buffers};
use super::state::uniforms;
use crate::system::gl_query::{answer, has_gl_4_3};

pub type Undo = Box<dyn Fn()>;

/// Changes that last until this is dropped.
#[derive(Default)]
pub struct Changes(Vec<Undo>);

impl Drop for Changes {
    fn drop(&mut self) {
        while let Some(undo) = self.0.pop() {
            undo();
        }
    }
}

impl Changes {
    pub fn save(&mut self, slot: Slot) {
        self.0.extend(save(slot));
    }

    pub fn on_drop(&mut self, undo: impl Fn() + 'static) {
        self.0.push(Box::new(undo));
    }

    /// Keeps an object until the changes that follow have been undone.
    pub fn keep<T: 'static>(&mut self, object: T) {
        self.on_drop(move || _ = &object);
    }

    pub fn set(&mut self, switch: Switch, setting: &[f64]) {
        self.save(Slot::Switch(switch));
        switch.write(setting);
    }

    pub fn enable(&mut self, capability: GLenum, is_on: bool) {
        self.set(Switch::Capability(capability), &[is_on.into()]);
    }
}

/// Runs `transfer` with rows packed tightly in our own memory, in both directions.
pub fn with_plain_packing<T>(transfer: impl FnOnce() -> T) -> T {
    let mut changes = Changes::default();
    for name in (gl::UNPACK_SWAP_BYTES..=gl::UNPACK_ALIGNMENT)
        .chain(gl::PACK_SWAP_BYTES..=gl::PACK_ALIGNMENT)
        .chain(gl::PACK_SKIP_IMAGES..=gl::UNPACK_IMAGE_HEIGHT)
    {
        changes.set(Switch::PixelStore(name), &[[gl::PACK_ALIGNMENT, gl::UNPACK_ALIGNMENT].contains(&name).into()]);
    }
    with_buffer(gl::PIXEL_PACK_BUFFER, 0, || with_buffer(gl::PIXEL_UNPACK_BUFFER, 0, transfer))
}

fn restoring<T: 'static>(value: T, restore: impl Fn(&T) + 'static) -> Option<Undo> {
    Some(Box::new(move || restore(&value)))
}

/// What gives a slot its present value again. `None` if it cannot be saved, as a texture's images cannot.
pub fn save(slot: Slot) -> Option<Undo> {
    // SAFETY: each call only binds an object, or reads and writes the few numbers that it is given room for.
    unsafe {
        match slot {
            Slot::Switch(switch) => restoring(switch.read(), move |setting| switch.write(setting)),
            Slot::BufferData(buffer) => restoring(read_buffer(buffer), move |bytes| {
                // Immutable storage takes only the second.
                fill_buffer(buffer, bytes);
                write_buffer(buffer, 0, bytes);
            }),
            Slot::BufferBinding(target) => restoring(bound_buffer(target), move |&it| gl::BindBuffer(target, it)),
            Slot::BufferRange(target, index) => restoring(bound_range(target, index), move |&(buffer, start, size)| {
                with_buffer(target, 0, || match size {
                    0 => gl::BindBufferBase(target, index, buffer),
                    _ => gl::BindBufferRange(target, index, buffer, start as isize, size as isize),
                });
            }),
            Slot::VertexArrayBinding => restoring(bound(gl::VERTEX_ARRAY_BINDING), |&it| gl::BindVertexArray(it)),
            Slot::ElementBuffer(array) => {
                let buffer = with_vertex_array(array, || bound_buffer(gl::ELEMENT_ARRAY_BUFFER));
                restoring(buffer, move |&it| with_vertex_array(array, || gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, it)))
            }
            Slot::AttributeFormat(array, index)
            | Slot::AttributeBuffer(array, index)
            | Slot::AttributeEnabled(array, index)
            | Slot::AttributeDivisor(array, index) => {
                let restore = has_gl_4_3().then(|| with_vertex_array(array, || save_attribute(index)))?;
                restoring(restore, move |restore| with_vertex_array(array, restore))
            }
            Slot::AttributeConstant(index) => {
                restoring(four(|out| gl::GetVertexAttribfv(index, gl::CURRENT_VERTEX_ATTRIB, out)), move |it| {
                    gl::VertexAttrib4fv(index, it.as_ptr())
                })
            }
            Slot::ProgramInUse => restoring(bound(gl::CURRENT_PROGRAM), |&it| gl::UseProgram(it)),
            Slot::Uniform(program, location) => restoring(uniforms::at_location(program, location), |uniform| {
                uniform.iter().for_each(uniforms::Uniform::send);
            }),
            Slot::BlockBinding(program, block) => restoring(uniforms::block_binding(program, block), move |&it| {
                gl::UniformBlockBinding(program, block, it)
            }),
            Slot::ActiveTexture => restoring(bound(gl::ACTIVE_TEXTURE), |&it| gl::ActiveTexture(it)),
            Slot::TextureBinding(unit, target) => restoring(on_unit(unit, || bound_texture(target)), move |&it| {
                on_unit(unit, || gl::BindTexture(target, it))
            }),
            Slot::SamplerBinding(unit) => {
                restoring(on_unit(unit, || bound(gl::SAMPLER_BINDING)), move |&it| gl::BindSampler(unit, it))
            }
            Slot::ImageBinding(unit) => {
                let names = [
                    gl::IMAGE_BINDING_NAME,
                    gl::IMAGE_BINDING_LEVEL,
                    gl::IMAGE_BINDING_LAYERED,
                    gl::IMAGE_BINDING_LAYER,
                    gl::IMAGE_BINDING_ACCESS,
                    gl::IMAGE_BINDING_FORMAT,
                ];
                let values =
                    has_gl_4_3().then(|| names.map(|name| answer(|out| gl::GetIntegeri_v(name, unit, out))))?;
                restoring(values, move |&[texture, level, is_layered, layer, access, format]| {
                    gl::BindImageTexture(
                        unit,
                        texture as GLuint,
                        level,
                        is_layered as u8,
                        layer,
                        access as GLenum,
                        format as GLenum,
                    );
                })
            }
            Slot::TextureParameter(texture, name) => {
                let target = target_of_texture(texture)?;
                let value = with_texture(target, texture, || four(|out| gl::GetTexParameterfv(target, name, out)));
                restoring(value, move |it| {
                    with_texture(target, texture, || gl::TexParameterfv(target, name, it.as_ptr()))
                })
            }
            Slot::SamplerParameter(sampler, name) => {
                restoring(four(|out| gl::GetSamplerParameterfv(sampler, name, out)), move |it| {
                    gl::SamplerParameterfv(sampler, name, it.as_ptr())
                })
            }
            Slot::RenderbufferBinding => {
                restoring(bound(gl::RENDERBUFFER_BINDING), |&it| gl::BindRenderbuffer(gl::RENDERBUFFER, it))
            }
            Slot::FramebufferBinding(target) => {
                let binding = if target == gl::READ_FRAMEBUFFER {
                    gl::READ_FRAMEBUFFER_BINDING
                } else {
                    gl::DRAW_FRAMEBUFFER_BINDING
                };
                restoring(bound(binding), move |&it| gl::BindFramebuffer(target, it))
            }
            Slot::Attachments(name) => restoring(with_framebuffers(name, name, Attachment::all), move |all| {
                with_framebuffers(name, name, || all.iter().for_each(Attachment::attach));
            }),
            Slot::DrawBuffers(name) => restoring(with_framebuffers(name, name, read_draw_buffers), move |buffers| {
                with_framebuffers(name, name, || set_draw_buffers(buffers));
            }),
            Slot::ReadBuffer(name) => restoring(with_framebuffers(name, name, || bound(gl::READ_BUFFER)), move |&it| {
                with_framebuffers(name, name, || gl::ReadBuffer(it));
            }),
            // The replayer saves a target's pixels, and mipmaps are made from those again.
            Slot::Painted(_) | Slot::Mipmaps(_) => restoring((), |()| {}),
            Slot::ShaderSource(_) | Slot::Link(_) | Slot::TextureImage(_) => None,
        }
    }
}

/// The numbers that a `glGet` call writes through its last argument.
pub fn four(ask: impl FnOnce(*mut f32)) -> [f32; 4] {
    let mut values = [0.0; 4];
    ask(values.as_mut_ptr());
    values
}

/// Both the attribute and the binding point of this number, in the vertex array that is bound.
fn save_attribute(index: GLuint) -> impl Fn() + 'static {
    let ask = |name: GLenum| answer(|out| unsafe { gl::GetVertexAttribiv(index, name, out) });
    let of_binding = |name: GLenum| answer(|out| unsafe { gl::GetIntegeri_v(name, index, out) });
    let (size, gl_type): (GLint, _) = (ask(gl::VERTEX_ATTRIB_ARRAY_SIZE), ask(gl::VERTEX_ATTRIB_ARRAY_TYPE) as GLenum);
    let [is_enabled, is_integer, is_normalised, within, binding] = [
        gl::VERTEX_ATTRIB_ARRAY_ENABLED,
        gl::VERTEX_ATTRIB_ARRAY_INTEGER,
        gl::VERTEX_ATTRIB_ARRAY_NORMALIZED,
        gl::VERTEX_ATTRIB_RELATIVE_OFFSET,
        gl::VERTEX_ATTRIB_BINDING,
    ]
    .map(|name| ask(name) as GLuint);
    let [buffer, offset, stride, divisor] =
        [gl::VERTEX_BINDING_BUFFER, gl::VERTEX_BINDING_OFFSET, gl::VERTEX_BINDING_STRIDE, gl::VERTEX_BINDING_DIVISOR]
            .map(of_binding);
    move || unsafe {
        match is_integer {
            0 => gl::VertexAttribFormat(index, size, gl_type, is_normalised as u8, within),
            _ => gl::VertexAttribIFormat(index, size, gl_type, within),
        }
        gl::VertexAttribBinding(index, binding);
        gl::BindVertexBuffer(index, buffer as GLuint, offset as isize, stride);
        gl::VertexBindingDivisor(index, divisor as GLuint);
        if is_enabled != 0 { gl::EnableVertexAttribArray(index) } else { gl::DisableVertexAttribArray(index) }
    }
}
