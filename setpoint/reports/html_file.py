"""Reports as HTML: one file that opens offline, or a fragment for the web page."""

import base64
import gzip
import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from setpoint.reports.document import Block, Charts, Points, Report, Section

ASSETS = Path(__file__).parent / "assets"
DRAWERS_A_PACK = 100
LONG_NAME = 14
_JOINT = re.compile(r"(?<=[^_]{2}_)(?=[^_]{2})")
# Escaping would turn any "<" in users' text into "&lt;", so only the template can hold this.
PLOTLY_PLACE = "<!-- plotly.js -->"


def plotly_path() -> Path:
    """The copy of plotly.js that the plotly package ships, found without importing that package."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "ensure_ascii": False,
        "allow_nan": False,
    }
    environment.globals["asset"] = lambda name: Markup((ASSETS / name).read_text(encoding="utf-8"))
    environment.filters["breakable"] = _breakable
    return environment


def _breakable(text: str) -> Markup:
    """A long name may break after an underscore, and nowhere else."""
    return Markup(" ").join(
        Markup("<wbr>").join(_JOINT.split(word)) if len(word) > LONG_NAME else word
        for word in text.split(" ")
    )


def _macros() -> Any:
    return _environment().get_template("blocks.html").module


def section_html(section: Section) -> str:
    return str(_macros().section(section))


def block_html(block: Block) -> str:
    return str(_macros().any_block(block))


def report_bytes(report: Report) -> bytes:
    packs = [
        _packed(report.drawers[at : at + DRAWERS_A_PACK])
        for at in range(0, len(report.drawers), DRAWERS_A_PACK)
    ]
    sections = [report.answer, *report.sections, *report.drawers]
    blocks = [block for section in sections for block in section.blocks]
    evidence = any(not isinstance(block, Points) and block.evidence for block in blocks)
    page = (
        _environment()
        .get_template("report.html")
        .render(report=report, packs=packs, pack_size=DRAWERS_A_PACK, evidence=evidence)
    )
    charted = any(isinstance(block, Charts) and block.charts for block in blocks)
    # Joined as bytes: passing 5 MB through the template and the encoder would double the time.
    before, after = page.split(PLOTLY_PLACE)
    script = [b"<script>", plotly_path().read_bytes(), b"</script>"] if charted else []
    return b"".join([before.encode(), *script, after.encode()])


def _packed(sheets: Sequence[Section]) -> str:
    """Sheets repeat each other, so they pack well together. The browser unpacks them on demand."""
    text = json.dumps([section_html(sheet) for sheet in sheets], ensure_ascii=False)
    return base64.b64encode(gzip.compress(text.encode(), mtime=0, compresslevel=6)).decode()
