//! The lecture on concatenated transformations: its two triangles, or any chain of steps.
#![allow(unsafe_code)]

mod badges;
mod figure;
mod playback;

use std::ops::Range;
use std::ptr::null;

use anyhow::Result;
use gl::types::GLenum;
use nalgebra_glm::{self as glm, Mat4, Vec3};

use super::layout::{Column, Margins};
use super::{Frame, Preset, Readout, Scene, SceneInfo, boxed};
use crate::book::gl_objects::{Buffer, VertexArray, pointer_to, size_of_data};
use crate::chain::{self, Step};
use crate::math::rotation_degrees;
use crate::program::{Attribute, Program, ProgramSpec};
use crate::settings::{Domain, choices, settings};
use figure::Figure;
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
        /// how much of the chain has happened; the arrow keys step it
        progress: f32 = 1.0, "progress", Domain::float(0.0, 1.0);
        /// the steps, in the order that they happen; none shows the lecture's two triangles
        chain: Vec<Step> = Vec::new(), "chain", Domain::Chain;
        /// play the chain over and over, a step a second
        animate: bool = false, "animate", Domain::SWITCH;
        /// keep the earlier stages in the picture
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
/// The fourth corner is a peak above it.
const CORNERS: [[f32; 3]; 4] = [[-0.1, 0.0, 0.0], [0.1, 0.0, 0.0], [0.0, 0.1 * SQRT_3, 0.0], [0.0, 0.1 / SQRT_3, 0.12]];
const VERTICES: [[f32; 3]; 11] = {
    let [left, right, top, peak] = CORNERS;
    [left, right, top, left, peak, right, peak, top, peak, [0.0; 3], [1.0, 0.0, 0.0]]
};
const TRIANGLE: Range<i32> = 0..3;
/// Three edges out of the plane, so that a rotation shows in 3D.
const PEAK: Range<i32> = 3..9;
/// From the origin to x = 1.
const UNIT_LINE: Range<i32> = 9..11;

const WHITE: [f32; 3] = [1.0; 3];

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
        display_chain(program, settings, frame)
    }

    fn change_stage(settings: &mut TransformsSettings, frame: u32, is_forward: bool) {
        if !settings.chain.is_empty() {
            settings.progress = Playback::columns(settings, frame)[0].progress_one_stage_on(is_forward);
            settings.animate = false;
        }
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

fn display_chain(program: &Program, settings: &TransformsSettings, frame: &Frame) -> Readout {
    let playbacks = Playback::columns(settings, frame.number);
    let margins = Margins::for_frame(frame, if settings.reverse { 2 } else { 1 });
    let columns = Column::split(frame, margins, playbacks.len());
    let figure = Figure::new(program, settings, frame.orbit, columns[0], margins);
    let mut readout = Readout { margins: Some(margins), has_stages: true, ..describe(settings, &playbacks) };
    for (playback, column) in playbacks.iter().zip(columns) {
        column.set_viewport();
        figure.draw(playback);
        readout.badges.extend(figure.badges(playback, column));
    }
    readout.matrices.extend([("view".to_owned(), figure.view), ("projection".to_owned(), figure.projection)]);
    readout
}

fn describe(settings: &TransformsSettings, playbacks: &[Playback]) -> Readout {
    let in_order = &playbacks[0];
    let product = |name: &str, playback: &Playback| (name.to_owned(), playback.matrix_now());
    let (captions, mut matrices) = match playbacks.get(1) {
        // The difference between the two products is the lesson.
        Some(reversed) => (
            vec![format!("in order\n{}", in_order.caption()), format!("reversed\n{}", reversed.caption())],
            vec![product("product in order", in_order), product("product reversed", reversed)],
        ),
        None => (vec![in_order.caption()], vec![in_order.step_now(), product("product so far", in_order)]),
    };
    matrices.extend(in_order.steps_and_products());
    let idle =
        settings.chain.iter().filter(|step| step.axis().is_some_and(|(_, direction)| direction == Vec3::zeros()));
    let notes = idle.map(|step| format!("The axis of {step} has no direction, so that step does nothing.")).collect();
    Readout { matrices, featured: 2, captions, notes, ..Readout::default() }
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
