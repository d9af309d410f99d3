"""A database's URL, filled in from the environment, and kept out of every message."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import quote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from setpoint.data.queries.request import Place
from setpoint.errors import HIDDEN, PASSWORD_OPTION

_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True)
class Address:
    url: URL = field(repr=False)

    def scrubbed(self, text: str) -> str:
        """Drivers quote what they were given."""
        options = [f"{key}={value}" for key, values in self.url.normalized_query.items() for value in values]
        secrets = {
            self.url.password,
            *(found[2] for each in options for found in PASSWORD_OPTION.finditer(each)),
        }
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = text.replace(secret, HIDDEN).replace(quote(secret, safe=""), HIDDEN)
        return text


def address_of(written: str, place: Place) -> Address:
    def value(variable: re.Match[str]) -> str:
        if not (found := os.environ.get(variable[1])):
            raise place.error(f"The environment variable {variable[1]} is not set. Set it, and try again.")
        # A password may hold @ or /, which would otherwise end it.
        before, after = written[: variable.start()], written[variable.end() :]
        is_part = ("://" in before and "@" in after) or before.endswith("=")
        return quote(found, safe="") if is_part else found

    try:
        url = make_url(_VARIABLE.sub(value, written).strip())
    except (ArgumentError, ValueError):
        url = None
    if url is None or "@" in f"{url.host}{url.database if url.password else ''}":
        raise place.error(
            "This is not a database's URL, such as sqlite:///plant.db or "
            "postgresql://reader@server/plant. In a password, write @ as %40."
        )
    # SQLAlchemy's default driver for PostgreSQL depends on its version.
    is_plain = url.drivername in ("postgres", "postgresql")
    return Address(url.set(drivername="postgresql+psycopg") if is_plain else url)
