//! `check --new`, and the remarks on the whole fleet that it too says only once.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashSet;

use super::evidence::evidence_for;
use super::session::Session;
use crate::check::{News, Options, Verdict};
use crate::record::group_by;
use crate::render::Format;
use crate::render::views::{FindingList, NewsLetter};
use crate::select::Group;
use crate::store::Access;

/// Prints what has begun or ended since the last time, and then remembers it. Returns the verdicts
/// with only their new findings.
pub fn announce(
    session: &mut Session,
    (group, is_fleet): (&Group, bool),
    verdicts: &[Arc<Verdict>],
    options: &Options,
    format: Format,
) -> Result<Vec<Arc<Verdict>>> {
    let is_current =
        group.is_stored() && !group.places().into_iter().any(|it| group.is_of_the_past(it));
    ensure!(is_current, "--new is for stored hosts as they are now; `gpudb ingest` stores files");
    let store = session.selector.store()?;
    let (known, told_remarks) = (store.announcements()?, store.remarks()?);
    let hosts = || group.machines.iter().zip(verdicts);
    let known_of = |host: &String| known.get(host).map_or(&[][..], Vec::as_slice);
    let news: Vec<_> = hosts()
        .map(|(it, verdict)| News::of(it, verdict, known_of(&it.host).to_vec(), options))
        .collect();
    let only_new = |(news, verdict): (&News, &Arc<Verdict>)| {
        Arc::new(verdict.with_findings(news.findings(verdict)))
    };
    let begun: Vec<_> = news.iter().zip(verdicts).map(only_new).collect();

    let remarks = remarks(session, (group, is_fleet), verdicts)?;
    let hash = |remark: &String| blake3::hash(remark.as_bytes()).to_string();
    let evidence = evidence_for(&session.selector, group, &begun, format)?;
    let letter = NewsLetter {
        begun: FindingList { machines: &group.machines, verdicts: &begun, evidence: &evidence },
        ended: news.iter().flat_map(|news| &news.ended).collect(),
        passed: news.iter().flat_map(|news| &news.passed).collect(),
        remarks: remarks.iter().filter(|it| !told_remarks.contains(&hash(it))).cloned().collect(),
    };
    if !matches!(format, Format::Table | Format::Md) {
        letter.remarks.iter().for_each(|remark| session.selector.note(remark.clone()));
    }
    session.show(&letter, format)?;
    // News that could not be written must be told again.
    session.flush()?;

    let mut hashes: Vec<_> = remarks.iter().map(hash).collect();
    hashes.extend(told_remarks.into_iter().filter(|_| !is_fleet));
    let remembered = session.selector.open_store(Access::Write)?.write(|store| {
        for (machine, news) in group.machines.iter().zip(&news) {
            if news.announced != known_of(&machine.host) {
                store.put_announcements(&machine.host, &news.announced)?;
            }
        }
        let checked: FxHashSet<_> = group.machines.iter().map(|machine| &machine.host).collect();
        for gone in known.keys().filter(|host| is_fleet && !checked.contains(host)) {
            store.put_announcements(gone, &[])?;
        }
        store.put_remarks(&hashes)?;
        session.note_acceptances(store)
    });
    remembered.context("--new cannot remember what it has printed")?;
    Ok(begun)
}

/// What is amiss with the sweeps or the site file, and with no one host.
pub fn remarks(
    session: &Session,
    (group, is_fleet): (&Group, bool),
    verdicts: &[Arc<Verdict>],
) -> Result<Vec<String>> {
    if !group.is_stored() {
        return Ok(Vec::new());
    }
    let mut remarks = session.selector.postdated_remarks()?;
    let findings = verdicts.iter().flat_map(|verdict| &verdict.findings);
    let dropped = group_by(findings.filter(|it| it.is_about_dropped_tool()), |it| &it.message);
    remarks.extend(dropped.iter().map(|equal| equal[0].message.to_string()));

    let used: FxHashSet<_> = verdicts.iter().flat_map(|verdict| &verdict.acceptances).collect();
    for acceptance in session.site()?.acceptances.iter().filter(|it| !used.contains(&it.key)) {
        let names = acceptance.hosts.names();
        let is_checked = |name: &&str| group.machines.iter().any(|machine| machine.host == *name);
        if is_fleet || !names.is_empty() && names.iter().all(is_checked) {
            remarks.push(format!(
                "the acceptance of {} covers nothing; delete it, or change its reason to accept what \
                 is there now",
                acceptance.title
            ));
        }
    }
    Ok(remarks)
}
