//! Reads apitrace's binary format, as its docs/FORMAT.markdown gives it. `apitrace dump` will not
//! do, because it rounds floats.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;
use std::rc::Rc;

use ahash::{HashMap, HashMapExt};
use anyhow::{Context, Result, bail, ensure};

use super::call::{Argument, Call, Signature};
use super::lines::{self, Marks, StackFrame};

const MOST_RESERVED: u64 = 1 << 24;

/// The file is a series of Snappy blocks, each after its length.
struct Blocks {
    file: Box<dyn BufRead>,
    block: Cursor<Vec<u8>>,
}

fn read_block(file: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    file.read_exact(&mut length)?;
    let compressed = read_bytes(file, u32::from_le_bytes(length).into())?;
    if compressed.is_empty() || snap::raw::decompress_len(&compressed)? > 64 << 20 {
        return Err(ErrorKind::InvalidData.into());
    }
    Ok(snap::raw::Decoder::new().decompress_vec(&compressed)?)
}

impl Blocks {
    fn is_at_end(&mut self) -> io::Result<bool> {
        Ok(self.block.position() == self.block.get_ref().len() as u64 && self.file.fill_buf()?.is_empty())
    }

    #[cold]
    fn next_block(&mut self) -> io::Result<()> {
        self.block = Cursor::new(read_block(&mut self.file)?);
        Ok(())
    }
}

impl BufRead for Blocks {
    /// The end of the file is an error.
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.block.position() == self.block.get_ref().len() as u64 {
            self.next_block()?;
        }
        self.block.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.block.consume(count);
    }
}

impl Read for Blocks {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.block.read(out)
    }
}

fn read_bytes(from: &mut impl Read, count: u64) -> io::Result<Vec<u8>> {
    // Past this it grows with the data, so that a damaged length cannot exhaust memory.
    let mut bytes = Vec::with_capacity(count.min(MOST_RESERVED) as usize);
    if from.take(count).read_to_end(&mut bytes)? as u64 == count {
        Ok(bytes)
    } else {
        Err(ErrorKind::UnexpectedEof.into())
    }
}

/// Each signature is spelled out where it first occurs, and is only an id after that.
pub struct CallReader {
    input: Blocks,
    functions: HashMap<u64, Rc<Signature>>,
    enums: HashMap<u64, HashMap<i64, Rc<str>>>,
    bitmasks: HashMap<u64, Vec<(Rc<str>, u64)>>,
    struct_sizes: HashMap<u64, u64>,
    stack_frames: HashMap<u64, StackFrame>,
    marks: Marks,
    entered: HashMap<u64, Call>,
    calls_seen: u64,
    /// Known at the end: whether the file stops in the middle of a call.
    pub is_cut_short: bool,
}

impl CallReader {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || Self::new(Box::new(BufReader::new(File::open(path)?)));
        open().with_context(|| format!("{} is not a usable apitrace recording", path.display()))
    }

    pub fn new(mut file: Box<dyn BufRead>) -> Result<Self> {
        ensure!(read_bytes(&mut file, 2)? == b"at", "it does not begin as one");
        let mut reader = Self {
            input: Blocks { file, block: Cursor::default() },
            functions: HashMap::new(),
            enums: HashMap::new(),
            bitmasks: HashMap::new(),
            struct_sizes: HashMap::new(),
            stack_frames: HashMap::new(),
            marks: Marks::default(),
            entered: HashMap::new(),
            calls_seen: 0,
            is_cut_short: false,
        };
        let version = reader.uint()?;
        ensure!((4..=6).contains(&version), "its format is version {version}, and envmap reads 4 to 6");
        if version == 6 {
            reader.uint()?;
            while !reader.bytes()?.is_empty() {
                reader.bytes()?;
            }
        }
        Ok(reader)
    }

    /// `None` at the end.
    pub fn next_call(&mut self) -> Result<Option<Call>> {
        while !self.input.is_at_end()? {
            match self.event() {
                Ok(Some(call)) if !self.marks.take(&call) => return Ok(Some(self.with_its_mark(call))),
                Ok(_) => {}
                Err(error) if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::UnexpectedEof) => {
                    self.is_cut_short = true;
                    return Ok(None);
                }
                Err(error) => return Err(error.context("the recording is damaged")),
            }
        }
        self.is_cut_short |= !self.entered.is_empty();
        Ok(None)
    }

    /// At the end: the call that the program was in when it stopped.
    pub fn take_unfinished(&mut self) -> Option<Call> {
        let call = self.entered.drain().map(|(_, call)| call).max_by_key(|call| call.number)?;
        Some(self.with_its_mark(call))
    }

    /// A mark is exact, so it outranks a backtrace, which optimisation can blur.
    fn with_its_mark(&mut self, mut call: Call) -> Call {
        if let Some(marked) =
            self.marks.location_of(&call).filter(|it| call.lines.first().is_none_or(|first| first.line != it.line))
        {
            call.lines = vec![marked];
        }
        call
    }

    fn event(&mut self) -> Result<Option<Call>> {
        match self.byte()? {
            0 => {
                let (_thread, id) = (self.uint()?, self.uint()?);
                if !self.functions.contains_key(&id) {
                    let (name, count) = (self.name()?, self.uint()?);
                    ensure!(count < 256, "a function has {count} parameters");
                    let parameters = (0..count).map(|_| self.name()).collect::<io::Result<_>>()?;
                    self.functions.insert(id, Rc::new(Signature { name, parameters }));
                }
                let signature = self.functions[&id].clone();
                let arguments = vec![Argument::Null; signature.parameters.len()];
                let number = self.calls_seen;
                let call = Call {
                    number,
                    signature,
                    arguments,
                    result: Argument::Null,
                    is_fake: false,
                    is_in_a_callback: None,
                    lines: Vec::new(),
                };
                self.calls_seen += 1;
                let call = self.details(call)?;
                self.entered.insert(call.number, call);
                Ok(None)
            }
            1 => {
                let number = self.uint()?;
                let Some(call) = self.entered.remove(&number) else { bail!("call {number} ends before it begins") };
                self.details(call).map(Some)
            }
            other => bail!("unknown event {other}"),
        }
    }

    fn details(&mut self, mut call: Call) -> Result<Call> {
        loop {
            match self.byte()? {
                0 => return Ok(call),
                1 => {
                    let index = self.uint()? as usize;
                    ensure!(index < call.arguments.len(), "{} has no argument {index}", call.name());
                    call.arguments[index] = self.value(0)?;
                }
                2 => call.result = self.value(0)?,
                4 => {
                    let ids: Vec<u64> = (0..self.uint()?).map(|_| self.stack_frame()).collect::<Result<_>>()?;
                    let stack: Vec<&StackFrame> = ids.iter().map(|id| &self.stack_frames[id]).collect();
                    call.lines = lines::readers_lines(&stack);
                    call.is_in_a_callback = Some(stack.iter().any(|frame| frame.is_in_a_window_library));
                }
                5 => call.is_fake = self.uint()? & 1 == 1,
                other => bail!("unknown call detail {other}"),
            }
        }
    }

    /// Gives its id.
    fn stack_frame(&mut self) -> Result<u64> {
        let id = self.uint()?;
        if !self.stack_frames.contains_key(&id) {
            let (mut frame, mut module) = (StackFrame::default(), Rc::from(""));
            loop {
                match self.byte()? {
                    0 => break,
                    1 => module = self.name()?,
                    2 => frame.function = self.name()?.as_ref().into(),
                    3 => frame.file = self.name()?.as_ref().into(),
                    4 => frame.line = self.uint()? as u32,
                    _ => _ = self.uint()?,
                }
            }
            frame.is_in_a_window_library = lines::is_window_library(&module, &frame.function);
            self.stack_frames.insert(id, frame);
        }
        Ok(id)
    }

    fn value(&mut self, depth: u32) -> Result<Argument> {
        ensure!(depth < 32, "values nest without end");
        Ok(match self.byte()? {
            0 => Argument::Null,
            1 => Argument::Number(0.0),
            2 => Argument::Number(1.0),
            3 => Argument::Number(-(self.uint()? as f64)),
            4 | 13 => Argument::Number(self.uint()? as f64),
            5 => Argument::Number(f32::from_le_bytes(self.array()?).into()),
            6 => Argument::Number(f64::from_le_bytes(self.array()?)),
            7 => match String::from_utf8(self.bytes()?) {
                Ok(text) => Argument::Text(text.into()),
                Err(not_text) => Argument::Bytes(Rc::new(not_text.into_bytes())),
            },
            8 => Argument::Bytes(Rc::new(self.bytes()?)),
            9 => {
                let id = self.uint()?;
                if !self.enums.contains_key(&id) {
                    let mut names = HashMap::new();
                    for _ in 0..self.uint()? {
                        let name = self.name()?;
                        names.entry(self.value(depth + 1)?.number() as i64).or_insert(name);
                    }
                    self.enums.insert(id, names);
                }
                let number = self.value(depth + 1)?.number();
                self.enums[&id]
                    .get(&(number as i64))
                    .map_or(Argument::Number(number), |name| Argument::Named(number, name.clone()))
            }
            10 => {
                let id = self.uint()?;
                if !self.bitmasks.contains_key(&id) {
                    let flags = (0..self.uint()?).map(|_| Ok((self.name()?, self.uint()?))).collect::<Result<_>>()?;
                    self.bitmasks.insert(id, flags);
                }
                let bits = self.uint()?;
                let set = self.bitmasks[&id].iter().filter(|(_, flag)| flag.is_power_of_two() && bits & flag != 0);
                let names: Vec<&str> = set.map(|(name, _)| &**name).collect();
                Argument::Named(bits as f64, if bits == 0 { "0".into() } else { names.join(" | ").into() })
            }
            11 => Argument::List((0..self.uint()?).map(|_| self.value(depth + 1)).collect::<Result<_>>()?),
            12 => {
                let id = self.uint()?;
                if !self.struct_sizes.contains_key(&id) {
                    let (_name, members) = (self.bytes()?, self.uint()?);
                    (0..members).try_for_each(|_| self.bytes().map(drop))?;
                    self.struct_sizes.insert(id, members);
                }
                Argument::List((0..self.struct_sizes[&id]).map(|_| self.value(depth + 1)).collect::<Result<_>>()?)
            }
            // A form for people, then one for machines.
            14 => self.value(depth + 1).and_then(|_| self.value(depth + 1))?,
            15 => (0..self.uint()?).try_for_each(|_| self.uint().map(drop)).map(|()| Argument::Null)?,
            other => bail!("unknown value type {other}"),
        })
    }

    fn byte(&mut self) -> io::Result<u8> {
        let byte = self.input.fill_buf()?[0];
        self.input.consume(1);
        Ok(byte)
    }

    fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes).map(|()| bytes)
    }

    /// Seven bits a byte, lowest first.
    fn uint(&mut self) -> io::Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(ErrorKind::InvalidData.into())
    }

    fn bytes(&mut self) -> io::Result<Vec<u8>> {
        let count = self.uint()?;
        read_bytes(&mut self.input, count)
    }

    fn name(&mut self) -> io::Result<Rc<str>> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `glTry(mode = GL_X, data = {1.5, -2, "hi"}) = 7`, and then the same function again with no arguments.
    fn events() -> Vec<u8> {
        let first = b"\x05\0\0\x09\x05glTry\x02\x04mode\x04data\x01\0\x09\x03\x01\x04GL_X\x04\x2a\x04\x2a";
        let list = b"\x01\x01\x0b\x03\x05\0\0\xc0\x3f\x03\x02\x07\x02hi\0";
        [&first[..], list, b"\x01\0\x02\x04\x07\0", b"\0\0\x09\0\x01\x01\0"].concat()
    }

    fn packed(events: &[u8]) -> Vec<u8> {
        let block = snap::raw::Encoder::new().compress_vec(events).unwrap();
        [b"at", &(block.len() as u32).to_le_bytes()[..], &block].concat()
    }

    fn read(file: Vec<u8>) -> Result<(Vec<Call>, bool)> {
        let mut reader = CallReader::new(Box::new(Cursor::new(file)))?;
        let calls = std::iter::from_fn(|| reader.next_call().transpose()).collect::<Result<_>>()?;
        Ok((calls, reader.is_cut_short))
    }

    #[test]
    fn calls_are_read_with_their_names_and_exact_values() {
        let (calls, is_cut_short) = read(packed(&events())).unwrap();
        assert_eq!(calls.iter().map(Call::to_string).collect::<Vec<_>>(), ["glTry(GL_X, ...)", "glTry(0, 0)"]);
        let data = [Argument::Number(1.5), Argument::Number(-2.0), Argument::Text("hi".into())];
        assert_eq!((calls[0].get("mode").int(), calls[0].get("data").items()), (42, &data[..]));
        assert_eq!((calls[0].result.int(), calls[1].number, is_cut_short), (7, 1, false));
    }

    #[test]
    fn a_file_that_ends_within_a_call_or_a_block_is_cut_short() {
        let events = events();
        for lost in 1..7 {
            let (calls, is_cut_short) = read(packed(&events[..events.len() - lost])).unwrap();
            assert_eq!((calls.len(), is_cut_short), (1, true), "{lost}");
        }
        let (calls, is_cut_short) = read([packed(&events), vec![99, 0, 0, 0, 1]].concat()).unwrap();
        assert_eq!((calls.len(), is_cut_short), (2, true));
    }

    #[test]
    fn damage_gives_an_error_or_well_formed_calls_and_never_a_panic() {
        let (mut random, mut refused) = (fastrand::Rng::with_seed(11), 0);
        for round in 0..5000 {
            let mut bytes = if round % 2 == 0 { events() } else { packed(&events()) };
            for _ in 0..random.u8(1..4) {
                let at = random.usize(..bytes.len());
                bytes[at] = if random.bool() { random.u8(..16) } else { random.u8(..) };
            }
            match read(if round % 2 == 0 { packed(&bytes) } else { bytes }) {
                Ok((calls, _)) => {
                    assert!(calls.iter().all(|call| call.arguments.len() == call.signature.parameters.len()))
                }
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 1000, "{refused}");
    }
}
