use anyhow::Result;

use super::args::Output;
use super::session::{Exit, Session};
use crate::fleet::query::FieldList;
use crate::record::catalog;
use crate::render::views::FieldTable;

/// List the fields that --where, --expect, --by and --columns take
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb fields firmware
  gpudb fields raw.
  gpudb fields --format json")]
pub struct FieldsArgs {
    /// Only fields whose name or label holds this
    text: Option<String>,

    #[command(flatten)]
    output: Output,
}

impl FieldsArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let configurations = if session.database.exists() {
            session.selector.store()?.configurations()?
        } else {
            Vec::new()
        };
        let fields = FieldList::of(configurations.iter().map(|configuration| &**configuration));
        let patterns =
            catalog::all().iter().map(|spec| spec.name).filter(|name| name.contains('*'));
        let text = self.text.unwrap_or_default();
        let names = fields.names().chain(patterns).filter(|name| catalog::mentions(name, &text));
        session.show(&FieldTable(names.collect()), self.output.format)?;
        Ok(Exit::Done)
    }
}
