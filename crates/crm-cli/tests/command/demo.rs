use crate::harness::Folder;

#[test]
fn the_demo_checks_its_bound_and_finds_the_niles_drop() {
    let demo = Folder::with("").json("demo");
    let (truncation, nile) = (&demo["truncation"], &demo["nile"]);
    let gap = truncation["bound"]["error"].as_f64().unwrap()
        - truncation["check"]["rate"].as_f64().unwrap();
    assert!(gap.abs() < 4.0 * truncation["check"]["standard_error"].as_f64().unwrap());
    assert!(
        nile["years"][27]["estimate"].as_f64().unwrap() > 1050.0
            && nile["years"][40]["estimate"].as_f64().unwrap() < 920.0
    );
    assert!(Folder::with("").output("demo").contains("changed in 1899"));
}

#[test]
fn the_demo_finds_the_three_species_of_penguin() {
    let demo = Folder::with("").json("demo");
    let clusters = demo["penguins"]["clusters"].as_array().unwrap();
    let largest = |cluster: &serde_json::Value| {
        (0..3)
            .map(|i| cluster["species"][i].as_u64().unwrap())
            .max()
    };
    assert_eq!(clusters.len(), 3);
    assert!(clusters.iter().filter_map(largest).sum::<u64>() > 325);
}
