"""A thread that serves its lanes in turn, and drops the oldest jobs of a lane that is full."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from statistics import median

Job = Callable[[], None]  # must not raise
MAX_FOLLOW_UP_SHARE, MAX_SPACING = 0.2, 0.15  # of the other thread's time; seconds


class Worker:
    def __init__(self, name: str) -> None:
        self._changed = threading.Condition()
        self._commands: deque[Job] = deque()
        self._lanes: dict[Hashable, deque[Job]] = {}  # the one served longest ago first
        self._busy_since: float | None = None
        self._finished_at = time.monotonic()
        self._stopping = False
        self._pause = (0.0, 0.0)
        self._started_at, self._min_interval = -math.inf, 0.0
        self._follow_ups: deque[float] = deque([0.0], maxlen=9)
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @property
    def busy_seconds(self) -> float:
        """How long the job in hand has taken."""
        since = self._busy_since
        return 0.0 if since is None else time.monotonic() - since

    @property
    def idle_seconds(self) -> float:
        """How long there has been no job in hand or waiting."""
        with self._changed:
            is_idle = self._busy_since is None and self._seconds_to_wait() is None
            return (time.monotonic() - self._finished_at) * is_idle

    def limit_rate(self, rate: float) -> None:
        """Start at most this many jobs a second; 0 is no limit."""
        with self._changed:
            self._min_interval = 1 / rate if rate else 0.0
            self._changed.notify()

    def caused(self, seconds: float) -> None:
        """A job's result took another thread this long. Jobs are spaced to leave that one free."""
        with self._changed:
            self._follow_ups.append(seconds)

    def command(self, job: Job) -> None:
        """Commands run in order, before any job that waits, and are never dropped."""
        with self._changed:
            self._commands.append(job)
            self._changed.notify()

    def submit(
        self, job: Job, lane: Hashable, capacity: int = 1, pause: tuple[float, float] = (0, 0)
    ) -> Job | None:
        """Hand over a job; return the one that it displaced, if any.

        Between the monotonic times of `pause` a newer job is expected, so none is started.
        """
        with self._changed:
            waiting = self._lanes.setdefault(lane, deque())
            waiting.append(job)
            self._pause = pause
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
            job()
            self._finished_at, self._busy_since = time.monotonic(), None

    def _take(self) -> Job | None:
        with self._changed:
            while not self._stopping and (seconds := self._seconds_to_wait()) != 0:
                self._changed.wait(seconds)
            if self._stopping:
                return None
            self._busy_since = self._started_at = time.monotonic()
            if self._commands:
                return self._commands.popleft()
            lane = next(lane for lane, waiting in self._lanes.items() if waiting)
            self._lanes[lane] = self._lanes.pop(lane)
            return self._lanes[lane].popleft()

    def _seconds_to_wait(self) -> float | None:
        """None until there is a job."""
        if not (self._commands or any(self._lanes.values())):
            return None
        now, (start, end) = time.monotonic(), self._pause
        spacing = min(median(self._follow_ups) / MAX_FOLLOW_UP_SHARE, MAX_SPACING)
        due = self._started_at + max(self._min_interval, spacing)
        return max(due - now, (end - now) * (now > start), 0)
