from shutil import which

import pytest
from cases import new_study, settings_for
from demo.cohort import simulate_cohort, train_model
from demo.server import Orthanc
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    return simulate_cohort(tmp_path_factory.mktemp("cohort"))


@pytest.fixture(scope="session")
def model(cohort, tmp_path_factory):
    """Its kernel is spatial, so a wrong position changes the risks."""
    options = "--correlation=exponential", "--rho=80", "--no-validation", "--model-version=7"
    return train_model(cohort, tmp_path_factory.mktemp("model") / "two.model", *options, features="bf_mean,ps_mean")


@pytest.fixture(scope="session")
def shared_orthanc(model, tmp_path_factory):
    with Orthanc(tmp_path_factory.mktemp("orthanc"), Roirisk=settings_for(model), OverwriteInstances=True) as server:
        yield server


@pytest.fixture
def orthanc(shared_orthanc):
    yield shared_orthanc
    for patient in shared_orthanc.call("GET", "/patients"):
        shared_orthanc.call("DELETE", f"/patients/{patient}")


@pytest.fixture
def study():
    return new_study()


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        # OHIF needs WebGL, and there may be no graphics card.
        arguments = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=which("chromium"), args=arguments)
