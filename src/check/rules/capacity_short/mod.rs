//! Less memory, fewer units or a lower clock than before, or than its peers.

mod before;
mod loss;

use loss::{CLOCK_TOLERANCE, UPGRADE_TOLERANCE, advice, percent_short};

use crate::check::rules::prelude::*;
use crate::fleet::outliers::Outlier;
use crate::fleet::{cause, is_near, peers};
use crate::record::catalog::Cause;
use crate::record::{DeviceKind, Value, units};

pub fn check(context: &mut Context) {
    let Some(peers) = context.fleet.peers else {
        before::check(context);
        return;
    };
    // Compare with the host's history first, and skip the peer comparison for fields already
    // reported.
    let mut told = before::check(context);
    for outlier in context.fleet.outliers {
        let Some((key, is_of_gpu)) = shortfall(context, outlier) else { continue };
        let topic = if key.name == key::MEMORY_BYTES && !is_of_gpu { key::RAM_BYTES } else { key };
        if !told.contains(&topic.name) && !context.is_as_expected(&[topic.name]) {
            let finding =
                context.about(topic.name, Warning, outlier.message.to_text(), advice(is_of_gpu));
            let clues = outlier.positions.iter().map(|at| Clue::Field(*at, key.name)).collect();
            let number =
                |value: &Option<Value>| value.as_ref().and_then(Value::as_int).unwrap_or(0);
            let figure = percent_short(number(&outlier.value), number(&outlier.usual));
            context.add(Finding { clues, figure, since: peers.known_since, ..finding });
        }
        told.extend((topic.name == key::RAM_BYTES).then_some(topic.name));
    }
    let system = context.machine.system();
    if let Some((own, usual)) = system.int(key::RAM_BYTES).zip(peers.ram_bytes)
        && own < usual.value
        && !is_near(own, usual.value, system.tolerance())
        && !told.contains(&key::RAM_BYTES.name)
        && !context.is_as_expected(&[key::RAM_BYTES.name])
    {
        let figure = percent_short(own, usual.value);
        let (own, hosts, size) = (units::size(own), usual.hosts, units::size(usual.value));
        let message = text!("ram_bytes is {own}, {hosts} peers have {size}", own, hosts, size);
        let finding = context.about(key::RAM_BYTES.name, Warning, message, advice(false));
        context.add(Finding { figure, since: peers.known_since, ..finding });
    }
}

/// The field and whether it is a GPU's, if the outlier is a loss of capacity.
pub(super) fn shortfall(context: &Context, outlier: &Outlier) -> Option<(Key<u64>, bool)> {
    let fields = [key::MEMORY_BYTES, key::COMPUTE_UNITS, key::CPU_THREADS, key::MAX_CLOCK_MHZ];
    let key = fields.into_iter().find(|key| key.name == outlier.field)?;
    let usual = outlier.usual.as_ref()?.as_int()?;
    let component = context.machine.component(*outlier.positions.first()?);
    let is_of_gpu = component.is(DeviceKind::Gpu);
    // A NUMA node that lost all its memory prints none.
    let lost_all = (key.name == key::MEMORY_BYTES && !is_of_gpu).then_some(0);
    let value = outlier.value.as_ref().and_then(Value::as_int).or(lost_all)?;

    let fleet = context.fleet;
    let is_software = |other: &Outlier| {
        matches!(cause(&other.field), Some(Cause::Software | Cause::Firmware | Cause::Vbios))
    };
    let has_other_software = fleet.outliers.iter().any(is_software);
    let is_excused = if is_of_gpu && peers::partitions(context.machine) != fleet.peers?.partitions {
        true
    } else if key.name == key::MAX_CLOCK_MHZ {
        // A CPU's top clock follows its governor, and a guest prints 0.
        !is_of_gpu || value == 0 || has_other_software || is_near(value, usual, CLOCK_TOLERANCE)
    } else if key.name == key::MEMORY_BYTES && is_of_gpu {
        component.flag(key::APU) == Some(true)
            || has_other_software && is_near(value, usual, UPGRADE_TOLERANCE)
    } else {
        false
    };
    (value < usual && !is_excused).then_some((key, is_of_gpu))
}
