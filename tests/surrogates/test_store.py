"""The store gives back exactly what was saved, or nothing."""

import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from setpoint.surrogates import Store
from setpoint.surrogates.predictors.base import DamagedError, from_content

# Written once, at format 1: a predictor of each core kind over three columns, and what it predicted then.
SAMPLES = Store(Path(__file__).parent / "stored")


def sample():
    return SAMPLES.load("format-1")


@pytest.mark.parametrize("name", sample()["forms"])
def test_a_model_stored_at_format_1_still_predicts_the_same(name):
    content = sample()
    predicted = from_content(content["forms"][name], 3).predict(content["x"])
    np.testing.assert_allclose(predicted, content["predicted"][name], rtol=1e-7, atol=1e-12)


def arrays_in(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, np.ndarray):
            yield node, key
        elif isinstance(value, dict | list):
            yield from arrays_in(value)


@pytest.mark.parametrize("name", sample()["forms"])
def test_any_array_of_the_wrong_shape_type_or_range_is_refused(name):
    content = sample()["forms"][name]
    for node, key in arrays_in(content):
        good = node[key]
        wild = good.copy()
        wild.flat[-1] = 2**31 - 1 if good.dtype.kind in "iu" else np.nan
        wrong = [
            np.concatenate([good, good], axis=-1),
            np.zeros_like(good, np.int16),
            good[None],
            good.tolist(),
            None,
        ]
        for value in wrong if key == "rules" else [*wrong, wild]:
            node[key] = value
            with pytest.raises(DamagedError):
                from_content(content, 3)
        node[key] = good
    with pytest.raises(DamagedError):
        from_content(content, 2)


@pytest.mark.parametrize(
    ("field", "at", "value"), [("left", 1, 0), ("left", 0, 2), ("threshold", -1, 0), ("roots", 1, 0)]
)
def test_trees_that_loop_share_nodes_or_run_off_the_end_are_refused(field, at, value):
    content = sample()["forms"]["trees"]
    content["fields"][field][at] = value
    with pytest.raises(DamagedError):
        from_content(content, 3)


def test_a_cut_or_flipped_file_is_refused_or_unchanged(tmp_path):
    store = Store(tmp_path)
    store.save("key", {"name": "gas", "values": np.arange(9.0)})
    good = store.path("key").read_bytes()
    flips = [good[:at] + bytes([good[at] ^ 0x14]) + good[at + 1 :] for at in range(len(good))]
    for damaged in [good[:at] for at in range(0, len(good), 23)] + flips:
        store.path("key").write_bytes(damaged)
        content = store.load("key")
        assert (content is None) == bool(store.take_notes())
        assert content is None or (content["name"], content["values"].tolist()) == ("gas", list(range(9)))


@pytest.mark.parametrize(
    ("index", "array", "compression", "cause"),
    [
        ({"format": 2}, np.zeros(1), zipfile.ZIP_STORED, "format 1"),
        ({"key": "other"}, np.zeros(1), zipfile.ZIP_STORED, "other data"),
        ({}, np.array([Path()]), zipfile.ZIP_STORED, "can't be read"),
        ({}, np.zeros(100_000), zipfile.ZIP_DEFLATED, "unpacks"),
    ],
)
def test_other_formats_other_keys_pickles_and_packed_files_are_refused(
    tmp_path, index, array, compression, cause
):
    store, buffer = Store(tmp_path), io.BytesIO()
    np.save(buffer, array)
    with zipfile.ZipFile(store.path("key"), "w", compression) as archive:
        archive.writestr("0.npy", buffer.getvalue())
        whole = {"format": 1, "key": "key", "content": {"values": {"$array": "0.npy"}}}
        archive.writestr("content.json", json.dumps(whole | index))
    assert store.load("key") is None
    assert cause in store.take_notes()[0]


def test_writers_and_readers_can_share_a_key(tmp_path):
    def save_and_load(number):
        store = Store(tmp_path)
        store.save("key", {"number": number, "values": np.full(50_000, number)})
        content = store.load("key")
        return (content["values"] == content["number"]).all()

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(save_and_load, range(24)))
    assert [path.name for path in tmp_path.iterdir()] == ["key.npz"]
