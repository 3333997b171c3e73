//! What a report restates of the lines around a dump.
//!
//! A report leaves most of those lines out and redacts the rest, so it keeps what they meant in
//! comments, and can then be read back with the same findings.

use nom::bytes::complete::{tag, take_until};
use nom::combinator::map_opt;
use nom::sequence::terminated;
use nom::{IResult, Parser};

use super::Reading;
use crate::record::{Basis, ObservationKind};

pub const PHRASE: &str = "gpudb: observed ";

/// `<!-- gpudb: observed os stated Ubuntu 24.04 -->`
pub fn comment(input: &str) -> IResult<&str, Reading> {
    let word = || terminated(take_until(" "), tag(" "));
    let (rest, (_, _, kind, basis, value)) = (
        tag("<!-- "),
        tag(PHRASE),
        map_opt(word(), ObservationKind::from_spelling),
        map_opt(word(), Basis::from_spelling),
        take_until(" -->"),
    )
        .parse(input)?;
    Ok((rest, Reading { kind, basis, value: value.to_owned() }))
}
