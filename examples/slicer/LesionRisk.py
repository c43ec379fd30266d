"""The Lesion Risk panel for 3D Slicer. It only passes choices to `LesionRiskLib`, which the tests cover."""

from collections.abc import Callable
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
        self.reading = Reading(slicer.mrmlScene)
        self.volumes: dict[str, Any] = {}
        self.path = ctk.ctkPathLineEdit()
        self.path.filters = ctk.ctkPathLineEdit.Files
        self.maps = qt.QFormLayout()
        self.segmentation = self.selector("vtkMRMLSegmentationNode")
        self.alpha = ctk.ctkSliderWidget()
        self.alpha.decimals, self.alpha.singleStep, self.alpha.minimum, self.alpha.maximum = 3, 0.01, 0.001, 0.999
        self.segment = slicer.qMRMLSegmentSelectorWidget()
        self.segment.segmentationNodeSelectorVisible = False
        self.segment.setMRMLScene(slicer.mrmlScene)
        self.segment.setCurrentNode(self.segmentation.currentNode())
        self.biopsy = qt.QComboBox()
        self.biopsy.addItems(list(BIOPSY_CHOICES))
        self.status = qt.QLabel()
        self.status.setTextFormat(qt.Qt.PlainText)
        self.status.wordWrap = True
        self.view = slicer.qMRMLTableView()
        button = qt.QPushButton("Score the visible segments")

        form = qt.QFormLayout()
        form.addRow("Model", self.path)
        form.addRow(self.maps)
        form.addRow("Segmentation", self.segmentation)
        form.addRow(button)
        form.addRow("Cost of a miss", self.alpha)
        form.addRow("Segment", self.segment)
        form.addRow("Its biopsy", self.biopsy)
        form.addRow(self.status)
        form.addRow(self.view)
        self.layout.addLayout(form)

        self.path.connect("currentPathChanged(QString)", lambda _: self.attempt(self.load_model))
        button.connect("clicked()", lambda: self.attempt(self.score))
        self.alpha.connect("valueChanged(double)", lambda alpha: self.attempt(lambda: self.reading.set_alpha(alpha)))
        self.segmentation.connect("currentNodeChanged(vtkMRMLNode*)", self.segment.setCurrentNode)
        self.segment.connect("currentNodeChanged(vtkMRMLNode*)", self.show_biopsy)
        self.segment.connect("currentSegmentChanged(QString)", self.show_biopsy)
        self.biopsy.connect("activated(int)", lambda _: self.attempt(self.enter_biopsy))

    def cleanup(self) -> None:
        self.reading.clear()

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
            results = (self.reading.measured, self.reading.scores)
            self.status.text = "\n".join(note for result in results if result is not None for note in result.notes)
        except (ValueError, OSError) as error:
            self.status.text = str(error)
        self.view.setMRMLTableNode(self.reading.table)

    def load_model(self) -> None:
        while self.maps.rowCount():
            self.maps.removeRow(0)
        self.volumes = {}
        model = self.reading.load_model(self.path.currentPath)
        for name in model.maps:
            self.volumes[name] = self.selector("vtkMRMLScalarVolumeNode")
            label = qt.QLabel(name)
            label.setTextFormat(qt.Qt.PlainText)
            self.maps.addRow(label, self.volumes[name])
        # The slider rounds, which must not move the model's own operating point.
        self.alpha.blockSignals(True)
        self.alpha.value = model.alpha
        self.alpha.blockSignals(False)

    def score(self) -> None:
        volumes = {name: selector.currentNode() for name, selector in self.volumes.items()}
        self.reading.score(volumes, self.segmentation.currentNode())

    def show_biopsy(self, _changed: object) -> None:
        result = self.reading.biopsy(self.segment.currentNode(), self.segment.currentSegmentID())
        self.biopsy.currentIndex = list(BIOPSY_CHOICES.values()).index(result)

    def enter_biopsy(self) -> None:
        result = BIOPSY_CHOICES[self.biopsy.currentText]
        self.reading.set_biopsy(self.segment.currentNode(), self.segment.currentSegmentID(), result)
