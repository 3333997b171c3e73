//! Tells apart the machines in one text that has no host labels, such as a ticket with replies.

use crate::machine::{Identity, identify};
use crate::record::{DeviceKind, Dump, Event, EventKind, Status, Tool, group_by};

/// Each dump is compared with this many before it, which keeps a long log from taking long.
const MOST_COMPARED: usize = 64;

/// `None` stands for whoever wrote the lines above the first that names an author.
type Author<'a> = Option<&'a str>;

pub struct Thread<'a> {
    /// For each dump, the number from 0 of the machine that it is of. Another author's dump is of
    /// another machine, and so is one whose hardware differs.
    pub machines: Vec<u32>,
    dumps: &'a [Dump],
    posts: Vec<&'a Event>,
    /// The indices of each author's dumps.
    by_author: rustc_hash::FxHashMap<Author<'a>, Vec<usize>>,
    /// The author of the first line that says anything.
    opener: Author<'a>,
}

impl<'a> Thread<'a> {
    /// The dumps and the events come from one text, in its order.
    pub fn new(dumps: &'a [Dump], events: &'a [Event]) -> Self {
        let posts: Vec<_> = events.iter().filter(|event| event.kind == EventKind::Post).collect();
        let author = |index: &usize| author_at(&posts, dumps[*index].first_line);
        let by_author =
            group_by(0..dumps.len(), author).into_iter().map(|own| (author(&own[0]), own));
        let first = events.iter().find(|event| event.kind != EventKind::Post);
        Self {
            machines: separate(dumps, &posts),
            by_author: by_author.collect(),
            opener: first.and_then(|first| author_at(&posts, first.line)),
            dumps,
            posts,
        }
    }

    /// The machine that an event is about: that of its author's nearest dump.
    pub fn machine_of(&self, event: &Event) -> Option<u32> {
        let (line, author) = (event.line, author_at(&self.posts, event.line));
        let distance = |index: &&usize| {
            let dump = &self.dumps[**index];
            line.abs_diff(line.clamp(dump.first_line, dump.last_line.max(dump.first_line)))
        };
        let own = self.by_author.get(&author).map_or(&[][..], Vec::as_slice);
        let next = own.partition_point(|index| self.dumps[*index].first_line <= line);
        let nearest =
            own[next.saturating_sub(1)..own.len().min(next + 1)].iter().min_by_key(distance);
        // The reporter is the one who says that something is wrong, whoever pasted the first dump.
        let is_reporters = author.is_none()
            || author == self.opener && (self.dumps.is_empty() || event.kind == EventKind::Ticket);
        nearest.map(|index| self.machines[*index]).or(is_reporters.then_some(0))
    }
}

fn separate(dumps: &[Dump], posts: &[&Event]) -> Vec<u32> {
    if dumps.len() < 2 {
        return vec![0; dumps.len()];
    }
    let outlines: Vec<_> = dumps.iter().map(|dump| Outline::of(dump, posts)).collect();
    let (mut machines, mut count) = (Vec::<u32>::new(), 0);
    for (index, outline) in outlines.iter().enumerate() {
        let earlier = (index.saturating_sub(MOST_COMPARED)..index).rev();
        let others: Vec<_> = earlier
            .clone()
            .filter(|other| outline.is_other_machine(&outlines[*other]))
            .map(|other| machines[other])
            .collect();
        let same = earlier.map(|other| machines[other]).find(|known| !others.contains(known));
        machines.push(same.unwrap_or(count));
        count += u32::from(same.is_none());
    }
    machines
}

fn author_at<'a>(posts: &[&'a Event], line: u32) -> Author<'a> {
    posts[..posts.partition_point(|post| post.line <= line)].last().map(|post| post.value.as_str())
}

/// What a dump shows that could tell its machine from another.
struct Outline<'a> {
    author: Author<'a>,
    /// By rocminfo, since OpenCL's runtimes name a CPU as they please.
    cpu: Option<&'a str>,
    gpus: Vec<Identity>,
    is_complete: bool,
}

impl<'a> Outline<'a> {
    fn of(dump: &'a Dump, posts: &[&'a Event]) -> Self {
        let of_kind = |kind| dump.devices.iter().filter(move |device| device.kind == Some(kind));
        let identity = |gpu: &crate::record::Device| {
            let platform = gpu.platform.and_then(|place| dump.platforms.get(place));
            Some(identify(gpu, dump.tool?, platform))
        };
        let mut cpus = of_kind(DeviceKind::Cpu).filter(|_| dump.tool == Some(Tool::Rocminfo));
        Self {
            author: author_at(posts, dump.first_line),
            cpu: cpus.find_map(|cpu| cpu.name.as_deref()),
            gpus: of_kind(DeviceKind::Gpu).filter_map(identity).collect(),
            is_complete: dump.status == Status::Complete,
        }
    }

    fn is_other_machine(&self, other: &Self) -> bool {
        // A name that a narrow terminal cut short is still the same name.
        let differ = |one: &str, other: &str| !one.starts_with(other) && !other.starts_with(one);
        self.author != other.author
            || match self.cpu.zip(other.cpu) {
                Some((one, other)) => differ(one, other),
                None => self.is_complete && other.is_complete && self.has_other_gpus(other),
            }
    }

    /// Both show GPUs of one vendor, and no chip is in both. The printed target is no guide,
    /// since an override changes it.
    fn has_other_gpus(&self, other: &Self) -> bool {
        let pairs = self.gpus.iter().flat_map(|one| other.gpus.iter().map(move |two| (one, two)));
        let mut rivals = pairs.filter(|(one, two)| one.vendor == two.vendor).peekable();
        rivals.peek().is_some() && rivals.all(|(one, two)| one.is_other_chip(two))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grammar::{self, ReadOptions};

    const DENIED: &str =
        "ROCk module is loaded\nUnable to open /dev/kfd read-write: Permission denied\n";

    fn rocminfo(cpu: &str) -> String {
        format!(
            "ROCk module is loaded\nHSA System Attributes\nRuntime Version: 1.14\nHSA Agents\nAgent 1\n  Name: {cpu}\n  Device Type: CPU\n  Compute Unit: 8\n*** Done ***\n"
        )
    }

    /// The machine of each dump, and that of each observation.
    fn machines(text: &str) -> (Vec<u32>, Vec<Option<u32>>) {
        let text = &crate::transcript::Transcript::new(text);
        let dumps = grammar::read(text, ReadOptions::default()).unwrap();
        let events = crate::observe::observe(text, &dumps);
        let thread = Thread::new(&dumps, &events);
        let facts =
            events.iter().filter(|it| matches!(it.kind, EventKind::RocmVersion | EventKind::Os));
        (thread.machines.clone(), facts.map(|event| thread.machine_of(event)).collect())
    }

    #[test]
    fn another_cpu_is_another_machine() {
        let (desk, laptop) = (rocminfo("AMD Ryzen 7 5800X"), rocminfo("AMD Ryzen 5 5600U"));
        let text = format!("ROCm: 6.2\n{desk}\n\n\nOS: Fedora 41\n{laptop}{desk}");
        assert_eq!(machines(&text), (vec![0, 1, 0], vec![Some(0), Some(1)]));
    }

    #[test]
    fn a_failure_and_a_good_run_are_one_machine_unless_their_authors_differ() {
        let good = rocminfo("AMD Ryzen 7 5800X");
        assert_eq!(machines(&format!("{DENIED}$ sudo rocminfo\n{good}")).0, [0, 0]);
        let thread = |replier: &str| {
            format!(
                "**ann** opened this issue on Mar 4\n{DENIED}\n**{replier}** commented on Mar 5, 2025\n{good}"
            )
        };
        assert_eq!(machines(&thread("bob")).0, [0, 1]);
        assert_eq!(machines(&thread("ann")).0, [0, 0]);
    }

    #[test]
    fn a_reply_without_a_dump_is_about_no_machine() {
        let text = format!(
            "From: ann@example.org\nROCm: 6.2\n{DENIED}\nFrom: bob@example.org\nROCm: 7.0\n"
        );
        assert_eq!(machines(&text), (vec![0], vec![Some(0), None]));
    }
}
