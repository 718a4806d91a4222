//! The book's `Torus` class.

use nalgebra_glm::{self as glm, Mat4, Vec3};

use crate::assets::Mesh;
use crate::math::{rotate, to_radians};

/// The listing's `Torus(inner, outer, prec)`: `prec + 1` rings of `prec + 1` vertices around +Y.
///
/// `inner` reaches from the centre to the middle of the tube, and `outer` is the tube's radius.
pub fn torus(inner: f32, outer: f32, prec: u32) -> Mesh {
    let turn = |step: u32, axis: Vec3| {
        let angle = to_radians(step as f32 * 360.0 / prec as f32);
        glm::mat4_to_mat3(&rotate(&Mat4::identity(), angle, &axis))
    };
    let s_tangent = glm::vec3(0.0, 0.0, -1.0);
    let first_ring: Vec<(Vec3, Vec3)> = (0..=prec)
        .map(|i| {
            let about_tube = turn(i, Vec3::z());
            let position = about_tube * glm::vec3(outer, 0.0, 0.0) + glm::vec3(inner, 0.0, 0.0);
            let t_tangent = about_tube * glm::vec3(0.0, -1.0, 0.0);
            (position, t_tangent.cross(&s_tangent))
        })
        .collect();

    let mut mesh = Mesh::default();
    for ring in 0..=prec {
        let about_centre = turn(ring, Vec3::y());
        for (i, (position, normal)) in first_ring.iter().enumerate() {
            mesh.positions.push((about_centre * position).into());
            mesh.normals.push((about_centre * normal).into());
            mesh.tangents.push((about_centre * s_tangent).into());
            // Port: s runs on to 2, as in later editions. Wrapping it at 1 smears one band.
            mesh.tex_coords.push([ring as f32 * 2.0 / prec as f32, i as f32 / prec as f32]);
        }
    }
    for ring in 0..prec {
        for i in 0..prec {
            let here = ring * (prec + 1) + i;
            let next_ring = here + prec + 1;
            mesh.indices.extend([here, next_ring, here + 1, here + 1, next_ring, next_ring + 1]);
        }
    }
    mesh
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_books_torus_has_the_books_counts() {
        let mesh = torus(0.8, 0.4, 48);
        assert_eq!((mesh.positions.len(), mesh.indices.len()), (2401, 13824));
        assert_eq!(mesh.indices[..6], [0, 49, 1, 1, 49, 50]);
        assert_eq!(mesh.tex_coords[2400], [2.0, 1.0]);
    }

    #[test]
    fn any_torus_lies_on_its_surface_and_faces_outward() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..30 {
            let inner = 0.5 + random.f32() * 2.0;
            let outer = inner * (0.1 + random.f32() * 0.7);
            let mesh = torus(inner, outer, random.u32(6..40));
            for i in 0..mesh.positions.len() {
                let [position, normal, tangent] =
                    [mesh.positions[i], mesh.normals[i], mesh.tangents[i]].map(Vec3::from);
                let tube_middle = glm::vec3(position.x, 0.0, position.z).normalize() * inner;
                assert!((position - tube_middle - normal * outer).norm() < 1e-4);
                assert!((normal.norm() - 1.0).abs() < 1e-5 && (tangent.norm() - 1.0).abs() < 1e-5);
                assert!(normal.dot(&tangent).abs() < 1e-5);
            }
            for triangle in mesh.indices.chunks(3) {
                let [a, b, c] = [0, 1, 2].map(|k| Vec3::from(mesh.positions[triangle[k] as usize]));
                let normal = Vec3::from(mesh.normals[triangle[0] as usize]);
                assert!((b - a).cross(&(c - a)).dot(&normal) > 0.0, "wound counter-clockwise");
            }
        }
    }
}
