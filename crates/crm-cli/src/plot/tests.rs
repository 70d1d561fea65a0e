use super::*;

/// The texts of a chart's SVG, which must be well-formed and small.
fn texts(panel: Panel) -> Vec<String> {
    let svg = render::svg(&Chart::new("title", [panel])).unwrap();
    assert!(svg.len() < 300_000, "{} bytes", svg.len());
    let document = roxmltree::Document::parse(&svg).unwrap();
    let nodes = document.descendants().filter(|n| n.has_tag_name("text"));
    nodes.map(|n| n.text().unwrap().trim().into()).collect()
}

fn linear() -> Panel {
    Panel::new(Axis::linear("x"), Axis::linear("y"))
}

#[test]
fn text_stays_text() {
    let name = "</text><script>&\u{0}\u{ffff}";
    let x = Axis::linear(name).with_names(vec![(0.0, "<a>\u{1b}".into())]);
    let layer = Layer::points([(0.0, 1.0)]).with_name(name);
    let texts = texts(Panel::new(x, Axis::linear("y")).with(layer));
    assert!(texts.contains(&"</text><script>&\\u{0}\\u{ffff}".into()));
    assert!(texts.contains(&"<a>\\u{1b}".into()));
}

#[test]
fn any_range_gets_finite_ticks() {
    let ranges = [
        (f64::NAN, f64::INFINITY),
        (0.0, 0.0),
        (7.0, 7.0),
        (1e300, 1e300),
        (f64::MIN, f64::MAX),
        (f64::MAX, f64::MAX),
        (5e-324, 1e-323),
        (5e-324, f64::MAX),
        (1e9, 1e9 + 1e-4),
    ];
    for (low, high) in ranges {
        for y in [Axis::linear("y"), Axis::log("y")] {
            let line = Layer::line([(0.0, low), (1.0, high)]);
            let panel = Panel::new(Axis::linear("x").with_names(vec![(0.0, "a".into())]), y);
            let texts = texts(panel.with(line).with(Layer::horizontal([low])));
            let ticks: Vec<f64> = texts.iter().filter_map(|text| text.parse().ok()).collect();
            assert!((1..=14).contains(&ticks.len()), "{low} {high} {texts:?}");
            assert!(ticks.iter().all(|tick| tick.is_finite()), "{texts:?}");
        }
    }
}

#[test]
fn ticks_are_round_numbers() {
    let texts = texts(linear().with(Layer::line([(0.0, 100.0), (0.7, 200.0)])));
    assert!(texts.contains(&"0.3".into()) && texts.contains(&"140".into()));
}

#[test]
fn a_million_points_with_gaps_make_a_small_file() {
    let value = |i: u32| {
        if i.is_multiple_of(7) {
            f64::NAN
        } else {
            f64::from(i).sin()
        }
    };
    let points = || (0..1_000_000).map(|i| (f64::from(i), value(i)));
    let band = Layer::band(points().map(|(x, y)| (x, y - 1.0, y + 1.0)));
    let marks = Layer::vertical(points().map(|(x, _)| x));
    let panel = linear().with(Layer::line(points())).with(band).with(marks);
    assert!(texts(panel).contains(&"1000000".into()));
}

#[test]
fn an_envelope_keeps_a_lone_spike_in_its_place() {
    let mut envelope = Envelope::default();
    (0..1_000_000).for_each(|i| envelope.push(if i == 654_321 { 9.0 } else { 0.0 }));
    assert!(envelope.spans(0.0).count() <= 2048);
    let spikes: Vec<_> = envelope.spans(0.0).filter(|span| span.2 == 9.0).collect();
    assert!(spikes.len() == 1 && (spikes[0].0 - 654_321.0).abs() < 256.0);
}
