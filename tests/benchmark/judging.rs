//! `diff` and `check` beside the time that the book's program takes to draw one revolution.

use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Result, ensure};
use envmap::assets::sky::FACE_NAMES;
use envmap::math::FRAMES_PER_REVOLUTION;
use image::imageops;

use crate::desktop::Desktop;
use crate::median;
use crate::screen::Watched;
use crate::support::{Sandbox, open};

const CLASS: usize = 30;

pub fn measure(program: &Path) -> Result<()> {
    let (desktop, folder) = (Desktop::new(), program.parent().expect("absolute"));
    let sandbox = Sandbox::new().with("DISPLAY", &desktop.name);
    sandbox.link(folder, "book");
    let name = Path::new("book").join(program.file_name().expect("a file")).display().to_string();
    // Another decoder's sky makes the program equivalent, and another camera makes it wrong.
    for face in FACE_NAMES {
        sandbox.save(&format!("decoded/{face}.png"), &open(folder.join(format!("cubeMap/{face}.jpg"))));
    }
    let shot = sandbox.render("--cube-map book/cubeMap --frames 100");
    sandbox.save("shot.png", &shot);
    sandbox.save("scaled.jpg", &imageops::resize(&shot, 1000, 1000, imageops::Triangle));

    let own_seconds = || -> Result<f64> {
        let mut command = sandbox.tool(program);
        command.env("MESA_GL_VERSION_OVERRIDE", "4.5COMPAT").current_dir(folder);
        let started = Instant::now();
        Watched::launch(&desktop, command)?.wait_for_frames(FRAMES_PER_REVOLUTION - 1)?;
        Ok(started.elapsed().as_secs_f64())
    };
    println!("{:<44}{:>9}{:>9}{:>8}", "medians (s)", "program", "envmap", "ratio");
    for (label, runs, status, arguments) in [
        ("diff --run, identical", 5, 0, format!("diff --run {name}")),
        ("diff --run, equivalent", 5, 0, format!("diff --run {name} --cube-map decoded")),
        ("diff --run, wrong from the start", 5, 1, format!("diff --run {name} --set cameraZ=4.5")),
        ("check --run", 5, 0, format!("check --run {name}")),
        ("diff of a screenshot", 5, 0, "diff shot.png --cube-map book/cubeMap".into()),
        ("diff of a scaled JPEG screenshot", 5, 0, "diff scaled.jpg --cube-map book/cubeMap".into()),
        ("diff --run, a class of 30, all right", 1, 0, format!("diff --run {}", [name.as_str(); CLASS].join(" "))),
    ] {
        let (mut own, mut ours) = (Vec::new(), Vec::new());
        for _ in 0..runs {
            own.push(own_seconds()?);
            let started = Instant::now();
            let ended = sandbox.command(&arguments).stdout(Stdio::null()).stderr(Stdio::null()).status()?;
            ensure!(ended.code() == Some(status), "envmap {arguments}: {ended}");
            ours.push(started.elapsed().as_secs_f64());
        }
        let (own, ours) = (median(own), median(ours));
        println!("{:<44}{own:>9.2}{ours:>9.2}{:>7.2}x", format!("{label}, of {runs}"), ours / own);
    }
    Ok(())
}

pub fn measure_slow_start(program: &Path) -> Result<()> {
    let (desktop, folder) = (Desktop::new(), program.parent().expect("absolute"));
    let sandbox = Sandbox::new().with("DISPLAY", &desktop.name);
    let (mut own, mut ours) = (Vec::new(), Vec::new());
    for _ in 0..5 {
        let (mut command, started) = (sandbox.tool(program), Instant::now());
        command.current_dir(folder);
        Watched::launch(&desktop, command)?.wait_for_frames(2)?;
        own.push(started.elapsed().as_secs_f64());
        let (mut command, started) = (sandbox.command("check --frames 1-3 --run"), Instant::now());
        let ended = command.arg(program).stdout(Stdio::null()).stderr(Stdio::null()).status()?;
        ensure!(matches!(ended.code(), Some(0 | 1)), "envmap check: {ended}");
        ours.push(started.elapsed().as_secs_f64());
    }
    let (own, ours) = (median(own), median(ours));
    println!("medians of 5: the program's 3 frames take {own:.2} s, and check {ours:.2} s, or {:.2}x", ours / own);
    Ok(())
}
