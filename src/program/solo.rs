//! Has GL skip draws and clears, so that one program of a scene can be run without the others.

use std::cell::Cell;

use gl::types::GLuint;

/// An occlusion query.
pub struct SampleCount(GLuint);

impl SampleCount {
    /// Counts the samples that `draw` puts in the picture.
    pub fn of(draw: impl FnOnce()) -> Self {
        let mut count = Self(0);
        unsafe {
            gl::GenQueries(1, &mut count.0);
            gl::BeginQuery(gl::SAMPLES_PASSED, count.0);
        }
        draw();
        unsafe { gl::EndQuery(gl::SAMPLES_PASSED) };
        count
    }

    pub fn is_zero(&self) -> bool {
        let mut samples = 0;
        unsafe { gl::GetQueryObjectuiv(self.0, gl::QUERY_RESULT, &mut samples) };
        samples == 0
    }
}

impl Drop for SampleCount {
    fn drop(&mut self) {
        unsafe { gl::DeleteQueries(1, &self.0) };
    }
}

/// A driver compiles nothing for what it skips, which it would for a program that draws nothing.
pub struct Solo {
    /// Conditional rendering skips while its query has counted nothing.
    nothing: SampleCount,
    is_skipping: Cell<bool>,
    draws: Cell<u32>,
}

impl Solo {
    pub fn start() -> Self {
        let solo = Self { nothing: SampleCount::of(|| ()), is_skipping: Cell::new(false), draws: Cell::new(0) };
        solo.skip(true);
        solo
    }

    /// Returns the draw's number, from 1.
    pub fn before_draw(&self, is_wanted: bool) -> u32 {
        self.skip(!is_wanted);
        self.draws.update(|draws| draws + 1);
        self.draws.get()
    }

    fn skip(&self, is_skipping: bool) {
        match (self.is_skipping.replace(is_skipping), is_skipping) {
            (false, true) => unsafe { gl::BeginConditionalRender(self.nothing.0, gl::QUERY_WAIT) },
            (true, false) => unsafe { gl::EndConditionalRender() },
            _ => {}
        }
    }
}

impl Drop for Solo {
    fn drop(&mut self) {
        self.skip(false);
    }
}
