//! Errors that point at a place in the user's text.

use crate::Error;

/// How many characters are shown on each side of the place.
const CONTEXT: usize = 48;

/// The message, then the text around the byte `offset` with a caret under it.
pub(super) fn error_at(text: &str, offset: usize, message: &str) -> Error {
    let (before, after) = text.split_at(offset);
    let column = before.chars().count();
    let hidden = column.saturating_sub(CONTEXT);
    let lead = if hidden > 0 { "..." } else { "" };
    let trail = if after.chars().nth(CONTEXT).is_some() { "..." } else { "" };
    let shown: String =
        before.chars().skip(hidden).chain(after.chars().take(CONTEXT)).map(printable).collect();
    let indent = " ".repeat(lead.len() + column - hidden);
    Error::input(format!(
        "bad expression at character {}: {message}\n  {lead}{shown}{trail}\n  {indent}^",
        column + 1
    ))
}

/// Keeps the excerpt on one line, and control codes away from the terminal.
fn printable(character: char) -> char {
    if character.is_whitespace() {
        ' '
    } else if character.is_ascii_graphic() || character.escape_debug().len() == 1 {
        character
    } else {
        char::REPLACEMENT_CHARACTER
    }
}
