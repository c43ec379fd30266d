//! Gibbs sweeps that start from the filter's particles.
//!
//! The filter finds the modes and their weights, but its particles descend from few labellings of the first ROIs. A
//! sweep cannot cross between modes, but it renews the labels within one, and gives each ROI's chance given all the
//! others, which varies far less than its label does. It leaves the posterior unchanged, so it adds no bias.

use super::field::{Field, Labelling, Labels, Scene};
use crate::Result;
use crate::numeric::special::sigmoid;
use crate::posterior::separable::minors::too_extreme;
use crate::posterior::separable::pace::Pace;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

pub struct Chain<'a, 'w> {
    scene: Scene<'a>,
    field: &'a mut dyn Field,
    pace: &'a mut Pace<'w>,
    pub state: Labelling,
}

/// One ROI, weighed against the labels of the others.
struct Choice {
    place: usize,
    own: Option<usize>,
    /// What it adds to ln(|A|/|B|) in each class.
    ratios: [f64; 2],
    /// ln of its pivot of A in the positive class over that in the negative one.
    volume: f64,
}

impl<'a, 'w> Chain<'a, 'w> {
    pub fn new(scene: Scene<'a>, field: &'a mut dyn Field, pace: &'a mut Pace<'w>, labels: &Labels) -> Result<Self> {
        field.clear()?;
        let mut chain = Self { scene, field, pace, state: Labelling::default() };
        for place in (0..scene.order.rois.len()).rev() {
            let choice = chain.weigh(place, None)?;
            chain.assign(&choice, labels.get(place))?;
        }
        Ok(chain)
    }

    fn weigh(&mut self, place: usize, own: Option<usize>) -> Result<Choice> {
        let mut pivots = self.field.weigh(place, own);
        if let Some(known) = self.scene.known(place) {
            pivots[1 - known] = [1.0; 2];
        }
        if !pivots.as_flattened().iter().all(|&pivot| pivot > 0.0 && pivot.is_finite()) {
            return Err(too_extreme(self.scene.order.rois[place]));
        }
        self.pace.spend(400)?;
        Ok(Choice { place, own, ratios: pivots.map(|[a, b]| (a / b).ln()), volume: (pivots[1][0] / pivots[0][0]).ln() })
    }

    fn log_odds(&self, choice: &Choice) -> f64 {
        let [negative, positive] = [0, 1].map(|class| {
            let is_in = choice.own == Some(class);
            let ratio = self.state.ratios[class] - f64::from(is_in) * choice.ratios[class];
            let (constant, slope) = self.scene.joining(class, self.state.sizes[class] - usize::from(is_in), ratio);
            constant + slope * choice.ratios[class]
        });
        let weights = self.scene.task.weights;
        positive - negative - 0.5 * weights.power * weights.dimension as f64 * choice.volume
    }

    fn assign(&mut self, choice: &Choice, class: usize) -> Result<()> {
        if choice.own == Some(class) {
            return Ok(());
        }
        if let Some(own) = choice.own {
            self.state.sizes[own] -= 1;
            self.state.ratios[own] -= choice.ratios[own];
        }
        self.state.labels.set(choice.place, class);
        self.state.sizes[class] += 1;
        self.state.ratios[class] += choice.ratios[class];
        self.pace.spend(self.field.assign(choice.place, choice.own, class))
    }

    fn reconsider(&mut self, place: usize) -> Result<Choice> {
        self.weigh(place, Some(self.state.labels.get(place)))
    }

    pub fn jump(&mut self, labels: &Labels) -> Result<()> {
        for place in 0..self.scene.order.unknown {
            if self.state.labels.get(place) != labels.get(place) {
                let choice = self.reconsider(place)?;
                self.assign(&choice, labels.get(place))?;
            }
        }
        Ok(())
    }

    /// Redraws each label in turn. Adds 1 in all to `counts`, and each ROI's chance to its entry of `risks`.
    pub fn sweep(&mut self, rng: &mut ChaCha8Rng, risks: &mut [f64], counts: &mut [f64]) -> Result<()> {
        let share = 1.0 / risks.len() as f64;
        for (place, risk) in risks.iter_mut().enumerate() {
            let choice = self.reconsider(place)?;
            let chance = sigmoid(self.log_odds(&choice));
            let others = self.state.sizes[1] - self.state.labels.get(place);
            *risk += chance;
            counts[others] += share * (1.0 - chance);
            counts[others + 1] += share * chance;
            self.assign(&choice, usize::from(rng.random::<f64>() < chance))?;
        }
        Ok(())
    }

    /// Changes one label at a time for as long as that raises the weight.
    pub fn climb(&mut self) -> Result<()> {
        /// Rounding must not be able to send a label back and forth.
        const LEAST_GAIN: f64 = 1e-6;
        for _ in 0..self.scene.order.unknown {
            let before = self.state.labels;
            for place in 0..self.scene.order.unknown {
                let choice = self.reconsider(place)?;
                let log_odds = self.log_odds(&choice);
                if log_odds.abs() > LEAST_GAIN {
                    self.assign(&choice, usize::from(log_odds > 0.0))?;
                }
            }
            if self.state.labels == before {
                break;
            }
        }
        Ok(())
    }
}
