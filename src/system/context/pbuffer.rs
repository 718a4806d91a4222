//! A context with no display at all, through EGL.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::null;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use khronos_egl as egl;

use super::current::{self, Library};
use super::{ContextFormat, Profile, VERSIONS};

type Egl = egl::DynamicInstance<egl::EGL1_5>;

pub struct Pbuffer {
    egl: &'static Egl,
    display: egl::Display,
    config: egl::Config,
    context: egl::Context,
    surface: Option<egl::Surface>,
    is_srgb: bool,
}

impl Pbuffer {
    pub fn new(format: ContextFormat, sharer: Option<&Self>) -> Result<Self> {
        const PLATFORM_DEVICE: egl::Enum = 0x313F;
        const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;
        // Never unloaded: drivers leave threads and exit handlers behind.
        static EGL: LazyLock<Option<Egl>> = LazyLock::new(|| unsafe { Egl::load_required() }.ok());
        let egl = EGL.as_ref().context("there is no EGL library")?;
        let devices = devices(egl).into_iter().map(|device| (PLATFORM_DEVICE, device));
        let mut pbuffer = devices
            .chain([(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY)])
            .find_map(|(platform, native)| Self::on(egl, platform, native, format, sharer).ok())
            .context("no EGL driver offers a recent enough OpenGL")?;
        pbuffer.resize((1, 1))?;
        gl::load_with(|name| pbuffer.function(name));
        Ok(pbuffer)
    }

    fn on(
        egl: &'static Egl,
        platform: egl::Enum,
        native: *mut c_void,
        format: ContextFormat,
        sharer: Option<&Self>,
    ) -> Result<Self> {
        let display = unsafe { egl.get_platform_display(platform, native, &[egl::ATTRIB_NONE]) }?;
        egl.initialize(display)?;
        egl.bind_api(egl::OPENGL_API)?;
        let wanted = [
            [egl::SURFACE_TYPE, egl::PBUFFER_BIT],
            [egl::RENDERABLE_TYPE, egl::OPENGL_BIT],
            [egl::RED_SIZE, 8],
            [egl::GREEN_SIZE, 8],
            [egl::BLUE_SIZE, 8],
            [egl::ALPHA_SIZE, 8],
            [egl::DEPTH_SIZE, format.depth_bits as i32],
            [egl::STENCIL_SIZE, format.stencil_bits as i32],
            [egl::NONE, egl::NONE],
        ];
        let mut configs = Vec::with_capacity(1024);
        egl.choose_config(display, wanted.as_flattened(), &mut configs)?;
        // Deeper colour is listed first, but a window has 8 bits.
        let attribute = |config: &egl::Config, name| egl.get_config_attrib(display, *config, name).unwrap_or(0) as u32;
        configs.retain(|config| attribute(config, egl::RED_SIZE) == 8);
        let samples = nearest_samples(format.samples, configs.iter().map(|config| attribute(config, egl::SAMPLES)));
        let config = configs
            .into_iter()
            .find(|config| attribute(config, egl::SAMPLES) == samples)
            .context("no 8-bit pbuffer")?;
        let profile = match format.profile {
            Profile::Core => egl::CONTEXT_OPENGL_CORE_PROFILE_BIT,
            Profile::Compatibility => egl::CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT,
        };
        let context = VERSIONS.into_iter().find_map(|(major, minor)| {
            let version = [
                [egl::CONTEXT_MAJOR_VERSION, major as i32],
                [egl::CONTEXT_MINOR_VERSION, minor as i32],
                [egl::CONTEXT_OPENGL_PROFILE_MASK, profile],
                // A driver that cannot be robust refuses the attribute, whatever its value.
                [if format.is_robust { egl::CONTEXT_OPENGL_ROBUST_ACCESS } else { egl::NONE }, egl::TRUE as i32],
                [egl::NONE, egl::NONE],
            ];
            egl.create_context(display, config, sharer.map(|sharer| sharer.context), version.as_flattened()).ok()
        });
        let context = context.context("too old")?;
        Ok(Self { egl, display, config, context, surface: None, is_srgb: format.is_srgb })
    }

    pub fn function(&self, name: &str) -> *const c_void {
        self.egl.get_proc_address(name).map_or(null(), |function| function as *const c_void)
    }

    fn take_the_thread(&self) {
        let (egl, display) = (self.egl, self.display);
        current::hand_to(Library::Egl, move || _ = egl.make_current(display, None, None, None));
    }

    pub fn make_current(&self) {
        self.take_the_thread();
        if self.egl.get_current_context() != Some(self.context) {
            let _ = self.egl.make_current(self.display, self.surface, self.surface, Some(self.context));
        }
    }

    #[cfg(test)]
    pub fn make_current_without_a_surface(&self) {
        self.egl.make_current(self.display, None, None, Some(self.context)).unwrap();
    }

    pub fn resize(&mut self, (width, height): (u32, u32)) -> Result<()> {
        // EGL_MAX_PBUFFER_WIDTH is no guide: Mesa says 4096, and draws far more.
        let mut attributes = vec![egl::WIDTH, width as i32, egl::HEIGHT, height as i32];
        if self.is_srgb {
            attributes.extend([egl::GL_COLORSPACE, egl::GL_COLORSPACE_SRGB]);
        }
        attributes.push(egl::NONE);
        let surface = self.egl.create_pbuffer_surface(self.display, self.config, &attributes)?;
        self.take_the_thread();
        self.egl.make_current(self.display, Some(surface), Some(surface), Some(self.context))?;
        if let Some(old) = self.surface.replace(surface) {
            self.egl.destroy_surface(self.display, old)?;
        }
        Ok(())
    }
}

impl Drop for Pbuffer {
    fn drop(&mut self) {
        if self.egl.get_current_context() == Some(self.context) {
            let _ = self.egl.make_current(self.display, None, None, None);
        }
        if let Some(surface) = self.surface {
            let _ = self.egl.destroy_surface(self.display, surface);
        }
        let _ = self.egl.destroy_context(self.display, self.context);
    }
}

/// The fewest samples on offer that are enough, or else the most. GL counts a plain surface as 0.
fn nearest_samples(wanted: u32, offered: impl Iterator<Item = u32>) -> u32 {
    offered.min_by_key(|&count| (wanted.saturating_sub(count.max(1)), count)).unwrap_or(0)
}

fn devices(egl: &Egl) -> Vec<*mut c_void> {
    type QueryDevices = unsafe extern "system" fn(egl::Int, *mut *mut c_void, *mut egl::Int) -> egl::Boolean;
    let Some(query) = egl.get_proc_address("eglQueryDevicesEXT") else { return Vec::new() };
    let (mut devices, mut count) = (vec![std::ptr::null_mut(); 16], 0);
    // SAFETY: that is the signature in EGL_EXT_device_enumeration, and the list has room for 16.
    unsafe { std::mem::transmute::<extern "system" fn(), QueryDevices>(query)(16, devices.as_mut_ptr(), &mut count) };
    devices.truncate(count as usize);
    devices
}
