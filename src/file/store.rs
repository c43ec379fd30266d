//! From the structs in memory to those of the newest format.

use super::format1::{Axis, Ellipsoid, Estimate, Node, Patient};
use super::format2::*;
use super::values::{Real, Reals, Text};
use crate::method::field::forest;
use crate::numeric::ellipsoid;
use crate::numeric::lanes::Padded;
use crate::{guard, method, model};

/// A figure on the card, which is NaN in memory where it is undefined.
fn figure(live: f64) -> Option<f64> {
    live.is_finite().then_some(live)
}

fn reals(live: &Padded) -> Reals {
    Reals(live.to_vec())
}

impl From<&model::Model> for Model {
    fn from(live: &model::Model) -> Self {
        Self {
            card: (&live.card).into(),
            predictor: (&live.predictor).into(),
            guard: (&live.guard).into(),
            uncertainty: live.uncertainty.as_ref().map(Into::into),
            self_test: (&live.self_test).into(),
        }
    }
}

impl From<&method::view::View> for View {
    fn from(live: &method::view::View) -> Self {
        match live {
            method::view::View::All => Self::All,
            method::view::View::Columns(columns) => {
                Self::Columns(columns.iter().map(|&column| column as u64).collect())
            }
            method::view::View::Axes(axes) => Self::Axes(axes.iter().map(reals).collect()),
        }
    }
}

impl From<&method::Fitted> for Fitted {
    fn from(live: &method::Fitted) -> Self {
        match live {
            method::Fitted::Linear(fitted) => Self::Linear(fitted.into()),
            method::Fitted::NaiveBayes(fitted) => Self::NaiveBayes(fitted.into()),
            method::Fitted::Quadratic(fitted) => Self::Quadratic(fitted.into()),
            method::Fitted::Shared(fitted) => Self::Shared(fitted.into()),
            method::Fitted::Additive(fitted) => Self::Additive(fitted.into()),
            method::Fitted::Separable(fitted) => Self::Separable(fitted.into()),
            method::Fitted::Field(fitted) => Self::Field(Box::new((&**fitted).into())),
        }
    }
}

impl From<&ellipsoid::Ellipsoid> for Ellipsoid {
    fn from(live: &ellipsoid::Ellipsoid) -> Self {
        Self { centre: Reals(live.centre().to_vec()), matrix: Reals(live.matrix().to_vec()) }
    }
}

impl From<&forest::Grove> for Grove {
    fn from(forest::Grove { levels, leaves }: &forest::Grove) -> Self {
        Self {
            pages: levels.iter().flat_map(|question| question.pages).collect(),
            places: levels.iter().flat_map(|question| question.places).collect(),
            thresholds: levels.iter().flat_map(|question| question.thresholds).collect(),
            leaves: leaves.as_flattened().to_vec(),
        }
    }
}

impl From<&model::Card> for Card {
    fn from(live: &model::Card) -> Self {
        Self {
            name: Text(live.name.clone()),
            version: Text(live.version.clone()),
            intended_use: Text(live.intended_use.clone()),
            trained_with: Text(live.trained_with.clone()),
            method: Text(live.method.name().into()),
            plain: live.plain,
            seed: live.seed,
            features: live.features.iter().map(Into::into).collect(),
            extractor_settings: live
                .extractor_settings
                .iter()
                .cloned()
                .map(|(name, value)| (Text(name), Text(value)))
                .collect(),
            classes: live.classes.clone().map(Text),
            alpha: Real(live.alpha),
            counts: (&live.counts).into(),
            candidates: live.candidates.iter().map(Into::into).collect(),
            subsets: live.subsets.iter().map(Into::into).collect(),
            validation: live.validation.as_ref().map(Into::into),
            notes: live.notes.iter().cloned().map(Text).collect(),
            sensitivity: live.sensitivity.map(Real),
            validation_bounds: live.validation_bounds.as_ref().map(|ends| ends.each_ref().map(Into::into)),
            adaptations: live.adaptations.iter().map(Into::into).collect(),
            sketch: live.sketch.0.clone(),
        }
    }
}

impl From<&model::Adaptation> for Adaptation {
    fn from(live: &model::Adaptation) -> Self {
        let [shift, slope, parent_log_loss] = [live.shift, live.slope, live.parent_log_loss].map(Real);
        Self { parent: Text(live.parent.clone()), counts: (&live.counts).into(), shift, slope, parent_log_loss }
    }
}

impl From<&model::FeatureCard> for Feature {
    fn from(live: &model::FeatureCard) -> Self {
        Self {
            name: Text(live.name.clone()),
            unit: Text(live.unit.clone()),
            lowest: figure(live.lowest),
            median: figure(live.median),
            highest: figure(live.highest),
            levels: live.levels.iter().cloned().map(Text).collect(),
            is_per_patient: live.is_per_patient,
        }
    }
}

impl From<&model::predictor::Predictor> for Predictor {
    fn from(live: &model::predictor::Predictor) -> Self {
        Self {
            transform: (&live.transform).into(),
            population: (&live.population).into(),
            components: live.components.iter().map(Into::into).collect(),
            prevalence: Real(live.prevalence),
        }
    }
}

impl From<&method::population::Population> for Population {
    fn from(live: &method::population::Population) -> Self {
        Self {
            midpoint: reals(&live.midpoint),
            half_difference: reals(&live.half_difference),
            shape: (&live.shape).into(),
            likeness: Real(live.likeness),
        }
    }
}

impl From<&method::population::Shape> for Shape {
    fn from(live: &method::population::Shape) -> Self {
        Self { scales: reals(&live.scales), factors: live.factors.iter().map(reals).collect() }
    }
}

impl From<&model::component::Component> for Component {
    fn from(live: &model::component::Component) -> Self {
        Self {
            weight: Real(live.weight),
            power: Real(live.power),
            offset: Real(live.offset),
            prior: live.prior.as_ref().map(reals),
            most_joined: live.most_joined as u64,
            view: (&live.view).into(),
            fitted: (&live.fitted).into(),
        }
    }
}

impl From<&method::field::Field> for Field {
    fn from(live: &method::field::Field) -> Self {
        Self {
            encoding: (&live.encoding).into(),
            context: (&live.context).into(),
            linear: (&live.linear).into(),
            bumps: live.bumps.iter().map(Into::into).collect(),
            forest: (&live.forest).into(),
            review: (&live.review).into(),
            dependence: (&live.dependence).into(),
        }
    }
}

impl From<&method::field::encoding::Encoding> for Encoding {
    fn from(live: &method::field::encoding::Encoding) -> Self {
        Self {
            floors: reals(&live.floors),
            ramps: live.ramps.iter().map(Into::into).collect(),
            quantiles: live.quantiles.iter().map(|values| values.map(Real)).collect(),
            is_often_missing: live.is_often_missing.clone(),
            marks: live.marks.iter().map(|&(at, value)| (at as u64, Real(value))).collect(),
        }
    }
}

impl From<&method::field::encoding::Ramp> for Ramp {
    fn from(live: &method::field::encoding::Ramp) -> Self {
        Self { starts: reals(&live.starts), lengths: reals(&live.lengths), slopes: reals(&live.slopes) }
    }
}

impl From<&method::field::context::Context> for Context {
    fn from(live: &method::field::context::Context) -> Self {
        Self { view: (&live.view).into(), spacing_mm: live.spacing_mm.map(Real) }
    }
}

impl From<&method::field::forest::Forest> for Forest {
    fn from(live: &method::field::forest::Forest) -> Self {
        Self {
            scales: reals(&live.scales),
            step: Real(live.step),
            groves: live.groves.iter().map(Into::into).collect(),
        }
    }
}

impl From<&method::field::Review> for Review {
    fn from(live: &method::field::Review) -> Self {
        Self {
            log_odds: Real(live.log_odds),
            intercept: Real(live.intercept),
            gain: Real(live.gain),
            weights: live.weights.map(|pair| pair.map(Real)),
            variances: live.variances.map(Real),
        }
    }
}

impl From<&method::field::Dependence> for Dependence {
    fn from(live: &method::field::Dependence) -> Self {
        Self {
            shares: (&live.shares).into(),
            range_mm: Real(live.range_mm),
            looks: live.looks.iter().map(|&(at, value)| (at as u64, Real(value))).collect(),
        }
    }
}

impl From<&crate::posterior::latent::Shares> for Shares {
    fn from(live: &crate::posterior::latent::Shares) -> Self {
        Self { patient: Real(live.patient), spatial: Real(live.spatial), alike: Real(live.alike) }
    }
}

impl From<&model::uncertainty::Uncertainty> for Uncertainty {
    fn from(live: &model::uncertainty::Uncertainty) -> Self {
        Self {
            constant: Real(live.constant),
            growth: Real(live.growth),
            axes: live.axes.iter().map(Into::into).collect(),
        }
    }
}

impl From<&guard::Guard> for Guard {
    fn from(live: &guard::Guard) -> Self {
        Self {
            limits: live.limits.iter().map(Into::into).collect(),
            rungs: live.rungs.iter().map(Into::into).collect(),
            codes: Reals(live.codes.clone()),
            most_zeros: live.most_zeros as u64,
            relations: live.relations.iter().map(Into::into).collect(),
            novelty: live.novelty.as_ref().map(Into::into),
            strangeness: live.strangeness.as_ref().map(Into::into),
            spacing: live.spacing.as_ref().map(Into::into),
        }
    }
}

impl From<&guard::Limits> for Limits {
    fn from(live: &guard::Limits) -> Self {
        Self {
            ordinary: live.ordinary.map(Real),
            possible: live.possible.each_ref().map(Into::into),
            conceivable: (&live.conceivable).into(),
            shuns_zero: live.shuns_zero,
        }
    }
}

impl From<&guard::Range> for Range {
    fn from(live: &guard::Range) -> Self {
        Self { low: Real(live.low), high: Real(live.high), least: Real(live.least) }
    }
}

impl From<&guard::Rung> for Rung {
    fn from(live: &guard::Rung) -> Self {
        Self { features: live.features as u64, factor: Real(live.factor) }
    }
}

impl From<&guard::Relation> for Relation {
    fn from(live: &guard::Relation) -> Self {
        Self {
            feature: live.feature as u64,
            weights: reals(&live.weights),
            intercept: Real(live.intercept),
            deviation: Real(live.deviation),
            suspect: Real(live.suspect),
            impossible: Real(live.impossible),
        }
    }
}

impl From<&guard::Distance> for Distance {
    fn from(live: &guard::Distance) -> Self {
        Self {
            centre: reals(&live.centre),
            half_difference: reals(&live.half_difference),
            shape: (&live.shape).into(),
            limit: Real(live.limit),
        }
    }
}

impl From<&guard::Spacing> for Spacing {
    fn from(live: &guard::Spacing) -> Self {
        Self {
            typical: Real(live.typical),
            ordinary: live.ordinary.map(|pair| pair.map(Real)),
            possible: live.possible.map(|pair| pair.map(Real)),
            whole_numbers: live.whole_numbers,
        }
    }
}

impl From<&crate::cohort::Counts> for Counts {
    fn from(live: &crate::cohort::Counts) -> Self {
        Self {
            patients: live.patients as u64,
            exams: live.exams as u64,
            rois: live.rois as u64,
            positives: live.positives as u64,
            unlabelled: live.unlabelled as u64,
            unmeasured: live.unmeasured as u64,
            most_rois: live.most_rois as u64,
        }
    }
}

impl From<&model::Candidate> for Candidate {
    fn from(live: &model::Candidate) -> Self {
        Self { name: Text(live.name.clone()), log_loss: figure(live.log_loss), weight: Real(live.weight) }
    }
}

impl From<&model::SubsetScore> for Subset {
    fn from(live: &model::SubsetScore) -> Self {
        Self { name: Text(live.name.clone()), log_loss: figure(live.log_loss), chosen: live.chosen }
    }
}

impl From<&model::Validation> for Validation {
    fn from(live: &model::Validation) -> Self {
        Self {
            folds: live.folds as u64,
            sensitivity: figure(live.sensitivity),
            specificity: figure(live.specificity),
            auc: figure(live.auc),
            log_loss: figure(live.log_loss),
            prevalence_log_loss: figure(live.prevalence_log_loss),
            brier: figure(live.brier),
            calibration_slope: figure(live.calibration_slope),
        }
    }
}

impl From<&model::transform::Transform> for Transform {
    fn from(live: &model::transform::Transform) -> Self {
        Self {
            centres: reals(&live.centres),
            scales: reals(&live.scales),
            bends: reals(&live.bends),
            gains: reals(&live.gains),
            offsets: reals(&live.offsets),
            bound: Real(live.bound),
        }
    }
}

impl From<&method::linear::Linear> for Linear {
    fn from(live: &method::linear::Linear) -> Self {
        Self { weights: reals(&live.weights), intercept: Real(live.intercept) }
    }
}

impl From<&method::naive_bayes::NaiveBayes> for NaiveBayes {
    fn from(live: &method::naive_bayes::NaiveBayes) -> Self {
        Self {
            constant: Reals(live.constant.clone()),
            linear: Reals(live.linear.clone()),
            square: Reals(live.square.clone()),
        }
    }
}

impl From<&method::quadratic::Quadratic> for Quadratic {
    fn from(live: &method::quadratic::Quadratic) -> Self {
        Self { classes: live.classes.each_ref().map(Into::into) }
    }
}

impl From<&method::shared::Shared> for Shared {
    fn from(live: &method::shared::Shared) -> Self {
        Self { linear: (&live.linear).into(), axes: live.axes.iter().map(Into::into).collect() }
    }
}

impl From<&method::shared::Axis> for Axis {
    fn from(live: &method::shared::Axis) -> Self {
        Self {
            direction: reals(&live.direction),
            origin: Real(live.origin),
            variance: Real(live.variance),
            separation: Real(live.separation),
        }
    }
}

impl From<&method::additive::Additive> for Additive {
    fn from(live: &method::additive::Additive) -> Self {
        Self {
            linear: (&live.linear).into(),
            bumps: live.bumps.iter().map(Into::into).collect(),
            doubts: reals(&live.doubts),
            context: reals(&live.context),
            agreement: Real(live.agreement),
            most_rois: live.most_rois as u64,
        }
    }
}

impl From<&method::bumps::Bump> for Bump {
    fn from(live: &method::bumps::Bump) -> Self {
        Self { centre: Real(live.centre), tightness: Real(live.tightness), heights: reals(&live.heights) }
    }
}

impl From<&method::separable::Separable> for Separable {
    fn from(live: &method::separable::Separable) -> Self {
        Self {
            kernel: Text(live.kernel.name().into()),
            nugget: Real(live.nugget),
            freedom: live.freedom.map(Real),
            nodes: live.nodes.iter().map(Into::into).collect(),
            rho_posterior: live.rho_posterior.as_ref().map(Into::into),
            rho_density: live.rho_density.iter().map(|&(x, y)| (Real(x), Real(y))).collect(),
            median_distance: Real(live.median_distance),
        }
    }
}

impl From<&method::separable::Node> for Node {
    fn from(live: &method::separable::Node) -> Self {
        Self {
            rho: Real(live.rho),
            log_weight: Real(live.log_weight),
            precisions: live.precisions.map(Real),
            classes: live.classes.each_ref().map(Into::into),
        }
    }
}

impl From<&method::Estimate> for Estimate {
    fn from(live: &method::Estimate) -> Self {
        Self { value: Real(live.value), low: Real(live.low), high: Real(live.high) }
    }
}

impl From<&model::SelfTest> for SelfTest {
    fn from(live: &model::SelfTest) -> Self {
        Self { patient: (&live.patient).into(), risks: Reals(live.risks.clone()) }
    }
}

impl From<&model::SyntheticPatient> for Patient {
    fn from(live: &model::SyntheticPatient) -> Self {
        Self { features: Reals(live.features.clone()), xyz_mm: Reals(live.xyz_mm.clone()) }
    }
}
