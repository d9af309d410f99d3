"""Reading, drafting and changing the folder's scenario files."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from setpoint import api, caps
from setpoint.errors import SetpointError, without_passwords
from setpoint.files.reading import decode, read_file
from setpoint.files.writing import write_files
from setpoint.scenarios.data_sections import is_url
from setpoint.scenarios.yaml_document import parse_document
from setpoint.workbench.edits import Edit, RoleEdit, as_list, spelled_out
from setpoint.workbench.folder import SCENARIOS, TABLES, Conflict, Folder
from setpoint.workbench.yaml_text import rewritten, values_of

_DATABASE_KEYS = ("tables", "query", "url")
_FIRST_LINE = "# Drafted in the workbench. Edit it there or here, and run it with `setpoint run`."


@dataclass(frozen=True)
class Fault:
    keys: tuple[str | int, ...]
    problem: str


@dataclass(frozen=True)
class Draft:
    """A scenario as the page shows it. Unless it is `saved`, the file of this `version` lacks the edits."""

    version: str
    document: dict[str, Any]
    text: str
    faults: list[Fault]
    saved: bool = True


def faults_of(folder: Folder, error: SetpointError) -> list[Fault]:
    return [Fault(keys, folder.plain(problem)) for keys, problem in error.faults or [((), str(error))]]


def scenario_files(folder: Folder) -> list[dict[str, str]]:
    found = []
    for path in folder.files(SCENARIOS):
        with suppress(SetpointError):
            file = folder.name(path)
            text, name = _text(folder, file), None
            with suppress(SetpointError):
                name = _values(file, text).get("name")
            found.append({"file": file, "name": name if isinstance(name, str) else path.stem})
    return found


def read_draft(folder: Folder, file: str) -> Draft:
    text = _text(folder, file)
    return _draft(folder, file, text, _version(text))


def edit(folder: Folder, file: str, version: str, edits: Sequence[Edit | RoleEdit]) -> Draft:
    """A sound scenario may be in use, so edits that would spoil it are shown with their faults, not saved."""
    with folder.writing:
        text, path = _text(folder, file), folder.path(file, SCENARIOS)
        before = _values(file, text)
        after = deepcopy(before)
        try:
            for each in edits:
                each.apply(after)
        except SetpointError:
            if version == _version(text):
                raise
            after = {}
        if after == before:
            return _draft(folder, file, text, _version(text))
        if version != _version(text):
            raise Conflict(f"{file} was changed in another tab or an editor since this tab read it.")
        _check_sources(folder, path.parent, before, after)
        changed = rewritten(file, text, after)
        if len(changed.encode()) > caps.SCENARIO_BYTES:
            raise SetpointError(f"{file}: This change would make it larger than a scenario may be.")
        if _faults(folder, file, changed) and not _faults(folder, file, text):
            return _draft(folder, file, changed, version, saved=False)
        _replace(path.resolve(), changed)
        return _draft(folder, file, changed, _version(changed))


def _replace(path: Path, text: str) -> None:
    """It keeps its permissions, since it may hold a password or be locked on purpose."""
    if not os.access(path, os.W_OK):
        raise SetpointError(f"{path}: The file is read-only. Unlock it, or work on a copy.")
    mode = path.stat().st_mode
    write_files({path: text.encode()})
    with suppress(OSError):
        path.chmod(mode)


def create(folder: Folder, table: str, layout: dict[str, str]) -> str:
    """`setpoint init`'s draft, beside its table. The page gives the advice that its comments would."""
    source = folder.path(table, TABLES)
    lines = api.init(folder.table(table), **layout).splitlines()
    text = "\n".join([_FIRST_LINE, *(line for line in lines if not line.startswith("#"))]).rstrip()
    text = text.replace("\n\n\n", "\n\n") + "\n"
    values = _values(table, text)
    values |= {"name": source.stem, "data": values["data"] | layout | {"path": source.name}}
    with folder.writing:
        path = folder.unused(source.with_suffix(".yaml"))
        write_files({path: rewritten(table, text, values).encode()})
    return folder.name(path)


def values_in(folder: Folder, file: str) -> dict[str, Any]:
    return _values(file, _text(folder, file))


def _text(folder: Folder, file: str) -> str:
    text = decode(read_file(folder.path(file, SCENARIOS), caps.SCENARIO_BYTES))[0]
    if "setpoints" not in text:  # Another program's YAML is none of the page's business.
        raise SetpointError(f"{file}: This is not a scenario, since it has no `setpoints`.")
    return text


def _values(file: str, text: str) -> dict[str, Any]:
    if not isinstance(values := values_of(file, text), dict):
        raise SetpointError(f"{file}: A scenario is `key: value` pairs, such as `setpoints:`.")
    return values


def _version(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _faults(folder: Folder, file: str, text: str) -> list[Fault]:
    try:
        api.load_scenario(parse_document(file, text)[0], folder=folder.path(file, SCENARIOS).parent)
    except SetpointError as error:
        return faults_of(folder, error)
    return []


def _draft(folder: Folder, file: str, text: str, version: str, saved: bool = True) -> Draft:
    document = spelled_out(_values(file, text))
    for section in ("data", "orders"):
        if _database(document, section):  # Its URL may hold a password.
            kept = {key: value for key, value in document[section].items() if key not in _DATABASE_KEYS}
            document[section] = kept | {"query": True}
    return Draft(version, document, without_passwords(text), _faults(folder, file, text), saved)


def _database(document: dict[str, Any], section: str) -> dict[str, Any]:
    held = document.get(section)
    return {key: held[key] for key in _DATABASE_KEYS if key in held} if isinstance(held, dict) else {}


def _paths(document: dict[str, Any]) -> list[Any]:
    spelled = spelled_out(document)
    sections = [each for key in ("data", "orders") if isinstance(each := spelled.get(key), dict)]
    return [path for section in sections for key in ("path", "advice") for path in as_list(section.get(key))]


def _check_sources(folder: Folder, start: Path, before: dict[str, Any], after: dict[str, Any]) -> None:
    """The results of the edits are compared, so it doesn't matter by which keys they were made."""
    if any(_database(before, section) != _database(after, section) for section in ("data", "orders")):
        raise SetpointError("A database's URL, a query and its tables can only be changed in a text editor.")
    for path in (path for path in _paths(after) if path not in _paths(before)):
        if not isinstance(path, str) or is_url(path) or not path.lower().endswith(TABLES):
            raise SetpointError(f"{path} is not a table. Give a file that ends in {', '.join(TABLES)}.")
        folder.check_path(start, path)
