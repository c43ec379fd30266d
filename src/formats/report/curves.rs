//! The charts of an evaluation.

use super::chart::{Axis, Chart, GREY, Mark, PALETTE};
use crate::method::{RhoPosterior, SeparablePosterior};
use crate::study::evaluate::{Curves, Figures, LearningCurve};
use crate::study::plan::Forecast;

const DIAGONAL: [(f64, f64); 2] = [(0.0, 0.0), (1.0, 1.0)];

pub fn roc(figures: &Figures, curves: &Curves) -> Chart {
    // A page needs no more detail than this, however many ROIs there are.
    const STEPS: f64 = 1_000.0;
    let mut curve = curves.roc.clone();
    curve.dedup_by_key(|(x, y)| ((*x + *y) * STEPS).floor());
    let point = figures.operating_point;
    Chart::new("ROC curve", Axis::unit("1 − specificity"), Axis::unit("Sensitivity"))
        .with("", Mark::Dashed, GREY, DIAGONAL)
        .with("Held-out risks", Mark::Line, PALETTE[0], curve)
        .with(
            "At the model's threshold",
            Mark::Dots,
            PALETTE[1],
            [(1.0 - point.specificity.value, point.sensitivity.value)],
        )
        .with_ranges([(point.sensitivity.low, point.sensitivity.high)])
}

pub fn calibration(_: &Figures, curves: &Curves) -> Chart {
    let groups = &curves.calibration;
    Chart::new("Calibration", Axis::unit("Mean risk"), Axis::unit("Share that were positive"))
        .with(
            "Groups of like risk",
            Mark::Joined,
            PALETTE[0],
            groups.iter().map(|group| (group.mean_risk, group.observed.value)),
        )
        .with_ranges(groups.iter().map(|group| (group.observed.low, group.observed.high)))
        .with("Perfect", Mark::Dashed, GREY, DIAGONAL)
}

pub fn decision_curve(figures: &Figures, curves: &Curves) -> Chart {
    let top = 1.05 * figures.positives as f64 / figures.cases as f64;
    let (floor, curve) = (-0.2 * top, &curves.decision_curve);
    Chart::new("Decision curve", Axis::unit("Threshold of risk"), Axis::new("Net benefit", floor, top))
        .with("", Mark::Dashed, GREY, [(0.0, 0.0), (1.0, 0.0)])
        .with("Act on the risks", Mark::Line, PALETTE[0], curve.iter().map(|at| (at.threshold, at.model)))
        .with("Act on all", Mark::Line, PALETTE[4], curve.iter().map(|at| (at.threshold, at.all_positive)))
}

pub fn rho(posterior: &SeparablePosterior) -> Chart {
    let RhoPosterior { rho, density, .. } = &posterior.rho;
    let reach = (rho.high - rho.low).max(0.05 * rho.value) / 2.0;
    let (label, ceiling) = if posterior.kernel.is_spatial() { ("ρ (mm)", f64::INFINITY) } else { ("ρ", 1.0) };
    let (low, high) = ((rho.low - reach).max(0.0), (rho.high + reach).min(ceiling));
    // The density between the points of its grid, which need not include the interval's ends.
    let at = |rho: f64| match density.windows(2).find(|pair| pair[0].0 <= rho && rho < pair[1].0) {
        Some(&[(x0, y0), (x1, y1)]) => y0 + (y1 - y0) * (rho - x0) / (x1 - x0),
        _ => f64::NAN,
    };
    let between = |from: f64, to: f64| -> Vec<(f64, f64)> {
        (0..=200).map(|step| from + (to - from) * f64::from(step) / 200.0).map(|rho| (rho, at(rho))).collect()
    };
    let (whole, inside) = (between(low, high), between(rho.low, rho.high));
    let peak = whole.iter().chain(&inside).map(|point| point.1).fold(0.0, f64::max);
    let relative = |points: Vec<(f64, f64)>| points.into_iter().map(move |(rho, density)| (rho, density / peak));
    Chart::new("Posterior of ρ", Axis::new(label, low, high), Axis::new("Density, as a share of its peak", 0.0, 1.05))
        .with("", Mark::Line, PALETTE[0], relative(whole))
        .with("Shaded: the 95% interval", Mark::Area, PALETTE[0], relative(inside))
}

pub fn learning(curve: &LearningCurve) -> Chart {
    let points = &curve.points;
    let theory =
        |error: fn(&Forecast) -> f64| points.iter().map(move |at| (at.per_group as f64, 1.0 - error(&at.theory)));
    let [fewest, most] = [0, points.len() - 1].map(|index| points[index].per_group as f64);
    let lowest = points.iter().map(|at| at.accuracy.low.min(at.accuracy.value)).fold(0.45, f64::min);
    let sizes = Axis::new("Subjects in each group", 0.9 * fewest, 1.1 * most).logarithmic();
    Chart::new("Learning curve", sizes, Axis::new("Accuracy", lowest, 1.0))
        .with(
            "Leave-one-out",
            Mark::Joined,
            PALETTE[0],
            points.iter().map(|at| (at.per_group as f64, at.accuracy.value)),
        )
        .with_ranges(points.iter().map(|at| (at.accuracy.low, at.accuracy.high)))
        .with("Theory: everything estimated", Mark::Dashed, PALETTE[1], theory(|at| at.expected_error))
        .with("Theory: covariance known", Mark::Dashed, PALETTE[2], theory(|at| at.expected_error_known_covariance))
        .with("Theory: direction known", Mark::Dashed, PALETTE[4], theory(|at| at.expected_error_known_direction))
        .with("Bayes limit", Mark::Dashed, GREY, theory(|at| at.bayes_error))
}
