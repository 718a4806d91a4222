//! Turns OBJ's three indices a corner into the one that GL takes, and adds tangents.

use ahash::AHashMap;
use nalgebra_glm::{Vec2, Vec3};

use super::Triangle;
use crate::assets::Mesh;

pub fn interleave(
    triangles: &[Triangle],
    positions: &[[f32; 3]],
    own_positions: &[[f32; 3]],
    normals: &[[f32; 3]],
    tex_coords: &[[f32; 2]],
) -> Mesh {
    let mut mesh = Mesh { indices: Vec::with_capacity(triangles.len() * 3), ..Mesh::default() };
    // Most normals belong to one vertex, and an array finds that one far faster than a map does.
    let mut first_with_normal = vec![None; normals.len()];
    let mut others = AHashMap::new();
    for corner in triangles.iter().flat_map(|triangle| triangle.corners) {
        let mut add = || {
            mesh.positions.push(positions[corner.position as usize]);
            mesh.own_positions.push(own_positions[corner.position as usize]);
            mesh.normals.push(normals[corner.normal as usize]);
            mesh.tex_coords.push(tex_coords.get(corner.tex_coord as usize).copied().unwrap_or_default());
            mesh.positions.len() as u32 - 1
        };
        let (first, index) = *first_with_normal[corner.normal as usize].get_or_insert_with(|| (corner, add()));
        let index = if first == corner { index } else { *others.entry(corner).or_insert_with(add) };
        mesh.indices.push(index);
    }
    mesh.tangents = tangents(&mesh);
    mesh
}

fn tangents(mesh: &Mesh) -> Vec<[f32; 3]> {
    let mut sums = vec![Vec3::zeros(); mesh.positions.len()];
    let position = |index: u32| Vec3::from(mesh.positions[index as usize]);
    let tex_coord = |index: u32| Vec2::from(mesh.tex_coords[index as usize]);
    for &[a, b, c] in mesh.indices.as_chunks().0 {
        let (edge_b, edge_c) = (position(b) - position(a), position(c) - position(a));
        let (to_b, to_c) = (tex_coord(b) - tex_coord(a), tex_coord(c) - tex_coord(a));
        let along_s = (edge_b * to_c.y - edge_c * to_b.y) * to_b.perp(&to_c).signum();
        for index in [a, b, c] {
            sums[index as usize] += along_s;
        }
    }
    let tangent = |(sum, normal): (Vec3, &[f32; 3])| {
        let normal = Vec3::from(*normal);
        let in_surface =
            (sum - normal * normal.dot(&sum)).try_normalize(1e-15).filter(|unit| unit.dot(&normal).abs() < 1e-3);
        // Without texture coordinates, any direction along the surface will do.
        in_surface.unwrap_or_else(|| normal.cross(&Vec3::ith(normal.iamin(), 1.0)).normalize()).into()
    };
    sums.into_iter().zip(&mesh.normals).map(tangent).collect()
}
