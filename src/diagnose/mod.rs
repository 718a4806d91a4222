//! Rules and experiments in, findings out. It can fail a program, and never pass one.
//!
//! `rules` find mistakes with no reference. `experiments` find which `differences` from a reference show in the
//! picture. `findings` merges what both find.

pub mod differences;
pub mod experiments;
pub mod faces;
pub mod faithful;
pub mod finding;
pub mod findings;
pub mod meanings;
pub mod motion;
pub mod poses;
pub mod rotations;
pub mod rules;
pub mod seen;
pub mod surface;
pub mod symptoms;
pub mod words;
