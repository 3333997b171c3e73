//! The layouts with a label and a value on each line: AMD's `Label: value`, the distributions'
//! two columns, and their `--raw`.

use super::column_lines::{
    append, dialect_of, image_format, loader_note, queue_family, record_several, strip_raw_tag,
};
use super::listing::PlatformList;
use crate::grammar::around::{notice, stray};
use crate::grammar::builder::{Draft, DumpBuilder, Subject};
use crate::grammar::label::{Constant, Heading, Labelled};
use crate::grammar::parsers::accepts;
use crate::grammar::value;
use crate::grammar::{LineUse, Reader};
use crate::record::catalog::{FieldSpec, Scope, Syntax};
use crate::record::{DiagnosticCode, Dialect, Role, Tool, Value, key};
use crate::transcript::Line;

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum ColumnSection {
    #[default]
    Body,
    /// The free-form block of AMD's `clinfo -v`.
    ImageFormats,
    /// Names in this trailer repeat platforms and devices.
    NullPlatform,
    Loader,
}

#[derive(Default)]
pub struct ColumnReader {
    listing: PlatformList,
    dialect: Option<Dialect>,
    section: ColumnSection,
    /// The last property, which lines without a label continue.
    last: Option<&'static FieldSpec>,
    /// The last block of flags, which `Yes` lines add to.
    block: Option<&'static FieldSpec>,
    /// Something was read that only clinfo prints.
    has_unique_line: bool,
    /// A label was read that speaks of OpenCL's platforms or devices, as other programs do too.
    names_platform_or_device: bool,
}

impl Reader for ColumnReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, after_break: bool) -> LineUse {
        let (is_tagged, text) = strip_raw_tag(&line.text);
        let labelled = builder.labelled(line, text).filter(|labelled| {
            dialect_of(labelled.label)
                .is_some_and(|dialect| self.dialect.is_none_or(|own| own == dialect))
                && !extends_known_label(builder, labelled, line)
        });
        let Some(labelled) = labelled else {
            return self.unlabelled(builder, line, after_break);
        };
        let is_doubtful = labelled.label.is_common_word()
            || after_break
                && builder.is_padded()
                && !labelled.is_padded
                && !labelled.value.is_empty();
        if is_doubtful
            && (self.dialect.is_none()
                || !labelled.value.starts_with(|c: char| c.is_ascii_digit())
                    && value::boolean(labelled.value).is_none()
                    && !labelled.is_padded)
        {
            return LineUse::Declined;
        }
        let verdict = match (labelled.label.heading, labelled.label.flag) {
            (Some(heading), _) => self.heading(builder, heading, labelled, line),
            (None, Some(flag)) => LineUse::Taken(self.flag(builder, flag, labelled.value, line)),
            (None, None) => self.property(builder, labelled, line),
        };
        if let LineUse::Taken(role) = verdict {
            self.dialect = dialect_of(labelled.label);
            self.has_unique_line |= is_tagged;
            if !labelled.value.is_empty() {
                builder.count_line(role, labelled.is_padded);
            }
        }
        verdict
    }

    fn unknown_field<'a>(
        &self,
        builder: &DumpBuilder,
        text: &'a str,
    ) -> Option<(&'a str, &'a str)> {
        if self.dialect? == Dialect::Amd {
            // The first releases end a device with `Error : atomics mismatch!` and the like.
            return stray::colon_field(text, builder.is_padded());
        }
        let (label, value) = stray::column_field(strip_raw_tag(text).1)?;
        (stray::is_label_like(label) && builder.subject != Subject::Dump).then_some((label, value))
    }

    fn is_confirmed(&self, builder: &DumpBuilder) -> bool {
        const LEAST_UNPADDED: usize = 4;
        let is_laid_out = match self.dialect {
            Some(Dialect::Amd) => {
                builder.padded_lines > 1
                    && builder.padded_lines == builder.read_lines
                    && !builder.has_noted(DiagnosticCode::UnknownLabel)
            }
            Some(Dialect::Columns) => {
                builder.padded_lines > 0 || builder.read_lines >= LEAST_UNPADDED
            }
            _ => false,
        };
        let counts_devices =
            |it: &Draft| it.has_printed(key::CL_PLATFORM_NAME) && it.device_count.is_some();
        self.has_unique_line
            || builder.platforms.last().is_some_and(counts_devices)
            || self.names_platform_or_device && is_laid_out
    }

    fn conclude(&mut self, builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        self.listing.conclude(builder);
        (Tool::Clinfo, self.dialect)
    }
}

impl ColumnReader {
    fn heading(
        &mut self,
        builder: &mut DumpBuilder,
        heading: Heading,
        labelled: Labelled,
        line: &Line,
    ) -> LineUse {
        let count = labelled.value.parse::<u64>().ok();
        // A count that the text ends in may have lost digits, unless it is 0.
        let sure_count = count.filter(|&count| count == 0 || !line.unterminated);
        self.last = None;
        match heading {
            Heading::PlatformCount if count.is_some() => {
                if builder.last_line > 0 {
                    return LineUse::NextRun;
                }
                sure_count
                    .into_iter()
                    .for_each(|count| self.listing.announce_platforms(builder, count, line.number));
                let is_columns = !labelled.label.has_colon();
                self.has_unique_line = labelled.label.text.starts_with('#')
                    || labelled.is_padded && (is_columns || count == Some(0))
                    || is_columns && count == Some(0);
            }
            Heading::DeviceCount if count.is_some() => {
                self.section = ColumnSection::Body;
                self.listing.open_list(builder, sure_count);
            }
            Heading::OfflineCount => {
                (self.listing.is_past_hardware, builder.subject) = (true, Subject::Dump)
            }
            Heading::Group => return LineUse::Taken(Role::Heading),
            Heading::ImageFormats => self.section = ColumnSection::ImageFormats,
            Heading::NullTrailer | Heading::LoaderTrailer => {
                self.section = if heading == Heading::NullTrailer {
                    ColumnSection::NullPlatform
                } else {
                    ColumnSection::Loader
                };
                builder.subject = Subject::Dump;
                return LineUse::Taken(Role::Trailer);
            }
            _ => return LineUse::Declined,
        }
        self.names_platform_or_device = true;
        LineUse::Taken(if count.is_some() { Role::Field } else { Role::Heading })
    }

    fn property(&mut self, builder: &mut DumpBuilder, labelled: Labelled, line: &Line) -> LineUse {
        let Labelled { label, value, .. } = labelled;
        let specs = || label.fields.iter().copied().filter(|spec| spec.scope.is_clinfo());
        let (Some(spec), Some(dialect)) = (specs().next(), dialect_of(label)) else {
            return LineUse::Declined;
        };
        let is_name = spec.is_any(&[key::CL_PLATFORM_NAME, key::CL_DEVICE_NAME]);
        if is_name
            && (self.section == ColumnSection::NullPlatform
                || is_filtered_trailer(builder, spec, value, line))
        {
            return LineUse::Taken(Role::Trailer);
        }
        let is_in_trailer =
            matches!(self.section, ColumnSection::NullPlatform | ColumnSection::Loader);
        let may_begin_run = is_name
            || spec.scope == Scope::Platform
            || spec.is(key::CL_DEVICE_TYPE) && dialect == Dialect::Amd;
        // After the last device, or none, a device's line is not this run's.
        let may_begin_run = may_begin_run || !matches!(builder.subject, Subject::Device(_));
        if spec.scope != Scope::Loader
            && (is_in_trailer
                || builder.has_noted(DiagnosticCode::NoPlatform)
                || may_begin_run
                    && !self.listing.is_past_hardware
                    && self.listing.is_whole(builder))
        {
            return LineUse::NextRun;
        }
        let follows_profile = self.last.is_some_and(|last| last.is(key::CL_PLATFORM_PROFILE));
        self.has_unique_line |= dialect == Dialect::Amd
            && (follows_profile && spec.is(key::CL_PLATFORM_VERSION)
                || builder.read_lines > 0
                    && (label.text == "Board name:"
                        || label.text == "Vendor ID:" && value.ends_with('h')
                        || label.text == "Max work items dimensions:"));
        self.names_platform_or_device |= is_name && label.text.contains(' ')
            || spec.scope == Scope::Platform
            || spec.is(key::CL_DEVICE_TYPE)
            || spec.is(key::CL_DEVICE_BOARD_NAME_AMD);
        if self.section == ColumnSection::ImageFormats {
            self.section = ColumnSection::Body;
        }
        self.last = Some(spec);
        if !self.listing.move_to(builder, spec, dialect, line.number) {
            return LineUse::Taken(Role::Trailer);
        }
        if matches!(spec.syntax, Syntax::Flags(_)) {
            self.block = Some(spec).filter(|spec| !builder.current().printed.contains(spec));
        }
        LineUse::Taken(match specs().count() {
            1 if label.text.contains('[') => append(builder, spec, value, line),
            1 => builder.record(spec, value, line),
            _ => record_several(builder, &specs().collect::<Vec<_>>(), value, line),
        })
    }

    fn flag(
        &mut self,
        builder: &mut DumpBuilder,
        flag: Constant,
        printed: &str,
        line: &Line,
    ) -> Role {
        let (is_set, role) = builder.read(Syntax::Bool, printed, line);
        if is_set == Some(Value::Bool(true))
            && let Some(block) =
                self.block.filter(|block| block.syntax == Syntax::Flags(flag.family))
            && let Some(Value::List(flags)) = builder.current().fields.get_mut(block.name)
            && !flags.contains(&flag.name.into())
        {
            flags.push(flag.name.into());
        }
        role
    }

    fn unlabelled(&mut self, builder: &mut DumpBuilder, line: &Line, after_break: bool) -> LineUse {
        let text = &*line.text;
        if let Some((notice, _)) =
            notice::recognise(text).filter(|(notice, _)| notice.tool == Some(Tool::Clinfo))
        {
            if builder.last_line > 0
                && (notice.code == Some(DiagnosticCode::NoPlatform)
                    || builder.has_noted(DiagnosticCode::OpenclCallFailed))
            {
                return LineUse::NextRun;
            }
            if notice.phrase == notice::NO_DEVICES {
                self.listing.open_list(builder, Some(0));
            }
            notice.code.into_iter().for_each(|code| builder.note(code, line.number, text));
            (self.has_unique_line, self.dialect) = (true, self.dialect.or(Some(Dialect::Amd)));
            return LineUse::Taken(Role::Message);
        }
        match (self.section, self.last) {
            (ColumnSection::Loader, _) if accepts(loader_note, text) => {
                LineUse::Taken(Role::Trailer)
            }
            (ColumnSection::ImageFormats, _) if accepts(image_format, text) => {
                LineUse::Taken(Role::Trailer)
            }
            (_, Some(last))
                if last.syntax == Syntax::Versioned
                    && text.ends_with(')')
                    && value::versioned(text).is_some_and(|items| !items.is_empty()) =>
            {
                LineUse::Taken(append(builder, last, text, line))
            }
            (_, Some(last))
                if !after_break && last.name.contains("QUEUE") && accepts(queue_family, text) =>
            {
                LineUse::Taken(Role::Heading)
            }
            _ => LineUse::Declined,
        }
    }
}

/// `Max work group size (FOO)   12` has a label of its own, though it begins with a known one.
/// So has `Platform Extensions wi`, if the text ends there.
fn extends_known_label(builder: &DumpBuilder, labelled: &Labelled, line: &Line) -> bool {
    let is_call = labelled.label.heading == Some(Heading::NullTrailer);
    !labelled.label.has_colon()
        && !labelled.is_padded
        && !is_call
        && builder.is_padded()
        && (stray::column_field(labelled.value).is_some()
            || line.ends_text && !labelled.value.is_empty() && !labelled.value.contains('_'))
}

/// clinfo ends by repeating each name under `NULL platform behavior`. In `clinfo | grep Name` that
/// heading is gone, and only a deeper indent tells the repeat from a further device.
fn is_filtered_trailer(builder: &DumpBuilder, spec: &FieldSpec, name: &str, line: &Line) -> bool {
    const TRAILER_INDENT: usize = 4;
    let drafts = if spec.scope == Scope::Platform { &builder.platforms } else { &builder.devices };
    let is_filtered = builder
        .devices
        .last()
        .is_some_and(|device| !device.has_printed(key::CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
    line.indent >= TRAILER_INDENT
        && is_filtered
        && drafts.iter().any(|draft| {
            draft.indent == Some(line.indent - 2) && draft.fields.get_text(spec.name) == Some(name)
        })
}
