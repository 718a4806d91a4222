//! Program 9.3: a chrome torus in a skybox. It follows the listing call by call, and each
//! departure is marked `Port:`.
#![allow(unsafe_code)]

use std::ptr::null;
use std::rc::Rc;

use gl::types::GLsizei;
use nalgebra_glm::{self as glm, Mat4, Vec3};

use super::{Frame, Readout, Scene, SceneKind, view};
use crate::assets::Mesh;
use crate::gl_objects::{Buffer, VertexArray, count_of, pointer_to, size_of_data};
use crate::math::{rot_amt, rotate};
use crate::program::{Inputs, Program};
use crate::settings::{Kind, Setting, Settings};
use crate::torus::torus;
use crate::utils::{CubeMap, Utils};

pub static KIND: SceneKind = SceneKind {
    name: "torus",
    summary: "Program 9.3: a chrome torus in a skybox",
    size: (800, 800),
    shader_folder: "",
    has_sky: true,
    takes_model: true,
    settings: &[
        Setting::new("cameraX", Kind::wide(100.0), "0", "the camera's x"),
        Setting::new("cameraY", Kind::wide(100.0), "0", "the camera's y"),
        Setting::new("cameraZ", Kind::wide(100.0), "5", "the camera's z"),
        Setting::new("torLocX", Kind::wide(100.0), "0", "the torus's x"),
        Setting::new("torLocY", Kind::wide(100.0), "0", "the torus's y"),
        Setting::new("torLocZ", Kind::wide(100.0), "0", "the torus's z"),
        Setting::new("inner", Kind::float(0.01, 10.0), "0.8", "from the centre to the middle of the tube")
            .read_by_init(),
        Setting::new("outer", Kind::float(0.01, 10.0), "0.4", "the tube's radius").read_by_init(),
        Setting::new("prec", Kind::whole(3.0, 1024.0), "48", "steps around the ring and around the tube")
            .read_by_init(),
        Setting::new("fovy", Kind::float(0.05, 3.0), "1.0472", "the vertical field of view, in radians"),
        Setting::new("rotAmt", Kind::wide(1e6), "0", "the angle before the first frame, in radians"),
        Setting::new("spin", Kind::SWITCH, "true", "add 0.01 to rotAmt each frame"),
        view::ORBIT_YAW,
        view::ORBIT_PITCH,
        view::ORBIT_ZOOM,
        view::WIREFRAME,
    ],
    presets: &[],
    init: |utils, settings, model| Box::new(TorusScene::init(utils, settings, model)),
    readout,
};

static TORUS_INPUTS: Inputs = Inputs {
    primitive: gl::TRIANGLES,
    attributes: &["position", "normal", "texture coordinates", "tangent"],
    uniforms: &[("mv_matrix", "mat4"), ("proj_matrix", "mat4"), ("normalMat", "mat4"), ("v_matrix", "mat4")],
    sky: true,
};

static SKYBOX_INPUTS: Inputs = Inputs {
    primitive: gl::TRIANGLES,
    attributes: &["position"],
    uniforms: &[("v_matrix", "mat4"), ("p_matrix", "mat4")],
    sky: true,
};

/// The listing's `cubeVertexPositions`. Bits 0, 1 and 2 of a corner's number say that its x, y and z
/// are +1. The order decides how the sky's pixels round, so it is the listing's.
pub fn cube_vertex_positions() -> [[f32; 3]; 36] {
    const FACES: [[u8; 6]; 6] = [
        [2, 0, 1, 1, 3, 2],
        [1, 5, 3, 5, 7, 3],
        [5, 4, 7, 4, 6, 7],
        [4, 0, 6, 0, 2, 6],
        [4, 5, 1, 1, 0, 4],
        [2, 3, 7, 7, 6, 2],
    ];
    std::array::from_fn(|i| [1, 2, 4].map(|bit| if FACES[i / 6][i % 6] & bit == 0 { -1.0 } else { 1.0 }))
}

/// The listing's `myTorus`. Port: a model takes its place, at its size.
pub fn my_torus(settings: &Settings, model: Option<&Mesh>) -> Mesh {
    let (inner, outer) = (settings.float("inner"), settings.float("outer"));
    match model {
        Some(model) => model.scaled(inner + outer),
        None => torus(inner, outer, settings.float("prec") as u32),
    }
}

struct TorusScene {
    rendering_program: Rc<Program>,
    rendering_program_cube_map: Rc<Program>,
    _vao: VertexArray,
    vbo: [Buffer; 6],
    skybox_texture: Rc<CubeMap>,
    num_torus_indices: GLsizei,
    is_model: bool,
}

fn setup_vertices(my_torus: &Mesh) -> (VertexArray, [Buffer; 6]) {
    let cube = cube_vertex_positions();
    let Mesh { positions, normals, tex_coords, tangents, indices } = my_torus;
    unsafe {
        let vao = VertexArray::generate();
        gl::BindVertexArray(vao.id());
        let vbo: [Buffer; 6] = std::array::from_fn(|_| Buffer::generate());

        gl::BindBuffer(gl::ARRAY_BUFFER, vbo[0].id());
        gl::BufferData(gl::ARRAY_BUFFER, size_of_data(&cube), pointer_to(&cube), gl::STATIC_DRAW);

        gl::BindBuffer(gl::ARRAY_BUFFER, vbo[1].id());
        gl::BufferData(gl::ARRAY_BUFFER, size_of_data(positions), pointer_to(positions), gl::STATIC_DRAW);

        gl::BindBuffer(gl::ARRAY_BUFFER, vbo[2].id());
        gl::BufferData(gl::ARRAY_BUFFER, size_of_data(normals), pointer_to(normals), gl::STATIC_DRAW);

        gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, vbo[3].id());
        gl::BufferData(gl::ELEMENT_ARRAY_BUFFER, size_of_data(indices), pointer_to(indices), gl::STATIC_DRAW);

        // Port: two more attributes, for the reader's own shaders.
        gl::BindBuffer(gl::ARRAY_BUFFER, vbo[4].id());
        gl::BufferData(gl::ARRAY_BUFFER, size_of_data(tex_coords), pointer_to(tex_coords), gl::STATIC_DRAW);
        gl::VertexAttribPointer(2, 2, gl::FLOAT, gl::FALSE, 0, null());

        gl::BindBuffer(gl::ARRAY_BUFFER, vbo[5].id());
        gl::BufferData(gl::ARRAY_BUFFER, size_of_data(tangents), pointer_to(tangents), gl::STATIC_DRAW);
        gl::VertexAttribPointer(3, 3, gl::FLOAT, gl::FALSE, 0, null());

        (vao, vbo)
    }
}

impl TorusScene {
    fn init(utils: &mut Utils, settings: &Settings, model: Option<&Mesh>) -> Self {
        let rendering_program = utils.create_shader_program("vertShader.glsl", "fragShader.glsl", &TORUS_INPUTS);
        let rendering_program_cube_map =
            utils.create_shader_program("vertCShader.glsl", "fragCShader.glsl", &SKYBOX_INPUTS);

        let my_torus = my_torus(settings, model);
        let (vao, vbo) = setup_vertices(&my_torus);

        let skybox_texture = utils.load_cube_map();
        unsafe { gl::Enable(gl::TEXTURE_CUBE_MAP_SEAMLESS) };

        let num_torus_indices = count_of(&my_torus.indices);
        Self {
            rendering_program,
            rendering_program_cube_map,
            _vao: vao,
            vbo,
            skybox_texture,
            num_torus_indices,
            is_model: model.is_some(),
        }
    }
}

/// Port: made each frame, so that no resize callback is needed. nalgebra-glm takes `aspect` first.
fn p_mat(frame: &Frame) -> Mat4 {
    glm::perspective(frame.aspect(), frame.settings.float("fovy"), 0.1, 1000.0)
}

fn v_mat(settings: &Settings) -> Mat4 {
    let camera = Vec3::from(["cameraX", "cameraY", "cameraZ"].map(|name| settings.float(name)));
    // Port: the user can zoom and orbit.
    glm::translate(&Mat4::identity(), &(-camera / settings.float("orbitZoom"))) * view::orbit(settings, &Vec3::x())
}

fn m_mat(&Frame { number, settings, .. }: &Frame) -> Mat4 {
    // Port: the listing's `rotAmt += 0.01f`, summed up to this frame.
    let rot_amt = settings.float("rotAmt") + if settings.is_on("spin") { rot_amt(number) } else { 0.0 };
    let tor_loc = Vec3::from(["torLocX", "torLocY", "torLocZ"].map(|name| settings.float(name)));
    let m_mat = glm::translate(&Mat4::identity(), &tor_loc);
    rotate(&m_mat, rot_amt, &glm::vec3(1.0, 0.0, 0.0))
}

impl Scene for TorusScene {
    fn display(&self, frame: &Frame) {
        let Self { rendering_program, rendering_program_cube_map, vbo, skybox_texture, .. } = self;
        unsafe {
            gl::Clear(gl::DEPTH_BUFFER_BIT);
            gl::Clear(gl::COLOR_BUFFER_BIT);

            let p_mat = p_mat(frame);
            let v_mat = v_mat(frame.settings);

            // The skybox. Port: `uniform_location` is glGetUniformLocation, and `mode` changes the mode
            // only if the user adds tessellation.

            gl::UseProgram(rendering_program_cube_map.id());

            let v_loc = rendering_program_cube_map.uniform_location("v_matrix");
            gl::UniformMatrix4fv(v_loc, 1, gl::FALSE, v_mat.as_ptr());

            let proj_loc = rendering_program_cube_map.uniform_location("p_matrix");
            gl::UniformMatrix4fv(proj_loc, 1, gl::FALSE, p_mat.as_ptr());

            gl::BindBuffer(gl::ARRAY_BUFFER, vbo[0].id());
            gl::VertexAttribPointer(0, 3, gl::FLOAT, gl::FALSE, 0, null());
            gl::EnableVertexAttribArray(0);

            gl::ActiveTexture(gl::TEXTURE0);
            gl::BindTexture(gl::TEXTURE_CUBE_MAP, skybox_texture.id());

            gl::Enable(gl::CULL_FACE);
            gl::FrontFace(gl::CCW); // as seen from inside the cube
            gl::Disable(gl::DEPTH_TEST);
            gl::DrawArrays(rendering_program_cube_map.mode(gl::TRIANGLES), 0, 36);
            gl::Enable(gl::DEPTH_TEST);

            // The torus.

            gl::UseProgram(rendering_program.id());

            let mv_loc = rendering_program.uniform_location("mv_matrix");
            let proj_loc = rendering_program.uniform_location("proj_matrix");
            let n_loc = rendering_program.uniform_location("normalMat");

            let m_mat = m_mat(frame);
            let mv_mat = v_mat * m_mat;
            let inv_tr_mat = glm::transpose(&glm::inverse(&mv_mat));

            gl::UniformMatrix4fv(mv_loc, 1, gl::FALSE, mv_mat.as_ptr());
            gl::UniformMatrix4fv(proj_loc, 1, gl::FALSE, p_mat.as_ptr());
            gl::UniformMatrix4fv(n_loc, 1, gl::FALSE, inv_tr_mat.as_ptr());
            // Port: a camera that can turn needs the reflection turned back into the sky's axes.
            gl::UniformMatrix4fv(rendering_program.uniform_location("v_matrix"), 1, gl::FALSE, v_mat.as_ptr());

            gl::BindBuffer(gl::ARRAY_BUFFER, vbo[1].id());
            gl::VertexAttribPointer(0, 3, gl::FLOAT, gl::FALSE, 0, null());
            gl::EnableVertexAttribArray(0);

            gl::BindBuffer(gl::ARRAY_BUFFER, vbo[2].id());
            gl::VertexAttribPointer(1, 3, gl::FLOAT, gl::FALSE, 0, null());
            gl::EnableVertexAttribArray(1);

            gl::ActiveTexture(gl::TEXTURE0);
            gl::BindTexture(gl::TEXTURE_CUBE_MAP, skybox_texture.id());

            gl::Clear(gl::DEPTH_BUFFER_BIT);
            gl::Enable(gl::CULL_FACE);
            gl::FrontFace(gl::CCW);
            gl::DepthFunc(gl::LEQUAL);

            // Port: the extra attributes, the wireframe, and both sides of a model, which may be open.
            gl::EnableVertexAttribArray(2);
            gl::EnableVertexAttribArray(3);
            gl::PolygonMode(gl::FRONT_AND_BACK, view::polygon_mode(frame.settings));
            if self.is_model {
                gl::Disable(gl::CULL_FACE);
            }

            gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, vbo[3].id());
            gl::DrawElements(rendering_program.mode(gl::TRIANGLES), self.num_torus_indices, gl::UNSIGNED_INT, null());

            // Port: the next frame's skybox starts as the first frame's did.
            gl::PolygonMode(gl::FRONT_AND_BACK, gl::FILL);
            (1..4).for_each(|location| gl::DisableVertexAttribArray(location));
        }
    }
}

/// The model, view, projection and normal matrices, as `display` makes them.
pub fn matrices(frame: &Frame) -> [Mat4; 4] {
    let (m_mat, v_mat) = (m_mat(frame), v_mat(frame.settings));
    [m_mat, v_mat, p_mat(frame), glm::transpose(&glm::inverse(&(v_mat * m_mat)))]
}

fn readout(frame: &Frame) -> Readout {
    let [model, view, projection, normal] = matrices(frame);
    Readout::of(&[
        ("model (mMat)", model),
        ("view (vMat)", view),
        ("projection (pMat)", projection),
        ("normal (invTrMat)", normal),
    ])
}
