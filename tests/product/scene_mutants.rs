//! Edits `tests/programs/cpp/scene/plain` mechanically, one line at a time, and compares each edit with `other`, which
//! draws the same scene with other calls and other shaders.

use std::fs;

use rayon::prelude::*;

use crate::desktop::Desktop;
use crate::mutation::{Mutant, PRELUDE, Score, mutants_of};
use crate::support::*;

const BUILD: &str = "-include ../prelude.h main.cpp ../shapes.o ../matrices.o -o program";

/// Each is made wherever a line has its first text. Every line is also deleted.
const SLIPS: [(&str, &str); 58] = [
    ("positions.size() * sizeof(float)", "positions.size()"),
    ("shape.normals.data()", "shape.positions.data()"),
    ("indices.size() * sizeof(int)", "indices.size()"),
    ("GL_ARRAY_BUFFER, buffers[1]", "GL_ARRAY_BUFFER, buffers[0]"),
    ("GL_RGB, GL_UNSIGNED_BYTE", "GL_BGR, GL_UNSIGNED_BYTE"),
    ("8, 8, 8", "8, 8, 4"),
    ("GL_NEAREST", "GL_LINEAR"),
    ("3D, GL_TEXTURE_MIN_FILTER, GL_LINEAR", "3D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR"),
    ("256, 256", "128, 128"),
    ("GL_COMPARE_REF_TO_TEXTURE", "GL_NONE"),
    ("GL_DEPTH_ATTACHMENT", "GL_COLOR_ATTACHMENT0"),
    ("\"flag.tesc\", \"flag.tese\"", "\"flag.tese\", \"flag.tesc\""),
    ("1.25f", "1.0f"),
    ("-7.0f", "7.0f"),
    ("rotationAboutY(0.7f)", "rotationAboutY(-0.7f)"),
    ("0.15f, 0.3f", "0.3f, 0.15f"),
    ("sizeof(offsets)", "sizeof(float) * 4"),
    ("(1, 3, GL_FLOAT, GL_FALSE, 0", "(1, 3, GL_FLOAT, GL_FALSE, 3"),
    ("(2, 2, GL_FLOAT", "(2, 3, GL_FLOAT"),
    ("lightLens * lightView", "lightView * lightLens"),
    ("bias * ", ""),
    ("camera * pose", "pose * camera"),
    ("inverseTranspose(modelView)", "inverseTranspose(pose)"),
    ("GL_FALSE, shadowMatrix", "GL_TRUE, shadowMatrix"),
    ("\"opacity\"", "\"alpha\""),
    ("glUniform1i", "glUniform1f"),
    ("(flagProgram, \"modelView\")", "(litProgram, \"shadowMatrix\")"),
    ("(camera * translation(-3.1f", "(translation(-3.1f"),
    ("size(), GL_UNSIGNED_INT", "size(), GL_UNSIGNED_SHORT"),
    ("glPolygonOffset(3.0f", "glPolygonOffset(-3.0f"),
    ("Divisor(3, 1)", "Divisor(3, 2)"),
    ("nullptr, 4)", "nullptr, 3)"),
    ("GL_PATCH_VERTICES, 4", "GL_PATCH_VERTICES, 3"),
    ("GL_PATCHES", "GL_TRIANGLE_STRIP"),
    ("+= 0.05f", "+= 0.1f"),
    ("rotationAboutX(angle", "rotationAboutY(angle"),
    ("200, 160", "160, 200"),
    (" | GL_DEPTH_BUFFER_BIT", ""),
    ("GL_TEXTURE1", "GL_TEXTURE3"),
    ("TILES, 1.0f", "MARBLE, 1.0f"),
    ("torusBuffers, torusPose", "torusBuffers, cratePose"),
    ("GL_ONE_MINUS_SRC_ALPHA", "GL_ONE"),
    ("PLAIN, 0.5f", "PLAIN, 0.8f"),
    ("projection * modelView", "modelView * projection"),
    ("(normalMatrix * vec4(normal, 0.0)).xyz", "normal"),
    ("* 0.5 + 0.5", "* 0.5"),
    ("tileAt = coordinates", "tileAt = coordinates.yx"),
    ("location = 3", "location = 4"),
    ("binding = 1", "binding = 3"),
    ("light - viewPosition", "viewPosition - light"),
    ("normalize(viewNormal)", "viewNormal"),
    ("diffuse * lit", "diffuse"),
    (", opacity)", ", 1.0)"),
    (" + offset", " - offset"),
    ("Inner[0] = 12.0", "Inner[0] = 3.0"),
    ("ccw", "cw"),
    ("sin(", "cos("),
    ("in vec3 paint", "in vec3 painted"),
];

/// A folder that holds `plain` and `other`, both built.
pub fn both_styles() -> Sandbox {
    let sandbox = Sandbox::new();
    for folder in ["torus", "scene", "scene/plain", "scene/other"] {
        for file in fs::read_dir(project("tests/programs/cpp").join(folder)).unwrap().map(Result::unwrap) {
            if file.path().is_file() {
                sandbox.write(&format!("{folder}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
            }
        }
    }
    sandbox.write("scene/envmap.h", sandbox.expect(0, "header").0);
    sandbox.write("scene/prelude.h", PRELUDE);
    sandbox.compile("-c scene/prelude.h");
    sandbox.compile("-include scene/prelude.h -c scene/helpers.cpp -o scene/shapes.o");
    sandbox.compile("-include scene/prelude.h -c torus/helpers.cpp -o scene/matrices.o");
    build(&sandbox, "plain");
    build(&sandbox, "other");
    sandbox
}

fn build(sandbox: &Sandbox, folder: &str) {
    sandbox.compile_in(&format!("scene/{folder}"), BUILD);
}

/// A copy of `style`, with another text for one file. Gives the program's path.
fn edited_copy(sandbox: &Sandbox, style: &str, folder: &str, (edited, text): (&str, &str)) -> String {
    for file in fs::read_dir(sandbox.path(&format!("scene/{style}"))).unwrap().map(Result::unwrap) {
        let copy = sandbox.path(&format!("scene/{folder}")).join(file.file_name());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file.path(), copy).unwrap();
    }
    sandbox.write(&format!("scene/{folder}/{edited}"), text);
    if edited == "main.cpp" {
        build(sandbox, folder);
    }
    format!("scene/{folder}/program")
}

/// `path` is a style and a file. Each edit replaces its first text with its second.
fn copy_with(sandbox: &Sandbox, path: &str, edits: &[(&str, &str)]) -> String {
    let ((style, file), mut text) =
        (path.split_once('/').unwrap(), fs::read_to_string(sandbox.path(&format!("scene/{path}"))).unwrap());
    for (from, to) in edits {
        assert!(text.contains(from), "{from}");
        text = text.replacen(from, to, 1);
    }
    edited_copy(sandbox, style, "copy", (file, &text))
}

#[test]
fn nearly_every_edit_that_shows_gets_exactly_one_error_at_the_edit() {
    let desktop = Desktop::new();
    let sandbox = both_styles().with("DISPLAY", &desktop.name);
    // The reference is recorded once, and not for each edit. The header ends it after four frames.
    let mut record = sandbox.tool("apitrace");
    record.args(["trace", "--output", "other.trace", "./program"]).current_dir(sandbox.path("scene/other"));
    record.env("ENVMAP_CHANNEL", "/dev/null").env("ENVMAP_LAST_FRAME", "4").output().unwrap();
    let compare = |program: &str| format!("--run {program} --against scene/other/other.trace --frames 1-3");
    let unedited = sandbox.diff("equivalent", &compare("scene/plain/program")).json;
    assert_eq!(unedited["findings"].as_array().unwrap().len(), 0, "{unedited:#}");

    let folder = project("tests/programs/cpp/scene/plain");
    let mut files: Vec<String> =
        fs::read_dir(&folder).unwrap().map(|file| file.unwrap().file_name().display().to_string()).collect();
    files.sort();
    let mutants: Vec<Mutant> = files.iter().flat_map(|file| mutants_of(&folder, file, &SLIPS)).collect();
    let judge = |(index, mutant): (usize, &Mutant)| {
        let program = edited_copy(&sandbox, "plain", &index.to_string(), (&mutant.file, &mutant.text));
        mutant.result_of(&sandbox, &compare(&program))
    };
    let results: Vec<_> = mutants.par_iter().enumerate().map(judge).collect();
    Score::of(&mutants, &results, &unedited).assert_at_least(95);
}

#[test]
fn a_mistake_that_another_value_could_also_fix_is_blamed_where_it_is() {
    let desktop = Desktop::new();
    let sandbox = both_styles().with("DISPLAY", &desktop.name);
    let initialised = [("out vec3", "uniform float relief = 0.7;\nout vec3"), ("0.2 * normal", "relief * normal")];
    for (path, edits, against, expected) in [
        (
            "plain/post.vert",
            &[("location = 3", "location = 4")][..],
            "plain",
            ["--> scene/copy/post.vert:4", "location = 3"],
        ),
        ("plain/lit.frag", &[("binding = 1", "binding = 3")], "plain", ["--> scene/copy/lit.frag:3", "binding = 1"]),
        (
            "plain/lit.vert",
            &[("tileAt = coordinates;", "")],
            "plain",
            ["--> scene/copy/lit.vert:18", "tileAt = coordinates;"],
        ),
        ("plain/post.vert", &initialised, "other", ["--> scene/copy/post.vert:7", "relief = 0.2"]),
        (
            "other/fence.vert",
            &[("uView * uModel", "uModel * uView")],
            "plain",
            ["--> scene/copy/fence.vert:22", "uView * uModel"],
        ),
        ("other/main.cpp", &[("t + 0.4f", "t - 0.4f")], "plain", ["`uModel` rotates by", "main.cpp:174"]),
        ("other/main.cpp", &[("AboutY(0.7f)", "AboutY(0.2f)")], "plain", ["`uSunViewProj`", "main.cpp:38"]),
        ("other/main.cpp", &[("nullptr, 4)", "nullptr, 2)")], "plain", ["instance count of 2", "main.cpp:132"]),
    ] {
        let program = copy_with(&sandbox, path, edits);
        let report =
            sandbox.diff("different", &format!("--run {program} --against scene/{against}/program --frames 1-3"));
        assert_eq!(report.causes.len(), 1, "{:#?}", report.causes);
        assert_mentions(&report.causes[0], &expected);
    }
}

#[test]
fn wrong_texels_and_a_missing_parameter_are_two_mistakes_at_one_upload() {
    let sandbox = both_styles();
    let filter = "glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);";
    let program = copy_with(&sandbox, "plain/main.cpp", &[("0, GL_RGB, GL_UN", "0, GL_BGR, GL_UN"), (filter, "")]);
    let report = sandbox.diff("different", &format!("--run {program} --against scene/plain/program --frames 1-3"));
    assert_eq!(report.ids(), ["texture-parameter", "texture-images"]);
}

#[test]
fn a_shadow_pass_with_no_framebuffer_is_not_blamed_on_its_viewport_or_shaders() {
    let sandbox = both_styles();
    let program = copy_with(&sandbox, "plain/main.cpp", &[("    prepareTextures();", "")]);
    let report = sandbox.diff("different", &format!("--run {program} --against scene/other/program --frames 1-3"));
    assert_eq!(report.ids(), ["texture-unbound"], "{:#?}", report.causes);
}

#[test]
fn drawing_into_the_front_buffer_is_a_difference_on_either_side() {
    let desktop = Desktop::new();
    let sandbox = both_styles().with("DISPLAY", &desktop.name);
    let front = copy_with(
        &sandbox,
        "plain/main.cpp",
        &[("glViewport(0, 0, 200", "glDrawBuffer(GL_FRONT); glViewport(0, 0, 200")],
    );
    for (program, against, fix) in
        [(&*front, "scene/plain/program", "use `GL_BACK`"), ("scene/plain/program", &front, "in the reference")]
    {
        let report = sandbox.diff("different", &format!("--run {program} --against {against} --frames 1-3"));
        assert_eq!(report.ids(), ["draw-buffer"]);
        assert_mentions(&report.causes[0], &[fix]);
    }
}

/// Windows has no pbuffer, and replays in a hidden window.
#[test]
fn a_hidden_window_gives_the_same_verdict_and_cause() {
    let desktop = Desktop::new();
    let sandbox = both_styles().with("DISPLAY", &desktop.name).with("__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent");
    let arguments = "--run scene/plain/program --against scene/other/program --frames 1-3";
    sandbox.diff("equivalent", arguments);
    let text = fs::read_to_string(sandbox.path("scene/plain/main.cpp")).unwrap();
    sandbox.write("scene/plain/main.cpp", text.replace("glPolygonOffset(3.0f", "glPolygonOffset(-3.0f"));
    build(&sandbox, "plain");
    let findings = &sandbox.diff("different", arguments).json["findings"];
    assert_eq!((findings.as_array().unwrap().len(), &findings[0]["location"]["line"]), (1, &96.into()), "{findings:#}");
}

#[test]
fn a_call_in_a_helper_shows_its_caller() {
    let sandbox = both_styles();
    let text = fs::read_to_string(sandbox.path("scene/plain/main.cpp")).unwrap();
    sandbox.write("scene/plain/main.cpp", text.replace("PLAIN, 0.5f", "PLAIN, 0.8f"));
    sandbox.compile_in("scene/plain", "-g main.cpp ../helpers.cpp ../../torus/helpers.cpp -o program");
    let report = sandbox.diff("different", "--run scene/plain/program --against scene/other/program --frames 1-3");
    assert_mentions(&report.causes.concat(), &["`opacity` is 0.8", "main.cpp:114", "165 |", "called from here"]);
}
