//! What a fitness and a score are measured in.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::WORST;
use crate::art::Task;
use crate::stats::{accuracy, ami, ari, balanced_accuracy};
use crate::{Error, Result, refuse};

/// Takes the rows' classes, and then their categories or predicted classes. Higher is better.
pub type ScoreFn = dyn Fn(&[u32], &[u32]) -> f64 + Send + Sync;

/// How a network's answers are graded against the classes.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub enum Scoring {
    /// The adjusted Rand index.
    Ari,
    /// The adjusted mutual information, which weighs small classes more.
    Ami,
    /// The share of rows with the right class.
    Accuracy,
    /// The mean of that share over the classes.
    BalancedAccuracy,
    /// The caller's own, and its name. A stored run keeps only the name.
    Custom(String, Option<Arc<ScoreFn>>),
}

impl Scoring {
    /// The default for a task.
    pub fn of(task: Task) -> &'static Self {
        match task {
            Task::Cluster => &Self::Ari,
            Task::Classify => &Self::Accuracy,
        }
    }

    /// The grade of `answers`. One that is not finite counts as [the worst](Self::worst).
    pub fn score(&self, classes: &[u32], answers: &[u32]) -> f64 {
        match self {
            Self::Ari => ari(answers, classes),
            Self::Ami => ami(answers, classes),
            Self::Accuracy => accuracy(answers, classes),
            Self::BalancedAccuracy => balanced_accuracy(classes, answers),
            Self::Custom(_, function) => (function.as_ref().map(|own| own(classes, answers)))
                .filter(|score| score.is_finite())
                .unwrap_or(self.worst()),
        }
    }

    /// The fitness of a candidate that was given up. The caller's own scores can be far below -1.
    pub fn worst(&self) -> f64 {
        if matches!(self, Self::Custom(..)) { f32::MIN.into() } else { WORST }
    }

    /// Its name in a sentence.
    pub fn title(&self) -> &str {
        match self {
            Self::Ari => "ARI",
            Self::Ami => "AMI",
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced accuracy",
            Self::Custom(name, _) => name,
        }
    }

    pub(crate) fn check(&self, task: Task) -> Result<()> {
        match (self, task) {
            (Self::Ari | Self::Ami, Task::Classify) => {
                refuse!([fitness = self] " grades a clusterer; a classifier takes accuracy or balanced-accuracy")
            }
            (Self::Accuracy | Self::BalancedAccuracy, Task::Cluster) => {
                refuse!([fitness = self] " needs " [task = "classify"] "; a clusterer takes ari or ami")
            }
            _ => Ok(()),
        }
    }
}

const CUSTOM: &str = "custom:";

impl FromStr for Scoring {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut built_in =
            [Self::Ari, Self::Ami, Self::Accuracy, Self::BalancedAccuracy].into_iter();
        built_in.find(|known| known.to_string() == name).ok_or_else(|| {
            Error::input("the fitness must be ari, ami, accuracy or balanced-accuracy")
        })
    }
}

impl fmt::Display for Scoring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Custom(name, _) => write!(f, "{CUSTOM}{name}"),
            _ => f.write_str(&self.title().to_lowercase().replace(' ', "-")),
        }
    }
}

impl fmt::Debug for Scoring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for Scoring {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl From<Scoring> for String {
    fn from(scoring: Scoring) -> Self {
        scoring.to_string()
    }
}

impl From<String> for Scoring {
    fn from(name: String) -> Self {
        name.parse().unwrap_or_else(|_| Self::Custom(name.trim_prefix(CUSTOM).into(), None))
    }
}
