//! A month of a fleet in which things go wrong at random. `PROPTEST_CASES=50` runs more months.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::cluster::*;
use crate::support::Workspace;
use crate::support::nodes::set;

const HOSTS: usize = 5;
const LAST_NIGHT: u32 = 30;
/// By then each host has a usual interval.
const FIRST_TROUBLE: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    LostCard,
    MemoryErrors,
    NarrowLink,
    FailedReset,
    ToolHangs,
    Unreachable,
    LeftOut,
}

use Fault::*;

impl Fault {
    fn id(self) -> &'static str {
        match self {
            LostCard => "gpu-count-short",
            MemoryErrors => "ecc-errors",
            NarrowLink => "link-degraded",
            FailedReset => "gpu-hardware-error",
            ToolHangs => "run-failed",
            Unreachable => "host-unreachable",
            LeftOut => "host-silent",
        }
    }

    fn is_of_hardware(self) -> bool {
        self <= FailedReset
    }
}

/// What befalls the sweep as a whole.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Night {
    Usual,
    IngestedLate,
    AlsoDatedAhead,
}

/// One host's faults in turn, each after some sound nights and for some nights.
type Troubles = Vec<(u32, Fault, u32)>;

struct Month {
    /// By host and night.
    faults: Vec<Vec<Option<Fault>>>,
    upgrades: Vec<u32>,
}

impl Month {
    fn new(troubles: Vec<Troubles>, upgrades: Vec<u32>) -> Self {
        let nights = |troubles: Troubles| {
            let mut nights = vec![None; FIRST_TROUBLE as usize];
            for (pause, fault, length) in troubles {
                nights.extend((0..pause).map(|_| None).chain((0..length).map(|_| Some(fault))));
            }
            nights.resize(LAST_NIGHT as usize + 1, None);
            nights
        };
        // The first host stays sound, so that each night has a sweep.
        Self { faults: [Vec::new()].into_iter().chain(troubles).map(nights).collect(), upgrades }
    }

    fn fault(&self, number: usize, night: u32) -> Option<Fault> {
        self.faults[number - 1][night as usize]
    }

    fn edit(&self, night: u32, number: usize, host: &mut Host) {
        let (fault, before) = (self.fault(number, night), self.fault(number, night - 1));
        if night >= self.upgrades[number - 1] {
            set(&mut host.node.system, "Runtime Version:", "1.18");
        }
        host.cards[0].correctable = u64::from(night);
        match fault {
            Some(LostCard) => host.lose(2),
            Some(MemoryErrors) => host.cards[1].uncorrectable = Some(night.into()),
            Some(NarrowLink) => host.cards[3].width = Some(4),
            Some(FailedReset) if before.is_none() => host.logs(&[RESET_FAILED]),
            Some(ToolHangs) => host.runs_rocminfo = false,
            Some(Unreachable) => host.instead = Some(REFUSED),
            Some(LeftOut) => host.instead = Some(""),
            None if before == Some(FailedReset) => host.logs(&[BOOT]),
            Some(FailedReset) | None => {}
        }
    }

    /// The hosts whose fault tonight is of some sort.
    fn hosts(&self, night: u32, is_wanted: impl Fn(Option<Fault>) -> bool) -> BTreeSet<String> {
        (1..=HOSTS)
            .filter(|it| is_wanted(self.fault(*it, night)))
            .map(|it| format!("n{it}"))
            .collect()
    }

    fn begun(&self, night: u32) -> impl Iterator<Item = String> {
        let is_new = move |number: &usize| self.fault(*number, night - 1).is_none();
        (1..=HOSTS)
            .filter(is_new)
            .filter_map(move |it| Some(format!("n{it} {}", self.fault(it, night)?.id())))
    }
}

fn month() -> impl Strategy<Value = (Vec<Troubles>, Vec<u32>, Vec<Night>)> {
    let faults = [LostCard, MemoryErrors, NarrowLink, FailedReset, ToolHangs, Unreachable, LeftOut];
    // Two nights each, so that no fault and no repair lies wholly within one late sweep.
    let troubles =
        prop::collection::vec((2..4_u32, prop::sample::select(faults.to_vec()), 2..4_u32), 5);
    let night = prop_oneof![8 => Just(Night::Usual), 2 => Just(Night::IngestedLate), 1 => Just(Night::AlsoDatedAhead)];
    let nights = prop::collection::vec(night, LAST_NIGHT as usize + 1);
    (
        prop::collection::vec(troubles, HOSTS - 1),
        prop::collection::vec(2..LAST_NIGHT, HOSTS),
        nights,
    )
}

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(1, |cases| cases.parse().unwrap());
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(2026), None);
    ProptestConfig {
        cases,
        rng_seed,
        failure_persistence,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn each_fault_is_mailed_once_and_no_sound_node_is_drained((troubles, upgrades, nights) in month()) {
        let (month, cluster) = (Month::new(troubles, upgrades), Cluster::new(HOSTS));
        let (mut folders, mut late, mut due) = (vec!["sweeps/2026-03-01".to_owned()], None, BTreeSet::new());
        for night in 2..=LAST_NIGHT {
            let edit = |number, host: &mut Host| month.edit(night, number, host);
            let mut tonight = vec![cluster.sweep(&format!("2026-03-{night:02}"), edit)];
            due.extend(month.begun(night));
            match nights[night as usize] {
                Night::IngestedLate if late.is_none() && night < LAST_NIGHT => {
                    late = tonight.pop();
                    continue;
                }
                Night::AlsoDatedAhead => tonight.push(cluster.sweep(&format!("2027-03-{night:02}"), healthy)),
                _ => {}
            }
            tonight.extend(late.take());
            cluster.set_clock(&format!("2026-03-{night:02}T06:00:00Z"));
            tonight.iter().for_each(|folder| drop(cluster.output(&["ingest", folder])));
            folders.extend(tonight);

            let mail = cluster.table(&["check", "--new"], "host id until");
            let mailed = mail.iter().filter_map(|line| line.strip_suffix(" null"));
            let mailed: BTreeSet<_> = mailed.filter(|it| !it.ends_with("fault-recurs")).map(str::to_owned).collect();
            prop_assert_eq!(mailed, std::mem::take(&mut due), "night {}", night);

            let broken = month.hosts(night, |fault| fault.is_some_and(Fault::is_of_hardware));
            let (sound, actions) = (month.hosts(night, |fault| fault.is_none()), cluster.actions());
            let hosts = |verb| BTreeSet::from_iter(actions.iter().filter_map(|it| Some(it.strip_prefix(verb)?.to_owned())));
            prop_assert_eq!(hosts("DRAIN "), broken, "night {}", night);
            prop_assert!(hosts("RESUME ").is_subset(&sound), "night {}: {:?}", night, actions);
            prop_assert!(BTreeSet::from_iter(cluster.with_outcome("healthy")).is_subset(&sound), "night {}", night);
        }

        let shuffled = Workspace::new();
        shuffled.set_clock(&format!("2026-03-{LAST_NIGHT}T06:00:00Z"));
        for turn in [2, 0, 1] {
            let paths = folders.iter().skip(turn).step_by(3).map(|it| cluster.path(it).display().to_string());
            let paths: Vec<_> = paths.rev().collect();
            shuffled.output(&Vec::from_iter(["ingest"].into_iter().chain(paths.iter().map(String::as_str))));
        }
        for command in ["incidents", "cards", "hosts", "history"] {
            prop_assert_eq!(shuffled.json(&[command]), cluster.json(&[command]), "{}", command);
        }
    }
}
