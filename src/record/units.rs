//! Values as people read and type them.

use super::{Value, catalog};

const BINARY_UNITS: [&str; 6] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

/// `4 GiB` when that is exact, else three digits or more: `1.07 TiB`, `192.0 GiB`.
pub fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() as usize / 10).min(BINARY_UNITS.len() - 1);
    let (unit, scale) = (BINARY_UNITS[power], 1u64 << (10 * power));
    if bytes.is_multiple_of(scale) {
        format!("{} {unit}", bytes / scale)
    } else {
        let decimals = if bytes / scale < 10 { 2 } else { 1 };
        format!("{:.decimals$} {unit}", bytes as f64 / scale as f64)
    }
}

/// Reads `60`, `0x1638`, `8GiB` or `1.7GHz` as a number of `unit`, which is a field's. A unit of
/// another kind, such as MHz for a size, gives `None`.
pub fn quantity(text: &str, unit: &str) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    if let Some(hex) = text.strip_prefix("0x") {
        return u64::from_str_radix(hex, 16).ok();
    }
    let (number, typed) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    if typed.is_empty() || typed.eq_ignore_ascii_case(unit) || (typed, unit) == ("b", "bytes") {
        return number.trim().parse().ok();
    }
    let (power, base_unit) = match typed.split_at_checked(1)? {
        (prefix, rest) if let Some(place) = "kmgtp".find(prefix) => (place as i32 + 1, rest),
        _ => (0, typed),
    };
    let scale = match (base_unit, unit) {
        ("hz", "Hz") | ("b", "bytes") => 1000_f64.powi(power),
        ("hz", "MHz") => 1000_f64.powi(power - 2),
        (_, "Hz" | "MHz") => return None,
        ("" | "i", _) | ("ib", "bytes") if power > 0 => 1024_f64.powi(power),
        _ => return None,
    };
    let number: f64 = number.trim().parse().ok()?;
    (number >= 0.0).then(|| (number * scale).round() as u64)
}

/// Reads `90m`, `24h`, `7d` or `2w`. A day is 24 hours, since all times are UTC.
pub fn duration(text: &str) -> Option<jiff::SignedDuration> {
    let span: jiff::Span = text.parse().ok()?;
    let length = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
    (!length.is_negative()).then_some(length)
}

/// What may be typed for a field of this unit.
pub fn examples(unit: &str) -> &'static str {
    match unit {
        "bytes" => "8GiB or 8GB",
        "Hz" | "MHz" => "1700MHz or 1.7GHz",
        _ => "60 or 0x1638",
    }
}

/// A field's value with its unit, for tables and sentences.
pub fn show(field: &str, value: &Value) -> String {
    match (value, catalog::spec(field).map_or("", |spec| spec.unit)) {
        (Value::Int(bytes), "bytes") => size(*bytes),
        (Value::Int(id), "hex") => format!("{id:#06x}"),
        (Value::Int(number), unit) if !unit.is_empty() => format!("{number} {unit}"),
        (Value::Bool(flag), _) => (if *flag { "yes" } else { "no" }).to_owned(),
        (Value::List(items), _) if items.is_empty() => "none".to_owned(),
        _ => value.to_string(),
    }
}

/// Two values that differ, in full where rounding would hide that.
pub fn show_apart(field: &str, values: [&Value; 2]) -> [String; 2] {
    let [one, other] = values.map(|value| show(field, value));
    if one == other { values.map(|value| format!("{value} B")) } else { [one, other] }
}

/// `2026-03-01`, in UTC.
pub fn day(time: jiff::Timestamp) -> String {
    time.strftime("%F").to_string()
}

/// `1 GPU`, `8 GPUs`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_has_decimals_only_when_it_is_not_exact() {
        assert_eq!(size(0), "0 B");
        assert_eq!(size(512 << 20), "512 MiB");
        assert_eq!(size(206_141_652_992), "192.0 GiB");
    }

    #[test]
    fn sizes_that_round_alike_are_shown_in_full() {
        let shown =
            show_apart("memory_bytes", [&Value::Int(17_163_091_968), &Value::Int(17_146_314_752)]);
        assert_eq!(shown, ["17163091968 B", "17146314752 B"]);
    }

    #[test]
    fn quantities_take_binary_and_decimal_units() {
        assert_eq!(quantity("8GiB", "bytes"), Some(8 << 30));
        assert_eq!(quantity("8g", "bytes"), Some(8 << 30));
        assert_eq!(quantity("1.5 GB", "bytes"), Some(1_500_000_000));
        assert_eq!(quantity("0x1638", "hex"), Some(5688));
        assert_eq!(quantity("lots", ""), None);
        assert_eq!(quantity("-1G", "bytes"), None);
    }

    #[test]
    fn a_unit_is_converted_to_the_fields_own_or_refused() {
        assert_eq!(quantity("1000MHz", "Hz"), Some(1_000_000_000));
        assert_eq!(quantity("1.7GHz", "MHz"), Some(1700));
        assert_eq!(quantity("1700 MHz", "MHz"), Some(1700));
        for (text, unit) in [("304MHz", ""), ("8GiB", ""), ("2GB", "MHz"), ("1GHz", "bytes")] {
            assert_eq!(quantity(text, unit), None, "{text}");
        }
    }
}
