//! Edits `tests/programs/cpp/torus` mechanically, one line at a time, and keeps all that `diff` says of each edit in
//! `tests/data/mutants.txt`. After a change of wording, run with `ENVMAP_UPDATE_SNAPSHOT=1`, and read the difference.

use std::fs;

use rayon::prelude::*;
use serde_json::Value;

use crate::desktop::Desktop;
use crate::mutation::{Mutant, PRELUDE, Score, mutants_of, text_of};
use crate::support::*;

const EDITED: [&str; 5] = ["main.cpp", "sky.vert", "sky.frag", "ring.vert", "ring.frag"];

/// Each is made wherever a line has its first text. Every line is also deleted.
const SLIPS: [(&str, &str); 44] = [
    ("GL_CCW", "GL_CW"),
    ("GL_TRIANGLES", "GL_TRIANGLE_STRIP"),
    ("GL_TRIANGLES, 0", "GL_TRIANGLES, 3"),
    ("GL_FALSE", "GL_TRUE"),
    ("GL_UNSIGNED_INT", "GL_UNSIGNED_SHORT"),
    ("GL_FLOAT", "GL_INT"),
    ("GL_LESS", "GL_GREATER"),
    ("GL_TEXTURE0", "GL_TEXTURE1"),
    ("GL_TEXTURE_CUBE_MAP,", "GL_TEXTURE_2D,"),
    ("(GL_ARRAY_BUFFER", "(GL_ELEMENT_ARRAY_BUFFER"),
    ("(GL_ELEMENT_ARRAY_BUFFER", "(GL_ARRAY_BUFFER"),
    ("glEnable(", "glDisable("),
    ("glDisable(", "glEnable("),
    ("buffers[0]", "buffers[1]"),
    ("buffers[1]", "buffers[2]"),
    ("buffers[2]", "buffers[3]"),
    (" * sizeof(float)", ""),
    (" * sizeof(int)", ""),
    ("ring.normals.data", "ring.positions.data"),
    (", 3, ", ", 2, "),
    ("GL_FALSE, 0,", "GL_FALSE, 3,"),
    ("0, nullptr", "0, (void*)12"),
    (", 1, GL", ", 2, GL"),
    ("Array(1)", "Array(2)"),
    ("13824", "4608"),
    ("1.0472f", "60.0f"),
    ("1.25f", "1.0f"),
    ("-5.0f", "5.0f"),
    ("0.4f", "0.3f"),
    ("0.01f", "0.1f"),
    ("\");", "s\");"),
    ("(skyProgram", "(ringProgram"),
    ("(ringProgram", "(skyProgram"),
    ("(lensAt", "(poseAt"),
    ("pose.cells", "camera.cells"),
    ("normalMatrix.cells", "pose.cells"),
    ("camera * rotationAboutX(angle)", "rotationAboutX(angle) * camera"),
    (", 1.0)", ", 0.0)"),
    ("-reflect", "reflect"),
    ("(-view", "(view"),
    (".xyz", ".zyx"),
    ("projection * m", "m"),
    ("(normalMatrix * vec4(normal, 1.0)).xyz", "normal"),
    ("mat4(mat3(view))", "view"),
];

/// The program's folder, with its sky, and with what every build shares already compiled.
pub fn original() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in fs::read_dir(project("tests/programs/cpp/torus")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), sandbox.path(file.file_name().to_str().unwrap())).unwrap();
    }
    for name in envmap::assets::sky::FACE_NAMES {
        let face = image::imageops::thumbnail(&open(sandbox.path(&format!("data/skies/probe/{name}.jpg"))), 64, 64);
        sandbox.write(&format!("faces/{name}.ppm"), [b"P6 64 64 255\n", &face.as_raw()[..]].concat());
    }
    sandbox.write("envmap.h", sandbox.expect(0, "header").0);
    sandbox.write("prelude.h", PRELUDE);
    sandbox.compile("-c prelude.h");
    sandbox.compile("-include prelude.h -c helpers.cpp");
    sandbox.compile("-include prelude.h main.cpp helpers.o -o program");
    sandbox
}

fn judged(mutant: &Mutant, original: &Sandbox, display: &str) -> Result<Value, String> {
    let sandbox = Sandbox::new().with("DISPLAY", display);
    let shared = ["envmap.h", "prelude.h", "prelude.h.gch", "helpers.h", "helpers.cpp", "helpers.o", "faces"];
    for file in EDITED.iter().chain(&shared).filter(|file| **file != mutant.file.as_str()) {
        sandbox.link(original.path(file), file);
    }
    sandbox.write(&mutant.file, &mutant.text);
    match mutant.file.as_str() {
        "main.cpp" => sandbox.compile("-include prelude.h main.cpp helpers.o -o program"),
        _ => sandbox.link(original.path("program"), "program"),
    }
    mutant.result_of(&sandbox, "--run program --frames 1-3")
}

/// With no thread of its own, Mesa reads no indices unless it draws.
#[test]
fn a_crash_that_only_a_real_draw_shows_is_not_blamed_on_the_replay() {
    let sandbox = original().with("GALLIUM_THREAD", "0");
    let text = fs::read_to_string(sandbox.path("main.cpp")).unwrap();
    sandbox.write("main.cpp", text.replace("glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[3]);", ""));
    sandbox.compile("-include prelude.h main.cpp helpers.o -o program");
    sandbox.fails("diff --run program", &["crashed with signal 11", "error[index-buffer]", "main.cpp:31"]);
}

#[test]
fn nearly_every_edit_that_shows_gets_exactly_one_error_with_its_line() {
    let (original, desktop) = (original(), Desktop::new());
    let unedited = original.diff("equivalent", "--run program --frames 1-3").json;
    assert_eq!(unedited["findings"].as_array().unwrap().len(), 0, "{unedited:#}");
    let mutants: Vec<Mutant> =
        EDITED.into_iter().flat_map(|file| mutants_of(&project("tests/programs/cpp/torus"), file, &SLIPS)).collect();
    let results: Vec<_> = mutants.par_iter().map(|mutant| judged(mutant, &original, &desktop.name)).collect();

    let score = Score::of(&mutants, &results, &unedited);
    let (edits, shown, exact) = (mutants.len(), score.shown, score.shown - score.misses.len());
    let mut snapshot =
        format!("{edits} edits, of which {shown} show. {exact} of those get exactly one error, at the edit.\n\n");
    for (mutant, result) in mutants.iter().zip(&results) {
        let text = text_of(result, &unedited).unwrap_or("The picture is the same.".into());
        snapshot += &format!("### {}\n{text}\n\n", mutant.title);
    }
    let path = project("tests/data/mutants.txt");
    if std::env::var_os("ENVMAP_UPDATE_SNAPSHOT").is_some() {
        fs::write(&path, &snapshot).unwrap();
    }
    score.assert_at_least(96);
    // Another driver words its errors in another way.
    let expected = fs::read_to_string(path).unwrap();
    if original.is_on_the_golden_renderer() {
        for (found, expected) in snapshot.split("### ").zip(expected.split("### ")) {
            assert!(found == expected, "found:\n{found}\nexpected:\n{expected}");
        }
    }
}

#[test]
fn a_recorded_draw_that_would_crash_the_driver_does_not_end_envmap() {
    let desktop = Desktop::new();
    let sandbox = original().with("DISPLAY", &desktop.name);
    let text = fs::read_to_string(sandbox.path("main.cpp")).unwrap();
    sandbox.write("main.cpp", text.replace("GL_UNSIGNED_INT, nullptr", "GL_UNSIGNED_INT, (void*)2000000000"));
    sandbox.compile("main.cpp helpers.cpp -o program");
    let mut record = sandbox.tool("timeout");
    record.args(["2", "apitrace", "trace", "-o", "bad.trace", "./program"]).env("GALLIUM_NOOP", "1").output().unwrap();
    let report = sandbox.diff("different", "bad.trace --frames 1-3");
    assert_eq!(report.ids(), ["index-buffer"]);
    assert_mentions(&report.causes[0], &["offset of the first index"]);
}
