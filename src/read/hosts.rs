//! The hosts and the machines of one text.

use jiff::Timestamp;

use super::contents::{Contents, name_in_thread};
use crate::grammar::ReadOptions;
use crate::machine::Sources;
use crate::record::{Dump, LimitExceeded, limits};
use crate::transcript::{self, Extract, LineMap, Owner, Piece, Transcript};

/// The machines that a text shows, each beside its dumps and events. Lines that carry no host's
/// label are taken for those of `name`.
pub fn machines_in(
    bytes: &[u8],
    source: &str,
    name: &str,
    at: Timestamp,
) -> Result<Vec<Sources>, LimitExceeded> {
    let mut machines = Vec::new();
    for_each_host(bytes, |output| {
        let options = ReadOptions { keep_lines: true, expects_dump: output.expects_dump };
        let contents = Contents::read(output.text, options)?;
        let physical = |line| output.lines.physical(line);
        // `machine` is `None` for a labelled host, whose text is all its own.
        let sources = |host: &str, machine: Option<u32>| {
            let dumps = contents.dumps_of(machine).map(|dump| {
                let mut dump =
                    Dump { source: Some(source.into()), host: Some(host.into()), ..dump.clone() };
                dump.renumber(physical);
                (at, dump)
            });
            let events = contents
                .events_of(machine)
                .map(|it| (at, it.located(source, Some(host), physical)));
            let mut sources = Sources::new(host, dumps.collect(), events.collect());
            sources.naming_lines.clone_from(&contents.naming_lines);
            let built = &mut sources.built.machine;
            built.is_ticket = machine.is_some() && (built.is_ticket || contents.is_ticket);
            sources
        };
        // A sweep has stray lines between those of its hosts, which are no machine.
        let is_wanted = output.is_whole_text && contents.is_worth_an_answer();
        for label in output.hosts.iter().filter(|_| is_wanted || !contents.is_empty()) {
            match label {
                Some(host) => machines.push(sources(host, None)),
                None => {
                    let numbers = 0..=contents.machines.iter().copied().max().unwrap_or(0);
                    machines.extend(numbers.map(|it| sources(&name_in_thread(name, it), Some(it))));
                }
            }
        }
        Ok(())
    })?;
    Ok(machines)
}

/// The lines that one host printed, or several hosts alike.
pub struct HostOutput<'a> {
    /// A single `None` for lines without a label.
    pub hosts: Vec<Option<String>>,
    pub text: &'a Transcript<'a>,
    /// Where its lines stand in the whole text.
    pub lines: LineMap,
    pub expects_dump: bool,
    is_whole_text: bool,
}

pub fn for_each_host(
    bytes: &[u8],
    mut visit: impl FnMut(HostOutput) -> Result<(), LimitExceeded>,
) -> Result<(), LimitExceeded> {
    if bytes.len() as u64 > limits::TEXT_BYTES {
        return Err(LimitExceeded::Text);
    }
    let text = transcript::decode(bytes);
    let text = Transcript::new(&text);
    let Some(sections) = transcript::split(&text)? else {
        let lines = LineMap::default();
        return visit(HostOutput {
            hosts: vec![None],
            text: &text,
            lines,
            expects_dump: false,
            is_whole_text: true,
        });
    };
    sections.into_iter().try_for_each(|section| {
        let mut own = Extract::default();
        section.extract(&Piece::whole(text.whole()), &mut own);
        let hosts = match section.owner {
            Owner::Hosts(hosts) => hosts.into_iter().map(Some).collect(),
            Owner::Task(task) => vec![Some(task)],
            Owner::Unlabelled => vec![None],
        };
        visit(HostOutput {
            hosts,
            text: &Transcript::new(&own.text),
            lines: own.lines,
            expects_dump: section.expects_dump,
            is_whole_text: false,
        })
    })
}
