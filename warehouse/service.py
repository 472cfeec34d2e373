"""What a long-running server adds to its sessions: a user's name, a time limit, and a memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

Found = TypeVar("Found")

MOST_ANSWERS, MOST_BYTES = 2000, 256 << 20


class Memory:
    """The latest answers about one version of the warehouse. Every reader may see the same
    patients, so they share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._version, self._bytes = "", 0
        self._answers: OrderedDict[Hashable, Any] = OrderedDict()

    def recall(self, version: str, key: Hashable, find: Callable[[], Found]) -> Found:
        with self._lock:
            if version != self._version:
                self._version, self._bytes, self._answers = version, 0, OrderedDict()
            if key in self._answers:
                self._answers.move_to_end(key)
                known: Found = self._answers[key]
                return known
        found = find()
        with self._lock:
            if version == self._version and key not in self._answers:
                self._answers[key] = found
                self._bytes += _size(found)
            while len(self._answers) > MOST_ANSWERS or self._bytes > MOST_BYTES:
                self._bytes -= _size(self._answers.popitem(last=False)[1])
        return found


def _size(answer: Any) -> int:
    """Only arrays count."""
    if isinstance(answer, list | tuple):
        return sum(map(_size, answer))
    return int(getattr(answer, "nbytes", 0))


@dataclass(frozen=True)
class Service:
    user: str | None = None
    """Who the log says that it was done for."""
    seconds: float | None = None
    """How long one statement may run."""
    memory: Memory | None = None
