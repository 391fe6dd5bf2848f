"""A pytest plugin for `.ci/run`, which installs every real part: a skip there hides a test, so it fails."""

import os
import re
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared"
NAME = f"-p {__name__}"


def pytest_collection():
    # Tests start pytest themselves, in projects that cannot import this plugin. Workers have started by now.
    os.environ["PYTEST_ADDOPTS"] = os.environ.get("PYTEST_ADDOPTS", "").replace(NAME, "")


def forbid_skip(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if SHARED.is_dir() or not re.search(r"\bshared\b", reason):
            report.outcome, report.longrepr = "failed", f"No test may skip here. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return forbid_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return forbid_skip((yield))
