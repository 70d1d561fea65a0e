//! `crm mixture`.

use std::collections::HashSet;

use serde_json::json;

use crate::harness::{Folder, steps};

const PENGUINS: &str = include_str!("../../data/penguins.csv");

/// Two clusters of 60 rows, each written by `row` from its index and two values.
fn two_clusters(header: &str, row: impl Fn(usize, f64, f64) -> String) -> String {
    let (xs, ys) = (steps(&[0.0, 10.0], 60, 1), steps(&[5.0, -5.0], 60, 2));
    let rows = (0..120).map(|i| row(i, xs[i], ys[i]) + "\n");
    header.to_owned() + &rows.collect::<String>()
}

fn plain() -> String {
    two_clusters("x,y\n", |_, x, y| format!("{x},{y}"))
}

#[test]
fn the_penguins_fall_into_their_species_and_the_report_says_what_was_left_out() {
    let folder = Folder::with(PENGUINS);
    let report = folder.json("mixture in.csv --labels out.csv --plot out.svg");
    assert_eq!(report["clusters"].as_array().unwrap().len(), 3);
    assert_eq!(
        (&report["converged"], &report["test_ln_density"]),
        (&json!(true), &json!(null))
    );
    assert_eq!(report["rows_with_missing_values"], json!([3, 271]));
    assert_eq!(
        report["left_out_columns"][2],
        json!({"column": "sex", "reason": "text"})
    );

    let labels = folder.read("out.csv");
    let pairs = PENGUINS.lines().zip(labels.lines()).skip(1);
    let expected = |bird: &str| {
        ["A", "G", "C"]
            .iter()
            .position(|initial| bird.starts_with(initial))
            .unwrap()
    };
    let agreeing = pairs.filter(|(bird, label)| label.ends_with(&format!(",{}", expected(bird))));
    assert!(agreeing.count() >= 330);
    assert!(labels.starts_with("index,label\n0,0\n") && labels.lines().count() == 345);
    assert!(
        folder
            .plot_texts("out.svg")
            .contains(&"bill_length_mm".into())
    );

    let text = folder.output("mixture in.csv");
    assert!(
        text.contains("species (text)") && text.contains("year (dates)"),
        "{text}"
    );
}

#[test]
fn the_level_and_error_are_those_of_crm_bound() {
    let folder = Folder::with(plain());
    for prior in [
        "--process dirichlet --concentration 2 --rep non-nested",
        "--process pitman-yor --concentration 1 --discount 0.7 --rep stick-breaking",
    ] {
        let report = folder.json(&format!("mixture in.csv {prior}"));
        let bound = folder.json(&format!("bound {prior} -n 120 -k {}", report["level"]));
        assert_eq!(report["truncation_error"], bound["error"]);
        assert_eq!(report["clusters"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn test_columns_are_matched_by_name_or_else_by_place() {
    let folder = Folder::with(plain());
    folder.write(
        "swapped.csv",
        two_clusters("Y,note,X\n", |_, x, y| format!("{y},a,{x}")),
    );
    folder.write("bare.csv", two_clusters("", |_, x, y| format!("{x},{y}")));
    folder.write("other.csv", "x,z\n1,2\n3,5\n");
    let density = |file| {
        folder.json(&format!("mixture in.csv --test {file}"))["test_ln_density"]
            .as_f64()
            .unwrap()
    };
    // Two equal unit Gaussians in the plane have entropy ln(4πe).
    assert!((density("in.csv") + 3.531).abs() < 0.2);
    assert_eq!(
        [density("swapped.csv"), density("bare.csv")],
        [density("in.csv"); 2]
    );
    folder.assert_fails(
        "mixture in.csv --test other.csv",
        1,
        &["other.csv", "\"y\""],
    );
}

#[test]
fn ids_dates_and_empty_columns_are_left_out_unless_asked_for() {
    let folder = Folder::with(two_clusters(
        ",x,y,none,when,created_at,userId\n",
        |i, x, y| {
            let (day, second) = (
                20_210_128 + 100 * (i % 3) - i % 20,
                1_600_000_000 + 86_400 * (i * i % 97),
            );
            format!("{i},{x},{y},,{day},{second},{}", i % 9)
        },
    ));
    folder.write("plain.csv", plain());
    let report = folder.json("mixture in.csv");
    assert_eq!(
        report["clusters"],
        folder.json("mixture plain.csv")["clusters"]
    );
    let left_out = report["left_out_columns"].as_array().unwrap();
    let reasons: Vec<_> = left_out.iter().map(|column| &column["reason"]).collect();
    assert_eq!(reasons, ["row numbers", "empty", "dates", "dates", "ids"]);
    assert_eq!(
        folder.json("mixture in.csv --columns y,1")["columns"],
        json!(["y", "column 1"])
    );
}

/// The first cluster is mostly red, and a few cells are blank.
fn coloured() -> String {
    two_clusters("x,y,colour\n", |i, x, y| match (i % 15, i < 60) {
        (0, _) => format!("{x},,"),
        (1, true) | (2.., false) => format!("{x},{y},blue"),
        _ => format!("{x},{y},Red"),
    })
}

#[test]
fn a_saved_fit_gives_new_rows_what_the_fit_would() {
    let folder = Folder::with(coloured());
    let fitted = folder.json(
        "mixture in.csv --columns x,y,colour --save fit.json --test in.csv --probabilities a.csv",
    );
    assert_eq!(
        (&fitted["fitted_rows"], &fitted["informative_columns"]),
        (&json!(120), &json!(["x", "y", "colour"]))
    );
    let applied = folder.json("mixture in.csv --model fit.json --probabilities b.csv");
    assert_eq!(applied["clusters"], fitted["clusters"]);
    assert_eq!(applied["applied"]["ln_density"], fitted["test_ln_density"]);
    assert_eq!(folder.read("a.csv"), folder.read("b.csv"));
    assert!(folder.read("a.csv").starts_with("index,0,1\n0,"));

    folder.write("fit.json", folder.read("fit.json").replace("Red", "Rod"));
    folder.assert_fails(
        "mixture in.csv --model fit.json",
        1,
        &["fit.json", "damaged"],
    );
    folder.assert_fails("mixture in.csv --model fit.json -k 3", 2, &["--model"]);
}

#[test]
fn a_fit_of_version_1_still_applies() {
    let folder = Folder::with("colour,y,x\nred,5,0\nblue,-5,10\ngreen,-5,\nRED,,\n");
    folder.write("fit.json", include_str!("../fixtures/mixture-v1.json"));
    let report = folder.json("mixture in.csv --model fit.json --labels out.csv");
    let red = usize::from(report["clusters"][0]["mean"][0].as_f64().unwrap() > 5.0);
    let labels = format!(
        "index,label\n0,{red}\n1,{blue}\n2,{blue}\n3,{red}\n",
        blue = 1 - red
    );
    assert_eq!(folder.read("out.csv"), labels);
}

#[test]
fn fifteen_clusters_are_told_apart_in_the_plot() {
    let levels: Vec<_> = (0..15).map(|k| 20.0 * f64::from(k)).collect();
    let rows: String = steps(&levels, 40, 3)
        .iter()
        .map(|x| format!("{x}\n"))
        .collect();
    let folder = Folder::with(format!("x\n{rows}"));
    folder.output("mixture in.csv --plot out.svg");
    let svg = folder.read("out.svg");
    let dots = svg.lines().filter(|line| line.starts_with("<circle"));
    let colors: HashSet<_> = dots
        .filter_map(|line| line.split("fill=").nth(1)?.get(..9))
        .collect();
    assert_eq!(colors.len(), 15);
    assert!(folder.plot_texts("out.svg").contains(&"14".into()));
}

#[test]
fn one_column_is_clustered_and_drawn() {
    let folder = Folder::with(two_clusters("<a&b>\n", |_, x, _| x.to_string()));
    assert!(
        folder
            .output("mixture in.csv --plot out.svg")
            .starts_with("2 clusters in 120 rows")
    );
    assert!(folder.plot_texts("out.svg").contains(&"<a&b>".into()));
}

#[test]
fn a_search_cut_short_says_so() {
    let report = Folder::with(PENGUINS).json("mixture in.csv --max-iterations 3");
    assert_eq!(
        (&report["converged"], &report["iterations"]),
        (&json!(false), &json!(3))
    );
}

#[test]
fn bad_flags_and_files_are_named() {
    let folder = Folder::with(plain());
    for (flags, named) in [
        ("--process beta --method variational", "--process"),
        ("--rep thinning --method variational", "--rep"),
        ("--discount 0.2 --rep non-nested", "--rep"),
        ("--tolerance 0", "--tolerance"),
        ("--concentration -1", "--concentration"),
        ("-k 0", "--level"),
        ("--columns x,x", "--columns"),
        ("--labels in.csv", "--labels"),
    ] {
        folder.assert_fails(&format!("mixture in.csv {flags}"), 2, &[named]);
    }
    assert_eq!(folder.read("in.csv"), plain());
    for (file, parts) in [
        ("a,b\nx,y\nz,w\n", &["no column"][..]),
        ("a,b\n1,2\n3,4\n5,1e200\n", &["line 4", "column 2", "1e200"]),
        (
            "a,b\n1,2\n3,4\n5,oops\n7,8\n",
            &["line 4", "column 2", "oops"],
        ),
    ] {
        Folder::with(file).assert_fails("mixture in.csv", 1, parts);
    }
}

#[test]
fn gibbs_serves_any_prior_and_its_fit_can_be_stored() {
    let folder = Folder::with(plain());
    let report = folder.json(
        "mixture in.csv --process gamma --discount 0.1 --sweeps 400 --save fit.json --co-clustering pairs.csv --plot out.svg --probabilities a.csv",
    );
    assert_eq!(
        (&report["rep"], &report["cluster_count"][0]["count"]),
        (&json!("inverse-levy"), &json!(2))
    );
    assert!(report["cluster_count"][0]["probability"].as_f64().unwrap() > 0.5);
    assert!(report["effective_size"]["ln_likelihood"].as_f64().unwrap() > 50.0);
    assert!(
        folder.read("out.svg").contains("90% band")
            && folder.read("pairs.csv").lines().count() == 121
    );
    let applied = folder.json("mixture in.csv --model fit.json --probabilities b.csv");
    assert_eq!(
        (&applied["clusters"], folder.read("a.csv")),
        (&report["clusters"], folder.read("b.csv"))
    );
    assert!(folder.json("mixture in.csv")["cluster_count"].is_null());
    folder.assert_fails(
        "mixture in.csv --method variational --process gamma --discount 0.5",
        2,
        &["gibbs"],
    );
    folder.assert_fails("mixture in.csv --method gibbs --sweeps 1", 2, &["--sweeps"]);
}

#[test]
fn a_plan_says_how_many_clusters_to_expect_and_solves_for_them() {
    let folder = Folder::with("");
    let count = &folder.json("plan --process dirichlet -n 3")["count"];
    assert!((count["mean"].as_f64().unwrap() - 11.0 / 6.0).abs() < 1e-12);
    let solved = &folder.json("plan --process beta -n 3 --expected 11")["solved"];
    assert!(
        solved["parameter"] == "mass" && (solved["value"].as_f64().unwrap() - 6.0).abs() < 1e-9
    );
    folder.assert_fails(
        "plan --process dirichlet -n 3 --expected 4",
        2,
        &["--expected"],
    );
    folder.assert_fails(
        "bound --process lomax --mass 1e-6 --rate 1e-6 --normalized --rep rejection -n 100 -k 10",
        1,
        &["--mass"],
    );
}
