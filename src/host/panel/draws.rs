//! A replayed frame's draws in the panel: the list, a pixel's history, and all about the one that is chosen.

use egui::text::LayoutJob;
use egui::{Button, CollapsingHeader, Color32, FontId, Rect, Sense, TextFormat, TextureHandle, Ui, Vec2, pos2, vec2};

use super::colours::{ERROR, PLAIN, WARNING};
use super::figure::ring;
use super::probe::{VALUE, code};
use super::side::section;
use super::thumbnails::Thumbnails;
use crate::assets::sky::CROSS_CELLS;
use crate::host::inspect::draw::{Draw, Fact, Row, Texture};
use crate::host::inspect::pixel::History;
use crate::host::inspect::{CodeLine, Inspector, Remark};
use crate::host::probe::Answer;
use crate::host::subject::Subject;

const FAINT: Color32 = Color32::from_gray(150);
/// More draws than this from one line are one entry.
const MOST_REPEATS: usize = 3;
const LIST_HEIGHT: f32 = 420.0;
const PICTURE_SIDE: f32 = 160.0;

pub fn depth_legend((nearest, farthest): (f32, f32)) -> String {
    match nearest < 1.0 {
        true => format!("Depth: black is {nearest:.4}, light grey is {farthest:.4}, and white is 1"),
        false => "Every depth is 1: nothing has been drawn into it".into(),
    }
}

fn colour_of(remark: &Remark) -> Color32 {
    if remark.severity == "error" { ERROR } else { WARNING }
}

/// A button as wide as the panel, with a line for each text that is not empty.
fn entry(ui: &mut Ui, is_chosen: bool, lines: &[(&str, FontId, Color32)]) -> bool {
    let mut job = LayoutJob::default();
    for (text, font, colour) in lines.iter().filter(|line| !line.0.is_empty()) {
        let text = if job.is_empty() { text.to_string() } else { format!("\n{text}") };
        job.append(&text, 0.0, TextFormat::simple(font.clone(), *colour));
    }
    ui.add(Button::new(job).selected(is_chosen).wrap().min_size(vec2(ui.available_width(), 0.0))).clicked()
}

fn row_entry(ui: &mut Ui, title: &str, row: &Row, is_current: bool, is_chosen: bool) -> bool {
    let (large, small) = (FontId::proportional(13.0), FontId::proportional(11.0));
    let unseen = row.unseen.as_deref().filter(|_| is_current).unwrap_or_default();
    let mut lines = vec![
        (title, large, PLAIN),
        (row.code(), FontId::monospace(10.0), VALUE),
        (row.summary.as_str(), small.clone(), FAINT),
        (unseen, small.clone(), WARNING),
    ];
    lines.extend(row.findings.iter().map(|it| (it.message.as_str(), small.clone(), colour_of(it))));
    entry(ui, is_chosen, &lines)
}

pub fn list(ui: &mut Ui, inspector: &mut Inspector) {
    let (rows, chosen) = (&inspector.rows, inspector.chosen);
    let (is_current, mut wanted, mut first) = (inspector.listed_frame == Some(inspector.frame()), chosen, 0);
    let is_repeat = |a: &Row, b: &Row| {
        let is_same_line =
            (&a.location, &a.callers) == (&b.location, &b.callers) && (a.location.is_some() || a.call == b.call);
        is_same_line && a.target == b.target
    };
    let height = if chosen.is_some() { LIST_HEIGHT / 2.0 } else { f32::INFINITY };
    egui::ScrollArea::vertical().id_salt("draws").max_height(height).animated(false).show(ui, |ui| {
        for run in rows.chunk_by(is_repeat) {
            if first == 0 || rows[first - 1].target != run[0].target {
                ui.colored_label(FAINT, format!("Into {}", run[0].target));
            }
            for group in run.chunks(if run.len() > MOST_REPEATS { run.len() } else { 1 }) {
                let (last, own) =
                    (first + group.len() - 1, chosen.filter(|it| (first..first + group.len()).contains(it)));
                let numbers = if last == first { first.to_string() } else { format!("{first} to {last}") };
                let row = &rows[own.unwrap_or(first)];
                let is_told = is_current && (own.is_some() || last == first);
                if row_entry(ui, &format!("{numbers}: {}", row.place()), row, is_told, own.is_some()) {
                    wanted = own.is_none().then_some(first);
                }
                if let Some(mut index) = own.filter(|_| last > first) {
                    let slider = ui.add(egui::Slider::new(&mut index, first..=last).text("draw"));
                    wanted = if slider.changed() { Some(index) } else { wanted };
                }
                first = last + 1;
            }
        }
    });
    if rows.is_empty() {
        ui.label("This frame draws nothing.");
    } else if chosen.is_none() {
        ui.colored_label(FAINT, "Click a draw, or a pixel of the picture.");
    }
    if rows.iter().any(|row| row.location.is_none()) {
        ui.colored_label(FAINT, "To see your own lines here, include envmap.h. On Linux, -g does as well.");
    }
    if wanted != chosen {
        inspector.choose(wanted);
    }
}

/// Returns the draw that was clicked.
pub fn history(ui: &mut Ui, history: &History, chosen: Option<usize>) -> Option<usize> {
    let mut clicked = None;
    egui::ScrollArea::vertical().id_salt("history").max_height(LIST_HEIGHT / 3.0).show(ui, |ui| {
        for it in &history.arrivals {
            let (text, colour) =
                (format!("{}: {}, {}", it.draw, it.fate, it.place), if it.fate.is_seen() { PLAIN } else { FAINT });
            if entry(ui, chosen == Some(it.draw), &[(&text, FontId::proportional(12.0), colour)]) {
                clicked = Some(it.draw);
            }
        }
    });
    clicked
}

/// Those that belong to no draw in the list. The others stand at their draws.
pub fn findings(ui: &mut Ui, inspector: &Inspector) {
    let all = &inspector.inspection.findings;
    let is_at_a_draw = |it: &Remark| inspector.rows.iter().flat_map(|row| &row.findings).any(|at| at.text == it.text);
    all.iter().filter(|it| !is_at_a_draw(it)).for_each(|it| remark(ui, it));
    if !all.is_empty() && inspector.inspection.shaders.is_edited() {
        ui.colored_label(FAINT, "The findings are about the shaders as they were recorded.");
    }
}

fn remark(ui: &mut Ui, remark: &Remark) {
    ui.colored_label(colour_of(remark), format!("{}: {}", remark.severity, remark.message));
    if let Some((_, rest)) = remark.text.split_once('\n') {
        let heading = CollapsingHeader::new("Where, and how to fix it").id_salt(&remark.text);
        heading.show_unindented(ui, |ui| ui.label(code(rest, PLAIN)));
    }
}

fn line(ui: &mut Ui, words: &str, line: &CodeLine) {
    let label = ui.label(egui::RichText::new(format!("{words}{line}")).size(11.0).color(FAINT));
    if !line.code.is_empty() {
        label.on_hover_text(code(&line.code, PLAIN));
    }
}

fn fact(ui: &mut Ui, fact: &Fact) {
    ui.horizontal_wrapped(|ui| {
        ui.strong(&fact.name);
        ui.colored_label(VALUE, &fact.text);
        match &fact.location {
            Some(location) => line(ui, "", location),
            None => _ = ui.label(egui::RichText::new(&fact.set_by).size(11.0).color(FAINT)),
        }
    });
    if !fact.rows.is_empty() {
        let numbers = |row: &Vec<f32>| row.iter().map(|cell| format!("{:>9.4}", cell + 0.0)).collect::<String>();
        let heading = CollapsingHeader::new(egui::RichText::new("its numbers").size(11.0).color(FAINT));
        heading.id_salt(&fact.name).show_unindented(ui, |ui| {
            ui.label(code(fact.rows.iter().map(numbers).collect::<Vec<_>>().join("\n"), PLAIN))
        });
    }
}

/// Its lines, its findings and its shaders.
pub fn heading(ui: &mut Ui, index: usize, draw: &Draw) {
    let row = &draw.row;
    ui.strong(format!("Draw {index}, into {}", row.target));
    for place in row.location.iter().chain(row.callers.iter().take(3)) {
        ui.horizontal_wrapped(|ui| {
            ui.colored_label(FAINT, place.to_string());
            ui.label(code(&place.code, PLAIN));
        });
    }
    ui.label(&row.summary);
    row.unseen.iter().for_each(|why| _ = ui.colored_label(WARNING, why));
    row.findings.iter().for_each(|it| remark(ui, it));
    for shader in &draw.shaders {
        ui.label(format!("{}: {}", shader.stage, shader.name.rsplit(['/', '\\']).next().unwrap_or_default()));
        shader
            .why_not_live
            .iter()
            .for_each(|why| _ = ui.colored_label(FAINT, format!("It cannot be edited here: {why}.")));
    }
}

/// `answer` is the probe's, whose lookups are marked on them.
pub fn textures(ui: &mut Ui, draw: &Draw, answer: Option<&Answer>, thumbnails: &Thumbnails) {
    if !draw.textures.is_empty() {
        let show_all = |ui: &mut Ui| {
            draw.textures.iter().zip(&thumbnails.textures).for_each(|(it, pictures)| texture(ui, it, pictures, answer));
        };
        section(ui, "Textures", show_all);
    }
}

pub fn values(ui: &mut Ui, draw: &Draw) {
    for (title, facts) in [("Uniforms", &draw.uniforms), ("State", &draw.state), ("Attributes", &draw.attributes)] {
        if !facts.is_empty() {
            section(ui, title, |ui| facts.iter().for_each(|it| fact(ui, it)));
        }
    }
}

fn texture(ui: &mut Ui, texture: &Texture, pictures: &[TextureHandle], answer: Option<&Answer>) {
    fact(ui, &texture.binding);
    texture.filled_at.iter().for_each(|place| line(ui, "filled at ", place));
    let Some(first) = pictures.first() else { return };
    let is_cube = pictures.len() == CROSS_CELLS.len();
    let cell = if is_cube {
        Vec2::splat(PICTURE_SIDE * 0.4)
    } else {
        first.size_vec2() * PICTURE_SIDE / first.size_vec2().max_elem()
    };
    let (whole, _) = ui.allocate_exact_size(if is_cube { cell * vec2(4.0, 3.0) } else { cell }, Sense::hover());
    let place_of = |face: usize| {
        let (column, row) = if is_cube { CROSS_CELLS[face] } else { (0, 0) };
        Rect::from_min_size(whole.min + cell * vec2(column as f32, row as f32), cell)
    };
    for (face, picture) in pictures.iter().enumerate() {
        ui.painter().image(
            picture.id(),
            place_of(face),
            Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
            Color32::WHITE,
        );
    }
    let lookups = answer.iter().flat_map(|answer| answer.traces()).flat_map(|trace| &trace.lookups);
    for lookup in lookups.filter(|lookup| lookup.sampler == texture.binding.name) {
        let face = lookup.on_cube().map_or(0, |(face, _)| face);
        lookup
            .on_picture()
            .iter()
            .for_each(|&share| ring(ui.painter(), place_of(face).lerp_inside(Vec2::from(share)), WARNING));
    }
    if let Some(range) = texture.pictures[0].depth_range.filter(|_| !is_cube) {
        ui.label(egui::RichText::new(depth_legend(range)).size(11.0).color(FAINT));
    }
}
