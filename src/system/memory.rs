//! Asks the system for memory before a large picture needs it, and gives freed memory back.
#![allow(unsafe_code)]

use anyhow::{Result, ensure};

pub fn check_room_for(size: (u32, u32), samples: u32) -> Result<()> {
    // The driver's colour and depth for each sample, then our copies and their encodings.
    check_room(size, 8 * samples.max(1) as usize + 16, "try a smaller --size")
}

pub fn check_room_to_compare(size: (u32, u32)) -> Result<()> {
    // The pictures that are kept or on their way, the buffers of several contexts, and FLIP's copies in floats.
    check_room(size, 250, "compare a smaller one")
}

/// A failed allocation later on would abort the process, or crash the driver.
fn check_room((width, height): (u32, u32), bytes_a_pixel: usize, advice: &str) -> Result<()> {
    let bytes = width as usize * height as usize * bytes_a_pixel;
    // Freeing a smaller block would teach glibc to keep all blocks of that size.
    if bytes <= 32 << 20 {
        return Ok(());
    }
    let mut room = Vec::<u8>::new();
    let is_granted = room.try_reserve_exact(bytes).is_ok();
    // Or the optimiser would assume that it worked.
    std::hint::black_box(room);
    ensure!(
        is_granted,
        "a {width}x{height} picture needs {} MB, and there is not that much memory; {advice}",
        bytes / 1_000_000
    );
    Ok(())
}

/// To be called before any thread starts, since glibc cannot be asked to trim a thread's own heap.
pub fn use_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// For work that makes and frees many pictures and textures. glibc otherwise takes each from the system afresh, page by
/// page.
pub fn reuse_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 512 << 20);
    }
}

/// glibc otherwise keeps what a sky's decoders used, which is a tenth of all that the window needs.
pub fn release_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
