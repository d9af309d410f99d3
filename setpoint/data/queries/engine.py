"""DuckDB, shut in: it sees only the tables that it is handed, within a time limit and a memory cap."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Event, Timer
from typing import Any

import duckdb
import pyarrow as pa

from setpoint import caps
from setpoint.data.parsing.dates import serial_dates
from setpoint.data.queries.lineage import Node, nodes
from setpoint.data.queries.request import Request
from setpoint.errors import SetpointError, did_you_mean
from setpoint.wording import figure, shown

_TABLE_FUNCTIONS = ("range", "generate_series", "unnest")
_RUNAWAY = "Check that each join has its ON or USING"


class Engine:
    def __init__(self, request: Request) -> None:
        self.request = request
        self._tables: dict[str, pa.Table] = {}
        self.connection = duckdb.connect(
            config={
                "enable_external_access": False,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "memory_limit": f"{request.source.memory_mb}MB",
                "temp_directory": "",
                # Threads would add numbers up, and break ties, in a different order each time.
                "threads": 1,
            }
        )
        self.connection.execute(
            "set TimeZone = 'UTC'; set errors_as_json = true; set enable_progress_bar = false; "
            "set lock_configuration = true"
        )

    def close(self) -> None:
        self.connection.close()

    def parse(self) -> tuple[Node, list[str]]:
        """The query's tree, and the tables that it reads."""
        request = self.request
        tree = json.loads(self.rows("select json_serialize_sql(?)", request.query)[0][0])
        if tree["error"] and tree["error_type"] == "parser":
            raise self._error(tree["error_message"], tree.get("position"))
        if tree["error"] or len(tree["statements"]) != 1:
            pivot = re.search(r"\bpivot\b", request.query, re.IGNORECASE)
            fix = " A PIVOT must list its values, as in `on tag in ('a', 'b')`." if pivot else ""
            raise request.error(f"Sources are only read, so the query must be one SELECT.{fix}")
        own = {
            entry["key"].lower() for node in nodes(tree) for entry in node.get("cte_map", {}).get("map", ())
        }
        read: list[str] = []
        for node in nodes(tree):
            name, position = node.get("table_name") or "", node.get("query_location")
            if node.get("type") == "TABLE_FUNCTION":
                if (name := node["function"]["function_name"]) not in _TABLE_FUNCTIONS:
                    problem = f"A query reads only what `tables` names, so it can't call {name}."
                    raise self._error(problem, position)
            elif node.get("type") == "BASE_TABLE" and name.lower() in request.tables:
                read.append(name.lower())
            elif node.get("type") == "BASE_TABLE" and name.lower() not in own:
                known = did_you_mean(name, [table.name for table in request.tables.values()])
                raise self._error(f"There is no table '{name}' under `tables`. {known}", position)
        return tree["statements"][0]["node"], list(dict.fromkeys(read))

    def register(self, name: str, table: pa.Table) -> None:
        self.connection.register(name, table)
        self._tables[name] = table

    def rows(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        with self._guarded():
            return self.connection.execute(query, values).fetchall()

    def result(self) -> pa.Table:
        with self._guarded():
            relation = self.connection.sql(self.request.query)
            most = min(caps.ROWS, caps.CELLS // len(relation.columns))
            # As a table of DuckDB's own, the result counts towards the memory cap.
            relation.limit(most + 1).to_table("result_of_the_query")
            table = self.connection.table("result_of_the_query").to_arrow_table()
        if len(table) > most:
            raise self.request.error(f"The query gives over {most:,} rows. {_RUNAWAY}.")
        return table.rename_columns(relation.columns)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        source, late = self.request.source, Event()

        def stop() -> None:
            late.set()
            self.connection.interrupt()

        timer = Timer(source.timeout, stop)
        timer.start()
        try:
            yield
        except (duckdb.Error, pa.ArrowException, OSError, MemoryError) as error:
            if late.is_set():
                problem = f"The query was stopped after {source.timeout:g} s. {_RUNAWAY}, or raise `timeout`."
                raise self.request.error(problem) from None
            if isinstance(error, MemoryError) or "Out of Memory" in str(error):
                problem = f"The query needs over {source.memory_mb:,} MB. {_RUNAWAY}, or raise `memory_mb`."
                raise self.request.error(problem) from None
            details = _details(str(error))
            message = details["exception_message"]
            raise self._error(self._day_numbers(message) or message, details.get("position")) from None
        except RuntimeError as error:
            # This is how DuckDB reports Ctrl-C.
            raise KeyboardInterrupt if "interrupted" in str(error) else error from None
        finally:
            timer.cancel()

    def _day_numbers(self, message: str) -> str:
        """What to say if a time was needed, and the query names a column of dates that lost their format."""
        if not (re.search("TIMESTAMP|DATE|INTERVAL", message) and re.search("DOUBLE|BIGINT", message)):
            return ""
        for name, table in self._tables.items():
            for header, column in zip(table.column_names, table.columns, strict=True):
                named = re.search(rf"(?<!\w){re.escape(header)}(?!\w)", self.request.query, re.IGNORECASE)
                if named and column.type in (pa.float64(), pa.int64()) and column.null_count < len(column):
                    days = column.drop_null().to_numpy()
                    if serial_dates(days, "date") is not None:
                        return (
                            f"The query needs a time here, but {shown(header)} in {name} holds numbers such "
                            f"as {figure(days[0])}, which may be a spreadsheet's day numbers. Format the "
                            "column as dates and save it again, or write "
                            f"timestamp '1899-12-30' + to_seconds(round(86400 * \"{header}\"))"
                        )
        return ""

    def _error(self, message: str, offset: str | int | None) -> SetpointError:
        """DuckDB counts bytes."""
        start = self.request.query.encode()[: int(offset or 0)].decode(errors="ignore")
        problem = " ".join(message.split("Candidate functions")[0].split("\n\nLINE")[0].split())
        problem += "" if problem.endswith((".", "?")) else "."
        return self.request.error(problem, None if offset is None else len(start))


@cache
def keywords() -> frozenset[str]:
    """The words that must be quoted to name a column."""
    with duckdb.connect() as connection:
        query = "select keyword_name from duckdb_keywords() where keyword_category != 'unreserved'"
        return frozenset(word for (word,) in connection.execute(query).fetchall())


def _details(message: str) -> dict[str, str]:
    try:
        return dict(json.JSONDecoder().raw_decode(message[message.index('{"') :])[0])
    except ValueError:
        return {"exception_message": message}
