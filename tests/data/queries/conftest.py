import textwrap

import pytest

from setpoint.api import load_scenario
from setpoint.data import load_history

HEATS = "heat,tonnes,temp\n1,100,1601\n2,110,1602\n3,120,1603\n"
ARCS = "heat,kwh\n1,10\n1,20.5\n2,5\n9,7\n"
SUMMED = """
select heats.*, coalesce(kwh, 0) as kwh
from heats
left join (select heat, sum(kwh) as kwh from arcs group by heat) using (heat)
"""


@pytest.fixture
def written(tmp_path):
    """Saves a ladle's tables and a scenario on them. A table is a file's text, or its keys as YAML."""

    def write(query=SUMMED, data="", more="", outcome="{}", **tables):
        lines = []
        for name, text in ({"heats": HEATS, "arcs": ARCS} | tables).items():
            if text and "\n" in text:
                (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
            lines += [f"    {name}: " + (f"{name}.csv" if "\n" in text else text)] if text else []
        block = textwrap.indent(f"query: |\n{textwrap.indent(query.strip(), '  ')}" if query else "", "  ")
        rest = f"context: [tonnes]\nsetpoints: [kwh]\noutcomes: {{temp: {outcome}}}\n{more}"
        text = "\n".join(["data:", "  id: heat", "  tables:", *lines, block, f"  {data}", rest])
        (tmp_path / "s.yaml").write_text(text, encoding="utf-8")
        return load_scenario(tmp_path / "s.yaml")

    return write


@pytest.fixture
def joined(written):
    return lambda *query, **keys: load_history(written(*query, **keys))
