//! An OBJ file as one triangle mesh.

mod clean;
mod lines;
mod normals;
mod vertices;

use std::io::{self, BufReader};
use std::path::Path;
use std::thread;

use anyhow::{Context, Result, ensure};
use earcut::{Earcut, utils3d::project3d_to_2d};
use nalgebra_glm::DVec3;

use super::Mesh;
use clean::Faces;

pub const MAX_TRIANGLES: usize = 20_000_000;
pub const MAX_FILE_BYTES: u64 = 4 << 30;

/// In place of an index that a corner does not have.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Corner {
    position: u32,
    normal: u32,
    tex_coord: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Smoothing {
    /// The file has said nothing, so the angle between faces decides.
    ByAngle,
    Off,
    Group(u32),
}

struct Triangle {
    corners: [Corner; 3],
    smoothing: Smoothing,
}

pub fn load(path: &Path) -> Result<Mesh> {
    read(path).with_context(|| format!("cannot use the model {}", path.display()))
}

fn read(path: &Path) -> Result<Mesh> {
    clean::check_limits(path)?;
    let (parsed, faces) = parse(path)?;
    let positions = fit(parsed.positions.as_chunks().0)?;
    let mut triangles = triangulate(&parsed, &faces);
    let unit = |normal: &[f64; 3]| DVec3::from(*normal).try_normalize(1e-12).map(|unit| unit.cast::<f32>().into());
    let given: Vec<Option<[f32; 3]>> = parsed.normals.as_chunks().0.iter().map(unit).collect();
    let tex_coords: Vec<[f32; 2]> = parsed.texcoords.as_chunks().0.iter().map(|&[s, t]| [s as f32, t as f32]).collect();
    let own_positions: Vec<[f32; 3]> =
        parsed.positions.as_chunks().0.iter().map(|&[x, y, z]| [x as f32, y as f32, z as f32]).collect();
    drop((parsed, faces));

    let normals = normals::complete(&mut triangles, &positions, &given);
    ensure!(!triangles.is_empty(), "none of its faces has any area");
    Ok(vertices::interleave(&triangles, &positions, &own_positions, &normals, &tex_coords))
}

/// One thread checks the text and drops what tobj would misread, while tobj parses the rest.
fn parse(path: &Path) -> Result<(tobj::Mesh, Faces)> {
    let (from_cleaner, to_parser) = io::pipe()?;
    thread::scope(|scope| {
        let cleaner = scope.spawn(|| clean::copy_geometry(path, to_parser));
        let no_materials = |_: &Path| Err(tobj::LoadError::OpenFileFailed);
        let mut text = BufReader::with_capacity(1 << 16, from_cleaner);
        let parsed = tobj::load_obj_buf(
            &mut text,
            &tobj::LoadOptions { single_index: true, ..Default::default() },
            no_materials,
        );
        drop(text);
        // The cleaner's error comes first, because it has the line.
        let faces = cleaner.join().expect("the cleaner does not panic")?;
        Ok((parsed?.0.pop().context("it has no faces")?.mesh, faces))
    })
}

/// Centring in doubles keeps the detail of a model that lies far from its origin.
fn fit(positions: &[[f64; 3]]) -> Result<Vec<[f32; 3]>> {
    let points = || positions.iter().map(|&position| DVec3::from(position));
    let everywhere = DVec3::repeat(f64::INFINITY);
    let (low, high) =
        points().fold((everywhere, -everywhere), |(low, high), point| (low.inf(&point), high.sup(&point)));
    let centre = (low + high) / 2.0;
    let radius = points().map(|point| (point - centre).norm()).fold(0.0, f64::max);
    ensure!(radius > 0.0, "all its faces lie at one point");
    Ok(points().map(|point| ((point - centre) / radius).cast::<f32>().into()).collect())
}

/// tobj leaves no gap for a vertex that lacks a normal or texture coordinates, so the later ones
/// shift. Vertices are numbered as they first appear, and counting those that have them undoes it.
fn realign(parsed: &tobj::Mesh, faces: &Faces) -> Vec<Corner> {
    let mut vertices = Vec::with_capacity(parsed.positions.len() / 3);
    let (mut normals, mut tex_coords) = (0..parsed.normals.len() as u32 / 3, 0..parsed.texcoords.len() as u32 / 2);
    for (corner, &position) in parsed.indices.iter().enumerate() {
        if position as usize == vertices.len() {
            let normal = faces.has_normal[corner].then(|| normals.next()).flatten().unwrap_or(NONE);
            let tex_coord = faces.has_tex_coord[corner].then(|| tex_coords.next()).flatten().unwrap_or(NONE);
            vertices.push(Corner { position, normal, tex_coord });
        }
    }
    vertices
}

fn triangulate(parsed: &tobj::Mesh, faces: &Faces) -> Vec<Triangle> {
    let vertices = realign(parsed, faces);
    let corner = |i: usize| vertices[parsed.indices[i] as usize];
    let positions: &[[f64; 3]] = parsed.positions.as_chunks().0;
    let (mut earcut, mut outline, mut flat, mut cut) = (Earcut::new(), Vec::new(), Vec::new(), Vec::<usize>::new());
    let mut triangles = Vec::with_capacity(faces.smoothing.len());
    let mut first = 0;
    for (face, &smoothing) in faces.smoothing.iter().enumerate() {
        let count = parsed.face_arities.get(face).map_or(3, |&count| count as usize);
        cut.clear();
        if count > 3 {
            let point = |i: usize| DVec3::from(positions[parsed.indices[i] as usize]);
            let size =
                (first..first + count).map(|i| (point(i) - point(first)).amax()).fold(f64::MIN_POSITIVE, f64::max);
            outline.clear();
            outline.extend((first..first + count).map(|i| <[f64; 3]>::from((point(i) - point(first)) / size)));
            if project3d_to_2d(&outline, count, &mut flat) {
                earcut.earcut(flat.iter().copied(), &[], &mut cut);
            }
        }
        if cut.is_empty() {
            cut.extend((1..count - 1).flat_map(|i| [0, i, i + 1]));
        }
        for &[a, b, c] in cut.as_chunks().0 {
            triangles.push(Triangle { corners: [corner(first + a), corner(first + b), corner(first + c)], smoothing });
        }
        first += count;
    }
    triangles
}
