use anyhow::Result;
use rustc_hash::FxHashSet;

use super::args::{MachineArgs, Output};
use super::session::{Exit, Session};
use crate::fleet::outliers::{self, Survey};
use crate::record::{catalog, hostlist, units};
use crate::render::views::OutlierList;
use crate::select::Subjects;

/// Find hosts that differ from their peers
#[derive(clap::Args)]
#[command(after_help = "\
Peers are hosts with the same CPU model and GPU chips. A value is usual when at least three of \
them, and two thirds of those that print it, share it. Exit status 1 means that there is an outlier.

Examples:
  gpudb outliers
  gpudb outliers --field firmware,driver --format hostlist
  gpudb outliers sweep.txt")]
pub struct OutliersArgs {
    #[command(flatten)]
    machines: MachineArgs,

    /// Only fields whose name or label holds one of these
    #[arg(long, value_name = "TEXT,...", value_delimiter = ',')]
    field: Vec<String>,

    #[command(flatten)]
    output: Output,
}

impl OutliersArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let group = self.machines.select_some(session, Subjects::Described)?;
        // Stored hosts have their peers in the whole fleet, whichever of them are asked about.
        let are_current = group.is_stored()
            && group.places().into_iter().all(|place| !group.is_of_the_past(place));
        let mut fleet = (are_current && !self.machines.names.is_empty())
            .then(|| session.selector.fleet())
            .transpose()?;
        fleet
            .iter_mut()
            .for_each(|fleet| fleet.retain(|machine| self.machines.tags.admits(&machine.tags)));
        let asked: FxHashSet<_> =
            group.machines.iter().map(|machine| machine.host.as_str()).collect();
        let is_wanted = |field: &String| {
            self.field.is_empty() || self.field.iter().any(|part| catalog::mentions(field, part))
        };
        let Survey { mut outliers, peerless } =
            outliers::survey(&fleet.as_ref().unwrap_or(&group).machines);
        outliers.retain(|outlier| {
            asked.contains(outlier.host)
                && outlier.also.iter().chain([&outlier.field]).any(is_wanted)
        });
        let peerless: FxHashSet<_> =
            peerless.into_iter().filter(|host| asked.contains(host)).collect();
        let compared = asked.len() - peerless.len();
        if outliers.is_empty() && compared > 0 {
            session.selector.note(format!("no outlier among {}", units::counted(compared, "host")));
        }
        if !peerless.is_empty() {
            let hosts = hostlist::mention(peerless);
            session.selector.note(format!("not compared, for lack of three peers: {hosts}"));
        }
        session.show(&OutlierList(&outliers), self.output.format)?;
        Ok(if outliers.is_empty() { Exit::Done } else { Exit::Found })
    }
}
