import csv
import io
import os
import subprocess
import zipfile

import numpy as np
import pytest
import roirisk
import slicer
import vtk
from conftest import box, rigid
from LesionRiskLib.display import colour_of, figure, percent
from LesionRiskLib.logic import Reading
from numpy.testing import assert_allclose

OWN_COLOUR = (-1, -1, -1)


def column(reading, name):
    cells = reading.table.GetTable().GetColumnByName(name)
    return [cells.GetValue(row) for row in range(cells.GetNumberOfValues())]


def colour(case, segment_id):
    return tuple(case.segmentation.GetDisplayNode().GetSegmentOverrideColor(segment_id))


def is_cleared(case, reading):
    return reading.scores is None and reading.table.GetNumberOfColumns() == 0 and colour(case, "A") == OWN_COLOUR


def assert_measured(case, rows, to_world=None):
    affine = case.affine if to_world is None else to_world @ case.affine
    assert list(rows["roi"]) == list(case.masks)
    for row, mask in enumerate(case.masks.values()):
        assert_allclose(rows["adc_mean"][row], case.adc[mask > 0].mean(dtype=float))
        assert_allclose(rows["volume_mm3"][row], mask.sum() * 0.8 * 0.9 * 2.5)
        ras = affine @ [*np.argwhere(mask).mean(0), 1]
        assert_allclose([rows[axis][row] for axis in "xyz"], ras[:3] * [-1, -1, 1])


def test_the_table_and_colours_show_the_joint_risks(case, reading):
    assert case.segmentation.GetSegmentation().GetNumberOfLayers() == 1
    assert_measured(case, case.score(reading))
    means = [case.adc[mask > 0].mean(dtype=float) for mask in case.masks.values()]
    risks = reading.model.score({"adc_mean": means}, one_patient=True).risk
    assert_allclose(reading.scores.risk, risks)
    assert column(reading, "Risk") == [percent(risk) for risk in risks]
    assert column(reading, "Label")[::2] == ["cancer", "benign"]
    assert_allclose([colour(case, name) for name in "ABC"], [colour_of(risk) for risk in risks])
    assert colour(case, "A")[0] > colour(case, "C")[0]
    assert case.segmentation.GetSegmentation().GetSegment("A").GetColor() == (0, 1, 0)


def test_alpha_moves_the_labels_and_not_the_risks(case, reading):
    assert reading.alpha == 0.4
    case.score(reading)
    risks = reading.scores.risk.tolist()
    for step, label in [(0.01, "cancer"), (-0.01, "benign")]:
        reading.set_alpha(1 - risks[1] + step)
        assert (column(reading, "Label")[1], reading.scores.risk.tolist()) == (label, risks)


def test_a_biopsy_moves_the_other_risks_until_it_is_withdrawn(case, reading):
    case.score(reading)
    before = reading.scores.risk.tolist()
    reading.set_biopsy(case.segmentation, "A", False)
    assert column(reading, "Risk")[0] == "0%" and reading.scores.risk[1] < before[1] - 0.05
    assert column(reading, "Biopsy") == ["benign", "", ""] and colour(case, "A") == colour_of(0)
    reading.set_biopsy(case.segmentation, "A", None)
    assert reading.scores.risk.tolist() == before


def test_a_biopsy_stays_with_its_own_segment(case, reading):
    reading.set_biopsy(case.segmentation, "A", True)
    reading.set_biopsy(case.segmentation, "C", False)
    case.segmentation.RemoveSegment("C")
    case.add_segment("C", box((1, 20, 1), (3, 23, 3)))
    case.score(reading)
    assert column(reading, "Biopsy") == ["cancer", "", ""]


def test_parent_transforms_are_followed(case, reading):
    inner, outer = rigid(40, (0, 1, 1), (5, 6, -7)), rigid(-15, (1, 0, 0), (-30, 2, 9))
    case.move(case.move(case.segmentation, inner), outer)
    with pytest.raises(roirisk.Error, match="outside the map"):
        case.score(reading)
    case.move(case.volume, outer @ inner)
    assert_measured(case, case.score(reading), outer @ inner)


def test_a_volume_registered_by_a_transform_is_measured_where_it_is_shown(case, reading):
    motion = rigid(70, (3, 1, 1), (50, 0, 20))
    case.volume = case.add_volume(case.adc, np.linalg.inv(motion) @ case.affine)
    case.move(case.volume, motion)
    assert_measured(case, case.score(reading))


def test_a_warp_is_refused(case, reading):
    points, warp = vtk.vtkPoints(), vtk.vtkThinPlateSplineTransform()
    for point in [(0, 0, 0), (9, 0, 0), (0, 9, 0), (0, 0, 9)]:
        points.InsertNextPoint(point)
    warp.SetSourceLandmarks(points)
    warp.SetTargetLandmarks(points)
    parent = case.scene.AddNewNodeByClass("vtkMRMLTransformNode")
    parent.SetAndObserveTransformToParent(warp)
    case.volume.SetAndObserveTransformNodeID(parent.GetID())
    with pytest.raises(roirisk.Error, match="non-linear"):
        case.score(reading)


def test_overlapping_segments_are_each_measured_whole_and_flagged(case, reading):
    case.add_segment("D", box((6, 6, 3), (12, 12, 6)))
    assert case.segmentation.GetSegmentation().GetNumberOfLayers() == 2
    assert_measured(case, case.score(reading))
    assert ["overlaps" in flags for flags in column(reading, "Flags")] == [True, False, False, True]


def test_hidden_and_empty_segments_give_no_row(case, reading):
    case.segmentation.GetDisplayNode().SetSegmentVisibility("A", False)
    case.segmentation.GetSegmentation().AddEmptySegment("E")
    with pytest.warns(roirisk.Note, match="empty"):
        case.score(reading)
    assert column(reading, "Segment") == reading.segment_ids == ["B", "C"]
    assert colour(case, "A") == OWN_COLOUR != colour(case, "B")


def test_a_surface_is_measured_as_its_label_map(case, reading):
    ball = vtk.vtkSphereSource()
    ball.SetCenter((case.affine @ [15, 13, 7, 1])[:3])
    ball.SetRadius(6)
    ball.SetPhiResolution(40)
    ball.SetThetaResolution(40)
    ball.Update()
    case.segmentation = case.scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    case.segmentation.SetReferenceImageGeometryParameterFromVolumeNode(case.volume)
    case.segmentation.SetSourceRepresentationToClosedSurface()
    case.segmentation.AddSegmentFromClosedSurfaceRepresentation(ball.GetOutput(), "Ball")
    assert_allclose(case.score(reading)["volume_mm3"], [4 / 3 * np.pi * 6**3], rtol=0.1)


EDITS = {
    "paint": lambda case: slicer.vtkSlicerSegmentationsModuleLogic.SetBinaryLabelmapToSegment(
        case.label_map(box((1, 1, 1), (3, 3, 3))), case.segmentation, "B"
    ),
    "add": lambda case: case.add_segment("D", box((1, 20, 1), (3, 23, 3))),
    "remove": lambda case: case.segmentation.RemoveSegment("C"),
    "move": lambda case: case.move(case.volume, rigid(1, (0, 0, 1), (0, 0, 0))),
    "voxels": lambda case: slicer.util.arrayFromVolumeModified(case.volume),
    "spacing": lambda case: case.volume.SetSpacing(1, 1, 3),
    "rename": lambda case: case.segmentation.GetSegmentation().GetSegment("B").SetName("Cyst"),
    "delete the volume": lambda case: case.scene.RemoveNode(case.volume),
    "other voxels": lambda case: case.volume.SetAndObserveImageData(vtk.vtkImageData()),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_clears_the_results(case, reading, edit):
    case.score(reading)
    EDITS[edit](case)
    reading.set_alpha(0.3)
    assert is_cleared(case, reading)


def test_deleting_the_segmentation_clears_the_table_and_tells_the_panel(case, model_path):
    summaries = []
    reading = Reading(case.scene, lambda: summaries.append(reading.summary))
    reading.load_model(str(model_path))
    case.score(reading)
    assert reading.summary[0].startswith("Chance that any lesion is positive")
    summaries.clear()
    case.scene.RemoveNode(case.segmentation)
    assert summaries == [[]] and reading.table.GetNumberOfColumns() == 0


def test_what_changes_no_input_keeps_the_results(case, reading):
    case.score(reading)
    case.volume.SetName("Renamed")
    case.segmentation.GetSegmentation().GetSegment("A").SetColor(1, 0, 1)
    case.scene.RemoveNode(case.add_volume(case.adc, case.affine))
    assert reading.scores is not None


@pytest.mark.parametrize("low", [(1, 20, 1), (6, 6, 3)])
def test_saving_keeps_the_results_on_show_and_out_of_the_file(case, reading, tmp_path, low):
    case.add_segment("D", box(low, np.add(low, 3)))
    case.score(reading)
    reading.set_biopsy(case.segmentation, "A", True)
    shown = column(reading, "Risk"), colour(case, "A")
    for name in ("first.mrb", "second.mrb"):
        assert case.scene.WriteToMRB(str(tmp_path / name))
        assert (column(reading, "Risk"), colour(case, "A")) == shown
        with zipfile.ZipFile(tmp_path / name) as bundle:
            assert not any(b"cancer" in bundle.read(own) or own.endswith(".tsv") for own in bundle.namelist())
            bundle.extractall(tmp_path)

    for is_open_first in (True, False):
        scene = slicer.vtkMRMLScene()
        later = [Reading(scene)] if is_open_first else []
        scene.SetURL(str(tmp_path / "second/second.mrml"))
        assert scene.Connect()
        later = later or [Reading(scene)]
        display = scene.GetFirstNodeByClass("vtkMRMLSegmentationNode").GetDisplayNode()
        assert tuple(display.GetSegmentOverrideColor("A")) == OWN_COLOUR
        assert scene.GetNumberOfNodesByClass("vtkMRMLTableNode") == 0


def test_only_a_biopsy_is_shown_as_certain(case, reading):
    risks = [0, 0.004, 0.0099, 0.01, 0.4849, 0.99, 0.9951, 1, np.nan]
    assert list(map(percent, risks)) == ["<1%", "<1%", "<1%", "1%", "48%", "99%", ">99%", ">99%", ""]
    assert list(map(figure, [740.12345, 123456.7, 0.00123456, np.nan])) == ["740.1", "123500", "0.001235", ""]
    case.score(reading)
    assert "100%" not in reading.summary[0]
    reading.set_biopsy(case.segmentation, "C", True)
    assert column(reading, "Risk")[2] == "100%" != column(reading, "Risk alone")[2]
    assert reading.summary[0].endswith(" 100%")


def test_a_failure_leaves_no_earlier_result_on_show(case, reading):
    case.score(reading)
    with pytest.raises(roirisk.UnitsError, match="adc_mean"):
        reading.score({"adc": case.add_volume(case.adc * 1000, case.affine)}, case.segmentation)
    assert is_cleared(case, reading)
    with pytest.raises(roirisk.Error, match="choose a volume for adc"):
        reading.score({"adc": None}, case.segmentation)


def test_nodes_of_two_patients_are_refused(case, reading):
    tree = slicer.vtkMRMLSubjectHierarchyNode.GetSubjectHierarchyNode(case.scene)
    first, second = (tree.CreateSubjectItem(tree.GetSceneItemID(), name) for name in ("One", "Other"))
    tree.CreateItem(tree.CreateStudyItem(first, "MR"), case.volume)
    item = tree.CreateItem(first, case.segmentation)
    assert_measured(case, case.score(reading))
    tree.SetItemParent(item, second)
    with pytest.raises(roirisk.Error, match="different patients"):
        case.score(reading)


def save(case, node, storage_class, path):
    storage = case.scene.AddNewNodeByClass(storage_class)
    storage.SetFileName(str(path))
    assert storage.WriteData(node)
    return path


@pytest.mark.parametrize("overlapping", [False, True])
def test_the_command_extracts_the_same_rows_from_files_that_slicer_saved(case, reading, tmp_path, overlapping):
    if overlapping:
        case.add_segment("D", box((6, 6, 3), (12, 12, 6)))
    rows = case.score(reading)
    adc = save(case, case.volume, "vtkMRMLVolumeArchetypeStorageNode", tmp_path / "adc.nrrd")
    mask = save(case, case.segmentation, "vtkMRMLSegmentationStorageNode", tmp_path / "lesions.seg.nrrd")
    command = [os.environ["ROIRISK_COMMAND"], "extract", "--map", f"adc={adc}", "--mask", mask]
    extracted = list(csv.DictReader(io.StringIO(subprocess.check_output(command, text=True))))
    assert list(extracted[0]) == ["patient", *rows]
    for name, values in rows.items():
        cells = [row[name] for row in extracted]
        if values.dtype.kind in "UO":
            assert cells == list(values)
        else:
            assert_allclose(np.array(cells, float), values, rtol=1e-9)
