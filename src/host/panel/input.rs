//! GLFW's events, as egui's.

use std::time::Instant;

use egui::{Event, Pos2, RawInput};
use glfw::{Action, Key, MouseButton, WindowEvent};

use crate::system::context::GlWindow;

pub struct Input {
    events: Vec<Event>,
    /// In points.
    pub cursor: Pos2,
    pub zoom: f32,
    started: Instant,
}

/// Screen coordinates are pixels on X11 and Windows, and points on Wayland and macOS.
pub fn pixels_per_screen_unit(window: &GlWindow) -> f32 {
    window.window.get_framebuffer_size().0.max(1) as f32 / window.window.get_size().0.max(1) as f32
}

/// For a framebuffer of this size, with this many pixels to a point.
pub fn for_screen((width, height): (u32, u32), scale: f32) -> RawInput {
    let screen = egui::Rect::from_min_size(Pos2::ZERO, egui::vec2(width as f32, height as f32) / scale);
    let mut input = RawInput { screen_rect: Some(screen), ..RawInput::default() };
    input.viewports.entry(egui::ViewportId::ROOT).or_default().native_pixels_per_point = Some(scale);
    input
}

impl Input {
    pub fn new() -> Self {
        Self { events: Vec::new(), cursor: Pos2::ZERO, zoom: 1.0, started: Instant::now() }
    }

    pub fn pixels_per_point(&self, window: &GlWindow) -> f32 {
        // macOS reports the monitor's scale even for a window that is sized in pixels.
        let is_a_mac = cfg!(target_os = "macos");
        self.zoom * if is_a_mac { pixels_per_screen_unit(window) } else { window.window.get_content_scale().0.max(0.5) }
    }

    /// Keys reach egui only while a field is being typed in. Otherwise they are the window's.
    pub fn feed(&mut self, event: &WindowEvent, window: &GlWindow, is_typing: bool) {
        let translated = match *event {
            WindowEvent::CursorPos(x, y) => {
                self.cursor =
                    Pos2::new(x as f32, y as f32) * pixels_per_screen_unit(window) / self.pixels_per_point(window);
                Some(Event::PointerMoved(self.cursor))
            }
            WindowEvent::CursorEnter(false) => Some(Event::PointerGone),
            WindowEvent::MouseButton(MouseButton::Button1, action, held) => Some(Event::PointerButton {
                pos: self.cursor,
                button: egui::PointerButton::Primary,
                pressed: action == Action::Press,
                modifiers: modifiers(held),
            }),
            WindowEvent::Scroll(x, y) => Some(Event::MouseWheel {
                unit: egui::MouseWheelUnit::Line,
                delta: egui::vec2(x as f32, y as f32),
                modifiers: egui::Modifiers::NONE,
            }),
            WindowEvent::Char(character) if is_typing => Some(Event::Text(character.into())),
            WindowEvent::Key(key, _, action, held) if is_typing || action == Action::Release => {
                key_event(key, action, modifiers(held), window)
            }
            _ => None,
        };
        self.events.extend(translated);
    }

    /// While egui is not run, it need only learn later that what it saw pressed was let go.
    pub fn keep_only_releases(&mut self) {
        const MOST: usize = 8;
        self.events.retain(|event| {
            matches!(event, Event::PointerButton { pressed: false, .. } | Event::Key { pressed: false, .. })
        });
        self.events.truncate(MOST);
    }

    pub fn take(&mut self, window: &GlWindow) -> RawInput {
        let (time, events) = (Some(self.started.elapsed().as_secs_f64()), std::mem::take(&mut self.events));
        RawInput { time, events, ..for_screen(window.framebuffer_size(), self.pixels_per_point(window)) }
    }
}

fn modifiers(held: glfw::Modifiers) -> egui::Modifiers {
    let ctrl = held.contains(glfw::Modifiers::Control);
    let mac_cmd = cfg!(target_os = "macos") && held.contains(glfw::Modifiers::Super);
    egui::Modifiers {
        alt: held.contains(glfw::Modifiers::Alt),
        ctrl,
        shift: held.contains(glfw::Modifiers::Shift),
        mac_cmd,
        command: ctrl || mac_cmd,
    }
}

fn key_event(key: Key, action: Action, modifiers: egui::Modifiers, window: &GlWindow) -> Option<Event> {
    let pressed = action != Action::Release;
    let key = match key {
        Key::C if modifiers.command && pressed => return Some(Event::Copy),
        Key::X if modifiers.command && pressed => return Some(Event::Cut),
        Key::V if modifiers.command && pressed => return window.window.get_clipboard_string().map(Event::Paste),
        Key::Tab => return None,
        Key::KpEnter => egui::Key::Enter,
        // The two libraries spell the editing keys alike.
        key => egui::Key::from_name(&format!("{key:?}"))?,
    };
    Some(Event::Key { key, physical_key: None, pressed, repeat: false, modifiers })
}
