//! The surface that a draw's vertices make, whatever their order.

use std::collections::{HashMap, HashSet};

use nalgebra_glm::{Vec3, Vec4};

use crate::program::attributes::Attribute;
use crate::replay::state::vertices::{Array, Vertices};

/// True pi in place of 3.14159 moves a vertex by a twentieth of this.
pub const TOLERANCE: f32 = 1e-4;

pub fn values_of(vertices: &Vertices, array: &Array) -> Vec<Vec3> {
    vertices.values(array).iter().map(Vec4::xyz).collect()
}

pub fn values(vertices: &Vertices, attribute: Attribute) -> Vec<Vec3> {
    vertices.array(attribute).map(|array| values_of(vertices, array)).unwrap_or_default()
}

pub fn positions(vertices: &Vertices) -> Vec<Vec3> {
    values(vertices, Attribute::Position)
}

/// Whether the two enclose their volumes with opposite windings.
pub fn is_reversed(actual: &Vertices, expected: &Vertices) -> bool {
    let volume =
        |vertices: &Vertices| positions(vertices).as_chunks().0.iter().map(|[a, b, c]| a.dot(&b.cross(c))).sum::<f32>();
    actual.primitive() == gl::TRIANGLES && volume(actual) * volume(expected) < -0.1
}

/// Triangles, with vertices that lie at one point taken as one.
pub struct Surface {
    pub points: Vec<Vec3>,
    /// For each vertex, the first that lies at the same point.
    pub ids: Vec<usize>,
    firsts: HashMap<[i32; 3], Vec<usize>>,
}

fn cell(point: Vec3) -> [i32; 3] {
    point.map(|at| (at / (2.0 * TOLERANCE)).floor() as i32).into()
}

impl Surface {
    pub fn new(points: Vec<Vec3>) -> Self {
        let mut surface = Self { points, ids: Vec::new(), firsts: HashMap::new() };
        for index in 0..surface.points.len() {
            let point = surface.points[index];
            let id = surface.find(point).unwrap_or_else(|| {
                surface.firsts.entry(cell(point)).or_default().push(index);
                index
            });
            surface.ids.push(id);
        }
        surface
    }

    pub fn find(&self, point: Vec3) -> Option<usize> {
        let corner = |bits: u8| Vec3::from_fn(|axis, _| if bits >> axis & 1 == 0 { -TOLERANCE } else { TOLERANCE });
        let nearby = (0..8).filter_map(|bits| self.firsts.get(&cell(point + corner(bits)))).flatten().copied();
        // The earliest, so that a point keeps the id that it was given before later ones were added.
        nearby.filter(|&id| (self.points[id] - point).amax() <= TOLERANCE).min()
    }

    /// `None` if some point is not one of this surface's.
    pub fn ids_of(&self, points: &[Vec3]) -> Option<Vec<usize>> {
        points.iter().map(|&point| self.find(point)).collect()
    }

    /// The same points, closed in the same way, with the same area: order and diagonals are free.
    pub fn is_made_by(&self, points: &[Vec3]) -> bool {
        let census = |ids: &[usize]| {
            let triangles: Vec<[usize; 3]> =
                ids.as_chunks().0.iter().copied().filter(|[a, b, c]| a != b && b != c && c != a).collect();
            let edges: HashSet<(usize, usize)> =
                triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
            let open_edges = edges.iter().filter(|&&(a, b)| !edges.contains(&(b, a))).count();
            let area = triangles.iter().map(|corners| f64::from(face_normal(corners.map(|id| self.points[id])).norm()));
            ((triangles.len(), edges.len(), open_edges), area.sum::<f64>())
        };
        let is_near = |(actual, expected): (&Vec3, &Vec3)| (actual - expected).amax() <= TOLERANCE;
        if points.len() == self.points.len() && points.iter().zip(&self.points).all(is_near) {
            return true;
        }
        self.ids_of(points).is_some_and(|ids| {
            let (actual, expected) = (census(&ids), census(&self.ids));
            actual.0 == expected.0 && (actual.1 / expected.1 - 1.0).abs() < 1e-4
        })
    }
}

fn face_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(&(c - a))
}

/// As `Torus(inner, outer, prec)` would have them, if the points are such a torus.
pub fn torus_arguments(points: &[Vec3]) -> Option<(f32, f32, usize)> {
    let outer = points.iter().map(|point| point.y.abs()).fold(0.0, f32::max);
    let inner = points.iter().map(|point| point.xz().norm()).fold(0.0, f32::max) - outer;
    let is_on_tube = |point: &Vec3| {
        // A tube that is wider than its hole passes through the axis.
        let off_by = |side: f32| ((side * point.xz().norm() - inner).hypot(point.y) - outer).abs();
        off_by(1.0).min(off_by(-1.0)) < 0.1 * outer
    };
    let prec = (points.len() / 6).isqrt();
    let tidy = |radius: f32| (radius * 100.0).round() / 100.0;
    (prec * prec * 6 == points.len() && inner > 0.01 && points.iter().all(is_on_tube))
        .then(|| (tidy(inner), tidy(outer), prec))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::book::torus::Torus;

    fn torus(outer: f32) -> Vec<Vec3> {
        let torus = Torus::new(0.8, outer, 12);
        torus.get_indices().iter().map(|&index| torus.get_vertices()[index as usize]).collect()
    }

    #[test]
    fn order_and_winding_make_no_other_surface() {
        let surface = Surface::new(torus(0.4));
        assert!(surface.is_made_by(&torus(0.4).into_iter().rev().collect::<Vec<_>>()));
        assert!(!surface.is_made_by(&torus(0.3)) && !surface.is_made_by(&surface.points[..300]));
    }

    #[test]
    fn points_that_nearly_touch_are_each_found() {
        let points = [0.1, 1.9, 1000.0].map(|steps| Vec3::repeat(steps * TOLERANCE)).to_vec();
        let surface = Surface::new(points.clone());
        assert_eq!(surface.ids_of(&points), Some(vec![0, 1, 2]));
    }

    #[test]
    fn a_torus_is_known_at_any_size() {
        assert_eq!(torus_arguments(&torus(0.3)), Some((0.8, 0.3, 12)));
    }
}
