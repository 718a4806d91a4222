//! Reads apitrace's binary format, as its docs/FORMAT.markdown gives it. `apitrace dump` will not
//! do, because it rounds floats.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};

#[derive(Clone, Debug, Default)]
pub enum Argument {
    #[default]
    Null,
    /// Every integer that GL takes, and every pointer that is an offset, fits exactly.
    Number(f64),
    /// A GL constant and its name.
    Named(f64, Rc<str>),
    Bytes(Rc<Vec<u8>>),
    List(Vec<Argument>),
}

impl Argument {
    pub fn number(&self) -> f64 {
        match self {
            Self::Number(number) | Self::Named(number, _) => *number,
            _ => 0.0,
        }
    }

    pub fn bytes(&self) -> Option<&Rc<Vec<u8>>> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            Self::Named(_, name) => name.to_string(),
            _ => (self.number() as f32).to_string(),
        }
    }

    /// A list's items, or else the value alone.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }
}

pub struct Call {
    pub number: u64,
    pub name: Rc<str>,
    pub arguments: Vec<Argument>,
    pub result: Argument,
    /// Added by apitrace, not made by the program.
    pub is_fake: bool,
}

impl Call {
    pub fn argument(&self, index: usize) -> &Argument {
        const NULL: &Argument = &Argument::Null;
        self.arguments.get(index).unwrap_or(NULL)
    }

    pub fn int(&self, index: usize) -> u32 {
        self.argument(index).number() as i64 as u32
    }
}

/// The file is a series of Snappy blocks, each after its length.
struct Blocks {
    file: BufReader<File>,
    block: Cursor<Vec<u8>>,
}

impl Read for Blocks {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.block.position() == self.block.get_ref().len() as u64 {
            let mut length = [0; 4];
            self.file.read_exact(&mut length)?;
            let compressed = read_bytes(&mut self.file, u32::from_le_bytes(length).into())?;
            if compressed.is_empty() || snap::raw::decompress_len(&compressed)? > 64 << 20 {
                return Err(ErrorKind::InvalidData.into());
            }
            self.block = Cursor::new(snap::raw::Decoder::new().decompress_vec(&compressed)?);
        }
        self.block.read(out)
    }
}

/// Grows with the data, so that a damaged length cannot exhaust memory.
fn read_bytes(from: &mut impl Read, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if from.take(count).read_to_end(&mut bytes)? as u64 == count {
        Ok(bytes)
    } else {
        Err(ErrorKind::UnexpectedEof.into())
    }
}

/// Each signature is spelled out where it first occurs, and is only an id after that.
pub struct CallReader {
    input: Blocks,
    functions: HashMap<u64, Rc<str>>,
    enums: HashMap<u64, HashMap<i64, Rc<str>>>,
    bitmasks: HashSet<u64>,
    struct_sizes: HashMap<u64, u64>,
    stack_frames: HashSet<u64>,
    entered: HashMap<u64, Call>,
    calls_seen: u64,
}

impl CallReader {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        ensure!(read_bytes(&mut file, 2)? == b"at", "it does not begin as one");
        let mut reader = Self {
            input: Blocks { file, block: Cursor::default() },
            functions: HashMap::new(),
            enums: HashMap::new(),
            bitmasks: HashSet::new(),
            struct_sizes: HashMap::new(),
            stack_frames: HashSet::new(),
            entered: HashMap::new(),
            calls_seen: 0,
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

    /// `None` at the end, which for a program that was stopped may fall in the middle of a call.
    pub fn next_call(&mut self) -> Result<Option<Call>> {
        loop {
            match self.event() {
                Ok(None) => {}
                Err(error)
                    if error
                        .downcast_ref::<io::Error>()
                        .is_some_and(|error| error.kind() == ErrorKind::UnexpectedEof) =>
                {
                    return Ok(None);
                }
                finished => return finished,
            }
        }
    }

    fn event(&mut self) -> Result<Option<Call>> {
        match self.array()? {
            [0] => {
                let (_thread, id) = (self.uint()?, self.uint()?);
                if !self.functions.contains_key(&id) {
                    let name = self.name()?;
                    (0..self.uint()?).try_for_each(|_| self.bytes().map(drop))?;
                    self.functions.insert(id, name);
                }
                let call = Call {
                    number: self.calls_seen,
                    name: self.functions[&id].clone(),
                    arguments: Vec::new(),
                    result: Argument::Null,
                    is_fake: false,
                };
                self.calls_seen += 1;
                let call = self.details(call)?;
                self.entered.insert(call.number, call);
                Ok(None)
            }
            [1] => {
                let number = self.uint()?;
                let Some(call) = self.entered.remove(&number) else { bail!("call {number} ends before it begins") };
                self.details(call).map(Some)
            }
            [other] => bail!("unknown event {other}"),
        }
    }

    fn details(&mut self, mut call: Call) -> Result<Call> {
        loop {
            match self.array()? {
                [0] => return Ok(call),
                [1] => {
                    let index = self.uint()? as usize;
                    ensure!(index < 256, "a call has {index} arguments");
                    call.arguments.resize(call.arguments.len().max(index + 1), Argument::Null);
                    call.arguments[index] = self.value(0)?;
                }
                [2] => call.result = self.value(0)?,
                [4] => (0..self.uint()?).try_for_each(|_| self.skip_stack_frame())?,
                [5] => call.is_fake = self.uint()? & 1 == 1,
                [other] => bail!("unknown call detail {other}"),
            }
        }
    }

    fn skip_stack_frame(&mut self) -> Result<()> {
        let id = self.uint()?;
        if self.stack_frames.insert(id) {
            loop {
                match self.array()? {
                    [0] => break,
                    [1..=3] => drop(self.bytes()?),
                    _ => _ = self.uint()?,
                }
            }
        }
        Ok(())
    }

    fn value(&mut self, depth: u32) -> Result<Argument> {
        ensure!(depth < 32, "values nest without end");
        Ok(match self.array::<1>()?[0] {
            0 => Argument::Null,
            1 => Argument::Number(0.0),
            2 => Argument::Number(1.0),
            3 => Argument::Number(-(self.uint()? as f64)),
            4 | 13 => Argument::Number(self.uint()? as f64),
            5 => Argument::Number(f32::from_le_bytes(self.array()?).into()),
            6 => Argument::Number(f64::from_le_bytes(self.array()?)),
            7 | 8 => Argument::Bytes(Rc::new(self.bytes()?)),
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
                if self.bitmasks.insert(id) {
                    (0..self.uint()?).try_for_each(|_| self.bytes().and_then(|_| self.uint()).map(drop))?;
                }
                Argument::Number(self.uint()? as f64)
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

    fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes).map(|()| bytes)
    }

    /// Seven bits a byte, lowest first.
    fn uint(&mut self) -> io::Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.array()?;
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
