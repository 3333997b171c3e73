//! PCI addresses.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A PCI address such as `0000:af:00.1`. Only some tools print the domain, so compare addresses
/// from different tools with [`is_same`](Self::is_same) or [`is_same_slot`](Self::is_same_slot).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct PciAddress {
    /// `None` where the tool left it out.
    pub domain: Option<u32>,
    /// The bus number.
    pub bus: u8,
    /// The device number, from 0 to 31.
    pub device: u8,
    /// The function number, from 0 to 7. The partitions of one card differ only in it.
    pub function: u8,
}

impl PciAddress {
    /// `None` if a number is out of its range.
    pub fn new(domain: Option<u64>, bus: u64, device: u64, function: u64) -> Option<Self> {
        Some(Self {
            domain: domain.map(u32::try_from).transpose().ok()?,
            bus: bus.try_into().ok()?,
            device: device.try_into().ok().filter(|device| *device < 32)?,
            function: function.try_into().ok().filter(|function| *function < 8)?,
        })
    }

    /// The address that rocminfo packs into a `BDFID`: 1024 is `04:00.0`.
    pub fn from_bdfid(bdfid: u64) -> Self {
        let [low, bus, ..] = bdfid.to_le_bytes();
        Self { domain: None, bus, device: low >> 3, function: low & 7 }
    }

    /// The address of the card itself, which is its function 0.
    pub fn card(self) -> Self {
        Self { function: 0, ..self }
    }

    /// The address as the tools that print no domain have it.
    pub fn without_domain(self) -> Self {
        Self { domain: None, ..self }
    }

    /// Whether the two are equal. The domain counts only if both have one.
    pub fn is_same(self, other: Self) -> bool {
        self.without_domain() == other.without_domain()
            && self.domain.zip(other.domain).is_none_or(|(one, other)| one == other)
    }

    /// Whether the two are functions of one card. The domain counts only if both have one.
    pub fn is_same_slot(self, other: Self) -> bool {
        self.card().is_same(other.card())
    }
}

/// Reads `af:00.1`, `0000:af:00.1`, nvidia-smi's `00000000:AF:00.1`, and the `0000:af:00` of an
/// Xid line, which stands for function 0.
impl FromStr for PciAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let hex = |digits: &str| {
            u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
        };
        let read = || {
            let (slot, function) = text.split_once('.').unwrap_or((text, "0"));
            let (rest, device) = slot.rsplit_once(':')?;
            let (domain, bus) = match rest.split_once(':') {
                Some((domain, bus)) => (Some(hex(domain)?), bus),
                None => (None, rest),
            };
            Self::new(domain, hex(bus)?, hex(device)?, hex(function)?)
        };
        read().ok_or_else(|| format!("`{text}` is not a PCI address such as 0000:03:00.0"))
    }
}

impl fmt::Display for PciAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(domain) = self.domain {
            write!(f, "{domain:04x}:")?;
        }
        write!(f, "{:02x}:{:02x}.{}", self.bus, self.device, self.function)
    }
}

impl TryFrom<String> for PciAddress {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<PciAddress> for String {
    fn from(address: PciAddress) -> Self {
        address.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> PciAddress {
        text.parse().unwrap()
    }

    #[test]
    fn every_tools_spelling_gives_the_kernels() {
        for printed in ["0000:af:00.0", "00000000:AF:00.0", "0000:af:00"] {
            assert_eq!(address(printed).to_string(), "0000:af:00.0");
        }
        assert_eq!(PciAddress::from_bdfid(0xaf09), address("af:01.1"));
        for wrong in ["", "af", "af:20.0", "af:00.8", "100:00.0", "0:0:af:00.0", "af:00.0 x"] {
            assert!(wrong.parse::<PciAddress>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_domain_counts_only_if_both_sides_have_one() {
        assert!(address("0001:af:00.0").is_same_slot(address("af:00.3")));
        assert!(!address("0001:af:00.0").is_same(address("af:00.3")));
        assert!(!address("0001:af:00.0").is_same_slot(address("0002:af:00.0")));
    }
}
