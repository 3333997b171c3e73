//! Splits the output of a parallel shell by host, however its lines interleave.

use rustc_hash::FxHashMap;

use super::Transcript;
use super::anchor::has_opener;
use super::confirm::{Confirmed, LabelUses, confirmed_labels, may_have_labels};
use super::label::{self, HostLabel, Mark};
use super::label_set::LabelSet;
use super::physical::physical_lines;
use super::section::{LineStart, Owner, Piece, Section};
use crate::record::{LimitExceeded, limits};

/// The sections of a sweep, or `None` for a text without labels.
pub fn split(text: &Transcript) -> Result<Option<Vec<Section>>, LimitExceeded> {
    if !may_have_labels(text.distinct()) {
        return Ok(None);
    }
    split_pieces(|| std::iter::once(Piece::whole(text.whole())))
}

/// For a text that [`may_have_labels`]. It is read through once, or else up to three times.
pub fn split_pieces<'a, I: Iterator<Item = Piece<'a>>>(
    pieces: impl Fn() -> I,
) -> Result<Option<Vec<Section>>, LimitExceeded> {
    // Fast path: group the lines assuming that every prefix such as `n01:` is a host. Regroup only
    // if one, such as `Name:`, turns out not to be.
    let mut uses = LabelUses::default();
    let mut hopeful = Sorter::new(Confirmed::All);
    let is_sorted = pieces().try_for_each(|it| hopeful.read(&it, |mark| uses.count(mark))).is_ok();
    if !is_sorted {
        uses = LabelUses::default();
        for piece in pieces() {
            physical_lines(&piece.text).for_each(|line| uses.count(label::mark(line.text)));
        }
    }
    match confirmed_labels(&uses) {
        Confirmed::All if is_sorted => hopeful.into_sections(),
        confirmed => {
            drop(hopeful);
            let mut sorter = Sorter::new(confirmed);
            pieces().try_for_each(|piece| sorter.read(&piece, |_| {}))?;
            sorter.into_sections()
        }
    }
}

/// Gives each line to its label, or else to the block that it stands in.
struct Sorter<'a> {
    confirmed: Confirmed<'a>,
    labels: LabelSet,
    /// The lines without a label, and then those of each label.
    buckets: Vec<Vec<LineStart>>,
    /// The bucket for lines without a label, or `None` while they are to be skipped.
    block: Option<usize>,
    /// srun's errors, each with the tasks that it names.
    task_errors: Vec<(String, LineStart)>,
    is_report: bool,
    ran_tool: bool,
}

impl<'a> Sorter<'a> {
    fn new(confirmed: Confirmed<'a>) -> Self {
        Self {
            confirmed,
            labels: LabelSet::default(),
            buckets: vec![Vec::new()],
            block: Some(0),
            task_errors: Vec::new(),
            is_report: false,
            ran_tool: false,
        }
    }

    fn read(
        &mut self,
        piece: &Piece,
        mut note: impl FnMut(Option<Mark>),
    ) -> Result<(), LimitExceeded> {
        // Decoding can make a text longer than its file was.
        u32::try_from(piece.text.len()).map_err(|_| LimitExceeded::Text)?;
        let mut lines = physical_lines(&piece.text).peekable();
        let mut previous = None;
        while let Some(line) = lines.next() {
            if line.text.len() > limits::LINE_BYTES {
                return Err(LimitExceeded::Line);
            }
            if self.buckets.len() > limits::TEXT_HOSTS + 1 {
                return Err(LimitExceeded::Hosts);
            }
            let is_separator = |text| matches!(label::mark(text), Some(Mark::Separator));
            if matches!(previous, Some(Mark::Separator))
                && let Some(name) = label::block_name(line.text)
                && lines.next_if(|next| is_separator(next.text)).is_some()
            {
                self.open_named_block(name);
                previous = None;
                continue;
            }
            let mark = label::mark_after(previous, line.text);
            note(mark);
            previous = mark;
            let end = line.start + line.text.len();
            self.sort(mark, line.text, |own| LineStart {
                number: piece.lines.start + line.number - 1,
                offset: (end - own.len()) as u32,
            });
        }
        Ok(())
    }

    fn bucket(&mut self, label: HostLabel) -> usize {
        let bucket = self.labels.index_of(label) + 1;
        if bucket == self.buckets.len() {
            self.buckets.push(Vec::new());
        }
        bucket
    }

    /// dshbak takes pdsh's own messages for a host named `pdsh@admin`, which parses as no range.
    fn open_named_block(&mut self, name: &str) {
        let label = label::label(name).filter(|_| label::host_list(name).is_some());
        self.block = Some(label.map_or(0, |label| self.bucket(label)));
    }

    fn sort(&mut self, mark: Option<Mark>, line: &str, start: impl Fn(&str) -> LineStart) {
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
            Some(Mark::Candidate(label, own)) if self.confirmed.contains(label) => {
                (Some(self.bucket(label)), own)
            }
            Some(Mark::TaskError(tasks, own)) => {
                self.task_errors.push((tasks.to_owned(), start(own)));
                return;
            }
            Some(Mark::Candidate(..)) | None => (self.block, line),
        };
        if let Some(bucket) = bucket {
            self.ran_tool = self.ran_tool
                || match bucket {
                    0 => label::starts_sweep(own),
                    _ => has_opener(own) || label::shows_tool(own),
                };
            self.buckets[bucket].push(start(own));
        }
    }

    fn into_sections(self) -> Result<Option<Vec<Section>>, LimitExceeded> {
        if self.buckets.len() == 1 && !self.is_report {
            return Ok(None);
        }
        let (mut starts, mut owners) = (self.buckets, owners(&self.labels)?);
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
            Section { owner, expects_dump, starts: own }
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
    errors: &[(String, LineStart)],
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
    for &(ref tasks, start) in errors {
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
fn owners(labels: &LabelSet) -> Result<Vec<(Owner, Vec<usize>)>, LimitExceeded> {
    let mut owners = vec![(Owner::Unlabelled, vec![0])];
    let mut memberships: Vec<(String, usize)> = Vec::new();
    for (bucket, label) in (1..).zip(labels.iter()) {
        match label {
            HostLabel::Task(task) => owners.push((Owner::Task(task_name(task)), vec![bucket])),
            HostLabel::Pod(name) => owners.push((Owner::Task(name.to_owned()), vec![bucket])),
            HostLabel::Hosts(range) => {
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
