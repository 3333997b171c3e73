//! The members of a JSON text that arrives line by line and may stop anywhere.

use nom::branch::alt;
use nom::bytes::complete::{is_a, take_till};
use nom::character::complete::{char, one_of, space0};
use nom::combinator::{all_consuming, value};
use nom::multi::many1;
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};

use crate::grammar::parsers::{any_tag, parse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    /// `"name":`
    Name(&'a str),
    /// A string without its quotes, a number or a literal.
    Scalar(&'a str),
    Open,
    Close,
    Comma,
}

/// The tokens of a line such as `"size": {"value": 8176, "unit": "MB"},`, if it is all JSON.
pub fn tokens(text: &str) -> Option<Vec<Token<'_>>> {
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
