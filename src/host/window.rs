//! `envmap run`: the window's loop, its keys and its mouse.

use std::time::{Duration, Instant};

use anyhow::Result;
use glfw::{Action, Context, Key, MouseButton, WindowEvent, WindowHint};

use super::context::GlWindow;
use super::controller::{Controller, Watches};
use super::frames::FrameList;
use super::panel::Panel;
use super::stage::{Assets, Stage};
use super::terminal::say;
use super::{Request, framebuffer};

/// How often files are looked at while nothing else happens.
const POLL: Duration = Duration::from_millis(10);

pub struct Options {
    pub pause_at: Option<u32>,
    pub frames: Option<FrameList>,
    pub no_panel: bool,
}

pub fn run(request: &Request, options: &Options) -> Result<()> {
    let watches = Watches::new(request);
    // A size that was asked for is in pixels. The default one grows with the desktop's scale.
    let scales = request.size.is_none() && options.frames.is_none();
    let hints = [WindowHint::Visible(false), WindowHint::ScaleToMonitor(scales)];
    let (mut gl_window, assets) = Assets::load_beside(request, || GlWindow::open(request.size(), "envmap", &hints))?;
    let mut stage = Stage::new(assets)?;
    stage.check_request(request)?;
    gl_window.window.set_all_polling(true);
    gl_window.glfw.set_swap_interval(glfw::SwapInterval::Sync(1));
    if let Some(frames) = &options.frames {
        stage.require_working_shaders()?;
        gl_window.window.show();
        return show_frames(&mut gl_window, &mut stage, frames);
    }
    stage.diagnostics().iter().for_each(say);
    gl_window.window.show();

    let controller = Controller::new(stage, watches, options.pause_at.unwrap_or(1), gl_window.framebuffer_size());
    let panel = Panel::new(&mut gl_window, options.no_panel)?;
    let mut session = Session { controller, panel, gl_window, drag_from: None, title: String::new() };
    session.draw();
    if options.pause_at.is_none() {
        session.controller.toggle_play();
    }
    session.run();
    Ok(())
}

fn show_frames(gl_window: &mut GlWindow, stage: &mut Stage, frames: &FrameList) -> Result<()> {
    for &frame in &frames.0 {
        let (width, height) = gl_window.framebuffer_size();
        stage.draw(frame, (width.max(1), height.max(1)))?;
        gl_window.window.swap_buffers();
        gl_window.glfw.poll_events();
        let escaped = glfw::flush_messages(&gl_window.events)
            .any(|(_, event)| matches!(event, WindowEvent::Key(Key::Escape, ..)));
        if escaped || gl_window.window.should_close() {
            break;
        }
    }
    Ok(())
}

/// The fields drop in this order, so GL objects go before their context.
struct Session {
    controller: Controller,
    panel: Panel,
    gl_window: GlWindow,
    drag_from: Option<egui::Pos2>,
    title: String,
}

impl Session {
    fn run(&mut self) {
        while !self.gl_window.window.should_close() {
            let is_minimised = self.gl_window.window.is_iconified();
            let now = Instant::now();
            let is_late = self.controller.clock.frame(now) != self.controller.frame && !is_minimised;
            let wait = self.controller.clock.until_next_frame(now).map_or(POLL, |left| left.min(POLL));
            self.gl_window.glfw.wait_events_timeout(if is_late { 0.0 } else { wait.as_secs_f64() });

            let events: Vec<WindowEvent> =
                glfw::flush_messages(&self.gl_window.events).map(|(_, event)| event).collect();
            let mut is_stale = !events.is_empty() || self.panel.wants_repaint();
            events.into_iter().for_each(|event| self.handle(event));
            is_stale |= self.controller.reload();
            let frame = self.controller.clock.frame(Instant::now());
            is_stale |= frame != std::mem::replace(&mut self.controller.frame, frame);
            if is_stale && !self.gl_window.window.is_iconified() {
                self.draw();
            }
        }
    }

    fn draw(&mut self) {
        let (width, height) = self.gl_window.framebuffer_size();
        if width == 0 || height == 0 {
            return;
        }
        self.controller.size = (width.saturating_sub(self.panel.docked_pixels(&self.gl_window)).max(1), height);
        let started = Instant::now();
        self.controller.draw();
        if self.panel.is_open() {
            framebuffer::finish();
            self.panel.note_frame_time(started.elapsed());
        }
        let title = self.current_title();
        self.panel.show(&mut self.gl_window, &mut self.controller);
        self.gl_window.window.swap_buffers();
        if let Some(text) = self.controller.to_copy.take() {
            self.gl_window.window.set_clipboard_string(&text);
        }
        if title != self.title {
            self.gl_window.window.set_title(&title);
            self.title = title;
        }
    }

    fn current_title(&self) -> String {
        let Controller { stage, clock, frame, .. } = &self.controller;
        let paused = if clock.is_playing() { String::new() } else { format!(", paused at frame {frame}") };
        format!("envmap: {}{paused}{}", stage.kind.name, if stage.has_errors() { ", shader error" } else { "" })
    }

    fn handle(&mut self, event: WindowEvent) {
        let (is_typing, is_over_panel) = (self.panel.has_keyboard(), self.panel.has_pointer());
        self.panel.feed(&event, &self.gl_window);
        let controller = &mut self.controller;
        match event {
            WindowEvent::Key(Key::Tab, _, Action::Press, _) => self.panel.toggle(&mut self.gl_window),
            WindowEvent::Key(key, _, action @ (Action::Press | Action::Repeat), modifiers) if !is_typing => {
                let stride = if modifiers.contains(glfw::Modifiers::Shift) { 10 } else { 1 };
                match key {
                    Key::Left => controller.step(-stride),
                    Key::Right => controller.step(stride),
                    // Ctrl+S, meant for the editor, must not leave a screenshot behind.
                    _ if action == Action::Repeat
                        || modifiers.intersects(glfw::Modifiers::Control | glfw::Modifiers::Super) => {}
                    Key::Escape => self.gl_window.window.set_should_close(true),
                    Key::Space => controller.toggle_play(),
                    // Letters go by what is printed on the key, not by where it is.
                    _ => match key.get_name().as_deref() {
                        Some("r") => controller.reset(),
                        Some("w") => controller.toggle_wireframe(),
                        Some("s") => controller.save_screenshot(),
                        Some("c") => controller.copy_render_command(),
                        _ => {}
                    },
                }
            }
            WindowEvent::MouseButton(MouseButton::Button1, action, _) => {
                self.drag_from = (action == Action::Press && !is_over_panel).then(|| self.panel.cursor());
            }
            WindowEvent::CursorPos(..) => {
                if let Some(from) = &mut self.drag_from {
                    let to = self.panel.cursor();
                    controller.orbit(to.x - from.x, to.y - from.y);
                    *from = to;
                }
            }
            WindowEvent::Scroll(_, notches) if !is_over_panel => controller.zoom(notches as f32),
            WindowEvent::FileDrop(paths) => controller.open_dropped(paths),
            _ => {}
        }
    }
}
