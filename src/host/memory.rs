//! Gives freed memory back to the system. glibc otherwise keeps what a sky's decoders used, which
//! is a tenth of all that the window needs.
#![allow(unsafe_code)]

/// To be called before any thread starts, since glibc cannot be asked to trim a thread's own heap.
pub fn use_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

pub fn release_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
