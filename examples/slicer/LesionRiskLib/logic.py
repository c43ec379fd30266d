"""One patient's reading: measures once, then rescores as alpha, the biopsy results and the entered values change."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import roirisk

from . import display, nodes
from .watch import Watch


class Reading:
    """Results are on show only while they are true of the scene. A failure, or an edit of an input, clears them."""

    def __init__(self, scene: Any, on_clear: Callable[[], None] = lambda: None) -> None:
        self.scene = scene
        self.model: roirisk.Model | None = None
        self.alpha = 0.5
        self.table: Any = None
        self.measured: roirisk.Measured | None = None
        self.scores: roirisk.Scores | None = None
        self.segment_ids: list[str] = []
        """The segment of each row. A model that splits segments gives a row for each piece."""
        self._on_clear = on_clear
        self._segmentation: Any = None
        self._notes: list[str] = []
        # By the segment itself, since a new segment may take the ID of a deleted one. See `_lesion`.
        self._biopsies: dict[Any, bool | None] = {}
        # By the feature, and the lesion or else the segmentation.
        self._values: dict[tuple[str, Any], str] = {}
        self._watch: Watch | None = None
        display.remove_saved_colours(scene)
        self._loading = scene.AddObserver(scene.EndImportEvent, self._after_loading)

    def close(self) -> None:
        self.clear()
        self.scene.RemoveObserver(self._loading)

    def load_model(self, path: str) -> roirisk.Model:
        self.clear()
        self.model = None
        self.model = roirisk.load(path)
        self.alpha = self.model.alpha
        return self.model

    @property
    def supplied(self) -> list[str]:
        """The model's features that the reader must enter."""
        return [] if self.model is None else self.model.card["recipe"]["supplied"]

    @property
    def summary(self) -> list[str]:
        """Sentences on the results."""
        if self.measured is None or self.scores is None:
            return []
        is_certain = any(self._results()) or None not in self._results()
        chance = display.percent(self.scores.patients[0].any_positive, is_certain)
        overall = [f"Chance that any lesion is positive: {chance}"] if chance else []
        return overall + self._notes + self.measured.notes + self.scores.notes

    def score(self, volumes: Mapping[str, Any], segmentation: Any, segment_ids: Sequence[str] | None = None) -> None:
        """`volumes` has a node for each of the model's maps. It takes the segments that are named, or else those on
        view that the model chooses."""
        self.clear()
        if self.model is None or segmentation is None:
            raise roirisk.Error("choose a model and a segmentation first")
        if absent := [name for name in self.model.maps if volumes.get(name) is None]:
            raise roirisk.Error(f"choose a volume for {', '.join(absent)}")
        chosen = {name: volumes[name] for name in self.model.maps}
        if len(set(chosen.values())) < len(chosen):
            raise roirisk.Error("one volume is chosen for two maps; choose each map's own")
        nodes.check_one_patient(self.scene, [segmentation, *chosen.values()])
        segmentation.CreateDefaultDisplayNodes()
        trained = self.model.card["recipe"]["segments"] if segment_ids is None else []
        if segment_ids is None:
            is_visible = segmentation.GetDisplayNode().GetSegmentVisibility
            segment_ids = list(filter(is_visible, segmentation.GetSegmentation().GetSegmentIDs()))
        segments = nodes.segments_of(segmentation, segment_ids) if segment_ids else []
        measured = self._measure(
            self.model, {name: nodes.image_of(node) for name, node in chosen.items()}, segments, trained
        )
        if not measured.segments:
            raise roirisk.Error("every segment is hidden, empty or too small; show the lesions to score")
        self.measured, self._segmentation = measured, segmentation
        self.segment_ids = [segment_ids[number - 1] for number in measured.segments]
        if left := [own.name for number, own in enumerate(segments, 1) if number not in measured.segments]:
            self._notes.append(f"Not scored: {', '.join(left)}")
        self._drop_orphans()
        self._watch = Watch(self.scene, segmentation, list(chosen.values()), self.clear)
        self._update()

    def set_alpha(self, alpha: float) -> None:
        self.alpha = alpha
        self._update()

    def biopsy(self, segmentation: Any, segment_id: str, row: int | None = None) -> bool | None:
        return self._biopsies.get(self._lesion(segmentation, segment_id, row))

    def set_biopsy(self, segmentation: Any, segment_id: str, is_positive: bool | None, row: int | None = None) -> None:
        """`None` withdraws the result. `row` chooses among the pieces of a split segment."""
        lesion = self._lesion(segmentation, segment_id, row)
        if lesion is None:
            raise roirisk.Error("choose the segment that was biopsied")
        if (
            row is None
            and is_positive is not None
            and segmentation is self._segmentation
            and self._is_split(segment_id)
        ):
            raise roirisk.Error("that segment has several pieces; choose the one that was biopsied")
        self._biopsies[lesion] = is_positive
        self._update()

    def value(self, segmentation: Any, name: str, row: int | None = None) -> str:
        return self._values.get((name, self._holder(segmentation, row)), "")

    def set_value(self, segmentation: Any, name: str, value: str | float, row: int | None = None) -> None:
        """Enters one of `supplied`, for all lesions or for one row. "NA" means unknown, and "" withdraws it."""
        if segmentation is None or name not in self.supplied:
            raise roirisk.Error(f"choose a segmentation, and a model that takes {name!r}")
        self._values[name, self._holder(segmentation, row)] = str(value).strip()
        self._update()

    def clear(self, *_event: object) -> None:
        if self._watch is not None:
            self._watch.end()
        self._hide()
        self.measured = self._segmentation = self._watch = None
        self.segment_ids, self._notes = [], []
        self._on_clear()

    def _measure(
        self,
        model: roirisk.Model,
        images: dict[str, roirisk.Image],
        segments: list[roirisk.Segment],
        trained: list[str],
    ) -> roirisk.Measured:
        # A segment's number in a training file says nothing of its place in this scene.
        is_numbered = any(part.strip()[:1].isdigit() for entry in trained for part in entry.split("+"))
        if trained and not is_numbered and nodes.any_is_chosen(model, segments):
            return roirisk.measure(images, segments, model=model)
        if trained:
            self._notes.append(f"No segment is named as in training ({', '.join(trained)}), so all on view were taken")
        return roirisk.measure(images, segments, model=model, own_segments=True)

    def _is_split(self, segment_id: str) -> bool:
        return self.segment_ids.count(segment_id) > 1

    def _lesion(self, segmentation: Any, segment_id: str, row: int | None) -> Any:
        """The segment, or one of its pieces, which is known by its voxels."""
        segment = None if segmentation is None else segmentation.GetSegmentation().GetSegment(segment_id)
        if row is None:
            return segment
        if (
            self.measured is None
            or segmentation is not self._segmentation
            or self.segment_ids[row:][:1] != [segment_id]
        ):
            raise roirisk.Error("that lesion is not among the results; score first")
        return (segment, self.measured.ids[row]) if self._is_split(segment_id) else segment

    def _holder(self, segmentation: Any, row: int | None) -> Any:
        if row is None:
            return segmentation
        return self._lesion(segmentation, "".join(self.segment_ids[row:][:1]), row)

    def _results(self) -> list[bool | None]:
        return [self.biopsy(self._segmentation, segment_id, row) for row, segment_id in enumerate(self.segment_ids)]

    def _drop_orphans(self) -> None:
        """A result cannot follow its lesion when a segment falls into pieces, or a piece is redrawn."""
        lesions = {self._lesion(self._segmentation, own, row) for row, own in enumerate(self.segment_ids)}
        segments = {self._lesion(self._segmentation, own, None) for own in self.segment_ids}
        for lesion in self._biopsies.keys() - lesions:
            segment = lesion[0] if isinstance(lesion, tuple) else lesion
            if segment in segments and self._biopsies.pop(lesion) is not None:
                self._notes.append(f"The pieces of {segment.GetName()} have changed; enter the result again")

    def _entered(self, name: str) -> list[str]:
        shared = self.value(self._segmentation, name)
        return [self.value(self._segmentation, name, row) or shared for row in range(len(self.segment_ids))]

    def _after_loading(self, *_event: object) -> None:
        display.remove_saved_colours(self.scene, but=self._segmentation)

    def _hide(self) -> None:
        if self._segmentation is not None:
            display.paint(self._segmentation, {})
        if self.table is not None:
            display.fill(self.table, {})
        self.scores = None

    def _update(self) -> None:
        if self.model is None or self.measured is None:
            return
        self._hide()
        results, entered = self._results(), {name: self._entered(name) for name in self.supplied}
        if lacking := [name for name, values in entered.items() if not all(values)]:
            raise roirisk.Error(f"enter {', '.join(lacking)} for every lesion, or NA where it is not known")
        known = ["" if result is None else self.model.classes[result] for result in results]
        rows: dict[str, Any] = {**self.measured.table, **entered}
        self.scores = self.model.score(
            {**rows, "known": known}, one_patient=True, alpha=self.alpha, per_patient=True, explain=True
        )
        display.paint(self._segmentation, display.colours_of(self.segment_ids, self.scores.risk.tolist()))
        if self.table is None or self.table.GetScene() is None:
            self.table = display.new_table(self.scene)
        display.fill(self.table, display.columns_of(self.scores, rows, known, self.model.features))
