//! What the panel shows for the reader's own program, from top to bottom.

use egui::{Color32, Painter, Rect, Ui, pos2, vec2};

use super::colours::PLAIN;
use super::contents::Contents;
use super::messages::Messages;
use super::side::{self, Side, section, transport};
use super::{draws, figure, probe};
use crate::assets::listing::list_some;
use crate::host::inspect::Inspector;
use crate::host::probe::Figure;

const KEYS: [(&str, &str); 11] = [
    ("Tab", "show or hide this panel"),
    ("Click", "probe a pixel"),
    ("Right click", "back to the plain picture"),
    ("Comma, period", "step through the probe's lines"),
    ("Space", "play or pause"),
    ("Arrows, Page keys", "step a frame"),
    ("R", "reset"),
    ("S", "save a screenshot"),
    ("F", "full screen"),
    ("+, -", "larger or smaller text"),
    ("Esc", "close"),
];

impl Contents for Inspector {
    fn side(&mut self, ui: &mut Ui, side: &mut Side) {
        ui.add_space(4.0);
        // A replay's time is not the program's.
        transport(ui, self, None);
        if !self.inspection.shaders.uniforms.controls.is_empty() {
            section(ui, "Your uniforms", |ui| _ = side::controls(ui, &mut self.inspection.shaders.uniforms));
        }
        draws::findings(ui, self);
        if self.pick.is_some() {
            section(ui, "This pixel", |ui| pixel(ui, self, side));
        } else {
            section(ui, "Draws", |ui| draws::list(ui, self));
        }
        if let Some((index, draw)) = self.chosen.zip(self.detail.as_ref()) {
            side.thumbnails.update(ui.ctx(), draw, self.detail_version);
            let answer = self.pick.as_ref().and_then(|pick| pick.answer.as_ref().ok());
            ui.separator();
            // The probe's lookups stand just above, and their textures follow them.
            if answer.is_some() {
                draws::textures(ui, draw, answer, &side.thumbnails);
            }
            draws::heading(ui, index, draw);
            if answer.is_none() {
                draws::textures(ui, draw, None, &side.thumbnails);
            }
            draws::values(ui, draw);
        }
        ui.separator();
        egui::CollapsingHeader::new("Watching").show_unindented(ui, |ui| ui.label(watched(self).join("\n")));
        side::keys(ui, &KEYS, false);
    }

    fn draw_over(&self, painter: &Painter, scene: Rect, _: bool) -> Rect {
        let [left, top, width, height] = self.placement.0.map(|pixels| pixels as f32 / painter.pixels_per_point());
        let picture = Rect::from_min_size(pos2(left, top), vec2(width, height));
        if let Some(answer) = self.pick.as_ref().and_then(|pick| pick.answer.as_ref().ok()) {
            figure::draw_arrows(painter, picture, &Figure { answer, arrows: &[], sky: &[] }, None);
        }
        scene
    }

    fn messages(&self) -> Messages {
        let target = self.detail.as_ref().map(|draw| &draw.row.target).filter(|target| *target != "the window");
        let caption = target.map(|target| {
            let depths = self.depth_range.map(|range| format!("\n{}", draws::depth_legend(range))).unwrap_or_default();
            format!("This is {target}. Right click: the window{depths}")
        });
        Messages {
            diagnostics: self.diagnostics.clone(),
            failure: self.failure.clone(),
            problems: self.recording_failure.iter().cloned().collect(),
            status: self.status().or(caption),
            picked: self.pick.as_ref().map(probe::summary),
            has_labels: self.chosen.is_some(),
            ..Messages::default()
        }
    }

    fn hint(&self) -> Option<String> {
        Some(format!("Tab: panel    Click: probe a pixel    Space: pause\nWatching {}", list_some(&watched(self))))
    }

    fn dismiss_problems(&mut self) {
        self.recording_failure = None;
    }

    fn has_no_picture(&self) -> bool {
        self.failure.is_some()
    }
}

fn watched(inspector: &Inspector) -> Vec<String> {
    let files: Vec<String> = inspector.inspection.shaders.files().map(|it| it.path.display().to_string()).collect();
    if files.is_empty() { vec!["No shader has a file.".into()] } else { files }
}

fn pixel(ui: &mut Ui, inspector: &mut Inspector, side: &mut Side) {
    let mut clicked = None;
    if let Some(history) = &inspector.history {
        ui.horizontal(|ui| {
            ui.label(format!("{},{}", history.question.pixel.0, history.question.pixel.1));
            if let Some([red, green, blue]) = history.colour {
                let (place, _) = ui.allocate_exact_size(vec2(24.0, 14.0), egui::Sense::hover());
                ui.painter().rect(
                    place,
                    2,
                    Color32::from_rgb(red, green, blue),
                    (1.0, PLAIN),
                    egui::StrokeKind::Inside,
                );
                ui.monospace(format!("{red} {green} {blue}"));
            }
        });
        if history.arrivals.is_empty() {
            ui.label("No draw of this frame reaches it.");
        }
        clicked = draws::history(ui, history, inspector.chosen);
    }
    if ui.button("All draws").clicked() {
        return inspector.pick = None;
    }
    if let Some(pick) =
        inspector.pick.as_mut().filter(|pick| !pick.answer.as_ref().is_ok_and(|it| it.fragment.is_none()))
    {
        ui.separator();
        probe::show(ui, pick, &mut side.faces, &[]);
    }
    if clicked.is_some() {
        inspector.choose(clicked);
    }
}
