//! Splits the output of a parallel shell by host, however its lines interleave.
//!
//! A section holds only the starts of its lines, so a sweep is in memory once.

use rustc_hash::FxHashMap;

use super::anchor::has_opener;
use super::confirm::{Confirmed, LabelUses, confirmed_labels, may_have_labels};
use super::label::{self, HostLabel, Mark};
use super::physical::{line_end, physical_lines};
use super::{LineMap, Transcript};
use crate::record::{LimitExceeded, limits};

/// Whose output a section is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Owner {
    /// Several, where the collector folded equal output.
    Hosts(Vec<String>),
    /// A task or pod. It names no node, so it is appended to the name that the path gives.
    Task(String),
    /// The lines that carry no label.
    Unlabelled,
}

/// The lines of one owner.
#[derive(Debug)]
pub struct Section {
    pub owner: Owner,
    /// Whether the sweep ran one of the tools, so that a section with no dump is a failure.
    pub expects_dump: bool,
    starts: Vec<LineStart>,
    line_end: u8,
}

/// Where the text of a line begins, past its label.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LineStart {
    offset: u32,
    number: u32,
}

impl Section {
    /// The owner's own lines, less the labels.
    pub fn extract(&self, sweep: &str) -> (String, LineMap) {
        /// A little more than a line of rocminfo has.
        const USUAL_LINE: usize = 64;
        let mut text = String::with_capacity(sweep.len().min(self.starts.len() * USUAL_LINE));
        let mut map = LineMap::default();
        for start in &self.starts {
            let rest = &sweep[start.offset as usize..];
            match memchr::memchr(self.line_end, rest.as_bytes()) {
                Some(end) => {
                    text.push_str(&rest[..end]);
                    text.push('\n');
                }
                None => text.push_str(rest),
            }
            map.push(start.number);
        }
        (text, map)
    }
}

/// The sections of a sweep, or `None` for a text without labels.
pub fn split(text: &Transcript) -> Result<Option<Vec<Section>>, LimitExceeded> {
    if !may_have_labels(text.distinct()) {
        return Ok(None);
    }
    let text = text.whole();
    // Decoding can make a text longer than its file was.
    u32::try_from(text.len()).map_err(|_| LimitExceeded::Text)?;
    // Fast path: group the lines assuming that every prefix such as `n01:` is a host. Regroup only
    // if one, such as `Name:`, turns out not to be.
    let mut uses = LabelUses::default();
    let hopeful = sort(text, Confirmed::All, |mark| uses.count(mark)).ok();
    let confirmed = confirmed_labels(if hopeful.is_some() { uses } else { LabelUses::of(text) });
    let sorter = match hopeful.filter(|_| matches!(confirmed, Confirmed::All)) {
        Some(sorter) => sorter,
        None => sort(text, confirmed, |_| {})?,
    };
    sorter.into_sections(line_end(text))
}

fn sort<'a>(
    text: &'a str,
    confirmed: Confirmed<'a>,
    mut note: impl FnMut(Option<Mark<'a>>),
) -> Result<Sorter<'a>, LimitExceeded> {
    let mut sorter = Sorter::new(confirmed);
    let mut lines = physical_lines(text).peekable();
    let mut previous = None;
    while let Some(line) = lines.next() {
        if line.text.len() > limits::LINE_BYTES {
            return Err(LimitExceeded::Line);
        }
        if sorter.bucket_of.len() > limits::TEXT_HOSTS {
            return Err(LimitExceeded::Hosts);
        }
        let is_separator = |text| matches!(label::mark(text), Some(Mark::Separator));
        if matches!(previous, Some(Mark::Separator))
            && let Some(name) = label::block_name(line.text)
            && lines.next_if(|next| is_separator(next.text)).is_some()
        {
            sorter.open_named_block(name);
            previous = None;
            continue;
        }
        let mark = label::mark_after(previous, line.text);
        note(mark);
        previous = mark;
        let end = line.start + line.text.len();
        sorter.sort(mark, line.text, |own| LineStart {
            offset: (end - own.len()) as u32,
            number: line.number,
        });
    }
    Ok(sorter)
}

/// Gives each line to its label, or else to the block that it stands in.
struct Sorter<'a> {
    confirmed: Confirmed<'a>,
    /// In order of first appearance. The first is for lines without a label.
    buckets: Vec<(Option<HostLabel<'a>>, Vec<LineStart>)>,
    bucket_of: FxHashMap<HostLabel<'a>, usize>,
    /// Of the last labelled line, since a host's lines come in bursts.
    latest: Option<(HostLabel<'a>, usize)>,
    /// The bucket for lines without a label, or `None` while they are to be skipped.
    block: Option<usize>,
    /// srun's errors, each with the tasks that it names.
    task_errors: Vec<(&'a str, LineStart)>,
    is_report: bool,
    ran_tool: bool,
}

impl<'a> Sorter<'a> {
    fn new(confirmed: Confirmed<'a>) -> Self {
        let buckets = vec![(None, Vec::new())];
        Self {
            confirmed,
            buckets,
            bucket_of: FxHashMap::default(),
            latest: None,
            block: Some(0),
            task_errors: Vec::new(),
            is_report: false,
            ran_tool: false,
        }
    }

    fn bucket(&mut self, label: HostLabel<'a>) -> usize {
        *self.bucket_of.entry(label).or_insert_with(|| {
            self.buckets.push((Some(label), Vec::new()));
            self.buckets.len() - 1
        })
    }

    fn confirmed_bucket(&mut self, label: HostLabel<'a>) -> Option<usize> {
        if self.latest.is_none_or(|(latest, _)| latest != label) {
            self.latest = self.confirmed.contains(label).then(|| (label, self.bucket(label)));
        }
        self.latest.map(|(_, bucket)| bucket)
    }

    /// dshbak takes pdsh's own messages for a host named `pdsh@admin`, which parses as no range.
    fn open_named_block(&mut self, name: &'a str) {
        let label = label::label(name).filter(|_| label::host_list(name).is_some());
        self.block = Some(label.map_or(0, |label| self.bucket(label)));
    }

    fn sort(&mut self, mark: Option<Mark<'a>>, line: &'a str, start: impl Fn(&str) -> LineStart) {
        let (bucket, own) = match mark {
            Some(Mark::Skip) => {
                (self.block, self.is_report) = (None, true);
                return;
            }
            Some(Mark::Read(label)) => {
                self.block = Some(label.map_or(0, |label| self.bucket(label)));
                return;
            }
            _ if self.is_report => (self.block, line),
            Some(Mark::Separator) => return,
            Some(Mark::Fence) => {
                self.block = Some(0);
                (self.block, line)
            }
            Some(Mark::Heading(label, own)) => {
                self.block = Some(self.bucket(label));
                (self.block.filter(|_| !own.trim().is_empty()), own)
            }
            Some(Mark::Certain(label, own)) => (Some(self.bucket(label)), own),
            Some(Mark::Candidate(label, own)) => match self.confirmed_bucket(label) {
                Some(bucket) => (Some(bucket), own),
                None => (self.block, line),
            },
            Some(Mark::TaskError(tasks, own)) => {
                self.task_errors.push((tasks, start(own)));
                return;
            }
            None => (self.block, line),
        };
        if let Some(bucket) = bucket {
            self.ran_tool = self.ran_tool
                || match bucket {
                    0 => label::starts_sweep(own),
                    _ => has_opener(own) || label::shows_tool(own),
                };
            self.buckets[bucket].1.push(start(own));
        }
    }

    fn into_sections(self, line_end: u8) -> Result<Option<Vec<Section>>, LimitExceeded> {
        if self.buckets.len() == 1 && !self.is_report {
            return Ok(None);
        }
        let (labels, mut starts): (Vec<_>, Vec<_>) = self.buckets.into_iter().unzip();
        let mut owners = owners(&labels)?;
        add_task_errors(&self.task_errors, &mut owners, &mut starts)?;
        let mut uses_left = vec![0; starts.len()];
        owners.iter().flat_map(|(_, buckets)| buckets).for_each(|&bucket| uses_left[bucket] += 1);
        let sections = owners.into_iter().map(|(owner, buckets)| {
            let mut own = Vec::new();
            for bucket in buckets {
                uses_left[bucket] -= 1;
                if uses_left[bucket] == 0 && own.is_empty() {
                    own = std::mem::take(&mut starts[bucket]);
                } else {
                    own.extend(&starts[bucket]);
                }
            }
            own.sort();
            let expects_dump = self.ran_tool && owner != Owner::Unlabelled;
            Section { owner, expects_dump, starts: own, line_end }
        });
        Ok(Some(sections.collect()))
    }
}

/// `task-3`, or `task-P1-3`.
fn task_name(task: &str) -> String {
    task.split_whitespace().fold("task".to_owned(), |name, part| name + "-" + part)
}

/// Gives each of srun's errors to the tasks that it names, including those that printed nothing.
/// Where no line is labelled by task, they stay with the unlabelled lines.
fn add_task_errors(
    errors: &[(&str, LineStart)],
    owners: &mut Vec<(Owner, Vec<usize>)>,
    starts: &mut Vec<Vec<LineStart>>,
) -> Result<(), LimitExceeded> {
    if errors.is_empty() {
        return Ok(());
    }
    let mut bucket_of = FxHashMap::default();
    for (owner, buckets) in owners.iter() {
        if let Owner::Task(name) = owner {
            bucket_of.insert(name.clone(), buckets[0]);
        }
    }
    let has_plain_tasks = bucket_of.keys().any(|name| !name.starts_with("task-P"));
    let mut named = 0;
    for &(tasks, start) in errors {
        let range = format!("task-[{tasks}]");
        let Some(list) = label::host_list(&range).filter(|_| has_plain_tasks) else {
            starts[0].push(start);
            continue;
        };
        for task in list.expand()? {
            let bucket = *bucket_of.entry(task).or_insert_with_key(|task| {
                owners.push((Owner::Task(task.clone()), vec![starts.len()]));
                starts.push(Vec::new());
                starts.len() - 1
            });
            starts[bucket].push(start);
            named += 1;
        }
        if named > limits::TEXT_HOSTS {
            return Err(LimitExceeded::Hosts);
        }
    }
    Ok(())
}

/// Each owner with its buckets. Hosts that stand under the same labels are one owner.
fn owners(labels: &[Option<HostLabel>]) -> Result<Vec<(Owner, Vec<usize>)>, LimitExceeded> {
    let mut owners = Vec::new();
    let mut memberships: Vec<(String, usize)> = Vec::new();
    for (bucket, label) in labels.iter().enumerate() {
        match *label {
            None => owners.push((Owner::Unlabelled, vec![bucket])),
            Some(HostLabel::Task(task)) => {
                owners.push((Owner::Task(task_name(task)), vec![bucket]))
            }
            Some(HostLabel::Pod(name)) => owners.push((Owner::Task(name.to_owned()), vec![bucket])),
            Some(HostLabel::Hosts(range)) => {
                let hosts = label::host_list(range)
                    .map_or(Ok(vec![range.to_owned()]), |list| list.expand())?;
                memberships.extend(hosts.into_iter().map(|host| (host, bucket)));
                if memberships.len() > limits::TEXT_HOSTS {
                    return Err(LimitExceeded::Hosts);
                }
            }
        }
    }
    memberships.sort();
    memberships.dedup();
    let mut hosts_of: FxHashMap<Vec<usize>, Vec<String>> = FxHashMap::default();
    for host in memberships.chunk_by(|a, b| a.0 == b.0) {
        let buckets = host.iter().map(|(_, bucket)| *bucket).collect();
        hosts_of.entry(buckets).or_default().push(host[0].0.clone());
    }
    owners.extend(hosts_of.into_iter().map(|(buckets, hosts)| (Owner::Hosts(hosts), buckets)));
    owners.sort_by(|a, b| a.1.cmp(&b.1));
    Ok(owners)
}
