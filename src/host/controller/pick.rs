//! Asks the probe about the picked pixel, in the scene as it was seen when that was picked. The user can then orbit
//! around its vectors.

use super::Controller;
use crate::host::probe::{Pick, Question};
use crate::system::terminal::say;

impl Controller {
    /// From the top left.
    pub fn pick(&mut self, pixel: (u32, u32)) {
        self.pick = Some(Pick::new(pixel, self.pick.take()));
        self.view_when_picked = (self.size, self.renderer.instance.orbit.clone());
        self.ask_probe();
        if let Some(Pick { answer, .. }) = &self.pick {
            let text = answer.as_ref().map_or_else(String::clone, |answer| answer.text(Pick::STEPS_IN_THE_TERMINAL));
            say(text.trim_end());
        }
    }

    pub(super) fn ask_probe(&mut self) {
        let Some(pick) = &mut self.pick else { return self.probe.free_buffers() };
        let (size, orbit) = self.view_when_picked.clone();
        let orbit_now = std::mem::replace(&mut self.renderer.instance.orbit, orbit);
        let question = Question { frame: self.frame, size, pixel: pick.pixel };
        pick.answer = self.probe.ask(&mut self.renderer, question, self.size).map_err(|error| format!("{error:#}"));
        self.renderer.instance.orbit = orbit_now;
    }
}
