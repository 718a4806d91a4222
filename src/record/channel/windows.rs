//! A pipe under `\\.\pipe`.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_FIRST_PIPE_INSTANCE, PIPE_ACCESS_INBOUND};
use windows_sys::Win32::System::Pipes::{ConnectNamedPipe, CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS};

const BUFFER_BYTES: u32 = 1 << 20;

pub struct NamedPipe {
    pub path: PathBuf,
}

/// Its first read waits for the program to open the pipe.
pub struct Reader {
    server: File,
    is_connected: bool,
}

impl NamedPipe {
    pub fn create(_scratch: &Path, name: &str) -> io::Result<(Self, Reader)> {
        let path = PathBuf::from(format!(r"\\.\pipe\{name}"));
        let wide: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
        let access = PIPE_ACCESS_INBOUND | FILE_FLAG_FIRST_PIPE_INSTANCE;
        let handle = unsafe {
            CreateNamedPipeW(wide.as_ptr(), access, PIPE_REJECT_REMOTE_CLIENTS, 1, 0, BUFFER_BYTES, 0, null())
        };
        if handle == INVALID_HANDLE_VALUE {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the handle is new, and nothing else closes it.
        Ok((Self { path }, Reader { server: unsafe { File::from_raw_handle(handle) }, is_connected: false }))
    }
}

impl Drop for NamedPipe {
    /// If no program has opened the pipe, this ends the reader's wait.
    fn drop(&mut self) {
        let _ = File::options().write(true).open(&self.path);
    }
}

impl Read for Reader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if !std::mem::replace(&mut self.is_connected, true) {
            // It also "fails" if the program came first. The read tells of any real failure.
            unsafe { ConnectNamedPipe(self.server.as_raw_handle(), null_mut()) };
        }
        self.server.read(out)
    }
}
