//! The steps from one state of a machine to its verdict.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use super::context::{Context, FleetContext};
use super::rules::{CHECKS, Scope};
use super::{Clue, Options, Verdict, problems, rank, reported, verdict};
use crate::machine::{ConfigurationId, Machine};

/// Most rules read only a machine's configuration and events, which a fleet repeats. Those rules
/// run once for all the machines that share them.
pub struct RuleRunner<'a> {
    options: &'a Options,
    shared: FxHashMap<SharedInput, Verdict>,
}

/// A configuration, whether it is a ticket's, and a hash of the events and of which are bursts.
type SharedInput = (ConfigurationId, bool, u64);

impl<'a> RuleRunner<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, shared: FxHashMap::default() }
    }

    pub fn verdict(&mut self, machine: &Machine, fleet: &FleetContext) -> Verdict {
        let options = self.options;
        let judge_configuration = |machine: &Machine| {
            let (mut verdict, fleet) = (Verdict::default(), &FleetContext::default());
            let mut context = Context::new(machine, options, fleet, &mut verdict);
            problems::check(&mut context);
            apply(Scope::Configuration, &mut context);
            verdict.unchecked.extend(verdict::gaps(machine));
            verdict
        };
        let mut events = DefaultHasher::new();
        machine.events().iter().for_each(|event| (event, event.is_repeated()).hash(&mut events));
        let input = (machine.configuration.id(), machine.is_ticket, events.finish());
        // The cards that the runtime does not list are kept among a machine's own values.
        let mut verdict = if machine.unlisted_gpus().next().is_some() {
            judge_configuration(machine)
        } else {
            let judge = || judge_configuration(&machine.without_own_values());
            self.shared.entry(input).or_insert_with(judge).clone()
        };
        use_own_events(&mut verdict, machine);
        apply(Scope::Host, &mut Context::new(machine, options, fleet, &mut verdict));
        rank::rank(&mut verdict, machine, &options.ignore);
        reported::add(&mut verdict, machine, &options.ignore);
        verdict
    }
}

fn apply(scope: Scope, context: &mut Context) {
    for (id, _, check) in CHECKS.iter().filter(|(_, own, _)| *own == scope) {
        context.rule = *id;
        check(context);
    }
}

/// A shared finding has the events of the first machine that had it, with that machine's lines.
fn use_own_events(verdict: &mut Verdict, machine: &Machine) {
    for clue in verdict.findings.iter_mut().flat_map(|finding| &mut finding.clues) {
        if let Clue::Event(shared) = clue
            && let Some(own) = machine.events().iter().find(|own| *own == &**shared)
        {
            (**shared).clone_from(own);
        }
    }
}
