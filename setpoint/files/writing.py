"""Writing files so that a kill, a full disk or a locked file leaves the earlier ones whole."""

import os
import secrets
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from setpoint.errors import SetpointError

_DRAFTS = f".*.{'[0-9a-f]' * 12}.part"
# No write takes this long, so an older draft is one that a killed process left.
_ABANDONED_SECONDS = 3600


class ReplaceError(SetpointError):
    """The new files could be written, but an old one would not give way, as when Excel holds it open."""


def write_files(contents: Mapping[Path, bytes | None]) -> None:
    """Write all of the files or none. A file whose content is None is removed."""
    written = {path: content for path, content in contents.items() if content is not None}
    drafts = {path: _draft_name(path) for path in written}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as stream:
                stream.write(written[path])
                stream.flush()
                os.fsync(stream.fileno())
        _swap_in({path: drafts.get(path) for path in contents})
    except OSError as error:
        raise SetpointError(f"{path}: can't be written: {error.strerror or error}.") from error
    finally:
        remove(*drafts.values())


def _swap_in(drafts: Mapping[Path, Path | None]) -> None:
    """Copies of the old files are kept until the last is replaced, and put back if one can't be."""
    copies = {path: _draft_name(path) for path in list(drafts)[:-1] if os.path.exists(path)}
    changed = []
    try:
        for path, copy in copies.items():
            shutil.copyfile(path, copy)
        for path, draft in drafts.items():
            _put(draft, path)
            changed.append(path)
    except OSError as error:
        raise ReplaceError(
            f"{path}: can't be replaced: {error.strerror or error}. "
            "If it is open in Excel or another program, close it."
        ) from error
    finally:
        if len(changed) < len(drafts):
            for each in changed:
                with suppress(OSError):
                    _put(copies.get(each), each)
        remove(*copies.values())


def _put(draft: Path | None, path: Path) -> None:
    if draft:
        draft.replace(path)
    else:
        path.unlink(missing_ok=True)


def _draft_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(6)}.part")


def remove(*paths: Path) -> None:
    """Remove whichever of these files can be."""
    for path in paths:
        with suppress(OSError):
            path.unlink()


def remove_abandoned_drafts(folder: Path) -> None:
    for path in folder.glob(_DRAFTS):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()
