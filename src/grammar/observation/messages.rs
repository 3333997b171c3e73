//! The known lines of `data/messages.tsv`.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::Regex;

use crate::record::{ObservationKind, tsv};
use crate::transcript;

struct Message {
    kind: ObservationKind,
    phrase: &'static str,
    pattern: &'static str,
    compiled: OnceLock<Regex>,
}

static MESSAGES: LazyLock<Vec<Message>> = LazyLock::new(|| {
    let rows = tsv::rows(include_str!("../../../data/messages.tsv"));
    rows.map(|[kind, phrase, pattern]| Message {
        kind: ObservationKind::from_spelling(kind).expect("a test reads every row"),
        phrase,
        pattern,
        compiled: OnceLock::new(),
    })
    .collect()
});

static PHRASES: LazyLock<AhoCorasick> =
    LazyLock::new(|| transcript::phrases(MESSAGES.iter().map(|message| message.phrase)));

pub fn may_occur_in(text: &str) -> bool {
    PHRASES.is_match(text)
}

pub fn read(line: &str) -> impl Iterator<Item = (ObservationKind, String)> {
    PHRASES.find_iter(line).filter_map(move |found| {
        let message = &MESSAGES[found.pattern()];
        let compile = || Regex::new(message.pattern).expect("a test reads every row");
        let value = message.compiled.get_or_init(compile).captures(line)?.get(1)?;
        Some((message.kind, value.as_str().to_owned()))
    })
}
