//! A verdict for other programs to act on.

mod prometheus;
mod slurm;

pub use prometheus::metrics;
pub use slurm::slurm_script;
