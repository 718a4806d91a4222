//! A framebuffer object in place of a hidden window that holds no pixels. GLFW promises nothing of one.
#![allow(unsafe_code)]

use anyhow::{Result, ensure};

use crate::book::gl_objects::{Framebuffer, Renderbuffer};
use crate::gl_query::{check_errors, floats, integer};
use crate::host::framebuffer::read_colour;

/// Whether what is drawn now can be read back, all over. It leaves the picture cleared.
pub fn holds_pixels(size: (u32, u32)) -> bool {
    let before = floats(gl::COLOR_CLEAR_VALUE);
    let clear_to = |[red, green, blue, alpha]: [f32; 4]| unsafe {
        gl::ClearColor(red, green, blue, alpha);
        gl::Clear(gl::COLOR_BUFFER_BIT);
    };
    clear_to([1.0, 0.0, 1.0, 1.0]);
    let holds = read_colour(size).pixels().all(|pixel| pixel.0 == [255, 0, 255]);
    clear_to(before);
    holds
}

pub struct StandIn {
    framebuffer: Framebuffer,
    colour: Renderbuffer,
    depth: Renderbuffer,
    samples: i32,
}

impl StandIn {
    /// It takes as many samples as the window does.
    pub fn new() -> Self {
        let (colour, depth) = (Renderbuffer::generate(), Renderbuffer::generate());
        Self { framebuffer: Framebuffer::generate(), colour, depth, samples: integer(gl::SAMPLES) }
    }

    /// Also binds it.
    pub fn resize(&self, (width, height): (u32, u32)) -> Result<()> {
        let parts = [
            (&self.colour, gl::RGBA8, gl::COLOR_ATTACHMENT0),
            (&self.depth, gl::DEPTH_COMPONENT24, gl::DEPTH_ATTACHMENT),
        ];
        unsafe {
            gl::BindFramebuffer(gl::FRAMEBUFFER, self.framebuffer.id());
            for (storage, format, attachment) in parts {
                gl::BindRenderbuffer(gl::RENDERBUFFER, storage.id());
                gl::RenderbufferStorageMultisample(gl::RENDERBUFFER, self.samples, format, width as i32, height as i32);
                gl::FramebufferRenderbuffer(gl::FRAMEBUFFER, attachment, gl::RENDERBUFFER, storage.id());
            }
        }
        check_errors("making a framebuffer object")?;
        ensure!(holds_pixels((width, height)), "neither a hidden window nor a framebuffer object holds its pixels");
        Ok(())
    }
}
