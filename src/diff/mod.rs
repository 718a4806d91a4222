//! `envmap diff`: compares a reference with the book's picture, and says why they differ.

mod explain;
mod motion;
mod outcome;
mod pictures;
pub mod pixels;
mod recorded;
mod recording;
mod report;
mod symptoms;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::RgbImage;

use crate::host::context::{self, Offscreen};
use crate::host::frames::FrameList;
use crate::host::output::Draft;
use crate::host::studio::{Assets, Studio};
use crate::host::{MAX_SIDE, Request, framebuffer};
use crate::scenes::torus::{self, TorusSettings};
use outcome::Tally;
pub use outcome::{Outcome, Verdict};
pub use recording::capture::reveal_libglx;

pub enum Reference {
    /// An image, a folder of frames or a recording.
    Path(PathBuf),
    Program(PathBuf),
}

pub fn compare(
    reference: &Reference,
    mut request: Request,
    frames: Option<&FrameList>,
    report: Option<&Path>,
) -> Result<Outcome> {
    let is_html = |path: &Path| {
        path.extension()
            .is_some_and(|extension| ["html", "htm"].iter().any(|html| extension.eq_ignore_ascii_case(html)))
    };
    ensure!(report.is_none_or(is_html), "--report writes a page, so its name must end in .html");
    // Find out now, not after a long comparison.
    report.map(Draft::new).transpose()?;

    let (Reference::Path(path) | Reference::Program(path)) = reference;
    path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    let mut tally = Tally::new(path);
    choose_sky(&mut request, path, &mut tally);
    let frames = frames.map(FrameList::sorted);
    let frames = frames.as_deref();
    match reference {
        Reference::Program(_) => recorded::compare_program(path, &request, frames, &mut tally)?,
        Reference::Path(_) if path.is_dir() => pictures::compare_folder(path, &request, frames, &mut tally)?,
        Reference::Path(_) if recording::is_recording(path) => {
            recorded::compare_recording(path, &request, frames, &mut tally)?
        }
        Reference::Path(_) => pictures::compare_image(path, &request, frames, &mut tally)?,
    }
    let (outcome, worst) = tally.finish()?;
    if let Some(path) = report {
        Draft::new(path)?.write(|out| Ok(out.write_all(report::page(&outcome, &worst)?.as_bytes())?))?.finish()?;
    }
    Ok(outcome)
}

fn choose_sky(request: &mut Request, reference: &Path, tally: &mut Tally) {
    if !request.scene.needs_cube_map {
        return;
    }
    let beside =
        [reference.join("cubeMap"), reference.with_file_name("cubeMap")].into_iter().find(|folder| folder.is_dir());
    tally.sky = Some(match (&request.cube_map, &beside) {
        (Some(given), _) => format!("{} (from --cube-map)", given.display()),
        (None, Some(beside)) => format!("{} (beside the reference)", beside.display()),
        (None, None) => {
            "the built-in one (there is no cubeMap beside the reference; pass --cube-map for another)".into()
        }
    });
    request.cube_map = request.cube_map.take().or(beside);
}

/// Our side of a comparison. The studio is dropped before its context.
struct Ours {
    studio: Studio,
    context: Offscreen,
}

impl Ours {
    /// `adopt` may swap or keep a copy of the assets before they go to the driver.
    fn new(request: &Request, tally: &mut Tally, adopt: impl FnOnce(&mut Assets)) -> Result<Self> {
        let (context, mut assets) = Assets::load_beside(request, || Offscreen::new((1, 1), 1))?;
        adopt(&mut assets);
        let studio = Studio::new(request, assets)?;
        studio.require_working_shaders()?;
        tally.renderer = context::renderer();
        let options = [("--glsl", &request.glsl), ("--model", &request.model)];
        let paths =
            options.into_iter().filter_map(|(option, path)| Some(format!("{option} {}", path.as_ref()?.display())));
        let changes: Vec<String> =
            paths.chain(request.set.iter().map(|(name, value)| format!("--set {name}={value}"))).collect();
        if !changes.is_empty() {
            tally.note(format!("Our side is not the source's own picture: it has {}.", changes.join(" ")));
        }
        Ok(Self { studio, context })
    }

    fn picture(&mut self, frame: u32, size: (u32, u32)) -> Result<RgbImage> {
        ensure!(
            size.0.max(size.1) <= MAX_SIDE,
            "the reference is {}x{}, and the limit is {MAX_SIDE} a side",
            size.0,
            size.1
        );
        self.context.resize(size)?;
        self.studio.picture(frame, size)
    }

    /// Whether the torus's angle is ours to choose: not in other scenes, nor if the user has set it.
    fn may_choose_angle(request: &Request) -> bool {
        std::ptr::eq(request.scene, &torus::INFO)
            && !request.set.iter().any(|(name, _)| name == "rotAmt" || name == "spin")
    }

    /// Holds the torus at an angle in every frame, or lets it turn as the book's does.
    fn hold_angle(&mut self, angle: Option<f32>) {
        if let Some(settings) = self.torus_settings() {
            (settings.spin, settings.rot_amt) = (angle.is_none(), angle.unwrap_or(0.0));
        }
    }

    fn torus_settings(&mut self) -> Option<&mut TorusSettings> {
        self.studio.instance.settings_as()
    }

    /// For each pixel, whether the object is there and not the backdrop. Empty in a scene that has none.
    fn coverage(&mut self, frame: u32, size: (u32, u32)) -> Result<Vec<bool>> {
        if !self.studio.info().has_backdrop {
            return Ok(Vec::new());
        }
        self.picture(frame, size)?;
        Ok(framebuffer::read_depth(size).iter().map(|&depth| depth < 1.0).collect())
    }
}
