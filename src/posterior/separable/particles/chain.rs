//! One whole labelling under one node, and the moves that change it.

use super::blocks::Beam;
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
            let (constant, slope) =
                self.scene.joining(choice.place, class, self.state.sizes[class] - usize::from(is_in), ratio);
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
        (0..self.scene.order.unknown).try_for_each(|place| self.relabel(place, labels.get(place)))
    }

    fn relabel(&mut self, place: usize, class: usize) -> Result<()> {
        if self.state.labels.get(place) == class {
            return Ok(());
        }
        let choice = self.reconsider(place)?;
        self.assign(&choice, class)
    }

    /// Redraws each label in turn, and writes each ROI's chance. Adds `weight` in all to `counts`.
    pub fn sweep(&mut self, rng: &mut ChaCha8Rng, chances: &mut [f64], counts: &mut [f64], weight: f64) -> Result<()> {
        let share = weight / chances.len() as f64;
        for (place, chance) in chances.iter_mut().enumerate() {
            let choice = self.reconsider(place)?;
            *chance = sigmoid(self.log_odds(&choice));
            let others = self.state.sizes[1] - self.state.labels.get(place);
            counts[others] += share * (1.0 - *chance);
            counts[others + 1] += share * *chance;
            self.assign(&choice, usize::from(rng.random::<f64>() < *chance))?;
        }
        Ok(())
    }

    /// Redraws the labels of `members` together, and writes their chances.
    pub fn redraw(
        &mut self,
        members: &[usize],
        beam: &mut Beam,
        rng: &mut ChaCha8Rng,
        chances: &mut [f64],
    ) -> Result<()> {
        let Some(whole) = self.field.as_general() else { return Ok(()) };
        if !beam.search(self.scene, whole, &self.state, members, self.pace)? {
            members.iter().for_each(|&place| chances[place] = self.state.labels.get(place) as f64);
            return Ok(());
        }
        let (found, weights) = (&beam.filter.particles, &beam.filter.weights);
        let total = weights.iter().sum::<f64>();
        let mut point = rng.random::<f64>() * total;
        let is_reached = |weight: &f64| {
            point -= weight;
            point < 0.0
        };
        let drawn = &found[weights.iter().position(is_reached).unwrap_or(0)];
        for (position, &place) in members.iter().enumerate() {
            let positive = found.iter().zip(weights).map(|(one, weight)| one.labels.get(position) as f64 * weight);
            chances[place] = positive.sum::<f64>() / total;
            self.relabel(place, drawn.labels.get(position))?;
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
