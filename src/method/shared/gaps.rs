//! `shared` with missing values integrated out.
//!
//! In the basis of the axes, a missing feature leaves a row free along one direction. With Pⱼ the projection away from
//! those of ROI j, rⱼ = Pⱼ(yⱼ − μ), gⱼ = PⱼΔ and LLᵀ = I + √Λ (Σ Pⱼ) √Λ, integrating u out gives a labelling the log weight
//!
//! ```text
//! Σ zⱼ (Δ·rⱼ − Δ·gⱼ/2) + ½ |L⁻¹ √Λ (Σ rⱼ − Σ zⱼ gⱼ)|²
//! ```
//!
//! Where all the ROIs lack the same features, the gⱼ are equal and the labels are still coupled by their count alone.

use super::Shared;
use crate::Result;
use crate::method::{NARROW, Sample};
use crate::numeric::linalg::{add_scaled, factor, inner, not_positive_definite, solve_lower};
use crate::posterior::paired::MOST_PAIRED;
use crate::posterior::{Form, Terms};

type Vector = [f64; NARROW];

/// An orthonormal basis of the directions that an ROI's gaps leave free.
struct Free {
    directions: [Vector; NARROW],
    count: usize,
}

impl Free {
    fn remove_from(&self, mut vector: Vector) -> Vector {
        for direction in &self.directions[..self.count] {
            let along = inner(direction, &vector);
            add_scaled(&mut vector, -along, direction);
        }
        vector
    }
}

impl Shared {
    /// ROIs whose gaps differ must be at most [`MOST_PAIRED`].
    #[cold]
    pub fn terms_with_gaps(&self, sample: &Sample, terms: &mut Terms) -> Result<()> {
        let (width, is_even) = (sample.width, sample.has_even_gaps());
        let difference = self.each_axis(|axis| self.axes[axis].separation.sqrt());
        let roots = self.each_axis(|axis| self.axes[axis].variance.sqrt());
        let mut free = Free { directions: [[0.0; NARROW]; NARROW], count: 0 };
        let (mut system, mut sum, mut pulls) = ([0.0; NARROW * NARROW], [0.0; NARROW], [[0.0; NARROW]; MOST_PAIRED]);
        for roi in 0..sample.count {
            if roi == 0 || !is_even {
                self.find_free(sample, roi, &difference, &mut free);
                pulls[roi] = free.remove_from(difference);
                let rois = if is_even { sample.count as f64 } else { 1.0 };
                for (i, row) in system.chunks_exact_mut(width).take(width).enumerate() {
                    row[i] += rois;
                    free.directions[..free.count].iter().for_each(|away| add_scaled(row, -rois * away[i], away));
                }
            }
            let offset = |axis: usize| inner(&self.axes[axis].direction, sample.row(roi)) - self.axes[axis].origin;
            let residual = free.remove_from(self.each_axis(|axis| on_axis(offset(axis), difference[axis])));
            add_scaled(&mut sum, 1.0, &residual);
            let pull = &pulls[if is_even { 0 } else { roi }];
            terms.scores[roi] = inner(&difference, &residual) - inner(&difference, pull) / 2.0;
        }

        for (i, j) in (0..width).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            system[i * width + j] = system[i * width + j] * roots[i] * roots[j] + f64::from(i == j);
        }
        factor(&mut system, width).map_err(|_| not_positive_definite())?;
        let pulls = &mut pulls[..if is_even { 1 } else { sample.count }];
        for vector in pulls.iter_mut().chain([&mut sum]) {
            vector.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root);
            solve_lower(&system, width, &mut vector[..width]);
        }
        if is_even {
            let (slope, curvature) = (-inner(&pulls[0], &sum), inner(&pulls[0], &pulls[0]));
            terms
                .coupling
                .iter_mut()
                .zip(0..)
                .for_each(|(term, k)| *term = f64::from(k) * (slope + f64::from(k) * curvature / 2.0));
            return Ok(());
        }
        terms.form = Form::Paired;
        crate::numeric::set_len(&mut terms.pairs, sample.count)?;
        for (roi, pull) in pulls.iter().enumerate() {
            terms.scores[roi] += inner(pull, pull) / 2.0 - inner(pull, &sum);
            (0..roi).for_each(|other| terms.pairs[roi][other] = inner(pull, &pulls[other]));
        }
        Ok(())
    }

    fn each_axis(&self, value: impl Fn(usize) -> f64) -> Vector {
        std::array::from_fn(|axis| if axis < self.axes.len() { value(axis) } else { 0.0 })
    }

    fn find_free(&self, sample: &Sample, roi: usize, difference: &Vector, free: &mut Free) {
        free.count = 0;
        for feature in (0..sample.width).filter(|&feature| sample.is_missing(roi, feature)) {
            let along = self.each_axis(|axis| on_axis(self.axes[axis].direction[feature], difference[axis]));
            // Twice, since once leaves rounding errors that grow.
            let rest = free.remove_from(free.remove_from(along));
            let length = inner(&rest, &rest).sqrt();
            if length > 0.0 {
                free.directions[free.count] = rest.map(|value| value / length);
                free.count += 1;
            }
        }
    }
}

/// An axis stores its basis vector times Δ's coordinate, which this takes out again.
fn on_axis(scaled: f64, difference: f64) -> f64 {
    if difference > 0.0 { scaled / difference } else { 0.0 }
}
