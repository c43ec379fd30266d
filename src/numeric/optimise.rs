//! Maximising a function of a few variables.

/// Where `f` is greatest in `low..=high`, to within `tolerance`, by golden section. It takes `f` to have one peak.
pub fn peak(mut low: f64, mut high: f64, tolerance: f64, mut f: impl FnMut(f64) -> f64) -> f64 {
    const GOLDEN: f64 = 0.618_033_988_749_894_9;
    let (mut left, mut right) = (high - GOLDEN * (high - low), low + GOLDEN * (high - low));
    let (mut at_left, mut at_right) = (f(left), f(right));
    while high - low > tolerance {
        if at_left >= at_right {
            (high, right, at_right) = (right, left, at_left);
            left = high - GOLDEN * (high - low);
            at_left = f(left);
        } else {
            (low, left, at_left) = (left, right, at_right);
            right = low + GOLDEN * (high - low);
            at_right = f(right);
        }
    }
    if at_left >= at_right { left } else { right }
}

/// A point near `start` where `f` is greatest, and the value there, by the simplex search of Nelder and Mead (1965).
/// It stops when the simplex, whose first edges are 1 long, has values within `tolerance` of each other.
pub fn summit(start: &[f64], tolerance: f64, mut f: impl FnMut(&[f64]) -> f64) -> (Vec<f64>, f64) {
    const MOST_STEPS_PER_VARIABLE: usize = 25;
    let size = start.len();
    let mut valued = |point: Vec<f64>| {
        let value = f(&point);
        (point, value)
    };
    let corner = |moved: usize| start.iter().enumerate().map(|(at, x)| x + f64::from(at == moved)).collect();
    let mut simplex: Vec<(Vec<f64>, f64)> = (0..=size).map(corner).map(&mut valued).collect();
    let between =
        |from: &[f64], to: &[f64], share: f64| from.iter().zip(to).map(|(a, b)| a + share * (b - a)).collect();
    for step in 0.. {
        simplex.sort_by(|a, b| b.1.total_cmp(&a.1));
        if step == MOST_STEPS_PER_VARIABLE * size || (step > 2 && simplex[0].1 - simplex[size].1 < tolerance) {
            break;
        }
        let mean = |at: usize| simplex[..size].iter().map(|corner| corner.0[at]).sum::<f64>() / size as f64;
        let centre: Vec<f64> = (0..size).map(mean).collect();
        let mut toward_worst = |share: f64| valued(between(&centre, &simplex[size].0, share));
        let mut next = toward_worst(-1.0);
        if next.1 > simplex[0].1 {
            next = std::cmp::max_by(next, toward_worst(-2.0), |a, b| a.1.total_cmp(&b.1));
        } else if next.1 <= simplex[size - 1].1 {
            next = std::cmp::max_by(next, toward_worst(0.5), |a, b| a.1.total_cmp(&b.1));
        }
        if next.1 > simplex[size].1 {
            simplex[size] = next;
        } else {
            (1..=size).for_each(|at| simplex[at] = valued(between(&simplex[0].0, &simplex[at].0, 0.5)));
        }
    }
    simplex.swap_remove(0)
}
