//! Text over the picture: errors at the top; the hint and passing news at the bottom.

use egui::text::LayoutJob;
use egui::{Align2, Color32, FontId, Rect, TextFormat, Ui};

use super::colours::{ERROR, PLAIN, WARNING};
use crate::assets::shader::{Diagnostic, Severity};

const MARGIN: f32 = 8.0;

#[derive(Default)]
pub struct Messages {
    pub diagnostics: Vec<Diagnostic>,
    pub why_nothing_shows: Option<String>,
    pub failure: Option<String>,
    pub notes: Vec<String>,
    /// These can be dismissed.
    pub problems: Vec<String>,
    pub status: Option<String>,
    /// The probe's answer in short.
    pub picked: Option<String>,
    pub has_labels: bool,
}

impl Messages {
    /// A driver's chatter is left to the terminal.
    fn worth_showing(&self) -> impl Iterator<Item = &Diagnostic> {
        let has_errors = self.diagnostics.iter().any(|it| it.severity == Severity::Error);
        self.diagnostics.iter().filter(move |it| has_errors || it.severity != Severity::Other)
    }

    /// Whether there is anything to draw while the panel is closed and the hint is gone.
    pub fn has_any(&self) -> bool {
        [&self.why_nothing_shows, &self.failure, &self.status, &self.picked].iter().any(|text| text.is_some())
            || self.worth_showing().next().is_some()
            || !(self.notes.is_empty() && self.problems.is_empty())
            || self.has_labels
    }

    /// True if the user has dismissed the problems.
    pub fn show(self, ui: &Ui, within: Rect, hint: Option<String>, is_panel_open: bool) -> bool {
        // When the object has vanished, a warning is most likely the reason.
        let is_folded = |it: &Diagnostic| it.severity == Severity::Warning && self.why_nothing_shows.is_none();
        let (warnings, rest): (Vec<_>, Vec<_>) = self.worth_showing().cloned().partition(is_folded);
        let mut lines: Vec<LayoutJob> = self.why_nothing_shows.iter().map(|why| plain(why, WARNING)).collect();
        lines.extend(rest.iter().take(50).map(diagnostic));
        lines.extend(self.failure.iter().map(|message| plain(message, ERROR)));
        lines.extend(self.notes.iter().map(|note| plain(note, PLAIN)));
        lines.extend(self.problems.iter().map(|message| plain(message, ERROR)));
        let mut is_dismissed = false;
        if !lines.is_empty() || !warnings.is_empty() {
            boxed(ui, "problems", within, Align2::LEFT_TOP, true, |ui| {
                // egui panics if a scroll bar has no room for its handle.
                let height = (within.height() * 0.45).max(64.0);
                egui::ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
                    for line in lines {
                        ui.label(line);
                    }
                    if !warnings.is_empty() {
                        fold(ui, &warnings);
                    }
                });
                is_dismissed = !self.problems.is_empty() && ui.button("Dismiss").clicked();
            });
        }
        if let Some(text) = self.status.or(self.picked.filter(|_| !is_panel_open)).or(hint) {
            boxed(ui, "status", within, Align2::LEFT_BOTTOM, false, |ui| drop(ui.colored_label(PLAIN, text)));
        }
        is_dismissed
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
