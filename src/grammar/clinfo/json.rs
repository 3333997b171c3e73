//! `clinfo --json`. It is often not valid JSON (bare pointers and errors, stray commas, repeated
//! keys) and may be cut short, so it is read as tokens, with commas and colons ignored.

use std::iter::Peekable;

use nom::branch::alt;
use nom::bytes::complete::{is_not, take_while, take_while_m_n};
use nom::character::complete::{anychar, char, one_of};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::listing::PlatformList;
use crate::grammar::builder::{DumpBuilder, Subject};
use crate::grammar::label;
use crate::grammar::{LineUse, Reader};
use crate::record::catalog::Syntax;
use crate::record::{Dialect, Role, Tool, limits};
use crate::transcript::Line;

/// clinfo nests seven deep. Anything deeper is dropped, which bounds the recursion.
const MAX_DEPTH: usize = 16;
/// Bounds the search for the `>` that ends an inline error.
const LONGEST_ERROR: usize = 200;

#[derive(Default)]
pub struct JsonReader {
    tokens: Vec<(Token, u32)>,
    depth: usize,
    is_clinfo: bool,
}

#[derive(Debug, PartialEq)]
enum Token {
    Open { is_object: bool },
    Close,
    Scalar(String),
}

enum Node {
    Scalar(String),
    Array(Vec<Node>),
    Object(Vec<Member>),
}

struct Member {
    key: String,
    line: u32,
    value: Node,
}

fn token(input: &str) -> IResult<&str, Token> {
    let literal = recognize((
        char('"'),
        many0_count(alt((is_not("\"\\"), recognize((char('\\'), anychar))))),
        char('"'),
    ));
    let text = literal.map(|literal: &str| {
        serde_json::from_str(literal).unwrap_or_else(|_| literal.trim_matches('"').to_owned())
    });
    let error = recognize((char('<'), take_while_m_n(0, LONGEST_ERROR, |c| c != '>'), char('>')));
    let bare = alt((error, is_not(" \t,:{}[]\""))).map(str::to_owned);
    let bracket = one_of("{[}]").map(|bracket| match bracket {
        '{' | '[' => Token::Open { is_object: bracket == '{' },
        _ => Token::Close,
    });
    preceded(
        take_while(|c| " \t,:".contains(c)),
        alt((bracket, alt((text, bare)).map(Token::Scalar))),
    )
    .parse(input)
}

impl Reader for JsonReader {
    fn take(&mut self, _builder: &mut DumpBuilder, line: &Line, _after_break: bool) -> LineUse {
        let mut rest = &*line.text;
        if self.tokens.is_empty() {
            let Some((head, _)) = rest.split_once("\"platforms\"") else {
                return LineUse::Declined;
            };
            if !head.is_empty() && !head.trim_end().ends_with('{') {
                return LineUse::Declined;
            }
            rest = &rest[head.len()..];
            self.is_clinfo = rest.starts_with("\"platforms\" : [");
            self.tokens.push((Token::Open { is_object: true }, line.number));
            self.depth = 1;
        } else if !rest.starts_with(|c: char| "\"{}[]".contains(c) || c.is_ascii_digit()) {
            return LineUse::Declined;
        }
        self.is_clinfo |= rest.contains("\"CL_PLATFORM_") || rest.contains("\"CL_ICDL_");
        while let Ok((after, token)) = token(rest)
            && self.depth > 0
        {
            rest = after;
            match token {
                Token::Open { .. } => self.depth += 1,
                Token::Close => self.depth -= 1,
                // A number that the text ends in may have lost digits.
                Token::Scalar(_) if after.is_empty() && line.unterminated => break,
                Token::Scalar(_) => {}
            }
            self.tokens.push((token, line.number));
        }
        LineUse::Taken(Role::Field)
    }

    fn is_confirmed(&self, _builder: &DumpBuilder) -> bool {
        self.is_clinfo
    }

    fn has_ended(&self) -> bool {
        self.depth == 0
    }

    fn conclude(&mut self, builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        let root =
            node(&mut self.tokens.drain(..).peekable(), 0).unwrap_or(Node::Object(Vec::new()));
        let mut listing = PlatformList::default();
        let platforms = root.described("platforms");
        if self.depth == 0 || !platforms.is_empty() {
            listing.announce_platforms(builder, platforms.len() as u64, builder.dump.line);
        }
        for platform in platforms {
            builder.open_platform(platform.line().unwrap_or(builder.dump.line));
            record(builder, platform);
        }
        for devices in root.items("devices").iter().take(limits::DUMP_DEVICES) {
            let online = devices.described("online");
            builder.subject = Subject::Dump;
            listing.open_list(builder, Some(online.len() as u64).filter(|_| self.depth == 0));
            for device in online {
                listing.open_device(builder, device.line().unwrap_or(builder.dump.line), true);
                record(builder, device);
            }
        }
        builder.subject = Subject::Dump;
        root.get("icd_loader").into_iter().for_each(|loader| record(builder, loader));
        if !builder.is_overfull() {
            listing.conclude(builder);
        }
        if self.depth > 0 {
            builder.note_missing(builder.last_line, "the JSON ends before its closing brace");
        }
        (Tool::Clinfo, Some(Dialect::Json))
    }
}

fn node(tokens: &mut Peekable<impl Iterator<Item = (Token, u32)>>, depth: usize) -> Option<Node> {
    let is_object =
        match tokens.next_if(|(token, _)| *token != Token::Close).filter(|_| depth < MAX_DEPTH)? {
            (Token::Scalar(text), _) => return Some(Node::Scalar(text)),
            (token, _) => token == Token::Open { is_object: true },
        };
    let (mut items, mut members) = (Vec::new(), Vec::new());
    while let Some(line) = tokens.peek().map(|(_, line)| *line)
        && let Some(item) = node(tokens, depth + 1)
    {
        match item {
            Node::Scalar(key) if is_object => {
                members.extend(node(tokens, depth + 1).map(|value| Member { key, line, value }))
            }
            item => items.push(item),
        }
    }
    tokens.next();
    Some(if is_object { Node::Object(members) } else { Node::Array(items) })
}

impl Node {
    fn members(&self) -> &[Member] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    fn line(&self) -> Option<u32> {
        self.members().first().map(|member| member.line)
    }

    fn get(&self, key: &str) -> Option<&Self> {
        self.members().iter().find(|member| member.key.trim() == key).map(|member| &member.value)
    }

    fn items(&self, key: &str) -> &[Self] {
        if let Some(Self::Array(items)) = self.get(key) { items } else { &[] }
    }

    /// The items of an array that say anything.
    fn described(&self, key: &str) -> Vec<&Self> {
        self.items(key).iter().filter(|item| !item.members().is_empty()).collect()
    }

    /// The value as `--raw` prints it.
    fn as_raw(&self, syntax: Syntax) -> String {
        let join = |parts: Vec<String>| {
            parts.join(if matches!(syntax, Syntax::Flags(_)) { " | " } else { " " })
        };
        let list = self.members().iter().find(|member| matches!(member.value, Self::Array(_)));
        match (self, list.map(|member| &member.value).or_else(|| self.get("raw"))) {
            // The names of the bits were cut off.
            (Self::Object(_), _) if list.is_none() && matches!(syntax, Syntax::Flags(_)) => {
                String::new()
            }
            (Self::Scalar(text), _) => text.trim().to_owned(),
            (Self::Array(items), _) => join(items.iter().map(|item| item.as_raw(syntax)).collect()),
            (Self::Object(_), Some(inner)) => inner.as_raw(syntax),
            (Self::Object(members), None) => join(
                members
                    .iter()
                    .map(|member| format!("{}:{}", member.key, member.value.as_raw(syntax)))
                    .collect(),
            ),
        }
    }
}

fn record(builder: &mut DumpBuilder, properties: &Node) {
    for Member { key, line, value } in
        properties.members().iter().filter(|member| !member.key.starts_with('_'))
    {
        let spec = label::leading(key)
            .filter(|labelled| labelled.value.is_empty())
            .and_then(|labelled| labelled.label.fields.first().copied());
        let printed = value.as_raw(spec.map_or(Syntax::Text, |spec| spec.syntax));
        match spec.filter(|spec| spec.scope.is_clinfo()) {
            Some(spec) => {
                let text = format!("{key} {printed}").into();
                let line = Line { number: *line, text, ..Line::default() };
                builder.record(spec, &printed, &line);
            }
            None => builder.keep_unknown(builder.subject, key, &printed, *line),
        }
    }
}
