//! `envmap run`: the window's loop.

mod events;
mod modal;

use std::time::{Duration, Instant};

use anyhow::Result;
use glfw::{Context, Key, WindowEvent};

use super::Request;
use super::controller::{Controller, IDLE_POLL, Watches};
use super::frames::FrameList;
use super::panel::{Labeller, Panel};
use super::renderer::{Assets, Renderer};
use super::shown::LoopPolicy;
use crate::system::context::{GlWindow, Sizing};
use crate::system::terminal::say;
use crate::system::{framebuffer, memory};

/// How often the loop turns while a save is being taken in, or the panel scrolls.
const BUSY_POLL: Duration = Duration::from_millis(4);

#[derive(Default)]
pub struct Options {
    pub pause_at: Option<u32>,
    pub frames: Option<FrameList>,
    pub no_panel: bool,
}

pub fn run(request: &Request, options: &Options) -> Result<()> {
    memory::use_one_heap();
    match &options.frames {
        Some(frames) => show_frames(request, frames),
        None => Session::open(request, options)?.run(),
    }
}

/// The window is still hidden. The renderer must be dropped before it.
fn open_renderer(request: &Request, sizing: Sizing) -> Result<(GlWindow, Renderer)> {
    memory::check_room_for(request.size(), request.samples)?;
    let open = || GlWindow::open(request.size(), sizing, request.samples);
    let (mut gl_window, assets) = Assets::load_beside(request, open)?;
    let renderer = Renderer::new(request, assets)?;
    gl_window.window.set_all_polling(true);
    gl_window.glfw.set_swap_interval(glfw::SwapInterval::Sync(1));
    Ok((gl_window, renderer))
}

fn show_frames(request: &Request, frames: &FrameList) -> Result<()> {
    let (mut gl_window, mut renderer) = open_renderer(request, Sizing::Pixels)?;
    renderer.require_working_shaders()?;
    renderer.limit_loops(LoopPolicy::Fail);
    gl_window.window.show();
    for &frame in &frames.0 {
        gl_window.glfw.poll_events();
        let escaped = gl_window.take_events().iter().any(|event| matches!(event, WindowEvent::Key(Key::Escape, ..)));
        if escaped || gl_window.window.should_close() {
            break;
        }
        let (width, height) = gl_window.framebuffer_size();
        renderer.draw(frame, (width.max(1), height.max(1)))?;
        gl_window.window.swap_buffers();
    }
    Ok(())
}

/// The fields drop in this order, so GL objects go before their context.
pub struct Session {
    pub controller: Controller,
    panel: Panel,
    pub gl_window: GlWindow,
    /// Kept from events, since asking X11 is a round trip at every turn of the loop.
    is_minimised: bool,
    /// While the button is held down on the scene.
    press: Option<events::Press>,
    /// In points. On Wayland it is unknown from when the pointer enters until it moves.
    pointer: Option<egui::Pos2>,
    title: String,
}

impl Session {
    pub fn open(request: &Request, options: &Options) -> Result<Self> {
        let watches = Watches::new(request);
        let (mut gl_window, mut renderer) =
            open_renderer(request, request.size.map_or(Sizing::Points, |_| Sizing::Pixels))?;
        gl_window.window.show();
        renderer.limit_loops(LoopPolicy::FallBack);
        renderer.diagnostics().iter().for_each(say);

        let mut controller =
            Controller::new(renderer, watches, options.pause_at.unwrap_or(1), gl_window.framebuffer_size());
        controller.may_show_labels = !options.no_panel;
        // The picture does not wait for the hint's fonts and shader.
        controller.draw();
        gl_window.window.swap_buffers();
        memory::release_freed();
        let panel = Panel::new(options.no_panel);
        let mut session = Self {
            controller,
            panel,
            gl_window,
            is_minimised: false,
            press: None,
            pointer: None,

            title: String::new(),
        };
        session.draw()?;
        if options.pause_at.is_none() {
            session.controller.toggle_play();
        }
        Ok(session)
    }

    fn run(mut self) -> Result<()> {
        modal::install(&mut self);
        while !self.gl_window.window.should_close() {
            let wait = self.time_to_spare();
            self = modal::wait_for_events(self, wait);
            if self.catch_up() && !self.is_minimised {
                self.draw()?;
            }
        }
        Ok(())
    }

    fn time_to_spare(&self) -> Duration {
        let (clock, now) = (&self.controller.clock, Instant::now());
        let is_busy = self.controller.is_reloading() || self.panel.is_animating();
        let poll = if is_busy { BUSY_POLL } else { IDLE_POLL };
        match clock.until_next_frame(now) {
            _ if self.is_minimised || !self.controller.renderer.is_moving() => poll,
            _ if clock.frame(now) != self.controller.frame => Duration::ZERO,
            left => left.map_or(poll, |left| left.min(poll)),
        }
    }

    /// Takes in events, saved files and the time. True if the window needs drawing again.
    pub fn catch_up(&mut self) -> bool {
        let mut is_stale = self.panel.wants_repaint();
        for event in self.gl_window.take_events() {
            let is_idle_move = matches!(event, WindowEvent::CursorPos(..)) && self.press.is_none();
            self.handle(event);
            is_stale |= !is_idle_move || self.panel.is_showing();
        }
        is_stale |= self.controller.reload();
        is_stale | self.controller.tick()
    }

    pub fn draw(&mut self) -> Result<()> {
        let (width, height) = self.gl_window.framebuffer_size();
        if width == 0 || height == 0 {
            return Ok(());
        }
        self.panel.set_zoom(self.controller.renderer.instance.aids.zoom);
        self.controller.size = (width.saturating_sub(self.panel.docked_pixels(&self.gl_window)).max(1), height);
        if std::mem::take(&mut self.controller.wants_screenshot) {
            self.save_screenshot();
        }
        let started = Instant::now();
        self.controller.draw();
        if self.panel.is_open() {
            framebuffer::finish();
            self.panel.note_frame_time(started.elapsed());
        }
        let title = self.current_title();
        self.panel.show(&mut self.gl_window, &mut self.controller)?;
        self.gl_window.window.swap_buffers();
        if let Some(text) = self.controller.to_copy.take() {
            self.gl_window.window.set_clipboard_string(&text);
        }
        if title != self.title {
            self.gl_window.window.set_title(&title);
            self.title = title;
        }
        Ok(())
    }

    fn save_screenshot(&mut self) {
        let (size, zoom) = (self.controller.size, self.controller.renderer.instance.aids.zoom);
        self.controller.save_screenshot(|overlay| {
            Labeller::new(|name| self.gl_window.function(name))?.draw(&overlay, size, zoom);
            Ok(())
        });
    }

    pub fn is_panel_open(&self) -> bool {
        self.panel.is_open()
    }

    fn current_title(&self) -> String {
        let Controller { renderer, clock, frame, .. } = &self.controller;
        let paused = if renderer.is_moving() && !clock.is_playing() {
            format!(", paused at frame {frame}")
        } else {
            String::new()
        };
        format!("envmap: {}{paused}{}", renderer.info().name, if renderer.has_errors() { ", shader error" } else { "" })
    }
}
