//! Picks from a Python template the lines that one winner needs.
//!
//! A line that ends in `#: if CONDITION` is kept only where that holds. Alone on a line, the mark
//! opens a block, which `#: else` may divide and `#: end` closes. A condition is a flag, or `not`
//! and a flag. A line `#: put NAME` gives way to that insertion, which is never scanned for marks.

pub fn expand(template: &str, flags: &[(&str, bool)], insertions: &[(&str, String)]) -> String {
    let holds = |condition: &str| match condition.strip_prefix("not ") {
        Some(flag) => !look_up(flags, flag),
        None => *look_up(flags, condition),
    };
    let (mut text, mut blocks) = (String::new(), Vec::new());
    for line in template.lines() {
        let is_open = !blocks.contains(&false);
        let (code, mark) = line.split_once("#: ").unwrap_or((line, ""));
        let kept = match mark.split_once(' ').unwrap_or((mark, "")) {
            ("", _) => Some(code),
            ("put", name) => Some(look_up(insertions, name).as_str()),
            ("if", condition) if !code.trim().is_empty() => holds(condition).then_some(code),
            (keyword, condition) => {
                match keyword {
                    "if" => blocks.push(holds(condition)),
                    "else" => *blocks.last_mut().expect("a block is open") ^= true,
                    "end" => _ = blocks.pop(),
                    _ => unreachable!("unknown mark in a template: {line}"),
                }
                None
            }
        };
        if let Some(kept) = kept.filter(|_| is_open) {
            text += kept.trim_end();
            text += "\n";
        }
    }
    text
}

fn look_up<'a, T>(entries: &'a [(&str, T)], name: &str) -> &'a T {
    &entries.iter().find(|entry| entry.0 == name).expect("a template uses known names").1
}
