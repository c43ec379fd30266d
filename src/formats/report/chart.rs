//! Line and point charts, as SVG.

use crate::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// plotters rounds to whole units, so a chart is drawn this much larger than it is shown.
const ZOOM: i32 = 4;
const WIDTH: i32 = 440;
const PLOT_HEIGHT: i32 = 330;
const LEGEND_LINE: i32 = 17;
const LEFT: i32 = 52;

/// Okabe and Ito's colours, which readers with colour blindness can tell apart.
pub const PALETTE: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
pub const GREY: RGBColor = RGBColor(120, 126, 134);
const INK: RGBColor = RGBColor(31, 35, 40);

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub struct Axis {
    label: String,
    low: f64,
    high: f64,
    logarithmic: bool,
}

impl Axis {
    pub fn new(label: impl Into<String>, low: f64, high: f64) -> Self {
        Self { label: label.into(), low, high: if high > low { high } else { low + 1.0 }, logarithmic: false }
    }

    pub fn unit(label: impl Into<String>) -> Self {
        Self::new(label, 0.0, 1.0)
    }

    pub fn logarithmic(self) -> Self {
        Self { logarithmic: true, ..self }
    }

    /// Where a value lies along the axis, from 0 to 1.
    fn place(&self, value: f64) -> f64 {
        let [low, value, high] = [self.low, value, self.high].map(|x| if self.logarithmic { x.ln() } else { x });
        (value - low) / (high - low)
    }

    fn holds(&self, value: f64) -> bool {
        (-1e-9..1.0 + 1e-9).contains(&self.place(value))
    }

    /// Round values along the axis, with their labels.
    fn ticks(&self) -> Vec<(f64, String)> {
        let values: Vec<f64> = if self.logarithmic && self.high > 8.0 * self.low {
            let steps: &[f64] = if self.high > 500.0 * self.low { &[1.0] } else { &[1.0, 2.0, 5.0] };
            let powers = self.low.log10().floor() as i32..=self.high.log10().ceil() as i32;
            powers.flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power))).collect()
        } else {
            plotters::coord::types::RangedCoordf64::from(self.low..self.high).key_points(7)
        };
        let label = |value: f64| format!("{:.6}", value + 1e-12).trim_end_matches('0').trim_end_matches('.').to_owned();
        let shown = values.into_iter().filter(|&value| self.holds(value));
        shown.map(|value| (value, label(value))).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Line,
    Dashed,
    /// A line with the area under it filled.
    Area,
    Dots,
    /// Dots on a line.
    Joined,
}

struct Series {
    name: String,
    mark: Mark,
    colour: RGBColor,
    points: Vec<(f64, f64)>,
    /// A vertical range for each point, or none.
    ranges: Vec<(f64, f64)>,
}

pub struct Chart {
    title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
}

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

impl Chart {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, series: Vec::new() }
    }

    /// Adds a series. One with an empty name stays out of the legend, and a point off the axes is not drawn.
    pub fn with(
        mut self,
        name: impl Into<String>,
        mark: Mark,
        colour: RGBColor,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        let points = points.into_iter().collect();
        self.series.push(Series { name: name.into(), mark, colour, points, ranges: Vec::new() });
        self
    }

    /// Gives each point of the last series a vertical range.
    pub fn with_ranges(mut self, ranges: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.series.last_mut().expect("ranges follow a series").ranges.extend(ranges);
        self
    }

    pub fn svg(self) -> Result<String> {
        grid(&[self], 1)
    }

    fn legend(&self) -> impl Iterator<Item = &Series> {
        self.series.iter().filter(|series| !series.name.is_empty())
    }

    fn position(&self, (x, y): (f64, f64)) -> (i32, i32) {
        let between = |from: i32, to: i32, share: f64| {
            from * ZOOM + (f64::from((to - from) * ZOOM) * share.clamp(0.0, 1.0)) as i32
        };
        (between(LEFT, WIDTH - 18, self.x.place(x)), between(PLOT_HEIGHT - 44, 32, self.y.place(y)))
    }

    fn draw(&self, canvas: &Canvas) -> Drawn {
        self.draw_frame(canvas)?;
        for series in &self.series {
            for (&(x, _), &(low, high)) in series.points.iter().zip(&series.ranges).filter(|bar| bar.1.0 <= bar.1.1) {
                let ends = [low, high].map(|y| self.position((x, y)));
                canvas.draw(&PathElement::new(ends, series.colour.mix(0.55).stroke_width(5)))?;
            }
            let shown = series.points.iter().filter(|&&(x, y)| self.x.holds(x) && self.y.holds(y));
            let mut points: Vec<_> = shown.map(|&point| self.position(point)).collect();
            points.dedup();
            if let (Mark::Area, Some(first), Some(last)) = (series.mark, points.first(), points.last()) {
                let floor = self.position((self.x.low, self.y.low)).1;
                let outline = [points.as_slice(), &[(last.0, floor), (first.0, floor)]].concat();
                canvas.draw(&Polygon::new(outline, series.colour.mix(0.15)))?;
            }
            series.stroke(canvas, &points, &points)?;
        }
        for (series, line) in self.legend().zip(0..) {
            let (left, y) = (LEFT * ZOOM, (PLOT_HEIGHT + 8 + line * LEGEND_LINE) * ZOOM);
            series.stroke(canvas, &[(left, y), (left + 22 * ZOOM, y)], &[(left + 11 * ZOOM, y)])?;
            canvas.draw_text(&series.name, &font(12, HPos::Left), (left + 30 * ZOOM, y))?;
        }
        Ok(())
    }

    fn draw_frame(&self, canvas: &Canvas) -> Drawn {
        let ((left, bottom), (right, top)) =
            (self.position((self.x.low, self.y.low)), self.position((self.x.high, self.y.high)));
        let rule = RGBColor(226, 229, 233).stroke_width(3);
        for (value, label) in self.x.ticks() {
            let x = self.position((value, self.y.low)).0;
            canvas.draw(&PathElement::new([(x, top), (x, bottom)], rule))?;
            canvas.draw_text(&label, &font(11, HPos::Center), (x, bottom + 12 * ZOOM))?;
        }
        for (value, label) in self.y.ticks() {
            let y = self.position((self.x.low, value)).1;
            canvas.draw(&PathElement::new([(left, y), (right, y)], rule))?;
            canvas.draw_text(&label, &font(11, HPos::Right), (left - 6 * ZOOM, y))?;
        }
        canvas.draw(&PathElement::new([(left, top), (left, bottom), (right, bottom)], GREY.stroke_width(4)))?;
        canvas.draw_text(&self.title, &font(14, HPos::Left), (left, 14 * ZOOM))?;
        canvas.draw_text(&self.x.label, &font(12, HPos::Center), (left.midpoint(right), bottom + 30 * ZOOM))?;
        let upright = font(12, HPos::Center).transform(FontTransform::Rotate270);
        canvas.draw_text(&self.y.label, &upright, (10 * ZOOM, top.midpoint(bottom)))
    }
}

impl Series {
    fn stroke(&self, canvas: &Canvas, line: &[(i32, i32)], dots: &[(i32, i32)]) -> Drawn {
        match self.mark {
            Mark::Dots => {}
            Mark::Dashed => {
                let style = self.colour.stroke_width(5);
                canvas.draw(&plotters::element::DashedPathElement::new(line.to_vec(), 5 * ZOOM, 4 * ZOOM, style))?;
            }
            _ => canvas.draw(&PathElement::new(line, self.colour.stroke_width(7)))?,
        }
        for &dot in dots.iter().filter(|_| matches!(self.mark, Mark::Dots | Mark::Joined)) {
            canvas.draw(&Circle::new(dot, 14, self.colour.filled()))?;
        }
        Ok(())
    }
}

fn font(pixels: i32, anchor: HPos) -> TextStyle<'static> {
    // plotters' SVG backend divides a font's size by 1.24.
    ("sans-serif", f64::from(pixels * ZOOM) * 1.24).into_font().color(&INK).pos(Pos::new(anchor, VPos::Center))
}

/// The charts in rows of `columns`, as one SVG document.
pub fn grid(charts: &[Chart], columns: usize) -> Result<String> {
    let legend_lines = charts.iter().map(|chart| chart.legend().count()).max().unwrap_or(0) as i32;
    let rows = charts.len().div_ceil(columns);
    let (width, height) = (WIDTH * columns as i32, (PLOT_HEIGHT + 8 + legend_lines * LEGEND_LINE) * rows as i32);
    let mut svg = String::new();
    let mut draw = || {
        let canvas =
            SVGBackend::with_string(&mut svg, ((width * ZOOM) as u32, (height * ZOOM) as u32)).into_drawing_area();
        canvas.fill(&WHITE)?;
        charts.iter().zip(canvas.split_evenly((rows, columns))).try_for_each(|(chart, cell)| chart.draw(&cell))?;
        canvas.present()
    };
    draw().map_err(super::not_rendered)?;
    let size = |zoom| format!(r#"width="{}" height="{}""#, width * zoom, height * zoom);
    Ok(svg.replacen(&size(ZOOM), &size(1), 1))
}
