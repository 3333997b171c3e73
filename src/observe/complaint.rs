//! The messages within a tool's own dump, as events like any others.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::Deserialize;

use super::pattern::pattern;
use crate::record::{Basis, Complaint, Diagnostic, DiagnosticCode, Dump, Event, EventKind, tsv};

#[derive(Deserialize)]
struct Row {
    code: DiagnosticCode,
    pattern: Option<&'static str>,
    kind: EventKind,
}

static ROWS: LazyLock<Vec<(Row, Option<Regex>)>> = LazyLock::new(|| {
    let rows: Vec<Row> = tsv::rows(include_str!("../../data/messages/complaints.tsv"));
    let compiled = |row: Row| {
        let regex = row.pattern.map(pattern);
        (row, regex)
    };
    rows.into_iter().map(compiled).collect()
});

/// A complaint that the table lacks is a failure of the tool, so that none passes unseen.
pub fn complaint(dump: &Dump, diagnostic: &Diagnostic) -> Event {
    let Diagnostic { code, line, message } = diagnostic;
    let mut event = Event {
        source: dump.source.clone(),
        host: dump.host.clone(),
        complaint: Some(Complaint { tool: dump.tool, code: *code }),
        line: *line,
        last_line: *line,
        text: message.clone(),
        matched: 0..message.len(),
        ..Event::new(EventKind::ToolFailed, code.as_str(), Basis::Printed)
    };
    let is_match = |regex: &Regex| regex.is_match(message.as_bytes());
    let mut rows = ROWS.iter().filter(|(row, _)| row.code == *code);
    let Some((row, regex)) = rows.find(|(_, regex)| regex.as_ref().is_none_or(is_match)) else {
        return event;
    };
    event.kind = row.kind;
    if let Some(regex) = regex
        && let Some(captures) = regex.captures(message.as_bytes())
    {
        for name in regex.capture_names().flatten() {
            let caught = captures.name(name).and_then(|group| message.get(group.range()));
            event.values.extend(caught.map(|caught| (name.to_owned(), caught.to_owned())));
        }
    }
    event
}
