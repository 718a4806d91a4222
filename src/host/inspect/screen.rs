//! Puts a picture from the replay's context into the window's.
#![allow(unsafe_code)]

use gl::types::GLint;

use crate::book::gl_objects::{Framebuffer, Texture, pointer_to};
use crate::system::framebuffer::{self, RawPicture};
use crate::system::gl_query::integer;

/// Where a picture is in the window: its left, top, width and height, in pixels.
#[derive(Clone, Copy, Default)]
pub struct Placement(pub [u32; 4]);

impl Placement {
    /// At the top of `room`, and as large as fits.
    pub fn fitting((width, height): (u32, u32), room: (u32, u32)) -> Self {
        let scale = (f64::from(room.0) / f64::from(width)).min(f64::from(room.1) / f64::from(height));
        let [across, down] = [width, height].map(|side| ((f64::from(side) * scale).round() as u32).max(1));
        Self([room.0.saturating_sub(across) / 2, 0, across, down])
    }

    /// The pixel of a picture of this size that lies under one of the window's.
    pub fn pixel_under(self, (x, y): (u32, u32), size: (u32, u32)) -> Option<(u32, u32)> {
        let Self([left, top, width, height]) = self;
        let along = |at: u32, start: u32, shown: u32, side: u32| {
            at.checked_sub(start).filter(|&at| at < shown).map(|at| (2 * at + 1) * side / (2 * shown))
        };
        along(x, left, width, size.0).zip(along(y, top, height, size.1))
    }
}

#[derive(Default)]
pub struct Screen {
    texture: Texture,
    framebuffer: Framebuffer,
    size: (u32, u32),
}

impl Screen {
    pub fn load(&mut self, picture: &RawPicture) {
        let (size, pixels) = (picture.size(), pointer_to(picture.pixels()));
        let (width, height, target) = (size.0 as GLint, size.1 as GLint, gl::TEXTURE_2D);
        // SAFETY: with no padding after each row, GL reads just the picture's bytes.
        unsafe {
            gl::PixelStorei(gl::UNPACK_ALIGNMENT, 1);
            if size != self.size {
                *self = Self { texture: Texture::generate(), framebuffer: Framebuffer::generate(), size };
                gl::BindTexture(target, self.texture.id());
                gl::TexImage2D(
                    target,
                    0,
                    gl::RGBA as GLint,
                    width,
                    height,
                    0,
                    gl::BGRA,
                    gl::UNSIGNED_BYTE,
                    std::ptr::null(),
                );
                gl::BindFramebuffer(gl::READ_FRAMEBUFFER, self.framebuffer.id());
                gl::FramebufferTexture2D(gl::READ_FRAMEBUFFER, gl::COLOR_ATTACHMENT0, target, self.texture.id(), 0);
            }
            gl::BindTexture(target, self.texture.id());
            gl::TexSubImage2D(target, 0, 0, 0, width, height, gl::BGRA, gl::UNSIGNED_BYTE, pixels);
        }
    }

    pub fn size(&self) -> (u32, u32) {
        self.size
    }

    /// `room` is the part of the window that the panel leaves.
    pub fn show(&self, room: (u32, u32)) -> Placement {
        if room != self.size {
            framebuffer::clear(gl::COLOR_BUFFER_BIT, 0.0);
        }
        if self.size == (0, 0) {
            return Placement::default();
        }
        let placement = Placement::fitting(self.size, room);
        let [left, top, across, down] = placement.0.map(|pixels| pixels as GLint);
        let (width, height, top) = (self.size.0 as GLint, self.size.1 as GLint, room.1 as GLint - top);
        let filter = if across < width { gl::LINEAR } else { gl::NEAREST };
        unsafe {
            gl::Disable(gl::SCISSOR_TEST);
            gl::BindFramebuffer(gl::READ_FRAMEBUFFER, self.framebuffer.id());
            gl::BlitFramebuffer(
                0,
                0,
                width,
                height,
                left,
                top - down,
                left + across,
                top,
                gl::COLOR_BUFFER_BIT,
                filter,
            );
            gl::BindFramebuffer(gl::READ_FRAMEBUFFER, integer(gl::DRAW_FRAMEBUFFER_BINDING) as u32);
        }
        placement
    }
}
