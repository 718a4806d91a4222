//! Rules and experiments in, findings out. It can fail a program, and never pass one.

pub mod cause;
pub mod experiments;
pub mod faithful;
pub mod motion;
pub mod poses;
pub mod rotations;
pub mod symptoms;
