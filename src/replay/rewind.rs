//! Lets a frame be drawn again without playing the recording from its start.

use std::collections::HashSet;

use gl::types::GLuint;

use super::bindings::{bound, bound_range};
use super::canvas::save_pixels;
use super::driver::Driver;
use super::slots::Slot;
use super::state::target::{Attachment, Target};
use super::undo::{self, Changes, Undo};
use super::window::Window;
use crate::record::recording::call::Call;

/// Calls that begin so leave nothing that the next drawing of the frame does not set again.
const HARMLESS: [&str; 16] = [
    "glGen",
    "glGet",
    "glMemoryBarrier",
    "glTextureBarrier",
    "glBeginQuery",
    "glEndQuery",
    "glQueryCounter",
    "glBeginConditional",
    "glEndConditional",
    "glBeginTransform",
    "glEndTransform",
    "glReadPixels",
    "glHint",
    "glUniformSubroutines",
    "glBindProgramPipeline",
    "glBindTransformFeedback",
];
/// GL promises at least this many binding points for storage buffers, and for transform feedback.
const WRITABLE: [(u32, GLuint); 3] =
    [(gl::SHADER_STORAGE_BUFFER, 8), (gl::ATOMIC_COUNTER_BUFFER, 1), (gl::TRANSFORM_FEEDBACK_BUFFER, 4)];

/// What the calls of a frame have overwritten, since the last one that cannot be undone, such as `glLinkProgram`.
#[derive(Default)]
pub struct UndoLog {
    /// The number of the first call that can be undone.
    pub start: u64,
    /// Those with no slot put pixels back.
    undos: Vec<(Option<Slot>, Undo)>,
    saved_slots: HashSet<Slot>,
    /// Each framebuffer, with each set of attachments that it has been painted with.
    saved_targets: HashSet<(GLuint, Vec<Attachment>)>,
}

impl UndoLog {
    /// It takes no notice of the calls before this one.
    pub fn starting_at(start: u64) -> Self {
        Self { start, ..Self::default() }
    }

    /// To be called just before `call` writes `slots`.
    pub fn save(&mut self, call: &Call, slots: &[Slot], driver: &Driver) {
        if call.number < self.start {
            return;
        }
        let runs_shaders = call.is_draw() || call.is_dispatch();
        let is_known = !slots.is_empty()
            || runs_shaders
            || call.only_paints()
            || HARMLESS.iter().any(|it| call.name().starts_with(it));
        if !is_known || call.name().ends_with("BufferStorage") || !slots.iter().all(|&slot| self.save_slot(slot)) {
            *self = Self::starting_at(call.number + 1);
            return;
        }
        if call.only_paints() {
            self.save_target(driver);
        }
        for (target, count) in WRITABLE.into_iter().filter(|_| runs_shaders) {
            for index in 0..count {
                self.save_slot(Slot::BufferData(bound_range(target, index).0));
            }
        }
    }

    fn save_slot(&mut self, slot: Slot) -> bool {
        if self.saved_slots.insert(slot) {
            let Some(undo) = undo::save(slot) else { return false };
            self.undos.push((Some(slot), undo));
        }
        true
    }

    /// Of the framebuffer that is bound.
    pub fn save_target(&mut self, driver: &Driver) {
        let framebuffer = bound(gl::DRAW_FRAMEBUFFER_BINDING);
        if !self.saved_targets.insert((framebuffer, Attachment::all())) {
            return;
        }
        let target = Target::read(&Window { has_depth: true, ..driver.window.get() });
        let Some(attach) = undo::save(Slot::Attachments(framebuffer)).filter(|_| target.is_complete()) else { return };
        let put_pixels_back = save_pixels(target);
        let undo = move || {
            let mut changes = Changes::default();
            changes.save(Slot::Attachments(framebuffer));
            attach();
            put_pixels_back();
        };
        self.undos.push((None, Box::new(undo)));
    }

    /// Without `with_pixels`, what has been painted stays.
    pub fn rewind(&self, driver: &Driver, with_pixels: bool) {
        for (slot, undo) in self.undos.iter().rev().filter(|(slot, _)| with_pixels || slot.is_some()) {
            undo();
            slot.iter().for_each(|&slot| driver.forget(slot));
        }
    }
}
