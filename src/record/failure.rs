//! How a program ended, in words.

use std::process::ExitStatus;

const SIGNALS: [(i32, &str); 4] = [(11, "segmentation fault"), (6, "abort"), (8, "arithmetic error"), (4, "trap")];

/// Windows gives the exception's code as the exit code.
const EXCEPTIONS: [(u32, &str); 9] = [
    (0xc000_0005, "access violation"),
    (0xc000_00fd, "stack overflow"),
    (0xc000_0094, "division by zero"),
    (0xc000_001d, "illegal instruction"),
    (0xc000_0374, "heap corruption"),
    (0xc000_0409, "abort, or a failed assertion"),
    (0xc000_0417, "invalid argument to the C library"),
    (0x8000_0003, "breakpoint, or a failed assertion"),
    (0xe06d_7363, "uncaught C++ exception"),
];
const DLL_NOT_FOUND: u32 = 0xc000_0135;
const DLL_OF_OTHER_BITNESS: u32 = 0xc000_007b;
const WINDOWS_ABORT: u32 = 3;

/// How a run went wrong, if it did. `status` is `None` if we stopped it.
pub fn describe(status: Option<ExitStatus>, output: &str) -> Option<String> {
    // apitrace names a signal in its output, even when a launcher hides the status.
    let caught = words_after("caught signal ", output).filter_map(|word| word.parse().ok());
    for signal in caught.chain(status.and_then(signal_of)) {
        if let Some((number, meaning)) = SIGNALS.iter().find(|(number, _)| *number == signal) {
            return Some(format!("crashed with signal {number} ({meaning})"));
        }
    }
    let status = status.filter(|status| !status.success())?;
    let on_windows = status.code().filter(|_| cfg!(windows)).and_then(|code| windows_failure(code as u32, output));
    Some(on_windows.unwrap_or_else(|| format!("failed ({status})")))
}

fn words_after<'a>(phrase: &'a str, output: &'a str) -> impl Iterator<Item = &'a str> {
    output.split(phrase).skip(1).filter_map(|rest| rest.split_whitespace().next())
}

#[cfg(unix)]
fn signal_of(status: ExitStatus) -> Option<i32> {
    std::os::unix::process::ExitStatusExt::signal(&status)
}

#[cfg(windows)]
fn signal_of(_: ExitStatus) -> Option<i32> {
    None
}

/// apitrace also tells of exceptions that the program goes on to handle, so this is only for one that has failed.
fn windows_failure(exit_code: u32, output: &str) -> Option<String> {
    let caught = words_after("caught exception 0x", output).filter_map(|word| u32::from_str_radix(word, 16).ok());
    for code in [exit_code].into_iter().chain(caught) {
        if let Some((_, meaning)) = EXCEPTIONS.iter().find(|(known, _)| *known == code) {
            return Some(format!("crashed with exception {code:#x} ({meaning})"));
        }
    }
    match exit_code {
        DLL_NOT_FOUND => Some("failed for lack of a DLL (such as glew32.dll, which must lie beside it)".into()),
        DLL_OF_OTHER_BITNESS => Some("failed on a DLL of the wrong kind (32-bit or 64-bit)".into()),
        WINDOWS_ABORT => Some("crashed with exit code 3 (abort, or a failed assertion)".into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_crash_is_named_from_its_exit_code_or_from_apitraces_words() {
        let crash = Some("crashed with exception 0xc0000005 (access violation)".to_owned());
        assert_eq!(windows_failure(0xc000_0005, ""), crash);
        assert_eq!(windows_failure(1, "apitrace: warning: caught exception 0xc0000005\napitrace: flushing"), crash);
        assert_eq!(windows_failure(1, ""), None);
        assert_eq!(describe(None, "apitrace: warning: caught exception 0xc0000005"), None);
    }
}
