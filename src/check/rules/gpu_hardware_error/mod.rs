//! The driver, or a tool that asks the card, reports a fault of the card itself.

mod logged;
mod printed;

use super::prelude::*;
use crate::record::Action;

pub fn check(context: &mut Context) {
    logged::check(context);
    printed::check(context);
}

/// Only a fault that calls for something is an error, and so drains a node.
fn severity(action: Action) -> Severity {
    if action == Action::Nothing { Warning } else { Error }
}

fn advice(action: Action) -> &'static str {
    match action {
        Action::Nothing => {
            "The card can go on working. If this recurs, send the vendor the output of \
             `gpudb report HOST --no-redact`."
        }
        Action::Reboot => {
            "Drain the node and reboot it. If the fault returns, send the vendor the output of \
             `gpudb report HOST --no-redact`."
        }
        Action::Cool => {
            "Check the fans, the airflow and the card's heat sink before it takes more work."
        }
        Action::Reseat => {
            "Power the host off and on, and check the card's power and seating. If it happens \
             again, test the cards one at a time and call the vendor."
        }
        Action::Replace => {
            "Drain the node, and ask the vendor to replace the card; a reboot does not cure it. \
             `gpudb report HOST --no-redact` has its serial number."
        }
    }
}
