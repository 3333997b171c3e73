use anyhow::Result;

use super::args::Output;
use super::session::{Exit, Session};
use crate::hardware::Version;
use crate::render::views::SupportList;

/// Say in which ROCm releases a gfx target is supported, with sources
#[derive(clap::Args)]
#[command(after_help = "For the machines that you have, use `gpudb check --rocm RELEASE`.

Examples:
  gpudb support gfx906
  gpudb support gfx90c --rocm 6.2")]
pub struct SupportArgs {
    /// Such as gfx90c
    target: String,

    /// Only this release
    #[arg(long, value_name = "RELEASE")]
    rocm: Option<Version>,

    #[command(flatten)]
    output: Output,
}

impl SupportArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let target = self.target.to_lowercase();
        session.show(&SupportList { target: &target, release: self.rocm }, self.output.format)?;
        Ok(Exit::Done)
    }
}
