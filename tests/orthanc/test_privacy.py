"""Who may call, what is logged, and text that looks like markup."""

import re

import pytest
from cases import PHANTOM, new_study, read_report, refusal, reports, score, send, settings_for
from demo.server import LOOPBACK, USER, Orthanc, basic_credentials, wait_for
from demo.study import make_segmentation
from playwright.sync_api import expect

MARKUP = '<img src=x onerror="window.ran=1"> Läsion'


def label_study(study, character_set="ISO_IR 192"):
    study.segmentation = make_segmentation(study.maps["bf"], {MARKUP: PHANTOM.lesions[0], "Liver": PHANTOM.liver})
    study.segmentation.SegmentSequence[1].SegmentLabel = "<b>Müller's liver</b>"
    for instance in study.instances():
        instance.SpecificCharacterSet = character_set
        instance.PatientName, instance.PatientID, instance.AccessionNumber = "Müller^Zoë", 'MRN-é"8841', "ACC5521"
        instance.SeriesDescription += " <i>Müller</i>"
    return study


def test_the_route_obeys_orthancs_authentication(orthanc, study):
    route = f"/studies/{send(orthanc, study)}/roirisk"
    for credentials in {}, basic_credentials("wrong"):
        assert orthanc.request("POST", route, headers=credentials).status == 401
    assert orthanc.request("GET", route).status == 405
    assert reports(orthanc) == []
    assert orthanc.request("POST", route).status == 200


def test_the_route_obeys_orthancs_request_filter(study, model, tmp_path):
    script = tmp_path / "filter.lua"
    script.write_text("function IncomingHttpRequestFilter(method, uri) return not uri:find('roirisk') end")
    with Orthanc(tmp_path, Roirisk=settings_for(model), LuaScripts=[str(script)]) as orthanc:
        assert orthanc.request("POST", f"/studies/{send(orthanc, study)}/roirisk").status == 403
        assert reports(orthanc) == []


@pytest.mark.parametrize("character_set", ["ISO_IR 100", "ISO_IR 192"])
def test_text_comes_back_as_it_was(orthanc, study, character_set):
    study_id = send(orthanc, label_study(study, character_set))
    reply = orthanc.request("POST", f"/studies/{study_id}/roirisk")
    assert reply.headers["Content-Type"].startswith("application/json")
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert reply.json()["rois"][0]["name"] == MARKUP
    report = read_report(orthanc, reply.json())
    assert (report.PatientName, report.PatientID, report.AccessionNumber) == ("Müller^Zoë", 'MRN-é"8841', "ACC5521")
    assert MARKUP in [item.value for item in report.iterall()]
    assert orthanc.call("GET", "/studies") == [study_id]


def test_the_log_names_no_patient(model, tmp_path):
    good, no_map, no_lesion, damaged = studies = [label_study(new_study()) for _ in range(4)]
    del no_map.maps["ps"]
    no_lesion.segmentation.SegmentSequence[0].SegmentedPropertyTypeCodeSequence[0].CodeMeaning = "Cyst"
    del damaged.maps["bf"][1]
    with Orthanc(tmp_path, StableAge=1, Roirisk=settings_for(model, Automatic=True)) as orthanc:
        ids = [send(orthanc, study) for study in studies]
        score(orthanc, ids[0])
        assert "Müller" in refusal(orthanc, ids[1])
        assert "Müller" in refusal(orthanc, ids[2])
        wait_for(lambda: all(f"study {id}: " in orthanc.log.read_text() for id in ids), "a line on each study")
    log = orthanc.log.read_text()
    assert "the map 'ps' is absent" in log
    assert not re.search(r"ller|Zo|MRN|ACC5521|onerror", log)
    for instance in good.instances() + no_map.instances() + damaged.instances():
        assert not any(
            instance[uid].value in log for uid in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")
        )


def test_the_explorer_button_shows_risks_and_errors_as_text(orthanc, study, browser):
    study_id, incomplete = send(orthanc, label_study(study)), label_study(new_study())
    del incomplete.maps["ps"]
    incomplete_id = send(orthanc, incomplete)
    with browser.new_context(http_credentials={"username": USER, "password": orthanc.password}) as context:
        page = context.new_page()
        page.goto(f"http://{LOOPBACK}:{orthanc.port}/app/explorer.html#study?uuid={study_id}")
        page.click("#roirisk-score")
        shown = page.locator("#roirisk-answer")
        expect(shown).to_contain_text("A new report was stored.")
        (roi,) = score(orthanc, study_id)["rois"]
        expect(shown.locator("td")).to_have_text(
            [MARKUP, f"{100 * roi['risk']:.2f} %", "tumour", ", ".join(roi["flags"])]
        )
        expect(shown).to_contain_text("<b>Müller's liver</b>")
        expect(shown.locator("img, b")).to_have_count(0)

        page.evaluate("id => $.mobile.changePage('#study?uuid=' + id, {allowSamePageTransition: true})", incomplete_id)
        expect(shown).to_be_empty()
        page.click("#roirisk-score")
        expect(shown).to_contain_text("Not scored: the map 'ps' is absent")
        expect(shown).to_contain_text("<i>Müller</i>")
        assert page.evaluate("window.ran") is None


def test_explorer_scores_the_study_on_show_when_the_address_changes(orthanc, browser):
    studies = [label_study(new_study()), new_study()]
    first, second = (send(orthanc, study) for study in studies)
    with browser.new_context(http_credentials={"username": USER, "password": orthanc.password}) as context:
        page, held = context.new_page(), []
        address = f"http://{LOOPBACK}:{orthanc.port}/app/explorer.html#study?uuid="
        heading, shown = page.locator("#study-info"), page.locator("#roirisk-answer")
        page.goto(address + first)
        page.click("#roirisk-score")
        expect(shown).to_contain_text(MARKUP)

        page.goto(address + second)
        expect(heading).to_contain_text("SYNTHETIC")
        expect(shown).to_be_empty()
        page.click("#roirisk-score")
        expect(shown).to_contain_text("Lesion 5")

        # The answer for the second patient arrives after the reader has gone back to the first.
        page.route(f"**/{second}/roirisk", lambda route: held.append(route))
        with page.expect_request(f"**/{second}/roirisk"):
            page.click("#roirisk-score")
        page.go_back()
        expect(heading).to_contain_text("8841")
        with page.expect_request_finished(lambda request: request.url.endswith("/roirisk")):
            held[0].continue_()
        page.wait_for_timeout(300)
        expect(shown).to_be_empty()
        page.click("#roirisk-score")
        expect(shown).to_contain_text(MARKUP)
