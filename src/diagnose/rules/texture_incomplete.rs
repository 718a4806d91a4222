//! `texture-unbound`, `texture-missing`, `texture-face-size` and `texture-mipmaps`: a sampler reads only black.

use gl::types::GLenum;

use super::Frame;
use crate::assets::sky::{FACE_NAMES, TARGETS};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::constant;
use crate::replay::history::Played;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::samplers::Sampler;
use crate::replay::state::texels::bright_texture;

const BLACK: &str = "a texture that is incomplete samples as black";

pub fn check(frame: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let findings = draw.state.samplers.iter().filter_map(|sampler| {
        let Sampler { name, texture, .. } = sampler;
        let finding = unbound(draw, sampler).or_else(|| {
            let finding =
                missing(draw, sampler).or_else(|| unequal(draw, sampler)).or_else(|| no_mipmaps(draw, sampler))?;
            Some(finding.note(BLACK).concerns(Slot::TextureImage(*texture)))
        })?;
        let finding = finding.spoils(Aspect::Texture(name.clone()));
        if is_a_blank_glyph(draw, sampler) || !frame.depends_on(draw, name, not_black(sampler)) {
            return None;
        }
        // Beside other textures, one that is simply absent may be a map that this material lacks.
        let has_others = draw.state.samplers.iter().any(Sampler::is_complete);
        Some(finding.error_if(*texture != 0 || !sampler.idle_units.is_empty() || !has_others))
    });
    findings.collect()
}

/// A font gives a space an image with no size, in the one channel that its letters have.
fn is_a_blank_glyph(draw: &PlayedDraw, sampler: &Sampler) -> bool {
    draw.calls.writer(Slot::TextureImage(sampler.texture)).is_some_and(|upload| {
        let is_a_letter =
            |it: &Played| it.name() == upload.name() && it.call.get("format") == upload.call.get("format");
        upload.call.first("width") == 0
            && [gl::RED, gl::ALPHA].contains(&upload.call.first("format"))
            && draw.calls.last(|it| is_a_letter(it) && it.call.first("width") > 0).is_some()
    })
}

/// Gives a sampler a complete texture of one bright colour.
fn not_black(sampler: &Sampler) -> Override {
    let (name, texture) = (sampler.name.clone(), bright_texture(sampler.target));
    Override::of_draw(move |draw| {
        draw.samplers.iter_mut().filter(|it| it.name == name).for_each(|it| it.texture = texture.id());
    })
}

fn unbound(draw: &PlayedDraw, sampler: &Sampler) -> Option<Finding> {
    let Sampler { name, unit, target, .. } = sampler;
    let is_empty = sampler.sizes.iter().all(Vec::is_empty);
    let has_been_tried = draw.calls.last_attempt(Slot::TextureImage(sampler.texture)).is_some();
    if !is_empty || (sampler.texture != 0 && (sampler.idle_units.is_empty() || has_been_tried)) {
        return None;
    }
    let (noun, target_name) = (sampler.noun(), constant(*target));
    let message = format!("`{name}` reads unit {unit}, where there is no loaded {noun}, so it samples as black");
    let finding = draw.error("texture-unbound", message).concerns(Slot::TextureBinding(*unit, *target));
    let binding = draw.calls.last_attempt(Slot::TextureBinding(*unit, *target));
    let failed =
        draw.preparation().last(|it| it.is_refused() && ["glBindTexture", "glActiveTexture"].contains(&it.name()));
    let elsewhere = sampler
        .idle_units
        .iter()
        .filter_map(|&other| Some((other, draw.calls.writer(Slot::TextureBinding(other, *target))?)));
    // A unit that is chosen, and left again with nothing bound to it.
    let chooser =
        draw.preparation().last(|it| it.name() == "glActiveTexture" && it.call.first("texture") == gl::TEXTURE0 + unit);
    let idle_chooser = chooser
        .filter(|it| draw.calls.after(it).named("glBindTexture").is_none() && binding.is_none() && failed.is_none());
    if idle_chooser.is_some() {
        let finding = finding.at(idle_chooser, format!("this chooses unit {unit}, but no texture is bound after it"));
        return Some(finding.fix(format!("bind the {noun} to `{target_name}` after this call")));
    }
    Some(match (failed, elsewhere.max_by_key(|(_, binding)| binding.call.number), binding) {
        (Some(failed), ..) => {
            finding.at(Some(failed), "this failed").fix(format!("bind the {noun} to `{target_name}` on unit {unit}"))
        }
        (_, Some((other, binding)), _) => {
            let chooser = draw
                .calls
                .before(binding)
                .named("glActiveTexture")
                .filter(|it| binding.name() == "glBindTexture" && draw.preparation().contains(it));
            let finding = match chooser {
                Some(chooser) => finding
                    .at(Some(chooser), format!("this chose unit {other}"))
                    .related(Some(binding), format!("so the {noun} is bound to unit {other}")),
                None => finding.at(Some(binding), format!("the {noun} is bound to unit {other}")),
            };
            draw.with_declaration(finding, name)
                .fix(format!("call `glActiveTexture(GL_TEXTURE{unit})` before it is bound"))
        }
        (.., Some(binding)) if binding.call.first("texture") == 0 => finding
            .at(Some(binding), "this binds 0, which is no texture")
            .concerns(Slot::TextureImage(0))
            .fix("check that the loader is called, finds its files, and returns a texture"),
        _ => draw
            .with_declaration(finding, name)
            .fix(format!("bind the {noun} to `{target_name}` on unit {unit} before the draw")),
    })
}

fn face_name(face: usize) -> String {
    format!("{} ({})", TARGETS[face], FACE_NAMES[face])
}

fn missing(draw: &PlayedDraw, sampler: &Sampler) -> Option<Finding> {
    let absent: Vec<usize> = (0..sampler.sizes.len()).filter(|&face| sampler.sizes[face].is_empty()).collect();
    let (finding, fix) = match absent.len() {
        0 => return None,
        count if count == sampler.sizes.len() => (
            draw.error("texture-missing", format!("the {} was given no image", sampler.noun())),
            "check that its files are found, and uploaded while it is bound",
        ),
        _ => {
            let names: Vec<String> = absent.into_iter().map(face_name).collect();
            (
                draw.error("texture-missing", format!("the cube map has no {} face", names.join(", "))),
                "load each of the six faces to its own target",
            )
        }
    };
    let uploads = || draw.calls.attempts(Slot::TextureImage(sampler.texture));
    Some(match uploads().find(|it| it.is_refused()) {
        Some(failed) if failed.name() == "glTexStorage2D" && sampler.target == gl::TEXTURE_CUBE_MAP => finding
            .at(Some(failed), "this failed")
            .fix("call `glTexStorage2D` once, with `GL_TEXTURE_CUBE_MAP`. It makes all six faces"),
        Some(failed) => finding.at(Some(failed), "this failed"),
        None => finding
            .at(draw.calls.first_binding("texture", sampler.texture), "it is first bound here")
            .at(uploads().next_back(), "this is the last upload to it")
            .fix(fix),
    })
}

fn unequal(draw: &PlayedDraw, sampler: &Sampler) -> Option<Finding> {
    let sizes: Vec<(u32, u32)> = sampler.sizes.iter().map(|levels| levels[0]).collect();
    let usual = *sizes.iter().max_by_key(|size| sizes.iter().filter(|other| other == size).count())?;
    let face = sizes.iter().position(|&size| size != usual)?;
    let ((width, height), target) = (sizes[face], gl::TEXTURE_CUBE_MAP_POSITIVE_X + face as GLenum);
    let message = format!(
        "the cube map's {} face is {width}x{height}, and the others are {}x{}",
        face_name(face),
        usual.0,
        usual.1
    );
    let mut uploads = draw.calls.attempts(Slot::TextureImage(sampler.texture));
    let upload = uploads.rfind(|it| (it.call.first("target"), it.call.first("level")) == (target, 0));
    Some(
        draw.error("texture-face-size", message)
            .at(upload, "it is uploaded here")
            .fix("make all six faces square, and of one size"),
    )
}

fn no_mipmaps(draw: &PlayedDraw, sampler: &Sampler) -> Option<Finding> {
    if !sampler.uses_mipmaps() || sampler.has_mipmaps() {
        return None;
    }
    let (noun, filter, target) = (sampler.noun(), constant(sampler.min_filter()), constant(sampler.target));
    let finding =
        draw.error("texture-mipmaps", format!("the {noun} has no mipmaps, and its filter `{filter}` needs them"));
    let upload = draw.calls.writer(Slot::TextureImage(sampler.texture))?;
    let first_upload = draw.calls.attempts(Slot::TextureImage(sampler.texture)).next()?;
    // One that comes before any other texture's upload was meant for this one.
    let mut for_it = draw
        .calls
        .after(first_upload)
        .iter()
        .take_while(|it| !matches!(it.slots[..], [Slot::TextureImage(other)] if other != sampler.texture));
    let generator = for_it.find(|it| matches!(it.slots[..], [Slot::Mipmaps(_)]));
    let chooser = draw.calls.last_attempt(match sampler.object {
        0 => Slot::TextureParameter(sampler.texture, gl::TEXTURE_MIN_FILTER),
        object => Slot::SamplerParameter(object, gl::TEXTURE_MIN_FILTER),
    });
    let fix = format!("call `glGenerateMipmap({target})` once all its images are loaded");
    Some(match (generator, chooser) {
        (Some(generator), _) => finding
            .at(Some(generator), format!("this did not make the {noun}'s"))
            .fix(format!("in place of this, {fix}")),
        (_, Some(chooser)) if chooser.is_refused() => {
            finding.at(Some(chooser), "this failed, so the filter is the default one")
        }
        (_, Some(chooser)) => {
            finding.at(Some(chooser), "this chose the filter").related(Some(upload), "this is its last upload").fix(fix)
        }
        _ => finding
            .at(Some(upload), "this is its last upload")
            .note("that filter is the default one")
            .fix(format!("{fix}, or set `GL_TEXTURE_MIN_FILTER` to `GL_LINEAR`")),
    })
}
