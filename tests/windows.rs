//! The Windows build, under Wine. `scripts/test-windows` builds it and runs these.

#[allow(dead_code)]
#[path = "common/desktop.rs"]
mod desktop;
#[allow(dead_code)]
#[path = "common/scene.rs"]
mod scene;
#[allow(dead_code)]
#[path = "common/support.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use desktop::Desktop;
use envmap::compare::pixels::Difference;
use envmap::compare::rounding::beyond_rounding;
use scene::Scene;
use support::*;

const PROBE: &str = "--cube-map data/skies/probe";

fn built(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("ENVMAP_WINDOWS_BUILD").expect("run scripts/test-windows")).join(name)
}

struct Wine {
    sandbox: Sandbox,
    desktop: Desktop,
}

impl Wine {
    fn new() -> Self {
        let desktop = Desktop::new();
        let mut sandbox = Sandbox::new()
            .with("DISPLAY", &desktop.name)
            .with("WINEPREFIX", built("wine").to_str().unwrap())
            .with("WINEPATH", &format!("Z:{}", built("stand-in").display()))
            .with("WINEDLLOVERRIDES", "mscoree,mshtml=")
            .with("WINEDEBUG", "-all")
            .with("LC_ALL", "C.UTF-8");
        sandbox.envmap = vec!["wine".into(), built("envmap.exe").into()];
        // Started apart, so that its helpers do not hold a test's pipes open.
        let quiet = |command: &mut Command| {
            command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).status().unwrap()
        };
        std::fs::create_dir_all(built("wine")).unwrap();
        quiet(sandbox.tool("wineserver").arg("--persistent"));
        assert!(quiet(sandbox.tool("wine").args(["cmd", "/c", "exit"])).success());
        Self { sandbox, desktop }
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        for option in ["--kill", "--wait"] {
            let _ = self.sandbox.tool("wineserver").arg(option).status();
        }
    }
}

#[test]
fn it_needs_only_dlls_that_windows_has() {
    let of_windows = "advapi32 bcryptprimitives gdi32 kernel32 msvcrt ntdll opengl32 shell32 user32 userenv ws2_32";
    for exe in ["envmap.exe", "prog9_3.exe"] {
        let headers = Command::new("x86_64-w64-mingw32-objdump").arg("-p").arg(built(exe)).output().unwrap().stdout;
        let headers = String::from_utf8_lossy(&headers).to_lowercase();
        let imports: Vec<&str> =
            headers.lines().filter_map(|line| line.trim().strip_prefix("dll name: ")?.strip_suffix(".dll")).collect();
        let is_its_own =
            |dll: &&str| dll.starts_with("api-ms-win-") || of_windows.split(' ').any(|known| known == *dll);
        assert!(imports.contains(&"kernel32") && imports.iter().all(is_its_own), "{exe}: {imports:?}");
    }
}

#[test]
fn the_golden_frames_match_but_for_the_c_librarys_sine() {
    let Wine { sandbox, .. } = &Wine::new();
    for frame in [1, 100, 157, 400] {
        let golden = open(sandbox.path(&format!("data/golden/probe-640x360/{frame:04}.png")));
        let ours = sandbox.render(&format!("{PROBE} --size 640x360 --frames {frame}"));
        assert_eq!(beyond_rounding(&golden, &ours), None);
        assert!(
            Difference::between(&golden, &ours).pixels <= 20 || !sandbox.is_on_the_golden_renderer(),
            "frame {frame}"
        );
    }
}

#[test]
fn a_picture_larger_than_any_window_is_drawn_in_full() {
    let options = format!("{PROBE} --size 5000x100");
    assert_eq!(beyond_rounding(&Wine::new().sandbox.render(&options), &Sandbox::new().render(&options)), None);
}

#[test]
fn init_render_and_diff_work_in_a_folder_with_spaces_and_other_letters() {
    let Wine { sandbox, .. } = &Wine::new();
    let folder = "Мой проект é";
    sandbox.expect(0, &format!("init '{folder}'"));
    sandbox.expect(0, &format!("render --size 200x150 --frames 100 --out '{folder}\\shot 1.png'"));
    assert_eq!(sandbox.diff("identical", &format!("'{folder}\\shot 1.png'")).json["worst_frame"], 100);
    sandbox.write(&format!("{folder}/glsl/fragShader.glsl"), fragment("", "0, 1, 0").replace('\n', "\r\n"));
    let green = sandbox.render(&format!("--size 200x150 --glsl '{folder}\\glsl' --cube-map '{folder}\\cubeMap'"));
    assert_eq!(centre(&green), [0, 255, 0]);
    sandbox.diff("different", "rendered.png --frames 1 --report 'a report.html'");
}

#[test]
fn the_window_follows_a_save_and_a_click_and_cmd_runs_the_command_that_it_copies() {
    let Wine { sandbox, desktop } = &Wine::new();
    sandbox.write("my set/fragShader.glsl", fragment("uniform vec3 k;", "k"));
    let window = desktop.open(sandbox, &format!("--glsl 'my set' {PROBE} --size 800x600 --pause-at 1 --set k=1,0,0"));
    window.shows_in_centre([255, 0, 0]);
    sandbox.write("my set/fragShader.glsl", fragment("uniform vec3 k;", "k.gbr"));
    window.shows_in_centre([0, 0, 255]);
    window.press("Tab");
    window.shows("the panel", |picture| count(picture, [27; 3]) > 50_000);
    window.click("+1");
    window.is_titled("envmap: torus, paused at frame 2");

    window.press("c");
    window.says(&["--out"]);
    let command = window.terminal().lines().find(|line| line.starts_with("envmap render")).unwrap().to_owned();
    assert_mentions(&command, &["my set\"", "\"k=1,0,0\""]);
    sandbox.link(built("envmap.exe"), "envmap.exe");
    sandbox.write("copied.bat", command);
    assert!(sandbox.tool("wine").args(["cmd", "/c", "copied.bat"]).status().unwrap().success());
    assert_eq!(centre(&open(sandbox.path("envmap-torus-0002.png"))), [0, 0, 255]);
    window.close();
}

#[test]
fn run_closes_the_programs_window_and_leaves_no_process() {
    let Wine { sandbox, .. } = &Wine::new();
    sandbox.expect(0, "init solution/prog9_3");
    std::fs::copy(built("prog9_3.exe"), sandbox.place("solution/x64/Debug/prog9_3.exe")).unwrap();
    sandbox.fails(r"diff --run 'solution\x64\Debug\prog9_3.exe'", &["drew no frame", r"in solution\prog9_3"]);
    assert_eq!(std::fs::read_to_string(sandbox.path("solution/prog9_3/ended.txt")).unwrap(), "exit code: 0");
    let listed = sandbox.tool("wine").args(["winedbg", "--command", "info proc"]).output().unwrap().stdout;
    let running = String::from_utf8_lossy(&listed);
    assert!(
        running.contains("services.exe") && !running.contains("apitrace") && !running.contains("prog9_3"),
        "{running}"
    );
}

/// With no apitrace on the path, and each source built by MinGW with the header forced on it, under its name.
fn wine_with_programs(programs: &[(&str, &str, &str)]) -> Wine {
    let mut wine = Wine::new();
    let sandbox = &mut wine.sandbox;
    sandbox.link(built("stand-in/bcryptprimitives.dll"), "dlls/bcryptprimitives.dll");
    sandbox.variables.push(("WINEPATH", format!("Z:{}", sandbox.path("dlls").display())));
    // Wine starts its debugger on a crash, although the job object forbids that.
    sandbox.variables.push(("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe=".into()));
    sandbox.write("envmap.h", sandbox.expect(0, "header").0);
    sandbox.link("/usr/include/GL/glew.h", "include/GL/glew.h");
    sandbox.link("/usr/include/GLFW", "include/GLFW");
    let builds =
        std::fs::read_dir(built("build")).unwrap().map(|entry| entry.unwrap().path().join("out/lib/libglfw3.a"));
    let glfw = builds.into_iter().find(|library| library.exists()).expect("envmap's build has GLFW");
    for (name, source, option) in programs {
        let mut compile = sandbox.tool("x86_64-w64-mingw32-g++-posix");
        compile.args(["-static", "-Wall", "-Werror", "-DGLEW_NO_GLU", "-Iinclude", "-include", "envmap.h", option]);
        compile.args([source, "glew_for_wine.cpp"].map(|file| project("tests/programs/cpp").join(file)));
        compile.arg(&glfw).args(["-lopengl32", "-lgdi32", "-o"]).arg(sandbox.place(name));
        assert!(compile.status().unwrap().success());
    }
    wine
}

#[test]
fn with_the_header_and_no_apitrace_programs_that_the_clock_drives_get_a_verdict() {
    let Wine { sandbox, .. } = &wine_with_programs(&[
        ("a.exe", "triangle.cpp", "-O0"),
        ("class/b/x64/Debug/b.exe", "triangle.cpp", "-O2"),
        ("class/late/late.exe", "triangle.cpp", "-DWRONG_FRAME=50"),
    ]);
    let report = sandbox.diff("identical", "--run class/b --against a.exe --frames 1-60");
    assert_eq!(report.json["frames"][59]["frame"], 60);
    assert_eq!(sandbox.diff("different", "--run class/late --against a.exe --frames 1-60").json["worst_frame"], 50);
    assert_mentions(&sandbox.expect(0, r"diff --run 'class\*' --against a.exe --frames 1").0, &["the same (2)"]);
}

/// Each source has its own `#define GLEW_STATIC`, without which it would not link.
#[test]
fn threads_limiters_and_waits_do_no_harm_and_a_crash_is_named() {
    let Wine { sandbox, .. } = &wine_with_programs(&[("moves.exe", "habits.cpp", "-O0")]);
    for name in ["moves+thread+sleeps+waits+blank-swap", "crashes", "asserts"] {
        std::fs::copy(sandbox.path("moves.exe"), sandbox.path(&format!("{name}.exe"))).unwrap();
    }
    sandbox.diff("identical", "--run moves+thread+sleeps+waits+blank-swap.exe --against moves.exe --frames 1-30");
    sandbox.fails("diff --run crashes.exe --against crashes.exe --frames 2", &["crashed", "access violation"]);
    sandbox.fails(
        "diff --run asserts.exe --against asserts.exe --frames 2",
        &["crashed", "Assertion failed", "habits.cpp"],
    );
}

/// There is no apitrace for Windows here, so the scene is recorded on Linux.
#[test]
fn inspect_plays_a_recording_follows_a_save_and_probes_it() {
    let (scene, Wine { sandbox, desktop }) = (Scene::new(&[]), &Wine::new());
    let mut record = scene.sandbox.tool("apitrace");
    record.args(["trace", "--output", "scene.trace", "./program"]).current_dir(scene.sandbox.path("scene/plain"));
    assert!(record.env("DISPLAY", &scene.desktop.name).output().unwrap().status.success());
    sandbox.link(scene.sandbox.path("scene/plain"), "my scene");

    let window = desktop.open(sandbox, r"inspect 'my scene\scene.trace' --no-panel --pause-at 9");
    window.shows_exactly(&scene.own_picture(9));
    window.press("Left");
    window.shows_exactly(&scene.own_picture(8));
    scene.edit("lit.frag", "0.3 + 0.7", "0.1 + 0.9");
    window.shows_exactly(&scene.own_picture(8));
    window.click_scene((140, 105));
    window.says(&["pixel 140,105 of frame 8", "blended", "depth asked"]);
    window.close();
    sandbox.check("passed", r"'my scene\scene.trace'");
}
