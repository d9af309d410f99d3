"""A store that travels with the work, so that workers need no disk and the user's store gains no files."""

from collections.abc import Callable, Mapping
from typing import Any

from setpoint.surrogates.store import Built, Content, Store


class MemoryStore(Store):
    """What it lacks, it reads from `behind`."""

    def __init__(self, behind: Store | None) -> None:
        super().__init__("")
        self.behind = behind
        self._contents: dict[str, Content] = {}

    def load_as(self, key: str, build: Callable[[Content], Built]) -> Built | None:
        if key not in self._contents and self.behind:
            # Built on the way, so that a damaged file is refused as it would be anywhere.
            found = self.behind.load_as(key, lambda content: (content, build(content)))
            self._contents |= {key: found[0]} if found else {}
        return build(self._contents[key]) if key in self._contents else None

    def save(self, key: str, content: Mapping[str, Any]) -> None:
        self._contents[key] = dict(content)
