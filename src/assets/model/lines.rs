//! Reads an OBJ file one statement at a time, whatever its line ends, comments and continuations.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

const MAX_STATEMENT_BYTES: usize = 16 << 20;

/// Calls `visit` with each statement and its first line's number, and puts that number in any error.
pub fn for_each_statement(path: &Path, mut visit: impl FnMut(&[u8], usize) -> Result<()>) -> Result<()> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?);
    let mut text = BufReader::with_capacity(1 << 16, text);
    let mut statement = Vec::new();
    let (mut line, mut first_line, mut after_cr) = (1, 1, false);
    loop {
        let chunk = text.fill_buf()?;
        if std::mem::take(&mut after_cr) && chunk.first() == Some(&b'\n') {
            text.consume(1);
            continue;
        }
        let is_last = chunk.is_empty();
        let end = memchr::memchr2(b'\n', b'\r', chunk);
        statement.extend_from_slice(&chunk[..end.unwrap_or(chunk.len())]);
        after_cr = end.is_some_and(|end| chunk[end] == b'\r');
        let used = end.map_or(chunk.len(), |end| end + 1);
        text.consume(used);
        ensure!(
            statement.len() <= MAX_STATEMENT_BYTES,
            "line {line} is longer than 16 MiB, so this is not an OBJ file"
        );
        if end.is_none() && !is_last {
            continue;
        }
        line += 1;
        let comment = memchr::memchr(b'#', &statement);
        statement.truncate(statement[..comment.unwrap_or(statement.len())].trim_ascii_end().len());
        // A material's path may end in a backslash without meaning to go on.
        let names_a_file = statement.starts_with(b"mtllib") || statement.starts_with(b"usemtl");
        if statement.pop_if(|last| *last == b'\\').is_some() && !is_last && !names_a_file {
            statement.push(b' ');
            continue;
        }
        visit(&statement, first_line).with_context(|| format!("line {first_line}"))?;
        if is_last {
            return Ok(());
        }
        statement.clear();
        first_line = line;
    }
}
