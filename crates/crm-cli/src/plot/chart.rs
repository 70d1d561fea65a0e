//! What a chart shows, apart from how it is drawn.

/// A title over panels, which are stacked from the top.
#[derive(Debug)]
pub struct Chart {
    pub(super) title: String,
    pub(super) panels: Vec<Panel>,
}

impl Chart {
    pub fn new(title: impl Into<String>, panels: impl IntoIterator<Item = Panel>) -> Self {
        Self {
            title: title.into(),
            panels: panels.into_iter().collect(),
        }
    }
}

/// A pair of axes, which stretch to fit the layers drawn on them.
#[derive(Debug)]
pub struct Panel {
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) layers: Vec<Layer>,
}

impl Panel {
    pub fn new(x: Axis, y: Axis) -> Self {
        let layers = Vec::new();
        Self { x, y, layers }
    }

    /// Adds a layer on top of the others.
    pub fn with(mut self, layer: Layer) -> Self {
        self.layers.push(layer);
        self
    }
}

/// An axis and its label.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) label: String,
    pub(super) is_log: bool,
    pub(super) names: Vec<(f64, String)>,
}

impl Axis {
    pub fn linear(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            is_log: false,
            names: Vec::new(),
        }
    }

    /// A logarithmic axis, on which values of 0 or less are left out.
    pub fn log(label: impl Into<String>) -> Self {
        Self {
            is_log: true,
            ..Self::linear(label)
        }
    }

    /// Marks the axis with as many of these texts as fit, in place of numbers. They are evenly
    /// spaced and in rising order.
    pub fn with_names(self, names: Vec<(f64, String)>) -> Self {
        Self { names, ..self }
    }
}

/// The color of a layer.
#[derive(Clone, Copy, Debug)]
pub enum Color {
    /// For raw data and guides.
    Gray,
    /// A color of its own. The first ten suit color-blind readers.
    Nth(usize),
}

/// One thing drawn. It may hold millions of points, since only those that show are written.
/// A point that is not finite is left out, and breaks a line or a band.
#[derive(Debug)]
pub struct Layer {
    pub(super) shape: Shape,
    pub(super) color: Color,
    pub(super) name: Option<String>,
}

#[derive(Debug)]
pub(super) enum Shape {
    Line(Vec<(f64, f64)>),
    Points(Vec<(f64, f64)>),
    Band(Vec<(f64, f64, f64)>),
    Vertical(Vec<f64>),
    Horizontal(Vec<f64>),
    Texts(Vec<(f64, f64, String)>),
}

impl Layer {
    /// A line through (x, y) points, in their order.
    pub fn line(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(Shape::Line(points.into_iter().collect()))
    }

    /// A dot at each (x, y).
    pub fn points(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::new(Shape::Points(points.into_iter().collect()))
    }

    /// A translucent band through (x, low, high), with x rising.
    pub fn band(spans: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        Self::new(Shape::Band(spans.into_iter().collect()))
    }

    /// A dashed line up the panel at each x.
    pub fn vertical(xs: impl IntoIterator<Item = f64>) -> Self {
        Self::new(Shape::Vertical(xs.into_iter().collect()))
    }

    /// A dashed line across the panel at each y.
    pub fn horizontal(ys: impl IntoIterator<Item = f64>) -> Self {
        Self::new(Shape::Horizontal(ys.into_iter().collect()))
    }

    /// A short text at each (x, y).
    pub fn texts(texts: impl IntoIterator<Item = (f64, f64, String)>) -> Self {
        Self::new(Shape::Texts(texts.into_iter().collect()))
    }

    /// Lists the layer in the legend.
    pub fn with_name(self, name: impl Into<String>) -> Self {
        let name = Some(name.into());
        Self { name, ..self }
    }

    /// Sets the color, which is otherwise the first.
    pub fn with_color(self, color: Color) -> Self {
        Self { color, ..self }
    }

    fn new(shape: Shape) -> Self {
        Self {
            shape,
            color: Color::Nth(0),
            name: None,
        }
    }
}

impl Shape {
    /// Calls `visit` with each (x, y) that the axes must reach. NaN stands for no demand.
    pub(super) fn for_each_point(&self, mut visit: impl FnMut(f64, f64)) {
        match self {
            Self::Line(points) | Self::Points(points) => {
                points.iter().for_each(|&(x, y)| visit(x, y));
            }
            Self::Band(spans) => spans.iter().for_each(|&(x, low, high)| {
                visit(x, low);
                visit(x, high);
            }),
            Self::Texts(texts) => texts.iter().for_each(|&(x, y, _)| visit(x, y)),
            Self::Vertical(xs) => xs.iter().for_each(|&x| visit(x, f64::NAN)),
            Self::Horizontal(ys) => ys.iter().for_each(|&y| visit(f64::NAN, y)),
        }
    }
}
