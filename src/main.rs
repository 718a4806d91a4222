#![allow(unsafe_code)]

use std::process::ExitCode;

use clap::Parser;
use envmap::cli::Cli;

fn main() -> ExitCode {
    let cli = Cli::parse();
    if cfg!(target_os = "linux") && cli.opens_a_window() {
        // Xlib spends a twentieth of the launch on reading how to compose accents, and the panel takes only numbers.
        // SAFETY: no other thread has been started, so none is reading the environment.
        unsafe { std::env::set_var("XCOMPOSEFILE", "/dev/null") };
    }
    cli.run()
}
