//! The command line: a file for each command, with its arguments, a few calls and its output.

mod args;
mod cards;
mod check;
mod compare;
mod evidence;
mod export;
mod fields;
mod forget;
mod formats;
mod gate;
mod history;
mod hosts;
mod incidents;
mod ingest;
mod manual;
mod news;
mod outliers;
mod parse;
mod progress;
mod query;
mod rename;
mod reparse;
mod report;
mod retire;
mod session;
mod show;
mod similar;
mod sql;
mod summary;
mod support;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::replay::{self, Moment};
use crate::select::Clock;
use session::{Exit, Session};

/// An offline parser and fleet database for rocminfo and clinfo dumps
#[derive(Parser)]
#[command(name = "gpudb", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    /// The database; only `ingest` creates it
    #[arg(
        long,
        global = true,
        env = "GPUDB_DB",
        default_value = "gpudb.db",
        value_name = "PATH",
        hide_env_values = true,
        display_order = 100
    )]
    db: PathBuf,

    /// The site file, with classes and accepted findings [default: gpudb.toml beside the database]
    #[arg(
        long,
        global = true,
        env = "GPUDB_SITE",
        value_name = "PATH",
        hide_env_values = true,
        display_order = 101
    )]
    site: Option<PathBuf>,

    /// Take this for the present time
    #[arg(long, global = true, env = "GPUDB_NOW", value_name = "TIME", hide_env_values = true)]
    #[arg(value_parser = replay::parse_moment, display_order = 102)]
    now: Option<Moment>,

    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
A MACHINE is a file or folder, `-`, a stored host (n01, 'n[01-08]', 'n*', n01@2026-03-01), or a \
word of an ISA, model or title (gfx90c, K4200). Write file:, host:, isa: or model: before it to \
force one reading.

Exit status: 0 done; 1 `check` or `outliers` found something; 2 trouble.

Examples:
  gpudb check ticket.txt
  pdsh -w 'n[01-64]' 'rocminfo; clinfo' 2>&1 | gpudb ingest -
  gpudb outliers";

#[derive(Subcommand)]
enum Command {
    Ingest(ingest::IngestArgs),
    Parse(parse::ParseArgs),
    Query(query::QueryArgs),
    Hosts(hosts::HostsArgs),
    Show(show::ShowArgs),
    #[command(alias = "diff")]
    Compare(compare::CompareArgs),
    Check(check::CheckArgs),
    Report(report::ReportArgs),
    Similar(similar::SimilarArgs),
    Summary(summary::SummaryArgs),
    Outliers(outliers::OutliersArgs),
    History(history::HistoryArgs),
    Incidents(incidents::IncidentsArgs),
    Cards(cards::CardsArgs),
    Sql(sql::SqlArgs),
    Fields(fields::FieldsArgs),
    Support(support::SupportArgs),
    Export(export::ExportArgs),
    Retire(retire::RetireArgs),
    Rename(rename::RenameArgs),
    Forget(forget::ForgetArgs),
    Reparse(reparse::ReparseArgs),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let Cli { db, site, now, command } = Cli::parse();
    let mut session = Session::new(db, site, Clock::new(now.map(|now| now.end)));
    let outcome = run(command, &mut session);
    session.finish(outcome)
}

fn run(command: Command, session: &mut Session) -> Result<Exit> {
    match command {
        Command::Ingest(command) => command.run(session),
        Command::Parse(command) => command.run(session),
        Command::Query(command) => command.run(session),
        Command::Hosts(command) => command.run(session),
        Command::Show(command) => command.run(session),
        Command::Compare(command) => command.run(session),
        Command::Check(command) => command.run(session),
        Command::Report(command) => command.run(session),
        Command::Similar(command) => command.run(session),
        Command::Summary(command) => command.run(session),
        Command::Outliers(command) => command.run(session),
        Command::History(command) => command.run(session),
        Command::Incidents(command) => command.run(session),
        Command::Cards(command) => command.run(session),
        Command::Sql(command) => command.run(session),
        Command::Fields(command) => command.run(session),
        Command::Support(command) => command.run(session),
        Command::Export(command) => command.run(session),
        Command::Retire(command) => command.run(session),
        Command::Rename(command) => command.run(session),
        Command::Forget(command) => command.run(session),
        Command::Reparse(command) => command.run(session),
        Command::Completions(command) => command.run(session),
        Command::Man(command) => command.run(session),
    }
}
