//! Weka's ARFF, dense and sparse.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::cell::Form;
use super::layout::Kind;
use super::lines::Lines;
use super::reading::quote;
use super::record::{Record, Visit};
use crate::table::{MAX_FEATURES, check_size};
use crate::{Error, Result, refuse};

pub struct Arff {
    pub attributes: Vec<Attribute>,
    data_line: usize,
}

pub struct Attribute {
    pub name: String,
    pub kind: Kind,
    /// A nominal attribute's values.
    pub declared: Option<FxHashSet<String>>,
    /// What a sparse row means by leaving it out.
    omitted: String,
}

impl Arff {
    /// Reads the declarations. There are none unless the text starts as ARFF does.
    pub fn open(lines: Lines) -> Result<Option<Self>> {
        let (mut is_arff, mut attributes, mut data_line, mut rows) = (false, Vec::new(), None, 0);
        lines.scan(|number, line| {
            let line = line.trim_start();
            if line.is_empty() || line.starts_with('%') {
                return Ok(true);
            }
            if data_line.is_some() {
                // A small sparse file can stand for a huge table, so count before building it.
                rows += 1;
                return check_size(rows, attributes.len().saturating_sub(1)).map(|()| true);
            }
            let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            match keyword.to_ascii_lowercase().as_str() {
                "@relation" => {}
                "@attribute" => attributes.push(Attribute::parse(rest).map_err(at_line(number))?),
                _ if !is_arff => return Ok(false),
                "@data" => data_line = Some(number),
                _ => refuse!("line {number}: expected @attribute or @data, not {}", quote(keyword)),
            }
            if attributes.len() > MAX_FEATURES + 1 {
                refuse!("line {number}: the attributes are past the limit of 65,536 features");
            }
            is_arff = true;
            Ok(true)
        })?;
        match data_line {
            Some(data_line) => Ok(Some(Self { attributes, data_line })),
            None if is_arff => refuse!("there is no @data line, and so no rows"),
            None => Ok(None),
        }
    }

    pub fn scan(&self, lines: Lines, visit: Visit) -> Result<()> {
        let mut record = Record::default();
        lines.scan(|number, line| {
            if number <= self.data_line {
                return Ok(true);
            }
            record.restart(number);
            let tokens = tokens(line).map_err(at_line(number))?;
            match &tokens[..] {
                [] => return Ok(true),
                [Token::Open, pairs @ .., Token::Close] => self.sparse(pairs, &mut record)?,
                values => values.iter().try_for_each(|value| self.push(value, &mut record))?,
            }
            visit(&record)
        })
    }

    fn sparse(&self, pairs: &[Token], record: &mut Record) -> Result<()> {
        let fill_to = |end: usize, record: &mut Record| {
            let mut omitted = self.attributes[record.len()..end].iter();
            omitted.try_for_each(|attribute| record.push(&attribute.omitted, attribute.form()))
        };
        for pair in pairs.chunks(2) {
            let index = match pair {
                [Token::Word(index, _), _] => index.parse().ok(),
                _ => None,
            };
            let Some(index) = index.filter(|i| (record.len()..self.attributes.len()).contains(i))
            else {
                refuse!(
                    "line {}: a sparse row is pairs of an index and a value, with rising indexes \
                     below {}",
                    record.line,
                    self.attributes.len()
                );
            };
            fill_to(index, record)?;
            self.push(&pair[1], record)?;
        }
        fill_to(self.attributes.len(), record)
    }

    fn push(&self, token: &Token, record: &mut Record) -> Result<()> {
        let line = record.line;
        let Token::Word(value, is_quoted) = token else {
            refuse!("line {line}: a brace is out of place; rows with weights are not supported");
        };
        let is_gap = value == "?" && !is_quoted;
        let Some(attribute) = self.attributes.get(record.len()).filter(|_| !is_gap) else {
            return record.push(value, Form::Bare);
        };
        if attribute.declared.as_ref().is_some_and(|all| !all.contains(&**value)) {
            refuse!(
                "line {line}, column {}: {} is not among the attribute's values; correct it, or \
                 declare it",
                quote(&attribute.name),
                quote(value)
            );
        }
        record.push(value, attribute.form())
    }
}

impl Attribute {
    fn parse(declaration: &str) -> Result<Self, &'static str> {
        let tokens = tokens(declaration)?;
        let [Token::Word(name, _), kind @ ..] = &tokens[..] else {
            return Err("an attribute needs a name");
        };
        let (kind, declared, omitted) = match kind {
            [Token::Open, values @ .., Token::Close] => {
                let word = |token: &Token| {
                    if let Token::Word(word, _) = token { Some(word.to_string()) } else { None }
                };
                let first = values.first().and_then(word).unwrap_or_default();
                (Kind::Nominal, Some(values.iter().filter_map(word).collect()), first)
            }
            [Token::Word(kind, _), ..] => match kind.to_ascii_lowercase().as_str() {
                "numeric" | "real" | "integer" => (Kind::Numbers, None, "0".into()),
                "string" => (Kind::Nominal, None, "?".into()),
                "date" => (Kind::Dates, None, "?".into()),
                _ => return Err("an attribute must be numeric, string, date or a {list}"),
            },
            _ => return Err("an attribute needs a type, or a {list} that closes on its line"),
        };
        Ok(Self { name: name.trim().to_owned(), kind, declared, omitted })
    }

    fn form(&self) -> Form {
        match self.kind {
            Kind::Numbers => Form::Number,
            _ if self.declared.is_some() => Form::Declared,
            _ => Form::Quoted,
        }
    }
}

enum Token<'a> {
    /// With whether it is quoted, as a `?` that is no gap must be.
    Word(Cow<'a, str>, bool),
    Open,
    Close,
}

/// As in Weka, commas and spaces both separate, and `%` starts a comment.
fn tokens(mut rest: &str) -> Result<Vec<Token<'_>>, &'static str> {
    let separates = |c: char| c == ',' || c <= ' ';
    let mut tokens = Vec::new();
    loop {
        rest = rest.trim_start_matches(separates);
        let (token, length) = match rest.chars().next() {
            None | Some('%') => return Ok(tokens),
            Some('{') => (Token::Open, 1),
            Some('}') => (Token::Close, 1),
            Some(mark @ ('\'' | '"')) => unquote(rest, mark).ok_or("a quote is not closed")?,
            Some(_) => {
                let end = rest.find(|c| separates(c) || matches!(c, '{' | '}' | '%'));
                let word = &rest[..end.unwrap_or(rest.len())];
                (Token::Word(word.into(), false), word.len())
            }
        };
        tokens.push(token);
        rest = &rest[length..];
    }
}

/// The quoted word at the start of `text`, and its length there.
fn unquote(text: &str, mark: char) -> Option<(Token<'static>, usize)> {
    let (mut word, mut chars) = (String::new(), text.char_indices().skip(1));
    loop {
        word.push(match chars.next()? {
            (at, c) if c == mark => return Some((Token::Word(word.into(), true), at + 1)),
            (_, '\\') => match chars.next()?.1 {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            },
            (_, c) => c,
        });
    }
}

fn at_line(number: usize) -> impl Fn(&str) -> Error {
    move |problem| Error::input(format!("line {number}: {problem}"))
}
