use envmap::book::prog9_3::FOVY;
use envmap::math::rot_amt;
use nalgebra_glm::{self as glm, Vec3, vec3};
use serde_json::{Value, json};

use crate::desktop::Desktop;
use crate::support::*;

const PROBE: &str = "--cube-map data/skies/probe";

fn probe(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.expect(0, &format!("probe {arguments} {PROBE} --json")).0).unwrap()
}

fn vector(numbers: &Value) -> Vec3 {
    Vec3::from_fn(|axis, _| numbers[axis].as_f64().unwrap() as f32)
}

/// The ray from the eye through a pixel of the book's window.
fn ray_through(x: u32, y: u32) -> Vec3 {
    let across = |at: u32| ((at as f32 + 0.5) / 400.0 - 1.0) * (FOVY / 2.0).tan();
    vec3(across(x), -across(y), -1.0).normalize()
}

/// Where a ray first meets a perfectly smooth torus, and the normal there.
fn hit(ray: Vec3, frame: u32) -> (Vec3, Vec3) {
    let (centre, axis) = (vec3(0.0, 0.0, -5.0), glm::rotate_x_vec3(&Vec3::y(), rot_amt(frame)));
    let from_ring = |point: Vec3| {
        let local = point - centre;
        local - (local - axis * local.dot(&axis)).normalize() * 0.8
    };
    let point = (0..200).fold(Vec3::zeros(), |point, _| point + ray * (from_ring(point).norm() - 0.4));
    (point, from_ring(point).normalize())
}

#[test]
fn the_inputs_and_the_lookup_are_those_of_the_ray_that_the_cpu_traces() {
    let sandbox = Sandbox::new();
    for (x, y, frame) in [(300, 400, 100), (420, 490, 100), (400, 400, 1), (500, 370, 250)] {
        let options = format!("--frames {frame} --set prec=300");
        let answer = probe(&sandbox, &format!("{x},{y} {options}"));
        let (ray, lookup) = (ray_through(x, y), &answer["lookups"][0]);
        let (point, normal) = hit(ray, frame);
        assert!((vector(&answer["inputs"]["vVertPos"]) - point).norm() < 2e-3, "{answer:#}");
        assert!((vector(&answer["inputs"]["vNormal"]).normalize() - normal).norm() < 2e-3, "{answer:#}");
        assert!((vector(&lookup["direction"]) - glm::reflect_vec(&ray, &normal)).norm() < 5e-3, "{answer:#}");
        let drawn = sandbox.render(&format!("{PROBE} {options}"))[(x, y)].0;
        assert!((vector(&answer["colour"]) * 255.0 - Vec3::from(drawn.map(f32::from))).amax() <= 0.51, "{answer:#}");
    }
}

#[test]
fn the_face_and_texel_are_those_of_the_image_file() {
    let sandbox = Sandbox::new();
    let answer = probe(&sandbox, "60,700");
    let lookup = &answer["lookups"][0];
    assert!((vector(&lookup["direction"]).normalize() - ray_through(60, 700)).norm() < 1e-4);
    assert_eq!(lookup["face"], "-Z");
    let [x, y]: [u32; 2] = serde_json::from_value(lookup["texel"].clone()).unwrap();
    let texel = open(sandbox.path("data/skies/probe/zn.jpg"))[(x, y)].0;
    assert!((vector(&lookup["colour"]) * 255.0 - Vec3::from(texel.map(f32::from))).amax() < 3.0, "{answer:#}");
}

#[test]
fn it_shows_what_the_users_own_shader_does() {
    let sandbox = Sandbox::new();
    let text = "#version 430\nuniform samplerCube sky; uniform sampler2D wall; uniform float zero = 0.0;\nout vec4 c;
        vec4 above(samplerCube map) { return textureLod(map, vec3(0, 2, 0), 3.0); }
        void main() {
            float sum = 0.0;
            for (int i = 0; i < 2; i++) sum += texture(wall, vec2(0.25, i)).a;
            vec2 twice = vec2(2.0 * sum, -7.5); // watch
            if (zero > 1.0) { float never = 1.0; } // watch
            c = vec4(above(sky).a * 3.0, zero / zero, 1.0 / zero, twice.x);
        }";
    sandbox.write("mine/fragShader.glsl", text);
    let answer = probe(&sandbox, "400,400 --glsl mine");
    assert_eq!(answer["watched"], json!({ "twice": [4, -7.5] }));
    assert_eq!(answer["colour"], json!([3, "NaN", "inf", 4]));
    assert_mentions(answer["warning"].as_str().unwrap(), &["NaN"]);
    assert_eq!((&answer["lookup_count"], &answer["lookups"][1]["direction"]), (&json!(3), &json!([0.25, 1])));
    let last = &answer["lookups"][2];
    assert_eq!([&last["face"], &last["level"], &last["line"]], [&json!("+Y"), &json!(3), &json!(4)]);
    assert_eq!(centre(&sandbox.render("--glsl mine --size 50x50 --set showNaN=true")), [255, 0, 255]);
    assert!(sandbox.render("--size 50x50 --set showNaN=true") == sandbox.render("--size 50x50"));
}

#[test]
fn every_set_and_lesson_can_be_probed_and_gives_the_colour_that_is_drawn() {
    let sandbox = Sandbox::new();
    let sets = ["glass", "dispersion", "rough-metal", "normal-lines", "brick", "lit-chrome", "normal-map"];
    let sets = sets.map(|set| ("torus", format!("--glsl {set}")));
    for (scene, options) in sets.into_iter().chain([("lit-cube", String::new()), ("square", String::new())]) {
        let answer = probe(&sandbox, &format!("50,50 --size 100x100 --scene {scene} {options}"));
        let drawn = centre(&sandbox.render(&format!("{scene} {PROBE} --size 100x100 {options}")));
        let clamped = vector(&answer["colour"]).map(|channel| channel.clamp(0.0, 1.0) * 255.0);
        assert!((clamped - Vec3::from(drawn.map(f32::from))).amax() <= 1.0, "{scene} {options}: {answer:#}");
    }
    sandbox.fails("probe 800,3", &["outside the 800x800 picture"]);
}

#[test]
fn a_click_picks_a_pixel_that_follows_saves_and_frames_and_clearing_it_leaves_no_trace() {
    let (desktop, sandbox) = (Desktop::new(), crate::window::sandbox());
    let save = |factor: u32| {
        let declarations =
            format!("uniform int frame;\nfloat f() {{\nfloat k = frame * {factor}; // watch\nreturn k; }}");
        sandbox.write("mine/fragShader.glsl", fragment(&declarations, "f(), 0, 0"));
    };
    save(2);
    let window = desktop.open(&sandbox, &format!("{PROBE} --glsl mine --pause-at 3"));
    window.click_scene((400, 400));
    window.says(&["k = 6.0000", "pixel 400,400 of frame 3"]);
    crate::panel::open_panel(&window);
    save(5);
    window.widget("15.0000");
    window.press("Right");
    window.widget("20.0000");
    window.press("Tab");
    window.xdotool("click 3");
    window.shows_exactly(&sandbox.render(&format!("{PROBE} --glsl mine --frames 4")));
    window.close();
}

#[test]
fn a_click_names_the_shader_that_drew_the_pixel_even_if_it_drew_black_or_white_at_the_far_plane() {
    let (desktop, sandbox) = (Desktop::new(), crate::window::sandbox());
    let at_the_far_plane =
        |grey: u8| format!("#version 430\nout vec4 c; void main() {{ c = vec4({grey}); gl_FragDepth = 1.0; }}");
    sandbox.write("mine/fragShader.glsl", at_the_far_plane(0));
    let window = desktop.open(&sandbox, &format!("{PROBE} --glsl mine --pause-at 3"));
    window.click_scene((60, 700));
    window.says(&["face -Z", "pixel 60,700 of frame 3: (built in) glsl/fragCShader.glsl"]);
    window.click_scene((400, 400));
    window.says(&["pixel 400,400 of frame 3: mine/fragShader.glsl\n  colour  0.0000"]);
    sandbox.write("mine/fragShader.glsl", at_the_far_plane(1));
    window.says(&["shaders reloaded"]);
    window.click_scene((380, 400));
    window.says(&["pixel 380,400 of frame 3: mine/fragShader.glsl\n  colour  1.0000"]);
    window.close();
}
