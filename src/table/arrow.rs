//! The Arrow schema that pandas and polars keep in a Parquet file, for what Parquet has no type
//! for: durations, time zones and categories.
//!
//! It is a FlatBuffer, and the Arrow crates would double the time of a first build. Offsets in a
//! FlatBuffer only point forwards, so a schema with more columns can stand in front of the old one
//! and share its types, whatever they are.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use parquet::basic::Type as Physical;

/// Its name among a file's metadata.
pub const KEY: &str = "ARROW:schema";

/// The slots of a `Field`, in Arrow's Schema.fbs.
const NULLABLE: usize = 1;
const TYPE_TAG: usize = 2;
const TYPE: usize = 3;
const LAST: usize = 6;
/// Tags of its `Type`.
const INT: u32 = 2;
const FLOAT: u32 = 3;
const UTF8: u32 = 5;
const BOOL: u32 = 6;
const DURATION: u32 = 18;

pub struct Schema {
    bytes: Vec<u8>,
    /// Where each column's `Field` is.
    fields: Vec<usize>,
}

impl Schema {
    /// `None` if it is damaged, or does not have so many columns.
    pub fn decode(text: &str, columns: usize) -> Option<Self> {
        let mut this = Self { bytes: STANDARD.decode(text).ok()?, fields: Vec::new() };
        this.bytes.resize(this.bytes.len().next_multiple_of(8), 0);
        let message = this.follow(if this.number(0, 4)? == u32::MAX { 8 } else { 4 })?;
        let list = this.child(this.child(message, 2)?, 1)?;
        (this.number(list, 4)? as usize == columns).then_some(())?;
        this.fields = (1..=columns).map(|at| this.follow(list + 4 * at)).collect::<Option<_>>()?;
        Some(this)
    }

    /// If the column holds durations, the decimals of a second that it counts.
    pub fn duration(&self, column: usize) -> Option<u32> {
        let field = self.fields[column];
        (self.byte(field, TYPE_TAG)? == DURATION).then_some(())?;
        Some(3 * self.byte(self.child(field, TYPE)?, 0).unwrap_or(1).min(3))
    }

    /// The same columns under these `names`, then the `added` ones, and pandas' own metadata.
    pub fn extended(
        &self,
        names: &[String],
        added: &[(&str, Physical)],
        pandas: Option<&str>,
    ) -> String {
        let mut out = Builder(self.bytes.iter().rev().copied().collect());
        let mut fields = Vec::new();
        for (&field, name) in self.fields.iter().zip(names) {
            let scalars = [NULLABLE, TYPE_TAG].map(|slot| self.byte(field, slot).map(Slot::Number));
            let old = |slot| Some(Slot::Link(self.bytes.len() - self.child(field, slot)?));
            let slots = [out.text(name)].into_iter().chain(scalars).chain((TYPE..=LAST).map(old));
            fields.push(out.table(&Vec::from_iter(slots)));
        }
        let number = |number| Some(Slot::Number(number));
        for (name, physical) in added {
            let (tag, details) = match physical {
                Physical::INT64 => (INT, &[number(64), number(1)][..]),
                Physical::DOUBLE => (FLOAT, &[number(2)][..]),
                Physical::BOOLEAN => (BOOL, &[][..]),
                _ => (UTF8, &[][..]),
            };
            let (name, kind, children) = (out.text(name), out.table(details), out.list(&[]));
            fields.push(out.table(&[name, number(1), number(tag), kind, None, children]));
        }
        let pair = pandas.map(|pandas| [out.text("pandas"), out.text(pandas)]);
        let pairs = Vec::from_iter(pair.map(|pair| out.table(&pair)));
        let schema = [None, out.list(&fields), out.list(&pairs)];
        // Version 5 of the format, with a schema as the message.
        let message = [number(4), number(1), out.table(&schema)];
        let root = out.table(&message);
        out.0.resize((out.0.len() + 4).next_multiple_of(8) - 4, 0);
        out.slots(&[root]);
        out.slots(&[number(u32::MAX), number(out.0.len() as u32)]);
        out.0.reverse();
        STANDARD.encode(out.0)
    }

    fn number(&self, at: usize, bytes: usize) -> Option<u32> {
        Some(self.bytes.get(at..at + bytes)?.iter().rfold(0, |n, &byte| n << 8 | u32::from(byte)))
    }

    fn follow(&self, at: usize) -> Option<usize> {
        Some(at + self.number(at, 4)? as usize).filter(|&target| target < self.bytes.len())
    }

    /// Where a table has this slot, unless it is left at its default.
    fn slot(&self, table: usize, slot: usize) -> Option<usize> {
        let places = table.checked_add_signed(-(self.number(table, 4)? as i32 as isize))?;
        (4 + 2 * slot < self.number(places, 2)? as usize).then_some(())?;
        Some(table + self.number(places + 4 + 2 * slot, 2).filter(|&at| at > 0)? as usize)
    }

    fn byte(&self, table: usize, slot: usize) -> Option<u32> {
        self.number(self.slot(table, slot)?, 1)
    }

    fn child(&self, table: usize, slot: usize) -> Option<usize> {
        self.follow(self.slot(table, slot)?)
    }
}

#[derive(Clone, Copy)]
enum Slot {
    Number(u32),
    /// To so many bytes before the buffer's end.
    Link(usize),
}

/// A FlatBuffer from its last byte to its first. Each method puts something in front, and links it.
struct Builder(Vec<u8>);

impl Builder {
    /// Four bytes for each.
    fn slots(&mut self, slots: &[Option<Slot>]) -> Option<Slot> {
        for slot in slots.iter().rev() {
            let word = match *slot {
                None => 0,
                Some(Slot::Number(number)) => number,
                Some(Slot::Link(target)) => (self.0.len() + 4 - target) as u32,
            };
            self.0.extend(word.to_be_bytes());
        }
        Some(Slot::Link(self.0.len()))
    }

    fn list(&mut self, items: &[Option<Slot>]) -> Option<Slot> {
        self.slots(items);
        self.slots(&[Some(Slot::Number(items.len() as u32))])
    }

    fn text(&mut self, text: &str) -> Option<Slot> {
        self.0.resize(self.0.len() + 4 - text.len() % 4, 0);
        self.0.extend(text.bytes().rev());
        self.slots(&[Some(Slot::Number(text.len() as u32))])
    }

    /// A table, and in front of it the two sizes and the place of each slot.
    fn table(&mut self, slots: &[Option<Slot>]) -> Option<Slot> {
        let mut places = vec![0, 4 + 4 * slots.len() as u16];
        places.extend((1..).zip(slots).map(|(at, slot)| if slot.is_some() { 4 * at } else { 0 }));
        places.resize(places.len().next_multiple_of(2), 0);
        places[0] = 2 * places.len() as u16;
        self.slots(slots);
        let table = self.slots(&[Some(Slot::Number(places[0].into()))]);
        self.0.extend(places.iter().rev().flat_map(|place| place.to_be_bytes()));
        table
    }
}
