//! The faults in the kernel's log. data/messages/amdgpu.tsv and nvidia.tsv have the lines.

use std::cmp::Reverse;

use super::{advice, severity};
use crate::check::rules::prelude::*;
use crate::record::{Action, PciAddress, group_by};

/// A failing card logs many lines, of which the gravest few are evidence enough.
const MOST_LINES: usize = 4;

pub fn check(context: &mut Context) {
    let by_card =
        group_by(context.events(Seen::HardwareError), |it| it.address.map(PciAddress::card));
    for mut lines in by_card {
        lines.sort_by_key(|line| Reverse((line.action, line.lasts)));
        let (worst, action) = (lines[0], lines[0].action.unwrap_or(Action::Nothing));
        let gpu =
            worst.address.map_or("a GPU".into(), |address| text!("the GPU at {address}", address));
        let message = text!("the driver says of {gpu}: {what}", gpu, what = worst.value);
        // In a ticket, the cause of the hang matters more than the reset that could not end it.
        let follows_hang = context.machine.reports_a_problem()
            && context.hang().is_some()
            && worst.get("reset").is_some();
        let severity = if follows_hang { Warning } else { severity(action) };
        let clues = lines.into_iter().take(MOST_LINES).map(Clue::from);
        let finding = context.report(severity, message, advice(action), clues);
        finding.symptom = follows_hang.then_some(Symptom::DriverTrouble);
    }
    for lines in group_by(context.events(Seen::PortError), |it| it.address) {
        if let Some(worst) = lines.into_iter().rev().max_by_key(|line| line.action) {
            check_port(context, worst);
        }
    }
}

fn check_port(context: &mut Context, line: &Event) {
    let Some((port, action)) = line.address.zip(line.action) else { return };
    let is_port = |listed: &str| listed.parse().is_ok_and(|listed| port.is_same(listed));
    let machine = context.machine;
    // The port may say which device had the error.
    let mut lines = context.events(Seen::PortError).filter(|it| it.address == line.address);
    let device = lines.find_map(|it| it.get("device")?.parse::<PciAddress>().ok());
    let device = device.filter(|device| !device.is_same(port));
    let is_behind = |gpu: &Component| {
        gpu.words(key::LINK_PORTS).any(is_port)
            || device.zip(gpu.pci_address()).is_some_and(|(named, own)| named.is_same(own))
    };
    let mut gpus: Vec<_> = machine.gpus().filter(is_behind).collect();
    let is_listed = !gpus.is_empty();
    if !is_listed {
        // A disk or a network card that had an error too is the likelier one behind the port.
        let is_nearer_than = |gpu: &Component, other: PciAddress| {
            gpu.pci_address().is_some_and(|own| port.bus < other.bus && other.bus < own.bus)
        };
        let others = context.events(Seen::PortError).filter(|it| it.get("other").is_some());
        let others: Vec<_> = others.filter_map(|it| it.address).collect();
        let unplaced = machine.gpus().filter(|gpu| {
            !gpu.has(key::LINK_PORTS) && !others.iter().any(|other| is_nearer_than(gpu, *other))
        });
        let near = unplaced.filter_map(|gpu| Some((buses_below(port, gpu)?, gpu)));
        gpus.extend(near.min_by_key(|(buses, _)| *buses).map(|(_, gpu)| gpu));
    }
    for gpu in gpus {
        let Some(address) = gpu.pci_address().filter(|it| it.function == 0) else { continue };
        // The first port on a bus is the one that leads to the next bus.
        let is_certain = is_listed || port.device == 0 && buses_below(port, gpu) == Some(1);
        let (severity, hedge, request) = match is_certain {
            true => (severity(action), "", ""),
            false => (Warning, "probably ", "`sudo lspci -v` shows what is behind the port."),
        };
        let message = text!(
            "the PCIe port {port}, {hedge}above the GPU at {address}, says: {what}",
            port,
            hedge = Text::from(hedge),
            address,
            what = line.value
        );
        let advice = Text::from(advice(Action::Reseat)).then(request);
        context.report(severity, message, advice, [line.into(), field(gpu, key::PCI_ADDRESS)]);
    }
}

/// How many buses lie between a port and a GPU that is probably behind it. Firmware numbers buses
/// depth first, and an AMD card has a switch of its own that takes two. The ports of a chipset, such
/// as `00:1c.0`, have higher device numbers than those of a processor's slots.
fn buses_below(port: PciAddress, gpu: Component) -> Option<u8> {
    const LAST_SLOT_PORT: u8 = 3;
    let address = gpu.pci_address().filter(|_| gpu.flag(key::APU) != Some(true))?;
    let farthest = if gpu.vendor() == Some(Vendor::Amd) { 3 } else { 1 };
    let buses = address.bus.checked_sub(port.bus)?;
    let is_same_domain = address.domain.is_none() || address.domain == port.domain;
    (is_same_domain && port.device <= LAST_SLOT_PORT && (1..=farthest).contains(&buses))
        .then_some(buses)
}
