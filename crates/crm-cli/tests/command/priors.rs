//! The commands on priors.

use std::io::Read;
use std::process::Stdio;

use crate::harness::Folder;

fn folder() -> Folder {
    Folder::with("")
}

fn rows(csv: &str) -> Vec<Vec<f64>> {
    csv.lines()
        .skip(1)
        .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect())
        .collect()
}

#[test]
fn bound_gives_the_three_figures_and_a_check() {
    let report =
        folder().json("bound --process gamma --rep bondesson -n 1e2 -k 10 --check --seed 1");
    for (key, exact) in [
        ("error", 0.0541866334),
        ("theorem", 0.0661319364),
        ("closed_form", 0.0930393821),
        ("expected_atoms", 10.0),
    ] {
        assert!(
            (report[key].as_f64().unwrap() / exact - 1.0).abs() < 1e-6,
            "{key}"
        );
    }
    let [rate, error] =
        ["rate", "standard_error"].map(|key| report["check"][key].as_f64().unwrap());
    assert!((rate - 0.0541866).abs() < 4.0 * error && error < 1e-3);
    assert!(
        folder().json("bound --process beta --rep thresholded -n 5 -k 100")["theorem"].is_null()
    );
}

#[test]
fn plan_lists_the_cheapest_first_and_says_why_others_cannot_serve() {
    let folder = folder();
    let plan =
        folder.json("plan --process gamma --discount 0.7 -n 100 --tolerance 1e-4 --plot plan.svg");
    assert_eq!(plan["recommended"], "inverse-levy");
    let options = plan["options"].as_array().unwrap().iter();
    assert!(
        options
            .map(|option| option["expected_atoms"].as_f64().unwrap_or(f64::INFINITY))
            .is_sorted()
    );
    let option = |rep: &str| {
        plan["options"]
            .as_array()
            .unwrap()
            .iter()
            .find(|option| option["rep"] == rep)
            .unwrap()
    };
    for (rep, cause) in [("bondesson", "discount"), ("size-biased", "out of reach")] {
        assert!(
            option(rep)["level"].is_null()
                && option(rep)["reason"].as_str().unwrap().contains(cause)
        );
    }
    assert!(folder.plot_texts("plan.svg").contains(&"thinning".into()));

    let reverse = folder.json("plan --process dirichlet -k 19 --tolerance 0.001669");
    let sticks = reverse["options"]
        .as_array()
        .unwrap()
        .iter()
        .find(|option| option["rep"] == "stick-breaking")
        .unwrap();
    assert_eq!(sticks["observations"], 1000);
}

#[test]
fn sample_is_repeatable_normalised_and_sized_by_the_plan() {
    let (folder, arguments) = (
        folder(),
        "sample --process pitman-yor --discount 0.2 -n 50 --draws 3 --seed 7",
    );
    let csv = folder.output(arguments);
    assert!(
        csv.starts_with("draw,term,weight,ln_weight\n0,1,")
            && csv == folder.output(&format!("{arguments} --plot draws.svg"))
    );
    let level =
        folder.json("plan --process pitman-yor --discount 0.2 -n 50")["options"][0]["level"]
            .as_u64()
            .unwrap();
    let rows = rows(&csv);
    assert_eq!(rows.len() as u64, 3 * level);
    assert!((rows.iter().map(|row| row[2]).sum::<f64>() - 3.0).abs() < 1e-12);
    assert!(
        rows.iter()
            .all(|row| (row[3].exp() / row[2] - 1.0).abs() < 1e-14)
    );
    assert_eq!(folder.json_lines(arguments)[1]["ln_weight"], rows[1][3]);
}

#[test]
fn simulate_serves_every_process_exactly_or_from_a_draw() {
    let priors = [
        "gamma --mass 9",
        "beta --mass 9 --discount 0.3",
        "beta --mass 9 --concentration 9 --likelihood negative-binomial --failures 2",
        "beta-prime --mass 9",
        "stable --mass 9 --discount 0.5",
    ];
    let normalized = [
        "dirichlet",
        "gamma --discount 0.3 --normalized",
        "beta --normalized",
    ];
    for prior in priors.into_iter().chain(normalized) {
        for source in ["", "--rep inverse-levy -k 200"] {
            let csv = folder().output(&format!(
                "simulate --process {prior} -n 30 --seed 1 {source}"
            ));
            let rows = rows(&csv);
            assert!(
                csv.starts_with("observation,feature,count\n") && rows.is_sorted(),
                "{prior}"
            );
            assert!(
                rows.iter().all(|row| row[0] < 30.0 && row[2] >= 1.0),
                "{prior}"
            );
            assert!(
                if normalized.contains(&prior) {
                    rows.len() == 30
                } else {
                    rows.len() > 60
                },
                "{prior}"
            );
        }
    }
}

#[test]
fn a_bad_flag_is_named_and_exits_with_2() {
    let cases: [(&str, &[&str]); 14] = [
        ("plan -n 5 --mass -1", &["--mass", "-1", "above 0"]),
        ("plan -n 5 --rate nan", &["--rate", "NaN"]),
        ("plan -n 5 --discount 1", &["--discount", "below 1"]),
        ("plan -n 5 --tolerance inf", &["--tolerance", "inf"]),
        ("plan -n -5", &["--observations", "-5", "from 0"]),
        (
            "plan -n 5 --process beta --discount 0.2 --concentration -0.5",
            &["--concentration", "above -0.2"],
        ),
        ("plan -n 5 --process beta --rate 2", &["--rate", "beta"]),
        ("plan -n 5 --failures 2", &["--failures"]),
        (
            "plan -n 5 --process dirichlet --likelihood poisson",
            &["--likelihood"],
        ),
        (
            "plan -n 5 --likelihood bernoulli",
            &["--likelihood", "below 1"],
        ),
        (
            "sample -k 5 --rep bondesson --discount 0.5",
            &["--rep bondesson", "discount", "inverse-levy"],
        ),
        ("sample -k 1e12", &["--level", "1e8"]),
        ("simulate -n 1e12", &["--observations", "1e9"]),
        (
            "bound -n 5 -k 5 --process beta --normalized --rep non-nested",
            &["no error bound"],
        ),
    ];
    for (arguments, parts) in cases {
        folder().assert_fails(arguments, 2, parts);
    }
}

#[test]
fn endless_draws_stream_and_end_quietly_with_the_pipe() {
    let folder = folder();
    let mut child = folder
        .command("sample -k 10 --draws 1e15")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 1000])
        .unwrap();
    let end = child.wait_with_output().unwrap();
    assert!(end.status.success() && end.stderr.is_empty());
}
