use std::{ops::Range, ptr, vec};

use crate::{host, Request};

/// A pattern that the host matches in linear time. Make it in a setup function, where an invalid
/// one fails the load with its cause.
#[derive(Clone, Copy, Debug)]
pub struct Pattern(i32);

impl Pattern {
    /// Compiles an RE2 expression that sees through full-width forms and invisible characters.
    pub fn regex(expression: &str) -> Self {
        Self::compile(expression, 0)
    }

    /// Compiles an RE2 expression that is matched against the text as it is.
    pub fn exact(expression: &str) -> Self {
        Self::compile(expression, 1)
    }

    /// Compiles a list of words and phrases. It ignores case, width and runs of white space, and
    /// matches whole words except in scripts that are written without spaces.
    pub fn words(words: impl IntoIterator<Item = impl ToString>) -> Self {
        let line = |word: String| word.replace('\n', " ") + "\n";
        let list: String = words.into_iter().map(|w| line(w.to_string())).collect();
        Self::compile(&list, 2)
    }

    fn compile(source: &str, syntax: i32) -> Self {
        // SAFETY: the host reads only the string.
        Self(unsafe { host::compile(source.as_ptr(), source.len(), syntax) })
    }

    /// Reports whether the request's text has a match.
    pub fn is_match(self, _: Request) -> bool {
        !self.page(None, 0, 1).is_empty()
    }

    /// Reports whether `text` has a match.
    pub fn is_match_in(self, text: &str) -> bool {
        !self.page(Some(text), 0, 1).is_empty()
    }

    /// Iterates over the matches in the request's text, without copying that into the guest.
    pub fn find(self, _: Request) -> Matches<'static> {
        Matches::new(self, None)
    }

    /// Iterates over the matches in `text`.
    pub fn find_in(self, text: &str) -> Matches<'_> {
        Matches::new(self, Some(text))
    }

    /// Reports every match in the request's text under `label`, and returns the first.
    pub fn mark(self, req: Request, label: &str) -> Option<Range<usize>> {
        let mut first = None;
        for found in self.find(req) {
            req.mark(found.clone(), label);
            first.get_or_insert(found);
        }
        first
    }

    fn page(self, text: Option<&str>, skip: usize, cap: usize) -> Vec<[u32; 2]> {
        let (text, len) = text.map_or((ptr::null(), -1), |s| (s.as_ptr(), s.len() as isize));
        let mut page = Vec::with_capacity(cap);
        // SAFETY: the host reads only the text, and writes as many matches as it says, up to cap.
        unsafe {
            let count = host::find(self.0, text, len, skip, page.as_mut_ptr(), cap);
            page.set_len(count);
        }
        page
    }
}

/// The matches of a pattern, as byte ranges of the text before any folding.
#[derive(Debug)]
#[must_use]
pub struct Matches<'a> {
    pattern: Pattern,
    text: Option<&'a str>,
    page: vec::IntoIter<[u32; 2]>,
    fetched: usize,
    more: bool,
}

impl<'a> Matches<'a> {
    fn new(pattern: Pattern, text: Option<&'a str>) -> Self {
        Self {
            pattern,
            text,
            page: Vec::new().into_iter(),
            fetched: 0,
            more: true,
        }
    }
}

impl Iterator for Matches<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.page.len() == 0 && self.more {
            let cap = self.fetched.clamp(8, 4096) * 8;
            self.page = self.pattern.page(self.text, self.fetched, cap).into_iter();
            self.fetched += self.page.len();
            self.more = self.page.len() == cap;
        }
        let [start, end] = self.page.next()?;
        Some(start as usize..end as usize)
    }
}

/// Returns `text` as [`Pattern::regex`] sees it, so that "１３８" is "138".
pub fn fold(text: &str) -> String {
    let mut bytes = vec![0; text.len()];
    loop {
        let cap = bytes.len();
        // SAFETY: the host reads only the text, and writes at most cap bytes.
        let size = unsafe { host::fold(text.as_ptr(), text.len(), bytes.as_mut_ptr(), cap) };
        bytes.resize(size, 0);
        if size <= cap {
            return host::text(bytes);
        }
    }
}
