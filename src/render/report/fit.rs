//! Shortens a report until it fits a ticket, and says what was left out.

use super::{Excerpt, Log};
use crate::record::units;
use crate::render::{Block, Document};

/// A very long cell or message is cut to this, once everything else has been tried.
const LONGEST_TEXT: usize = 400;

/// How large a report may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    None,
    /// A tracker limits characters. A text never has more characters than bytes, so this is safe
    /// whether the tracker counts code points or UTF-16 units.
    Bytes(usize),
    Lines(usize),
}

impl Limit {
    fn size_of(self, text: &str) -> usize {
        if let Self::Lines(_) = self { text.lines().count() } else { text.len() }
    }

    fn most(self) -> usize {
        match self {
            Self::None => usize::MAX,
            Self::Bytes(most) | Self::Lines(most) => most,
        }
    }

    /// How many findings could fit at best. Quoting a finding means parsing a host's dumps again,
    /// so no more are quoted.
    pub fn most_findings(self) -> usize {
        // With its hosts, evidence and advice, a finding is hardly ever shorter.
        match self {
            Self::None => usize::MAX,
            Self::Bytes(most) => most / 250,
            Self::Lines(most) => most / 5,
        }
    }

    fn most_rows(self) -> usize {
        if let Self::Bytes(most) = self { most / 20 } else { self.most() }
    }
}

pub struct Sections<'a> {
    pub head: Document,
    /// The most severe first.
    pub findings: Vec<Block>,
    pub after_findings: Document,
    pub logs: &'a [Log],
    pub excerpts: &'a [Excerpt],
    /// Dumps that are left out in any case.
    pub unread_dumps: usize,
    pub has_cut_lists: bool,
    pub names_hosts: bool,
    pub footer: String,
}

/// How much of a report is kept.
#[derive(Clone)]
pub struct Budget {
    pub has_padding: bool,
    /// Whether each of [`Sections::excerpts`] is shown.
    pub shows_excerpt: Vec<bool>,
    pub logs: usize,
    pub findings: usize,
    /// The most rows that a table or a list keeps. Once this is set, long texts are cut too.
    pub rows: Option<usize>,
}

/// Drops padding first, then whole dumps, then logs, then the least severe findings, then rows.
pub fn fit(sections: &Sections, limit: Limit, write: impl Fn(&Document) -> String) -> String {
    let render = |budget: &Budget| write(&sections.document(budget));
    let size = |budget: &Budget| limit.size_of(&render(budget));
    let fits = |budget: &Budget| size(budget) <= limit.most();
    let mut budget = Budget {
        has_padding: true,
        shows_excerpt: vec![true; sections.excerpts.len()],
        logs: sections.logs.len(),
        findings: sections.findings.len().min(limit.most_findings()),
        rows: None,
    };
    // Writing out a whole fleet only to measure it would take more memory than the fleet does.
    let is_long = |block: &Block| matches!(block, Block::Table { rows, .. } if rows.len() > limit.most_rows());
    budget.rows = sections.head.iter().any(is_long).then(|| limit.most_rows());
    for has_padding in [true, false] {
        budget.has_padding = has_padding;
        let text = render(&budget);
        if limit.size_of(&text) <= limit.most() {
            return text;
        }
    }
    budget.shows_excerpt.fill(false);
    budget.logs = most(sections.logs.len(), |logs| fits(&Budget { logs, ..budget.clone() }));
    if let Some(mut room) = limit.most().checked_sub(size(&budget)) {
        let mut by_worth: Vec<_> = (0..sections.excerpts.len()).collect();
        by_worth.sort_by_key(|&index| sections.excerpts[index].tool);
        for index in by_worth {
            let excerpt = sections.excerpts[index].block(false, sections.names_hosts);
            let size =
                limit.size_of(&write(&vec![Block::Heading(ORIGINALS.to_owned()), excerpt])) + 1;
            budget.shows_excerpt[index] = size <= room;
            room -= if size <= room { size } else { 0 };
        }
        return render(&budget);
    }
    // The tables may take half of the room, and the findings get the rest.
    let rows = most(limit.most_rows(), |rows| {
        size(&Budget { findings: 0, rows: Some(rows), ..budget.clone() }) <= limit.most() / 2
    });
    budget.rows = Some(rows);
    budget.findings =
        most(budget.findings, |findings| fits(&Budget { findings, ..budget.clone() }));
    let mut text = render(&budget);
    if let Limit::Bytes(most) = limit {
        text.truncate(text.floor_char_boundary(most));
    }
    text
}

/// The largest count up to `all` that fits, or 0.
fn most(all: usize, fits: impl Fn(usize) -> bool) -> usize {
    (1..=all).collect::<Vec<_>>().partition_point(|count| fits(*count))
}

const ORIGINALS: &str = "Original dumps";

impl Sections<'_> {
    pub fn document(&self, budget: &Budget) -> Document {
        let mut blocks = self.head.clone();
        blocks.push(Block::Heading("Findings".to_owned()));
        blocks.extend(self.findings.is_empty().then(|| Block::Text("None.".to_owned())));
        blocks.extend(
            self.findings.iter().take(budget.findings).chain(&self.after_findings).cloned(),
        );
        let cut_rows: usize =
            budget.rows.map_or(0, |rows| blocks.iter_mut().map(|block| shorten(block, rows)).sum());
        let logs = &self.logs[..budget.logs];
        let has_lines = logs.iter().any(Log::has_lines);
        blocks.extend(has_lines.then(|| Block::Heading("Errors and logs".to_owned())));
        blocks.extend(logs.iter().map(|log| log.block(self.names_hosts)));
        let shown: Vec<_> = self
            .excerpts
            .iter()
            .zip(&budget.shows_excerpt)
            .filter(|(_, is_shown)| **is_shown)
            .map(|(excerpt, _)| excerpt)
            .collect();
        blocks.extend((!shown.is_empty()).then(|| Block::Heading(ORIGINALS.to_owned())));
        blocks.extend(
            shown.iter().map(|excerpt| excerpt.block(budget.has_padding, self.names_hosts)),
        );

        let counts = [
            (self.excerpts.len() - shown.len() + self.unread_dumps, "original dump"),
            (self.logs.len() - logs.len(), "log"),
            (self.findings.len().saturating_sub(budget.findings), "finding"),
            (cut_rows, "row"),
        ];
        let mut left_out: Vec<_> = counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| units::counted(count, noun))
            .collect();
        let lacks_padding = !budget.has_padding && !shown.is_empty();
        left_out.extend(lacks_padding.then(|| "the dumps' padding".to_owned()));
        left_out.extend(self.has_cut_lists.then(|| "the ends of long host lists".to_owned()));
        blocks.extend((!left_out.is_empty()).then(|| {
            Block::Prose(format!(
                "Left out to fit: {}. `gpudb report --full` has everything.",
                left_out.join(", ")
            ))
        }));
        blocks.push(Block::Prose(self.footer.clone()));
        blocks
    }
}

/// Cuts a block's rows and long texts, and returns how many rows it dropped.
fn shorten(block: &mut Block, most_rows: usize) -> usize {
    const OPENING_FACTS: usize = 10;
    fn keep<T>(rows: &mut Vec<T>, most: usize) -> usize {
        rows.drain(most.min(rows.len())..).count()
    }
    let cut = |text: &mut String| {
        if text.len() > LONGEST_TEXT {
            let kept = &text[..text.floor_char_boundary(LONGEST_TEXT)];
            // Cutting `n123` to `n12` would name another host.
            let end = kept.rfind([',', ' ']).map_or(kept.len(), |gap| gap + 1);
            text.replace_range(end.., "...");
        }
    };
    match block {
        Block::Table { head, rows } => {
            let dropped = keep(rows, most_rows);
            rows.iter_mut().flatten().chain(head).for_each(cut);
            return dropped;
        }
        Block::Lines(lines) => {
            lines.iter_mut().for_each(cut);
            return keep(lines, most_rows);
        }
        Block::Facts(facts) => {
            facts.iter_mut().for_each(|(_, value)| cut(value));
            return keep(facts, most_rows.max(OPENING_FACTS));
        }
        Block::Finding(finding) => {
            finding.hosts.iter_mut().chain([&mut finding.message]).for_each(cut)
        }
        Block::Title(text) | Block::Text(text) => cut(text),
        _ => {}
    }
    0
}
