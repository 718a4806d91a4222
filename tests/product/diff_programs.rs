//! These record `tests/programs/reader/main.rs` with apitrace, on a display that envmap starts itself.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::desktop::{Running, wait_for};
use crate::support::*;

const RUN: &str = "--run reader --cube-map data/skies/probe --frames 1-3,30";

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

pub fn reader(mistakes: &str) -> Sandbox {
    let sandbox = crate::window::sandbox().with("MISTAKES", mistakes);
    sandbox.link(&*READER, "reader");
    sandbox
}

/// Each expected cause is its id, and then what it must say.
#[track_caller]
fn assert_found(report: &Report, expected: &[&[&str]]) {
    let ids: Vec<&str> = expected.iter().map(|cause| cause[0]).collect();
    assert_eq!(report.ids(), ids, "{:#?}", report.causes);
    for (cause, expected) in report.causes.iter().zip(expected) {
        assert_mentions(cause, &expected[1..]);
    }
    assert!(!report.notes.contains("do not account"), "{:#?}", report.causes);
}

#[track_caller]
fn assert_causes(mistakes: &str, expected: &[&[&str]]) {
    assert_found(&reader(mistakes).diff("different", RUN), expected);
}

#[test]
fn a_right_program_with_its_own_names_and_layout_is_identical_for_a_revolution_and_is_stopped() {
    let report = reader("endless").diff("identical", "--run reader");
    assert!(report.causes.is_empty());
    assert_eq!(report.json["frames"].as_array().unwrap().len(), 629);
    assert_eq!(report.json["size"].to_string(), "[200,160]");
}

#[test]
fn style_is_free() {
    for style in ["block,sampler,strips", "framebuffer,world-space,far-sky,driver-mipmaps", "resized,driver-mipmaps"] {
        let said = reader(style).expect(0, &format!("diff {RUN}")).0;
        assert!(!said.contains("error["), "{style}: {said}");
    }
}

#[test]
fn wrong_matrices_are_decoded() {
    assert_causes(
        "normal-matrix",
        &[&["matrix-normal", "`bending` equals `placing`, and should be its inverse transpose"]],
    );
    assert_causes("misspelt", &[&["uniform-unset", "`bending` is never set", "the shaders have no `bendng`"]]);
    assert_causes("too-near", &[&["matrix-value", "`placing`", "(0, 0, -4)", "(0, 0, -5)"]]);
    assert_causes("wrong-axis", &[&["matrix-value", "axis (0, 0, 1)", "axis (1, 0, 0)"]]);
    assert_causes("degrees", &[&["matrix-projection", "45 was passed in degrees", "have 60"]]);
    assert_causes("square-aspect", &[&["matrix-projection", "aspect ratio of 1, and should have 1.25"]]);
    assert_causes("transposed", &[&["matrix-transposed", "`placing`", "GL_FALSE"]]);
}

#[test]
fn matrices_are_decoded_in_a_block_and_in_world_space() {
    assert_causes("block,matrix-order", &[&["matrix-order", "`placing` is `mMat * vMat`"]]);
    assert_causes("block,wrong-binding", &[&["uniform-unset", "`lens`", "`placing`", "binding point"]]);
    assert_causes("world-space,wrong-eye", &[&["uniform-value", "`eye` is (0, 0, -5), and the book's is (0, 0, 5)"]]);
    assert_causes("rays,from-above,too-near", &[&["matrix-value", "`placing`", "(0, 0, -4)"]]);
    assert_causes("world-space,shader-order", &[&["shader-logic", "projection * view * model *"]]);
}

#[test]
fn wrong_vertices_are_named_with_the_call() {
    assert_causes("thin,normals-off", &[&["attribute-disabled"], &["shape"]]);
    assert_causes("thin,other-order", &[&["shape", "Torus(0.80, 0.30, 48)", "Torus(0.80, 0.40, 48)"]]);
    assert_causes("short-count", &[&["draw-count", "glDrawElementsInstanced(GL_TRIANGLES, 2401", "13824"]]);
    assert_causes("normals-off", &[&["attribute-disabled", "`facing` is read from attribute 3, which is not enabled"]]);
    assert_causes("strips,stride", &[&["attribute-stride", "GL_FALSE, 6, 12)", "6 * sizeof(float)"]]);
    assert_causes("no-ring", &[&["draw-missing", "torus is never drawn"]]);
}

#[test]
fn wrong_state_is_named_with_a_fix_that_keeps_the_style() {
    assert_causes("winding", &[&["winding", "glFrontFace(GL_CW)", "glFrontFace(GL_CCW)"]]);
    assert_causes("not-seamless", &[&["seamless", "glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS)"]]);
    assert_causes("half-viewport", &[&["viewport", "glViewport(0, 0, 100, 80)"]]);
    assert_causes("logic-op", &[&["state", "glEnable(GL_COLOR_LOGIC_OP)"]]);
    assert_causes("sky-last", &[&["draw-order", "skybox is drawn after"]]);
    assert_causes("far-sky,depth-less", &[&["depth-function", "GL_LEQUAL", "keep"]]);
    assert_causes("depth-mask", &[&["depth-mask", "glDepthMask(GL_TRUE)"]]);
    assert_causes("no-depth-clear", &[&["depth", "depth buffer is not cleared"]]);
    assert_causes("framebuffer,no-depth-buffer", &[&["depth", "no depth buffer"]]);
    assert_causes("framebuffer,no-blit", &[&["not-shown"]]);
}

#[test]
fn wrong_cube_maps_are_named_even_when_the_recordings_own_is_all_there_is() {
    assert_causes("faces-swapped", &[&["texture-images", "+X holds zp, and should hold xp"]]);
    assert_causes("face-missing", &[&["texture-missing", "no -Z (zn) face", "black"]]);
    assert_causes("bgr", &[&["texture-images", "red and blue swapped"]]);
    assert_causes("nearest,sampler", &[&["texture-parameter", "glSamplerParameteri", "GL_LINEAR_MIPMAP_LINEAR"]]);
    assert_found(
        &reader("faces-swapped").diff("different", "--run reader --cwd sets"),
        &[&["texture-images", "+X holds zp"]],
    );
    assert_mentions(
        &reader("face-twice").diff("different", "--run reader --cwd sets").causes[0],
        &["xp and xn faces hold the same"],
    );
}

#[test]
fn swapped_files_are_a_cause_although_both_sides_load_them() {
    let sandbox = reader("own-files");
    for (name, source) in ["xp", "xn", "yp", "yn", "zp", "zn"].iter().zip(["zp", "xn", "yp", "yn", "xp", "zn"]) {
        sandbox.link(sandbox.path(&format!("data/skies/probe/{source}.jpg")), &format!("cubeMap/{name}.jpg"));
    }
    assert_found(&sandbox.diff("different", "--run reader"), &[&["face-files", "xp holds zp"]]);
}

#[test]
fn wrong_shaders_are_traced_to_a_line_or_to_the_drivers_words() {
    assert_causes("shader-typo", &[&["shader-compile", "fragment shader does not compile", "bounse"]]);
    assert_causes("link-error", &[&["shader-link", "facing2"]]);
    assert_causes("one-program", &[&["wrong-program", "nothing is drawn with"]]);
    // Four pixels, behind rounding that would otherwise excuse the frame.
    assert_causes("one-spot,driver-mipmaps", &[&["shader-logic", "torus's"]]);
}

#[test]
fn one_mistake_hides_no_other() {
    let sign = &["shader-logic", "fragment shader is wrong at line 6", "-reflect("][..];
    assert_causes("reflection-sign,too-near,driver-mipmaps", &[sign, &["matrix-value", "(0, 0, -4)"]]);
    let mipmaps = &["texture-mipmaps", "samples as black", "glGenerateMipmap(", "GL_INVALID_ENUM"][..];
    assert_causes("no-mipmaps,short-indices,winding", &[&["index-type", "GL_UNSIGNED_SHORT"], mipmaps, &["winding"]]);
}

#[test]
fn rounding_is_explained_before_it_is_excused() {
    let report = reader("driver-mipmaps,other-order,other-sums").diff("equivalent", RUN);
    assert!(report.causes.is_empty());
    assert_mentions(&report.notes, &["glGenerateMipmap"]);
}

#[test]
fn other_motion_is_one_cause_and_hides_no_mistake() {
    assert_causes("fast", &[&["motion", "rotates by 0.10000 radians a frame", "the images match"]]);
    assert_causes("still", &[&["motion", "does not rotate", "the images match"]]);
    assert_causes("clock", &[&["motion", "by the clock", "the images match", "envmap header"]]);
    assert_causes("fast,too-near", &[&["motion", "still differ", "(0, 0, -4)"]]);
    assert_causes("clock,winding", &[&["motion", "still differ"], &["winding"]]);
}

#[test]
fn vertices_that_a_program_rotates_itself_are_not_called_still_or_misshapen() {
    assert!(!reader("turns-vertices").expect(0, &format!("diff {RUN}")).0.contains("error["));
    reader("endless,turns-vertices").expect(0, "diff --run reader --cube-map data/skies/probe");
    assert_causes("turns-vertices,not-seamless", &[&["seamless"]]);
    assert_causes("turns-vertices,too-near", &[&["matrix-value", "(0, 0, -4)"]]);
    assert_causes("turns-vertices,fast", &[&["matrix-value", "should rotate by"]]);
}

#[test]
fn a_whole_revolution_is_checked() {
    assert_found(&reader("endless,wraps").diff("different", "--run reader"), &[&["motion", "until frame 360"]]);
    assert_found(&reader("endless,late-wireframe").diff("different", "--run reader"), &[&["state", "frame 333"]]);
}

#[test]
fn no_wrong_frame_slips_between_the_others() {
    for (mistake, count) in [("jumps", 40), ("flickers", 308), ("one-frame", 1), ("small-viewport-once", 1)] {
        let report =
            reader(&format!("endless,{mistake}")).diff("different", "--run reader --cube-map data/skies/probe");
        let frames = report.json["frames"].as_array().unwrap();
        assert_eq!(frames.iter().filter(|frame| frame["verdict"] == "different").count(), count, "{mistake}");
    }
}

#[test]
fn a_program_that_is_wrong_from_the_start_is_not_compared_to_the_end() {
    let report = reader("endless,normal-matrix").diff("different", "--run reader --cube-map data/skies/probe");
    assert_eq!(report.json["frames"].as_array().unwrap().len(), 4);
    assert_mentions(&report.notes, &["stopped after 4 frames"]);
}

#[test]
fn verdicts_and_causes_hold_on_softpipe() {
    let on_softpipe = |mistakes: &str| {
        let sandbox = reader(mistakes).with("GALLIUM_DRIVER", "softpipe").with("LIBGL_ALWAYS_SOFTWARE", "1");
        sandbox.with("MESA_GL_VERSION_OVERRIDE", "4.3").with("MESA_GLSL_VERSION_OVERRIDE", "430")
    };
    let run = "--run reader --cube-map data/skies/probe --frames 1-2";
    assert_eq!(on_softpipe("").diff("identical", run).json["renderer"], "softpipe");
    on_softpipe("driver-mipmaps").diff("equivalent", run);
    for (mistake, id) in [("no-mipmaps", "texture-mipmaps"), ("normal-matrix", "matrix-normal"), ("thin", "shape")] {
        assert_eq!(on_softpipe(mistake).diff("different", run).ids(), [id]);
    }
}

#[test]
fn the_skys_files_are_found_under_any_name_or_else_it_says_that_they_were_not_checked() {
    let in_folder = |mistakes: &str| {
        let sandbox = reader(mistakes);
        std::fs::create_dir(sandbox.path("project")).unwrap();
        sandbox
    };
    let run = "--run reader --cwd project --frames 1-2";
    let sandbox = in_folder("bgr");
    sandbox.link(sandbox.path("data/skies/probe"), "project/images/lake");
    assert_found(&sandbox.diff("different", run), &[&["texture-images", "red and blue swapped"]]);

    let sandbox = in_folder("");
    sandbox.write("project/cubeMap/xp.jpg", "not an image");
    let said = sandbox.expect(0, &format!("diff {run}")).0;
    assert_mentions(&said, &["identical: reader (the sky's images were not checked)", "cubeMap was not used"]);
}

#[test]
fn changed_shaders_and_settings_keep_their_causes() {
    let sandbox = reader("");
    assert_found(&sandbox.diff("different", &format!("{RUN} --set cameraZ=4")), &[&["matrix-value", "(0, 0, -4)"]]);
    assert_found(
        &sandbox.diff("different", &format!("{RUN} --glsl sets/normal-colours")),
        &[&["shader-logic", "get the right data", "wrong colours"]],
    );
}

#[test]
fn any_program_can_be_the_reference() {
    let sandbox = reader("");
    let against = |verdict: &str, actual: &str, reference: &str| {
        for name in [actual, reference].into_iter().filter(|name| !sandbox.path(name).exists()) {
            sandbox.link(&*READER, name);
        }
        sandbox.diff(verdict, &format!("--run {actual} --against {reference}"))
    };
    assert_found(&against("identical", "a+pattern+block", "a+pattern"), &[]);
    let unit = ["texture-unbound", "bound to unit 2", "`pattern` reads unit 1", "glActiveTexture(GL_TEXTURE1)"];
    assert_found(&against("different", "a+pattern+wrong-unit", "a+pattern"), &[&unit]);
    assert_found(&against("different", "a+pattern+clamped", "a+pattern"), &[&["texture-parameter", "GL_REPEAT"]]);
    sandbox.link(&*READER, "a+clock");
    sandbox.fails("diff --run a+pattern --against a+clock", &["something else each time", "envmap header"]);
}

#[test]
fn several_programs_give_a_line_each_and_the_worst_status() {
    let sandbox = reader("");
    let names = ["a+winding", "b+crash", "c", "d+winding+thin"];
    for name in names {
        sandbox.link(&*READER, name);
    }
    let arguments = format!("diff --run {} --frames 1-2 --report class.html", names.join(" "));
    let said = sandbox.expect(2, &arguments).0;
    let verdicts: Vec<&str> =
        said.lines().filter_map(|line| line.split(' ').next()).filter(|word| !word.is_empty()).collect();
    // Each has the refused call of the book's Program 9.2, which `check` fails.
    assert_eq!(verdicts[..6], ["has", "different", "error", "different", "the", "identical"]);
    assert_mentions(&said, &["crashed", "2 winding: a+winding, d+winding+thin", "1 shape"]);
    let page = std::fs::read_to_string(sandbox.path("class.html")).unwrap();
    // A pass has no wipe, and the reference comes first in the grid.
    assert_eq!((page.matches("<section").count(), page.matches(">yours<").count()), (4, 2));
    assert!(page.find("The reference").unwrap() < page.find("a+winding").unwrap());
    assert_eq!(page.matches("reader starts").count(), 2, "once for all, and once for the crash");
}

#[test]
fn a_program_that_fails_gets_a_message_with_its_output() {
    reader("crash").fails("diff --run reader", &["crashed with signal 6", "reader starts"]);
    reader("late-crash").fails("diff --run reader --frames 1-5", &["crashed with signal 6", "after 19 frames"]);
    reader("no-draws").diff("different", "--run reader");
    reader("no-swap,endless").fails("diff --run reader", &["never swapped buffers"]);
    reader("").fails("diff --run reader", &["exited after 30 of 629 frames", "--frames 1-30"]);
    reader("").fails("diff --run data/README.md", &["not an executable"]);
}

#[test]
fn a_program_in_a_build_folder_runs_in_its_projects_unless_told_otherwise() {
    let sandbox = reader("own-files");
    sandbox.link(&*READER, "solution/x64/Debug/Torus");
    sandbox.link(sandbox.path("data/skies/probe"), "solution/Torus/cubeMap");
    let run = "--run solution/x64/Debug/Torus --frames 1";
    assert_eq!(sandbox.diff("identical", run).json["folder"], "solution/Torus");
    sandbox.fails(&format!("diff {run} --cwd solution"), &["no xp.jpg"]);
}

#[test]
fn an_empty_window_that_is_shown_while_loading_is_not_taken_for_the_first_frame() {
    reader("pauses-while-blank").diff("identical", "--run reader --frames 1");
}

#[test]
fn a_wait_for_input_is_told_from_a_hang() {
    reader("prompt").fails("diff --run reader", &["waits for standard input", "How many rings?"]);
}

#[test]
fn a_launcher_that_forks_is_followed_and_ended() {
    let marker = format!("endless,launcher-{}", std::process::id());
    let sandbox = reader(&marker);
    sandbox.write_script("launch", "(sleep 0.3; exec setsid ./reader) &");
    sandbox.diff("identical", "--run launch --frames 1-20");
    assert_eq!(processes_with(&marker), 0);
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
    reader(&marker).fails("diff --run reader", &["hangs before", "processes"]);
    assert_eq!(processes_with(&marker), 0);

    let sandbox = reader(&marker);
    let running = Running(sandbox.command("diff --run reader").stderr(std::process::Stdio::null()).spawn().unwrap());
    wait_for("envmap, Xvfb, apitrace, the program and its child", || (processes_with(&marker) >= 5).then_some(()));
    drop(running);
    assert_eq!(processes_with(&marker), 0);
}

#[test]
fn a_recorded_program_dies_even_if_envmap_is_killed() {
    let marker = format!("hang,killed-{}", std::process::id());
    let sandbox = reader(&marker);
    let mut running =
        Running(sandbox.command("diff --run reader").stderr(std::process::Stdio::null()).spawn().unwrap());
    wait_for("envmap, Xvfb, apitrace, the program and its child", || (processes_with(&marker) >= 5).then_some(()));
    running.0.kill().unwrap();
    wait_for("all of them to end", || (processes_with(&marker) == 0).then_some(()));
}
