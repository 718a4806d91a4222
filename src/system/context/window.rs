//! A GLFW window with a current context.

use std::ffi::c_void;

use anyhow::{Context as _, Result, anyhow};
use glfw::{Context as _, Glfw, GlfwReceiver, PWindow, WindowEvent, WindowHint};

use super::current::{self, Library};
use super::{NO_GL, VERSIONS};
use crate::book::window::{gl_function, init_glfw, last_error, load_gl};

pub struct GlWindow {
    pub window: PWindow,
    events: GlfwReceiver<(f64, WindowEvent)>,
    /// Kept from events, since asking X11 is a round trip in every frame.
    framebuffer_size: (u32, u32),
    /// Its place and size before it filled the screen.
    windowed: Option<[i32; 4]>,
    pub glfw: Glfw,
}

/// What a new window's size is measured in.
#[derive(Clone, Copy, PartialEq)]
pub enum Sizing {
    Pixels,
    /// These grow with the desktop's scale.
    Points,
}

fn take_the_thread() {
    current::hand_to(Library::Glfw, || glfw::make_context_current(None));
}

impl GlWindow {
    /// It is hidden until it is shown.
    pub fn open(size: (u32, u32), sizing: Sizing, samples: u32) -> Result<Self> {
        Self::open_sharing(size, sizing, samples, &[], None)
    }

    pub(super) fn open_sharing(
        (width, height): (u32, u32),
        sizing: Sizing,
        samples: u32,
        hints: &[WindowHint],
        sharer: Option<&Self>,
    ) -> Result<Self> {
        const WAY_OUT: &str = "`envmap render --out picture.png` needs none";
        #[cfg(target_os = "linux")]
        anyhow::ensure!(
            crate::book::window::is_set("DISPLAY") || !super::seat::is_missing(),
            "cannot open the display: this Wayland compositor has no seat (keyboard or pointer), and GLFW needs \
             one. Use one that has, such as headless sway; {WAY_OUT}"
        );
        let mut glfw = init_glfw().map_err(|cause| anyhow!("{cause}. {WAY_OUT}"))?;
        let common = [
            WindowHint::Visible(false),
            // The editor takes the keyboard while a projector shows the window.
            WindowHint::AutoIconify(false),
            WindowHint::OpenGlProfile(glfw::OpenGlProfileHint::Core),
            // No scene uses one, and a pbuffer is not asked for one either.
            WindowHint::StencilBits(Some(0)),
            WindowHint::Samples(Some(if samples > 1 { samples } else { 0 })),
            // The first scales on X11 and Windows, and the second on Wayland and macOS.
            WindowHint::ScaleToMonitor(sizing == Sizing::Points),
            WindowHint::CocoaRetinaFramebuffer(sizing == Sizing::Points),
        ];
        for hint in common.iter().chain(hints) {
            glfw.window_hint(hint.clone());
        }
        take_the_thread();
        let created = VERSIONS.into_iter().find_map(|(major, minor)| {
            glfw.window_hint(WindowHint::ContextVersion(major, minor));
            match sharer {
                Some(sharer) => sharer.window.create_shared(width, height, "envmap", glfw::WindowMode::Windowed),
                None => glfw.create_window(width, height, "envmap", glfw::WindowMode::Windowed),
            }
        });
        let (mut window, events) =
            created.with_context(|| format!("cannot open a window ({}). {NO_GL}", last_error()))?;
        window.make_current();
        let mut opened = Self { window, events, framebuffer_size: (0, 0), windowed: None, glfw };
        if sizing == Sizing::Points {
            opened.fit_work_area();
        }
        opened.measure();
        load_gl(&mut opened.window);
        Ok(opened)
    }

    /// The left, top, width and height of what the window's picture may cover. Wayland does not tell.
    pub fn room(&mut self) -> Option<(i32, i32, i32, i32)> {
        if self.glfw.get_platform() == glfw::Platform::Wayland {
            return None;
        }
        let (x, y, width, height) = self.glfw.with_primary_monitor(|_, monitor| Some(monitor?.get_workarea()))?;
        // Asking X11 for a hidden window's frame takes a round trip to the window manager, so this is a guess.
        let title_bar = (40.0 * self.window.get_content_scale().1) as i32;
        Some((x + 8, y + title_bar, width - 16, height - title_bar - 8)).filter(|room| room.2 > 0 && room.3 > 0)
    }

    /// GLFW scales a window by the desktop's scale, whether or not that fits.
    fn fit_work_area(&mut self) {
        let ((width, height), Some((left, top, across, down))) = (self.window.get_size(), self.room()) else { return };
        let share = (across as f32 / width as f32).min(down as f32 / height as f32);
        if share < 1.0 {
            let (width, height) = ((width as f32 * share) as i32, (height as f32 * share) as i32);
            self.window.set_size(width, height);
            self.window.set_pos(left + (across - width) / 2, top + (down - height) / 2);
        }
    }

    /// For when several contexts take turns.
    pub fn make_current(&mut self) {
        take_the_thread();
        if !self.window.is_current() {
            self.window.make_current();
        }
    }

    pub fn function(&mut self, name: &str) -> *const c_void {
        gl_function(&mut self.window, name)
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

    /// In screen coordinates. One that is as high already stays as it is.
    pub fn heighten_to(&mut self, wanted: i32) {
        let (width, height) = self.window.get_size();
        if height < wanted {
            self.resize(width, wanted);
        }
    }

    /// By up to this many screen coordinates, keeping it on the screen. Returns by how many.
    pub fn widen(&mut self, wanted: i32) -> i32 {
        if self.windowed.is_some() || self.window.is_maximized() {
            return 0;
        }
        let ((width, height), room) = (self.window.get_size(), self.room());
        // Wayland does not tell where the window is, so there only a narrow one grows.
        let unseen = if wanted < 0 || width < 2 * wanted { wanted } else { 0 };
        let by = room.map_or(unseen, |(_, _, across, _)| wanted.min((across - width).max(0)));
        self.resize((width + by).max(1), height);
        if let Some((left, _, across, _)) = room.filter(|_| by > 0) {
            let (x, y) = self.window.get_pos();
            // One that lies on another monitor is left there.
            if x < left + across && x + width + by > left + across {
                self.window.set_pos(left + across - width - by, y);
            }
        }
        by
    }

    /// On the monitor that holds the window's middle.
    pub fn toggle_full_screen(&mut self) {
        let window = &mut self.window;
        if let Some([x, y, width, height]) = self.windowed.take() {
            return window.set_monitor(glfw::WindowMode::Windowed, x, y, width as u32, height as u32, None);
        }
        let ((x, y), (width, height)) = (window.get_pos(), window.get_size());
        self.windowed = self.glfw.with_connected_monitors(|_, monitors| {
            let holds_it = |monitor: &&&mut glfw::Monitor| {
                let (left, top, across, down) = monitor.get_workarea();
                (left..left + across).contains(&(x + width / 2)) && (top..top + down).contains(&(y + height / 2))
            };
            let monitor = monitors.iter().find(holds_it).or(monitors.first())?;
            let mode = monitor.get_video_mode()?;
            window.set_monitor(
                glfw::WindowMode::FullScreen(monitor),
                0,
                0,
                mode.width,
                mode.height,
                Some(mode.refresh_rate),
            );
            Some([x, y, width, height])
        });
    }

    pub fn is_full_screen(&self) -> bool {
        self.windowed.is_some()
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
