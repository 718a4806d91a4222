//! Reads back what was drawn, and returns GL to the state that a scene expects to start from.
#![allow(unsafe_code)]

use gl::types::GLbitfield;
use image::{ImageBuffer, Luma, RgbImage};

use crate::book::gl_objects::{Framebuffer, Renderbuffer};
use crate::system::gl_query::{has_gl_4_3, integer};

pub fn read_colour((width, height): (u32, u32)) -> RgbImage {
    let source = integer(gl::DRAW_FRAMEBUFFER_BINDING);
    let resolved = (integer(gl::SAMPLES) > 1).then(|| resolve(width as i32, height as i32));
    let mut image = RgbImage::new(width, height);
    unsafe {
        gl::PixelStorei(gl::PACK_ALIGNMENT, 1);
        gl::ReadPixels(0, 0, width as i32, height as i32, gl::RGB, gl::UNSIGNED_BYTE, image.as_mut_ptr().cast());
        if resolved.is_some() {
            gl::BindFramebuffer(gl::FRAMEBUFFER, source as u32);
        }
    }
    flip_rows(&mut image, width as usize * 3);
    image
}

/// GL's first row is the bottom one. `imageops` would swap them a pixel at a time.
fn flip_rows<T>(samples: &mut [T], row_length: usize) {
    let mut rows = samples.chunks_exact_mut(row_length);
    while let Some((top, bottom)) = rows.next().zip(rows.next_back()) {
        top.swap_with_slice(bottom);
    }
}

/// Averages each pixel's samples into a copy, and binds that. Asked
/// directly, llvmpipe gives only the first sample.
fn resolve(width: i32, height: i32) -> (Framebuffer, Renderbuffer) {
    let (copy, pixels) = (Framebuffer::generate(), Renderbuffer::generate());
    unsafe {
        gl::BindRenderbuffer(gl::RENDERBUFFER, pixels.id());
        gl::RenderbufferStorage(gl::RENDERBUFFER, gl::RGBA8, width, height);
        gl::BindFramebuffer(gl::DRAW_FRAMEBUFFER, copy.id());
        gl::FramebufferRenderbuffer(gl::DRAW_FRAMEBUFFER, gl::COLOR_ATTACHMENT0, gl::RENDERBUFFER, pixels.id());
        gl::BlitFramebuffer(0, 0, width, height, 0, 0, width, height, gl::COLOR_BUFFER_BIT, gl::NEAREST);
        gl::BindFramebuffer(gl::FRAMEBUFFER, copy.id());
    }
    (copy, pixels)
}

/// From the bottom left.
pub fn read_pixel(x: i32, y: i32) -> [f32; 4] {
    let mut colour = [0.0; 4];
    unsafe { gl::ReadPixels(x, y, 1, 1, gl::RGBA, gl::FLOAT, colour.as_mut_ptr().cast()) };
    colour
}

/// From the bottom left.
pub fn read_depth_at((x, y): (i32, i32)) -> f32 {
    let mut depth = 1.0_f32;
    unsafe { gl::ReadPixels(x, y, 1, 1, gl::DEPTH_COMPONENT, gl::FLOAT, (&raw mut depth).cast()) };
    depth
}

/// 1 where nothing was drawn.
pub fn read_depth((width, height): (u32, u32)) -> ImageBuffer<Luma<f32>, Vec<f32>> {
    let mut image = ImageBuffer::<Luma<f32>, Vec<f32>>::new(width, height);
    unsafe {
        gl::ReadPixels(0, 0, width as i32, height as i32, gl::DEPTH_COMPONENT, gl::FLOAT, image.as_mut_ptr().cast())
    };
    flip_rows(&mut image, width as usize);
    image
}

/// Undoes whatever a scene, the panel or `diff` may have left. `only` is the part to draw, if not all.
pub fn begin_frame((width, height): (u32, u32), line_width: f32, only: Option<[i32; 4]>) {
    let switches = [gl::BLEND, gl::CULL_FACE, gl::DEPTH_TEST, gl::SCISSOR_TEST, gl::TEXTURE_CUBE_MAP_SEAMLESS];
    unsafe {
        for switch in switches {
            gl::Disable(switch);
        }
        gl::Viewport(0, 0, width as i32, height as i32);
        if let Some([x, y, width, height]) = only {
            gl::Enable(gl::SCISSOR_TEST);
            gl::Scissor(x, y, width, height);
        }
        // A Mac draws no wide lines.
        gl::LineWidth(if line_width > 1.0 && has_gl_4_3() { line_width } else { 1.0 });
        gl::DepthFunc(gl::LESS);
        gl::FrontFace(gl::CCW);
        gl::PolygonMode(gl::FRONT_AND_BACK, gl::FILL);
        gl::ClearColor(0.0, 0.0, 0.0, 0.0);
    }
}

/// All of it, since a driver may compile a shader to clear a part.
pub fn clear(buffers: GLbitfield, grey: f32) {
    unsafe {
        gl::Disable(gl::SCISSOR_TEST);
        gl::ClearColor(grey, grey, grey, grey);
        gl::Clear(buffers);
    }
}

/// Waits until the driver has drawn all that it was asked to.
pub fn finish() {
    unsafe { gl::Finish() }
}
