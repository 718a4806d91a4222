//! Finds shader files: in the user's folder first, then among the built-in ones.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::assets::embedded;
use crate::assets::listing::{file_name, list_paths, visible_entries};

/// How the name of a built-in file begins in messages.
pub const BUILT_IN: &str = "(built in)";
const BOOKS_FILES: [&str; 4] = ["vertShader.glsl", "fragShader.glsl", "vertCShader.glsl", "fragCShader.glsl"];
const MAX_FILE_BYTES: u64 = 1 << 20;

/// What was at a path when it was last read: its bytes, nothing, or why it could not be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub path: PathBuf,
    pub contents: Result<Option<Vec<u8>>, String>,
}

pub fn read_file(path: &Path) -> Seen {
    let contents = match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound && path.is_symlink() => {
            Err("it is a link to a file that is missing".into())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(metadata) if !metadata.is_file() => Err("it is not a file".into()),
        Ok(metadata) if metadata.len() > MAX_FILE_BYTES => Err("it is over the limit of 1 MiB".into()),
        _ => fs::read(path).map(Some).map_err(|error| error.to_string()),
    };
    Seen { path: path.to_owned(), contents }
}

/// The two places where one file may be.
#[derive(Clone)]
pub struct Location {
    on_disk: Option<PathBuf>,
    built_in: PathBuf,
}

pub struct ShaderFile {
    /// As messages show it.
    pub name: String,
    /// The same for every path that leads to this file.
    pub identity: PathBuf,
    pub text: String,
}

impl Location {
    pub fn beside(&self, name: &str) -> Self {
        let sibling = |path: &Path| path.parent().unwrap_or(Path::new("")).join(name.replace('\\', "/"));
        Self { on_disk: self.on_disk.as_deref().map(sibling), built_in: without_dots(&sibling(&self.built_in)) }
    }

    pub fn name(&self) -> String {
        self.on_disk.as_ref().unwrap_or(&self.built_in).display().to_string()
    }

    /// Notes in `seen` what the disk held, even if nothing: a file that appears later is a change.
    pub fn read(&self, seen: &mut Vec<Seen>) -> Result<Option<ShaderFile>> {
        let decode = |bytes: &[u8]| encoding_rs::UTF_8.decode(bytes).0.into_owned();
        if let Some(path) = &self.on_disk {
            let found = seen.iter().find(|seen| seen.path == *path).cloned().unwrap_or_else(|| {
                seen.push(read_file(path));
                seen[seen.len() - 1].clone()
            });
            match found.contents {
                Err(cause) => bail!("cannot read {}: {cause}", path.display()),
                Ok(Some(bytes)) => {
                    let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
                    return Ok(Some(ShaderFile { name: self.name(), identity, text: decode(&bytes) }));
                }
                Ok(None) => refuse_misnamed(path)?,
            }
        }
        Ok(embedded::get(&self.built_in).map(|bytes| ShaderFile {
            name: format!("{BUILT_IN} {}", self.built_in.display()),
            identity: self.built_in.clone(),
            text: decode(&bytes),
        }))
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}

/// The built-in file must not quietly stand in for one saved as `fragshader.glsl` or `.glsl.txt`.
fn refuse_misnamed(path: &Path) -> Result<()> {
    let (Some(folder), Some(wanted)) = (path.parent(), path.file_name().and_then(|name| name.to_str())) else {
        return Ok(());
    };
    let is_near_miss = |name: &String| name != wanted && name.trim_end_matches(".txt").eq_ignore_ascii_case(wanted);
    match visible_entries(folder).unwrap_or_default().iter().map(|path| file_name(path)).find(is_near_miss) {
        Some(name) => bail!("{} should be named {wanted}; rename it", folder.join(name).display()),
        None => Ok(()),
    }
}

/// A folder laid out like `glsl/`. The default one is no folder at all: only the built-in files.
#[derive(Clone, Debug, Default)]
pub struct ShaderFolder {
    root: Option<PathBuf>,
    /// Set when `root` is one lesson's own subfolder.
    lesson: Option<&'static str>,
    /// A built-in set, whose files come before the other built-in ones.
    set: Option<&'static str>,
}

/// The subfolders of the built-in `glsl/`.
pub fn built_in_sets() -> Vec<&'static str> {
    let folder_of = |name: &'static str| Some(name.strip_prefix("glsl/")?.split_once('/')?.0);
    let mut sets: Vec<&str> = embedded::FILES.iter().filter_map(|(name, _)| folder_of(name)).collect();
    sets.dedup();
    sets
}

impl ShaderFolder {
    /// The folder that the user named, for a scene whose shaders live in `subfolder` of `glsl/`.
    pub fn named(root: &Path, subfolder: &'static str) -> Result<Self> {
        let set = built_in_sets().into_iter().find(|set| root == Path::new(set) && !root.exists());
        if set.is_some() && subfolder.is_empty() {
            return Ok(Self { set, ..Self::default() });
        }
        fs::read_dir(root).with_context(|| {
            format!("cannot read the shader folder {} (`envmap init DIR` writes one to edit)", root.display())
        })?;
        let is_lesson_itself = !subfolder.is_empty() && !root.join(subfolder).is_dir() && !Self::is_ours(root);
        Ok(Self { root: Some(root.to_owned()), lesson: is_lesson_itself.then_some(subfolder), set: None })
    }

    /// `./glsl`, unless it belongs to some other program. Or else the working folder, if it is Program 9.3's own.
    pub fn in_working_folder() -> Self {
        let has_the_books = BOOKS_FILES.iter().all(|name| Path::new(name).is_file());
        let root = Some("glsl").filter(|root| Self::is_ours(Path::new(root))).or(has_the_books.then_some("."));
        Self { root: root.map(PathBuf::from), ..Self::default() }
    }

    /// Most of the book's programs have a `vertShader.glsl`, but few have a skybox's shaders.
    fn is_ours(root: &Path) -> bool {
        ["vertCShader.glsl", "fragCShader.glsl", "lit-cube"].iter().any(|name| root.join(name).exists())
    }

    /// A set of that name: the user's own copy, if there is one in or beside this folder.
    pub fn sibling_set(&self, name: &'static str) -> Self {
        let homes = self.root.iter().flat_map(|root| root.ancestors().take(2)).filter(|home| Self::is_ours(home));
        let root = homes.map(|home| home.join(name)).find(|folder| folder.is_dir());
        Self { set: root.is_none().then_some(name), root, lesson: None }
    }

    pub fn built_in_set(&self) -> Option<&'static str> {
        self.set
    }

    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// `name` is a path within `glsl/`.
    pub fn locate(&self, name: &str) -> Location {
        let within_root = match self.lesson {
            Some(lesson) => Path::new(name).strip_prefix(lesson).ok(),
            None => Some(Path::new(name)),
        };
        let in_set = self.set.map(|set| Path::new("glsl").join(set).join(name));
        Location {
            on_disk: self.root.as_ref().zip(within_root).map(|(root, name)| root.join(name)),
            built_in: in_set
                .filter(|path| embedded::get(path).is_some())
                .unwrap_or_else(|| Path::new("glsl").join(name)),
        }
    }

    /// The folder on disk that would hold this file of `glsl/`.
    pub fn folder_of(&self, name: &str) -> Option<PathBuf> {
        Some(self.locate(name).on_disk?.parent()?.to_owned())
    }

    /// A folder that supplies nothing is the wrong folder.
    pub fn check_supplies_any(&self, seen: &[Seen]) -> Result<()> {
        let Some(root) = &self.root else { return Ok(()) };
        let wanted: Vec<String> =
            seen.iter().filter_map(|seen| Some(seen.path.strip_prefix(root).ok()?.display().to_string())).collect();
        ensure!(
            seen.iter().any(|seen| seen.contents != Ok(None)),
            "{} holds none of this scene's shaders; found {}. It needs at least one of {}",
            root.display(),
            list_paths(&visible_entries(root)?),
            wanted.join(", ")
        );
        Ok(())
    }
}
