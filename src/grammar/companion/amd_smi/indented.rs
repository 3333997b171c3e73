//! amd-smi's text: `GPU: 0`, and below it upper-case labels under headings.

use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{char, space0, space1, u64};
use nom::combinator::{all_consuming, rest, verify};
use nom::sequence::{preceded, separated_pair};
use nom::{IResult, Parser};

use super::{ROWS, Tree, command_with};
use crate::grammar::builder::DumpBuilder;
use crate::grammar::companion::rows;
use crate::grammar::parsers::parse;
use crate::grammar::{LineUse, Reader, label};
use crate::record::{Dialect, Role, Tool};
use crate::transcript::Line;

#[derive(Default)]
pub struct TextReader {
    tree: Tree,
    heading: String,
    /// That of `GPU: 0`, and whether any line has been deeper. A paste can lose all indents.
    indent: usize,
    is_indented: bool,
}

impl Reader for TextReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, after_break: bool) -> LineUse {
        if let Some(index) = parse(gpu_heading, &line.text) {
            if !self.tree.open_gpu(builder, index, line) {
                return LineUse::NextRun;
            }
            (self.heading, self.indent) = ("GPU".into(), line.indent);
            return LineUse::Taken(Role::Heading);
        }
        let is_deeper = line.indent > self.indent;
        if self.tree.last_index.is_none() || label::leading(&line.text).is_some() {
            return LineUse::Declined;
        }
        let role = match parse(entry, &line.text) {
            Some((head, _)) if head.ends_with("NIC") || matches!(head, "CPU" | "CORE") => {
                self.tree.is_in_gpu = false;
                Role::Unknown
            }
            _ if self.is_indented && !is_deeper => return LineUse::Declined,
            Some((heading, "")) => {
                self.tree.note_heading(heading);
                heading.clone_into(&mut self.heading);
                let is_used = self.tree.is_in_gpu
                    && (command_with(heading) == Some(Dialect::Metric)
                        || rows::heading_role(ROWS, heading) == Role::Heading);
                if is_used { Role::Heading } else { Role::Unknown }
            }
            Some((label, value)) => {
                // A section that could not be read is one line: `ECC: N/A`.
                self.tree.note_heading(label);
                self.tree.record(builder, (&self.heading, label), value, line)
            }
            None if is_deeper && !after_break => Role::Unknown,
            None => return LineUse::Declined,
        };
        self.is_indented |= is_deeper;
        LineUse::Taken(role)
    }

    /// `GPU: 0` alone is common in prose and logs.
    fn is_confirmed(&self, _builder: &DumpBuilder) -> bool {
        self.tree.dialect.is_some()
    }

    fn conclude(&mut self, _builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        (Tool::AmdSmi, self.tree.dialect)
    }
}

/// `GPU: 0`
fn gpu_heading(input: &str) -> IResult<&str, u64> {
    all_consuming(preceded((tag("GPU:"), space1), u64)).parse(input)
}

/// `MARKET_NAME: AMD Instinct MI210`, or a heading such as `ASIC:` or `FW 0:`.
fn entry(input: &str) -> IResult<&str, (&str, &str)> {
    let label =
        take_while1(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || "_ ".contains(c));
    let label = verify(label, |label: &str| {
        label.starts_with(char::is_alphabetic) && !matches!(label, "ERROR" | "WARNING")
    });
    separated_pair(label, (char(':'), space0), rest).parse(input)
}
