//! The vertices that a draw call really reads, and how their surface compares with the book's.

use std::collections::{HashMap, HashSet};

use gl::types::GLenum;
use nalgebra_glm::Vec3;

use super::aspects::{Contrast, Weight};
use crate::assets::Mesh;
use crate::diff::recording::tracker::{Attribute, Indices, VertexInput};

/// True pi in place of 3.14159 moves a vertex by a twentieth of this.
const TOLERANCE: f32 = 1e-4;
const MAX_VERTICES: usize = 1 << 24;

/// An attribute that the vertex shader reads.
#[derive(PartialEq)]
pub struct Wanted {
    pub name: String,
    pub location: u32,
}

/// Without indices: three vertices a triangle.
pub struct Geometry {
    pub mode: GLenum,
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    /// Whether it is wound the other way from the book's.
    pub is_reversed: bool,
    /// How it differs from the book's, to follow "The torus draw".
    pub difference: Option<Contrast>,
}

impl Geometry {
    pub fn of(mesh: &Mesh) -> Self {
        let expand = |values: &[[f32; 3]]| mesh.indices.iter().map(|&index| values[index as usize].into()).collect();
        Self {
            mode: gl::TRIANGLES,
            positions: expand(&mesh.positions),
            normals: expand(&mesh.normals),
            is_reversed: false,
            difference: None,
        }
    }

    /// `wanted` is the position, then the normal.
    pub fn read(inputs: &[VertexInput], wanted: &[Option<Wanted>; 2], book: &Self) -> Self {
        let input = &inputs[0];
        let mut faults = Vec::new();
        let indices: Vec<usize> =
            inputs.iter().flat_map(|input| vertex_order(input, &mut faults)).take(MAX_VERTICES).collect();
        let [positions, normals] =
            wanted.each_ref().map(|wanted| wanted.as_ref().map(|wanted| fetch(input, wanted, &indices, &mut faults)));
        let is_filled = matches!(input.mode, gl::TRIANGLES | gl::TRIANGLE_STRIP | gl::TRIANGLE_FAN);
        let has_normals = normals.is_some();
        let mut geometry = Self {
            mode: if is_filled { gl::TRIANGLES } else { input.mode },
            positions: positions.unwrap_or_else(|| vec![Vec3::zeros(); indices.len()]),
            normals: normals.unwrap_or_else(|| vec![Vec3::zeros(); indices.len()]),
            is_reversed: false,
            difference: None,
        };
        geometry.is_reversed = is_filled && geometry.volume() * book.volume() < -0.1;
        let matching = Matching::new(&geometry, book);
        if let Some(matching) = matching.as_ref().filter(|_| !has_normals) {
            geometry.normals = matching.ids.iter().map(|&id| book.normals[id]).collect();
        }
        if (&geometry.positions, &geometry.normals, geometry.mode) == (&book.positions, &book.normals, book.mode) {
            return geometry;
        }
        let is_same_surface =
            is_filled && matching.as_ref().is_some_and(|matching| matching.is_same_surface(&geometry, book));
        if input.mode != gl::TRIANGLES && !is_same_surface {
            faults.insert(0, format!("uses {}, and should use GL_TRIANGLES.", input.mode_name));
        }
        geometry.difference = Some(match (faults.into_iter().next(), matching) {
            (Some(fault), _) => (Weight::Real, fault),
            (None, Some(matching)) if is_same_surface => matching.compare_normals(&geometry, book, wanted[1].as_ref()),
            (None, matching) => (Weight::Arithmetic, describe_shape(&geometry, book, input, matching.is_some())),
        });
        geometry
    }

    fn triangles(&self) -> &[[Vec3; 3]] {
        self.positions.as_chunks().0
    }

    /// Six times the volume enclosed; negative if it is wound inward.
    fn volume(&self) -> f32 {
        self.triangles().iter().map(|[a, b, c]| a.dot(&b.cross(c))).sum()
    }

    fn area(&self) -> f64 {
        self.triangles().iter().map(|[a, b, c]| f64::from((b - a).cross(&(c - a)).norm())).sum()
    }

    /// As `Torus(inner, outer, _)` would have them.
    fn radii(&self) -> (f32, f32) {
        let outer = self.positions.iter().map(|point| point.y.abs()).fold(0.0, f32::max);
        (self.positions.iter().map(|point| point.xz().norm()).fold(0.0, f32::max) - outer, outer)
    }
}

/// The vertices read, with strips and fans written out as triangles.
fn vertex_order(input: &VertexInput, faults: &mut Vec<String>) -> Vec<usize> {
    if !input.has_vertex_array {
        faults.push("has no vertex array object bound, so a core context draws nothing.\nFix: glGenVertexArrays and glBindVertexArray in setupVertices().".into());
        return Vec::new();
    }
    let order: Vec<usize> = match &input.indices {
        None => (input.first..input.first + input.count.min(MAX_VERTICES)).collect(),
        Some(Indices { data, gl_type, offset }) => {
            let Some(size) = [(gl::UNSIGNED_BYTE, 1), (gl::UNSIGNED_SHORT, 2), (gl::UNSIGNED_INT, 4)]
                .iter()
                .find(|(known, _)| known == gl_type)
                .map(|(_, size)| *size)
            else {
                faults.push("gives glDrawElements an index type that GL refuses.\nFix: use GL_UNSIGNED_INT.".into());
                return Vec::new();
            };
            let held = data.get(*offset..).unwrap_or_default();
            if held.len() / size < input.count {
                faults.push(format!(
                    "asks for {} indices, and the element buffer holds {}.\nFix: bind it to GL_ELEMENT_ARRAY_BUFFER, and give glBufferData its size in bytes: ind.size() * 4.",
                    input.count,
                    held.len() / size
                ));
            } else if size < 4 && held.len() == input.count * 4 {
                faults.push(format!(
                    "reads its indices as {size} bytes each, and they are 4.\nFix: use GL_UNSIGNED_INT."
                ));
            }
            held.chunks_exact(size)
                .take(input.count)
                .map(|bytes| bytes.iter().rev().fold(0, |index, &byte| index << 8 | usize::from(byte)))
                .collect()
        }
    };
    match input.mode {
        gl::TRIANGLE_STRIP => {
            order.windows(3).enumerate().flat_map(|(i, three)| [three[i % 2], three[1 - i % 2], three[2]]).collect()
        }
        gl::TRIANGLE_FAN => order.windows(2).skip(1).flat_map(|two| [order[0], two[0], two[1]]).collect(),
        _ => order,
    }
}

fn fetch(
    input: &VertexInput,
    Wanted { name, location }: &Wanted,
    indices: &[usize],
    faults: &mut Vec<String>,
) -> Vec<Vec3> {
    let subject = format!("reads `{name}` from attribute {location}");
    let Some(Attribute { data, size, gl_type, stride, offset, .. }) =
        input.attributes.get(location).filter(|attribute| attribute.is_enabled)
    else {
        faults.push(format!(
            "{subject}, which is not enabled, so it is zero.\nFix: glEnableVertexAttribArray({location}), with the same number in glVertexAttribPointer and in the shader's layout."
        ));
        return vec![Vec3::zeros(); indices.len()];
    };
    let fix = format!("Fix: glVertexAttribPointer({location}, 3, GL_FLOAT, GL_FALSE, 0, 0)");
    if *gl_type != gl::FLOAT || *size < 3 {
        faults.push(format!(
            "{subject} as {size} {} a vertex, and should read 3 floats.\n{fix}.",
            if *gl_type == gl::FLOAT { "floats" } else { "non-float values" }
        ));
        if *gl_type != gl::FLOAT {
            return vec![Vec3::zeros(); indices.len()];
        }
    }
    let step = if *stride == 0 { size * 4 } else { *stride };
    let needed = indices.iter().max().map_or(0, |last| offset + last * step + size * 4);
    if needed > data.len() {
        faults.push(format!(
            "{subject} up to byte {needed} ({size} floats a vertex, stride {stride}, offset {offset}), and its buffer holds {} bytes.\n\
             {fix}, with the right vbo bound, and give glBufferData the size in bytes.",
            data.len()
        ));
    }
    let float =
        |at: usize| data.get(at..).and_then(<[u8]>::first_chunk).map_or(0.0, |bytes| f32::from_le_bytes(*bytes));
    indices
        .iter()
        .map(|index| Vec3::from_fn(|axis, _| if axis < *size { float(offset + index * step + axis * 4) } else { 0.0 }))
        .collect()
}

/// For each of their vertices, the first of the book's that lies at the same point.
struct Matching {
    ids: Vec<usize>,
    book_ids: Vec<usize>,
}

impl Matching {
    /// `None` if some vertex is not one of the book's.
    fn new(theirs: &Geometry, book: &Geometry) -> Option<Self> {
        let cell =
            |point: Vec3| <[i32; 3]>::from(point.map(|coordinate| (coordinate / (2.0 * TOLERANCE)).floor() as i32));
        let mut firsts: HashMap<[i32; 3], usize> = HashMap::new();
        let find = |firsts: &HashMap<[i32; 3], usize>, point: Vec3| {
            let nearby = (0..8).map(|corner| {
                cell(point + Vec3::from_fn(|axis, _| if corner >> axis & 1 == 0 { -TOLERANCE } else { TOLERANCE }))
            });
            nearby
                .filter_map(|cell| firsts.get(&cell).copied())
                .find(|&id| (book.positions[id] - point).amax() <= TOLERANCE)
        };
        let weld = |(index, &point): (usize, &Vec3)| {
            find(&firsts, point).unwrap_or_else(|| *firsts.entry(cell(point)).or_insert(index))
        };
        let book_ids = book.positions.iter().enumerate().map(weld).collect();
        Some(Self { ids: theirs.positions.iter().map(|&point| find(&firsts, point)).collect::<Option<_>>()?, book_ids })
    }

    /// The same points, closed in the same way, with the same area: order and diagonals are free.
    fn is_same_surface(&self, theirs: &Geometry, book: &Geometry) -> bool {
        let census = |ids: &[usize]| {
            let triangles: Vec<&[usize; 3]> =
                ids.as_chunks().0.iter().filter(|[a, b, c]| a != b && b != c && c != a).collect();
            let edges: HashSet<(usize, usize)> =
                triangles.iter().flat_map(|&&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
            (triangles.len(), edges.len(), edges.iter().filter(|&&(a, b)| !edges.contains(&(b, a))).count())
        };
        census(&self.ids) == census(&self.book_ids) && (theirs.area() / book.area() - 1.0).abs() < 1e-4
    }

    fn compare_normals(&self, theirs: &Geometry, book: &Geometry, wanted: Option<&Wanted>) -> Contrast {
        let gap = |values: &[Vec3], right: &[Vec3], i: usize| (values[i] - right[self.ids[i]]).norm();
        let worst = |values: &[Vec3], right: &[Vec3]| {
            (0..values.len()).max_by(|&a, &b| gap(values, right, a).total_cmp(&gap(values, right, b))).unwrap_or(0)
        };
        let at = worst(&theirs.normals, &book.normals);
        if gap(&theirs.normals, &book.normals, at) <= TOLERANCE {
            let moved = gap(&theirs.positions, &book.positions, worst(&theirs.positions, &book.positions));
            return (
                Weight::Rounding,
                format!(
                    "has the book's surface, with its vertices in another order or rounded otherwise (by up to {moved:.0e})."
                ),
            );
        }
        let show = |vector: Vec3| super::matrices::show_vector(&vector);
        let what = match theirs.normals == theirs.positions {
            true => "they are the positions".into(),
            false => format!(
                "at {} the normal is {}, and should be {}",
                show(theirs.positions[at]),
                show(theirs.normals[at]),
                show(book.normals[self.ids[at]])
            ),
        };
        let location = wanted.map_or(1, |wanted| wanted.location);
        (
            Weight::Arithmetic,
            format!(
                "has the wrong normals: {what}.\nFix: fill nvalues from getNormals(), and bind that buffer before glVertexAttribPointer({location}, ...)."
            ),
        )
    }
}

fn describe_shape(theirs: &Geometry, book: &Geometry, input: &VertexInput, has_the_books_points: bool) -> String {
    let (count, right_count) = (theirs.positions.len(), book.positions.len());
    let is_cube = right_count == 36;
    if has_the_books_points
        && count != right_count
        && (is_cube || input.indices.as_ref().is_none_or(|indices| indices.data.len() / 4 != count))
    {
        let call = if is_cube {
            "glDrawArrays(GL_TRIANGLES, 0, 36)"
        } else {
            "glDrawElements(GL_TRIANGLES, numTorusIndices, GL_UNSIGNED_INT, 0)"
        };
        return format!("has a count of {count}, and should have {right_count}.\nFix: {call}.");
    }
    let prec = |count: usize| (count / 6).isqrt();
    let ((inner, outer), (right_inner, right_outer)) = (theirs.radii(), book.radii());
    let is_on_tube =
        |point: &Vec3| ((point.xz().norm() - inner).hypot(point.y) - outer).abs() < 0.1 * outer || inner < outer;
    if !is_cube && prec(count).pow(2) * 6 == count && inner > 0.01 && theirs.positions.iter().all(is_on_tube) {
        let (theirs, right) = (
            format!("Torus({inner:.2}, {outer:.2}, {})", prec(count)),
            format!("Torus({right_inner:.2}, {right_outer:.2}, {})", prec(right_count)),
        );
        if theirs != right {
            return format!(
                "has the vertices of {theirs}, and should have those of {right}.\nFix: the arguments of myTorus (inner radius, outer radius, precision)."
            );
        }
    }
    let show = |triangle: Option<&[Vec3; 3]>| {
        triangle
            .map_or("missing".into(), |corners| corners.map(|corner| super::matrices::show_vector(&corner)).join(" "))
    };
    let differs = |&i: &usize| {
        theirs
            .triangles()
            .get(i)
            .zip(book.triangles().get(i))
            .is_none_or(|(a, b)| (0..3).any(|k| (a[k] - b[k]).amax() > TOLERANCE))
    };
    let first = (0..count.max(right_count) / 3).find(differs).unwrap_or(0);
    let fix = match (is_cube, has_the_books_points) {
        (true, _) => "cubeVertexPositions, and that vbo[0] is bound for attribute 0",
        (false, true) => "the indices in Torus.cpp, and the winding that they give",
        (false, false) => "the vertices in Torus.cpp, and that vbo[1] is bound for attribute 0",
    };
    format!(
        "has other triangles: triangle {first} is {}, and should be {}.\nFix: check {fix}.",
        show(theirs.triangles().get(first)),
        show(book.triangles().get(first))
    )
}
