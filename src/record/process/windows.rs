//! A process and all that it starts, as a job object.
#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HANDLE, HWND, LPARAM};
use windows_sys::Win32::System::JobObjects as jobs;
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED};
use windows_sys::Win32::UI::WindowsAndMessaging::{
    EnumWindows, GetWindowThreadProcessId, IsWindowVisible, PostMessageW, SendMessageTimeoutW, WM_CLOSE, WM_NULL,
};

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The reference library does not give us the thread that `ResumeThread` would need.
    fn NtResumeProcess(process: HANDLE) -> i32;
}

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn SetErrorMode(mode: u32) -> u32;
}

/// `SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX`
const NO_ERROR_BOXES: u32 = 0x3;

pub struct Family(OwnedHandle);

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room.
#[repr(C)]
struct Members {
    assigned: u32,
    listed: u32,
    ids: [usize; 256],
}

impl Family {
    pub fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        let job = unsafe { jobs::CreateJobObjectW(null(), null()) };
        if job.is_null() {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the handle is new, and nothing else closes it.
        let family = Self(unsafe { OwnedHandle::from_raw_handle(job) });
        // Then nothing outlives us, however we end.
        let mut limits = jobs::JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags =
            jobs::JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | jobs::JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        let (class, size) = (jobs::JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        unsafe { jobs::SetInformationJobObject(job, class, (&raw const limits).cast(), size) };

        // A child inherits this. A missing DLL then ends it, and opens no box that would wait for a click.
        SetErrorMode(NO_ERROR_BOXES);
        // It must join the job before it can start anything.
        let mut child = command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP).spawn()?;
        let process = child.as_raw_handle();
        if unsafe { jobs::AssignProcessToJobObject(job, process) == 0 || NtResumeProcess(process) < 0 } {
            let error = io::Error::last_os_error();
            child.kill()?;
            return Err(error);
        }
        Ok((child, family))
    }

    fn members(&self) -> Vec<usize> {
        let mut members = Members { assigned: 0, listed: 0, ids: [0; 256] };
        let (job, class, size) =
            (self.0.as_raw_handle(), jobs::JobObjectBasicProcessIdList, size_of::<Members>() as u32);
        unsafe { jobs::QueryInformationJobObject(job, class, (&raw mut members).cast(), size, null_mut()) };
        members.ids.into_iter().take(members.listed as usize).collect()
    }

    /// The most that it has used, in bytes.
    pub fn memory(&self) -> u64 {
        let mut usage = jobs::JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        let (job, class, size) =
            (self.0.as_raw_handle(), jobs::JobObjectExtendedLimitInformation, size_of_val(&usage) as u32);
        unsafe { jobs::QueryInformationJobObject(job, class, (&raw mut usage).cast(), size, null_mut()) };
        usage.PeakJobMemoryUsed as u64
    }

    pub fn is_alive(&self) -> bool {
        !self.members().is_empty()
    }

    fn windows(&self) -> Vec<HWND> {
        unsafe extern "system" fn add(window: HWND, list: LPARAM) -> i32 {
            // SAFETY: `list` points to `all`, which outlives `EnumWindows`.
            unsafe { (*(list as *mut Vec<HWND>)).push(window) };
            1
        }
        let (mut all, members) = (Vec::<HWND>::new(), self.members());
        unsafe { EnumWindows(Some(add), &raw mut all as LPARAM) };
        all.retain(|&window| {
            let mut owner = 0;
            unsafe { GetWindowThreadProcessId(window, &mut owner) };
            members.contains(&(owner as usize))
        });
        all
    }

    /// Whether a window answers a message. That of a program which hangs does not.
    pub fn is_waiting_for_events(&self) -> bool {
        let answers = |window| unsafe {
            IsWindowVisible(window) != 0 && SendMessageTimeoutW(window, WM_NULL, 0, 0, 0, 200, null_mut()) != 0
        };
        self.windows().into_iter().any(answers)
    }

    /// Windows has no documented way. There vsync keeps the frames few.
    pub fn set_paused(&self, _is_paused: bool) {}

    /// A GLFW program ends cleanly when its window is closed, and only then does apitrace write its last block.
    pub fn ask_to_end(&self) {
        for window in self.windows() {
            unsafe { PostMessageW(window, WM_CLOSE, 0, 0) };
        }
    }

    pub fn kill(&self) {
        unsafe { jobs::TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}
