//! Results, for the terminal, as JSON and as a page.

pub mod html;
pub mod outcome;
pub mod summary;
