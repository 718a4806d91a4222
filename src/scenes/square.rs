//! A square, moved by a matrix that is written out by hand or built by the matrix library.
#![allow(unsafe_code)]

use std::ptr::null;

use anyhow::Result;
use nalgebra_glm::{self as glm, Mat4};

use super::{Frame, Preset, Readout, Scene, SceneInfo, boxed, view};
use crate::book::gl_objects::{Buffer, VertexArray, pointer_to, size_of_data};
use crate::program::{Attribute, ProgramSpec};
use crate::settings::{Domain, Numbers, choices, settings};

pub static INFO: SceneInfo = SceneInfo {
    name: "square",
    summary: "a square, moved by a hand-written matrix or by the matrix library",
    size: (400, 400),
    shader_folder: "square",
    programs: &[&PROGRAM],
    needs_cube_map: false,
    has_backdrop: false,
    takes_model: false,
    orbits: false,
    has_wireframe: true,
    new: boxed::<Square>,
};

const SLIDER: Domain = Domain::Numbers(Numbers { step: 0.01, ..Numbers::new(1, -1.0, 1.0) });

choices! {
    pub enum Approach {
        Manual = "manual",
        Library = "library",
    }
}

settings! {
    pub struct SquareSettings {
        /// how far right the square moves
        translate_x: f32 = 0.0, "translateX", SLIDER;
        /// how far up it moves
        translate_y: f32 = 0.0, "translateY", SLIDER;
        /// a red square by hand, or a green one by the library
        approach: Approach = Approach::Manual, "approach", Approach::DOMAIN;
        /// degrees counter-clockwise, with approach=library
        rotation: f32 = 0.0, "rotation", Domain::float(-360.0, 360.0);
        /// its width, with approach=library
        scale_x: f32 = 1.0, "scaleX", Domain::float(-4.0, 4.0);
        /// its height, with approach=library
        scale_y: f32 = 1.0, "scaleY", Domain::float(-4.0, 4.0);
    }
}

static PROGRAM: ProgramSpec = ProgramSpec {
    vertex_file: "square/vertShader.glsl",
    fragment_file: "square/fragShader.glsl",
    primitive: gl::TRIANGLES,
    attributes: &[Attribute::Position],
    uniforms: &[("u_matrix", "mat4"), ("u_color", "vec4")],
    sky: false,
};

struct Square {
    vao: VertexArray,
    _position_buffer: Buffer,
}

/// GL reads a matrix column by column, so each line here is a column, and the move is in the last.
#[rustfmt::skip]
fn manual_matrix(&SquareSettings { translate_x, translate_y, .. }: &SquareSettings) -> [f32; 16] {
    [
        1.0,         0.0,         0.0, 0.0,
        0.0,         1.0,         0.0, 0.0,
        0.0,         0.0,         1.0, 0.0,
        translate_x, translate_y, 0.0, 1.0,
    ]
}

/// Each call multiplies from the right, so the square is scaled first and moved last.
fn library_matrix(settings: &SquareSettings) -> Mat4 {
    let matrix = glm::translate(&Mat4::identity(), &glm::vec3(settings.translate_x, settings.translate_y, 0.0));
    let matrix = glm::rotate_z(&matrix, settings.rotation.to_radians());
    glm::scale(&matrix, &glm::vec3(settings.scale_x, settings.scale_y, 1.0))
}

impl Scene for Square {
    type Settings = SquareSettings;

    fn init(_: &SquareSettings, _: &Frame) -> Result<Self> {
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
        Ok(Self { vao, _position_buffer: position_buffer })
    }

    fn display(&mut self, settings: &SquareSettings, frame: &Frame) -> Readout {
        let program = frame.programs.get(&PROGRAM);
        let (matrix, color): (Mat4, [f32; 4]) = match settings.approach {
            Approach::Manual => (glm::make_mat4(&manual_matrix(settings)), [1.0, 0.0, 0.0, 1.0]),
            Approach::Library => (library_matrix(settings), [0.0, 1.0, 0.0, 1.0]),
        };
        unsafe {
            gl::UseProgram(program.id());
            gl::Uniform4fv(program.uniform_location("u_color"), 1, color.as_ptr());
            gl::UniformMatrix4fv(program.uniform_location("u_matrix"), 1, gl::FALSE, matrix.as_ptr());

            gl::ClearColor(0.0, 0.0, 0.0, 1.0);
            gl::Clear(gl::COLOR_BUFFER_BIT);
            gl::PolygonMode(gl::FRONT_AND_BACK, view::polygon_mode(frame));
            gl::BindVertexArray(self.vao.id());
            gl::DrawArrays(program.mode(gl::TRIANGLES), 0, 6);
        }
        let mut readout = Readout { featured: 1, ..Readout::of(&[("u_matrix", matrix)]) };
        if matrix != library_matrix(settings) {
            let note = "The hand-written matrix only translates. Set approach=library to rotate and scale.";
            readout.notes.push(note.into());
        }
        readout
    }

    fn presets() -> Vec<Preset<SquareSettings>> {
        let by_hand = SquareSettings::default();
        let approach = Approach::Library;
        let by_library = SquareSettings { approach, translate_x: 0.3, rotation: 30.0, scale_y: 0.5, ..by_hand };
        vec![Preset::new("By hand", by_hand), Preset::new("By the library", by_library)]
    }
}
