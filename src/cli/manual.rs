//! Completions and the manual page, from the same definitions as `--help`.

use anyhow::Result;
use clap::CommandFactory;

use super::Cli;
use super::session::{Exit, Session};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb completions bash > ~/.local/share/bash-completion/completions/gpudb
  gpudb completions fish > ~/.config/fish/completions/gpudb.fish")]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

impl CompletionsArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        clap_complete::generate(self.shell, &mut Cli::command(), "gpudb", &mut session.out);
        Ok(Exit::Done)
    }
}

/// Print the manual page, as roff
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb man | man -l -
  gpudb man check > gpudb-check.1")]
pub struct ManArgs {
    /// The page of this command, instead of gpudb's
    command: Option<String>,
}

impl ManArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let mut cli = Cli::command();
        cli.build();
        let command = match &self.command {
            Some(name) => cli
                .find_subcommand(name)
                .ok_or_else(|| {
                    anyhow::anyhow!("gpudb has no command `{name}`; `gpudb --help` lists them")
                })?
                .clone(),
            None => cli,
        };
        clap_mangen::Man::new(command).render(&mut session.out)?;
        Ok(Exit::Done)
    }
}
