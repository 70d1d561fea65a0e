//! Reads a random quarter of a book's paragraphs, and forecasts the new words in the rest.
//!
//! Run it with `cargo run --release -p crm-infer --example vocabulary -- BOOK.txt`.

use std::collections::{HashMap, HashSet};
use std::error::Error;

use crm_infer::crm_core::Count;
use crm_infer::discovery::{Discovery, Model, Tally};
use rand::{SeedableRng, rngs::StdRng, seq::SliceRandom};

const SPLITS: u64 = 20;

/// Each paragraph's words, as numbers. A word is a run of letters, in lower case.
fn paragraphs(text: &str) -> Vec<Vec<u64>> {
    let (text, mut numbers) = (text.to_lowercase(), HashMap::new());
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let paragraphs = lines.split(|line| line.is_empty()).map(|lines| {
        let words = lines
            .iter()
            .flat_map(|line| line.split(|c: char| !c.is_alphabetic()));
        let number = |word| {
            let next = numbers.len() as u64;
            *numbers.entry(word).or_insert(next)
        };
        words
            .filter(|word| !word.is_empty())
            .map(number)
            .collect::<Vec<_>>()
    });
    paragraphs.filter(|words| !words.is_empty()).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args()
        .nth(1)
        .ok_or("give the path of a text file")?;
    let mut paragraphs = paragraphs(&std::fs::read_to_string(path)?);
    let words = paragraphs.iter().flatten().collect::<HashSet<_>>().len() as u64;
    let seen = paragraphs.len() / 4;
    let ahead = (paragraphs.len() - seen) as u64;
    println!("{} paragraphs, {words} distinct words", paragraphs.len());

    let (mut errors, mut covered) = ([0.0; 3], 0);
    for seed in 0..SPLITS {
        paragraphs.shuffle(&mut StdRng::seed_from_u64(seed));
        let counts = (0..)
            .zip(&paragraphs[..seen])
            .flat_map(|(observation, words)| {
                words.iter().map(move |&feature| Count {
                    observation,
                    feature,
                    count: 1,
                })
            });
        let tally = Tally::from_counts(seen as u64, counts)?;
        let truth = (words - tally.features()) as f64;
        let model = tally.suitable_model();
        let forecast = Discovery::fit(&tally, model)?.forecast(ahead, 0.9)?;
        let by_gamma = Discovery::fit(&tally, Model::Gamma)?
            .forecast(ahead, 0.9)?
            .mean;
        let good_toulmin = tally.good_toulmin(ahead).ok_or("the book is too short")?;
        println!(
            "{truth} new words; {model:?} forecasts {:.0} ({} to {}), Good-Toulmin {good_toulmin:.0}",
            forecast.mean, forecast.low, forecast.high
        );
        covered += u64::from((forecast.low..=forecast.high).contains(&truth));
        for (error, estimate) in errors
            .iter_mut()
            .zip([forecast.mean, by_gamma, good_toulmin])
        {
            *error += 100.0 * (estimate / truth - 1.0).abs() / SPLITS as f64;
        }
    }
    let [ours, by_gamma, good_toulmin] = errors;
    println!(
        "mean error {ours:.1}%, by the gamma model {by_gamma:.1}%, by Good-Toulmin {good_toulmin:.1}%"
    );
    println!("the 90% interval held the truth in {covered} of {SPLITS} splits");
    Ok(())
}
