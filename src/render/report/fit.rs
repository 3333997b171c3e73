//! Shortens a report until it fits a ticket, and says what was left out.

use super::Excerpt;
use crate::record::units;
use crate::render::{Block, Document};

/// A cell that lists thousands of hosts is cut to this, once everything else has been tried.
const LONGEST_TEXT: usize = 600;

pub struct Sections<'a> {
    pub head: Document,
    /// The most severe first.
    pub findings: Vec<Block>,
    pub after_findings: Document,
    pub excerpts: &'a [Excerpt],
    pub names_hosts: bool,
    pub footer: String,
}

/// How much of a report is kept.
#[derive(Clone)]
pub struct Budget {
    pub has_padding: bool,
    /// For each excerpt.
    pub shows_excerpt: Vec<bool>,
    pub findings: usize,
    /// Of each table or list. Long texts are cut too once this is set.
    pub rows: Option<usize>,
}

/// Drops padding first, then whole originals, then the least severe findings, then rows.
/// The limit is taken in bytes, which are never fewer than characters however those are counted.
pub fn fit(sections: &Sections, limit: usize, write: impl Fn(&Document) -> String) -> String {
    let render = |budget: &Budget| write(&sections.document(budget));
    let fits = |budget: &Budget| render(budget).len() <= limit;
    let mut budget = Budget {
        has_padding: true,
        shows_excerpt: vec![true; sections.excerpts.len()],
        findings: sections.findings.len(),
        rows: None,
    };
    for has_padding in [true, false] {
        budget.has_padding = has_padding;
        let text = render(&budget);
        if text.len() <= limit {
            return text;
        }
    }
    budget.shows_excerpt.fill(false);
    if let Some(mut room) = limit.checked_sub(render(&budget).len()) {
        let mut by_worth: Vec<_> = (0..sections.excerpts.len()).collect();
        by_worth.sort_by_key(|&index| sections.excerpts[index].tool);
        for index in by_worth {
            let size = write(&vec![
                Block::Heading(ORIGINALS.to_owned()),
                sections.excerpts[index].block(false, sections.names_hosts),
            ])
            .len()
                + 1;
            budget.shows_excerpt[index] = size <= room;
            room -= if size <= room { size } else { 0 };
        }
        return render(&budget);
    }
    // Findings are worth more than the rows of a table that alone would fill the ticket.
    if !fits(&Budget { findings: sections.findings.len().min(1), ..budget.clone() }) {
        budget.rows = Some(most(limit, |rows| {
            render(&Budget { findings: 0, rows: Some(rows), ..budget.clone() }).len() <= limit / 2
        }));
    }
    budget.findings =
        most(sections.findings.len(), |findings| fits(&Budget { findings, ..budget.clone() }));
    let mut text = render(&budget);
    text.truncate(text.floor_char_boundary(limit));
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
            (self.excerpts.len() - shown.len(), "original dump"),
            (self.findings.len().saturating_sub(budget.findings), "less severe finding"),
            (cut_rows, "row"),
        ];
        let mut left_out: Vec<_> = counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| units::counted(count, noun))
            .collect();
        left_out.extend((!budget.has_padding).then(|| "the dumps' padding".to_owned()));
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

/// Returns how many rows it dropped.
fn shorten(block: &mut Block, most_rows: usize) -> usize {
    fn keep<T>(rows: &mut Vec<T>, most: usize) -> usize {
        rows.drain(most.min(rows.len())..).count()
    }
    let cut = |text: &mut String| {
        if text.len() > LONGEST_TEXT {
            text.replace_range(text.floor_char_boundary(LONGEST_TEXT).., "...");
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
            return keep(facts, most_rows.max(2));
        }
        Block::Finding(finding) => {
            finding.hosts.iter_mut().chain([&mut finding.message]).for_each(cut)
        }
        Block::Title(text) | Block::Text(text) => cut(text),
        _ => {}
    }
    0
}
