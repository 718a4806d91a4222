//! The matrices and the camera's position, under the names that books and tutorials give them.

use nalgebra_glm::{self as glm, Mat4};

use super::linked::{Linked, Variable};
use super::{Build, ProgramSpec};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Model,
    View,
    Projection,
    ModelView,
    ViewProjection,
    ModelViewProjection,
    Normal,
    CameraPosition,
}

/// In lower case, with no `_`, no `u` before and no `matrix` or `mat` after.
const NAMES: [(Meaning, &str); 8] = [
    (Meaning::Model, "m model world"),
    (Meaning::View, "v view"),
    (Meaning::Projection, "p proj projection"),
    (Meaning::ModelView, "mv modelview worldview"),
    (Meaning::ViewProjection, "vp pv viewproj viewprojection projview projectionview"),
    (Meaning::ModelViewProjection, "mvp pvm wvp modelviewproj modelviewprojection worldviewproj worldviewprojection"),
    (Meaning::Normal, "n norm normal"),
    (
        Meaning::CameraPosition,
        "camerapos cameraposition worldcameraposition campos eyepos eyeposition viewpos viewposition viewworldposition",
    ),
];

/// The book's names for the normal matrix, which always leads to view space.
const BOOKS_NORMAL_MATRICES: [&str; 2] = ["normalMat", "norm_matrix"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transforms {
    pub model: Mat4,
    pub view: Mat4,
    pub projection: Mat4,
}

impl Meaning {
    pub fn of_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace(['_', '.'], "");
        let name = name.strip_prefix('u').unwrap_or(&name);
        let name = ["matrix", "mat"]
            .iter()
            .find_map(|word| name.strip_suffix(word).or(name.strip_prefix(word)))
            .unwrap_or(name);
        NAMES.into_iter().find(|(_, names)| names.split(' ').any(|known| known == name)).map(|(meaning, _)| meaning)
    }

    pub fn types(self) -> &'static [&'static str] {
        match self {
            Self::Normal => &["mat4", "mat3"],
            Self::CameraPosition => &["vec3", "vec4"],
            _ => &["mat4"],
        }
    }
}

impl Build {
    /// What `Transforms::send` gives a uniform. One with a value of its own, other than the identity, keeps that.
    pub fn meaning_of(&self, spec: &ProgramSpec, name: &str, type_name: &str) -> Option<Meaning> {
        let meaning = Meaning::of_name(name).filter(|meaning| meaning.types().contains(&type_name))?;
        // `mat4(1.0)` reads as one number for every component.
        let is_identity = |numbers: Vec<f64>| type_name.starts_with("mat") && numbers.iter().all(|&it| it == 1.0);
        let has_its_own =
            self.declarations_of(name).any(|it| it.has_initialiser() && !it.initial_value().is_some_and(is_identity));
        (spec.has_camera() && !has_its_own).then_some(meaning)
    }

    fn reads(&self, meaning: Meaning) -> bool {
        self.linked
            .uniforms
            .iter()
            .any(|it| it.gl_type == gl::FLOAT_MAT4 && Meaning::of_name(&it.name) == Some(meaning))
    }

    /// Shaders with a model-view matrix, or with the book's normal matrix, work in view space. Others, in world space.
    pub fn works_in_view_space(&self) -> bool {
        self.reads(Meaning::ModelView) || BOOKS_NORMAL_MATRICES.iter().any(|name| self.linked.uniform(name).is_some())
    }
}

pub fn send_matrix(linked: &Linked, uniform: &Variable, matrix: &Mat4) {
    let matrix = matrix.cast::<f64>();
    if uniform.gl_type == gl::FLOAT_MAT3 {
        linked.set_uniform(uniform, glm::mat4_to_mat3(&matrix).as_slice());
    } else {
        linked.set_uniform(uniform, matrix.as_slice());
    }
}

impl Transforms {
    /// Leaves out those that the scene sends by name.
    pub fn send(&self, build: &Build, spec: &ProgramSpec) {
        let Self { model, view, projection } = *self;
        for uniform in build.linked.uniforms.iter().filter(|uniform| !spec.sends(&uniform.name)) {
            let matrix = match build.meaning_of(spec, &uniform.name, uniform.type_name()) {
                None => continue,
                Some(Meaning::CameraPosition) => {
                    build.linked.set_uniform(uniform, glm::inverse(&view).column(3).into_owned().cast().as_slice());
                    continue;
                }
                Some(Meaning::Model) => model,
                Some(Meaning::View) => view,
                Some(Meaning::Projection) => projection,
                Some(Meaning::ModelView) => view * model,
                Some(Meaning::ViewProjection) => projection * view,
                Some(Meaning::ModelViewProjection) => projection * view * model,
                Some(Meaning::Normal) if build.works_in_view_space() => glm::inverse(&(view * model)).transpose(),
                Some(Meaning::Normal) => glm::inverse(&model).transpose(),
            };
            send_matrix(&build.linked, uniform, &matrix);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_means_the_same_however_it_is_spelt() {
        for (names, meaning) in [
            ("model u_model uModelMatrix m_matrix mMat matModel", Some(Meaning::Model)),
            ("mvp_matrix u_MvpMatrix uMVP modelViewProjectionMatrix", Some(Meaning::ModelViewProjection)),
            ("cameraPos u_cameraPosition u_worldCameraPosition viewPos camera.position", Some(Meaning::CameraPosition)),
            ("u_matrix shadowMVP lightSpaceMatrix t_matrix normalMap", None),
        ] {
            names.split(' ').for_each(|name| assert_eq!(Meaning::of_name(name), meaning, "{name}"));
        }
    }
}
