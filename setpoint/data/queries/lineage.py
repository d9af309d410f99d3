"""What a query does with each column of its tables, read off DuckDB's parse tree."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

Node = dict[str, Any]

# These give back one of their first argument's cells, and the rest of these one of any argument's.
_PICKING = {"first", "last", "any_value", "first_value", "last_value", "lag", "lead", "nullif"}
_PICKING |= {"arg_min", "arg_max", "argmin", "argmax", "min_by", "max_by", "arg_min_null", "arg_max_null"}
_CHOOSING = {"operator_coalesce", "ifnull"}
_ADDING = {"sum", "fsum", "kahan_sum", "sumkahan"}
_AVERAGING = {"avg", "mean", "favg", "median", "quantile_cont", "stddev", "stddev_samp", "round", "abs"}
_RANKING = {"min", "max", "least", "greatest", "mode", "quantile_disc", "operator_cast"}
_BY_RANK = {"min", "least", "median", "mode", "quantile_cont", "quantile_disc"}
# Held against a constant, these sift a table's rows, but don't pick one for each key.
_SIFTING = re.compile(r"COMPARE_(?:GREATERTHAN|LESSTHAN|BETWEEN|NOTEQUAL).*|OPERATOR_IS_NOT_NULL")
_ARITHMETIC = {"*", "/", "//", "%", "**", "^"}
_TEXTUAL = re.compile(
    r"!?~~\*?|\|\||[lr]?trim|[lr]pad|upper|lower|left|right|substr(ing)?|replace|concat(_ws)?|length"
    r"|split_part|contains|(starts|ends)_with|regexp_\w+|(try_)?strptime"
)


class Ref(NamedTuple):
    """A column of a source table, both in lower case."""

    table: str
    column: str


Refs = frozenset[Ref]


@dataclass(frozen=True)
class Lineage:
    """A column's `sources`, those whose unit it has, and those whose very cells it holds."""

    sources: Refs = frozenset()
    alike: Refs = frozenset()
    carried: Refs = frozenset()
    # The tables whose rows are still ungrouped beside it, and the columns that joined them.
    whole: frozenset[str] = frozenset()
    pairs: frozenset[tuple[Ref, Ref]] = frozenset()

    def __or__(self, other: "Lineage") -> "Lineage":
        return Lineage(self.sources | other.sources, self.alike | other.alike, self.carried | other.carried)


Columns = list[tuple[str, Lineage]]


class Link(NamedTuple):
    """Two tables that are joined on equal keys."""

    left: tuple[Ref, ...]
    right: tuple[Ref, ...]


@dataclass
class _Relation:
    alias: str
    columns: Columns
    # The columns that USING has merged into another relation's.
    merged: set[str] = field(default_factory=set)


@dataclass
class _Scope:
    relations: list[_Relation]
    outer: "_Scope | None"
    aliases: Columns = field(default_factory=list)
    pairs: list[tuple[Ref, Ref]] = field(default_factory=list)
    # What this SELECT adds up or counts, each with its own FILTER, and what it filters or groups by.
    sums: list[tuple[Refs, Refs]] = field(default_factory=list)
    narrowing: set[Ref] = field(default_factory=set)

    @property
    def joined(self) -> set[tuple[Ref, Ref]]:
        return set(self.pairs).union(*(own.pairs for each in self.relations for _, own in each.columns))

    def unnarrowed(self, filtered: Refs = frozenset()) -> set[str]:
        """The tables that bring all of a key's rows to the join."""
        narrowing = (self.narrowing | filtered) - {ref for pair in self.joined for ref in pair}
        whole = {table for each in self.relations for _, own in each.columns for table in own.whole}
        return whole - {ref.table for ref in narrowing}

    def find(self, names: Sequence[str]) -> Lineage:
        *table, name = (each.lower() for each in names)
        relations = [each for each in self.relations if not table or each.alias == table[-1]]
        for columns in (*(each.columns for each in relations), [] if table else self.aliases):
            if found := [lineage for own, lineage in columns if own == name]:
                return found[0]
        return self.outer.find(names) if self.outer else Lineage()


def nodes(tree: object) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(child)


def column_names(tree: Node) -> list[str]:
    return [
        name
        for node in nodes(tree)
        for name in (*node.get("column_names", ())[-1:], *node.get("using_columns", ()))
    ]


def _united(lineages: Iterable[Lineage]) -> Lineage:
    whole = Lineage()
    for each in lineages:
        whole |= each
    return whole


class Usage:
    """`result` traces the query's columns. A column that is only passed on is in none of the sets."""

    def __init__(self, query: Node, tables: Mapping[str, Sequence[str]]) -> None:
        self.tables = tables
        self.computed: set[Ref] = set()
        self.as_numbers: set[Ref] = set()
        self.as_text: set[Ref] = set()
        self.summed: set[Ref] = set()
        self.ranked: set[Ref] = set()
        # The words that a column is held against, as in material = 'lime'.
        self.sought: dict[Ref, set[str]] = {}
        # Columns that meet in one comparison or difference.
        self.meetings: list[Refs] = []
        self.links: list[Link] = []
        # A summed column, with the keys of a table that would repeat it if they aren't unique.
        self.repeatable: list[tuple[Ref, tuple[Ref, ...]]] = []
        self.result = self._query(query, {}, None)

    def _query(self, node: Node, named: dict[str, Columns], outer: _Scope | None) -> Columns:
        for entry in node.get("cte_map", {}).get("map", ()):
            columns = self._query(entry["value"]["query_node"], named, outer)
            named = named | {entry["key"].lower(): _renamed(columns, entry["value"]["aliases"])}
        if node["type"] == "SELECT_NODE":
            return self._select(node, named, outer)
        first, *others = node.get("children") or (node["left"], node["right"])
        columns = self._query(first, named, outer)
        if "cte_name" in node:
            named = named | {node["cte_name"].lower(): _renamed(columns, node.get("aliases", ()))}
        for other in (self._query(each, named, outer) for each in others):
            if node.get("setop_type") == "UNION_BY_NAME":
                own, more = dict(columns), dict(other)
                columns = [(n, own.get(n, Lineage()) | more.get(n, Lineage())) for n in own | more]
            else:
                columns = [(name, a | b) for (name, a), (_, b) in zip(columns, other, strict=False)]
        self._compute(node["modifiers"], _Scope([], outer, columns), named)
        return columns

    def _select(self, node: Node, named: dict[str, Columns], outer: _Scope | None) -> Columns:
        scope = _Scope([], outer)
        self._from(node["from_table"], scope, named)
        for item in node["select_list"]:
            if item["class"] == "STAR":
                scope.aliases += self._star(item, scope, named)
            elif star := next((each for each in _own_nodes(item) if each.get("columns") is True), None):
                whole = self._value(item, scope, named)
                for name, own in self._star(star, scope, named):
                    kept = (own.alike & whole.alike, own.carried & whole.carried)
                    scope.aliases.append((name, Lineage(own.sources, *kept)))
            else:
                name = item["alias"] or item.get("column_names", [""])[-1]
                scope.aliases.append((name.lower(), self._value(item, scope, named)))
        self._narrow(node["where_clause"], scope, named)
        is_grouped = node["group_expressions"] or node["aggregate_handling"] != "STANDARD_HANDLING"
        # GROUP BY ALL and GROUP BY 1 name their columns only in the select list.
        plain = [
            each for each in node["select_list"] if is_grouped and each["class"] in ("COLUMN_REF", "STAR")
        ]
        scope.narrowing |= self._value(plain, scope, named).sources
        scope.narrowing |= self._value(node["group_expressions"], scope, named).sources
        self._compute([node["having"], node["qualify"], node["modifiers"]], scope, named)
        self._link(scope)
        is_reduced = (
            is_grouped
            or any(each["type"] != "ORDER_MODIFIER" for each in node["modifiers"])
            or any(each.get("class") == "WINDOW" for each in nodes([node["select_list"], node["qualify"]]))
        )
        tables = frozenset(() if is_reduced else scope.unnarrowed())
        pairs = frozenset(() if is_reduced else scope.joined)
        return [(name, replace(each, whole=tables, pairs=pairs)) for name, each in scope.aliases]

    def _narrow(self, condition: Node | None, scope: _Scope, named: dict[str, Columns]) -> None:
        if condition and condition["type"] == "CONJUNCTION_AND":
            for each in condition["children"]:
                self._narrow(each, scope, named)
        elif condition:
            sources = self._value(condition, scope, named).sources
            columns = sum(each.get("class") == "COLUMN_REF" for each in nodes(condition))
            if columns > 1 or not _SIFTING.fullmatch(condition["type"]):
                scope.narrowing |= sources

    def _link(self, scope: _Scope) -> None:
        by_tables: dict[tuple[str, str], list[tuple[Ref, Ref]]] = {}
        for left, right in sorted({(min(pair), max(pair)) for pair in scope.pairs}):
            by_tables.setdefault((left.table, right.table), []).append((left, right))
        links = [Link(*zip(*pairs, strict=True)) for pairs in by_tables.values()]
        self.links += [link for link in links if link not in self.links]
        joining = {ref for pair in scope.joined for ref in pair}
        for summed, filtered in scope.sums:
            for table in sorted(scope.unnarrowed(filtered)):
                keys = tuple(sorted(ref for ref in joining if ref.table == table))
                if keys and summed - joining and all(ref.table != table for ref in summed):
                    self.repeatable.append((min(summed - joining), keys))

    def _from(self, node: Node, scope: _Scope, named: dict[str, Columns]) -> None:
        kind = node["type"]
        name = node.get("table_name", "").lower()
        if kind == "JOIN":
            return self._join(node, scope, named)
        if kind == "BASE_TABLE" and name in named:
            columns = named[name]
        elif kind == "BASE_TABLE":
            refs = [frozenset([Ref(name, column)]) for column in self.tables.get(name, ())]
            columns = [(min(own).column, Lineage(own, own, own, frozenset([name]))) for own in refs]
        elif kind == "SUBQUERY":
            columns = self._query(node["subquery"]["node"], named, scope)
        elif kind == "PIVOT":
            # It makes columns that can't be traced by name, so all that it takes in counts as computed on.
            inner = _Scope([], scope)
            self._from(node["source"], inner, named)
            self._compute([node["aggregates"], node["pivots"]], inner, named)
            columns = [
                (n, replace(own, whole=frozenset())) for each in inner.relations for n, own in each.columns
            ]
            self.computed |= _united(lineage for _, lineage in columns).sources
        else:
            self._compute(node, scope, named)
            columns = []
        columns = _renamed(columns, node.get("column_name_alias", ()))
        return scope.relations.append(_Relation(node.get("alias", "").lower() or name, columns))

    def _join(self, node: Node, scope: _Scope, named: dict[str, Columns]) -> None:
        start = len(scope.relations)
        self._from(node["left"], scope, named)
        middle = len(scope.relations)
        self._from(node["right"], scope, named)
        left, right = _Scope(scope.relations[start:middle], None), _Scope(scope.relations[middle:], None)
        shared = [name.lower() for name in node["using_columns"]]
        if node["ref_type"] == "NATURAL":
            own, other = (
                {name for each in side.relations for name, _ in each.columns} for side in (left, right)
            )
            shared = sorted(own & other)
        for name in shared:
            ends = left.find([name]), right.find([name])
            # An as-of join takes the latest row up to the last column's value.
            if node["ref_type"] == "ASOF" and name == shared[-1]:
                self.computed |= (sources := _united(ends).sources)
                self.meetings.append(sources)
                scope.narrowing |= sources
            else:
                self._pair(*ends, scope)
            for relation in right.relations:
                relation.merged.add(name)
        self._narrow(node["condition"], scope, named)
        if node["join_type"] in ("SEMI", "ANTI"):
            del scope.relations[middle:]

    def _pair(self, left: Lineage, right: Lineage, scope: _Scope) -> None:
        pairs = [(a, b) for a, b in product(left.carried, right.carried) if a.table != b.table]
        scope.pairs += pairs
        self.computed |= (left | right).sources
        self.meetings.append((left | right).sources)

    def _star(self, node: Node, scope: _Scope, named: dict[str, Columns]) -> Columns:
        only = node["relation_name"].lower()
        left_out = {str(name).lower() for name in node["exclude_list"]}
        replaced = {
            each["key"].lower(): self._value(each["value"], scope, named) for each in node["replace_list"]
        }
        renamed = {each["key"]["column"].lower(): each["value"].lower() for each in node["rename_list"]}
        pattern = ((node.get("expr") or {}).get("literal") or {}).get("text", "")
        return [
            (renamed.get(name, name), replaced.get(name, lineage))
            for relation in scope.relations
            for name, lineage in relation.columns
            if (relation.alias == only if only else name not in relation.merged)
            and name not in left_out
            and _may_match(pattern, name)
        ]

    def _compute(self, tree: object, scope: _Scope, named: dict[str, Columns]) -> Lineage:
        lineage = self._value(tree, scope, named)
        self.computed |= lineage.carried
        return Lineage(lineage.sources, lineage.alike)

    def _value(self, node: object, scope: _Scope, named: dict[str, Columns]) -> Lineage:
        if isinstance(node, list):
            return _united(self._value(each, scope, named) for each in node)
        if not isinstance(node, dict):
            return Lineage()
        kind = node.get("class")
        if kind is None:
            if orders := node.get("orders"):
                return self._ordering([each["expression"] for each in orders], scope, named)
            return self._value(list(node.values()), scope, named)
        if kind == "COLUMN_REF":
            return scope.find(node["column_names"])
        if kind == "STAR":
            return _united(lineage for _, lineage in self._star(node, scope, named))
        if kind == "SUBQUERY":
            inner = _united(each for _, each in self._query(node["subquery"]["node"], named, scope))
            if node.get("child"):
                self._pair(self._value(node["child"], scope, named), inner, own := _Scope([], None))
                self._link(own)
            return inner if node["subquery_type"] == "SCALAR" else Lineage()
        if kind == "CASE":
            self._compute([each["when_expr"] for each in node["case_checks"]], scope, named)
            return self._value(
                [*(each["then_expr"] for each in node["case_checks"]), node["else_expr"]], scope, named
            )
        if node["type"] in ("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN"):
            self._seek(node.get("children") or [node["left"], node["right"]], scope)
        if node["type"] in ("COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM"):
            ends = self._value(node["left"], scope, named), self._value(node["right"], scope, named)
            self._pair(*ends, scope)
            return Lineage(_united(ends).sources)
        return self._call(node, scope, named)

    def _seek(self, terms: list[Node], scope: _Scope) -> None:
        words = {each["literal"]["text"] for each in terms if each.get("literal", {}).get("kind") == "STRING"}
        for column in (each for each in terms if words and each["class"] == "COLUMN_REF"):
            for ref in scope.find(column["column_names"]).carried:
                self.sought.setdefault(ref, set()).update(words)

    def _call(self, node: Node, scope: _Scope, named: dict[str, Columns]) -> Lineage:
        name = (node.get("function_name") or node["type"]).lower()
        parts = ("arguments", "children", "child", "left", "right", "input", "lower", "upper")
        found = [node[key] for key in parts if node.get(key)]
        arguments = [each for part in found for each in (part if isinstance(part, list) else [part])]
        rest = [{key: each} for key, each in node.items() if key not in (*parts, "class")]
        filtered = self._compute(rest, scope, named).sources
        if name in _PICKING:
            self._ordering(arguments[1:], scope, named)
            return self._value(arguments[:1], scope, named)
        terms = [self._value(each, scope, named) for each in arguments]
        given = _united(terms)
        if name in _CHOOSING:
            return given
        if name in (*_ADDING, "count") and not node.get("distinct"):
            scope.sums.append((given.sources, filtered))
        if name in ("count", "operator_is_null", "operator_is_not_null"):
            return Lineage(given.sources)
        self.computed |= given.carried
        if _TEXTUAL.fullmatch(name):
            self.as_text |= given.carried
        if name in _ADDING | _AVERAGING | _ARITHMETIC:
            self.as_numbers |= given.carried
        if name in _ADDING:
            self.summed |= given.sources
        if name in _BY_RANK or node["class"] in ("COMPARISON", "BETWEEN"):
            self.ranked |= given.sources
        if node["class"] in ("COMPARISON", "BETWEEN") or name in ("-", "date_diff", "datediff", "date_sub"):
            self.meetings.append(given.alike)
        keeps_unit = name in _ADDING | _AVERAGING | _RANKING or (
            name in ("+", "-") and _has_interval(arguments)
        )
        keeps_unit |= name == "+" and all(each.alike for each in terms)
        return Lineage(given.sources, given.alike if keeps_unit and "stddev" not in name else frozenset())

    def _ordering(self, keys: list[Node], scope: _Scope, named: dict[str, Columns]) -> Lineage:
        """Later keys only break ties, for which any order will do."""
        keys = [each.get("expression", each) for each in keys]
        if keys and keys[0].get("function_name") == "row":
            keys = keys[0]["arguments"]
        first, later = self._compute(keys[:1], scope, named), self._value(keys[1:], scope, named)
        return replace(first, sources=first.sources | later.sources)


def _own_nodes(tree: object) -> Iterator[Node]:
    """Those outside its subqueries."""
    inner = {id(each) for node in nodes(tree) for each in nodes(node.get("subquery"))}
    return (node for node in nodes(tree) if id(node) not in inner)


def _has_interval(tree: object) -> bool:
    """A time that is shifted is still a time."""
    return any(
        str(node.get("function_name")).startswith("to_") or node.get("type_name") == "INTERVAL"
        for node in nodes(tree)
    )


def _may_match(pattern: str, name: str) -> bool:
    try:
        return bool(re.search(pattern, name, re.IGNORECASE))
    except re.error:
        return True


def _renamed(columns: Columns, names: Sequence[str]) -> Columns:
    own = [(name.lower(), lineage) for name, (_, lineage) in zip(names, columns, strict=False)]
    return own + columns[len(own) :]
