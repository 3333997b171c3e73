//! What gpudb knows to go wrong: the rules of `data/rules.toml`, and the rows of `data/problems/`.

mod problems;
mod rule_id;
mod rules;

pub use problems::{Condition, PROBLEMS, Problem, Sign};
pub use rule_id::RuleId;
pub use rules::{Confidence, RULES, Rule, Severity};
