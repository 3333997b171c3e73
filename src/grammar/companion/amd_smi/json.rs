//! `--json`. It is read line by line, since a paste may stop anywhere.

use nom::branch::alt;
use nom::bytes::complete::{is_a, take_till};
use nom::character::complete::{char, one_of, space0};
use nom::combinator::{all_consuming, value};
use nom::multi::many1;
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};

use super::Tree;
use crate::grammar::builder::{Draft, DumpBuilder};
use crate::grammar::companion::rows;
use crate::grammar::parsers::{any_tag, parse};
use crate::grammar::{LineUse, Reader};
use crate::record::{Dialect, Role, Tool};
use crate::transcript::Line;

#[derive(Default)]
pub struct JsonReader {
    tree: Tree,
    /// The names of the objects that are open within the present GPU's.
    path: Vec<String>,
    name: String,
    /// The number of `{"value": 16, "unit": "GT/s"}`, until the unit comes.
    quantity: String,
}

impl Reader for JsonReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, _after_break: bool) -> LineUse {
        let is_open = self.tree.last_index.is_some();
        if !is_open && !line.text.contains("\"gpu\":") {
            return LineUse::Declined;
        }
        let Some(tokens) = tokens(&line.text) else { return LineUse::Declined };
        let mut role = Role::Unknown;
        for token in tokens {
            match token {
                Token::Name(name) => name.clone_into(&mut self.name),
                Token::Scalar(index) if self.name == "gpu" && self.path.is_empty() => {
                    let Some(index) = rows::number(index) else { continue };
                    if !self.tree.open_gpu(builder, index, line) {
                        return LineUse::NextRun;
                    }
                    role = Role::Heading;
                }
                _ if !self.tree.is_in_gpu => {}
                Token::Scalar(value) => role = role.min(self.scalar(builder, value, line)),
                Token::Open => {
                    self.tree.note_heading(&self.name);
                    self.path.push(std::mem::take(&mut self.name));
                    role = Role::Heading;
                }
                Token::Close => {
                    self.tree.is_in_gpu = self.path.pop().is_some();
                    role = Role::Heading;
                }
                Token::Comma => self.name.clear(),
            }
            if builder.is_overfull() {
                break;
            }
        }
        // What follows the last GPU may be another program's JSON.
        let is_between_gpus = is_open && !line.text.contains('"');
        if role != Role::Unknown || self.tree.is_in_gpu || is_between_gpus {
            LineUse::Taken(role)
        } else {
            LineUse::Declined
        }
    }

    fn is_confirmed(&self, builder: &DumpBuilder) -> bool {
        /// Its kind, its vendor and its number.
        const UNPRINTED_FIELDS: usize = 3;
        let has_value = |gpu: &Draft| gpu.fields.0.len() > UNPRINTED_FIELDS;
        self.tree.dialect.is_some() && builder.devices.iter().any(has_value)
    }

    fn conclude(&mut self, builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        if self.tree.is_in_gpu {
            builder.note_missing(builder.last_line, "the end of the JSON");
        }
        (Tool::AmdSmi, self.tree.dialect)
    }
}

impl JsonReader {
    fn scalar(&mut self, builder: &mut DumpBuilder, value: &str, line: &Line) -> Role {
        match (&self.path[..], self.name.as_str()) {
            ([], label) => self.tree.record(builder, ("GPU", label), value, line),
            ([heading], label) => self.tree.record(builder, (heading, label), value, line),
            ([_, _], "value") => {
                value.clone_into(&mut self.quantity);
                Role::Heading
            }
            ([heading, label], "unit") => {
                let printed = format!("{} {value}", std::mem::take(&mut self.quantity));
                self.tree.record(builder, (heading, label), &printed, line)
            }
            _ => Role::Unknown,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token<'a> {
    /// `"name":`
    Name(&'a str),
    /// A string without its quotes, a number or a literal.
    Scalar(&'a str),
    Open,
    Close,
    Comma,
}

/// The tokens of a line such as `"size": {"value": 8176, "unit": "MB"},`, if it is all JSON.
fn tokens(text: &str) -> Option<Vec<Token<'_>>> {
    let token = alt((
        terminated(string, (space0, char(':'))).map(Token::Name),
        alt((string, is_a("-.0123456789"), any_tag(&["true", "false", "null"]))).map(Token::Scalar),
        value(Token::Open, one_of("{[")),
        value(Token::Close, one_of("}]")),
        value(Token::Comma, char(',')),
    ));
    parse(all_consuming(many1(terminated(token, space0))), text)
}

/// amd-smi's strings hold no escaped quotes.
fn string(input: &str) -> IResult<&str, &str> {
    delimited(char('"'), take_till(|c| c == '"'), char('"')).parse(input)
}
