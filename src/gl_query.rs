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

pub fn floats<const N: usize>(name: GLenum) -> [f32; N] {
    // Room for the largest value that GL has, a matrix.
    let mut values = [0.0; 16];
    unsafe { gl::GetFloatv(name, values.as_mut_ptr()) };
    std::array::from_fn(|index| values[index])
}

pub fn is_enabled(switch: GLenum) -> bool {
    unsafe { gl::IsEnabled(switch) == gl::TRUE }
}

/// The number that a `glGet` call writes through its last argument.
pub fn answer(ask: impl FnOnce(*mut GLint)) -> GLint {
    let mut values = [0; 4];
    ask(values.as_mut_ptr());
    values[0]
}
