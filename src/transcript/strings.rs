//! Dumps whose line ends are spelt `\n`: in the JSON strings of notebooks, ansible results and
//! container logs, and on the single lines of `ansible -o`.

use super::anchor::has_anchor;

/// Keys whose value is a command's output, whatever it holds.
const OUTPUT_KEYS: [&str; 6] = ["stdout", "stderr", "msg", "log", "message", "text"];
/// Keys whose value is a command and not what it printed.
const COMMAND_KEYS: [&str; 3] = ["cmd", "source", "_raw_params"];

/// Whether a line that begins with `head` is JSON, and `head` ends within one of its strings.
pub fn ends_within_string(head: &str) -> bool {
    json_start(head).is_some_and(|json| {
        let mut rest = json;
        while let Some(quote) = rest.find('"') {
            match split_literal(&rest[quote..]) {
                Some((_, after)) => rest = after,
                None => return true,
            }
        }
        false
    })
}

fn json_start(line: &str) -> Option<&str> {
    let line = line.trim_start();
    if line.starts_with('"') || line.starts_with("[\"") {
        return Some(line);
    }
    let line = super::prefix::strip_timestamp(line).map_or(line, str::trim_start);
    let object = || line.find("{\"").or_else(|| line.find("{ \"")).map(|brace| &line[brace..]);
    line.starts_with('"').then_some(line).or_else(object)
}

/// Splits a text that begins with a quote into that literal and the rest.
fn split_literal(text: &str) -> Option<(&str, &str)> {
    let mut escaped = false;
    let end = text.bytes().skip(1).position(|byte| {
        let closes = byte == text.as_bytes()[0] && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    })?;
    Some(text.split_at(end + 2))
}

/// Parts the last line of a string from the code after it, as in `out="...\nName: gfx90c",`.
fn break_at_closing_quote(line: &str) -> String {
    let mut broken = String::new();
    let mut rest = line;
    while let Some(quote) = rest.find(['"', '\''])
        && let Some((literal, after)) = split_literal(&rest[quote..])
    {
        broken.extend([&rest[..quote], literal]);
        // An apostrophe, as in `isn't`, closes nothing.
        if literal.contains("\\n") && !after.starts_with(char::is_alphanumeric) {
            broken.insert_str(broken.len() - 1, "\\n");
        }
        rest = after;
    }
    broken + rest
}

fn unescape(literal: &str) -> String {
    serde_json::from_str(literal).unwrap_or_else(|_| literal.trim_matches('"').to_owned())
}

/// Reads line by line, since pasted JSON is rarely whole.
pub struct Unpacker {
    reads_json: bool,
    /// The last key, which an array's items on later lines belong to.
    key: String,
    has_seen_stdout: bool,
}

impl Unpacker {
    pub fn new(reads_json: bool) -> Self {
        Self { reads_json, key: String::new(), has_seen_stdout: false }
    }

    /// The lines that a packed line stands for, or `None` if it is an ordinary one.
    pub fn unpack(&mut self, line: &str) -> Option<String> {
        let is_clinfo_json =
            line.contains("\"platforms\"") || line.trim_start().starts_with("\"CL_");
        match json_start(line) {
            _ if is_clinfo_json => None,
            Some(json) if self.reads_json => Some(self.unpack_json(json)),
            _ if line.contains("\\n") && has_anchor(line) => Some(
                break_at_closing_quote(line)
                    .replace("\\n", "\n")
                    .replace("\\r", "")
                    .replace("\\t", "\t")
                    .replace(" (stderr) ", "\n"),
            ),
            _ => None,
        }
    }

    fn unpack_json(&mut self, mut rest: &str) -> String {
        let mut lines = String::new();
        let mut follows_key = false;
        while let Some((literal, after)) =
            rest.find('"').and_then(|quote| split_literal(&rest[quote..]))
        {
            let is_member =
                follows_key && !rest[..rest.len() - after.len() - literal.len()].contains('[');
            rest = after;
            let text = unescape(literal);
            follows_key = after.trim_start().starts_with(':');
            if follows_key {
                self.has_seen_stdout |= text == "stdout" || text == "stderr";
                self.key = text;
            } else if self.is_output(&text, is_member) {
                lines.push_str(text.strip_suffix('\n').unwrap_or(&text));
                lines.push('\n');
            }
        }
        if let Some((_, unclosed)) = rest.split_once('"') {
            // Of a string that was cut, only whole lines are certain.
            let whole_lines = unclosed.rfind("\\n").map_or(unclosed, |end| &unclosed[..end + 2]);
            let text = unescape(&format!("\"{whole_lines}\""));
            if self.is_output(&text, follows_key) {
                lines.push_str(&text);
            }
        }
        lines
    }

    fn is_output(&self, text: &str, is_member: bool) -> bool {
        let key = self.key.as_str();
        let repeats_output = self.has_seen_stdout && matches!(key, "stdout_lines" | "stderr_lines");
        let could_be =
            !is_member || OUTPUT_KEYS.contains(&key) || text.contains('\n') || has_anchor(text);
        could_be && !repeats_output && !COMMAND_KEYS.contains(&key)
    }
}
