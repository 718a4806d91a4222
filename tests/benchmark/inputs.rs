//! From save to picture, from click to answer, and the time and memory of large skies and models.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::thread::sleep;
use std::time::{Duration, Instant};

use envmap::assets::Mesh;
use envmap::assets::sky::FACE_NAMES;
use envmap::book::torus::Torus;
use image::imageops::{Triangle, resize};

use crate::screen::Watched;
use crate::support::{ENVMAP, Sandbox, open, project};
use crate::{desktop, median};

fn time_render(sandbox: &Sandbox, label: &str, options: &str) {
    let run = |_| {
        let mut command = sandbox.tool("/usr/bin/time");
        let output = command
            .args(["-f", "%e %M", ENVMAP, "render", "--out", "a.png"])
            .args(options.split_whitespace())
            .output()
            .unwrap();
        assert!(output.status.success(), "{label}");
        let said = String::from_utf8_lossy(&output.stderr);
        let (seconds, kilobytes) = said.lines().last().unwrap().split_once(' ').unwrap();
        (seconds.parse::<f64>().unwrap(), kilobytes.parse::<f64>().unwrap())
    };
    let (seconds, kilobytes): (Vec<f64>, Vec<f64>) = (0..5).map(run).unzip();
    println!("{label}: {:.2} s, {:.0} MB", median(seconds), median(kilobytes) / 1000.0);
}

fn write_model(sandbox: &Sandbox, prec: u32, with_attributes: bool) -> std::io::Result<()> {
    let mesh = Mesh::from(&Torus::new(0.8, 0.4, prec));
    let mut out = BufWriter::new(File::create(sandbox.path("model.obj"))?);
    mesh.positions.iter().try_for_each(|[x, y, z]| writeln!(out, "v {x:.6} {y:.6} {z:.6}"))?;
    if with_attributes {
        mesh.normals.iter().try_for_each(|[x, y, z]| writeln!(out, "vn {x:.6} {y:.6} {z:.6}"))?;
        mesh.tex_coords.iter().try_for_each(|[s, t]| writeln!(out, "vt {s:.6} {t:.6}"))?;
    }
    for [a, b, c] in mesh.indices.as_chunks().0.iter().map(|three| three.map(|index| index + 1)) {
        if with_attributes {
            writeln!(out, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?
        } else {
            writeln!(out, "f {a} {b} {c}")?
        }
    }
    out.into_inner()?.sync_all()
}

pub fn time_saves(sandbox: &Sandbox, label: &str, options: &str) {
    let shader = fs::read_to_string(project("glsl/fragShader.glsl")).unwrap();
    sandbox.write("mine/fragShader.glsl", &shader);
    let desktop = desktop::Desktop::new();
    let window = desktop.open(sandbox, &format!("--glsl mine --no-panel --set spin=false {options}"));
    let save = |red: u8| {
        sleep(Duration::from_millis(fastrand::u64(150..200)));
        // The random factor keeps the driver's cache from knowing the shader.
        let colour =
            format!("vec4({red} / 255.0, texture(sky, inSkyAxes(reflection)).gb * {:?}, 1.0)", fastrand::f32());
        let started = Instant::now();
        sandbox.write("mine/fragShader.glsl", shader.replace("texture(sky, inSkyAxes(reflection))", &colour));
        while window.centre_pixel()[0] != red {
            assert!(started.elapsed().as_secs() < 40, "the save never showed");
            sleep(Duration::from_millis(2));
        }
        started.elapsed().as_secs_f64() * 1000.0
    };
    let times: Vec<f64> = (1..=30).map(save).collect();
    let slowest = times.iter().copied().fold(0.0, f64::max);
    println!("save to picture, {label}: median {:.0} ms, slowest {slowest:.0} ms", median(times));
}

/// From starting xdotool to the answer in the terminal.
fn click_to_answer(window: &desktop::Window, (x, y): (u32, u32)) -> f64 {
    // The window may still be compiling, or drawing the last answer.
    sleep(Duration::from_millis(1500));
    let started = Instant::now();
    window.xdotool(&format!("mousemove --window WINDOW {x} {y} mousedown 1 mouseup 1"));
    while !window.terminal().contains(&format!("pixel {x},{y}")) {
        assert!(started.elapsed().as_secs() < 40, "the probe never answered");
        sleep(Duration::from_millis(1));
    }
    started.elapsed().as_secs_f64() * 1000.0
}

/// Each window has an empty shader cache.
fn time_pick(label: &str, options: &str, (x, y): (u32, u32)) {
    let desktop = desktop::Desktop::new();
    let first_and_second = |_| {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(options);
        command.env("MESA_SHADER_CACHE_DISABLE", "false").env("MESA_SHADER_CACHE_DIR", sandbox.path("cache"));

        let window = desktop.launch(command, "--name ^envmap:", sandbox.path("terminal.log"));
        (click_to_answer(&window, (x, y)), click_to_answer(&window, (x + 5, y)))
    };
    let (first, second): (Vec<f64>, Vec<f64>) = (0..9).map(first_and_second).unzip();
    let (slowest, first, second) = (first.iter().copied().fold(0.0, f64::max), median(first), median(second));
    println!("pick {label}: first {first:.0} ms, slowest {slowest:.0} ms; second {second:.0} ms");
}

/// The longest wait between two frames of a playing window, while `save` has it load something.
fn time_loading(sandbox: &Sandbox, label: &str, options: &str, save: impl Fn()) {
    let desktop = desktop::Desktop::new();
    let watched = Watched::launch(&desktop, sandbox.command(&format!("--no-panel {options}"))).unwrap();
    save();
    let (started, mut waits) = (Instant::now(), Vec::new());
    while started.elapsed().as_secs() < 8 {
        waits.push(watched.time_frames(1).unwrap()[0]);
    }
    let (longest, after) = (waits.iter().copied().fold(0.0, f64::max), median(waits.split_off(waits.len() - 9)));
    println!("loading {label}: longest frame {longest:.0} ms, and {after:.0} ms a frame afterwards");
}

/// 297 lines: 24 functions, each with a branch and a loop.
fn long_shader() -> String {
    let layer = |index: usize| {
        format!(
            "vec3 layer{index}(vec3 way)\n{{
                float height = dot(way, vec3(0.3, {index}.5, 0.7));
                vec3 bent = way + 0.01 * sin(height * way.yzx);
                if (height > 4.0)
                    bent.y -= 0.001;
                for (int i = 0; i < 3; i++)
                    bent += 0.002 * cos(bent.zxy * float(i));
                float weight = smoothstep(0.0, 1.0, length(bent));
                return normalize(mix(way, bent, weight));\n}}\n"
        )
    };
    let layers: String = (0..24).map(layer).collect();
    let calls: String = (0..24).map(|index| format!("way = layer{index}(way);\n")).collect();
    format!(
        "#version 430\nin vec3 vVertPos, vNormal;\nuniform samplerCube sky;\nout vec4 c;\n{layers}void main()\n{{
            vec3 way = reflect(normalize(vVertPos), normalize(vNormal));\n{calls}c = texture(sky, way);\n}}\n"
    )
}

pub fn measure_picks() {
    let (files, on_the_torus) = (Sandbox::new(), (400, 290));
    files.write("long/fragShader.glsl", long_shader());
    write_model(&files, 708, true).unwrap();
    time_pick("on the torus", "--pause-at 100", on_the_torus);
    time_pick("on the sky", "--pause-at 100", (100, 100));
    time_pick("on the playing torus", "", (250, 400));
    time_pick("on lit-cube", "lit-cube", (200, 100));
    for set in ["normal-map", "dispersion"] {
        time_pick(&format!("on {set}"), &format!("--pause-at 100 --glsl {set}"), on_the_torus);
    }
    let [shader, model] = ["long", "model.obj"].map(|name| files.path(name).display().to_string());
    time_pick("on a 300-line shader", &format!("--pause-at 100 --glsl {shader}"), on_the_torus);
    time_pick("on a million triangles", &format!("--pause-at 100 --model {model}"), on_the_torus);
}

pub fn measure() {
    let sandbox = Sandbox::new();
    time_saves(&sandbox, "paused", "--pause-at 1");
    time_saves(&sandbox, "playing", "");
    measure_picks();
    time_render(&sandbox, "built-in sky", "");
    let face = open(project("cubeMap/zn.jpg"));
    FACE_NAMES.iter().for_each(|name| sandbox.save(&format!("faces/{name}.jpg"), &resize(&face, 4096, 4096, Triangle)));
    time_render(&sandbox, "4096 faces", "--cube-map faces");
    sandbox.link(project("cubeMap"), "sky");
    sandbox.link(sandbox.path("faces"), "large");
    time_loading(&sandbox, "4096 faces", "--cube-map sky", || sandbox.rename("large", "sky"));
    write_model(&sandbox, 708, true).unwrap();
    sandbox.write("shown.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    time_loading(&sandbox, "a million triangles", "--model shown.obj", || sandbox.rename("model.obj", "shown.obj"));
    fs::copy(sandbox.path("shown.obj"), sandbox.path("model.obj")).unwrap();
    time_loading(&sandbox, "them over themselves", "--model shown.obj", || sandbox.rename("model.obj", "shown.obj"));
    for width in [4096, 16384] {
        sandbox.save("panorama.jpg", &resize(&face, width, width / 2, Triangle));
        time_render(&sandbox, &format!("{width} panorama"), "--cube-map panorama.jpg");
    }
    for (prec, with_attributes) in [(708, false), (2237, false), (708, true), (2237, true)] {
        write_model(&sandbox, prec, with_attributes).unwrap();
        let contents = if with_attributes { "v, vt and vn" } else { "v only" };
        time_render(&sandbox, &format!("{} triangles, {contents}", 2 * prec * prec), "--model model.obj");
    }
}
