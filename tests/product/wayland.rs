//! A Wayland window at scale 2. Weston shows its screen on Xvfb, since its own headless back end has
//! no seat, and so no pointer to move.

use std::fs::{self, File};
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use image::{GenericImageView, RgbImage};

use crate::desktop::{Desktop, Running, WIDGETS, Window, wait_for};
use crate::support::*;

const PROBE: &str = "--cube-map data/skies/probe";

fn start_weston<'a>(desktop: &'a Desktop, sandbox: &Sandbox) -> Window<'a> {
    sandbox.write("weston.ini", "[shell]\npanel-position=none\nstartup-animation=none\nlocking=false\n");
    let mut weston = sandbox.tool("weston");
    weston.args("--backend=x11-backend.so --use-pixman --scale=2 --width=900 --height=850 --idle-time=0".split(' '));
    weston.arg("--socket=weston").arg(format!("--config={}", sandbox.path("weston.ini").display()));
    weston.env("XDG_RUNTIME_DIR", sandbox.path(""));
    let screen = desktop.open_found(weston, "--class weston", sandbox.path("weston.log"));
    wait_for("Weston listens", || UnixStream::connect(sandbox.path("weston")).ok());
    screen
}

fn open_window(sandbox: &Sandbox, arguments: &str) -> Running {
    let mut command = sandbox.command(arguments);
    command.env("XDG_RUNTIME_DIR", sandbox.path("")).env("WAYLAND_DISPLAY", "weston");
    command.env("ENVMAP_WIDGETS", sandbox.path(WIDGETS));
    Running(command.stderr(File::create(sandbox.path("terminal.log")).unwrap()).spawn().unwrap())
}

/// Where the compositor has put a picture, to the pixel.
fn find(screen: &RgbImage, picture: &RgbImage) -> Option<(u32, u32)> {
    let (width, height) = picture.dimensions();
    let mut places = (0..=screen.height() - height).flat_map(|y| (0..=screen.width() - width).map(move |x| (x, y)));
    let has_diagonal = |x, y| (0..width.min(height)).step_by(7).all(|i| screen[(x + i, y + i)] == picture[(i, i)]);
    places.find(|&(x, y)| has_diagonal(x, y) && screen.view(x, y, width, height).to_image() == *picture)
}

fn shows(screen: &Window, picture: &RgbImage) -> (u32, u32) {
    let is_there = |shown: &RgbImage| {
        // Weston draws the pointer into its screen. It adds up the pointer's moves, and may have missed one as it
        // started, but the two corners stop its pointer where they stop ours.
        screen.xdotool("mousemove --window WINDOW 0 0 mousemove --window WINDOW 1799 1699");
        find(shown, picture).is_some()
    };
    find(&screen.shows("the picture", is_there), picture).unwrap()
}

fn copied_command(screen: &Window, sandbox: &Sandbox) -> String {
    let said = || fs::read_to_string(sandbox.path("terminal.log")).unwrap();
    let before = said().len();
    screen.press("c");
    wait_for("a command", || Some(said().split_off(before)).filter(|new| new.ends_with('\n')))
}

#[test]
fn at_scale_2_the_picture_is_exact_and_the_pointer_lands_where_it_points() {
    let (desktop, sandbox) = (Desktop::new(), crate::window::sandbox());
    let screen = start_weston(&desktop, &sandbox);
    let mut envmap = open_window(&sandbox, &format!("{PROBE} --pause-at 1"));
    let (left, top) = shows(&screen, &sandbox.render(&format!("{PROBE} --size 1600x1600")));
    screen.origin.set((left, top));
    let at = |x: u32, y: u32| (2 * x, 2 * y);

    // The pointer enters and is pressed without moving, so the window may not know where it is.
    screen.drag_scene(at(101, 300), at(101, 301));
    let command = copied_command(&screen, &sandbox);
    assert!(!command.contains("orbitYaw"), "{command}");
    screen.press("r");

    screen.drag_scene(at(100, 300), at(180, 340));
    screen.press("Tab");
    screen.shows("a panel twice as large", |screen| count(screen, crate::panel::PANEL_GREY) > 500_000);
    screen.click("+1");
    let view = "--frames 2 --size 1600x1600";
    assert_mentions(&copied_command(&screen, &sandbox), &["--frames 2", "orbitYaw=32", "orbitPitch=16"]);
    screen.press("Tab");
    shows(&screen, &sandbox.render(&format!("{PROBE} {view} --set orbitYaw=32 --set orbitPitch=16")));
    screen.press("Escape");
    assert!(wait_for("Esc closes it", || envmap.0.try_wait().unwrap()).success());
}

#[test]
fn a_size_that_is_asked_for_is_the_pictures_in_pixels() {
    let (desktop, sandbox) = (Desktop::new(), crate::window::sandbox());
    let screen = start_weston(&desktop, &sandbox);
    let _envmap = open_window(&sandbox, "square --size 301x200 --no-panel");
    screen.shows("the square", |screen| count(screen, [255, 0, 0]) > 10_000);
    assert_mentions(&copied_command(&screen, &sandbox), &["--size 301x200"]);
}

#[test]
fn a_compositor_with_no_seat_or_none_at_all_is_explained() {
    let sandbox = Sandbox::new();
    let folder = sandbox.path("").display().to_string();
    let sandbox = sandbox.with("XDG_RUNTIME_DIR", &folder).with("WAYLAND_DISPLAY", "weston");
    sandbox.fails("square", &["cannot open the display", "envmap render"]);
    let mut weston = sandbox.tool("weston");
    weston.args(["--backend=headless-backend.so", "--socket=weston", "--no-config"]).stderr(Stdio::null());
    let _weston = Running(weston.spawn().unwrap());
    wait_for("Weston listens", || UnixStream::connect(sandbox.path("weston")).ok());
    sandbox.fails("square --frames 1", &["no seat", "envmap render"]);
}
