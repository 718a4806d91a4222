//! Watches our own scenes run, by standing in for the three GL functions that they paint with.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::RefCell;
use std::ffi::c_void;
use std::mem::transmute;

use gl::types::{GLenum, GLint, GLsizei, GLuint};

use super::observe::{DrawCall, Observer};
use crate::system::context::Offscreen;
use crate::system::gl_query::integer;

type Clear = unsafe extern "system" fn(GLenum);
type DrawArrays = unsafe extern "system" fn(GLenum, GLint, GLsizei);
type DrawElements = unsafe extern "system" fn(GLenum, GLsizei, GLenum, *const c_void);

/// Is told of each clear and draw in place of the driver. Nothing is painted unless it makes the call again.
pub trait Watcher: Any {
    fn on_clear(&mut self, bits: GLenum, again: &dyn Fn());
    fn on_draw(&mut self, call: &DrawCall);
}

impl Watcher for Observer {
    fn on_clear(&mut self, bits: GLenum, _again: &dyn Fn()) {
        self.clear_bits(bits);
    }

    fn on_draw(&mut self, call: &DrawCall) {
        self.draw(call);
    }
}

struct Spy {
    watcher: Box<dyn Watcher>,
    clear: Clear,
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

/// Has `watcher` see what `display` paints on `context`.
pub fn watch<W: Watcher + Default, T>(watcher: &mut W, context: &mut Offscreen, display: impl FnOnce() -> T) -> T {
    context.make_current();
    let real = ["glClear", "glDrawArrays", "glDrawElements"].map(|name| context.function(name));
    assert!(real.iter().all(|function| !function.is_null()), "every context can clear and draw");
    // SAFETY: the driver gave these addresses for these names, and the signatures are the GL specification's.
    let clear = unsafe { transmute::<*const c_void, Clear>(real[0]) };
    let draw_arrays = unsafe { transmute::<*const c_void, DrawArrays>(real[1]) };
    let draw_elements = unsafe { transmute::<*const c_void, DrawElements>(real[2]) };
    SPY.set(Some(Spy { watcher: Box::new(std::mem::take(watcher)), clear, draw_arrays, draw_elements }));
    let _installed = Installed(real);
    install(on_clear as *const c_void, on_draw_arrays as *const c_void, on_draw_elements as *const c_void);
    let result = display();
    let returned: Box<dyn Any> = SPY.take().expect("it was just set").watcher;
    *watcher = *returned.downcast().expect("it is the same one");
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

fn seen(watcher: &mut dyn Watcher, mode: GLenum, count: GLsizei, index_type: Option<GLenum>, again: &dyn Fn(GLenum)) {
    let (program, count) = (integer(gl::CURRENT_PROGRAM) as GLuint, count as usize);
    watcher.on_draw(&DrawCall {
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
    with_spy(|Spy { watcher, clear, .. }| watcher.on_clear(bits, &|| unsafe { clear(bits) }));
}

/// # Safety
/// As for the GL function, which it calls with the same state and arguments.
unsafe extern "system" fn on_draw_arrays(mode: GLenum, first: GLint, count: GLsizei) {
    with_spy(|Spy { watcher, draw_arrays, .. }| {
        seen(watcher.as_mut(), mode, count, None, &|mode| unsafe { draw_arrays(mode, first, count) });
    });
}

/// # Safety
/// As for the GL function, which it calls with the same state and arguments.
unsafe extern "system" fn on_draw_elements(mode: GLenum, count: GLsizei, index_type: GLenum, indices: *const c_void) {
    with_spy(|Spy { watcher, draw_elements, .. }| {
        seen(watcher.as_mut(), mode, count, Some(index_type), &|mode| unsafe {
            draw_elements(mode, count, index_type, indices)
        });
    });
}
