//! `texture-images`, `texture-format`, `texture-alignment`, `texture-mipmaps` and `texture-parameter`: a sampler reads
//! other texels than the reference's, or filters them in another way.

use std::rc::Rc;

use gl::types::GLenum;
use image::RgbaImage;

use super::Pair;
use crate::assets::sky::TARGETS;
use crate::diagnose::experiments::search::Fix;
use crate::diagnose::faces::{self, FaceFlaw, Scrambling};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::seen::Seen;
use crate::diagnose::words::{constant, number};
use crate::replay::Draw;
use crate::replay::history::Played;
use crate::replay::samplers::Sampler;
use crate::replay::slots::Slot;
use crate::replay::textures::Binding;

/// For each of the actual samplers, the reference's that does the same job: that of its name, or else of its kind.
pub fn partners<'a>(actual: &Draw, expected: &'a Draw) -> Vec<(usize, &'a Binding)> {
    let (mut unpaired, mut pairs): (Vec<&Binding>, _) = (expected.textures.iter().collect(), Vec::new());
    for by_name in [true, false] {
        for (index, Binding { sampler, .. }) in actual.textures.iter().enumerate() {
            let fits = |other: &&Binding| {
                other.sampler.target == sampler.target && (!by_name || other.sampler.name == sampler.name)
            };
            if let Some(found) =
                unpaired.iter().position(fits).filter(|_| pairs.iter().all(|&(paired, _)| paired != index))
            {
                pairs.push((index, unpaired.remove(found)));
            }
        }
    }
    pairs
}

pub fn fixes<'a>(pair: &'a Pair) -> Vec<Fix<'a, Draw>> {
    let mut fixes = Vec::new();
    for (index, expected) in partners(&pair.actual, pair.expected) {
        let Binding { sampler, images } = &pair.actual.textures[index];
        // With no texture there, or one that was left half made, its parameters tell nothing.
        let has_default_filter = sampler.min_filter() == gl::NEAREST_MIPMAP_LINEAR;
        let is_unfinished = sampler.sizes.iter().all(Vec::is_empty) || (has_default_filter && !sampler.has_mipmaps());
        if !Rc::ptr_eq(images, &expected.images) {
            fixes.push(Fix::new(
                texel_findings(pair, &pair.actual.textures[index], expected),
                move |draw: &mut Draw| {
                    draw.textures[index].images = expected.images.clone();
                    if is_unfinished {
                        draw.textures[index].sampler.sampling.clone_from(&expected.sampler.sampling);
                    }
                },
            ));
        }
        for (&name, &value) in &expected.sampler.sampling {
            if !is_unfinished && sampler.sampling[&name] != value {
                let change = move |draw: &mut Draw| _ = draw.textures[index].sampler.sampling.insert(name, value);
                fixes.push(Fix::new([parameter(pair, sampler, &expected.sampler, name)], change));
            }
        }
    }
    fixes
}

/// The call that uploaded a face's largest level.
pub fn upload<'a>(seen: &Seen<'a>, sampler: &Sampler, face: usize) -> Option<&'a Rc<Played>> {
    let uploads = || seen.calls.attempts(Slot::TextureImage(sampler.texture)).filter(|it| it.call.first("level") == 0);
    let is_for_it = |it: &&Rc<Played>| it.call.first("target") == gl::TEXTURE_CUBE_MAP_POSITIVE_X + face as GLenum;
    uploads().rfind(is_for_it).or(uploads().next_back())
}

/// Nothing if the images are the reference's, to within rounding. Only mipmaps that the filter uses are asked for.
pub fn texel_findings(pair: &Pair, actual: &Binding, expected: &Binding) -> Vec<Finding> {
    let (Pair { seen, whose, .. }, sampler) = (pair, &actual.sampler);
    let (noun, mut findings) = (sampler.noun(), Vec::new());
    let Some(expected_faces) = expected.images.bases() else { return findings };
    let is_complete = (!sampler.uses_mipmaps() || sampler.has_mipmaps())
        && sampler.sizes.iter().all(|it| it.first() == sampler.sizes[0].first());
    let Some(actual_faces) = actual.images.bases().filter(|_| is_complete) else {
        // The rules say why.
        return vec![
            seen.error("texture-missing", format!("the {noun} is incomplete"))
                .spoils(Aspect::Texels(sampler.name.clone())),
        ];
    };
    let flaws = faces::face_flaws(actual_faces, expected_faces);
    if let Some((face, scrambling)) =
        flaws.iter().find_map(|flaw| Some((flaw.face, faces::scrambling(&actual_faces[flaw.face])?)))
    {
        findings.push(scrambled(seen, sampler, face, scrambling));
    } else if !flaws.is_empty() {
        findings.push(other_images(pair, sampler, &flaws));
    }
    if actual.images.is_srgb != expected.images.is_srgb {
        let (not, format) = if actual.images.is_srgb { ("", "GL_RGB8") } else { ("not ", "GL_SRGB8") };
        let allocation = seen
            .calls
            .attempts(Slot::TextureImage(sampler.texture))
            .find(|it| it.call.position_of("internalformat").is_some());
        let finding = seen.error(
            "texture-format",
            format!("the {noun} is {not}stored as sRGB, which darkens it by a gamma, unlike {whose}"),
        );
        findings.push(
            finding.at(allocation, "its format is chosen here").fix(format!("give `{format}` as its internal format")),
        );
    }
    if findings.is_empty() && sampler.uses_mipmaps() && has_other_mipmaps(actual, expected) {
        let finding = seen.error("texture-mipmaps", format!("the {noun}'s mipmaps are not made from its images"));
        let generator = seen.calls.writer(Slot::Mipmaps(sampler.texture));
        findings.push(finding.at(generator, "they are made here").fix("generate them after the last image is loaded"));
    }
    if let Some(first) = findings.first_mut() {
        *first = first.clone().spoils(Aspect::Texels(sampler.name.clone()));
    }
    findings
}

fn has_other_mipmaps(actual: &Binding, expected: &Binding) -> bool {
    let differs = |(a, b): (&RgbaImage, &RgbaImage)| {
        let of_run = |(a, b): (&[u8], &[u8])| a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>();
        let total: u64 = a.chunks(4096).zip(b.chunks(4096)).map(of_run).map(u64::from).sum();
        a.dimensions() == b.dimensions() && total > 4 * a.len() as u64
    };
    let faces = actual.images.faces.iter().zip(&expected.images.faces).filter(|(a, b)| a[0].width() == b[0].width());
    faces.flat_map(|(a, b)| a.iter().zip(b).skip(1)).any(differs)
}

pub fn scrambled(seen: &Seen, sampler: &Sampler, face: usize, scrambling: Scrambling) -> Finding {
    let noun = sampler.noun();
    let finding = match scrambling {
        Scrambling::FourChannelsAsThree => seen
            .error("texture-format", format!("the {noun}'s data has four channels, and is uploaded as `GL_RGB`"))
            .fix("pass `GL_RGBA` as the format, or ask the image loader for 3 channels"),
        Scrambling::Alignment { width } => seen
            .error(
                "texture-alignment",
                format!("the {noun}'s rows of {width} RGB texels are read as if they were padded to 4 bytes"),
            )
            .fix("call `glPixelStorei(GL_UNPACK_ALIGNMENT, 1)` before uploading"),
    };
    finding.at(upload(seen, sampler, face), "so this scrambles its texels")
}

fn other_images(Pair { seen, whose, .. }: &Pair, sampler: &Sampler, flaws: &[FaceFlaw]) -> Finding {
    let noun = sampler.noun();
    let finding = if flaws.iter().all(|flaw| flaw.holds.is_none()) && flaws.len() == sampler.sizes.len() {
        seen.error("texture-images", format!("the {noun} holds other images than {whose}"))
            .fix("check that both load the same files, with the right format for their channels")
    } else if sampler.target != gl::TEXTURE_CUBE_MAP {
        seen.error(
            "texture-images",
            format!("the {noun} holds {whose} image{}", flaws[0].holds.map_or("", |(_, change)| change)),
        )
    } else {
        seen.error(
            "texture-images",
            format!("the cube map's faces are swapped or changed: {}", faces::describe(flaws, &TARGETS)),
        )
        .fix("load xp, xn, yp, yn, zp, zn to +X, -X, +Y, -Y, +Z, -Z, as RGB and not flipped")
        .sign(format!("faces {flaws:?}"))
    };
    finding.at(upload(seen, sampler, flaws[0].face), "it is uploaded here")
}

fn parameter(Pair { seen, whose, .. }: &Pair, sampler: &Sampler, expected: &Sampler, name: GLenum) -> Finding {
    let [value, proper] = [sampler, expected]
        .map(|it| it.sampling[&name])
        .map(|it| if it.abs() > 1000.0 { constant(it as GLenum) } else { number(it) });
    let setter = seen.calls.last_attempt(Slot::SamplerParameter(sampler.object, name)).filter(|_| sampler.object != 0);
    let setter = setter
        .or(seen.calls.last_attempt(Slot::TextureParameter(sampler.texture, name)).filter(|_| sampler.object == 0));
    let needs_mipmaps = name == gl::TEXTURE_MIN_FILTER && expected.uses_mipmaps() && !sampler.has_mipmaps();
    let mipmaps = if needs_mipmaps {
        format!(", and call `glGenerateMipmap({})`", constant(sampler.target))
    } else {
        String::new()
    };
    let finding = seen
        .error(
            "texture-parameter",
            format!("the {}'s `{}` is `{value}`, and {whose} is `{proper}`", sampler.noun(), constant(name)),
        )
        .at(upload(seen, sampler, 5), "it is never set for the texture that this uploads")
        .fix(format!("set it to `{proper}`{mipmaps}"))
        .spoils(Aspect::Filtering(sampler.name.clone(), name));
    seen.at_setting(finding, setter, false)
}
