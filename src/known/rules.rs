//! What each rule means, and how its findings stand to those of the others.

use std::sync::LazyLock;

use serde::Deserialize;

use super::RuleId;
use crate::record::{Symptom, spelled_enum};

spelled_enum! {
    /// How much a finding matters, from the least to the most.
    #[non_exhaustive]
    pub enum Severity {
        /// Worth knowing, and no fault.
        Note = "note",
        /// Common software will likely fail or misbehave.
        Warning = "warning",
        /// The compute stack does not work.
        Error = "error",
    }
}

spelled_enum! {
    /// How sure gpudb is that a finding is the cause, from the least to the most.
    #[non_exhaustive]
    pub enum Confidence {
        /// A known risk fits, and nothing proves it.
        Possible = "possible",
        /// Several facts point to it, and it fits the failure.
        Likely = "likely",
        /// A printed line states it.
        Certain = "certain",
    }
}

/// The head of `data/rules.toml` explains each member.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: RuleId,
    pub summary: String,
    pub explanation: String,
    #[serde(default)]
    pub sources: Vec<String>,
    pub confidence: Confidence,
    pub symptom: Option<Symptom>,
    #[serde(default)]
    pub explains: Vec<Symptom>,
    #[serde(default)]
    pub is_excuse: bool,
    #[serde(default)]
    pub is_last_resort: bool,
}

/// In the order of [`RuleId`].
pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        rule: Vec<Rule>,
    }
    let file: File = toml::from_str(include_str!("../../data/rules.toml")).expect("valid rules");
    assert!(file.rule.iter().map(|rule| rule.id).eq(RuleId::all()), "a rule for each id, in order");
    file.rule
});

impl RuleId {
    pub fn rule(self) -> &'static Rule {
        &RULES[self as usize]
    }
}
