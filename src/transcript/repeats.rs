//! An index of the equal lines within one text.
//!
//! A dump says nearly the same of each card, so four in five of a node's lines are repeats. Each
//! distinct line has a [`LineKey`], and work that depends only on its text is done once.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::physical::{Physical, line_end, physical_lines};

/// A larger text is a log or a sweep, in which few lines repeat. It is not indexed.
const LARGEST_INDEXED: usize = 1 << 20;

/// A text, and which of its lines are equal.
pub struct Transcript<'a> {
    whole: &'a str,
    distinct: Cow<'a, str>,
    /// For each line, its index in `distinct`. Empty if the text is not indexed.
    order: Vec<LineKey>,
}

/// Lines of one text that have the same key are equal, byte for byte.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LineKey(u32);

impl<'a> Transcript<'a> {
    pub fn new(whole: &'a str) -> Self {
        /// About what an eight-GPU host's dump has.
        const USUAL_DISTINCT: usize = 200;

        if whole.len() > LARGEST_INDEXED {
            return Self::unindexed(whole);
        }
        let line_end = line_end(whole);
        let mut texts: Vec<&str> = Vec::with_capacity(USUAL_DISTINCT);
        let mut first_indexs =
            FxHashMap::with_capacity_and_hasher(USUAL_DISTINCT, Default::default());
        let mut order: Vec<LineKey> = Vec::new();
        // Lines repeat in runs, so the one to expect is what followed this line the first time.
        let (mut rest, mut expected) = (whole, 0);
        while !rest.is_empty() {
            let is_next = |key: &LineKey| rest.starts_with(texts[key.0 as usize]);
            if !order.get(expected).is_some_and(is_next) {
                let end = memchr::memchr(line_end, rest.as_bytes()).map_or(rest.len(), |at| at + 1);
                expected = *first_indexs.entry(&rest[..end]).or_insert(order.len());
                if expected == order.len() {
                    order.push(LineKey(texts.len() as u32));
                    texts.push(&rest[..end]);
                    (rest, expected) = (&rest[end..], order.len());
                    continue;
                }
            }
            let key = order[expected];
            order.push(key);
            (rest, expected) = (&rest[texts[key.0 as usize].len()..], expected + 1);
        }
        Self { whole, distinct: texts.concat().into(), order }
    }

    /// Gives the same lines as [`Self::new`], but no keys.
    pub fn unindexed(whole: &'a str) -> Self {
        Self { whole, distinct: whole.into(), order: Vec::new() }
    }

    pub fn whole(&self) -> &'a str {
        self.whole
    }

    /// The text less any repeats of a line, for asking whether some line holds something.
    pub fn distinct(&self) -> &str {
        &self.distinct
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = (Physical<'_>, Option<LineKey>)> {
        let (indexed, unindexed) =
            if self.order.is_empty() { ("", self.whole) } else { (self.distinct(), "") };
        let lines: Vec<_> = physical_lines(indexed).collect();
        let numbered = move |(key, number): (&LineKey, u32)| {
            (Physical { number, ..lines[key.0 as usize] }, Some(*key))
        };
        let unindexed = physical_lines(unindexed).map(|line| (line, None));
        self.order.iter().zip(1..).map(numbered).chain(unindexed)
    }
}

/// The results of one function of a line, for the lines of one text.
#[derive(Debug)]
pub struct LineCache<T>(Vec<Option<T>>);

impl<T> Default for LineCache<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Clone> LineCache<T> {
    #[inline]
    pub fn has(&self, key: Option<LineKey>) -> bool {
        key.and_then(|key| self.0.get(key.0 as usize)).is_some_and(Option::is_some)
    }

    /// The cached result for `key`, from `work` the first time. Without a key, `work` always runs.
    #[inline]
    pub fn get(&mut self, key: Option<LineKey>, work: impl FnOnce() -> T) -> T {
        /// Each run in a text has a table of its own, so tables must stay small.
        const MOST_KEYS: usize = 2048;

        let index = key.map(|key| key.0 as usize);
        let Some(index) = index.filter(|index| *index < MOST_KEYS) else { return work() };
        if index >= self.0.len() {
            self.0.resize_with((index + 1).next_multiple_of(256), || None);
        }
        self.0[index].get_or_insert_with(work).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_line_is_kept_once() {
        let text = Transcript::new("a\nb\na\nb\nab\na\r\nb\na");
        assert_eq!(text.distinct(), "a\nb\nab\na\r\na");
        assert_eq!(text.order, [0, 1, 0, 1, 2, 3, 1, 4].map(LineKey));
    }

    proptest::proptest! {
        #[test]
        fn the_index_gives_back_the_lines(text in "[aé \r\n]{0,40}|[ab\r]{0,20}") {
            let lines = |text: Transcript| -> Vec<_> {
                text.lines().map(|(it, _)| (it.number, it.text.to_owned(), it.terminated)).collect()
            };
            assert_eq!(lines(Transcript::new(&text)), lines(Transcript::unindexed(&text)));
        }
    }
}
