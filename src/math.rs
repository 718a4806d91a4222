//! The lessons' matrices, and the torus's angle at any frame.

use nalgebra_glm::{self as glm, Mat4, Vec3};

use crate::book::prog9_3::ROT_STEP;

/// How many frames `rot_amt` takes to pass a whole revolution. The bounds are for a step that is edited to an extreme.
pub const FRAMES_PER_REVOLUTION: u32 = (std::f32::consts::TAU / ROT_STEP.abs()).ceil().clamp(2.0, 100_000.0) as u32;

/// A rotation by `degrees`, worked in doubles as the lessons' JavaScript works it.
/// An axis of no length has no rotation about it.
pub fn rotation_degrees(degrees: f32, axis: &Vec3) -> Mat4 {
    match axis.cast::<f64>().try_normalize(0.0) {
        Some(axis) => glm::rotation(f64::from(degrees).to_radians(), &axis).cast(),
        None => Mat4::identity(),
    }
}

/// The matrix that carries normals: the inverse transpose of `model`.
///
/// A flattened model has no inverse. Its cofactors stand in: they are the inverse transpose times
/// the determinant, so they give the directions that the normals were heading for.
pub fn normal_matrix(model: &Mat4) -> Mat4 {
    let model = model.cast::<f64>();
    let [x, y, z] = [0, 1, 2].map(|column| model.column(column).xyz());
    if x.cross(&y).dot(&z).abs() > 1e-12 {
        return glm::inverse(&model).transpose().cast();
    }
    let cofactors = glm::DMat3::from_columns(&[y.cross(&z), z.cross(&x), x.cross(&y)]);
    glm::mat3_to_mat4(&cofactors).cast()
}

/// The listing's `rotAmt` at a frame.
pub fn rot_amt(frame: u32) -> f32 {
    running_sum(ROT_STEP.abs(), frame) * ROT_STEP.signum()
}

/// What `sum += step` leaves after `count` times, with its rounding errors. A late frame costs no more than an early one.
fn running_sum(step: f32, count: u32) -> f32 {
    let mut sum = 0.0_f32;
    let mut left = count;
    while left > 0 {
        let (next, after_next) = (sum + step, sum + step + step);
        let gain = next - sum;
        if gain == 0.0 {
            break;
        }
        // Once two additions gain the same, so do all up to the next power of two. They can be made at once.
        let next_power = f32::from_bits((sum.to_bits() & 0x7f80_0000) + 0x0080_0000);
        let alike = if after_next - next == gain { (f64::from(next_power - sum) / f64::from(gain)) as u32 } else { 0 };
        let jump = alike.saturating_sub(2).min(left - 1);
        sum = (f64::from(sum) + f64::from(jump) * f64::from(gain)) as f32 + step;
        left -= jump + 1;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_running_sum_is_exact_for_any_step() {
        let mut random = fastrand::Rng::with_seed(3);
        let others = (0..40).map(|_| (random.f32() * 10_f32.powi(random.i32(-4..2)), 100_000));
        for (step, count) in [(0.01, 24_000_000), (0.0, 10), (0.375, 100_000)].into_iter().chain(others) {
            let mut sum = 0.0_f32;
            for frame in 1..=count {
                sum += step;
                if frame < 1000 || frame % 9973 == 0 {
                    assert_eq!(running_sum(step, frame), sum, "{step}, frame {frame}");
                }
            }
        }
        assert_eq!(format!("{:.6}", running_sum(0.01, 1000)), "10.000134");
        assert_eq!(running_sum(0.01, u32::MAX), 262144.0);
    }

    #[test]
    fn normals_stay_perpendicular_even_when_flattened() {
        for height in [2.0, 0.0] {
            let model = glm::scaling(&glm::vec3(1.0, height, 1.0)) * rotation_degrees(45.0, &Vec3::z());
            let normal = (normal_matrix(&model) * glm::vec4(1.0, 0.0, 0.0, 0.0)).xyz();
            let edge = (model * glm::vec4(0.0, 1.0, 0.0, 0.0)).xyz();
            assert!(normal.dot(&edge).abs() < 1e-6 && normal.y > 0.1, "{normal}");
        }
    }
}
