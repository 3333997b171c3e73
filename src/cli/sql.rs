use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;

use super::args::Output;
use super::session::{Exit, Session, terminal};
use crate::record::hostlist;
use crate::render::{self, Block, CsvWriter, Format, JsonArray, plain, printable};

use crate::store::Access;

/// Run read-only SQL over the views of hosts, devices, dumps, incidents and cards
#[derive(clap::Args)]
#[command(after_help = "Views:
  hosts       host, title, status, gpu_count, last_seen
  gpus        host, device, kind, vendor, model, isa, native_isa, compute_units,
              memory_bytes, pci_address, uuid, seen_by, stale
  properties  host, device, kind, field, value
  extensions  host, device, kind, model, extension
  dumps       host, at, source, title, tool, dialect, status, runtime_version,
              device_count, gpu_count
  incidents   host, id, severity, message, serial, uuid, pci_address, product, since,
              until, accepted
  cards       serial, uuid, product, host, pci_address, first_seen, last_seen, present,
              incidents

Examples:
  gpudb sql 'select model, count(*) from gpus group by 1'
  gpudb sql 'select host from hosts where gpu_count < 8' --format hostlist")]
pub struct SqlArgs {
    /// One SELECT statement
    query: String,

    #[command(flatten)]
    output: Output,
}

impl SqlArgs {
    /// A view can have millions of rows, so JSON and CSV are written as they come. The others wait
    /// until the database is closed, so that a pager does not hold up an ingest.
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let (store, format) = (session.selector.open_store(Access::Read)?, self.output.format);
        let mut stdout = BufWriter::new(io::stdout().lock());
        let is_streamed = matches!(format, Format::Json | Format::Csv);
        let out: &mut dyn Write = if is_streamed { &mut stdout } else { &mut session.out };
        let written = store.query(&self.query, |columns, rows| write(columns, rows, format, out));
        match written.and_then(|()| Ok(stdout.flush()?)) {
            Err(error) if error.is::<io::Error>() => Err(error.context("cannot write the output")),
            other => other.map(|()| Exit::Done),
        }
    }
}

fn write(
    columns: &[&str],
    rows: &mut dyn Iterator<Item = Result<Vec<Json>>>,
    format: Format,
    out: &mut dyn Write,
) -> Result<()> {
    match format {
        Format::Json => {
            let key = |(place, name): (usize, &&str)| {
                if columns[..place].contains(name) {
                    format!("{name}:{}", place + 1)
                } else {
                    (*name).to_owned()
                }
            };
            let keys: Vec<_> = columns.iter().enumerate().map(key).collect();
            let mut array = JsonArray::bare(out);
            for row in rows {
                array.push(&Json::Object(keys.iter().cloned().zip(row?).collect()))?;
            }
            array.finish()?;
        }
        Format::Csv => {
            let mut csv = CsvWriter::new(out, columns)?;
            for row in rows {
                csv.push(row?.iter())?;
            }
        }
        Format::Hostlist => {
            let column = columns
                .iter()
                .position(|name| *name == "host")
                .context("--format hostlist needs a column named `host`")?;
            let hosts = rows
                .map(|row| Ok(plain(&row?[column])))
                .collect::<Result<std::collections::BTreeSet<_>>>()?;
            if !hosts.is_empty() {
                writeln!(out, "{}", printable(&hostlist::fold(hosts.iter())))?;
            }
        }
        Format::Table | Format::Md => {
            let rows = table_rows(rows)?;
            let table = Block::Table {
                head: columns.iter().map(|name| (*name).to_owned()).collect(),
                rows,
            };
            render::write_document(&vec![table], format, terminal(), out)?;
        }
    }
    Ok(())
}

/// A table is laid out in memory, since its widths depend on every row.
fn table_rows(rows: &mut dyn Iterator<Item = Result<Vec<Json>>>) -> Result<Vec<Vec<String>>> {
    /// Room for about a million short cells: every column of `gpus`, for 10,000 hosts.
    const MOST_MEMORY: usize = 150_000_000;
    // Roughly, by the time that it has been padded and copied to the output.
    let memory_of = |cell: &String| 100 + 4 * cell.len();

    let (mut table, mut memory) = (Vec::new(), 0);
    for row in rows {
        let cells: Vec<_> = row?.iter().map(plain).collect();
        memory += cells.iter().map(memory_of).sum::<usize>();
        ensure!(
            memory <= MOST_MEMORY,
            "the result is too large for a table, from row {} on; add a LIMIT, or use --format csv \
             or --format json, which take any size",
            table.len() + 1
        );
        table.push(cells);
    }
    Ok(table)
}
