//! Notices when the user's shaders draw nothing of the object, and says why.

use std::rc::Rc;

use anyhow::Result;

use super::renderer::Renderer;
use crate::assets::shader::{ShaderStage, Stage, instrument};
use crate::program::linked::bare_name;
use crate::program::{Build, ProgramSpec};

/// It draws over the current framebuffer.
pub fn why_nothing_shows(renderer: &mut Renderer, frame: u32, size: (u32, u32)) -> Result<Option<String>> {
    let spec = renderer.info().programs[0];
    let build = renderer.drawn_programs().get(spec).build.clone();
    let is_edited = build.stages.iter().any(|stage| !stage.source.is_as_built_in());
    if !is_edited || renderer.covers_any_pixel(spec, &build, frame, size)? {
        return Ok(None);
    }
    let fragment = &build.stages[build.stages.len() - 1];
    let reason = if discards_everything(renderer, spec, &build, frame, size)? {
        format!("{} discards every fragment, or gives it a depth that hides it.", fragment.source.name)
    } else {
        why_no_triangle_shows(renderer, &build)
    };
    Ok(Some(format!("Nothing of the object shows. {reason}")))
}

fn discards_everything(
    renderer: &mut Renderer,
    spec: &'static ProgramSpec,
    build: &Build,
    frame: u32,
    size: (u32, u32),
) -> Result<bool> {
    match build.variant(instrument::skip_the_fragment_shader) {
        Ok((plain, ())) => renderer.covers_any_pixel(spec, &Rc::new(plain), frame, size),
        Err(_) => Ok(false),
    }
}

fn why_no_triangle_shows(renderer: &Renderer, build: &Build) -> String {
    let placing: Vec<&Stage> = build.stages.iter().filter(|stage| stage.kind != ShaderStage::Fragment).collect();
    let last = placing[placing.len() - 1];
    let lacks = |word: &str| last.shader.as_ref().is_ok_and(|shader| !shader.mentions(word));
    let is_read = |name: &String| {
        placing
            .iter()
            .flat_map(|stage| &stage.shader)
            .any(|shader| shader.global(bare_name(name)).is_some_and(|it| it.is_used))
    };
    let unfed = renderer.diagnostics().into_iter().filter_map(|diagnostic| diagnostic.unfed_uniform).filter(is_read);
    let unfed: Vec<String> = unfed.map(|name| format!("`{name}`")).collect();
    let name = &last.source.name;
    if lacks("gl_Position") {
        format!("{name} never sets gl_Position.")
    } else if last.kind == ShaderStage::Geometry && lacks("EmitVertex") {
        format!("{name} never calls EmitVertex.")
    } else if !unfed.is_empty() {
        format!(
            "{name} puts no triangle in the picture, and it reads zero from {}, which nothing feeds.",
            unfed.join(", ")
        )
    } else {
        format!(
            "{name} puts no triangle in the picture: each is out of view, has no area or faces away. Check that \
             gl_Position is projection * view * model * vec4(position, 1.0), in that order."
        )
    }
}
