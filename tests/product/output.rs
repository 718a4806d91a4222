//! What `render` writes, and what it leaves when it is stopped.

use std::fs::{self, File};
use std::io::BufReader;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use image::{AnimationDecoder, DynamicImage, RgbImage};
use rustix::process::{Pid, Signal, kill_process};

use crate::desktop::{Desktop, Running, wait_for};
use crate::support::*;

const PROBE: &str = "--cube-map data/skies/probe";

/// Each frame as a viewer shows it, and for how many milliseconds.
fn play(sandbox: &Sandbox, name: &str) -> Vec<(RgbImage, u32)> {
    let gif = image::codecs::gif::GifDecoder::new(BufReader::new(File::open(sandbox.path(name)).unwrap())).unwrap();
    let frames = gif.into_frames().map(Result::unwrap);
    frames
        .map(|frame| (DynamicImage::from(frame.buffer().clone()).into_rgb8(), frame.delay().numer_denom_ms().0))
        .collect()
}

fn mean_error(a: &RgbImage, b: &RgbImage) -> f64 {
    a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

fn names_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_gif_is_a_looping_turn_at_the_windows_pace_with_a_still_sky() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "render --size 64x48 --out turn.gif");
    let gif = gif::DecodeOptions::new().read_info(File::open(sandbox.path("turn.gif")).unwrap()).unwrap();
    assert_eq!(gif.repeat(), gif::Repeat::Infinite);

    let frames = play(&sandbox, "turn.gif");
    assert_eq!((frames.len(), frames.iter().map(|(_, delay)| delay).sum::<u32>()), (314, 10_470));
    for index in [0, 1, 78, 313] {
        let error = mean_error(&frames[index].0, &sandbox.render(&format!("--size 64x48 --frames {}", 2 * index + 1)));
        assert!(error < 4.0, "frame {index} is off by {error}");
    }
    let top_rows = |(picture, _): &(RgbImage, u32)| picture.as_raw()[..64 * 3 * 8].to_vec();
    assert!(frames.iter().all(|frame| top_rows(frame) == top_rows(&frames[0])));
}

#[test]
fn a_gif_of_few_colours_is_exact_whether_or_not_it_moves() {
    let sandbox = Sandbox::new();
    for scene in ["square --size 50x50", "transforms --size 90x90 --set animate=true --set chain=rotate(90)"] {
        sandbox.expect(0, &format!("render {scene} --frames 1-61:20 --out a.gif"));
        let expected = [1, 21, 41, 61].map(|frame| sandbox.render(&format!("{scene} --frames {frame}")));
        assert!(play(&sandbox, "a.gif").into_iter().map(|(picture, _)| picture).eq(expected), "{scene}");
    }
}

#[test]
fn samples_blend_each_edge_by_how_much_of_the_pixel_is_covered() {
    let sandbox = Sandbox::new();
    let turned = "square --set approach=library --set rotation=17";
    let (plain, smooth) = (format!("{turned} --size 60x60"), format!("{turned} --size 60x60 --samples 4"));
    let large = sandbox.render(&format!("{turned} --size 960x960"));
    let coverage = image::imageops::thumbnail(&large, 60, 60);
    let [plain, smooth] = [plain, smooth].map(|options| mean_error(&sandbox.render(&options), &coverage));
    assert!(smooth < plain / 2.0, "{smooth} against {plain}");

    assert_eq!(differing(&sandbox.render("--size 80x80 --samples 1"), &sandbox.render("--size 80x80")), 0);
    assert_mentions(&sandbox.expect(0, "render square --samples 63 --out a.png").1, &["cannot take 63", "so it takes"]);
    sandbox.render_fails("--samples 0", &["--samples", "1..=64"]);
}

#[test]
fn an_antialiased_window_is_reproduced_by_its_screenshot_and_its_command() {
    let (desktop, sandbox) = (Desktop::new(), crate::window::sandbox());
    let window = desktop.open(&sandbox, &format!("{PROBE} --size 200x200 --samples 4 --pause-at 80 --no-panel"));
    // Mesa 25 offers Xvfb's windows no multisampling, and envmap must then say so.
    let samples = if window.terminal().contains("so it takes 1.") { "" } else { "--samples 4" };
    let expected = sandbox.render(&format!("{PROBE} --size 200x200 --frames 80 {samples}"));
    window.shows_exactly(&expected);
    assert_eq!(window.copied_by(|| window.press("c")).contains("--samples 4"), !samples.is_empty());
    window.press("s");
    window.says(&["Saved"]);
    assert_eq!(differing(&open(sandbox.path("envmap-torus-0080.png")), &expected), 0);
    window.shows_exactly(&expected);
    window.close();
}

#[test]
fn a_signal_leaves_only_whole_files_and_the_old_ones() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let sandbox = Sandbox::new();
        sandbox.write("gif/turn.gif", "mine");
        for (out, folder, enough) in [("gif/turn.gif", "gif", 2), ("frames", "frames", 12)] {
            // A test run in the background would hand on an ignored SIGINT.
            let mut command = sandbox.tool("env");
            command.args([
                "--default-signal",
                ENVMAP,
                "render",
                "--size",
                "300x300",
                "--frames",
                "1-99999",
                "--out",
                out,
            ]);
            let mut running = Running(command.stderr(Stdio::null()).spawn().unwrap());
            wait_for("it is writing", || (names_in(&sandbox, folder).len() >= enough).then_some(()));
            kill_process(Pid::from_child(&running.0), signal).unwrap();
            assert_eq!(wait_for("it stops", || running.0.try_wait().unwrap()).signal(), Some(signal.as_raw()));
        }
        assert_eq!(names_in(&sandbox, "gif"), ["turn.gif"]);
        assert_eq!(fs::read(sandbox.path("gif/turn.gif")).unwrap(), b"mine");
        for name in names_in(&sandbox, "frames") {
            assert_eq!(open(sandbox.path(&format!("frames/{name}"))).dimensions(), (300, 300));
        }
    }
}

#[test]
fn under_nohup_a_hang_up_is_ignored() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.tool("nohup");
    command.args([ENVMAP, "render", "square", "--frames", "1-99999", "--out", "frames"]);
    let running = Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    wait_for("it is writing", || (names_in(&sandbox, "frames").len() > 2).then_some(()));
    kill_process(Pid::from_child(&running.0), Signal::HUP).unwrap();
    let written = names_in(&sandbox, "frames").len();
    wait_for("it goes on", || (names_in(&sandbox, "frames").len() > written + 50).then_some(()));
}

#[test]
fn a_disk_that_fills_harms_no_file_and_leaves_no_part_of_one() {
    for (arguments, kept) in [
        ("render --out out/kept.png", "kept.png"),
        ("render --frames 1-9 --out out", "0001.png"),
        ("render --frames 1-9 --out out/kept.gif", "kept.gif"),
        ("diff data/golden/probe-640x360 --cube-map data/skies/probe --report out/kept.html", "kept.html"),
        ("init out", "cubeMap/xp.jpg"),
    ] {
        let sandbox = Sandbox::new();
        let kept = format!("out/{kept}");
        match kept.rsplit('.').next() {
            Some("png") => _ = sandbox.expect(0, &format!("render square --size 9x9 --out {kept}")),
            Some("html") => _ = sandbox.expect(1, &format!("diff data/skies/probe/xp.jpg --frames 1 --report {kept}")),
            _ => sandbox.write(&kept, "mine"),
        }
        let before = fs::read(sandbox.path(&kept)).unwrap();
        let script = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" {arguments}");
        let output =
            sandbox.tool("sh").args(["-c", &script, ENVMAP]).env("MESA_SHADER_CACHE_DISABLE", "true").output().unwrap();
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["cannot write", "make room"]);
        assert_eq!(output.status.code(), Some(2));
        let left = sandbox
            .tool("find")
            .args(["out", "-type", "f", "-exec", "cat", "{}", "+", "-printf", "."])
            .output()
            .unwrap();
        assert!(left.stdout == [b".", &before[..]].concat(), "{arguments}");
    }
}

#[test]
fn memory_is_flat_over_ten_thousand_frames() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/fragShader.glsl", fragment("uniform float frame;", "mod(frame, 256.0) / 255.0, 0, 0"));
    for out in ["frames", "a.gif"] {
        let peak = |frames: u32| {
            let options = format!("render {PROBE} --glsl mine --size 64x64 --frames 1-{frames} --out {out}");
            let timed =
                sandbox.tool("/usr/bin/time").args(["-f", "%M", ENVMAP]).args(options.split(' ')).output().unwrap();
            assert!(timed.status.success());
            String::from_utf8_lossy(&timed.stderr).lines().last().unwrap().parse::<u64>().unwrap()
        };
        // The first fills the driver's shader cache. Keeping each frame would take 120,000 kB.
        let [_, few, many] = [1, 500, 10_000].map(peak);
        assert!(many < few + 4000, "{out}: {few} kB grew to {many} kB");
    }
}

#[test]
fn a_terminal_is_shown_progress_with_an_estimate() {
    let sandbox = Sandbox::new().with("TERM", "xterm");
    let mut script = sandbox.tool("script");
    let command = format!("stty cols 100 rows 24; exec '{ENVMAP}' render square --frames 1-99999 --out frames");
    script
        .args(["--quiet", "--flush", "--command", &command, "shown"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let _running = Running(script.spawn().unwrap());
    let bar = regex::Regex::new(r"drawing frame \d+ of 99999 .* \d+[smh] left").unwrap();
    wait_for("a bar", || bar.is_match(&String::from_utf8_lossy(&fs::read(sandbox.path("shown")).ok()?)).then_some(()));
}
