//! The pixel that the user has picked, and how far they have stepped through its answer.

use super::{Answer, Arrow, Trace};

/// It is asked again in every frame.
pub struct Pick {
    /// From the top left.
    pub pixel: (u32, u32),
    pub answer: Result<Answer, String>,
    /// Those that the user has asked for.
    pub arrows: Vec<Arrow>,
    pub shows_vertex_shader: bool,
    /// The index of the step that the user has gone to. `None` is the last.
    pub step: Option<usize>,
}

impl Pick {
    /// The panel has the rest.
    pub const STEPS_IN_THE_TERMINAL: usize = 20;

    /// It has no answer yet, and keeps what the user chose to see of the pick before.
    pub fn new(pixel: (u32, u32), before: Option<Self>) -> Self {
        let (arrows, shows_vertex_shader) = before.map(|it| (it.arrows, it.shows_vertex_shader)).unwrap_or_default();
        Self { pixel, answer: Err(String::new()), arrows, shows_vertex_shader, step: None }
    }

    /// The one on show, and the index of its current step.
    pub fn trace(&self) -> Option<(&Trace, usize)> {
        let answer = self.answer.as_ref().ok()?;
        let trace = answer.vertex.as_ref().filter(|_| self.shows_vertex_shader).or(answer.fragment.as_ref())?;
        let last = trace.steps.len().saturating_sub(1);
        Some((trace, self.step.map_or(last, |step| step.min(last))))
    }

    pub fn step_by(&mut self, steps: i32) {
        self.step = self.trace().map(|(_, step)| step.saturating_add_signed(steps as isize));
    }
}
