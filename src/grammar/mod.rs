//! From clean lines to dumps.
//!
//! Reading never fails on what a text says: each line is typed, kept as unknown, kept as
//! malformed with a diagnostic, or left as surrounding text. Structure comes from headings and
//! labels, never from indentation.
//!
//! [`mend`] undoes wrapping and joining, and the [`scanner`] offers each line to the readers:
//! one for each layout, each of which fills a [`DumpBuilder`].

mod around;
mod banner;
mod builder;
mod clinfo;
mod companion;
mod cut;
mod hipinfo;
mod label;
mod mend;
mod parsers;
mod recording;
mod rocminfo;
mod run;
mod scanner;
mod silence;
mod target;
mod value;

pub use value::decode_ascii_uuid;

use crate::record::{Dialect, Dump, LimitExceeded, Role, Tool};
use crate::transcript::{self, Line, Transcript};
use builder::DumpBuilder;

#[derive(Debug, Clone, Copy, Default)]
pub struct ReadOptions {
    /// Keep each dump's own lines and what they became, for evidence and reports.
    pub keep_lines: bool,
    /// The text is a host's answer in a sweep. If it holds no dump, it gives a failed one.
    pub expects_dump: bool,
}

/// The dumps and companions in one host's text, in order.
pub fn read(text: &Transcript, options: ReadOptions) -> Result<Vec<Dump>, LimitExceeded> {
    let mut scanner = scanner::Scanner::new(options);
    let mut mender = mend::Mender::new(text);
    let mut companions = companion::Companions::new(text.distinct(), options);
    transcript::read_lines(text, |line| {
        if line.is_kernels {
            mender.flush(&mut |line| scanner.feed(line))?;
            companions.count_stray();
            scanner.pass_kernel_line(line);
            return Ok(());
        }
        let Some(is_end_mark) = companions.take(&line)? else {
            return mender.push(line, &mut |line| scanner.feed(line));
        };
        mender.flush(&mut |line| scanner.feed(line))?;
        scanner.pass_companion(&line, is_end_mark);
        Ok(())
    })?;
    mender.flush(&mut |line| scanner.feed(line))?;
    scanner.finish(companions.finish())
}

/// Whether the line is a labelled value of a dump, such as `Compute Unit:    8`.
pub fn is_field(line: &str) -> bool {
    label::leading(line).is_some_and(|field| field.is_padded)
}

/// Reads one run of one tool in one layout.
trait Reader {
    /// `after_break` says that other text lies between this line and the reader's last.
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, after_break: bool) -> LineUse;

    /// Splits a line that has the form of a field, but no known label, into label and value.
    fn unknown_field<'a>(
        &self,
        _builder: &DumpBuilder,
        _text: &'a str,
    ) -> Option<(&'a str, &'a str)> {
        None
    }

    /// Whether the lines so far are the tool's, and not text that merely resembles them.
    fn is_confirmed(&self, builder: &DumpBuilder) -> bool;

    /// Whether the layout's end mark was read.
    fn has_ended(&self) -> bool {
        false
    }

    /// Works out the devices' core fields and notes what is missing.
    fn conclude(&mut self, builder: &mut DumpBuilder) -> (Tool, Option<Dialect>);
}

/// What a reader made of a line.
enum LineUse {
    Taken(Role),
    Declined,
    /// The line is this tool's, but begins another run.
    NextRun,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TEXTS: [&str; 2] = [
        include_str!("../../corpus/mi300x-node/rocminfo.txt"),
        include_str!("../../corpus/mi300x-node/clinfo.txt"),
    ];

    /// Each changes how its line, or the next, is read.
    const DAMAGE: [&str; 12] =
        ["\n", "\r", "\r\n", " ", "...", "^C", "\x1b[0m", "> ", "***", "\\n", "Name: ", "log: "];

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]

        #[test]
        fn the_index_of_repeats_changes_no_result(
            text in prop::sample::select(&TEXTS[..]),
            edits in prop::collection::vec(
                (any::<prop::sample::Index>(), 0..60_usize, prop::sample::select(&DAMAGE[..])),
                0..40,
            ),
        ) {
            let mut text = text.to_owned();
            for (start, length, damage) in edits {
                let start = text.floor_char_boundary(start.index(text.len()));
                text.replace_range(start..text.floor_char_boundary(start + length), damage);
            }
            let options = ReadOptions { keep_lines: true, expects_dump: false };
            let results = |text: Transcript| read(&text, options).ok();
            prop_assert!(results(Transcript::new(&text)) == results(Transcript::unindexed(&text)));
        }
    }
}
