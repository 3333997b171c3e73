//! Runs the steps from paths to stored machines.

use std::ops::ControlFlow;
use std::sync::{OnceLock, mpsc};

use anyhow::Result;

use super::gather::{HostText, Outcome, gather};
use super::prepare::Prepared;
use super::request::{Purpose, Request};
use super::tally::Tally;
use super::writer::BatchWriter;
use crate::store::Store;

/// Stores the texts under the paths, and after each batch tells `progress` how many bytes of them
/// are done. If there is no `store` yet, `create` is called once there is a dump to put in it.
pub fn ingest(
    request: &Request,
    mut store: Option<Store>,
    create: impl Fn() -> Result<Store>,
    mut progress: impl FnMut(u64),
) -> Result<(Tally, Option<Store>)> {
    // Stored texts need no parsing, but listing their hashes takes longer with every night stored.
    // So they are listed only once the run has turned out to be mostly old texts.
    let known = OnceLock::new();
    let mut writer = BatchWriter::new(request);
    std::thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(0);
        let prepare = |text: HostText| Prepared::new(text, known.get());
        scope.spawn(move || {
            let mut deliver = |batch, done| match sender.send((batch, done)) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            };
            gather(
                request.paths,
                Some(request.database),
                request.naming,
                request.takes_only_item,
                prepare,
                &mut deliver,
            );
        });
        for (batch, done) in batches {
            let mut texts = Vec::new();
            for outcome in batch {
                match outcome {
                    Outcome::Entry(text) => texts.extend(writer.if_named(text)),
                    Outcome::Problem(problem) => writer.tally.problems.push(problem),
                }
            }
            let is_worth_a_store = request.purpose == Purpose::Answer
                || texts.iter().any(|it| it.stands_alone() && it.is_named());
            if store.is_none() && is_worth_a_store {
                store = Some(create()?);
            }
            writer.write(store.as_ref(), texts)?;
            if let Some(store) = &store
                && known.get().is_none()
                && writer.tally.unchanged > writer.tally.new
            {
                let hashes = store.hashes_with_dumps()?;
                known.get_or_init(|| hashes);
            }
            progress(done);
        }
        anyhow::Ok(())
    })?;
    Ok((writer.finish(store.as_ref())?, store))
}
