//! What the rules know of a host's peers. The host is one of them, unless its run failed.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::fleet::is_near;
use crate::fleet::peers::{self, Alike, LEAST_PEERS, is_usual};
use crate::machine::{self, Machine};
use crate::record::{Key, Lookup, Tool, group_by, key};

/// A value, and how many hosts have it.
#[derive(Clone, Copy)]
pub struct Usual {
    pub value: u64,
    pub hosts: usize,
}

/// The hosts that have one number of cards.
pub struct CardCountGroup<'a> {
    pub cards: u64,
    pub hosts: Vec<&'a Machine>,
    /// When two of them had been seen.
    pub known_since: Option<Timestamp>,
    slots: OnceCell<BTreeSet<String>>,
}

type BySlot = FxHashMap<String, Usual>;

pub struct Peers<'a> {
    voters: &'a [Alike<'a>],
    /// From the fewest cards to the most.
    equipped: Vec<CardCountGroup<'a>>,
    /// When enough of them had been seen for any value to be usual.
    pub known_since: Option<Timestamp>,
    pub ram_bytes: Option<Usual>,
    /// Into how many GPUs most of them split each card.
    pub partitions: Option<u64>,
    medians: RefCell<FxHashMap<&'static str, Option<u64>>>,
    by_slot: RefCell<FxHashMap<&'static str, BySlot>>,
}

impl<'a> Peers<'a> {
    pub fn new(voters: &'a [Alike<'a>], first_seen: &FxHashMap<&str, Timestamp>) -> Self {
        let known_since = |hosts: &[&Machine], needed: usize| {
            let times = hosts.iter().filter_map(|host| first_seen.get(&*host.host).copied());
            let mut times: Vec<_> = times.collect();
            (needed <= times.len()).then(|| *times.select_nth_unstable(needed - 1).1)
        };
        let mut by_cards: BTreeMap<u64, Vec<&Machine>> = BTreeMap::new();
        for alike in voters {
            if let Some(cards) = exact_cards(alike[0]) {
                by_cards.entry(cards).or_default().extend(alike);
            }
        }
        let equipped = by_cards.into_iter().map(|(cards, hosts)| CardCountGroup {
            cards,
            known_since: known_since(&hosts, 2),
            hosts,
            slots: OnceCell::new(),
        });
        let all = voters.concat();
        let by_partitions = group_by(voters, |alike| peers::partitions(alike[0]));
        let commonest = by_partitions.iter().max_by_key(|equal| {
            (equal.iter().map(|alike| alike.len()).sum::<usize>(), peers::partitions(equal[0][0]))
        });
        Self {
            voters,
            equipped: equipped.collect(),
            known_since: known_since(&all, LEAST_PEERS + 1),
            ram_bytes: usual_ram(&all),
            partitions: commonest.and_then(|equal| peers::partitions(equal[0][0])),
            medians: RefCell::default(),
            by_slot: RefCell::default(),
        }
    }

    /// The peers that show a host with so many cards to be short of some.
    ///
    /// Cards are lost and never gained, so two hosts with 8 outweigh six with 7. But a host with
    /// half as many or fewer may have been built so, and then it takes a clear majority.
    pub fn with_more_than(&self, cards: u64) -> Option<&CardCountGroup<'a>> {
        const LEAST_SHARE: usize = 5;
        let alike =
            self.equipped.iter().find(|it| it.cards == cards).map_or(0, |it| it.hosts.len());
        let all: usize = self.equipped.iter().map(|it| it.hosts.len()).sum();
        let outweighs = |more: &&CardCountGroup| {
            let hosts = more.hosts.len();
            if cards * 2 > more.cards {
                hosts >= 2 && hosts * LEAST_SHARE >= hosts + alike
            } else {
                is_usual(hosts, all - usize::from(alike > 0)) && alike < LEAST_PEERS
            }
        };
        let more = self.equipped.iter().filter(|more| more.cards > cards);
        more.filter(outweighs).max_by_key(|more| more.hosts.len())
    }

    /// Whether hosts with so many cards show others to be short of some.
    pub fn is_norm_for_others(&self, cards: u64) -> bool {
        let norm = |fewer: &CardCountGroup| self.with_more_than(fewer.cards).map(|more| more.cards);
        self.equipped.iter().any(|fewer| norm(fewer) == Some(cards))
    }

    /// Whether most of them have a whole dump of this tool.
    pub fn mostly_have_whole(&self, tool: Tool) -> bool {
        let is_whole = |alike: &&Alike| alike[0].run(tool).is_some_and(|run| run.is_whole);
        let whole = self.voters.iter().filter(is_whole).map(Vec::len).sum();
        is_usual(whole, self.voters.iter().map(Vec::len).sum::<usize>().saturating_sub(1))
    }

    /// The median of a count over all their GPUs, if they are enough to go by.
    pub fn median(&self, key: Key<u64>) -> Option<u64> {
        *self.medians.borrow_mut().entry(key.name).or_insert_with(|| {
            let hosts = self.voters.iter().flatten();
            let mut counts: Vec<_> =
                hosts.clone().flat_map(|it| it.gpus()).filter_map(|it| it.int(key)).collect();
            let middle = counts.len().checked_sub(1).filter(|_| hosts.count() > LEAST_PEERS)? / 2;
            Some(*counts.select_nth_unstable(middle).1)
        })
    }

    /// Whether they are enough to go by, and no GPU of theirs has this count.
    pub fn all_lack(&self, key: Key<u64>) -> bool {
        self.voters.iter().map(Vec::len).sum::<usize>() > LEAST_PEERS && self.median(key).is_none()
    }

    /// The value that a field usually has on the GPU at an address.
    pub fn usual_at(&self, address: &str, key: Key<u64>) -> Option<Usual> {
        let mut by_field = self.by_slot.borrow_mut();
        let by_slot = by_field.entry(key.name).or_insert_with(|| self.usual_by_slot(key));
        by_slot.get(peers::slot(address)?).copied()
    }

    fn usual_by_slot(&self, key: Key<u64>) -> BySlot {
        let mut votes: FxHashMap<&str, BTreeMap<u64, usize>> = FxHashMap::default();
        for machine in self.voters.iter().flatten() {
            let vote = |gpu: machine::Component<'a>| {
                Some((peers::slot(gpu.text(key::PCI_ADDRESS)?)?, gpu.int(key)?))
            };
            for (slot, value) in BTreeSet::from_iter(machine.gpus().filter_map(vote)) {
                *votes.entry(slot).or_default().entry(value).or_default() += 1;
            }
        }
        let usual = |(slot, votes): (&str, BTreeMap<u64, usize>)| {
            let all: usize = votes.values().sum();
            let (value, hosts) = votes.into_iter().max_by_key(|(_, hosts)| *hosts)?;
            is_usual(hosts, all - 1).then(|| (slot.to_owned(), Usual { value, hosts }))
        };
        votes.into_iter().filter_map(usual).collect()
    }
}

impl CardCountGroup<'_> {
    /// The slots in which most of these hosts have a card.
    pub fn slots(&self) -> &BTreeSet<String> {
        self.slots.get_or_init(|| {
            let all = self.hosts.iter().flat_map(|host| peers::addresses(host));
            let by_slot = group_by(all, |slot| *slot).into_iter();
            by_slot.filter(|it| it.len() * 2 > self.hosts.len()).map(|it| it[0].into()).collect()
        })
    }
}

/// The number of cards, if the dumps leave no doubt of it.
pub fn exact_cards(machine: &Machine) -> Option<u64> {
    let system = machine.system();
    let is_exact = system.flag(key::GPU_COUNT_EXACT) == Some(true);
    system.int(key::PHYSICAL_GPU_COUNT).filter(|_| is_exact)
}

fn usual_ram(hosts: &[&Machine]) -> Option<Usual> {
    let mut sizes: Vec<_> =
        hosts.iter().filter_map(|host| host.system().int(key::RAM_BYTES)).collect();
    let (others, middle) = (sizes.len().checked_sub(1)?, sizes.len() / 2);
    let (value, tolerance) = (*sizes.select_nth_unstable(middle).1, hosts[0].system().tolerance());
    let hosts = sizes.iter().filter(|size| is_near(**size, value, tolerance)).count();
    is_usual(hosts, others).then_some(Usual { value, hosts })
}
