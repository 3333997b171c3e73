use anyhow::{Result, ensure};

use super::args::{Output, TagFilter};
use super::session::{Exit, Session};
use crate::check::{Severity, Verdict};
use crate::fleet::similar::{self, Traits};
use crate::ingest::Naming;
use crate::machine::Machine;
use crate::record::hostlist;
use crate::render::views::LikenessList;
use crate::select::Subjects;

/// List the stored hosts that are most like a machine, by findings, chip and release
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb similar new-ticket.txt
  gpudb similar t4821 --limit 3 --format json")]
pub struct SimilarArgs {
    /// A file, `-` or a host; of a thread, its first machine
    machine: String,
    /// How many hosts to list
    #[arg(long, short = 'n', default_value_t = 10, value_name = "COUNT")]
    limit: usize,
    #[command(flatten)]
    tags: TagFilter,
    #[command(flatten)]
    output: Output,
}

impl SimilarArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let (selector, options) = (&session.selector, session.check_options()?);
        let names = std::slice::from_ref(&self.machine);
        let given = selector.all(names, &Naming::default(), Subjects::Judged)?;
        let first = &given.machines[0];
        let is_of_first =
            |other: &Machine| other.host.split("/machine-").next() == Some(&first.host);
        ensure!(
            given.machines.iter().all(is_of_first),
            "`{}` is several machines ({}); name one",
            self.machine,
            hostlist::mention(given.machines.iter().map(|machine| &machine.host))
        );
        let verdict = selector.verdicts(&given, &options)?.swap_remove(0);

        let mut fleet = selector.fleet()?;
        let is_itself = |other: &Machine| given.is_stored() && other.host == first.host;
        fleet.retain(|other| !is_itself(other) && self.tags.admits(&other.tags));
        let verdicts = selector.verdicts(&fleet, &options)?;
        let hosts = fleet.machines.iter().zip(&verdicts).map(|(it, found)| (it, traits(it, found)));
        let mut likest = similar::rank(&traits(first, &verdict), hosts);
        if likest.is_empty() {
            selector.note("no stored host shares a finding, a chip or a release".to_owned());
        }
        likest.truncate(self.limit);
        session.show(&LikenessList(&likest), self.output.format)?;
        Ok(Exit::Done)
    }
}

fn traits<'a>(machine: &'a Machine, verdict: &Verdict) -> Traits<'a> {
    let ids = |are_notes: bool| {
        let findings = verdict.findings.iter();
        let chosen = findings.filter(|finding| (finding.severity == Severity::Note) == are_notes);
        chosen.map(|finding| finding.id.as_str()).collect()
    };
    Traits { findings: ids(false), notes: ids(true), ..Traits::of(machine) }
}
