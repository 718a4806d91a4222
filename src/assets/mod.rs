//! Shader text, sky images and OBJ files, turned into plain data. No GL here.

pub mod embedded;
pub mod listing;
pub mod model;
pub mod picture;
pub mod shader;
pub mod sky;

/// Indexed triangles. Each vertex has an entry in all four arrays.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub tex_coords: Vec<[f32; 2]>,
    /// The direction in which the first texture coordinate grows.
    pub tangents: Vec<[f32; 3]>,
    pub indices: Vec<u32>,
}

impl Mesh {
    pub fn scaled(&self, factor: f32) -> Self {
        let mut mesh = self.clone();
        mesh.positions.as_flattened_mut().iter_mut().for_each(|coordinate| *coordinate *= factor);
        mesh
    }
}
