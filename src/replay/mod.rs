//! Plays a recording's real calls on a context of our own.
//!
//! `replayer` gives any frame's picture, reads the `state` at each of its draws, and draws it again with `overrides`.
//! `player` drives it back and forth, with `edits` to its shaders.
//! `history` knows which call last wrote each piece of that state. Our own scenes are read in the same way, through `spy`.

mod bindings;
pub mod canvas;
mod carrying;
mod default_textures;
mod dispatch;
pub mod driver;
pub mod edits;
mod errors;
mod frames;
pub mod functions;
pub mod history;
mod names;
pub mod observer;
pub mod overrides;
pub mod pictures;
pub mod pixel;
pub mod player;
pub mod recorded_programs;
pub mod replayer;
mod rewind;
pub mod slots;
pub mod spy;
pub mod state;
pub mod undo;
mod window;
