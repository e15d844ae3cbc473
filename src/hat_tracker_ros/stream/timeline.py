"""The tracker's time, from stamps that may be late, stuck, missing or on a clock that jumps."""

from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.tracking.tracker import REWIND_SECONDS

CLOCK_JUMP_SECONDS = 3600.0
OTHER_CLOCK_SECONDS = 60.0  # a stamp that is further off than this is on another clock
MAX_LATE_IN_A_ROW = 2


class Timeline:
    def __init__(self) -> None:
        self.estimated_because: str | None = None  # why the latest time is not from its stamp
        self.rewinds = self.jumps = 0
        self._stamp: float | None = None
        self._before_jump = float("inf")
        self._offset = self._time = self._arrival = 0.0
        self._repeats = self._late_in_a_row = 0

    def advance(self, stamp: float, arrival: float) -> float:
        """Return the time of a frame that arrived at `arrival`, on any clock; refuse a late one."""
        previous = stamp if self._stamp is None else self._stamp
        step = stamp - previous
        is_late = bool(stamp) and -REWIND_SECONDS <= step < 0
        self._late_in_a_row = self._late_in_a_row + 1 if is_late else 0
        # Any more, and it is the stamp before them that was wrong.
        if 0 < self._late_in_a_row <= MAX_LATE_IN_A_ROW:
            problem = f"a frame came {-step:.3f} s out of order"
            raise FrameError("late", f"{problem}; check that one camera publishes on the topic")
        estimate = self._time + max(arrival - self._arrival, 0)
        self._repeats = self._repeats + 1 if step == 0 and self._stamp is not None else 0
        self.estimated_because = None
        if not stamp or self._repeats > 1:
            self.estimated_because = "the stamps do not change" if stamp else "there are no stamps"
            time = stamp if self._stamp is None else estimate
        elif step > CLOCK_JUMP_SECONDS or is_late or self._undoes_jump(stamp):
            self.jumps, self._late_in_a_row = self.jumps + 1, 0
            self._before_jump = previous if step > 0 else float("inf")
            time, self._offset = estimate, estimate - stamp
        elif step < 0:
            self.rewinds += 1
            time, self._offset = self._time + step, self._time - previous
        else:
            time = max(stamp + self._offset, self._time)
            self._offset = time - stamp if time == self._time else self._offset
        self._stamp, self._time, self._arrival = stamp or previous, time, arrival
        return time

    def time_of_earlier(self, stamp: float) -> float:
        """The time of an earlier frame. A stamp that cannot be one stands for the latest frame."""
        age = (self._stamp or 0.0) - stamp
        is_placed = not self.estimated_because and 0 < age < OTHER_CLOCK_SECONDS
        return self._time - age * is_placed

    def _undoes_jump(self, stamp: float) -> bool:
        return 0 <= stamp - self._before_jump < CLOCK_JUMP_SECONDS < (self._stamp or 0) - stamp
