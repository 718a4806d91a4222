//! Watches our own scenes run, by standing in for the three GL functions that they paint with.

use std::cell::RefCell;
use std::ffi::c_void;
use std::rc::Rc;

use anyhow::Result;
use gl::types::{GLenum, GLint, GLsizei};
use image::RgbImage;

use super::driver::Driver;
use super::observer::Observer;
use super::overrides::Step;
use super::state::FrameState;
use crate::record::recording::call::Call;
use crate::system::context::Offscreen;
use crate::system::gl_query::check_errors;

struct Spy {
    observer: Observer,
    driver: Rc<Driver>,
}

thread_local! {
    static SPY: RefCell<Option<Spy>> = const { RefCell::new(None) };
}

/// While it lives, the `gl` crate calls our stand-ins. It puts the driver's own functions back, after a panic too.
struct Installed([*const c_void; 3]);

impl Drop for Installed {
    fn drop(&mut self) {
        install(self.0);
    }
}

/// The frame that `display` draws on `context`.
pub fn watch(
    observer: Observer,
    driver: &Rc<Driver>,
    context: &mut Offscreen,
    display: impl FnOnce() -> Result<RgbImage>,
) -> Result<FrameState> {
    context.make_current();
    // A scene changes its buffers with calls that we do not see.
    driver.forget_buffers();
    SPY.set(Some(Spy { observer, driver: driver.clone() }));
    let installed = Installed(["glClear", "glDrawArrays", "glDrawElements"].map(|name| context.function(name)));
    install([on_clear as *const c_void, on_draw_arrays as *const c_void, on_draw_elements as *const c_void]);
    let displayed = display();
    drop(installed);
    let frame = SPY.take().expect("it was just set").observer.frame;
    displayed.map(|picture| FrameState { picture, ..frame })
}

fn install([clear, draw_arrays, draw_elements]: [*const c_void; 3]) {
    gl::Clear::load_with(|_| clear);
    gl::DrawArrays::load_with(|_| draw_arrays);
    gl::DrawElements::load_with(|_| draw_elements);
}

/// The driver makes calls through its own table of functions, so this does not come back here.
fn observe(name: &str, arguments: &[(&str, f64)]) {
    SPY.with_borrow_mut(|spy| {
        let Some(Spy { observer, driver }) = spy else { return };
        observer.frame.end += 1;
        let call = Call { number: observer.frame.end - 1, ..Call::new(name, arguments) };
        let step = Step { call: &call, driver, framebuffer_named: &|name| name };
        observer.observe(&step, || {
            step.make();
            false
        });
        // Errors that our own questions raised are not the scene's.
        let _ = check_errors("");
    });
}

extern "system" fn on_clear(bits: GLenum) {
    observe("glClear", &[("mask", bits.into())]);
}

extern "system" fn on_draw_arrays(mode: GLenum, first: GLint, count: GLsizei) {
    observe("glDrawArrays", &[("mode", mode.into()), ("first", first.into()), ("count", count.into())]);
}

extern "system" fn on_draw_elements(mode: GLenum, count: GLsizei, index_type: GLenum, indices: *const c_void) {
    let offset = indices.addr() as f64;
    observe(
        "glDrawElements",
        &[("mode", mode.into()), ("count", count.into()), ("type", index_type.into()), ("indices", offset)],
    );
}
