//! The lines around and between the dumps: commands, messages, crashes and marks of editing.

mod command;
pub mod crash;
pub mod elision;
pub mod notice;
pub mod shell;
pub mod stray;
pub mod terminal;
