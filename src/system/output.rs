//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use image::RgbImage;
use tempfile::NamedTempFile;

use super::interrupt;

/// The text by which we know our own PNG files.
const SIGNATURE: (&str, &str) = ("Software", "envmap");

pub fn encode_png(picture: &RgbImage, out: &mut dyn Write) -> Result<()> {
    let mut encoder = png::Encoder::new(out, picture.width(), picture.height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::Filter::Paeth);
    encoder.add_text_chunk(SIGNATURE.0.into(), SIGNATURE.1.into())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(picture)?;
    Ok(writer.finish()?)
}

pub fn is_our_png(path: &Path) -> bool {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let header = file.and_then(|file| png::Decoder::new(BufReader::new(file)).read_info().ok());
    header.is_some_and(|header| {
        header.info().uncompressed_latin1_text.iter().any(|it| (it.keyword.as_str(), it.text.as_str()) == SIGNATURE)
    })
}

/// A file being written under a hidden name beside its destination. Neither dropping it nor Ctrl+C leaves anything.
pub struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
    _hold: interrupt::Hold,
}

fn cannot_write(path: &Path, cause: impl Into<Error>) -> Error {
    let cause = cause.into();
    let is_full = cause.chain().filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|error| {
        matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge)
    });
    let way_out = if is_full { "make room, or choose another disk" } else { "choose a place that you may write to" };
    cause.context(format!("cannot write {}; {way_out}", path.display()))
}

impl Draft {
    pub fn new(destination: &Path) -> Result<Self> {
        let hold = interrupt::hold();
        // A signal that came just before the hold is already ending the process, on another thread.
        interrupt::check()?;
        // Write through a link, not over it.
        let destination = destination.canonicalize().unwrap_or_else(|_| destination.to_owned());
        let start = || {
            let existing = destination.metadata().ok();
            ensure!(existing.as_ref().is_none_or(|it| it.is_file()), "something that is not a file has that name");
            ensure!(existing.as_ref().is_none_or(|it| !it.permissions().readonly()), "it is read-only");
            let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            // Made like any new file, since a temporary file is readable only by its owner.
            let file = tempfile::Builder::new().prefix(".envmap-").make_in(folder, |path| File::create_new(path))?;
            // Some file systems keep no permissions.
            let _ = existing.map(|existing| file.as_file().set_permissions(existing.permissions()));
            Ok(file)
        };
        let file = start().map_err(|cause| cannot_write(&destination, cause))?;
        let path = file.path().to_owned();
        hold.on_signal(move || _ = fs::remove_file(&path));
        Ok(Self { file, destination, _hold: hold })
    }

    /// `contents` may fail for reasons of its own, and those are passed on as they are.
    pub fn write(self, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let mut sink = Sink { file: self.file.as_file(), failure: None };
        let mut out = BufWriter::new(&mut sink);
        let written = contents(&mut out).and_then(|()| Ok(out.flush()?));
        drop(out);
        match sink.failure {
            Some(cause) => Err(cannot_write(&self.destination, cause)),
            None => written.map(|()| self),
        }
    }

    pub fn write_png(self, picture: &RgbImage) -> Result<Self> {
        self.write(|out| encode_png(picture, out))
    }

    pub fn finish(self) -> Result<()> {
        // A network disk may tell only now that it is full, and the old file must outlive that.
        let synced = if self.destination.exists() { self.file.as_file().sync_data() } else { Ok(()) };
        let moved = synced.and_then(|()| Ok(self.file.persist(&self.destination).map(drop)?));
        moved.map_err(|cause| cannot_write(&self.destination, cause))
    }

    /// False, with nothing written, if the name has been taken.
    pub fn finish_unless_taken(self) -> Result<bool> {
        match self.file.persist_noclobber(&self.destination).map_err(io::Error::from) {
            Ok(_) => Ok(true),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(cause) => Err(cannot_write(&self.destination, cause)),
        }
    }
}

/// Keeps the disk's own error, since an encoder may hide it or, as it is dropped, lose it.
struct Sink<'a> {
    file: &'a File,
    failure: Option<io::Error>,
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = interrupt::check().and_then(|()| self.file.write_all(bytes));
        written.map(|()| bytes.len()).map_err(|failure| self.failure.insert(failure).kind().into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes a file unless something has its name. True if it did.
pub fn write_new(path: &Path, contents: impl FnOnce(Draft) -> Result<Draft>) -> Result<bool> {
    Ok(path.symlink_metadata().is_err() && contents(Draft::new(path)?)?.finish_unless_taken()?)
}

/// `STEM.png`, `STEM-2.png` and so on.
pub fn numbered_names(stem: &str) -> impl Iterator<Item = PathBuf> {
    (1..).map(move |copy| if copy == 1 { format!("{stem}.png") } else { format!("{stem}-{copy}.png") }.into())
}

/// Saves in the working folder under the first name that is free.
pub fn save_without_overwriting(picture: &RgbImage, stem: &str) -> Result<PathBuf> {
    let save =
        |name: PathBuf| write_new(&name, |draft| draft.write_png(picture)).map(|is_saved| is_saved.then_some(name));
    numbered_names(stem).find_map(|name| save(name).transpose()).context("every name is taken")?
}
