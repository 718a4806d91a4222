//! Reads back what was drawn, and returns GL to the state that a scene expects to start from.
#![allow(unsafe_code)]

use gl::types::{GLbitfield, GLenum};
use image::{ImageBuffer, Luma, Rgb, RgbImage};

use crate::book::gl_objects::{Framebuffer, Renderbuffer};
use crate::system::gl_query::{has_gl_4_3, integer};

/// Pixels as a window holds them, so that a driver need not convert them: blue, green, red and alpha, from the bottom
/// row up.
#[derive(Default)]
pub struct RawPicture {
    size: (u32, u32),
    pixels: Vec<[u8; 4]>,
}

impl RawPicture {
    pub fn size(&self) -> (u32, u32) {
        self.size
    }

    /// There is one for each pixel of `size`.
    pub fn pixels(&self) -> &[[u8; 4]] {
        &self.pixels
    }

    /// It keeps its memory from one frame to the next.
    pub fn read(&mut self, size: (u32, u32)) {
        self.size = size;
        self.pixels.resize(size.0 as usize * size.1 as usize, [0; 4]);
        read_into(self.pixels.as_flattened_mut(), size, gl::BGRA);
    }

    pub fn to_image(&self) -> RgbImage {
        let (width, height) = self.size;
        RgbImage::from_fn(width, height, |x, y| {
            let [blue, green, red, _] = self.pixels[((height - 1 - y) * width + x) as usize];
            Rgb([red, green, blue])
        })
    }
}

impl From<&RgbImage> for RawPicture {
    fn from(image: &RgbImage) -> Self {
        let pixels = image.rows().rev().flatten().map(|&Rgb([red, green, blue])| [blue, green, red, 255]).collect();
        Self { size: image.dimensions(), pixels }
    }
}

pub fn read_colour((width, height): (u32, u32)) -> RgbImage {
    let mut image = RgbImage::new(width, height);
    read_into(&mut image, (width, height), gl::RGB);
    flip_rows(&mut image, width as usize * 3);
    image
}

/// `format` is `GL_RGB` or `GL_BGRA`.
fn read_into(bytes: &mut [u8], (width, height): (u32, u32), format: GLenum) {
    assert_eq!(bytes.len(), width as usize * height as usize * if format == gl::RGB { 3 } else { 4 });
    let source = integer(gl::DRAW_FRAMEBUFFER_BINDING);
    let resolved = (integer(gl::SAMPLES) > 1).then(|| resolve(width as i32, height as i32));
    unsafe {
        gl::PixelStorei(gl::PACK_ALIGNMENT, 1);
        gl::ReadPixels(0, 0, width as i32, height as i32, format, gl::UNSIGNED_BYTE, bytes.as_mut_ptr().cast());
        if resolved.is_some() {
            gl::BindFramebuffer(gl::FRAMEBUFFER, source as u32);
        }
    }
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
