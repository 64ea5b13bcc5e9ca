import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whatever starts worker processes or a browser is slow, without saying so."""
    for item in items:
        if {"cluster", "browser"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def close_figures():
    """`plot()` opens a figure that is its caller's to close."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def heart():
    return pd.read_csv(EXAMPLES / "heart.csv")


@pytest.fixture
def heart_numbers(heart):
    """Heart's five measurements, standardised with divisor n."""
    numbers = heart[["age", "rest SBP", "cholesterol", "max HR", "ST by exercise"]]
    return (numbers - numbers.mean()) / numbers.std(ddof=0)


@pytest.fixture(scope="session")
def cluster():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as processes:
        yield processes


@pytest.fixture
def client(cluster):
    """A client of two worker processes on loopback."""
    from distributed import Client

    with Client(cluster) as connected:
        yield connected


# Playwright keeps an event loop running in this thread, so it must not outlive the module.
@pytest.fixture(scope="module")
def browser():
    from chromium import find_chromium, launched

    if find_chromium() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    with launched() as chromium:
        yield chromium
