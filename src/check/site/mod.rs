//! The site file: what an admin knows and no dump shows.

mod entries;
mod file;

pub use entries::{Acceptance, HostClass, Site};
