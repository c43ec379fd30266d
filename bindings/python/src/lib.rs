//! `roirisk._native`: carries arrays and keywords to the library, and results back. `_native.pyi` has its types.

mod errors;
mod evaluation;
mod keywords;
mod measure;
mod measured;
mod model;
mod scoring;
mod stored;
mod table;
mod training;
mod work;

use pyo3::prelude::*;
use roirisk::measure::MeasuredFlags;
use roirisk::score::Flags;
use roirisk::setting::Setting;
use std::collections::BTreeMap;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    Setting::spell_with(|setting| format!("`{}`", setting.name().replace(' ', "_")));
    module.add("VERSION", roirisk::VERSION)?;
    module.add("FLAGS", Flags::NAMES.map(|(flag, name)| (flag.bits(), name)))?;
    let scoring = Flags::NAMES.map(|(_, name)| name).into_iter().zip(Flags::SENTENCES);
    let measuring = MeasuredFlags::NAMES.into_iter().zip(MeasuredFlags::SENTENCES);
    module.add("FLAG_TEXTS", scoring.chain(measuring).collect::<BTreeMap<_, _>>())?;
    module.add_function(wrap_pyfunction!(scoring::risk_text, module)?)?;
    module.add_function(wrap_pyfunction!(scoring::level, module)?)?;
    module.add_class::<measured::Rois>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<scoring::Scorer>()?;
    module.add_function(wrap_pyfunction!(scoring::score, module)?)?;
    module.add_function(wrap_pyfunction!(training::adapt, module)?)?;
    module.add_function(wrap_pyfunction!(training::train, module)?)?;
    module.add_function(wrap_pyfunction!(evaluation::cross_validate, module)?)?;
    module.add_function(wrap_pyfunction!(evaluation::test, module)?)?;
    module.add_function(wrap_pyfunction!(measure::measure, module)?)
}
