"""The one way that hot loops are compiled."""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from numbers import Number
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a serial kernel that releases the GIL, so that threads and forks stay safe."""
    return _compile(function, fastmath=False)


def vectorised(function: Function) -> Function:
    """As `compiled`, but sums may be reordered to use SIMD. NaN and infinity keep their meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    kernel = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath, no_cfunc_wrapper=True)(function)
    # With no folder to write to, or no source to check against, each process compiles for itself.
    with suppress(RuntimeError, OSError):
        cache = FunctionCache(function)
        sources = [Path(__file__).read_bytes(), *_sources(sys.modules[function.__module__], set())]
        stamp = hashlib.sha256(b"\0".join(sources)).digest()
        cache._cache_file = _CheckedFiles(cache.cache_path, cache._impl.filename_base, stamp)
        kernel._cache = cache
    return cast(Function, kernel)


def _sources(module: ModuleType, seen: set[ModuleType]) -> Iterator[bytes]:
    """All that a module's kernels can have built in: its text, its constants, and the kernels it imports.

    numba itself checks only the kernel's own file.
    """
    if module in seen:
        return
    seen.add(module)
    yield Path(getattr(module, "__file__", None) or "").read_bytes()
    for value in list(vars(module).values()):
        if isinstance(value, ModuleType):
            if _root(value) == _root(module) and not hasattr(value, "__path__"):
                yield from _sources(value, seen)
        elif isinstance(value, np.ndarray):
            yield value.tobytes()
        elif all(isinstance(each, Number) for each in (value if isinstance(value, tuple) else [value])):
            yield repr(value).encode()
        elif type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
            yield from _sources(sys.modules[value.__wrapped__.__module__], seen)


def _root(module: ModuleType) -> str:
    return module.__name__.partition(".")[0]


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """numba's cache files, each with a checksum. One that is damaged counts as absent, and is written anew.

    Each also says what it was compiled from, since numba writes the index first and reuses file names.
    """

    def save(self, key: object, data: object) -> None:
        packed = dumps((self._source_stamp, key, data))
        with suppress(OSError):
            super().save(key, (hashlib.sha256(packed).digest(), packed))

    def load(self, key: object) -> object:
        with suppress(Exception):  # Unpickling fails in many ways on arbitrary bytes.
            checksum, packed = super().load(key)
            if checksum == hashlib.sha256(packed).digest():
                stamp, saved_key, data = pickle.loads(packed)
                return data if (stamp, saved_key) == (self._source_stamp, key) else None
        return None

    def _load_index(self) -> dict[object, str]:
        try:
            return dict(super()._load_index())
        except Exception:
            return {}
