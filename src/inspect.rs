//! `envmap inspect`, and `envmap probe` on the reader's own program.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::assets::listing::file_name;
use crate::check;
use crate::host::inspect::recordings::{Origin, Program, Recorded};
use crate::host::inspect::{Inspection, Inspector, Remark};
use crate::host::{render, window};
use crate::record::launch::Executable;
use crate::record::recording::Recording;
use crate::system::context::{GlWindow, Sizing};
use crate::system::memory;
use crate::system::terminal::say;

/// What is to be inspected.
pub struct Target {
    pub path: PathBuf,
    /// Whether it is a program to run, and not a recording.
    pub runs: bool,
    /// Where it runs, in place of its project's folder.
    pub cwd: Option<PathBuf>,
}

impl Target {
    fn program(&self) -> Result<Option<Program>> {
        self.runs.then(|| Program::new(&self.path, self.cwd.as_ref())).transpose()
    }

    /// Opens it as far as this frame, with no window.
    fn ask<T>(&self, frame: u32, question: impl FnOnce(&mut Inspection) -> Result<T>) -> Result<T> {
        let program = self.program()?;
        let recorded = program.as_ref().map_or_else(|| Recorded::from_file(&self.path), |it| it.record(frame))?;
        recorded.check_has(frame)?;
        recorded.recording.notes.iter().for_each(|note| say(format_args!("note: {note}")));
        question(&mut Inspection::open(recorded)?)
    }
}

pub fn open_window(target: &Target, options: &window::Options) -> Result<()> {
    memory::use_one_heap();
    memory::reuse_freed();
    let (frame, mut program) = (options.pause_at.unwrap_or(1), target.program()?);
    program.iter_mut().for_each(|program| program.start_recording(frame));
    // It opens while the program is being recorded, and stays hidden until it has its size.
    let mut gl_window = GlWindow::open((64, 64), Sizing::Pixels, 1)?;
    let recorded = program.as_ref().map_or_else(|| Recorded::from_file(&target.path), Program::wait_for_recording)?;
    let inspector = Inspector::new(file_name(&target.path), recorded, program, frame)?;
    let (width, height) = inspector.inspection.size(frame);
    gl_window.resize(width as i32, height as i32);
    window::inspect(gl_window, inspector, options)
}

fn remarks(recording: &Recording, last_frame: u32, origin: &Origin) -> Vec<Remark> {
    let frames: Vec<u32> = (1..=last_frame.min(recording.survey.frame_count())).collect();
    match check::findings(recording, &frames, None) {
        Ok(found) => found.in_order().into_iter().map(|finding| Remark::new(finding, origin.sources())).collect(),
        Err(error) => vec![Remark::of_failure(&error)],
    }
}

/// For the window. `subject` is what the user named, and `folder` is where it ran, if it is a program.
pub fn findings(recording: &Path, last_frame: u32, subject: PathBuf, folder: Option<PathBuf>) -> Result<String> {
    let origin = match folder {
        Some(folder) => Origin::Program(Executable::new(&subject, Some(&folder))?),
        None => Origin::File(subject),
    };
    Remark::json_with_places(&remarks(&Recorded::from_file(recording)?.recording, last_frame, &origin))
}

/// A frame's draws, as JSON.
pub fn draws(target: &Target, frame: u32) -> Result<String> {
    target.ask(frame, |inspection| {
        inspection.findings = remarks(inspection.recording, inspection.last_frame, &inspection.origin);
        let rows = inspection.rows(frame)?.into_iter().enumerate();
        let draws = rows.map(|(index, row)| inspection.draw(frame, index, row)).collect::<Result<Vec<_>>>()?;
        // By way of text, so that a float keeps its few digits.
        let draws: serde_json::Value = serde_json::to_string(&draws)?.parse()?;
        let all =
            json!({ "frame": frame, "size": inspection.size(frame), "draws": draws, "findings": inspection.findings });
        Ok(format!("{all:#}\n"))
    })
}

pub struct Probing<'a> {
    pub frame: u32,
    pub pixel: (u32, u32),
    /// The index of the one to step through, in place of the one on top.
    pub draw: Option<usize>,
    pub json: bool,
    /// Where to save the figure.
    pub out: Option<&'a Path>,
}

pub fn probe(target: &Target, &Probing { frame, pixel, draw, json, out }: &Probing) -> Result<String> {
    out.map(render::check_figure_name).transpose()?;
    target.ask(frame, |inspection| {
        if let Some(index) = draw {
            let count = inspection.rows(frame)?.len();
            ensure!(index < count, "there is no draw {index}: frame {frame} has {count}, which count from 0");
        }
        let history = inspection.history(frame, pixel, draw)?;
        let draw = draw.or(history.top().map(|top| top.draw));
        let answer = inspection.probe(&history, draw)?;
        if let Some(out) = out {
            inspection.save_figure(&answer, draw, out)?;
        }
        Ok(if json { format!("{:#}\n", history.json(draw, &answer)) } else { history.text(draw, &answer, usize::MAX) })
    })
}
