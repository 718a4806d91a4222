//! The classic mistakes, and the ordinary habits that look like them.

use std::fs;
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::*;

const SOURCE: &str = "tests/programs/cpp/classics/main.cpp";

static PROGRAM: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    sandbox.write("envmap.h", sandbox.expect(0, "header").0);
    sandbox.write("main.cpp", fs::read(project(SOURCE)).unwrap());
    sandbox.compile("-std=c++17 -include envmap.h main.cpp -o program");
    fs::read(sandbox.path("program")).unwrap()
});

fn check(case: &str, verdict: &str) -> Report {
    let sandbox = Sandbox::new().with("CASE", case);
    sandbox.write_script("program", "");
    sandbox.write("program", &*PROGRAM);
    sandbox.check(verdict, "--run program --frames 1-3")
}

/// The one that ends with this word in brackets.
fn line(word: &str) -> usize {
    let source = fs::read_to_string(project(SOURCE)).unwrap();
    source.lines().position(|line| line.contains(&format!(" [{word}]"))).expect(word) + 1
}

/// Each case has one finding: its id, the word that marks its line, and a part of its text.
fn assert_each(severity: &str, cases: &[(&str, &str, &str, &str)]) {
    for &(case, id, mark, words) in cases {
        let report = check(case, if severity == "error" { "failed" } else { "passed" });
        let [finding] = &report.json["findings"].as_array().unwrap()[..] else { panic!("{case}: {:#}", report.json) };
        assert_eq!((&finding["severity"], &finding["id"]), (&severity.into(), &id.into()), "{case}: {finding:#}");
        assert!(mark.is_empty() || finding["location"]["line"] == line(mark), "{case}: {finding:#}");
        assert_mentions(&format!("{finding}{}", report.causes.concat()), &[words]);
    }
}

#[test]
fn ordinary_habits_get_no_finding() {
    for case in [
        "indexed,culls,stretched,others-unseen",
        "culls,outline,patches,video",
        "culls,no-test",
        "glass,blends",
        "picks",
        "flies-in",
        "computes",
    ] {
        assert_eq!(check(case, "passed").json["findings"], Value::Array(Vec::new()), "{case}");
    }
}

#[test]
fn a_pass_says_what_was_seen() {
    let expected = ["Frames 1 to 3 were checked: 6 draws, with 1 shader program", "breaks no rule passes too"];
    assert_mentions(&check("", "passed").notes, &expected);
}

#[test]
fn what_gl_refuses_or_leaves_undefined_is_an_error() {
    assert_each(
        "error",
        &[
            ("misspelt-test", "gl-error", "misspelt-test", "takes a capability"),
            ("back-in-framebuffer", "gl-error", "back-in-framebuffer", "a framebuffer object's are"),
            ("never-asked", "uniform-unset", "never-asked", "nothing asks where `paint` is"),
            ("patches,not-patches", "draw-refused", "patches", "take `GL_PATCHES`"),
            ("patches,no-patch-size", "patch-size", "patches", "a patch has 3 vertices"),
            ("no-compare", "shadow-compare", "no-compare", "has no compare mode"),
            ("computes,unsized", "image-format", "unsized", "give `GL_RGBA8`"),
            ("no-image", "framebuffer-incomplete", "no-image", "`GL_DEPTH_ATTACHMENT` has no image"),
            ("depth-as-colour", "framebuffer-incomplete", "depth-as-colour", "wrong format"),
        ],
    );
}

#[test]
fn an_overrun_blames_the_argument_that_is_wrong() {
    assert_each(
        "error",
        &[
            ("count-in-floats", "attribute-buffer", "draw", "216 is the number of floats"),
            ("size-in-floats", "attribute-buffer", "size-in-floats", "give the size in bytes"),
            ("late-start", "attribute-buffer", "draw", "first vertex"),
            ("far-offset", "attribute-buffer", "far-offset", "within one vertex"),
            ("indexed,from-one", "attribute-buffer", "from-one", "count from 0"),
            ("indexed,count-in-bytes", "index-buffer", "count-in-bytes", "which is 36"),
            ("indexed,few-indices", "index-buffer", "few-indices", "give the size in bytes"),
            ("indexed,late-start", "index-buffer", "indexed", "offset of the first index"),
        ],
    );
}

#[test]
fn what_an_override_proves_is_an_error() {
    assert_each(
        "error",
        &[
            ("no-test", "depth", "draw", "the depth test is off"),
            ("untested-shadow", "depth", "draw", "no depth is written"),
            ("no-depth-buffer", "depth", "draw", "the window has no depth buffer"),
            ("no-depth-clear", "depth", "clear", "the depth buffer is not cleared"),
            ("clears-late", "draw-order", "clears-late", "the colour buffer is cleared"),
            ("wipes-shadow", "draw-order", "wipes-shadow", "the depth buffer is cleared"),
            ("divisor", "attribute-divisor", "divisor", "no instances"),
            ("degrees", "matrix-projection", "lens", "60 radians"),
            ("near-zero", "matrix-projection", "lens", "near plane of `lens` is at 0"),
            ("stretched,normals-by-pose", "matrix-normal", "normals-by-pose", "`nrm_matrix` equals `pose`"),
        ],
    );
}

#[test]
fn a_blank_window_is_an_error_with_its_reason() {
    assert_each(
        "error",
        &[
            ("behind", "draw-invisible", "draw", "behind the camera"),
            ("near-far-plane", "draw-invisible", "draw", "beyond the far plane"),
            ("aside", "draw-invisible", "draw", "to the right of the view"),
            ("stencil", "draw-invisible", "stencil", "the stencil test hides everything"),
            ("black", "draw-invisible", "draw", "the colour of the background"),
            ("no-draw", "nothing-drawn", "", "never draws"),
        ],
    );
}

#[test]
fn what_may_be_meant_is_a_warning() {
    assert_each(
        "warning",
        &[
            ("glass", "blend-off", "glass", "blending is off"),
            ("half", "draw-count", "draw", "only 18 of the buffer's 36 vertices"),
            ("reloads", "texture-reloaded", "reloads", "loaded again in each frame"),
            ("no-colour-clear", "clear", "clear", "leaves a trail"),
            ("culls,clockwise", "winding", "draw", "inside out"),
            ("front", "draw-buffer", "front", "front buffer"),
            ("whole-aspect", "matrix-projection", "lens", "dividing two `int`s"),
            ("windows-viewport", "viewport", "draw", "its framebuffer object is 64x64"),
            ("shadows-viewport", "viewport", "draw", "the window is 120x80"),
        ],
    );
}
