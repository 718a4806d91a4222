//! `draw-missing`, `draw-extra` and `after-scene`: the frame has other draws than the reference's.

use crate::diagnose::finding::Finding;
use crate::diagnose::seen::Seen;
use crate::replay::FrameCapture;
use crate::replay::history::Calls;

/// `calls` end with the frame.
pub fn missing(name: String, frame: u32, calls: Calls, capture: &FrameCapture) -> Finding {
    let last_frame = calls.iter().next_back().map(|played| played.frame);
    let is_idle = |program| capture.calls.iter().all(|draw| draw.program != program);
    let idle = calls.last(|it| {
        it.name() == "glUseProgram" && Some(it.frame) == last_frame && it.program != 0 && is_idle(it.program)
    });
    let finding = Finding::error("draw-missing", frame, format!("the {name} is never drawn"));
    let finding = finding.at(calls.last(|it| it.call.is_draw()), "this is the frame's last draw");
    let finding = finding
        .at(idle, "this program is put in use, and nothing is drawn with it")
        .fix("make its draw call in every frame");
    Finding { draws: vec![name], ..finding }
}

pub fn extra(seen: &Seen, whose: &str) -> Finding {
    let message = format!("a draw of {} vertices shows, and {whose} has none like it", seen.draw.vertices.fetch.count);
    Finding { draws: Vec::new(), ..seen.error("draw-extra", message) }
}

/// For a frame whose real picture is not what its draws put into a framebuffer object.
pub fn after_scene(frame: u32, calls: Calls, capture: &FrameCapture) -> Option<Finding> {
    let pass = calls.up_to(*capture.passes.last()?).iter().next_back();
    let finding =
        Finding::error("after-scene", frame, "the step from the framebuffer object to the window changes the picture");
    Some(finding.at(pass, "this is that step"))
}
