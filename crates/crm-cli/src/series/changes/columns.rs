//! What a change says of each column.

use serde::{Serialize, Serializer};

use crate::output::number_showing;
use crate::series::input::Input;

/// A number for each column: in JSON a plain number for one column, and a list for several.
#[derive(Debug)]
pub struct PerColumn(pub Vec<f64>);

impl Serialize for PerColumn {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0[..] {
            [only] => only.serialize(serializer),
            _ => self.0.serialize(serializer),
        }
    }
}

impl PerColumn {
    /// The numbers of `columns`, each with the digits to show a difference of `detail(column)`.
    pub fn text(
        &self,
        columns: impl Iterator<Item = usize>,
        detail: impl Fn(usize) -> f64,
    ) -> String {
        let texts: Vec<_> = columns
            .map(|i| number_showing(self.0[i], detail(i)))
            .collect();
        texts.join(", ")
    }
}

/// How the levels moved.
#[derive(Debug, Serialize)]
pub struct Move {
    pub before: PerColumn,
    pub after: PerColumn,
    pub percent: PerColumn,
    /// The names of the columns that changed, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved: Option<Vec<String>>,
    /// Their positions.
    #[serde(skip)]
    pub columns: Vec<usize>,
}

impl Move {
    pub fn new(
        input: &Input,
        moved: &[usize],
        [before, after]: [&[f64]; 2],
        percent: &[Option<f64>],
    ) -> Self {
        let names = || moved.iter().map(|&nth| input.value_name(nth)).collect();
        Self {
            before: PerColumn(before.to_vec()),
            after: PerColumn(after.to_vec()),
            percent: PerColumn(
                percent
                    .iter()
                    .map(|share| share.unwrap_or(f64::NAN))
                    .collect(),
            ),
            moved: (before.len() > 1).then(names),
            columns: moved.to_vec(),
        }
    }
}
