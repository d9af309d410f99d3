"""The cache of compiled loops never runs damaged or outdated code."""

import importlib
import sys

import pytest

CALLER = """
from setpoint.compiled import compiled
from cached_kernels.constants import OFFSET
from cached_kernels.inner import inner

@compiled
def outer(x):
    return inner(x) + OFFSET
"""
INNER = "from setpoint.compiled import compiled\n@compiled\ndef inner(x):\n    return {} * x\n"


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    folder = tmp_path / "cached_kernels"
    folder.mkdir()
    sources = {"__init__": "", "constants": "OFFSET = 1", "inner": INNER.format(2), "outer": CALLER}
    for name, text in sources.items():
        (folder / f"{name}.py").write_text(text)
    return folder


def fresh_call():
    """The result after importing anew, and whether the code came from the cache."""
    try:
        outer = importlib.import_module("cached_kernels.outer").outer
        return outer(10), bool(outer.stats.cache_hits)
    finally:
        for name in [name for name in sys.modules if name.startswith("cached_kernels")]:
            del sys.modules[name]


def test_a_change_in_another_file_is_compiled_in(package):
    assert [fresh_call(), fresh_call()] == [(21, False), (21, True)]
    (package / "inner.py").write_text(INNER.format(3))
    assert fresh_call() == (31, False)
    (package / "constants.py").write_text("OFFSET = 2")
    assert fresh_call() == (32, False)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_rebuilt(package, suffix):
    fresh_call()
    for path in package.rglob(f"*.{suffix}"):
        content = bytearray(path.read_bytes())
        content[len(content) // 3] ^= 0xFF
        path.write_bytes(content if suffix == "nbc" else content[:40])
    assert [fresh_call(), fresh_call()] == [(21, False), (21, True)]
