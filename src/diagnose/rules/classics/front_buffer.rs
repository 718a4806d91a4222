//! `draw-buffer`: the scene is drawn into the front buffer, and then the buffers are swapped.

use super::Frame;
use crate::diagnose::finding::Finding;
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::slots::Slot;

pub fn check(frame: &Frame, _: &[&PlayedDraw]) -> Option<Finding> {
    let mut window_draws = frame.draws.iter().filter(|draw| draw.state.target.is_window);
    let chooser_of_front = |draw: &PlayedDraw| {
        let chooser = draw.calls.writer(Slot::DrawBuffers(draw.state.target.framebuffer))?;
        let buffer = chooser.call.arguments.last()?.items().first()?.int();
        [gl::FRONT, gl::FRONT_LEFT].contains(&buffer).then(|| chooser.clone())
    };
    let chooser = chooser_of_front(window_draws.next()?)?;
    Some(
        Finding::error("draw-buffer", frame.number, "the scene is drawn into the front buffer")
            .at(Some(&chooser), "it is chosen here")
            .note("the swap then shows the back buffer, so on Mesa the window is black, and elsewhere it may flicker")
            .fix("use `GL_BACK`")
            // Some drivers do show it.
            .error_if(false),
    )
}
