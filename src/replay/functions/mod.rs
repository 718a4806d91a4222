//! Calls any GL function by its name. `generate.rs` makes the table of them.
#![allow(unsafe_code)]

use std::any::Any;
use std::ffi::{CString, c_char, c_void};
use std::sync::atomic::{AtomicPtr, Ordering};

use gl::types::GLenum;

use crate::record::recording::call::Argument;

/// The most items that a call may claim for a list, unless the recording holds more.
const MAX_COUNT: usize = 1 << 16;

pub struct Function {
    name: &'static str,
    arity: usize,
    /// If it takes a list: the places of its `GLsizei` parameters. The list's length is one of them.
    sizes: &'static [usize],
    /// The place of a parameter that is an offset into a buffer, and that buffer's target.
    pub offset: Option<(usize, GLenum)>,
    invoke: unsafe fn(*const c_void, &mut Arguments) -> i64,
}

/// What a call gave.
#[derive(Default)]
pub struct Returned {
    pub result: i64,
    /// Those of `glGenBuffers` and its like.
    pub new_names: Vec<u32>,
}

macro_rules! signature {
    ($name:ident($($type:ty),*) -> $result:ty) => {
        unsafe fn $name(address: *const c_void, _arguments: &mut Arguments) -> i64 {
            type Pointer = unsafe extern "system" fn($($type),*) -> $result;
            // SAFETY: gl.xml gives this signature for the function at that address.
            unsafe { std::mem::transmute::<*const c_void, Pointer>(address)($(_arguments.next::<$type>()),*) }.number()
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/functions.rs"));

static ADDRESSES: [AtomicPtr<c_void>; FUNCTIONS.len()] = [const { AtomicPtr::new(std::ptr::null_mut()) }; _];

/// As `gl::load_with` does for the `gl` crate's own.
pub fn load_with(mut address_of: impl FnMut(&str) -> *const c_void) {
    for (function, address) in FUNCTIONS.iter().zip(&ADDRESSES) {
        address.store(address_of(function.name).cast_mut(), Ordering::Relaxed);
    }
}

/// A function that the driver has.
#[derive(Clone, Copy)]
pub struct Loaded {
    pub function: &'static Function,
    address: *const c_void,
}

/// An extension's function is found as the one that it later became, if that has as many parameters.
pub fn find(name: &str, arity: usize) -> Option<Loaded> {
    let name = name.trim_end_matches("ARB").trim_end_matches("EXT");
    let index = FUNCTIONS.binary_search_by_key(&name, |function| function.name).ok()?;
    let (function, address) = (&FUNCTIONS[index], ADDRESSES[index].load(Ordering::Relaxed).cast_const());
    (function.arity == arity && !address.is_null()).then_some(Loaded { function, address })
}

impl Loaded {
    /// `None` if the call claims a list that is too long to be real.
    ///
    /// # Safety
    /// A buffer must be bound wherever the call gives an offset, and behind each enabled attribute of a draw. GL would
    /// otherwise take the offset for an address. A size in bytes must be within the data that goes with it.
    pub unsafe fn call(self, all: &[Argument]) -> Option<Returned> {
        let count = self.function.sizes.iter().map(|&place| all[place].int() as i32).fold(1, i32::max) as usize;
        let longest = all.iter().map(|it| it.items().len().max(it.bytes().len())).fold(MAX_COUNT, usize::max);
        if count > longest {
            return None;
        }
        // A matrix for each item, or a stipple pattern, is the most that GL reads.
        let room = 16 * count.max(8);
        let may_lack_data = self.function.name.ends_with("BufferData") || self.function.name.ends_with("BufferStorage");
        let mut arguments =
            Arguments { rest: all.iter(), room, may_lack_data, kept: Vec::new(), new_names: Vec::new() };
        let result = unsafe { (self.function.invoke)(self.address, &mut arguments) };
        Some(Returned { result, new_names: arguments.new_names })
    }
}

/// For a function that takes only numbers, and lists of them.
pub fn set(name: &str, arguments: &[Argument]) {
    if let Some(loaded) = find(name, arguments.len()).filter(|it| it.function.offset.is_none()) {
        // SAFETY: it takes no offset, and each list gets all the room that GL can read.
        unsafe { loaded.call(arguments) };
    }
}

/// Hands out a call's arguments in order, and keeps alive what they point to.
struct Arguments<'a> {
    rest: std::slice::Iter<'a, Argument>,
    /// How many items each list is given, whatever was recorded.
    room: usize,
    may_lack_data: bool,
    kept: Vec<Box<dyn Any>>,
    new_names: Vec<u32>,
}

impl Arguments<'_> {
    fn next<T: Parameter>(&mut self) -> T {
        let argument = self.rest.next().expect("`find` has counted them");
        T::from(argument, self)
    }

    fn keep<T: Clone + 'static>(&mut self, mut items: Vec<T>, filling: T) -> *const T {
        items.resize(self.room.max(items.len() + 1), filling);
        let pointer = items.as_ptr();
        self.kept.push(Box::new(items));
        pointer
    }
}

trait Parameter: Copy + 'static {
    fn from(argument: &Argument, all: &mut Arguments) -> Self;
}

impl<T: Parameter> Parameter for *const T {
    fn from(argument: &Argument, all: &mut Arguments) -> Self {
        let items = argument.items().iter().map(|item| T::from(item, all)).collect();
        let zero = T::from(&Argument::Null, all);
        all.keep(items, zero)
    }
}

macro_rules! numbers {
    ($($type:ty: $through:ty),*) => {$(
        impl Parameter for $type {
            fn from(argument: &Argument, _: &mut Arguments) -> Self {
                argument.number() as $through as Self
            }
        }
    )*};
}

numbers!(u8: i64, i8: i64, u16: i64, i16: i64, u32: i64, i32: i64, isize: i64, f32: f32);

impl Parameter for f64 {
    fn from(argument: &Argument, _: &mut Arguments) -> Self {
        argument.number()
    }
}

impl Parameter for *mut u32 {
    fn from(_: &Argument, all: &mut Arguments) -> Self {
        all.new_names = vec![0; all.room];
        all.new_names.as_mut_ptr()
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Text(*const c_char);

impl Parameter for Text {
    fn from(argument: &Argument, all: &mut Arguments) -> Self {
        let text = argument.bytes().split(|&byte| byte == 0).next().unwrap_or_default();
        Self(all.keep(CString::new(text).unwrap_or_default().into_bytes(), 0).cast())
    }
}

/// Into a buffer, and never an address of ours.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Offset(usize);

impl Parameter for Offset {
    fn from(argument: &Argument, _: &mut Arguments) -> Self {
        Self(argument.number() as usize)
    }
}

/// Bytes that GL copies during the call.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Data(*const u8);

impl Parameter for Data {
    fn from(argument: &Argument, all: &mut Arguments) -> Self {
        Self(match argument {
            Argument::Bytes(bytes) if bytes.len() >= all.room => bytes.as_ptr(),
            // `glBufferData` takes no data for an empty buffer.
            Argument::Null if all.may_lack_data => std::ptr::null(),
            other => all.keep(other.bytes().to_vec(), 0),
        })
    }
}

trait Number {
    fn number(self) -> i64;
}

impl Number for () {
    fn number(self) -> i64 {
        0
    }
}

macro_rules! results {
    ($($type:ty),*) => {$(
        impl Number for $type {
            fn number(self) -> i64 {
                self.into()
            }
        }
    )*};
}

results!(u8, u32, i32);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_order_and_knows_each_offset() {
        assert!(FUNCTIONS.is_sorted_by_key(|function| function.name));
        let offset = |name: &str| FUNCTIONS.iter().find(|function| function.name == name).expect(name).offset;
        for (name, place, target) in [
            ("glTexImage1D", 7, gl::PIXEL_UNPACK_BUFFER),
            ("glTextureSubImage2D", 8, gl::PIXEL_UNPACK_BUFFER),
            ("glCompressedTexSubImage3D", 10, gl::PIXEL_UNPACK_BUFFER),
            ("glReadPixels", 6, gl::PIXEL_PACK_BUFFER),
            ("glDrawRangeElementsBaseVertex", 5, gl::ELEMENT_ARRAY_BUFFER),
            ("glMultiDrawElements", 3, gl::ELEMENT_ARRAY_BUFFER),
            ("glMultiDrawElementsIndirect", 2, gl::DRAW_INDIRECT_BUFFER),
            ("glVertexAttribLPointer", 4, gl::ARRAY_BUFFER),
            ("glVertexPointer", 3, gl::ARRAY_BUFFER),
        ] {
            assert_eq!(offset(name), Some((place, target)), "{name}");
        }
        for name in ["glCopyTexImage2D", "glBindImageTexture", "glTransformFeedbackVaryings", "glUniformSubroutinesuiv"]
        {
            assert_eq!(offset(name), None, "{name}");
        }
    }
}
