//! Named columns to cohorts and patients: roles, labels and joins. It knows nothing of file formats.

mod bookkeeping;
mod categories;
mod cells;
mod column;
mod extractor;
mod faults;
mod features;
mod identity;
mod join;
mod labels;
mod levels;
mod map_units;
mod missing;
mod names;
mod number;
pub mod recipe;
mod roles;
mod scoring;
mod summary;
mod training;

pub use cells::{Cells, Table};
pub use column::Declared;
pub use extractor::{RADIOMICS_SETTINGS, same_setting};
pub use features::Reason;
pub use join::Sheets;
pub use levels::Strata;
pub use map_units::{UNIT_OF, unit_of};
pub use missing::MissingCodes;
pub use names::{bind, listed, select};
pub use number::Notation;
pub use recipe::expected_settings;
pub use roles::{Coordinates, Patients, Roles};
pub use scoring::Exams;
pub use summary::Summary;
pub use training::{Labelled, Places};
