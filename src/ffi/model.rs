//! Loading a model.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use libc::{c_char, size_t};

use super::card::CardTexts;
use super::error::{roirisk_error, roirisk_status};
use super::guard::guard;
use super::pointers::{array, create, release, text};
use crate::limits::MAX_MODEL_BYTES;
use crate::measure::Recipe;
use crate::model::Model;
use crate::{file, require};

/// A trained model. It never changes, so any threads may share it. Release it with `roirisk_model_free`.
pub struct roirisk_model {
    pub(super) model: Arc<Model>,
    pub(super) texts: CardTexts,
    recipe: OnceLock<Arc<Recipe>>,
}

impl roirisk_model {
    pub(super) fn recipe(&self) -> &Arc<Recipe> {
        self.recipe.get_or_init(|| Arc::new(Recipe::of(self.model.card())))
    }
}

impl From<Model> for roirisk_model {
    fn from(model: Model) -> Self {
        Self { model: Arc::new(model), texts: CardTexts::default(), recipe: OnceLock::new() }
    }
}

/// Loads a model from the bytes of its file. It checks them, then scores a stored case as a self-test.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_model_load(
    bytes: *const u8,
    len: size_t,
    model: *mut *mut roirisk_model,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    let load = || {
        let most = file::HEADER_BYTES + MAX_MODEL_BYTES;
        require!(len <= most, LimitExceeded, "{len} bytes are over a model's limit of {most}; check `len`");
        Ok(file::from_bytes(array(bytes, len, "bytes")?)?.into())
    };
    guard(error, || create(model, "model", load))
}

/// As `roirisk_model_load`. The path is UTF-8 on Windows too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_model_load_file(
    utf8_path: *const c_char,
    model: *mut *mut roirisk_model,
    error: *mut *mut roirisk_error,
) -> roirisk_status {
    guard(error, || create(model, "model", || Ok(file::read(Path::new(text(utf8_path, "utf8_path")?))?.into())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn roirisk_model_free(model: *mut roirisk_model) {
    release(model);
}
