"""Scoring without a request."""

import re
import time

from cases import corrected, reports, score, send, settings_for
from demo.server import Orthanc, wait_for

STABLE_AGE = 2


def outcomes(orthanc):
    return re.findall(r"roirisk: study \S+: (stored|already has|not scored: .*)", orthanc.log.read_text())


def changes(orthanc):
    return [change["ChangeType"] for change in orthanc.call("GET", "/changes?limit=1000")["Changes"]]


def test_a_study_is_scored_once_stable_and_its_report_starts_no_loop(study, model, tmp_path):
    with Orthanc(tmp_path, StableAge=STABLE_AGE, Roirisk=settings_for(model, Automatic=True)) as orthanc:
        # Scoring at any moment before the last slice would log a failure, because the SEG comes first.
        study_id = orthanc.upload(reversed(study.instances()))["ParentStudy"]
        wait_for(lambda: "already has" in outcomes(orthanc), "the round that the report starts")
        time.sleep(STABLE_AGE + 1)
        assert outcomes(orthanc) == ["stored", "already has"]
        assert changes(orthanc).count("StableStudy") == 2
        first = score(orthanc, study_id)
        assert reports(orthanc) == [first["report"]["id"]]

        orthanc.upload([corrected(study)])
        wait_for(lambda: outcomes(orthanc)[-1].startswith("not scored: the segmentation is ambiguous"), "a refusal")
        orthanc.call("DELETE", f"/instances/{first['segmentation']}")
        wait_for(lambda: len(reports(orthanc)) == 2, "the corrected report", seconds=30)
        assert score(orthanc, study_id)["report"]["predecessor"] == first["report"]["uid"]
    assert orthanc.process.returncode == 0


def test_it_respects_a_callers_choice_and_notices_a_withdrawn_segmentation(study, model, tmp_path):
    study.segmentation.ContentDate = "20200101"
    settings = settings_for(model, Automatic=True, NewestSegmentation=True)
    with Orthanc(tmp_path, StableAge=1, Roirisk=settings) as orthanc:
        study_id = send(orthanc, study)
        newest = orthanc.upload([corrected(study)])["ID"]
        assert score(orthanc, study_id)["segmentation"] == newest
        score(orthanc, study_id, {"segmentation": study.segmentation.SOPInstanceUID})
        wait_for(lambda: "that a caller chose" in orthanc.log.read_text(), "the round after the choice", seconds=30)
        assert not score(orthanc, study_id, {"segmentation": study.segmentation.SOPInstanceUID})["report"]["new"]

        rounds = len(outcomes(orthanc))
        score(orthanc, study_id)
        count = len(reports(orthanc))
        wait_for(lambda: len(outcomes(orthanc)) >= rounds + 2, "the study to settle", seconds=30)
        orthanc.call("DELETE", f"/instances/{newest}")
        wait_for(lambda: len(reports(orthanc)) == count + 1, "a report on the remaining SEG", seconds=30)


def test_it_is_off_by_default(study, model, tmp_path):
    with Orthanc(tmp_path, StableAge=1, Roirisk=settings_for(model)) as orthanc:
        send(orthanc, study)
        wait_for(lambda: "StableStudy" in changes(orthanc), "the study to be stable")
        time.sleep(1)
        assert (reports(orthanc), outcomes(orthanc)) == ([], [])
