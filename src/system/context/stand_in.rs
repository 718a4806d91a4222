//! A framebuffer object in place of a hidden window that holds no pixels. GLFW promises nothing of one.
#![allow(unsafe_code)]

use anyhow::{Result, ensure};

use super::ContextFormat;
use crate::book::gl_objects::{Framebuffer, Renderbuffer};
use crate::system::framebuffer::read_colour;
use crate::system::gl_query::{check_errors, floats, integer};

/// Whether what is drawn now can be read back, all over. It leaves the picture cleared.
fn holds_pixels(size: (u32, u32)) -> bool {
    let before = floats(gl::COLOR_CLEAR_VALUE);
    let clear_to = |[red, green, blue, alpha]: [f32; 4]| unsafe {
        gl::ClearColor(red, green, blue, alpha);
        gl::Clear(gl::COLOR_BUFFER_BIT);
    };
    clear_to([1.0, 0.0, 1.0, 1.0]);
    let holds = read_colour(size).pixels().all(|pixel| pixel.0 == [255, 0, 255]);
    clear_to(before);
    // With no framebuffer at all, those calls fail. The error is taken here, or the next check would find it.
    check_errors("reading a pixel").is_ok() && holds
}

pub struct StandIn {
    framebuffer: Framebuffer,
    colour: Renderbuffer,
    depth: Renderbuffer,
    samples: i32,
}

impl StandIn {
    /// `None` if the current window will do for a picture of `size`. It takes as many samples as the window does.
    pub fn if_needed(window_size: (u32, u32), size: (u32, u32)) -> Option<Self> {
        // Windows has a smallest window, and its corner will do.
        if window_size.0 >= size.0 && window_size.1 >= size.1 && holds_pixels(size) {
            return None;
        }
        let (colour, depth) = (Renderbuffer::generate(), Renderbuffer::generate());
        Some(Self { framebuffer: Framebuffer::generate(), colour, depth, samples: integer(gl::SAMPLES) })
    }

    /// Also binds it.
    pub fn resize(&self, (width, height): (u32, u32), format: ContextFormat) -> Result<()> {
        let depth_point = if format.stencil_bits > 0 { gl::DEPTH_STENCIL_ATTACHMENT } else { gl::DEPTH_ATTACHMENT };
        let bound = integer(gl::RENDERBUFFER_BINDING) as u32;
        let parts = [
            (&self.colour, if format.is_srgb { gl::SRGB8_ALPHA8 } else { gl::RGBA8 }, gl::COLOR_ATTACHMENT0),
            (&self.depth, format.depth_format(), depth_point),
        ];
        unsafe {
            gl::BindFramebuffer(gl::FRAMEBUFFER, self.framebuffer.id());
            for (storage, format, attachment) in parts {
                gl::BindRenderbuffer(gl::RENDERBUFFER, storage.id());
                gl::RenderbufferStorageMultisample(gl::RENDERBUFFER, self.samples, format, width as i32, height as i32);
                gl::FramebufferRenderbuffer(gl::FRAMEBUFFER, attachment, gl::RENDERBUFFER, storage.id());
            }
            gl::BindRenderbuffer(gl::RENDERBUFFER, bound);
        }
        check_errors("making a framebuffer object")?;
        ensure!(holds_pixels((width, height)), "neither a hidden window nor a framebuffer object holds its pixels");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::context::pbuffer::Pbuffer;
    use crate::system::framebuffer::clear;

    #[test]
    fn it_serves_when_the_window_has_no_framebuffer() {
        let size = (40, 30);
        let mut context = Pbuffer::new(ContextFormat::plain(1), None).unwrap();
        context.resize(size).unwrap();
        assert!(StandIn::if_needed(size, size).is_none());

        context.make_current_without_a_surface();
        assert_eq!(unsafe { gl::CheckFramebufferStatus(gl::FRAMEBUFFER) }, gl::FRAMEBUFFER_UNDEFINED);
        let stand_in = StandIn::if_needed(size, size).unwrap();
        stand_in.resize(size, ContextFormat::plain(1)).unwrap();
        clear(gl::COLOR_BUFFER_BIT, 0.2);
        assert!(read_colour(size).pixels().all(|pixel| pixel.0 == [51; 3]));
        check_errors("drawing").unwrap();
    }
}
