//! Every conversion between the host's pointers and Rust's values. `name` is the parameter's, for messages.

use std::ffi::CStr;
use std::ptr::NonNull;

use libc::c_char;

use crate::{Error, ErrorKind, Result, require};

#[inline]
fn checked<T>(pointer: *const T, name: &str) -> Result<NonNull<T>> {
    #[cold]
    fn refusal(name: &str, is_null: bool) -> Error {
        let fault = if is_null { "NULL" } else { "not aligned for its type" };
        Error::new(ErrorKind::InvalidArgument, format!("`{name}` is {fault}; pass a valid pointer"))
    }
    NonNull::new(pointer.cast_mut()).filter(|_| pointer.is_aligned()).ok_or_else(|| refusal(name, pointer.is_null()))
}

/// As [`checked`], for `len` elements. An empty array may be NULL.
#[inline]
fn checked_array<T>(pointer: *const T, len: usize, name: &str) -> Result<NonNull<T>> {
    if len == 0 {
        return Ok(NonNull::dangling());
    }
    let fits = len <= isize::MAX as usize / size_of::<T>();
    require!(fits, LimitExceeded, "`{name}` would be larger than memory; check the counts passed with it");
    checked(pointer, name)
}

#[inline]
pub unsafe fn object<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    Ok(checked(pointer, name)?.as_ref())
}

#[inline]
pub unsafe fn object_mut<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    Ok(checked(pointer, name)?.as_mut())
}

#[inline]
pub unsafe fn array<'a, T>(pointer: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    Ok(NonNull::slice_from_raw_parts(checked_array(pointer, len, name)?, len).as_ref())
}

pub unsafe fn fixed_array<T: Copy, const N: usize>(pointer: *const T, name: &str) -> Result<[T; N]> {
    object(pointer.cast(), name).copied()
}

#[inline]
pub unsafe fn optional_array<'a, T>(pointer: *const T, len: usize, name: &str) -> Result<Option<&'a [T]>> {
    (!pointer.is_null()).then(|| array(pointer, len, name)).transpose()
}

pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    CStr::from_ptr(checked(pointer, name)?.as_ptr())
        .to_str()
        .map_err(|_| Error::new(ErrorKind::InvalidArgument, format!("`{name}` is not UTF-8; convert it first")))
}

pub unsafe fn optional_text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    if pointer.is_null() { Ok("") } else { text(pointer, name) }
}

/// Refuses more than `limit` names before it reads any.
pub unsafe fn texts<'a>(pointers: *const *const c_char, len: usize, limit: usize, name: &str) -> Result<Vec<&'a str>> {
    require!(len <= limit, LimitExceeded, "`{name}` has {len} names, and the limit is {limit}; pass fewer");
    let pointers = array(pointers, len, name)?;
    let mut texts = Vec::new();
    texts.try_reserve_exact(len)?;
    for (index, &pointer) in pointers.iter().enumerate() {
        // The element's name is spelled only on failure, by trying again.
        texts.push(text(pointer, name).or_else(|_| text(pointer, &format!("{name}[{index}]")))?);
    }
    Ok(texts)
}

/// The host's memory for a result, checked before the work and written after it, so that a failure
/// leaves it untouched. It may be uninitialised or overlap an input, so it never becomes a reference.
pub struct Output<T> {
    start: NonNull<T>,
    len: usize,
}

impl<T: Copy> Output<T> {
    #[inline]
    pub unsafe fn new(pointer: *mut T, len: usize, name: &str) -> Result<Self> {
        Ok(Self { start: checked_array(pointer, len, name)?, len })
    }

    pub unsafe fn with_capacity(pointer: *mut T, capacity: usize, len: usize, name: &str) -> Result<Self> {
        require!(capacity >= len, InvalidArgument, "`{name}` has room for {capacity} values; it needs {len}");
        Self::new(pointer, len, name)
    }

    #[inline]
    pub fn fill(self, values: impl IntoIterator<Item = T>) {
        for (index, value) in (0..self.len).zip(values) {
            // SAFETY: the constructor's caller vouched for `len` elements.
            unsafe { self.start.add(index).write(value) };
        }
    }
}

pub unsafe fn give<T: Copy>(pointer: *mut T, name: &str, value: T) -> Result<()> {
    checked(pointer, name)?.write(value);
    Ok(())
}

pub unsafe fn give_all<T: Copy>(
    pointer: *mut T,
    capacity: usize,
    name: &str,
    values: impl ExactSizeIterator<Item = T>,
) -> Result<()> {
    Output::with_capacity(pointer, capacity, values.len(), name)?.fill(values);
    Ok(())
}

/// Hands the host a new object. The handle is NULL unless `make` succeeds.
pub unsafe fn create<T>(handle: *mut *mut T, name: &str, make: impl FnOnce() -> Result<T>) -> Result<()> {
    let handle = checked(handle, name)?;
    handle.write(std::ptr::null_mut());
    handle.write(Box::into_raw(Box::new(make()?)));
    Ok(())
}

pub unsafe fn release<T>(handle: *mut T) {
    if !handle.is_null() {
        drop(Box::from_raw(handle));
    }
}

/// `Iterator::collect` that reports a failed allocation.
pub fn collected<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(items.len())?;
    list.extend(items);
    Ok(list)
}

/// The element at an index that the host chose.
pub fn element<'a, T>(items: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    let count = items.len();
    require!(index < count, InvalidArgument, "there is no {what} {index}; there are {count}, numbered from 0");
    Ok(&items[index])
}

/// The error for an integer that is none of the constants that start with `prefix`.
#[cold]
pub fn unknown_constant(value: impl std::fmt::Display, name: &str, prefix: &str) -> Error {
    Error::new(ErrorKind::InvalidArgument, format!("`{name}` cannot be {value}; pass a {prefix}* constant"))
}
