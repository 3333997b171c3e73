//! Where a host's own lines stood in the sweep that they were taken from.

use std::fmt;

/// The physical line of each line of an extracted text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LineMap {
    /// Each line lies `step` past the one before, `count` times over.
    strides: Vec<Stride>,
    last: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Stride {
    step: u32,
    count: u32,
    /// The extracted and physical numbers of the line before the stride.
    before: (u32, u32),
}

impl LineMap {
    pub(super) fn push(&mut self, physical: u32) {
        self.extend(physical.saturating_sub(self.last), 1);
    }

    fn extend(&mut self, step: u32, count: u32) {
        match self.strides.last_mut() {
            Some(stride) if stride.step == step => {
                stride.count = stride.count.saturating_add(count)
            }
            last => {
                let lines = last.map_or(0, |stride| stride.before.0.saturating_add(stride.count));
                self.strides.push(Stride { step, count, before: (lines, self.last) });
            }
        }
        self.last = self.last.saturating_add(step.saturating_mul(count));
    }

    /// The physical number of line `extracted`, both counted from 1.
    pub fn physical(&self, extracted: u32) -> u32 {
        let strides_before = self.strides.partition_point(|stride| stride.before.0 < extracted);
        self.strides[..strides_before].last().map_or(extracted, |stride| {
            let past_stride = stride.step.saturating_mul(extracted - stride.before.0);
            // A lone line that holds carriage returns reads as several once it is extracted.
            stride.before.1.saturating_add(past_stride).min(self.last)
        })
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let mut map = Self::default();
        for stride in text.split_terminator(',') {
            let (step, count) = stride.split_once('x').unwrap_or((stride, "1"));
            map.extend(step.parse().ok()?, count.parse().ok()?);
        }
        Some(map)
    }
}

/// Steps between lines, with repeats counted: lines 5, 6, 7 and 20 are `5,1x2,13`.
impl fmt::Display for LineMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Stride { step, count, .. }) in self.strides.iter().enumerate() {
            // A sweep has millions of strides, and `write!` would take twice as long.
            if index > 0 {
                f.write_str(",")?;
            }
            step.fmt(f)?;
            if *count != 1 {
                f.write_str("x")?;
                count.fmt(f)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_map_back_and_survive_being_written() {
        let mut map = LineMap::default();
        [5, 6, 7, 20].into_iter().for_each(|line| map.push(line));
        assert_eq!(map.to_string(), "5,1x2,13");
        let map = LineMap::parse("5,1x2,13").unwrap();
        assert_eq!([1, 2, 3, 4].map(|line| map.physical(line)), [5, 6, 7, 20]);
    }
}
