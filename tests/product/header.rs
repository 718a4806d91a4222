//! `envmap.h` in a small C++ program of our own, and verdicts on programs that are nothing like the torus.

mod habits;

use crate::support::*;

/// Holds `triangle.cpp` built under each name, with those options. `HEADER` includes the header.
fn built(programs: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("envmap.h", sandbox.expect(0, "header").0);
    std::fs::copy(project("tests/programs/cpp/triangle.cpp"), sandbox.path("triangle.cpp")).unwrap();
    for (name, options) in programs {
        let options = options.replace("HEADER", "-include envmap.h");
        sandbox.compile(&format!("-std=c++11 -Wall -Wextra -Werror {options} triangle.cpp -o {name}"));
    }
    sandbox
}

/// As on a Mac.
fn without_apitrace(sandbox: Sandbox) -> Sandbox {
    sandbox.link(which::which("Xvfb").unwrap(), "bin/Xvfb");
    let bin = sandbox.path("bin");
    sandbox.with("PATH", bin.to_str().unwrap())
}

fn differing_frames(report: &Report) -> Vec<u64> {
    let frames = report.json["frames"].as_array().unwrap().iter();
    frames.filter(|frame| frame["verdict"] != "identical").map(|frame| frame["frame"].as_u64().unwrap()).collect()
}

#[test]
fn with_the_header_a_program_that_the_clock_drives_compares_exactly() {
    let programs = [("a", "HEADER"), ("b", "HEADER -O2 -DWRONG_FRAME=9999"), ("late", "HEADER -DWRONG_FRAME=500")];
    let sandbox = built(&programs);
    for sandbox in [&sandbox, &without_apitrace(built(&programs))] {
        let report = sandbox.diff("identical", "--run b --against a");
        assert_eq!(report.json["frames"].as_array().unwrap().len(), 629);
        assert_eq!(differing_frames(&sandbox.diff("different", "--run late --against a")), [500]);
    }
    assert_mentions(&sandbox.diff("identical", "--run a --against a --frames 1").notes, &["no end of line"]);
}

#[test]
fn the_clock_is_the_frames_number_over_60() {
    let sandbox = without_apitrace(built(&[("a", "HEADER"), ("early", "HEADER -DWRONG_FRAME=30 -DSPEED=0.5")]));
    // Half of (30 / 60 + 0.5) is 30 / 60.
    sandbox.diff("identical", "--run early --against a --frames 30");
    sandbox.diff("different", "--run early --against a --frames 31");
}

#[test]
fn a_program_that_never_draws_the_same_twice_is_not_called_different_from_itself() {
    let sandbox = built(&[("plain", ""), ("a", "HEADER"), ("random", "HEADER -DRANDOM")]);
    for pair in ["plain --against plain", "plain --against a", "a --against plain", "random --against random"] {
        sandbox.fails(&format!("diff --run {pair}"), &["envmap header", "fixed seed"]);
    }
    let sandbox = without_apitrace(sandbox);
    sandbox.fails("diff --run random --against random", &["fixed seed"]);
    sandbox.fails("diff --run plain", &["does not include envmap.h", "sudo apt install apitrace"]);
}

#[test]
fn bytes_that_change_from_run_to_run_and_are_never_drawn_do_not_stop_a_comparison() {
    let sandbox = built(&[("a", "HEADER -DUNREAD_BYTES"), ("fast", "HEADER -DUNREAD_BYTES -DSPEED=2.0")]);
    sandbox.diff("identical", "--run a --against a --frames 1-5");
    sandbox.diff("different", "--run fast --against a --frames 1-5");
}

#[test]
fn a_header_that_is_missing_from_the_file_that_swaps_does_no_harm() {
    let sandbox = built(&[]);
    sandbox.write("other.cpp", "#include \"envmap.h\"\n");
    sandbox.compile("triangle.cpp other.cpp -o partly");
    assert_mentions(&sandbox.check("passed", "--run partly").notes, &["envmap.h was not used"]);
}

#[test]
fn a_loop_that_waits_for_the_clock_ends() {
    built(&[("a", "HEADER -DFRAME_LIMITER")]).diff("identical", "--run a --against a --frames 1-30");
}

#[test]
fn the_header_does_nothing_unless_envmap_runs_the_program() {
    let (sandbox, desktop) = (built(&[("a", "HEADER")]), crate::desktop::Desktop::new());
    let output = sandbox.tool("timeout").args(["2", "./a"]).env("DISPLAY", &desktop.name).output().unwrap();
    assert_eq!(output.status.code(), Some(124));
    assert!(!String::from_utf8_lossy(&output.stdout).contains("envmap"));
}

#[test]
fn point_sizes_and_samples_are_compared() {
    let sandbox = built(&[
        ("large", "HEADER -DPOINTS=9"),
        ("small", "HEADER -DPOINTS=1"),
        ("a", "HEADER"),
        ("smooth", "HEADER -DSAMPLES=4"),
        ("still", "HEADER -DSAMPLES=4 -DSPEED=0"),
        ("replayed", "-DSAMPLES=4 -DSPEED=0"),
    ]);
    sandbox.diff("different", "--run small --against large");
    assert_eq!(sandbox.diff("different", "--run smooth --against a").ids(), ["samples"]);
    sandbox.diff("identical", "--run still --against replayed --frames 1-3");
}

#[test]
fn what_is_drawn_into_the_front_buffer_is_compared() {
    let programs = [("a", "HEADER"), ("front", "HEADER -DFRONT"), ("fast", "HEADER -DFRONT -DSPEED=2")];
    for sandbox in [built(&programs), without_apitrace(built(&programs))] {
        sandbox.diff("identical", "--run front --against front --frames 1-3");
        sandbox.diff("different", "--run fast --against front --frames 1-3");
    }
    assert_eq!(built(&programs).diff("different", "--run front --against a --frames 1-3").ids(), ["draw-buffer"]);
}

#[test]
fn a_program_is_judged_in_the_profile_that_it_got() {
    let sandbox = built(&[("a", "HEADER"), ("bare", "HEADER -DNO_VERTEX_ARRAY")]);
    sandbox.write_script("windows", "MESA_GL_VERSION_OVERRIDE=4.5COMPAT exec ./bare");
    sandbox.diff("identical", "--run windows --against a --frames 1-5");
    assert_eq!(sandbox.diff("different", "--run bare --against a --frames 1-5").ids(), ["vertex-array"]);
}

#[test]
fn a_scene_that_is_nothing_like_the_books_is_told_so() {
    let report = built(&[("a", "HEADER")]).diff("different", "--run a --frames 1-3");
    assert_eq!(report.ids(), ["other-scene"]);
    assert_mentions(&report.causes[0], &["envmap check", "--against"]);
}
