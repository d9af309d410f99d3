"""The files that a pattern such as logs/*.csv stands for."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path


def located(folder: Path, path: str) -> Path:
    """The path may have been written on Windows."""
    return folder / Path(path.replace("\\", "/")).expanduser()


def is_pattern(folder: Path, path: str) -> bool:
    """A file that is really called `log [1].csv` is that file."""
    return bool(re.search(r"[*?[]", path)) and not located(folder, path).exists()


def matching_files(folder: Path, path: str) -> list[Path]:
    """In the order that people count in, so log2 is before log10. A plain path is itself, found or not."""
    if not is_pattern(folder, path):
        return [located(folder, path)]
    names = glob.glob(str(located(Path(), path)), root_dir=folder, recursive=True)
    names.sort(key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(30), name), name))
    files = [folder / name for name in names]
    # Excel keeps a ~$ file beside each workbook that is open.
    return [file for file in files if file.is_file() and not file.name.startswith("~$")]


def all_files(folder: Path, paths: Iterable[str]) -> list[Path]:
    """Each file once, though several patterns may match it."""
    files = [file for path in paths for file in matching_files(folder, path)]
    return list({file.resolve(): file for file in files}.values())
