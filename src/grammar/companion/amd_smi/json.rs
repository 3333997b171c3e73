//! `--json`. Its lines are gathered, and serde_json reads them once the last bracket closes. Of a
//! document that is cut or damaged, what comes before the fault is read.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, from_str};

use super::{BLOCK_ROWS, ROWS, Tree};
use crate::grammar::builder::{Draft, DumpBuilder};
use crate::grammar::companion::rows;
use crate::grammar::{LineUse, Reader};
use crate::record::{Dialect, Role, Tool};
use crate::transcript::Line;

/// Deeper than `gpu_data`, a GPU, `ecc_blocks` and a block, nothing is typed.
const DEEPEST: usize = 4;

type Object<'a> = BTreeMap<String, &'a RawValue>;

#[derive(Default)]
pub struct JsonReader {
    text: String,
    /// For each line, where it starts in `text` and its number.
    starts: Vec<(usize, u32)>,
    /// The brackets that would close those that are open.
    closers: Vec<u8>,
    tree: Tree,
    is_read: bool,
}

impl Reader for JsonReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, _after_break: bool) -> LineUse {
        let text = &*line.text;
        if self.text.is_empty() && text.starts_with("\"gpu\":") {
            // An excerpt has lost its opening brace.
            self.push("{", line.number);
        }
        if !is_json(text) || self.text.is_empty() && !text.starts_with(['{', '[']) {
            return LineUse::Declined;
        }
        self.push(text, line.number);
        if self.closers.is_empty() {
            self.read(builder);
        }
        let key = text.split('"').nth(1).unwrap_or_default();
        let is_typed = matches!(key, "gpu" | "value" | "unit")
            || [ROWS, BLOCK_ROWS].iter().any(|rows| rows::has_label(rows, key));
        LineUse::Taken(match text {
            _ if text.contains(['{', '}', '[', ']']) => Role::Heading,
            _ if is_typed => Role::Field,
            _ => Role::Unknown,
        })
    }

    fn is_confirmed(&self, builder: &DumpBuilder) -> bool {
        /// Its kind, its vendor and its number.
        const UNPRINTED_FIELDS: usize = 3;
        let has_value = |gpu: &Draft| gpu.fields.0.len() > UNPRINTED_FIELDS;
        self.tree.dialect.is_some() && builder.devices.iter().any(has_value)
    }

    fn has_ended(&self) -> bool {
        self.is_read
    }

    fn conclude(&mut self, builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        if !self.is_read {
            self.read(builder);
        }
        (Tool::AmdSmi, self.tree.dialect)
    }
}

impl JsonReader {
    fn push(&mut self, text: &str, number: u32) {
        // An excerpt that leaves out an object's last lines has a comma too many.
        if text.starts_with(['}', ']']) && self.text.ends_with(',') {
            self.text.pop();
        }
        self.starts.push((self.text.len(), number));
        self.text.push_str(text);
        punctuation(text).for_each(|(_, mark)| follow_bracket(&mut self.closers, mark));
    }

    fn read(&mut self, builder: &mut DumpBuilder) {
        self.is_read = true;
        let mut text = std::mem::take(&mut self.text);
        if let Err(fault) = from_str::<IgnoredAny>(text.trim_end_matches(',')) {
            // The text is one line, so the column is an offset.
            text = closed_before(&text, fault.column());
            builder.note_missing(self.line_at(fault.column()).number, "the rest of the JSON");
        }
        if let Ok(document) = from_str(text.trim_end_matches(',')) {
            self.find_gpus(builder, document, &text, 0);
        }
    }

    /// The GPUs are an array, an array under `gpu_data`, or one bare object.
    fn find_gpus(&mut self, builder: &mut DumpBuilder, value: &RawValue, text: &str, depth: usize) {
        let object: Object = from_str(value.get()).unwrap_or_default();
        if let Some(index) = object.get("gpu").and_then(|it| rows::number(it.get())) {
            self.tree.last_index = None;
            self.tree.open_gpu(builder, index, &self.line_of(value, text));
            self.record(builder, "GPU", &object, text, 0);
        } else if depth < DEEPEST {
            let items: Vec<&RawValue> = from_str(value.get()).unwrap_or_default();
            for item in items.into_iter().chain(object.get("gpu_data").copied()) {
                if !builder.is_overfull() {
                    self.find_gpus(builder, item, text, depth + 1);
                }
            }
        }
    }

    fn record(
        &mut self,
        builder: &mut DumpBuilder,
        heading: &str,
        object: &Object,
        text: &str,
        depth: usize,
    ) {
        for (label, value) in object {
            if depth == 0 {
                self.tree.note_heading(label);
            }
            let members: Object = from_str(value.get()).unwrap_or_default();
            let printed = match (members.get("value"), members.get("unit")) {
                (Some(number), Some(unit)) => scalar(number)
                    .zip(scalar(unit))
                    .map(|(number, unit)| format!("{number} {unit}")),
                (Some(number), None) => scalar(number),
                (None, _) => scalar(value),
            };
            if let Some(printed) = printed {
                let line = self.line_of(members.get("value").unwrap_or(value), text);
                self.tree.record(builder, (heading, label), &printed, &line);
            } else if depth < DEEPEST {
                self.record(builder, label, &members, text, depth + 1);
            }
        }
    }

    /// The line of a value that was borrowed from `text`.
    fn line_of(&self, value: &RawValue, text: &str) -> Line<'static> {
        self.line_at(value.get().as_ptr().addr() - text.as_ptr().addr())
    }

    fn line_at(&self, offset: usize) -> Line<'static> {
        let later = self.starts.partition_point(|(start, _)| *start <= offset);
        Line { number: self.starts[later - 1].1, ..Line::default() }
    }
}

/// A value as the text layout prints it: `16.0` is `16`, and null is `N/A`.
fn scalar(value: &RawValue) -> Option<String> {
    if value.get().starts_with(['{', '[']) {
        return None;
    }
    Some(match from_str(value.get()).ok()? {
        Value::String(text) => text.replace(char::is_control, " "),
        Value::Number(number) if number.is_f64() => number.as_f64()?.to_string(),
        Value::Null => "N/A".to_owned(),
        other => other.to_string(),
    })
}

/// Whether the line can be part of a document. `[ 12.3] amdgpu: ...` is the kernel's.
fn is_json(text: &str) -> bool {
    let after_bracket = text.trim_start_matches(['[', ' ']);
    after_bracket.is_empty()
        || after_bracket.starts_with(['"', '{', '}', ']'])
        || from_str::<IgnoredAny>(text.trim_end_matches(',')).is_ok()
}

/// The brackets and commas that stand outside strings, with their offsets.
fn punctuation(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut is_in_string, mut is_escaped) = (false, false);
    text.bytes().enumerate().filter(move |&(_, byte)| {
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        !is_in_string && b"{}[],".contains(&byte)
    })
}

fn follow_bracket(closers: &mut Vec<u8>, mark: u8) {
    match mark {
        b'{' => closers.push(b'}'),
        b'[' => closers.push(b']'),
        b'}' | b']' => _ = closers.pop(),
        _ => {}
    }
}

/// The document up to the last whole value before the fault, with its brackets closed.
fn closed_before(text: &str, fault: usize) -> String {
    let (mut closers, mut end) = (Vec::new(), 0);
    // At the end of the text, serde_json blames the last character, which is sound.
    let sound = if fault >= text.len() { text.len() } else { fault.saturating_sub(1) };
    for (offset, mark) in punctuation(text).take_while(|(offset, _)| *offset < sound) {
        follow_bracket(&mut closers, mark);
        end = offset + usize::from(mark != b',');
    }
    text[..end].chars().chain(closers.into_iter().rev().map(char::from)).collect()
}
