//! `texture-binding`, `texture-images`, `texture-format`, `texture-alignment`, `texture-mipmaps` and `texture-parameter`: a sampler reads
//! other texels than the reference's, or filters them in another way.

use std::rc::Rc;

use gl::types::{GLenum, GLuint};
use image::RgbaImage;

use super::{Candidates, Diagnosis, Likeness, Pair, partners};
use crate::assets::sky::TARGETS;
use crate::diagnose::faces::{self, FaceFlaw, Scrambling, without_alpha};
use crate::diagnose::finding::{Aspect, Finding, Subject};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::{constant, numbers};
use crate::replay::history::Played;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::samplers::Sampler;
use crate::replay::state::texels;

/// Each of the draw's samplers with the reference's that does the same job: that of its name, or else of its kind.
pub fn samplers_of<'a>(pair: &Pair<'a>) -> Vec<(&'a Sampler, &'a Sampler)> {
    let by_name = |own: &Sampler, other: &Sampler| (own.target, &own.name) == (other.target, &other.name);
    let by_size =
        |own: &Sampler, other: &Sampler| (own.gl_type, own.sizes[0].first()) == (other.gl_type, other.sizes[0].first());
    let tests: [Likeness<Sampler>; 4] =
        [&by_name, &by_size, &|own, other| own.gl_type == other.gl_type, &|own, other| own.target == other.target];
    partners(&pair.draw.state.samplers, &pair.expected.samplers, &tests)
}

fn changing(sampler: &Sampler, change: impl Fn(&mut Sampler) + 'static) -> Override {
    let name = sampler.name.clone();
    Override::of_draw(move |draw| draw.samplers.iter_mut().filter(|it| it.name == name).for_each(&change))
}

/// The reference's texture is borrowed as it is, whatever its kind.
pub fn add_fixes<'a>(pair: &'a Pair, candidates: &mut Candidates<'a>) {
    for (own, expected) in samplers_of(pair) {
        // With no texture there, or one that was left half made, its parameters tell nothing.
        let is_unfinished =
            !own.is_complete() && (own.sizes[0].is_empty() || own.min_filter() == gl::NEAREST_MIPMAP_LINEAR);
        let differing =
            expected.sampling.iter().filter(|(name, value)| !is_unfinished && own.sampling[name] != **value);
        for (&name, &value) in differing {
            let change = changing(own, move |it| _ = it.sampling.insert(name, value));
            candidates.likely.push(pair.fix(change, move || parameter(pair, own, expected, name)));
        }
        let (donor, texture) = (expected.clone(), expected.texture);
        let borrow = changing(own, move |it| it.texture = texture);
        let with_sampling =
            changing(own, move |it| (it.texture, it.sampling) = (donor.texture, donor.sampling.clone()));
        candidates.likely.push(
            pair.fix(if is_unfinished { with_sampling.clone() } else { borrow }, || diagnose(pair, own, expected)),
        );
        // The wrong texture comes with its own parameters.
        if own.sampling != expected.sampling && own.object == 0 && holder_of(pair, own, expected).is_some() {
            candidates.likely.insert(0, pair.fix(with_sampling, || diagnose(pair, own, expected)));
        }
    }
}

/// Another of the program's textures, that has the texels of the reference's.
fn holder_of(pair: &Pair, own: &Sampler, expected: &Sampler) -> Option<GLuint> {
    let others: Vec<GLuint> =
        pair.draw.calls.objects("texture").iter().map(|it| it.1).filter(|&it| it != own.texture).collect();
    let right = others.first().and_then(|_| texels::read(expected.texture, 0))?;
    let holds_them = |&texture: &GLuint| texels::read(texture, 0).as_ref() == Some(&right);
    others.into_iter().find(holds_them).filter(|_| !holds_them(&own.texture))
}

fn diagnose(pair: &Pair, own: &Sampler, expected: &Sampler) -> Diagnosis {
    if let Some(holder) = holder_of(pair, own, expected) {
        return wrong_binding(pair, own, holder).spoils(Aspect::Texture(own.name.clone())).into();
    }
    let spoilt =
        |finding: Finding| finding.spoils(Aspect::Texels(own.name.clone())).concerns(Slot::TextureImage(own.texture));
    if pair.sides.expected.history.all().writer(Slot::Painted(expected.texture)).is_some() {
        return Diagnosis { is_downstream: true, ..spoilt(painted_otherwise(pair, own, expected)).into() };
    }
    let images = texels::read(own.texture, 0).zip(texels::read(expected.texture, 0)).filter(|_| own.is_complete());
    let Some((images, right)) = images else {
        // The rules say why.
        return spoilt(pair.draw.error("texture-missing", format!("the {} is incomplete", own.noun()))).into();
    };
    let rounding = if images == right {
        "mipmaps that are rounded differently, as `glGenerateMipmap`'s are"
    } else if images[0].width() != right[0].width() {
        "faces that are not enlarged to a power of two, as SOIL2's are"
    } else {
        "texels that differ by a few steps, as another JPEG decoder's do"
    };
    let finding =
        other_texels(pair, own, &images, &right).or_else(|| other_format(pair, own, expected, &images, &right));
    Diagnosis::or_rounding(finding.or_else(|| other_mipmaps(pair, own, expected)).map(spoilt), rounding)
}

fn wrong_binding(Pair { draw, .. }: &Pair, own: &Sampler, holder: GLuint) -> Finding {
    let (name, unit, [read, right]) =
        (&own.name, own.unit, [own.texture, holder].map(|it| draw.calls.name_of("texture", it)));
    let finding = draw
        .error("texture-binding", format!("`{name}` reads {read} on unit {unit}, and the right image is in {right}"));
    let binding = draw.calls.last_attempt(Slot::TextureBinding(unit, own.target));
    let finding = draw.at_setting(finding.concerns(Slot::TextureBinding(unit, own.target)), binding, false);
    let finding = finding.related(draw.calls.writer(Slot::Uniform(own.program, own.location)), "this chose the unit");
    // The texture that it reads may be the one that another sampler lacks.
    let bare = draw.state.samplers.iter().filter(|it| it.texture == 0 && it.target == own.target);
    let finding = bare.fold(finding, |finding, it| finding.spoils(Aspect::Texture(it.name.clone())));
    draw.with_declaration(finding, name).fix(format!("bind {right} to the unit that `{name}` reads, before the draw"))
}

/// For a texture that the reference draws into. It follows from any error in the program's own draws into it.
fn painted_otherwise(Pair { draw, sides, whose, .. }: &Pair, own: &Sampler, expected: &Sampler) -> Finding {
    let describe = |it: &Sampler| match it.sizes[0].first() {
        Some((width, height)) => format!("{width}x{height} texels of `{}`", constant(it.format)),
        None => "no image".into(),
    };
    let (painter, name) = (draw.calls.writer(Slot::Painted(own.texture)), &own.name);
    let finding = if painter.is_none() {
        draw.error("texture-images", format!("nothing is drawn into the texture that `{name}` reads"))
            .related(draw.calls.writer(Slot::TextureBinding(own.unit, own.target)), "it is bound here")
            .fix(format!("draw into it before this draw, as {whose} program does"))
    } else if describe(own) != describe(expected) {
        let message =
            format!("the texture that `{name}` reads has {}, and {whose} has {}", describe(own), describe(expected));
        draw.error("texture-format", message).at(upload(draw, own, 0), "it is made here")
    } else {
        let finding =
            draw.error("texture-images", format!("the texture that `{name}` reads is drawn differently from {whose}"));
        finding.at(painter, "this is the last call that paints it")
    };
    let painters = sides.paired.iter().filter(|(_, other)| other.target.textures.contains(&expected.texture));
    let places = painters.map(|(own, _)| sides.actual.end - own.call).chain(painter.map(|it| it.place));
    places.fold(finding, |finding, place| finding.about(Subject::Draw(place, Aspect::Everything)))
}

/// The call that uploaded a face's largest level.
pub fn upload<'a>(draw: &PlayedDraw<'a>, sampler: &Sampler, face: usize) -> Option<&'a Rc<Played>> {
    let uploads = || draw.calls.attempts(Slot::TextureImage(sampler.texture)).filter(|it| it.call.first("level") == 0);
    let is_for_it = |it: &&Rc<Played>| it.call.first("target") == gl::TEXTURE_CUBE_MAP_POSITIVE_X + face as GLenum;
    uploads().rfind(is_for_it).or(uploads().next_back())
}

fn other_texels(
    pair @ Pair { draw, whose, .. }: &Pair,
    own: &Sampler,
    images: &[RgbaImage],
    right: &[RgbaImage],
) -> Option<Finding> {
    let ((width, height), noun) = (images[0].dimensions(), own.noun());
    if width != height && (height, width) == right[0].dimensions() {
        let finding =
            draw.error("texture-images", format!("the {noun} is {width}x{height}, and {whose} is {height}x{width}"));
        return Some(
            finding.at(upload(draw, own, 0), "the width and the height are exchanged here").fix("give the width first"),
        );
    }
    let [opaque, right] = [images, right].map(|faces| faces.iter().map(without_alpha).collect::<Vec<_>>());
    let flaws = faces::face_flaws(&opaque, &right);
    match flaws.iter().find_map(|flaw| Some((flaw.face, faces::scrambling(&opaque[flaw.face])?))) {
        Some((face, scrambling)) => Some(scrambled(draw, own, face, scrambling)),
        None => (!flaws.is_empty()).then(|| other_images(pair, own, &flaws)),
    }
}

fn other_format(
    Pair { draw, whose, .. }: &Pair,
    own: &Sampler,
    expected: &Sampler,
    images: &[RgbaImage],
    right: &[RgbaImage],
) -> Option<Finding> {
    let is_srgb = |it: &Sampler| matches!(it.format, gl::SRGB | gl::SRGB8 | gl::SRGB_ALPHA | gl::SRGB8_ALPHA8);
    let has_other_alpha = images[0].dimensions() == right[0].dimensions()
        && images[0].pixels().zip(right[0].pixels()).any(|(a, b)| a[3] != b[3]);
    let effect =
        if is_srgb(own) != is_srgb(expected) { "a gamma" } else { has_other_alpha.then_some("their alpha")? };
    let [format, proper] = [own.format, expected.format].map(constant);
    let finding =
        draw.error("texture-format", format!("the {} is stored as `{format}`, and {whose} as `{proper}`", own.noun()));
    let allocation =
        draw.calls.attempts(Slot::TextureImage(own.texture)).find(|it| it.call.position_of("internalformat").is_some());
    Some(finding.at(allocation, "its format is chosen here").note(format!("so the texels differ by {effect}")))
}

fn other_mipmaps(Pair { draw, .. }: &Pair, own: &Sampler, expected: &Sampler) -> Option<Finding> {
    let differs = |(a, b): (&RgbaImage, &RgbaImage)| {
        let total: u64 = a.iter().zip(b.iter()).map(|(a, b)| u64::from(a.abs_diff(*b))).sum();
        a.dimensions() == b.dimensions() && total > 4 * a.len() as u64
    };
    let mut levels =
        (1..).map_while(|level| texels::read(own.texture, level).zip(texels::read(expected.texture, level)));
    (own.uses_mipmaps() && levels.any(|(own, right)| own.iter().zip(&right).any(differs))).then(|| {
        let finding =
            draw.error("texture-mipmaps", format!("the {}'s mipmaps are not made from its images", own.noun()));
        let generator = draw.calls.writer(Slot::Mipmaps(own.texture));
        finding.at(generator, "they are made here").fix("generate them after the last image is loaded")
    })
}

pub fn scrambled(draw: &PlayedDraw, sampler: &Sampler, face: usize, scrambling: Scrambling) -> Finding {
    let (id, what, fix) = match scrambling {
        Scrambling::FourChannelsAsThree => (
            "texture-format",
            "data has four channels, and is uploaded as `GL_RGB`".into(),
            "pass `GL_RGBA` as the format, or ask the image loader for 3 channels",
        ),
        Scrambling::Alignment { width } => (
            "texture-alignment",
            format!("rows of {width} RGB texels are read as if they were padded to 4 bytes"),
            "call `glPixelStorei(GL_UNPACK_ALIGNMENT, 1)` before uploading",
        ),
    };
    let finding = draw.error(id, format!("the {}'s {what}", sampler.noun())).fix(fix);
    finding.at(upload(draw, sampler, face), "so this mixes up its texels")
}

fn other_images(Pair { draw, whose, .. }: &Pair, sampler: &Sampler, flaws: &[FaceFlaw]) -> Finding {
    let noun = sampler.noun();
    let finding = if flaws.iter().all(|flaw| flaw.holds.is_none()) && flaws.len() == sampler.sizes.len() {
        draw.error("texture-images", format!("the {noun} holds different images from {whose}"))
            .fix("check that both load the same files, with the right format for their channels")
    } else if sampler.target != gl::TEXTURE_CUBE_MAP {
        let change = flaws[0].holds.map_or("", |(_, change)| change);
        draw.error("texture-images", format!("the {noun} holds {whose} image{change}"))
    } else {
        let flaws_in_words = faces::describe(flaws, &TARGETS);
        draw.error("texture-images", format!("the cube map's faces are swapped or changed: {flaws_in_words}"))
            .fix("load xp, xn, yp, yn, zp, zn to +X, -X, +Y, -Y, +Z, -Z, as RGB and not flipped")
            .about(Subject::Faces(flaws.to_vec()))
    };
    finding.at(upload(draw, sampler, flaws[0].face), "it is uploaded here")
}

fn parameter(Pair { draw, whose, .. }: &Pair, sampler: &Sampler, expected: &Sampler, name: GLenum) -> Finding {
    let show = |value: [f32; 4]| match name {
        gl::TEXTURE_BORDER_COLOR => numbers(&value.map(f64::from)),
        gl::TEXTURE_SWIZZLE_RGBA => value.map(|it| constant(it as GLenum)).join(", "),
        gl::TEXTURE_COMPARE_MODE
        | gl::TEXTURE_COMPARE_FUNC
        | gl::TEXTURE_MAG_FILTER..=gl::TEXTURE_WRAP_T
        | gl::TEXTURE_WRAP_R => constant(value[0] as GLenum),
        _ => numbers(&[value[0].into()]),
    };
    let [value, proper] = [sampler, expected].map(|it| show(it.sampling[&name]));
    let setter = draw.calls.last_attempt(match sampler.object {
        0 => Slot::TextureParameter(sampler.texture, name),
        object => Slot::SamplerParameter(object, name),
    });
    let mut fix = format!("set it to `{proper}`");
    if name == gl::TEXTURE_MIN_FILTER && expected.uses_mipmaps() && !sampler.has_mipmaps() {
        fix += &format!(", and call `glGenerateMipmap({})`", constant(sampler.target));
    }
    let message = format!("the {}'s `{}` is `{value}`, and {whose} is `{proper}`", sampler.noun(), constant(name));
    let mut finding = draw
        .error("texture-parameter", message)
        .at(upload(draw, sampler, 5), "it is never set for the texture that this uploads")
        .fix(fix)
        .spoils(Aspect::Filtering(sampler.name.clone(), name))
        .concerns(Slot::TextureParameter(sampler.texture, name));
    if name == gl::TEXTURE_COMPARE_MODE && sampler.parameter(name) == gl::NONE {
        finding = finding.note("a shadow sampler needs it");
    }
    draw.at_setting(finding, setter, false)
}
