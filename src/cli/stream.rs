//! `stream`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use ccf_search::evaluate::MAX_CATEGORIES;
use ccf_search::model::{Answer, FitOptions, Model, Stream};
use ccf_search::table::{ReadOptions, Row, RowStream, counted, push_number};
use ccf_search::{Error, Halt, Result};
use serde_json::json;

use super::fit::categories;
use super::predict::{AlarmFlags, COLUMNS, column_is_shown};
use super::{Context, interrupt, paths, print};

const EXAMPLES: &str = "\
Examples:
  tail -n +1 -f sensors.csv | ccf-search stream --model model.json
  tail -n +1 -f sensors.csv | ccf-search stream --model model.json --learn --out model.json";

/// Answer CSV rows from standard input as they come, and learn from them if asked
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file that `fit --out` or `stream --out` wrote
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Learn from each row after answering it, and from its class if it has one
    #[arg(long)]
    learn: bool,
    /// Where to save the model: at intervals, at the end and on Ctrl-C
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The time between saves
    #[arg(long, value_name = "TIME", default_value = "5s", requires = "out")]
    #[arg(value_parser = ccf_search::run::parse_time_limit)]
    save_every: Duration,
    /// Past this many categories, evict the least useful
    #[arg(long, value_name = "N", default_value_t = MAX_CATEGORIES)]
    max_categories: usize,
    #[command(flatten)]
    alarm: AlarmFlags,
    #[command(flatten, next_help_heading = "Table")]
    options: ReadOptions,
}

/// What the rows, the timer and Ctrl-C share.
struct State {
    stream: Stream,
    out: Option<PathBuf>,
    is_saved: bool,
}

impl State {
    fn save(&mut self) -> Result<()> {
        if let (Some(out), false) = (&self.out, self.is_saved) {
            self.stream.model().write(out)?;
            self.is_saved = true;
        }
        Ok(())
    }

    /// A stream outlasts a full disk, and tries again.
    fn try_to_save(&mut self) {
        self.save().unwrap_or_else(|error| print::note(format_args!("error: {error}")));
    }
}

#[derive(Default)]
struct Counts {
    rows: usize,
    bad: usize,
    novel: usize,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        if let Some(out) = &self.out {
            paths::check_output(out, paths::Kind::Json, ["/dev/stdin".as_ref()])?;
        }
        let mut model = Model::read(&self.model)?;
        self.alarm.apply(&mut model)?;
        model.label = self.options.label.clone().or(model.label);
        let mut stream = Stream::new(model)?;
        stream
            .configure(&FitOptions { max_categories: self.max_categories, ..Default::default() })?;
        let model = stream.model();
        let rows =
            RowStream::open(io::stdin(), &model.scaler, model.label.as_deref(), &self.options)?;
        let mut rows = rows.with_classes(&model.classes);

        let state = Arc::new(Mutex::new(State { stream, out: self.out.clone(), is_saved: false }));
        if self.out.is_some() {
            let (timed, interrupted, pause) = (state.clone(), state.clone(), self.save_every);
            interrupt::before_exit(move || lock(&interrupted).try_to_save());
            let timer = move || {
                loop {
                    thread::sleep(pause);
                    lock(&timed).try_to_save();
                }
            };
            thread::Builder::new().spawn(timer).map_err(Error::io("cannot start a thread"))?;
        }
        let outcome = self.answer_all(&mut rows, &state, context.json, &context.halt);
        let mut state = lock(&state);
        state.save()?;
        let Counts { rows, bad, novel } = outcome?;
        let (rows, categories) =
            (counted(rows, "row"), categories(state.stream.model().categories.len()));
        print::note(format_args!("{rows}: {novel} novel, {bad} bad. The model has {categories}."));
        Ok(())
    }

    fn answer_all(
        &self,
        rows: &mut RowStream,
        state: &Mutex<State>,
        as_json: bool,
        halt: &Halt,
    ) -> Result<Counts> {
        // A stream that learns may get its first class or new category at any time.
        let shown =
            COLUMNS.map(|name| self.learn || column_is_shown(name, lock(state).stream.model()));
        let unwritable = |error| Error::io("cannot write the output")(error);
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        if !as_json {
            rows.write_header(&mut out, &Vec::from_iter(pick(COLUMNS, shown).chain(["error"])))?;
        }
        let (mut counts, mut cells) = (Counts::default(), <[String; COLUMNS.len()]>::default());
        loop {
            if rows.is_drained() || halt.is_cancelled() {
                out.flush().map_err(unwritable)?;
            }
            if halt.is_cancelled() {
                return Err(Error::Interrupted);
            }
            let Some(row) = rows.next_row()? else { return Ok(counts) };
            cells.iter_mut().for_each(String::clear);
            let answer = row.and_then(|row| self.answer(row, &mut lock(state), &mut cells));
            let error = answer.as_ref().err().map_or_else(String::new, print::worded);
            counts.rows += 1;
            counts.bad += usize::from(answer.is_err());
            counts.novel += usize::from(answer.as_ref().is_ok_and(|answer| answer.novel));
            if as_json {
                let line =
                    answer.map_or_else(|_| json!({"error": error}), |a| to_json(a, &cells[2]));
                writeln!(out, "{line}").map_err(unwritable)?;
            } else {
                let own = pick(cells.each_ref().map(String::as_str), shown);
                rows.write_row(&mut out, own.chain([error.as_str()]))?;
            }
        }
    }

    /// Fills `cells`, which are in the order of `COLUMNS`.
    fn answer(
        &self,
        row: Row,
        state: &mut State,
        cells: &mut [String; COLUMNS.len()],
    ) -> Result<Answer> {
        let answer = match self.learn {
            true => state.stream.learn(row.values, row.class)?,
            false => state.stream.answer(row.values)?,
        };
        state.is_saved &= !self.learn;
        let [category, novel, class, novelty, confidence, is_new] = cells;
        let flag = |is: bool| if is { "true" } else { "false" };
        novel.push_str(flag(answer.novel));
        is_new.push_str(flag(answer.is_new_category));
        category.push_str(answer.category.format_into(&mut core::fmt::NumBuffer::new()));
        push_number(novelty, answer.novelty);
        if let Some(number) = answer.class {
            class.push_str(&state.stream.model().classes[number as usize]);
            push_number(confidence, answer.confidence);
        }
        Ok(answer)
    }
}

fn pick<const N: usize>(cells: [&str; N], shown: [bool; N]) -> impl Iterator<Item = &str> {
    cells.into_iter().zip(shown).filter_map(|(cell, is_shown)| is_shown.then_some(cell))
}

fn to_json(answer: Answer, class: &str) -> serde_json::Value {
    json!({
        "category": answer.category,
        "novel": answer.novel,
        "predicted_class": answer.class.map(|_| class),
        "novelty": answer.novelty,
        "confidence": answer.confidence,
        "new_category": answer.is_new_category,
    })
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("no panic holds it")
}
