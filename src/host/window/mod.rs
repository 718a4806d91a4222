//! The window's loop, for `envmap run` and `envmap inspect`.

mod events;
mod modal;

use std::time::{Duration, Instant};

use anyhow::Result;
use glfw::{Context, Key, WindowEvent};

use super::controller::{Controller, Watches};
use super::frames::FrameList;
use super::inspect::Inspector;
use super::panel::{Contents, Panel};
use super::renderer::{Assets, Renderer};
use super::shown::LoopPolicy;
use super::subject::IDLE_POLL;
use super::{Request, unused_files};
use crate::system::context::{GlWindow, Sizing};
use crate::system::terminal::say;
use crate::system::{framebuffer, interrupt, memory};

/// How often the loop turns while a save is being taken in, or the panel scrolls.
const BUSY_POLL: Duration = Duration::from_millis(4);

/// In screen coordinates. The picture of a smaller program stays at the top.
const LEAST_PANEL_HEIGHT: i32 = 600;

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

/// `gl_window` is still hidden.
pub fn inspect(mut gl_window: GlWindow, inspector: Inspector, options: &Options) -> Result<()> {
    gl_window.make_current();
    listen_and_pace(&mut gl_window);
    let mut session = Session::show(gl_window, inspector, options);
    if !options.no_panel {
        session.gl_window.heighten_to(LEAST_PANEL_HEIGHT);
        session.panel.toggle(&mut session.gl_window);
    }
    session.start(options)?;
    session.run()
}

fn listen_and_pace(gl_window: &mut GlWindow) {
    gl_window.window.set_all_polling(true);
    gl_window.glfw.set_swap_interval(glfw::SwapInterval::Sync(1));
}

/// The window is still hidden. The renderer must be dropped before it.
fn open_renderer(request: &Request, sizing: Sizing) -> Result<(GlWindow, Renderer)> {
    memory::check_room_for(request.size(), request.samples)?;
    let open = || GlWindow::open(request.size(), sizing, request.samples);
    let (mut gl_window, assets) = Assets::load_beside(request, open)?;
    let renderer = Renderer::new(request, assets)?;
    listen_and_pace(&mut gl_window);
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
pub struct Session<S = Controller> {
    panel: Panel,
    pub controller: S,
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
        let (gl_window, mut renderer) =
            open_renderer(request, request.size.map_or(Sizing::Points, |_| Sizing::Pixels))?;
        renderer.limit_loops(LoopPolicy::FallBack);
        renderer.diagnostics().iter().for_each(say);

        let mut controller =
            Controller::new(renderer, watches, options.pause_at.unwrap_or(1), gl_window.framebuffer_size());
        controller.may_show_labels = !options.no_panel;
        controller.folder_note = unused_files::note_for_the_working_folder(&controller.renderer.shaders);
        controller.folder_note.iter().for_each(|note| say(format_args!("note: {note}")));
        let mut session = Self::show(gl_window, controller, options);
        session.start(options)?;
        Ok(session)
    }
}

impl<S: Contents> Session<S> {
    fn show(mut gl_window: GlWindow, mut controller: S, options: &Options) -> Self {
        gl_window.window.show();
        // The picture does not wait for the hint's fonts and shader.
        let size = gl_window.framebuffer_size();
        controller.draw(&mut gl_window, size, false);
        gl_window.window.swap_buffers();
        memory::release_freed();
        let (panel, title) = (Panel::new(options.no_panel), String::new());
        Self { controller, panel, gl_window, is_minimised: false, press: None, pointer: None, title }
    }

    /// Without `pause_at`, it plays.
    fn start(&mut self, options: &Options) -> Result<()> {
        self.draw()?;
        if options.pause_at.is_none() {
            self.controller.toggle_play();
        }
        Ok(())
    }

    fn run(mut self) -> Result<()> {
        modal::install(&mut self);
        let mut session = Box::new(self);
        while !session.gl_window.window.should_close() && interrupt::check().is_ok() {
            let wait = session.time_to_spare();
            session = modal::wait_for_events(session, wait);
            if session.catch_up() && !session.is_minimised {
                session.draw()?;
            }
        }
        // A recording that is under way may take a moment to end.
        session.gl_window.window.hide();
        Ok(())
    }

    fn time_to_spare(&self) -> Duration {
        let (clock, now) = (self.controller.clock(), Instant::now());
        let is_busy = self.controller.is_reloading() || self.panel.is_animating();
        let poll = if is_busy { BUSY_POLL } else { IDLE_POLL };
        match clock.until_next_frame(now) {
            _ if self.is_minimised || !self.controller.is_moving() => poll,
            _ if clock.frame(now) != self.controller.frame() => Duration::ZERO,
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
        self.panel.set_zoom(self.controller.zoom());
        let size = (width.saturating_sub(self.panel.docked_pixels(&self.gl_window)).max(1), height);
        self.controller.take_screenshot(&mut self.gl_window);
        let started = Instant::now();
        self.controller.draw(&mut self.gl_window, size, self.panel.is_open());
        if self.panel.is_open() {
            framebuffer::finish();
            self.panel.note_frame_time(started.elapsed());
        }
        let title = self.current_title();
        self.panel.show(&mut self.gl_window, &mut self.controller)?;
        self.gl_window.window.swap_buffers();
        if let Some(text) = self.panel.take_copied().or(self.controller.take_copied()) {
            self.gl_window.window.set_clipboard_string(&text);
        }
        if title != self.title {
            self.gl_window.window.set_title(&title);
            self.title = title;
        }
        Ok(())
    }

    pub fn is_panel_open(&self) -> bool {
        self.panel.is_open()
    }

    fn current_title(&self) -> String {
        let subject = &self.controller;
        let is_paused = subject.is_moving() && !subject.clock().is_playing();
        let paused = if is_paused { format!(", paused at frame {}", subject.frame()) } else { String::new() };
        format!("envmap: {}{paused}{}", subject.name(), if subject.has_errors() { ", shader error" } else { "" })
    }
}
