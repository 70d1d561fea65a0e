//! The Palmer penguins: cluster their measurements, and set the clusters against the species.

use std::fmt;

use anyhow::Result;
use crm_infer::mixture::GaussianMixture;
use serde::Serialize;

use crate::output::{TextTable, number};
use crate::table::{Contents, Request, Source, TableFlags};
use crate::tables::Numbers;

const PENGUINS: &[u8] = include_bytes!("../../data/penguins.csv");
const MEASUREMENTS: [&str; 4] = [
    "bill_length_mm",
    "bill_depth_mm",
    "flipper_length_mm",
    "body_mass_g",
];
const SPECIES: [&str; 3] = ["Adelie", "Gentoo", "Chinstrap"];

#[derive(Serialize)]
pub struct Report {
    clusters: Vec<Cluster>,
    level: u64,
    truncation_error: f64,
}

#[derive(Serialize)]
struct Cluster {
    mean: [f64; 4],
    /// How many birds of each species it has.
    species: [u64; 3],
}

impl Report {
    pub fn new() -> Result<Self> {
        let open = || {
            Source::built_in("penguins", PENGUINS)
                .table(&TableFlags::default(), Request::new(Contents::Numbers))
        };
        let numbers = Numbers::read(open()?, &MEASUREMENTS.map(String::from))?;
        let fit = GaussianMixture::default().fit(&numbers.values)?;
        let means = fit
            .clusters()
            .iter()
            .map(|cluster| std::array::from_fn(|j| cluster.mean[j]));
        let mut clusters: Vec<_> = means
            .map(|mean| Cluster {
                mean,
                species: [0; 3],
            })
            .collect();

        let mut table = open()?;
        for prediction in fit.predict(&numbers.values)? {
            table.advance()?;
            let name = table.text(0)?;
            if let Some((prediction, species)) =
                prediction.zip(SPECIES.iter().position(|&known| known == name))
            {
                clusters[prediction.label].species[species] += 1;
            }
        }
        Ok(Self {
            clusters,
            level: fit.level(),
            truncation_error: fit.truncation_error(),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = TextTable::new(
            ["bill mm", "flipper mm", "mass g"]
                .into_iter()
                .chain(SPECIES),
        );
        for Cluster { mean, species } in &self.clusters {
            table.row(
                [0, 2, 3]
                    .map(|j| number(mean[j]))
                    .into_iter()
                    .chain(species.map(|count| count.to_string())),
            );
        }
        writeln!(
            f,
            "Four measurements of the Palmer penguins (Gorman, Williams and Fraser, 2014; CC0),"
        )?;
        writeln!(
            f,
            "clustered by a Dirichlet process that is told neither their species nor how many there are:\n\n{table}"
        )?;
        writeln!(
            f,
            "The planner chose {} sticks, for a truncation error of {}.",
            self.level,
            number(self.truncation_error)
        )
    }
}
