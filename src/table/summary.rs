//! What became of a table's columns and rows, for the user to check.

use super::Reason;
use super::names::{by_family, listed, strays};
use std::fmt;

/// It displays as a few lines that account for every column.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub features: Vec<String>,
    /// For each feature, the names of its levels. A number has none.
    pub levels: Vec<Vec<String>>,
    /// Every other column.
    pub left: Vec<(String, Reason)>,
    pub notes: Vec<String>,
}

impl Summary {
    /// For an interface that prints nothing unasked: the notes, and the choices that the user may not expect.
    /// `chose_features` says whether the user named the features.
    pub fn surprises(&self, chose_features: bool) -> Vec<String> {
        use Reason::{Bookkeeping, Dropped, ExtractorRecord, NotInModel, NotSelected, Role};
        let is_expected =
            |reason| matches!(reason, Role(_) | Dropped | NotSelected | NotInModel | ExtractorRecord | Bookkeeping(_));
        let left = self.left.iter().filter(|left| !chose_features && !is_expected(left.1));
        let left = listed(left.map(|(name, reason)| format!("{name:?} ({reason})")), 100);
        let strays = if chose_features { String::new() } else { listed(strays(&self.features), 100) };
        let own = [
            ("these columns are not used as features", left),
            ("beside the large families of features, these are features too", strays),
        ];
        let own = own.into_iter().filter(|note| !note.1.is_empty()).map(|(what, names)| format!("{what}: {names}"));
        self.notes.iter().cloned().chain(own).collect()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Features ({}): {}", self.features.len(), by_family(self.features.iter()))?;
        let categories = self.features.iter().zip(&self.levels).filter(|own| !own.1.is_empty());
        let categories = listed(categories.map(|(name, levels)| format!("{name} ({})", listed(levels, 8))), 100);
        if !categories.is_empty() {
            write!(f, "\nCategories among them: {categories}")?;
        }
        let mut reasons: Vec<Reason> = Vec::new();
        for (_, reason) in &self.left {
            if !reasons.contains(reason) {
                reasons.push(*reason);
            }
        }
        let names = |reason: Reason| by_family(self.left.iter().filter(|left| left.1 == reason).map(|left| &left.0));
        let (roles, others): (Vec<Reason>, Vec<Reason>) = reasons.iter().partition(|r| matches!(r, Reason::Role(_)));
        let roles: Vec<String> = roles.into_iter().map(|role| format!("{role} = {}", names(role))).collect();
        if !roles.is_empty() {
            write!(f, "\nRoles: {}", roles.join("; "))?;
        }
        others.into_iter().try_for_each(|reason| write!(f, "\nLeft out ({reason}): {}", names(reason)))?;
        self.notes.iter().try_for_each(|note| write!(f, "\nnote: {note}"))
    }
}
