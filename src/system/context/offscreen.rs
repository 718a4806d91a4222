//! Somewhere to draw that nobody sees.

use anyhow::{Context as _, Result, ensure};
use glfw::{Context as _, ContextRobustnessHint, OpenGlProfileHint, WindowHint};

use super::pbuffer::Pbuffer;
use super::stand_in::StandIn;
use super::window::{GlWindow, Sizing};
use super::{ContextFormat, NO_GL, Profile};
use crate::book::window::has_display;
use crate::system::gl_query::integer;
use crate::system::memory;

/// Where it can be, it is a surface and not a framebuffer object, whose rows run the other way and so
/// round a few pixels differently from a window's.
pub struct Offscreen {
    stand_in: Option<StandIn>,
    surface: Surface,
    size: (u32, u32),
    format: ContextFormat,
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

impl Surface {
    fn open(size: (u32, u32), format: ContextFormat, sharer: Option<&Self>) -> Result<Self> {
        let pbuffer = |sharer| Ok(Self::Pbuffer(Box::new(Pbuffer::new(format, sharer)?)));
        let hidden_window = |sharer| {
            let profile = match format.profile {
                Profile::Core => OpenGlProfileHint::Core,
                Profile::Compatibility => OpenGlProfileHint::Compat,
            };
            let robustness = match format.is_robust {
                true => ContextRobustnessHint::NoResetNotification,
                false => ContextRobustnessHint::NoRobustness,
            };
            let hints = [
                WindowHint::Decorated(false),
                WindowHint::OpenGlProfile(profile),
                WindowHint::DepthBits(Some(format.depth_bits)),
                WindowHint::StencilBits(Some(format.stencil_bits)),
                WindowHint::SRgbCapable(format.is_srgb),
                WindowHint::ContextRobustness(robustness),
            ];
            GlWindow::open_sharing(size, Sizing::Pixels, format.samples, &hints, sharer).map(Self::HiddenWindow)
        };
        match sharer {
            Some(Self::Pbuffer(sharer)) => pbuffer(Some(sharer)),
            Some(Self::HiddenWindow(sharer)) => hidden_window(Some(sharer)),
            None => pbuffer(None).or_else(|no_egl: anyhow::Error| {
                ensure!(has_display(), "{no_egl:#}, and there is no display for a hidden window. {NO_GL}");
                hidden_window(None).with_context(|| format!("{no_egl:#}, and a hidden window failed too"))
            }),
        }
    }
}

impl Offscreen {
    pub fn new(size: (u32, u32), samples: u32) -> Result<Self> {
        Self::with_format(size, ContextFormat::plain(samples), None)
    }

    /// It can use the buffers, textures and programs of `sharer`.
    pub fn with_format(size: (u32, u32), format: ContextFormat, sharer: Option<&Self>) -> Result<Self> {
        let open = |format| Surface::open(size, format, sharer.map(|sharer| &sharer.surface));
        let surface = match open(format) {
            Err(_) if format.is_robust => open(ContextFormat { is_robust: false, ..format }),
            opened => opened,
        };
        let mut offscreen = Self { stand_in: None, surface: surface?, size: (0, 0), format };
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
            Surface::HiddenWindow(hidden) => hidden.make_current(),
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
        memory::check_room_for(size, self.format.samples)?;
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
                    stand_in.resize(size, self.format).with_context(too_large)?;
                }
            }
        }
        self.size = size;
        Ok(())
    }
}
