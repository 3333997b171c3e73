//! A field differs from what the host's peers have.

use super::capacity_short::shortfall;
use super::prelude::*;
use crate::check::fleet::peers::exact_cards;
use crate::fleet::outliers::Outlier;
use crate::record::catalog;

pub fn check(context: &mut Context) {
    let fleet = context.fleet;
    let Some(peers) = fleet.peers else { return };
    // Where some hosts lack cards, `gpu-count-short` is on those, and the others are not odd.
    let is_about_a_loss = |outlier: &Outlier| {
        let Some(cards) = exact_cards(context.machine) else { return false };
        let has_more = outlier.value > outlier.usual;
        outlier.field == key::GPU_COUNT.name
            && (peers.with_more_than(cards).is_some()
                || has_more && peers.is_norm_for_others(cards))
    };
    let is_worth_a_note = |outlier: &&Outlier| {
        outlier.field != key::STATUS.name
            && !is_about_a_loss(outlier)
            && shortfall(context, outlier).is_none()
            && !context.is_as_expected(&[&outlier.field])
    };
    for outlier in Vec::from_iter(fleet.outliers.iter().filter(is_worth_a_note)) {
        let advice = "`gpudb compare` with a peer shows every difference.";
        // The value under a label that gpudb does not know may be anything.
        let is_raw = outlier.field.starts_with(catalog::RAW);
        let message = if is_raw { Argument::Private } else { Argument::Value }.of(&outlier.message);
        let finding = context.about(&outlier.field, Note, message, advice);
        let spec = catalog::spec(&outlier.field).filter(|spec| spec.name == outlier.field);
        let clue =
            spec.zip(outlier.positions.first()).map(|(spec, at)| Clue::Field(*at, spec.name));
        context.add(Finding { clues: Vec::from_iter(clue), since: peers.known_since, ..finding });
    }
}
