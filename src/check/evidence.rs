//! Finds the lines that a finding's clues point to.

use serde::Serialize;

use super::{Clue, Finding};
use crate::machine::Sources;
use crate::record::{Dump, DumpLine, Event, Fields, Role, key};

/// Enough to show the cause, however often a dump repeats it.
const MOST_LINES: usize = 6;
/// A list of extensions, or all of `clinfo --json`, is one line.
const LONGEST_TEXT: usize = 300;

/// A line that shows a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// The path as given, or `-`.
    pub source: String,
    /// The physical line of the source.
    pub line: u32,
    /// The line, or the part of a long one that matters.
    pub text: String,
    #[serde(skip)]
    pub(crate) role: Role,
}

pub fn evidence(finding: &Finding, sources: &Sources) -> Vec<Evidence> {
    let mut found = Vec::new();
    for evidence in finding.clues.iter().flat_map(|clue| lines(clue, sources)) {
        if found.len() < MOST_LINES && !found.iter().any(|it| is_same_line(it, &evidence)) {
            found.push(evidence);
        }
    }
    found.sort_by(|a, b| (&a.source, a.line).cmp(&(&b.source, b.line)));
    found
}

/// A complaint and another event may quote one line, with and without its blanks.
fn is_same_line(one: &Evidence, other: &Evidence) -> bool {
    (&one.source, one.line) == (&other.source, other.line)
        && one.text.split_whitespace().eq(other.text.split_whitespace())
}

fn lines(clue: &Clue, sources: &Sources) -> Vec<Evidence> {
    let dump_at = |place: usize| &sources.dumps[place].1;
    let in_use = || sources.built.dumps.iter().map(|place| dump_at(*place));
    let machine = &sources.built.machine;
    match clue {
        Clue::Field(0, name) => {
            let printed = in_use().rev().find_map(|dump| field_line(dump, &dump.fields, name));
            Vec::from_iter(printed.or_else(|| machine.event_behind(name).map(Evidence::from)))
        }
        // A stored machine's event lacks its file, so the same event is taken from the texts.
        Clue::Event(event) => {
            let located = machine.events().iter().find(|own| *own == &**event);
            let event = located.unwrap_or(event);
            // A complaint's words may be the reader's own, such as `no platform`.
            let mut dumps =
                in_use().filter(|it| event.complaint.is_some() && it.source == event.source);
            vec![
                dumps
                    .find_map(|dump| line_at(dump, event.line, &event.text))
                    .unwrap_or(event.into()),
            ]
        }
        Clue::Field(position, _) if let Some(event) = machine.event_naming(*position) => {
            vec![event.into()]
        }
        Clue::Field(position, name) => {
            let mut entries = sources.built.entries.get(*position).into_iter().flatten();
            Vec::from_iter(entries.find_map(|&(place, device)| {
                field_line(dump_at(place), &dump_at(place).devices.get(device)?.fields, name)
            }))
        }
        Clue::Unlisted(place) => {
            let entry = sources.built.entries[0].get(*place);
            Vec::from_iter(entry.and_then(|&(place, device)| {
                let (dump, gpu) = (dump_at(place), dump_at(place).devices.get(device)?);
                let address = field_line(dump, &gpu.fields, key::PCI_ADDRESS.name);
                address.or_else(|| line_at(dump, gpu.line, ""))
            }))
        }
        Clue::Platform(name) => in_use().flat_map(|dump| platform_lines(dump, name)).collect(),
        Clue::Title => Vec::from_iter(sources.dumps.iter().rev().find_map(|(_, dump)| {
            Some(quote(dump, dump.lines.iter().find(|line| line.role == Role::Title)?, ""))
        })),
    }
}

impl From<&Event> for Evidence {
    fn from(event: &Event) -> Self {
        let subject = event.text.get(event.matched.clone()).unwrap_or_default();
        Self {
            source: event.source.clone().unwrap_or_default(),
            line: event.line,
            text: shortened(&event.text, subject),
            role: Role::Message,
        }
    }
}

fn field_line(dump: &Dump, fields: &Fields, name: &str) -> Option<Evidence> {
    let field = fields.field(name)?;
    let first_item = field.value.words().next().map(str::to_owned);
    line_at(dump, field.line, &first_item.unwrap_or_else(|| field.value.to_string()))
}

/// The name and count that open each list of a platform's devices, or else just its name.
fn platform_lines(dump: &Dump, name: &str) -> Vec<Evidence> {
    const COUNTS: [&str; 3] = ["Number of devices", "#DEVICES", "clGetDeviceIDs(-"];
    let opens_list = |pair: &&[DumpLine]| {
        pair[0].text.ends_with(name) && COUNTS.iter().any(|count| pair[1].text.contains(count))
    };
    let lists = dump.lines.windows(2).filter(opens_list).flatten();
    let lists: Vec<_> = lists.map(|line| quote(dump, line, "")).collect();
    if !lists.is_empty() {
        return lists;
    }
    let named = dump.platforms.iter().filter(|platform| platform.name.as_deref() == Some(name));
    named
        .filter_map(|platform| field_line(dump, &platform.fields, key::CL_PLATFORM_NAME.name))
        .collect()
}

/// Several lines share a number where they were joined, or packed in one JSON string. Then the
/// one that holds `subject` is meant.
fn line_at(dump: &Dump, number: u32, subject: &str) -> Option<Evidence> {
    let mut candidates = dump.lines.iter().filter(|line| line.number == number);
    let first = candidates.clone().next();
    let line = candidates.find(|line| line.text.contains(subject)).or(first)?;
    Some(quote(dump, line, subject))
}

fn quote(dump: &Dump, line: &DumpLine, subject: &str) -> Evidence {
    let text = shortened(&line.text, subject);
    let source = dump.source.clone().unwrap_or_default();
    Evidence { source, line: line.number, text, role: line.role }
}

fn shortened(line: &str, subject: &str) -> String {
    if line.len() > LONGEST_TEXT { around(line, subject) } else { line.to_owned() }
}

/// The words around `subject`. They are whole, so that redaction still knows a path or a UUID.
fn around(line: &str, subject: &str) -> String {
    const WORDS_BEFORE: usize = 10;
    const LENGTH: usize = LONGEST_TEXT / 2;
    let before = line[..line.find(subject).unwrap_or(0)].split_whitespace().count();
    let skipped = before.saturating_sub(WORDS_BEFORE);
    let mut text = if skipped > 0 { "... ".to_owned() } else { String::new() };
    for word in line.split_whitespace().skip(skipped) {
        if text.len() > LENGTH || word.len() > LONGEST_TEXT {
            return text + "...";
        }
        text.extend([word, " "]);
    }
    text.trim_end().to_owned()
}
