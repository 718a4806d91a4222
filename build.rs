//! Embeds `glsl/` and `cubeMap/` as plain bytes. Nothing is compiled here, so a broken shader
//! cannot break the build. For the tools, it also lists the GL functions that a recording may call.

#[cfg(feature = "tools")]
#[path = "src/replay/functions/generate.rs"]
mod function_table;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    let mut names = Vec::new();
    for folder in ["glsl", "cubeMap"] {
        println!("cargo:rerun-if-changed={folder}");
        collect(&root, folder, &mut names)?;
    }
    names.sort();
    let rows: String = names
        .iter()
        .map(|name| format!("({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {name:?}))),\n"))
        .collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    #[cfg(feature = "tools")]
    fs::write(out.join("functions.rs"), function_table::generate())?;
    fs::write(out.join("embedded.rs"), format!("&[\n{rows}]\n"))
}

fn collect(root: &Path, folder: &str, names: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let path = entry?.path();
        // Editors leave hidden swap and lock files that may be gone by the time rustc looks.
        let Some(file) = path.file_name().and_then(|name| name.to_str()).filter(|name| !name.starts_with('.')) else {
            continue;
        };
        let name = format!("{folder}/{file}");
        if path.is_dir() {
            collect(root, &name, names)?;
        } else if path.is_file()
            && path.extension().is_some_and(|found| ["glsl", "jpg", "png"].iter().any(|it| found == *it))
        {
            names.push(name);
        }
    }
    Ok(())
}
