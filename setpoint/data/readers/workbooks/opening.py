"""A workbook of any kind, and the sheets that are wanted of it."""

import io
import zipfile
from collections.abc import Sequence

from python_calamine import CalamineError

from setpoint import caps
from setpoint.data.readers.grid import Grid
from setpoint.data.readers.workbooks.excel import Xls, Xlsx
from setpoint.data.readers.workbooks.ods import Ods
from setpoint.errors import SetpointError, did_you_mean
from setpoint.files.reading import Upload


def workbook_grids(file: Upload, sheets: Sequence[str]) -> list[Grid]:
    """The named sheets, or else every visible sheet that isn't empty."""
    try:
        book = _opened(file)
        grids = []
        for name in [_sheet_name(file, name, book.names) for name in dict.fromkeys(sheets)] or book.visible:
            place = f"{file.name}, sheet '{name}'" if len(book.names) > 1 else file.name
            grids.append(book.sheet(name, place).grid(place, name))
    except (SetpointError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    # On damaged bytes the zip reader raises many types, and the Rust reader may panic, which is no Exception.
    except BaseException as error:
        detail = f" ({error})" if isinstance(error, CalamineError | zipfile.BadZipFile) else ""
        raise SetpointError(
            f"{file.name}: The workbook is damaged, locked with a password, or not a workbook{detail}. "
            "Open it and save it again as xlsx or csv."
        ) from None
    return grids if sheets else [grid for grid in grids if grid.rows]


def visible_sheets(file: Upload) -> list[str]:
    """None, if it can't be opened: reading it says why."""
    try:
        return list(_opened(file).visible)
    except Exception:
        return []


def _opened(file: Upload) -> Xls | Xlsx | Ods:
    if not file.content.startswith(b"PK"):
        return Xls(file.content)
    archive = zipfile.ZipFile(io.BytesIO(file.content))
    if sum(member.file_size for member in archive.infolist()) > caps.UNPACKED_BYTES:
        raise SetpointError(
            f"{file.name}: The workbook unpacks to more than the limit of "
            f"{caps.UNPACKED_BYTES // caps.MEGABYTE:,} MB. Save the table as csv or parquet."
        )
    if "xl/workbook.bin" in archive.namelist():
        raise SetpointError(
            f"{file.name}: In an xlsb workbook, 3.8% can't be told from 0.038. Save it as xlsx or csv."
        )
    return Ods(archive) if "content.xml" in archive.namelist() else Xlsx(file.content, archive)


def _sheet_name(file: Upload, name: str, known: list[str]) -> str:
    for sheet in known:
        if sheet.strip().casefold() == name.strip().casefold():
            return sheet
    raise SetpointError(f"{file.name}: There is no sheet '{name}'. {did_you_mean(name, known)}")
