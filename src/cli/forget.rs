use std::io::{self, IsTerminal, Write};

use anyhow::{Result, anyhow, ensure};

use super::args;
use super::session::{Exit, Session};
use crate::record::{hostlist, units};
use crate::render::printable;
use crate::store::Access;

/// Delete hosts, and every trace of their text
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb forget n23
  gpudb forget 'n[01-08]' 'ticket-*' --yes")]
pub struct ForgetArgs {
    /// Host names, ranges or globs
    #[arg(value_name = "HOST", required = true)]
    hosts: Vec<String>,

    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl ForgetArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let store = session.selector.open_store(Access::Write)?;
        let doomed = args::stored_hosts(&store, &self.hosts).map_err(|error| {
            anyhow!("{:#}; nothing was forgotten", session.selector.explain(error))
        })?;
        let doomed: Vec<_> = doomed.into_iter().map(|(_, name)| name).collect();
        let (count, names) = (units::counted(doomed.len(), "host"), hostlist::fold(&doomed));
        let subject = format!("{count} ({})", printable(&names));
        ensure!(
            self.yes || is_confirmed(&subject)?,
            "nothing was forgotten; answer y, or pass --yes"
        );
        store.forget(&doomed)?;
        writeln!(session.out, "Forgot {subject}")?;
        Ok(Exit::Done)
    }
}

fn is_confirmed(subject: &str) -> Result<bool> {
    write!(io::stderr(), "Delete {subject} with all history? This cannot be undone. [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !io::stdin().is_terminal() || !answer.ends_with('\n') {
        // No echo of the answer has ended the prompt's line.
        writeln!(io::stderr())?;
    }
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
