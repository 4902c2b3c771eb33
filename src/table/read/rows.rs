//! An open table in any format. It yields typed columns, or its rows as they were typed.

use std::io::Seek;
use std::path::Path;

use super::arff::Arff;
use super::cells::Cells;
use super::delimited::{self, Tokeniser};
use super::layout::Layout;
use super::lines::Lines;
use super::options::{Delimiter, ReadOptions};
use super::parquet::{self, Parquet};
use super::reading::Reading;
use super::record::{Record, Visit, sample};
use super::source::{Source, guarded, unreadable};
use super::workbook::{self, Workbook};
use crate::table::{MAX_CELLS, MAX_FEATURES, is_builtin};
use crate::{Result, refuse};

/// The rows of a table that was read, which can be written out again with answers.
pub struct Rows {
    pub(crate) layout: Layout,
    pub(crate) format: Format,
    pub(crate) options: ReadOptions,
    /// How many there were in the first full pass.
    pub(crate) count: Option<usize>,
    /// The comments among them.
    pub(crate) comments: usize,
}

pub enum Format {
    Delimited(Source, Delimiter),
    Arff(Source, Arff),
    Workbook(Box<Workbook>),
    Parquet(Parquet),
}

/// Some rows of the columns that were asked for.
struct Part {
    columns: Vec<Cells>,
    rows: usize,
    comments: usize,
}

fn lines<'a>(source: &'a mut Source, options: &ReadOptions) -> Result<Lines<'a>> {
    source.rewind().map_err(unreadable)?;
    Lines::new(source, options.encoding.as_deref())
}

fn tokeniser(delimiter: Delimiter, options: &ReadOptions) -> Tokeniser {
    Tokeniser::new(delimiter, options.skip_lines.unwrap_or(0))
}

impl Format {
    /// The content decides the format. `expected` are column names that the caller hopes to find.
    fn open(
        name: &str,
        options: &ReadOptions,
        expected: &[&str],
        reading: &mut Reading,
    ) -> Result<(Self, Layout)> {
        let of_parts = |parts| Parquet::open(parts).map(|(p, layout)| (Self::Parquet(p), layout));
        if Path::new(name).is_dir() && !is_builtin(name) {
            let parts = parquet::parts_in(Path::new(name))?;
            return of_parts(parts.into_iter().map(parquet::Part::Path).collect());
        }
        let mut source = Source::open(name)?;
        let mut format = if source.starts_with(workbook::SIGNATURE)? {
            let (file, sheet) = (source.into_file()?, options.sheet.as_deref());
            Self::Workbook(Box::new(guarded("xlsx", || Workbook::open(file, sheet, reading))?))
        } else if options.sheet.is_some() {
            refuse!([sheet] " is for xlsx workbooks, and this is not one");
        } else if source.starts_with(parquet::SIGNATURE)? {
            return of_parts(vec![match source {
                Source::File(_) => parquet::Part::Path(name.into()),
                pipe => parquet::Part::Copy(pipe.into_file()?),
            }]);
        } else if let Some(arff) = lines(&mut source, options).and_then(Arff::open)? {
            Self::Arff(source, arff)
        } else {
            // A fault says nothing against a delimiter, and is reported by the next pass.
            let head = |delimiter| {
                let mut scan = |visit: Visit| {
                    tokeniser(delimiter, options).scan(lines(&mut source, options)?, visit)
                };
                sample(|visit| scan(visit).or(Ok(()))).unwrap_or_default()
            };
            let delimiter = options.delimiter.unwrap_or_else(|| delimited::choose(head));
            Self::Delimited(source, delimiter)
        };
        let head = sample(|visit| format.scan(options, visit))?;
        let layout = match &format {
            _ if head.is_empty() => refuse!("the table is empty: it has no rows"),
            Self::Arff(_, arff) => Layout::declared(
                arff.attributes.iter().map(|a| (a.name.clone(), a.kind)).collect(),
                head,
            ),
            Self::Delimited(_, delimiter) => {
                Layout::find(head, Some(*delimiter), expected, options)?
            }
            _ => Layout::find(head, None, expected, options)?,
        };
        Ok((format, layout))
    }

    fn scan(&mut self, options: &ReadOptions, visit: Visit) -> Result<()> {
        match self {
            Self::Delimited(source, delimiter) => {
                tokeniser(*delimiter, options).scan(lines(source, options)?, visit)
            }
            Self::Arff(source, arff) => arff.scan(lines(source, options)?, visit),
            Self::Workbook(workbook) => workbook.scan(options.skip_lines.unwrap_or(0), visit),
            Self::Parquet(parquet) => parquet.scan(visit),
        }
    }
}

impl Rows {
    pub(crate) fn open(
        name: &str,
        options: &ReadOptions,
        expected: &[&str],
        reading: &mut Reading,
    ) -> Result<Self> {
        let (format, layout) = Format::open(name, options, expected, reading)?;
        let mut options = options.clone();
        // Only where nothing is declared can a row be there just to make space.
        options.keep_empty_rows |= matches!(format, Format::Parquet(_) | Format::Arff(..));
        Ok(Self { layout, format, options, count: None, comments: 0 })
    }

    /// Reads the columns at these positions, each as text or as numbers.
    pub(crate) fn columns(&mut self, plan: &[(usize, bool)]) -> Result<Vec<Cells>> {
        let (layout, options) = (&self.layout, &self.options);
        let positions: Vec<usize> = plan.iter().map(|&(at, _)| at).collect();
        // A label, folds, groups and an identifier may be among them, and are not features.
        let features = plan.len() - plan.iter().filter(|(_, is_text)| *is_text).take(3).count();
        if features > MAX_FEATURES + 2 {
            refuse!(
                "there are {} columns, and the limit is 65,536 features; use fewer",
                plan.len()
            );
        }
        let check = |rows: usize| match rows.saturating_mul(features.max(1)) {
            ..=MAX_CELLS => Ok(()),
            _ => refuse!(
                "the table is past the limit of 200 million cells; use fewer rows or columns"
            ),
        };
        let with_capacity = |rows: usize| {
            let column = |&(at, is_text): &(usize, bool)| {
                Cells::new(is_text, layout.columns[at].notation, rows)
            };
            Part { columns: plan.iter().map(column).collect(), rows: 0, comments: 0 }
        };
        let add = |part: &mut Part, record: &Record| {
            if layout.is_comment(record) {
                part.comments += 1;
            } else if layout.is_row(record, options.keep_empty_rows)? {
                part.rows += 1;
                for (cells, &position) in part.columns.iter_mut().zip(&positions) {
                    cells.take(record, position);
                }
            }
            check(part.rows)
        };
        let mut all = with_capacity(0);
        match &mut self.format {
            Format::Parquet(parquet) => {
                check(parquet.rows)?;
                all = Part { rows: parquet.rows, ..with_capacity(parquet.rows) };
                parquet.fill(&positions, &mut all.columns)?;
            }
            Format::Delimited(source, delimiter) => {
                let merge = |part: Part| {
                    (all.rows, all.comments) = (all.rows + part.rows, all.comments + part.comments);
                    all.columns.iter_mut().zip(part.columns).for_each(|(a, b)| a.append(b));
                    check(all.rows)
                };
                tokeniser(*delimiter, options).fold(
                    lines(source, options)?,
                    plan.len(),
                    with_capacity,
                    add,
                    merge,
                )?;
            }
            format => format.scan(options, &mut |record| add(&mut all, record).and(Ok(true)))?,
        }
        if all.rows == 0 {
            refuse!("there is a header and no rows; if that line is a row, give "[no_header]);
        }
        self.comments = all.comments;
        check_unchanged(*self.count.get_or_insert(all.rows) == all.rows).and(Ok(all.columns))
    }

    /// Gives each row with its index, after [`Self::columns`] has counted them.
    pub(crate) fn scan(
        &mut self,
        mut visit: impl FnMut(usize, &Record) -> Result<()>,
    ) -> Result<()> {
        let (Self { layout, format, options, count, .. }, mut row) = (self, 0);
        format.scan(options, &mut |record| {
            if !layout.is_comment(record) && layout.is_row(record, options.keep_empty_rows)? {
                check_unchanged(Some(row) < *count).and_then(|()| visit(row, record))?;
                row += 1;
            }
            Ok(true)
        })?;
        check_unchanged(Some(row) == *count)
    }
}

fn check_unchanged(is_unchanged: bool) -> Result<()> {
    if is_unchanged {
        Ok(())
    } else {
        refuse!("the table changed while it was being read; try again")
    }
}
