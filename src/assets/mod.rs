//! Shader text, sky images and OBJ files, turned into plain data. No GL here.

pub mod embedded;
pub mod jpeg_writer;
pub mod listing;
pub mod model;
pub mod picture;
pub mod shader;
pub mod sky;

use crate::book::torus::Torus;

/// Indexed triangles. Each vertex has an entry in each array.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// A model's are centred on the origin, and reach 1 from it.
    pub positions: Vec<[f32; 3]>,
    /// The same vertices at their own place and size.
    pub own_positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub tex_coords: Vec<[f32; 2]>,
    /// The direction in which the first texture coordinate grows.
    pub tangents: Vec<[f32; 3]>,
    pub indices: Vec<u32>,
}

impl From<&Torus> for Mesh {
    fn from(torus: &Torus) -> Self {
        let positions: Vec<[f32; 3]> = torus.get_vertices().iter().map(|&vertex| vertex.into()).collect();
        Self {
            own_positions: positions.clone(),
            positions,
            normals: torus.get_normals().iter().map(|&normal| normal.into()).collect(),
            tex_coords: torus.get_tex_coords().iter().map(|&place| place.into()).collect(),
            tangents: torus.get_s_tangents().iter().map(|&tangent| tangent.into()).collect(),
            indices: torus.get_indices().to_vec(),
        }
    }
}
