//! GL contexts: in a GLFW window, or offscreen.
#![allow(unsafe_code)]

mod current;
mod offscreen;
mod pbuffer;
#[cfg(target_os = "linux")]
mod seat;
mod stand_in;
mod window;

use std::ffi::CStr;

use crate::system::gl_query::{has_gl_4_3, integer};
pub use offscreen::Offscreen;
pub use window::{GlWindow, Sizing};

/// The book's version, and then the last that macOS has.
const VERSIONS: [(u32, u32); 2] = [(4, 3), (4, 1)];

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Core,
    /// For replaying a program that had one.
    Compatibility,
}

/// What an offscreen context and its buffers are like.
#[derive(Clone, Copy)]
pub struct ContextFormat {
    pub samples: u32,
    pub profile: Profile,
    pub depth_bits: u32,
    pub stencil_bits: u32,
    /// Whether `GL_FRAMEBUFFER_SRGB` has an effect.
    pub is_srgb: bool,
    /// Whether a read past the end of a buffer is harmless, where the driver offers that.
    pub is_robust: bool,
}

impl ContextFormat {
    /// What our own scenes need.
    pub fn plain(samples: u32) -> Self {
        Self { samples, profile: Profile::Core, depth_bits: 24, stencil_bits: 0, is_srgb: false, is_robust: false }
    }

    /// As a renderbuffer's format.
    pub fn depth_format(&self) -> gl::types::GLenum {
        match (self.depth_bits, self.stencil_bits) {
            (16, 0) => gl::DEPTH_COMPONENT16,
            (_, 0) => gl::DEPTH_COMPONENT24,
            _ => gl::DEPTH24_STENCIL8,
        }
    }
}

const NO_GL: &str = "envmap needs OpenGL 4.3, or at least 4.1. Update the graphics driver; on Linux, Mesa's software \
                     renderer will do (Debian: libgl1-mesa-dri libegl1, then LIBGL_ALWAYS_SOFTWARE=1)";

/// The current context's name for its driver.
pub fn renderer() -> String {
    let name = unsafe { gl::GetString(gl::RENDERER) };
    if name.is_null() { String::new() } else { unsafe { CStr::from_ptr(name.cast()) }.to_string_lossy().into_owned() }
}

/// How many the current context takes in each pixel.
pub fn samples() -> u32 {
    integer(gl::SAMPLES).max(1) as u32
}

pub fn fallback_note() -> Option<&'static str> {
    (!has_gl_4_3()).then_some("This driver has no OpenGL 4.3, so envmap uses 4.1 and adapts the shaders as they load.")
}

/// Where the current context is not the one that was asked for.
pub fn notes(samples_wanted: u32) -> Vec<String> {
    let other_samples = (samples() != samples_wanted)
        .then(|| format!("This driver cannot take {samples_wanted} samples a pixel, so it takes {}.", samples()));
    fallback_note().map(String::from).into_iter().chain(other_samples).collect()
}
