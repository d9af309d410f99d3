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
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

Function = TypeVar("Function", bound=Callable[..., Any])
_REORDERED = {"reassoc", "contract", "nsz", "arcp"}


def compiled(function: Function) -> Function:
    """Compile a serial kernel that releases the GIL, so that threads and forks stay safe."""
    return _compile(function, fastmath=False)


def vectorised(function: Function) -> Function:
    """As `compiled`, but sums may be reordered to use SIMD. NaN and infinity keep their meaning."""
    return _compile(function, fastmath=_REORDERED)


def lean(function: Function) -> Function:
    """As `vectorised`, for a kernel that makes no arrays. It counts no references, so it compiles sooner."""
    return _compile(function, fastmath=_REORDERED, _nrt=False)


def inner(function: Function) -> Function:
    """As `lean`, for a part of a kernel that Python never calls."""
    return cast(Function, _kernel(function, fastmath=_REORDERED, _nrt=False, no_cpython_wrapper=True))


def _kernel(function: Function, **options: object) -> Any:
    return numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)


def _compile(function: Function, **options: object) -> Function:
    kernel = _kernel(function, **options)
    # With no folder to write to, or no source to check against, each process compiles for itself.
    with suppress(RuntimeError, OSError):
        cache = _QuickCache(function)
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


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Stored code needs only numba's runtime. Its own cache sets up the compiler too, importing SciPy."""

    def load_overload(self, sig: object, target_context: object) -> object:
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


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
