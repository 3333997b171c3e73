//! Says once what holds for several machines.

use std::sync::Arc;

use super::{Finding, Unchecked, Verdict};
use crate::record::group_by;

/// Something that is equal on several machines, with the indices of those machines.
pub struct Folded<'a, T> {
    pub item: &'a T,
    pub machines: Vec<usize>,
}

/// Equal findings as one. Those of one machine keep their rank, and those of a fleet come with the
/// most severe first.
pub fn fold_findings(verdicts: &[Arc<Verdict>]) -> Vec<Folded<'_, Finding>> {
    let mut folded = fold(
        verdicts,
        |verdict| &verdict.findings,
        |finding| {
            (finding.id, finding.severity, &finding.message, &finding.advice, &finding.accepted)
        },
    );
    if verdicts.len() > 1 {
        folded.sort_by_key(|folded| std::cmp::Reverse(folded.item.severity));
    }
    folded
}

pub fn fold_unchecked(verdicts: &[Arc<Verdict>]) -> Vec<Folded<'_, Unchecked>> {
    fold(verdicts, |verdict| &verdict.unchecked, |unchecked| unchecked)
}

fn fold<'a, T, K: std::hash::Hash + Eq>(
    verdicts: &'a [Arc<Verdict>],
    items: impl Fn(&'a Verdict) -> &'a Vec<T>,
    key: impl Fn(&'a T) -> K,
) -> Vec<Folded<'a, T>> {
    let all = verdicts
        .iter()
        .enumerate()
        .flat_map(|(index, verdict)| items(verdict).iter().map(move |item| (index, item)));
    let folded = |equal: Vec<(usize, &'a T)>| Folded {
        item: equal[0].1,
        machines: equal.iter().map(|(index, _)| *index).collect(),
    };
    group_by(all, |(_, item)| key(item)).into_iter().map(folded).collect()
}
