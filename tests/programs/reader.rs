//! A reader's own version of Program 9.3, for the diff tests to record. It has other names and
//! another call order than the book's, and makes the mistakes listed in `MISTAKES`.
#![allow(unsafe_code, clippy::approx_constant)]

use std::ffi::CString;
use std::path::Path;
use std::ptr::null;

use envmap::assets::sky::Sky;
use envmap::book::gl_objects::{pointer_to, size_of_data};
use envmap::book::prog9_3::CUBE_VERTEX_POSITIONS;
use envmap::book::rotate::rotate;
use envmap::host::context::{GlWindow, Sizing};
use gl::types::{GLenum, GLuint};
use glfw::Context;
use nalgebra_glm::{self as glm, Mat4, Vec3};

const SKY_VERTEX: &str = "#version 430
layout (location = 0) in vec3 corner;
uniform mat4 lens, camera;
out vec3 ray;
void main() {
    ray = corner;
    gl_Position = lens * mat4(mat3(camera)) * vec4(corner, 1.0);
}";
const SKY_FRAGMENT: &str = "#version 430
in vec3 ray;
uniform samplerCube around;
out vec4 colour;
void main() { colour = texture(around, ray); }";
const RING_VERTEX: &str = "#version 430
layout (location = 0) in vec3 point;
layout (location = 3) in vec3 facing;
uniform mat4 lens, placing, bending;
out vec3 seenAt, seenFacing;
void main() {
    seenAt = vec3(placing * vec4(point, 1.0));
    seenFacing = vec3(bending * vec4(facing, 1.0));
    gl_Position = lens * placing * vec4(point, 1.0);
}";
const RING_FRAGMENT: &str = "#version 430
in vec3 seenAt, seenFacing;
uniform samplerCube around;
out vec4 colour;
void main() {
    vec3 bounce = reflect(normalize(seenAt), normalize(seenFacing));
    colour = texture(around, bounce);
}";

fn makes(mistake: &str) -> bool {
    std::env::var("MISTAKES").unwrap_or_default().split(',').any(|made| made == mistake)
}

fn choose<T>(mistake: &str, wrong: T, right: T) -> T {
    if makes(mistake) { wrong } else { right }
}

fn main() -> anyhow::Result<()> {
    println!("reader starts");
    if makes("crash") {
        std::process::abort();
    }
    if makes("hang") {
        let helper = std::process::Command::new("sleep").arg("600").spawn()?;
        println!("processes {} {}", std::process::id(), helper.id());
        std::thread::sleep(std::time::Duration::from_secs(600));
    }
    let mut opened = GlWindow::open((200, 160), Sizing::Pixels, 1, &[glfw::WindowHint::Visible(true)])?;
    let ring_fragment = match () {
        () if makes("reflection-sign") => RING_FRAGMENT.replace("normalize(seenAt)", "normalize(-seenAt)"),
        () if makes("shader-typo") => RING_FRAGMENT.replace("bounce);", "bounse);"),
        () if makes("one-spot") => RING_FRAGMENT
            .replace("bounce);", "bounce);\n    if (ivec2(gl_FragCoord.xy) / 2 == ivec2(60, 40)) colour.g += 0.1;"),
        () => RING_FRAGMENT.into(),
    };
    let ring_vertex = RING_VERTEX.replace(
        "placing * vec4(point, 1.0);",
        choose("other-sums", "vec4(seenAt * 3.0, 3.0) / 3.0;", "placing * vec4(point, 1.0);"),
    );
    let programs = [link(SKY_VERTEX, SKY_FRAGMENT), link(&ring_vertex, &ring_fragment)];
    load_sky()?;
    let buffers = load_shapes();

    let mut angle = 0.0_f32;
    // Like the book's program, it runs until it is closed, unless a test is in a hurry.
    for frame in 1..=choose("endless", u32::MAX, 30) {
        angle += choose("fast", 0.1, choose("clock", 0.006 + (frame as f32).sin().abs() * 0.004, 0.01));
        if !makes("no-draws") {
            display(programs, buffers, angle);
        }
        opened.window.swap_buffers();
        opened.glfw.poll_events();
    }
    Ok(())
}

fn link(vertex: &str, fragment: &str) -> GLuint {
    unsafe {
        let program = gl::CreateProgram();
        for (kind, text) in [(gl::FRAGMENT_SHADER, fragment), (gl::VERTEX_SHADER, vertex)] {
            let shader = gl::CreateShader(kind);
            gl::ShaderSource(shader, 1, &text.as_ptr().cast(), &(text.len() as i32));
            gl::CompileShader(shader);
            gl::AttachShader(program, shader);
        }
        gl::LinkProgram(program);
        program
    }
}

fn load_sky() -> anyhow::Result<()> {
    let mut faces = Sky::load(Some(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/skies/probe")))?.faces;
    faces.swap(0, choose("faces-swapped", 4, 0));
    faces[1] = faces[choose("face-twice", 0, 1)].clone();
    faces.truncate(choose("face-missing", 5, 6));
    unsafe {
        let mut texture = 0;
        gl::GenTextures(1, &mut texture);
        gl::BindTexture(gl::TEXTURE_CUBE_MAP, texture);
        gl::PixelStorei(gl::UNPACK_ALIGNMENT, 1);
        for (target, levels) in (gl::TEXTURE_CUBE_MAP_POSITIVE_X..).zip(&faces) {
            for (level, image) in levels.iter().enumerate().take(choose("driver-mipmaps", 1, 99)) {
                let (side, order) = (image.width() as i32, choose("bgr", gl::BGR, gl::RGB));
                gl::TexImage2D(
                    target,
                    level as i32,
                    gl::RGB as i32,
                    side,
                    side,
                    0,
                    order,
                    gl::UNSIGNED_BYTE,
                    pointer_to(image),
                );
            }
        }
        if makes("driver-mipmaps") {
            gl::GenerateMipmap(gl::TEXTURE_CUBE_MAP);
        }
        gl::TexParameteri(
            gl::TEXTURE_CUBE_MAP,
            gl::TEXTURE_MIN_FILTER,
            choose("nearest", gl::NEAREST, gl::LINEAR_MIPMAP_LINEAR) as i32,
        );
        if !makes("not-seamless") {
            gl::Enable(gl::TEXTURE_CUBE_MAP_SEAMLESS);
        }
    }
    Ok(())
}

fn buffer<T>(target: GLenum, data: &[T]) -> GLuint {
    let mut name = 0;
    unsafe {
        gl::GenBuffers(1, &mut name);
        gl::BindBuffer(target, name);
        gl::BufferData(target, size_of_data(data), pointer_to(data), gl::STATIC_DRAW);
    }
    name
}

/// The cube's buffer, and the ring's, which holds positions and normals in turn.
fn load_shapes() -> [GLuint; 2] {
    let mut ring = envmap::assets::Mesh::from(&envmap::book::torus::Torus::new(0.8, choose("thin", 0.3, 0.4), 48));
    if makes("other-order") {
        // This also reverses the winding, which `display` makes up for.
        ring.indices.reverse();
    }
    let interleaved: Vec<[[f32; 3]; 2]> =
        ring.positions.iter().zip(&ring.normals).map(|(position, normal)| [*position, *normal]).collect();
    unsafe {
        let mut vertex_array = 0;
        gl::GenVertexArrays(1, &mut vertex_array);
        gl::BindVertexArray(vertex_array);
    }
    buffer(gl::ELEMENT_ARRAY_BUFFER, &ring.indices);
    [buffer(gl::ARRAY_BUFFER, &CUBE_VERTEX_POSITIONS), buffer(gl::ARRAY_BUFFER, &interleaved)]
}

fn send(program: GLuint, name: &str, matrix: &Mat4) {
    let name = CString::new(name).expect("no zero byte");
    unsafe { gl::UniformMatrix4fv(gl::GetUniformLocation(program, name.as_ptr()), 1, gl::FALSE, matrix.as_ptr()) }
}

fn display([sky, ring]: [GLuint; 2], [cube_buffer, ring_buffer]: [GLuint; 2], angle: f32) {
    let lens = glm::perspective(choose("square-aspect", 1.0, 1.25), choose("degrees", 45.0, 1.0472), 0.1, 1000.0);
    let camera = glm::translation(&glm::vec3(0.0, 0.0, choose("too-near", -4.0, -5.0)));
    let placing = camera * rotate(&Mat4::identity(), angle, &choose("wrong-axis", Vec3::z(), Vec3::x()));
    let bending = choose("normal-matrix", placing, glm::inverse(&placing).transpose());
    let draw_sky = || unsafe {
        gl::UseProgram(sky);
        send(sky, "lens", &lens);
        send(sky, "camera", &camera);
        gl::BindBuffer(gl::ARRAY_BUFFER, cube_buffer);
        gl::VertexAttribPointer(0, 3, gl::FLOAT, gl::FALSE, 0, null());
        gl::EnableVertexAttribArray(0);
        gl::Disable(gl::DEPTH_TEST);
        gl::Disable(gl::CULL_FACE);
        gl::DrawArrays(gl::TRIANGLES, 0, 36);
    };
    let draw_ring = || unsafe {
        gl::Enable(gl::DEPTH_TEST);
        gl::Enable(gl::CULL_FACE);
        gl::DepthFunc(gl::LEQUAL);
        gl::FrontFace(if makes("winding") || makes("other-order") { gl::CW } else { gl::CCW });
        gl::UseProgram(ring);
        send(ring, choose("misspelt", "bendng", "bending"), &bending);
        send(ring, "placing", &placing);
        send(ring, "lens", &lens);
        gl::BindBuffer(gl::ARRAY_BUFFER, ring_buffer);
        gl::VertexAttribPointer(0, 3, gl::FLOAT, gl::FALSE, 24, null());
        gl::VertexAttribPointer(3, 3, gl::FLOAT, gl::FALSE, 24, 12 as _);
        gl::EnableVertexAttribArray(0);
        gl::EnableVertexAttribArray(choose("normals-off", 0, 3));
        gl::DrawElements(gl::TRIANGLES, choose("short-count", 2401, 13824), gl::UNSIGNED_INT, null());
    };
    unsafe {
        gl::Clear(choose("no-depth-clear", gl::COLOR_BUFFER_BIT, gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT));
        if makes("logic-op") {
            gl::Enable(gl::COLOR_LOGIC_OP);
            gl::LogicOp(gl::COPY_INVERTED);
        }
    }
    let draws: [&dyn Fn(); 2] = choose("sky-last", [&draw_ring, &draw_sky], [&draw_sky, &draw_ring]);
    draws.iter().for_each(|draw| draw());
}
