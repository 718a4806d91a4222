//! These record `tests/programs/reader.rs` with apitrace, on a display that envmap starts itself.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::desktop::{Running, wait_for};
use crate::support::*;

const RUN: &str = "--run reader --cube-map data/skies/probe";

/// `cargo test` builds it unasked, but not when it is told to build only this test.
static READER: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--quiet", "--example", "reader"]).args((!cfg!(debug_assertions)).then_some("--release"));
    // These are set for the test, and would make cargo think that build scripts must run again.
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG") || name.starts_with("CARGO_MANIFEST") || name == "OUT_DIR")
    {
        build.env_remove(name);
    }
    assert!(build.current_dir(project("")).status().unwrap().success());
    Path::new(ENVMAP).with_file_name("examples/reader")
});

fn reader(mistakes: &str) -> Sandbox {
    let sandbox = crate::window::sandbox().with("MISTAKES", mistakes);
    sandbox.link(&*READER, "reader");
    sandbox
}

#[track_caller]
fn assert_causes(mistakes: &str, expected: &[&[&str]]) {
    let causes = reader(mistakes).diff("different", RUN).causes;
    assert_eq!(causes.len(), expected.len(), "{mistakes}: {causes:#?}");
    causes.iter().zip(expected).for_each(|(cause, expected)| assert_mentions(cause, expected));
}

#[test]
fn a_right_program_with_its_own_names_and_layout_is_identical_and_is_stopped() {
    let report = reader("endless").diff("identical", "--run reader");
    assert!(report.causes.is_empty());
    assert_eq!(
        (report.json["frames"].as_array().unwrap().len(), report.json["size"].to_string()),
        (60, "[200,160]".into())
    );
    assert_mentions(report.json["sky"].as_str().unwrap(), &["the recording's own"]);
}

#[test]
fn wrong_matrices_are_decoded() {
    assert_causes("normal-matrix", &[&["`bending` equals `placing`, and should be its inverse transpose"]]);
    assert_causes("misspelt", &[&["`bending` is never set", "\"bendng\""]]);
    assert_causes("too-near", &[&["`placing`", "(0, 0, -4)", "(0, 0, -5)"]]);
    assert_causes("wrong-axis", &[&["axis (0, 0, 1)", "axis (1, 0, 0)"]]);
    assert_causes("fast", &[&["turns by 0.10000 radians a frame"]]);
    assert_causes("degrees", &[&["skybox", "45 was passed in degrees"], &["torus", "should have 60.0"]]);
    assert_causes("square-aspect", &[&["aspect ratio of 1, and should have 1.25"], &["aspect ratio"]]);
}

#[test]
fn wrong_vertices_and_state_are_named() {
    assert_causes("thin", &[&["Torus(0.80, 0.30, 48)", "Torus(0.80, 0.40, 48)"]]);
    assert_causes("short-count", &[&["2401", "13824"]]);
    assert_causes("normals-off", &[&["`facing` from attribute 3, which is not enabled"]]);
    assert_causes("winding", &[&["glFrontFace(GL_CW)", "glFrontFace(GL_CCW)"]]);
    assert_causes("not-seamless", &[&["GL_TEXTURE_CUBE_MAP_SEAMLESS"]]);
    assert_causes("sky-last", &[&["skybox is drawn after the torus"]]);
    assert_causes("no-depth-clear", &[&["depth buffer is not cleared"]]);
}

#[test]
fn wrong_cube_maps_are_named_even_when_the_recordings_own_is_all_there_is() {
    assert_causes("faces-swapped", &[&["swapped", "+X holds zp, and should hold xp"]]);
    assert_causes("face-missing", &[&["no -Z (zn) face"]]);
    assert_causes("bgr", &[&["red and blue swapped"]]);
    assert_causes("nearest", &[&["GL_NEAREST", "GL_LINEAR_MIPMAP_LINEAR"]]);
    assert_mentions(&reader("faces-swapped").diff("different", "--run reader").causes[0], &["+X holds zp"]);
    assert_mentions(
        &reader("face-twice").diff("different", "--run reader").causes[0],
        &["xp and xn faces hold the same image"],
    );
}

#[test]
fn wrong_shaders_are_traced_to_a_line_beside_any_other_mistake() {
    assert_causes("shader-typo", &[&["do not compile", "fragment shader:7:", "bounse"]]);
    assert_causes(
        "reflection-sign,too-near,driver-mipmaps",
        &[&["fragment shader is wrong at line 6", "-reflect("], &["(0, 0, -4)"]],
    );
    // Four pixels, behind rounding that would otherwise excuse the frame.
    assert_causes("one-spot,driver-mipmaps", &[&["torus's", "shader"]]);
}

#[test]
fn rounding_is_explained_before_it_is_excused() {
    let report = reader("driver-mipmaps,other-order,other-sums").diff("equivalent", RUN);
    assert!(report.causes.is_empty());
    assert_mentions(&report.notes, &["glGenerateMipmap", "By itself that moves"]);
    assert_mentions(&reader("logic-op").diff("different", RUN).causes.join("\n"), &["cannot follow", "glLogicOp"]);
}

#[test]
fn a_clock_is_recognised_and_hides_no_mistake() {
    assert_mentions(&reader("clock").diff("identical", RUN).causes[0], &["turns by the clock"]);
    assert_causes("clock,winding", &[&["glFrontFace"], &["turns by the clock"]]);
}

#[test]
fn a_program_that_fails_gets_a_message_with_its_output() {
    reader("crash").fails("diff --run reader", &["crashed with signal 6", "reader starts"]);
    reader("no-draws").fails("diff --run reader", &["never draws", "reader starts"]);
    reader("").fails("diff --run reader --frames 40", &["exited after 30 of 40 frames"]);
    reader("").fails("diff --run data/README.md", &["not an executable"]);
    reader("").with("PATH", "/nowhere").fails("diff --run reader", &["sudo apt install apitrace"]);
}

/// The processes that inherited this marker from envmap.
fn processes_with(marker: &str) -> usize {
    let environment = |entry: std::fs::DirEntry| std::fs::read(entry.path().join("environ")).ok();
    std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(environment)
        .filter(|bytes| String::from_utf8_lossy(bytes).contains(marker))
        .count()
}

#[test]
fn no_process_is_left_after_a_hang_or_an_interrupt() {
    let marker = format!("hang,marker-{}", std::process::id());
    reader(&marker).fails("diff --run reader", &["hangs or never draws", "processes"]);
    assert_eq!(processes_with(&marker), 0);

    let sandbox = reader(&marker);
    let running = Running(sandbox.command("diff --run reader").stderr(std::process::Stdio::null()).spawn().unwrap());
    wait_for("envmap, Xvfb, apitrace, the program and its child", || (processes_with(&marker) >= 5).then_some(()));
    drop(running);
    assert_eq!(processes_with(&marker), 0);
}
