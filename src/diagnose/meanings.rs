//! What each matrix uniform is for, in terms of the three that every scene has.

use std::rc::Rc;

use nalgebra_glm::{self as glm, Mat4, Vec3};

use crate::replay::state::DrawState;
use crate::replay::state::uniforms::Uniform;

use Meaning::*;

/// What a matrix or a vector is for. Each is made only from those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Meaning {
    Projection,
    View,
    /// The view without its translation.
    ViewRotation,
    Model,
    ModelView,
    ViewProjection,
    SkyProjection,
    Whole,
    Normal,
    WorldNormal,
    InverseView,
    InverseProjection,
    InverseViewProjection,
    InverseSkyProjection,
    Eye,
}

/// `frame * 0.01` in place of the running sum stays within this for a thousand frames.
const TOLERANCE: f32 = 2e-4;

const INVERSES: &[Meaning] =
    &[InverseView, InverseProjection, InverseViewProjection, InverseSkyProjection, Normal, WorldNormal];
pub const MATRICES: &[Meaning] = &[
    Projection,
    ModelView,
    View,
    Model,
    Normal,
    WorldNormal,
    Whole,
    ViewRotation,
    ViewProjection,
    SkyProjection,
    InverseView,
    InverseProjection,
    InverseViewProjection,
    InverseSkyProjection,
];

pub fn is_near(a: &Mat4, b: &Mat4) -> bool {
    a.iter().zip(b).all(|(a, b)| (a - b).abs() <= TOLERANCE * b.abs().max(1.0))
}

pub fn is_affine(matrix: &Mat4) -> bool {
    (matrix.row(3) - Mat4::identity().row(3)).amax() <= TOLERANCE
}

pub fn is_perspective(m: &Mat4) -> bool {
    let zeros = [m.m12, m.m13, m.m14, m.m21, m.m23, m.m24, m.m31, m.m32, m.m41, m.m42, m.m43 + 1.0, m.m44];
    zeros.iter().all(|zero| zero.abs() <= TOLERANCE)
}

/// What `glm::perspective` was given: the field of view in degrees, the aspect ratio, and the near and far planes.
pub fn perspective_arguments(m: &Mat4) -> [f32; 4] {
    let [near, far] = [-1.0, 1.0].map(|side| (f64::from(m.m34) / (f64::from(m.m33) + side)) as f32);
    [2.0 * (1.0 / m.m22).atan().to_degrees(), m.m22 / m.m11, near, far]
}

/// The whole number of degrees that gives this 1 / tan(fovy / 2) when it is taken for radians.
pub fn degrees_taken_for_radians(focal_length: f32) -> Option<u8> {
    let fits = |degrees: &u8| ((f64::from(*degrees) / 2.0).tan().abs() * f64::from(focal_length) - 1.0).abs() < 2e-6;
    (10..=150).find(fits)
}

pub fn inverse_transpose(matrix: &Mat4) -> Mat4 {
    glm::inverse(matrix).transpose()
}

/// To within what is lost in inverting a matrix.
pub fn is_roughly(a: &Uniform, b: &Uniform) -> bool {
    a.numbers.iter().zip(&b.numbers).all(|(a, b)| (a - b).abs() <= 2e-3 * b.abs().max(1.0))
}

pub fn is_normal_matrix(uniform: &Uniform) -> bool {
    candidates(uniform).first() == Some(&Normal)
}

/// Whether a normal matrix is rightly made from `source`, be that right or wrong.
pub fn is_normal_matrix_of(normal: &Uniform, source: &Mat4) -> bool {
    match source.try_inverse() {
        Some(inverse) => is_roughly(normal, &normal.holding(&inverse.transpose())),
        None => normal.numbers.iter().any(|number| !number.is_finite()),
    }
}

/// How a wrong normal matrix stands to its `source`, if it is one of the usual slips.
pub fn relation(normal: &Uniform, source: &Mat4) -> Option<&'static str> {
    let relations = [
        (*source, "equals"),
        (glm::inverse(source), "is only the inverse of"),
        (source.transpose(), "is only the transpose of"),
    ];
    relations.into_iter().find(|(matrix, _)| is_roughly(normal, &normal.holding(matrix))).map(|found| found.1)
}

/// False if a matrix is of another kind than its name says, such as a perspective in `mv_matrix`.
pub fn fits_its_name(uniform: &Uniform) -> bool {
    let Some(value) = uniform.matrix().filter(|_| uniform.gl_type == gl::FLOAT_MAT4) else { return true };
    match candidates(uniform) {
        [Projection] => is_perspective(&value) || (is_affine(&value) && value.m33 < 0.0 && value.m23 == 0.0),
        [ModelView | View | Model, ..] => is_affine(&value),
        [Normal, ..] => !is_perspective(&value) && value.column(3).xyz().amax() <= TOLERANCE,
        _ => true,
    }
}

/// What a uniform may be for. A name that tells is believed: otherwise swapping two right values could
/// fix a shader that multiplies them the wrong way round, and the blame would fall on them.
pub fn candidates(uniform: &Uniform) -> &'static [Meaning] {
    let name = uniform.name.rsplit('.').next().unwrap_or_default().to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let letters = name.replace("matrix", "").replace("mat", "").replace('_', "");
    let is = |words: &[&str]| words.contains(&letters.as_str()) || words.contains(&letters.trim_start_matches('u'));
    let (model, view) = (says(&["model", "world", "object"]), says(&["view", "camera"]));
    let projection = says(&["proj", "persp", "clip"]);
    match uniform.gl_type {
        gl::FLOAT_VEC3 | gl::FLOAT_VEC4 if says(&["cam", "eye", "view"]) && !says(&["light"]) => &[Eye],
        gl::FLOAT_MAT3 | gl::FLOAT_MAT4 => {
            // A light has a camera of its own.
            if says(&["light", "shadow", "sun", "depth"]) {
                &[]
            } else if says(&["norm", "invtr"]) || is(&["n"]) {
                &[Normal, WorldNormal]
            } else if says(&["inv"]) {
                INVERSES
            } else if says(&["mvp", "pvm", "wvp"]) || (model && projection) {
                &[Whole, SkyProjection, ViewProjection]
            } else if (view && projection) || is(&["vp", "pv"]) {
                &[ViewProjection, SkyProjection, Projection]
            } else if says(&["mv"]) || (model && view) {
                &[ModelView, ViewRotation, View, Model]
            } else if projection || is(&["p"]) {
                &[Projection]
            } else if view || is(&["v"]) {
                &[View, ViewRotation]
            } else if model || is(&["m"]) {
                &[Model, Eye]
            } else {
                MATRICES
            }
        }
        _ => &[],
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Basis {
    pub projection: Mat4,
    pub view: Mat4,
    pub model: Mat4,
    /// True if the reference has only their product, so that the view and the model may be others.
    pub is_guessed: bool,
}

/// The first matrix of a draw that is for this, by its name, and whose value fits.
fn find(draw: &DrawState, meaning: Meaning, fits: fn(&Mat4) -> bool) -> Option<Mat4> {
    let may_be = |uniform: &&Uniform| uniform.is_matrix() && candidates(uniform).first() == Some(&meaning);
    draw.uniforms.iter().filter(may_be).filter_map(Uniform::matrix).find(fits)
}

fn moves(matrix: &Mat4) -> bool {
    is_affine(matrix) && matrix.column(3).xyz() != Vec3::zeros()
}

/// The view of a reference that has only model-views, from a program that keeps its model matrices apart. One wrong
/// model matrix is outvoted by the other pairs of draws.
pub fn view_by_vote(pairs: &[(&DrawState, &DrawState)]) -> Option<Mat4> {
    let solve = |(own, expected): &(&DrawState, &DrawState)| {
        Some(find(expected, ModelView, is_affine)? * find(own, Model, is_affine)?.try_inverse()?)
    };
    let views: Vec<Mat4> = pairs.iter().filter_map(solve).take(50).collect();
    let votes = |view: &&Mat4| views.iter().filter(|other| is_near(other, view)).count();
    views.iter().max_by_key(votes).filter(|view| votes(view) > 1).copied()
}

impl Basis {
    /// For one of the reference's `draws`, whose uniforms are right. `view` serves if none of them has one.
    pub fn of(draws: &[Rc<DrawState>], draw: &DrawState, view: Option<Mat4>) -> Self {
        let in_any = |meaning: Meaning, fits: fn(&Mat4) -> bool| {
            [draw].into_iter().chain(draws.iter().map(Rc::as_ref)).find_map(|draw| find(draw, meaning, fits))
        };
        // Names that tell nothing list `Projection` first, so their values decide.
        let projection = in_any(Projection, is_perspective).unwrap_or_else(Mat4::identity);
        let placed = find(draw, ModelView, is_affine)
            .or_else(|| find(draw, Whole, |_| true).map(|whole| glm::inverse(&projection) * whole).filter(is_affine))
            .or_else(|| find(draw, Projection, moves));
        let known_view = in_any(View, moves).or(view);
        let view = known_view.or_else(|| placed.map(|placed| glm::translation(&placed.column(3).xyz())));
        let view = view.unwrap_or_else(Mat4::identity);
        let model = find(draw, Model, is_affine).or(placed.map(|placed| glm::inverse(&view) * placed));
        Self { projection, view, model: model.unwrap_or_else(Mat4::identity), is_guessed: known_view.is_none() }
    }

    pub fn value(&self, meaning: Meaning) -> Mat4 {
        let Self { projection, view, model, .. } = self;
        match meaning {
            Projection => *projection,
            View => *view,
            ViewRotation => glm::mat3_to_mat4(&glm::mat4_to_mat3(view)),
            Model => *model,
            ModelView => view * model,
            ViewProjection => projection * view,
            SkyProjection => projection * self.value(ViewRotation),
            Whole => projection * (view * model),
            Normal => inverse_transpose(&(view * model)),
            WorldNormal => inverse_transpose(model),
            InverseView => glm::inverse(view),
            InverseProjection => glm::inverse(projection),
            InverseViewProjection => glm::inverse(&self.value(ViewProjection)),
            InverseSkyProjection => glm::inverse(&self.value(SkyProjection)),
            Eye => glm::translation(&glm::inverse(view).column(3).xyz()),
        }
    }

    pub fn fits(&self, uniform: &Uniform, meaning: Meaning) -> bool {
        let pair = uniform.matrix().zip(uniform.holding(&self.value(meaning)).matrix());
        pair.is_some_and(|(actual, expected)| is_near(&actual, &expected))
    }
}
