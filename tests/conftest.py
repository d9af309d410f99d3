import os

import pytest

from setpoint.api import load_scenario

# The tests run a process to a core, so a library's own threads would only compete.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that the tests need, so a skip there hides a fault."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped in CI. {report.longrepr[2]}"
    return report


@pytest.fixture
def scenario(tmp_path):
    """Builds the mill's scenario, with any keys replaced."""

    def build(**keys):
        base = {
            "context": ["grade", "C", "plate_mm"],
            "setpoints": ["discharge_c", "soak"],
            "outcomes": ["strength"],
        }
        return load_scenario(base | keys, folder=tmp_path)

    return build
