//! A host's states as the rules see them, and the incidents that those alone show.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::cards::name_cards;
use super::incident::{Incident, merge_into};
use super::lasting::{FaultTracker, LoggedFault, with_events};
use crate::check::context::FleetContext;
use crate::check::runner::RuleRunner;
use crate::check::{Finding, RuleId, Severity, Verdict};
use crate::fleet::history::{self, Transition};
use crate::machine::Machine;
use crate::record::{Event, Lookup, key, text};

/// The rules get at least so many of the states before the one that they judge.
const RECENT_STATES: usize = 4;

pub struct State<'a> {
    pub began: Timestamp,
    /// With the logged faults that stand, and no others.
    pub machine: Cow<'a, Machine>,
    /// The logged faults that were over by the time that they were first seen.
    pub passed: Vec<LoggedFault>,
    /// The index of the next state that has the same hardware.
    recurs_at: Option<usize>,
}

/// Oldest first.
pub struct States<'a>(pub Vec<State<'a>>);

impl<'a> States<'a> {
    /// `is_swept` is false for a text that someone wants explained. All that such a text has counts,
    /// even a fault that a boot has since cured.
    pub fn new(past: &'a [Transition], machine: &'a Machine, is_swept: bool) -> Self {
        let (mut tracker, mut states) = (FaultTracker::default(), Vec::new());
        for (began, state) in history::states(past, machine) {
            let (machine, passed) =
                if is_swept { tracker.advance(state) } else { (Cow::Borrowed(state), Vec::new()) };
            states.push(State { began, machine, passed, recurs_at: None });
        }
        if states.len() > RECENT_STATES {
            let mut next = FxHashMap::default();
            for (index, state) in states.iter_mut().enumerate().rev() {
                state.recurs_at = next.insert(hardware(&state.machine), index);
            }
        }
        Self(states)
    }

    /// Takes some events out of every state.
    pub fn hide(&mut self, is_hidden: impl Fn(&Event) -> bool) {
        for state in &mut self.0 {
            state.passed.retain(|fault| !is_hidden(&fault.event));
            if state.machine.events().iter().any(&is_hidden) {
                let others = state.machine.events().iter().filter(|it| !is_hidden(it)).cloned();
                state.machine = Cow::Owned(with_events(&state.machine, others.collect()));
            }
        }
    }

    /// Runs the rules on one state. Of the old states that have the same hardware they get only the
    /// last, so a host that has flapped for a year takes no longer than one that began last week.
    pub fn judge(&self, index: usize, runner: &mut RuleRunner, fleet: FleetContext) -> Verdict {
        let is_telling = |(own, state): &(usize, &State)| {
            own + RECENT_STATES >= index || state.recurs_at.is_none_or(|next| next >= index)
        };
        let telling = self.0[..=index].iter().enumerate().filter(is_telling);
        let machines: Vec<&Machine> = telling.map(|(_, state)| &*state.machine).collect();
        let past = &machines[..machines.len() - 1];
        let mut verdict = runner.verdict(&self.0[index].machine, &FleetContext { past, ..fleet });
        verdict.findings.iter_mut().for_each(|finding| name_cards(finding, &machines));
        verdict
    }

    /// Those that follow from the host's own texts, whatever its peers and the site file say.
    pub fn incidents(&self, runner: &mut RuleRunner) -> Vec<Incident> {
        let (mut ended, mut open) = (Vec::new(), Vec::<Incident>::new());
        for (index, State { began, machine, passed, .. }) in self.0.iter().enumerate() {
            let findings = self.judge(index, runner, FleetContext::default()).findings;
            let problems = findings.iter().filter(|finding| finding.is_problem());
            let shown: Vec<_> =
                problems.flat_map(|it| Incident::all_of(it, machine, *began)).collect();
            let is_over = |it: &mut Incident| {
                !shown.iter().any(|own| own.is_like(it)) && it.is_ended_by(machine)
            };
            ended.extend(
                open.extract_if(.., is_over).map(|it| Incident { until: Some(*began), ..it }),
            );
            shown.into_iter().for_each(|incident| merge_into(&mut open, incident));

            let mut brief = Vec::new();
            for fault in passed {
                for incident in
                    Incident::all_of(&passed_fault(fault, Severity::Error), machine, *began)
                {
                    let card = fault.card.clone().unwrap_or_default();
                    merge_into(&mut brief, Incident { card, drains: false, ..incident });
                }
            }
            ended.extend(brief.into_iter().map(|it| Incident { until: Some(*began), ..it }));
        }
        ended.extend(open);
        ended.sort_by_key(|incident| incident.since);
        ended
    }
}

/// What to say of a fault that ended in a boot or a swap before any sweep saw it.
pub fn passed_fault(LoggedFault { event, .. }: &LoggedFault, severity: Severity) -> Finding {
    let gpu =
        event.address.map_or("a GPU".into(), |address| text!("the GPU at {address}", address));
    let message =
        text!("before the last boot, the driver said of {gpu}: {what}", gpu, what = event.value);
    let advice =
        "Nothing is needed unless it comes back. `gpudb incidents HOST` has the host's record.";
    Finding {
        clues: vec![event.into()],
        ..Finding::new(RuleId::GpuHardwareError, severity, message, advice)
    }
}

/// Equal for states in which the rules that look back would find the same cards and capacities.
fn hardware(machine: &Machine) -> u64 {
    const GIB: u64 = 1 << 30;
    let mut hasher = DefaultHasher::new();
    (machine.configuration.id(), machine.system().int(key::RAM_BYTES).map(|it| it / GIB))
        .hash(&mut hasher);
    for gpu in machine.gpus() {
        [key::UUID, key::SERIAL, key::PCI_ADDRESS].map(|key| gpu.text(key)).hash(&mut hasher);
        (gpu.int(key::LINK_WIDTH), gpu.int(key::MEMORY_BYTES).map(|it| it / (GIB / 8)))
            .hash(&mut hasher);
    }
    hasher.finish()
}
