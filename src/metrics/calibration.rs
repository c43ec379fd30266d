//! Cox's calibration line: a logistic regression of the labels on the risks' log odds.

use super::log_odds;

/// Newton's next error is about the square of a step, so this leaves one of 1e-10.
const LAST_STEP: f64 = 1e-5;
const MOST_STEPS: usize = 200;

/// Under 1 is overconfident. It is NaN when the classes' risks don't overlap, for then no finite slope fits best.
pub fn calibration_slope(risks: &[f64], labels: &[bool]) -> f64 {
    Calibration::new(risks, labels).slope(|_| 1.0)
}

/// Risks and labels, made ready for any number of resamples.
pub struct Calibration<'a> {
    labels: &'a [bool],
    odds: Vec<f64>,
    /// The log odds, standardised. That keeps the Hessian well conditioned when the risks hardly differ.
    places: Vec<f64>,
    spread: f64,
    /// The line of the whole sample, from which that of a resample is a step or two away.
    start: [f64; 2],
}

struct Point {
    x: f64,
    label: bool,
    weight: f64,
}

impl<'a> Calibration<'a> {
    pub fn new(risks: &[f64], labels: &'a [bool]) -> Self {
        assert_eq!(risks.len(), labels.len());
        let mut places: Vec<f64> = risks.iter().map(|&risk| log_odds(risk)).collect();
        let odds = places.iter().map(|x| x.exp()).collect();
        let mean = places.iter().sum::<f64>() / places.len() as f64;
        let spread = (places.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / places.len() as f64).sqrt();
        places.iter_mut().for_each(|x| *x = (*x - mean) / spread);
        let unstarted = Self { labels, odds, places, spread, start: [0.0; 2] };
        Self { start: unstarted.line(|_| 1.0).unwrap_or_default(), ..unstarted }
    }

    pub fn slope(&self, weight: impl Fn(usize) -> f64) -> f64 {
        self.line(weight).map_or(f64::NAN, |line| line[1] / self.spread)
    }

    /// What must be added to all the log odds to make the risks right on average. It is NaN for one class.
    pub fn intercept(&self, weight: impl Fn(usize) -> f64) -> f64 {
        let weights: Vec<f64> = (0..self.labels.len()).map(weight).collect();
        let total = |label: bool| weights.iter().zip(self.labels).filter(|own| *own.1 == label).map(|own| own.0).sum();
        let (positives, negatives): (f64, f64) = (total(true), total(false));
        let (mut shift, mut low, mut high) = (0.0_f64, -80.0, 80.0);
        for _ in 0..if positives > 0.0 && negatives > 0.0 { MOST_STEPS } else { 0 } {
            let (against, mut expected, mut curvature) = ((-shift).exp(), 0.0, 0.0);
            for (odds, weight) in self.odds.iter().zip(&weights) {
                let risk = odds / (odds + against);
                (expected, curvature) = (expected + weight * risk, curvature + weight * risk * (1.0 - risk));
            }
            let next = shift + (positives - expected) / curvature;
            if (next - shift).abs() < LAST_STEP {
                return next;
            }
            *(if expected < positives { &mut low } else { &mut high }) = shift;
            shift = if low < next && next < high { next } else { f64::midpoint(low, high) };
        }
        f64::NAN
    }

    fn line(&self, weight: impl Fn(usize) -> f64) -> Option<[f64; 2]> {
        let point = |index| Point { x: self.places[index], label: self.labels[index], weight: weight(index) };
        let points: Vec<Point> = (0..self.labels.len()).map(point).filter(|point| point.weight > 0.0).collect();
        if !classes_overlap(&points) {
            return None;
        }
        let mut line = self.start;
        let (mut loss, mut step) = newton_step(&points, line);
        for _ in 0..MOST_STEPS {
            let next = [line[0] + step[0], line[1] + step[1]];
            if step[0].abs() + step[1].abs() < LAST_STEP {
                return Some(next);
            }
            match newton_step(&points, next) {
                (next_loss, next_step) if next_loss <= loss => (line, loss, step) = (next, next_loss, next_step),
                _ => step = step.map(|part| part / 2.0),
            }
        }
        None
    }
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
