//! Questions to one step of a frame that is drawn again. None of them changes the frame's picture.
#![allow(unsafe_code)]

use std::ffi::CString;

use gl::types::{GLenum, GLuint};

use super::bindings::{bound, with_framebuffers};
use super::overrides::Step;
use super::slots::Slot;
use super::state::DrawState;
use super::state::coverage::count_samples;
use super::state::switches::Switch;
use super::state::uniforms::{self, Place, Shape, Uniform};
use super::undo::{Changes, with_plain_packing};
use crate::book::utils::read_text;
use crate::system::gl_query::{check_errors, has_gl_4_3, is_enabled};

/// GL promises this many binding points for storage buffers.
const STORAGE_BINDINGS: GLuint = 8;

/// What becomes of a draw's fragments at one pixel. If they differ, it is what becomes of the one that gets farthest.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Passes,
    /// `GL_DEPTH_TEST`, `GL_STENCIL_TEST`, `GL_SCISSOR_TEST` or `GL_CULL_FACE`.
    Fails(GLenum),
    Discarded,
}

/// Has only this pixel drawn, from the bottom left.
pub fn only_at((x, y): (i32, i32)) -> Changes {
    let mut changes = Changes::default();
    changes.enable(gl::SCISSOR_TEST, true);
    changes.set(Switch::Scissor, &[x.into(), y.into(), 1.0, 1.0]);
    changes
}

fn is_in_the_scissor_box((x, y): (i32, i32)) -> bool {
    let area = Switch::Scissor.read();
    let spans = |axis: usize, at: i32| (area[axis]..area[axis] + area[axis + 2]).contains(&at.into());
    !is_enabled(gl::SCISSOR_TEST) || (spans(0, x) && spans(1, y))
}

fn copy_block_binding(from: GLuint, to: GLuint, block: GLuint) {
    let name = read_text(1024, |room, written, text| unsafe {
        gl::GetActiveUniformBlockName(from, block, room, written, text)
    });
    let name = CString::new(name).unwrap_or_default();
    unsafe {
        gl::UniformBlockBinding(to, gl::GetUniformBlockIndex(to, name.as_ptr()), uniforms::block_binding(from, block))
    };
}

impl Step<'_> {
    /// What it would draw with, if it were made now.
    pub fn state(&self) -> DrawState {
        self.driver.read_draw(self.call)
    }

    /// During `work`, another program is in use. It gets the values of this draw's uniforms, by their names.
    pub fn with_program<T>(&self, program: GLuint, work: impl FnOnce() -> T) -> T {
        let own = self.driver.uniforms(&self.driver.shaders());
        let mut spare_unit = bound(gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS);
        for uniform in uniforms::list(program) {
            match own.iter().find(|own| own.name == uniform.name && own.gl_type == uniform.gl_type) {
                Some(&Uniform { program: from, place: Place::Block { block, .. }, .. }) => {
                    copy_block_binding(from, program, block)
                }
                Some(own) => Uniform { numbers: own.numbers.clone(), ..uniform }.send(),
                // GL refuses to draw if samplers of two types share a unit.
                None if Shape::of(uniform.gl_type).is_none() => {
                    spare_unit -= 1;
                    Uniform { numbers: vec![spare_unit.into()], ..uniform }.send();
                }
                None => {}
            }
        }
        let mut changes = Changes::default();
        changes.save(Slot::ProgramInUse);
        unsafe { gl::UseProgram(program) };
        work()
    }

    /// For `work` that binds framebuffers and storage buffers of its own, and reads pixels.
    pub fn aside<T>(&self, work: impl FnOnce() -> T) -> T {
        let _ = check_errors("");
        let mut changes = Changes::default();
        changes.save(Slot::RenderbufferBinding);
        changes.save(Slot::Switch(Switch::Capability(gl::SCISSOR_TEST)));
        changes.save(Slot::Switch(Switch::DepthMask));
        if has_gl_4_3() {
            changes.save(Slot::BufferBinding(gl::SHADER_STORAGE_BUFFER));
            (0..STORAGE_BINDINGS).for_each(|index| changes.save(Slot::BufferRange(gl::SHADER_STORAGE_BUFFER, index)));
        }
        let target = bound(gl::DRAW_FRAMEBUFFER_BINDING);
        with_framebuffers(target, target, || with_plain_packing(work))
    }

    /// During `work`, an empty canvas takes the target's place.
    pub fn on_a_canvas<T>(&self, work: impl FnOnce((u32, u32)) -> T) -> T {
        let canvas = self.driver.canvases.like(&self.driver.target());
        canvas.clear();
        with_framebuffers(canvas.framebuffer(), canvas.framebuffer(), || work(canvas.size()))
    }

    /// `None` if the draw does not reach the pixel, which counts from the bottom left. `never_discarding` is its
    /// program without `discard`, if it has one.
    pub fn outcome_at(&self, pixel: (i32, i32), never_discarding: Option<GLuint>) -> Option<Outcome> {
        let (is_cut_off, mut changes) = (!is_in_the_scissor_box(pixel), only_at(pixel));
        changes.set(Switch::ColourMask, &[0.0; 4]);
        changes.set(Switch::DepthMask, &[0.0]);
        changes.set(Switch::StencilMask, &[0.0; 2]);
        let passes_without = |tests: &[GLenum]| {
            let mut changes = Changes::default();
            tests.iter().for_each(|&test| changes.enable(test, false));
            count_samples(|| self.make()) > 0
        };
        let reaches_without = |tests: &[GLenum]| match never_discarding {
            Some(program) => self.with_program(program, || passes_without(tests)),
            None => passes_without(tests),
        };
        let tests = [gl::DEPTH_TEST, gl::STENCIL_TEST, gl::CULL_FACE];
        if !reaches_without(&tests) {
            return None;
        }
        Some(if is_cut_off {
            Outcome::Fails(gl::SCISSOR_TEST)
        } else if passes_without(&[]) {
            Outcome::Passes
        } else if passes_without(&tests[..1]) {
            Outcome::Fails(gl::DEPTH_TEST)
        } else if passes_without(&tests[..2]) {
            Outcome::Fails(gl::STENCIL_TEST)
        } else if reaches_without(&tests[..2]) {
            Outcome::Discarded
        } else {
            Outcome::Fails(gl::CULL_FACE)
        })
    }
}
