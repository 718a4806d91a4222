//! A reader's own version of Program 9.3, for the diff tests to record. It shares no code with the port, and has
//! other names and another call order. It takes on the styles and mistakes that are listed in `MISTAKES`, or after
//! a `+` in the name that it is run by.
#![allow(unsafe_code, clippy::approx_constant)]

mod shaders;
mod shapes;
mod textures;

use std::ffi::CString;
use std::process::Command;
use std::ptr::null;
use std::time::Duration;

use gl::types::GLuint;
use glfw::{Context, WindowHint};
use nalgebra_glm::{self as glm, Mat4, Vec3};

pub fn makes(mistake: &str) -> bool {
    let name = std::env::args().next().unwrap_or_default();
    let listed = std::env::var("MISTAKES").unwrap_or_default();
    listed.split(',').chain(name.trim_end_matches(".exe").split('+').skip(1)).any(|made| made == mistake)
}

pub fn choose<T>(mistake: &str, wrong: T, right: T) -> T {
    if makes(mistake) { wrong } else { right }
}

fn hang() {
    std::thread::sleep(Duration::from_secs(600));
}

fn fail_to_start() -> std::io::Result<()> {
    println!("reader starts");
    if makes("crash") {
        std::process::abort();
    }
    if makes("hang") {
        let helper = Command::new("setsid").args(["sleep", "600"]).spawn()?;
        println!("processes {} {}", std::process::id(), helper.id());
        hang();
    }
    // As C++ does with `while (!(cin >> number))`.
    let mut answer = String::new();
    while makes("prompt") && answer.trim().is_empty() {
        println!("How many rings?");
        std::io::stdin().read_line(&mut answer)?;
    }
    Ok(())
}

fn angle_at(frame: u32, before: f32, time: f32) -> f32 {
    match frame {
        _ if makes("fast") => before + 0.1,
        100.. if makes("stops") => before,
        _ if makes("clock") => time * 0.6,
        _ if makes("other-clock") => 1.0 + time * 0.9,
        _ if makes("still") => 0.0,
        360 if makes("wraps") => 0.0,
        _ => before + 0.01,
    }
}

fn main() -> anyhow::Result<()> {
    fail_to_start()?;
    if cfg!(target_os = "linux") {
        glfw::init_hint(glfw::InitHint::Platform(glfw::Platform::X11));
    }
    let mut glfw = glfw::init_no_callbacks()?;
    glfw.window_hint(WindowHint::ContextVersion(4, 3));
    glfw.window_hint(WindowHint::OpenGlProfile(glfw::OpenGlProfileHint::Core));
    let (mut window, _events) = glfw.create_window(200, 160, "reader", glfw::WindowMode::Windowed).expect("a window");
    window.make_current();
    gl::load_with(|name| window.get_proc_address(name).map_or(null(), |function| function as *const _));
    window.swap_buffers();
    if makes("pauses-while-blank") {
        std::thread::sleep(Duration::from_millis(1500));
    }

    let mut scene =
        Scene { programs: shaders::link_both(), shapes: shapes::load(), target: 0, size: (200, 160), lift: 0.0 };
    textures::load(scene.programs[1]);
    if makes("framebuffer") {
        scene.target = textures::make_target();
    }
    let mut angle = 0.0;
    // Like the book's program, it runs until it is closed, unless a test is in a hurry.
    for frame in 1..=choose("endless", u32::MAX, 30) {
        angle = angle_at(frame, angle, glfw.get_time() as f32);
        let is_astray = (makes("jumps") && (60..100).contains(&frame)) || (makes("one-frame") && frame == 411);
        scene.lift = if is_astray || (makes("flickers") && frame > 12 && frame % 2 == 0) { 0.3 } else { 0.0 };
        if makes("small-viewport-once") && (300..=301).contains(&frame) {
            let (width, height) = if frame == 300 { (100, 80) } else { (200, 160) };
            unsafe { gl::Viewport(0, 0, width, height) };
        }
        if frame == 3 && makes("resized") {
            scene.size = (200, 123);
            window.set_size(200, 123);
            unsafe { gl::Viewport(0, 0, 200, 123) };
        }
        if frame == 20 && makes("late-crash") {
            std::process::abort();
        }
        if frame == 333 && makes("late-wireframe") {
            unsafe { gl::PolygonMode(gl::FRONT_AND_BACK, gl::LINE) };
        }
        if !makes("no-draws") {
            scene.display(angle);
        }
        if !makes("no-swap") {
            window.swap_buffers();
        }
        glfw.poll_events();
        if window.should_close() {
            break;
        }
    }
    Ok(())
}

struct Scene {
    programs: [GLuint; 2],
    shapes: shapes::Shapes,
    target: GLuint,
    size: (i32, i32),
    lift: f32,
}

fn location(program: GLuint, name: &str) -> i32 {
    let name = CString::new(name).expect("no zero byte");
    unsafe { gl::GetUniformLocation(program, name.as_ptr()) }
}

fn send(program: GLuint, name: &str, matrix: &Mat4) {
    let transpose = u8::from(makes("transposed") && name == "placing");
    unsafe { gl::UniformMatrix4fv(location(program, name), 1, transpose, matrix.as_ptr()) }
}

/// Through a mapped uniform buffer.
fn send_block(matrices: &[Mat4; 3]) {
    unsafe {
        let buffer = shapes::buffer(gl::UNIFORM_BUFFER, &[Mat4::zeros(); 3]);
        gl::BindBufferBase(gl::UNIFORM_BUFFER, choose("wrong-binding", 1, 2), buffer);
        gl::MapBuffer(gl::UNIFORM_BUFFER, gl::WRITE_ONLY).cast::<[Mat4; 3]>().write_unaligned(*matrices);
        gl::UnmapBuffer(gl::UNIFORM_BUFFER);
    }
}

impl Scene {
    fn display(&self, angle: f32) {
        let [sky, ring] = self.programs;
        let aspect = choose("square-aspect", 1.0, self.size.0 as f32 / self.size.1 as f32);
        let lens = glm::perspective(aspect, choose("degrees", 45.0, 1.0472), 0.1, 1000.0);
        let camera = glm::translation(&glm::vec3(0.0, 0.0, choose("too-near", -4.0, -5.0)));
        let camera = camera * glm::rotation(choose("from-above", 0.4, 0.0), &Vec3::x());
        let model = glm::mat3_to_mat4(&shapes::rotation(angle, choose("wrong-axis", Vec3::z(), Vec3::x())));
        if makes("turns-vertices") {
            self.shapes.turn_ring(&glm::mat4_to_mat3(&model));
        }
        let model = glm::translation(&(Vec3::y() * self.lift)) * choose("turns-vertices", Mat4::identity(), model);
        let placing = choose("matrix-order", model * camera, camera * model);
        let bending = choose("normal-matrix", placing, glm::inverse(&placing).transpose());
        let draw_sky = || unsafe {
            gl::UseProgram(sky);
            send(sky, "lens", &lens);
            send(sky, "camera", &camera);
            if makes("rays") {
                send(sky, "invViewProj", &glm::inverse(&(lens * glm::mat3_to_mat4(&glm::mat4_to_mat3(&camera)))));
            }
            if makes("far-sky") {
                gl::DepthFunc(choose("depth-less", gl::LESS, gl::LEQUAL));
            } else if makes("depth-mask") {
                gl::DepthMask(gl::FALSE);
            } else {
                gl::Disable(gl::DEPTH_TEST);
            }
            gl::Disable(gl::CULL_FACE);
            self.shapes.draw_cube();
        };
        let draw_ring = || unsafe {
            gl::Enable(gl::DEPTH_TEST);
            gl::Enable(gl::CULL_FACE);
            gl::DepthFunc(gl::LEQUAL);
            gl::FrontFace(if makes("winding") || makes("other-order") { gl::CW } else { gl::CCW });
            gl::UseProgram(choose("one-program", sky, ring));
            if makes("block") {
                send_block(&[lens, placing, bending]);
            } else if makes("world-space") {
                send(ring, "projection", &lens);
                send(ring, "view", &camera);
                send(ring, "model", &model);
                gl::Uniform3f(location(ring, "eye"), 0.0, 0.0, choose("wrong-eye", -5.0, 5.0));
            } else {
                send(ring, choose("misspelt", "bendng", "bending"), &bending);
                send(ring, "placing", &placing);
                send(ring, "lens", &lens);
            }
            self.shapes.draw_ring();
        };
        unsafe {
            // An error that does no harm, as in the book's Program 9.2.
            gl::Disable(gl::LEQUAL);
            gl::BindFramebuffer(gl::FRAMEBUFFER, self.target);
            gl::Clear(choose("no-depth-clear", gl::COLOR_BUFFER_BIT, gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT));
            if makes("logic-op") {
                gl::Enable(gl::COLOR_LOGIC_OP);
                gl::LogicOp(gl::COPY_INVERTED);
            }
            if makes("half-viewport") {
                gl::Viewport(0, 0, 100, 80);
            }
        }
        if makes("sky-last") || makes("far-sky") {
            draw_ring();
            draw_sky();
        } else {
            draw_sky();
            if !makes("no-ring") {
                draw_ring();
            }
        }
        if self.target != 0 && !makes("no-blit") {
            unsafe {
                gl::BindFramebuffer(gl::DRAW_FRAMEBUFFER, 0);
                gl::BlitFramebuffer(0, 0, 200, 160, 0, 0, 200, 160, gl::COLOR_BUFFER_BIT, gl::NEAREST);
            }
        }
    }
}
