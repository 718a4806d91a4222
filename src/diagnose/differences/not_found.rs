//! `not-found` and `picture`: what can still be said when no override gives the reference's picture.

use crate::diagnose::finding::Finding;

pub fn finding(frame: u32, symptom: String) -> Finding {
    Finding::error("not-found", frame, "no cause was found for this difference").note(symptom)
}

/// What a picture alone shows.
pub fn symptom(frame: u32, text: &str) -> Finding {
    let (message, fix) =
        text.split_once("\nFix: ").map_or((text, None), |(message, fix)| (message, Some(fix.to_owned())));
    Finding { fix, ..Finding::error("picture", frame, message) }
}
