//! Draws a chart with plotters.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::{
    ChartBuilder, Circle, Color as _, DrawingArea, HSLColor, IntoDrawingArea, IntoFont,
    PathElement, Polygon, RGBColor, Rectangle, SVGBackend, TextStyle, WHITE,
};

use super::chart::Shape;
use super::pixels::{self, Pixel};
use super::scale::{CHARACTER_PIXELS, Scale, position};
use super::{Chart, Color, Layer, Panel};
use crate::output::shortened;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const WIDTH: usize = 1000;
const TITLE_HEIGHT: usize = 40;
const LEGEND_LINE: usize = 20;
const MOST_LEGEND_ENTRIES: usize = 24;
const INK: RGBColor = RGBColor(40, 40, 40);
const GRID: RGBColor = RGBColor(232, 232, 232);
const GRAY: RGBColor = RGBColor(140, 140, 140);
/// Okabe and Ito's colors for color-blind readers, without their yellow, then four darker ones.
const PALETTE: [RGBColor; 10] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(51, 34, 136),
    RGBColor(136, 34, 85),
    RGBColor(128, 128, 32),
    RGBColor(0, 0, 0),
];

/// The chart as an SVG document.
pub fn svg(chart: &Chart) -> Result<String> {
    let count = chart.panels.len().max(1);
    let panel_height = (720 / count).clamp(240, 520);
    let size = (WIDTH as u32, (TITLE_HEIGHT + count * panel_height) as u32);
    let scales: Vec<_> = (chart.panels.iter().map(|panel| fit(panel, panel_height))).collect();
    // One margin for all keeps the panels' x axes in line.
    let y_labels = scales.iter().map(|(_, y)| y.label_pixels()).max();
    let left = y_labels.unwrap_or(0) as u32 + 40;

    let mut svg = String::new();
    {
        let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        root.fill(&WHITE)?;
        root.draw_text(&shortened(&chart.title, 100), &font(21), (20, 14))?;
        let (_, body) = root.split_vertically(TITLE_HEIGHT as u32);
        let areas = body.split_evenly((count, 1));
        for ((panel, scales), area) in chart.panels.iter().zip(scales).zip(&areas) {
            draw_panel(&root, area, panel, scales, left)?;
        }
        root.present()?;
    }
    Ok(svg)
}

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

fn rgb(color: Color) -> RGBColor {
    match color {
        Color::Gray => GRAY,
        Color::Nth(n) => PALETTE.get(n).copied().unwrap_or_else(|| {
            // Steps of the golden angle keep any run of hues well apart.
            let lightness = [0.62, 0.45, 0.3][n % 3];
            let (red, green, blue) =
                HSLColor((0.381_966 * n as f64).fract(), 0.85, lightness).rgb();
            RGBColor(red, green, blue)
        }),
    }
}

fn fit(panel: &Panel, height: usize) -> (Scale, Scale) {
    let mut extents = [(f64::INFINITY, f64::NEG_INFINITY); 2];
    for layer in &panel.layers {
        layer.shape.for_each_point(|x, y| {
            let positions = [position(panel.x.is_log, x), position(panel.y.is_log, y)];
            for (extent, at) in extents.iter_mut().zip(positions) {
                *extent = at.map_or(*extent, |at| (extent.0.min(at), extent.1.max(at)));
            }
        });
    }
    (
        Scale::new(&panel.x, extents[0], WIDTH - 150),
        Scale::new(&panel.y, extents[1], height * 3 / 2),
    )
}

fn draw_panel(
    root: &Area,
    area: &Area,
    panel: &Panel,
    xy: (Scale, Scale),
    left: u32,
) -> Result<()> {
    let (x, y) = xy;
    let left = left.max((x.label_pixels() as u32 / 2).saturating_sub(20));
    let legend_height = draw_legend(area, &panel.layers, left as usize + 10)?;
    let mut axes = ChartBuilder::on(area)
        .margin(10)
        .margin_top(legend_height as u32 + 6)
        .margin_right(30)
        .x_label_area_size(42)
        .y_label_area_size(left)
        .build_cartesian_2d(x.clone(), y.clone())?;
    axes.configure_mesh()
        .light_line_style(GRID.mix(0.0))
        .bold_line_style(GRID)
        .axis_style(GRAY)
        .label_style(font(15))
        .axis_desc_style(font(16))
        .x_desc(shortened(&panel.x.label, 100))
        .y_desc(shortened(
            &panel.y.label,
            area.dim_in_pixel().1 as usize / 8,
        ))
        .draw()?;

    let (across, up) = axes.plotting_area().get_pixel_range();
    let place = |u: f64, v: f64| (x.shows(u) && y.shows(v)).then(|| axes.backend_coord(&(u, v)));
    for layer in &panel.layers {
        let color = rgb(layer.color);
        match &layer.shape {
            Shape::Line(points) => {
                draw_line(root, points.iter().map(|&(u, v)| place(u, v)), layer.color)?;
            }
            Shape::Points(points) => {
                let (radius, spacing) = if points.len() <= 400 { (3, 1) } else { (2, 3) };
                let places = points.iter().filter_map(|&(u, v)| place(u, v));
                for center in pixels::distinct(places, spacing) {
                    root.draw(&Circle::new(center, radius, color.mix(0.7).filled()))?;
                }
            }
            Shape::Band(spans) => {
                let edges = (spans.iter()).map(|&(u, low, high)| place(u, low).zip(place(u, high)));
                for outline in pixels::band_outlines(edges) {
                    root.draw(&Polygon::new(outline, color.mix(0.25)))?;
                }
            }
            Shape::Texts(texts) => {
                for (u, v, text) in texts {
                    let Some((across, up)) = place(*u, *v) else {
                        continue;
                    };
                    let (text, half) = (shortened(text, 8), 4 * text.len().min(8) as i32);
                    let corners = [(across - half - 2, up - 8), (across + half + 2, up + 8)];
                    root.draw(&Rectangle::new(corners, WHITE.mix(0.8).filled()))?;
                    root.draw_text(&text, &font(15), (across - half, up - 6))?;
                }
            }
            Shape::Vertical(values) => {
                let shown = values.iter().filter(|&&u| x.shows(u));
                let tops = shown.map(|&u| (axes.backend_coord(&(u, 1.0)).0, up.start));
                draw_marks(root, tops, (0, up.end - up.start), color)?;
            }
            Shape::Horizontal(values) => {
                let shown = values.iter().filter(|&&v| y.shows(v));
                let lefts = shown.map(|&v| (across.start, axes.backend_coord(&(1.0, v)).1));
                draw_marks(root, lefts, (across.end - across.start, 0), color)?;
            }
        }
    }
    Ok(())
}

fn draw_line(root: &Area, points: impl Iterator<Item = Option<Pixel>>, color: Color) -> Result<()> {
    let width = if matches!(color, Color::Gray) { 1 } else { 2 };
    for piece in pixels::line_pieces(points) {
        match piece[..] {
            [alone] => root.draw(&Circle::new(alone, 2, rgb(color).filled()))?,
            _ => root.draw(&PathElement::new(piece, rgb(color).stroke_width(width)))?,
        }
    }
    Ok(())
}

/// Dashed lines, or short ticks where there are so many that they would hide the data.
fn draw_marks(
    root: &Area,
    starts: impl Iterator<Item = Pixel>,
    (dx, dy): Pixel,
    color: RGBColor,
) -> Result<()> {
    let starts = pixels::distinct(starts, 1);
    let (dx, dy) = match starts.len() {
        ..=60 => (dx, dy),
        _ => (dx.min(6), dy.min(6)),
    };
    for (x, y) in starts {
        root.draw(&DashedPathElement::new(
            [(x, y), (x + dx, y + dy)],
            6,
            4,
            color,
        ))?;
    }
    Ok(())
}

/// Draws the legend above the axes, where it hides nothing, and returns its height.
fn draw_legend(area: &Area, layers: &[Layer], left: usize) -> Result<usize> {
    let is_empty = |layer: &Layer| matches!(&layer.shape, Shape::Vertical(xs) if xs.is_empty());
    let named = (layers.iter().filter(|layer| !is_empty(layer)))
        .filter_map(|layer| Some((layer, layer.name.as_ref()?)));
    let (mut across, mut height) = (WIDTH, 0);
    for (layer, name) in named.take(MOST_LEGEND_ENTRIES) {
        let name = shortened(name, 40);
        let width = name.chars().count() * CHARACTER_PIXELS + 44;
        if across + width > WIDTH {
            (across, height) = (left, height + LEGEND_LINE);
        }
        let (x, y, color) = (across as i32, height as i32 - 8, rgb(layer.color));
        let swatch = |half: i32| [(x, y - half), (x + 18, y + half)];
        match layer.shape {
            Shape::Points(_) => area.draw(&Circle::new((x + 12, y), 4, color.filled()))?,
            Shape::Band(_) => area.draw(&Rectangle::new(swatch(5), color.mix(0.25).filled()))?,
            Shape::Line(_) => area.draw(&PathElement::new(swatch(0), color.stroke_width(2)))?,
            _ => area.draw(&DashedPathElement::new(swatch(0), 6, 4, color))?,
        }
        area.draw_text(&name, &font(15), (x + 24, y - 5))?;
        across += width;
    }
    Ok(height)
}
