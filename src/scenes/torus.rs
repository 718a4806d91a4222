//! Gives the port, `book::prog9_3`, its settings. The drawing is the port's own.
#![allow(unsafe_code)]

use std::ptr::null;

use anyhow::{Error, Result};
use gl::types::{GLenum, GLuint};
use nalgebra_glm::{self as glm, Mat4, Vec3};

use super::model::buffer_of;
use super::{FRAMES_PER_SECOND, Frame, Readout, Scene, SceneInfo, boxed, view};
use crate::book;
use crate::book::gl_objects::{Buffer, count_of};
use crate::book::prog9_3::{
    CAMERA, CUBE_VERTEX_POSITIONS, FOVY, Part, Prog9_3, ROT_STEP, TOR_LOC, TORUS_INNER, TORUS_OUTER, TORUS_PREC,
};
use crate::book::torus::Torus;
use crate::book::utils::{Loader, Utils};
use crate::math::{FRAMES_PER_REVOLUTION, rot_amt};
use crate::program::{Attribute, Program, ProgramSpec};
use crate::settings::{Domain, settings};

pub static INFO: SceneInfo = SceneInfo {
    name: "torus",
    summary: "Program 9.3: a chrome torus in a skybox",
    size: (800, 800),
    shader_folder: "",
    programs: &[&TORUS, &SKYBOX],
    needs_cube_map: true,
    has_backdrop: true,
    takes_model: true,
    orbits: true,
    has_wireframe: true,
    new: boxed::<ChromeTorus>,
};

settings! {
    pub struct TorusSettings {
        /// the camera's x
        camera_x: f32 = CAMERA.0, "cameraX", Domain::wide(100.0);
        /// the camera's y
        camera_y: f32 = CAMERA.1, "cameraY", Domain::wide(100.0);
        /// the camera's z
        camera_z: f32 = CAMERA.2, "cameraZ", Domain::wide(100.0);
        /// the torus's x
        tor_loc_x: f32 = TOR_LOC.0, "torLocX", Domain::wide(100.0);
        /// the torus's y
        tor_loc_y: f32 = TOR_LOC.1, "torLocY", Domain::wide(100.0);
        /// the torus's z
        tor_loc_z: f32 = TOR_LOC.2, "torLocZ", Domain::wide(100.0);
        /// from the centre to the middle of the tube
        inner: f32 = TORUS_INNER, "inner", Domain::float(0.01, 10.0);
        /// the tube's radius
        outer: f32 = TORUS_OUTER, "outer", Domain::float(0.01, 10.0);
        /// steps around the ring and around the tube
        prec: u32 = TORUS_PREC, "prec", Domain::whole(3.0, 1024.0);
        /// subtract 1 from a texture coordinate s above 1, as the book's first editions do
        wrap_s: bool = false, "wrapS", Domain::SWITCH;
        /// the vertical field of view, in radians
        fovy: f32 = FOVY, "fovy", Domain::float(0.05, 3.0);
        /// the angle before the first frame, in radians
        rot_amt: f32 = 0.0, "rotAmt", Domain::wide(1e6);
        /// add the listing's step to rotAmt in each frame
        spin: bool = true, "spin", Domain::SWITCH;
        /// filter across the cube map's edges
        seamless: bool = true, "seamless", Domain::SWITCH;
    }
}

pub static TORUS: ProgramSpec = ProgramSpec {
    vertex_file: "vertShader.glsl",
    fragment_file: "fragShader.glsl",
    primitive: gl::TRIANGLES,
    attributes: &[Attribute::Position, Attribute::Normal, Attribute::TexCoord, Attribute::Tangent],
    uniforms: &[("mv_matrix", "mat4"), ("proj_matrix", "mat4"), ("normalMat", "mat4"), ("v_matrix", "mat4")],
    sky: true,
};

pub static SKYBOX: ProgramSpec = ProgramSpec {
    vertex_file: "vertCShader.glsl",
    fragment_file: "fragCShader.glsl",
    primitive: gl::TRIANGLES,
    attributes: &[Attribute::Position],
    uniforms: &[("v_matrix", "mat4"), ("p_matrix", "mat4")],
    sky: true,
};

/// The port's `init` is answered with what the host has loaded.
struct HostLoader<'a> {
    frame: &'a Frame<'a>,
    /// For what the reader adds to `init`.
    utils: Utils,
}

impl Loader for HostLoader<'_> {
    fn create_shader_program(&mut self, vp: &str, fp: &str) -> book::Result<GLuint> {
        let files = (vp.strip_prefix("glsl/"), fp.strip_prefix("glsl/"));
        let spec = INFO.programs.iter().find(|spec| files == (Some(spec.vertex_file), Some(spec.fragment_file)));
        let spec = spec.ok_or_else(|| format!("{} has no ProgramSpec for {vp} and {fp}", file!()))?;
        Ok(self.frame.programs.get(spec).id())
    }

    fn load_cube_map(&mut self, _map_dir: &str) -> book::Result<GLuint> {
        Ok(self.frame.sky)
    }

    fn load_texture(&mut self, tex_image_path: &str) -> book::Result<GLuint> {
        self.utils.load_texture(tex_image_path)
    }
}

struct ChromeTorus {
    port: Prog9_3,
    _utils: Utils,
    /// The `inner`, `outer`, `prec` and `wrapS` that the buffers hold.
    shape: (f32, f32, u32, bool),
    /// Two attributes that the listing does not send, for the reader's own shaders.
    more_attributes: [Buffer; 2],
}

fn more_attributes(torus: &Torus, wrap_s: bool) -> [Buffer; 2] {
    let mut tex_coords = torus.get_tex_coords().to_vec();
    for coordinates in tex_coords.iter_mut().filter(|coordinates| wrap_s && coordinates.x > 1.0) {
        coordinates.x -= 1.0;
    }
    [buffer_of(&tex_coords), buffer_of(torus.get_s_tangents())]
}

impl Scene for ChromeTorus {
    type Settings = TorusSettings;

    fn init(&TorusSettings { inner, outer, prec, wrap_s, .. }: &TorusSettings, frame: &Frame) -> Result<Self> {
        let mut port = Prog9_3::with_first_values();
        port.my_torus = Torus::new(inner, outer, prec);
        let mut loader = HostLoader { frame, utils: Utils::default() };
        port.init(&mut loader, frame.width as i32, frame.height as i32).map_err(Error::from_boxed)?;
        Ok(Self {
            more_attributes: more_attributes(&port.my_torus, wrap_s),
            port,
            _utils: loader.utils,
            shape: (inner, outer, prec, wrap_s),
        })
    }

    fn display(&mut self, settings: &TorusSettings, frame: &Frame) -> Readout {
        let shape = (settings.inner, settings.outer, settings.prec, settings.wrap_s);
        if shape != self.shape {
            self.shape = shape;
            self.port.my_torus = Torus::new(settings.inner, settings.outer, settings.prec);
            self.port.setup_vertices();
            self.more_attributes = more_attributes(&self.port.my_torus, settings.wrap_s);
        }
        self.set_globals(settings, frame);
        // The port sets these once, in `init`. Other scenes and the panel have used the context since.
        unsafe {
            gl::BindVertexArray(self.port.vao.id());
            let switch = if settings.seamless { gl::Enable } else { gl::Disable };
            switch(gl::TEXTURE_CUBE_MAP_SEAMLESS);
        }

        let current_time = f64::from(frame.number) / FRAMES_PER_SECOND;
        self.port.display(current_time, |port, part| match part {
            Part::Skybox => before_skybox(port, frame),
            Part::Torus => before_torus(port, settings, frame, &self.more_attributes),
        });

        let readout = Readout::of(&[
            ("model (mMat)", self.port.m_mat),
            ("view (vMat)", self.port.v_mat),
            ("projection (pMat)", self.port.p_mat),
            ("normal (invTrMat)", self.port.inv_tr_mat),
        ]);
        Readout { camera: Some((self.port.v_mat, self.port.p_mat)), ..readout }
    }

    fn period(settings: &TorusSettings) -> Option<u32> {
        settings.spin.then_some(FRAMES_PER_REVOLUTION)
    }
}

impl ChromeTorus {
    fn set_globals(&mut self, settings: &TorusSettings, frame: &Frame) {
        let port = &mut self.port;
        port.rendering_program = frame.programs.get(&TORUS).id();
        port.rendering_program_cube_map = frame.programs.get(&SKYBOX).id();
        port.skybox_texture = frame.sky;
        if let Some(model) = frame.model {
            port.num_torus_indices = model.index_count;
        }

        port.camera_x = settings.camera_x / frame.orbit.zoom;
        port.camera_y = settings.camera_y / frame.orbit.zoom;
        port.camera_z = settings.camera_z / frame.orbit.zoom;
        port.camera_rotation = frame.orbit.rotation(&Vec3::x());
        (port.tor_loc_x, port.tor_loc_y, port.tor_loc_z) = (settings.tor_loc_x, settings.tor_loc_y, settings.tor_loc_z);

        // The angle that the frame before would have left: `display` adds its step before it draws.
        port.rot_amt = settings.rot_amt + if settings.spin { rot_amt(frame.number - 1) } else { -ROT_STEP };

        port.fovy = settings.fovy;
        port.window_size_callback(frame.width as i32, frame.height as i32);
    }
}

/// Whether the port's own draw suits this program. One with tessellation does not, and gets `draw_patches` instead.
fn takes_triangles(program: &Program, draw_patches: impl FnOnce(GLenum)) -> bool {
    let mode = program.mode(gl::TRIANGLES);
    if mode != gl::TRIANGLES {
        draw_patches(mode);
    }
    mode == gl::TRIANGLES
}

fn before_skybox(port: &Prog9_3, frame: &Frame) -> bool {
    let program = frame.programs.get(&SKYBOX);
    // The book's shader takes the camera's position out of `v_matrix` itself. Other tutorials' expect it gone.
    program.send_transforms(&Mat4::identity(), &glm::mat3_to_mat4(&glm::mat4_to_mat3(&port.v_mat)), &port.p_mat);
    program.feed(&[(Attribute::Position, &port.vbo[0])]);
    takes_triangles(program, |patches| unsafe { gl::DrawArrays(patches, 0, count_of(&CUBE_VERTEX_POSITIONS)) })
}

fn before_torus(port: &Prog9_3, settings: &TorusSettings, frame: &Frame, [tex_coords, tangents]: &[Buffer; 2]) -> bool {
    let program = frame.programs.get(&TORUS);
    if program.build.linked.uniform("normalMat").is_some_and(|uniform| uniform.gl_type == gl::FLOAT_MAT3) {
        // The listing has just sent it as a mat4, and GL has refused that.
        unsafe { gl::GetError() };
        program.send_matrix("normalMat", &port.inv_tr_mat);
    }
    program.send_transforms(&port.m_mat, &port.v_mat, &port.p_mat);
    program.send_matrix("v_matrix", &port.v_mat);
    program.send_light(frame.light_position, &port.v_mat);
    match frame.model {
        // It takes the torus's place. It may be open, and then its inside shows.
        Some(model) => {
            model.feed(program, frame.fit_model.then_some(settings.inner + settings.outer));
            unsafe { gl::Disable(gl::CULL_FACE) };
        }
        None => program.feed(&[
            (Attribute::Position, &port.vbo[1]),
            (Attribute::Normal, &port.vbo[2]),
            (Attribute::TexCoord, tex_coords),
            (Attribute::Tangent, tangents),
        ]),
    }
    unsafe { gl::PolygonMode(gl::FRONT_AND_BACK, view::polygon_mode(frame)) };
    takes_triangles(program, |patches| unsafe {
        gl::DrawElements(patches, port.num_torus_indices, gl::UNSIGNED_INT, null())
    })
}
