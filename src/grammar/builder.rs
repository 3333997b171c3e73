//! Collects what a reader finds, and makes a [`Dump`] of it.

use super::label::{self, Labelled};
use crate::record::catalog::FieldSpec;
use crate::record::{
    Device, Diagnostic, DiagnosticCode, Dialect, Dump, Fields, Key, Lookup, Platform, Role, Status,
    Tool, key, limits,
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

    /// Returns whether the row was not in the set before.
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
    /// For a device, the index of its platform.
    pub platform: Option<usize>,
    /// For a platform, how many devices it announced.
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
