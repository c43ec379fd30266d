//! Conversion between the types in memory, which may change, and the frozen ones of a file format.

use super::invalid;
use crate::Result;
use crate::method::{Kernel, Method};
use crate::numeric::lanes::Padded;

/// The frozen form of a `T`.
pub trait Stored<T>: Sized {
    fn freeze(live: &T) -> Self;
    fn thaw(self) -> Result<T>;
}

/// Declares a frozen struct with the fields of a live one. A field that only one of them has does not compile,
/// so no change in memory reaches the file unnoticed.
macro_rules! frozen {
    ($($name:ident = $live:path { $($field:ident: $type:ty),+ $(,)? } $(+ $unstored:ident)?)+) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $name {
            $($field: $type),+
        }

        impl Stored<$live> for $name {
            fn freeze(live: &$live) -> Self {
                Self { $($field: Stored::freeze(&live.$field)),+ }
            }

            fn thaw(self) -> Result<$live> {
                type Live = $live;
                Ok(Live { $($field: self.$field.thaw()?,)+ $($unstored: Default::default())? })
            }
        }
    )+};
}
pub(super) use frozen;

/// Declares a frozen enum with the variants of a live one.
macro_rules! frozen_enum {
    ($name:ident = $live:path { $($variant:ident $(($inner:ident: $type:ty))?),+ $(,)? }) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($variant $(($type))?),+
        }

        impl Stored<$live> for $name {
            fn freeze(live: &$live) -> Self {
                type Live = $live;
                match live {
                    $(Live::$variant $(($inner))? => Self::$variant $((Stored::freeze($inner)))?),+
                }
            }

            fn thaw(self) -> Result<$live> {
                type Live = $live;
                Ok(match self {
                    $(Self::$variant $(($inner))? => Live::$variant $(($inner.thaw()?))?),+
                })
            }
        }
    };
}
pub(super) use frozen_enum;

/// Declares how one plain value is stored.
macro_rules! plain {
    ($($frozen:ty = $live:ty, $freeze:expr, $thaw:expr, $fault:literal;)+) => {$(
        impl Stored<$live> for $frozen {
            fn freeze(live: &$live) -> Self {
                ($freeze)(live)
            }

            fn thaw(self) -> Result<$live> {
                ($thaw)(self).ok_or_else(|| invalid($fault))
            }
        }
    )+};
}

plain! {
    bool = bool, |live: &bool| *live, Some, "";
    u64 = u64, |live: &u64| *live, Some, "";
    u64 = usize, |live: &usize| *live as u64, |count| usize::try_from(count).ok(), "a count is too large";
    f64 = f64, |live: &f64| *live, |value: f64| value.is_finite().then_some(value), "a number is not finite";
    // A figure on the card, which is NaN where it is undefined.
    Option<f64> = f64, |live: &f64| live.is_finite().then_some(*live), |figure: Option<f64>| Some(figure.unwrap_or(f64::NAN)), "";
    String = String, |live: &String| live.clone(), |text: String| (!text.contains('\0')).then_some(text), "a name holds a NUL character";
    String = Method, |live: &Method| live.name().into(), |name: String| name.parse().ok(), "its method is unknown";
    String = Kernel, |live: &Kernel| live.name().into(), |name: String| name.parse().ok(), "its kernel is unknown";
}

impl Stored<Padded> for Vec<f64> {
    fn freeze(live: &Padded) -> Self {
        live.to_vec()
    }

    fn thaw(self) -> Result<Padded> {
        self.into_iter().map(Stored::<f64>::thaw).collect()
    }
}

impl<T, F: Stored<T>> Stored<Vec<T>> for Vec<F> {
    fn freeze(live: &Vec<T>) -> Self {
        live.iter().map(F::freeze).collect()
    }

    fn thaw(self) -> Result<Vec<T>> {
        self.into_iter().map(F::thaw).collect()
    }
}

impl<T, F: Stored<T>> Stored<Option<T>> for Option<F> {
    fn freeze(live: &Option<T>) -> Self {
        live.as_ref().map(F::freeze)
    }

    fn thaw(self) -> Result<Option<T>> {
        self.map(F::thaw).transpose()
    }
}

impl<T, F: Stored<T>, const N: usize> Stored<[T; N]> for [F; N] {
    fn freeze(live: &[T; N]) -> Self {
        live.each_ref().map(F::freeze)
    }

    fn thaw(self) -> Result<[T; N]> {
        let thawed: Vec<T> = self.into_iter().map(F::thaw).collect::<Result<_>>()?;
        thawed.try_into().map_err(|_| invalid("an array has the wrong length"))
    }
}

impl<T, F: Stored<T>> Stored<(T, T)> for (F, F) {
    fn freeze(live: &(T, T)) -> Self {
        (F::freeze(&live.0), F::freeze(&live.1))
    }

    fn thaw(self) -> Result<(T, T)> {
        Ok((self.0.thaw()?, self.1.thaw()?))
    }
}
