"""The kiln as files, and Setpoint in a process of its own."""

import json
import subprocess
import sys
import time

from tests import kiln

SETPOINT = [sys.executable, "-m", "setpoint"]
PATIENCE = 180  # Seconds. Only a hang takes this long.


def write_kiln(folder, name="scenario.yaml", **changes):
    """JSON is YAML. A history that is already there is kept."""
    if not (folder / "history.csv").exists():
        kiln.history(300).to_csv(folder / "history.csv", index=False)
    (folder / name).write_text(json.dumps(kiln.scenario(data={"path": "history.csv"}, **changes)))
    return folder / name


def imported_by(*arguments, folder):
    """Every module that a successful command imports."""
    command = [sys.executable, "-X", "importtime", "-m", "setpoint", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
