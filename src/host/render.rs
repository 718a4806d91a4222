//! `envmap render`: frames to files, with no display.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, DynamicImage};

use super::Request;
use super::context::Offscreen;
use super::frames::FrameList;
use super::output::Draft;
use super::stage::{Assets, Stage};
use super::terminal::{Progress, say};
use crate::assets::{picture, sky};

enum Target {
    Png,
    Gif,
    Folder,
}

fn target_of(out: &Path, frames: &FrameList) -> Result<Target> {
    let extension = out.extension().unwrap_or_default().to_ascii_lowercase();
    Ok(match extension.to_str() {
        _ if out.is_dir() => Target::Folder,
        Some("png") => {
            ensure!(
                frames.0.len() == 1,
                "{} holds one frame, and {} were asked for; give a folder or a .gif",
                out.display(),
                frames.0.len()
            );
            Target::Png
        }
        Some("gif") => Target::Gif,
        _ if picture::has_image_extension(out) => {
            bail!("cannot write {}; --out takes FILE.png, FILE.gif or a folder", out.display())
        }
        _ => Target::Folder,
    })
}

pub fn render(request: &Request, frames: &FrameList, out: &Path) -> Result<()> {
    let target = target_of(out, frames)?;
    let sky_files = request.sky_path().map(|path| sky::files_behind(&path)).unwrap_or_default();
    let is_out = |file: &Path| out.is_file() && file.canonicalize().ok() == out.canonicalize().ok();
    ensure!(!sky_files.iter().any(|file| is_out(file)), "{} is part of the sky; choose another --out", out.display());

    let size = request.size();
    let (_context, assets) = Assets::load_beside(request, || Offscreen::new(size))?;
    let mut stage = Stage::new(assets)?;
    stage.check_request(request)?;
    stage.require_working_shaders()?;
    stage.readout(frames.0[0], size).notes.iter().for_each(|note| say(format_args!("note: {note}")));

    let mut progress = Progress::new("drawing", frames.0.len());
    let mut draw = |frame: u32| stage.picture(frame, size).inspect(|_| progress.advance());
    let mut save_png = |frame: u32, path: &Path| {
        let picture = draw(frame)?;
        let mut draft = Draft::new(path)?;
        draft.write_png(&picture)?;
        draft.finish()
    };
    match target {
        Target::Png => save_png(frames.0[0], out),
        Target::Folder => frames.0.iter().try_for_each(|&frame| save_png(frame, &out.join(format!("{frame:04}.png")))),
        Target::Gif => {
            let mut draft = Draft::new(out)?;
            draft.write(|file| {
                let mut encoder = GifEncoder::new_with_speed(file, 10);
                encoder.set_repeat(Repeat::Infinite)?;
                // Browsers slow any shorter delay down to a tenth of a second.
                let delay = Delay::from_numer_denom_ms(20, 1);
                frames.0.iter().try_for_each(|&frame| {
                    Ok(encoder.encode_frame(image::Frame::from_parts(
                        DynamicImage::from(draw(frame)?).into_rgba8(),
                        0,
                        0,
                        delay,
                    ))?)
                })
            })?;
            draft.finish()
        }
    }
}
