//! `window-size`, `samples`, `draw-buffer`, and `viewport` in a screenshot: the window is not like the reference's.

use crate::diagnose::finding::Finding;
use crate::replay::history::Calls;

pub fn size(actual: (u32, u32), expected: (u32, u32), whose: &str, frame: u32) -> Finding {
    let message = format!("the window is {}x{}, and {whose} is {}x{}", actual.0, actual.1, expected.0, expected.1);
    Finding::error("window-size", frame, message).fix("give `glfwCreateWindow` that size")
}

pub fn samples(actual: u32, expected: u32, whose: &str) -> Option<Finding> {
    let message =
        format!("the scene is drawn with {actual} samples a pixel, and {whose} with {expected}, so edges differ");
    let finding = Finding::error("samples", 1, message);
    (actual != expected).then(|| match expected {
        1 => finding.fix("leave out `glfwWindowHint(GLFW_SAMPLES, ...)`, or call `glDisable(GL_MULTISAMPLE)`"),
        _ => finding.fix(format!("ask for {expected} samples")),
    })
}

pub fn front_buffer(calls: Calls, whose: &str) -> Finding {
    let chooser = calls.last(|played| {
        played.name() == "glDrawBuffer" && [gl::FRONT, gl::FRONT_LEFT].contains(&played.call.arguments[0].int())
    });
    Finding::error("draw-buffer", 1, format!("the scene is drawn into the front buffer, and {whose} into the back one"))
        .at(chooser, "it is chosen here")
        .note("`glfwSwapBuffers` then shows the back buffer, so on Mesa the window is black, and elsewhere it may flicker")
        .fix("use `GL_BACK`")
}

pub fn front_buffer_in_the_reference() -> Finding {
    Finding::error("draw-buffer", 1, "the reference draws into the front buffer, and your program into the back one")
        .note("so on Mesa the reference's window is black, and elsewhere it may flicker. Your program is right in this")
        .fix("change `glDrawBuffer(GL_FRONT)` to `glDrawBuffer(GL_BACK)` in the reference")
}

pub fn in_a_corner(scene: (u32, u32), area: (u32, u32)) -> Finding {
    let message =
        format!("the scene fills only a {}x{} corner of a black area of about {}x{}", scene.0, scene.1, area.0, area.1);
    Finding::error("viewport", 1, message)
        .note("the viewport is smaller than the framebuffer, which on a HiDPI screen is larger than the window")
        .fix("give `glViewport` the size from `glfwGetFramebufferSize`, and use `glfwSetFramebufferSizeCallback`")
}
