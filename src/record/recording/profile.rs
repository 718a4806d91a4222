//! The book asks for no profile, and Windows drivers then give the compatibility one. apitrace's replay would take
//! core, where the same calls draw something else. So it is given a copy of the recording that asks outright.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::file::read_block;

/// `GL_CONTEXT_PROFILE_MASK` and `GL_CONTEXT_COMPATIBILITY_PROFILE_BIT`, as the file writes two unsigned integers.
const COMPATIBILITY: [u8; 6] = [4, 0xa6, 0xa2, 0x02, 4, 2];

/// `list_at` is where the length of the context's attribute list stands, among the unpacked bytes.
pub fn copy_asking_for_compatibility(from: &Path, list_at: u64, to: &Path) -> Result<()> {
    let (mut from, mut to) = (BufReader::new(File::open(from)?), BufWriter::new(File::create(to)?));
    io::copy(&mut from.by_ref().take(2), &mut to)?;
    let mut left = Some(list_at as usize);
    while let Some(at) = left {
        let mut block = read_block(&mut from)?;
        left = at.checked_sub(block.len());
        if left.is_none() {
            block[at] =
                Some(block[at]).filter(|&length| length < 120).context("the context has too many attributes")? + 2;
            block.splice(at + 1..at + 1, COMPATIBILITY);
        }
        // apitrace reads blocks of at most 1 MiB.
        for part in block.chunks(1 << 20) {
            let packed = snap::raw::Encoder::new().compress_vec(part)?;
            to.write_all(&(packed.len() as u32).to_le_bytes())?;
            to.write_all(&packed)?;
        }
    }
    io::copy(&mut from, &mut to)?;
    Ok(to.flush()?)
}
