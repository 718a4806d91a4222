//! egui's painter, kept off the scene's objects.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use egui_glow::glow;

pub struct Painter(egui_glow::Painter);

impl Painter {
    /// `function` finds the current context's functions.
    pub fn new(function: impl FnMut(&str) -> *const c_void) -> Result<Self> {
        // SAFETY: that context outlives the painter.
        let functions = unsafe { glow::Context::from_loader_function(function) };
        leave_the_scene();
        let painter = egui_glow::Painter::new(Arc::new(functions), "", None, false);
        painter.map(Self).map_err(|error| anyhow!("cannot start the panel ({error}); update the graphics driver"))
    }

    pub fn paint(&mut self, context: &egui::Context, (width, height): (u32, u32), output: egui::FullOutput) {
        let primitives = context.tessellate(output.shapes, output.pixels_per_point);
        leave_the_scene();
        self.0.paint_and_update_textures([width, height], output.pixels_per_point, &primitives, &output.textures_delta);
    }
}

impl Drop for Painter {
    fn drop(&mut self) {
        self.0.destroy();
    }
}

/// The painter inherits the polygon mode, and unbinds the element buffer of whichever vertex array is bound.
fn leave_the_scene() {
    unsafe {
        gl::PolygonMode(gl::FRONT_AND_BACK, gl::FILL);
        gl::BindVertexArray(0);
    }
}
