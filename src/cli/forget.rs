use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Result, anyhow, ensure};

use super::args;
use super::session::{Exit, Session, confirm};
use crate::record::{hostlist, units};
use crate::render::printable;
use crate::replay::{self, Doomed, Moment, Since};
use crate::store::{Access, HostId, Store};

/// Delete hosts, one sweep or old sightings, and every trace of their text
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb forget n23
  gpudb forget 'n[01-08]' 'ticket-*' --yes
  gpudb forget --at 2027-03-01
  gpudb forget --before 90d")]
pub struct ForgetArgs {
    /// Host names, ranges or globs [default with --at or --before: every host]
    #[arg(value_name = "HOST", required_unless_present_any = ["at", "before"])]
    hosts: Vec<String>,

    /// Delete only the sightings of this day, or of the sweep at this time
    #[arg(long, value_name = "TIME", value_parser = replay::parse_moment)]
    at: Option<Moment>,

    /// Delete only the sightings at which nothing changed, before this time or over 90d ago
    #[arg(long, value_name = "TIME", value_parser = replay::parse_since, conflicts_with = "at")]
    before: Option<Since>,

    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl ForgetArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let store = session.selector.open_store(Access::Write)?;
        let hosts = match self.hosts.is_empty() {
            true => store.hosts()?,
            false => args::stored_hosts(&store, &self.hosts).map_err(|error| {
                anyhow!("{:#}; nothing was forgotten", session.selector.explain(error))
            })?,
        };
        let forgotten = if let Some(when) = self.at {
            let doomed = store.read(|store| replay::sightings_of_sweep(store, &hosts, when))?;
            ensure!(!doomed.is_empty(), "nothing was seen then; `gpudb hosts` shows the times");
            self.forget_sightings(&store, &doomed)?
        } else if let Some(before) = self.before {
            let before = before.time(session.now());
            let doomed = store.read(|store| replay::uneventful_sightings(store, &hosts, before))?;
            self.forget_sightings(&store, &doomed)?
        } else {
            self.forget_hosts(session, &store, hosts)?
        };
        writeln!(session.out, "Forgot {forgotten}")?;
        Ok(Exit::Done)
    }

    fn ask(&self, subject: &str) -> Result<()> {
        let is_confirmed = self.yes || confirm(&format!("Delete {subject}?"))?;
        ensure!(is_confirmed, "nothing was forgotten; answer y, or pass --yes");
        Ok(())
    }

    fn forget_sightings(&self, store: &Store, doomed: &[Doomed]) -> Result<String> {
        let times = || doomed.iter().flat_map(|host| &host.sightings).map(|sighting| sighting.at);
        let Some((first, last)) = times().min().zip(times().max()) else {
            return Ok("nothing".to_owned());
        };
        let subject = format!(
            "{} of {}, {}",
            units::counted(times().count(), "sighting"),
            describe(&Vec::from_iter(doomed.iter().map(|host| host.name.clone()))),
            if first == last { format!("at {first}") } else { format!("from {first} to {last}") }
        );
        self.ask(&subject)?;
        replay::forget_sightings(store, doomed)?;
        Ok(subject)
    }

    /// The other machines of a thread hold its whole text too, so they go with its first.
    fn forget_hosts(
        &self,
        session: &Session,
        store: &Store,
        hosts: Vec<(HostId, String)>,
    ) -> Result<String> {
        let mut doomed: Vec<_> = hosts.iter().map(|(_, name)| name.clone()).collect();
        let mut others = Vec::new();
        for (host, _) in &hosts {
            for (name, is_reply) in store.hosts_of_same_thread(*host)? {
                (if is_reply { &mut doomed } else { &mut others }).push(name);
            }
        }
        // The attachments of one mail are texts of their own, so only their names tie them.
        let named: BTreeSet<_> = hosts.iter().map(|(_, name)| name.as_str()).collect();
        let is_of_named = |name: &String| {
            name.rsplit_once("/machine-").is_some_and(|(first, number)| {
                named.contains(first) && number.parse::<u32>().is_ok()
            })
        };
        doomed.extend(store.hosts()?.into_iter().map(|(_, name)| name).filter(is_of_named));
        doomed.sort_unstable();
        doomed.dedup();
        others.retain(|name| doomed.binary_search(name).is_err());
        let subject = describe(&doomed);
        self.ask(&format!("{subject} with all history"))?;
        store.forget(&doomed)?;
        if !others.is_empty() {
            let others = hostlist::mention(&others);
            session
                .selector
                .note(format!("the thread's text stays, since it is also that of {others}"));
        }
        Ok(subject)
    }
}

fn describe(names: &[String]) -> String {
    format!("{} ({})", units::counted(names.len(), "host"), printable(&hostlist::fold(names)))
}
