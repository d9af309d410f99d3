"""The keys that tables are joined on, brought to one type and one spelling."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from setpoint.data.queries.lineage import Link, Ref
from setpoint.data.queries.tables.columns import SqlColumn
from setpoint.data.queries.tables.stacks import Stack
from setpoint.wording import counted, shown


def key_families(links: Iterable[Link]) -> list[set[Ref]]:
    """The columns that are joined to one another, directly or through a third."""
    families: list[set[Ref]] = []
    for pair in (set(pair) for link in links for pair in zip(*link, strict=True)):
        apart = [family for family in families if not family & pair]
        families = [*apart, pair.union(*(family for family in families if family & pair))]
    return families


def plain_keys(keys: pa.Array) -> pa.Array:
    """Without padding, case and leading zeros, and without the .0 that a whole number may be saved with."""
    folded = pc.replace_substring_regex(pc.utf8_lower(keys), r"[\s\x{a0}]+|\.0+$", "")
    return pc.replace_substring_regex(folded, r"(^|[^0-9.,])0+([0-9])", r"\1\2")


def match_keys(
    family: set[Ref], ids: frozenset[Ref], columns: dict[Ref, SqlColumn], stacks: Mapping[str, Stack]
) -> list[str]:
    """A key with no partner as it is written takes the spelling of its one likeness in the leading table."""
    if not any(pa.types.is_string(columns[ref].values.type) for ref in family):
        return []
    for ref in family:
        columns[ref] = replace(columns[ref], values=columns[ref].values.cast(pa.string()))
    distinct = {ref: pc.unique(columns[ref].values).drop_null() for ref in sorted(family)}
    lead = max(distinct, key=lambda ref: (ref in ids, len(distinct[ref]) / (stacks[ref.table].rows or 1)))
    known = pd.Series(distinct[lead].to_pylist(), index=plain_keys(distinct[lead]).to_pylist(), dtype=object)
    alone = ~known.index.duplicated(keep=False)
    likeness, several = known[alone].to_dict(), set(known.index[~alone])
    notes = []
    for ref, keys in distinct.items():
        strays = keys.filter(pc.invert(pc.is_in(keys, distinct[lead]))).sort()
        plain = dict(zip(strays.to_pylist(), plain_keys(strays).to_pylist(), strict=True))
        differ = f"from those of {stacks[lead.table].table.name} only by padding, case or leading zeros"
        name = stacks[ref.table].table.name
        if respelled := {key: likeness[form] for key, form in plain.items() if form in likeness}:
            values = columns[ref].values
            found = pa.array(list(respelled.values())).take(pc.index_in(values, pa.array(list(respelled))))
            columns[ref] = replace(columns[ref], values=pc.coalesce(found, values))
            key, partner = next(iter(respelled.items()))
            notes.append(
                f"{name}: matched {counted(len(respelled), 'key')} differing {differ}, "
                f"such as {shown(key)} for {shown(partner)}."
            )
        if doubtful := [key for key, form in plain.items() if form in several]:
            notes.append(
                f"{name}: left {counted(len(doubtful), 'key')} differing {differ} unmatched, since each is "
                f"like several, such as {shown(doubtful[0])}."
            )
    return notes
