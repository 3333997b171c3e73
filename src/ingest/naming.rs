//! Which host, and when. Dumps name neither.

use std::ops::Range;

use jiff::Timestamp;
use regex::Regex;

use super::bundles::bundle_of;
use super::sighted::{HostRule, Sighted, TimeRule};
use crate::input::Origin;
use crate::record::Tool;
use crate::replay::is_title;
use crate::replay::time::{dates_in, whole_second};
use crate::transcript::Owner;

const EXTENSIONS: [&str; 12] =
    ["txt", "log", "out", "json", "md", "gz", "zst", "xz", "tar", "tgz", "txz", "zip"];

const SEPARATORS: [char; 4] = ['.', '-', '_', ' '];

/// Commands whose output people save beside a dump: `node01.uname.txt` is node01's.
const COMMAND_WORDS: [&str; 5] = ["dmesg", "journalctl", "uname", "os-release", "dkms-status"];

/// What people call a kernel log. A host may have such a word in its own name, so it comes off only
/// the name of a file that holds no dump.
const LOG_WORDS: [&str; 8] =
    ["dmesg", "journalctl", "journal", "kernel", "kern", "kmsg", "syslog", "messages"];

/// What the user said of hosts and times.
#[derive(Debug, Clone, Default)]
pub struct Naming {
    pub host: Option<String>,
    pub pattern: Option<Regex>,
    pub at: Option<Timestamp>,
    pub drops_domains: bool,
    /// The time that `--now` gives.
    pub now: Option<Timestamp>,
}

impl Naming {
    /// The hosts of a text or of one section of it. Without a rule, they are not fit to be stored.
    pub fn hosts(&self, origin: &Origin, owner: &Owner) -> (Vec<String>, Option<HostRule>) {
        let by_flag = || Some((self.host.clone()?, HostRule::Flag));
        if let (Owner::Hosts(hosts), None) = (owner, &self.host) {
            return (hosts.clone(), Some(HostRule::Label));
        }
        let by_pattern = || {
            let name = self.pattern.as_ref()?.captures(&origin.source)?.get(1)?.as_str();
            (!name.is_empty()).then(|| (name.to_owned(), HostRule::Pattern))
        };
        let by_bundle = || Some((bundle_of(origin)?.host, HostRule::Bundle));
        let named = by_flag().or_else(by_pattern).or_else(by_bundle);
        let (name, rule) = named.or_else(|| by_path(origin)).unzip();
        let name = match (name, owner) {
            (Some(name), Owner::Task(task)) => Some(format!("{name}/{task}")),
            (None, Owner::Task(task)) => Some(task.clone()),
            (name, _) => name,
        };
        (name.into_iter().collect(), rule)
    }

    pub fn time(&self, origin: &Origin, now: Timestamp) -> (Timestamp, TimeRule) {
        let modified = origin.modified.map(whole_second);
        let by_path = || {
            let in_path = || Some(dates_in(&origin.source).last()?.1);
            let date = bundle_of(origin).and_then(|bundle| bundle.time).or_else(in_path)?;
            // Dated midnight, tonight's sweep would lose to a dump that was ingested by hand earlier
            // in the day. So a file that was written on its date keeps its own time.
            let written = modified.filter(|time| *time <= now && date.is_day_of(*time));
            Some((written.unwrap_or(date.start), TimeRule::Path))
        };
        let by_file = || Some((modified?, TimeRule::Modified));
        self.at
            .map(|at| (at, TimeRule::Flag))
            .or_else(by_path)
            .or_else(by_file)
            .unwrap_or((whole_second(now), TimeRule::Now))
    }
}

fn by_path(origin: &Origin) -> Option<(String, HostRule)> {
    let names: Vec<_> = essences(&origin.below).collect();
    if names.is_empty() {
        return Some((essences(&origin.root).next_back()?, HostRule::Folder));
    }
    Some((names.join("/"), HostRule::Path))
}

fn essences(names: &[String]) -> impl DoubleEndedIterator<Item = String> {
    names.iter().map(|name| essence(name)).filter(|name| !name.is_empty())
}

/// A file's or folder's name, less known extensions, dates and the names of the tools. A ticket's
/// title loses only its extensions.
fn essence(name: &str) -> String {
    let date = |name: &str| Some(dates_in(name).next()?.0);
    let bare = without(name, |name| extension(name).or(date(name)).or_else(|| tool_word(name)));
    if is_title(&bare) { without(name, extension) } else { bare }
}

fn without(name: &str, find: impl Fn(&str) -> Option<Range<usize>>) -> String {
    let mut name = name.to_owned();
    loop {
        let Some(found) = find(&name) else { return name };
        // What is taken out takes one side's separators with it.
        let (before, after) =
            (name[..found.start].trim_end_matches(SEPARATORS), &name[found.end..]);
        name = if before.is_empty() {
            after.trim_start_matches(SEPARATORS).to_owned()
        } else {
            format!("{before}{after}")
        };
    }
}

fn extension(name: &str) -> Option<Range<usize>> {
    let (stem, end) = name.rsplit_once('.')?;
    let is_known = EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(end));
    is_known.then_some(stem.len() + 1..name.len())
}

fn tool_word(name: &str) -> Option<Range<usize>> {
    find_word(name, Tool::commands().chain(COMMAND_WORDS))
}

/// Whether a file's name says that it is a kernel log.
pub fn is_log_name(origin: &Origin) -> bool {
    origin
        .below
        .last()
        .is_some_and(|name| find_word(name, LOG_WORDS.into_iter()).is_some() && !is_title(name))
}

/// Where one of the words stands between separators.
fn find_word<'a>(name: &str, words: impl Iterator<Item = &'a str>) -> Option<Range<usize>> {
    let lower = name.to_ascii_lowercase();
    let mut found = words
        .flat_map(|word| lower.match_indices(word))
        .map(|(start, word)| start..start + word.len());
    found.find(|found| {
        !name[..found.start].ends_with(char::is_alphanumeric)
            && !name[found.end..].starts_with(char::is_alphanumeric)
    })
}

/// The folder of a text, less dates and tool names, unless the user or a bundle has said whose text it is.
pub fn folder(origin: &Origin, rule: Option<HostRule>) -> Option<String> {
    let is_named = matches!(rule, Some(HostRule::Flag | HostRule::Bundle));
    let (_file, folders) = origin.below.split_last().filter(|_| !is_named)?;
    Some(essences(&origin.root).chain(essences(folders)).collect::<Vec<_>>().join("/"))
}

/// The hosts that a text with no dump may belong to, the likeliest first. `n1.kern.log`,
/// `n1.boot.log.1` and `n1/var/boot.log` are all n1's.
pub fn owners_of_log(name: &str, sighted: &Sighted) -> Vec<String> {
    let mut owners = vec![name.to_owned()];
    if sighted.host_rule == Some(HostRule::Path) {
        let bare = without(name, |name| find_word(name, LOG_WORDS.into_iter()));
        let stems = name.rmatch_indices(['.', '/']).map(|(end, _)| name[..end].to_owned());
        owners.extend([bare].into_iter().chain(stems).chain(essences(&sighted.root).next_back()));
    }
    owners
}

/// `n1` for `n1.example.org`. An IP address or a ticket's title stays whole.
pub fn short_name(name: &str) -> String {
    fn shorten(name: &str) -> &str {
        let last = name.rsplit('.').next().unwrap_or_default();
        let has_domain = last.starts_with(char::is_alphabetic) && !is_title(name);
        let first = name.split('.').next().filter(|first| has_domain && !first.is_empty());
        first.unwrap_or(name)
    }
    name.split('/').map(shorten).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(path: &str) -> String {
        let origin = Origin {
            root: ["srv", "box7", "2026-01-01"].map(String::from).into(),
            below: path.split('/').map(String::from).collect(),
            ..Origin::default()
        };
        by_path(&origin).unwrap().0
    }

    #[test]
    fn only_extensions_dates_and_tool_names_come_off() {
        for path in [
            "node01.rocminfo.txt",
            "node01/clinfo.log",
            "2026-03-01/rocminfo/node01",
            "rocminfo_node01_20260301.TXT.gz",
        ] {
            assert_eq!(host(path), "node01", "{path}");
        }
        for path in
            ["siteA/node01", "n1.example.org", "10.0.0.5", "myclinfo", "gpu-12345678", "n1.csv"]
        {
            assert_eq!(host(&format!("{path}.txt")), path);
        }
        assert_eq!(host("a-rocminfo-b"), "a-b");
    }

    #[test]
    fn a_tickets_title_stays_whole() {
        for title in [
            "3413_[Issue] rocminfo fails since 2026-03-01",
            "77 clinfo crashes",
            "1234_rocminfo_hangs_on_boot",
            "No GPU in rocminfo after upgrade",
        ] {
            assert_eq!(host(&format!("{title}.md")), title);
        }
        assert_eq!(host("Ticket 4821 rocminfo.txt"), "Ticket 4821");
    }

    #[test]
    fn short_names_leave_addresses_whole() {
        assert_eq!(short_name("lab/n1.example.org/task-0"), "lab/n1/task-0");
        for name in ["n1", "10.0.0.5", "::ffff:10.0.0.5", "77 fails on node.js", ".hidden"] {
            assert_eq!(short_name(name), name);
        }
    }

    #[test]
    fn when_nothing_is_left_the_enclosing_folder_names_the_host() {
        assert_eq!(host("rocminfo.txt"), "box7");
    }
}
