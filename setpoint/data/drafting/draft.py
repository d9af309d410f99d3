"""A first scenario for a plant's tables, with comments that say what to edit."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from setpoint.data.drafting.inputs import Input, read_input
from setpoint.data.drafting.profiles import Profile, profile_columns
from setpoint.data.drafting.roles import Roles, assign, chosen, is_aim
from setpoint.data.drafting.writing import commented, flow, printable, scalar
from setpoint.data.sources import TableSource
from setpoint.errors import SetpointError
from setpoint.scenarios.loader import checked_layout
from setpoint.wording import counted, listed


def draft_scenario(
    data: TableSource | Sequence[str | Path],
    *,
    folder: Path | None = None,
    context: Sequence[str] = (),
    setpoints: Sequence[str] = (),
    outcomes: Sequence[str] = (),
    minimize: Sequence[str] = (),
    maximize: Sequence[str] = (),
    **layout: str | None,
) -> str:
    """YAML for a file in `folder`. Name columns by header or drafted name."""
    source = read_input(data, checked_layout(**layout), folder)
    table = source.table
    if not table.rows:
        raise SetpointError(f"{table.place}: There are no rows under the header. Export the table again.")
    profiles = [
        replace(each, kind="id") if each.header == source.key else each for each in profile_columns(table)
    ]
    least, most = chosen(profiles, minimize), chosen(profiles, maximize)
    given = {"context": context, "setpoints": setpoints, "outcomes": outcomes}
    roles = assign(
        profiles, {role: chosen(profiles, names) for role, names in given.items()}, least + most, source.hints
    )
    used = roles.context + roles.setpoints + roles.outcomes + roles.open
    spare = [each for each in profiles if each not in used]
    sections = [
        _preamble(source, roles),
        _data_section(source, profiles, spare),
        _role_sections(roles),
        _listing("ROLE OPEN: nothing says which role these have. Move those that matter above.", roles.open),
        _aims(roles, least, most),
        _listing("Not used so far. Add any of them above.", spare),
    ]
    return "\n\n".join("\n".join(section) for section in sections if section) + "\n"


def _listing(title: str, columns: list[Profile]) -> list[str]:
    lines = [
        commented(f"#   {each.name}", each.summary + "; an aim is context or a limit" * is_aim(each))
        for each in columns
    ]
    return [f"# {title}", *lines] if lines else []


def _preamble(source: Input, roles: Roles) -> list[str]:
    lines = [f"# Drafted from {source.table.rows:,} rows. Edit it, then run `setpoint check` on it."]
    if roles.guessed:
        lines.append(f"# CHECK THE ROLES: {listed(roles.guessed)} are guessed from the headers alone.")
        lines.append("# A column that is measured afterwards must not be context or a setpoint.")
    if roles.open:
        lines.append(f"# Unsure of the role of {counted(len(roles.open), 'column')}: see ROLE OPEN below.")
    if not roles.setpoints:
        lines.append("# NAME THE SETPOINTS: no header shows what you can change, and a scenario needs one.")
    lines += [f"# {printable(note)}" for note in source.notes]
    return [*lines, f"name: {scalar(source.name)}"]


def _data_section(source: Input, profiles: list[Profile], spare: list[Profile]) -> list[str]:
    lines = ["data:", *(f"  {line}" for line in source.lines)]
    for key, kind, purpose in (
        ("id", "id", "names each row"),
        ("group", "batch", "rows that share it are validated together"),
        ("time", "time", "the models follow the plant through time"),
    ):
        if found := [each for each in spare if each.kind == kind]:
            # A header is likelier to be a real id than a bare row count is.
            best = max(found, key=lambda each: (each.header == source.key, bool(each.header)))
            lines.append(commented(f"  {key}: {scalar(best.name)}", purpose))
            spare.remove(best)
    if renamed := [each for each in profiles if each.name != each.header or each.occurrence]:
        lines.append(commented("  columns:", "name used here: header in the file"))
        lines += [f"    {each.name}: {_whereabouts(each)}" for each in renamed]
    return lines


def _whereabouts(column: Profile) -> str:
    if not column.header:
        return f"{{position: {column.position}}}"
    if column.occurrence:
        return f"{{header: {scalar(column.header)}, occurrence: {column.occurrence}}}"
    return scalar(column.header)


def _role_sections(roles: Roles) -> list[str]:
    lines = ["# Fixed by the order, and known beforehand.", "context:"]
    lines += [commented(f"  - {each.name}", each.summary) for each in roles.context]
    lines += ["", "# What you can change. Options: min, max, step, price, min_if_used.", "setpoints:"]
    lines += [_entry(each) for each in roles.setpoints]
    lines += ["", "# What is measured afterwards. A model is learned for each.", "outcomes:"]
    lines += [_entry(replace(each, labels=())) for each in roles.outcomes]
    if with_units := [each for each in roles.context if each.unit]:
        lines += ["", "units:", *(f"  {each.name}: {scalar(each.unit)}" for each in with_units)]
    return lines


def _entry(column: Profile) -> str:
    unit = f"unit: {scalar(column.unit)}" if column.unit else ""
    options = f"choices: {flow(column.labels)}" if column.labels else unit
    return commented(f"  {column.name}: {{{options}}}", column.summary)


def _aims(roles: Roles, least: list[Profile], most: list[Profile]) -> list[str]:
    example = next((each.name for each in roles.setpoints + roles.open if not each.labels), "NAME")
    limited = next((each for each in roles.outcomes if each not in least + most), None)
    lines = ["# formulas:", f"#   cost: 2.5 * {example}", ""]
    lines += [
        f"{key}: {flow(each.name for each in aims)}"
        for key, aims in (("minimize", least), ("maximize", most))
        if aims
    ]
    if not least + most:
        lines += ["# `setpoint run` needs something to minimize or maximize.", f"# minimize: {example}"]
    if limited and limited.middle:
        lines += ["", "# What the product must meet. The example is the middle 90% of history.", "# limits:"]
        lines.append(f"#   {limited.name}: {{min: {limited.middle[0]:.4g}, max: {limited.middle[1]:.4g}}}")
    lines += ["", commented("# confidence: 0.95", "the chance of meeting all limits at once")]
    if roles.context:
        lines.append(
            commented("# orders: orders.csv", "a row an order, with the context; rows of history will do")
        )
    return lines
