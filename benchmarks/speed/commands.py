"""Runs a command in a process of its own, as a user would, and measures it."""

import subprocess
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # The peak, over the process and its workers together.


def python(*arguments: object, **where: Any) -> Cost:
    """`where` may hold the process's `cwd` and `env`."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **where) as process:
        while True:
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                status = process.wait(0.5)
                break
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
    if status not in (0, 3):
        raise SystemExit(f"Exit status {status}: {' '.join(command)}")
    return Cost(time.perf_counter() - started, peak / 1e9)


def setpoint(*arguments: object) -> Cost:
    return python("-m", "setpoint", *arguments)
