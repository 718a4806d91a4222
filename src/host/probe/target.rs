//! A picture of 32-bit words, which keeps every bit that a shader writes.
#![allow(unsafe_code)]

use crate::book::gl_objects::{Framebuffer, Renderbuffer};
use crate::host::storage_buffer::Record;
use crate::system::gl_query::integer;

pub struct Target {
    /// The only one that is read, at its right edge.
    pub pixel: (i32, i32),
    /// The picture's, since a shader may count its rows from the top.
    pub height: u32,
    framebuffer: Framebuffer,
    _storage: [Renderbuffer; 2],
}

impl Target {
    pub fn new(pixel: (i32, i32), height: u32) -> Self {
        let storage = [Renderbuffer::generate(), Renderbuffer::generate()];
        let names = storage.each_ref().map(Renderbuffer::id);
        let target = Self { pixel, height, framebuffer: Framebuffer::generate(), _storage: storage };
        let parts = [(gl::RGBA32UI, gl::COLOR_ATTACHMENT0), (gl::DEPTH_COMPONENT24, gl::DEPTH_ATTACHMENT)];
        target.bound(|| {
            for ((format, attachment), name) in parts.into_iter().zip(names) {
                unsafe {
                    gl::BindRenderbuffer(gl::RENDERBUFFER, name);
                    gl::RenderbufferStorage(gl::RENDERBUFFER, format, pixel.0 + 1, height as i32);
                    gl::FramebufferRenderbuffer(gl::FRAMEBUFFER, attachment, gl::RENDERBUFFER, name);
                }
            }
        });
        target
    }

    fn bound<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = integer(gl::DRAW_FRAMEBUFFER_BINDING) as u32;
        unsafe { gl::BindFramebuffer(gl::FRAMEBUFFER, self.framebuffer.id()) };
        let result = work();
        unsafe { gl::BindFramebuffer(gl::FRAMEBUFFER, before) };
        result
    }

    /// It starts as zeros.
    pub fn while_bound<T>(&self, work: impl FnOnce() -> T) -> T {
        self.bound(|| {
            unsafe {
                gl::Disable(gl::SCISSOR_TEST);
                gl::ClearBufferuiv(gl::COLOR, 0, [0; 4].as_ptr());
            }
            let result = work();
            self.set_writes_depth(true);
            result
        })
    }

    /// A backdrop leaves no depth, and clearing one pixel's after it would cost a compile.
    pub fn set_writes_depth(&self, writes: bool) {
        unsafe { gl::DepthMask(writes.into()) };
    }

    pub fn clear_depth(&self, depth: f32) {
        self.set_writes_depth(true);
        unsafe { gl::ClearBufferfv(gl::DEPTH, 0, &depth) };
    }

    pub fn read(&self) -> Record {
        let (mut record, (x, y)) = ([0; 4], self.pixel);
        unsafe { gl::ReadPixels(x, y, 1, 1, gl::RGBA_INTEGER, gl::UNSIGNED_INT, record.as_mut_ptr().cast()) };
        record
    }
}
