use std::process::ExitCode;

use clap::Parser;
use envmap::cli::Cli;

fn main() -> ExitCode {
    Cli::parse().run()
}
