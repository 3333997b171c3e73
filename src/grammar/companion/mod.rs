//! The other tools that list GPUs: lspci, amd-smi and nvidia-smi.
//!
//! A line is offered to their readers before the dumps' readers see it, since labels such as
//! nvidia-smi's `Driver Version` are clinfo's too. Only what an inventory needs is typed. A reader
//! gives the other lines the role `Unknown`, and those are not kept with the run: they hold
//! sensors, process names and the host's other hardware, which no report should quote.

mod amd_smi;
mod failure;
mod lspci;
mod nvidia_smi;
mod pci_line;
mod rows;
mod table;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::around::stray::{self, Stray};
use super::builder::DumpBuilder;
use super::{LineUse, ReadOptions, Reader};
use crate::record::{Board, DiagnosticCode, Dump, DumpLine, LimitExceeded, Role, Tool, key};
use crate::transcript::{self, Hints, Line, LineCache};

/// One way in which a tool prints.
struct Layout {
    /// Every run holds one of these, so a text that has none need not be read.
    hints: &'static [&'static str],
    new_reader: fn() -> Box<dyn Reader>,
}

const LAYOUTS: &[&[Layout]] =
    &[lspci::LAYOUTS, amd_smi::LAYOUTS, nvidia_smi::LAYOUTS, failure::LAYOUTS];

fn layouts() -> impl Iterator<Item = &'static Layout> {
    LAYOUTS.iter().copied().flatten()
}

fn boxed<R: Reader + Default + 'static>() -> Box<dyn Reader> {
    Box::new(R::default())
}

/// No layout but the tables has an end mark. After this many lines of other text, only an indented
/// line can go on with a run.
const FEW_STRAYS: usize = 6;
/// After this many, the run is over. A traceback or a burst of kernel lines within it is shorter.
const MOST_STRAYS: usize = 200;

/// Finds the companions in a stream of lines.
pub struct Companions {
    options: ReadOptions,
    /// The layouts whose hints the text holds. Most texts hold none.
    layouts: Vec<&'static Layout>,
    open: Option<Listing>,
    /// The last command was one such as `lspci | grep VGA`, and no output has followed it yet.
    is_filtered: bool,
    /// The lines that are known to open no run.
    are_foreign: LineCache<()>,
    found: Vec<Dump>,
}

/// One run while it is being read.
struct Listing {
    reader: Box<dyn Reader>,
    builder: DumpBuilder,
    lines: Vec<DumpLine>,
    /// How many lines of other text have come since its last line.
    strays: usize,
}

impl Companions {
    pub fn new(text: &str, options: ReadOptions) -> Self {
        static HINTS: LazyLock<Hints> =
            LazyLock::new(|| Hints::new(layouts().flat_map(|layout| layout.hints).copied()));
        let is_hinted =
            |layout: &Layout, text: &str| layout.hints.iter().any(|it| text.contains(it));
        let has_any = HINTS.any_line(text, |line| layouts().any(|layout| is_hinted(layout, line)));
        let layouts = layouts().filter(|layout| has_any && is_hinted(layout, text)).collect();
        Self {
            options,
            layouts,
            open: None,
            is_filtered: false,
            are_foreign: LineCache::default(),
            found: Vec::new(),
        }
    }

    /// If the line is a companion's, whether it is the last of its layout. One that only may be a
    /// companion's, such as `GPU: 0`, is not claimed. Nor is a complaint, which can land within
    /// another tool's output.
    pub fn take(&mut self, line: &Line) -> Result<Option<bool>, LimitExceeded> {
        if self.layouts.is_empty() || line.text.is_empty() {
            return Ok(None);
        }
        // Most lines are a dump's, and repeat one that has opened no run before.
        if self.open.is_none() && !self.is_filtered && self.are_foreign.has(line.key()) {
            return Ok(None);
        }
        if let Some(address) = nvidia_smi::corrupt_inforom(&line.text) {
            self.close();
            self.found
                .last_mut()
                .into_iter()
                .for_each(|run| nvidia_smi::note_inforom(run, address, line));
            return Ok(None);
        }
        let role = if has_dump_opener(&line.text) { None } else { self.offer(line) };
        if role.is_none() && self.open.is_none() && !self.is_filtered && !selects_part(&line.text) {
            self.are_foreign.get(line.key(), || ());
            return Ok(None);
        }
        let (Some(role), Some(run)) = (role, &mut self.open) else {
            self.pass_over(line);
            return Ok(None);
        };
        if run.builder.is_overfull() {
            return Err(LimitExceeded::Devices);
        }
        (run.builder.last_line, run.strays) = (line.number, 0);
        if self.options.keep_lines && role != Role::Unknown {
            run.lines.push(line.kept_as(role));
        }
        let is_claimed = run.reader.is_confirmed(&run.builder) && role != Role::Message;
        let has_ended = run.reader.has_ended();
        if has_ended {
            self.close();
        }
        Ok(is_claimed.then_some(has_ended))
    }

    /// Offers the line to the open run, and then as the first of a new one.
    fn offer(&mut self, line: &Line) -> Option<Role> {
        if let Some(run) = &mut self.open
            && (run.strays <= FEW_STRAYS || line.indent > 0)
            && let LineUse::Taken(role) = run.reader.take(&mut run.builder, line, run.strays > 0)
        {
            return Some(role);
        }
        let (reader, mut builder, role) = self.layouts.iter().find_map(|layout| {
            let (mut reader, mut builder) = ((layout.new_reader)(), DumpBuilder::default());
            let LineUse::Taken(role) = reader.take(&mut builder, line, false) else { return None };
            Some((reader, builder, role))
        })?;
        self.close();
        builder.dump.line = line.number;
        if std::mem::take(&mut self.is_filtered) {
            builder.note_missing(line.number, "the command selects only part of the output");
        }
        self.open = Some(Listing { reader, builder, lines: Vec::new(), strays: 0 });
        Some(role)
    }

    fn pass_over(&mut self, line: &Line) {
        let kind = stray::classify(&line.text);
        if kind == Stray::Command {
            self.is_filtered = selects_part(&line.text);
        }
        let Some(run) = &mut self.open else { return };
        if run.strays == 0 && matches!(kind, Stray::Elision(_)) {
            run.builder.note(DiagnosticCode::Elided, line.number, "text was left out here");
        }
        match kind {
            Stray::Command | Stray::Fence => self.close(),
            _ => self.count_stray(),
        }
    }

    pub fn count_stray(&mut self) {
        let Some(run) = &mut self.open else { return };
        run.strays += 1;
        if run.strays > MOST_STRAYS {
            self.close();
        }
    }

    fn close(&mut self) {
        let Some(Listing { mut reader, mut builder, lines, .. }) = self.open.take() else { return };
        let (tool, dialect) = reader.conclude(&mut builder);
        if reader.is_confirmed(&builder) {
            let mut dump = Dump { lines, ..builder.into_dump(Some(tool), dialect) };
            for device in &mut dump.devices {
                device.board = Some(Board::of(&device.fields));
                // Copy `driver_version` to `kernel_driver_version`, because after merging,
                // `driver_version` means the OpenCL driver's.
                device.fields.copy(key::KERNEL_DRIVER_VERSION, key::DRIVER_VERSION);
            }
            self.found.push(dump);
        }
    }

    pub fn finish(mut self) -> Vec<Dump> {
        self.close();
        self.found
    }
}

fn has_dump_opener(text: &str) -> bool {
    static OPENERS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let tools = Tool::all().filter(|tool| !tool.is_companion());
        transcript::phrases(tools.flat_map(|tool| tool.spec().openers))
    });
    OPENERS.is_match(text)
}

/// `lspci | grep VGA`, `lspci -s 03:00.0` or `nvidia-smi -q -i 0`, but not `lspci | tee pci.txt`.
fn selects_part(command: &str) -> bool {
    const FILTERS: [&str; 10] =
        ["grep", "egrep", "rg", "head", "tail", "-s", "-d", "-i", "-g", "--gpu"];
    let is_companion = |word: &&str| {
        word.rsplit('/').next().and_then(Tool::run_by).is_some_and(Tool::is_companion)
    };
    let words = command.split([' ', '|']).skip_while(|word| !is_companion(word));
    words.take_while(|word| !word.ends_with([';', '&'])).any(|word| FILTERS.contains(&word))
}
