//! Framebuffers of our own. One takes a single draw, to show what that draw paints. Another keeps a target's pixels.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use gl::types::{GLenum, GLint};
use image::RgbImage;

use super::bindings::{with_framebuffers, with_renderbuffer};
use super::slots::Slot;
use super::state::switches::Switch;
use super::state::target::{Target, set_draw_buffers};
use super::undo::{Changes, Undo, with_plain_packing};
use crate::book::gl_objects::{Framebuffer, Renderbuffer};

/// Neither black nor white, so that a black draw shows, and so does blending.
const GROUND: [f32; 4] = [0.3, 0.5, 0.4, 1.0];

/// A canvas's size, samples, colour formats and depth format.
type Layout = ((u32, u32), u32, Vec<GLenum>, Option<GLenum>);

pub struct Canvas {
    framebuffer: Framebuffer,
    layout: Layout,
    _buffers: Vec<Renderbuffer>,
}

/// One for each kind of target that has been needed.
#[derive(Default)]
pub struct Canvases(RefCell<HashMap<Layout, Rc<Canvas>>>);

impl Canvases {
    /// With the size and the colour buffers of `target`, one sample in each pixel, and a depth buffer.
    pub fn like(&self, target: &Target) -> Rc<Canvas> {
        let format = |buffer: &GLenum| target.colours.iter().find(|it| it.0 == *buffer).map(|it| it.1);
        let colours = target.draw_buffers.iter().map_while(format).collect();
        let layout = ((target.size.0.max(1), target.size.1.max(1)), 1, colours, Some(gl::DEPTH_COMPONENT24));
        self.0.borrow_mut().entry(layout).or_insert_with_key(|layout| Rc::new(Canvas::new(layout.clone()))).clone()
    }
}

impl Canvas {
    fn new(layout: Layout) -> Self {
        let (((width, height), samples, colours, depth), framebuffer) = (&layout, Framebuffer::generate());
        let points: Vec<GLenum> = (gl::COLOR_ATTACHMENT0..).take(colours.len()).collect();
        let attach = |(point, format): (GLenum, GLenum)| {
            let buffer = new_renderbuffer(format, (*width, *height), *samples);
            unsafe { gl::FramebufferRenderbuffer(gl::FRAMEBUFFER, point, gl::RENDERBUFFER, buffer.id()) };
            buffer
        };
        let depth = depth.map(|format| {
            (if has_stencil(format) { gl::DEPTH_STENCIL_ATTACHMENT } else { gl::DEPTH_ATTACHMENT }, format)
        });
        let _buffers = with_framebuffers(framebuffer.id(), framebuffer.id(), || {
            set_draw_buffers(&points);
            unsafe { gl::ReadBuffer(points.first().copied().unwrap_or(gl::NONE)) };
            points.iter().copied().zip(colours.iter().copied()).chain(depth).map(attach).collect()
        });
        Self { framebuffer, layout, _buffers }
    }

    pub fn size(&self) -> (u32, u32) {
        self.layout.0
    }

    pub fn framebuffer(&self) -> u32 {
        self.framebuffer.id()
    }

    pub fn clear(&self) {
        let mut changes = unhindered();
        changes.set(Switch::ColourMask, &[1.0; 4]);
        changes.set(Switch::DepthMask, &[1.0]);
        with_framebuffers(self.framebuffer(), self.framebuffer(), || unsafe {
            (0..self.layout.2.len()).for_each(|index| gl::ClearBufferfv(gl::COLOR, index as GLint, GROUND.as_ptr()));
            gl::ClearBufferfv(gl::DEPTH, 0, &1.0);
        });
    }

    /// Its colour buffers, one below another. With none, its depth, as stripes that show a small change.
    pub fn read(&self) -> RgbImage {
        let ((width, height), _, colours, _) = &self.layout;
        let mut picture = RgbImage::new(*width, height * colours.len().max(1) as u32);
        let plane = (width * height) as usize * 3;
        // SAFETY: each call below has room for three numbers of its type, or one depth, in each pixel.
        let read = |format, number_type, into: *mut u8| unsafe {
            gl::ReadPixels(0, 0, *width as GLint, *height as GLint, format, number_type, into.cast());
        };
        let read_floats = |format: GLenum| {
            let mut floats = vec![0.0_f32; plane];
            read(format, gl::FLOAT, floats.as_mut_ptr().cast());
            floats
        };
        let read_plane = |(index, bytes): (usize, &mut [u8])| {
            let Some(&format) = colours.get(index) else {
                let stripes = read_floats(gl::DEPTH_COMPONENT)
                    .into_iter()
                    .map(|depth| (depth * 65535.0 % 510.0 - 255.0).abs() as u8);
                return bytes.chunks_mut(3).zip(stripes).for_each(|(pixel, stripe)| pixel.fill(stripe));
            };
            unsafe { gl::ReadBuffer(gl::COLOR_ATTACHMENT0 + index as u32) };
            match format {
                gl::RGBA8 => read(gl::RGB, gl::UNSIGNED_BYTE, bytes.as_mut_ptr()),
                gl::RGBA32F => {
                    // Values of any size fit, and those near 0 keep the most detail.
                    let squeezed = read_floats(gl::RGB)
                        .into_iter()
                        .map(|value| (128.0 + 127.0 * value / (1.0 + value.abs())) as u8);
                    bytes.iter_mut().zip(squeezed).for_each(|(byte, value)| *byte = value);
                }
                _ => read(gl::RGB_INTEGER, gl::UNSIGNED_BYTE, bytes.as_mut_ptr()),
            }
        };
        let read_all = || with_plain_packing(|| picture.chunks_mut(plane).enumerate().for_each(read_plane));
        with_framebuffers(self.framebuffer(), self.framebuffer(), read_all);
        picture
    }
}

fn has_stencil(format: GLenum) -> bool {
    [gl::DEPTH24_STENCIL8, gl::DEPTH32F_STENCIL8].contains(&format)
}

pub fn new_renderbuffer(format: GLenum, (width, height): (u32, u32), samples: u32) -> Renderbuffer {
    let (buffer, samples) = (Renderbuffer::generate(), if samples > 1 { samples as GLint } else { 0 });
    with_renderbuffer(buffer.id(), || unsafe {
        gl::RenderbufferStorageMultisample(gl::RENDERBUFFER, samples, format, width as GLint, height as GLint);
    });
    buffer
}

/// Turns off what would keep a clear or a copy from doing all of its work.
pub fn unhindered() -> Changes {
    let mut changes = Changes::default();
    for capability in [gl::SCISSOR_TEST, gl::RASTERIZER_DISCARD, gl::FRAMEBUFFER_SRGB] {
        changes.enable(capability, false);
    }
    changes
}

/// How many primitives the last stage before the rasteriser makes while `draw` runs.
pub fn count_primitives<T>(draw: impl FnOnce() -> T) -> (u32, T) {
    let (mut query, mut count) = (0, 0);
    unsafe {
        gl::GenQueries(1, &mut query);
        gl::BeginQuery(gl::PRIMITIVES_GENERATED, query);
        let result = draw();
        gl::EndQuery(gl::PRIMITIVES_GENERATED);
        gl::GetQueryObjectuiv(query, gl::QUERY_RESULT, &mut count);
        gl::DeleteQueries(1, &query);
        (count, result)
    }
}

/// What gives a target its present pixels again.
pub fn save_pixels(target: Target) -> Undo {
    let copy = Canvas::new((target.size, target.samples, target.colours.iter().map(|it| it.1).collect(), target.depth));
    let own_points: Vec<GLenum> = target.colours.iter().map(|it| it.0).collect();
    let copy_points: Vec<GLenum> = (gl::COLOR_ATTACHMENT0..).take(own_points.len()).collect();
    let blit = move |(from, from_points): (u32, &[GLenum]), (to, to_points): (u32, &[GLenum])| {
        let (mut changes, (width, height)) = (unhindered(), (target.size.0 as GLint, target.size.1 as GLint));
        changes.save(Slot::ReadBuffer(from));
        changes.save(Slot::DrawBuffers(to));
        with_framebuffers(from, to, || unsafe {
            let blit = |bits| gl::BlitFramebuffer(0, 0, width, height, 0, 0, width, height, bits, gl::NEAREST);
            blit(gl::DEPTH_BUFFER_BIT | gl::STENCIL_BUFFER_BIT);
            for (&from, &to) in from_points.iter().zip(to_points) {
                gl::ReadBuffer(from);
                gl::DrawBuffer(to);
                blit(gl::COLOR_BUFFER_BIT);
            }
        });
    };
    blit((target.framebuffer, &own_points), (copy.framebuffer(), &copy_points));
    Box::new(move || blit((copy.framebuffer(), &copy_points), (target.framebuffer, &own_points)))
}

/// What a draw paints on a canvas. Most of that is plain ground, so a frame's many outputs take little memory.
pub struct PackedOutput {
    size: (u32, u32),
    bytes: Vec<u8>,
}

impl PackedOutput {
    pub fn new(picture: &RgbImage) -> Self {
        Self { size: picture.dimensions(), bytes: snap::raw::Encoder::new().compress_vec(picture).unwrap_or_default() }
    }

    pub fn picture(&self) -> RgbImage {
        let bytes = snap::raw::Decoder::new().decompress_vec(&self.bytes).unwrap_or_default();
        RgbImage::from_raw(self.size.0, self.size.1, bytes).unwrap_or_default()
    }
}
