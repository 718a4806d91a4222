//! Has GL skip draws and clears, so that one program of a scene can be run without the others.

use std::cell::Cell;

use gl::types::GLuint;

/// A driver compiles nothing for what it skips, which it would for a program that draws nothing.
pub struct Mute {
    /// An occlusion query that counted no pixels.
    query: GLuint,
    is_on: Cell<bool>,
}

impl Mute {
    pub fn on() -> Self {
        let mut mute = Self { query: 0, is_on: Cell::new(false) };
        unsafe {
            gl::GenQueries(1, &mut mute.query);
            gl::BeginQuery(gl::SAMPLES_PASSED, mute.query);
            gl::EndQuery(gl::SAMPLES_PASSED);
        }
        mute.set(true);
        mute
    }

    pub fn set(&self, is_on: bool) {
        match (self.is_on.replace(is_on), is_on) {
            (false, true) => unsafe { gl::BeginConditionalRender(self.query, gl::QUERY_WAIT) },
            (true, false) => unsafe { gl::EndConditionalRender() },
            _ => {}
        }
    }
}

impl Drop for Mute {
    fn drop(&mut self) {
        self.set(false);
        unsafe { gl::DeleteQueries(1, &self.query) };
    }
}
