//! The error that GL answers a call with, in the driver's own words where it has any.
#![allow(unsafe_code)]

use std::ptr::{null, null_mut};

use super::history::GlError;
use crate::book::utils::read_text;
use crate::system::gl_query::{check_errors, has_gl_4_3, integer};

/// Has the current context keep its words for each error, and for nothing else.
pub fn log_errors() {
    if has_gl_4_3() {
        unsafe {
            gl::Enable(gl::DEBUG_OUTPUT);
            gl::DebugMessageControl(gl::DONT_CARE, gl::DONT_CARE, gl::DONT_CARE, 0, null(), gl::FALSE);
            gl::DebugMessageControl(gl::DEBUG_SOURCE_API, gl::DEBUG_TYPE_ERROR, gl::DONT_CARE, 0, null(), gl::TRUE);
        }
    }
}

pub fn with_error<T>(make_call: impl FnOnce() -> T) -> (T, Option<GlError>) {
    // Errors and messages about our own questions may be waiting.
    let _ = check_errors("");
    while next_message().is_some() {}
    let result = make_call();
    let code = unsafe { gl::GetError() };
    (result, (code != gl::NO_ERROR).then(|| GlError { code, message: next_message() }))
}

fn has_message() -> bool {
    has_gl_4_3() && integer(gl::DEBUG_LOGGED_MESSAGES) > 0
}

fn next_message() -> Option<String> {
    let fill = |room, written, text| unsafe {
        gl::GetDebugMessageLog(1, room, null_mut(), null_mut(), null_mut(), null_mut(), written, text);
    };
    has_message()
        .then(|| read_text(integer(gl::DEBUG_NEXT_LOGGED_MESSAGE_LENGTH), fill).trim_end_matches('\0').to_owned())
}
