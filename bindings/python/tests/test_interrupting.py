import multiprocessing
import os
import signal
import threading
import time

import numpy as np
import pytest
import roirisk


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    """A shell starts a background job with SIGINT ignored, and Python then leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupt_soon():
    """The timer's thread runs only if the work has released the GIL."""
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()


def wait_until_idle():
    for _ in range(300):
        before = time.process_time()
        time.sleep(0.2)
        if time.process_time() - before < 0.005:
            return True
    return False


def test_ctrl_c_stops_an_evaluation_and_its_threads(all_nodules):
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        roirisk.evaluate(all_nodules, folds="loo")
    assert wait_until_idle()


def test_ctrl_c_stops_an_enumeration(nodules):
    model = roirisk.train(nodules, method="separable", correlation="exponential", validate=False)
    table = nodules.head(30).assign(roi=range(30))
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        model.score(table.assign(patient="P"), engine="exact", biopsy_value=True)
    assert wait_until_idle()


def test_progress_rises_to_one_and_its_exception_cancels(nodules):
    shares = []
    roirisk.train(nodules, method="lda", progress=shares.append, threads=1)
    assert shares == sorted(shares) and shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        roirisk.evaluate(nodules, folds="loo", progress=lambda _: 1 / 0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_score(model, nodules):
    expected = model.score(nodules).risk
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(model.score, [nodules]).get(60).risk, expected)
