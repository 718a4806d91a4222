//! Questions about the current context.
#![allow(unsafe_code)]

use anyhow::{Result, bail};
use gl::types::{GLenum, GLint};

pub fn integer(name: GLenum) -> GLint {
    let mut value = 0;
    unsafe { gl::GetIntegerv(name, &mut value) };
    value
}

/// False where the current context is the 4.1 that serves when the book's version is refused.
pub fn has_gl_4_3() -> bool {
    (integer(gl::MAJOR_VERSION), integer(gl::MINOR_VERSION)) >= (4, 3)
}

/// Fails if any GL call has failed since the last check.
pub fn check_errors(doing: &str) -> Result<()> {
    let code = unsafe { gl::GetError() };
    // A driver may hold one flag for each kind of error.
    for _ in 0..8 {
        if unsafe { gl::GetError() } == gl::NO_ERROR {
            break;
        }
    }
    match code {
        gl::NO_ERROR => Ok(()),
        gl::OUT_OF_MEMORY => {
            bail!("the OpenGL driver ran out of memory while {doing}; try a smaller sky, model or --size")
        }
        _ => bail!("OpenGL reported error {code:#06x} while {doing}"),
    }
}
