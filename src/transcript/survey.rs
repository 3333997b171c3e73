//! Looks at the lines that hold an anchor, to learn what was put around a text's dumps.

use super::anchor::find_anchor;
use super::clean::Cleaner;
use super::physical::line_end;
use super::prefix::Prefix;
use super::repeats::Transcript;
use super::strings;
use crate::record::limits;

/// What must come off the lines of one text.
#[derive(Default)]
pub struct Wrappers {
    pub prefixes: Vec<Prefix>,
    /// Some dump has its line ends spelt `\n`, or lies in JSON strings.
    pub has_escapes: bool,
    pub has_json_strings: bool,
    /// Something stands before an opener. Only the lines around it tell whether it is a prefix.
    may_have_prefixes: bool,
}

/// The distinct lines are enough, except to learn a prefix, which takes a line's real neighbours.
pub fn survey(text: &Transcript) -> Wrappers {
    let survey = survey_lines(text.distinct());
    let lacks_lines = text.distinct().len() < text.whole().len();
    if survey.may_have_prefixes && lacks_lines { survey_lines(text.whole()) } else { survey }
}

fn survey_lines(text: &str) -> Wrappers {
    let mut survey = Wrappers::default();
    let cleaner = Cleaner::new(Vec::new());
    let line_end = char::from(line_end(text));
    let mut from = 0;
    while let Some((found, is_opener)) = find_anchor(&text[from..]) {
        let at = from + found.start;
        let start = text[from..at].rfind(line_end).map_or(from, |end| from + end + 1);
        let end = text[at..].find(line_end).map_or(text.len(), |end| at + end);
        from = end;
        let (head, line) = (&text[start..at], &text[start..end]);
        if strings::ends_within_string(head) {
            (survey.has_json_strings, survey.has_escapes) = (true, true);
        } else if line.contains("\\n") {
            survey.has_escapes = true;
        } else if !head.trim_ascii().is_empty()
            && is_opener
            && survey.prefixes.len() <= limits::LOG_PREFIXES
        {
            let before = text[..start].rsplit(line_end).skip(1).take(2);
            let after = text[end..].split(line_end).skip(1).take(2);
            let neighbours = before.chain(after).map(|line| cleaner.clean(0, line, true).text);
            let line = cleaner.clean(0, line, true).text;
            let opener = &text[at..at + found.len()];
            let head = line.split_once(opener).map(|(head, _)| head).filter(|it| !it.is_empty());
            survey.may_have_prefixes |= head.is_some();
            let prefix = head.and_then(|head| Prefix::learn(head, neighbours));
            survey.prefixes.extend(prefix.filter(|prefix| !survey.prefixes.contains(prefix)));
        }
    }
    survey
}
