//! The numbers and texts of every format. They are checked as they are read.

use serde::{Deserialize, Serialize};

/// A finite number.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Real(pub f64);

/// Finite numbers.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub(super) struct Reals(pub Vec<f64>);

/// A text that C can hold.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Text(pub String);

const NOT_FINITE: &str = "a number is not finite";

impl TryFrom<f64> for Real {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        if value.is_finite() { Ok(Self(value)) } else { Err(NOT_FINITE) }
    }
}

impl TryFrom<Vec<f64>> for Reals {
    type Error = &'static str;

    fn try_from(values: Vec<f64>) -> Result<Self, Self::Error> {
        if values.iter().all(|value| value.is_finite()) { Ok(Self(values)) } else { Err(NOT_FINITE) }
    }
}

impl TryFrom<String> for Text {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.contains('\0') { Err("a name holds a NUL character") } else { Ok(Self(text)) }
    }
}
