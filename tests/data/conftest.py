import numpy as np
import pandas as pd
import pytest

from setpoint.data import load_history, read_orders
from setpoint.files.reading import Upload


@pytest.fixture(autouse=True)
def _no_stray_warnings(recwarn):
    yield
    assert not [str(each.message) for each in recwarn if each.category is not ResourceWarning]


@pytest.fixture
def mill():
    """A small simulated history with a known law."""
    rng = np.random.default_rng(0)
    rows = 400
    frame = pd.DataFrame(
        {
            "grade": rng.choice(["S235", "S355", "NA"], rows),
            "C": rng.uniform(0.1, 0.2, rows).round(3),
            "plate_mm": rng.uniform(8, 60, rows).round(1),
            "discharge_c": rng.integers(1120, 1260, rows).astype(float),
            "soak": rng.uniform(100, 220, rows).round(1),
        }
    )
    strength = 200 + 900 * frame.C - frame.plate_mm + 0.3 * (frame.discharge_c - 1100)
    return frame.assign(strength=(strength + rng.normal(0, 5, rows)).round(1))


@pytest.fixture
def history_of(tmp_path, scenario):
    """Saves text or bytes as a file, and reads it as history."""

    def read(content, data=None, name="history.csv", **keys):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_history(scenario(data={"path": name} | (data or {}), **keys))

    return read


@pytest.fixture
def read(tmp_path, scenario):
    """Saves each file, and reads them as the history of a scenario with only the roles given."""

    def load(*files, data=None, **keys):
        for number, content in enumerate(files):
            (tmp_path / f"{number}.dat").write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        paths = [f"{number}.dat" for number in range(len(files))]
        keys = {"context": [], "setpoints": ["x"], "outcomes": ["y"]} | keys
        return load_history(scenario(data={"path": paths} | (data or {}), **keys))

    return load


@pytest.fixture
def book(mill, scenario):
    """Reads a file of orders against the mill's history."""

    def load(content, history=mill, **keys):
        built = scenario(**{"context": ["grade", "plate_mm"], "units": {"strength": "MPa"}} | keys)
        upload = Upload("orders.dat", content.encode() if isinstance(content, str) else content)
        return read_orders(built, load_history(built, history), upload).orders

    return load
