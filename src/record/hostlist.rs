//! Host ranges such as `n[01-08,12],login1` or `n[1-9/2]`, as pdsh, clush and Slurm write them.

use std::cmp::Ordering;

use nom::branch::alt;
use nom::bytes::complete::take_while1;
use nom::character::complete::{char, digit1, u64};
use nom::combinator::{all_consuming, map_opt, opt};
use nom::multi::{many1, separated_list1};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use super::limits::{self, LimitExceeded};

/// A parsed list of names and ranges.
pub struct HostList<'a>(Vec<Vec<Piece<'a>>>);

enum Piece<'a> {
    Text(&'a str),
    Numbers(Vec<Span>),
}

struct Span {
    first: u64,
    last: u64,
    step: usize,
    width: usize,
}

impl<'a> HostList<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let name = take_while1(|c: char| c.is_alphanumeric() || "-_./".contains(c));
        let numbers = delimited(char('['), separated_list1(char(','), span), char(']'));
        let piece = alt((name.map(Piece::Text), numbers.map(Piece::Numbers)));
        let (_, patterns) =
            all_consuming(separated_list1(char(','), many1(piece))).parse(text).ok()?;
        Some(Self(patterns))
    }

    /// Every name, with zero padding kept.
    pub fn expand(&self) -> Result<Vec<String>, LimitExceeded> {
        let count =
            |pattern: &Vec<Piece>| pattern.iter().map(Piece::count).fold(1, u64::saturating_mul);
        if self.0.iter().map(count).fold(0, u64::saturating_add) > limits::RANGE_HOSTS {
            return Err(LimitExceeded::Range);
        }
        let expand = |pattern: &Vec<Piece>| {
            pattern.iter().fold(vec![String::new()], |heads, piece| {
                let tails = piece.spellings();
                let join = |head| tails.iter().map(move |tail| format!("{head}{tail}"));
                heads.iter().flat_map(join).collect()
            })
        };
        Ok(self.0.iter().flat_map(expand).collect())
    }
}

impl Piece<'_> {
    fn count(&self) -> u64 {
        match self {
            Self::Text(_) => 1,
            Self::Numbers(spans) => {
                let steps = spans.iter().map(|span| (span.last - span.first) / span.step as u64);
                steps.fold(spans.len() as u64, u64::saturating_add)
            }
        }
    }

    fn spellings(&self) -> Vec<String> {
        match self {
            Self::Text(text) => vec![(*text).to_owned()],
            Self::Numbers(spans) => spans.iter().flat_map(Span::spellings).collect(),
        }
    }
}

impl Span {
    fn spellings(&self) -> impl Iterator<Item = String> {
        let Self { first, last, step, width } = *self;
        (first..=last).step_by(step).map(move |number| format!("{number:0width$}"))
    }
}

/// More digits than this overflow, and no host has them.
const MAX_DIGITS: usize = 18;

/// `07`, `01-08`, or `1-9/2` for every second one.
fn span(input: &str) -> IResult<&str, Span> {
    let end = preceded(char('-'), (u64, opt(preceded(char('/'), u64))));
    map_opt((digit1, opt(end)), |(digits, end): (&str, _)| {
        let (first, width) = (digits.parse().ok()?, digits.len());
        let (last, step) = end.unwrap_or((first, None));
        let step = step.unwrap_or(1).try_into().ok()?;
        let is_sound = first <= last && step > 0 && width <= MAX_DIGITS;
        is_sound.then_some(Span { first, last, step, width })
    })
    .parse(input)
}

/// Refuses a range that cannot be read, such as `n[9-1]` or `n[10-20]*`. As a glob it would match
/// other hosts than were meant. `n[0-3]*` means the same either way, and `n[ab]` is no range.
pub fn check_ranges(text: &str) -> Result<(), UnreadableRange> {
    let is_glob = |after_bracket: &str| {
        let Some((class, _)) = after_bracket.split_once(']') else { return false };
        match class.trim_start_matches(['!', '^']).as_bytes() {
            [first, b'-', last] => first <= last,
            class => class.len() == 1 || !class.iter().any(u8::is_ascii_digit),
        }
    };
    let mut parts = text.split('[');
    // `ticket [1 of 2]` is a name.
    let is_name = parts.next().is_some_and(|stem| stem.contains(' '));
    let is_sound = is_name || parts.all(is_glob) || HostList::parse(text).is_some();
    if is_sound { Ok(()) } else { Err(UnreadableRange(text.to_owned())) }
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read the host range `{0}`; write it as in n[01-08,12] or n[1-9/2]")]
pub struct UnreadableRange(String);

/// The order in which people list hosts: `n2` before `n10`.
pub fn natural(left: &str, right: &str) -> Ordering {
    alphanumeric_sort::compare_str(left, right).then_with(|| left.cmp(right))
}

/// Folds names on their last number: `n01`, `n02` and `n04` give `n[01-02,04]`.
pub fn fold(hosts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    abridge(hosts, usize::MAX).patterns.join(",")
}

/// Folds names for a message, which must stay short: `n[01,03,05,...] (300 hosts)`.
pub fn mention(hosts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let list = abridge(hosts, LINE_WIDTH);
    if list.is_cut { format!("{} ({} hosts)", list.text(), list.count) } else { list.text() }
}

/// With a label before it, a pattern of this width still fits a line of 80 columns.
pub const LINE_WIDTH: usize = 60;

/// The start of a folded list.
pub struct Abridged {
    /// Such as `login` and `n[01-08,12]`. Where hosts are left out, the last has `...`.
    pub patterns: Vec<String>,
    /// Of all the hosts.
    pub count: usize,
    pub is_cut: bool,
}

impl Abridged {
    /// One word, to be pasted, if that fits a line. Else blanks let it wrap.
    pub fn text(&self) -> String {
        let word = self.patterns.join(",");
        if word.len() <= LINE_WIDTH { word } else { self.patterns.join(", ") }
    }
}

/// Keeps a pattern to about `width` and the whole list to twice that. No name or number is cut.
pub fn abridge(hosts: impl IntoIterator<Item = impl AsRef<str>>, width: usize) -> Abridged {
    let hosts: Vec<_> = hosts.into_iter().collect();
    let mut names: Vec<_> = hosts.iter().map(|host| Numbered::split(host.as_ref())).collect();
    names.sort_by(|a, b| {
        let stems =
            if a.stem() == b.stem() { Ordering::Equal } else { natural(a.prefix, b.prefix) };
        stems.then_with(|| a.order().cmp(&b.order()))
    });
    names.dedup();
    let mut list = Abridged { patterns: Vec::new(), count: names.len(), is_cut: false };
    let mut room = width.saturating_mul(2);
    for family in names.chunk_by(|a, b| a.stem() == b.stem() && !a.digits.is_empty()) {
        let (mut pattern, mut is_cut) = fold_family(family, width);
        if pattern.len() > room && !list.patterns.is_empty() {
            (pattern, is_cut) = (ELLIPSIS.to_owned(), true);
        }
        room = room.saturating_sub(pattern.len() + 1);
        list.patterns.push(pattern);
        if is_cut {
            return Abridged { is_cut, ..list };
        }
    }
    list
}

const ELLIPSIS: &str = "...";

/// Also says whether numbers were left out.
fn fold_family(family: &[Numbered], width: usize) -> (String, bool) {
    let Numbered { prefix, digits, suffix, .. } = family[0];
    if family.len() == 1 {
        return (format!("{prefix}{digits}{suffix}"), false);
    }
    let runs = family.chunk_by(Numbered::precedes).map(|run| match run {
        [first, .., last] => format!("{}-{}", first.digits, last.digits),
        _ => run[0].digits.to_owned(),
    });
    let mut runs: Vec<_> = runs.collect();
    let fitting = |mut used: usize| {
        let fits = |run: &&String| {
            used += run.len() + 1;
            used <= width
        };
        runs.iter().take_while(fits).count()
    };
    let frame = prefix.len() + suffix.len() + 1;
    // Two ranges are hardly longer than one and an ellipsis, however long the name.
    let is_cut = runs.len() > fitting(frame).max(2);
    if is_cut {
        runs.truncate(fitting(frame + ELLIPSIS.len() + 1).max(1));
        runs.push(ELLIPSIS.to_owned());
    }
    (format!("{prefix}[{}]{suffix}", runs.join(",")), is_cut)
}

#[derive(Clone, Copy, PartialEq)]
struct Numbered<'a> {
    prefix: &'a str,
    digits: &'a str,
    number: u64,
    suffix: &'a str,
}

impl<'a> Numbered<'a> {
    fn split(name: &'a str) -> Self {
        let end = name.trim_end_matches(|c: char| !c.is_ascii_digit()).len();
        let start = name[..end].trim_end_matches(|c: char| c.is_ascii_digit()).len();
        match name[start..end].parse() {
            Ok(number) if end - start <= MAX_DIGITS => Self {
                prefix: &name[..start],
                digits: &name[start..end],
                number,
                suffix: &name[end..],
            },
            _ => Self { prefix: name, digits: "", number: 0, suffix: "" },
        }
    }

    fn stem(&self) -> (&str, &str) {
        (self.prefix, self.suffix)
    }

    fn order(&self) -> (&str, usize, u64) {
        (self.suffix, self.digits.len(), self.number)
    }

    /// Whether a range that reaches this name would spell the next one as it is spelt.
    fn precedes(&self, next: &Self) -> bool {
        let grew_a_digit = !next.digits.starts_with('0');
        next.number == self.number + 1 && (next.digits.len() == self.digits.len() || grew_a_digit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(text: &str) -> Result<Vec<String>, LimitExceeded> {
        HostList::parse(text).unwrap().expand()
    }

    #[test]
    fn ranges_expand_with_their_padding() {
        assert_eq!(expand("n[08-10,3],login").unwrap(), ["n08", "n09", "n10", "n3", "login"]);
        assert_eq!(expand("r[1-2]n[1-2].x").unwrap(), ["r1n1.x", "r1n2.x", "r2n1.x", "r2n2.x"]);
    }

    #[test]
    fn a_step_skips_numbers() {
        assert_eq!(expand("n[1-9/2]").unwrap(), ["n1", "n3", "n5", "n7", "n9"]);
        assert_eq!(expand("n[08-13/4,20]").unwrap(), ["n08", "n12", "n20"]);
        assert_eq!(expand("n[1-200000/2]").unwrap().len(), 100_000);
    }

    #[test]
    fn what_is_no_range_is_not_parsed() {
        for text in ["my box", "n[3-1]", "n[", "", "n[a]", "n[1-9/0]", "n[1/2]"] {
            assert!(HostList::parse(text).is_none(), "{text}");
        }
    }

    #[test]
    fn a_huge_range_is_refused_unexpanded() {
        assert_eq!(expand("n[1-100000]").unwrap().len(), 100_000);
        assert_eq!(expand("n[0-100000]"), Err(LimitExceeded::Range));
        assert_eq!(expand("n[0-18446744073709551615]x[1-9]"), Err(LimitExceeded::Range));
    }

    #[test]
    fn an_abridged_list_keeps_whole_names_and_numbers() {
        let cases = [
            ("n[01,03,05,07]", "n[01,03,05,07]", false),
            ("n[01,03,05,07,09]", "n[01,03,...]", true),
            ("a-very-long-name[1,3]", "a-very-long-name[1,3]", false),
            ("a-very-long-name[1,3,5]", "a-very-long-name[1,...]", true),
            ("alpha,beta,delta,gamma,kappa,omega", "alpha,beta,delta,gamma,kappa,...", true),
        ];
        for (hosts, shown, is_cut) in cases {
            let list = abridge(expand(hosts).unwrap(), 14);
            assert_eq!((&*list.patterns.join(","), list.is_cut), (shown, is_cut));
        }
    }

    #[test]
    fn folding_undoes_expanding() {
        for text in
            ["n[01-22,24-64]", "n[8-12]", "login,n[1,01-02]", "n[098-101].example.org", "a,a1"]
        {
            assert_eq!(fold(expand(text).unwrap()), text);
        }
    }
}
