//! Sorting by any rule. One copy serves every caller, where a generic sort adds kilobytes to the library for each.

use std::cmp::Ordering;

/// Ties fall in the order of the indices. It allocates no memory.
#[inline(never)]
pub fn sort(indices: &mut [usize], rule: &dyn Fn(usize, usize) -> Ordering) {
    indices.sort_unstable_by(|&a, &b| rule(a, b).then(a.cmp(&b)));
}

/// Puts the first `count` of that order before the rest.
#[inline(never)]
pub fn divide(indices: &mut [usize], count: usize, rule: &dyn Fn(usize, usize) -> Ordering) {
    indices.select_nth_unstable_by(count, |&a, &b| rule(a, b).then(a.cmp(&b)));
}
