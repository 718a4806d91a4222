//! A GLFW window with a current context.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::null;

use anyhow::{Context as _, Result, anyhow, ensure};
use glfw::{Context as _, Glfw, GlfwReceiver, PWindow, WindowEvent, WindowHint};

use super::{NO_GL, VERSIONS};

thread_local! {
    static GLFW_ERROR: RefCell<String> = const { RefCell::new(String::new()) };
}

pub struct GlWindow {
    pub window: PWindow,
    events: GlfwReceiver<(f64, WindowEvent)>,
    /// Kept from events, since asking X11 is a round trip in every frame.
    framebuffer_size: (u32, u32),
    pub glfw: Glfw,
}

/// What a new window's size is measured in.
#[derive(Clone, Copy, PartialEq)]
pub enum Sizing {
    Pixels,
    /// These grow with the desktop's scale.
    Points,
}

pub fn has_display() -> bool {
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// Xlib spends a twentieth of the launch on reading how to compose accents, and the panel takes only
/// numbers. No other thread may have been started yet.
pub fn skip_compose_table() {
    if cfg!(target_os = "linux") && is_set("DISPLAY") {
        unsafe { std::env::set_var("XCOMPOSEFILE", "/dev/null") };
    }
}

impl GlWindow {
    /// It is hidden until it is shown.
    pub fn open((width, height): (u32, u32), sizing: Sizing, samples: u32, hints: &[WindowHint]) -> Result<Self> {
        const WAY_OUT: &str = "`envmap render --out picture.png` needs none";
        ensure!(has_display(), "there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. {WAY_OUT}");
        // Left to itself, GLFW goes by XDG_SESSION_TYPE, and complains or opens on the wrong screen.
        #[cfg(target_os = "linux")]
        glfw::init_hint(glfw::InitHint::Platform(if is_set("DISPLAY") {
            glfw::Platform::X11
        } else {
            ensure!(
                !super::seat::is_missing(),
                "cannot open the display: this Wayland compositor has no seat (keyboard or pointer), and GLFW needs \
                 one. Use one that has, such as headless sway; {WAY_OUT}"
            );
            glfw::Platform::Wayland
        }));
        let mut glfw = glfw::init(|_, description| GLFW_ERROR.set(description))
            .map_err(|_| anyhow!("cannot open the display ({}). {WAY_OUT}", GLFW_ERROR.take()))?;
        let common = [
            WindowHint::Visible(false),
            WindowHint::OpenGlProfile(glfw::OpenGlProfileHint::Core),
            // No scene uses one, and a pbuffer is not asked for one either.
            WindowHint::StencilBits(Some(0)),
            WindowHint::Samples(Some(if samples > 1 { samples } else { 0 })),
            // The first scales on X11 and Windows, and the second on Wayland and macOS.
            WindowHint::ScaleToMonitor(sizing == Sizing::Points),
            WindowHint::CocoaRetinaFramebuffer(sizing == Sizing::Points),
        ];
        common.iter().chain(hints).for_each(|hint| glfw.window_hint(hint.clone()));
        let created = VERSIONS.into_iter().find_map(|(major, minor)| {
            glfw.window_hint(WindowHint::ContextVersion(major, minor));
            glfw.create_window(width, height, "envmap", glfw::WindowMode::Windowed)
        });
        let (mut window, events) =
            created.with_context(|| format!("cannot open a window ({}). {NO_GL}", GLFW_ERROR.take()))?;
        window.make_current();
        let mut opened = Self { window, events, framebuffer_size: (0, 0), glfw };
        opened.measure();
        gl::load_with(|name| opened.function(name));
        Ok(opened)
    }

    pub fn function(&mut self, name: &str) -> *const c_void {
        self.window.get_proc_address(name).map_or(null(), |function| function as *const c_void)
    }

    pub fn framebuffer_size(&self) -> (u32, u32) {
        self.framebuffer_size
    }

    fn measure(&mut self) {
        let (width, height) = self.window.get_framebuffer_size();
        self.framebuffer_size = (width as u32, height as u32);
    }

    /// In screen coordinates. A window manager may answer later, or refuse.
    pub fn resize(&mut self, width: i32, height: i32) {
        self.window.set_size(width, height);
        self.measure();
    }

    /// Those that have arrived since the last call.
    pub fn take_events(&mut self) -> Vec<WindowEvent> {
        let events: Vec<WindowEvent> = glfw::flush_messages(&self.events).map(|(_, event)| event).collect();
        if events.iter().any(|event| matches!(event, WindowEvent::FramebufferSize(..))) {
            self.measure();
        }
        events
    }
}
