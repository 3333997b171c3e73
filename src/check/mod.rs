//! From machines to verdicts: what is wrong, the lines that show it, and what to try.
//!
//! The [`rules`] and the rows of known [`problems`] say all that they find. [`rank`] then puts the
//! best explanation first, and whatever failure is left over is [`unexplained`].

mod context;
mod evidence;
mod expect;
mod finding;
mod fleet;
mod folding;
mod problems;
mod rank;
mod reported;
mod requests;
mod rules;
mod runner;
mod site;
mod subjects;
mod unexplained;
mod verdict;

pub use context::Options;
pub use evidence::{Evidence, evidence};
pub use expect::{Gate, gate};
pub use finding::{AffectedCard, Clue, Finding};
pub use fleet::{
    Announcement, Fleet, HostToCheck, Incident, News, check, check_fleet, own_incidents,
};
pub use folding::{Folded, fold_findings, fold_unchecked};
pub use reported::reported_event;
pub use site::Site;
pub use subjects::{is_subject, subjects};
pub use unexplained::failures;
pub use verdict::{Absence, Outcome, Unchecked, Verdict, grounds};

pub use crate::known::{Confidence, RULES, Rule, RuleId, Severity};
