//! A square, moved by a matrix that is written out by hand or built by the matrix library.
#![allow(unsafe_code)]

use std::ptr::null;
use std::rc::Rc;

use nalgebra_glm::{self as glm, Mat4};

use super::{Frame, Preset, Readout, Scene, SceneKind, view};
use crate::gl_objects::{Buffer, VertexArray, pointer_to, size_of_data};
use crate::program::{Inputs, Program};
use crate::settings::{Kind, Numbers, Setting, Settings};
use crate::utils::Utils;

const SLIDER: Kind = Kind::Numbers(Numbers { step: 0.01, ..Numbers::new(1, -1.0, 1.0) });

pub static KIND: SceneKind = SceneKind {
    name: "square",
    summary: "a square, moved by a hand-written matrix or by the matrix library",
    size: (400, 400),
    shader_folder: "square",
    has_sky: false,
    takes_model: false,
    settings: &[
        Setting::new("translateX", SLIDER, "0", "how far right the square moves"),
        Setting::new("translateY", SLIDER, "0", "how far up it moves"),
        Setting::new(
            "approach",
            Kind::Choice(&["manual", "library"]),
            "manual",
            "a red square by hand, or a green one by the library",
        ),
        Setting::new("rotation", Kind::float(-360.0, 360.0), "0", "degrees counter-clockwise, with approach=library"),
        Setting::new("scaleX", Kind::float(-4.0, 4.0), "1", "its width, with approach=library"),
        Setting::new("scaleY", Kind::float(-4.0, 4.0), "1", "its height, with approach=library"),
        view::WIREFRAME,
    ],
    presets: &[
        Preset { name: "By hand", settings: &[] },
        Preset {
            name: "By the library",
            settings: &[("approach", "library"), ("translateX", "0.3"), ("rotation", "30"), ("scaleY", "0.5")],
        },
    ],
    init: |utils, _, _| Box::new(Square::init(utils)),
    readout,
};

static INPUTS: Inputs = Inputs {
    primitive: gl::TRIANGLES,
    attributes: &["position"],
    uniforms: &[("u_matrix", "mat4"), ("u_color", "vec4")],
    sky: false,
};

struct Square {
    program: Rc<Program>,
    _vao: VertexArray,
    _position_buffer: Buffer,
}

impl Square {
    fn init(utils: &mut Utils) -> Self {
        let program = utils.create_shader_program("square/vertShader.glsl", "square/fragShader.glsl", &INPUTS);
        // Port: both triangles in full, not as a strip, so that they can be tessellated too.
        let vertices: [[f32; 2]; 6] = [[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5], [-0.5, 0.5], [0.5, -0.5], [0.5, 0.5]];
        let (vao, position_buffer) = (VertexArray::generate(), Buffer::generate());
        unsafe {
            gl::BindVertexArray(vao.id());
            gl::BindBuffer(gl::ARRAY_BUFFER, position_buffer.id());
            gl::BufferData(gl::ARRAY_BUFFER, size_of_data(&vertices), pointer_to(&vertices), gl::STATIC_DRAW);
            gl::VertexAttribPointer(0, 2, gl::FLOAT, gl::FALSE, 0, null());
            gl::EnableVertexAttribArray(0);
        }
        Self { program, _vao: vao, _position_buffer: position_buffer }
    }
}

/// GL reads a matrix column by column, so each line here is a column, and the move is in the last.
#[rustfmt::skip]
fn manual_matrix(settings: &Settings) -> [f32; 16] {
    let (translate_x, translate_y) = (settings.float("translateX"), settings.float("translateY"));
    [
        1.0,         0.0,         0.0, 0.0,
        0.0,         1.0,         0.0, 0.0,
        0.0,         0.0,         1.0, 0.0,
        translate_x, translate_y, 0.0, 1.0,
    ]
}

/// Each call multiplies from the right, so the square is scaled first and moved last.
fn library_matrix(settings: &Settings) -> Mat4 {
    let matrix =
        glm::translate(&Mat4::identity(), &glm::vec3(settings.float("translateX"), settings.float("translateY"), 0.0));
    let matrix = glm::rotate_z(&matrix, settings.float("rotation").to_radians());
    glm::scale(&matrix, &glm::vec3(settings.float("scaleX"), settings.float("scaleY"), 1.0))
}

fn matrix_and_color(settings: &Settings) -> (Mat4, [f32; 4]) {
    match settings.choice("approach") {
        "manual" => (glm::make_mat4(&manual_matrix(settings)), [1.0, 0.0, 0.0, 1.0]),
        _ => (library_matrix(settings), [0.0, 1.0, 0.0, 1.0]),
    }
}

impl Scene for Square {
    fn display(&self, frame: &Frame) {
        let (matrix, color) = matrix_and_color(frame.settings);
        unsafe {
            gl::UseProgram(self.program.id());
            gl::Uniform4fv(self.program.uniform_location("u_color"), 1, color.as_ptr());
            gl::UniformMatrix4fv(self.program.uniform_location("u_matrix"), 1, gl::FALSE, matrix.as_ptr());

            gl::ClearColor(0.0, 0.0, 0.0, 1.0);
            gl::Clear(gl::COLOR_BUFFER_BIT);
            gl::PolygonMode(gl::FRONT_AND_BACK, view::polygon_mode(frame.settings));
            gl::DrawArrays(self.program.mode(gl::TRIANGLES), 0, 6);
        }
    }
}

fn readout(frame: &Frame) -> Readout {
    let (matrix, _) = matrix_and_color(frame.settings);
    let mut readout = Readout::of(&[("u_matrix", matrix)]);
    if matrix != library_matrix(frame.settings) {
        readout.notes.push("The hand-written matrix only translates. Set approach=library to rotate and scale.".into());
    }
    readout
}
