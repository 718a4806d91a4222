//! The one place where causes are worded. Code is set between backticks.

use gl::types::GLenum;
use nalgebra_glm::{Mat4, Vec3};
use serde::Serialize;

use super::{ArrayFlaw, Cause, DepthFlaw, FaceFlaw, Fault, MatrixFlaw, Meaning, TextureFlaw, ValuesFlaw};
use crate::assets::sky::{FACE_NAMES, TARGETS};
use crate::book::utils::TEXTURE_MAX_ANISOTROPY;
use crate::capture::frame::state::Switch;
use crate::capture::frame::{Array, Failure};
use crate::diagnose::motion::Motion;

const BLACK: &str = "so it is incomplete, and samples as black";

#[derive(Clone, Serialize)]
pub struct Finding {
    pub id: &'static str,
    pub message: String,
    pub fix: Option<String>,
    pub draws: Vec<String>,
    pub frame: u32,
    pub call: Option<String>,
    pub gl_error: Option<String>,
    pub edit: Option<Edit>,
}

#[derive(Clone, Serialize)]
pub struct Edit {
    pub before: String,
    pub after: String,
}

impl Finding {
    /// For the terminal, and the JSON's `causes`.
    pub fn text(&self) -> String {
        let indented = |code: Option<&String>| code.map(|code| format!("\n    {code}")).unwrap_or_default();
        let mut text = self.message.clone() + &indented(self.edit.as_ref().map(|edit| &edit.before));
        text.extend(self.call.iter().map(|call| format!("\nThe call: {call}")));
        text.extend(self.gl_error.iter().map(|error| format!("\nThe driver refused it: {error}")));
        text.extend(self.fix.iter().map(|fix| format!("\nFix: {fix}")));
        text + &indented(self.edit.as_ref().map(|edit| &edit.after))
    }
}

/// A message, and a fix that is empty where none is sure to be right.
type Words = (String, String);

fn words(message: impl Into<String>, fix: impl Into<String>) -> Words {
    (message.into(), fix.into())
}

impl Cause {
    /// `whose` is "the book's" or "the reference's".
    pub fn finding(&self, whose: &str) -> Finding {
        let (message, fix) = self.words(whose);
        let is_late = self.frame > 2 && !matches!(self.fault, Fault::Motion { .. } | Fault::Symptom(_));
        let (call, gl_error) = self.call.clone().unzip();
        Finding {
            id: self.fault.id(),
            message: if is_late { format!("In frame {}: {message}", self.frame) } else { message },
            fix: Some(fix).filter(|fix| !fix.is_empty()),
            draws: self.draws.clone(),
            frame: self.frame,
            call,
            gl_error: gl_error.flatten(),
            edit: match &self.fault {
                Fault::ShaderLine { before, after, .. } => Some(Edit { before: before.clone(), after: after.clone() }),
                _ => None,
            },
        }
    }

    fn words(&self, whose: &str) -> Words {
        let draws = self.draws.join(" and the ");
        let the_draw = format!("The {draws} {}", if self.draws.len() > 1 { "draws" } else { "draw" });
        let is = if self.draws.len() > 1 { "are" } else { "is" };
        match &self.fault {
            Fault::Motion { motion, expected_step, all_else_matches } => {
                let (mut message, fix) = motion_words(motion, *expected_step, &draws, whose);
                message += match all_else_matches {
                    Some(true) => " Apart from the rotation, the images match.",
                    Some(false) => " Apart from the rotation, the images still differ.",
                    None => "",
                };
                (message, fix)
            }
            Fault::Stopped(text) | Fault::Symptom(text) => {
                text.split_once("\nFix: ").map_or(words(text, ""), |(a, b)| words(a, b))
            }
            Fault::Samples { actual, expected } => words(
                format!("It is drawn with {actual} samples a pixel, and {whose} with {expected}, so edges differ."),
                if *expected > 1 {
                    format!("ask for {expected} samples.")
                } else {
                    "leave out `glfwWindowHint(GLFW_SAMPLES, ...)`, or call `glDisable(GL_MULTISAMPLE)`.".into()
                },
            ),
            Fault::InACorner { scene, area } => words(
                format!(
                    "The scene fills only a {}x{} corner of a black area of about {}x{}: the viewport is smaller than \
                        the framebuffer, which on a HiDPI screen is larger than the window.",
                    scene.0, scene.1, area.0, area.1
                ),
                "give `glViewport` the size from `glfwGetFramebufferSize`, and use `glfwSetFramebufferSizeCallback`.",
            ),
            Fault::WindowSize { actual, expected } => words(
                format!("The window is {}x{}, and {whose} is {}x{}.", actual.0, actual.1, expected.0, expected.1),
                "give `glfwCreateWindow` that size.",
            ),
            Fault::NotShown => words(
                "The scene is drawn into a framebuffer object, and nothing copies that to the window.",
                "bind framebuffer 0 before drawing, or copy the picture with `glBlitFramebuffer`.",
            ),
            Fault::AfterScene => words("The step from the framebuffer object to the window changes the picture.", ""),
            Fault::Missing => words(format!("The {draws} {is} never drawn."), "make its draw call in every frame."),
            Fault::Extra { vertices } => {
                words(format!("A draw of {vertices} vertices shows, and {whose} has none like it."), "")
            }
            Fault::NoVertexArray => words(
                format!("{the_draw} {is} made with no vertex array object bound, so a core context draws nothing."),
                "bind one with `glBindVertexArray` before setting attributes up, and for drawing.",
            ),
            Fault::Refused => words(format!("{the_draw} {is} refused by GL, so nothing of it appears."), ""),
            Fault::Unbuilt(Failure::NoProgram) => {
                words(format!("{the_draw} {is} made with no program in use."), "call `glUseProgram` before it.")
            }
            Fault::Unbuilt(Failure::Empty) => words(
                format!(
                    "The shader sources of the {draws} are empty, as when the files are not found from the working \
                        folder."
                ),
                "check each shader's file name, and run the program in the folder that has them.",
            ),
            Fault::Unbuilt(Failure::Compile { stage, log }) => {
                words(format!("The {draws}'s {} shader does not compile:{}", stage.name(), first_lines(log)), "")
            }
            Fault::Unbuilt(Failure::Link { log }) => {
                words(format!("The {draws}'s shaders do not link:{}", first_lines(log)), "")
            }
            Fault::WrongProgram { of } => words(
                format!("The {draws} is drawn with the {of}'s shaders."),
                "call `glUseProgram` with its own program first, and check the files that the program was made from.",
            ),
            Fault::ShaderLine { stage, line, .. } => words(
                format!("The {draws}'s {} shader is wrong at line {line}:", stage.name()),
                format!("with this line it draws {whose} picture, from other viewpoints too:"),
            ),
            Fault::Shaders { stage } => {
                let which = stage.map_or("shaders draw".into(), |stage| format!("{} shader draws", stage.name()));
                words(
                    format!(
                        "Given {whose} own data, the {draws}'s {which} another picture. No single edit was found that \
                            mends it."
                    ),
                    "",
                )
            }
            Fault::Unset { names, is_in_block } => {
                let (names, is) = (code_list(names), if names.len() > 1 { "are" } else { "is" });
                let fix = match &self.call {
                    _ if *is_in_block => "fill its uniform buffer, and bind that to the block's binding point.",
                    Some((call, None)) if call.ends_with("-1") => {
                        "ask the right program, with the name that the shader has."
                    }
                    _ => "send it after `glUseProgram`, with the `glUniform` call for its type.",
                };
                words(format!("In the {draws} draw, {names} {is} never set, and {is} all zeros."), fix)
            }
            Fault::Matrix { names, meaning, flaw } => {
                let (what, fix) = matrix_words(*meaning, flaw, self.call.is_some());
                let each = if names.len() > 1 { "each of " } else { "" };
                words(
                    format!("In the {draws} {}, {each}{} {what}", &the_draw[draws.len() + 5..], code_list(names)),
                    fix,
                )
            }
            Fault::Uniform { name, actual, expected } => words(
                format!("In the {draws} draw, `{name}` is {}, and {whose} is {}.", numbers(actual), numbers(expected)),
                "",
            ),
            Fault::Mode { expected } => words(
                format!("{the_draw} makes the wrong kind of primitive."),
                format!("use `{}`.", constant(*expected)),
            ),
            Fault::Count { actual, expected } => words(
                format!("{the_draw} has a count of {actual}, and should have {expected}."),
                "the count is of indices, or of vertices where there are none: not of triangles, floats or bytes.",
            ),
            Fault::IndexType { read, held } => words(
                format!("{the_draw} reads its indices as {} bits each, and they are {}.", read * 8, held * 8),
                format!("use `{}`.", if *held == 4 { "GL_UNSIGNED_INT" } else { "GL_UNSIGNED_SHORT" }),
            ),
            Fault::TooFewIndices { asked, held } => words(
                format!("{the_draw} asks for {asked} indices, and its element buffer holds {held}."),
                "bind the indices to `GL_ELEMENT_ARRAY_BUFFER`, and give their size in bytes.",
            ),
            Fault::Array { array, flaw } => {
                let (what, fix) = array_words(array, flaw);
                words(format!("{the_draw} reads `{}` from attribute {}{what}", array.name, array.location), fix)
            }
            Fault::Values { attribute, array, flaw } => {
                let what = match flaw {
                    ValuesFlaw::ArePositions => "they are the positions".into(),
                    ValuesFlaw::AreNegated => "they point the other way".into(),
                    ValuesFlaw::At { position, actual, expected } => {
                        format!(
                            "at {} it reads {}, and {whose} has {}",
                            vector(position),
                            vector(actual),
                            vector(expected)
                        )
                    }
                };
                words(
                    format!("{the_draw} has the wrong {} values in `{}`: {what}.", attribute.noun(), array.name),
                    "check what its buffer is filled with, that it is the one bound, and the stride and offset.",
                )
            }
            Fault::Winding => words(
                format!(
                    "The {draws}'s triangles are wound the other way from {whose}, so culling removes the side that \
                        should show."
                ),
                "swap two corners of each triangle, or change `glFrontFace` to suit.",
            ),
            Fault::TorusShape { actual, expected } => {
                let [actual, expected] =
                    [actual, expected].map(|(inner, outer, prec)| format!("`Torus({inner:.2}, {outer:.2}, {prec})`"));
                words(format!("{the_draw} has the vertices of {actual}, and {whose} has those of {expected}."), "")
            }
            Fault::Triangles { actual, expected } => words(
                format!("{the_draw} makes another shape: its {actual} triangles are not {whose} {expected}."),
                "check the positions and the indices, which buffer is bound, and the stride and offset.",
            ),
            Fault::Texture { is_cube, flaw } => {
                texture_words(*is_cube, flaw, whose, self.call.as_ref().is_some_and(|call| call.1.is_some()))
            }
            Fault::FaceFiles(flaws) => words(
                format!(
                    "The files in `cubeMap` do not meet at their edges as they are named: {}.",
                    faces(flaws, &FACE_NAMES)
                ),
                "rename or turn those files.",
            ),
            Fault::Switch { switch, expected } => {
                let effect = match switch {
                    Switch::Viewport => "a viewport that is not the whole window",
                    Switch::Scissor => "a scissor test that cuts off part of the picture",
                    Switch::FrontFace | Switch::Culling => "the wrong side of each triangle culled",
                    Switch::PolygonMode => "another polygon mode",
                    Switch::Blend => "other blending",
                    Switch::LogicOp => "a logic operation on its colours",
                    Switch::ColourMask => "other channels masked",
                    Switch::Seamless => "the wrong filtering across the cube map's edges",
                    Switch::Srgb => "another `GL_FRAMEBUFFER_SRGB`, which brightens by a gamma",
                    Switch::Discard => "`GL_RASTERIZER_DISCARD`, so nothing is drawn",
                };
                words(format!("{the_draw} {is} made with {effect}."), format!("call `{expected}` before drawing."))
            }
            Fault::Depth(flaw) => depth_words(*flaw, &draws),
            Fault::NotFound { unfollowed } if unfollowed.is_empty() => {
                words("No cause was found for this difference.", "")
            }
            Fault::NotFound { unfollowed } => words(
                format!("No cause was found. The program uses what envmap cannot follow: {}.", unfollowed.join(", ")),
                "",
            ),
        }
    }
}

fn motion_words(motion: &Motion, expected_step: Option<f32>, subject: &str, whose: &str) -> Words {
    let expected = expected_step
        .map_or(format!("{whose} turns forward by the clock"), |step| format!("{whose} adds {} a frame", number(step)));
    let step = number(expected_step.unwrap_or(0.01));
    let mut fix = format!("add {step} radians to the angle once a frame, and make the model matrix afresh from it.");
    let what = match *motion {
        Motion::Still => "does not turn".into(),
        Motion::Steady { step } => format!("turns by {step:.5} radians a frame"),
        Motion::Shifted { by } => {
            fix = "start the angle at 0, and add to it before making the model matrix.".into();
            format!("turns at the right speed, but {by:+.4} radians out of step")
        }
        Motion::Uneven { shortest, longest } => {
            format!(
                "turns by uneven steps of {shortest:.5} to {longest:.5} radians, as when it turns by the clock or by \
                    chance"
            )
        }
        Motion::Accelerating => "turns faster and faster".into(),
        Motion::Erratic => "jumps back and forth from frame to frame".into(),
        Motion::Stops { frame } => format!("turns rightly until frame {frame}, and then stops"),
        Motion::Departs { frame, step } => {
            format!("turns rightly until frame {frame}, where its angle changes by {step:+.4}")
        }
    };
    words(format!("The {subject} {what}; {expected}."), if expected_step.is_some() { fix } else { String::new() })
}

fn matrix_words(meaning: Meaning, flaw: &MatrixFlaw, was_asked_to_transpose: bool) -> Words {
    let send = format!("send {}.", formula(meaning));
    match flaw {
        MatrixFlaw::NotFinite => words(
            "holds NaN or infinity.",
            "look for a division by zero, a zero axis, or the inverse of a matrix that has none.",
        ),
        MatrixFlaw::Zero => {
            words("is sent as all zeros.", "work it out before sending it, starting from `glm::mat4(1.0f)`.")
        }
        MatrixFlaw::Transposed if was_asked_to_transpose => words("is transposed.", "pass `GL_FALSE` for `transpose`."),
        MatrixFlaw::Transposed => words("is transposed.", "lay it out column by column."),
        MatrixFlaw::Holds(other) => {
            words(format!("holds {}, and should hold {}.", formula(*other), formula(meaning)), send)
        }
        MatrixFlaw::Normal { relation, of } => words(
            format!("{relation} `{of}`, and should be its inverse transpose."),
            format!("send `transpose(inverse(...))` of the matrix that goes to `{of}`."),
        ),
        MatrixFlaw::Projection { arguments, degrees } => {
            let wrong: Vec<String> = arguments
                .iter()
                .map(|(name, actual, expected)| {
                    format!("{name} of {}, and should have {}", number(*actual), number(*expected))
                })
                .collect();
            let fix = match degrees {
                Some(degrees) => format!("{degrees} was passed in degrees, where `glm::perspective` takes radians."),
                None if arguments[0].0.contains("aspect") => {
                    "divide the framebuffer's width by its height, as floats, and again after a resize.".into()
                }
                None => "change that argument of `glm::perspective`.".into(),
            };
            words(format!("has {}.", wrong.join("; ")), fix)
        }
        MatrixFlaw::Order(factors) => words(
            format!("is `{factors}`, which is the wrong order."),
            format!("{send} The factor on the right acts first."),
        ),
        MatrixFlaw::Placement { position, scale, turn } => {
            let about = |turn: &Vec3| match turn.try_normalize(1e-7) {
                Some(axis) => format!("{} radians about the axis {}", number(turn.norm()), vector(&axis)),
                None => "nothing".into(),
            };
            let wrong = [
                position.map(|[actual, expected]| {
                    format!("puts the origin at {}, and should put it at {}", vector(&actual), vector(&expected))
                }),
                scale.map(|[actual, expected]| {
                    format!("scales by {}, and should scale by {}", vector(&actual), vector(&expected))
                }),
                turn.map(|[actual, expected]| {
                    format!("turns by {}, and should turn by {}", about(&actual), about(&expected))
                }),
            ];
            let fix = if position.is_some() {
                "check where the camera and the object are put. The view moves by minus the camera's position."
            } else {
                ""
            };
            words(wrong.into_iter().flatten().collect::<Vec<_>>().join("; it ") + ".", fix)
        }
        MatrixFlaw::Other(pair) if meaning == Meaning::Eye => {
            let [actual, expected] = pair.map(|matrix| vector(&matrix.column(3).xyz()));
            words(format!("is {actual}, and should be {expected}."), send)
        }
        MatrixFlaw::Other(pair) => words(format!("is {}, and should be {}.", matrix(&pair[0]), matrix(&pair[1])), send),
    }
}

fn formula(meaning: Meaning) -> &'static str {
    match meaning {
        Meaning::Projection => "the projection matrix",
        Meaning::View => "the view matrix",
        Meaning::ViewRotation => "the view without its translation, `mat4(mat3(view))`",
        Meaning::Model => "the model matrix",
        Meaning::ModelView => "the model-view, `vMat * mMat`",
        Meaning::ViewProjection => "`pMat * vMat`",
        Meaning::SkyProjection => "`pMat * mat4(mat3(vMat))`",
        Meaning::Whole => "`pMat * vMat * mMat`",
        Meaning::Normal => "the inverse transpose of the model-view",
        Meaning::WorldNormal => "the inverse transpose of the model matrix",
        Meaning::InverseView => "the inverse of the view",
        Meaning::InverseProjection => "the inverse of the projection",
        Meaning::InverseViewProjection => "the inverse of `pMat * vMat`",
        Meaning::InverseSkyProjection => "the inverse of `pMat * mat4(mat3(vMat))`",
        Meaning::Eye => "the camera's position",
    }
}

fn array_words(
    &Array { size, gl_type, stride, offset, location, buffer_bytes, .. }: &Array,
    flaw: &ArrayFlaw,
) -> Words {
    match *flaw {
        ArrayFlaw::Disabled => words(
            ", which is not enabled, so it is zero.",
            format!(
                "enable array {location}, and use that number where its buffer is set up and in the shader's `layout`."
            ),
        ),
        ArrayFlaw::NoBuffer => words(", which has no buffer.", "bind its buffer before setting the attribute up."),
        ArrayFlaw::Format { components } => words(
            format!(
                " as {size} {} a vertex.",
                if gl_type == gl::FLOAT { "floats" } else { "values that are not floats" }
            ),
            format!("give a size of {components}, and `GL_FLOAT`."),
        ),
        ArrayFlaw::Stride { components } => words(
            format!(
                " with a stride of {stride}. A stride counts bytes, and {components} floats take {}.",
                components * 4
            ),
            format!(
                "give {}.",
                if stride >= components {
                    format!("`{stride} * sizeof(float)`")
                } else {
                    "the bytes from one vertex to the next".into()
                }
            ),
        ),
        ArrayFlaw::Offset => words(
            format!(" at an offset of {offset}. An offset counts bytes."),
            format!("give `{offset} * sizeof(float)`."),
        ),
        ArrayFlaw::TooShort { needed } => words(
            format!(" up to byte {needed}, with a stride of {stride}, and its buffer holds {buffer_bytes} bytes."),
            "bind the right buffer, give its size in bytes, and check the stride.",
        ),
    }
}

fn texture_words(is_cube: bool, flaw: &TextureFlaw, whose: &str, was_refused: bool) -> Words {
    let (noun, target) = if is_cube { ("cube map", "GL_TEXTURE_CUBE_MAP") } else { ("2D texture", "GL_TEXTURE_2D") };
    match flaw {
        TextureFlaw::Unbound { sampler, unit, bound_to: Some(other) } => words(
            format!(
                "The {noun} is bound to unit {other}, and its sampler `{sampler}` reads unit {unit}, so it samples as \
                    black."
            ),
            format!("bind it to unit {unit}, or set the sampler to {other}."),
        ),
        TextureFlaw::Unbound { sampler, unit, bound_to: None } => words(
            format!(
                "The sampler `{sampler}` reads unit {unit}, where there is no loaded {noun}, so it samples as black."
            ),
            format!("check that the loader returned a texture and not 0, and bind that to `{target}` on unit {unit}."),
        ),
        TextureFlaw::Empty => words(
            format!("The {noun} was given no image, {BLACK}."),
            "check that its files are found, and uploaded while it is bound.",
        ),
        TextureFlaw::MissingFaces(faces) => {
            let names: Vec<String> =
                faces.iter().map(|&face| format!("{} ({})", TARGETS[face], FACE_NAMES[face])).collect();
            words(
                format!("The cube map has no {} face, {BLACK}.", names.join(", ")),
                "load each of the six faces to its own target.",
            )
        }
        TextureFlaw::UnequalFaces { face, size: (width, height), others } => {
            let against = others
                .map_or("which is not square".into(), |(width, height)| format!("and the others are {width}x{height}"));
            words(
                format!(
                    "The cube map's {} face ({}) is {width}x{height}, {against}, {BLACK}.",
                    TARGETS[*face], FACE_NAMES[*face]
                ),
                "make all six faces square, and of one size.",
            )
        }
        TextureFlaw::NoMipmaps { filter } => words(
            format!("The {noun} has no mipmaps, and its filter `{}` needs them, {BLACK}.", constant(*filter)),
            format!(
                "{}call `glGenerateMipmap({target})` once all its images are loaded.",
                if was_refused { "in place of that, " } else { "" }
            ),
        ),
        TextureFlaw::StaleMipmaps => words(
            format!("The {noun}'s mipmaps are not made from its images."),
            "generate them after the last image is loaded.",
        ),
        TextureFlaw::FourChannelsAsThree => words(
            format!("The {noun}'s data has four channels, and is uploaded as `GL_RGB`, so its texels are scrambled."),
            "pass `GL_RGBA` as the format, or ask the image loader for 3 channels.",
        ),
        TextureFlaw::Alignment { width } => words(
            format!(
                "The {noun}'s rows are {width} RGB texels, which is {} bytes. `GL_UNPACK_ALIGNMENT` has GL expect \
                    padded rows, so each starts further off.",
                width * 3
            ),
            "call `glPixelStorei(GL_UNPACK_ALIGNMENT, 1)` before uploading.",
        ),
        TextureFlaw::TwinFaces(a, b) => words(
            format!(
                "The cube map's {} and {} faces hold the same image, and it does not meet its neighbours.",
                FACE_NAMES[*a], FACE_NAMES[*b]
            ),
            "load each of xp, xn, yp, yn, zp, zn once.",
        ),
        TextureFlaw::Images(flaws)
            if flaws.iter().all(|flaw| flaw.holds.is_none()) && flaws.len() == if is_cube { 6 } else { 1 } =>
        {
            words(
                format!("The {noun} holds other images than {whose}."),
                "check that both load the same files, with the right format for their channels.",
            )
        }
        TextureFlaw::Images(flaws) if !is_cube => {
            words(format!("The 2D texture holds {whose} image{}.", flaws[0].holds.map_or("", |(_, change)| change)), "")
        }
        TextureFlaw::Images(flaws) => words(
            format!("The cube map's faces are swapped or changed: {}.", faces(flaws, &TARGETS)),
            "load xp, xn, yp, yn, zp, zn to +X, -X, +Y, -Y, +Z, -Z, as RGB and not flipped.",
        ),
        TextureFlaw::Srgb { is_on } => words(
            format!(
                "The {noun} is {}stored as sRGB, which darkens it by a gamma, unlike {whose}.",
                if *is_on { "" } else { "not " }
            ),
            format!("give `{}` as its internal format.", if *is_on { "GL_RGB8" } else { "GL_SRGB8" }),
        ),
        TextureFlaw::Parameter { name, actual, expected, needs_mipmaps } => {
            let [actual, expected] = [actual, expected]
                .map(|&value| if value.abs() > 1000.0 { constant(value as GLenum) } else { number(value) });
            let mipmaps =
                if *needs_mipmaps { format!(", and call `glGenerateMipmap({target})`") } else { String::new() };
            words(
                format!("The {noun}'s `{}` is `{actual}`, and {whose} is `{expected}`.", constant(*name)),
                format!("set it to `{expected}`{mipmaps}."),
            )
        }
    }
}

fn faces(flaws: &[FaceFlaw], places: &[&str; 6]) -> String {
    let describe = |&FaceFlaw { face, holds }: &FaceFlaw| match holds {
        None => format!("{} is not this sky's {}", places[face], FACE_NAMES[face]),
        Some((source, change)) if source == face => format!("{} holds {}{change}", places[face], FACE_NAMES[face]),
        Some((source, change)) => {
            format!("{} holds {}{change}, and should hold {}", places[face], FACE_NAMES[source], FACE_NAMES[face])
        }
    };
    flaws.iter().map(describe).collect::<Vec<_>>().join("; ")
}

fn depth_words(flaw: DepthFlaw, subject: &str) -> Words {
    match flaw {
        DepthFlaw::FarPlane => words(
            format!(
                "The {subject} lies at the far plane, at depth 1. `GL_LESS` rejects it there, since the buffer is \
                    cleared to 1."
            ),
            "call `glDepthFunc(GL_LEQUAL)` before drawing it, and keep the shader as it is, with its `xyww` or the \
                like.",
        ),
        DepthFlaw::Function { expected } => words(
            format!("The {subject} draw has the wrong depth function."),
            format!("call `glDepthFunc({})`.", constant(expected)),
        ),
        DepthFlaw::Masked => words(
            format!(
                "`glDepthMask(GL_FALSE)` is still in effect when the {subject} is drawn or the depth buffer cleared, \
                    so neither writes depth."
            ),
            "call `glDepthMask(GL_TRUE)` as soon as the draw that needed it is done.",
        ),
        DepthFlaw::Untested => words(
            format!("The {subject} is drawn without the depth test, so what is drawn later covers what is nearer."),
            "call `glEnable(GL_DEPTH_TEST)` before it.",
        ),
        DepthFlaw::NoBuffer => words(
            "The framebuffer object has no depth buffer, so nothing is depth-tested.",
            "attach one at `GL_DEPTH_ATTACHMENT`.",
        ),
        DepthFlaw::NotCleared => words(
            "The depth buffer is not cleared, so earlier frames hide this one.",
            "call `glClear(GL_DEPTH_BUFFER_BIT)` at the start of each frame.",
        ),
        DepthFlaw::ClearValue => {
            words("The depth buffer is cleared to a depth that hides the scene.", "call `glClearDepth(1.0)`.")
        }
        DepthFlaw::Range => words(format!("The {subject} draw has another depth range."), "call `glDepthRange(0, 1)`."),
        DepthFlaw::BackdropHides => words(
            format!("The {subject} is a small cube, and leaves its depth, which hides what is drawn after it."),
            "draw it with `GL_DEPTH_TEST` disabled, and enable that again afterwards.",
        ),
        DepthFlaw::BackdropLast => words(
            format!("The {subject} is drawn after the rest, and covers it."),
            "draw it first, with `GL_DEPTH_TEST` disabled. Or keep it last, with `gl_Position` set to `.xyww` and \
                `GL_LEQUAL`.",
        ),
        DepthFlaw::Wiped => words(
            "The colour buffer is cleared after a draw, which wipes it.",
            "clear it once, at the start of the frame.",
        ),
    }
}

fn first_lines(log: &str) -> String {
    log.lines().filter(|line| !line.trim().is_empty()).take(3).map(|line| format!("\n    {}", line.trim())).collect()
}

fn code_list(names: &[String]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" and ")
}

fn number(number: f32) -> String {
    let rounded = if number.abs() < 100.0 { (number * 1e4).round() / 1e4 } else { number.round() };
    // Adding zero turns a rounded -0 into 0.
    (rounded + 0.0).to_string()
}

fn numbers(values: &[f64]) -> String {
    let list = values.iter().map(|&value| number(value as f32)).collect::<Vec<_>>().join(", ");
    if values.len() == 1 { list } else { format!("({list})") }
}

fn vector(vector: &Vec3) -> String {
    numbers(vector.cast().as_slice())
}

fn matrix(matrix: &Mat4) -> String {
    let rows: Vec<String> = matrix.row_iter().map(|row| numbers(row.transpose().cast().as_slice())).collect();
    format!("the rows {}", rows.join(" "))
}

/// The name of a GL constant that a cause may mention.
pub fn constant(value: GLenum) -> String {
    macro_rules! named {
        ($($name:ident)*) => { [$((gl::$name, stringify!($name)),)* (TEXTURE_MAX_ANISOTROPY, "TEXTURE_MAX_ANISOTROPY")] };
    }
    let names = named!(POINTS LINES TRIANGLES LESS LEQUAL GREATER GEQUAL ALWAYS CW CCW FRONT BACK
        FILL LINE POINT NEAREST LINEAR NEAREST_MIPMAP_NEAREST LINEAR_MIPMAP_NEAREST NEAREST_MIPMAP_LINEAR
        LINEAR_MIPMAP_LINEAR REPEAT MIRRORED_REPEAT CLAMP_TO_EDGE CLAMP_TO_BORDER RED GREEN BLUE TEXTURE_MIN_FILTER
        TEXTURE_MAG_FILTER TEXTURE_WRAP_S TEXTURE_WRAP_T TEXTURE_WRAP_R TEXTURE_LOD_BIAS TEXTURE_MIN_LOD TEXTURE_MAX_LOD
        TEXTURE_BASE_LEVEL TEXTURE_MAX_LEVEL TEXTURE_SWIZZLE_R TEXTURE_SWIZZLE_G TEXTURE_SWIZZLE_B);
    names.iter().find(|(known, _)| *known == value).map_or(format!("{value:#06x}"), |(_, name)| format!("GL_{name}"))
}
