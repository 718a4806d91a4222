//! `prog9_3`: the listing alone.

use crate::desktop::{Desktop, wait_for};
use crate::support::*;
use crate::window::sandbox;

const PORT: &str = env!("CARGO_BIN_EXE_prog9_3");

/// The listing's `display`, call by call.
const DISPLAY: &str = "Clear Clear UseProgram GetUniformLocation UniformMatrix4fv GetUniformLocation UniformMatrix4fv \
    BindBuffer VertexAttribPointer EnableVertexAttribArray ActiveTexture BindTexture Enable FrontFace Disable \
    DrawArrays Enable UseProgram GetUniformLocation GetUniformLocation GetUniformLocation UniformMatrix4fv \
    UniformMatrix4fv UniformMatrix4fv BindBuffer VertexAttribPointer EnableVertexAttribArray BindBuffer \
    VertexAttribPointer EnableVertexAttribArray ActiveTexture BindTexture Clear Enable FrontFace DepthFunc BindBuffer \
    DrawElements";

fn lay_out(sandbox: &Sandbox, sky: &str) {
    sandbox.link(project("glsl"), "glsl");
    sandbox.link(sandbox.path(sky), "cubeMap");
}

/// Writes `port.trace`, of ten frames or more.
pub fn record(sandbox: &Sandbox, sky: &str) {
    lay_out(sandbox, sky);
    let desktop = Desktop::new();
    let mut apitrace = sandbox.tool("apitrace");
    apitrace.args(["trace", "--output=port.trace"]);
    envmap::record::linux::prepare(&mut apitrace, &sandbox.path(""));
    apitrace.arg(PORT);
    let window = desktop.open_found(apitrace, "--name ^Program", sandbox.path("terminal.log"));
    let mut picture = window.shows("the sky", |picture| count(picture, [0; 3]) < 320_000);
    for _ in 0..11 {
        picture = window.shows("a later frame", |later| *later != picture);
    }
    window.stop();
}

/// Each with its arguments, but for the numbers that the driver gives to programs and uniforms.
pub fn calls_of_frame(sandbox: &Sandbox, recording: &str, frame: usize) -> Vec<String> {
    let dump = sandbox.tool("apitrace").args(["dump", "--call-nos=no", recording]).output().unwrap().stdout;
    let dump = String::from_utf8_lossy(&dump);
    let after_init = dump.split_once("glEnable(cap = GL_TEXTURE_CUBE_MAP_SEAMLESS)").unwrap().1;
    let calls = after_init.split("glXSwapBuffers").nth(frame - 1).unwrap().lines();
    let drivers_own = regex::Regex::new(r"(program|location|\)) = \d+").unwrap();
    // The book's recordings were paced by a glFinish after each swap, which is not the listing's.
    let calls = calls.filter(|line| line.starts_with("gl") && !line.starts_with("glX") && *line != "glFinish()");
    // The sign of a zero and the last digit of a product depend on the matrix library.
    let floats = regex::Regex::new(r"-?\d+\.\d+(e-\d+)?|-0\b").unwrap();
    let round = |found: &regex::Captures| ((found[0].parse::<f64>().unwrap() * 1e3).round() / 1e3 + 0.0).to_string();
    calls.map(|call| floats.replace_all(&drivers_own.replace_all(call, "$1"), round).into_owned()).collect()
}

#[test]
fn a_frame_is_the_listings_38_calls_and_has_the_pixels_of_render() {
    let sandbox = sandbox();
    record(&sandbox, "data/skies/probe");
    let calls = calls_of_frame(&sandbox, "port.trace", 2);
    let names: Vec<&str> = calls.iter().map(|call| &call[2..call.find('(').unwrap()]).collect();
    assert_eq!(names, DISPLAY.split(' ').collect::<Vec<_>>());
    sandbox.diff("identical", "port.trace --frames 1-10");
}

#[test]
fn it_follows_a_resize_and_survives_being_minimised() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    let _manager = desktop.start_window_manager();
    lay_out(&sandbox, "data/skies/probe");
    let window = desktop.open_found(sandbox.tool(PORT), "--name ^Program", sandbox.path("terminal.log"));
    window.xdotool("windowminimize --sync WINDOW");
    wait_for("it is back", || {
        window.xdotool("windowactivate WINDOW windowsize WINDOW 300 200 getwindowgeometry WINDOW").find("300x200")
    });
    // The torus never reaches the top rows.
    let sky = sandbox.render("--size 300x200");
    window.shows("the sky at the new size", |picture| picture.as_raw()[..900 * 40] == sky.as_raw()[..900 * 40]);
}

#[test]
fn a_missing_file_or_a_broken_shader_gets_a_message() {
    let desktop = Desktop::new();
    let fails = |sandbox: &Sandbox, expected: &[&str]| {
        let output = sandbox.tool(PORT).env("DISPLAY", &desktop.name).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_mentions(&String::from_utf8_lossy(&output.stderr), expected);
    };
    let sandbox = sandbox();
    fails(&sandbox, &["cannot read glsl/vertShader.glsl", "folder"]);
    sandbox.expect(0, "init .");
    sandbox.write("cubeMap/yn.jpg", "not a picture");
    fails(&sandbox, &["cannot read cubeMap/yn.jpg"]);
    sandbox.write("glsl/fragCShader.glsl", format!("\u{feff}{}", fragment("in vec2 tc;", "tc, 0")));
    fails(&sandbox, &["tc", "do not link"]);
    sandbox.write("glsl/fragShader.glsl", fragment("", "oops"));
    fails(&sandbox, &["oops", "glsl/fragShader.glsl does not compile"]);
}
