//! A real window, used at random for a long time. It has a process of its own, so that no other
//! test's memory is counted.
#![allow(unsafe_code)]

#[path = "common/census.rs"]
mod census;
#[allow(dead_code)]
#[path = "common/desktop.rs"]
mod desktop;
#[allow(dead_code)]
#[path = "common/support.rs"]
mod support;

use std::fs::{self, File};

use envmap::host::Request;
use envmap::host::window::{Options, Session};
use envmap::scenes::SCENES;
use envmap::settings::{Domain, Value};
use envmap::system::memory;
use envmap::system::output::encode_png;
use fastrand::Rng;
use glfw::{Action, Key, Modifiers, MouseButton, WindowEvent};
use support::{Sandbox, fragment};

const FRAMES: u32 = 100_000;
const ROUNDS: u32 = 10;
/// A model is dropped on the window as this round starts. It has five buffers.
const MODEL_ROUND: u32 = 2;

fn press(session: &mut Session, key: Key) {
    for action in [Action::Press, Action::Release] {
        session.handle(WindowEvent::Key(key, 0, action, Modifiers::empty()));
    }
}

fn change_a_setting(session: &mut Session, random: &mut Rng) {
    let setting = random.choice(session.controller.renderer.instance.settings()).unwrap();
    // Each zoom adds its glyphs to egui's font texture, which fills and empties by far more than a leak would show.
    if setting.name == "projectorZoom" {
        return;
    }
    let value = match setting.domain {
        Domain::Numbers(range) => {
            // A torus of two million triangles would be most of the run.
            let most = if setting.name == "prec" { 24.0 } else { range.max };
            let number = |_| match random.u8(..6) {
                0 => range.min,
                1 => most,
                2 => 0_f32.clamp(range.min, most),
                _ => range.min + random.f32() * (most - range.min),
            };
            let numbers = (0..range.count).map(number).map(|number| if range.whole { number.round() } else { number });
            Value::Numbers(numbers.map(f64::from).collect())
        }
        Domain::Switches(count) => Value::Switches((0..count).map(|_| random.bool()).collect()),
        Domain::Choice(names) => Value::Choice(random.choice(names).unwrap()),
        Domain::Chain => {
            let steps = ["scale(0,2)", "rotate(70)", "shear(30)", "rotateAbout(9,1,1)", "rotateAxis(50,1,0,0,0,1,0)"];
            let chain: Vec<&str> = (0..random.u8(..5)).map(|_| random.choice(steps).unwrap()).collect();
            setting.domain.parse(&chain.join(" ")).unwrap()
        }
    };
    setting.field.assign(&value);
}

fn save_a_shader(sandbox: &Sandbox, session: &Session, random: &mut Rng) {
    let colour = random.choice(["k, 0, 0", "0, k, 1", "oops", "k, k, k"]).unwrap();
    let text = fragment(&format!("uniform float k = {};", random.f32()), colour);
    sandbox.write(&format!("glsl/{}/fragShader.glsl", session.controller.renderer.info().shader_folder), text);
}

fn save_a_face(sandbox: &Sandbox, name: &str, random: &mut Rng) {
    let (side, mut png) = (random.u32(1..100), Vec::new());
    encode_png(&image::RgbImage::from_pixel(side, side, [random.u8(..); 3].into()), &mut png).unwrap();
    sandbox.write(&format!("sky/{name}.png"), png);
}

fn save_a_model(sandbox: &Sandbox, random: &mut Rng) {
    sandbox.write("model.obj", format!("v 0 0 0\nv 1 0 0\nv 0 {} 1\nf 1 2 {}\n", random.f32(), random.u8(3..5)));
}

fn do_something(sandbox: &Sandbox, session: &mut Session, random: &mut Rng) {
    match random.u32(..1000) {
        0..10 => session.gl_window.resize(random.i32(1..96), random.i32(1..96)),
        10..20 => session.controller.switch_scene(random.choice(SCENES).unwrap()),
        20..25 => save_a_shader(sandbox, session, random),
        25 => save_a_face(sandbox, "xp", random),
        26 => save_a_model(sandbox, random),
        27..30 => press(session, Key::R),
        30..40 => press(session, random.choice([Key::Space, Key::Left, Key::Right, Key::W]).unwrap()),
        40..50 => session.handle(WindowEvent::Scroll(0.0, random.f64() * 4.0 - 2.0)),
        50..52 => press(session, Key::Tab),
        52..72 if session.is_panel_open() => press(session, Key::Tab),
        72..82 if !session.is_panel_open() => {
            let button = |action| WindowEvent::MouseButton(MouseButton::Button1, action, Modifiers::empty());
            let moved = WindowEvent::CursorPos(random.f64() * 90.0, random.f64() * 90.0);
            [button(Action::Press), moved, button(Action::Release)].into_iter().for_each(|event| session.handle(event));
        }
        82..84 => session.controller.pick((random.u32(..90), random.u32(..90))),
        84..100 => session.controller.pick = None,
        100..200 => change_a_setting(session, random),
        200 => session.handle(WindowEvent::CursorPos(random.f64() * 90.0, random.f64() * 90.0)),
        _ => {}
    }
}

#[test]
fn a_hundred_thousand_frames_end_with_no_gl_error_and_no_growth() {
    let (desktop, sandbox, mut random) = (desktop::Desktop::new(), Sandbox::new(), Rng::with_seed(9));
    // No other thread runs yet.
    unsafe { std::env::set_var("DISPLAY", &desktop.name) };
    rustix::stdio::dup2_stderr(File::create(sandbox.path("terminal.log")).unwrap()).unwrap();
    envmap::host::init::copy_to(&sandbox.path(""), None).unwrap();
    envmap::assets::sky::FACE_NAMES.iter().for_each(|name| save_a_face(&sandbox, name, &mut random));
    let request = Request {
        size: Some((64, 64)),
        glsl: Some(sandbox.path("glsl")),
        cube_map: Some(sandbox.path("sky")),
        ..Request::new(SCENES[0])
    };
    let mut session = Session::open(&request, &Options::default()).unwrap();

    let mut round = |number| {
        if number == MODEL_ROUND {
            sandbox.write("model.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
            session.handle(WindowEvent::FileDrop(vec![sandbox.path("model.obj")]));
        }
        for _ in 0..FRAMES / ROUNDS {
            do_something(&sandbox, &mut session, &mut random);
            session.gl_window.glfw.poll_events();
            session.catch_up();
            session.draw().unwrap();
            assert_eq!(session.controller.problems.drawing, None);
        }
        // Counted in one scene, with nothing picked.
        session.controller.switch_scene(SCENES[0]);
        session.controller.reset();
        // The panel lets go of the probe's pictures when it is next drawn.
        for _ in 0..2 {
            press(&mut session, Key::Tab);
            session.draw().unwrap();
        }
        memory::release_freed();
        (census::live_objects(), census::kilobytes(std::process::id(), "RssAnon"))
    };
    let rounds: Vec<(usize, u64)> = (0..ROUNDS).map(&mut round).collect();
    println!("GL objects and kB after each round: {rounds:?}");
    for (number, round) in (0..).zip(&rounds) {
        let of_the_model = if number >= MODEL_ROUND { 5 } else { 0 };
        assert_eq!(round.0, rounds[0].0 + of_the_model, "{rounds:?}");
    }
    // The driver's caches fill and empty by a megabyte or so, and the first rounds start them.
    let mean = |rounds: &[(usize, u64)]| rounds.iter().map(|round| round.1).sum::<u64>() / rounds.len() as u64;
    assert!(mean(&rounds[7..]) < mean(&rounds[2..5]) + 2048, "{rounds:?}");

    let said = fs::read_to_string(sandbox.path("terminal.log")).unwrap();
    for event in ["shaders reloaded", "keeping the last good shaders", "sky loaded", "model loaded"] {
        assert!(said.matches(event).count() >= 5, "too few of: {event}");
    }
}
