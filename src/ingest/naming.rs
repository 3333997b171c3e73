//! Which host, and when. Dumps name neither.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::gather::Sighted;
use super::time::{dates_in, whole_second};
use crate::input::Origin;
use crate::record::{Tool, spelled_enum};
use crate::transcript::Owner;

const EXTENSIONS: [&str; 12] =
    ["txt", "log", "out", "json", "md", "gz", "zst", "xz", "tar", "tgz", "txz", "zip"];

const SEPARATORS: [char; 4] = ['.', '-', '_', ' '];

/// What the user said of hosts and times.
#[derive(Debug, Clone, Default)]
pub struct Naming {
    pub host: Option<String>,
    pub pattern: Option<Regex>,
    pub at: Option<Timestamp>,
}

spelled_enum! {
    pub enum HostRule {
        Flag = "--host",
        Manifest = "manifest",
        Label = "label",
        Pattern = "--host-pattern",
        Path = "path",
        Folder = "enclosing folder",
    }
}

spelled_enum! {
    pub enum TimeRule {
        Flag = "--at",
        Manifest = "manifest",
        Path = "date in path",
        Modified = "modification time",
        Now = "now",
    }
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
        let (name, rule) = by_flag().or_else(by_pattern).or_else(|| by_path(origin)).unzip();
        let name = match (name, owner) {
            (Some(name), Owner::Task(part)) => Some(format!("{name}/{part}")),
            (None, Owner::Task(part)) => Some(part.clone()),
            (name, _) => name,
        };
        (name.into_iter().collect(), rule)
    }

    pub fn time(&self, origin: &Origin, now: Timestamp) -> (Timestamp, TimeRule) {
        let by_path = || Some((dates_in(&origin.source).last()?.1, TimeRule::Path));
        let by_file = || Some((whole_second(origin.modified?), TimeRule::Modified));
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

/// A file's or folder's name, less known extensions, dates and the names of the tools.
fn essence(name: &str) -> String {
    let mut name = name.to_owned();
    loop {
        let date = || Some(dates_in(&name).next()?.0);
        let Some(found) = extension(&name).or_else(date).or_else(|| tool_word(&name)) else {
            return name;
        };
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
    let lower = name.to_ascii_lowercase();
    let mut found = Tool::commands()
        .flat_map(|word| lower.match_indices(word))
        .map(|(start, word)| start..start + word.len());
    found.find(|found| {
        !name[..found.start].ends_with(char::is_alphanumeric)
            && !name[found.end..].starts_with(char::is_alphanumeric)
    })
}

/// The folder of a text, less dates and tool names, unless the user has said whose text it is.
pub fn folder(origin: &Origin, rule: Option<HostRule>) -> Option<String> {
    let (_file, folders) = origin.below.split_last().filter(|_| rule != Some(HostRule::Flag))?;
    Some(essences(&origin.root).chain(essences(folders)).collect::<Vec<_>>().join("/"))
}

/// Catches two machines that one run would give the same name.
#[derive(Default)]
pub struct Collisions {
    /// Where each host's dump of each tool first came from.
    first: FxHashMap<(String, Option<Tool>), Arc<FirstSource>>,
}

struct FirstSource {
    folder: String,
    source: String,
}

impl Collisions {
    /// Admits a text, or says why not.
    pub fn admit(&mut self, sighted: &Sighted, tools: &[Option<Tool>]) -> Result<(), String> {
        let Some(folder) = &sighted.folder else { return Ok(()) };
        let keys =
            || sighted.hosts.iter().flat_map(|host| tools.iter().map(|tool| (host.clone(), *tool)));
        for key in keys() {
            if let Some(first) = self.first.get(&key).filter(|first| first.folder != *folder) {
                return Err(collision(&key.0, &first.source, sighted.host_rule));
            }
        }
        let place =
            Arc::new(FirstSource { folder: folder.clone(), source: sighted.source.clone() });
        for key in keys() {
            self.first.entry(key).or_insert_with(|| place.clone());
        }
        Ok(())
    }
}

fn collision(host: &str, other: &str, rule: Option<HostRule>) -> String {
    let to_part_them = match rule {
        Some(HostRule::Label) => "have the collector print full names (pdsh -K)",
        Some(HostRule::Pattern) => "widen the group of --host-pattern",
        _ => "name their common parent folder, or use --host-pattern",
    };
    format!(
        "would be host `{host}`, as is {other} from another folder. \
         If they are two machines, {to_part_them}; if one, ingest them in separate runs"
    )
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
    fn when_nothing_is_left_the_enclosing_folder_names_the_host() {
        assert_eq!(host("rocminfo.txt"), "box7");
    }
}
