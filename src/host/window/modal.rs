//! Windows and macOS do not return from their event loop while the window is dragged or resized. They do go on
//! making callbacks, so the window draws from those.

use std::any::Any;
use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::Session;
use crate::host::panel::Contents;

/// How much longer than it was asked to the event loop must take, for us to know that it is held up.
const GRACE: Duration = Duration::from_millis(30);

/// A session, whatever it shows.
trait Waiting: Any {
    fn draw_if_stale(&mut self);
}

impl<S: Contents> Waiting for Session<S> {
    fn draw_if_stale(&mut self) {
        if self.catch_up() {
            // A failure will come again in the loop proper, which can report it.
            let _ = self.draw();
        }
    }
}

thread_local! {
    /// The session while it waits for events, and when it should have been back.
    static WAITING: RefCell<Option<(Box<dyn Waiting>, Instant)>> = const { RefCell::new(None) };
}

fn draw_if_held_up() {
    WAITING.with(|waiting| {
        // Drawing can itself set off a callback.
        if let Ok(mut waiting) = waiting.try_borrow_mut()
            && let Some((session, due)) = &mut *waiting
            && due.elapsed() > GRACE
        {
            session.draw_if_stale();
        }
    });
}

pub fn install<S>(session: &mut Session<S>) {
    session.gl_window.window.set_refresh_callback(|_| draw_if_held_up());
    // A window that is moved, or held still, is not asked to refresh.
    #[cfg(windows)]
    #[allow(unsafe_code)]
    {
        use windows_sys::Win32::Foundation::HWND;
        unsafe extern "system" fn on_timer(_: HWND, _: u32, _: usize, _: u32) {
            draw_if_held_up();
        }
        unsafe { windows_sys::Win32::UI::WindowsAndMessaging::SetTimer(std::ptr::null_mut(), 0, 30, Some(on_timer)) };
    }
}

pub fn wait_for_events<S: Contents>(session: Box<Session<S>>, time: Duration) -> Box<Session<S>> {
    let mut glfw = session.gl_window.glfw.clone();
    WAITING.set(Some((session, Instant::now() + time)));
    glfw.wait_events_timeout(time.as_secs_f64());
    let session: Box<dyn Any> = WAITING.take().expect("it was just put there").0;
    session.downcast().expect("it is the same one")
}
