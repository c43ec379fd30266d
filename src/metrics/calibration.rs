//! Cox's calibration slope.

use super::log_odds;

/// The slope of a logistic regression of the labels on the risks' log odds: under 1 is overconfident.
/// It is NaN when the classes' risks don't overlap, for then no finite slope fits best.
pub fn calibration_slope(risks: &[f64], labels: &[bool]) -> f64 {
    let log_odds: Vec<f64> = risks.iter().map(|&risk| log_odds(risk)).collect();
    weighted_calibration_slope(&log_odds, labels, |_| 1.0)
}

/// As [`calibration_slope`], from log odds.
pub fn weighted_calibration_slope(log_odds: &[f64], labels: &[bool], weight: impl Fn(usize) -> f64) -> f64 {
    assert_eq!(log_odds.len(), labels.len());
    let point = |index| Point { x: log_odds[index], label: labels[index], weight: weight(index) };
    let mut points: Vec<Point> = (0..labels.len()).map(point).filter(|point| point.weight > 0.0).collect();
    if !classes_overlap(&points) {
        return f64::NAN;
    }
    // Standardising keeps the Hessian well conditioned when the risks hardly differ.
    let total: f64 = points.iter().map(|point| point.weight).sum();
    let mean = points.iter().map(|point| point.weight * point.x).sum::<f64>() / total;
    let spread = (points.iter().map(|point| point.weight * (point.x - mean).powi(2)).sum::<f64>() / total).sqrt();
    points.iter_mut().for_each(|point| point.x = (point.x - mean) / spread);

    let mut line = [0.0; 2];
    let (mut loss, mut step) = newton_step(&points, line);
    for _ in 0..200 {
        let next = [line[0] + step[0], line[1] + step[1]];
        if step[0].abs() + step[1].abs() < 1e-6 {
            return next[1] / spread;
        }
        match newton_step(&points, next) {
            (next_loss, next_step) if next_loss <= loss => (line, loss, step) = (next, next_loss, next_step),
            _ => step = step.map(|part| part / 2.0),
        }
    }
    f64::NAN
}

struct Point {
    x: f64,
    label: bool,
    weight: f64,
}

fn classes_overlap(points: &[Point]) -> bool {
    let [negative, positive] = [false, true].map(|label| {
        let own = points.iter().filter(|point| point.label == label);
        own.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), point| (low.min(point.x), high.max(point.x)))
    });
    positive.0 < negative.1 && negative.0 < positive.1
}

/// The loss at `[intercept, slope]`, and the Newton step from there.
fn newton_step(points: &[Point], line: [f64; 2]) -> (f64, [f64; 2]) {
    let (mut loss, mut gradient, mut hessian) = (0.0, [0.0; 2], [0.0; 3]);
    for &Point { x, label, weight } in points {
        let sign = if label { 1.0 } else { -1.0 };
        let margin = sign * (line[0] + line[1] * x);
        let odds = (-margin.abs()).exp();
        let likelier = 1.0 / (1.0 + odds);
        loss += weight * ((-margin).max(0.0) - likelier.ln());
        let residual = weight * sign * if margin > 0.0 { odds * likelier } else { likelier };
        let curvature = weight * odds * likelier * likelier;
        gradient = [gradient[0] + residual, gradient[1] + residual * x];
        hessian = [hessian[0] + curvature, hessian[1] + curvature * x, hessian[2] + curvature * x * x];
    }
    let ([a, b, c], [u, v]) = (hessian, gradient);
    (loss, [c * u - b * v, a * v - b * u].map(|part| part / (a * c - b * b)))
}
