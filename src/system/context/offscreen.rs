//! Somewhere to draw that nobody sees.

use anyhow::{Context as _, Result, bail, ensure};
use glfw::{Context as _, WindowHint};

use super::pbuffer::Pbuffer;
use super::stand_in::StandIn;
use super::window::{GlWindow, Sizing};
use super::{NO_GL, Profile};
use crate::book::window::has_display;
use crate::system::gl_query::integer;
use crate::system::memory;

/// Where it can be, it is a surface and not a framebuffer object, whose rows run the other way and so
/// round a few pixels differently from a window's.
pub struct Offscreen {
    stand_in: Option<StandIn>,
    surface: Surface,
    size: (u32, u32),
    samples: u32,
}

impl Drop for Offscreen {
    fn drop(&mut self) {
        if self.stand_in.is_some() {
            self.make_current();
        }
    }
}

enum Surface {
    Pbuffer(Box<Pbuffer>),
    HiddenWindow(GlWindow),
}

impl Offscreen {
    pub fn new(size: (u32, u32), samples: u32) -> Result<Self> {
        Self::with_profile(size, samples, Profile::Core)
    }

    pub fn with_profile(size: (u32, u32), samples: u32, profile: Profile) -> Result<Self> {
        let surface = match Pbuffer::new(samples, profile) {
            Ok(pbuffer) => Surface::Pbuffer(Box::new(pbuffer)),
            Err(no_egl) if has_display() => {
                let mut hints = vec![WindowHint::Decorated(false)];
                if profile == Profile::Compatibility {
                    hints.push(WindowHint::OpenGlProfile(glfw::OpenGlProfileHint::Compat));
                }
                let hidden = GlWindow::open(size, Sizing::Pixels, samples, &hints);
                Surface::HiddenWindow(hidden.with_context(|| format!("{no_egl:#}, and a hidden window failed too"))?)
            }
            Err(no_egl) => bail!("{no_egl:#}, and there is no display for a hidden window. {NO_GL}"),
        };
        let mut offscreen = Self { stand_in: None, surface, size: (0, 0), samples };
        offscreen.resize(size)?;
        Ok(offscreen)
    }

    pub fn function(&mut self, name: &str) -> *const std::ffi::c_void {
        match &mut self.surface {
            Surface::Pbuffer(pbuffer) => pbuffer.function(name),
            Surface::HiddenWindow(hidden) => hidden.function(name),
        }
    }

    /// For when several contexts take turns.
    pub fn make_current(&mut self) {
        match &mut self.surface {
            Surface::Pbuffer(pbuffer) => pbuffer.make_current(),
            Surface::HiddenWindow(hidden) => hidden.window.make_current(),
        }
    }

    /// Also makes it current.
    pub fn resize(&mut self, size: (u32, u32)) -> Result<()> {
        self.make_current();
        if size == self.size {
            return Ok(());
        }
        let too_large = || format!("the driver cannot draw {}x{}; try a smaller --size", size.0, size.1);
        let limit = integer(gl::MAX_RENDERBUFFER_SIZE);
        ensure!(size.0.max(size.1) <= limit as u32, "{} (its limit is {limit} a side)", too_large());
        memory::check_room_for(size, self.samples)?;
        match &mut self.surface {
            Surface::Pbuffer(pbuffer) => pbuffer.resize(size).with_context(too_large)?,
            Surface::HiddenWindow(hidden) => {
                if self.stand_in.is_none() {
                    hidden.resize(size.0 as i32, size.1 as i32);
                    // The buffers take the new size at the next swap.
                    hidden.glfw.poll_events();
                    hidden.window.swap_buffers();
                    self.stand_in = StandIn::if_needed(hidden.framebuffer_size(), size);
                }
                if let Some(stand_in) = &self.stand_in {
                    stand_in.resize(size).with_context(too_large)?;
                }
            }
        }
        self.size = size;
        Ok(())
    }
}
