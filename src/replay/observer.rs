//! Builds a `FrameState` from a frame's steps, as they are made. A recording and our own scenes are both read by it.

use std::rc::Rc;

use super::canvas::PackedOutput;
use super::overrides::Step;
use super::state::coverage::{self, Coverage};
use super::state::switches::Switches;
use super::state::{Clear, DrawState, FrameState};
use crate::record::recording::call::Argument;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Each draw's state alone.
    Values,
    /// Each draw's state, and how much it paints.
    State,
    /// For a reference: also what each draw paints by itself. With `joins`, a draw that continues the last is part of it.
    Outputs { joins: bool },
}

pub struct Observer {
    detail: Detail,
    pub frame: FrameState,
}

impl Observer {
    pub fn new(number: u32, detail: Detail) -> Self {
        Self { detail, frame: FrameState { number, ..FrameState::default() } }
    }

    /// `make` makes the step's call, and tells whether the driver refused it.
    pub fn observe(&mut self, step: &Step, make: impl FnOnce() -> bool) {
        let call = step.call;
        if call.is_draw() {
            return self.observe_draw(step, make);
        }
        if call.is_dispatch() {
            self.frame.dispatches.push(step.driver.read_draw(call).into());
        }
        let was_refused = make();
        if call.is_clear() && !was_refused {
            self.note_clear(step);
        } else if call.name().starts_with("glBlit") {
            self.frame.blits.push(call.clone());
        }
    }

    fn observe_draw(&mut self, step: &Step, make: impl FnOnce() -> bool) {
        let mut draw = step.driver.read_draw(step.call);
        let joins = self.detail == Detail::Outputs { joins: true };
        let continued = self.frame.draws.pop_if(|last| joins && draw.continues(last));
        if self.detail == Detail::Values || !step.can_be_repeated() {
            draw.was_refused = make();
        } else if self.detail == Detail::State {
            let samples = coverage::count_samples(|| draw.was_refused = make());
            let is_stopped = samples == 0 && !draw.was_refused && draw.storage.is_empty();
            let stopped_by = is_stopped.then(|| coverage::test_that_stops(&|| step.make())).flatten();
            draw.coverage = Some(Coverage { samples, stopped_by });
        } else {
            let canvas = step.driver.canvases.like(&draw.target);
            if continued.is_none() {
                canvas.clear();
            }
            step.paint(&[], &canvas);
            draw.output = Some(Rc::new(PackedOutput::new(&canvas.read())));
            draw.was_refused = make();
        }
        let whole: DrawState = continued.map_or(draw.clone(), |first| first.joined(&draw));
        self.frame.draws.push(whole.into());
    }

    fn note_clear(&mut self, Step { call, driver, .. }: &Step) {
        for (bit, value, _) in Clear::KINDS.into_iter().filter(|kind| call.cleared_bits() & kind.0 != 0) {
            let given = match (call.position_of("value"), bit) {
                (Some(_), _) => call.get("value"),
                (None, gl::DEPTH_BUFFER_BIT) => call.get("depth"),
                (None, _) => call.get("stencil"),
            };
            let value = if call.name() == "glClear" {
                value.read()
            } else {
                given.items().iter().map(Argument::number).collect()
            };
            self.frame.clears.push(Clear {
                call: call.number,
                bit,
                value,
                switches: Switches::read(),
                target: driver.target(),
            });
        }
    }
}
