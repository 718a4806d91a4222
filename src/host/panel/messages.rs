//! Text over the picture: errors at the top; the hint, captions and passing news at the bottom.

use egui::text::LayoutJob;
use egui::{Align2, Color32, FontId, Rect, TextFormat, Ui};

use crate::assets::listing::list_some;
use crate::assets::shader::{Diagnostic, Severity};
use crate::host::context;
use crate::host::controller::{Controller, Problems};

const ERROR: Color32 = Color32::from_rgb(255, 120, 110);
const WARNING: Color32 = Color32::from_rgb(255, 210, 100);
const PLAIN: Color32 = Color32::from_gray(225);
const MARGIN: f32 = 8.0;

/// A driver's chatter is left to the terminal.
fn worth_showing(controller: &Controller) -> Vec<Diagnostic> {
    let (mut all, has_errors) = (controller.studio.diagnostics(), controller.studio.has_errors());
    all.retain(|diagnostic| has_errors || diagnostic.severity != Severity::Other);
    all
}

/// Whether `show` has anything to draw while the panel is closed and the hint is gone.
pub fn has_any(controller: &Controller) -> bool {
    let Problems { sky, model, drawing } = &controller.problems;
    let readout = &controller.readout;
    [sky, model, drawing, &controller.status()].iter().any(|text| text.is_some())
        || !(worth_showing(controller).is_empty() && readout.notes.is_empty() && readout.captions.is_empty())
}

pub fn show(ui: &Ui, controller: &mut Controller, with_hint: bool, with_matrices: bool) {
    let free = ui.available_rect_before_wrap();
    let readout = controller.readout.clone();

    let mut lines: Vec<LayoutJob> = worth_showing(controller).iter().take(50).map(diagnostic).collect();
    lines.extend(controller.problems.drawing.iter().map(|message| plain(message, ERROR)));
    lines.extend(readout.notes.iter().map(|note| plain(note, PLAIN)));
    let file_problems: Vec<&String> = controller.problems.sky.iter().chain(&controller.problems.model).collect();
    let can_dismiss = !file_problems.is_empty();
    lines.extend(file_problems.into_iter().map(|message| plain(message, ERROR)));
    if !lines.is_empty() {
        boxed(ui, "problems", free, Align2::LEFT_TOP, true, |ui| {
            egui::ScrollArea::vertical()
                .max_height(free.height() * 0.45)
                .min_scrolled_height(free.height() * 0.45)
                .show(ui, |ui| {
                    for line in lines {
                        ui.label(line);
                    }
                });
            if can_dismiss && ui.button("Dismiss").clicked() {
                (controller.problems.sky, controller.problems.model) = (None, None);
            }
        });
    }

    // The scrubber's numbers must be in sight while it is dragged, however short the panel is.
    for (index, (name, matrix)) in
        readout.matrices.iter().take(if with_matrices { readout.featured } else { 0 }).enumerate()
    {
        let (corner, text) = (
            [Align2::LEFT_BOTTOM, Align2::RIGHT_BOTTOM][index % 2],
            format!("{name}\n{}", super::widgets::matrix_text(matrix, 2)),
        );
        ui.painter().with_clip_rect(free).text(
            corner.pos_in_rect(&free.shrink(MARGIN)),
            corner,
            text,
            FontId::monospace(10.0),
            PLAIN,
        );
    }
    let scene_width = controller.size.0 as f32 / ui.pixels_per_point();
    for (column, caption) in readout.captions.iter().enumerate() {
        let centre =
            egui::pos2(scene_width * (column as f32 + 0.5) / readout.captions.len() as f32, free.height() * 0.08);
        ui.painter().with_clip_rect(free).text(
            centre,
            Align2::CENTER_CENTER,
            caption,
            FontId::proportional(13.0),
            PLAIN,
        );
    }
    if let Some(text) = controller.status().or_else(|| with_hint.then(|| hint(controller))) {
        boxed(ui, "status", free, Align2::LEFT_BOTTOM, false, |ui| drop(ui.colored_label(PLAIN, text)));
    }
}

fn hint(controller: &Controller) -> String {
    let watching = match controller.watched() {
        files if files.is_empty() => super::side::NOTHING_WATCHED.to_owned(),
        files => format!("Watching {}", list_some(&files)),
    };
    let fallback = context::fallback_note().map(|note| format!("\n{note}")).unwrap_or_default();
    format!("Tab: panel    Space: pause    Esc: close\n{watching}{fallback}")
}

fn boxed(ui: &Ui, name: &str, within: Rect, corner: Align2, interactable: bool, contents: impl FnOnce(&mut Ui)) {
    let area =
        egui::Area::new(egui::Id::unique(name)).pivot(corner).fixed_pos(corner.pos_in_rect(&within.shrink(MARGIN)));
    area.interactable(interactable).fade_in(false).show(ui.ctx(), |ui| {
        egui::Frame::new().fill(Color32::from_black_alpha(215)).corner_radius(4).inner_margin(MARGIN).show(ui, |ui| {
            ui.set_max_width((within.width() - 4.0 * MARGIN).max(40.0));
            contents(ui);
        });
    });
}

fn format(colour: Color32) -> TextFormat {
    TextFormat::simple(FontId::monospace(12.0), colour)
}

fn plain(text: &str, colour: Color32) -> LayoutJob {
    LayoutJob::single_section(text.to_owned(), format(colour))
}

/// The word at fault is marked in the line itself, since a caret drifts when the line wraps.
fn diagnostic(diagnostic: &Diagnostic) -> LayoutJob {
    let colour = match diagnostic.severity {
        Severity::Error => ERROR,
        Severity::Warning => WARNING,
        Severity::Other => PLAIN,
    };
    let mut job = plain(&diagnostic.headline(), colour);
    if let Some(place) = &diagnostic.place {
        let (before, after) = place.excerpt();
        let word_ends = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len());
        let (word, rest) = after.split_at(after.ceil_char_boundary(word_ends.max(1)));
        job.append(&format!("\n{:>5} | {}", place.line, before.trim_start()), 0.0, format(PLAIN));
        job.append(
            if word.is_empty() { " " } else { word },
            0.0,
            TextFormat { background: colour, ..format(Color32::BLACK) },
        );
        job.append(rest, 0.0, format(PLAIN));
    }
    job
}
