//! `check --expect`: the health gate.

use std::sync::Arc;

use anyhow::Result;

use super::args;
use super::session::{Exit, Session};
use crate::check::{self, Gate, Verdict};
use crate::fleet::query::Condition;
use crate::machine::Machine;
use crate::record::{group_by, hostlist};

/// What the gate makes of each machine.
pub struct Gates<'a> {
    machines: &'a [Machine],
    gates: Vec<Gate>,
}

impl<'a> Gates<'a> {
    /// Each of `lists` is one `--expect`.
    pub fn new(
        machines: &'a [Machine],
        verdicts: &[Arc<Verdict>],
        lists: &[String],
    ) -> Result<Self> {
        let fields = args::fields_of(machines);
        let texts = lists.iter().flat_map(|list| split_conditions(list));
        let conditions = texts.map(|text| Condition::parse(&text, &fields));
        let conditions = conditions.collect::<Result<Vec<_>>>()?;
        let gate =
            |(machine, verdict): (_, &Arc<Verdict>)| check::gate(machine, verdict, &conditions);
        Ok(Self { machines, gates: machines.iter().zip(verdicts).map(gate).collect() })
    }

    pub fn failures(&self) -> Vec<String> {
        self.lines(|gate| gate.failure().map(|finding| finding.message.to_string()))
    }

    /// The failures in place of the verdicts' findings.
    pub fn verdicts(&self, verdicts: &[Arc<Verdict>]) -> Vec<Arc<Verdict>> {
        let verdict = |(gate, verdict): (&Gate, &Arc<Verdict>)| {
            let is_repaired = verdict.is_repaired && matches!(gate, Gate::Pass);
            Arc::new(Verdict {
                is_repaired,
                ..verdict.with_findings(Vec::from_iter(gate.failure().cloned()))
            })
        };
        self.gates.iter().zip(verdicts).map(verdict).collect()
    }

    /// Notes what the dumps cannot settle, and gives the exit status.
    pub fn finish(&self, session: &Session) -> Exit {
        let doubts = self.lines(|gate| {
            if let Gate::Unsettled(reason) = gate { Some(reason.clone()) } else { None }
        });
        doubts.iter().for_each(|doubt| session.selector.note(format!("cannot tell: {doubt}")));
        match (self.gates.iter().any(|gate| gate.failure().is_some()), doubts.is_empty()) {
            (true, _) => Exit::Found,
            (false, false) => Exit::Trouble,
            (false, true) => Exit::Done,
        }
    }

    /// A line for each reason, under its hosts where there are several.
    fn lines(&self, reason: fn(&Gate) -> Option<String>) -> Vec<String> {
        let gates = self.machines.iter().zip(&self.gates);
        let reasons = gates.filter_map(|(machine, gate)| Some((&machine.host, reason(gate)?)));
        let line = |equal: Vec<(&String, String)>| match self.machines.len() {
            1 => equal[0].1.clone(),
            _ => {
                format!("{}: {}", hostlist::mention(equal.iter().map(|(host, _)| host)), equal[0].1)
            }
        };
        group_by(reasons, |(_, reason)| reason.clone()).into_iter().map(line).collect()
    }
}

/// Splits at commas, but `isa=gfx942,model~Radeon, Inc` is two conditions: a piece with no
/// operator belongs to the value before it.
fn split_conditions(list: &str) -> Vec<String> {
    let pieces: Vec<_> = list.split(',').collect();
    pieces
        .chunk_by(|_, next| !next.contains(['=', '<', '>', '~']))
        .map(|pieces| pieces.join(","))
        .collect()
}
