//! Nothing is lost, and nothing is silently wrong: what may be written over, and files as people really have them.

use std::fs;

use image::RgbImage;

use crate::desktop::{Desktop, Running, wait_for};
use crate::support::*;

const SMALL: &str = "--size 32x32";

#[test]
fn no_output_replaces_an_input_by_any_route() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "render square --size 64x32 --out s");
    let before = fs::read(sandbox.path("s/0001.png")).unwrap();
    sandbox.link(sandbox.path("s"), "link");
    sandbox.link(sandbox.path("s/0001.png"), "other/0001.png");
    for out in ["s", "link", "other", "s/../s/0001.png"] {
        sandbox.fails(&format!("render --cube-map s/0001.png --out {out}"), &["part of the sky"]);
        sandbox.fails(&format!("render --glsl brick --texture brick=s/0001.png --out {out}"), &["a texture"]);
    }
    assert_eq!(fs::read(sandbox.path("s/0001.png")).unwrap(), before);
}

#[test]
fn a_folder_loses_no_frame_of_anothers_and_never_mixes_two_runs() {
    let sandbox = Sandbox::new();
    sandbox.save("theirs/0002.png", &RgbImage::new(3, 3));
    sandbox.fails("render square --frames 1-3 --out theirs", &["did not write", "0002.png"]);
    assert!(open(sandbox.path("theirs/0002.png")).width() == 3 && !sandbox.path("theirs/0001.png").exists());

    sandbox.write("ours/notes.txt", "mine");
    sandbox.expect(0, "render square --frames 1-3 --out ours");
    sandbox.fails("render square --frames 1-2 --out ours", &["not in this run", "0003.png"]);
    sandbox.expect(0, &format!("render square {SMALL} --frames 1-4 --out ours"));
    assert!(open(sandbox.path("ours/0003.png")).width() == 32 && sandbox.path("ours/notes.txt").exists());
}

#[test]
fn a_report_replaces_only_a_report() {
    let sandbox = Sandbox::new();
    sandbox.render("square");
    sandbox.write("index.html", "<!doctype html>My thesis");
    sandbox.fails("diff rendered.png --scene square --report index.html", &["not a report"]);
    assert_eq!(fs::read(sandbox.path("index.html")).unwrap(), b"<!doctype html>My thesis");
    for _ in 0..2 {
        sandbox.expect(0, "diff rendered.png --scene square --report report.html");
    }
}

#[test]
fn a_file_type_that_is_not_written_is_refused_and_makes_no_folder() {
    let sandbox = Sandbox::new();
    for out in ["a.mp4", "-", "a.WEBM", "a.jpg"] {
        sandbox.fails(&format!("render square --out {out}"), &["FILE.png, FILE.gif or a folder"]);
        assert!(!sandbox.path(out).exists());
    }
    for out in ["run-0.5", "take.v2", "a.mp4/"] {
        sandbox.expect(0, &format!("render square {SMALL} --out {out}"));
        assert!(sandbox.path(out).join("0001.png").is_file());
    }
}

#[test]
fn a_size_that_memory_cannot_hold_is_refused() {
    for size in ["16384x16384", "6000x6000"] {
        Sandbox::new().refuses_in_little_memory(&format!("square --size {size}"), &["memory", "smaller --size"]);
    }
}

#[test]
fn skies_open_or_are_refused_by_name() {
    let sandbox = Sandbox::new();
    let sky = |name: &str| format!("--size 64x64 --cube-map data/files/sky-{name}");
    sandbox.render_fails(&sky("data-ends-early"), &["zn.jpg", "cut short"]);
    let whole = sandbox.render(&sky("in-a-zip-folder/sky"));
    assert!(sandbox.render(&sky("in-a-zip-folder")) == whole && sandbox.render(&sky("no-end-marker")) == whole);
    for name in ["palette-tiff", "grey-alpha-tiff"] {
        sandbox.render_fails(&sky(name), &[".tif", "RGB PNG"]);
    }
    // As the book's StormClouds folder is.
    sandbox.link(sandbox.path("data/files/sky-in-a-zip-folder/sky"), "storm/cubeMap");
    sandbox.save("storm/cross.png", &RgbImage::new(40, 30));
    assert!(sandbox.render("--size 64x64 --cube-map storm") == whole);
    sandbox.link(sandbox.path("data/skies/probe"), "storm/another");
    sandbox.render_fails("--cube-map storm", &["more than one sky", "another", "cubeMap"]);
}

#[test]
fn controls_and_includes_respect_if_and_prose_and_give_no_false_warning() {
    let sandbox = Sandbox::new();
    for (case, set, colour) in [
        ("inactive-declaration", "--set k=0.8", [204; 3]),
        ("prose-comment", "--set k=0.8", [204; 3]),
        ("inactive-include", "", [102; 3]),
        ("brace-initialiser", "", [51, 102, 153]),
        ("array", "", [102; 3]),
    ] {
        let said = sandbox.expect(0, &format!("render {SMALL} --glsl data/files/glsl-{case} {set} --out a.png")).1;
        assert_eq!((said.as_str(), centre(&open(sandbox.path("a.png")))), ("", colour), "{case}");
    }
    let by_macro =
        "#define WIDE (__VERSION__ > 300)\n#if !WIDE\nuniform int k = 1;\n#elif WIDE\n#ifdef NO\nuniform bool k;
        #else\nuniform float k = 0.5;\n#endif\n#endif\n#ifndef WIDE\nuniform float gone;\n#endif";
    sandbox.write("mine/fragShader.glsl", fragment(by_macro, "k, 0, 0"));
    assert_eq!(centre(&sandbox.render(&format!("{SMALL} --glsl mine --set k=0.2"))), [51, 0, 0]);
    sandbox.render_fails("--glsl mine --set gone=1", &["no setting `gone`"]);
}

#[test]
fn a_hint_fits_the_type() {
    let sandbox = Sandbox::new();
    for (declaration, colour, hint) in [
        ("uniform float weights[2];", "vec3(weights[1])", "an array has no control"),
        (
            "layout (binding = 2) uniform sampler3D normalMap;",
            "texture(normalMap, vec3(0)).rgb",
            "only a single sampler2D",
        ),
        ("uniform vec3 normalMap;", "normalMap", "move its control"),
        ("uniform mat3 model;", "model[0]", "declare it as a mat4"),
        ("uniform mat4 t_matrix;", "t_matrix[0].xyz", "it is zero until you give it an initialiser. These are fed: "),
        ("uniform mat4 normalMatt;", "normalMatt[0].xyz", "did you mean `normalMat`"),
    ] {
        sandbox.write("mine/fragShader.glsl", fragment(declaration, colour));
        assert_mentions(&sandbox.expect(0, &format!("render {SMALL} --glsl mine --out a.png")).1, &[hint]);
    }
}

#[test]
fn ctrl_c_does_not_wait_for_a_draw_that_would_take_minutes() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("out")).unwrap();
    let slow = "float f() { float s = gl_FragCoord.x; for (int i = 0; i < 4000; i++) s += sin(s); return s; }";
    sandbox.write("mine/fragShader.glsl", fragment(slow, "f(), 0, 0"));
    let mut render = Running(sandbox.command("render --glsl mine --size 4000x4000 --out out/a.gif").spawn().unwrap());
    let files = || fs::read_dir(sandbox.path("out")).unwrap().count();
    wait_for("the file is begun", || (files() == 1).then_some(()));
    rustix::process::kill_process(rustix::process::Pid::from_child(&render.0), rustix::process::Signal::TERM).unwrap();
    assert!(!wait_for("it ends", || render.0.try_wait().unwrap()).success() && files() == 0);
}

#[test]
fn the_window_recovers_when_its_working_folder_is_deleted_and_restored() {
    let (desktop, sandbox) = (Desktop::new(), crate::window::sandbox());
    sandbox.write("work/mine/fragShader.glsl", fragment("", "0, 1, 0"));
    let mut command = sandbox.command("--glsl mine --size 100x100 --pause-at 1 --no-panel");
    command.current_dir(sandbox.path("work"));
    let window = desktop.open_found(command, "--name ^envmap:", sandbox.path("terminal.log"));
    fs::remove_dir_all(sandbox.path("work")).unwrap();
    window.says(&["shaders reloaded"]);
    sandbox.write("work/mine/fragShader.glsl", fragment("", "0, 0, 1"));
    window.shows_in_centre([0, 0, 255]);
    window.close();
}

#[test]
fn an_image_that_a_shader_names_is_an_input() {
    let sandbox = Sandbox::new();
    sandbox.render_fails("--glsl data/files/texture-missing", &["fragShader.glsl:4:", "missing.png"]);
    assert_eq!(centre(&sandbox.render(&format!("{SMALL} --glsl data/files/texture-two-names"))), [255, 0, 0]);
    for name in ["fragShader.glsl", "wall.png"] {
        fs::copy(sandbox.path("data/files/render-unused-texture").join(name), sandbox.place(&format!("mine/{name}")))
            .unwrap();
    }
    let before = fs::read(sandbox.path("mine/wall.png")).unwrap();
    for command in ["render", "render --texture wall=sets/brick/brick.png", "probe 1,1"] {
        sandbox.fails(&format!("{command} {SMALL} --glsl mine --out mine/wall.png"), &["is a texture"]);
    }
    assert_eq!(fs::read(sandbox.path("mine/wall.png")).unwrap(), before);
}

#[test]
fn init_writes_any_sky_as_the_books_six_files_and_never_mixes_two() {
    let sandbox = Sandbox::new();
    let smooth = |x: u32, y: u32| [(x.abs_diff(128) * 3 / 2) as u8, 2 * y as u8, 100].into();
    sandbox.save("panorama.png", &RgbImage::from_fn(256, 128, smooth));
    for _ in 0..2 {
        sandbox.expect(0, "init mine --cube-map panorama.png");
    }
    assert_eq!(fs::read_dir(sandbox.path("mine/cubeMap")).unwrap().count(), 6);
    let [written, original] =
        ["mine/cubeMap", "panorama.png"].map(|sky| sandbox.render(&format!("{SMALL} --cube-map {sky}")));
    assert!(written.iter().zip(original.iter()).all(|(a, b)| a.abs_diff(*b) <= 3));
    fs::remove_file(sandbox.path("mine/cubeMap/xp.jpg")).unwrap();
    sandbox.fails("init mine --cube-map data/skies/probe", &["already holds a sky"]);
    sandbox.fails("init other --cube-map gone.png", &["gone.png"]);
    assert!(!sandbox.path("mine/cubeMap/xp.jpg").exists() && !sandbox.path("other").exists());
}

#[test]
fn the_books_four_shaders_are_used_from_the_working_folder_and_others_lead_to_inspect() {
    let (desktop, sandbox) = (Desktop::new(), Sandbox::new());
    sandbox.write("fragShader.glsl", fragment("", "0, 1, 0"));
    let arguments = "--size 100x100 --pause-at 100 --no-panel --set cameraZ=2";
    let window = desktop.open(&sandbox, arguments);
    window.says(&["envmap inspect --run"]);
    window.close();
    for name in ["vertShader.glsl", "vertCShader.glsl", "fragCShader.glsl"] {
        sandbox.link(project("glsl").join(name), name);
    }
    let window = desktop.open(&sandbox, arguments);
    window.shows("the folder's shader", |picture| count(picture, [0, 255, 0]) > 500);
    assert!(!window.terminal().contains("inspect"));
    window.close();
}
