//! How the vertices that a draw reads compare with the reference's.

use std::collections::{HashMap, HashSet};

use nalgebra_glm::{Vec3, Vec4};

use crate::capture::frame::{Array, Vertices};
use crate::diagnose::cause::{ArrayFlaw, Fault, ValuesFlaw};
use crate::program::attributes::Attribute;

/// True pi in place of 3.14159 moves a vertex by a twentieth of this.
const TOLERANCE: f32 = 1e-4;

fn positions(vertices: &Vertices) -> Vec<Vec3> {
    vertices.values.get(&Attribute::Position).into_iter().flatten().map(Vec4::xyz).collect()
}

/// Whether the two enclose their volumes with opposite windings.
pub fn is_reversed(actual: &Vertices, expected: &Vertices) -> bool {
    let volume =
        |vertices: &Vertices| positions(vertices).as_chunks().0.iter().map(|[a, b, c]| a.dot(&b.cross(c))).sum::<f32>();
    actual.mode == gl::TRIANGLES && volume(actual) * volume(expected) < -0.1
}

pub fn rewound(vertices: &Vertices) -> Vertices {
    let mut vertices = vertices.clone();
    for triangle in vertices.values.values_mut().flat_map(|values| values.as_chunks_mut::<3>().0) {
        triangle.swap(1, 2);
    }
    vertices
}

/// For each vertex of both, the first of the reference's that lies at the same point.
struct Matching {
    actual: Vec<usize>,
    expected: Vec<usize>,
}

impl Matching {
    /// `None` if some vertex is not one of the reference's.
    fn new(actual: &[Vec3], expected: &[Vec3]) -> Option<Self> {
        let cell = |point: Vec3| <[i32; 3]>::from(point.map(|at| (at / (2.0 * TOLERANCE)).floor() as i32));
        let mut firsts: HashMap<[i32; 3], usize> = HashMap::new();
        let find = |firsts: &HashMap<[i32; 3], usize>, point: Vec3| {
            let corner = |bits: u8| Vec3::from_fn(|axis, _| if bits >> axis & 1 == 0 { -TOLERANCE } else { TOLERANCE });
            let mut nearby = (0..8).filter_map(|bits| firsts.get(&cell(point + corner(bits))).copied());
            nearby.find(|&id| (expected[id] - point).amax() <= TOLERANCE)
        };
        let mut ids = Vec::new();
        for (index, &point) in expected.iter().enumerate() {
            ids.push(find(&firsts, point).unwrap_or_else(|| *firsts.entry(cell(point)).or_insert(index)));
        }
        Some(Self { actual: actual.iter().map(|&point| find(&firsts, point)).collect::<Option<_>>()?, expected: ids })
    }

    /// The same points, closed in the same way, with the same area: order and diagonals are free.
    fn is_same_surface(&self, points: &[Vec3]) -> bool {
        let census = |ids: &[usize]| {
            let triangles: Vec<[usize; 3]> =
                ids.as_chunks().0.iter().copied().filter(|[a, b, c]| a != b && b != c && c != a).collect();
            let edges: HashSet<(usize, usize)> =
                triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
            let open_edges = edges.iter().filter(|&&(a, b)| !edges.contains(&(b, a))).count();
            let area =
                |&[a, b, c]: &[usize; 3]| f64::from((points[b] - points[a]).cross(&(points[c] - points[a])).norm());
            ((triangles.len(), edges.len(), open_edges), triangles.iter().map(area).sum::<f64>())
        };
        let (actual, expected) = (census(&self.actual), census(&self.expected));
        actual.0 == expected.0 && (actual.1 / expected.1 - 1.0).abs() < 1e-4
    }

    /// What is wrong with an attribute, if at some point it has none of the values that the reference has there.
    fn values_flaw(&self, values: &[Vec4], expected: &[Vec4], points: &[Vec3]) -> Option<ValuesFlaw> {
        let mut at_point: HashMap<usize, Vec<Vec3>> = HashMap::new();
        for (id, value) in self.expected.iter().zip(expected) {
            at_point.entry(*id).or_default().push(value.xyz());
        }
        let is_there =
            |id: &usize, value: Vec3| at_point[id].iter().any(|expected| (expected - value).norm() <= TOLERANCE);
        let pairs = || self.actual.iter().zip(values.iter().map(Vec4::xyz));
        let (&id, actual) = pairs().find(|(id, value)| !is_there(id, *value))?;
        Some(if pairs().all(|(&id, value)| (value - points[id]).norm() <= 2.0 * TOLERANCE) {
            ValuesFlaw::ArePositions
        } else if pairs().all(|(id, value)| is_there(id, -value)) {
            ValuesFlaw::AreNegated
        } else {
            ValuesFlaw::At { position: points[id], actual, expected: at_point[&id][0] }
        })
    }
}

/// Nothing if they are the reference's surface, with its normals and the rest.
pub fn faults(actual: &Vertices, expected: &Vertices) -> Vec<Fault> {
    if (actual.mode, &actual.values) == (expected.mode, &expected.values) {
        return Vec::new();
    }
    if actual.fetch.lacks_vertex_array {
        return vec![Fault::NoVertexArray];
    }
    let (points, expected_points) = (positions(actual), positions(expected));
    let matching = Matching::new(&points, &expected_points);
    let is_same_surface =
        actual.mode == expected.mode && matching.as_ref().is_some_and(|it| it.is_same_surface(&expected_points));
    let shape_fault = if is_same_surface { None } else { call_fault(actual, expected, matching.is_some()) };

    let mut faults = Vec::new();
    for (&attribute, array) in &actual.fetch.arrays {
        let is_position = attribute == Attribute::Position;
        let Some(expected_values) = expected.values.get(&attribute).filter(|_| !is_position || !is_same_surface) else {
            continue;
        };
        let wrong_values = matching
            .as_ref()
            .and_then(|it| it.values_flaw(&actual.values[&attribute], expected_values, &expected_points));
        // Wrong indices run past the end of every array.
        let highest_index = if shape_fault.is_some() { 0 } else { actual.fetch.highest_index };
        let array = array.clone();
        match (array_flaw(&array, attribute, highest_index), wrong_values) {
            (Some(flaw), wrong) if wrong.is_some() || matching.is_none() => faults.push(Fault::Array { array, flaw }),
            (_, Some(flaw)) => faults.push(Fault::Values { attribute, array, flaw }),
            _ => {}
        }
    }
    let positions_array = actual.fetch.arrays.get(&Attribute::Position);
    let is_about_positions =
        |fault: &Fault| matches!(fault, Fault::Array { array, .. } if Some(array) == positions_array);
    if !is_same_surface && (shape_fault.is_some() || !faults.iter().any(is_about_positions)) {
        let tori = torus_arguments(&points)
            .zip(torus_arguments(&expected_points))
            .filter(|(actual, expected)| actual != expected);
        let tori = tori.map(|(actual, expected)| Fault::TorusShape { actual, expected });
        faults.insert(
            0,
            shape_fault
                .or(tori)
                .unwrap_or(Fault::Triangles { actual: points.len() / 3, expected: expected_points.len() / 3 }),
        );
    }
    faults
}

/// A slip in the draw call's own arguments.
fn call_fault(actual: &Vertices, expected: &Vertices, has_the_right_points: bool) -> Option<Fault> {
    let (count, expected_count) = (actual.fetch.count, expected.count);
    if actual.mode != expected.mode || (actual.fetch.mode != expected.fetch.mode && count == expected.fetch.count) {
        return Some(Fault::Mode { expected: expected.mode });
    }
    // How many the buffers were filled for.
    let held = match actual.fetch.indices {
        Some((read, bytes)) => {
            if let Some(held) =
                [4, 2].into_iter().find(|&size| size != read && bytes == count * size && count == expected_count)
            {
                return Some(Fault::IndexType { read, held });
            }
            if bytes / read < count && bytes / read != expected_count {
                return Some(Fault::TooFewIndices { asked: count, held: bytes / read });
            }
            bytes / read
        }
        None => {
            actual.fetch.arrays.get(&Attribute::Position).map_or(0, |array| array.buffer_bytes / array.stride.max(1))
        }
    };
    let is_miscounted = count != expected_count && (held == expected_count || has_the_right_points && count < held);
    (is_miscounted && actual.fetch.mode == expected.fetch.mode)
        .then_some(Fault::Count { actual: count, expected: expected_count })
}

fn array_flaw(array: &Array, attribute: Attribute, highest_index: usize) -> Option<ArrayFlaw> {
    let components = if attribute == Attribute::TexCoord { 2 } else { 3 };
    let needed = array.offset.saturating_add(highest_index.saturating_mul(array.stride)).saturating_add(array.size * 4);
    Some(if !array.is_enabled {
        ArrayFlaw::Disabled
    } else if array.buffer == 0 {
        ArrayFlaw::NoBuffer
    } else if array.gl_type != gl::FLOAT
        || array.size < components
        || (array.size > components && needed > array.buffer_bytes)
    {
        ArrayFlaw::Format { components }
    } else if array.stride < components * 4 || !array.stride.is_multiple_of(4) {
        ArrayFlaw::Stride { components }
    } else if !array.offset.is_multiple_of(4) {
        ArrayFlaw::Offset
    } else if needed > array.buffer_bytes {
        ArrayFlaw::TooShort { needed }
    } else {
        return None;
    })
}

/// As `Torus(inner, outer, prec)` would have them, if the points are such a torus.
fn torus_arguments(points: &[Vec3]) -> Option<(f32, f32, usize)> {
    let outer = points.iter().map(|point| point.y.abs()).fold(0.0, f32::max);
    let inner = points.iter().map(|point| point.xz().norm()).fold(0.0, f32::max) - outer;
    let is_on_tube =
        |point: &Vec3| ((point.xz().norm() - inner).hypot(point.y) - outer).abs() < 0.1 * outer || inner < outer;
    let prec = (points.len() / 6).isqrt();
    let tidy = |radius: f32| (radius * 100.0).round() / 100.0;
    (prec * prec * 6 == points.len() && inner > 0.01 && points.iter().all(is_on_tube))
        .then(|| (tidy(inner), tidy(outer), prec))
}

pub fn is_torus(vertices: &Vertices) -> bool {
    torus_arguments(&positions(vertices)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::book::torus::Torus;
    use crate::capture::frame::Fetch;

    fn torus(outer: f32) -> Vertices {
        let torus = Torus::new(0.8, outer, 12);
        let expand =
            |values: &[Vec3]| torus.get_indices().iter().map(|&index| values[index as usize].push(1.0)).collect();
        let array = |location| Array {
            location,
            is_enabled: true,
            size: 3,
            gl_type: gl::FLOAT,
            stride: 12,
            buffer: 1,
            buffer_bytes: 169 * 12,
            ..Array::default()
        };
        let arrays = [(Attribute::Position, array(0)), (Attribute::Normal, array(1))].into();
        let fetch = Fetch {
            mode: gl::TRIANGLES,
            count: 864,
            indices: Some((4, 864 * 4)),
            highest_index: 168,
            arrays,
            lacks_vertex_array: false,
        };
        let values =
            [(Attribute::Position, expand(torus.get_vertices())), (Attribute::Normal, expand(torus.get_normals()))];
        Vertices { mode: gl::TRIANGLES, count: 864, values: values.into(), fetch }
    }

    fn ids(change: impl Fn(&mut Vertices)) -> Vec<&'static str> {
        let mut actual = torus(0.4);
        change(&mut actual);
        faults(&actual, &torus(0.4)).iter().map(Fault::id).collect()
    }

    fn spoil(vertices: &mut Vertices, attribute: Attribute) -> &mut Array {
        vertices.values.get_mut(&attribute).unwrap().rotate_left(1);
        vertices.fetch.arrays.get_mut(&attribute).unwrap()
    }

    #[test]
    fn order_and_winding_are_no_fault() {
        assert!(ids(|actual| *actual = rewound(actual)).is_empty());
        assert!(is_reversed(&rewound(&torus(0.4)), &torus(0.4)) && !is_reversed(&torus(0.3), &torus(0.4)));
    }

    #[test]
    fn each_slip_is_one_fault() {
        assert_eq!(
            faults(&torus(0.3), &torus(0.4)),
            [Fault::TorusShape { actual: (0.8, 0.3, 12), expected: (0.8, 0.4, 12) }]
        );
        assert_eq!(ids(|actual| spoil(actual, Attribute::Normal).stride = 3), ["attribute-stride"]);
        assert_eq!(ids(|actual| spoil(actual, Attribute::Normal).offset = 3), ["attribute-offset"]);
        assert_eq!(ids(|actual| spoil(actual, Attribute::Normal).size = 2), ["attribute-format"]);
        assert_eq!(ids(|actual| spoil(actual, Attribute::Normal).is_enabled = false), ["attribute-disabled"]);
        assert_eq!(ids(|actual| spoil(actual, Attribute::Normal).buffer_bytes = 169), ["attribute-buffer"]);
        assert_eq!(ids(|actual| _ = spoil(actual, Attribute::Normal)), ["attribute-values"]);
        let shorten = |actual: &mut Vertices| actual.values.values_mut().for_each(|values| values.truncate(300));
        let with = |change: fn(&mut Fetch)| {
            ids(|actual| {
                shorten(actual);
                change(&mut actual.fetch)
            })
        };
        assert_eq!(with(|fetch| fetch.count = 300), ["draw-count"]);
        assert_eq!(with(|fetch| fetch.indices = Some((2, 864 * 4))), ["index-type"]);
        assert_eq!(with(|fetch| fetch.indices = Some((4, 864))), ["index-buffer"]);
        assert_eq!(with(|fetch| fetch.mode = gl::TRIANGLE_STRIP), ["draw-mode"]);
    }
}
