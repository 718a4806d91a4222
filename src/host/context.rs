//! GL 4.3 core contexts: in a GLFW window, or in an EGL pbuffer with no display at all.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::ptr::null;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use glfw::{Context as _, Glfw, GlfwReceiver, PWindow, WindowEvent, WindowHint};
use khronos_egl as egl;

const NO_GL_43: &str = "envmap needs OpenGL 4.3. Update the graphics driver; on Linux, Mesa's software renderer will do \
                        (Debian: libgl1-mesa-dri libegl1, then LIBGL_ALWAYS_SOFTWARE=1). macOS stops at OpenGL 4.1";

thread_local! {
    static GLFW_ERROR: RefCell<String> = const { RefCell::new(String::new()) };
}

pub struct GlWindow {
    pub window: PWindow,
    pub events: GlfwReceiver<(f64, WindowEvent)>,
    pub glfw: Glfw,
}

pub fn has_display() -> bool {
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

impl GlWindow {
    pub fn open((width, height): (u32, u32), title: &str, hints: &[WindowHint]) -> Result<Self> {
        const WAY_OUT: &str = "`envmap render --out picture.png` needs none";
        ensure!(has_display(), "there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. {WAY_OUT}");
        if cfg!(target_os = "linux") && is_set("DISPLAY") {
            // Otherwise GLFW tries Wayland first, and complains or opens on the wrong screen.
            glfw::init_hint(glfw::InitHint::Platform(glfw::Platform::X11));
        }
        let mut glfw = glfw::init(|_, description| GLFW_ERROR.set(description))
            .map_err(|_| anyhow!("cannot open the display ({}). {WAY_OUT}", GLFW_ERROR.take()))?;
        glfw.window_hint(WindowHint::ContextVersion(4, 3));
        glfw.window_hint(WindowHint::OpenGlProfile(glfw::OpenGlProfileHint::Core));
        hints.iter().for_each(|hint| glfw.window_hint(hint.clone()));
        let (mut window, events) = glfw
            .create_window(width, height, title, glfw::WindowMode::Windowed)
            .with_context(|| format!("cannot open a window ({}). {NO_GL_43}", GLFW_ERROR.take()))?;
        window.make_current();
        let mut opened = Self { window, events, glfw };
        gl::load_with(|name| opened.function(name));
        Ok(opened)
    }

    pub fn function(&mut self, name: &str) -> *const c_void {
        self.window.get_proc_address(name).map_or(null(), |function| function as *const c_void)
    }

    pub fn framebuffer_size(&self) -> (u32, u32) {
        let (width, height) = self.window.get_framebuffer_size();
        (width as u32, height as u32)
    }
}

/// The current context's name for its driver.
pub fn renderer() -> String {
    let name = unsafe { gl::GetString(gl::RENDERER) };
    if name.is_null() { String::new() } else { unsafe { CStr::from_ptr(name.cast()) }.to_string_lossy().into_owned() }
}

/// Somewhere to draw that nobody sees. It is a surface and not a framebuffer object, whose rows run
/// the other way and so round a few pixels differently from a window's.
pub struct Offscreen {
    surface: Surface,
    size: (u32, u32),
}

enum Surface {
    Pbuffer(Box<Pbuffer>),
    HiddenWindow(GlWindow),
}

impl Offscreen {
    pub fn new(size: (u32, u32)) -> Result<Self> {
        let surface = match Pbuffer::new() {
            Ok(pbuffer) => Surface::Pbuffer(Box::new(pbuffer)),
            Err(no_egl) if has_display() => {
                let hidden =
                    GlWindow::open(size, "envmap", &[WindowHint::Visible(false), WindowHint::Decorated(false)]);
                Surface::HiddenWindow(hidden.with_context(|| format!("{no_egl:#}, and a hidden window failed too"))?)
            }
            Err(no_egl) => bail!("{no_egl:#}, and there is no display for a hidden window. {NO_GL_43}"),
        };
        let mut offscreen = Self { surface, size: (0, 0) };
        offscreen.resize(size)?;
        Ok(offscreen)
    }

    pub fn resize(&mut self, size: (u32, u32)) -> Result<()> {
        if size == self.size {
            return Ok(());
        }
        let too_large = || format!("the driver cannot draw {}x{}; try a smaller --size", size.0, size.1);
        let mut limit = 0;
        unsafe { gl::GetIntegerv(gl::MAX_RENDERBUFFER_SIZE, &mut limit) };
        ensure!(size.0.max(size.1) <= limit as u32, "{} (its limit is {limit} a side)", too_large());
        match &mut self.surface {
            Surface::Pbuffer(pbuffer) => pbuffer.resize(size).with_context(too_large)?,
            Surface::HiddenWindow(hidden) => {
                hidden.window.set_size(size.0 as i32, size.1 as i32);
                // The buffers take the new size at the next swap.
                hidden.glfw.poll_events();
                hidden.window.swap_buffers();
                ensure!(hidden.framebuffer_size() == size, too_large());
            }
        }
        self.size = size;
        Ok(())
    }
}

type Egl = egl::DynamicInstance<egl::EGL1_5>;

struct Pbuffer {
    egl: &'static Egl,
    display: egl::Display,
    config: egl::Config,
    context: egl::Context,
    surface: Option<egl::Surface>,
}

impl Pbuffer {
    fn new() -> Result<Self> {
        const PLATFORM_DEVICE: egl::Enum = 0x313F;
        const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;
        // Never unloaded: drivers leave threads and exit handlers behind.
        let egl: &Egl =
            Box::leak(Box::new(unsafe { Egl::load_required() }.map_err(|_| anyhow!("there is no EGL library"))?));
        let devices = devices(egl).into_iter().map(|device| (PLATFORM_DEVICE, device));
        let mut pbuffer = devices
            .chain([(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY)])
            .find_map(|(platform, native)| Self::on(egl, platform, native).ok())
            .context("no EGL driver offers OpenGL 4.3")?;
        pbuffer.resize((1, 1))?;
        gl::load_with(|name| egl.get_proc_address(name).map_or(null(), |function| function as *const c_void));
        Ok(pbuffer)
    }

    fn on(egl: &'static Egl, platform: egl::Enum, native: *mut c_void) -> Result<Self> {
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
            [egl::DEPTH_SIZE, 24],
            [egl::NONE, egl::NONE],
        ];
        let mut configs = Vec::with_capacity(256);
        egl.choose_config(display, wanted.as_flattened(), &mut configs)?;
        // Deeper colour is listed first, but a window has 8 bits.
        let is_8_bit = |config: &egl::Config| egl.get_config_attrib(display, *config, egl::RED_SIZE) == Ok(8);
        let config = configs.into_iter().find(is_8_bit).context("no 8-bit pbuffer")?;
        let version = [
            [egl::CONTEXT_MAJOR_VERSION, 4],
            [egl::CONTEXT_MINOR_VERSION, 3],
            [egl::CONTEXT_OPENGL_PROFILE_MASK, egl::CONTEXT_OPENGL_CORE_PROFILE_BIT],
            [egl::NONE, egl::NONE],
        ];
        let context = egl.create_context(display, config, None, version.as_flattened())?;
        Ok(Self { egl, display, config, context, surface: None })
    }

    fn resize(&mut self, (width, height): (u32, u32)) -> Result<()> {
        // EGL_MAX_PBUFFER_WIDTH is no guide: Mesa says 4096, and draws far more.
        let size = [egl::WIDTH, width as i32, egl::HEIGHT, height as i32, egl::NONE];
        let surface = self.egl.create_pbuffer_surface(self.display, self.config, &size)?;
        self.egl.make_current(self.display, Some(surface), Some(surface), Some(self.context))?;
        if let Some(old) = self.surface.replace(surface) {
            self.egl.destroy_surface(self.display, old)?;
        }
        Ok(())
    }
}

impl Drop for Pbuffer {
    fn drop(&mut self) {
        let _ = self.egl.make_current(self.display, None, None, None);
        let _ = self.surface.map(|surface| self.egl.destroy_surface(self.display, surface));
        let _ = self.egl.destroy_context(self.display, self.context);
    }
}

fn devices(egl: &Egl) -> Vec<*mut c_void> {
    type QueryDevices = unsafe extern "system" fn(egl::Int, *mut *mut c_void, *mut egl::Int) -> egl::Boolean;
    let Some(query) = egl.get_proc_address("eglQueryDevicesEXT") else { return Vec::new() };
    let (mut devices, mut count) = (vec![std::ptr::null_mut(); 16], 0);
    unsafe { std::mem::transmute::<extern "system" fn(), QueryDevices>(query)(16, devices.as_mut_ptr(), &mut count) };
    devices.truncate(count as usize);
    devices
}
