//! What a model answers with: one node of a network, or several prototypes.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::prototypes::are_moderate;
use crate::{Result, refuse};

/// In a stream, a category's centre, spread and worth are those of about this many of the latest rows.
const REMEMBERED_ROWS: u64 = 1000;

/// A group of rows that a model tells from the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Category {
    /// What answers call it. It is the category's position in the model, until a stream evicts one.
    pub number: u32,
    /// The training rows that it took.
    pub rows: u64,
    /// Its name, as a position in the model's `classes`.
    pub class: Option<u32>,
    /// A stream made it, after the model was fitted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_new: bool,
    /// The mean of its rows' scaled features. It is empty where a box describes the category.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub centre: Vec<f64>,
    /// Their variances.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variances: Vec<f64>,
    /// The last row of a stream that it took.
    #[serde(default)]
    last_seen: u64,
}

/// A model's categories, in the order of their numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Categories {
    #[serde(rename = "categories")]
    list: Vec<Category>,
    /// No number below this is given to a category again.
    #[serde(default)]
    next_category: u32,
    /// The rows that streams have taught the model.
    #[serde(default)]
    learned_rows: u64,
}

impl Deref for Categories {
    type Target = [Category];

    fn deref(&self) -> &[Category] {
        &self.list
    }
}

impl DerefMut for Categories {
    fn deref_mut(&mut self) -> &mut [Category] {
        &mut self.list
    }
}

impl Categories {
    pub(super) fn position(&self, number: u32) -> Option<usize> {
        match self.list.get(number as usize) {
            Some(category) if category.number == number => Some(number as usize),
            _ => self.list.binary_search_by_key(&number, |category| category.number).ok(),
        }
    }

    /// The class that names a category, if it is listed and has one.
    pub(super) fn class(&self, number: u32) -> Option<u32> {
        self.list[self.position(number)?].class
    }

    pub(super) fn listed(&mut self, number: u32) -> &mut Category {
        let position = self.position(number).expect("only listed categories are referred to");
        &mut self.list[position]
    }

    /// Adds one, and returns its number.
    pub(super) fn open(&mut self, class: Option<u32>, is_new: bool) -> u32 {
        let number = self.next_number();
        self.list.push(Category { number, class, is_new, ..Category::default() });
        number
    }

    fn next_number(&self) -> u32 {
        self.next_category.max(self.list.last().map_or(0, |last| last.number + 1))
    }

    pub(super) fn retain(&mut self, is_kept: &dyn Fn(u32) -> bool) {
        self.next_category = self.next_number();
        self.list.retain(|category| is_kept(category.number));
    }

    /// The one with the most rows among those with this name.
    pub(super) fn of_class(&self, class: u32) -> Option<u32> {
        let named = self.iter().filter(|category| category.class == Some(class));
        named.max_by_key(|category| category.rows).map(|category| category.number)
    }

    /// Counts a row of a stream. Its `features`, if they are given, move the centre.
    pub(super) fn count(&mut self, number: u32, features: Option<&[f64]>) {
        self.learned_rows = self.learned_rows.saturating_add(1);
        let (now, own) = (self.learned_rows, self.listed(number));
        (own.rows, own.last_seen) = (own.rows.saturating_add(1), now);
        let Some(row) = features else { return };
        if own.centre.is_empty() {
            (own.centre, own.variances) = (row.to_vec(), vec![0.0; row.len()]);
        }
        let rate = 1.0 / own.rows.min(REMEMBERED_ROWS) as f64;
        for ((mean, variance), x) in own.centre.iter_mut().zip(&mut own.variances).zip(row) {
            let offset = x - *mean;
            *mean += rate * offset;
            *variance = (1.0 - rate) * (*variance + rate * offset * offset);
        }
    }

    /// So many of the least useful but `spared`, sorted. New ones go first, and the largest of a
    /// class last.
    pub(super) fn least_useful(&self, count: usize, spared: u32) -> Vec<u32> {
        let mut largest = FxHashMap::default();
        for own in self.iter().filter(|own| own.class.is_some()) {
            let known = largest.entry(own.class).or_insert((0, 0));
            *known = (own.rows, own.number).max(*known);
        }
        let worth = |own: &Category| {
            let idle = self.learned_rows.saturating_sub(own.last_seen);
            let rate = own.rows as f64 / idle.saturating_add(REMEMBERED_ROWS) as f64;
            (largest.get(&own.class) == Some(&(own.rows, own.number)), !own.is_new, rate.to_bits())
        };
        let others = self.iter().filter(|own| own.number != spared);
        let mut others = Vec::from_iter(others.map(|own| (worth(own), own.number)));
        others.select_nth_unstable(count - 1);
        let mut numbers = Vec::from_iter(others[..count].iter().map(|own| own.1));
        numbers.sort_unstable();
        numbers
    }

    /// Refuses stored ones that do not suit so many features and classes.
    pub(super) fn check(&self, features: usize, classes: usize) -> Result<()> {
        if self.is_empty() || !self.is_sorted_by(|a, b| a.number < b.number) {
            refuse!("it needs at least one category, in the order of their numbers");
        }
        for Category { number, class, centre, variances, .. } in self.iter() {
            let is_sound = class.is_none_or(|class| (class as usize) < classes)
                && [0, features].contains(&centre.len())
                && variances.len() == centre.len()
                && are_moderate(centre.iter().chain(variances))
                && self.next_category.max(*number) < u32::MAX / 2;
            if !is_sound {
                refuse!("category {number} does not fit its features and classes");
            }
        }
        Ok(())
    }
}
