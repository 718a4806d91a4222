//! Program 9.3's `main.cpp`: a chrome torus in a skybox.
//!
//! It follows the listing in order, with one Rust call for each GL call. Each departure is marked `Port:`.
#![allow(unsafe_code)]

use std::ptr::null;

use gl::types::{GLint, GLsizei, GLuint};
use glfw::{Context, WindowEvent, WindowHint};
use nalgebra_glm::{self as glm, Mat4, vec3};

use super::gl_objects::{Buffer, VertexArray, pointer_to, size_of_data};
use super::rotate::rotate;
use super::torus::Torus;
use super::utils::{Loader, Utils};
use super::{Result, window};

// Port: these numbers stand inside the listing's functions. Here they have names, so that envmap can read them too.
// Edit one, and both `prog9_3` and `envmap` change.
pub const TORUS_INNER: f32 = 0.8;
pub const TORUS_OUTER: f32 = 0.4;
pub const TORUS_PREC: u32 = 48;
pub const TOR_LOC: (f32, f32, f32) = (0.0, 0.0, 0.0);
pub const CAMERA: (f32, f32, f32) = (0.0, 0.0, 5.0);
/// 60 degrees, in radians.
#[allow(clippy::approx_constant, reason = "it is the listing's number")]
pub const FOVY: f32 = 1.0472;
/// The listing's `rotAmt += 0.01`: radians per frame.
pub const ROT_STEP: f32 = 0.01;

/// The listing's globals. As in C++, they start at zero.
#[derive(Default)]
pub struct Prog9_3 {
    pub camera_x: f32,
    pub camera_y: f32,
    pub camera_z: f32,
    pub tor_loc_x: f32,
    pub tor_loc_y: f32,
    pub tor_loc_z: f32,
    pub rendering_program: GLuint,
    pub rendering_program_cube_map: GLuint,
    pub vao: VertexArray,
    pub vbo: [Buffer; 4],
    pub skybox_texture: GLuint,
    pub rot_amt: f32,

    v_loc: GLint,
    mv_loc: GLint,
    proj_loc: GLint,
    n_loc: GLint,
    aspect: f32,
    pub p_mat: Mat4,
    pub v_mat: Mat4,
    pub m_mat: Mat4,
    pub mv_mat: Mat4,
    pub inv_tr_mat: Mat4,

    pub my_torus: Torus,
    pub num_torus_indices: GLsizei,

    // Port: the listing's field of view is a literal, and its camera never rotates. envmap's window changes both.
    pub fovy: f32,
    pub camera_rotation: Mat4,
}

/// The two things that a frame draws.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Skybox,
    Torus,
}

/// Two triangles for each wall, wound counter-clockwise as seen from inside.
#[rustfmt::skip]
pub const CUBE_VERTEX_POSITIONS: [[f32; 3]; 36] = [
    [-1.,  1., -1.], [-1., -1., -1.], [ 1., -1., -1.],   [ 1., -1., -1.], [ 1.,  1., -1.], [-1.,  1., -1.], // -Z
    [ 1., -1., -1.], [ 1., -1.,  1.], [ 1.,  1., -1.],   [ 1., -1.,  1.], [ 1.,  1.,  1.], [ 1.,  1., -1.], // +X
    [ 1., -1.,  1.], [-1., -1.,  1.], [ 1.,  1.,  1.],   [-1., -1.,  1.], [-1.,  1.,  1.], [ 1.,  1.,  1.], // +Z
    [-1., -1.,  1.], [-1., -1., -1.], [-1.,  1.,  1.],   [-1., -1., -1.], [-1.,  1., -1.], [-1.,  1.,  1.], // -X
    [-1., -1.,  1.], [ 1., -1.,  1.], [ 1., -1., -1.],   [ 1., -1., -1.], [-1., -1., -1.], [-1., -1.,  1.], // -Y
    [-1.,  1., -1.], [ 1.,  1., -1.], [ 1.,  1.,  1.],   [ 1.,  1.,  1.], [-1.,  1.,  1.], [-1.,  1., -1.], // +Y
];

impl Prog9_3 {
    /// The globals that the listing gives a first value.
    pub fn with_first_values() -> Self {
        let my_torus = Torus::new(TORUS_INNER, TORUS_OUTER, TORUS_PREC);
        Self { my_torus, fovy: FOVY, camera_rotation: Mat4::identity(), ..Self::default() }
    }

    pub fn setup_vertices(&mut self) {
        let cube = &CUBE_VERTEX_POSITIONS;

        self.num_torus_indices = self.my_torus.get_num_indices();

        // Vectors lie in memory as plain floats, so GL can read these lists as they are.
        let ind = self.my_torus.get_indices();
        let vert = self.my_torus.get_vertices();
        let norm = self.my_torus.get_normals();

        unsafe {
            self.vao = VertexArray::generate();
            gl::BindVertexArray(self.vao.id());
            self.vbo = std::array::from_fn(|_| Buffer::generate());

            gl::BindBuffer(gl::ARRAY_BUFFER, self.vbo[0].id());
            gl::BufferData(gl::ARRAY_BUFFER, size_of_data(cube), pointer_to(cube), gl::STATIC_DRAW);

            gl::BindBuffer(gl::ARRAY_BUFFER, self.vbo[1].id());
            gl::BufferData(gl::ARRAY_BUFFER, size_of_data(vert), pointer_to(vert), gl::STATIC_DRAW);

            // A mirror needs to know which way it faces, and no texture coordinates.
            gl::BindBuffer(gl::ARRAY_BUFFER, self.vbo[2].id());
            gl::BufferData(gl::ARRAY_BUFFER, size_of_data(norm), pointer_to(norm), gl::STATIC_DRAW);

            gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, self.vbo[3].id());
            gl::BufferData(gl::ELEMENT_ARRAY_BUFFER, size_of_data(ind), pointer_to(ind), gl::STATIC_DRAW);
        }
    }

    /// `width` and `height` are the framebuffer's.
    pub fn init(&mut self, util: &mut impl Loader, width: i32, height: i32) -> Result<()> {
        self.rendering_program = util.create_shader_program("glsl/vertShader.glsl", "glsl/fragShader.glsl")?;
        self.rendering_program_cube_map =
            util.create_shader_program("glsl/vertCShader.glsl", "glsl/fragCShader.glsl")?;

        self.aspect = width as f32 / height as f32;
        // Port: nalgebra-glm takes the aspect ratio first, and GLM takes it second.
        self.p_mat = glm::perspective(self.aspect, self.fovy, 0.1, 1000.0);

        self.setup_vertices();

        self.skybox_texture = util.load_cube_map("cubeMap")?;
        // Lets filtering reach from one face into the next, so that the cube's edges do not show.
        unsafe { gl::Enable(gl::TEXTURE_CUBE_MAP_SEAMLESS) };

        (self.tor_loc_x, self.tor_loc_y, self.tor_loc_z) = TOR_LOC;
        (self.camera_x, self.camera_y, self.camera_z) = CAMERA;
        Ok(())
    }

    /// `current_time` is in seconds. The listing does not use it either.
    ///
    /// Port: `before_draw` is envmap's hook, where its tools add to a draw. It returns true, unless you have added
    /// tessellation shaders: those need `GL_PATCHES`, so it then makes the draw itself.
    #[allow(unused_variables)]
    pub fn display(&mut self, current_time: f64, mut before_draw: impl FnMut(&Self, Part) -> bool) {
        unsafe {
            gl::Clear(gl::DEPTH_BUFFER_BIT);
            gl::Clear(gl::COLOR_BUFFER_BIT);

            // Moving the camera one way is moving the world the other way.
            self.v_mat = glm::translate(&Mat4::identity(), &vec3(-self.camera_x, -self.camera_y, -self.camera_z));
            self.v_mat *= self.camera_rotation; // Port: the identity, until the reader orbits

            // First the sky.

            gl::UseProgram(self.rendering_program_cube_map);

            self.v_loc = gl::GetUniformLocation(self.rendering_program_cube_map, c"v_matrix".as_ptr());
            gl::UniformMatrix4fv(self.v_loc, 1, gl::FALSE, self.v_mat.as_ptr());

            self.proj_loc = gl::GetUniformLocation(self.rendering_program_cube_map, c"p_matrix".as_ptr());
            gl::UniformMatrix4fv(self.proj_loc, 1, gl::FALSE, self.p_mat.as_ptr());

            gl::BindBuffer(gl::ARRAY_BUFFER, self.vbo[0].id());
            gl::VertexAttribPointer(0, 3, gl::FLOAT, gl::FALSE, 0, null());
            gl::EnableVertexAttribArray(0);

            gl::ActiveTexture(gl::TEXTURE0);
            gl::BindTexture(gl::TEXTURE_CUBE_MAP, self.skybox_texture);

            gl::Enable(gl::CULL_FACE);
            gl::FrontFace(gl::CCW);
            // The cube is small. It leaves no depth behind, so all else is drawn over it and it seems far away.
            gl::Disable(gl::DEPTH_TEST);
            if before_draw(self, Part::Skybox) {
                gl::DrawArrays(gl::TRIANGLES, 0, 36);
            }
            gl::Enable(gl::DEPTH_TEST);

            // Then the torus.

            gl::UseProgram(self.rendering_program);

            self.mv_loc = gl::GetUniformLocation(self.rendering_program, c"mv_matrix".as_ptr());
            self.proj_loc = gl::GetUniformLocation(self.rendering_program, c"proj_matrix".as_ptr());
            self.n_loc = gl::GetUniformLocation(self.rendering_program, c"normalMat".as_ptr());

            self.rot_amt += ROT_STEP;
            self.m_mat = glm::translate(&Mat4::identity(), &vec3(self.tor_loc_x, self.tor_loc_y, self.tor_loc_z));
            self.m_mat = rotate(&self.m_mat, self.rot_amt, &vec3(1.0, 0.0, 0.0));

            // The matrix on the right acts first: model space to world space, then on to view space.
            self.mv_mat = self.v_mat * self.m_mat;

            // Normals need a matrix of their own to stay perpendicular to a surface that is stretched.
            self.inv_tr_mat = glm::transpose(&glm::inverse(&self.mv_mat));

            gl::UniformMatrix4fv(self.mv_loc, 1, gl::FALSE, self.mv_mat.as_ptr());
            gl::UniformMatrix4fv(self.proj_loc, 1, gl::FALSE, self.p_mat.as_ptr());
            gl::UniformMatrix4fv(self.n_loc, 1, gl::FALSE, self.inv_tr_mat.as_ptr());

            gl::BindBuffer(gl::ARRAY_BUFFER, self.vbo[1].id());
            gl::VertexAttribPointer(0, 3, gl::FLOAT, gl::FALSE, 0, null());
            gl::EnableVertexAttribArray(0);

            gl::BindBuffer(gl::ARRAY_BUFFER, self.vbo[2].id());
            gl::VertexAttribPointer(1, 3, gl::FLOAT, gl::FALSE, 0, null());
            gl::EnableVertexAttribArray(1);

            // The chapter's idea: the torus's texture is the sky itself, looked up by the reflection vector.
            gl::ActiveTexture(gl::TEXTURE0);
            gl::BindTexture(gl::TEXTURE_CUBE_MAP, self.skybox_texture);

            gl::Clear(gl::DEPTH_BUFFER_BIT);
            gl::Enable(gl::CULL_FACE);
            gl::FrontFace(gl::CCW);
            gl::DepthFunc(gl::LEQUAL);

            gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, self.vbo[3].id());
            if before_draw(self, Part::Torus) {
                gl::DrawElements(gl::TRIANGLES, self.num_torus_indices, gl::UNSIGNED_INT, null());
            }
        }
    }

    pub fn window_size_callback(&mut self, new_width: i32, new_height: i32) {
        // Port: a minimised window has no size, and so no aspect ratio.
        if new_width == 0 || new_height == 0 {
            return;
        }
        self.aspect = new_width as f32 / new_height as f32;
        unsafe { gl::Viewport(0, 0, new_width, new_height) };
        self.p_mat = glm::perspective(self.aspect, self.fovy, 0.1, 1000.0);
    }
}

pub fn main() -> Result<()> {
    let mut glfw = window::init_glfw()?;
    glfw.window_hint(WindowHint::ContextVersion(4, 3));
    let (mut window, events) = window::create_window(&mut glfw, 800, 800, "Program 9.3")?;
    window.make_current();
    window::load_gl(&mut window); // GLEW's job
    glfw.set_swap_interval(glfw::SwapInterval::Sync(1));

    // Port: the framebuffer's size, which is larger than the window's on some HiDPI screens.
    window.set_framebuffer_size_polling(true);

    // These two own the GL objects. They are declared after the window, so they are freed before it.
    let mut util = Utils::default();
    let mut program = Prog9_3::with_first_values();
    let (width, height) = window.get_framebuffer_size();
    program.init(&mut util, width.max(1), height.max(1))?;

    // Port: 60 frames a second, so that the torus does not turn faster on a faster monitor.
    let mut pace = window::Pace::per_second(60);
    while !window.should_close() {
        program.display(glfw.get_time(), |_, _| true);
        window.swap_buffers();
        pace.wait();
        glfw.poll_events();
        for (_, event) in glfw::flush_messages(&events) {
            if let WindowEvent::FramebufferSize(width, height) = event {
                program.window_size_callback(width, height);
            }
        }
    }
    Ok(())
}
