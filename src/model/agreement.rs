//! How a patient's labels agree, in numbers and in words.

use super::Model;
use crate::error::quoted;
use crate::method::Fitted;

/// A smaller correlation moves no risk by more than two points, and is not worth a sentence.
const SLIGHT: f64 = 0.05;
/// The words for a correlation under each of these.
const STRENGTHS: [(f64, &str); 4] =
    [(SLIGHT, "hardly at all"), (0.25, "weakly"), (0.55, "moderately"), (1.0, "strongly")];

/// How strongly a patient's labels agree once the features have been used. The numbers are correlations of the hidden
/// variables behind two labels, and they add up.
#[derive(Clone, Debug, PartialEq)]
pub struct Agreement {
    /// For any two ROIs of a patient.
    pub patient: f64,
    /// For two at one position. It falls by a factor e over `range_mm`, which is NaN if this is 0.
    pub spatial: f64,
    pub range_mm: f64,
    /// For two that are the same in the features `alike_in`.
    pub alike: f64,
    pub alike_in: Vec<String>,
}

impl Model {
    /// How a patient's labels agree under the `field` part of the model, if it has one.
    pub fn agreement(&self) -> Option<Agreement> {
        self.predictor.components.iter().find_map(|component| {
            let Fitted::Field(field) = &component.fitted else { return None };
            let (dependence, features) = (&field.dependence, self.card.features_of_columns());
            let mut alike_in: Vec<String> = Vec::new();
            for &(encoded, _) in &dependence.looks {
                let column = encoded.checked_sub(features.len()).map_or(encoded, |mark| field.encoding.marks[mark].0);
                let name = &self.card.features[features[column]].name;
                alike_in.extend((!alike_in.contains(name)).then(|| name.clone()));
            }
            let shares = dependence.shares;
            let range_mm = if shares.spatial > 0.0 { dependence.range_mm } else { f64::NAN };
            Some(Agreement {
                patient: shares.patient,
                spatial: shares.spatial,
                range_mm,
                alike: shares.alike,
                alike_in,
            })
        })
    }
}

impl Agreement {
    /// A sentence for each kind of agreement that matters.
    pub fn in_words(&self) -> Vec<String> {
        let agree = |correlation: f64| {
            let (_, strength) = STRENGTHS.into_iter().find(|(most, _)| correlation < *most).unwrap_or(STRENGTHS[3]);
            // Sheppard's formula, for two hidden variables of mean 0.
            let risk = 50.0 + 100.0 * correlation.asin() / std::f64::consts::PI;
            format!(
                "agree {strength} (correlation {correlation:.2}): if both have a risk of 50% and one proves positive, the other has {risk:.0}%"
            )
        };
        let mut sentences = vec![format!("Any two ROIs of a patient {}.", agree(self.patient))];
        if self.spatial >= SLIGHT {
            let half = self.range_mm * std::f64::consts::LN_2;
            let digits = usize::from(half < 10.0);
            sentences.push(format!("Two side by side {}.", agree(self.patient + self.spatial)));
            sentences.push(format!("What nearness adds is halved every {half:.digits$} mm."));
        }
        if self.alike >= SLIGHT {
            let names = quoted(self.alike_in.iter().map(String::as_str));
            sentences.push(format!("Two that are alike in {names} {}.", agree(self.patient + self.alike)));
        }
        sentences
    }
}
