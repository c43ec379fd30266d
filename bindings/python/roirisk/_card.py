"""The types of a model's card, which is what `roirisk inspect --json` prints. An undefined figure is None."""

from typing import Any, TypedDict


class Feature(TypedDict):
    name: str
    unit: str
    lowest: float | None
    median: float | None
    highest: float | None
    levels: list[str]
    """A number has none."""
    per_patient: bool


class Agreement(TypedDict):
    """Correlations of the hidden variables behind two labels of a patient. They add up."""

    patient: float
    spatial: float
    range_mm: float | None
    alike: float
    alike_in: list[str]


class Candidate(TypedDict):
    name: str
    log_loss: float | None
    weight: float


class Subset(TypedDict):
    name: str
    log_loss: float | None
    chosen: bool


class Map(TypedDict):
    name: str
    modality: str
    unit: str


class Recipe(TypedDict):
    maps: list[Map]
    supplied: list[str]
    """The features that are not measured."""
    segments: list[str]
    split: bool | None
    min_volume: float | None


class Card(TypedDict):
    name: str
    version: str
    intended_use: str
    fingerprint: str
    trained_with: str
    method: str
    plain: bool
    seed: int
    classes: dict[str, str]
    alpha: float
    sensitivity: float | None
    prevalence: float
    needs_coordinates: bool
    max_rois: int
    counts: dict[str, int]
    features: list[Feature]
    extractor_settings: dict[str, str]
    recipe: Recipe
    candidates: list[Candidate]
    subsets: list[Subset]
    validation: dict[str, float | None] | None
    validation_low: dict[str, float | None] | None
    validation_high: dict[str, float | None] | None
    adaptations: list[dict[str, Any]]
    notes: list[str]
    has_intervals: bool
    agreement: Agreement | None
    posterior: dict[str, Any] | None
