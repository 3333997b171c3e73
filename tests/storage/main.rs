//! Drives the real binary from files to the database and back.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod bundles;
mod concurrency;
mod crashes;
mod damage;
mod export;
mod fixtures;
mod forget;
mod naming;
mod order;
mod renaming;
mod sql;
mod sweeps;
mod times;
