"""The Lesion Risk panel for 3D Slicer. It only passes choices to `LesionRiskLib`, which the tests cover."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ctk
import qt
import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleWidget

BIOPSY_CHOICES = {"Not biopsied": None, "Negative": False, "Positive": True}


class LesionRisk(ScriptedLoadableModule):  # type: ignore[misc]
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = "Lesion Risk"
        parent.categories = ["Quantification"]
        parent.helpText = "Scores the visible segments together with a roirisk model. Not a certified medical device."


class LesionRiskWidget(ScriptedLoadableModuleWidget):  # type: ignore[misc]
    def setup(self) -> None:
        # Imported here, so that Slicer lists the module even before roirisk is installed.
        from LesionRiskLib.logic import Reading

        super().setup()
        self.volumes: dict[str, Any] = {}
        self.values: dict[str, Any] = {}
        self.path = ctk.ctkPathLineEdit()
        self.path.filters = ctk.ctkPathLineEdit.Files
        self.maps = qt.QFormLayout()
        self.segmentation = self.selector("vtkMRMLSegmentationNode")
        self.alpha = ctk.ctkSliderWidget()
        self.alpha.decimals, self.alpha.singleStep, self.alpha.minimum, self.alpha.maximum = 3, 0.01, 0.001, 0.999
        self.lesion = qt.QComboBox()
        self.entries = qt.QFormLayout()
        self.biopsy = qt.QComboBox()
        self.biopsy.addItems(list(BIOPSY_CHOICES))
        self.status = qt.QLabel()
        self.status.setTextFormat(qt.Qt.PlainText)
        self.status.wordWrap = True
        self.view = slicer.qMRMLTableView()
        button = qt.QPushButton("Score the visible segments")
        self.reading = Reading(slicer.mrmlScene, self.show_reading)

        form = qt.QFormLayout()
        form.addRow("Model", self.path)
        form.addRow(self.maps)
        form.addRow("Segmentation", self.segmentation)
        form.addRow(button)
        form.addRow("Cost of a miss", self.alpha)
        form.addRow("Lesion", self.lesion)
        form.addRow(self.entries)
        form.addRow("Its biopsy", self.biopsy)
        form.addRow(self.status)
        form.addRow(self.view)
        self.layout.addLayout(form)

        self.path.connect("currentPathChanged(QString)", lambda _: self.attempt(self.load_model))
        button.connect("clicked()", lambda: self.attempt(self.score))
        self.alpha.connect("valueChanged(double)", lambda alpha: self.attempt(lambda: self.reading.set_alpha(alpha)))
        self.lesion.connect("activated(int)", lambda _: self.show_entries())
        self.biopsy.connect("activated(int)", lambda _: self.attempt(self.enter_biopsy))
        self.show_reading()

    def cleanup(self) -> None:
        self.reading.close()

    def selector(self, node_type: str) -> Any:
        selector = slicer.qMRMLNodeComboBox()
        selector.nodeTypes = [node_type]
        selector.noneEnabled, selector.addEnabled, selector.removeEnabled = True, False, False
        selector.setMRMLScene(slicer.mrmlScene)
        selector.connect("currentNodeChanged(vtkMRMLNode*)", lambda _: self.reading.clear())
        return selector

    def attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
            self.show_reading()
        except (ValueError, OSError) as error:
            self.show_reading()
            self.status.text = str(error)

    def load_model(self) -> None:
        self.volumes, self.values = {}, {}
        for form in (self.maps, self.entries):
            while form.rowCount():
                form.removeRow(0)
        model = self.reading.load_model(self.path.currentPath)
        for own in model.card["recipe"]["maps"]:
            self.volumes[own["name"]] = self.selector("vtkMRMLScalarVolumeNode")
            self.maps.addRow(plain_label(own["name"], own["modality"], own["unit"]), self.volumes[own["name"]])
        for feature in model.card["features"]:
            if (name := feature["name"]) in self.reading.supplied:
                self.values[name] = qt.QLineEdit()
                self.values[name].connect("editingFinished()", partial(self.attempt, partial(self.enter_value, name)))
                self.entries.addRow(plain_label(name, feature["unit"], *feature["levels"]), self.values[name])
        # The slider rounds, which must not move the model's own operating point.
        self.alpha.blockSignals(True)
        self.alpha.value = model.alpha
        self.alpha.blockSignals(False)

    def score(self) -> None:
        volumes = {name: selector.currentNode() for name, selector in self.volumes.items()}
        self.reading.score(volumes, self.segmentation.currentNode())

    def row(self) -> int | None:
        """The first entry of the list stands for all lesions."""
        return self.lesion.currentIndex - 1 if self.lesion.currentIndex > 0 else None

    def show_reading(self) -> None:
        measured = self.reading.measured
        names = ["All lesions", *([] if measured is None else measured.table["roi"].tolist())]
        if names != [self.lesion.itemText(index) for index in range(self.lesion.count)]:
            self.lesion.clear()
            self.lesion.addItems(names)
        self.status.text = "\n".join(self.reading.summary)
        self.view.setMRMLTableNode(self.reading.table)
        self.show_entries()

    def show_entries(self) -> None:
        node, row = self.segmentation.currentNode(), self.row()
        result = None if row is None else self.reading.biopsy(node, self.reading.segment_ids[row], row)
        self.biopsy.enabled = row is not None
        self.biopsy.currentIndex = list(BIOPSY_CHOICES.values()).index(result)
        for name, field in self.values.items():
            field.text = self.reading.value(node, name, row)

    def enter_biopsy(self) -> None:
        if (row := self.row()) is not None:
            result = BIOPSY_CHOICES[self.biopsy.currentText]
            self.reading.set_biopsy(self.segmentation.currentNode(), self.reading.segment_ids[row], result, row)

    def enter_value(self, name: str) -> None:
        self.reading.set_value(self.segmentation.currentNode(), name, self.values[name].text, self.row())


def plain_label(name: str, *details: str) -> Any:
    known = ", ".join(filter(None, details))
    label = qt.QLabel(f"{name} ({known})" if known else name)
    label.setTextFormat(qt.Qt.PlainText)
    return label
