//! Where a draw's primitives lie once its shaders have placed them, read back by transform feedback.
#![allow(unsafe_code)]

use std::rc::Rc;

use gl::types::GLenum;
use nalgebra_glm::Vec4;

use super::coverage::count;
use super::programs::Shaders;
use super::switches::Switch;
use crate::assets::shader::ShaderStage;
use crate::replay::bindings::{new_buffer, read_buffer};
use crate::replay::overrides::{Override, Step};
use crate::replay::slots::Slot;
use crate::system::gl_query::answer;

/// A draw that makes more vertices than this is not read.
const MOST_VERTICES: usize = 1 << 20;

#[derive(PartialEq)]
pub struct ClipSpace {
    /// `GL_POINTS`, `GL_LINES` or `GL_TRIANGLES`.
    pub primitive: GLenum,
    /// The `gl_Position` of each primitive's corners.
    pub positions: Vec<Vec4>,
}

impl Shaders {
    /// A copy that hands `gl_Position` to transform feedback.
    pub fn capturing_positions(&self) -> Option<Rc<Self>> {
        Self::build(&self.sources, Some("gl_Position")).map(Rc::new)
    }

    /// What the last stage puts out, if that is not the vertex shader.
    fn generated_primitive(&self) -> Option<GLenum> {
        let ask = |name: GLenum| answer(|out| unsafe { gl::GetProgramiv(self.program, name, out) }) as GLenum;
        if self.source(ShaderStage::Geometry).is_some() {
            return Some(match ask(gl::GEOMETRY_OUTPUT_TYPE) {
                gl::POINTS => gl::POINTS,
                gl::LINE_STRIP => gl::LINES,
                _ => gl::TRIANGLES,
            });
        }
        self.source(ShaderStage::TessEvaluation)?;
        Some(match ask(gl::TESS_GEN_MODE) {
            _ if ask(gl::TESS_GEN_POINT_MODE) != 0 => gl::POINTS,
            gl::ISOLINES => gl::LINES,
            _ => gl::TRIANGLES,
        })
    }
}

impl Step<'_> {
    /// `capturing` comes from `Shaders::capturing_positions`. It paints nothing.
    pub fn clip_space(&self, overrides: &[Override], capturing: &Rc<Shaders>) -> Option<ClipSpace> {
        let (present, mut wanted) = self.overridden(overrides);
        wanted.switch_to(capturing);
        wanted.switches[Switch::Capability(gl::RASTERIZER_DISCARD)] = vec![1.0];
        let (generated, call) = (capturing.generated_primitive(), &wanted.vertices.call);
        let primitive = generated.unwrap_or(wanted.vertices.primitive());
        let corners = [gl::POINTS, gl::LINES, gl::TRIANGLES].iter().position(|&it| it == primitive)? + 1;
        // A strip has up to three corners for each of its vertices.
        let most = call.count().saturating_mul(3 * call.instances as usize);
        let room = if generated.is_some() { MOST_VERTICES } else { most.saturating_add(3).min(MOST_VERTICES) };

        let (buffer, target) = (new_buffer(&vec![0; room * size_of::<Vec4>()]), gl::TRANSFORM_FEEDBACK_BUFFER);
        let (_stored, mut changes) = (self.save_storage(&present), self.install(&wanted, Some(&present)));
        changes.save(Slot::BufferBinding(target));
        changes.save(Slot::BufferRange(target, 0));
        let primitives = count(gl::TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, || unsafe {
            gl::BindBufferBase(target, 0, buffer.id());
            gl::BeginTransformFeedback(primitive);
            self.issue(&wanted, Some(&present));
            gl::EndTransformFeedback();
        });
        let (written, bytes) = (corners * primitives as usize, read_buffer(buffer.id()));
        let floats: Vec<f32> = bytes.as_chunks().0.iter().take(4 * written).copied().map(f32::from_ne_bytes).collect();
        let positions = floats.chunks(4).map(Vec4::from_column_slice).collect();
        (written + corners <= room).then_some(ClipSpace { primitive, positions })
    }
}
