//! Watches our own scenes run, by standing in for the three GL functions that they paint with.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::c_void;
use std::mem::transmute;

use gl::types::{GLenum, GLint, GLsizei, GLuint};

use super::observe::{Detail, DrawCall, Observer};
use crate::gl_query::integer;

type DrawArrays = extern "system" fn(GLenum, GLint, GLsizei);
type DrawElements = extern "system" fn(GLenum, GLsizei, GLenum, *const c_void);

struct Spy {
    observer: Observer,
    draw_arrays: DrawArrays,
    draw_elements: DrawElements,
}

thread_local! {
    static SPY: RefCell<Option<Spy>> = const { RefCell::new(None) };
}

/// Has `observer` see what `display` would draw. Nothing is drawn. `function` finds the driver's own functions.
pub fn watch<T>(
    observer: &mut Observer,
    detail: Detail,
    mut function: impl FnMut(&str) -> *const c_void,
    display: impl FnOnce() -> T,
) -> T {
    let [real_clear, real_arrays, real_elements] = ["glClear", "glDrawArrays", "glDrawElements"].map(&mut function);
    observer.detail = detail;
    // SAFETY: every context has these functions, and these are their signatures in the GL specification.
    let draw_arrays = unsafe { transmute::<*const c_void, DrawArrays>(real_arrays) };
    let draw_elements = unsafe { transmute::<*const c_void, DrawElements>(real_elements) };
    SPY.set(Some(Spy { observer: std::mem::take(observer), draw_arrays, draw_elements }));
    install(on_clear as *const c_void, on_draw_arrays as *const c_void, on_draw_elements as *const c_void);
    let result = display();
    install(real_clear, real_arrays, real_elements);
    *observer = SPY.take().expect("it was just set").observer;
    result
}

fn install(clear: *const c_void, draw_arrays: *const c_void, draw_elements: *const c_void) {
    gl::Clear::load_with(|_| clear);
    gl::DrawArrays::load_with(|_| draw_arrays);
    gl::DrawElements::load_with(|_| draw_elements);
}

fn with_spy(act: impl FnOnce(&mut Spy)) {
    SPY.with_borrow_mut(|spy| spy.as_mut().map(act));
}

fn seen(observer: &mut Observer, mode: GLenum, count: GLsizei, index_type: Option<GLenum>, again: &dyn Fn(GLenum)) {
    let (program, count) = (integer(gl::CURRENT_PROGRAM) as GLuint, count as usize);
    observer.draw(&DrawCall { number: 0, was_refused: false, program, mode, count, index_type, again });
}

extern "system" fn on_clear(bits: GLenum) {
    with_spy(|spy| spy.observer.clear_bits(bits));
}

extern "system" fn on_draw_arrays(mode: GLenum, first: GLint, count: GLsizei) {
    with_spy(|Spy { observer, draw_arrays, .. }| {
        seen(observer, mode, count, None, &|mode| draw_arrays(mode, first, count));
    });
}

extern "system" fn on_draw_elements(mode: GLenum, count: GLsizei, index_type: GLenum, indices: *const c_void) {
    with_spy(|Spy { observer, draw_elements, .. }| {
        seen(observer, mode, count, Some(index_type), &|mode| draw_elements(mode, count, index_type, indices));
    });
}
