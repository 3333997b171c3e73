//! Small additions to nom, for the parsers of single lines.

use nom::error::{Error, ErrorKind};
use nom::{IResult, Parser};

/// Whether the parser accepts the start of the text.
pub fn accepts<'a>(
    mut parser: impl Parser<&'a str, Error = Error<&'a str>>,
    text: &'a str,
) -> bool {
    parser.parse(text).is_ok()
}

/// What the parser makes of the start of the text.
pub fn parse<'a, T>(
    mut parser: impl Parser<&'a str, Output = T, Error = Error<&'a str>>,
    text: &'a str,
) -> Option<T> {
    parser.parse(text).ok().map(|(_, output)| output)
}

/// The first of the phrases that the input begins with.
pub fn any_tag<'a>(phrases: &[&str]) -> impl Fn(&'a str) -> IResult<&'a str, &'a str> {
    move |input| match phrases.iter().find(|phrase| input.starts_with(**phrase)) {
        Some(phrase) => Ok((&input[phrase.len()..], &input[..phrase.len()])),
        None => Err(no_match(input)),
    }
}

pub fn no_match(input: &str) -> nom::Err<Error<&str>> {
    nom::Err::Error(Error::new(input, ErrorKind::Tag))
}
