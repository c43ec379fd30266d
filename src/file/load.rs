//! From the structs of the newest format to those in memory.

use super::format1::{Axis, Ellipsoid, Estimate, Node, Patient};
use super::format2::*;
use super::invalid;
use super::values::{Real, Reals};
use crate::method::field::forest::{self, DEPTH, LEAVES, Question, WIDTH};
use crate::numeric::ellipsoid;
use crate::numeric::lanes::Padded;
use crate::{Error, Result, guard, method, model};

/// A count too large for this machine fails the checks of size that follow.
fn count(stored: u64) -> usize {
    stored.try_into().unwrap_or(usize::MAX)
}

fn real(stored: Real) -> f64 {
    stored.0
}

fn padded(stored: Reals) -> Padded {
    stored.0.into_iter().collect()
}

fn each<Stored, Live: TryFrom<Stored, Error = Error>>(stored: Vec<Stored>) -> Result<Vec<Live>> {
    stored.into_iter().map(Live::try_from).collect()
}

fn both<Stored, Live: TryFrom<Stored, Error = Error>>([first, second]: [Stored; 2]) -> Result<[Live; 2]> {
    Ok([first.try_into()?, second.try_into()?])
}

impl TryFrom<Model> for model::Model {
    type Error = Error;

    fn try_from(stored: Model) -> Result<Self> {
        Ok(Self {
            card: stored.card.try_into()?,
            predictor: stored.predictor.try_into()?,
            guard: stored.guard.try_into()?,
            uncertainty: stored.uncertainty.map(TryInto::try_into).transpose()?,
            self_test: stored.self_test.try_into()?,
            bytes: Vec::new(),
            fingerprint: String::new(),
        })
    }
}

impl TryFrom<View> for method::view::View {
    type Error = Error;

    fn try_from(stored: View) -> Result<Self> {
        Ok(match stored {
            View::All => Self::All,
            View::Columns(columns) => Self::Columns(columns.into_iter().map(count).collect()),
            View::Axes(axes) => Self::Axes(axes.into_iter().map(padded).collect()),
        })
    }
}

impl TryFrom<Fitted> for method::Fitted {
    type Error = Error;

    fn try_from(stored: Fitted) -> Result<Self> {
        Ok(match stored {
            Fitted::Linear(fitted) => Self::Linear(fitted.try_into()?),
            Fitted::NaiveBayes(fitted) => Self::NaiveBayes(fitted.try_into()?),
            Fitted::Quadratic(fitted) => Self::Quadratic(fitted.try_into()?),
            Fitted::Shared(fitted) => Self::Shared(fitted.try_into()?),
            Fitted::Additive(fitted) => Self::Additive(fitted.try_into()?),
            Fitted::Separable(fitted) => Self::Separable(fitted.try_into()?),
            Fitted::Field(fitted) => Self::Field(Box::new((*fitted).try_into()?)),
        })
    }
}

impl TryFrom<Ellipsoid> for ellipsoid::Ellipsoid {
    type Error = Error;

    fn try_from(stored: Ellipsoid) -> Result<Self> {
        Self::new(stored.centre.0, stored.matrix.0).map_err(|_| invalid("a covariance is not positive definite"))
    }
}

impl TryFrom<Grove> for forest::Grove {
    type Error = Error;

    fn try_from(Grove { pages, places, thresholds, leaves }: Grove) -> Result<Self> {
        if [&pages, &places, &thresholds].iter().any(|bytes| bytes.len() != DEPTH * WIDTH)
            || leaves.len() != LEAVES * WIDTH
        {
            return Err(invalid("its trees have the wrong size"));
        }
        let of_level = |bytes: &[u8], level: usize| bytes.as_chunks().0[level];
        let question = |at: usize| Question {
            pages: of_level(&pages, at),
            places: of_level(&places, at),
            thresholds: of_level(&thresholds, at),
        };
        Ok(Self {
            levels: std::array::from_fn(question),
            leaves: std::array::from_fn(|leaf| leaves.as_chunks().0[leaf]),
        })
    }
}

impl TryFrom<Card> for model::Card {
    type Error = Error;

    fn try_from(stored: Card) -> Result<Self> {
        Ok(Self {
            name: stored.name.0,
            version: stored.version.0,
            intended_use: stored.intended_use.0,
            trained_with: stored.trained_with.0,
            method: stored.method.0.parse().map_err(|_| invalid("its method is unknown"))?,
            plain: stored.plain,
            seed: stored.seed,
            features: each(stored.features)?,
            extractor_settings: stored.extractor_settings.into_iter().map(|(name, value)| (name.0, value.0)).collect(),
            classes: stored.classes.map(|text| text.0),
            alpha: stored.alpha.0,
            counts: stored.counts.try_into()?,
            candidates: each(stored.candidates)?,
            subsets: each(stored.subsets)?,
            validation: stored.validation.map(TryInto::try_into).transpose()?,
            notes: stored.notes.into_iter().map(|text| text.0).collect(),
            sensitivity: stored.sensitivity.map(|share| share.0),
            validation_bounds: match stored.validation_bounds {
                Some([low, high]) => Some([low.try_into()?, high.try_into()?]),
                None => None,
            },
            adaptations: each(stored.adaptations)?,
            sketch: model::Sketch(stored.sketch),
        })
    }
}

impl TryFrom<Adaptation> for model::Adaptation {
    type Error = Error;

    fn try_from(stored: Adaptation) -> Result<Self> {
        let [shift, slope, parent_log_loss] = [stored.shift, stored.slope, stored.parent_log_loss].map(|real| real.0);
        Ok(Self { parent: stored.parent.0, counts: stored.counts.try_into()?, shift, slope, parent_log_loss })
    }
}

impl TryFrom<Feature> for model::FeatureCard {
    type Error = Error;

    fn try_from(stored: Feature) -> Result<Self> {
        Ok(Self {
            name: stored.name.0,
            unit: stored.unit.0,
            lowest: stored.lowest.unwrap_or(f64::NAN),
            median: stored.median.unwrap_or(f64::NAN),
            highest: stored.highest.unwrap_or(f64::NAN),
            levels: stored.levels.into_iter().map(|text| text.0).collect(),
            is_per_patient: stored.is_per_patient,
        })
    }
}

impl TryFrom<Predictor> for model::predictor::Predictor {
    type Error = Error;

    fn try_from(stored: Predictor) -> Result<Self> {
        Ok(Self {
            transform: stored.transform.try_into()?,
            population: stored.population.try_into()?,
            components: each(stored.components)?,
            prevalence: stored.prevalence.0,
        })
    }
}

impl TryFrom<Population> for method::population::Population {
    type Error = Error;

    fn try_from(stored: Population) -> Result<Self> {
        Ok(Self {
            midpoint: padded(stored.midpoint),
            half_difference: padded(stored.half_difference),
            shape: stored.shape.try_into()?,
            likeness: stored.likeness.0,
        })
    }
}

impl TryFrom<Shape> for method::population::Shape {
    type Error = Error;

    fn try_from(stored: Shape) -> Result<Self> {
        Ok(Self { scales: padded(stored.scales), factors: stored.factors.into_iter().map(padded).collect() })
    }
}

impl TryFrom<Component> for model::component::Component {
    type Error = Error;

    fn try_from(stored: Component) -> Result<Self> {
        Ok(Self {
            weight: stored.weight.0,
            power: stored.power.0,
            offset: stored.offset.0,
            prior: stored.prior.map(padded),
            most_joined: count(stored.most_joined),
            view: stored.view.try_into()?,
            fitted: stored.fitted.try_into()?,
        })
    }
}

impl TryFrom<Field> for method::field::Field {
    type Error = Error;

    fn try_from(stored: Field) -> Result<Self> {
        Ok(Self {
            encoding: stored.encoding.try_into()?,
            context: stored.context.try_into()?,
            linear: stored.linear.try_into()?,
            bumps: each(stored.bumps)?,
            forest: stored.forest.try_into()?,
            review: stored.review.try_into()?,
            dependence: stored.dependence.try_into()?,
        })
    }
}

impl TryFrom<Encoding> for method::field::encoding::Encoding {
    type Error = Error;

    fn try_from(stored: Encoding) -> Result<Self> {
        Ok(Self {
            floors: padded(stored.floors),
            ramps: each(stored.ramps)?,
            quantiles: stored.quantiles.into_iter().map(|values| values.map(real)).collect(),
            is_often_missing: stored.is_often_missing,
            marks: stored.marks.into_iter().map(|(at, value)| (count(at), value.0)).collect(),
        })
    }
}

impl TryFrom<Ramp> for method::field::encoding::Ramp {
    type Error = Error;

    fn try_from(stored: Ramp) -> Result<Self> {
        Ok(Self { starts: padded(stored.starts), lengths: padded(stored.lengths), slopes: padded(stored.slopes) })
    }
}

impl TryFrom<Context> for method::field::context::Context {
    type Error = Error;

    fn try_from(stored: Context) -> Result<Self> {
        Ok(Self { view: stored.view.try_into()?, spacing_mm: stored.spacing_mm.map(real) })
    }
}

impl TryFrom<Forest> for method::field::forest::Forest {
    type Error = Error;

    fn try_from(stored: Forest) -> Result<Self> {
        Ok(Self { scales: padded(stored.scales), step: stored.step.0, groves: each(stored.groves)? })
    }
}

impl TryFrom<Review> for method::field::Review {
    type Error = Error;

    fn try_from(stored: Review) -> Result<Self> {
        Ok(Self {
            log_odds: stored.log_odds.0,
            intercept: stored.intercept.0,
            gain: stored.gain.0,
            weights: stored.weights.map(|pair| pair.map(real)),
            variances: stored.variances.map(real),
        })
    }
}

impl TryFrom<Dependence> for method::field::Dependence {
    type Error = Error;

    fn try_from(stored: Dependence) -> Result<Self> {
        Ok(Self {
            shares: stored.shares.try_into()?,
            range_mm: stored.range_mm.0,
            looks: stored.looks.into_iter().map(|(at, value)| (count(at), value.0)).collect(),
        })
    }
}

impl TryFrom<Shares> for crate::posterior::latent::Shares {
    type Error = Error;

    fn try_from(stored: Shares) -> Result<Self> {
        Ok(Self { patient: stored.patient.0, spatial: stored.spatial.0, alike: stored.alike.0 })
    }
}

impl TryFrom<Uncertainty> for model::uncertainty::Uncertainty {
    type Error = Error;

    fn try_from(stored: Uncertainty) -> Result<Self> {
        Ok(Self { constant: stored.constant.0, growth: stored.growth.0, axes: each(stored.axes)? })
    }
}

impl TryFrom<Guard> for guard::Guard {
    type Error = Error;

    fn try_from(stored: Guard) -> Result<Self> {
        Ok(Self {
            limits: each(stored.limits)?,
            rungs: each(stored.rungs)?,
            codes: stored.codes.0,
            most_zeros: count(stored.most_zeros),
            relations: each(stored.relations)?,
            novelty: stored.novelty.map(TryInto::try_into).transpose()?,
            strangeness: stored.strangeness.map(TryInto::try_into).transpose()?,
            spacing: stored.spacing.map(TryInto::try_into).transpose()?,
        })
    }
}

impl TryFrom<Limits> for guard::Limits {
    type Error = Error;

    fn try_from(stored: Limits) -> Result<Self> {
        Ok(Self {
            ordinary: stored.ordinary.map(real),
            possible: both(stored.possible)?,
            conceivable: stored.conceivable.try_into()?,
            shuns_zero: stored.shuns_zero,
        })
    }
}

impl TryFrom<Range> for guard::Range {
    type Error = Error;

    fn try_from(stored: Range) -> Result<Self> {
        Ok(Self { low: stored.low.0, high: stored.high.0, least: stored.least.0 })
    }
}

impl TryFrom<Rung> for guard::Rung {
    type Error = Error;

    fn try_from(stored: Rung) -> Result<Self> {
        Ok(Self { features: count(stored.features), factor: stored.factor.0 })
    }
}

impl TryFrom<Relation> for guard::Relation {
    type Error = Error;

    fn try_from(stored: Relation) -> Result<Self> {
        Ok(Self {
            feature: count(stored.feature),
            weights: padded(stored.weights),
            intercept: stored.intercept.0,
            deviation: stored.deviation.0,
            suspect: stored.suspect.0,
            impossible: stored.impossible.0,
        })
    }
}

impl TryFrom<Distance> for guard::Distance {
    type Error = Error;

    fn try_from(stored: Distance) -> Result<Self> {
        Ok(Self {
            centre: padded(stored.centre),
            half_difference: padded(stored.half_difference),
            shape: stored.shape.try_into()?,
            limit: stored.limit.0,
        })
    }
}

impl TryFrom<Spacing> for guard::Spacing {
    type Error = Error;

    fn try_from(stored: Spacing) -> Result<Self> {
        Ok(Self {
            typical: stored.typical.0,
            ordinary: stored.ordinary.map(|pair| pair.map(real)),
            possible: stored.possible.map(|pair| pair.map(real)),
            whole_numbers: stored.whole_numbers,
        })
    }
}

impl TryFrom<Counts> for crate::cohort::Counts {
    type Error = Error;

    fn try_from(stored: Counts) -> Result<Self> {
        Ok(Self {
            patients: count(stored.patients),
            exams: count(stored.exams),
            rois: count(stored.rois),
            positives: count(stored.positives),
            unlabelled: count(stored.unlabelled),
            unmeasured: count(stored.unmeasured),
            most_rois: count(stored.most_rois),
        })
    }
}

impl TryFrom<Candidate> for model::Candidate {
    type Error = Error;

    fn try_from(stored: Candidate) -> Result<Self> {
        Ok(Self { name: stored.name.0, log_loss: stored.log_loss.unwrap_or(f64::NAN), weight: stored.weight.0 })
    }
}

impl TryFrom<Subset> for model::SubsetScore {
    type Error = Error;

    fn try_from(stored: Subset) -> Result<Self> {
        Ok(Self { name: stored.name.0, log_loss: stored.log_loss.unwrap_or(f64::NAN), chosen: stored.chosen })
    }
}

impl TryFrom<Validation> for model::Validation {
    type Error = Error;

    fn try_from(stored: Validation) -> Result<Self> {
        Ok(Self {
            folds: count(stored.folds),
            sensitivity: stored.sensitivity.unwrap_or(f64::NAN),
            specificity: stored.specificity.unwrap_or(f64::NAN),
            auc: stored.auc.unwrap_or(f64::NAN),
            log_loss: stored.log_loss.unwrap_or(f64::NAN),
            prevalence_log_loss: stored.prevalence_log_loss.unwrap_or(f64::NAN),
            brier: stored.brier.unwrap_or(f64::NAN),
            calibration_slope: stored.calibration_slope.unwrap_or(f64::NAN),
        })
    }
}

impl TryFrom<Transform> for model::transform::Transform {
    type Error = Error;

    fn try_from(stored: Transform) -> Result<Self> {
        Ok(Self {
            centres: padded(stored.centres),
            scales: padded(stored.scales),
            bends: padded(stored.bends),
            gains: padded(stored.gains),
            offsets: padded(stored.offsets),
            bound: stored.bound.0,
        })
    }
}

impl TryFrom<Linear> for method::linear::Linear {
    type Error = Error;

    fn try_from(stored: Linear) -> Result<Self> {
        Ok(Self { weights: padded(stored.weights), intercept: stored.intercept.0 })
    }
}

impl TryFrom<NaiveBayes> for method::naive_bayes::NaiveBayes {
    type Error = Error;

    fn try_from(stored: NaiveBayes) -> Result<Self> {
        Ok(Self { constant: stored.constant.0, linear: stored.linear.0, square: stored.square.0 })
    }
}

impl TryFrom<Quadratic> for method::quadratic::Quadratic {
    type Error = Error;

    fn try_from(stored: Quadratic) -> Result<Self> {
        Ok(Self { classes: both(stored.classes)? })
    }
}

impl TryFrom<Shared> for method::shared::Shared {
    type Error = Error;

    fn try_from(stored: Shared) -> Result<Self> {
        Ok(Self { linear: stored.linear.try_into()?, axes: each(stored.axes)? })
    }
}

impl TryFrom<Axis> for method::shared::Axis {
    type Error = Error;

    fn try_from(stored: Axis) -> Result<Self> {
        Ok(Self {
            direction: padded(stored.direction),
            origin: stored.origin.0,
            variance: stored.variance.0,
            separation: stored.separation.0,
        })
    }
}

impl TryFrom<Additive> for method::additive::Additive {
    type Error = Error;

    fn try_from(stored: Additive) -> Result<Self> {
        Ok(Self {
            linear: stored.linear.try_into()?,
            bumps: each(stored.bumps)?,
            doubts: padded(stored.doubts),
            context: padded(stored.context),
            agreement: stored.agreement.0,
            most_rois: count(stored.most_rois),
        })
    }
}

impl TryFrom<Bump> for method::bumps::Bump {
    type Error = Error;

    fn try_from(stored: Bump) -> Result<Self> {
        Ok(Self { centre: stored.centre.0, tightness: stored.tightness.0, heights: padded(stored.heights) })
    }
}

impl TryFrom<Separable> for method::separable::Separable {
    type Error = Error;

    fn try_from(stored: Separable) -> Result<Self> {
        Ok(Self {
            kernel: stored.kernel.0.parse().map_err(|_| invalid("its kernel is unknown"))?,
            nugget: stored.nugget.0,
            freedom: stored.freedom.map(real),
            nodes: each(stored.nodes)?,
            rho_posterior: stored.rho_posterior.map(TryInto::try_into).transpose()?,
            rho_density: stored.rho_density.into_iter().map(|(x, y)| (x.0, y.0)).collect(),
            median_distance: stored.median_distance.0,
        })
    }
}

impl TryFrom<Node> for method::separable::Node {
    type Error = Error;

    fn try_from(stored: Node) -> Result<Self> {
        Ok(Self {
            rho: stored.rho.0,
            log_weight: stored.log_weight.0,
            precisions: stored.precisions.map(real),
            classes: both(stored.classes)?,
        })
    }
}

impl TryFrom<Estimate> for method::Estimate {
    type Error = Error;

    fn try_from(stored: Estimate) -> Result<Self> {
        Ok(Self { value: stored.value.0, low: stored.low.0, high: stored.high.0 })
    }
}

impl TryFrom<SelfTest> for model::SelfTest {
    type Error = Error;

    fn try_from(stored: SelfTest) -> Result<Self> {
        Ok(Self { patient: stored.patient.try_into()?, risks: stored.risks.0 })
    }
}

impl TryFrom<Patient> for model::SyntheticPatient {
    type Error = Error;

    fn try_from(stored: Patient) -> Result<Self> {
        Ok(Self { features: stored.features.0, xyz_mm: stored.xyz_mm.0 })
    }
}
