//! The model file: reading, checking and writing it.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde_json::{Map, Value};

use super::{Body, Model, check_false_alarms, migrate};
use crate::function::{check_stored, is_winner};
use crate::{Error, Result, files, message, refuse};

const TRAIN_IT: &str = "give it to `ccf-search fit --dataset TABLE --out model.json` as ";

impl Model {
    /// Reads a model file of any format so far.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        if path.is_dir() {
            refuse!("{name} is a folder, not a model; if it is a run, {TRAIN_IT}"[ccf]);
        }
        Self::from_json(&files::read_text(path, "model")?)
            .map_err(|cause| Error::input(message!("{name}: "(cause))))
    }

    /// Replaces `path` whole, or leaves it as it was.
    pub fn write(&self, path: &Path) -> Result<()> {
        files::write_whole(path, |out| writeln!(out, "{}", self.to_json()))
    }

    /// Refuses a damaged model.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let parsed = files::parse_json::<Map<String, Value>>(json, "model");
        // One that was written by hand has no format, so it does not parse.
        let is_a_winner = match &parsed {
            Ok(fields) => is_winner(fields),
            Err(_) => serde_json::from_slice(json).is_ok_and(|fields| is_winner(&fields)),
        };
        if is_a_winner {
            refuse!("this is a winner, not a model; {TRAIN_IT}"[ccf]);
        }
        let mut fields = parsed?;
        let damaged = |e| Error::input(format!("not a ccf-search model, or a damaged one: {e}"));
        let format = fields.get("format_version").and_then(Value::as_u64).filter(|&own| own < 3);
        format.map_or(Ok(()), |format| migrate::rewrite(&mut fields, format)).map_err(damaged)?;
        let mut model: Self = serde_json::from_value(fields.into()).map_err(damaged)?;
        let checked = model.check_body().and_then(|()| {
            format.inspect(|&format| migrate::complete(&mut model, format));
            check_false_alarms(model.false_alarms)?;
            if !model.alarm.fits(model.classes.len()) {
                refuse!("its alarm does not fit its features and classes");
            }
            Ok(())
        });
        match checked {
            Ok(()) => Ok(model),
            Err(cause) => refuse!("the model is damaged ({cause}); fit it again"),
        }
    }

    /// The contents of the model's file.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a model has only text keys")
    }

    fn check_body(&self) -> Result<()> {
        check_stored(&self.params)?;
        self.scaler.check()?;
        let (features, classes) = (self.scaler.width(), self.classes.len());
        if FxHashSet::from_iter(&self.classes).len() < classes {
            refuse!("a class is listed twice");
        }
        self.categories.check(features, classes)?;
        let fits = match &self.body {
            Body::Network(own) => {
                own.restore(&self.expression, &self.params, features)?;
                let mut pairs = own.nodes.iter().zip(self.categories.iter());
                own.nodes.len() == self.categories.len()
                    && (!self.is_classifier()
                        || pairs.all(|(node, own)| own.class == Some(node.class)))
            }
            Body::Prototypes(own) => {
                own.metric
                    .dimensions(features)
                    .is_some_and(|length| own.store.fits(length, classes))
                    && own.store.iter().all(|(_, number, _)| self.category(number).is_some())
                    && [0, features].contains(&own.limits.len())
            }
        };
        fits.ok_or(Error::input("its prototypes do not fit its features and categories"))
    }
}
