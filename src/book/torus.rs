//! The book's `Torus` class.

use nalgebra_glm::{self as glm, Mat3, Mat4, Vec2, Vec3, vec2, vec3};

use super::rotate::rotate;

/// `prec + 1` rings of `prec + 1` vertices, around the y axis. The last of each repeats the first, with
/// other texture coordinates.
#[derive(Default)]
pub struct Torus {
    indices: Vec<u32>,
    vertices: Vec<Vec3>,
    tex_coords: Vec<Vec2>,
    normals: Vec<Vec3>,
    s_tangents: Vec<Vec3>,
    t_tangents: Vec<Vec3>,
}

#[allow(clippy::approx_constant, reason = "it is the book's constant, and true pi moves 52 pixels")]
fn to_radians(degrees: f32) -> f32 {
    (degrees * 2.0 * 3.14159) / 360.0
}

/// An angle of `step` parts in `prec`.
fn turn(step: u32, prec: u32, axis: Vec3) -> Mat3 {
    let angle = to_radians(step as f32 * 360.0 / prec as f32);
    glm::mat4_to_mat3(&rotate(&Mat4::identity(), angle, &axis))
}

impl Torus {
    /// `inner` reaches from the centre to the middle of the tube, and `outer` is the tube's radius.
    pub fn new(inner: f32, outer: f32, prec: u32) -> Self {
        let mut torus = Self::default();
        let around_tube: Vec<Mat3> = (0..=prec).map(|i| turn(i, prec, Vec3::z())).collect();
        for ring in 0..=prec {
            let around_centre = turn(ring, prec, Vec3::y());
            for (i, around_tube) in around_tube.iter().enumerate() {
                // A point on the first ring: a circle in the x-y plane, pushed out from the centre.
                let vertex = around_tube * vec3(outer, 0.0, 0.0) + vec3(inner, 0.0, 0.0);
                let t_tangent = around_tube * vec3(0.0, -1.0, 0.0);
                let s_tangent = vec3(0.0, 0.0, -1.0);
                let normal = t_tangent.cross(&s_tangent);

                // Every other ring is the first, swung around the centre.
                torus.vertices.push(around_centre * vertex);
                torus.t_tangents.push(around_centre * t_tangent);
                torus.s_tangents.push(around_centre * s_tangent);
                torus.normals.push(around_centre * normal);
                // Port: s runs on to 2, as in later editions. Wrapping it at 1 smears one band.
                torus.tex_coords.push(vec2(ring as f32 * 2.0 / prec as f32, i as f32 / prec as f32));
            }
        }
        // Two triangles join each pair of neighbours to the same pair in the next ring.
        for ring in 0..prec {
            for i in 0..prec {
                let here = ring * (prec + 1) + i;
                let next_ring = here + prec + 1;
                torus.indices.extend([here, next_ring, here + 1, here + 1, next_ring, next_ring + 1]);
            }
        }
        torus
    }

    pub fn get_num_vertices(&self) -> i32 {
        self.vertices.len() as i32
    }

    pub fn get_num_indices(&self) -> i32 {
        self.indices.len() as i32
    }

    pub fn get_indices(&self) -> &[u32] {
        &self.indices
    }

    pub fn get_vertices(&self) -> &[Vec3] {
        &self.vertices
    }

    pub fn get_tex_coords(&self) -> &[Vec2] {
        &self.tex_coords
    }

    pub fn get_normals(&self) -> &[Vec3] {
        &self.normals
    }

    pub fn get_s_tangents(&self) -> &[Vec3] {
        &self.s_tangents
    }

    pub fn get_t_tangents(&self) -> &[Vec3] {
        &self.t_tangents
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_books_torus_has_the_books_counts() {
        let torus = Torus::new(0.8, 0.4, 48);
        assert_eq!((torus.get_num_vertices(), torus.get_num_indices()), (2401, 13824));
        assert_eq!(torus.indices[..6], [0, 49, 1, 1, 49, 50]);
        assert_eq!(torus.tex_coords[2400], vec2(2.0, 1.0));
    }

    #[test]
    fn any_torus_lies_on_its_surface_and_faces_outward() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..30 {
            let inner = 0.5 + random.f32() * 2.0;
            let outer = inner * (0.1 + random.f32() * 0.7);
            let torus = Torus::new(inner, outer, random.u32(6..40));
            for i in 0..torus.vertices.len() {
                let [position, normal, tangent] = [torus.vertices[i], torus.normals[i], torus.s_tangents[i]];
                let tube_middle = glm::vec3(position.x, 0.0, position.z).normalize() * inner;
                assert!((position - tube_middle - normal * outer).norm() < 1e-4);
                assert!((normal.norm() - 1.0).abs() < 1e-5 && (tangent.norm() - 1.0).abs() < 1e-5);
                assert!(normal.dot(&tangent).abs() < 1e-5);
            }
            for triangle in torus.indices.chunks(3) {
                let [a, b, c] = [0, 1, 2].map(|k| torus.vertices[triangle[k] as usize]);
                let normal = torus.normals[triangle[0] as usize];
                assert!((b - a).cross(&(c - a)).dot(&normal) > 0.0, "wound counter-clockwise");
            }
        }
    }
}
