"""Reading a database: all of a query's rows or none, in a read-only transaction, within a time limit."""

import math
import re
import sqlite3
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from threading import Thread
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy
from sqlalchemy import Connection, Engine, NullPool
from sqlalchemy.exc import NoSuchModuleError

from setpoint import caps
from setpoint.data.parsing.cells import Cells
from setpoint.data.queries.request import NamedTable, Place
from setpoint.data.queries.tables.secrets import address_of
from setpoint.data.readers.tables import SourceTable
from setpoint.errors import SetpointError
from setpoint.files.patterns import located
from setpoint.scenarios.data_sections import Layout

T = TypeVar("T")

_BATCH_ROWS = 20_000
_CONNECT_SECONDS = 10
_SELECT = re.compile(r"(?:\s|--.*+|/\*(?s:.*?)\*/|\()*+(?:select|with|values|table)\b", re.IGNORECASE)
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


@dataclass
class Database:
    """One connection and one transaction, so that all of its tables show the same moment."""

    url: str
    place: Place
    timeout: float

    def __post_init__(self) -> None:
        self.address = address_of(self.url, self.place.at("url"))
        self.deadline = math.inf
        self.connection: Connection | None = None

    def read(self, table: NamedTable, most_rows: int | None = None) -> SourceTable:
        query, place = table.options.query, table.place.at("query")
        if query and not _SELECT.match(query):
            raise place.error("Sources are only read, so the query must be one SELECT.")

        def rows(connection: Connection) -> SourceTable:
            whole = f"select * from {connection.dialect.identifier_preparer.quote(table.name)}"
            return self._fetched(connection, table, (query or whole).rstrip("; \n"), most_rows)

        return self._attempt(rows, lambda problem: place.query_error(query or "", None, problem))

    def table_names(self) -> dict[str, str]:
        """The tables and views of the default schema, each with its name as this database's SQL writes it."""

        def names(connection: Connection) -> dict[str, str]:
            inspector = sqlalchemy.inspect(connection)
            found = sorted([*inspector.get_table_names(), *inspector.get_view_names()])
            return {name: connection.dialect.identifier_preparer.quote(name) for name in found}

        return self._attempt(names, self.place.error)

    def close(self) -> None:
        """Nothing is ever committed."""
        if self.connection is not None:
            with suppress(sqlalchemy.exc.SQLAlchemyError):
                self.connection.close()

    def _attempt(self, work: Callable[[Connection], T], error: Callable[[str], SetpointError]) -> T:
        if self.connection is None:
            self.connection = self._in_time(
                self._connect, self.place.at("url").error, "The database can't be reached"
            )
        connection = self.connection
        return self._in_time(lambda: work(connection), error, "The query failed, so none of its rows is used")

    def _in_time(self, work: Callable[[], T], error: Callable[[str], SetpointError], what: str) -> T:
        """A server that has gone silent never times out by itself, so the waiting is done here."""
        answer: Future[T] = Future()

        def run() -> None:
            try:
                answer.set_result(work())
            except Exception as fault:  # Each driver has errors of its own.
                answer.set_exception(fault)

        self.deadline = time.monotonic() + self.timeout
        worker = Thread(target=run, daemon=True)
        worker.start()
        worker.join(self.timeout + 0.5)
        if not answer.done():
            self.connection = None  # Closing it would wait for the worker.
        elif (fault := answer.exception()) is None:
            return answer.result()
        elif isinstance(fault, SetpointError):
            raise fault
        elif time.monotonic() < self.deadline:
            cause = self.address.scrubbed(str(getattr(fault, "orig", None) or fault))
            raise error(f"{what}: {cause.strip().partition(chr(10))[0].rstrip('.')}.")
        raise error(
            f"The database did not answer within {self.timeout:g} s. Check the server and the query, or "
            "raise `timeout`."
        )

    def _connect(self) -> Connection:
        connection = self._engine().connect()
        kind = connection.dialect.name
        if kind == "sqlite":
            connection.exec_driver_sql("begin")
        elif kind == "postgresql":
            connection.exec_driver_sql("set transaction isolation level repeatable read, read only")
            connection.exec_driver_sql(f"set local statement_timeout = {math.ceil(1000 * self.timeout)}")
        elif kind in ("mysql", "mariadb", "oracle"):
            connection.exec_driver_sql("set transaction read only")
        return connection

    def _engine(self) -> Engine:
        url = self.address.url
        if url.get_backend_name() == "sqlite":
            return sqlalchemy.create_engine("sqlite://", creator=self._sqlite, poolclass=NullPool)
        if url.get_backend_name() == "postgresql" and "psycopg" in url.drivername:
            patience = url.query.get("connect_timeout", str(_CONNECT_SECONDS))
            # The transaction must be ours to begin.
            url = url.update_query_dict({"connect_timeout": str(patience)}).difference_update_query(
                ["autocommit"]
            )
        try:
            with warnings.catch_warnings(action="ignore"):
                return sqlalchemy.create_engine(url, poolclass=NullPool)
        except NoSuchModuleError:
            problem = f"SQLAlchemy knows no database '{url.drivername}'. Check the start of the URL."
        except ImportError as error:
            fix = 'pip install ".[postgres]"' if url.drivername.endswith("+psycopg") else "pip"
            problem = f"The driver {error.name or url.drivername} is not installed. Install it with {fix}."
        raise self.place.at("url").error(problem)

    def _sqlite(self) -> sqlite3.Connection:
        file = located(self.place.origin.folder, (self.address.url.database or "").removeprefix("file:"))
        if not file.is_file():
            raise self.place.at("url").error(f"There is no database file {file}. Check the path.")
        uri = f"{file.resolve().as_uri()}?mode=ro"
        connection = sqlite3.connect(uri, self.timeout, uri=True, check_same_thread=False)
        connection.set_progress_handler(lambda: time.monotonic() > self.deadline, 10_000)
        connection.set_authorizer(
            lambda action, *_: (
                sqlite3.SQLITE_OK
                if action in (*_READING, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_PRAGMA)
                else sqlite3.SQLITE_DENY
            )
        )
        return connection

    def _fetched(
        self, connection: Connection, table: NamedTable, query: str, most_rows: int | None
    ) -> SourceTable:
        # A cursor on the server also holds the query to one statement.
        options = {"stream_results": True, "no_parameters": True}
        batches: list[list[Cells]] = []
        rows = 0
        with closing(connection.exec_driver_sql(query, execution_options=options)) as result:
            headers = list(map(str, result.keys()))
            while rows < (most_rows or math.inf) and (batch := result.fetchmany(_BATCH_ROWS)):
                rows += len(batch)
                if time.monotonic() > self.deadline:
                    raise TimeoutError
                if rows > caps.EVENT_ROWS or rows * len(headers) > caps.CELLS:
                    raise table.place.error(
                        f"The table has more than {rows - len(batch):,} rows. Narrow it with WHERE, or let "
                        "the database sum it up with GROUP BY."
                    )
                batches.append([_cells(values) for values in zip(*batch, strict=True)])
        columns = [_stacked([batch[index] for batch in batches]) for index in range(len(headers))]
        return SourceTable(table.name, headers, _in_order(columns), np.arange(rows) + 1, Layout())


@contextmanager
def databases(timeout: float) -> Iterator[Callable[[str, Place], Database]]:
    """Gives each URL's database, and closes them all afterwards."""
    opened: dict[tuple[str, object], Database] = {}

    def database(url: str, place: Place) -> Database:
        if (key := (url, place.origin.folder)) not in opened:
            opened[key] = Database(url, place, timeout)
        return opened[key]

    try:
        yield database
    finally:
        for each in opened.values():
            each.close()


def _cells(values: Sequence[Any]) -> Cells:
    """In bulk where a column is all text or all numbers that a float holds exactly."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str}:
        return Cells.of_text(pa.array(values, pa.string()))
    if kinds <= {int, float}:
        numbers = np.array(values, dtype=float)
        if not (np.abs(numbers) >= 2**53).any():
            return Cells.of_numbers(numbers)
    return Cells.of_values(values)


def _stacked(batches: list[Cells]) -> Cells:
    text = pa.chunked_array([each.text for each in batches], pa.string()).combine_chunks()
    return Cells(text, np.concatenate([np.empty(0), *(each.numbers for each in batches)]))


def _in_order(columns: list[Cells]) -> list[Cells]:
    """A database may send its rows in any order, and sums and ties would follow that order."""
    parts = [part for each in columns for part in (pa.array(each.numbers), each.text)]
    table = pa.table(parts, names=list(map(str, range(len(parts)))))
    order = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
    return [each.take(order.to_numpy().astype(np.int64)) for each in columns]
