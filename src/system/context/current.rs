//! Lets a pbuffer and a window take turns on one thread. Linux refuses to make a context of EGL current while one of
//! GLX is, and the other way round.

use std::cell::RefCell;

#[derive(Clone, Copy, PartialEq)]
pub enum Library {
    Egl,
    Glfw,
}

/// A library, and what makes it let go of its current context.
type Holder = (Library, Box<dyn FnOnce()>);

thread_local! {
    static HOLDER: RefCell<Option<Holder>> = const { RefCell::new(None) };
}

/// To be called before `library` makes a context current.
pub fn hand_to(library: Library, release: impl FnOnce() + 'static) {
    if let Some((before, release_it)) = HOLDER.replace(Some((library, Box::new(release))))
        && before != library
    {
        release_it();
    }
}
