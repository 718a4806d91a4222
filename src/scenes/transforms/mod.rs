//! The lecture on concatenated transformations: its two triangles, or any chain of steps.
#![allow(unsafe_code)]

mod playback;

use std::ops::Range;
use std::ptr::null;
use std::rc::Rc;

use nalgebra_glm::{self as glm, Mat4, Vec3};

use super::{Frame, Preset, Readout, Scene, SceneKind, view};
use crate::gl_objects::{Buffer, VertexArray, pointer_to, size_of_data};
use crate::math::rotation_degrees;
use crate::program::{Inputs, Program};
use crate::settings::{Kind, Setting};
use crate::utils::Utils;
use playback::Playback;

pub static KIND: SceneKind = SceneKind {
    name: "transforms",
    summary: "a chain of transformations, step by step",
    size: (400, 400),
    shader_folder: "transforms",
    has_sky: false,
    takes_model: false,
    settings: &[
        Setting::new("progress", Kind::float(0.0, 1.0), "1", "how much of the chain has happened"),
        Setting::new(
            "chain",
            Kind::Chain,
            "",
            "the steps, in the order that they happen; none shows the lecture's two triangles",
        ),
        Setting::new("animate", Kind::SWITCH, "false", "play the chain over and over, a step a second"),
        Setting::new("ghosts", Kind::SWITCH, "true", "leave a ghost of each stage"),
        Setting::new(
            "unfold",
            Kind::SWITCH,
            "true",
            "show rotateAbout and rotateAxis as the steps that they are made of",
        ),
        Setting::new("reverse", Kind::SWITCH, "false", "show the reverse order beside it"),
        Setting::new(
            "view",
            Kind::Choice(&["auto", "2d", "3d"]),
            "auto",
            "auto is 3d when a step leaves the x-y plane",
        ),
        view::ORBIT_YAW,
        view::ORBIT_PITCH,
        view::ORBIT_ZOOM,
    ],
    presets: &[
        Preset { name: "The lecture's picture", settings: &[] },
        Preset { name: "Its first triangle", settings: &[("chain", "scale(2,2) translate(0,0.2)")] },
        Preset {
            name: "Its second triangle",
            settings: &[("chain", "scale(1,2) rotate(-90) translate(-0.17320508) scale(2,2)")],
        },
        Preset {
            name: "TRS and its reverse",
            settings: &[("chain", "scale(1.5,2.5) rotate(60) translate(0.4,0)"), ("reverse", "true")],
        },
        Preset { name: "Shear", settings: &[("chain", "scale(3,3) shear(50)")] },
        Preset {
            name: "About a fixed point",
            settings: &[("chain", "scale(2,2) translate(0.55,0.3) rotateAbout(90,0.35,0.3)")],
        },
        Preset {
            name: "About any axis",
            settings: &[("chain", "scale(2,2,2) translate(0.6,0.2,0) rotateAxis(120,1,1,1,0.2,0.3,-0.1)")],
        },
        Preset {
            name: "About an axis along x",
            settings: &[("chain", "scale(2,2,2) translate(0.4,0.2,0) rotateAxis(90,1,0,0)")],
        },
    ],
    init: |utils, _, _| Box::new(Transforms::init(utils)),
    readout,
};

static INPUTS: Inputs = Inputs {
    primitive: gl::LINES,
    attributes: &["position"],
    uniforms: &[("modelView", "mat4"), ("projection", "mat4"), ("vColor", "vec4")],
    sky: false,
};

const SQRT_3: f32 = 1.732_050_8;

/// The lecture gives no vertices. An equilateral triangle of side 0.2 fits its numbers.
const VERTICES: [[f32; 3]; 11] = {
    let [left, right, top] = [[-0.1, 0.0, 0.0], [0.1, 0.0, 0.0], [0.0, 0.1 * SQRT_3, 0.0]];
    let peak = [0.0, 0.1 / SQRT_3, 0.12];
    [left, right, top, left, peak, right, peak, top, peak, [0.0; 3], [1.0, 0.0, 0.0]]
};
const TRIANGLE: Range<i32> = 0..3;
/// Three edges out of the plane, so that a turn shows in 3D.
const PEAK: Range<i32> = 3..9;
/// From the origin to x = 1.
const UNIT_LINE: Range<i32> = 9..11;

const WHITE: [f32; 3] = [1.0; 3];
const AMBER: [f32; 3] = [1.0, 0.75, 0.2];

struct Transforms {
    program: Rc<Program>,
    _vao: VertexArray,
    _buffer: Buffer,
}

/// The slide's two values of `mvMatrix`. The last call is the first to happen.
fn lecture_matrices() -> [Mat4; 2] {
    let mut first = glm::translation(&glm::vec3(0.0, 0.2, 0.0));
    first *= glm::scaling(&glm::vec3(2.0, 2.0, 1.0));

    let mut second = glm::scaling(&glm::vec3(2.0, 2.0, 1.0));
    second *= glm::translation(&glm::vec3(-0.1 * SQRT_3, 0.0, 0.0));
    second *= rotation_degrees(-90.0, &glm::vec3(0.0, 0.0, 1.0));
    second *= glm::scaling(&glm::vec3(1.0, 2.0, 1.0));
    [first, second]
}

impl Scene for Transforms {
    fn display(&self, frame: &Frame) {
        unsafe {
            gl::Clear(gl::COLOR_BUFFER_BIT);
            gl::UseProgram(self.program.id());
        }
        let playbacks = Playback::columns(frame);
        if playbacks.is_empty() {
            self.set_projection(&Mat4::identity());
            for mv_matrix in lecture_matrices() {
                self.draw(gl::LINE_LOOP, TRIANGLE, &mv_matrix, WHITE);
            }
        }
        let column = view::column_of(frame, playbacks.len().max(1));
        for (index, playback) in playbacks.iter().enumerate() {
            view::draw_in_column(&column, index);
            self.display_chain(&column, playback);
        }
    }
}

impl Transforms {
    fn init(utils: &mut Utils) -> Self {
        let program = utils.create_shader_program("transforms/vertShader.glsl", "transforms/fragShader.glsl", &INPUTS);
        let (vao, buffer) = (VertexArray::generate(), Buffer::generate());
        unsafe {
            gl::BindVertexArray(vao.id());
            gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
            gl::BufferData(gl::ARRAY_BUFFER, size_of_data(&VERTICES), pointer_to(&VERTICES), gl::STATIC_DRAW);
            gl::VertexAttribPointer(0, 3, gl::FLOAT, gl::FALSE, 0, null());
            gl::EnableVertexAttribArray(0);
        }
        Self { program, _vao: vao, _buffer: buffer }
    }

    fn set_projection(&self, projection: &Mat4) {
        unsafe { gl::UniformMatrix4fv(self.program.uniform_location("projection"), 1, gl::FALSE, projection.as_ptr()) }
    }

    fn draw(&self, mode: gl::types::GLenum, vertices: Range<i32>, mv_matrix: &Mat4, [red, green, blue]: [f32; 3]) {
        unsafe {
            gl::Uniform4f(self.program.uniform_location("vColor"), red, green, blue, 1.0);
            gl::UniformMatrix4fv(self.program.uniform_location("modelView"), 1, gl::FALSE, mv_matrix.as_ptr());
            gl::DrawArrays(self.program.mode(mode), vertices.start, vertices.end - vertices.start);
        }
    }

    fn display_chain(&self, column: &Frame, playback: &Playback) {
        let is_3d = playback::is_3d(column.settings);
        let (view, projection) = camera(column);
        self.set_projection(&projection);
        let line = |from: Vec3, to: Vec3, colour: [f32; 3]| {
            let mut onto = glm::translation(&from);
            onto.set_column(0, &(to - from).push(0.0));
            self.draw(gl::LINES, UNIT_LINE, &(view * onto), colour);
        };
        let shape = |matrix: &Mat4, colour: [f32; 3]| {
            self.draw(gl::LINE_LOOP, TRIANGLE, &(view * matrix), colour);
            if is_3d {
                self.draw(gl::LINES, PEAK, &(view * matrix), colour);
            }
        };

        // x is red, y green and z blue, brighter on the positive side.
        for axis in 0..3 {
            let colour = |brightness: f32| ((Vec3::ith(axis, 0.65) + Vec3::repeat(0.35)) * brightness).into();
            line(Vec3::zeros(), Vec3::ith(axis, -0.95), colour(0.3));
            line(Vec3::zeros(), Vec3::ith(axis, 0.95), colour(0.8));
        }
        if let Some((point, direction)) = playback.rotation_axis() {
            line(point - direction * 0.8, point + direction * 0.8, AMBER);
            (0..3).for_each(|axis| line(point - Vec3::ith(axis, 0.03), point + Vec3::ith(axis, 0.03), AMBER));
        }
        if column.settings.is_on("ghosts") {
            let ghosts = playback.stages_passed();
            for (stage, matrix) in ghosts.iter().enumerate() {
                let fade = 0.35 + 0.3 * stage as f32 / ghosts.len() as f32;
                shape(matrix, [fade * 0.7, fade * 0.85, fade]);
            }
        }
        shape(&playback.matrix_now(), WHITE);
    }
}

/// The view and projection of a chain. Unlike the lecture's canvas, they keep a square square.
fn camera(column: &Frame) -> (Mat4, Mat4) {
    let (view, projection) = if playback::is_3d(column.settings) {
        (
            view::look_from(glm::vec3(1.5, 1.3, 3.0), column.settings),
            glm::perspective(column.aspect(), 0.6, 0.05, 500.0),
        )
    } else {
        let zoom = column.settings.float("orbitZoom");
        (Mat4::identity(), glm::scaling(&glm::vec3(zoom / column.aspect(), zoom, 0.0)))
    };
    (view, view::fit_width(column) * projection)
}

fn readout(frame: &Frame) -> Readout {
    let playbacks = Playback::columns(frame);
    let Some(playback) = playbacks.first() else {
        let [first, second] = lecture_matrices();
        return Readout::of(&[("first mvMatrix", first), ("second mvMatrix", second)]);
    };
    let mut readout = Readout { matrices: playback.step_and_product_now().into(), featured: 2, ..Readout::default() };
    if let Some(reversed) = playbacks.get(1) {
        readout.matrices.push(("reversed product so far".into(), reversed.matrix_now()));
        readout.captions = vec!["in order", "reversed"];
    }
    readout.matrices.extend(playback.steps_and_products());
    let (view, projection) = camera(&view::column_of(frame, playbacks.len()));
    readout.matrices.extend([("view".to_owned(), view), ("projection".to_owned(), projection)]);
    for step in frame.settings.chain("chain") {
        if step.axis().is_some_and(|(_, direction)| direction == Vec3::zeros()) {
            readout.notes.push(format!("The axis of {step} has no direction, so that step does nothing."));
        }
    }
    readout
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chain;

    #[test]
    fn the_lectures_matrices_are_the_slides_and_the_presets() {
        let first = Mat4::new(2., 0., 0., 0., 0., 2., 0., 0.2, 0., 0., 1., 0., 0., 0., 0., 1.);
        let second = Mat4::new(0., 4., 0., -0.2 * SQRT_3, -2., 0., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.);
        for (i, by_hand) in [first, second].iter().enumerate() {
            assert!((lecture_matrices()[i] - by_hand).amax() < 1e-7);
            let preset = chain::parse(KIND.presets[i + 1].settings[0].1).unwrap();
            assert!((chain::product(&preset) - by_hand).amax() < 1e-7);
        }
    }
}
