"""The one folder that requests may touch. Every name that comes from a request is resolved here."""

import os
import re
import threading
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path, PurePosixPath

from setpoint import caps
from setpoint.api.plant import STORE_FOLDER
from setpoint.errors import SetpointError
from setpoint.files.patterns import located
from setpoint.files.reading import Upload, read_file
from setpoint.files.writing import write_files
from setpoint.scenarios import Scenario
from setpoint.scenarios.data_sections import OrderFile
from setpoint.workbench.wording import with_fields

TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
SCENARIOS = (".yaml", ".yml")
RESULTS, ADVICE = "results", "advice"
# It may be someone's whole home folder, so a listing stops early.
DEEPEST, MOST_FOLDERS, MOST_LISTED = 2, 300, 500


class Conflict(SetpointError):
    """A write would replace what its author has not seen. `version` is that of the file as it stands."""

    version = ""


def stamp(path: Path) -> str:
    """It changes whenever the file does, and is empty if there is none."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ""
    return f"{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_size}"


class Folder:
    """Unless it is `editable`, it is a served scenario's temporary folder, and the page has no fields."""

    def __init__(self, root: str | Path, *, editable: bool = True) -> None:
        self.root, self.editable = Path(root).resolve(), editable
        if not self.root.is_dir():
            raise SetpointError(f"{root}: There is no such folder. Make it, or name a scenario file.")
        self.writing = threading.RLock()

    def inside(self, path: Path) -> Path:
        """The path, unless it or a link on its way leads out of the folder."""
        try:
            is_inside = Path(os.path.realpath(path)).is_relative_to(self.root)
        except (OSError, ValueError):
            is_inside = False
        if not is_inside:
            raise self._outside(self.plain(str(path)))
        return path

    def _outside(self, name: str) -> SetpointError:
        return SetpointError(
            f"{name} is outside the workbench's folder. Copy it in, or serve a folder that holds it too."
        )

    def path(self, name: str, suffixes: tuple[str, ...]) -> Path:
        if not name.lower().endswith(suffixes):
            raise SetpointError(
                f"'{name}' can't be used here. Give a file that ends in {', '.join(suffixes)}."
            )
        return self.inside(self.root / name)

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def plain(self, text: str) -> str:
        """A message, with its paths counted from the folder and its keys named as the page's fields."""
        text = text.replace(f"{self.root}{os.sep}", "")
        return with_fields(text) if self.editable else text

    def files(self, suffixes: tuple[str, ...]) -> list[Path]:
        paths = (folder / name for folder, names in islice(self._walk(), MOST_FOLDERS) for name in names)
        wanted = (path for path in paths if path.suffix.lower() in suffixes and path.name[0] not in ".~")
        own = (path for path in wanted if Path(os.path.realpath(path)).is_relative_to(self.root))
        return list(islice(filter(Path.is_file, own), MOST_LISTED))

    def _walk(self) -> Iterator[tuple[Path, list[str]]]:
        for folder, below, names in os.walk(self.root):
            is_deepest = len(Path(folder).relative_to(self.root).parts) >= DEEPEST
            below[:] = sorted(
                n for n in below if not is_deepest and n[0] != "." and n not in (RESULTS, ADVICE)
            )
            yield Path(folder), sorted(names)

    def table(self, name: str) -> Upload:
        """As bytes, so that no reader takes the name for a pattern or a query."""
        return Upload(name, read_file(self.path(name, TABLES), caps.FILE_BYTES).content)

    def store(self, upload: Upload, into: Path, *, replaces: str = "", keep_both: bool = False) -> Path:
        """Another file of that name gives way only if `replaces` is its stamp."""
        name = re.sub(r'[<>:"|?*\x00-\x1f]', "_", PurePosixPath(upload.name.replace("\\", "/")).name)
        path = self.path(self.name(into / name.lstrip(". ~")), TABLES)
        if not upload.content:
            raise SetpointError(f"{path.name} is empty. Export it again.")
        with self.writing:
            if found := stamp(path):
                if read_file(path, caps.FILE_BYTES).content == upload.content:
                    return path
                if keep_both:
                    path = self.unused(path)
                elif replaces != found:
                    conflict = Conflict(f"The folder already has another file named {path.name}.")
                    conflict.version = found
                    raise conflict
            write_files({path: upload.content})
        return path

    def unused(self, path: Path) -> Path:
        names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
        return next(each for each in names if not os.path.lexists(each))

    def check_path(self, start: Path, path: str) -> None:
        """A scenario's path or pattern, before anything is looked up by it."""
        if path.startswith("~") or re.search(r"\*\*.*\.\.[/\\]", path):  # ** may stand for no folder at all.
            raise self._outside(path)
        self.inside(located(start, path))

    def confine(self, scenario: Scenario) -> None:
        """Refuse a scenario that would read or write anywhere else."""
        orders = scenario.orders.files if isinstance(scenario.orders, OrderFile) else ()
        for path in (*scenario.data.files, *scenario.data.advice, *orders):
            self.check_path(scenario.folder, path)
        store = self.inside(scenario.folder / STORE_FOLDER)
        for file in (*scenario.input_files, *store.rglob("*")):
            self.inside(file)
