//! Times as users type them and as paths hold them. All are UTC unless they say otherwise.

use std::ops::Range;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use nom::branch::alt;
use nom::bytes::complete::take_while_m_n;
use nom::character::complete::{char, digit1, one_of, satisfy};
use nom::combinator::{map_opt, map_res, not, opt, success, value};
use nom::sequence::{preceded, terminated};
use nom::{IResult, Parser};

use crate::record::units;

/// A time, or a whole day.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Moment {
    fn new(start: Timestamp, has_time: bool) -> Option<Self> {
        let length = SignedDuration::from_secs(if has_time { 0 } else { 24 * 3600 - 1 });
        Some(Self { start, end: start.checked_add(length).ok()? })
    }

    /// Whether this is a whole day, and the time falls on that date in UTC or in this machine's zone.
    pub fn is_day_of(self, time: Timestamp) -> bool {
        let date = Offset::UTC.to_datetime(self.start).date();
        self.start < self.end
            && ((self.start..=self.end).contains(&time)
                || TimeZone::system().to_datetime(time).date() == date)
    }
}

pub fn parse_moment(text: &str) -> Result<Moment, String> {
    const EXPECTED: &str =
        "expected a date such as 2026-03-01, or a time such as 2026-03-01T14:30:00Z";
    moment(text).ok_or_else(|| EXPECTED.to_owned())
}

/// A time as `--since` takes it.
#[derive(Debug, Clone, Copy)]
pub enum Since {
    Time(Timestamp),
    Ago(SignedDuration),
}

impl Since {
    pub fn time(self, now: Timestamp) -> Timestamp {
        match self {
            Self::Time(time) => time,
            Self::Ago(ago) => now.checked_sub(ago).map_or(Timestamp::MIN, whole_second),
        }
    }
}

/// A date or time, or a time ago such as `24h`.
pub fn parse_since(text: &str) -> Result<Since, String> {
    match units::duration(text) {
        Some(ago) => Ok(Since::Ago(ago)),
        None => Ok(Since::Time(
            parse_moment(text).map_err(|expected| expected + ", or 24h or 7d")?.start,
        )),
    }
}

fn moment(text: &str) -> Option<Moment> {
    let as_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let start = whole_second(text.parse().ok().or_else(as_utc)?);
    Moment::new(start, text.contains(['T', 't', ' ']))
}

pub fn whole_second(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

/// Each date that stands between separators in a name, with its range of bytes.
pub fn dates_in(name: &str) -> impl Iterator<Item = (Range<usize>, Moment)> {
    let mut end_of_last = 0;
    name.match_indices(['1', '2']).filter_map(move |(start, _)| {
        if start < end_of_last || name[..start].ends_with(char::is_alphanumeric) {
            return None;
        }
        let (rest, time) = date_and_time(&name[start..]).ok()?;
        end_of_last = name.len() - rest.len();
        Some((start..end_of_last, time))
    })
}

fn number<'a, T: std::str::FromStr>(
    digits: usize,
) -> impl Parser<&'a str, Output = T, Error = nom::error::Error<&'a str>> {
    map_res(take_while_m_n(digits, digits, |c: char| c.is_ascii_digit()), str::parse)
}

/// A date, then perhaps `T14:30:00Z`, `T14:30:00+02:00`, `_14-30` or `-143000`.
fn date_and_time(input: &str) -> IResult<&str, Moment> {
    let boundary = || not(satisfy(char::is_alphanumeric));
    // In `2026-03-01_10.10.10.5`, an address follows the date.
    let no_more_numbers = not((char('.'), digit1, boundary()));
    let time = (opt(one_of("T_-. ")), clock, opt(offset), boundary(), no_more_numbers);
    let time = time.map(|(_, clock, offset, (), ())| (clock, offset.unwrap_or(Offset::UTC)));
    let (rest, (date, time)) = terminated((date, opt(time)), boundary()).parse(input)?;
    let (clock, offset) = time.unwrap_or((Time::midnight(), Offset::UTC));
    let moment =
        |()| Moment::new(offset.to_timestamp(date.to_datetime(clock)).ok()?, time.is_some());
    map_opt(success(()), moment).parse(rest)
}

/// `2026-03-01` or `20260301`.
fn date(input: &str) -> IResult<&str, Date> {
    let dashed = (number(4), preceded(char('-'), number(2)), preceded(char('-'), number(2)));
    let plausible = |(year, month, day)| {
        Date::new(year, month, day).ok().filter(|_| (1990..2100).contains(&year))
    };
    map_opt(alt((dashed, (number(4), number(2), number(2)))), plausible).parse(input)
}

fn clock(input: &str) -> IResult<&str, Time> {
    let part = || preceded(opt(one_of(":-._")), number(2));
    let time =
        |(hour, minute, second): (_, _, Option<_>)| Time::new(hour, minute, second.unwrap_or(0), 0);
    map_res((number(2), part(), opt(part())), time).parse(input)
}

/// `Z`, `+0200`, `+02:00` or `-05:00`. A bare `-0500` is likelier a serial number.
fn offset(input: &str) -> IResult<&str, Offset> {
    let east = (value(1, char('+')), number(2), preceded(opt(char(':')), number(2)));
    let west = (value(-1, char('-')), number(2), preceded(char(':'), number(2)));
    let numeric = map_res(alt((east, west)), |(sign, hours, minutes): (i32, i32, i32)| {
        Offset::from_seconds(sign * (hours * 3600 + minutes * 60))
    });
    alt((value(Offset::UTC, char('Z')), numeric)).parse(input)
}

/// `sweeps//n1.txt` for `sweeps/2026-03-01/n1.txt`.
pub fn without_dates(path: &str) -> String {
    let (mut rest, dates) = (path.to_owned(), Vec::from_iter(dates_in(path)));
    dates.into_iter().rev().for_each(|(date, _)| rest.replace_range(date, ""));
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_stand_between_separators() {
        let found =
            |name| dates_in(name).map(|(_, time)| time.start.to_string()).collect::<Vec<_>>();
        assert_eq!(found("n1.2026-03-01.txt"), ["2026-03-01T00:00:00Z"]);
        assert_eq!(found("20260301T143005Z/n1"), ["2026-03-01T14:30:05Z"]);
        assert_eq!(found("n1_2026-03-01_14-30"), ["2026-03-01T14:30:00Z"]);
        assert_eq!(found("n1.2026-03-01T14:30:00+02:00.txt"), ["2026-03-01T12:30:00Z"]);
        assert_eq!(found("2026-03-01T14:30:00-05:00"), ["2026-03-01T19:30:00Z"]);
        assert_eq!(found("2026-03-01_10.10.10.5"), ["2026-03-01T00:00:00Z"]);
        for name in ["n20260301", "20261301", "202603015", "12345678"] {
            assert!(found(name).is_empty(), "{name}");
        }
    }

    #[test]
    fn a_bare_date_is_a_whole_day() {
        let moment = parse_moment("2026-03-01").unwrap();
        assert_eq!(
            [moment.start.to_string(), moment.end.to_string()],
            ["2026-03-01T00:00:00Z", "2026-03-01T23:59:59Z"]
        );
        assert_eq!(
            parse_moment("2026-03-01T12:00+02:00").unwrap().end.to_string(),
            "2026-03-01T10:00:00Z"
        );
        assert!(parse_moment("yesterday").is_err());
    }
}
