//! Checks an OBJ file line by line, and passes on only the statements that tobj reads rightly.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::lines::for_each_statement;
use super::{MAX_FILE_BYTES, MAX_TRIANGLES, Smoothing};

/// What tobj does not keep.
#[derive(Default)]
pub struct Faces {
    /// For each face.
    pub smoothing: Vec<Smoothing>,
    /// For each corner of each face.
    pub has_tex_coord: Vec<bool>,
    pub has_normal: Vec<bool>,
}

/// Refuses an oversized file before any memory is spent on it.
pub fn check_limits(path: &Path) -> Result<()> {
    let metadata = path.metadata()?;
    ensure!(metadata.is_file(), "it is not a file; give an .obj file");
    ensure!(metadata.len() <= MAX_FILE_BYTES, "it is over the limit of {} GiB; simplify it", MAX_FILE_BYTES >> 30);
    // A triangle takes at least two bytes.
    if metadata.len() <= 2 * MAX_TRIANGLES as u64 {
        return Ok(());
    }
    let (mut triangles, mut vertex_lines) = (0, 0);
    for_each_statement(path, |statement, _| {
        match statement.trim_ascii_start() {
            [b'f', corners @ ..] => {
                let word_starts = corners
                    .iter()
                    .zip(corners.iter().skip(1))
                    .map(|(&before, &at)| usize::from((before <= b' ') & (at > b' ')));
                triangles += word_starts.sum::<usize>().saturating_sub(2);
            }
            [b'v', ..] => vertex_lines += 1,
            _ => {}
        }
        ensure!(
            triangles <= MAX_TRIANGLES,
            "it has more than the limit of {} million triangles; simplify it",
            MAX_TRIANGLES / 1_000_000
        );
        ensure!(
            vertex_lines <= 9 * MAX_TRIANGLES,
            "it has more vertices than the limit on triangles can use; simplify it"
        );
        Ok(())
    })
}

/// Positions, texture coordinates and normals, in the order of a corner's `v/vt/vn`.
const NOUNS: [&str; 3] = ["vertex", "texture coordinate", "normal"];

#[derive(Default)]
struct Cleaner {
    counts: [i64; 3],
    /// Each new highest index that was not defined yet, with its line. It may be defined later.
    promised: [Vec<(i64, usize)>; 3],
    groups: HashMap<String, u32>,
    smoothing: Option<Smoothing>,
    faces: Faces,
}

pub fn copy_geometry(path: &Path, out: impl Write) -> Result<Faces> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let mut cleaner = Cleaner::default();
    for_each_statement(path, |statement, line| cleaner.statement(statement, line, &mut out))?;
    for (kind, noun) in NOUNS.iter().enumerate() {
        let count = cleaner.counts[kind];
        // Some exporters write v/vt/vn and leave out every vt or vn.
        if let Some((index, line)) =
            cleaner.promised[kind].iter().find(|(index, _)| *index > count && (kind == 0 || count > 0))
        {
            bail!("line {line}: the face's {noun} index {index} is out of range: the file defines {count}");
        }
    }
    ensure!(
        cleaner.counts[0] > 0,
        "it has no vertices (`v`) and no faces (`f`), so it is not an OBJ model; export it as Wavefront OBJ"
    );
    ensure!(
        !cleaner.faces.smoothing.is_empty(),
        "it has no faces (`f`), only points or lines, so there is no surface to draw"
    );
    out.flush()?;
    Ok(cleaner.faces)
}

impl Cleaner {
    fn statement(&mut self, bytes: &[u8], line: usize, out: &mut impl Write) -> Result<()> {
        ensure!(
            !bytes.contains(&0) || bytes.iter().all(|&byte| byte == 0),
            "it holds binary data, so it is not an OBJ file; export it as Wavefront OBJ"
        );
        let text = match str::from_utf8(bytes) {
            Ok(text) if text.is_ascii() => Cow::from(text),
            // Joined files keep their byte-order marks, and pasted ones have no-break spaces.
            _ => String::from_utf8_lossy(bytes).replace(['\u{feff}', '\u{a0}'], " ").into(),
        };
        let mut words = text.split_ascii_whitespace();
        let Some(keyword) = words.next() else { return Ok(()) };
        let (kind, needed, kept) = match keyword {
            "v" => (0, 3, 3),
            "vt" => (1, 1, 2),
            "vn" => (2, 3, 3),
            "f" => return self.face(words, line).and_then(|()| write_statement(out, &text, &[])),
            "s" => {
                let next = self.groups.len() as u32;
                self.smoothing = Some(match words.next() {
                    None | Some("off" | "0") => Smoothing::Off,
                    Some(name) => Smoothing::Group(*self.groups.entry(name.to_owned()).or_insert(next)),
                });
                return Ok(());
            }
            _ => return Ok(()),
        };
        // Whatever follows the kept numbers is a weight or a colour.
        let mut numbers = ["0"; 3];
        for (i, number) in numbers[..kept].iter_mut().enumerate() {
            match words.next() {
                Some(word) => *number = checked_number(word)?,
                None => ensure!(i >= needed, "a {} needs {needed} numbers, and this has {i}", NOUNS[kind]),
            }
        }
        self.counts[kind] += 1;
        write_statement(out, keyword, &numbers[..kept])
    }

    fn face<'a>(&mut self, corners: impl Iterator<Item = &'a str>, line: usize) -> Result<()> {
        let mut count = 0;
        for corner in corners {
            let mut present = [false; 3];
            for (kind, part) in corner.split(['/']).enumerate() {
                ensure!(kind < 3, "`{corner}` has more parts than v/vt/vn");
                // Some exporters write 0 for "none".
                if kind > 0 && matches!(part, "" | "0") {
                    continue;
                }
                let (noun, defined) = (NOUNS[kind], self.counts[kind]);
                let index: i64 = part.parse().ok().with_context(|| format!("`{corner}` is not a {noun} index"))?;
                ensure!(index != 0, "the face's {noun} index 0 is out of range: OBJ counts from 1");
                ensure!(
                    index >= -defined,
                    "the face's {noun} index {index} is out of range: only {defined} come before it"
                );
                if index > defined && self.promised[kind].last().is_none_or(|(highest, _)| index > *highest) {
                    self.promised[kind].push((index, line));
                }
                present[kind] = true;
            }
            self.faces.has_tex_coord.push(present[1]);
            self.faces.has_normal.push(present[2]);
            count += 1;
        }
        ensure!(count >= 3, "a face needs 3 corners, and this has {count}; is the file cut short?");
        self.faces.smoothing.push(self.smoothing.unwrap_or(Smoothing::ByAngle));
        Ok(())
    }
}

fn checked_number(word: &str) -> Result<&str> {
    match word.parse::<f64>() {
        Ok(number) if number.abs() <= f32::MAX.into() => Ok(word),
        Ok(_) => bail!("`{word}` is not a finite number"),
        Err(_) if word.contains(',') => {
            bail!("`{word}` has a comma; OBJ numbers take a decimal point and are set apart by spaces")
        }
        Err(_) => bail!("`{}` is not a number", word.chars().take(40).collect::<String>().escape_debug()),
    }
}

fn write_statement(out: &mut impl Write, start: &str, words: &[&str]) -> Result<()> {
    out.write_all(start.as_bytes())?;
    for word in words {
        out.write_all(b" ")?;
        out.write_all(word.as_bytes())?;
    }
    Ok(out.write_all(b"\n")?)
}
