//! The ways in which a program can differ from the reference. Each kind is a file, with its words, its guilty call and
//! the change that would undo it. An experiment then tells which of those changes the picture needs.

mod attribute_source;
mod attribute_values;
pub mod depth;
pub mod draw_call;
pub mod draws;
pub mod matrix;
pub mod motion;
pub mod not_found;
pub mod shader_logic;
mod shape;
pub mod sky;
pub mod stage_outputs;
pub mod state;
pub mod texture;
pub mod uniform;
pub mod vertices;
pub mod window;

use super::meanings::Basis;
use super::seen::Seen;
use crate::replay::Draw;

/// One of the program's draws, and the reference's that is most like it.
pub struct Pair<'a> {
    pub seen: Seen<'a>,
    /// With the reference's values in place of those that differ only by rounding.
    pub actual: Draw,
    pub expected: &'a Draw,
    /// The reference's draw before that one.
    pub previous: Option<&'a Draw>,
    pub basis: Basis,
    pub is_backdrop: bool,
    /// "the book's" or "the reference's".
    pub whose: &'static str,
}
