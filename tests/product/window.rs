use image::imageops;

use crate::desktop::{Desktop, wait_for};
use crate::support::*;

const PROBE: &str = "--cube-map data/skies/probe";

/// What `render` draws on the driver that Xvfb's windows use, even on a machine with a GPU.
pub fn sandbox() -> Sandbox {
    Sandbox::new()
        .with("__EGL_VENDOR_LIBRARY_FILENAMES", "/usr/share/glvnd/egl_vendor.d/50_mesa.json")
        .with("LIBGL_ALWAYS_SOFTWARE", "1")
}

#[test]
fn the_window_shows_what_render_draws_at_any_size() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    let window = desktop.open(&sandbox, "--pause-at 100");
    // The hint leaves by itself.
    window.shows_exactly(&sandbox.render("--frames 100"));
    for (width, height) in [(333, 517), (1, 1), (900, 200)] {
        window.xdotool(&format!("windowsize WINDOW {width} {height}"));
        window.shows_exactly(&sandbox.render(&format!("--frames 100 --size {width}x{height}")));
    }
    window.close();
}

#[test]
fn it_survives_being_minimised() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    let _manager = desktop.start_window_manager();
    let window = desktop.open(&sandbox, &format!("{PROBE} --size 200x200 --no-panel"));
    window.xdotool("windowminimize --sync WINDOW sleep 0.5");
    // A busy Openbox may restore the window and keep the keyboard, so it is asked until it yields.
    let script = "windowactivate WINDOW sleep 0.2 key Left getwindowname WINDOW";
    wait_for("a key arrives", || window.xdotool(script).contains("paused").then_some(()));
    window.press("r");
    window.shows_exactly(&sandbox.render(&format!("{PROBE} --size 200x200")));
    window.close();
}

#[test]
fn keys_play_pause_step_and_reset() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    let options = format!("{PROBE} --size 200x200");
    let window = desktop.open(&sandbox, &format!("{options} --no-panel --pause-at 50"));
    window.press("Right Right Left shift+Right w");
    window.shows_exactly(&sandbox.render(&format!("{options} --frames 61 --set wireframe=true")));
    window.press("r");
    let first = sandbox.render(&options);
    window.shows_exactly(&first);
    window.press("space");
    window.is_titled("envmap: torus");
    window.shows("the torus turns", |picture| differing(picture, &first) > 1000);
    window.press("space");
    let frame = wait_for("a pause", || {
        window.xdotool("getwindowname WINDOW").split_once("frame ").map(|(_, frame)| frame.to_owned())
    });
    window.shows_exactly(&sandbox.render(&format!("{options} --frames {frame}")));
    window.close();
}

#[test]
fn listed_frames_are_shown_one_a_swap_with_the_pixels_of_offscreen_frames() {
    let sandbox = sandbox();
    sandbox.write_script("window.sh", &format!("exec '{ENVMAP}' run {PROBE} --size 160x120 --frames 1-30"));
    let report = sandbox.diff("identical", &format!("--run window.sh {PROBE} --frames 1-30"));
    assert_eq!(report.json["frames"].as_array().unwrap().len(), 30);
}

#[test]
fn the_window_and_the_panel_scale_on_hidpi() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    desktop.set_dpi(192);
    let window = desktop.open(&sandbox, "square");
    let scene = sandbox.render("square --labels --size 800x800");
    window.press("Tab");
    window.shows("a panel twice as wide beside the scene", |picture| {
        picture.dimensions() == (800 + 620, 800)
            && differing(
                &imageops::crop_imm(picture, 0, 0, 790, 800).to_image(),
                &imageops::crop_imm(&scene, 0, 0, 790, 800).to_image(),
            ) == 0
    });
    window.click("lit-cube");
    window.is_titled("envmap: lit-cube");
    window.close();
}

#[test]
fn the_window_fits_the_work_area() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    // 800 points would be 2000 pixels, on a screen of 1800x1700.
    desktop.set_dpi(240);
    let window = desktop.open(&sandbox, &format!("{PROBE} --pause-at 1 --no-panel"));
    window.shows("a square that fits", |picture| {
        picture.width() == picture.height() && (1500..1700).contains(&picture.height())
    });
    window.close();
}

#[test]
fn letter_keys_work_on_a_russian_layout() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    desktop.tool("setxkbmap", "ru");
    assert_mentions(&desktop.tool("setxkbmap", "-query"), &["ru"]);
    let window = desktop.open(&sandbox, "square --pause-at 1 --no-panel");
    // The key where a US keyboard has W.
    window.press("25");
    window.shows_exactly(&sandbox.render("square --set wireframe=true"));
}
