//! What each matrix uniform is for, in terms of the three that every scene has.

use nalgebra_glm::{self as glm, Mat4, Vec3, vec3};

use crate::replay::uniforms::Uniform;
use crate::replay::{Draw, FrameCapture};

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
/// mend a shader that multiplies them the wrong way round, and the blame would fall on them.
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
            if says(&["norm", "invtr"]) || is(&["n"]) {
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
}

impl Basis {
    /// For a draw of the reference, whose uniforms are right.
    pub fn of(capture: &FrameCapture, draw: &Draw) -> Self {
        let find = |draw: &Draw, meaning: Meaning, fits: &dyn Fn(&Mat4) -> bool| {
            let may_be = |uniform: &&Uniform| candidates(uniform).first() == Some(&meaning);
            draw.uniforms.iter().filter(may_be).filter_map(Uniform::matrix).find(fits)
        };
        let in_any = |meaning: Meaning, fits: &dyn Fn(&Mat4) -> bool| {
            [draw].into_iter().chain(&capture.draws).find_map(|draw| find(draw, meaning, fits))
        };
        let moves = |matrix: &Mat4| is_affine(matrix) && matrix.column(3).xyz() != Vec3::zeros();
        // Names that tell nothing list `Projection` first, so their values decide.
        let projection = in_any(Projection, &is_perspective).unwrap_or_else(Mat4::identity);
        let placed = find(draw, ModelView, &is_affine)
            .or_else(|| find(draw, Whole, &|_| true).map(|whole| glm::inverse(&projection) * whole))
            .or_else(|| find(draw, Projection, &moves));
        let view = in_any(View, &moves)
            .or_else(|| placed.map(|placed| glm::translation(&placed.column(3).xyz())))
            .unwrap_or_else(Mat4::identity);
        let model = find(draw, Model, &is_affine).or(placed.map(|placed| glm::inverse(&view) * placed));
        Self { projection, view, model: model.unwrap_or_else(Mat4::identity) }
    }

    pub fn value(&self, meaning: Meaning) -> Mat4 {
        let Self { projection, view, model } = self;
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

    /// What a uniform holds, if that is something that it may be for.
    pub fn meaning_of(&self, uniform: &Uniform) -> Option<Meaning> {
        candidates(uniform).iter().copied().find(|&meaning| self.fits(uniform, meaning))
    }

    /// A uniform that holds a perspective, or the inverse of one, with our near and far planes in place of its own.
    pub fn with_reference_planes(&self, uniform: &Uniform) -> Option<Uniform> {
        let replaned = |mut matrix: Mat4| {
            // A normal matrix can look like one from the side.
            if is_affine(&matrix.transpose()) {
                return None;
            }
            // Under a perspective, z is a multiple of w plus a constant.
            let (z, w) = (matrix.row(2).transpose().xyz(), matrix.row(3).transpose().xyz());
            if w.norm() < 0.5 || z.cross(&w).norm() > 1e-3 || z.dot(&w) < 0.5 {
                return None;
            }
            let row = matrix.row(3) * -self.projection.m33 + Mat4::identity().row(3) * self.projection.m34;
            matrix.set_row(2, &row);
            Some(matrix)
        };
        let matrix =
            uniform.matrix().filter(|_| is_perspective(&self.projection) && self.meaning_of(uniform).is_none())?;
        let matrix = if candidates(uniform) == INVERSES {
            replaned(matrix.try_inverse()?)?.try_inverse()
        } else {
            replaned(matrix)
        };
        Some(uniform.holding(&matrix?))
    }

    /// A draw that is right for this basis, as it would be for another.
    pub fn carry(&self, draw: &Draw, to: &Self) -> Draw {
        let mut draw = draw.clone();
        for uniform in &mut draw.uniforms {
            if let Some(meaning) = self.meaning_of(uniform).filter(|&meaning| self.value(meaning) != to.value(meaning))
            {
                *uniform = uniform.holding(&to.value(meaning));
            }
        }
        draw
    }

    /// Another projection, camera and pose, under which a shader that is right in general is still right. The camera
    /// turns only for a backdrop: the book reflects in view space, which is right only while it does not.
    pub fn varied(&self, turns_camera: bool) -> Self {
        let turn = glm::rotation(if turns_camera { 0.9 } else { 0.0 }, &vec3(0.3, 1.0, 0.2).normalize());
        let pose = glm::translation(&vec3(-0.3, 0.2, 0.4)) * glm::rotation(1.1, &vec3(0.5, -0.4, 0.8).normalize());
        Self {
            projection: glm::scaling(&vec3(1.3, 0.9, 1.0)) * self.projection,
            view: turn * glm::translation(&vec3(0.4, -0.3, 0.6)) * self.view,
            model: if turns_camera { self.model } else { pose * self.model },
        }
    }
}

/// Each way to give the uniforms their meanings, those that agree most with their present values first.
pub fn assignments(uniforms: &[Uniform], basis: &Basis) -> Vec<Vec<Option<Meaning>>> {
    const MOST: usize = 400;
    let mut all: Vec<(usize, Vec<Option<Meaning>>)> = vec![(0, Vec::new())];
    for uniform in uniforms {
        let mut options: Vec<(usize, Option<Meaning>)> = Vec::new();
        for (rank, &meaning) in candidates(uniform).iter().enumerate() {
            // A wrong value is most likely near the right one.
            let gap =
                uniform.matrix().zip(uniform.holding(&basis.value(meaning)).matrix()).map(|(a, b)| (a - b).norm());
            let gap = gap.filter(|_| uniform.numbers.iter().any(|&number| number != 0.0)).unwrap_or(0.0).min(9.0);
            options.push((
                rank + if basis.fits(uniform, meaning) { 0 } else { 100 + (gap * 3.0) as usize },
                Some(meaning),
            ));
        }
        // One whose name tells nothing may be a constant of the program's own.
        if options.is_empty() || candidates(uniform) == MATRICES {
            options.push((if options.is_empty() { 0 } else { 115 }, None));
        }
        let extend = |(cost, so_far): &(usize, Vec<Option<Meaning>>)| -> Vec<_> {
            options.iter().map(|&(more, meaning)| (cost + more, [&so_far[..], &[meaning]].concat())).collect()
        };
        all = all.iter().flat_map(extend).collect();
        all.sort_by_key(|(cost, _)| *cost);
        all.truncate(MOST);
    }
    all.into_iter().map(|(_, meanings)| meanings).collect()
}

/// The uniforms as they should be, given their meanings.
pub fn assigned(uniforms: &[Uniform], meanings: &[Option<Meaning>], basis: &Basis) -> Vec<Uniform> {
    let assign = |(uniform, meaning): (&Uniform, &Option<Meaning>)| match meaning {
        Some(meaning) => uniform.holding(&basis.value(*meaning)),
        None => uniform.clone(),
    };
    uniforms.iter().zip(meanings).map(assign).collect()
}
