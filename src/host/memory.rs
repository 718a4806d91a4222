//! Gives freed memory back to the system.
#![allow(unsafe_code)]

/// glibc otherwise keeps what a sky's decoders used, which is a tenth of the window's whole need.
pub fn release_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
