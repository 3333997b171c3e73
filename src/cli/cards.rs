use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::args::{MachineArgs, Output};
use super::session::{Exit, Session};
use crate::check::{Absence, Verdict};
use crate::fleet::register::{Holder, register};
use crate::machine::Machine;
use crate::record::hostlist;
use crate::render::views::BoardList;

/// List every board that has been seen, with the missing and the removed ones
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb cards n23
  gpudb cards --format csv > assets.csv")]
pub struct CardsArgs {
    #[command(flatten)]
    machines: MachineArgs,

    #[command(flatten)]
    output: Output,
}

impl CardsArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let mut group = self.machines.select_with_retired(session)?;
        let asked: FxHashSet<_> = group.machines.iter().map(|it| it.host.clone()).collect();
        // A card's record follows it, so the hosts that were not asked about count too.
        if !self.machines.is_fleet()
            && group.is_stored()
            && !group.places().into_iter().any(|it| group.is_of_the_past(it))
        {
            group = session.selector.every_host()?;
        }
        let verdicts = session.selector.verdicts(&group, &session.check_options()?)?;
        let hosts = group.machines.iter().zip(&verdicts).zip(session.selector.stays(&group)?);
        let holders: Vec<_> = hosts
            .map(|((machine, verdict), stays)| Holder { stays, ..holder(machine, verdict) })
            .collect();
        let mut boards = register(&holders);
        boards.retain(|board| board.hosts.iter().any(|host| asked.contains(*host)));
        boards.sort_by(|a, b| hostlist::natural(a.host, b.host));
        if boards.is_empty() {
            session.selector.note("no dump shows a card".to_owned());
        }
        session.show(&BoardList(&boards), self.output.format)?;
        Ok(Exit::Done)
    }
}

fn holder<'a>(machine: &'a Machine, verdict: &'a Arc<Verdict>) -> Holder<'a> {
    let is_retired = verdict.absence == Some(Absence::Retired);
    let incidents = verdict.incidents().map(|incident| &incident.card).collect();
    Holder { machine, is_retired, stays: Vec::new(), incidents }
}
