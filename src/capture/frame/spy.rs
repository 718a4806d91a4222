//! Watches our own scenes run, by standing in for the three GL functions that they paint with.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::c_void;
use std::mem::transmute;

use gl::types::{GLenum, GLint, GLsizei, GLuint};

use super::observe::{Detail, DrawCall, Observer};
use crate::gl_query::integer;
use crate::host::context::Offscreen;

type DrawArrays = unsafe extern "system" fn(GLenum, GLint, GLsizei);
type DrawElements = unsafe extern "system" fn(GLenum, GLsizei, GLenum, *const c_void);

struct Spy {
    observer: Observer,
    draw_arrays: DrawArrays,
    draw_elements: DrawElements,
}

thread_local! {
    static SPY: RefCell<Option<Spy>> = const { RefCell::new(None) };
}

/// While it lives, the `gl` crate calls our stand-ins. It puts the driver's own functions back, after a panic too.
struct Installed([*const c_void; 3]);

impl Drop for Installed {
    fn drop(&mut self) {
        let [clear, draw_arrays, draw_elements] = self.0;
        install(clear, draw_arrays, draw_elements);
    }
}

/// Has `observer` see what `display` would draw on `context`. Nothing is drawn.
pub fn watch<T>(observer: &mut Observer, detail: Detail, context: &mut Offscreen, display: impl FnOnce() -> T) -> T {
    context.make_current();
    let real = ["glClear", "glDrawArrays", "glDrawElements"].map(|name| context.function(name));
    assert!(real.iter().all(|function| !function.is_null()), "every context can clear and draw");
    // SAFETY: the driver gave these addresses for these names, and the signatures are the GL specification's.
    let draw_arrays = unsafe { transmute::<*const c_void, DrawArrays>(real[1]) };
    let draw_elements = unsafe { transmute::<*const c_void, DrawElements>(real[2]) };
    observer.detail = detail;
    SPY.set(Some(Spy { observer: std::mem::take(observer), draw_arrays, draw_elements }));
    let _installed = Installed(real);
    install(on_clear as *const c_void, on_draw_arrays as *const c_void, on_draw_elements as *const c_void);
    let result = display();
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
    observer.draw(&DrawCall {
        number: 0,
        was_refused: false,
        program,
        mode,
        count,
        index_type,
        index_offset: 0,
        samples: None,
        again,
    });
}

extern "system" fn on_clear(bits: GLenum) {
    with_spy(|spy| spy.observer.clear_bits(bits));
}

/// # Safety
/// As for the GL function, which it calls with the same state and arguments.
unsafe extern "system" fn on_draw_arrays(mode: GLenum, first: GLint, count: GLsizei) {
    with_spy(|Spy { observer, draw_arrays, .. }| {
        seen(observer, mode, count, None, &|mode| unsafe { draw_arrays(mode, first, count) });
    });
}

/// # Safety
/// As for the GL function, which it calls with the same state and arguments.
unsafe extern "system" fn on_draw_elements(mode: GLenum, count: GLsizei, index_type: GLenum, indices: *const c_void) {
    with_spy(|Spy { observer, draw_elements, .. }| {
        seen(observer, mode, count, Some(index_type), &|mode| unsafe {
            draw_elements(mode, count, index_type, indices)
        });
    });
}
