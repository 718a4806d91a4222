//! The figures in docs/measurements.md. It needs the test packages and GNU time.
//!
//! `cargo bench -- PEER [SKY]` measures envmap beside the book's built program or a recording of it.
//! `cargo bench -- diff PROGRAM` measures `diff` and `check` on that program.
//! `cargo bench -- check PROGRAM` measures `check` on three frames of a program that is slow to start.
//! `cargo bench -- inspect PROGRAM...` measures `inspect` beside each of the book's built programs.
//! `cargo bench` measures reloading, the probe and large inputs, and `cargo bench -- picks` the probe alone.

#[allow(dead_code)]
#[path = "../common/census.rs"]
mod census;
#[allow(dead_code)]
#[path = "../common/desktop.rs"]
mod desktop;
mod inputs;
mod inspecting;
mod judging;
mod peer;
mod screen;
#[allow(dead_code)]
#[path = "../common/support.rs"]
mod support;

use std::path::PathBuf;

use envmap::system::context;
use envmap::system::context::Offscreen;

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> anyhow::Result<()> {
    let paths = std::env::args_os().skip(1).filter(|argument| argument != "--bench").map(std::path::absolute);
    let paths: Vec<PathBuf> = paths.collect::<Result<_, _>>()?;
    let renderer = Offscreen::new((1, 1), 1).map(|_context| context::renderer())?;
    println!("{renderer}, {} cores", std::thread::available_parallelism()?);
    match &paths[..] {
        [] => inputs::measure(),
        [word] if word.ends_with("picks") => inputs::measure_picks(),
        [word, program] if word.ends_with("diff") => judging::measure(program)?,
        [word, program] if word.ends_with("check") => judging::measure_slow_start(program)?,
        [word, programs @ ..] if word.ends_with("inspect") => inspecting::measure(programs)?,
        [peer] => peer::measure(peer, &peer.with_file_name("cubeMap"))?,
        [peer, sky] => peer::measure(peer, sky)?,
        _ => anyhow::bail!("usage: cargo bench -- [PROGRAM or RECORDING] [SKY]"),
    }
    Ok(())
}
