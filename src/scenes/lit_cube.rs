//! LightedTranslatedRotatedCube: a moved cube stays rightly lit if its normals go through the
//! inverse transpose of the model matrix.
#![allow(unsafe_code)]

use std::ptr::null;
use std::rc::Rc;

use gl::types::{GLint, GLsizei, GLuint};
use nalgebra_glm::{self as glm, Mat4, Vec3};

use super::{Frame, Preset, Readout, Scene, SceneKind, view};
use crate::assets::Mesh;
use crate::gl_objects::{Buffer, VertexArray, count_of, pointer_to, size_of_data};
use crate::math::{normal_matrix, rotation_degrees};
use crate::program::{Inputs, Program};
use crate::settings::{Kind, Setting, Settings};
use crate::utils::Utils;

const METHODS: [&str; 3] = ["untransformed", "model-matrix", "inverse-transpose"];

pub static KIND: SceneKind = SceneKind {
    name: "lit-cube",
    summary: "a moved cube, lit through the inverse transpose",
    size: (400, 400),
    shader_folder: "lit-cube",
    has_sky: false,
    takes_model: true,
    settings: &[
        Setting::new("translate", Kind::vec3(-10.0, 10.0), "0,0.9,0", "where the cube goes, last of all"),
        Setting::new("angle", Kind::float(-360.0, 360.0), "90", "degrees that it turns first, counter-clockwise"),
        Setting::new("axis", Kind::vec3(-10.0, 10.0), "0,0,1", "what it turns about"),
        Setting::new("scale", Kind::vec3(-10.0, 10.0), "1,1,1", "how it is stretched, after it has turned"),
        Setting::new("lightDirection", Kind::vec3(-10.0, 10.0), "0,3,4", "the way to the light"),
        Setting::new("lightColor", Kind::COLOUR, "1,1,1", "the directional light"),
        Setting::new("ambientLight", Kind::COLOUR, "0.2,0.2,0.2", "the light that reaches every face"),
        Setting::new(
            "normals",
            Kind::Choice(&[METHODS[0], METHODS[1], METHODS[2], "side-by-side"]),
            METHODS[2],
            "what the normals are multiplied by",
        ),
        Setting::new("showNormals", Kind::SWITCH, "false", "draw the normals as lines"),
        view::ORBIT_YAW,
        view::ORBIT_PITCH,
        view::ORBIT_ZOOM,
        view::WIREFRAME,
    ],
    presets: &[
        Preset { name: "The source's picture", settings: &[] },
        Preset {
            name: "Turned 45°, then stretched",
            settings: &[
                ("translate", "0,0,0"),
                ("angle", "45"),
                ("scale", "1,2,1"),
                ("normals", "side-by-side"),
                ("showNormals", "true"),
                ("orbitYaw", "8"),
                ("orbitPitch", "-10"),
            ],
        },
    ],
    init: |utils, _, model| Box::new(LitCube::init(utils, model)),
    readout,
};

const ATTRIBUTES: &[&str] = &["position", "colour", "normal", "texture coordinates", "tangent"];

static SURFACE_INPUTS: Inputs = Inputs {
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

static LINE_INPUTS: Inputs = Inputs {
    primitive: gl::TRIANGLES,
    attributes: ATTRIBUTES,
    uniforms: &[("u_ModelMatrix", "mat4"), ("u_ViewProjMatrix", "mat4"), ("u_NormalMatrix", "mat4")],
    sky: false,
};

/// Four vertices a face, since a corner has a different normal on each of its faces.
fn cube() -> Mesh {
    let mut mesh = Mesh::default();
    for axis in 0..3 {
        for sign in [1.0, -1.0] {
            let normal = Vec3::ith(axis, sign);
            let across = Vec3::ith((axis + 1) % 3, 1.0);
            let first = mesh.positions.len() as u32;
            for [s, t] in [[1.0, 1.0], [0.0, 1.0], [0.0, 0.0], [1.0, 0.0]] {
                mesh.positions
                    .push((normal + across * (2.0 * s - 1.0) + normal.cross(&across) * (2.0 * t - 1.0)).into());
                mesh.normals.push(normal.into());
                mesh.tex_coords.push([s, t]);
                mesh.tangents.push(across.into());
            }
            mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
        }
    }
    mesh
}

fn init_array_buffer<const N: usize>(location: GLuint, data: &[[f32; N]]) -> Buffer {
    let buffer = Buffer::generate();
    unsafe {
        gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
        gl::BufferData(gl::ARRAY_BUFFER, size_of_data(data), pointer_to(data), gl::STATIC_DRAW);
        gl::VertexAttribPointer(location, N as GLint, gl::FLOAT, gl::FALSE, 0, null());
        gl::EnableVertexAttribArray(location);
    }
    buffer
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
        init_array_buffer(0, &mesh.positions),
        init_array_buffer(1, &vec![[1.0, 0.0, 0.0]; mesh.positions.len()]),
        init_array_buffer(2, &mesh.normals),
        // Port: two more attributes, for the reader's own shaders.
        init_array_buffer(3, &mesh.tex_coords),
        init_array_buffer(4, &mesh.tangents),
        index_buffer,
    ];
    (vao, buffers)
}

struct LitCube {
    program: Rc<Program>,
    normal_lines: Rc<Program>,
    _buffers: (VertexArray, [Buffer; 6]),
    n: GLsizei,
}

impl LitCube {
    fn init(utils: &mut Utils, model: Option<&Mesh>) -> Self {
        let program =
            utils.create_shader_program("lit-cube/vertShader.glsl", "lit-cube/fragShader.glsl", &SURFACE_INPUTS);
        let normal_lines =
            utils.create_shader_program("lit-cube/vertNormals.glsl", "lit-cube/fragNormals.glsl", &LINE_INPUTS);
        // Port: a model takes the cube's place. The cube's own corners only just fit the picture.
        let mesh = model.map_or_else(cube, |model| model.scaled(1.15));
        let buffers = init_vertex_buffers(&mesh);
        unsafe {
            gl::ClearColor(0.0, 0.0, 0.0, 1.0);
            gl::Enable(gl::DEPTH_TEST);
        }
        Self { program, normal_lines, _buffers: buffers, n: count_of(&mesh.indices) }
    }
}

fn model_matrix(settings: &Settings) -> Mat4 {
    // The source's prose says clockwise, but its code turns counter-clockwise, and so do we.
    let rotation = rotation_degrees(settings.float("angle"), &settings.vec3("axis"));
    glm::translation(&settings.vec3("translate")) * glm::scaling(&settings.vec3("scale")) * rotation
}

fn view_matrix(settings: &Settings) -> Mat4 {
    view::look_from(glm::vec3(3.0, 3.0, 7.0), settings)
}

fn projection_matrix(frame: &Frame) -> Mat4 {
    let count = methods(frame.settings).len();
    let column = view::column_of(frame, count);
    let perspective = glm::perspective(column.aspect(), 30_f32.to_radians(), 1.0, 100.0);
    if count > 1 { view::fit_width(&column) * perspective } else { perspective }
}

/// One for each column of the picture.
fn methods(settings: &Settings) -> Vec<&'static str> {
    match settings.choice("normals") {
        "side-by-side" => METHODS.to_vec(),
        method => vec![method],
    }
}

fn normal_matrix_by(method: &str, model_matrix: &Mat4) -> Mat4 {
    match method {
        "untransformed" => Mat4::identity(),
        "model-matrix" => *model_matrix,
        _ => normal_matrix(model_matrix),
    }
}

impl Scene for LitCube {
    fn display(&self, frame: &Frame) {
        let (Self { program, normal_lines, n, .. }, settings) = (self, frame.settings);
        let light_direction = settings.vec3("lightDirection").try_normalize(0.0).unwrap_or_default();
        let model_matrix = model_matrix(settings);
        let view_proj_matrix = projection_matrix(frame) * view_matrix(settings);
        let mvp_matrix = view_proj_matrix * model_matrix;
        let methods = methods(settings);
        unsafe {
            gl::Clear(gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT);
            // Port: a negative scale is a mirror, which reverses the winding.
            gl::FrontFace(if settings.vec3("scale").product() < 0.0 { gl::CW } else { gl::CCW });

            for (column, method) in methods.iter().enumerate() {
                view::draw_in_column(&view::column_of(frame, methods.len()), column);
                let normal_matrix = normal_matrix_by(method, &model_matrix);

                gl::UseProgram(program.id());
                gl::Uniform3fv(program.uniform_location("u_LightColor"), 1, settings.vec3("lightColor").as_ptr());
                gl::Uniform3fv(program.uniform_location("u_LightDirection"), 1, light_direction.as_ptr());
                gl::Uniform3fv(program.uniform_location("u_AmbientLight"), 1, settings.vec3("ambientLight").as_ptr());
                gl::UniformMatrix4fv(program.uniform_location("u_MvpMatrix"), 1, gl::FALSE, mvp_matrix.as_ptr());
                gl::UniformMatrix4fv(program.uniform_location("u_NormalMatrix"), 1, gl::FALSE, normal_matrix.as_ptr());
                gl::PolygonMode(gl::FRONT_AND_BACK, view::polygon_mode(settings));
                gl::DrawElements(program.mode(gl::TRIANGLES), *n, gl::UNSIGNED_INT, null());

                if settings.is_on("showNormals") {
                    gl::UseProgram(normal_lines.id());
                    gl::UniformMatrix4fv(
                        normal_lines.uniform_location("u_ModelMatrix"),
                        1,
                        gl::FALSE,
                        model_matrix.as_ptr(),
                    );
                    gl::UniformMatrix4fv(
                        normal_lines.uniform_location("u_ViewProjMatrix"),
                        1,
                        gl::FALSE,
                        view_proj_matrix.as_ptr(),
                    );
                    gl::UniformMatrix4fv(
                        normal_lines.uniform_location("u_NormalMatrix"),
                        1,
                        gl::FALSE,
                        normal_matrix.as_ptr(),
                    );
                    gl::DrawElements(normal_lines.mode(gl::TRIANGLES), *n, gl::UNSIGNED_INT, null());
                }
            }
        }
    }
}

fn readout(frame: &Frame) -> Readout {
    let settings = frame.settings;
    let model = model_matrix(settings);
    let mut readout =
        Readout::of(&[("model", model), ("view", view_matrix(settings)), ("projection", projection_matrix(frame))]);
    let methods = methods(settings);
    readout
        .matrices
        .extend(methods.iter().map(|method| (format!("normal ({method})"), normal_matrix_by(method, &model))));
    if methods.len() > 1 {
        readout.captions = methods;
    }
    let notes = [
        (
            settings.vec3("scale").product().abs() <= 1e-12,
            "A zero scale flattens the cube, so the model matrix has no inverse. The normals are taken from its cofactors, \
             which is where the inverse transpose was heading.",
        ),
        (settings.vec3("axis") == Vec3::zeros(), "The axis 0,0,0 has no direction, so the cube is not turned."),
        (
            settings.vec3("lightDirection") == Vec3::zeros(),
            "The light direction 0,0,0 points nowhere, so only the ambient light is left.",
        ),
    ];
    readout.notes.extend(notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_string()));
    readout
}
