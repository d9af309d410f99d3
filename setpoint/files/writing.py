"""Writing files so that a kill or a full disk leaves the earlier ones whole."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from setpoint.errors import SetpointError


def write_files(contents: Mapping[Path, bytes | None]) -> None:
    """Write every file under a temporary name, and rename them only once all are on disk.

    A file whose content is None is removed.
    """
    written = {path: content for path, content in contents.items() if content is not None}
    drafts = {path: path.with_name(f".{path.name}.{secrets.token_hex(6)}.part") for path in written}
    path = None
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as stream:
                stream.write(written[path])
                stream.flush()
                os.fsync(stream.fileno())
        for path in contents.keys() - written.keys():
            path.unlink(missing_ok=True)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise SetpointError(f"{path}: can't be written: {error.strerror or error}.") from error
    finally:
        for draft in drafts.values():
            if os.path.exists(draft):
                draft.unlink()
