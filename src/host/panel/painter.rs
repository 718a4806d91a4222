//! egui's painter, made to leave the scene's GL state as it found it.
#![allow(unsafe_code)]

use std::sync::Arc;

use anyhow::{Result, anyhow};
use egui_glow::glow;

use crate::gl_objects::integer;
use crate::host::context::GlWindow;

pub struct Painter(egui_glow::Painter);

impl Painter {
    pub fn new(window: &mut GlWindow) -> Result<Self> {
        let functions = unsafe { glow::Context::from_loader_function(|name| window.function(name)) };
        let painter = keeping_state(|| egui_glow::Painter::new(Arc::new(functions), "", None, false));
        painter.map(Self).map_err(|error| anyhow!("cannot start the panel ({error}); update the graphics driver"))
    }

    pub fn paint(
        &mut self,
        (width, height): (u32, u32),
        scale: f32,
        primitives: &[egui::ClippedPrimitive],
        textures: &mut egui::TexturesDelta,
    ) {
        keeping_state(|| self.0.paint_and_update_textures([width, height], scale, primitives, textures));
    }
}

impl Drop for Painter {
    fn drop(&mut self) {
        self.0.destroy();
    }
}

/// Restores what a scene sets once, in `init`. Each `display` binds its own programs and textures.
fn keeping_state<T>(paint: impl FnOnce() -> T) -> T {
    unsafe {
        let switches =
            [gl::BLEND, gl::CULL_FACE, gl::DEPTH_TEST, gl::SCISSOR_TEST].map(|switch| (switch, gl::IsEnabled(switch)));
        let (vertex_array, mut polygon_mode) = (integer(gl::VERTEX_ARRAY_BINDING), [0; 2]);
        gl::GetIntegerv(gl::POLYGON_MODE, polygon_mode.as_mut_ptr());
        gl::PolygonMode(gl::FRONT_AND_BACK, gl::FILL);
        // The painter unbinds the element buffer of whichever vertex array is bound.
        gl::BindVertexArray(0);

        let result = paint();

        for (switch, was_on) in switches {
            if was_on == gl::TRUE { gl::Enable(switch) } else { gl::Disable(switch) }
        }
        gl::PolygonMode(gl::FRONT_AND_BACK, polygon_mode[0] as u32);
        gl::BindVertexArray(vertex_array as u32);
        result
    }
}
