"""Keeping a result's answers as advice that was issued, so that tracking can match them to history."""

from setpoint import caps
from setpoint.errors import SetpointError
from setpoint.files.reading import read_file
from setpoint.files.writing import write_files
from setpoint.workbench import editing
from setpoint.workbench.edits import Edit, as_list
from setpoint.workbench.folder import ADVICE, SCENARIOS, Folder
from setpoint.workbench.results import Results


def _pattern(folder: Folder, file: str) -> str:
    stem = "".join(
        each if each.isalnum() or each in "-_" else "_" for each in folder.path(file, SCENARIOS).stem
    )
    return f"{ADVICE}/{stem}/*.csv"


def kept_advice(folder: Folder, file: str) -> list[str]:
    """The results whose answers are kept as this scenario's advice."""
    place = folder.inside((folder.path(file, SCENARIOS).parent / _pattern(folder, file)).parent)
    return sorted(path.stem for path in place.glob("*.csv"))


def keep_advice(folder: Folder, result: str, *, kept: bool = True) -> None:
    """A copy, so that clearing out results/ loses none. Without `kept`, it is withdrawn."""
    results = Results(folder)
    about = results.about(result)
    if about["verb"] not in ("run", "trial", "sheet"):
        raise SetpointError("Only the answers of an order book or a trial can be kept as advice.")
    file = about["scenario"]
    pattern = _pattern(folder, file)
    copy = folder.inside(folder.path(file, SCENARIOS).parent / pattern.replace("*", result))
    with folder.writing:
        draft = editing.read_draft(folder, file)
        listed = as_list(draft.document.get("data", {}).get("advice"))
        if kept and pattern not in listed:
            change = Edit(keys=("data", "advice"), value=[*listed, pattern])
            if faults := draft.faults or editing.edit(folder, file, draft.version, [change]).faults:
                raise SetpointError(faults[0].problem)
        answers = read_file(results.file(result, "setpoints.csv"), caps.FILE_BYTES).content
        write_files({copy: answers if kept else None})
