//! Makes our surface behave as the program's window, be it a pbuffer, a hidden window or a framebuffer object.
#![allow(unsafe_code)]

use gl::types::{GLenum, GLuint};
use image::RgbImage;

use super::bindings::{bound, with_framebuffers};
use super::slots::Slot;
use super::state::switches::Switch;
use super::undo::{Changes, with_plain_packing};
use crate::record::recording::call::{Argument, Call};
use crate::system::framebuffer::read_colour;

#[derive(Clone, Copy)]
pub struct Window {
    /// Ours for it: 0, unless a framebuffer object stands in.
    pub framebuffer: GLuint,
    /// Our one colour buffer, which serves as the program's front and back.
    pub buffer: GLenum,
    pub size: (u32, u32),
    /// Our surface always has a depth buffer, in this format. These two tell which buffers the program's window has.
    pub depth_format: GLenum,
    pub has_depth: bool,
    pub has_stencil: bool,
}

impl Window {
    /// The surface of a context that nothing has changed yet.
    pub fn current(depth_format: GLenum) -> Self {
        let (framebuffer, buffer) = (bound(gl::DRAW_FRAMEBUFFER_BINDING), bound(gl::DRAW_BUFFER));
        Self { framebuffer, buffer, size: (1, 1), depth_format, has_depth: true, has_stencil: true }
    }

    pub fn is_bound(&self) -> bool {
        bound(gl::DRAW_FRAMEBUFFER_BINDING) == self.framebuffer
    }

    /// Puts our buffer in place of `GL_FRONT` or `GL_BACK`, in a call that chooses the window's buffers.
    pub fn translate_buffers(&self, call: &mut Call) {
        let is_for_drawing = call.name().contains("DrawBuffer");
        if !is_for_drawing && !call.name().contains("ReadBuffer") {
            return;
        }
        let binding = if is_for_drawing { gl::DRAW_FRAMEBUFFER_BINDING } else { gl::READ_FRAMEBUFFER_BINDING };
        let framebuffer = call.position_of("framebuffer").map_or_else(|| bound(binding), |_| call.first("framebuffer"));
        let Some(chosen) = call.arguments.last_mut().filter(|_| framebuffer == self.framebuffer) else { return };
        let ours = match chosen.items().first().map_or(gl::NONE, Argument::int) {
            gl::FRONT_LEFT..=gl::FRONT_AND_BACK => self.buffer,
            gl::NONE => gl::NONE,
            // A window refuses any other, and so must a stand-in.
            _ => gl::ONE,
        };
        *chosen = match (&*chosen, ours) {
            (Argument::List(_), gl::BACK) => Argument::Number(gl::BACK_LEFT.into()),
            (Argument::List(_), gl::FRONT) => Argument::Number(gl::FRONT_LEFT.into()),
            _ => Argument::Number(ours.into()),
        };
    }

    /// Turns off the tests that the program's window has no buffer for, until the result is dropped.
    pub fn hide_missing_buffers(&self) -> Changes {
        let mut changes = Changes::default();
        for (has_buffer, test) in [(self.has_depth, gl::DEPTH_TEST), (self.has_stencil, gl::STENCIL_TEST)] {
            if !has_buffer && self.is_bound() {
                changes.enable(test, false);
            }
        }
        changes
    }

    /// Mesa's `glClearBufferfv` leaves a pbuffer's colour as it was. True if the call was one, and has been made.
    pub fn clears_colour_for(&self, call: &Call) -> bool {
        let is_for_colour =
            call.name().ends_with("fv") && (call.first("buffer"), call.first("drawbuffer")) == (gl::COLOR, 0);
        let framebuffer = match call.position_of("framebuffer") {
            Some(_) => call.first("framebuffer"),
            None => bound(gl::DRAW_FRAMEBUFFER_BINDING),
        };
        if !is_for_colour || framebuffer != self.framebuffer {
            return false;
        }
        let mut changes = Changes::default();
        changes.set(Switch::ClearColour, &call.get("value").items().iter().map(Argument::number).collect::<Vec<_>>());
        with_framebuffers(framebuffer, framebuffer, || unsafe { gl::Clear(gl::COLOR_BUFFER_BIT) });
        true
    }

    pub fn picture(&self) -> RgbImage {
        self.read(read_colour)
    }

    /// `read` is given its size, while its pixels are the ones that GL reads.
    pub fn read<T>(&self, read: impl FnOnce((u32, u32)) -> T) -> T {
        let mut changes = Changes::default();
        // With several samples, reading is a copy, which these would change.
        changes.enable(gl::SCISSOR_TEST, false);
        changes.enable(gl::FRAMEBUFFER_SRGB, false);
        changes.save(Slot::RenderbufferBinding);
        changes.save(Slot::ReadBuffer(self.framebuffer));
        with_framebuffers(self.framebuffer, self.framebuffer, || {
            unsafe { gl::ReadBuffer(self.buffer) };
            with_plain_packing(|| read(self.size))
        })
    }
}
