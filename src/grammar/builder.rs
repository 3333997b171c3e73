//! Collects what a reader finds, and makes a [`Dump`] of it.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_until};
use nom::character::complete::char;
use nom::{IResult, Parser};

use super::around::{elision, notice};
use super::cut::{may_be_cut, without_cut_extension};
use super::label::Labelled;
use super::parsers::parse;
use super::{label, value};
use crate::record::catalog::{self, FieldSpec, Syntax};
use crate::record::{
    Device, Diagnostic, DiagnosticCode, Dialect, Dump, FieldName, Fields, Key, Lookup, Platform,
    Role, Status, Tool, Value, key, limits,
};
use crate::transcript::{Line, LineCache};

/// What the current line describes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Subject {
    #[default]
    Dump,
    Platform(usize),
    Device(usize),
}

/// A set of rows of the field table.
#[derive(Debug, Default, Clone)]
pub struct SpecSet(Vec<u64>);

impl SpecSet {
    pub fn contains(&self, spec: &FieldSpec) -> bool {
        self.0.get(spec.index / 64).is_some_and(|bits| bits >> (spec.index % 64) & 1 == 1)
    }

    /// Whether the row is new.
    pub fn insert(&mut self, spec: &FieldSpec) -> bool {
        let is_new = !self.contains(spec);
        if self.0.len() <= spec.index / 64 {
            self.0.resize(spec.index / 64 + 1, 0);
        }
        self.0[spec.index / 64] |= 1 << (spec.index % 64);
        is_new
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|bits| *bits == 0)
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }
}

/// A platform or device whose lines are still being read.
#[derive(Debug, Default)]
pub struct Draft {
    pub fields: Fields,
    /// The labels that were printed, with or without a value.
    pub printed: SpecSet,
    pub line: u32,
    /// The indent of its first field.
    pub indent: Option<usize>,
    /// A device's opening line was read. Without that or a name, its lines are a fragment.
    pub is_opened: bool,
    /// A device's platform.
    pub platform: Option<usize>,
    /// The devices that a platform announced.
    pub device_count: Option<u64>,
}

impl Draft {
    pub fn at(line: u32) -> Self {
        Self { line, ..Self::default() }
    }

    pub fn has_printed<T>(&self, key: Key<T>) -> bool {
        self.printed.contains(key.spec())
    }
}

#[derive(Debug, Default)]
pub struct DumpBuilder {
    pub dump: Draft,
    pub platforms: Vec<Draft>,
    pub devices: Vec<Draft>,
    pub subject: Subject,
    pub diagnostics: Vec<Diagnostic>,
    /// The codes among the diagnostics, of which there can be millions.
    noted: Vec<DiagnosticCode>,
    pub last_line: u32,
    /// Lines whose value was read, and those among them that were padded as the tools pad them.
    pub read_lines: usize,
    pub padded_lines: usize,
    /// For each distinct line, its label and the length of its value.
    labels: LineCache<Option<(Labelled<'static>, usize)>>,
}

impl DumpBuilder {
    /// [`label::leading`] of `text`, cached by the line's key. So `text` must depend on nothing
    /// but the line's text, as it does when a reader trims `***` off it.
    #[inline]
    pub fn labelled<'a>(&mut self, line: &Line, text: &'a str) -> Option<Labelled<'a>> {
        /// Each stray line is tried with a new builder, for which a table would not pay.
        const LEAST_LINES: usize = 8;

        let key = line.key().filter(|_| self.read_lines >= LEAST_LINES);
        let find = || label::leading(text).map(|it| (Labelled { value: "", ..it }, it.value.len()));
        let (labelled, length) = self.labels.get(key, find)?;
        Some(Labelled { value: &text[text.len() - length..], ..labelled })
    }

    pub fn draft(&mut self, subject: Subject) -> &mut Draft {
        match subject {
            Subject::Platform(index) if index < self.platforms.len() => &mut self.platforms[index],
            Subject::Device(index) if index < self.devices.len() => &mut self.devices[index],
            _ => &mut self.dump,
        }
    }

    pub fn current(&mut self) -> &mut Draft {
        self.draft(self.subject)
    }

    pub fn open_device(&mut self, device: Draft) {
        self.subject = Subject::Device(self.devices.len());
        self.devices.push(device);
    }

    pub fn open_platform(&mut self, line: u32) {
        self.subject = Subject::Platform(self.platforms.len());
        self.platforms.push(Draft::at(line));
    }

    pub fn is_overfull(&self) -> bool {
        self.devices.len().max(self.platforms.len()) > limits::DUMP_DEVICES
    }

    /// Whether most lines kept their padding, so that one without it is not the tool's.
    pub fn is_padded(&self) -> bool {
        self.padded_lines * 2 > self.read_lines
    }

    pub fn count_line(&mut self, role: Role, is_padded: bool) -> Role {
        if role == Role::Field {
            self.read_lines += 1;
            self.padded_lines += usize::from(is_padded);
        }
        role
    }

    pub fn note(&mut self, code: DiagnosticCode, line: u32, message: impl Into<String>) {
        self.diagnostics.push(diagnostic(code, line, message.into()));
        if !self.has_noted(code) {
            self.noted.push(code);
        }
    }

    /// Makes the dump partial.
    pub fn note_missing(&mut self, line: u32, what: impl Into<String>) {
        self.note(DiagnosticCode::Missing, line, what);
    }

    pub fn has_noted(&self, code: DiagnosticCode) -> bool {
        self.noted.contains(&code)
    }

    /// Stores a field at the current place. The first of repeated labels stands.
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

    /// Drops the drafts that are no devices, and notes that their lines were there.
    pub fn drop_fragments(&mut self, is_device: impl Fn(&Draft) -> bool) {
        let fragments: Vec<_> = self.devices.extract_if(.., |draft| !is_device(draft)).collect();
        fragments.iter().for_each(|fragment| self.note_fragment(fragment.line));
    }

    pub fn note_fragment(&mut self, line: u32) {
        self.note(
            DiagnosticCode::Fragment,
            line,
            "lines of a device whose start and name are lost",
        );
    }

    pub fn into_dump(mut self, tool: Option<Tool>, dialect: Option<Dialect>) -> Dump {
        let status = self.status();
        if status == Status::Failed {
            self.diagnostics.retain(|diagnostic| diagnostic.code != DiagnosticCode::Missing);
        }
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.line);
        let platform = |draft: Draft| Platform {
            name: draft.fields.text(key::CL_PLATFORM_NAME).map(str::to_owned),
            device_count: draft.device_count,
            fields: draft.fields,
        };
        let device = |draft: Draft| Device::from_fields(draft.fields, draft.platform, draft.line);
        Dump {
            source: None,
            host: None,
            title: None,
            tool,
            dialect,
            status,
            runtime_version: self.dump.fields.text(key::RUNTIME_VERSION).map(str::to_owned),
            platforms: self.platforms.into_iter().map(platform).collect(),
            devices: self.devices.into_iter().map(device).collect(),
            diagnostics: self.diagnostics,
            fields: self.dump.fields,
            first_line: self.dump.line,
            last_line: self.last_line,
            lines: Vec::new(),
            command: None,
        }
    }

    fn status(&self) -> Status {
        use DiagnosticCode::*;
        let mut codes = self.diagnostics.iter().map(|diagnostic| diagnostic.code);
        let is_error = |code: DiagnosticCode| {
            code.is_about_machine() && !matches!(code, RuntimeWarning | NameTableMissing)
        };
        if self.platforms.is_empty() && self.devices.is_empty() && codes.clone().any(is_error) {
            Status::Failed
        } else if codes.any(|code| matches!(code, Missing | Elided | Fragment | Wrapped)) {
            Status::Partial
        } else {
            Status::Complete
        }
    }
}

pub fn diagnostic(code: DiagnosticCode, line: u32, mut message: String) -> Diagnostic {
    /// A message quotes its line, which can be megabytes long.
    const LONGEST: usize = 1000;
    if message.len() > LONGEST {
        message.replace_range(message.floor_char_boundary(LONGEST - '…'.len_utf8()).., "…");
    }
    Diagnostic { code, line, message }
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
