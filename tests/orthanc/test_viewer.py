"""The demonstration as a user starts it, and reports in OHIF."""

import re
import socket
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from cases import score, send, with_a_speck
from demo.gateway import serve, viewer_path
from demo.server import LOOPBACK, USER, basic_credentials
from demo.tools import CACHE
from playwright.sync_api import expect

DEMO = Path(__file__).parents[2] / "examples/orthanc/demo.sh"
DRAWN_TEXT = "[data-cy=viewport-pane] svg tspan"


def listening():
    return {line.split()[4] for line in subprocess.check_output(["ss", "-Hltun"], text=True).splitlines()}


@pytest.fixture(scope="module")
def demo():
    before = listening()
    with subprocess.Popen([DEMO, "--port=0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            for line in process.stdout:
                said += line
                if "Ctrl-C" in line:
                    break
            fields = dict(re.findall(r"^(OHIF|Explorer|Password): +(\S+)$", said, re.MULTILINE))
            yield SimpleNamespace(said=said, opened=listening() - before, port=urlsplit(fields["OHIF"]).port, **fields)
        finally:
            process.terminate()
    assert process.returncode == 0


@contextmanager
def signed_in(browser, password):
    credentials = {"username": USER, "password": password}
    with browser.new_context(http_credentials=credentials, viewport={"width": 1200, "height": 750}) as context:
        context.set_default_timeout(120_000)
        # This skips OHIF's guided tour, which would cover the images.
        context.add_init_script("localStorage.setItem('shownTours', JSON.stringify(['basicViewerTour']))")
        yield context.new_page()


@pytest.fixture
def page(demo, browser):
    with signed_in(browser, demo.Password) as page:
        yield page


def status_of(demo, path, password):
    with closing(HTTPConnection(LOOPBACK, demo.port)) as connection:
        connection.request("GET", path, headers=basic_credentials(password) if password else {})
        return connection.getresponse().status


def risks_on_images(page):
    return page.locator(DRAWN_TEXT).filter(has_text="Risk")


def test_the_demonstration_opens_one_loopback_port_behind_a_password(demo):
    assert demo.opened == {f"{LOOPBACK}:{demo.port}"}
    for path in "/", "/orthanc/patients", "/dicom-web/studies":
        assert [status_of(demo, path, word) for word in (None, "wrong", demo.Password)] == [401, 401, 200]


def test_ohif_shows_the_risks_on_the_images(demo, page):
    assert "The study is synthetic" in demo.said
    risks = re.findall(r"Lesion \d +risk +(\S+) %", demo.said)
    assert [float(risks[index]) > 50 for index in (0, 1, 3, 4)] == [True, False, False, True]
    page.goto(demo.OHIF)
    expect(risks_on_images(page)).to_have_count(5)
    assert sorted(risks_on_images(page).all_text_contents()) == sorted(f"Risk: {risk} %" for risk in risks)
    page.wait_for_load_state("networkidle")
    page.screenshot(path=CACHE / "ohif.png")


def test_the_demonstrations_explorer_has_the_button(demo, page):
    page.goto(demo.Explorer)
    page.click("#roirisk-score")
    expect(page.locator("#roirisk-answer")).to_contain_text("The study already has this report.")


def test_ohif_shows_only_the_latest_report_with_its_warnings(orthanc, study, browser):
    study_id = send(orthanc, study)
    first = score(orthanc, study_id)
    latest = score(orthanc, study_id, {"segmentation": orthanc.upload([with_a_speck(study)])["ID"]})
    outlined = latest["rois"][1:]
    enclosing, *scored = outlined
    assert (enclosing["risk"], enclosing["flags"]) == (None, ["encloses"])
    expected = [[f"Risk: {100 * roi['risk']:.2f} %" for roi in rois] for rois in (first["rois"], scored)]
    warnings = [f"Warnings: {len(roi['flags'])}.00 {{flags}}" for roi in outlined if roi["flags"]]
    assert expected[0] != expected[1] and warnings
    listener = socket.create_server((LOOPBACK, 0))
    Thread(target=serve, args=(listener, orthanc), daemon=True).start()
    with signed_in(browser, orthanc.password) as page:
        page.goto(f"http://{LOOPBACK}:{listener.getsockname()[1]}{viewer_path(orthanc, latest['report']['id'])}")
        expect(risks_on_images(page)).to_have_count(len(scored))
        assert sorted(page.locator(DRAWN_TEXT).all_text_contents()) == sorted(expected[1] + warnings)
