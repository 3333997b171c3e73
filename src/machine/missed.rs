//! Marks the tools that have stopped answering. Only a host's earlier sweeps can show which.

use std::sync::Arc;

use super::{Configuration, Machine};
use crate::record::Tool;

impl Machine {
    pub fn with_missed_tools(self, tools: &[Tool]) -> Self {
        if tools.is_empty() {
            return self;
        }
        let mut runs = self.configuration.runs.clone();
        runs.iter_mut()
            .for_each(|run| run.is_missed = run.tool.is_some_and(|it| tools.contains(&it)));
        let configuration = Configuration::new(self.configuration.components.clone(), runs);
        Self { configuration: Arc::new(configuration), ..self }
    }
}
