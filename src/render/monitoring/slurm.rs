//! Lines of shell that drain broken nodes and resume repaired ones.
//!
//! Each line first asks Slurm for the node's present reason, so that it never overwrites an admin's
//! own, and resumes only what gpudb drained.

use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::check::Verdict;
use crate::machine::Machine;
use crate::record::{hostlist, units};
use crate::render::printable;

/// `sinfo -R` shows the start of a reason, so a longer one helps nobody.
const LONGEST_REASON: usize = 200;

#[derive(Default)]
pub struct SlurmScript {
    /// For a POSIX shell, a line for each host.
    pub commands: String,
    /// Why some hosts have no line.
    pub remarks: Vec<String>,
}

pub fn slurm_script(
    machines: &[Machine],
    verdicts: &[Arc<Verdict>],
    max_drain: usize,
) -> SlurmScript {
    let names: FxHashSet<_> = machines.iter().map(|machine| machine.host.as_str()).collect();
    let (mut script, mut drains, mut resumes) = (SlurmScript::default(), Vec::new(), Vec::new());
    for (Machine { host, .. }, verdict) in machines.iter().zip(verdicts) {
        let causes = verdict.findings.iter().filter(|finding| finding.calls_for_drain());
        let causes: Vec<_> = causes.map(|it| format!("{}: {}", it.id, it.message)).collect();
        // To Slurm, `n[1-9]`, `n1,n2` and `n1 n2` are lists, `ALL` is every node, and `-a` an option.
        let names_others = host.contains(['[', ','])
            || host.starts_with('-')
            || host.eq_ignore_ascii_case("all")
            || host.split_whitespace().any(|word| word != host && names.contains(word));
        match (causes.is_empty(), verdict.is_repaired) {
            (true, false) => {}
            _ if names_others => {
                script
                    .remarks
                    .push(format!("no line for `{host}`, which Slurm would read as other nodes"));
            }
            (true, true) => resumes.push(host),
            (false, _) => drains.push((host, format!("gpudb: {}", causes.join("; ")))),
        }
    }
    if drains.len() > max_drain {
        script.remarks.push(format!(
            "nothing is drained, since {} ({}) are more than max_drain = {max_drain}. Read `gpudb check`. \
             In the site file, accept the faults that await repair, or raise max_drain",
            units::counted(drains.len(), "broken host"),
            hostlist::mention(drains.drain(..).map(|(host, _)| host)),
        ));
    }
    for (host, reason) in drains {
        let reason: String = reason.chars().take(LONGEST_REASON).collect();
        let (host, reason) = (shell_word(host), shell_word(&reason));
        let _ = writeln!(
            script.commands,
            "node=$(scontrol show node {host}) && case $node in *Reason=*) ;; \
             *) scontrol update NodeName={host} State=DRAIN Reason={reason} ;; esac"
        );
    }
    for host in resumes.into_iter().map(|host| shell_word(host)) {
        let _ = writeln!(
            script.commands,
            "case $(scontrol show node {host}) in *'Reason=gpudb: '*) \
             scontrol update NodeName={host} State=RESUME ;; esac"
        );
    }
    script
}

fn shell_word(text: &str) -> String {
    // Quoting fails only at a NUL, which is not printable.
    shlex::try_quote(&printable(text)).unwrap_or_default().into_owned()
}
