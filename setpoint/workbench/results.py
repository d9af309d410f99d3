"""Results, each in a dated folder under results/, as the commands keep them."""

import html
import json
import re
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from setpoint import caps, reports
from setpoint.errors import SetpointError
from setpoint.files.reading import read_file
from setpoint.files.writing import write_files
from setpoint.reports.document import Points
from setpoint.reports.html_file import section_html
from setpoint.reports.kinds import KINDS
from setpoint.reports.saving import dated_folder
from setpoint.workbench.folder import RESULTS, Folder

ABOUT, REPORT = "workbench.json", "report.html"
MOST_LISTED = 200
_FILES = {name for kind in KINDS.values() for name in kind.writers}
_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d{6}(_\d+)?")


@dataclass(frozen=True)
class About:
    """What a result was made from, so that the page can tell whether that still stands."""

    verb: str
    scenario: str
    edition: str
    subject: str  # The file or the order that it answers, unless those are the scenario's own.
    version: str  # That file's stamp.


class Results:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._root = folder, folder.root / RESULTS

    def keep(self, result: reports.Result, about: About) -> str:
        files = reports.files(result)
        sections = KINDS[type(result)].summary(result)
        verdict = next((each for each in reversed(sections) if each.lead), sections[-1])
        record = asdict(about) | {"lead": verdict.lead, "tone": verdict.tone}
        if REPORT not in files:
            blocks = [*verdict.blocks, Points("Notes", result.notes)]
            record["html"] = section_html(replace(verdict, title="", blocks=blocks))
        try:
            self._folder.inside(self._root).mkdir(exist_ok=True)
            place = dated_folder(self._root)
        except OSError as error:
            raise SetpointError(f"{self._root}: can't be written: {error.strerror}.") from error
        files[ABOUT] = json.dumps(record, ensure_ascii=False).encode()
        write_files({place / name: content for name, content in files.items()})
        return place.name

    def listing(self) -> list[dict[str, Any]]:
        """The latest first, with those that the commands left."""
        found = []
        for name in self._names()[:MOST_LISTED]:
            with suppress(SetpointError, OSError, ValueError):
                found.append({key: value for key, value in self.about(name).items() if key != "html"})
        return found

    def about(self, name: str) -> dict[str, Any]:
        place = self._place(name)
        files = sorted(each for each in _FILES if (place / each).is_file())
        if not files:
            raise SetpointError(f"{RESULTS}/{name} holds no result. It may have been moved.")
        record = {"verb": "", "scenario": "", "subject": "", "lead": "", "tone": ""}
        if (place / ABOUT).is_file():
            with suppress(ValueError, TypeError):
                record |= json.loads(read_file(self._folder.inside(place / ABOUT), caps.FILE_BYTES).content)
        elif REPORT in files:
            with self.file(name, REPORT).open(encoding="utf-8", errors="replace") as stream:
                title = re.search("<title>(.*?)</title>", stream.read(4096))
            record["lead"] = html.unescape(title[1]) if title else ""
        made = datetime.strptime(name[:17], "%Y-%m-%d_%H%M%S")
        return record | {"id": name, "made": made.isoformat(" "), "files": files}

    def opened(self, name: str) -> dict[str, Any]:
        """With its report's body, less the scripts that the page has already."""
        record = self.about(name)
        if REPORT in record["files"]:
            text = read_file(self.file(name, REPORT), caps.FILE_BYTES).content.decode(errors="replace")
            body = text.partition("<body>")[2].partition("<script>")[0]
            record["html"] = re.sub(r"<(/?)main\b", r"<\1article", body)
        return record | {"html": self._folder.plain(record.get("html", ""))}

    def file(self, name: str, file: str) -> Path:
        if file not in _FILES or not (path := self._folder.inside(self._place(name) / file)).is_file():
            raise SetpointError(f"{RESULTS}/{name} has no file {file}.")
        return path

    def trim(self, kept: int) -> None:
        for name in self._names()[kept:]:
            shutil.rmtree(self._place(name), ignore_errors=True)

    def _names(self) -> list[str]:
        with suppress(SetpointError, OSError):
            names = [path.name for path in self._folder.inside(self._root).iterdir()]
            return sorted(filter(_NAME.fullmatch, names), key=lambda n: (n[:17], len(n), n), reverse=True)
        return []

    def _place(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise SetpointError(f"There is no result '{name}'.")
        return self._folder.inside(self._root / name)
