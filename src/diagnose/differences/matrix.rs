//! `matrix-projection`, `matrix-order`, `matrix-transposed`, `matrix-normal` and `matrix-value`: reads a wrong matrix
//! back into what the listing gave, such as the field of view, a position or an angle.

use nalgebra_glm::{self as glm, Mat4, Vec3};

use super::Pair;
use crate::diagnose::finding::{Finding, Sign};
use crate::diagnose::meanings::Meaning::{self, *};
use crate::diagnose::meanings::{self, Basis, MATRICES, is_affine, is_near, is_perspective};
use crate::diagnose::motion::axis_angle;
use crate::diagnose::words::{self, number, vector};
use crate::replay::uniforms::Uniform;

/// What follows the uniform's name in the message, and the fix if there is a sure one.
#[derive(Debug)]
struct Flaw {
    id: &'static str,
    what: String,
    fix: Option<String>,
}

impl Flaw {
    fn new(id: &'static str, what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { id, what: what.into(), fix: Some(fix.into()).filter(|fix| !fix.is_empty()) }
    }
}

/// `source` is the uniform that a normal matrix should be made from.
pub fn finding(
    Pair { seen, basis, .. }: &Pair,
    uniform: &Uniform,
    meaning: Meaning,
    source: Option<&Uniform>,
) -> Finding {
    let was_asked_to_transpose = seen.sender(uniform).is_some_and(|it| it.call.first("transpose") != 0);
    let Flaw { id, what, fix } = match source {
        _ if was_asked_to_transpose && is_transposed(uniform, meaning, basis) => {
            Flaw::new("matrix-transposed", "is transposed", "pass `GL_FALSE` for `transpose`")
        }
        Some(source) => normal_flaw(uniform, source),
        None => flaw(uniform, meaning, basis),
    };
    let mut finding = Finding {
        fix,
        is_mistake: source.is_some(),
        ..seen.error(id, format!("the {}'s `{}` {what}", seen.name, uniform.name))
    };
    finding
        .signs
        .extend(factors(uniform, meaning, basis).into_iter().map(|(of, value)| Sign::Factor(of, value.into())));
    match id {
        "matrix-transposed" => finding.sign("transposed"),
        _ if what.starts_with("holds") && source.is_none() => finding.sign(format!("mixed up {}", seen.draw.program)),
        _ => finding,
    }
}

/// Each way for one of the three factors alone to be the wrong one. Matrices that share one are one mistake.
fn factors(uniform: &Uniform, meaning: Meaning, &Basis { projection, view, model }: &Basis) -> Vec<(Meaning, Mat4)> {
    let (value, inverse) = (uniform.matrix().unwrap_or_default(), |matrix: Mat4| glm::inverse(&matrix));
    let rotation = |matrix: Mat4| glm::mat3_to_mat4(&glm::mat4_to_mat3(&matrix));
    let value = if (InverseView..Eye).contains(&meaning) { inverse(value) } else { value };
    let unprojected = inverse(projection) * value;
    let mut guesses = match meaning {
        // Where the reference's camera does not rotate, a sky's whole matrix passes for a projection.
        Projection | InverseProjection => vec![(Projection, value), (ViewRotation, unprojected)],
        View | InverseView => vec![(View, value)],
        ViewRotation => vec![(ViewRotation, value)],
        Model => vec![(Model, value)],
        ModelView => vec![(View, value * inverse(model)), (Model, inverse(view) * value)],
        ViewProjection | InverseViewProjection => vec![(Projection, value * inverse(view)), (View, unprojected)],
        SkyProjection | InverseSkyProjection => {
            vec![(Projection, value * inverse(rotation(view))), (ViewRotation, unprojected)]
        }
        Whole => vec![
            (Projection, value * inverse(view * model)),
            (View, unprojected * inverse(model)),
            (Model, inverse(view) * unprojected),
        ],
        Eye => vec![(View, rotation(view) * inverse(value))],
        Normal | WorldNormal => Vec::new(),
    };
    guesses.retain(|(of, guess)| if *of == Projection { is_perspective(guess) } else { is_affine(guess) });
    let views = guesses.iter().filter(|(of, guess)| *of == View && !is_near(&rotation(*guess), &rotation(view)));
    let rotations: Vec<_> = views.map(|&(_, guess)| (ViewRotation, rotation(guess))).collect();
    [guesses, rotations].concat()
}

fn is_transposed(uniform: &Uniform, meaning: Meaning, basis: &Basis) -> bool {
    meanings::is_roughly(uniform, &uniform.holding(&basis.value(meaning).transpose()))
}

fn normal_flaw(normal: &Uniform, source: &Uniform) -> Flaw {
    let (relation, of) = (meanings::relation(normal, &source.matrix().unwrap_or_default()), &source.name);
    Flaw::new(
        "matrix-normal",
        format!("{} `{of}`, and should be its inverse transpose", relation.unwrap_or("does not belong to")),
        format!("send `transpose(inverse(...))` of the matrix that goes to `{of}`"),
    )
}

fn flaw(uniform: &Uniform, meaning: Meaning, basis: &Basis) -> Flaw {
    let as_held = |matrix: Mat4| uniform.holding(&matrix).matrix().unwrap_or(matrix);
    let (value, expected) = (uniform.matrix().unwrap_or_default(), as_held(basis.value(meaning)));
    let Basis { projection, view, model } = *basis;
    let send = format!("send {}", formula(meaning));
    if meaning == Eye {
        let [value, expected] = [value, expected].map(|matrix| vector(&matrix.column(3).xyz()));
        return Flaw::new("matrix-value", format!("is {value}, and should be {expected}"), send);
    }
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
    if is_transposed(uniform, meaning, basis) {
        return Flaw::new("matrix-transposed", "is transposed", "lay it out column by column");
    }
    if let Some((.., order)) = orders.into_iter().find(|&(of, product, _)| of == meaning && is_product(product)) {
        return Flaw::new(
            "matrix-order",
            format!("is `{order}`, which is the wrong order"),
            format!("{send}. The factor on the right acts first"),
        );
    }
    if meaning == ViewRotation && basis.fits(uniform, View) {
        let fix = "use `mat4(mat3(...))` of it, in the vertex shader or before it is sent";
        return Flaw::new("matrix-value", "keeps the camera's translation, and nothing takes that out", fix);
    }
    if let Some(&other) =
        MATRICES.iter().find(|&&other| !is_near(&value, &Mat4::identity()) && basis.fits(uniform, other))
    {
        // A camera or an object that is left out gives the same matrix as one that was never multiplied in.
        let check = if meaning == ModelView && matches!(other, View | Model) {
            ", and check how each of the two is made"
        } else {
            ""
        };
        return Flaw::new(
            "matrix-value",
            format!("holds {}, and should hold {}", formula(other), formula(meaning)),
            send + check,
        );
    }
    // A product is taken apart on the guess that one factor is right.
    let [forward, expected_forward] =
        [value, expected].map(|it| if meaning >= InverseView { glm::inverse(&it) } else { it });
    let rest = glm::inverse(&projection) * expected_forward;
    let (projected, placed) = (forward * glm::inverse(&rest), glm::inverse(&projection) * forward);
    let decoded = if is_affine(&expected) {
        placement(&value, &expected)
    } else if is_perspective(&projected) {
        perspective(&projected, &projection)
    } else {
        placement(&placed, &rest).filter(|_| meaning != Projection)
    };
    let id = if matches!(meaning, Normal | WorldNormal) { "matrix-normal" } else { "matrix-value" };
    let [value, expected] = [value, expected].map(|matrix| words::matrix(&matrix));
    decoded.unwrap_or_else(|| Flaw::new(id, format!("has the rows {value}, and should have {expected}"), send))
}

fn perspective(value: &Mat4, expected: &Mat4) -> Option<Flaw> {
    let arguments = |m: &Mat4| {
        let (a, b) = (f64::from(m.m33), f64::from(m.m34));
        [2.0 * (1.0 / m.m22).atan().to_degrees(), m.m22 / m.m11, (b / (a - 1.0)) as f32, (b / (a + 1.0)) as f32]
    };
    let (actual, expected) = (arguments(value), arguments(expected));
    let names = ["a field of view, in degrees,", "an aspect ratio", "a near plane", "a far plane"];
    // The planes seldom matter, so they are named only where they cut into the scene.
    let is_other = |index: usize| (actual[index] / expected[index] - 1.0).abs() > 1e-4;
    let is_wrong = [is_other(0), is_other(1), actual[2] <= 0.0 || actual[2] >= 1.0, actual[3] < 7.0];
    let tidy = |value: f32| number((value * 1e3).round() / 1e3);
    let describe = |index: usize| {
        format!("{} of {}, and should have {}", names[index], tidy(actual[index]), tidy(expected[index]))
    };
    let wrong: Vec<String> = (0..4).filter(|&index| is_wrong[index]).map(describe).collect();
    // GLM takes the tangent of half the angle, so a whole number of degrees can be recognised.
    let degrees = (10..=120).find(|&degrees| ((degrees as f32 / 2.0).tan() * value.m22 - 1.0).abs() < 1e-4);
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
        None => "nothing".into(),
    };
    let differences = [
        format!("puts the origin at {}, and should put it at {}", vector(&actual[0]), vector(&expected[0])),
        format!("scales by {}, and should scale by {}", vector(&actual[1]), vector(&expected[1])),
        format!("rotates by {}, and should rotate by {}", about(&actual[2]), about(&expected[2])),
    ];
    let differs = |index: usize| (actual[index] - expected[index]).amax() > 2e-4;
    let wrong: Vec<&str> = (0..3).filter(|&index| differs(index)).map(|index| differences[index].as_str()).collect();
    let fix = if differs(0) {
        "check where the camera and the object are put. The view moves by minus the camera's position"
    } else {
        ""
    };
    (is_affine(value) && !wrong.is_empty()).then(|| Flaw::new("matrix-value", wrong.join("; it "), fix))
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
    use crate::replay::uniforms::Place;

    fn basis() -> Basis {
        let (view, model) = (glm::translation(&glm::vec3(0.0, 0.0, -5.0)), glm::rotation(0.3, &Vec3::x()));
        Basis { projection: glm::perspective(1.25, 1.0, 0.1, 1000.0), view, model }
    }

    fn holding(matrix: Mat4) -> Uniform {
        let numbers = vec![0.0; 16];
        Uniform { name: "m".into(), gl_type: gl::FLOAT_MAT4, numbers, place: Place::Location(0) }.holding(&matrix)
    }

    #[test]
    fn each_slip_is_recognised() {
        let Basis { projection, view, model } = basis();
        for (matrix, meaning, words) in [
            (model * view, ModelView, "is `mMat * vMat`"),
            ((view * model).transpose(), ModelView, "is transposed"),
            (projection, ModelView, "holds the projection"),
            (glm::perspective(1.25, 45.0, 0.1, 1000.0) * view * model, Whole, "45 was passed in degrees"),
            (projection * glm::translation(&Vec3::z()) * view * model, Whole, "puts the origin at (0, 0, -4)"),
        ] {
            let found = format!("{:?}", flaw(&holding(matrix), meaning, &basis()));
            assert!(found.contains(words), "{found}");
        }
    }

    #[test]
    fn matrices_that_are_made_from_one_wrong_view_share_a_factor() {
        let wrong = Basis { view: basis().view * glm::rotation(0.4, &Vec3::y()), ..basis() };
        let of = |meaning: Meaning| factors(&holding(wrong.value(meaning)), meaning, &basis());
        for meaning in [View, Whole, InverseSkyProjection] {
            assert!(
                of(meaning).iter().any(|a| of(ModelView).iter().any(|b| a.0 == b.0 && is_near(&a.1, &b.1))),
                "{meaning:?}"
            );
        }
    }
}
