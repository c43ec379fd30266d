//! A trained model and its card.

mod card;

pub use card::{Candidate, Card, FeatureCard, SubsetScore, Validation};
