//! The lecture on concatenated transformations: its two triangles, or any chain of steps.
#![allow(unsafe_code)]

mod playback;

use std::ops::Range;
use std::ptr::null;

use anyhow::Result;
use gl::types::GLenum;
use nalgebra_glm::{self as glm, Mat4, Vec3};

use super::{Frame, Preset, Readout, Scene, SceneInfo, boxed, view};
use crate::book::gl_objects::{Buffer, VertexArray, pointer_to, size_of_data};
use crate::chain::{self, Step};
use crate::math::rotation_degrees;
use crate::program::{Attribute, Program, ProgramSpec};
use crate::settings::{Domain, choices, settings};
use playback::Playback;

pub static INFO: SceneInfo = SceneInfo {
    name: "transforms",
    summary: "a chain of transformations, step by step",
    size: (400, 400),
    shader_folder: "transforms",
    programs: &[&PROGRAM],
    needs_cube_map: false,
    has_backdrop: false,
    takes_model: false,
    orbits: true,
    has_wireframe: false,
    new: boxed::<Transforms>,
};

choices! {
    pub enum Dimensions {
        Auto = "auto",
        Two = "2d",
        Three = "3d",
    }
}

settings! {
    pub struct TransformsSettings {
        /// how much of the chain has happened
        progress: f32 = 1.0, "progress", Domain::float(0.0, 1.0);
        /// the steps, in the order that they happen; none shows the lecture's two triangles
        chain: Vec<Step> = Vec::new(), "chain", Domain::Chain;
        /// play the chain over and over, a step a second
        animate: bool = false, "animate", Domain::SWITCH;
        /// leave a ghost of each stage
        ghosts: bool = true, "ghosts", Domain::SWITCH;
        /// show rotateAbout and rotateAxis as the steps that they are made of
        unfold: bool = true, "unfold", Domain::SWITCH;
        /// show the reverse order beside it
        reverse: bool = false, "reverse", Domain::SWITCH;
        /// auto is 3d when a step leaves the x-y plane
        view: Dimensions = Dimensions::Auto, "view", Dimensions::DOMAIN;
    }
}

static PROGRAM: ProgramSpec = ProgramSpec {
    vertex_file: "transforms/vertShader.glsl",
    fragment_file: "transforms/fragShader.glsl",
    primitive: gl::LINES,
    attributes: &[Attribute::Position],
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
    vao: VertexArray,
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
    type Settings = TransformsSettings;

    fn init(_: &TransformsSettings, _: &Frame) -> Result<Self> {
        let (vao, buffer) = (VertexArray::generate(), Buffer::generate());
        unsafe {
            gl::BindVertexArray(vao.id());
            gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
            gl::BufferData(gl::ARRAY_BUFFER, size_of_data(&VERTICES), pointer_to(&VERTICES), gl::STATIC_DRAW);
            gl::VertexAttribPointer(0, 3, gl::FLOAT, gl::FALSE, 0, null());
            gl::EnableVertexAttribArray(0);
        }
        Ok(Self { vao, _buffer: buffer })
    }

    fn display(&mut self, settings: &TransformsSettings, frame: &Frame) -> Readout {
        let program = frame.programs.get(&PROGRAM);
        unsafe {
            gl::Clear(gl::COLOR_BUFFER_BIT);
            gl::UseProgram(program.id());
            gl::BindVertexArray(self.vao.id());
        }
        if settings.chain.is_empty() {
            let [first, second] = lecture_matrices();
            program.send_matrix("projection", &Mat4::identity());
            draw(program, gl::LINE_LOOP, TRIANGLE, &first, WHITE);
            draw(program, gl::LINE_LOOP, TRIANGLE, &second, WHITE);
            return Readout { featured: 2, ..Readout::of(&[("first mvMatrix", first), ("second mvMatrix", second)]) };
        }
        let playbacks = Playback::columns(settings, frame.number);
        let column = view::column_of(frame, playbacks.len());
        let (view, projection) = camera(settings, &column);
        program.send_matrix("projection", &projection);
        for (index, playback) in playbacks.iter().enumerate() {
            view::draw_in_column(&column, index);
            display_chain(program, settings, &view, playback);
        }
        let mut readout = readout(settings, &playbacks);
        readout.matrices.extend([("view".to_owned(), view), ("projection".to_owned(), projection)]);
        readout
    }

    fn period(settings: &TransformsSettings) -> Option<u32> {
        (settings.animate && !settings.chain.is_empty()).then(|| Playback::columns(settings, 1)[0].period())
    }

    fn presets() -> Vec<Preset<TransformsSettings>> {
        let preset = |name: &'static str, chain: &str, reverse: bool| {
            let chain = chain::parse(chain).expect("a preset's chain is well formed");
            Preset::new(name, TransformsSettings { chain, reverse, ..TransformsSettings::default() })
        };
        vec![
            preset("The lecture's picture", "", false),
            preset("Its first triangle", "scale(2,2) translate(0,0.2)", false),
            preset("Its second triangle", "scale(1,2) rotate(-90) translate(-0.17320508) scale(2,2)", false),
            preset("TRS and its reverse", "scale(1.5,2.5) rotate(60) translate(0.4,0)", true),
            preset("Shear", "scale(3,3) shear(50)", false),
            preset("About a fixed point", "scale(2,2) translate(0.55,0.3) rotateAbout(90,0.35,0.3)", false),
            preset("About any axis", "scale(2,2,2) translate(0.6,0.2,0) rotateAxis(120,1,1,1,0.2,0.3,-0.1)", false),
            preset("About an axis along x", "scale(2,2,2) translate(0.4,0.2,0) rotateAxis(90,1,0,0)", false),
        ]
    }
}

fn draw(program: &Program, mode: GLenum, vertices: Range<i32>, mv_matrix: &Mat4, [red, green, blue]: [f32; 3]) {
    unsafe {
        gl::Uniform4f(program.uniform_location("vColor"), red, green, blue, 1.0);
        gl::UniformMatrix4fv(program.uniform_location("modelView"), 1, gl::FALSE, mv_matrix.as_ptr());
        gl::DrawArrays(program.mode(mode), vertices.start, vertices.end - vertices.start);
    }
}

fn display_chain(program: &Program, settings: &TransformsSettings, view: &Mat4, playback: &Playback) {
    let line = |from: Vec3, to: Vec3, colour: [f32; 3]| {
        let mut onto = glm::translation(&from);
        onto.set_column(0, &(to - from).push(0.0));
        draw(program, gl::LINES, UNIT_LINE, &(view * onto), colour);
    };
    let shape = |matrix: &Mat4, colour: [f32; 3]| {
        draw(program, gl::LINE_LOOP, TRIANGLE, &(view * matrix), colour);
        if playback::is_3d(settings) {
            draw(program, gl::LINES, PEAK, &(view * matrix), colour);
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
        for axis in 0..3 {
            line(point - Vec3::ith(axis, 0.03), point + Vec3::ith(axis, 0.03), AMBER);
        }
    }
    if settings.ghosts {
        let ghosts = playback.stages_passed();
        for (stage, matrix) in ghosts.iter().enumerate() {
            let fade = 0.35 + 0.3 * stage as f32 / ghosts.len() as f32;
            shape(matrix, [fade * 0.7, fade * 0.85, fade]);
        }
    }
    shape(&playback.matrix_now(), WHITE);
}

/// The view and projection of a chain. Unlike the lecture's canvas, they keep a square square.
fn camera(settings: &TransformsSettings, column: &Frame) -> (Mat4, Mat4) {
    let (view, projection) = if playback::is_3d(settings) {
        (column.orbit.look_from(glm::vec3(1.5, 1.3, 3.0)), glm::perspective(column.aspect(), 0.6, 0.05, 500.0))
    } else {
        let zoom = column.orbit.zoom;
        (Mat4::identity(), glm::scaling(&glm::vec3(zoom / column.aspect(), zoom, 0.0)))
    };
    (view, view::fit_width(column) * projection)
}

fn readout(settings: &TransformsSettings, playbacks: &[Playback]) -> Readout {
    let in_order = &playbacks[0];
    let mut readout = Readout { matrices: in_order.step_and_product_now().into(), featured: 2, ..Readout::default() };
    if let Some(reversed) = playbacks.get(1) {
        readout.matrices.push(("reversed product so far".into(), reversed.matrix_now()));
        readout.captions = vec!["in order", "reversed"];
    }
    readout.matrices.extend(in_order.steps_and_products());
    for step in &settings.chain {
        if step.axis().is_some_and(|(_, direction)| direction == Vec3::zeros()) {
            readout.notes.push(format!("The axis of {step} has no direction, so that step does nothing."));
        }
    }
    readout
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lectures_matrices_are_the_slides_and_the_presets() {
        let first = Mat4::new(2., 0., 0., 0., 0., 2., 0., 0.2, 0., 0., 1., 0., 0., 0., 0., 1.);
        let second = Mat4::new(0., 4., 0., -0.2 * SQRT_3, -2., 0., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.);
        for (i, by_hand) in [first, second].iter().enumerate() {
            assert!((lecture_matrices()[i] - by_hand).amax() < 1e-7);
            let preset = &Transforms::presets()[i + 1].settings;
            assert!((chain::product(&preset.chain) - by_hand).amax() < 1e-7);
        }
    }
}
