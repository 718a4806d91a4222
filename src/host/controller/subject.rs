//! A scene, as the window sees it.

use super::{CommandForm, Controller};
use crate::host::clock::Clock;
use crate::host::frames::LAST_FRAME;
use crate::host::probe::Pick;
use crate::host::subject::{Gesture, Subject};
use crate::math::FRAMES_PER_REVOLUTION;
use crate::system::context::GlWindow;

impl Subject for Controller {
    fn name(&self) -> &str {
        self.renderer.info().name
    }

    fn has_errors(&self) -> bool {
        self.renderer.has_errors()
    }

    fn zoom(&self) -> f32 {
        self.renderer.instance.aids.zoom
    }

    fn frame(&self) -> u32 {
        self.frame
    }

    fn period_and_last_frame(&self) -> (u32, u32) {
        (self.renderer.instance.scene.period().unwrap_or(FRAMES_PER_REVOLUTION).clamp(1, LAST_FRAME), LAST_FRAME)
    }

    fn clock(&self) -> &Clock {
        &self.clock
    }

    fn set_clock(&mut self, clock: Clock, frame: u32) {
        (self.clock, self.frame) = (clock, frame);
    }

    fn is_moving(&self) -> bool {
        self.renderer.is_moving()
    }

    fn tick(&mut self) -> bool {
        self.follow_the_clock()
    }

    fn reload(&mut self) -> bool {
        self.reload_files()
    }

    fn is_reloading(&self) -> bool {
        let watches = &self.watches;
        watches.shaders.is_settling() || watches.sky.is_busy() || watches.model.is_busy()
    }

    fn draw(&mut self, _: &mut GlWindow, size: (u32, u32), _: bool) {
        self.size = size;
        self.draw_frame();
    }

    fn click(&mut self, pixel: (u32, u32)) {
        if pixel.0 < self.size.0 && pixel.1 < self.size.1 {
            self.pick(pixel);
        }
    }

    fn picked(&mut self) -> Option<&mut Pick> {
        self.pick.as_mut()
    }

    fn clear_pick(&mut self) {
        self.pick = None;
    }

    fn respond(&mut self, gesture: Gesture) {
        let instance = &mut self.renderer.instance;
        match gesture {
            Gesture::Letter(letter, is_shifted) => match letter.as_str() {
                "r" => self.reset(),
                "w" => instance.fill.wireframe ^= instance.info.has_wireframe,
                "s" => self.wants_screenshot = true,
                "c" => self.copy_command(if is_shifted { CommandForm::Window } else { CommandForm::Render }),
                _ => {}
            },
            Gesture::Zoom(steps) => instance.aids.zoom_by(steps),
            Gesture::Drag(across, down) => instance.orbit.drag(across, down),
            Gesture::Scroll(notches) => instance.orbit.scroll(notches),
            Gesture::Drop(paths, sampler) => self.open_dropped(paths, sampler.as_deref()),
        }
    }

    fn announce(&mut self, text: String) {
        crate::system::terminal::say(&text);
        self.toast.show(text);
    }

    fn take_copied(&mut self) -> Option<String> {
        self.to_copy.take()
    }

    /// One stage of a lesson, or else this many frames.
    fn advance(&mut self, frames: i32) {
        if self.readout.has_stages {
            self.renderer.instance.scene.change_stage(self.frame, frames > 0);
        } else {
            self.step(frames);
        }
    }
}
