//! Says why a patient's values are refused.

use crate::error::quoted;
use crate::guard::{Cause, Refusal};
use crate::model::input::{Fault, Input};
use crate::model::{Card, FeatureCard, Model};
use crate::setting::PLAIN;
use crate::{Error, ErrorKind};

fn about(kind: ErrorKind, roi: usize, FeatureCard { name, .. }: &FeatureCard, fault: &str) -> Error {
    Error::new(kind, format!("feature {name:?} is {fault}")).at_roi(roi).at_feature(name)
}

#[cold]
pub fn of_fault(card: &Card, Fault { roi, feature }: Fault) -> Error {
    let feature = &card.features[feature];
    let fault = match feature.levels.is_empty() {
        true => "infinite or beyond 1e100; correct it, or pass it as missing".into(),
        false => format!(
            "a category, and was given a number; pass one of its levels by name: {}",
            quoted(feature.levels.iter().map(String::as_str))
        ),
    };
    about(ErrorKind::InvalidData, roi, feature, &fault)
}

/// `at` is the place of the gap in the input.
#[cold]
pub fn of_gap(card: &Card, input: &Input, at: usize) -> Error {
    let feature = &card.features[card.features_of_columns()[at % input.stride()]];
    let fault = format!("missing, which a plain model cannot score; measure it, or train without {PLAIN}");
    about(ErrorKind::InvalidData, input.measured[at / input.stride()], feature, &fault)
}

#[cold]
pub fn of_guard(model: &Model, input: &Input, refusal: Refusal) -> Error {
    let (row, index, cause) = match refusal {
        Refusal::Value { row, feature, cause } => (row, feature, cause),
        Refusal::Spread(spread) => {
            let typical = short(model.guard.spacing.as_ref().map_or(f64::NAN, |spacing| spacing.typical));
            let found = if spread > 0.0 {
                format!("lie about {} apart", short(spread))
            } else {
                "all have one position".into()
            };
            let message =
                format!("the ROIs {found}, where in training they lay about {typical} mm apart; give x, y and z in mm");
            return Error::new(ErrorKind::WrongUnits, message);
        }
    };
    let (features, value) = (&model.card.features, input.raw[row * input.stride() + index]);
    let (feature, roi) = (&features[index], input.measured[row]);
    let range =
        format!("in training it ran from {} to {} {}", short(feature.lowest), short(feature.highest), feature.unit);
    let (shown, range) = (short(value), range.trim_end());
    let other_units = "so it looks to be in other units; convert it to those of training, or pass it as missing";
    let fault = match cause {
        _ if value == 0.0 => {
            let fault = "0, and so are other values that were never near 0 together in training; \
                         pass a failed measurement as missing, not as 0";
            return about(ErrorKind::InvalidData, roi, feature, fault);
        }
        Cause::Code => {
            format!("{shown}, which is far out of range ({range}) and looks like a code; pass it as missing")
        }
        // Two sizes disagree equally, so either may be the wrong one.
        Cause::Unrelated => {
            let others = model.guard.relations.iter().filter(|other| other.feature != index);
            let others = quoted(others.map(|other| features[other.feature].name.as_str()));
            format!("{shown}, which does not go with the ROI's {others} ({range}), {other_units}")
        }
        Cause::OutOfRange => format!("{shown}, which is far out of range ({range}), {other_units}"),
    };
    about(ErrorKind::WrongUnits, roi, feature, &fault)
}

/// To four significant figures.
fn short(value: f64) -> String {
    format!("{:?}", format!("{value:.3e}").parse().unwrap_or(value))
}
