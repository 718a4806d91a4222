//! What starting GLFW takes besides the listing's calls.

use std::cell::RefCell;
use std::ffi::c_void;
use std::time::{Duration, Instant};

use glfw::{Glfw, GlfwReceiver, PWindow, WindowEvent};

use super::Result;

thread_local! {
    /// GLFW tells of an error through a callback, just before the call fails.
    static LAST_ERROR: RefCell<String> = const { RefCell::new(String::new()) };
}

pub fn last_error() -> String {
    LAST_ERROR.take()
}

pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

pub fn has_display() -> bool {
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// `glfwInit`.
pub fn init_glfw() -> Result<Glfw> {
    if !has_display() {
        return Err("there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set".into());
    }
    // Left to itself, GLFW goes by XDG_SESSION_TYPE, and complains or opens on the wrong screen.
    if cfg!(target_os = "linux") {
        let platform = if is_set("DISPLAY") { glfw::Platform::X11 } else { glfw::Platform::Wayland };
        glfw::init_hint(glfw::InitHint::Platform(platform));
    }
    let glfw = glfw::init(|_, description| LAST_ERROR.set(description));
    glfw.map_err(|_| format!("cannot open the display ({})", last_error()).into())
}

/// `glfwCreateWindow`.
pub fn create_window(
    glfw: &mut Glfw,
    width: u32,
    height: u32,
    title: &str,
) -> Result<(PWindow, GlfwReceiver<(f64, WindowEvent)>)> {
    glfw.create_window(width, height, title, glfw::WindowMode::Windowed).ok_or_else(|| {
        let way_out = "The listing needs OpenGL 4.3. A Mac has only 4.1, which `envmap` can use";
        format!("cannot open a window ({}). {way_out}", last_error()).into()
    })
}

/// Where the driver keeps a GL function, or null if it has none of that name.
pub fn gl_function(window: &mut PWindow, name: &str) -> *const c_void {
    window.get_proc_address(name).map_or(std::ptr::null(), |function| function as *const c_void)
}

pub fn load_gl(window: &mut PWindow) {
    gl::load_with(|name| gl_function(window, name));
}

/// Holds a loop to a steady rate.
pub struct Pace {
    period: Duration,
    due: Instant,
}

impl Pace {
    pub fn per_second(turns: u32) -> Self {
        Self { period: Duration::from_secs(1) / turns, due: Instant::now() }
    }

    pub fn wait(&mut self) {
        let now = Instant::now();
        // A slow turn is not made up for with fast ones.
        self.due = (self.due + self.period).max(now);
        std::thread::sleep(self.due - now);
    }
}
