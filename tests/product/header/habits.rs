//! Ordinary programs that are hard to run: `habits.cpp`, which takes its habits from its file name.

use std::process::Stdio;

use serde_json::Value;

use super::without_apitrace;
use crate::desktop::{Running, wait_for};
use crate::support::*;

const HEADER: &str = "-include envmap.h";

fn add(sandbox: &Sandbox, options: &str, names: &[&str]) {
    sandbox.compile(&format!("-g -Wall -Wextra -Werror -pthread {options} habits.cpp -o {}", names[0]));
    for name in &names[1..] {
        std::fs::hard_link(sandbox.path(names[0]), sandbox.place(name)).unwrap();
    }
}

fn built(options: &str, names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("envmap.h", sandbox.expect(0, "header").0);
    std::fs::copy(project("tests/programs/cpp/habits.cpp"), sandbox.path("habits.cpp")).unwrap();
    add(&sandbox, options, names);
    sandbox
}

/// Runs the test with apitrace, and then without.
fn both_ways(sandbox: Sandbox, test: impl Fn(&Sandbox)) {
    test(&sandbox);
    test(&without_apitrace(sandbox));
}

#[test]
fn with_the_header_limiters_waits_and_threads_change_no_frame() {
    let sandbox = built(HEADER, &["moves", "moves+sleeps+thread", "moves+waits+blank-swap", "polls"]);
    assert_eq!(sandbox.check("passed", "--run polls --frames 1-20").ids_of("warning"), [""; 0]);
    assert!(!sandbox.check("passed", "--run moves+sleeps+thread --frames 1-3").notes.contains("terminate"));
    both_ways(sandbox, |sandbox| {
        for name in ["moves+sleeps+thread", "moves+waits+blank-swap"] {
            sandbox.diff("identical", &format!("--run {name} --against moves --frames 1-40"));
        }
    });
}

#[test]
fn the_header_may_come_after_the_code_that_draws() {
    let sandbox = built(HEADER, &["moves", "appears"]);
    add(&sandbox, "-DINCLUDE_LAST", &["last+moves", "last+appears"]);
    both_ways(sandbox, |sandbox| {
        for name in ["moves", "appears"] {
            sandbox.diff("identical", &format!("--run last+{name} --against {name} --frames 1-40"));
        }
    });
}

#[test]
fn frames_with_no_draw_count_if_there_are_many() {
    both_ways(built(HEADER, &["still", "starts-empty"]), |sandbox| {
        let report = sandbox.diff("different", "--run starts-empty --against still --frames 18-19");
        assert_eq!(super::differing_frames(&report), [18]);
    });
}

#[test]
fn with_the_header_the_verdict_is_on_the_programs_own_window() {
    built(HEADER, &["still", "shy"]).diff("different", "--run shy --against still --frames 1-2");
}

#[test]
fn the_header_works_in_c_and_does_no_harm_in_a_loaders_file() {
    let sandbox = Sandbox::new();
    sandbox.write("envmap.h", sandbox.expect(0, "header").0);
    sandbox.write("glew.c", "#include <GL/glew.h>\nvoid load(PFNGLUSEPROGRAMPROC found) { glUseProgram = found; }\n");
    sandbox.write("plain.c", "#include <GLFW/glfw3.h>\nint index, time, pause;\nvoid wipe(void) { glClear(0); }\n");
    sandbox.write(
        "main.c",
        "#include <GL/glew.h>\n#include <GLFW/glfw3.h>\nint main(void) {\n\
         GLFWwindow* window = (glfwInit(), glfwCreateWindow(50, 50, \"c\", 0, 0));\n\
         for (glfwMakeContextCurrent(window), glewInit();; glfwSwapBuffers(window))\n\
         glEnable(GL_DEPTH);\n}\n",
    );
    let arguments =
        format!("-std=c99 -pedantic -Wall -Wextra -Werror {HEADER} glew.c plain.c main.c -o c -lGLEW -lglfw -lGL");
    assert!(sandbox.tool("gcc").args(arguments.split(' ')).status().unwrap().success());
    let said = sandbox.command("check --run c --frames 1-2").output().unwrap().stdout;
    assert_mentions(&String::from_utf8_lossy(&said), &["--> main.c:6"]);
}

#[test]
fn a_program_that_waits_for_events_is_judged_on_the_frames_that_it_drew() {
    let sandbox = built("", &["waits", "hangs"]);
    let report = sandbox.check("passed", "--run waits");
    assert_eq!(report.ids_of("warning"), [""; 0]);
    assert_mentions(&report.notes, &["then waits for an event"]);
    sandbox.diff("identical", "--run waits --against waits");
    assert_eq!(sandbox.check("failed", "--run hangs").ids(), ["stopped"]);

    add(&sandbox, HEADER, &["rests", "still"]);
    both_ways(sandbox, |sandbox| {
        sandbox.diff("identical", "--run rests --against rests");
        sandbox.fails("diff --run rests --against still", &["draws 1 frame, and then waits", "--frames 1-1"]);
    });
}

#[test]
fn without_the_header_nothing_passes_that_the_clock_would_change_later() {
    let sandbox = built("", &["still", "blinks", "counts+unused-time", "counts"]);
    sandbox.fails("diff --run still --against blinks --frames 1-9", &["something else each time", "envmap header"]);
    sandbox.fails("diff --run blinks --against still --frames 1-9", &["changes with the clock", "envmap header"]);
    sandbox.diff("identical", "--run counts+unused-time --against counts --frames 1-9");
}

#[test]
fn a_viewport_that_may_be_a_resize_needs_the_header() {
    let sandbox = built("", &["still", "late-viewport"]);
    for pair in ["late-viewport --against still", "still --against late-viewport"] {
        sandbox.fails(&format!("diff --run {pair} --frames 1-4"), &["changes to 60x50 in frame 2", "envmap header"]);
    }
    add(&sandbox, HEADER, &["a", "b+late-viewport"]);
    assert_eq!(sandbox.diff("different", "--run b+late-viewport --against a --frames 1-4").ids(), ["viewport"]);
}

#[test]
fn a_viewport_that_shrinks_is_not_passed_as_the_books_picture_in_a_smaller_window() {
    let sandbox = crate::mutants::original();
    let (text, swap) = (std::fs::read_to_string(sandbox.path("main.cpp")).unwrap(), "glfwSwapBuffers(window);");
    sandbox.write("main.cpp", text.replace(swap, &format!("{swap} glViewport(0, 0, 100, 80);")));
    sandbox.compile("main.cpp helpers.cpp -o program");
    sandbox.fails("diff --run program --frames 1-3", &["changes to 100x80 in frame 2", "envmap header"]);
}

#[test]
fn the_windows_own_depth_and_stencil_buffers_count() {
    let sandbox = built("", &["two", "two+no-depth", "stencil"]);
    assert_eq!(sandbox.diff("different", "--run two+no-depth --against two --frames 1-2").ids(), ["depth"]);
    let report = sandbox.diff("identical", "--run stencil --against stencil --frames 1-2");
    assert_mentions(&report.notes, &["Both pictures are blank"]);
}

#[test]
fn a_program_whose_calls_apitrace_misses_gets_no_verdict() {
    let sandbox = built("", &["unseen"]);
    for command in ["check", "diff"] {
        sandbox.fails(&format!("{command} --run unseen --frames 1-3"), &["nothing was recorded"]);
    }
}

#[test]
fn a_recording_stops_at_its_size_limit_and_is_still_checked() {
    let sandbox = built(HEADER, &["reloads"]);
    let said = sandbox.command("check --run reloads").output().unwrap();
    assert_ne!(said.status.code(), Some(2));
    assert_mentions(&String::from_utf8_lossy(&said.stdout), &["at its size limit of 300 MB"]);
}

#[test]
fn a_crash_is_named_with_no_apitrace_too() {
    let sandbox = without_apitrace(built(HEADER, &["still", "crashes", "asserts"]));
    sandbox.fails("diff --run crashes --against still", &["crashed with signal 11 (segmentation fault) after 1 frame"]);
    sandbox.fails("diff --run asserts --against still", &["crashed with signal 6", "Assertion"]);
}

/// The one draw takes hours, so the wait for envmap's end would fail if the signal had to wait for it.
#[test]
fn a_slow_replay_shows_progress_and_a_signal_ends_it_with_nothing_left() {
    let sandbox = built(HEADER, &["slow-draw"]);
    let scratch = sandbox.path("scratch");
    std::fs::create_dir(&scratch).unwrap();
    let mut command = sandbox.command("check --run slow-draw --frames 1");
    command.env("TMPDIR", &scratch).env("LP_NUM_THREADS", "1");
    command.stdout(Stdio::null()).stderr(std::fs::File::create(sandbox.path("log")).unwrap());
    let mut running = Running(command.spawn().unwrap());
    let log = || std::fs::read_to_string(sandbox.path("log")).unwrap();
    wait_for("progress", || log().contains("replaying frame 1 of 1").then_some(()));
    rustix::process::kill_process(rustix::process::Pid::from_child(&running.0), rustix::process::Signal::TERM).unwrap();
    assert_eq!(wait_for("its end", || running.0.try_wait().unwrap()).code(), None);
    assert_eq!(std::fs::read_dir(scratch).unwrap().count(), 0);
}

#[test]
fn a_class_of_folders_is_sorted_by_what_is_wrong() {
    let programs = ["a/build/still", "b/x64/Debug/moves", "c/no-array", "d/crashes", "f/one", "f/another"];
    let programs = programs.map(|path| format!("class/{path}"));
    let sandbox = built(HEADER, &[&["solution"], &programs.each_ref().map(String::as_str)[..]].concat());
    sandbox.write("class/e/main.cpp", "It does not compile.");
    sandbox.fails("check --run class/e", &["class/e is not built"]);

    let run = "diff --run class/a class/b class/c class/d class/e class/f --against class/a --frames 1-2";
    let json: Value = serde_json::from_str(&sandbox.expect(2, &format!("{run} --json")).0).unwrap();
    let row = |it: &Value| ["reference", "group", "verdict"].map(|key| it[key].as_str().unwrap()).join(", ");
    let expected = [
        "class/c, has a mistake, different",
        "class/d, has a mistake, error",
        "class/b, differs, different",
        "class/a, the same, identical",
        "class/e, not built, error",
        "class/f, no verdict, error",
    ];
    assert_eq!(json["programs"].as_array().unwrap().iter().map(row).collect::<Vec<_>>(), expected);

    let said = sandbox.expect(2, &format!("{run} --report class.html")).0;
    assert_mentions(&said, &["2 programs: class/f/another, class/f/one"]);
    for text in [said, std::fs::read_to_string(sandbox.path("class.html")).unwrap().replace("&#x2F;", "/")] {
        let order = ["has a mistake (2)", "class/c", "differs (1)", "class/b", "the same (1)", "not built (1)"];
        assert!(order.map(|part| text.find(part).expect(part)).is_sorted());
    }
}
