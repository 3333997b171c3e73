//! lspci: plain, `-n`, `-nn`, `-k` and `-v`. Its devices are the display controllers.

mod lines;
mod link;

use super::pci_line::{PciClass, PciLine, device_line};
use super::{Layout, boxed};
use crate::grammar::builder::{Draft, DumpBuilder};
use crate::grammar::parsers::{accepts, parse};
use crate::grammar::value::collapse;
use crate::grammar::{LineUse, Reader, label};
use crate::record::{DeviceKind, Dialect, Role, Tool, key};
use crate::transcript::{Line, TERMINAL_WIDTH};
use lines::{device_lines, driver_in_use, is_register, link_width, secondary_bus};
use link::Function;

pub const LAYOUTS: &[Layout] = &[Layout {
    hints: &[
        "VGA compatible controller",
        "3D controller",
        "Display controller",
        "Processing accelerators",
        "Host bridge",
        // A page may have turned the blanks into no-break spaces.
        "\u{a0}controller",
        "\u{a0}accelerators",
        "0300: ",
        "0302: ",
        "0380: ",
        "1200: ",
    ],
    new_reader: boxed::<LspciReader>,
}];

const ATI: u64 = 0x1002;
const MICROSOFT: u64 = 0x1414;
/// Old Radeon chips that servers have as their console, by id and by name.
const ATI_CONSOLES: [(u64, &str); 2] = [(0x515e, "ES1000"), (0x4752, "Rage")];
/// More lines than the largest server prints.
const MOST_FUNCTIONS: usize = 8192;

#[derive(Default)]
struct LspciReader {
    functions: Vec<Function>,
    indent: usize,
    first_vendor: Option<String>,
    has_two_vendors: bool,
    has_host_bridge: bool,
    has_other_class: bool,
    /// The last line, if it was a display's and as wide as a terminal.
    wrapped: Option<(String, u32)>,
}

impl Reader for LspciReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, after_break: bool) -> LineUse {
        if self.mend_wrapped(builder, line) {
            return LineUse::Taken(Role::Field);
        }
        let mut devices = device_lines(&line.text);
        // Logs mention addresses too, so behind other text it takes a known class to open a run.
        let is_known = |device: &PciLine| device.class != PciClass::Other;
        let is_going_on = !self.functions.is_empty() && !after_break;
        if !is_going_on && !accepts(device_line, &line.text) && !devices.iter().any(is_known) {
            devices.clear();
        }
        // If the text ends within the vendor's name, a server's console could pass for a GPU.
        devices.pop_if(|last| line.unterminated && last.vendor.is_none());
        let Some(first) = devices.first() else { return self.detail(builder, line, after_break) };
        // lspci sorts by address, so a step back is another run.
        if self.functions.last().is_some_and(|last| first.address <= last.address)
            || self.functions.len() >= MOST_FUNCTIONS
        {
            return LineUse::NextRun;
        }
        self.indent = line.indent;
        let roles = devices.iter().map(|device| self.open(builder, device, line.number));
        let role = roles.min().unwrap_or(Role::Unknown);
        if line.width == TERMINAL_WIDTH && role == Role::Field {
            self.wrapped =
                Some((format!("{}{}", line.text, " ".repeat(line.padding)), line.number));
        }
        LineUse::Taken(role)
    }

    /// Accept the output if it lists a GPU or looks like complete lspci output. A lone line about a
    /// network card is rejected.
    fn is_confirmed(&self, builder: &DumpBuilder) -> bool {
        !builder.devices.is_empty() || self.looks_whole()
    }

    fn conclude(&mut self, builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        for function in &self.functions {
            if let Some(device) = function.device {
                function.describe_link(&self.functions, &mut builder.devices[device]);
            }
        }
        if !self.looks_whole() {
            builder.note_missing(builder.dump.line, "the host's other PCI devices");
        }
        (Tool::Lspci, None)
    }
}

impl LspciReader {
    /// Most pastes went through grep, and `grep VGA` hides every Instinct card.
    fn looks_whole(&self) -> bool {
        self.has_host_bridge && self.has_other_class && self.has_two_vendors
    }

    fn open(&mut self, builder: &mut DumpBuilder, line: &PciLine, number: u32) -> Role {
        let variety = (self.has_two_vendors, self.has_other_class);
        let first_vendor = self.first_vendor.get_or_insert_with(|| line.vendor_mark.to_owned());
        self.has_two_vendors |= first_vendor != line.vendor_mark;
        self.has_host_bridge |= line.class == PciClass::HostBridge;
        self.has_other_class |= line.class == PciClass::Other;
        let is_ati = line.vendor.is_some_and(|vendor| vendor.id == ATI);
        // Other vendors' accelerators are NPUs and FPGAs.
        let is_display = matches!(line.class, PciClass::Vga | PciClass::OtherDisplay)
            || line.class == PciClass::Accelerator && is_ati;
        // Vega 10's bridge has the id of AMD's processors, and not that of its GPUs.
        let is_vega_bridge = line.device_id == Some(0x1471)
            || line.name.is_some_and(|name| name.starts_with("Vega"));
        self.functions.push(Function {
            address: line.address,
            class: line.class,
            is_ati,
            is_card_bridge: line.class == PciClass::PciBridge && (is_ati || is_vega_bridge),
            device: is_display.then_some(builder.devices.len()),
            secondary_bus: None,
            max_width: None,
            width: None,
        });
        if is_display {
            open_display(builder, line, number);
            Role::Field
        } else if line.class == PciClass::Other && variety == (self.has_two_vendors, true) {
            Role::Unknown
        } else {
            // A report keeps these: the bridges, and the lines that show the list to be whole.
            Role::Heading
        }
    }

    /// Reads the last display again, if this line is the rest of its name, ids or revision.
    fn mend_wrapped(&mut self, builder: &mut DumpBuilder, line: &Line) -> bool {
        let Some((start, number)) = self.wrapped.take() else { return false };
        let whole = format!("{start}{}{}", " ".repeat(line.indent), line.text);
        let is_open = |text: &str| !text.ends_with([']', ')']);
        let is_rest = !start.trim_end().ends_with(')') || line.text.starts_with('(');
        let is_rest = is_rest && !accepts(device_line, &line.text) && !is_register(&line.text);
        let is_long = line.width == TERMINAL_WIDTH;
        let devices = if is_rest && (is_long || !is_open(&whole)) {
            device_lines(&whole)
        } else {
            Vec::new()
        };
        let [device] = &devices[..] else { return false };
        self.functions.pop();
        builder.devices.pop();
        builder.dump.fields.0.retain(|field| field.line != number);
        let is_display = self.open(builder, device, number) == Role::Field;
        self.wrapped = (is_long && is_display).then(|| (whole.clone(), number));
        true
    }

    /// Reads a line of `-k` or `-v` below a device's own.
    fn detail(&mut self, builder: &mut DumpBuilder, line: &Line, after_break: bool) -> LineUse {
        let Some(function) = self.functions.last_mut() else { return LineUse::Declined };
        let (text, number) = (&*line.text, line.number);
        let mut set_driver = |driver: &str| {
            let device = function.device.map(|device| &mut builder.devices[device]);
            device.into_iter().for_each(|it| it.fields.offer(key::KERNEL_DRIVER, driver, number));
        };
        if let Some(driver) = parse(driver_in_use, text) {
            let is_cut = |whole: &&str| whole.len() > driver.len() && whole.starts_with(driver);
            if !["amdgpu", "radeon", "vfio-pci", "nvidia", "nouveau"].iter().any(is_cut) {
                set_driver(driver);
            }
        } else if line.unterminated && text.starts_with("Lnk") {
            return LineUse::Taken(Role::Cut);
        } else if text.starts_with("Kernel modules:") {
            // These are only candidates. The driver in use would have been printed before them.
            set_driver("none");
        } else if let Some(lanes) = parse(link_width("LnkCap:"), text) {
            function.max_width.get_or_insert((lanes, number));
        } else if let Some(lanes) = parse(link_width("LnkSta:"), text) {
            function.width.get_or_insert((lanes, number));
        } else if let Some(bus) = parse(secondary_bus, text) {
            function.secondary_bus = Some(bus);
        } else {
            let is_indented = line.indent > self.indent && !after_break;
            let is_own = (is_indented || is_register(text)) && label::leading(text).is_none();
            return if is_own { LineUse::Taken(Role::Unknown) } else { LineUse::Declined };
        }
        let matters = function.device.is_some() || function.class == PciClass::PciBridge;
        LineUse::Taken(if matters { Role::Field } else { Role::Unknown })
    }
}

/// A server's console and a guest's emulated display are listed, but have no `kind`.
fn open_display(builder: &mut DumpBuilder, line: &PciLine, number: u32) {
    let mut device = Draft::at(number);
    let fields = &mut device.fields;
    let is_ati_console = ATI_CONSOLES.iter().any(|(id, name)| {
        line.device_id == Some(*id) || line.name.is_some_and(|own| own.starts_with(name))
    });
    let name = line.name.map(collapse);
    let label = || name.clone().unwrap_or_else(|| format!("device at {}", line.address));
    match line.vendor.map(|vendor| (vendor.id, vendor.makes)) {
        // WSL's stand-in for whatever GPU Windows has.
        Some((MICROSOFT, _)) if line.class != PciClass::Vga => {}
        Some((id, makes)) if makes == "bmc" || id == ATI && is_ati_console => {
            builder.dump.fields.offer(key::BMC_DISPLAY, label(), number);
        }
        Some((_, "virtual")) => builder.dump.fields.offer(key::VIRTUAL_DISPLAY, label(), number),
        vendor => {
            fields.push(key::KIND, DeviceKind::Gpu.as_str(), number);
            vendor.into_iter().for_each(|(_, vendor)| fields.push(key::VENDOR, vendor, number));
        }
    }
    name.into_iter().for_each(|name| fields.push(key::NAME, name, number));
    fields.push(key::PCI_ADDRESS, line.address.to_string(), number);
    for (key, value) in [(key::PCI_DEVICE_ID, line.device_id), (key::PCI_REVISION, line.revision)] {
        value.into_iter().for_each(|value| fields.push(key, value, number));
    }
    // A card that has left the bus reads as all ones.
    if line.revision == Some(0xff) {
        fields.push(key::UNRESPONSIVE, true, number);
    }
    builder.open_device(device);
}
