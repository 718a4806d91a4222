//! All that the two draw calls of a frame use, free of object ids, names and call order.

use std::collections::BTreeMap;
use std::rc::Rc;

use gl::types::GLenum;
use nalgebra_glm::Mat4;

use super::aspects::Contrast;
use super::geometry::Geometry;
use super::shading::{Role, Shading};
use crate::assets::Mesh;
use crate::assets::sky::Sky;
use crate::book::prog9_3::CUBE_VERTEX_POSITIONS;
use crate::book::torus::Torus;
use crate::diff::recording::fixed_state::FixedState;
use crate::diff::recording::textures::{CubeImages, Sampling};
use crate::host::studio::Studio;
use crate::program::{Attempt, load_sources};
use crate::scenes::torus::{self, TorusSettings};

pub const SKY: usize = 0;
pub const TORUS: usize = 1;
pub const PART_NAMES: [&str; 2] = ["skybox", "torus"];

#[derive(Clone)]
pub struct Part {
    pub is_drawn: bool,
    pub shading: Rc<Shading>,
    /// Values for the uniforms that are no matrix of the book's.
    pub other_uniforms: Vec<(String, Vec<f64>)>,
    /// Every role has one. Those that the shaders do not read are the book's.
    pub matrices: BTreeMap<Role, Mat4>,
    /// Why a matrix that the shaders read was never given a value.
    pub unset: BTreeMap<Role, String>,
    pub geometry: Rc<Geometry>,
    /// Or why the sampler finds none.
    pub images: Result<Rc<CubeImages>, String>,
    pub images_difference: Option<Contrast>,
    pub sampling: Rc<Sampling>,
    /// Its front face is as it would be if the geometry were wound as the book's is.
    pub state: FixedState,
    /// The buffers cleared just before it.
    pub cleared: GLenum,
}

#[derive(Clone)]
pub struct Setup {
    pub parts: [Part; 2],
    pub sky_is_last: bool,
    pub cleared_at_end: GLenum,
    /// Faults that one frame's redraw cannot show.
    pub remarks: Vec<String>,
}

/// What stays the same in the book's setup from frame to frame.
pub struct Book {
    shading: [Rc<Shading>; 2],
    geometry: [Rc<Geometry>; 2],
    images: Rc<CubeImages>,
    culls_torus: bool,
}

impl Book {
    pub fn new(studio: &mut Studio, sky: Sky, model: Option<&Mesh>) -> Self {
        let shading = [&torus::SKYBOX, &torus::TORUS].map(|spec| {
            Rc::new(Shading::new(load_sources(spec, &studio.shaders, &mut Attempt::default()).unwrap_or_default()))
        });
        let TorusSettings { inner, outer, prec, .. } = studio.instance.settings_as().cloned().unwrap_or_default();
        let my_torus = model.map_or_else(|| Mesh::from(&Torus::new(inner, outer, prec)), |it| it.scaled(inner + outer));
        let cube = CUBE_VERTEX_POSITIONS;
        let inward = cube.map(|corner| corner.map(|coordinate| -coordinate));
        let cube =
            Mesh { positions: cube.into(), normals: inward.into(), indices: (0..36).collect(), ..Mesh::default() };
        let geometry = [cube, my_torus].map(|mesh| Rc::new(Geometry::of(&mesh)));
        Self { shading, geometry, images: Rc::new(CubeImages::of(sky)), culls_torus: model.is_none() }
    }

    pub fn setup(&self, studio: &mut Studio, number: u32, size: (u32, u32)) -> Setup {
        let readout = studio.draw(number, size).unwrap_or_default();
        let [model, view, projection, normal] =
            [0, 1, 2, 3].map(|i| readout.matrices.get(i).map_or_else(Mat4::zeros, |entry| entry.1));
        let part = |index: usize| {
            let model = if index == SKY { Mat4::identity() } else { model };
            let mut state = FixedState::default();
            state.switch("GL_TEXTURE_CUBE_MAP_SEAMLESS", true);
            state.switch("GL_CULL_FACE", index == SKY || self.culls_torus);
            state.switch("GL_DEPTH_TEST", index == TORUS);
            state.set("glDepthFunc", &[gl::LEQUAL], "GL_LEQUAL");
            ["glViewport", "glScissor"].into_iter().for_each(|function| {
                state.set(function, &[0, 0, size.0, size.1], &format!("0, 0, {}, {}", size.0, size.1))
            });
            let roles = [
                (Role::Projection, projection),
                (Role::View, view),
                (Role::Model, model),
                (Role::ModelView, view * model),
                (Role::Whole, projection * view * model),
                (Role::Normal, normal),
            ];
            Part {
                is_drawn: true,
                shading: self.shading[index].clone(),
                other_uniforms: Vec::new(),
                matrices: roles.into(),
                unset: BTreeMap::new(),
                geometry: self.geometry[index].clone(),
                images: Ok(self.images.clone()),
                images_difference: None,
                sampling: Rc::new(Sampling::the_books()),
                state,
                cleared: gl::DEPTH_BUFFER_BIT | if index == SKY { gl::COLOR_BUFFER_BIT } else { 0 },
            }
        };
        Setup { parts: [part(SKY), part(TORUS)], sky_is_last: false, cleared_at_end: 0, remarks: Vec::new() }
    }
}
