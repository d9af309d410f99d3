"""The `receipt` column of setpoints.csv: each answer once more, as one word that no spreadsheet alters.

It is `Given` as JSON, deflated and in base 64. Its checksum shows damage, and is no defence against forgery.
"""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from functools import cache

from pydantic import TypeAdapter

from setpoint.data.advice.earlier import Given

RECEIPT = "receipt"
_FORMAT = "r1"
_MOST_BYTES = 2**20


@cache
def _adapter() -> TypeAdapter[Given]:
    return TypeAdapter(Given)


def receipt_of(given: Given) -> str:
    packed = zlib.compress(_adapter().dump_json(given, exclude_defaults=True))
    return _FORMAT + urlsafe_b64encode(packed).decode().rstrip("=")


def opened(receipt: str) -> Given | None:
    """None if it is blank or damaged."""
    stream = zlib.decompressobj()
    try:
        content = stream.decompress(urlsafe_b64decode(receipt.removeprefix(_FORMAT) + "=="), _MOST_BYTES)
        return _adapter().validate_json(content) if stream.eof else None
    except (ValueError, zlib.error):
        return None
