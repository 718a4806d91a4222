//! Where each widget is, for tests that click by name. It is written only if `ENVMAP_WIDGETS` names a file.

use std::path::Path;

use egui::accesskit::TreeUpdate;
use serde_json::{Value, json};

/// Places are in pixels: left, top, right and bottom. The pointer shows which input the panel has taken in.
pub fn write(file: &Path, context: &egui::Context, tree: &TreeUpdate) -> std::io::Result<()> {
    let scale = f64::from(context.pixels_per_point());
    let placed = tree.nodes.iter().filter_map(|(_, node)| {
        let (name, place) = (node.label().or(node.value())?, node.bounds()?);
        Some(json!([name, ([place.x0, place.y0, place.x1, place.y1].map(|edge| edge * scale))]))
    });
    let (pointer, is_pressed) = context.input(|input| (input.pointer.latest_pos(), input.pointer.any_down()));
    let pointer = pointer.map(|place| [place.x, place.y].map(|along| (f64::from(along) * scale).round() as i32));
    let is_typing = context.wants_keyboard_input();
    let state =
        json!({ "widgets": placed.collect::<Value>(), "pointer": pointer, "pressed": is_pressed, "typing": is_typing });
    std::fs::write(file, state.to_string())
}
