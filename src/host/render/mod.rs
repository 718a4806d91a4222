//! `envmap render` and `envmap probe`: frames to files, with no display.

mod animation;
mod destination;
mod pipeline;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::frames::FrameList;
use super::panel::Labeller;
use super::probe::{Answer, Arrow, Figure, Overlay, Probe, Question};
use super::renderer::{Assets, Renderer, read_picture};
use super::shown::LoopPolicy;
use super::{Request, visibility};
use crate::assets::sky;
use crate::math::FRAMES_PER_REVOLUTION;
use crate::system::context::Offscreen;
use crate::system::interrupt;
use crate::system::output::Draft;
use crate::system::terminal::{Progress, say};
use animation::Animation;
use destination::Target;

/// Every other frame of a revolution. Its last frame is left out: it all but repeats the first.
fn a_revolution() -> Vec<u32> {
    (1..FRAMES_PER_REVOLUTION).step_by(2).collect()
}

fn refuse_to_replace_inputs(replaced: &[PathBuf], request: &Request, renderer: &Renderer) -> Result<()> {
    let inputs = [
        ("part of the sky", request.sky_path().map(|path| sky::files_behind(&path)).unwrap_or_default()),
        ("a texture", renderer.textures.inputs(&renderer.programs)),
        ("the model", request.model.iter().cloned().collect()),
        ("a shader", renderer.shader_files()),
    ];
    destination::refuse_to_replace_inputs(replaced, &inputs)
}

pub fn check_figure_name(out: &Path) -> Result<()> {
    let is_png = destination::target_of(out).is_ok_and(|target| target == Target::Png);
    ensure!(is_png, "cannot write {}; the probe's --out takes FILE.png", out.display());
    Ok(())
}

/// `envmap probe`. `arrows` names the values to draw in `out`, besides the usual ones.
pub fn probe(
    request: &Request,
    frame: u32,
    pixel: (u32, u32),
    arrows: &[String],
    out: Option<&Path>,
) -> Result<Answer> {
    out.map(check_figure_name).transpose()?;
    let size = request.size();
    let scratch = if out.is_some() { size } else { (1, 1) };
    let (mut context, assets) = Assets::load_beside(request, || Offscreen::new(scratch, 1))?;
    let mut renderer = Renderer::new(request, assets)?;
    renderer.require_working_shaders()?;
    renderer.limit_loops(LoopPolicy::Fail);
    let answer = Probe::default().ask(&mut renderer, Question { frame, size, pixel }, scratch)?;
    let Some(out) = out else { return Ok(answer) };

    refuse_to_replace_inputs(&[out.to_owned()], request, &renderer)?;
    let arrows = arrows.iter().map(|name| answer.arrow_named(name)).collect::<Result<Vec<Arrow>>>()?;
    let readout = renderer.draw(frame, size)?;
    let figure = Figure { answer: &answer, arrows: &arrows, sky: renderer.sky_in_use().thumbnails() };
    let overlay = Overlay { readout: &readout, has_labels: false, probe: Some(figure) };
    Labeller::new(|name| context.function(name))?.draw(&overlay, size, renderer.instance.aids.zoom);
    Draft::new(out)?.write_png(&read_picture(size)?)?.finish()?;
    Ok(answer)
}

pub fn render(request: &Request, frames: Option<FrameList>, with_labels: bool, out: &Path) -> Result<()> {
    let target = destination::target_of(out)?;
    let frames = frames.map_or_else(|| if target == Target::Gif { a_revolution() } else { vec![1] }, |list| list.0);
    ensure!(
        target != Target::Png || frames.len() == 1,
        "{} holds one frame, and {} were asked for; give a folder or a .gif",
        out.display(),
        frames.len()
    );
    let replaced = destination::files_replaced(out, target, &frames)?;

    let size = request.size();
    let (mut context, assets) = Assets::load_beside(request, || Offscreen::new(size, request.samples))?;
    let mut renderer = Renderer::new(request, assets)?;
    renderer.require_working_shaders()?;
    renderer.limit_loops(LoopPolicy::Fail);
    refuse_to_replace_inputs(&replaced, request, &renderer)?;
    for note in renderer.draw(frames[0], (1, 1))?.notes {
        say(format_args!("note: {note}"));
    }

    let mut labeller = with_labels.then(|| Labeller::new(|name| context.function(name))).transpose()?;
    let (mut progress, depth) = (Progress::new("drawing", frames.len()), pipeline::depth_for(size));
    let mut draw = |frame: u32| {
        interrupt::check()?;
        let readout = renderer.draw(frame, size)?;
        if let Some(labeller) = &mut labeller {
            labeller.draw(
                &Overlay { readout: &readout, has_labels: true, probe: None },
                size,
                renderer.instance.aids.zoom,
            );
        }
        read_picture(size).inspect(|_| progress.advance())
    };
    if target == Target::Gif {
        let mut before = None;
        let encodings = frames.iter().map(|&frame| {
            let picture = Arc::new(draw(frame)?);
            let before = before.replace(picture.clone());
            Ok(move || Ok(animation::encode(&picture, before.as_deref())))
        });
        let written = Draft::new(out)?.write(|file| {
            let mut animation = Animation::start(file, size, &frames)?;
            pipeline::run(encodings, depth, |frame| animation.add(frame))?;
            animation.finish()
        });
        written?.finish()?;
    } else {
        let encodings = frames.iter().map(|&frame| {
            let path = if target == Target::Png { out.to_owned() } else { destination::frame_path(out, frame) };
            let picture = draw(frame)?;
            Ok(move || Draft::new(&path)?.write_png(&picture)?.finish())
        });
        pipeline::run(encodings, depth, Ok)?;
    }
    if let Some(why) = visibility::why_nothing_shows(&mut renderer, frames[0], size)? {
        say(format_args!("warning: {why}"));
    }
    Ok(())
}
