//! The lessons' matrices, and the torus's angle at any frame.

use nalgebra_glm::{self as glm, Mat4, Vec3};

/// How many frames `rot_amt` takes to pass a whole turn.
pub const FRAMES_A_TURN: u32 = 629;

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

/// The listing's `rotAmt` at a frame: the `f32` sum of that many times 0.01, rounding errors and all.
pub fn rot_amt(frame: u32) -> f32 {
    let mut sum = 0.0_f32;
    let mut left = frame;
    while left > 0 {
        let step = (sum + 0.01) - sum;
        if step == 0.0 {
            break;
        }
        // Between two powers of two, every addition rounds alike (past the ties below 1), so they
        // can be made at once. A late frame then costs no more than an early one.
        let next_power = f32::from_bits((sum.to_bits() & 0x7f80_0000) + 0x0080_0000);
        let alike = if sum < 1.0 { 0 } else { (f64::from(next_power - sum) / f64::from(step)) as u32 };
        let jump = alike.saturating_sub(2).min(left - 1);
        sum = (f64::from(sum) + f64::from(jump) * f64::from(step)) as f32 + 0.01;
        left -= jump + 1;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rot_amt_is_the_running_sum() {
        let mut sum = 0.0_f32;
        for frame in 1..=24_000_000 {
            sum += 0.01;
            if frame < 5000 || frame % 9973 == 0 {
                assert_eq!(rot_amt(frame), sum, "frame {frame}");
            }
        }
        assert_eq!(format!("{:.6}", rot_amt(1000)), "10.000134");
        assert_eq!(rot_amt(u32::MAX), 262144.0);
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
