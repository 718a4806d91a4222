//! How much a draw paints, and what stops one that paints nothing.
#![allow(unsafe_code)]

use gl::types::GLenum;

use super::state::set_switch;
use crate::system::gl_query::{floats, integer, is_enabled};

/// The tests that can throw a whole draw away.
const TESTS: [GLenum; 5] = [gl::RASTERIZER_DISCARD, gl::SCISSOR_TEST, gl::STENCIL_TEST, gl::DEPTH_TEST, gl::CULL_FACE];

#[derive(Clone, Copy, Default)]
pub struct Coverage {
    /// How many samples passed every test.
    pub samples: u32,
    /// If none did: the test without which some would have.
    pub stopped_by: Option<GLenum>,
}

pub fn count_samples(draw: impl FnOnce()) -> u32 {
    let (mut query, mut samples) = (0, 0);
    unsafe {
        gl::GenQueries(1, &mut query);
        gl::BeginQuery(gl::SAMPLES_PASSED, query);
        draw();
        gl::EndQuery(gl::SAMPLES_PASSED);
        gl::GetQueryObjectuiv(query, gl::QUERY_RESULT, &mut samples);
        gl::DeleteQueries(1, &query);
    }
    samples
}

/// For a draw that painted nothing. `again` makes it again, which here changes no pixel.
pub fn test_that_stops(again: &dyn Fn()) -> Option<GLenum> {
    let [red, green, blue, alpha] = floats(gl::COLOR_WRITEMASK).map(|flag| flag as u8);
    let (depth_mask, stencil_mask) = (integer(gl::DEPTH_WRITEMASK) as u8, integer(gl::STENCIL_WRITEMASK) as u32);
    unsafe {
        gl::ColorMask(0, 0, 0, 0);
        gl::DepthMask(0);
        gl::StencilMask(0);
    }
    let found = TESTS.into_iter().filter(|&test| is_enabled(test)).find(|&test| {
        set_switch(test, false);
        let samples = count_samples(again);
        set_switch(test, true);
        samples > 0
    });
    unsafe {
        gl::ColorMask(red, green, blue, alpha);
        gl::DepthMask(depth_mask);
        gl::StencilMask(stencil_mask);
    }
    found
}
