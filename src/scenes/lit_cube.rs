//! LightedTranslatedRotatedCube: a moved cube stays rightly lit if its normals go through the
//! inverse transpose of the model matrix.
#![allow(unsafe_code)]

use std::ptr::null;

use anyhow::Result;
use gl::types::GLsizei;
use nalgebra_glm::{self as glm, Mat4, Vec3, vec3};

use super::layout::{self, Column, Margins};
use super::model::buffer_of as init_array_buffer;
use super::view::{self, Orbit};
use super::{Frame, Preset, Readout, Scene, SceneInfo, boxed};
use crate::assets::Mesh;
use crate::book::gl_objects::{Buffer, VertexArray, count_of, pointer_to, size_of_data};
use crate::math::{normal_matrix, rotation_degrees};
use crate::program::{Attribute, Program, ProgramSpec};
use crate::settings::{Domain, choices, settings};

pub static INFO: SceneInfo = SceneInfo {
    name: "lit-cube",
    summary: "a moved cube, lit through the inverse transpose",
    size: (400, 400),
    shader_folder: "lit-cube",
    programs: &[&SURFACE, &NORMAL_LINES],
    needs_cube_map: false,
    has_backdrop: false,
    takes_model: true,
    orbits: true,
    has_wireframe: true,
    new: boxed::<LitCube>,
};

choices! {
    pub enum Normals {
        Untransformed = "untransformed",
        ModelMatrix = "model-matrix",
        InverseTranspose = "inverse-transpose",
        SideBySide = "side-by-side",
    }
}

settings! {
    pub struct LitCubeSettings {
        /// where the cube goes, last of all
        translate: Vec3 = vec3(0.0, 0.9, 0.0), "translate", Domain::vec3(-10.0, 10.0);
        /// degrees that it rotates first, counter-clockwise
        angle: f32 = 90.0, "angle", Domain::float(-360.0, 360.0);
        /// what it rotates about
        axis: Vec3 = Vec3::z(), "axis", Domain::vec3(-10.0, 10.0);
        /// how it is stretched, after it has rotated
        scale: Vec3 = Vec3::repeat(1.0), "scale", Domain::vec3(-10.0, 10.0);
        /// the direction toward the light
        light_direction: Vec3 = vec3(0.0, 3.0, 4.0), "lightDirection", Domain::vec3(-10.0, 10.0);
        /// the directional light
        light_color: Vec3 = Vec3::repeat(1.0), "lightColor", Domain::COLOUR;
        /// the light that reaches every face
        ambient_light: Vec3 = Vec3::repeat(0.2), "ambientLight", Domain::COLOUR;
        /// what the normals are multiplied by
        normals: Normals = Normals::InverseTranspose, "normals", Normals::DOMAIN;
        /// draw the normals as lines
        show_normals: bool = false, "showNormals", Domain::SWITCH;
    }
}

const ATTRIBUTES: &[Attribute] =
    &[Attribute::Position, Attribute::Colour, Attribute::Normal, Attribute::TexCoord, Attribute::Tangent];

static SURFACE: ProgramSpec = ProgramSpec {
    vertex_file: "lit-cube/vertShader.glsl",
    fragment_file: "lit-cube/fragShader.glsl",
    primitive: gl::TRIANGLES,
    attributes: ATTRIBUTES,
    uniforms: &[
        ("u_MvpMatrix", "mat4"),
        ("u_NormalMatrix", "mat4"),
        ("u_LightColor", "vec3"),
        ("u_LightDirection", "vec3"),
        ("u_AmbientLight", "vec3"),
    ],
    sky: false,
};

static NORMAL_LINES: ProgramSpec = ProgramSpec {
    vertex_file: "lit-cube/vertNormals.glsl",
    fragment_file: "lit-cube/fragNormals.glsl",
    primitive: gl::TRIANGLES,
    attributes: ATTRIBUTES,
    uniforms: &[("u_ModelMatrix", "mat4"), ("u_ViewProjMatrix", "mat4"), ("u_NormalMatrix", "mat4")],
    sky: false,
};

const EYE: Vec3 = Vec3::new(3.0, 3.0, 7.0);
const RED: [f32; 3] = [1.0, 0.0, 0.0];

/// Four vertices a face, since a corner has a different normal on each of its faces.
fn cube() -> Mesh {
    let mut mesh = Mesh::default();
    for axis in 0..3 {
        for sign in [1.0, -1.0] {
            let normal = Vec3::ith(axis, sign);
            let across = Vec3::ith((axis + 1) % 3, 1.0);
            let first = mesh.positions.len() as u32;
            for [s, t] in [[1.0, 1.0], [0.0, 1.0], [0.0, 0.0], [1.0, 0.0]] {
                let corner = normal + across * (2.0 * s - 1.0) + normal.cross(&across) * (2.0 * t - 1.0);
                mesh.positions.push(corner.into());
                mesh.normals.push(normal.into());
                mesh.tex_coords.push([s, t]);
                mesh.tangents.push(across.into());
            }
            mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
        }
    }
    mesh
}

fn init_vertex_buffers(mesh: &Mesh) -> (VertexArray, [Buffer; 6]) {
    let (vao, index_buffer) = (VertexArray::generate(), Buffer::generate());
    unsafe {
        // Port: a core context needs a vertex array object.
        gl::BindVertexArray(vao.id());
        gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, index_buffer.id());
        gl::BufferData(
            gl::ELEMENT_ARRAY_BUFFER,
            size_of_data(&mesh.indices),
            pointer_to(&mesh.indices),
            gl::STATIC_DRAW,
        );
    }
    let buffers = [
        init_array_buffer(&mesh.positions),
        init_array_buffer(&vec![RED; mesh.positions.len()]),
        init_array_buffer(&mesh.normals),
        // Port: two more attributes, for the reader's own shaders.
        init_array_buffer(&mesh.tex_coords),
        init_array_buffer(&mesh.tangents),
        index_buffer,
    ];
    (vao, buffers)
}

struct LitCube {
    vao: VertexArray,
    /// One for each of `ATTRIBUTES`, and then the indices.
    buffers: [Buffer; 6],
    n: GLsizei,
}

impl LitCube {
    fn draw(&self, program: &Program, frame: &Frame) {
        let draw_elements = |n| unsafe { gl::DrawElements(program.mode(gl::TRIANGLES), n, gl::UNSIGNED_INT, null()) };
        let Some(model) = frame.model else {
            program.feed(&ATTRIBUTES.iter().copied().zip(&self.buffers).collect::<Vec<_>>());
            return draw_elements(self.n);
        };
        // Port: a model takes the cube's place. The cube's own corners only just fit the picture.
        model.feed(program, frame.fit_model.then_some(1.15));
        program.feed_constant(Attribute::Colour, RED);
        draw_elements(model.index_count);
    }
}

fn model_matrix(settings: &LitCubeSettings) -> Mat4 {
    // The source's prose says clockwise, but its code rotates counter-clockwise, and so do we.
    let rotation = rotation_degrees(settings.angle, &settings.axis);
    glm::translation(&settings.translate) * glm::scaling(&settings.scale) * rotation
}

/// Port: a column is smaller than the source's canvas. This follows the projection, and keeps the whole cube in view.
fn shrink_to_fit(projection: &Mat4, model: &Mat4, settings: &LitCubeSettings, orbit: &Orbit) -> Mat4 {
    let mut points: Vec<Vec3> =
        cube().positions.iter().map(|&corner| (model * Vec3::from(corner).push(1.0)).xyz()).collect();
    if settings.show_normals {
        // Each line is 1 long, and starts in the middle of a face.
        for face in cube().normals.into_iter().step_by(4).map(Vec3::from) {
            for method in settings.normals.columns() {
                let direction = (method.matrix(model) * face.push(0.0)).xyz().try_normalize(0.0).unwrap_or_default();
                points.push((model * face.push(1.0)).xyz() + direction);
            }
        }
    }
    // The user may still zoom in on a part.
    let camera = projection * Orbit { zoom: orbit.zoom.min(1.0), ..*orbit }.look_from(EYE);
    let reach = points.iter().filter_map(|point| layout::project(&camera, point)).map(|place| place.amax());
    layout::magnification(0.95 / reach.fold(0.95, f32::max))
}

impl Normals {
    /// One for each column of the picture.
    fn columns(self) -> Vec<Self> {
        match self {
            Self::SideBySide => vec![Self::Untransformed, Self::ModelMatrix, Self::InverseTranspose],
            alone => vec![alone],
        }
    }

    fn matrix(self, model_matrix: &Mat4) -> Mat4 {
        match self {
            Self::Untransformed => Mat4::identity(),
            Self::ModelMatrix => *model_matrix,
            Self::InverseTranspose | Self::SideBySide => normal_matrix(model_matrix),
        }
    }
}

impl Scene for LitCube {
    type Settings = LitCubeSettings;

    fn init(_: &LitCubeSettings, _: &Frame) -> Result<Self> {
        let mesh = cube();
        let (vao, buffers) = init_vertex_buffers(&mesh);
        Ok(Self { vao, buffers, n: count_of(&mesh.indices) })
    }

    fn display(&mut self, settings: &LitCubeSettings, frame: &Frame) -> Readout {
        let (program, normal_lines) = (frame.programs.get(&SURFACE), frame.programs.get(&NORMAL_LINES));
        let methods = settings.normals.columns();
        let margins = (methods.len() > 1).then(|| Margins::for_frame(frame, 1));
        let columns =
            margins.map_or(vec![Column::whole(frame)], |margins| Column::split(frame, margins, methods.len()));

        let light_direction = settings.light_direction.try_normalize(0.0).unwrap_or_default();
        let model_matrix = model_matrix(settings);
        let view_matrix = frame.orbit.look_from(EYE);
        let mut projection = glm::perspective(columns[0].aspect(), 30_f32.to_radians(), 1.0, 100.0);
        if margins.is_some() {
            projection = shrink_to_fit(&projection, &model_matrix, settings, frame.orbit) * projection;
        }
        let view_proj_matrix = projection * view_matrix;
        let mvp_matrix = view_proj_matrix * model_matrix;

        let mut normal_matrices = Vec::new();
        unsafe {
            gl::BindVertexArray(self.vao.id());
            gl::ClearColor(0.0, 0.0, 0.0, 1.0);
            gl::Enable(gl::DEPTH_TEST);
            gl::Clear(gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT);
            // Port: a negative scale is a mirror, which reverses the winding.
            gl::FrontFace(if settings.scale.product() < 0.0 { gl::CW } else { gl::CCW });

            for (method, column) in methods.iter().zip(&columns) {
                column.set_viewport();
                let normal_matrix = method.matrix(&model_matrix);
                normal_matrices.push((format!("normal ({})", method.name()), normal_matrix));

                gl::UseProgram(program.id());
                program.send_light(frame.light_position, &view_matrix);
                gl::Uniform3fv(program.uniform_location("u_LightColor"), 1, settings.light_color.as_ptr());
                gl::Uniform3fv(program.uniform_location("u_LightDirection"), 1, light_direction.as_ptr());
                gl::Uniform3fv(program.uniform_location("u_AmbientLight"), 1, settings.ambient_light.as_ptr());
                gl::UniformMatrix4fv(program.uniform_location("u_MvpMatrix"), 1, gl::FALSE, mvp_matrix.as_ptr());
                program.send_matrix("u_NormalMatrix", &normal_matrix);
                program.send_transforms(&model_matrix, &view_matrix, &projection);
                gl::PolygonMode(gl::FRONT_AND_BACK, view::polygon_mode(frame));
                self.draw(program, frame);

                if settings.show_normals {
                    gl::UseProgram(normal_lines.id());
                    normal_lines.send_matrix("u_ModelMatrix", &model_matrix);
                    normal_lines.send_matrix("u_ViewProjMatrix", &view_proj_matrix);
                    normal_lines.send_matrix("u_NormalMatrix", &normal_matrix);
                    normal_lines.send_transforms(&model_matrix, &view_matrix, &projection);
                    self.draw(normal_lines, frame);
                }
            }
        }
        let mut readout = Readout::of(&[("model", model_matrix), ("view", view_matrix), ("projection", projection)]);
        if margins.is_some() {
            readout.captions = methods.iter().map(|method| method.name().to_owned()).collect();
            readout.matrices.splice(0..0, normal_matrices);
            readout.featured = methods.len();
        } else {
            readout.matrices.splice(1..1, normal_matrices);
            readout.featured = 2;
            readout.camera = Some((view_matrix, projection));
        }
        Readout { margins, notes: notes(settings), ..readout }
    }

    fn presets() -> Vec<Preset<LitCubeSettings>> {
        let stretched = Preset {
            name: "Rotated 45°, then stretched",
            settings: LitCubeSettings {
                translate: Vec3::zeros(),
                angle: 45.0,
                scale: vec3(1.0, 2.0, 1.0),
                normals: Normals::SideBySide,
                show_normals: true,
                ..LitCubeSettings::default()
            },
            orbit: Orbit { yaw: 8.0, pitch: -10.0, zoom: 0.6 },
        };
        vec![Preset::new("The source's picture", LitCubeSettings::default()), stretched]
    }
}

fn notes(settings: &LitCubeSettings) -> Vec<String> {
    let mut notes = Vec::new();
    if settings.scale.product().abs() <= 1e-12 {
        notes.push(
            "A zero scale flattens the cube, so the model matrix has no inverse. The normals are taken from its \
             cofactors, which give the limit of their directions.",
        );
    }
    if settings.axis == Vec3::zeros() {
        notes.push("The axis 0,0,0 has no direction, so the cube is not rotated.");
    }
    if settings.light_direction == Vec3::zeros() {
        notes.push("The light direction 0,0,0 points nowhere, so only the ambient light is left.");
    }
    notes.into_iter().map(String::from).collect()
}
