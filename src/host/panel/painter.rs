//! egui's painter, kept off the scene's objects.
#![allow(unsafe_code)]

use std::sync::Arc;

use anyhow::{Result, anyhow};
use egui_glow::glow;

use crate::host::context::GlWindow;

pub struct Painter(egui_glow::Painter);

impl Painter {
    pub fn new(window: &mut GlWindow) -> Result<Self> {
        // SAFETY: the window's context is current, and outlives the painter.
        let functions = unsafe { glow::Context::from_loader_function(|name| window.function(name)) };
        leave_the_scene();
        let painter = egui_glow::Painter::new(Arc::new(functions), "", None, false);
        painter.map(Self).map_err(|error| anyhow!("cannot start the panel ({error}); update the graphics driver"))
    }

    pub fn paint(
        &mut self,
        (width, height): (u32, u32),
        scale: f32,
        primitives: &[egui::ClippedPrimitive],
        textures: &mut egui::TexturesDelta,
    ) {
        leave_the_scene();
        self.0.paint_and_update_textures([width, height], scale, primitives, textures);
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
