//! Stands in for apitrace on Windows, where the chain is apitrace, its injector, and then the program.
//! Like apitrace, it finishes its work only if the program ends by itself.
//! It also leaves a process that never would.

use std::process::Command;
use std::time::Duration;

fn main() -> std::io::Result<()> {
    let (myself, arguments) = (std::env::current_exe()?, std::env::args().collect::<Vec<_>>());
    let program = &arguments[arguments.len() - 1];
    match arguments[1].as_str() {
        "trace" => _ = Command::new(myself).args(["inject", program]).status()?,
        "inject" => {
            let mut straggler = Command::new(myself).arg("linger").spawn()?;
            std::fs::write("ended.txt", Command::new(program).status()?.to_string())?;
            straggler.wait()?;
        }
        _ => std::thread::sleep(Duration::from_secs(600)),
    }
    Ok(())
}
