use std::fmt::{self, Write};

use crate::host;

/// The JSON type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Absent,
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

/// A place in the request or the config. It holds only a path: each method asks the host, which is
/// much cheaper than decoding JSON in the guest.
#[derive(Clone, Debug)]
pub struct Value(String);

impl Value {
    pub(crate) fn new(path: impl Into<String>) -> Self {
        Self(path.into())
    }

    /// Returns a member of an object.
    pub fn get(&self, key: &str) -> Self {
        let key = key.replace('~', "~0").replace('/', "~1");
        Self([&self.0, "/", &key].concat())
    }

    /// Returns an item of an array. A negative index counts from the end.
    pub fn index(&self, index: isize) -> Self {
        Self(format!("{}/{index}", self.0))
    }

    /// Follows a JSON Pointer, such as `/customer/id`.
    pub fn at(&self, pointer: &str) -> Self {
        Self([&self.0, pointer].concat())
    }

    /// Returns the value's type.
    pub fn kind(&self) -> Kind {
        // SAFETY: the host reads only the path.
        match unsafe { host::kind(self.0.as_ptr(), self.0.len()) } {
            1 => Kind::Null,
            2 => Kind::Bool,
            3 => Kind::Number,
            4 => Kind::String,
            5 => Kind::Array,
            6 => Kind::Object,
            _ => Kind::Absent,
        }
    }

    /// Reports whether there is a value, null included.
    pub fn exists(&self) -> bool {
        self.kind() != Kind::Absent
    }

    /// Returns the number of items in an array or members in an object, and otherwise zero.
    pub fn count(&self) -> usize {
        // SAFETY: the host reads only the path.
        usize::try_from(unsafe { host::count(self.0.as_ptr(), self.0.len()) }).unwrap_or(0)
    }

    /// Iterates over an array. Any other value has no items.
    pub fn items(&self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        let count = match self.kind() {
            Kind::Array => self.count(),
            _ => 0,
        };
        let array = self.clone();
        (0..count).map(move |i| array.index(i as isize))
    }

    /// Returns a string's content or the JSON of any other value. `to_string` gives "" for `None`.
    pub fn string(&self) -> Option<String> {
        let (path, len) = (self.0.as_ptr(), self.0.len());
        // SAFETY: the host reads only the path, and fills the buffer or traps.
        unsafe {
            let size = usize::try_from(host::size(path, len)).ok()?;
            let mut bytes = Vec::with_capacity(size);
            let filled = usize::try_from(host::read(path, len, bytes.as_mut_ptr(), size)).ok()?;
            bytes.set_len(filled);
            Some(host::text(bytes))
        }
    }

    /// Returns a number, or the one that a string holds.
    pub fn float(&self) -> Option<f64> {
        self.string()?.parse().ok().filter(|n: &f64| !n.is_nan())
    }

    /// Is [`Self::float`] without the fraction, and exact for every `i64`.
    pub fn int(&self) -> Option<i64> {
        let exact = self.string()?.parse().ok();
        exact.or_else(|| Some(self.float()? as i64))
    }

    /// Reports whether the value is true.
    pub fn is_true(&self) -> bool {
        self.string().is_some_and(|s| s == "true")
    }

    pub(crate) fn text(&self) -> String {
        self.string().unwrap_or_default()
    }

    /// Is `int` for the host's own counts, without the weight of parsing floats.
    pub(crate) fn natural<T: std::str::FromStr>(&self) -> Option<T> {
        self.string()?.parse().ok()
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text())
    }
}

/// Returns `s` as a JSON string.
pub fn quote(s: &str) -> String {
    let mut out = String::from('"');
    for c in s.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\0'..' ' => _ = write!(out, "\\u{:04x}", u32::from(c)),
            _ => out.push(c),
        }
    }
    out + "\""
}
