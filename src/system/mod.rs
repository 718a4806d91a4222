//! What every command needs of the system: contexts, memory, interrupts, the terminal and files.

pub mod command_line;
pub mod context;
pub mod framebuffer;
pub mod gl_query;
pub mod interrupt;
pub mod memory;
pub mod output;
pub mod terminal;

/// The longest side of a picture. Every GL 4.1 driver promises this much.
pub const MAX_SIDE: u32 = 16384;
