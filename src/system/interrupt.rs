//! Cleans up when Ctrl+C comes: a half-written file, a scratch folder, a child process.
//!
//! A thread of its own does that, since the main one may be inside a draw that takes minutes. It then lets the signal
//! end the process as it would have, so that a shell's loop stops too.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::Duration;
use std::{io, thread};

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

type CleanUp = Box<dyn Fn() + Send>;

#[derive(Default)]
struct Holds {
    /// In the order that they were taken. `None` while the holder is still making what must be cleaned up.
    clean_ups: BTreeMap<u64, Option<CleanUp>>,
    taken: u64,
    is_watched: bool,
}

struct State {
    holds: Mutex<Holds>,
    is_free: Arc<AtomicBool>,
    /// The signal that is being held back, or 0.
    waiting: Arc<AtomicUsize>,
}

static STATE: LazyLock<State> = LazyLock::new(|| {
    let state = State { holds: Mutex::default(), is_free: Arc::new(AtomicBool::new(true)), waiting: Arc::default() };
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

/// Take one before making something that must not be left behind, and then tell it how to clean that up.
pub struct Hold(u64);

fn holds() -> MutexGuard<'static, Holds> {
    STATE.holds.lock().expect("nothing panics under this lock")
}

pub fn hold() -> Hold {
    let mut holds = holds();
    holds.taken += 1;
    let hold = Hold(holds.taken);
    holds.clean_ups.insert(hold.0, None);
    STATE.is_free.store(false, SeqCst);
    hold
}

impl Hold {
    pub fn on_signal(&self, clean_up: impl Fn() + Send + 'static) {
        let mut holds = holds();
        holds.clean_ups.insert(self.0, Some(Box::new(clean_up)));
        holds.is_watched = holds.is_watched || thread::Builder::new().spawn(watch).is_ok();
    }
}

fn watch() {
    loop {
        thread::sleep(Duration::from_millis(50));
        let mut holds = holds();
        if holds.clean_ups.is_empty() {
            holds.is_watched = false;
            return;
        }
        end_if_signalled(&holds);
    }
}

/// The lock is kept to the end, so nothing new can be started.
fn end_if_signalled(holds: &Holds) {
    if check().is_err() && holds.clean_ups.values().all(Option::is_some) {
        holds.clean_ups.values().rev().flatten().for_each(|clean_up| clean_up());
        let _ = signal_hook::low_level::emulate_default_handler(STATE.waiting.load(SeqCst) as c_int);
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut holds = holds();
        holds.clean_ups.remove(&self.0);
        STATE.is_free.store(holds.clean_ups.is_empty(), SeqCst);
        end_if_signalled(&holds);
    }
}

/// Fails once a signal has come.
pub fn check() -> io::Result<()> {
    if STATE.waiting.load(SeqCst) == 0 { Ok(()) } else { Err(io::Error::other("interrupted")) }
}
