//! From a text to its hosts, and to all that it holds of each.

mod contents;
mod hosts;
mod thread;

pub use contents::{Contents, name_in_thread};
pub use hosts::{for_each_host, machines_in};
