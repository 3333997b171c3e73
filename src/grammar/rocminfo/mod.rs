//! rocminfo, from ROCm 1.x on: a preamble, the system's attributes, the agents, `*** Done ***`.

mod agent;
mod finish;

use nom::bytes::complete::take_while;
use nom::character::complete::u64;
use nom::combinator::{eof, recognize};
use nom::sequence::delimited;
use nom::{IResult, Parser};

use super::around::notice::{self, Notice};
use super::around::stray;
use super::builder::{Draft, DumpBuilder, Subject};
use super::label::{Heading, Labelled};
use super::parsers::{accepts, parse};
use super::{LineUse, Reader, target};
use crate::record::catalog::{self, Scope};
use crate::record::{DiagnosticCode, Dialect, Lookup, Role, Tool, key};
use crate::transcript::Line;
use agent::AgentReader;
use finish::{derive_core_fields, split_spliced_agents};

/// No other program prints the labels of these.
const UNIQUE_FIELDS: [&str; 5] = [
    key::MARKETING_NAME.name,
    key::COMPUTE_UNITS.name,
    key::BDFID.name,
    key::RUNTIME_EXT_VERSION.name,
    key::SIGNAL_MAX_WAIT_TICKS.name,
];

#[derive(Default)]
pub struct RocminfoReader {
    agent: AgentReader,
    /// The phrases of the messages so far.
    notices: Vec<&'static Notice>,
    has_header: bool,
    /// The number of the last `Agent N` heading.
    agent_number: Option<u64>,
    /// A label was read that no other program prints.
    has_unique_line: bool,
    is_done: bool,
}

impl Reader for RocminfoReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, after_break: bool) -> LineUse {
        let has_separator = line.text.starts_with(['*', '_']);
        let text = if has_separator { line.text.trim_matches(['*', '_', ' ']) } else { &line.text };
        match builder.labelled(line, text) {
            Some(labelled) if labelled.label.heading.is_none() => {
                self.field(builder, labelled, line, after_break)
            }
            Some(labelled) if labelled.label.heading != Some(Heading::Message) => {
                self.heading(builder, labelled, line, after_break)
            }
            _ => match notice::recognise(text) {
                Some((notice, tail)) if notice.tool == Some(Tool::Rocminfo) => {
                    self.notice(builder, notice, tail, line, after_break)
                }
                _ => LineUse::Declined,
            },
        }
    }

    fn unknown_field<'a>(
        &self,
        builder: &DumpBuilder,
        text: &'a str,
    ) -> Option<(&'a str, &'a str)> {
        stray::colon_field(text, false).filter(|_| self.has_body(builder))
    }

    fn is_confirmed(&self, builder: &DumpBuilder) -> bool {
        let has_heading = self.has_header || self.agent_number.is_some();
        let names_a_target = || {
            builder.devices.iter().take(3).any(|agent| {
                agent.fields.text(key::NAME).is_some_and(|name| name.starts_with("gfx"))
            })
        };
        self.notices.iter().any(|notice| notice.code.is_some() || notice.is_about_module())
            || has_heading && builder.read_lines > 0
            || builder.read_lines > 1 && self.has_unique_line
            || (builder.read_lines > 1 || builder.padded_lines > 0) && names_a_target()
    }

    fn has_ended(&self) -> bool {
        self.is_done
    }

    fn conclude(&mut self, builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        split_spliced_agents(builder);
        // Output that was filtered by grep may name an agent by its marketing name alone.
        let is_filtered = self.agent_number.is_none();
        builder.drop_fragments(|agent| {
            let is_named = agent.has_printed(key::NAME)
                || is_filtered && agent.has_printed(key::MARKETING_NAME);
            let is_target = || agent.fields.text(key::NAME).and_then(target::bare).is_some();
            // Where `Name: torch` is followed by unknown labels alone, it is another program's.
            let typed = agent.fields.iter().filter(|field| !field.name.starts_with(catalog::RAW));
            let is_bare_name = agent.fields.0.len() <= 1;
            agent.is_opened
                || is_named && (typed.count() > 1 || is_filtered && is_bare_name || is_target())
        });
        if !self.has_header {
            builder
                .note_missing(builder.dump.line, "the header `HSA System Attributes` is missing");
        }
        for index in 0..builder.devices.len() {
            let agent = &mut builder.devices[index];
            derive_core_fields(&mut agent.fields);
            let core_lines = [key::NAME.spec(), key::DEVICE_TYPE.spec(), key::COMPUTE_UNITS.spec()];
            let lacking = core_lines.into_iter().find(|spec| !agent.printed.contains(spec));
            let lacking = lacking.and_then(|spec| spec.labels().next()?.strip_suffix(':'));
            let line = agent.line;
            if let Some(label) = lacking.or((!agent.is_opened).then_some("Agent N")) {
                builder.note_missing(line, format!("this agent has no `{label}` line"));
            }
        }
        if !self.is_done {
            builder.note_missing(builder.last_line, "the end mark `*** Done ***` is missing");
        }
        (Tool::Rocminfo, Some(Dialect::Rocminfo))
    }
}

impl RocminfoReader {
    fn has_body(&self, builder: &DumpBuilder) -> bool {
        self.has_header || builder.read_lines > 0 || !builder.devices.is_empty()
    }

    /// Whether all that was read is a `Name:` such as `pip show` prints.
    fn is_lookalike(&self, builder: &DumpBuilder) -> bool {
        builder.read_lines == 1
            && builder.padded_lines == 0
            && builder.devices.first().is_some_and(|agent| agent.has_printed(key::NAME))
            && !self.has_unique_line
            && !self.is_confirmed(builder)
    }

    fn notice(
        &mut self,
        builder: &mut DumpBuilder,
        notice: &'static Notice,
        tail: &str,
        line: &Line,
        after_break: bool,
    ) -> LineUse {
        let is_call_failure = notice.code == Some(DiagnosticCode::HsaCallFailed);
        let is_repeat = self.notices.iter().any(|seen| {
            seen.phrase == notice.phrase
                || seen.is_about_module()
                    && notice.is_about_module()
                    && (after_break || notice.phrase != notice::WSL)
        });
        // A failed call can strike at any point, and is reported once for each level of calls.
        let begins_next_run = if is_call_failure {
            after_break && is_repeat
        } else {
            is_repeat || self.has_body(builder)
        };
        if begins_next_run {
            return LineUse::NextRun;
        }
        if !is_repeat {
            self.notices.push(notice);
        }
        let fields = &mut builder.dump.fields;
        match notice.phrase {
            notice::MODULE_VERSION => {
                let version = tail.split_once(" is").map(|(version, _)| version.trim());
                version.into_iter().for_each(|version| {
                    fields.offer(key::KERNEL_MODULE_VERSION, version, line.number)
                });
            }
            notice::WSL => fields.offer(key::ENVIRONMENT, "wsl", line.number),
            notice::DTIF => fields.offer(key::ENVIRONMENT, "dtif", line.number),
            _ => {}
        }
        if let Some(code) = notice.code {
            builder.note(code, line.number, super::value::collapse(&line.text));
        }
        LineUse::Taken(Role::Message)
    }

    fn heading(
        &mut self,
        builder: &mut DumpBuilder,
        labelled: Labelled,
        line: &Line,
        after_break: bool,
    ) -> LineUse {
        let is_bare = accepts(heading_end, labelled.value);
        match labelled.label.heading {
            Some(Heading::SystemAttributes) if is_bare => {
                let has_failed = self.notices.iter().any(|notice| {
                    notice.code == Some(DiagnosticCode::HsaCallFailed)
                        || after_break && notice.code.is_some()
                });
                if self.has_body(builder) || has_failed {
                    return LineUse::NextRun;
                }
                self.has_header = true;
            }
            Some(Heading::Agents)
                if is_bare && builder.devices.iter().all(|agent| !agent.is_opened) => {}
            Some(Heading::Agent) => {
                let Some(printed) = parse(agent_number, labelled.value) else {
                    return LineUse::Declined;
                };
                let next = self.agent_number.map_or(1, |last| last.saturating_add(1));
                // A text that ends in `Agent 1` may have been cut from `Agent 12`.
                let number = if line.unterminated { printed.max(next) } else { printed };
                if number < next && self.agent_number.is_some() || self.is_lookalike(builder) {
                    return LineUse::NextRun;
                }
                if number > next {
                    builder.note_missing(line.number, format!("agent {next} is missing"));
                }
                self.agent_number = Some(number);
                self.agent.open(builder, Draft { is_opened: true, ..Draft::at(line.number) });
            }
            Some(Heading::Done)
                if (is_bare || labelled.value.starts_with("***")) && self.has_body(builder) =>
            {
                let is_cut = line.unterminated
                    && line.text.starts_with('*')
                    && line.text.matches("***").count() < 2;
                let is_another_programs = after_break && !line.text.contains('*');
                if is_cut || is_another_programs {
                    return LineUse::Declined;
                }
                self.is_done = true;
            }
            _ => {
                return self
                    .agent
                    .heading(builder, labelled, line)
                    .map_or(LineUse::Declined, LineUse::Taken);
            }
        }
        LineUse::Taken(Role::Heading)
    }

    fn field(
        &mut self,
        builder: &mut DumpBuilder,
        labelled: Labelled,
        line: &Line,
        after_break: bool,
    ) -> LineUse {
        let spec = labelled.label.fields.iter().find(|spec| spec.scope.is_rocminfo());
        let Some(spec) = spec.filter(|_| !labelled.value.starts_with("CL_DEVICE_TYPE")) else {
            return LineUse::Declined;
        };
        // Many programs print `Name:` or `Size:`. After other text, it must be padded like the rest.
        let is_common = || !labelled.label.text.contains(' ');
        let lacks_layout =
            || !labelled.is_padded && (builder.is_padded() || !self.has_body(builder));
        if after_break && is_common() && lacks_layout() {
            return LineUse::Declined;
        }
        self.has_unique_line = self.has_unique_line
            || UNIQUE_FIELDS.contains(&spec.name)
            || labelled.value.starts_with("amdgcn-");
        let role = if spec.scope == Scope::System {
            if after_break && builder.dump.printed.contains(spec) {
                return LineUse::NextRun;
            }
            builder.subject = Subject::Dump;
            Some(builder.record(spec, labelled.value, line))
        } else {
            self.agent.field(builder, labelled, line)
        };
        role.map_or(LineUse::Declined, |role| {
            LineUse::Taken(builder.count_line(role, labelled.is_padded))
        })
    }
}

/// What is left of a separator that was joined to a heading, as in `HSA Agents ==========`.
fn separator_marks(input: &str) -> IResult<&str, &str> {
    take_while(|c| "*= ".contains(c))(input)
}

fn heading_end(input: &str) -> IResult<&str, &str> {
    recognize((separator_marks, eof)).parse(input)
}

/// The `2` of `Agent 2`, the line that opens a device.
fn agent_number(input: &str) -> IResult<&str, u64> {
    delimited(separator_marks, u64, heading_end).parse(input)
}
