//! The classic mistakes, which GL lets pass. Only `check` looks for them: for `diff`, the reference tells what was meant.

mod backdrop;
mod blend_off;
mod buffer_part;
mod cleared_unread;
mod depth_off;
mod divisor;
mod front_buffer;
mod image_format;
mod inside_out;
mod not_cleared;
mod patch_size;
mod projection;
mod shadow_compare;
mod texture_reloaded;
mod viewport;

use super::Frame;
use crate::diagnose::finding::Finding;
use crate::diagnose::played_draw::PlayedDraw;

/// It is given the frame's draws that have no error yet.
pub type Rule = fn(&Frame, &[&PlayedDraw]) -> Option<Finding>;

/// For the first frame too, which may prepare textures for all the others.
pub const FOR_EVERY_FRAME: [Rule; 4] = [image_format::check, shadow_compare::check, patch_size::check, viewport::check];

/// The first frame is often unlike the rest, and is gone before anyone sees it.
pub const FOR_LATER_FRAMES: [Rule; 12] = [
    divisor::check,
    projection::check,
    not_cleared::depth,
    cleared_unread::check,
    backdrop::check,
    depth_off::check,
    inside_out::check,
    not_cleared::colour,
    blend_off::check,
    buffer_part::check,
    texture_reloaded::check,
    front_buffer::check,
];

/// Whether GL refused a call of this function. That error then tells the cause.
fn has_refused(frame: &Frame, function: &str) -> bool {
    frame.calls.iter().any(|played| played.is_refused() && played.name() == function)
}
