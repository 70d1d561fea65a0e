//! The mixture of the demo.

use anyhow::Result;
use crm_infer::mixture::GaussianMixture;

use super::input::Numbers;
use crate::output::{TextTable, number};
use crate::table::{Contents, Request, Table, TableFlags};

const PENGUINS: &[u8] = include_bytes!("../../../data/penguins.csv");
const MEASUREMENTS: [&str; 4] = [
    "bill_length_mm",
    "bill_depth_mm",
    "flipper_length_mm",
    "body_mass_g",
];
const SPECIES: [&str; 3] = ["Adelie", "Gentoo", "Chinstrap"];

/// Clusters the Palmer penguins by their measurements, and sets the clusters against the species.
#[expect(dead_code, reason = "for the demo")]
pub fn penguins_report() -> Result<String> {
    let open = || {
        Table::from_reader(
            "penguins",
            PENGUINS,
            &TableFlags::default(),
            Request::new(Contents::Numbers),
        )
    };
    let numbers = Numbers::read(open()?, &MEASUREMENTS.map(String::from))?;
    let fit = GaussianMixture::default().fit(&numbers.values)?;

    let (mut table, mut counts) = (open()?, vec![[0u64; 3]; fit.clusters().len()]);
    for prediction in fit.predict(&numbers.values)? {
        table.advance()?;
        let name = table.text(0)?;
        if let (Some(prediction), Some(species)) =
            (prediction, SPECIES.iter().position(|&known| known == name))
        {
            counts[prediction.label][species] += 1;
        }
    }
    let mut rows = TextTable::new(
        ["cluster", "bill mm", "flipper mm", "mass g"]
            .into_iter()
            .chain(SPECIES),
    );
    for (label, (cluster, counts)) in fit.clusters().iter().zip(&counts).enumerate() {
        let means = [0, 2, 3].map(|j| number(cluster.mean[j]));
        rows.row(
            [label.to_string()]
                .into_iter()
                .chain(means)
                .chain(counts.map(|count| count.to_string())),
        );
    }
    let agreeing: u64 = counts.iter().filter_map(|counts| counts.iter().max()).sum();
    Ok(format!(
        "Four measurements of {} Palmer penguins, clustered without their species:\n\n{rows}\n\
         {} clusters, and {agreeing} birds are with their own species. The planner chose {} sticks,\n\
         for a truncation error of {}.\n",
        fit.rows(),
        counts.len(),
        fit.level(),
        number(fit.truncation_error()),
    ))
}
