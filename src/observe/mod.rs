//! The lines around a dump that say something of the host.
//!
//! [`messages`] knows what programs print, [`form`] what people fill in, and [`container`] the
//! commands that start one. [`prose`] tells a printed message from one that a person only names.

mod container;
mod form;
mod found;
mod messages;
mod os;
mod post;
mod prose;
mod restated;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::grammar;
use crate::record::{Basis, Observation, ObservationKind};
use crate::transcript::{self, Hints, Line, LineCache, TERMINAL_WIDTH, Transcript};
use found::Found;

/// A text with none of these has no observation, and is not read line by line.
static PHRASES: LazyLock<AhoCorasick> = LazyLock::new(|| transcript::phrases(phrases()));

fn phrases() -> Vec<&'static str> {
    // A page may have turned the blanks within any phrase into no-break spaces.
    let others = [container::PHRASE, restated::PHRASE, "\u{a0}\u{a0}"]
        .into_iter()
        .chain(form::PHRASES)
        .chain(post::PHRASES);
    let mut phrases: Vec<_> = messages::phrases().chain(others).collect();
    phrases.sort_unstable();
    phrases.dedup();
    // A search for `kfd` finds `/dev/kfd` too.
    let is_needed =
        |phrase: &&str| phrases.iter().all(|part| part == phrase || !phrase.contains(part));
    phrases.iter().copied().filter(is_needed).collect()
}

/// The observations in one host's text, in order of line.
pub fn observe(text: &Transcript) -> Vec<Observation> {
    static HINTS: LazyLock<Hints> = LazyLock::new(|| Hints::new(phrases()));
    if !HINTS.any_line(text.distinct(), |line| PHRASES.is_match(line)) {
        return Vec::new();
    }
    let mut observer =
        Observer { title: prose::heading_title(text.whole()), ..Observer::default() };
    // A line beyond the limit ends the reading. `grammar::read` reports it.
    let _ = transcript::read_lines(text, |line| {
        observer.take(line);
        Ok(())
    });
    observer.found.in_order()
}

/// What one line says.
#[derive(Debug, PartialEq)]
struct Reading {
    kind: ObservationKind,
    value: String,
    basis: Basis,
}

#[derive(Default)]
struct Observer<'a> {
    found: Found,
    /// The number of the line that is the post's title.
    title: Option<u32>,
    /// The last line that was neither blank nor a fence.
    previous: Option<Line<'a>>,
    are_fields: LineCache<bool>,
    examples: prose::Examples,
    form: form::Form,
    container: container::Commands,
    authors: post::Authors,
}

impl<'a> Observer<'a> {
    fn take(&mut self, line: Line<'a>) {
        let is_example = self.examples.covers(&line.text);
        if line.text.is_empty() || prose::is_fence(&line.text) {
            return;
        }
        // Where `uname -a` stands above a dump, nearly all lines are the dump's.
        let is_field = || grammar::is_field(&line.text);
        if self.are_fields.get(line.key(), is_field) {
            self.read_field(&line);
        } else if !is_example && self.title != Some(line.number) {
            self.read(&line);
        }
        self.previous = Some(line);
    }

    /// A dump's field says nothing of the host, but it ends what came before it.
    fn read_field(&mut self, line: &Line) {
        self.form.forget_heading();
        if let Some((reading, number, text)) = self.container.read(line, false) {
            self.found.add(reading, number, &text);
        }
    }

    fn read(&mut self, line: &Line) {
        if let Ok((_, reading)) = restated::comment(&line.text) {
            let text = format!("{}: {}", reading.kind, reading.value);
            return self.found.add(reading, line.number, &text);
        }
        let previous = self.previous.as_ref();
        let mut readings = self.form.read(&line.text);
        let previous_text = previous.map_or("", |previous| &previous.text);
        readings.extend(messages::answers(previous_text, &line.text));
        if PHRASES.is_match(&*line.text) {
            readings.extend(messages::read(&line.text));
            if let Some(post) = self.authors.read(&line.text) {
                self.found.add_each(post, line.number, &line.text);
            }
        }
        let is_no_device = readings.iter().any(|read| read.kind == ObservationKind::NoDevice);
        readings.into_iter().for_each(|reading| self.found.add(reading, line.number, &line.text));
        if let Some((reading, number, text)) = self.container.read(line, is_no_device) {
            self.found.add(reading, number, &text);
        }
        if let Some(head) = previous.filter(|previous| previous.width == TERMINAL_WIDTH) {
            let blanks = " ".repeat(head.padding + line.indent);
            let whole = format!("{}{blanks}{}", head.text, line.text);
            if PHRASES.is_match(&whole) {
                for reading in messages::read_wrapped(&whole, head.text.len()) {
                    self.found.correct(reading, head.number, &whole);
                }
            }
        }
    }
}
