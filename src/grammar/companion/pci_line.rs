//! The line with which lspci opens each device.

use std::sync::LazyLock;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_until, take_while_m_n};
use nom::character::complete::{char, one_of, space1};
use nom::combinator::{all_consuming, map_res, opt, recognize, rest, verify};
use nom::sequence::{delimited, preceded, separated_pair, terminated};
use nom::{IResult, Parser};

use crate::grammar::parsers::parse;
use crate::record::{PciAddress, tsv};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PciClass {
    Vga,
    /// A display controller that is not VGA-compatible, as most compute cards are.
    OtherDisplay,
    Accelerator,
    HostBridge,
    PciBridge,
    Other,
}

const CLASSES: [(PciClass, u64, &str); 6] = [
    (PciClass::Vga, 0x0300, "VGA compatible controller"),
    (PciClass::OtherDisplay, 0x0302, "3D controller"),
    (PciClass::OtherDisplay, 0x0380, "Display controller"),
    (PciClass::Accelerator, 0x1200, "Processing accelerators"),
    (PciClass::HostBridge, 0x0600, "Host bridge"),
    (PciClass::PciBridge, 0x0604, "PCI bridge"),
];

/// A row of `data/pci-vendors.tsv`.
#[derive(serde::Deserialize)]
pub struct PciVendor {
    pub id: u64,
    /// What its display controllers are: `bmc`, `virtual`, or for GPUs gpudb's word for the vendor.
    pub makes: &'static str,
    #[serde(deserialize_with = "tsv::bars")]
    names: Vec<&'static str>,
}

static VENDORS: LazyLock<Vec<PciVendor>> =
    LazyLock::new(|| tsv::rows(include_str!("../../../data/pci-vendors.tsv")));

pub struct PciLine<'a> {
    pub address: PciAddress,
    pub class: PciClass,
    pub vendor: Option<&'static PciVendor>,
    /// The vendor's id or the start of its name, which tells vendors apart even if unknown.
    pub vendor_mark: &'a str,
    /// Without the vendor, the ids or the revision.
    pub name: Option<&'a str>,
    pub device_id: Option<u64>,
    pub revision: Option<u64>,
}

/// `03:00.0 VGA compatible controller [0300]: NVIDIA Corporation GK104GL [10de:11b4] (rev a1)`.
/// Plain lspci leaves out the numbers, and `-n` the names.
pub fn device_line(input: &str) -> IResult<&str, PciLine<'_>> {
    let (input, (address, _, class, text)) = (address, space1, class, rest).parse(input)?;
    // What follows the revision is `(prog-if 00 [VGA controller])`, or someone's remark.
    let end = [" (rev ", " (prog-if "].iter().filter_map(|mark| text.find(mark)).min();
    let (text, tail) = text.split_at(end.unwrap_or(text.len()));
    let revision = parse(delimited(tag(" (rev "), hex(2), char(')')), tail);
    let (text, ids) = match text.rsplit_once(" [") {
        Some((names, last)) if let Some(ids) = parse(terminated(id_pair, char(']')), last) => {
            (names, Some(ids))
        }
        _ => (text, None),
    };
    let text = text.trim();
    let unnamed = parse(all_consuming(preceded(opt(tag("Device ")), id_pair)), text);
    let (named_vendor, name) = if unnamed.is_some() { (None, "") } else { split_vendor(text) };
    let ids = ids.or(unnamed);
    let bare_id = parse(all_consuming(preceded(tag("Device "), hex(4))), name);
    let by_id = ids.and_then(|(id, _)| VENDORS.iter().find(|vendor| vendor.id == id));
    let line = PciLine {
        address,
        class,
        vendor: by_id.or(named_vendor),
        vendor_mark: text.split([' ', ':']).next().unwrap_or_default(),
        name: Some(name).filter(|name| !matches!(*name, "" | "Device") && bare_id.is_none()),
        device_id: ids.map(|(_, id)| id).or(bare_id),
        revision,
    };
    Ok((input, line))
}

/// Nothing but its name tells where the vendor ends and the device begins.
fn split_vendor(text: &str) -> (Option<&'static PciVendor>, &str) {
    const COMPANY_ENDS: [&str; 5] = [" Corporation ", " Corp. ", " Inc. ", "Ltd. ", "Ltd "];
    let known = VENDORS.iter().find_map(|vendor| {
        let name = vendor.names.iter().find_map(|name| text.strip_prefix(name))?;
        Some((Some(vendor), name.trim_start()))
    });
    let after_company = || COMPANY_ENDS.iter().find_map(|end| Some(text.split_once(end)?.1));
    known.unwrap_or_else(|| (None, after_company().unwrap_or(text)))
}

/// `03:00.0`, `0000:03:00.0`, or with nvidia-smi's eight-digit domain.
pub fn address(input: &str) -> IResult<&str, PciAddress> {
    let domain = (take_while_m_n(4, 8, |c: char| c.is_ascii_hexdigit()), char(':'));
    let form = (opt(domain), hex(2), char(':'), hex(2), char('.'), one_of("01234567"));
    recognize(form).map_res(str::parse).parse(input)
}

/// `Display controller: `, `Display controller [0380]: `, `0380: ` or `Class 1200: `.
fn class(input: &str) -> IResult<&str, PciClass> {
    const LONGEST: usize = 60;
    let is_class = |text: &str| {
        text.len() <= LONGEST
            && text.starts_with(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit())
    };
    let (input, text) = terminated(verify(take_until(": "), is_class), tag(": ")).parse(input)?;
    let code = alt((
        all_consuming(preceded(opt(tag("Class ")), hex(4))),
        preceded((take_until("["), char('[')), hex(4)),
    ));
    let code = parse(code, text);
    let known = CLASSES.iter().find(|(_, known, name)| code == Some(*known) || text == *name);
    Ok((input, known.map_or(PciClass::Other, |(class, ..)| *class)))
}

/// `1002:744c`: the vendor and the device.
fn id_pair(input: &str) -> IResult<&str, (u64, u64)> {
    separated_pair(hex(4), char(':'), hex(4)).parse(input)
}

pub fn hex<'a>(
    digits: usize,
) -> impl Parser<&'a str, Output = u64, Error = nom::error::Error<&'a str>> {
    let text = take_while_m_n(digits, digits, |c: char| c.is_ascii_hexdigit());
    map_res(text, |text| u64::from_str_radix(text, 16))
}
