//! Makes a program's real call with some values overridden. All else stays as the program has set it.
#![allow(unsafe_code)]

use std::rc::Rc;

use gl::types::{GLenum, GLuint};
use image::RgbImage;

use super::bindings::{bound, new_buffer, with_framebuffers};
use super::canvas::{Canvas, new_renderbuffer, unhindered};
use super::driver::Driver;
use super::slots::Slot;
use super::state::switches::{Setting, Switch, Switches};
use super::state::target::{Target, set_draw_buffers};
use super::state::uniforms::{self, Place, Uniform};
use super::state::{Clear, DrawState, coverage};
use super::undo::Changes;
use super::window::Window;
use crate::book::gl_objects::{Renderbuffer, size_of_data};
use crate::record::recording::call::Call;
use crate::system::gl_query::integer;

#[derive(Clone)]
pub enum Override {
    /// The call is left out.
    Skip,
    /// Another call is made in its place.
    Call(Call),
    /// Changes a draw's uniforms, samplers, vertices or switches. It finds each by its name.
    Draw(Rc<dyn Fn(&mut DrawState)>),
    /// Gives a draw other shaders. It comes after the others, whose names are those of the draw's own shaders.
    Shaders(Rc<dyn Fn(&mut DrawState)>),
    Switch(Switch, Setting),
    /// By the program's own number for it.
    Framebuffer(u32),
    /// Outputs go to these buffers. For the window, any buffer stands for its own.
    DrawBuffers(Vec<GLenum>),
    /// A target that has no depth buffer gets one.
    DepthBuffer,
    /// One buffer is cleared to a value, before the call.
    ClearBefore(GLenum, Setting),
    /// Another program's draw is made before the call, or after it.
    DrawBefore(Rc<DrawState>),
    DrawAfter(Rc<DrawState>),
}

impl Override {
    pub fn of_draw(change: impl Fn(&mut DrawState) + 'static) -> Self {
        Self::Draw(Rc::new(change))
    }

    /// The draw is made wholly as `donor` is, into its own target.
    pub fn replacement(donor: Rc<DrawState>) -> Self {
        Self::of_draw(move |draw| *draw = donor.moved_to(&draw.target))
    }

    /// Moves the viewport by a part of a pixel.
    pub fn nudge((right, up): (f64, f64)) -> Self {
        Self::of_draw(move |draw| {
            draw.switches[Switch::Viewport][0] += right;
            draw.switches[Switch::Viewport][1] += up;
        })
    }
}

impl DrawState {
    fn moved_to(&self, target: &Target) -> Self {
        let mut moved = Self { target: target.clone(), ..self.clone() };
        moved.switches[Switch::Viewport] = self.target.scaled(&self.switches[Switch::Viewport], target.size);
        moved
    }
}

/// One more drawing of a frame.
#[derive(Clone, Default)]
pub struct Experiment {
    /// Each with the number of its call.
    pub overrides: Vec<(u64, Override)>,
    /// The numbers of all the frame's draws and clears, if they are to be made in another order.
    pub order: Vec<u64>,
}

impl Experiment {
    pub fn add(&mut self, other: &Self) {
        self.overrides.extend_from_slice(&other.overrides);
        if !other.order.is_empty() {
            self.order.clone_from(&other.order);
        }
    }
}

/// A draw, a clear, a copy or a dispatch that is about to be made, or else the frame's end.
pub struct Step<'a> {
    /// With our driver's names.
    pub call: &'a Call,
    pub(super) driver: &'a Driver,
    /// Gives our driver's name for one of the program's framebuffers.
    pub(super) framebuffer_named: &'a dyn Fn(u32) -> GLuint,
}

/// The depth buffers that an experiment has lent, by framebuffer.
pub type LentBuffers = Vec<(GLuint, Renderbuffer)>;

impl Step<'_> {
    pub fn make(&self) {
        self.driver.make(self.call);
    }

    pub fn make_with(&self, overrides: &[Override], lent: &mut LentBuffers) {
        let (window, mut changes) = (self.driver.window.get(), Changes::default());
        for change in overrides {
            self.redirect(change, lent, &mut changes);
        }
        for change in overrides {
            match change {
                Override::ClearBefore(bit, value) => clear(*bit, value),
                Override::DrawBefore(donor) => self.draw(&donor.moved_to(&self.driver.target()), None),
                _ => {}
            }
        }
        let in_its_place =
            overrides.iter().find_map(|it| if let Override::Call(call) = it { Some(call) } else { None });
        if overrides.iter().any(|it| matches!(it, Override::Skip)) {
        } else if let Some(call) = in_its_place {
            self.driver.make(call);
        } else if self.call.is_draw() || self.call.is_dispatch() {
            let (present, wanted) = self.overridden(overrides);
            self.draw(&wanted, Some(&present));
        } else {
            let mut masks = Changes::default();
            for change in overrides {
                if let Override::Switch(switch, setting) = change {
                    masks.set(*switch, setting);
                }
            }
            self.make();
        }
        for change in overrides {
            if let Override::DrawAfter(donor) = change {
                self.draw(&donor.moved_to(&self.driver.target()), None);
            }
        }
        self.driver.window.set(window);
    }

    /// Applies an override, if it is one of the target.
    fn redirect(&self, change: &Override, lent: &mut LentBuffers, changes: &mut Changes) {
        let (window, framebuffer) = (self.driver.window.get(), bound(gl::DRAW_FRAMEBUFFER_BINDING));
        match change {
            &Override::Framebuffer(name) => {
                changes.save(Slot::FramebufferBinding(gl::DRAW_FRAMEBUFFER));
                unsafe { gl::BindFramebuffer(gl::DRAW_FRAMEBUFFER, (self.framebuffer_named)(name)) };
            }
            Override::DrawBuffers(buffers) => {
                changes.save(Slot::DrawBuffers(framebuffer));
                let windows = [window.buffer];
                set_draw_buffers(if window.is_bound() && !buffers.is_empty() { &windows } else { buffers });
            }
            Override::DepthBuffer if window.is_bound() => self.driver.window.set(Window { has_depth: true, ..window }),
            Override::DepthBuffer => {
                let (target, is_new) = (self.driver.target(), lent.iter().all(|it| it.0 != framebuffer));
                if is_new {
                    lent.push((framebuffer, new_renderbuffer(gl::DEPTH_COMPONENT24, target.size, target.samples)));
                }
                let buffer = lent.iter().find(|it| it.0 == framebuffer).map_or(0, |it| it.1.id());
                changes.save(Slot::Attachments(framebuffer));
                unsafe {
                    gl::FramebufferRenderbuffer(gl::DRAW_FRAMEBUFFER, gl::DEPTH_ATTACHMENT, gl::RENDERBUFFER, buffer)
                };
                if is_new {
                    clear(gl::DEPTH_BUFFER_BIT, &[1.0]);
                }
            }
            _ => {}
        }
    }

    /// The draw as it is, and as the overrides would have it.
    pub(super) fn overridden(&self, overrides: &[Override]) -> (DrawState, DrawState) {
        let present = self.driver.read_draw(self.call);
        let mut wanted = present.clone();
        for change in overrides {
            match change {
                Override::Draw(change) => change(&mut wanted),
                Override::Switch(switch, setting) => wanted.switches[*switch].clone_from(setting),
                _ => {}
            }
        }
        for change in overrides {
            if let Override::Shaders(change) = change {
                change(&mut wanted);
            }
        }
        (present, wanted)
    }

    /// Changes only what is not as `wanted` already. The call is the program's own, unless the vertices are other ones.
    fn draw(&self, wanted: &DrawState, present: Option<&DrawState>) {
        let changes = self.install(wanted, present);
        self.issue(wanted, present);
        drop(changes);
    }

    pub(super) fn issue(&self, wanted: &DrawState, present: Option<&DrawState>) {
        match present {
            Some(present) if present.vertices.call == wanted.vertices.call => self.make(),
            _ => wanted.vertices.call.calls().iter().for_each(|call| _ = self.driver.make(call)),
        }
    }

    pub(super) fn install(&self, wanted: &DrawState, present: Option<&DrawState>) -> Changes {
        let mut changes = Changes::default();
        let switches = present.map_or_else(Switches::read, |it| it.switches.clone());
        for switch in switches.differences(&wanted.switches) {
            changes.set(switch, &wanted.switches[switch]);
        }
        let same_program = present.filter(|present| Rc::ptr_eq(&present.shaders, &wanted.shaders));
        if same_program.is_none() {
            changes.save(Slot::ProgramInUse);
            unsafe { gl::UseProgram(wanted.program()) };
        }
        self.install_uniforms(wanted, same_program, &mut changes);
        for (index, sampler) in wanted.samplers.iter().enumerate() {
            if same_program.is_none_or(|present| !present.samplers.contains(sampler)) {
                sampler.install(bound(gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS) - 1 - index as GLuint, &mut changes);
            }
        }
        for storage in wanted.storage.iter().filter(|it| present.is_none_or(|present| !present.storage.contains(it))) {
            let buffer = new_buffer(&storage.bytes);
            changes.save(Slot::BufferBinding(gl::SHADER_STORAGE_BUFFER));
            changes.save(Slot::BufferRange(gl::SHADER_STORAGE_BUFFER, storage.binding));
            unsafe { gl::BindBufferBase(gl::SHADER_STORAGE_BUFFER, storage.binding, buffer.id()) };
            changes.keep(buffer);
        }
        if present.is_none_or(|present| !Rc::ptr_eq(&present.vertices, &wanted.vertices)) {
            wanted.vertices.install(&mut changes);
        }
        changes
    }

    fn install_uniforms(&self, wanted: &DrawState, same_program: Option<&DrawState>, changes: &mut Changes) {
        let mut blocks = Vec::new();
        for (index, uniform) in wanted.uniforms.iter().enumerate() {
            match uniform.place {
                _ if same_program.is_some_and(|present| present.uniforms.get(index) == Some(uniform)) => {}
                Place::Location(_) => {
                    let before = uniform.read(|buffer| self.driver.contents(buffer));
                    changes.on_drop(move || before.send());
                    uniform.send();
                }
                Place::Block { block, .. } if blocks.contains(&(uniform.program, block)) => {}
                Place::Block { block, .. } => {
                    blocks.push((uniform.program, block));
                    install_block(uniform.program, block, &wanted.uniforms, changes);
                }
            }
        }
    }

    /// Whether the draw can be made more than once, with no effect but on its target.
    pub fn can_be_repeated(&self) -> bool {
        self.call.is_draw() && !coverage::is_program_listening()
    }

    /// What the draw paints by itself, on a plain ground in a target like `like`.
    pub fn output(&self, overrides: &[Override], like: &Target) -> RgbImage {
        let canvas = self.driver.canvases.like(like);
        canvas.clear();
        self.paint(overrides, &canvas);
        canvas.read()
    }

    /// Depth and stencil tests are about the frame as a whole, so every draw has the same ones here.
    pub(super) fn paint(&self, overrides: &[Override], canvas: &Canvas) {
        let (present, mut wanted) = self.overridden(overrides);
        wanted.switches[Switch::Viewport] = present.target.scaled(&wanted.switches[Switch::Viewport], canvas.size());
        wanted.switches[Switch::Capability(gl::DEPTH_TEST)] = vec![1.0];
        wanted.switches[Switch::DepthFunc] = vec![gl::LEQUAL.into()];
        wanted.switches[Switch::DepthMask] = vec![1.0];
        let _stored = self.save_storage(&present);
        with_framebuffers(canvas.framebuffer(), canvas.framebuffer(), || self.draw(&wanted, Some(&present)));
    }

    /// A shader may write to its storage buffers.
    pub(super) fn save_storage(&self, present: &DrawState) -> Changes {
        let mut changes = Changes::default();
        present.storage.iter().for_each(|storage| changes.save(Slot::BufferData(storage.buffer)));
        changes
    }

    /// The first `count` floats that the draw hands to transform feedback, with its vertices taken as points. The
    /// overrides must give it shaders that capture an output.
    pub fn feedback(&self, overrides: &[Override], count: usize) -> Vec<f32> {
        let ((present, mut wanted), mut floats) = (self.overridden(overrides), vec![0.0_f32; count]);
        Rc::make_mut(&mut wanted.vertices).call.mode = gl::POINTS;
        wanted.switches[Switch::Capability(gl::RASTERIZER_DISCARD)] = vec![1.0];
        let (buffer, mut changes) = (new_buffer(&vec![0; 4 * count]), self.install(&wanted, Some(&present)));
        let target = gl::TRANSFORM_FEEDBACK_BUFFER;
        changes.save(Slot::BufferBinding(target));
        changes.save(Slot::BufferRange(target, 0));
        // SAFETY: the buffer and `floats` are of one size.
        unsafe {
            gl::BindBufferBase(target, 0, buffer.id());
            gl::BeginTransformFeedback(gl::POINTS);
            self.issue(&wanted, Some(&present));
            gl::EndTransformFeedback();
            gl::GetBufferSubData(target, 0, size_of_data(&floats), floats.as_mut_ptr().cast());
        }
        floats
    }
}

fn clear(bit: GLenum, value: &[f64]) {
    let ((value_switch, mask), mut changes) = (Clear::value_and_mask(bit), unhindered());
    changes.set(value_switch, value);
    changes.set(mask, &vec![255.0; mask.read().len()]);
    unsafe { gl::Clear(bit) };
}

/// Has a block read these values, through a binding point that the program does not use.
fn install_block(program: GLuint, block: GLuint, values: &[Uniform], changes: &mut Changes) {
    let bytes = uniforms::block_bytes(program, block, values);
    let (buffer, binding) = (new_buffer(&bytes), integer(gl::MAX_UNIFORM_BUFFER_BINDINGS) as GLuint - 1 - block);
    for slot in [
        Slot::BufferBinding(gl::UNIFORM_BUFFER),
        Slot::BufferRange(gl::UNIFORM_BUFFER, binding),
        Slot::BlockBinding(program, block),
    ] {
        changes.save(slot);
    }
    unsafe {
        gl::UniformBlockBinding(program, block, binding);
        gl::BindBufferBase(gl::UNIFORM_BUFFER, binding, buffer.id());
    }
    changes.keep(buffer);
}
