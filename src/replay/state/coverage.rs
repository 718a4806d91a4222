//! How much a draw paints, and what stops one that paints nothing.
#![allow(unsafe_code)]

use gl::types::GLenum;

use super::switches::Switch;
use crate::replay::bindings::bound;
use crate::replay::undo::Changes;
use crate::system::gl_query::{answer, is_enabled};

/// The tests that can throw a whole draw away.
const TESTS: [GLenum; 5] = [gl::RASTERIZER_DISCARD, gl::SCISSOR_TEST, gl::STENCIL_TEST, gl::DEPTH_TEST, gl::CULL_FACE];

#[derive(Clone, Copy, Default)]
pub struct Coverage {
    /// How many samples passed every test.
    pub samples: u32,
    /// If none did: the test without which some would have.
    pub stopped_by: Option<GLenum>,
}

/// Whether the program is counting or keeping what its draws make. One of ours would then disturb that.
pub fn is_program_listening() -> bool {
    let is_active = |query: GLenum| answer(|out| unsafe { gl::GetQueryiv(query, gl::CURRENT_QUERY, out) }) != 0;
    [gl::SAMPLES_PASSED, gl::ANY_SAMPLES_PASSED].into_iter().any(is_active) || bound(gl::TRANSFORM_FEEDBACK_ACTIVE) != 0
}

pub fn count_samples(draw: impl FnOnce()) -> u32 {
    count(gl::SAMPLES_PASSED, draw)
}

/// The result of a query of this kind.
pub fn count(kind: GLenum, draw: impl FnOnce()) -> u32 {
    let (mut query, mut result) = (0, 0);
    unsafe {
        gl::GenQueries(1, &mut query);
        gl::BeginQuery(kind, query);
        draw();
        gl::EndQuery(kind);
        gl::GetQueryObjectuiv(query, gl::QUERY_RESULT, &mut result);
        gl::DeleteQueries(1, &query);
    }
    result
}

/// For a draw that painted nothing. `again` makes it again, which here changes no pixel.
pub fn test_that_stops(again: &dyn Fn()) -> Option<GLenum> {
    let mut masks = Changes::default();
    masks.set(Switch::ColourMask, &[0.0; 4]);
    masks.set(Switch::DepthMask, &[0.0]);
    masks.set(Switch::StencilMask, &[0.0; 2]);
    TESTS.into_iter().filter(|&test| is_enabled(test)).find(|&test| {
        let mut changes = Changes::default();
        changes.enable(test, false);
        count_samples(again) > 0
    })
}
