//! `stream`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use ccf_search::evaluate::MAX_CATEGORIES;
use ccf_search::model::{Answer, FitOptions, Model, Reason, Stream, WarmUp};
use ccf_search::table::{ReadOptions, Row, RowStream, Scaler, counted, list, push_number, quote};
use ccf_search::{Error, Halt, Result, files};
use serde_json::json;

use super::fit::categories;
use super::predict::{AlarmFlags, COLUMNS, column_is_shown};
use super::{Context, interrupt, paths, print};

const EXAMPLES: &str = "\
Examples:
  tail -n +1 -f sensors.csv | ccf-search stream --model model.json
  tail -n +1 -f sensors.csv | ccf-search stream --model model.json --learn --out model.json
  tail -n +1 -f sensors.csv | ccf-search stream --learn --out model.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file that `fit --out` or `stream --out` wrote [default: with --learn, the first rows make one]
    #[arg(long, value_name = "FILE", required_unless_present = "learn")]
    model: Option<PathBuf>,
    /// Learn from each row after answering it, and from its class if it has one
    #[arg(long)]
    learn: bool,
    /// Let the alarm follow the stream, so that only glitches stay novel [default: it keeps the
    /// baseline of `fit`]
    #[arg(long, requires = "learn")]
    moving_baseline: bool,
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
    /// None until the first rows have made a model.
    stream: Option<Stream>,
    out: Option<PathBuf>,
    lock: Option<files::Lock>,
    is_saved: bool,
}

impl State {
    fn save(&mut self) -> Result<()> {
        if let (Some(stream), Some(out), false) = (&self.stream, &self.out, self.is_saved) {
            stream.model().write(out)?;
            self.is_saved = true;
        }
        Ok(())
    }

    /// Saves for the last time, and lets others write.
    fn close(&mut self) -> Result<()> {
        let saved = self.save();
        (self.out, self.lock) = (None, None);
        saved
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
        let claim = self.out.as_deref().map(files::Lock::take).transpose()?.flatten();
        let mut stream = None;
        if let Some(path) = &self.model {
            let mut model = Model::read(path)?;
            self.alarm.apply(&mut model)?;
            model.label = self.options.label.clone().or(model.label);
            stream = Some(self.start(model)?);
        }
        self.fit_options().params()?;
        let mut rows = self.open(stream.as_ref().map(Stream::model))?;

        let state = State { stream, out: self.out.clone(), lock: claim, is_saved: false };
        let state = Arc::new(Mutex::new(state));
        if self.out.is_some() {
            let (timed, interrupted, pause) = (state.clone(), state.clone(), self.save_every);
            interrupt::watch_hangups().map_err(Error::io("cannot watch for signals"))?;
            interrupt::before_exit(move || {
                lock(&interrupted).close().unwrap_or_else(note_failure);
            });
            // A stream outlasts a full disk, and tries again.
            let timer = move || {
                loop {
                    thread::sleep(pause);
                    lock(&timed).save().unwrap_or_else(note_failure);
                }
            };
            thread::Builder::new().spawn(timer).map_err(Error::io("cannot start a thread"))?;
        }
        let outcome = self.answer_all(&mut rows, &state, context.json, &context.halt);
        let mut state = lock(&state);
        state.close()?;
        let Counts { rows, bad, novel } = outcome?;
        let Some(stream) = &state.stream else {
            refuse!("the stream ended before two rows differed, so there is no model");
        };
        let (rows, categories) =
            (counted(rows, "row"), categories(stream.model().categories.len()));
        print::note(format_args!("{rows}: {novel} novel, {bad} bad. The model has {categories}."));
        Ok(())
    }

    fn fit_options(&self) -> FitOptions {
        FitOptions {
            max_categories: self.max_categories,
            false_alarms: self.alarm.false_alarms,
            moving_baseline: self.moving_baseline,
            ..FitOptions::default()
        }
    }

    fn start(&self, model: Model) -> Result<Stream> {
        let mut stream = Stream::new(model)?;
        stream.configure(&self.fit_options())?;
        Ok(stream)
    }

    fn open(&self, model: Option<&Model>) -> Result<RowStream> {
        let Some(Model { scaler, label, classes, .. }) = model else {
            return RowStream::open(io::stdin(), &Scaler::without_columns(), None, &self.options);
        };
        let rows = RowStream::open(io::stdin(), scaler, label.as_deref(), &self.options)?;
        let absent = list(rows.absent(scaler).into_iter().map(quote));
        if !absent.is_empty() {
            print::note(format_args!("The rows are without {absent}, which only the alarm reads."));
        }
        Ok(rows.with_classes(classes))
    }

    fn answer_all(
        &self,
        rows: &mut RowStream,
        state: &Mutex<State>,
        as_json: bool,
        halt: &Halt,
    ) -> Result<Counts> {
        // A stream that learns may get its first class or new category at any time.
        let frozen = |name| {
            lock(state).stream.as_ref().is_some_and(|own| column_is_shown(name, own.model()))
        };
        let shown = COLUMNS.map(|name| self.learn || frozen(name));
        let unwritable = |error| Error::io("cannot write the output")(error);
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        if !as_json {
            rows.write_header(&mut out, &Vec::from_iter(pick(COLUMNS, shown).chain(["error"])))?;
        }
        let (mut counts, mut cells) = (Counts::default(), <[String; COLUMNS.len()]>::default());
        let label = if self.model.is_none() { rows.find_label()? } else { None };
        let mut warm_up = self.model.is_none().then(WarmUp::default);
        loop {
            if rows.is_drained() || halt.is_cancelled() {
                out.flush().map_err(unwritable)?;
            }
            if halt.is_cancelled() {
                return Err(Error::Interrupted);
            }
            let Some(row) = rows.next_row()? else { return Ok(counts) };
            cells.iter_mut().for_each(String::clear);
            let class = warm_up.as_ref().and_then(|_| Some(row.as_ref().ok()?.class?.to_owned()));
            let answer =
                row.and_then(|row| self.answer(row, &mut lock(state), &mut cells, as_json));
            let error = answer.as_ref().err().map_or_else(String::new, print::worded);
            let is_good = answer.is_ok();
            counts.rows += 1;
            counts.bad += usize::from(!is_good);
            counts.novel += usize::from(answer.as_ref().is_ok_and(|(answer, _)| answer.novel));
            if as_json {
                let line =
                    answer.map_or_else(|_| json!({"error": error}), |a| to_json(a, &cells[2]));
                writeln!(out, "{line}").map_err(unwritable)?;
            } else {
                let own = pick(cells.each_ref().map(String::as_str), shown);
                rows.write_row(&mut out, own.chain([error.as_str()]))?;
            }
            if let Some(first) = warm_up.as_mut().filter(|_| is_good) {
                first.push(rows.cells(), class);
                let name = label.as_deref().unwrap_or_default();
                if let Some(fitted) = first.refit(name, None, &self.fit_options(), halt)? {
                    rows.bind(&fitted.model.scaler, label.as_deref())?;
                    lock(state).stream = Some(self.start(fitted.model)?);
                }
                warm_up.take_if(|first| first.is_over());
            }
        }
    }

    /// Fills `cells`, which are in the order of `COLUMNS`. Only JSON has all the reasons.
    fn answer(
        &self,
        row: Row,
        state: &mut State,
        cells: &mut [String; COLUMNS.len()],
        as_json: bool,
    ) -> Result<(Answer, Option<Vec<Reason>>)> {
        let [category, novel, class, novelty, confidence, is_new, because] = cells;
        let (mut answer, mut reasons) =
            (Answer { confidence: f64::NAN, ..Answer::default() }, None);
        if let Some(stream) = &mut state.stream {
            answer = stream.answer(row.values)?;
            reasons = (answer.novel && as_json).then(|| stream.reasons(row.values));
            if let Some(number) = answer.class {
                class.push_str(&stream.model().classes[number as usize]);
                push_number(confidence, answer.confidence);
            }
            because.extend(answer.because.map(|column| stream.model().alarm_column(column)));
            if self.learn {
                stream.learn_answered(row.class)?;
            }
            state.is_saved &= !(self.learn || stream.model().is_serial());
        }
        let flag = |is: bool| if is { "true" } else { "false" };
        novel.push_str(flag(answer.novel));
        is_new.push_str(flag(answer.is_new_category));
        category.push_str(answer.category.format_into(&mut core::fmt::NumBuffer::new()));
        push_number(novelty, answer.novelty);
        Ok((answer, reasons))
    }
}

fn note_failure(error: Error) {
    print::note(format_args!("error: {error}"));
}

fn pick<const N: usize>(cells: [&str; N], shown: [bool; N]) -> impl Iterator<Item = &str> {
    cells.into_iter().zip(shown).filter_map(|(cell, is_shown)| is_shown.then_some(cell))
}

fn to_json((answer, because): (Answer, Option<Vec<Reason>>), class: &str) -> serde_json::Value {
    json!({
        "category": answer.category,
        "novel": answer.novel,
        "predicted_class": answer.class.map(|_| class),
        "novelty": answer.novelty,
        "confidence": answer.confidence,
        "new_category": answer.is_new_category,
    "because": because,
    })
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("no panic holds it")
}
