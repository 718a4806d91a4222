//! These click where the widgets are. The panel is 310 points wide, at the window's right.

use image::RgbImage;

use crate::desktop::{Desktop, Window, wait_for};
use crate::support::*;
use crate::window::sandbox;

pub const PANEL_GREY: [u8; 3] = [27, 27, 27];

/// Returns the x of the panel's left edge.
fn open_panel(window: &Window) -> u32 {
    window.press("Tab");
    window.shows("the panel", |picture| picture.width() > 700 && count(picture, PANEL_GREY) > 50_000).width() - 310
}

fn reproduce(sandbox: &Sandbox, command: &str) -> RgbImage {
    let written = sandbox.expect(0, command.strip_prefix("envmap ").unwrap()).0;
    open(sandbox.path(written.trim().strip_prefix("wrote ").unwrap()))
}

#[test]
fn showing_and_hiding_the_panel_changes_no_pixel_of_any_scene() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    for scene in [
        "torus --set fovy=1.04719 --set cameraX=0.123456",
        "lit-cube --set wireframe=true --set ambientLight=0.3,0.3,0.3",
        "transforms",
        "square --set translateX=0.305",
    ] {
        let window = desktop.open(&sandbox, &format!("{scene} --pause-at 100"));
        open_panel(&window);
        window.press("Tab");
        window.shows_exactly(&sandbox.render(&format!("{scene} --frames 100")));
        window.close();
    }
}

#[test]
fn a_new_uniform_gets_a_control_that_outranks_its_initialiser_once_moved() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    let save = |k: f32, blue: u8| {
        sandbox.write(
            "mine/fragShader.glsl",
            fragment(&format!("uniform float k = {k:?}; // 0..1"), &format!("k, 0, {blue}")),
        )
    };
    sandbox.write("mine/fragShader.glsl", fragment("", "0, 1, 0"));
    let window = desktop.open(&sandbox, "--glsl mine --pause-at 1 --cube-map data/skies/probe");
    let panel = open_panel(&window);
    save(0.2, 0);
    window.shows_in_centre([51, 0, 0]);
    save(0.4, 0);
    window.shows_in_centre([102, 0, 0]);
    window.drag((panel + 150, 147), (panel + 290, 147));
    window.shows_in_centre([255, 0, 0]);
    save(0.6, 1);
    window.shows_in_centre([255, 0, 255]);
    assert_mentions(&window.copied_by(|| window.press("c")), &["k=1"]);
    window.close();
}

#[test]
fn the_copied_command_and_the_screenshot_reproduce_an_orbited_view() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    sandbox.link(project("glsl/glass"), "my 'glass' $set");
    let window = desktop
        .open(&sandbox, "--glsl \"my 'glass' \\$set\" --cube-map data/skies/probe --pause-at 40 --set tint=1,0.5,0.25");
    let panel = open_panel(&window);
    window.drag((100, 300), (180, 340));
    window.xdotool("click 4 click 4");
    window.click(panel + 117, 50);
    // Typing in a field must not set off the window's keys.
    window.click(panel + 128, 219);
    window.xdotool("type 0.5sr");
    window.press("BackSpace BackSpace Return");
    let command = window.copied_by(|| window.click(panel + 80, 99));
    assert_mentions(
        &command,
        &["--frames 41", "cameraX=0.5", "orbitYaw=32", "orbitPitch=16", "orbitZoom=1.18", "tint=1,0.5,0.25"],
    );

    let view = reproduce(&sandbox, &command);
    sandbox.write("envmap-torus-0041.png", "mine");
    window.press("s");
    wait_for("a screenshot", || sandbox.path("envmap-torus-0041-2.png").exists().then_some(()));
    assert_eq!(differing(&open(sandbox.path("envmap-torus-0041-2.png")), &view), 0);
    assert_eq!(std::fs::read(sandbox.path("envmap-torus-0041.png")).unwrap(), b"mine");
    window.press("Tab");
    window.shows_exactly(&view);
    window.close();
}

#[test]
fn the_panel_switches_scenes_scrubs_and_applies_presets() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    sandbox.link(sandbox.path("data/skies/probe"), "cubeMap");
    let window = desktop.open(&sandbox, "square --pause-at 1");
    let panel = open_panel(&window);
    window.click(panel + 80, 14);
    window.click(panel + 80, 171);
    assert_mentions(
        &window.copied_by(|| window.press("c")),
        &["render lit-cube", "--size 400x400", "angle=45", "scale=1,2,1", "normals=side-by-side"],
    );
    window.click(panel + 25, 14);
    window.drag((panel + 100, 75), (panel + 300, 75));
    window.press("Tab");
    window.shows_exactly(&sandbox.render("torus --size 400x400 --frames 629"));
    window.close();
}

#[test]
fn a_chain_is_added_to_reordered_and_scrubbed() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    let window = desktop.open(&sandbox, "transforms --size 800x800 --pause-at 1 --set 'chain=translate(0.4)'");
    let panel = open_panel(&window);
    window.click(panel + 175, 339);
    window.click(panel + 18, 339);
    window.drag((panel + 200, 267), (panel + 20, 267));
    let command = window.copied_by(|| window.press("c"));
    assert_mentions(&command, &["chain=rotate(45,0,0,1) translate(0.4,0,0)", "progress=0"]);
    window.press("Tab");
    window.shows_exactly(&reproduce(&sandbox, &command));
    window.close();
}
