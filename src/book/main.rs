//! The `prog9_3` executable. Its `main` is the listing's, in `prog9_3.rs`.

use std::process::ExitCode;

fn main() -> ExitCode {
    if let Err(error) = envmap::book::prog9_3::main() {
        eprintln!("prog9_3: {error}");
        return ExitCode::from(2);
    }
    ExitCode::SUCCESS
}
