//! Bisection.

const STEPS: usize = 32;

/// The point between `from` and `to` at which `holds` stops being true.
pub fn bisect(mut from: f64, mut to: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..STEPS {
        let middle = from.midpoint(to);
        if holds(middle) { from = middle } else { to = middle }
    }
    from.midpoint(to)
}
