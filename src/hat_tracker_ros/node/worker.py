"""A thread that serves its lanes in turn, and always works on the newest item of each."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class NewestFirstWorker(Generic[Item]):
    def __init__(self, work: Callable[[Item], None], capacity: int = 1) -> None:
        """`work` must not raise. A lane holds `capacity` items; then its oldest gives way."""
        self._work = work
        self._capacity = capacity
        self._changed = threading.Condition()
        self._lanes: dict[Hashable, deque[Item]] = {}  # the one served longest ago first
        self._busy_since: float | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="inference", daemon=True)
        self._thread.start()

    @property
    def busy_seconds(self) -> float:
        """How long the item in hand has taken."""
        since = self._busy_since
        return 0.0 if since is None else time.monotonic() - since

    def submit(self, item: Item, lane: Hashable = None) -> Item | None:
        """Hand over an item; return the one that it displaced, if any."""
        with self._changed:
            waiting = self._lanes.setdefault(lane, deque())
            waiting.append(item)
            self._changed.notify()
            displaced = waiting.popleft() if len(waiting) > self._capacity else None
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
            self._busy_since = time.monotonic()
            self._work(item)
            self._busy_since = None

    def _take(self) -> Item | None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopping or any(self._lanes.values()))
            if self._stopping:
                return None
            lane = next(lane for lane, waiting in self._lanes.items() if waiting)
            self._lanes[lane] = self._lanes.pop(lane)
            return self._lanes[lane].popleft()
