//! The sky takes a software driver most of a frame's time, and is the same in every frame. So while a frame's first draw
//! is the very same as the last frame's, its pixels are copied, and not drawn again.
#![allow(unsafe_code)]

use std::ptr::null;
use std::rc::Rc;

use gl::types::{GLenum, GLuint};

use super::observe::{Detail, DrawCall, Observer};
use super::spy::Watcher;
use super::{Draw, FrameCapture, textures};
use crate::book::gl_objects::{Framebuffer, Texture};
use crate::system::gl_query::integer;

#[derive(Default)]
pub struct Backdrop {
    observer: Observer,
    /// The size of the frame, until its first draw has come.
    awaited: Option<(u32, u32)>,
    kept: Option<Kept>,
}

/// The picture as it was after the first draw.
struct Kept {
    draw: Draw,
    size: (u32, u32),
    framebuffer: Framebuffer,
    _pixels: Texture,
}

impl Backdrop {
    /// The context must be drawing to its own surface.
    pub fn new() -> Self {
        let mut observer = Observer::new();
        observer.detail = Detail::NoTexels;
        Self { observer, ..Self::default() }
    }

    pub fn begin_frame(&mut self, size: (u32, u32)) {
        self.observer.finish(size);
        self.awaited = Some(size);
    }
}

impl Watcher for Backdrop {
    fn on_clear(&mut self, bits: GLenum, again: &dyn Fn()) {
        self.observer.clear_bits(bits);
        again();
    }

    fn on_draw(&mut self, call: &DrawCall) {
        let Some(size) = self.awaited.take() else { return (call.again)(call.mode) };
        self.observer.draw(call);
        let (draw, window) = (copyable_draw(self.observer.finish(size)), self.observer.window());
        match (&self.kept, draw) {
            (Some(kept), Some(draw)) if kept.size == size && is_same(&kept.draw, &draw) => {
                copy(kept.framebuffer.id(), window, size);
            }
            (_, draw) => {
                (call.again)(call.mode);
                self.kept = draw.map(|draw| Kept::new(draw, size, window));
            }
        }
    }
}

/// The one draw, if the capture tells all that it reads, and if colours are all that it writes.
fn copyable_draw(mut capture: FrameCapture) -> Option<Draw> {
    let draw = capture.draws.pop().filter(|_| capture.unfollowed.is_empty())?;
    let is_on_plain_ground = draw.cleared_before.colour.is_some() && !draw.state.is_offscreen;
    (is_on_plain_ground && !draw.state.depth.is_tested && draw.state.samples <= 1).then_some(draw)
}

fn is_same(kept: &Draw, draw: &Draw) -> bool {
    Rc::ptr_eq(&kept.shaders, &draw.shaders)
        && (&kept.uniforms, &kept.samplers, &kept.state) == (&draw.uniforms, &draw.samplers, &draw.state)
        && (kept.vertices.mode, &kept.vertices.values) == (draw.vertices.mode, &draw.vertices.values)
        && (kept.vertices.count, kept.cleared_before) == (draw.vertices.count, draw.cleared_before)
}

impl Kept {
    fn new(draw: Draw, size: (u32, u32), window: GLuint) -> Self {
        let (framebuffer, pixels, bound) =
            (Framebuffer::generate(), Texture::generate(), textures::bound(gl::TEXTURE_2D));
        let (width, height) = (size.0 as i32, size.1 as i32);
        unsafe {
            gl::BindTexture(gl::TEXTURE_2D, pixels.id());
            // Mesa then stores it in a window's own format, and copies it as plain memory.
            gl::TexImage2D(gl::TEXTURE_2D, 0, gl::RGBA as i32, width, height, 0, gl::BGRA, gl::UNSIGNED_BYTE, null());
            gl::BindTexture(gl::TEXTURE_2D, bound);
            gl::BindFramebuffer(gl::DRAW_FRAMEBUFFER, framebuffer.id());
            gl::FramebufferTexture(gl::DRAW_FRAMEBUFFER, gl::COLOR_ATTACHMENT0, pixels.id(), 0);
            gl::BindFramebuffer(gl::DRAW_FRAMEBUFFER, window);
        }
        copy(window, framebuffer.id(), size);
        Self { draw, size, framebuffer, _pixels: pixels }
    }
}

/// From one framebuffer to another, upside down, since a window's rows run the other way in memory. The bindings are
/// left as they were.
fn copy(from: GLuint, to: GLuint, (width, height): (u32, u32)) {
    let [read, drawn] =
        [gl::READ_FRAMEBUFFER_BINDING, gl::DRAW_FRAMEBUFFER_BINDING].map(|name| integer(name) as GLuint);
    let (width, height) = (width as i32, height as i32);
    unsafe {
        gl::BindFramebuffer(gl::READ_FRAMEBUFFER, from);
        gl::BindFramebuffer(gl::DRAW_FRAMEBUFFER, to);
        gl::BlitFramebuffer(0, 0, width, height, 0, height, width, 0, gl::COLOR_BUFFER_BIT, gl::NEAREST);
        gl::BindFramebuffer(gl::READ_FRAMEBUFFER, read);
        gl::BindFramebuffer(gl::DRAW_FRAMEBUFFER, drawn);
    }
}
