use anyhow::{Result, bail};

use super::args::Output;
use super::session::{Exit, Session};
use crate::hardware::{Version, amd};
use crate::render::views::SupportList;

/// Say in which ROCm releases a GPU or gfx target is supported, with sources
#[derive(clap::Args)]
#[command(after_help = "For the machines that you have, use `gpudb check --rocm RELEASE`.

Examples:
  gpudb support 'RX 7800 XT'
  gpudb support gfx90c --rocm 6.2")]
pub struct SupportArgs {
    /// A target, product or code name, such as gfx90c, MI300X or 'Navi 32'
    target: String,

    /// Only this release
    #[arg(long, value_name = "RELEASE")]
    rocm: Option<Version>,

    #[command(flatten)]
    output: Output,
}

impl SupportArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let asked = self.target.as_str();
        let target = match amd::targets_named(asked)[..] {
            [] => asked.to_lowercase(),
            [only] => only.to_owned(),
            ref several => bail!(
                "{asked} was sold as {}; name the target that rocminfo prints",
                several.join(" and as ")
            ),
        };
        let list = SupportList { asked, target: &target, release: self.rocm };
        session.show(&list, self.output.format)?;
        Ok(Exit::Done)
    }
}
