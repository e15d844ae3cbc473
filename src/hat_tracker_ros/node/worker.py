"""A thread that serves its lanes in turn, and drops the oldest jobs of a lane that is full."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable

Job = Callable[[], None]  # must not raise


class Worker:
    def __init__(self, name: str) -> None:
        self._changed = threading.Condition()
        self._commands: deque[Job] = deque()
        self._lanes: dict[Hashable, deque[Job]] = {}  # the one served longest ago first
        self._busy_since: float | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @property
    def busy_seconds(self) -> float:
        """How long the job in hand has taken."""
        since = self._busy_since
        return 0.0 if since is None else time.monotonic() - since

    def command(self, job: Job) -> None:
        """Commands run in order, before any job that waits, and are never dropped."""
        with self._changed:
            self._commands.append(job)
            self._changed.notify()

    def submit(self, job: Job, lane: Hashable, capacity: int = 1) -> Job | None:
        """Hand over a job; return the one that it displaced, if any."""
        with self._changed:
            waiting = self._lanes.setdefault(lane, deque())
            waiting.append(job)
            self._changed.notify()
            displaced = waiting.popleft() if len(waiting) > capacity else None
        time.sleep(0)  # hands the interpreter to the worker now, not when the caller next blocks
        return displaced

    def stop(self, timeout: float) -> bool:
        """Drop what waits; return whether the job in hand was finished in time."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while job := self._take():
            self._busy_since = time.monotonic()
            job()
            self._busy_since = None

    def _take(self) -> Job | None:
        with self._changed:
            self._changed.wait_for(
                lambda: self._stopping or self._commands or any(self._lanes.values())
            )
            if self._stopping:
                return None
            if self._commands:
                return self._commands.popleft()
            lane = next(lane for lane, waiting in self._lanes.items() if waiting)
            self._lanes[lane] = self._lanes.pop(lane)
            return self._lanes[lane].popleft()
