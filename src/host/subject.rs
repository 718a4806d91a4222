//! What a window can show: one of our scenes, or a replay of the reader's program.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::clock::Clock;
use super::probe::Pick;
use crate::system::context::GlWindow;
use crate::system::terminal::say;

/// How often files are looked at while none has changed.
pub const IDLE_POLL: Duration = Duration::from_millis(33);
const TOAST_TIME: Duration = Duration::from_secs(3);

/// What the user does with the keys and the mouse, beyond playing and probing.
pub enum Gesture {
    /// In lower case, and whether Shift is held.
    Letter(String, bool),
    /// By this many steps.
    Zoom(f32),
    /// Across and down, in points.
    Drag(f32, f32),
    Scroll(f32),
    /// With the sampler whose control they are dropped on.
    Drop(Vec<PathBuf>, Option<String>),
}

pub trait Subject: 'static {
    /// For the window's title.
    fn name(&self) -> &str;
    fn has_errors(&self) -> bool;
    /// How much larger than usual text is.
    fn zoom(&self) -> f32;

    /// The one on show.
    fn frame(&self) -> u32;
    /// How many frames it takes to repeat, and the last that can be shown.
    fn period_and_last_frame(&self) -> (u32, u32);
    fn clock(&self) -> &Clock;
    fn set_clock(&mut self, clock: Clock, frame: u32);
    fn is_moving(&self) -> bool;
    /// Moves on with the clock. True if that is to another frame.
    fn tick(&mut self) -> bool;

    /// Takes in whatever has changed on disk. True if the window needs drawing again.
    fn reload(&mut self) -> bool;
    /// Whether a save has been seen that is not yet on show.
    fn is_reloading(&self) -> bool;
    /// `size` is its part of the window. It leaves the window's context current.
    fn draw(&mut self, window: &mut GlWindow, size: (u32, u32), is_panel_open: bool);

    /// At this pixel of the window, from the top left.
    fn click(&mut self, pixel: (u32, u32));
    fn picked(&mut self) -> Option<&mut Pick>;
    fn clear_pick(&mut self);
    fn respond(&mut self, gesture: Gesture);
    /// In the terminal, and for a moment in the window.
    fn announce(&mut self, text: String);

    /// What is to go on the clipboard, once.
    fn take_copied(&mut self) -> Option<String> {
        None
    }

    fn pause_at(&mut self, frame: u32) {
        let frame = frame.clamp(1, self.period_and_last_frame().1);
        self.set_clock(Clock::paused_at(frame), frame);
    }

    fn toggle_play(&mut self) {
        let mut clock = Clock::paused_at(self.frame());
        if !self.clock().is_playing() {
            clock.play(Instant::now());
        }
        self.set_clock(clock, self.frame());
    }

    fn step(&mut self, frames: i32) {
        if self.is_moving() {
            self.pause_at(self.frame().saturating_add_signed(frames));
        }
    }

    /// What an arrow key or a clicker does.
    fn advance(&mut self, frames: i32) {
        self.step(frames);
    }
}

/// A passing message for the corner of the window.
#[derive(Default)]
pub struct Toast(Option<(String, Instant)>);

impl Toast {
    pub fn show(&mut self, text: String) {
        self.0 = Some((text, Instant::now()));
    }

    pub fn text(&self) -> Option<String> {
        self.0.as_ref().map(|(text, _)| text.clone())
    }

    /// True if it has just gone.
    pub fn expire(&mut self) -> bool {
        self.0.take_if(|(_, since)| since.elapsed() > TOAST_TIME).is_some()
    }
}

/// Keeps the message for the window, and tells the terminal when it is new.
pub fn record<T>(problem: &mut Option<String>, outcome: Result<T>) -> Option<T> {
    let message = outcome.as_ref().err().map(|error| format!("error: {error:#}"));
    if let Some(news) = message.as_ref().filter(|_| *problem != message) {
        say(news);
    }
    *problem = message;
    outcome.ok()
}
