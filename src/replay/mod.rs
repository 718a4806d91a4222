//! Plays a recording's real calls on a context of our own.
//!
//! `replayer` gives any frame's picture, reads the `state` at each of its draws, and draws it again with `overrides`.
//! `history` knows which call last wrote each piece of that state. Our own scenes are read in the same way, through `spy`.

mod bindings;
pub mod canvas;
mod default_textures;
mod dispatch;
pub mod driver;
mod errors;
pub mod functions;
pub mod history;
mod names;
pub mod observer;
pub mod overrides;
pub mod replayer;
mod rewind;
pub mod slots;
pub mod spy;
pub mod state;
mod undo;
mod window;
