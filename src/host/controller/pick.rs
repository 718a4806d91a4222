//! The pixel that the user has picked.

use super::Controller;
use crate::host::probe::{Answer, Arrow, Question, Trace};
use crate::scenes::view::Orbit;
use crate::system::terminal::say;

/// The panel has the rest.
const STEPS_IN_THE_TERMINAL: usize = 20;

/// It is asked again in every frame, as it was seen when it was picked. The user can then orbit around its vectors.
pub struct Pick {
    pixel: (u32, u32),
    size: (u32, u32),
    orbit: Orbit,
    pub answer: Result<Answer, String>,
    /// Those that the user has asked for.
    pub arrows: Vec<Arrow>,
    pub shows_vertex_shader: bool,
    /// The index of the step that the user has gone to. `None` is the last.
    pub step: Option<usize>,
}

impl Pick {
    /// The one on show, and the index of its current step.
    pub fn trace(&self) -> Option<(&Trace, usize)> {
        let answer = self.answer.as_ref().ok()?;
        let trace = answer.vertex.as_ref().filter(|_| self.shows_vertex_shader).or(answer.fragment.as_ref())?;
        let last = trace.steps.len().saturating_sub(1);
        Some((trace, self.step.map_or(last, |step| step.min(last))))
    }
}

impl Controller {
    /// From the top left.
    pub fn pick(&mut self, pixel: (u32, u32)) {
        let kept = self.pick.take().map(|pick| (pick.arrows, pick.shows_vertex_shader));
        let (arrows, shows_vertex_shader) = kept.unwrap_or_default();
        let (size, orbit, answer) = (self.size, self.renderer.instance.orbit.clone(), Err(String::new()));
        self.pick = Some(Pick { pixel, size, orbit, answer, arrows, shows_vertex_shader, step: None });
        self.ask_probe();
        if let Some(Pick { answer, .. }) = &self.pick {
            say(answer
                .as_ref()
                .map_or_else(String::clone, |answer| answer.text(STEPS_IN_THE_TERMINAL).trim_end().into()));
        }
    }

    pub fn step_the_probe(&mut self, steps: i32) {
        if let Some(pick) = &mut self.pick {
            pick.step = pick.trace().map(|(_, step)| step.saturating_add_signed(steps as isize));
        }
    }

    pub(super) fn ask_probe(&mut self) {
        let Some(pick) = &mut self.pick else { return self.probe.free_buffers() };
        let orbit_now = std::mem::replace(&mut self.renderer.instance.orbit, pick.orbit.clone());
        let question = Question { frame: self.frame, size: pick.size, pixel: pick.pixel };
        pick.answer = self.probe.ask(&mut self.renderer, question, self.size).map_err(|error| format!("{error:#}"));
        self.renderer.instance.orbit = orbit_now;
    }
}
