//! Winds every triangle the way that it faces, and makes the normals that the file lacks.

use std::f32::consts::PI;

use ahash::AHashMap;
use nalgebra_glm::Vec3;
use rayon::prelude::*;

use super::{NONE, Smoothing, Triangle};

/// Where the file names no smoothing groups, faces that meet at a sharper angle keep their edge.
const CREASE_DEGREES: f32 = 40.0;

/// Gives each corner a normal, and returns the normals that the corners then index.
pub fn complete(triangles: &mut Vec<Triangle>, positions: &[[f32; 3]], given: &[Option<[f32; 3]>]) -> Vec<[f32; 3]> {
    let mut normals: Vec<[f32; 3]> = given.iter().map(|normal| normal.unwrap_or_default()).collect();
    triangles.retain(|triangle| area_vector(triangle, positions).norm_squared() > 0.0);
    for triangle in triangles.iter_mut() {
        let mut facing = Vec3::zeros();
        for corner in &mut triangle.corners {
            match given.get(corner.normal as usize).copied().flatten() {
                Some(normal) => facing += Vec3::from(normal),
                None => corner.normal = NONE,
            }
        }
        if facing.dot(&area_vector(triangle, positions)) < 0.0 {
            triangle.corners.swap(1, 2);
        }
    }
    if triangles.iter().any(|triangle| triangle.corners.iter().any(|corner| corner.normal == NONE)) {
        weld(triangles, positions);
        let neighbours = neighbours(triangles, positions.len());
        let flipped = orient(triangles, positions, &neighbours);
        generate(triangles, positions, &neighbours, &flipped, &mut normals);
        for (triangle, _) in triangles.iter_mut().zip(flipped).filter(|(_, flipped)| *flipped) {
            triangle.corners.swap(1, 2);
        }
    }
    normals
}

fn points(triangle: &Triangle, positions: &[[f32; 3]]) -> [Vec3; 3] {
    let point = |corner: usize| Vec3::from(positions[triangle.corners[corner].position as usize]);
    [point(0), point(1), point(2)]
}

fn area_vector(triangle: &Triangle, positions: &[[f32; 3]]) -> Vec3 {
    let [a, b, c] = points(triangle, positions);
    (b - a).cross(&(c - a))
}

/// Makes corners at one point share one index, so that patches listed apart still join.
fn weld(triangles: &mut [Triangle], positions: &[[f32; 3]]) {
    let mut first_at = AHashMap::with_capacity(positions.len());
    // Adding zero makes -0 the same as 0.
    let bits = |coordinate: f32| (coordinate + 0.0).to_bits();
    let first =
        |(index, &[x, y, z]): (usize, &[f32; 3])| *first_at.entry([bits(x), bits(y), bits(z)]).or_insert(index as u32);
    let welded: Vec<u32> = positions.iter().enumerate().map(first).collect();
    for corner in triangles.iter_mut().flat_map(|triangle| &mut triangle.corners) {
        corner.position = welded[corner.position as usize];
    }
}

// Corner `3t + k` is triangle t's kth, and edge `3t + k` runs from it to the next corner.

fn next(corner: usize) -> usize {
    corner - corner % 3 + (corner + 1) % 3
}

fn position_at(triangles: &[Triangle], corner: usize) -> u32 {
    triangles[corner / 3].corners[corner % 3].position
}

/// For each edge, the other triangle's copy of it, where exactly two triangles meet.
fn neighbours(triangles: &[Triangle], point_count: usize) -> Vec<u32> {
    let ends = |edge: usize| {
        let (from, to) = (position_at(triangles, edge), position_at(triangles, next(edge)));
        (from.min(to) as usize, from.max(to))
    };
    // The edges are chained by their lower end, so only each point's own few need sorting.
    let edge_count = triangles.len() * 3;
    let mut last_at = vec![NONE; point_count];
    let earlier: Vec<u32> =
        (0..edge_count).map(|edge| std::mem::replace(&mut last_at[ends(edge).0], edge as u32)).collect();
    let (mut neighbours, mut edges) = (vec![NONE; edge_count], Vec::new());
    for mut edge in last_at {
        edges.clear();
        while edge != NONE {
            edges.push((ends(edge as usize).1, edge));
            edge = earlier[edge as usize];
        }
        edges.sort_unstable();
        for shared in edges.chunk_by(|a, b| a.0 == b.0) {
            if let &[(_, a), (_, b)] = shared {
                neighbours[a as usize] = b;
                neighbours[b as usize] = a;
            }
        }
    }
    neighbours
}

/// Which triangles to flip so that each connected part is wound one way. A closed part is turned
/// outward; an open one follows its own normals, or else most of its triangles.
fn orient(triangles: &[Triangle], positions: &[[f32; 3]], neighbours: &[u32]) -> Vec<bool> {
    let mut flipped = vec![false; triangles.len()];
    let mut seen = vec![false; triangles.len()];
    let mut part = Vec::new();
    for seed in 0..triangles.len() {
        if std::mem::replace(&mut seen[seed], true) {
            continue;
        }
        part.clear();
        part.push(seed);
        let origin = points(&triangles[seed], positions)[0];
        let (mut visited, mut is_closed, mut volume, mut votes, mut normal_votes) = (0, true, 0.0, 0.0, 0.0);
        while let Some(&here) = part.get(visited) {
            visited += 1;
            let sign = if flipped[here] { -1.0 } else { 1.0 };
            let offset = points(&triangles[here], positions)[0] - origin;
            volume += sign * f64::from(offset.dot(&area_vector(&triangles[here], positions)));
            votes += sign;
            normal_votes += if triangles[here].corners[0].normal == NONE { 0.0 } else { sign };
            for (edge, &twin) in neighbours.iter().enumerate().skip(here * 3).take(3) {
                let there = twin as usize / 3;
                is_closed &= twin != NONE;
                if twin != NONE && !std::mem::replace(&mut seen[there], true) {
                    // Triangles wound alike run along their shared edge in opposite directions.
                    flipped[there] =
                        flipped[here] ^ (position_at(triangles, edge) == position_at(triangles, twin as usize));
                    part.push(there);
                }
            }
        }
        let evidence = [normal_votes, if is_closed { volume } else { 0.0 }, votes];
        if evidence.into_iter().find(|&amount| amount != 0.0).is_some_and(|amount| amount < 0.0) {
            for &triangle in &part {
                flipped[triangle] ^= true;
            }
        }
    }
    flipped
}

/// The corners around a point share one normal wherever smooth edges connect them.
fn generate(
    triangles: &mut [Triangle],
    positions: &[[f32; 3]],
    neighbours: &[u32],
    flipped: &[bool],
    normals: &mut Vec<[f32; 3]>,
) {
    let face_normal = |(triangle, &flipped): (&Triangle, &bool)| {
        let normal: Vec3 = area_vector(triangle, positions).cast::<f64>().normalize().cast();
        if flipped { -normal } else { normal }
    };
    let face_normals: Vec<Vec3> = triangles.par_iter().zip(flipped).map(face_normal).collect();
    // Weighting by angle makes the result independent of how polygons were cut up.
    let angles_of = |[a, b, c]: [Vec3; 3]| {
        let (at_a, at_b) = ((b - a).angle(&(c - a)), (c - b).angle(&(a - b)));
        [at_a, at_b, (PI - at_a - at_b).max(0.0)]
    };
    let angles: Vec<[f32; 3]> = triangles.par_iter().map(|triangle| angles_of(points(triangle, positions))).collect();
    let crease = CREASE_DEGREES.to_radians().cos();

    let mut leaders: Vec<u32> = (0..neighbours.len() as u32).collect();
    for (edge, twin) in neighbours.iter().enumerate().filter(|&(edge, &twin)| twin < edge as u32) {
        let twin = *twin as usize;
        let is_smooth = triangles[edge / 3].smoothing == triangles[twin / 3].smoothing
            && match triangles[edge / 3].smoothing {
                Smoothing::ByAngle => face_normals[edge / 3].dot(&face_normals[twin / 3]) > crease,
                Smoothing::Off => false,
                Smoothing::Group(_) => true,
            };
        if is_smooth {
            let same_way = position_at(triangles, edge) == position_at(triangles, twin);
            let across = if same_way { [twin, next(twin)] } else { [next(twin), twin] };
            for (here, there) in [edge, next(edge)].into_iter().zip(across) {
                let (a, b) = (leader(&mut leaders, here), leader(&mut leaders, there));
                leaders[a.max(b)] = a.min(b) as u32;
            }
        }
    }

    // A leader is its group's lowest corner, so it is met first.
    let mut slots = vec![NONE; leaders.len()];
    let mut sums: Vec<(Vec3, Vec3)> = Vec::new();
    for corner in 0..leaders.len() {
        let (triangle, k) = (&mut triangles[corner / 3], corner % 3);
        let first = leader(&mut leaders, corner);
        if first == corner {
            slots[first] = sums.len() as u32;
            sums.push((Vec3::zeros(), face_normals[corner / 3]));
        }
        sums[slots[first] as usize].0 += face_normals[corner / 3] * angles[corner / 3][k];
        if triangle.corners[k].normal == NONE {
            triangle.corners[k].normal = normals.len() as u32 + slots[first];
        }
    }
    normals.extend(sums.into_iter().map(|(sum, flat)| <[f32; 3]>::from(sum.try_normalize(1e-6).unwrap_or(flat))));
}

fn leader(leaders: &mut [u32], mut corner: usize) -> usize {
    while leaders[corner] as usize != corner {
        leaders[corner] = leaders[leaders[corner] as usize];
        corner = leaders[corner] as usize;
    }
    corner
}
