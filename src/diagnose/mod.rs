//! Rules and causes in, findings out. It can fail a program, and never pass one.
//!
//! `rules` find mistakes with no reference. `causes` finds which `differences` from a reference show in the picture.
//! `findings` merges what both find.

pub mod causes;
pub mod differences;
pub mod faces;
pub mod finding;
pub mod findings;
pub mod meanings;
pub mod motion;
pub mod out_of_view;
pub mod played_draw;
pub mod rules;
pub mod surface;
pub mod symptoms;
pub mod words;
