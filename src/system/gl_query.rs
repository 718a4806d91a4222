//! Questions about the current context.
#![allow(unsafe_code)]

use anyhow::{Result, bail};
use gl::types::{GLenum, GLint};

use crate::book::utils::error_name;

/// Room for the largest value of a fixed size that GL has, a matrix.
const ROOM: usize = 16;

/// GL writes as many numbers for these as the driver has formats, so no fixed room is enough.
const LISTS: [GLenum; 3] = [gl::COMPRESSED_TEXTURE_FORMATS, gl::PROGRAM_BINARY_FORMATS, gl::SHADER_BINARY_FORMATS];

fn state<T: Copy + Default>(name: GLenum, get: unsafe fn(GLenum, *mut T)) -> [T; ROOM] {
    assert!(!LISTS.contains(&name), "{name:#06x} is a list of any length");
    let mut values = [T::default(); ROOM];
    // SAFETY: every other value in OpenGL fits.
    unsafe { get(name, values.as_mut_ptr()) };
    values
}

/// Its first number, if it has several.
pub fn integer(name: GLenum) -> GLint {
    state(name, gl::GetIntegerv)[0]
}

pub fn floats<const N: usize>(name: GLenum) -> [f32; N] {
    let values = state(name, gl::GetFloatv);
    std::array::from_fn(|index| values[index])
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
        _ => bail!("OpenGL reported {} while {doing}", error_name(code)),
    }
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
