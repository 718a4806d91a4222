//! `envmap check`, and the lines that it and `diff` point at.

mod classics;

use std::fs;

use serde_json::{Value, json};

use crate::diff_programs::reader;
use crate::mutants::original;
use crate::support::*;

const RUN: &str = "--run program --frames 1-3";

/// Replaces the first `from` in a file, and gives its line.
fn edit(sandbox: &Sandbox, file: &str, from: &str, to: &str) -> usize {
    let text = fs::read_to_string(sandbox.path(file)).unwrap();
    sandbox.write(file, text.replacen(from, to, 1));
    text[..text.find(from).unwrap()].matches('\n').count() + 1
}

/// The ids of the reader's findings, but for the refused call that it shares with the book's Program 9.2.
fn mistakes(style: &str) -> Vec<String> {
    let report =
        reader(style).check("failed", if style == "late-crash" { "--run reader" } else { "--run reader --frames 1-3" });
    let is_its_own = |finding: &&Value| finding["call"] != "glDisable(GL_LEQUAL)";
    let findings = report.json["findings"].as_array().unwrap().iter().filter(is_its_own);
    findings.map(|finding| finding["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn right_programs_in_many_styles_have_no_finding() {
    assert_eq!(original().check("passed", "--run program").json["findings"], json!([]));
    for style in [
        "block,sampler,strips",
        "framebuffer,world-space,far-sky",
        "rays,from-above,thin,clock,pattern",
        "turns-vertices",
    ] {
        assert_eq!(mistakes(style), [""; 0], "{style}");
    }
}

#[test]
fn each_kind_of_mistake_is_found_with_no_reference() {
    for (mistake, id) in [
        ("misspelt", "uniform-unset"),
        ("block,wrong-binding", "uniform-unset"),
        ("normals-off", "attribute-disabled"),
        ("strips,stride", "attribute-stride"),
        ("short-indices", "index-type"),
        ("face-missing", "texture-missing"),
        ("no-mipmaps", "texture-mipmaps"),
        ("pattern,wrong-unit", "texture-unbound"),
        ("shader-typo", "shader-compile"),
        ("link-error", "shader-link"),
        ("one-program", "wrong-program"),
        ("sky-last", "draw-invisible"),
        ("far-sky,depth-less", "draw-invisible"),
        ("framebuffer,no-blit", "not-shown"),
        ("late-crash", "stopped"),
    ] {
        assert_eq!(mistakes(mistake), [id], "{mistake}");
    }
    reader("crash").fails("check --run reader", &["crashed with signal 6", "reader starts"]);
    reader("").fails("check reader", &["for a program, use --run"]);
}

#[test]
fn a_normal_matrix_is_checked_against_its_model_view() {
    let sandbox = original();
    let line = edit(&sandbox, "main.cpp", "normalMatrix.cells", "pose.cells");
    sandbox.compile("-include envmap.h main.cpp helpers.o -o program");
    let report = sandbox.check("failed", RUN);
    assert_eq!((report.ids(), &report.json["findings"][0]["location"]["line"]), (vec!["matrix-normal"], &json!(line)));
}

#[test]
fn the_line_comes_from_a_backtrace_or_from_the_header_and_else_the_call_is_counted() {
    let sandbox = original();
    let line = edit(&sandbox, "main.cpp", "    glBindBuffer(GL_ARRAY_BUFFER, buffers[2]);\n", "");
    for options in ["-g helpers.cpp", "-O2 -include envmap.h helpers.o"] {
        sandbox.compile(&format!("{options} main.cpp -o program"));
        let report = sandbox.check("failed", RUN);
        assert_eq!(report.json["findings"][0]["location"], json!({ "file": "main.cpp", "line": line }));
        assert_eq!(report.json["findings"][0]["related"][0]["line"], line - 1);
        assert_mentions(
            &report.causes[0],
            &[&format!("--> main.cpp:{line}\n"), "ring.normals.size()", "^^^^^^^^^^^^ buffer 2"],
        );
    }
    sandbox.compile("main.cpp helpers.cpp -o program");
    let report = sandbox.check("failed", RUN);
    assert_mentions(&report.causes[0], &["--> the 3rd `glBufferData`"]);
    assert_eq!(
        (report.notes.matches("envmap header").count(), &report.json["findings"][0]["location"]),
        (1, &json!(null))
    );
}

#[test]
fn a_shaders_error_has_its_file_and_line_however_the_file_was_saved() {
    let sandbox = original();
    let line = edit(&sandbox, "ring.frag", "texture(sky, mirrored)", "texture(sky, mirorred)");
    let text = fs::read_to_string(sandbox.path("ring.frag")).unwrap().replace('\n', "\r\n");
    sandbox.write("ring.frag", [text.as_bytes(), b"// Latin-1: \xe9 <script>\r\n"].concat());
    let report = sandbox.check("failed", &format!("{RUN} --report page.html"));
    assert_eq!(report.json["findings"][0]["location"], json!({ "file": "ring.frag", "line": line }));
    assert_mentions(&fs::read_to_string(sandbox.path("page.html")).unwrap(), &["shader-compile", "mirorred"]);
}

#[test]
fn a_crash_names_the_last_call_and_shows_the_start_of_the_output_too() {
    let sandbox = original();
    edit(
        &sandbox,
        "main.cpp",
        "    drawRing();",
        r#"    for (int i = 0; i < 99; i++) fprintf(stderr, "line %d\n", i); abort();"#,
    );
    sandbox.compile("-include envmap.h main.cpp helpers.o -o program");
    let expected = ["signal 6", "glDrawArrays(GL_TRIANGLES, 0, 36);", "the last GL call", "line 0\n", "line 98"];
    assert_mentions(&sandbox.check("failed", RUN).causes.concat(), &expected);
    sandbox.fails(&format!("diff {RUN}"), &expected);
}
