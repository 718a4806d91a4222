//! GLFW 3.4 crashes as it starts on a Wayland compositor that has no seat, so we look first.

use std::env;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

/// False too if there is no compositor, which GLFW reports by itself.
pub fn is_missing() -> bool {
    offers_a_seat().is_ok_and(|is_offered| !is_offered)
}

/// A Wayland message is its object, its length and opcode, and its arguments, in words of 32 bits.
fn offers_a_seat() -> io::Result<bool> {
    const DISPLAY: u32 = 1;
    const REGISTRY: u32 = 2;
    const END_OF_LIST: u32 = 3;
    let [folder, name] = ["XDG_RUNTIME_DIR", "WAYLAND_DISPLAY"].map(|name| env::var_os(name).unwrap_or_default());
    let mut compositor = UnixStream::connect(PathBuf::from(folder).join(name))?;
    compositor.set_read_timeout(Some(Duration::from_secs(2)))?;
    let (get_registry, sync) = ([DISPLAY, 12 << 16 | 1, REGISTRY], [DISPLAY, 12 << 16, END_OF_LIST]);
    compositor
        .write_all([get_registry, sync].map(|request| request.map(u32::to_ne_bytes)).as_flattened().as_flattened())?;
    loop {
        let mut header = [[0; 4]; 2];
        compositor.read_exact(header.as_flattened_mut())?;
        let [object, length] = header.map(u32::from_ne_bytes);
        let mut arguments = vec![0; (length as usize >> 16).saturating_sub(8)];
        compositor.read_exact(&mut arguments)?;
        // The registry gives each interface's number, the length of its name, and the name.
        let is_a_seat = arguments.get(8..).is_some_and(|name| name.starts_with(b"wl_seat\0"));
        if object != REGISTRY || is_a_seat {
            return Ok(is_a_seat);
        }
    }
}
