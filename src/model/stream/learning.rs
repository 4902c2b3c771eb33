//! What a stream's rows teach its model.
//!
//! A network learns by ART's rule, and prototypes as decayed micro-clusters. The alarm keeps the
//! baseline of `fit`, unless it is told to move.

use super::{Answer, Stream, online};
use crate::alarm::Observation;
use crate::model::{Adjusted, Body, Model};
use crate::table::{Table, Value, match_names};
use crate::{Error, Halt, Result};

impl Stream {
    /// Answers the next row, and then learns from it and from its class.
    pub fn learn(&mut self, row: &[Value], class: Option<&str>) -> Result<Answer> {
        let answer = self.answer(row)?;
        self.learn_answered(class)?;
        Ok(answer)
    }

    /// The second half of that, for the row that was just answered.
    pub fn learn_answered(&mut self, class: Option<&str>) -> Result<()> {
        let class = class.filter(|_| !self.is_blank).map(|name| self.class_number(name));
        self.model.has_unrecorded_rows = true;
        self.absorb(class).map(drop)
    }

    /// Learns from a row without answering it, which is faster. It may be the one last answered.
    pub fn learn_only(&mut self, row: &[Value], class: Option<&str>) -> Result<()> {
        self.take(row)?;
        let before = self.is_pending.then(|| self.observation.previous.clone());
        self.advance(row);
        let Observation { cells, previous, .. } = &mut self.observation;
        if let Some(before) =
            before.filter(|_| cells.iter().zip(&*previous).all(|(a, b)| a.total_cmp(b).is_eq()))
        {
            *previous = before;
        }
        self.prepare();
        self.learn_answered(class)
    }

    /// Learns from each row in turn. Returns the categories that took them.
    pub fn learn_table(&mut self, table: &Table, halt: &Halt) -> Result<(Vec<u32>, Adjusted)> {
        let source = self.model.scaler.source(table)?;
        let (cells, classes) =
            (self.model.alarm.columns.cells_of(table), self.model.take_classes(table));
        self.model.trained_on = self.model.trained_on.clone().including(table);
        let (mut labels, mut adjusted) = (Vec::with_capacity(table.rows()), Adjusted::default());
        for row in 0..table.rows() {
            if halt.is_cancelled() {
                return Err(Error::Interrupted);
            }
            adjusted.unseen += source.gather(row, &mut self.features);
            adjusted.filled += self.model.body.normalise(&self.normaliser, &mut self.features);
            self.is_blank = source.is_blank(row);
            std::mem::swap(&mut self.observation.cells, &mut self.observation.previous);
            cells.read(row, &mut self.observation.cells);
            self.model.alarm.columns.set_last_row(&self.observation.cells);
            let clipped = self.prepare();
            adjusted.clipped += if self.online.is_some() { clipped } else { 0 };
            labels.push(self.absorb(classes.get(row).copied().flatten())?);
        }
        Ok((labels, adjusted))
    }

    fn class_number(&mut self, name: &str) -> u32 {
        if let Some(&number) = self.classes.get(name) {
            return number;
        }
        let classes = &mut self.model.classes;
        let number = match_names(&[name.into()], classes)[0].unwrap_or_else(|| {
            classes.push(name.into());
            classes.len() - 1
        });
        *self.classes.entry(name.into()).or_insert(number as u32)
    }

    /// Works out as much of an answer as learning needs. Counts the clipped cells.
    fn prepare(&mut self) -> usize {
        if self.is_moving() {
            self.model.alarm.observe(&mut self.observation);
        }
        self.locate()
    }

    /// Learns from the current row, and returns the category that took it.
    fn absorb(&mut self, class: Option<u32>) -> Result<u32> {
        self.is_pending = false;
        let (is_classifier, has_centres) =
            (self.model.is_classifier(), self.model.body.has_centres());
        let Model { body, categories, .. } = &mut self.model;
        let category = match (body, &mut self.online) {
            _ if self.is_blank => return Ok(self.choose()),
            (Body::Prototypes(own), _) => {
                own.learn(categories, &self.features, &mut self.located, class, is_classifier)
            }
            (Body::Network(own), Some(online)) if class.is_some() || !is_classifier => {
                let target = class.filter(|_| is_classifier).unwrap_or(0);
                let node = online.learn(&self.scaled, &self.located.point, target) as usize;
                let learned = online.network().category(node);
                if let Some(known) = own.nodes.get_mut(node) {
                    *known = learned;
                } else {
                    own.nodes.push(learned);
                    categories.open(None, true);
                }
                categories[node].class = categories[node].class.or(class);
                categories.count(categories[node].number, has_centres.then_some(&self.scaled));
                categories[node].number
            }
            _ => self.choose(),
        };
        if self.is_moving() {
            let class = class.or(self.model.categories.class(category));
            self.model.alarm.follow(&self.observation, category, class);
        }
        if self.model.categories.len() > self.max_categories {
            self.evict(category)?;
        }
        Ok(category)
    }

    fn evict(&mut self, spared: u32) -> Result<()> {
        let Model { body, categories, .. } = &mut self.model;
        let evicted = categories.least_useful(categories.len() - self.max_categories, spared);
        let is_kept = |number: u32| evicted.binary_search(&number).is_err();
        match body {
            Body::Network(own) => {
                let mut numbers = categories.iter().map(|category| category.number);
                own.nodes.retain(|_| numbers.next().is_some_and(is_kept));
            }
            Body::Prototypes(own) => {
                evicted.iter().for_each(|&number| _ = own.store.remove_category(number))
            }
        }
        categories.retain(&is_kept);
        self.online = online(&self.model)?;
        Ok(())
    }
}
