//! The engine for a few ROIs with a term for each pair. A labelling z weighs exp(Σ zⱼ aⱼ + Σ zᵢ zⱼ bᵢⱼ).

use super::Posterior;
use crate::Result;
use crate::numeric::refill;
use crate::numeric::special::log_sum_exp;
use crate::numeric::summary::arg_max;

/// Every labelling is weighed, on the stack.
pub const MOST_PAIRED: usize = 10;

/// bᵢⱼ is at `[i][j]`, for j < i.
pub type Pairs = Vec<[f64; MOST_PAIRED]>;

/// `power` multiplies the pairs' terms.
pub(super) fn posterior(
    scores: &[f64],
    (pairs, power): (&Pairs, f64),
    known: &[Option<bool>],
    out: &mut Posterior,
) -> Result<()> {
    let (count, mut logs) = (scores.len(), [0.0; 1 << MOST_PAIRED]);
    let logs = &mut logs[..1 << count];
    let positives = |labelling: usize| (0..count).filter(move |roi| labelling >> roi & 1 == 1);
    for labelling in 1..logs.len() {
        let last = labelling.ilog2() as usize;
        let others = labelling ^ 1 << last;
        logs[labelling] =
            logs[others] + scores[last] + power * positives(others).map(|roi| pairs[last][roi]).sum::<f64>();
    }
    for (labelling, log) in logs.iter_mut().enumerate() {
        if known.iter().enumerate().any(|(roi, label)| *label == Some(labelling >> roi & 1 == 0)) {
            *log = f64::NEG_INFINITY;
        }
    }
    (out.log_total, out.approximate) = (log_sum_exp(logs), false);
    refill(&mut out.risks, count, 0.0)?;
    refill(&mut out.errors, count, 0.0)?;
    refill(&mut out.counts, count + 1, 0.0)?;
    refill(&mut out.mode, count, false)?;
    positives(arg_max(logs.iter().copied())).for_each(|roi| out.mode[roi] = true);
    for (labelling, log) in logs.iter().enumerate() {
        let chance = (log - out.log_total).exp();
        positives(labelling).for_each(|roi| out.risks[roi] += chance);
        out.counts[labelling.count_ones() as usize] += chance;
    }
    for (roi, risk) in out.risks.iter_mut().enumerate() {
        *risk = known.get(roi).copied().flatten().map_or(risk.min(1.0), f64::from);
    }
    Ok(())
}
