//! The ROC curve and the area under it.

/// The chance that a positive outranks a negative, with a tie counted as half. Any scores will do.
pub fn auc(scores: &[f64], labels: &[bool]) -> f64 {
    Ranking::new(scores, labels).auc(|_| 1.0)
}

/// ROIs from the highest score down, sorted once for any number of resamples.
pub struct Ranking {
    /// Empty when a score is NaN.
    ranked: Vec<Ranked>,
}

struct Ranked {
    index: usize,
    score: f64,
    label: bool,
}

impl Ranking {
    pub fn new(scores: &[f64], labels: &[bool]) -> Self {
        assert_eq!(scores.len(), labels.len());
        if scores.iter().any(|score| score.is_nan()) {
            return Self { ranked: Vec::new() };
        }
        let rank = |(index, (&score, &label))| Ranked { index, score, label };
        let mut ranked: Vec<_> = scores.iter().zip(labels).enumerate().map(rank).collect();
        ranked.sort_unstable_by(|a, b| b.score.total_cmp(&a.score));
        Self { ranked }
    }

    pub fn auc(&self, weight: impl Fn(usize) -> f64) -> f64 {
        let (mut area, mut last) = (0.0, [0.0; 2]);
        for next in self.called_positive(weight) {
            area += (next[0] - last[0]) * (next[1] + last[1]) / 2.0;
            last = next;
        }
        area / (last[0] * last[1])
    }

    /// (false positive rate, true positive rate) at each distinct score, from (0, 0) to (1, 1).
    pub fn roc(&self) -> Vec<(f64, f64)> {
        let counts: Vec<_> = std::iter::once([0.0; 2]).chain(self.called_positive(|_| 1.0)).collect();
        let [negatives, positives] = counts[counts.len() - 1];
        counts.iter().map(|called| (called[0] / negatives, called[1] / positives)).collect()
    }

    /// The weight of the negatives and of the positives at or above each distinct score.
    fn called_positive(&self, weight: impl Fn(usize) -> f64) -> impl Iterator<Item = [f64; 2]> {
        self.ranked.chunk_by(|a, b| a.score == b.score).scan([0.0; 2], move |totals, tied| {
            tied.iter().for_each(|roi| totals[usize::from(roi.label)] += weight(roi.index));
            Some(*totals)
        })
    }
}
