use image::RgbImage;

use crate::desktop::{Desktop, Window, wait_for};
use crate::support::*;
use crate::window::sandbox;

pub const PANEL_GREY: [u8; 3] = [27, 27, 27];

pub fn open_panel(window: &Window) {
    window.press("Tab");
    window.shows("the panel", |picture| picture.width() > 700 && count(picture, PANEL_GREY) > 50_000);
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
        let labels = if scene.starts_with("torus") { "" } else { "--labels" };
        window.shows_exactly(&sandbox.render(&format!("{scene} --frames 100 {labels}")));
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
    let window = desktop.open(&sandbox, "--glsl mine --size 800x800 --pause-at 1 --cube-map data/skies/probe");
    open_panel(&window);
    save(0.2, 0);
    window.shows_in_centre([51, 0, 0]);
    save(0.4, 0);
    window.shows_in_centre([102, 0, 0]);
    window.drag("k slider", 80);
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
    let window = desktop.open(
        &sandbox,
        "--glsl \"my 'glass' \\$set\" --cube-map data/skies/probe --size 600x1400 --pause-at 40 --set tint=1,0.5,0.25",
    );
    open_panel(&window);
    window.drag_scene((100, 300), (180, 340));
    window.xdotool("click 4 click 4");
    window.click("+1");
    // Typing in a field must not set off the window's keys.
    window.type_into("cameraX value", "0.5");
    window.type_into("cameraY value", "sr");
    let command = window.copied_by(|| window.click("Copy render command"));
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
    open_panel(&window);
    window.click("lit-cube");
    window.click("Rotated 45");
    assert_mentions(
        &window.copied_by(|| window.press("c")),
        &["render lit-cube", "--size 400x400", "angle=45", "scale=1,2,1", "normals=side-by-side"],
    );
    window.click("torus");
    window.drag("frame slider", 150);
    window.press("Tab");
    window.shows_exactly(&sandbox.render("torus --size 400x400 --frames 629"));
    window.close();
}

#[test]
fn a_chain_is_added_to_reordered_and_scrubbed() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    let window = desktop.open(&sandbox, "transforms --size 800x800 --pause-at 1 --set 'chain=translate(0.4)'");
    open_panel(&window);
    window.click("rotate");
    window.widget("2. rotate");
    window.click("down");
    window.drag("progress slider", -80);
    let command = window.copied_by(|| window.press("c"));
    assert_mentions(&command, &["chain=rotate(45,0,0,1) translate(0.4,0,0)", "progress=0"]);
    window.press("Tab");
    window.shows_exactly(&reproduce(&sandbox, &command));
    window.close();
}

#[test]
fn typed_values_are_kept_or_refused_and_written_into_the_shader_and_nothing_else_is() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    let shader = |a: &str, b: &str| {
        let declarations = format!("uniform float a = {a};\t// 0..1, caf\u{e9}\nuniform float b{b}, c = 1.0 / 4.0;");
        format!("\u{feff}{}", fragment(&declarations, "a, b, c").replace('\n', "\r\n"))
    };
    sandbox.write("mine/fragShader.glsl", shader("0.5", ""));
    let window = desktop.open(&sandbox, "--glsl mine --pause-at 1 --cube-map data/skies/probe");
    open_panel(&window);
    window.type_into("a value", "0.123456");
    window.type_into("b value", "0.00002");
    for refused in ["0,5", "nan", "7"] {
        window.type_into("a value", refused);
        window.says(&[&format!("`{refused}` was not taken")]);
    }
    window.click("Write values into the shader");
    window.says(&["Wrote a, b"]);
    assert_eq!(std::fs::read_to_string(sandbox.path("mine/fragShader.glsl")).unwrap(), shader("0.123456", " = 2e-5"));
    window.press("r");
    window.shows_in_centre([31, 0, 64]);
    window.close();
}

#[test]
fn the_window_command_reopens_the_view_and_reset_returns_to_it() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    let window = desktop.open(&sandbox, "--cube-map data/skies/probe --pause-at 1 --set outer=0.3");
    open_panel(&window);
    window.click("brick");
    window.click("Labelled sky");
    window.type_into("brickShare value", "0.25");
    let command = window.copied_by(|| window.press("shift+c"));
    assert_mentions(&command, &["envmap run torus", "--cube-map data/skies/probe", "--glsl brick"]);
    window.close();

    let view = sandbox.render("--glsl brick --set outer=0.3 --set brickShare=0.25 --set labelledSky=true");
    let window = desktop.open(&sandbox, &format!("{} --no-panel", command.strip_prefix("envmap ").unwrap()));
    window.shows_exactly(&view);
    window.drag_scene((100, 300), (180, 340));
    window.shows("an orbited view", |picture| *picture != view);
    window.press("r");
    window.shows_exactly(&view);
    window.close();
}

#[test]
fn a_texture_is_dropped_on_its_control_and_follows_saves() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    let save = |colour: [u8; 3]| sandbox.save("paint.png", &RgbImage::from_pixel(3, 3, colour.into()));
    save([0, 200, 0]);
    sandbox.write("mine/fragShader.glsl", fragment("uniform sampler2D paint;", "texture(paint, vec2(0.5)).rgb"));
    let window = desktop.open(&sandbox, "--glsl mine --pause-at 1 --cube-map data/skies/probe");
    open_panel(&window);
    window.hover("paint image");
    window.drop_file(&sandbox.path("paint.png"));
    window.shows_in_centre([0, 200, 0]);
    save([0, 0, 100]);
    window.shows_in_centre([0, 0, 100]);
    window.close();
}

#[test]
fn the_panel_never_covers_the_scene_and_full_screen_fills_the_screen() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    let _manager = desktop.start_window_manager();
    let window = desktop.open(&sandbox, "square --pause-at 1");
    window.press("f");
    window.shows_exactly(&sandbox.render("square --labels --size 1800x1700"));
    window.press("Tab");
    let left_part = |picture: &RgbImage| image::imageops::crop_imm(picture, 0, 0, 1480, 1700).to_image();
    let scene = left_part(&sandbox.render("square --labels --size 1490x1700"));
    window.shows("the whole scene beside the panel", |picture| left_part(picture) == scene);
    window.press("Escape");
    window.shows("a window again", |picture| picture.height() == 400);
    window.close();
}

#[test]
fn the_window_command_works_for_paths_that_start_with_a_dash() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    sandbox.write("-mine/fragShader.glsl", fragment("", "0, 1, 0"));
    sandbox.link(sandbox.path("data/skies/probe"), "--sky");
    let options = "--glsl=-mine --cube-map=--sky --size 200x200";
    let window = desktop.open(&sandbox, &format!("{options} --pause-at 1"));
    let command = window.copied_by(|| window.press("shift+c"));
    window.close();
    let window = desktop.open(&sandbox, &format!("{} --no-panel", command.strip_prefix("envmap ").unwrap()));
    window.shows_exactly(&sandbox.render(options));
    window.close();
}

#[test]
fn the_projector_zoom_survives_a_change_of_scene_and_a_reset_there() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    let window = desktop.open(&sandbox, "square --set projectorZoom=1.25");
    open_panel(&window);
    window.press("equal");
    window.click("lit-cube");
    assert_mentions(&window.copied_by(|| window.press("c")), &["lit-cube", "projectorZoom=1.5"]);
    assert_mentions(&window.copied_by(|| window.press("r c")), &["lit-cube", "projectorZoom=1.25"]);
    window.close();
}

#[test]
fn a_still_scene_has_no_frames_until_a_shader_reads_the_time() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    sandbox.write("mine/fragShader.glsl", fragment("", "0, 1, 0"));
    let window = desktop.open(&sandbox, "square --glsl mine --pause-at 7");
    window.is_titled("envmap: square");
    open_panel(&window);
    window.widget("Settings");
    let widgets = std::fs::read_to_string(sandbox.path(crate::desktop::WIDGETS)).unwrap();
    assert!(!widgets.contains("\"Play\"") && !widgets.contains("frame slider"), "{widgets}");
    let command = window.copied_by(|| window.press("Right space c"));
    assert!(!command.contains("--frames") && command.ends_with("envmap-square.png"), "{command}");

    sandbox.write("mine/fragShader.glsl", fragment("uniform float time;", "time, 1, 0"));
    window.is_titled("envmap: square, paused at frame 7");
    window.widget("frame slider");
    window.close();
}
