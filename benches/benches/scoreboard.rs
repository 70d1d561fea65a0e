//! Prints the scoreboard and writes `target/scoreboard.json`. Arguments pick rows by name.

use std::path::Path;

use crm_benches::{Scoreboard, rows};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let only = std::env::args().skip(1).filter(|a| !a.starts_with('-'));
    let mut board = Scoreboard::new(only.collect());
    rows::priors::run(&mut board)?;
    rows::filters::run(&mut board);
    rows::changes::run(&mut board);
    rows::gibbs::run(&mut board)?;

    let target = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target");
    std::fs::create_dir_all(&target)?;
    let json = serde_json::to_string_pretty(board.rows())?;
    Ok(std::fs::write(target.join("scoreboard.json"), json)?)
}
