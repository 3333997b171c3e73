//! What the project promises of itself: its docs, its layers and its old databases.

#[path = "../support/mod.rs"]
mod support;

mod compatibility;
mod docs;
mod imports;
mod layers;
