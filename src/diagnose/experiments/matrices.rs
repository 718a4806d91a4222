//! Reads a wrong matrix back into what the listing gave: field of view, position, angle.

use nalgebra_glm::{self as glm, Mat4, Vec3};

use super::meanings::{Basis, MATRICES, is_affine, is_near, is_perspective};
use crate::capture::frame::uniforms::Uniform;
use crate::diagnose::cause::{MatrixFlaw, Meaning};
use crate::diagnose::motion::axis_angle;

/// `source` is the uniform that a normal matrix should be made from.
pub fn flaw(uniform: &Uniform, meaning: Meaning, basis: &Basis, source: Option<&Uniform>) -> MatrixFlaw {
    let as_held = |matrix: Mat4| uniform.holding(&matrix).matrix().unwrap_or(matrix);
    let (value, expected) = (uniform.matrix().unwrap_or_default(), as_held(basis.value(meaning)));
    let is = |matrix: Mat4| is_near(&value, &as_held(matrix));
    let Basis { projection, view, model } = *basis;
    let orders = [
        (Meaning::ModelView, model * view, "mMat * vMat"),
        (Meaning::Whole, model * view * projection, "mMat * vMat * pMat"),
        (Meaning::Whole, projection * model * view, "pMat * mMat * vMat"),
        (Meaning::Whole, view * model * projection, "vMat * mMat * pMat"),
        (Meaning::ViewProjection, view * projection, "vMat * pMat"),
    ];
    if !uniform.numbers.iter().all(|number| number.is_finite()) {
        return MatrixFlaw::NotFinite;
    }
    if meaning == Meaning::Eye {
        return MatrixFlaw::Other(Box::new([value, expected]));
    }
    if uniform.numbers.iter().all(|&number| number == 0.0) {
        return MatrixFlaw::Zero;
    }
    if let Some(source) = source {
        let from = source.matrix().unwrap_or_default();
        let relations = [
            (from, "equals"),
            (glm::inverse(&from), "is only the inverse of"),
            (from.transpose(), "is only the transpose of"),
            (Mat4::identity(), "is the identity, which ignores"),
        ];
        let relation = relations.into_iter().find(|(matrix, _)| is(*matrix)).map_or("does not follow", |it| it.1);
        return MatrixFlaw::Normal { relation, of: source.name.clone() };
    }
    // With the projection on the right, other near and far planes change the last two columns.
    let is_product = |product: Mat4| {
        is(product) || (product.m44 == 0.0 && value.m44 == 0.0 && (value - product).columns(0, 2).amax() < 1e-3)
    };
    if is(expected.transpose()) {
        return MatrixFlaw::Transposed;
    }
    if let Some((.., factors)) = orders.into_iter().find(|&(of, product, _)| of == meaning && is_product(product)) {
        return MatrixFlaw::Order(factors);
    }
    if let Some(&other) =
        MATRICES.iter().find(|&&other| !is_near(&value, &Mat4::identity()) && basis.fits(uniform, other))
    {
        return MatrixFlaw::Holds(other);
    }
    // A product is taken apart on the guess that one factor is right.
    let is_inverse = meaning >= Meaning::InverseView;
    let [forward, expected_forward] =
        [value, expected].map(|matrix| if is_inverse { glm::inverse(&matrix) } else { matrix });
    let rest = glm::inverse(&projection) * expected_forward;
    let (projected, placed) = (forward * glm::inverse(&rest), glm::inverse(&projection) * forward);
    let decoded = if is_affine(&expected) {
        placement(&value, &expected)
    } else if is_perspective(&projected) {
        projection_flaw(&projected, &projection)
    } else {
        placement(&placed, &rest).filter(|_| meaning != Meaning::Projection)
    };
    decoded.unwrap_or_else(|| MatrixFlaw::Other(Box::new([value, expected])))
}

/// To within what is lost in inverting a matrix.
pub fn is_roughly(a: &Uniform, b: &Uniform) -> bool {
    a.numbers.iter().zip(&b.numbers).all(|(a, b)| (a - b).abs() <= 2e-3 * b.abs().max(1.0))
}

/// Whether a normal matrix is rightly made from `source`, be that right or wrong.
pub fn follows(normal: &Uniform, source: &Uniform) -> bool {
    match source.matrix().and_then(|matrix| matrix.try_inverse()) {
        Some(inverse) => is_roughly(normal, &normal.holding(&inverse.transpose())),
        None => normal.numbers.iter().any(|number| !number.is_finite()),
    }
}

fn projection_flaw(value: &Mat4, expected: &Mat4) -> Option<MatrixFlaw> {
    let arguments = |m: &Mat4| {
        let (a, b) = (f64::from(m.m33), f64::from(m.m34));
        [2.0 * (1.0 / m.m22).atan().to_degrees(), m.m22 / m.m11, (b / (a - 1.0)) as f32, (b / (a + 1.0)) as f32]
    };
    let tidy = |number: f32| (number * 1e3).round() / 1e3;
    let (actual, expected) = (arguments(value), arguments(expected));
    let names = ["a field of view, in degrees,", "an aspect ratio", "a near plane", "a far plane"];
    let mut wrong: Vec<usize> = (0..2).filter(|&i| (actual[i] / expected[i] - 1.0).abs() > 1e-4).collect();
    // The planes seldom matter, so they are named only where they cut into the scene, or nothing else is wrong.
    let cuts = [actual[2] <= 0.0 || actual[2] >= 1.0, actual[3] < 7.0];
    wrong.extend((2..4).filter(|&i| cuts[i - 2]));
    // GLM takes the tangent of half the angle, so a whole number of degrees can be recognised.
    let degrees = (10..=120).find(|&degrees| ((degrees as f32 / 2.0).tan() * value.m22 - 1.0).abs() < 1e-4);
    let arguments: Vec<_> = wrong.into_iter().map(|i| (names[i], tidy(actual[i]), tidy(expected[i]))).collect();
    (!arguments.is_empty()).then_some(MatrixFlaw::Projection { arguments, degrees })
}

/// As a position, a scale and a turn.
fn placement(value: &Mat4, expected: &Mat4) -> Option<MatrixFlaw> {
    let parts = |matrix: &Mat4| {
        let linear = glm::mat4_to_mat3(matrix);
        let scale = Vec3::from_fn(|column, _| linear.column(column).norm()) * linear.determinant().signum();
        let rotation = linear * glm::Mat3::from_diagonal(&scale.map(|length| 1.0 / length));
        [matrix.column(3).xyz(), scale, axis_angle(&rotation)]
    };
    let (actual, expected) = (parts(value), parts(expected));
    let [position, scale, turn] =
        [0, 1, 2].map(|i| ((actual[i] - expected[i]).amax() > 2e-4).then_some([actual[i], expected[i]]));
    (is_affine(value) && position.or(scale).or(turn).is_some()).then_some(MatrixFlaw::Placement {
        position,
        scale,
        turn,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capture::frame::uniforms::Place;
    use crate::diagnose::experiments::meanings::inverse_transpose;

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
        let of = |matrix: Mat4, meaning| flaw(&holding(matrix), meaning, &basis(), None);
        assert_eq!(of(model * view, Meaning::ModelView), MatrixFlaw::Order("mMat * vMat"));
        assert_eq!(of((view * model).transpose(), Meaning::ModelView), MatrixFlaw::Transposed);
        assert_eq!(of(projection, Meaning::ModelView), MatrixFlaw::Holds(Meaning::Projection));
        assert_eq!(of(Mat4::zeros(), Meaning::View), MatrixFlaw::Zero);
        assert_eq!(of(view * f32::NAN, Meaning::View), MatrixFlaw::NotFinite);
        let in_degrees = glm::perspective(1.25, 45.0, 0.1, 1000.0) * view * model;
        assert!(matches!(of(in_degrees, Meaning::Whole), MatrixFlaw::Projection { degrees: Some(45), .. }));
        let nearer = projection * glm::translation(&Vec3::z()) * view * model;
        assert!(matches!(
            of(nearer, Meaning::Whole),
            MatrixFlaw::Placement { position: Some(_), scale: None, turn: None }
        ));
    }

    #[test]
    fn a_normal_matrix_is_judged_by_their_own_model_view() {
        let source = holding(basis().model * basis().view);
        assert!(follows(&holding(inverse_transpose(&source.matrix().unwrap())), &source) && !follows(&source, &source));
        let found = flaw(&source, Meaning::Normal, &basis(), Some(&source));
        assert_eq!(found, MatrixFlaw::Normal { relation: "equals", of: "m".into() });
    }
}
