use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail, ensure};

use super::session::{Exit, Session};
use crate::machine;
use crate::record::{hostlist, units};
use crate::render::printable;
use crate::select::HostPattern;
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
        let stored: Vec<_> = store.hosts()?.into_iter().map(|(_, name)| name).collect();
        let mut doomed = std::collections::BTreeSet::new();
        for text in self.hosts.iter().map(|text| text.strip_prefix("host:").unwrap_or(text)) {
            if stored.iter().any(|name| name == text) {
                doomed.insert(text.to_owned());
                continue;
            }
            hostlist::check_ranges(text)?;
            let pattern = HostPattern::new(text)?;
            let matches: Vec<_> = stored.iter().filter(|name| pattern.matches(name)).collect();
            if matches.is_empty() {
                let near = machine::suggest(text, stored.iter().map(String::as_str));
                bail!("no stored host is `{text}`{near}; nothing was forgotten");
            }
            doomed.extend(matches.into_iter().cloned());
        }
        let doomed = Vec::from_iter(doomed);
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
