//! What a process holds.
#![allow(unsafe_code)]

/// How many objects the current context holds that were never deleted.
pub fn live_objects() -> usize {
    // Mesa may hold on to the last program that it used for a stage.
    let is_deleted = |get: unsafe fn(u32, u32, *mut i32), name| {
        let mut status = 0;
        unsafe { get(name, gl::DELETE_STATUS, &mut status) };
        status != 0
    };
    let live_under = |name| unsafe {
        usize::from(gl::IsProgram(name) != 0 && !is_deleted(gl::GetProgramiv, name))
            + usize::from(gl::IsShader(name) != 0 && !is_deleted(gl::GetShaderiv, name))
            + usize::from(gl::IsBuffer(name) + gl::IsTexture(name) + gl::IsVertexArray(name) + gl::IsQuery(name))
    };
    (1..50_000).map(live_under).sum()
}

/// One of a process's memory figures, such as `VmHWM`.
pub fn kilobytes(process: u32, figure: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    status.split(&format!("{figure}:")).nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}
