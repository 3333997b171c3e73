//! Stores a printed value in the dump, or the reason why it is unknown.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_until};
use nom::character::complete::char;
use nom::{IResult, Parser};

use super::around::{elision, notice};
use super::builder::{DumpBuilder, Subject};
use super::cut::{may_be_cut, without_cut_extension};
use super::parsers::parse;
use super::value;
use crate::record::catalog::{self, FieldSpec, Syntax};
use crate::record::{DiagnosticCode, FieldName, Role, Value};
use crate::transcript::Line;

impl DumpBuilder {
    /// Stores a field of the present device or platform. If a label repeats, its first value stands.
    pub fn record(&mut self, spec: &'static FieldSpec, printed: &str, line: &Line) -> Role {
        if !self.current().printed.insert(spec) {
            return Role::Field;
        }
        self.record_as(spec.name.into(), spec.syntax, printed, line)
    }

    pub fn record_as(
        &mut self,
        name: FieldName,
        syntax: Syntax,
        printed: &str,
        line: &Line,
    ) -> Role {
        let (value, role) = self.read(syntax, printed, line);
        if let Some(value) = value {
            let draft = self.current();
            draft.fields.push_named(name, value, line.number);
            draft.indent.get_or_insert(line.indent);
        }
        role
    }

    /// Reads a value. A bad one costs a diagnostic and that one field.
    pub fn read(&mut self, syntax: Syntax, printed: &str, line: &Line) -> (Option<Value>, Role) {
        let printed = printed.strip_prefix('`').map_or(printed, |code| code.trim_matches('`'));
        if printed.starts_with('<')
            && let Some(code) = parse(inline_error, printed)
        {
            self.note(code, line.number, printed);
            return (None, Role::Message);
        }
        // AMD's program prints a label before it asks for the value.
        if printed.starts_with("ERROR: cl") {
            self.note(DiagnosticCode::OpenclCallFailed, line.number, printed);
            return (None, Role::Message);
        }
        // The shell reports a crash where the cursor stands, which may be after a label.
        if printed.ends_with("(core dumped)") || printed == "Segmentation fault" {
            self.note(DiagnosticCode::Crashed, line.number, printed);
            return (None, Role::Message);
        }
        if let Some(kept) = elision::strip_from_value(printed) {
            self.note(DiagnosticCode::Elided, line.number, "part of the value was left out");
            let whole_words = kept.rsplit_once(' ').map_or("", |(words, _)| words);
            let kept = if printed[kept.len()..].starts_with(' ') { kept } else { whole_words };
            let names =
                (syntax == Syntax::Words && !kept.is_empty()).then(|| value::read(syntax, kept));
            return (names.and_then(|names| names.ok().flatten()), Role::Field);
        }
        if line.ends_text && may_be_cut(syntax, printed, line) {
            self.note(
                DiagnosticCode::CutValue,
                line.number,
                "the text ends within this value, so it is unknown",
            );
            return (None, Role::Cut);
        }
        if syntax == Syntax::Words
            && line.unterminated
            && let Some(whole_names) = without_cut_extension(printed)
        {
            self.note_missing(line.number, "the text ends within this list");
            return (value::read(syntax, whole_names).ok().flatten(), Role::Field);
        }
        match value::read(syntax, printed) {
            Ok(value) => (value, Role::Field),
            // Standard error can land between a label and its value.
            Err(value::Malformed)
                if let Some(code) =
                    notice::recognise(printed).and_then(|(notice, _)| notice.code) =>
            {
                self.note(code, line.number, printed);
                (None, Role::Message)
            }
            Err(value::Malformed) => {
                let message = format!("cannot read the value of `{}`", value::collapse(&line.text));
                self.note(DiagnosticCode::MalformedValue, line.number, message);
                (None, Role::Malformed)
            }
        }
    }

    /// Keeps a label that the field table lacks. Different values under one label are joined.
    pub fn keep_unknown(&mut self, subject: Subject, label: &str, printed: &str, line: u32) {
        /// Far more than a tool would add, and few enough that searching them stays quick.
        const MOST_FIELDS: usize = 1000;
        let (name, printed) = (catalog::raw_name(label), value::collapse(printed));
        let fields = &mut self.draft(subject).fields;
        let has_room = fields.0.len() < MOST_FIELDS;
        let mut message = format!("`{label}` is kept as {name}");
        match fields.get_mut(&name) {
            Some(Value::Text(kept)) if kept.split("; ").any(|value| value == printed) => {}
            Some(Value::Text(kept)) if kept.len() < MOST_FIELDS => kept.extend(["; ", &printed]),
            None if has_room => fields.push_named(name.into(), printed.into(), line),
            _ => message = format!("`{label}` is left out, since too much here is unknown"),
        }
        self.note(DiagnosticCode::UnknownLabel, line, message);
    }
}

/// What clinfo prints in place of a value: `<printDeviceInfo:0: get CL_DEVICE_NAME : error -30>`.
fn inline_error(input: &str) -> IResult<&str, DiagnosticCode> {
    let complaint =
        alt((tag("unknown ("), take_until("error"), take_until("mismatch"), take_until("failed")));
    let (rest, _) = (char('<'), complaint).parse(input)?;
    // These two values come from a test kernel that clinfo compiles.
    let needs_kernel = input.starts_with("<getWGsizes") || input == "<detection failed>";
    Ok((rest, if needs_kernel { DiagnosticCode::BuildFailed } else { DiagnosticCode::QueryFailed }))
}
