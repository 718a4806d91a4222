//! The pixel that the user has picked.

use super::Controller;
use crate::host::probe::{Answer, Probe, Question};
use crate::host::terminal::say;
use crate::scenes::view::Orbit;

/// It is asked again in every frame, as it was seen when it was picked. The user can then orbit around its vectors.
pub struct Pick {
    pixel: (u32, u32),
    size: (u32, u32),
    orbit: Orbit,
    probe: Probe,
    pub answer: Result<Answer, String>,
}

impl Controller {
    /// From the top left.
    pub fn pick(&mut self, pixel: (u32, u32)) {
        let probe = self.pick.take().map(|pick| pick.probe).unwrap_or_default();
        let (size, orbit) = (self.size, self.renderer.instance.orbit.clone());
        self.pick = Some(Pick { pixel, size, orbit, probe, answer: Err(String::new()) });
        self.ask_probe();
        if let Some(Pick { answer, .. }) = &self.pick {
            say(answer.as_ref().map_or_else(String::clone, |answer| answer.to_string().trim_end().into()));
        }
    }

    pub(super) fn ask_probe(&mut self) {
        let Some(pick) = &mut self.pick else { return };
        let orbit_now = std::mem::replace(&mut self.renderer.instance.orbit, pick.orbit.clone());
        let question = Question { frame: self.frame, size: pick.size, pixel: pick.pixel };
        pick.answer = pick.probe.ask(&mut self.renderer, question, self.size).map_err(|error| format!("{error:#}"));
        self.renderer.instance.orbit = orbit_now;
    }
}
