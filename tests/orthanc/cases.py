"""Small studies, and the steps that the tests share."""

import io
import json

import numpy as np
import pydicom
import pytest
from demo.phantom import NORMAL, TUMOUR, paint
from demo.study import SETTINGS, make_segmentation, make_series, make_study, masks_of
from demo.tools import output_of, roirisk, write_table

MAPS = "bf", "ps"
# 51 × 51 bits are no whole number of bytes.
PHANTOM = paint([NORMAL + share * (TUMOUR - NORMAL) for share in (1.5, -0.5, 0.5, 0.2, 1)], side=51, slices=5, seed=1)
LESIONS = [f"Lesion {number}" for number in range(1, 6)]


def settings_for(model, **changes):
    return SETTINGS | {"Model": str(model), "Maps": {name: SETTINGS["Maps"][name] for name in MAPS}} | changes


def new_study():
    study = make_study(PHANTOM)
    study.maps = {name: study.maps[name] for name in MAPS}
    return study


def corrected(study, **options):
    """A SEG of the same study, in which the first lesion is one voxel wider."""
    masks = masks_of(PHANTOM)
    masks["Lesion 1"] = masks["Lesion 1"] | np.roll(masks["Lesion 1"], 1, axis=2)
    return make_segmentation(study.maps["bf"], masks, **options)


def with_a_speck(study):
    """A SEG on a finer grid. Its first segment lies between the maps' voxel centres, and its last in Lesion 1."""
    fine = paint([NORMAL] * 5, side=3 * 51, slices=5, seed=0)
    speck = np.zeros_like(fine.liver)
    speck[2, 75, 120] = True
    attributes = {element.keyword: element.value for element in study.maps["bf"][0]}
    grid = make_series(fine.maps["bf"], fine, attributes)
    core = fine.lesions[0] & np.roll(fine.lesions[0], 6, axis=2)
    return make_segmentation(grid, {"Speck": speck} | masks_of(fine) | {"Core": core})


def send(orthanc, study):
    instances = study.instances()
    np.random.default_rng(0).shuffle(order := np.arange(len(instances)))
    return orthanc.upload(instances[index] for index in order)["ParentStudy"]


def encoded(body):
    return body if isinstance(body, bytes) else json.dumps(body).encode()


def score(orthanc, study_id, body=b""):
    return orthanc.call("POST", f"/studies/{study_id}/roirisk", encoded(body))


def refusal(orthanc, study_id, body=b"", status=422):
    """Gives the error as one line, having checked that nothing was stored."""
    before = sorted(orthanc.call("GET", "/instances"))
    reply = orthanc.request("POST", f"/studies/{study_id}/roirisk", encoded(body))
    assert (reply.status, reply.headers["Content-Type"]) == (status, "application/json"), reply.body
    assert sorted(orthanc.call("GET", "/instances")) == before
    return "{error}: {message} / {detail}".format(**reply.json())


def reports(orthanc):
    query = {"Level": "Instance", "Query": {"Modality": "SR"}}
    return orthanc.call("POST", "/tools/find", encoded(query))


def report_file(orthanc, answer):
    return orthanc.request("GET", f"/instances/{answer['report']['id']}/file").body


def read_report(orthanc, answer):
    return pydicom.dcmread(io.BytesIO(report_file(orthanc, answer)))


def extracted(study, folder, *options):
    for name, series in study.maps.items():
        (folder / name).mkdir(exist_ok=True)
        for index, image in enumerate(series):
            image.save_as(folder / name / f"{index}.dcm", enforce_file_format=True)
    study.segmentation.save_as(folder / "seg.dcm")
    maps = [f"--map={name}={folder / name}" for name in study.maps]
    return roirisk("extract", *maps, "--mask", folder / "seg.dcm", "--segments=Lesion", *options)


def features_of(model):
    return [feature["name"].lower() for feature in json.loads(output_of("inspect", model, "--json"))["features"]]


def assert_same_as_command(answer, model, rows, folder, *options):
    scored = roirisk("score", model, write_table(folder / "rois.csv", rows), *options)
    assert [roi["name"] for roi in answer["rois"]] == [row["roi"] for row in scored]
    columns = [*"xyz", *(name for name in rows[0] if name.lower() in features_of(model))]
    for roi, measured, expected in zip(answer["rois"], rows, scored, strict=True):
        found = roi["features"] | dict(zip("xyz", roi["xyz_mm"], strict=True))
        assert found == {name: close_to(measured[name]) for name in columns}
        assert (roi["risk"], roi["expected_loss"]) == (close_to(expected["risk"]), close_to(expected["expected_loss"]))
        assert roi["label"] == (expected["label"] or None)
        assert roi["flags"] == expected["flags"].split()


def close_to(cell):
    return pytest.approx(float(cell), rel=1e-10) if cell else None
