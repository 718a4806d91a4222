//! Files that appear whole or not at all.

use std::fs;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::RgbImage;
use image::codecs::png::PngEncoder;
use tempfile::NamedTempFile;

/// A file being written under a hidden name beside its destination. Dropping it leaves nothing.
pub struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}; choose a place that you may write to", path.display())
}

impl Draft {
    pub fn new(destination: &Path) -> Result<Self> {
        // Write through a link, not over it.
        let destination = destination.canonicalize().unwrap_or_else(|_| destination.to_owned());
        let start = || {
            if let Ok(existing) = destination.metadata() {
                ensure!(existing.is_file(), "something that is not a file has that name");
                ensure!(!existing.permissions().readonly(), "it is read-only");
            }
            let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            // Made like any new file, since a temporary file is readable only by its owner.
            Ok(tempfile::Builder::new().prefix(".envmap-").make_in(folder, |path| fs::File::create_new(path))?)
        };
        Ok(Self { file: start().with_context(|| cannot_write(&destination))?, destination })
    }

    pub fn write(&mut self, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut out = BufWriter::new(self.file.as_file());
        contents(&mut out).and_then(|()| Ok(out.flush()?)).with_context(|| cannot_write(&self.destination))
    }

    pub fn write_png(&mut self, picture: &RgbImage) -> Result<()> {
        self.write(|out| Ok(picture.write_with_encoder(PngEncoder::new(out))?))
    }

    pub fn finish(self) -> Result<()> {
        self.file
            .persist(&self.destination)
            .map(drop)
            .map_err(|failure| failure.error)
            .with_context(|| cannot_write(&self.destination))
    }
}

/// `STEM.png`, `STEM-2.png` and so on.
pub fn numbered_names(stem: &str) -> impl Iterator<Item = PathBuf> {
    (1..).map(move |copy| if copy == 1 { format!("{stem}.png") } else { format!("{stem}-{copy}.png") }.into())
}

/// Saves in the working folder under the first name that is free.
pub fn save_without_overwriting(picture: &RgbImage, stem: &str) -> Result<PathBuf> {
    let mut names = numbered_names(stem).filter(|name| name.symlink_metadata().is_err());
    loop {
        let name = names.next().expect("the names never end");
        let mut draft = Draft::new(&name)?;
        draft.write_png(picture)?;
        match draft.file.persist_noclobber(&name) {
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => {}
            saved => return saved.map_err(|failure| failure.error).with_context(|| cannot_write(&name)).map(|_| name),
        }
    }
}
