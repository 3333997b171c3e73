//! The kernel logged a fault of the card itself.

use super::prelude::*;
use crate::hardware::nvidia;
use crate::record::Action;

pub fn check(context: &mut Context) {
    let gpu = |event: &Event| {
        event.address.map_or("a GPU".into(), |address| text!("the GPU at {address}", address))
    };
    for error in context.events(Seen::HardwareError) {
        let advice = if error.action == Some(Action::Cool) {
            "Check the fans, the airflow and the card's heat sink before it takes more work."
        } else {
            "Power the host off and on, and check the card's power and seating. If it happens \
             again, test the cards one at a time and call the vendor."
        };
        let message =
            text!("the driver says of {gpu}: {what}", gpu = gpu(error), what = error.value);
        context.report(Error, message, advice, [error.into()]);
    }
    for xid in context.events(Seen::Xid) {
        if let Some((meaning, action)) = xid.get("number").and_then(nvidia::fatal_xid) {
            let message =
                text!("{gpu} {meaning} ({xid})", gpu = gpu(xid), meaning, xid = xid.value);
            context.report(Error, message, action, [xid.into()]);
        }
    }
}
