//! Holds Ctrl+C back while there is something to clean up: a half-written file, or a child process.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex};

use signal_hook::consts::signal;
use signal_hook::flag;

const SIGNALS: &[c_int] = &[
    signal::SIGINT,
    signal::SIGTERM,
    #[cfg(unix)]
    signal::SIGHUP,
    #[cfg(unix)]
    signal::SIGQUIT,
];

struct State {
    holds: Mutex<usize>,
    is_free: Arc<AtomicBool>,
    /// The signal that is being held back, or 0.
    waiting: Arc<AtomicUsize>,
}

static STATE: LazyLock<State> = LazyLock::new(|| {
    let state = State { holds: Mutex::new(0), is_free: Arc::new(AtomicBool::new(true)), waiting: Arc::default() };
    // Under nohup, a hang-up must stay ignored.
    for &signal in SIGNALS.iter().filter(|&&signal| !is_ignored(signal)) {
        let _ = flag::register_usize(signal, state.waiting.clone(), signal as usize);
        let _ = flag::register_conditional_default(signal, state.is_free.clone());
    }
    state
});

fn is_ignored(signal: c_int) -> bool {
    unsafe {
        let action = libc::signal(signal, libc::SIG_IGN);
        libc::signal(signal, action);
        action == libc::SIG_IGN
    }
}

/// While one lives, a signal only makes `check` fail. When the last is dropped, the signal ends
/// the process as it would have, so that a shell's loop stops too.
pub struct Hold(());

pub fn hold() -> Hold {
    let mut holds = STATE.holds.lock().expect("nothing panics under this lock");
    *holds += 1;
    STATE.is_free.store(false, SeqCst);
    Hold(())
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut holds = STATE.holds.lock().expect("nothing panics under this lock");
        *holds -= 1;
        STATE.is_free.store(*holds == 0, SeqCst);
        if *holds == 0 && check().is_err() {
            let _ = signal_hook::low_level::emulate_default_handler(STATE.waiting.load(SeqCst) as c_int);
        }
    }
}

pub fn check() -> io::Result<()> {
    if STATE.waiting.load(SeqCst) == 0 { Ok(()) } else { Err(io::Error::other("interrupted")) }
}
