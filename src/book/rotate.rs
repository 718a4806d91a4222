//! `glm::rotate`, in GLM's order of operations. nalgebra-glm's own rounds otherwise, and moves a few pixels.

use nalgebra_glm::{self as glm, Mat4, Vec3};

/// `m` times a rotation by `angle` radians about the unit vector `axis`.
pub fn rotate(m: &Mat4, angle: f32, axis: &Vec3) -> Mat4 {
    let (sin, cos) = (angle.sin(), angle.cos());
    let outer_product = axis * (axis * (1.0 - cos)).transpose();
    let rotation = outer_product + glm::Mat3::from_diagonal_element(cos) + (axis * sin).cross_matrix();
    m * glm::mat3_to_mat4(&rotation)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotate_is_a_right_handed_rotation() {
        let axis = glm::vec3(1.0, -2.0, 0.5).normalize();
        let error = rotate(&Mat4::identity(), 0.7, &axis) - glm::rotation(0.7, &axis);
        assert!(error.amax() < 1e-6);
    }
}
