//! `matrix-projection`, `matrix-order`, `matrix-transposed`, `matrix-normal` and `matrix-value`: reads a wrong matrix
//! back into what the listing gave, such as the field of view, a position or an angle.

use nalgebra_glm::{self as glm, DMat4, Mat4, Vec3};

use super::counterparts::{self, bias, moves_its_vertices};
use super::{Pair, motion};
use crate::book::prog9_3::ROT_STEP;
use crate::diagnose::finding::{Aspect, Finding, Subject};
use crate::diagnose::meanings::Meaning::{self, *};
use crate::diagnose::meanings::{
    self, Basis, MATRICES, candidates, degrees_taken_for_radians, inverse_transpose, is_affine, is_near,
    is_normal_matrix, is_normal_matrix_of, is_perspective, perspective_arguments,
};
use crate::diagnose::motion::{Motion, axis_angle};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::{self, number, vector};
use crate::replay::state::uniforms::Uniform;

/// What follows the uniform's name in the message, and the fix if there is a sure one.
#[derive(Debug)]
struct Flaw {
    id: &'static str,
    what: String,
    fix: Option<String>,
    /// False if it could only be given as sixteen numbers.
    is_decoded: bool,
}

impl Flaw {
    fn new(id: &'static str, what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { id, what: what.into(), fix: Some(fix.into()).filter(|fix| !fix.is_empty()), is_decoded: true }
    }
}

/// `proper` is the same uniform with the value that gave the reference's pixels.
pub fn finding(pair: &Pair, uniform: &Uniform, proper: &Uniform) -> Finding {
    let (Pair { draw, basis, .. }, [value, expected]) =
        (pair, [uniform, proper].map(|it| it.matrix().unwrap_or_default()));
    let meaning = candidates(uniform).iter().chain(MATRICES).copied().find(|&meaning| basis.fits(proper, meaning));
    // One whose name tells nothing is for normals if it should be the inverse transpose of another.
    let is_source = |other: &&Uniform| {
        let rotation = |it: Mat4| glm::mat3_to_mat4(&glm::mat4_to_mat3(&it));
        let fits = |source: Mat4| {
            is_near(&rotation(expected), &rotation(inverse_transpose(&source)))
                && meanings::relation(uniform, &source).is_some()
        };
        other.is_matrix()
            && other.name != uniform.name
            && candidates(uniform) == MATRICES
            && other.matrix().is_some_and(fits)
    };
    let source = draw.state.uniforms.iter().find(is_source);
    let is_for_normals = is_normal_matrix(uniform) || matches!(meaning, Some(Normal | WorldNormal)) || source.is_some();
    let pose = source.or(motion::pose_of(draw.state)).filter(|pose| is_for_normals && pose.name != uniform.name);
    let is_made_from = |pose: &Uniform| pose.matrix().is_some_and(|pose| is_normal_matrix_of(uniform, &pose));
    let Flaw { id, what, fix, is_decoded } = match pose {
        _ if meanings::is_roughly(uniform, &uniform.holding(&expected.transpose())) => {
            let was_asked = draw.sender(uniform).is_some_and(|it| it.call.first("transpose") != 0);
            let fix = if was_asked { "pass `GL_FALSE` for `transpose`" } else { "store its numbers column by column" };
            Flaw::new("matrix-transposed", "is transposed", fix)
        }
        Some(pose) if !is_made_from(pose) => normal_flaw(uniform, pose),
        _ => meaning
            .and_then(|meaning| mix_up(uniform, meaning, basis))
            .unwrap_or_else(|| flaw(&value, &expected, &basis.projection)),
    };
    let mut finding = Finding { fix, ..draw.error(id, format!("the {}'s `{}` {what}", draw.name, uniform.name)) };
    let is_the_pose = motion::pose_of(draw.state) == Some(uniform) && draw.name == "torus" && !moves_its_vertices(pair);
    let has_like_normals =
        draw.state.uniforms.iter().filter(|it| is_normal_matrix(it)).all(|it| is_normal_matrix_of(it, &value));
    // A camera that is tilted about the torus's own axis only seems like another angle.
    let motion = pair.sides.motion.filter(|motion| !matches!(motion, Motion::Shifted { .. }) || is_alone_wrong(pair));
    if let Some(motion) = motion.filter(|_| is_the_pose && has_like_normals && id == "matrix-value") {
        let Finding { id, message, fix, .. } = motion::finding(motion, Some(ROT_STEP), draw.name, pair.whose);
        let is_also_moved = (value.column(3) - expected.column(3)).amax() > 1e-3;
        finding.notes.extend(is_also_moved.then(|| finding.message.clone()));
        finding = Finding { id, message, fix, ..finding };
    }
    // Another matrix with the same mistake may tell more than sixteen numbers do.
    finding.is_tentative = !is_decoded;
    finding = finding.spoils(Aspect::Uniform(uniform.name.clone()));
    match pose.filter(|pose| is_made_from(pose)) {
        // One that is rightly made from a wrong matrix is no second mistake.
        Some(pose) => finding.spoils(Aspect::Uniform(pose.name.clone())),
        None if is_for_normals => finding,
        None => factors(&value, &expected, meaning, basis).into_iter().fold(finding, Finding::about),
    }
}

/// Whether the matrices of all the other draws are right.
fn is_alone_wrong(pair @ Pair { sides, .. }: &Pair) -> bool {
    sides.paired.iter().filter(|(own, _)| own.call != pair.draw.state.call).all(|&(own, expected)| {
        let draw = PlayedDraw::new(own, &sides.actual.history, sides.actual.number, "draw");
        let other = Pair { draw, expected, basis: Basis::of(&sides.expected.draws, expected, None), ..*pair };
        let is_right =
            |it: &Uniform| counterparts::of(&other, it).likely.is_none_or(|proper| meanings::is_roughly(it, &proper));
        own.uniforms.iter().filter(|it| it.is_matrix()).all(is_right)
    })
}

/// What the right matrix has been multiplied by. Those that are made from one wrong camera share a factor on the left,
/// and those that are made from one wrong model matrix share one on the right.
fn factors(value: &Mat4, expected: &Mat4, meaning: Option<Meaning>, basis: &Basis) -> Vec<Subject> {
    let inverse = |matrix: DMat4| matrix.try_inverse().unwrap_or_default();
    let is_inverted = meaning.is_some_and(|meaning| (InverseView..Eye).contains(&meaning));
    let [value, expected] = [value, expected].map(|it| if is_inverted { inverse(it.cast()) } else { it.cast() });
    let (left, projection) = (value * inverse(expected), basis.projection.cast());
    let of_the_view = if is_affine(&expected.cast()) { left } else { inverse(projection) * left * projection };
    // A skybox's view has only the camera's rotation.
    let rotation = glm::mat3_to_mat4(&glm::mat4_to_mat3(&of_the_view));
    let lefts = [left, of_the_view, rotation].into_iter().filter(|factor| (factor - DMat4::identity()).amax() > 1e-3);
    let right = inverse(expected) * value;
    let linear = glm::mat4_to_mat3(&right.cast::<f32>());
    let angle = Some(axis_angle(&linear).norm()).filter(|&angle| angle > 1e-3 && linear.is_orthogonal(1e-3));
    let rights = [Subject::RightFactor(right.into())].into_iter().chain(angle.map(|it| Subject::Rotation(it.into())));
    lefts.map(|factor| Subject::LeftFactor(factor.into())).chain(rights).collect()
}

fn normal_flaw(normal: &Uniform, source: &Uniform) -> Flaw {
    let (relation, of) = (meanings::relation(normal, &source.matrix().unwrap_or_default()), &source.name);
    let what = format!("{} `{of}`, and should be its inverse transpose", relation.unwrap_or("is not made from"));
    Flaw::new("matrix-normal", what, format!("send `transpose(inverse(...))` of the matrix that goes to `{of}`"))
}

/// A matrix that is one of the scene's others, or their product in another order.
fn mix_up(uniform: &Uniform, meaning: Meaning, basis: &Basis) -> Option<Flaw> {
    let as_held = |matrix: Mat4| uniform.holding(&matrix).matrix().unwrap_or(matrix);
    let value = uniform.matrix().filter(|_| is_perspective(&basis.projection))?;
    let Basis { projection, view, model, is_guessed } = *basis;
    let send = format!("send {}", formula(meaning));
    let orders = [
        (ModelView, model * view, "mMat * vMat"),
        (Whole, model * view * projection, "mMat * vMat * pMat"),
        (Whole, projection * model * view, "pMat * mMat * vMat"),
        (Whole, view * model * projection, "vMat * mMat * pMat"),
        (ViewProjection, view * projection, "vMat * pMat"),
    ];
    // With the projection on the right, other near and far planes change the last two columns.
    let is_product = |product: Mat4| {
        is_near(&value, &as_held(product))
            || (product.m44 == 0.0 && value.m44 == 0.0 && (value - product).columns(0, 2).amax() < 1e-3)
    };
    if let Some((.., order)) = orders.into_iter().find(|&(of, product, _)| of == meaning && is_product(product)) {
        let fix = format!("{send}. The factor on the right acts first");
        return Some(Flaw::new("matrix-order", format!("is `{order}`, which is the wrong order"), fix));
    }
    if meaning == ViewRotation && basis.fits(uniform, View) {
        let fix = "remove the translation with `mat4(mat3(...))`, in the vertex shader or before you send it";
        return Some(Flaw::new(
            "matrix-value",
            "contains the camera's translation, so the sky does not stay around the camera",
            fix,
        ));
    }
    let mut known = MATRICES.iter().filter(|&&other| !is_guessed || other == Projection);
    let other = *known.find(|&&other| !is_near(&value, &Mat4::identity()) && basis.fits(uniform, other))?;
    // A camera or an object that is left out gives the same matrix as one that was never multiplied in.
    let is_a_factor = meaning == ModelView && matches!(other, View | Model);
    let fix = if is_a_factor { send + ", and check how each of the two is made" } else { send };
    Some(Flaw::new("matrix-value", format!("holds {}, and should hold {}", formula(other), formula(meaning)), fix))
}

/// A product is taken apart on the guess that one factor is right.
fn flaw(value: &Mat4, expected: &Mat4, projection: &Mat4) -> Flaw {
    let rest = glm::inverse(projection) * expected;
    let (projected, placed) = (value * glm::inverse(&rest), glm::inverse(projection) * value);
    let decoded = if is_near(&(bias() * value), expected) {
        let what = "is not multiplied by the bias matrix, which takes coordinates from -1..1 to a shadow map's 0..1";
        let fix = "multiply it on the left by the matrix that scales by 0.5 and moves by 0.5";
        Some(Flaw::new("matrix-value", what, fix))
    } else if is_affine(expected) {
        placement(value, expected)
    } else if is_affine(&rest) && is_perspective(&projected) {
        perspective(&projected, projection)
    } else if is_affine(&rest) {
        placement(&placed, &rest)
    } else {
        // In the object's own space, the right matrix changes nothing.
        let relative = (expected.cast::<f64>().try_inverse().unwrap_or_default() * value.cast()).cast();
        let what = |flaw: Flaw| format!("places the object wrongly. In the object's own space, it {}", flaw.what);
        placement(&relative, &Mat4::identity()).map(|flaw| Flaw::new("matrix-value", what(flaw), ""))
    };
    let [value, expected] = [value, expected].map(words::matrix);
    let rows = format!("has the rows {value}, and should have {expected}");
    decoded.unwrap_or(Flaw { is_decoded: false, ..Flaw::new("matrix-value", rows, "") })
}

fn perspective(value: &Mat4, expected: &Mat4) -> Option<Flaw> {
    let (actual, expected) = (perspective_arguments(value), perspective_arguments(expected));
    let names = ["a field of view", "an aspect ratio", "a near plane", "a far plane"];
    let is_other = |index: usize| (actual[index] / expected[index] - 1.0).abs() > 1e-4;
    // The planes seldom matter, and a tiny near one leaves nothing of the far one in the matrix.
    let is_shape = is_other(0) || is_other(1);
    let is_wrong = [is_other(0), is_other(1), !is_shape && is_other(2), !is_shape && !is_other(2)];
    let tidy = |value: f32| {
        if value.abs() < 1e-3 && value != 0.0 { format!("{value:.7}") } else { number((value * 1e3).round() / 1e3) }
    };
    let degrees = degrees_taken_for_radians(value.m22.abs());
    let describe = |index: usize| {
        let (own, proper) = (tidy(actual[index]), tidy(expected[index]));
        match (index, degrees) {
            (0, Some(radians)) => format!("{} of {radians} radians, and should have {proper} degrees", names[0]),
            (0, None) => format!("{} of {own} degrees, and should have {proper}", names[0]),
            _ => format!("{} of {own}, and should have {proper}", names[index]),
        }
    };
    let wrong: Vec<String> = (0..4).filter(|&index| is_wrong[index]).map(describe).collect();
    let fix = match degrees {
        Some(degrees) => format!("{degrees} was passed in degrees, where `glm::perspective` takes radians"),
        None if is_wrong[1] && !is_wrong[0] => {
            "divide the framebuffer's width by its height, as floats, and again after a resize".into()
        }
        None => "change that argument of `glm::perspective`".into(),
    };
    (!wrong.is_empty()).then(|| Flaw::new("matrix-projection", format!("has {}", wrong.join("; ")), fix))
}

/// As a position, a scale and a rotation.
fn placement(value: &Mat4, expected: &Mat4) -> Option<Flaw> {
    let parts = |matrix: &Mat4| {
        let linear = glm::mat4_to_mat3(matrix);
        let scale = Vec3::from_fn(|column, _| linear.column(column).norm()) * linear.determinant().signum();
        let rotation = linear * glm::Mat3::from_diagonal(&scale.map(|length| 1.0 / length));
        [matrix.column(3).xyz(), scale, axis_angle(&rotation)]
    };
    let (actual, expected) = (parts(value), parts(expected));
    let about = |rotation: &Vec3| match rotation.try_normalize(1e-7) {
        Some(axis) => format!("{} radians about the axis {}", number(rotation.norm()), vector(&axis)),
        None => "0 radians".into(),
    };
    let differences = [
        format!("puts the origin at {}, and should put it at {}", vector(&actual[0]), vector(&expected[0])),
        format!("scales by {}, and should scale by {}", vector(&actual[1]), vector(&expected[1])),
        format!("rotates by {}, and should rotate by {}", about(&actual[2]), about(&expected[2])),
    ];
    let differs = |index: usize| (actual[index] - expected[index]).amax() > 2e-4;
    let wrong: Vec<&str> = (0..3).filter(|&index| differs(index)).map(|index| differences[index].as_str()).collect();
    let behind = if actual[0].z > 0.0 && expected[0].z < 0.0 { ". That is behind the camera" } else { "" };
    let fix = if differs(0) && expected[0].z < 0.0 {
        "check where the camera and the object are put. The view moves by minus the camera's position"
    } else {
        ""
    };
    (is_affine(value) && !wrong.is_empty()).then(|| Flaw::new("matrix-value", wrong.join("; it ") + behind, fix))
}

fn formula(meaning: Meaning) -> &'static str {
    match meaning {
        Projection => "the projection matrix",
        View => "the view matrix",
        ViewRotation => "the view without its translation, `mat4(mat3(view))`",
        Model => "the model matrix",
        ModelView => "the model-view, `vMat * mMat`",
        ViewProjection => "`pMat * vMat`",
        SkyProjection => "`pMat * mat4(mat3(vMat))`",
        Whole => "`pMat * vMat * mMat`",
        Normal => "the inverse transpose of the model-view",
        WorldNormal => "the inverse transpose of the model matrix",
        InverseView => "the inverse of the view",
        InverseProjection => "the inverse of the projection",
        InverseViewProjection => "the inverse of `pMat * vMat`",
        InverseSkyProjection => "the inverse of `pMat * mat4(mat3(vMat))`",
        Eye => "the camera's position",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replay::state::uniforms::Place;

    fn basis() -> Basis {
        let (view, model) = (glm::translation(&glm::vec3(0.0, 0.0, -5.0)), glm::rotation(0.3, &Vec3::x()));
        Basis { projection: glm::perspective(1.25, 1.0, 0.1, 1000.0), view, model, is_guessed: false }
    }

    fn holding(matrix: Mat4) -> Uniform {
        Uniform {
            name: "m".into(),
            gl_type: gl::FLOAT_MAT4,
            numbers: vec![0.0; 16],
            program: 0,
            place: Place::Location(0),
        }
        .holding(&matrix)
    }

    #[test]
    fn each_slip_is_recognised() {
        let Basis { projection, view, model, .. } = basis();
        for (matrix, meaning, words) in [
            (model * view, ModelView, "is `mMat * vMat`"),
            (glm::perspective(1.25, 1.0, 1e-6, 1000.0), Projection, "has a near plane of 0.000001"),
            (glm::inverse(&view), View, "the inverse of the view"),
            (glm::inverse(&view) * model, ModelView, "behind the camera"),
            (projection, ModelView, "holds the projection"),
            (glm::perspective(1.25, 45.0, 0.1, 1000.0) * view * model, Whole, "45 was passed in degrees"),
            (projection * glm::translation(&Vec3::z()) * view * model, Whole, "puts the origin at (0, 0, -4)"),
        ] {
            let found = mix_up(&holding(matrix), meaning, &basis())
                .unwrap_or_else(|| flaw(&matrix, &basis().value(meaning), &projection));
            let found = format!("{found:?}");
            assert!(found.contains(words), "{found}");
        }
    }

    #[test]
    fn matrices_that_are_made_from_one_wrong_view_share_a_factor() {
        let wrong = Basis { view: basis().view * glm::rotation(0.4, &Vec3::y()), ..basis() };
        let finding = |meaning: Meaning| {
            let subjects = factors(&wrong.value(meaning), &basis().value(meaning), Some(meaning), &basis());
            Finding { subjects, ..Finding::error("", 1, "") }
        };
        for meaning in [View, Whole, InverseSkyProjection] {
            assert!(crate::diagnose::findings::are_one(&finding(meaning), &finding(ModelView)), "{meaning:?}");
        }
    }
}
