//! Whether the value at the very end of a text is whole.

use super::{label, target};
use crate::record::catalog::Syntax;
use crate::transcript::Line;

/// A number that nothing follows may have had more digits, and an unknown word more letters.
pub fn may_be_cut(syntax: Syntax, printed: &str, line: &Line) -> bool {
    match syntax {
        _ if printed.is_empty() || printed.starts_with('<') || "(n/a".starts_with(printed) => true,
        Syntax::Bool | Syntax::Words => false,
        Syntax::Flags(family) | Syntax::Choice(family) => {
            let last = printed.rsplit([',', '|']).next().unwrap_or(printed).trim();
            !last.ends_with(')') && !label::is_constant(family, last)
        }
        _ if !line.unterminated => false,
        Syntax::Text => {
            printed.starts_with(|c: char| c.is_ascii_digit()) && !printed.ends_with(')')
        }
        Syntax::Uuid => true,
        _ => {
            printed.ends_with(|c: char| c.is_ascii_hexdigit() || ".x".contains(c))
                && !printed.ends_with("KB")
        }
    }
}

/// Whether a device's name shows that it lost its end: `gfx10`, or `Radeon RX 570 (POLARIS10, D`.
pub fn is_cut_name(name: &str) -> bool {
    name.starts_with("gfx") && target::bare(name).is_none()
        || name.matches('(').count() > name.matches(')').count()
}

/// The list less its last name, if that is only the start of one, as `cl_khr_int64_ba` is.
pub fn without_cut_extension(list: &str) -> Option<&str> {
    let (whole_names, last) = list.rsplit_once(' ').unwrap_or(("", list));
    let mut known = include_str!("../../data/opencl-extensions.txt").lines();
    let is_whole = known.clone().any(|name| name == last);
    (!is_whole && known.any(|name| name.starts_with(last))).then_some(whole_names)
}
