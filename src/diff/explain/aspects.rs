//! The aspects of a setup that can be moved on their own, and the words for each one's difference.

use std::rc::Rc;

use super::matrices;
use super::setup::{PART_NAMES, SKY, Setup, TORUS};
use super::shading::Role;

/// What it takes to excuse a difference that moves pixels.
#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    /// Nothing: the values are the book's, to within rounding.
    Rounding,
    /// That it moves no more than another order of the same sums would.
    Arithmetic,
    /// It cannot be excused.
    Real,
}

/// How something differs from the book's: the weight of that, and the words for it.
pub type Contrast = (Weight, String);

/// State that only makes sense together, and what goes wrong without it.
type Switches = (&'static [&'static str], &'static str);

const SWITCHES: [Switches; 9] = [
    (
        &["GL_CULL_FACE", "glFrontFace", "glCullFace"],
        "Culling and winding decide which side of each triangle is drawn.",
    ),
    (&["GL_TEXTURE_CUBE_MAP_SEAMLESS"], "Without seamless cube maps, filtering stops at each face's edge."),
    (&["glViewport"], "The picture does not fill the window."),
    (&["GL_SCISSOR_TEST", "glScissor"], "Part of the picture is cut off."),
    (&["GL_BLEND", "glBlendFunc"], "The book blends nothing."),
    (&["glPolygonMode"], "The triangles are not filled."),
    (&["glColorMask"], "Some channels are not written."),
    (&["GL_FRAMEBUFFER_SRGB"], "That brightens the picture by a gamma."),
    (&["GL_RASTERIZER_DISCARD"], "Nothing reaches the window."),
];
const DEPTH: &[&str] = &["GL_DEPTH_TEST", "glDepthFunc", "glDepthMask", "glClearDepth", "glDepthRange"];

/// A number is `SKY` or `TORUS`. Aspects without one span both draws.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aspect {
    Drawn(usize),
    Shaders(usize),
    Images,
    Sampling,
    Geometry(usize),
    Matrix(usize, Role),
    Switches(Switches),
    /// With the order of the draws and clears.
    Depth,
}

impl Aspect {
    /// In the order that a reader should look at them.
    pub fn all() -> Vec<Self> {
        let mut all = vec![
            Self::Drawn(SKY),
            Self::Drawn(TORUS),
            Self::Shaders(SKY),
            Self::Shaders(TORUS),
            Self::Images,
            Self::Sampling,
        ];
        for part in [SKY, TORUS] {
            all.push(Self::Geometry(part));
            all.extend(Role::ALL.map(|role| Self::Matrix(part, role)));
        }
        all.extend(SWITCHES.map(Self::Switches));
        all.push(Self::Depth);
        all
    }

    pub fn copy(self, from: &Setup, to: &mut Setup) {
        for (index, (from, to)) in from.parts.iter().zip(&mut to.parts).enumerate() {
            let mut copy_state = |names: &[&'static str]| {
                to.state.0.extend(names.iter().map(|&name| (name, from.state.0[name].clone())))
            };
            match self {
                Self::Switches((names, _)) => copy_state(names),
                Self::Depth => {
                    copy_state(DEPTH);
                    to.cleared = from.cleared;
                }
                Self::Images => to.images = from.images.clone(),
                Self::Sampling => to.sampling = from.sampling.clone(),
                Self::Drawn(part) if part == index => to.is_drawn = from.is_drawn,
                Self::Shaders(part) if part == index => {
                    (to.shading, to.other_uniforms) = (from.shading.clone(), from.other_uniforms.clone())
                }
                Self::Geometry(part) if part == index => to.geometry = from.geometry.clone(),
                Self::Matrix(part, role) if part == index => {
                    // A normal matrix that is rightly made from a wrong model-view is not a second mistake.
                    let follows = matches!(role, Role::ModelView | Role::Model)
                        && matrices::normal_follows(from)
                        && matrices::normal_follows(to);
                    to.matrices.extend(
                        [role]
                            .into_iter()
                            .chain(follows.then_some(Role::Normal))
                            .map(|role| (role, from.matrices[&role])),
                    );
                }
                _ => {}
            }
        }
        if self == Self::Depth {
            (to.sky_is_last, to.cleared_at_end) = (from.sky_is_last, from.cleared_at_end);
        }
    }

    /// For an `Arithmetic` difference that turns out to be noise.
    pub fn same_result(self) -> String {
        match self {
            Self::Shaders(part) => format!("the {}'s shaders do the book's sums in another order.", PART_NAMES[part]),
            Self::Geometry(part) => format!("the {} has other vertices that give the same picture.", PART_NAMES[part]),
            _ => "a matrix has other values that give the same picture.".into(),
        }
    }

    /// `None` if the two setups agree in this aspect.
    pub fn compare(self, theirs: &Setup, book: &Setup, wrong_motion: Option<&str>) -> Option<Contrast> {
        let about = |part: usize, link: &str, (weight, text): Contrast| {
            (
                weight,
                format!(
                    "{} {} draw{link} {text}",
                    if weight == Weight::Rounding { "the" } else { "The" },
                    PART_NAMES[part]
                ),
            )
        };
        match self {
            Self::Drawn(part) => {
                let call = [
                    "glDrawArrays(GL_TRIANGLES, 0, 36)",
                    "glDrawElements(GL_TRIANGLES, numTorusIndices, GL_UNSIGNED_INT, 0)",
                ][part];
                (!theirs.parts[part].is_drawn).then(|| {
                    (Weight::Real, format!("The {} is never drawn.\nFix: call {call} in display().", PART_NAMES[part]))
                })
            }
            Self::Shaders(part) => compare_shaders(theirs, book, part).map(|found| about(part, "", found)),
            Self::Geometry(part) => theirs.parts[part].geometry.difference.clone().map(|found| about(part, "", found)),
            Self::Matrix(part, role) => matrices::compare(role, &theirs.parts[part], &book.parts[part], wrong_motion)
                .map(|found| about(part, "'s", found)),
            Self::Images => compare_images(theirs),
            Self::Sampling => compare_sampling(theirs, book),
            Self::Switches((names, effect)) => {
                let (said, fix) = compare_state(theirs, book, names)?;
                Some((Weight::Real, format!("{said} {effect}\nFix: call {fix} before drawing.")))
            }
            Self::Depth => compare_depth(theirs, book),
        }
    }
}

fn compare_shaders(theirs: &Setup, book: &Setup, part: usize) -> Option<Contrast> {
    let shading = &theirs.parts[part].shading;
    let fix = format!("glUseProgram({})", ["renderingProgramCubeMap", "renderingProgram"][part]);
    Some(match &shading.linked {
        _ if Rc::ptr_eq(shading, &book.parts[part].shading) => return None,
        Err(_) if shading.sources.is_empty() => (
            Weight::Real,
            format!("has no linked program in use.\nFix: call {fix} first, and check that createShaderProgram links."),
        ),
        Err(complaint) => (Weight::Real, format!("has shaders that do not compile or link:\n{complaint}")),
        Ok(_) => (Weight::Arithmetic, "has shaders that give another picture.".into()),
    })
}

fn compare_images(theirs: &Setup) -> Option<Contrast> {
    let compare = |part: usize| match &theirs.parts[part].images {
        Err(why) if theirs.parts.iter().all(|part| part.images.is_err()) => {
            Some((Weight::Real, format!("Both draws are black: {why}")))
        }
        Err(why) => Some((Weight::Real, format!("The {} draw is black: {why}", PART_NAMES[part]))),
        Ok(_) => theirs.parts[part].images_difference.clone(),
    };
    [SKY, TORUS].into_iter().filter_map(compare).min_by_key(|(weight, _)| *weight == Weight::Rounding)
}

fn compare_sampling(theirs: &Setup, book: &Setup) -> Option<Contrast> {
    theirs.parts.iter().zip(&book.parts).find_map(|(theirs, book)| {
        // Seamless filtering never wraps.
        let is_idle = |parameter: u32| theirs.state.is_on("GL_TEXTURE_CUBE_MAP_SEAMLESS") && matches!(parameter, gl::TEXTURE_WRAP_S | gl::TEXTURE_WRAP_T | gl::TEXTURE_WRAP_R);
        let faults = theirs.sampling.0.iter().filter(|(parameter, _)| !is_idle(**parameter)).filter_map(|(parameter, entry)| match book.sampling.0.get(parameter) {
            Some(right) => (right.numbers != entry.numbers).then(|| format!("{}, and should have {}", entry.call, right.call)),
            None => Some(format!("{}, which the book leaves alone", entry.call)),
        });
        let faults: Vec<String> = faults.collect();
        (!faults.is_empty()).then(|| (Weight::Real, format!("The cube map has {}.\nFix: set its filters with glTexParameteri, or let SOIL2 (SOIL_FLAG_MIPMAPS) do it.", faults.join("; "))))
    })
}

/// A sentence on each draw that differs in these, and the calls that the book's state comes from.
fn compare_state(theirs: &Setup, book: &Setup, names: &[&str]) -> Option<(String, String)> {
    let calls = |part: usize| {
        let (theirs, book) = (&theirs.parts[part].state.0, &book.parts[part].state.0);
        // The first name is a switch, and the rest do nothing while it is off.
        let names = if theirs[names[0]].numbers == [0.0] { &names[..1] } else { names };
        let differing = || names.iter().filter(|name| theirs[**name].numbers != book[**name].numbers);
        [theirs, book].map(|state| differing().map(|name| state[*name].call.as_str()).collect::<Vec<_>>().join(" and "))
    };
    let (sky, torus) = (calls(SKY), calls(TORUS));
    let found: Vec<(&str, [String; 2])> = if sky == torus {
        vec![("Both draws run", sky)]
    } else {
        vec![("The skybox draw runs", sky), ("The torus draw runs", torus)]
    };
    let found = found.into_iter().filter(|(_, [calls, _])| !calls.is_empty());
    let (said, fixes): (Vec<String>, Vec<String>) = found
        .map(|(who, [calls, right])| (format!("{who} with {calls} in effect, where the book has {right}."), right))
        .unzip();
    (!said.is_empty()).then(|| (said.join(" "), fixes.join(", then ")))
}

fn compare_depth(theirs: &Setup, book: &Setup) -> Option<Contrast> {
    let mut said = Vec::new();
    let second = &theirs.parts[if theirs.sky_is_last { SKY } else { TORUS }];
    if theirs.sky_is_last {
        said.push("The skybox is drawn after the torus.".to_owned());
    }
    if (second.cleared | theirs.cleared_at_end) & gl::COLOR_BUFFER_BIT != 0 {
        said.push("glClear(GL_COLOR_BUFFER_BIT) comes after a draw, and wipes it.".into());
    }
    said.extend(compare_state(theirs, book, DEPTH).map(|(sentence, _)| sentence));
    if theirs.parts[SKY].state.is_on("GL_DEPTH_TEST")
        && !theirs.sky_is_last
        && second.cleared & gl::DEPTH_BUFFER_BIT == 0
    {
        said.push("The skybox's depth is not cleared before the torus, and hides it.".into());
    }
    let fix = "Fix: clear first, draw the skybox with GL_DEPTH_TEST disabled, then enable it and draw the torus with glDepthFunc(GL_LEQUAL).";
    (!said.is_empty()).then(|| (Weight::Real, format!("{}\n{fix}", said.join(" "))))
}
