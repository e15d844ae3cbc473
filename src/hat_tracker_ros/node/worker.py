"""A thread that always works on the newest item."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class NewestFirstWorker(Generic[Item]):
    def __init__(self, work: Callable[[Item], None], capacity: int = 1) -> None:
        """`work` must not raise. Up to `capacity` items wait; beyond that the oldest gives way."""
        self._work = work
        self._capacity = capacity
        self._changed = threading.Condition()
        self._waiting: deque[Item] = deque()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="inference", daemon=True)
        self._thread.start()

    def submit(self, item: Item) -> Item | None:
        """Hand over an item; return the one that it displaced, if any."""
        with self._changed:
            self._waiting.append(item)
            self._changed.notify()
            displaced = self._waiting.popleft() if len(self._waiting) > self._capacity else None
        time.sleep(0)  # hands the interpreter to the worker now, not when the caller next blocks
        return displaced

    def stop(self, timeout: float) -> bool:
        """Drop what waits; return whether the item in hand was finished in time."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while (item := self._take()) is not None:
            self._work(item)

    def _take(self) -> Item | None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopping or self._waiting)
            return None if self._stopping else self._waiting.popleft()
