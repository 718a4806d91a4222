//! Text over the picture: errors at the top; the hint and passing news at the bottom.

use egui::text::LayoutJob;
use egui::{Align2, Color32, FontId, Rect, TextFormat, Ui};

use super::colours::{ERROR, PLAIN, WARNING};
use super::{figure, labels, probe};
use crate::assets::listing::list_some;
use crate::assets::shader::{Diagnostic, Severity};
use crate::host::controller::{Controller, Problems};
use crate::host::probe::Figure;
use crate::system::context;

const MARGIN: f32 = 8.0;

/// A driver's chatter is left to the terminal.
fn worth_showing(controller: &Controller) -> Vec<Diagnostic> {
    let (mut all, has_errors) = (controller.renderer.diagnostics(), controller.renderer.has_errors());
    all.retain(|diagnostic| has_errors || diagnostic.severity != Severity::Other);
    all
}

/// Whether `show` has anything to draw while the panel is closed and the hint is gone.
pub fn has_any(controller: &Controller) -> bool {
    let Problems { sky, model, drawing } = &controller.problems;
    let readout = &controller.readout;
    controller.pick.is_some()
        || [sky, model, drawing, &controller.why_nothing_shows, &controller.status()].iter().any(|text| text.is_some())
        || !(worth_showing(controller).is_empty() && readout.notes.is_empty())
        || labels::has_any(readout, controller.size)
}

pub fn show(ui: &Ui, controller: &mut Controller, with_hint: bool, is_panel_open: bool) {
    let free = ui.available_rect_before_wrap();
    let readout = controller.readout.clone();

    let painter = ui.painter().with_clip_rect(free);
    let between_labels = labels::draw(&painter, free, &readout, with_hint.then(|| keys(controller)));
    let answer = controller.pick.as_ref().map(|pick| &pick.answer);
    if let Some((Ok(answer), pick)) = answer.zip(controller.pick.as_ref()) {
        figure::draw_arrows(&painter, free, &Figure { answer, arrows: &pick.arrows, sky: &[] }, readout.camera);
    }
    let picked =
        answer.filter(|_| !is_panel_open).map(|answer| answer.as_ref().map_or_else(String::clone, probe::summary));

    // When the object has vanished, a warning is most likely the reason.
    let is_folded = |it: &Diagnostic| it.severity == Severity::Warning && controller.why_nothing_shows.is_none();
    let (warnings, rest): (Vec<_>, Vec<_>) = worth_showing(controller).into_iter().partition(is_folded);
    let mut lines: Vec<LayoutJob> = controller.why_nothing_shows.iter().map(|why| plain(why, WARNING)).collect();
    lines.extend(rest.iter().take(50).map(diagnostic));
    lines.extend(controller.problems.drawing.iter().map(|message| plain(message, ERROR)));
    lines.extend(readout.notes.iter().map(|note| plain(note, PLAIN)));
    let file_problems: Vec<&String> = controller.problems.sky.iter().chain(&controller.problems.model).collect();
    let can_dismiss = !file_problems.is_empty();
    lines.extend(file_problems.into_iter().map(|message| plain(message, ERROR)));
    if !lines.is_empty() || !warnings.is_empty() {
        boxed(ui, "problems", between_labels, Align2::LEFT_TOP, true, |ui| {
            // egui panics if a scroll bar has no room for its handle.
            let height = (between_labels.height() * 0.45).max(64.0);
            egui::ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
                for line in lines {
                    ui.label(line);
                }
                if !warnings.is_empty() {
                    fold(ui, &warnings);
                }
            });
            if can_dismiss && ui.button("Dismiss").clicked() {
                (controller.problems.sky, controller.problems.model) = (None, None);
            }
        });
    }

    if let Some(text) =
        controller.status().or(picked).or_else(|| (with_hint && readout.featured == 0).then(|| hint(controller)))
    {
        boxed(ui, "status", between_labels, Align2::LEFT_BOTTOM, false, |ui| drop(ui.colored_label(PLAIN, text)));
    }
}

/// One line, which opens on a click.
fn fold(ui: &mut Ui, warnings: &[Diagnostic]) {
    let count = if warnings.len() == 1 { "1 warning".into() } else { format!("{} warnings", warnings.len()) };
    let heading = egui::CollapsingHeader::new(egui::RichText::new(count).color(WARNING)).id_salt("warnings");
    heading.show_unindented(ui, |ui| {
        for warning in warnings.iter().take(50) {
            ui.label(diagnostic(warning));
        }
    });
}

fn hint(controller: &Controller) -> String {
    let watching = match controller.watched() {
        files if files.is_empty() => super::side::NOTHING_WATCHED.to_owned(),
        files => format!("Watching {}", list_some(&files)),
    };
    let fallback = context::fallback_note().map(|note| format!("\n{note}")).unwrap_or_default();
    format!("{}\n{watching}{fallback}", keys(controller))
}

fn keys(controller: &Controller) -> String {
    let arrows = if controller.readout.has_stages { "    Arrows: step" } else { "" };
    let space = if controller.renderer.is_moving() { "    Space: pause" } else { "" };
    format!("Tab: panel    Click: probe a pixel{arrows}{space}")
}

fn boxed(ui: &Ui, name: &str, within: Rect, corner: Align2, interactable: bool, contents: impl FnOnce(&mut Ui)) {
    let area = egui::Area::new(egui::Id::new(name)).pivot(corner).fixed_pos(corner.pos_in_rect(&within.shrink(MARGIN)));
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
