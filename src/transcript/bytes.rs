//! Searches within one line, eight bytes at a time. A line is too short for `memchr` to pay for
//! its call, and half of it is padding.

const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

#[inline]
pub fn trim_blanks_start(text: &str) -> &str {
    let mut start = 0;
    for word in text.as_bytes().as_chunks().0 {
        let others = u64::from_le_bytes(*word) ^ repeated(b' ');
        if others != 0 {
            start += others.trailing_zeros() as usize / 8;
            break;
        }
        start += 8;
    }
    text[start..].trim_ascii_start()
}

#[inline]
pub fn trim_blanks_end(text: &str) -> &str {
    let mut end = text.len();
    for word in text.as_bytes().as_rchunks().1.iter().rev() {
        let others = u64::from_le_bytes(*word) ^ repeated(b' ');
        if others != 0 {
            end -= others.leading_zeros() as usize / 8;
            break;
        }
        end -= 8;
    }
    text[..end].trim_ascii_end()
}

#[inline]
pub fn find_colon(bytes: &[u8]) -> Option<usize> {
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        // Each colon becomes a zero, and taking one from the first zero sets its top bit.
        let word = u64::from_le_bytes(*word) ^ repeated(b':');
        let zeros = word.wrapping_sub(repeated(1)) & !word & repeated(0x80);
        if zeros != 0 {
            return Some(index * 8 + zeros.trailing_zeros() as usize / 8);
        }
    }
    rest.iter().position(|byte| *byte == b':').map(|place| words.len() * 8 + place)
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn each_agrees_with_the_plain_search(text in " {0,20}[ \t:;9aé]{0,30} {0,20}") {
            assert_eq!(trim_blanks_start(&text), text.trim_ascii_start());
            assert_eq!(trim_blanks_end(&text), text.trim_ascii_end());
            assert_eq!(find_colon(text.as_bytes()), text.find(':'));
        }
    }
}
