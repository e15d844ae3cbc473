import queue
import threading
import time
from functools import partial

import pytest

from hat_tracker_ros.node.worker import Worker


class Jobs:
    """Each job says that it has begun, and then waits for its turn to end."""

    def __init__(self):
        self.begun, self.turn, self.worker = queue.Queue(), threading.Semaphore(0), Worker("test")

    def named(self, name):
        return partial(self._run, name)

    def _run(self, name):
        self.begun.put(name)
        self.turn.acquire()

    def next(self, count):
        self.turn.release(count)
        return [self.begun.get(timeout=10) for _ in range(count)]


@pytest.fixture
def jobs():
    """With a worker that is busy."""
    jobs = Jobs()
    jobs.worker.submit(jobs.named("first"), "flood")
    assert jobs.begun.get(timeout=10) == "first"
    yield jobs
    jobs.turn.release(99)
    assert jobs.worker.stop(timeout=10)


def test_a_busy_worker_skips_to_the_newest_job(jobs):
    second, third = map(jobs.named, ("second", "third"))
    assert [jobs.worker.submit(job, "lane") for job in (second, third)] == [None, second]
    assert jobs.next(1) == ["third"]


def test_lanes_take_turns_however_fast_one_is_fed(jobs):
    for lane in ["flood"] * 50 + ["slow", "other"] * 2:
        jobs.worker.submit(jobs.named(lane), lane, capacity=3)
    assert sorted(jobs.next(3)) == sorted(jobs.next(3)) == ["flood", "other", "slow"]


def test_commands_go_first_and_in_order(jobs):
    jobs.worker.submit(jobs.named("frame"), "lane")
    for name in ("reset", "settings"):
        jobs.worker.command(jobs.named(name))
    assert jobs.next(3) == ["reset", "settings", "frame"]


def test_during_a_pause_the_worker_waits_for_a_newer_job(jobs):
    jobs.worker.submit(jobs.named("stale"), "lane", pause=(0, time.monotonic() + 60))
    jobs.turn.release()
    with pytest.raises(queue.Empty):
        jobs.begun.get(timeout=0.2)
    jobs.worker.submit(jobs.named("fresh"), "lane")
    assert jobs.begun.get(timeout=10) == "fresh"
    jobs.worker.submit(jobs.named("last"), "lane", pause=(0, time.monotonic() + 0.1))
    assert jobs.next(1) == ["last"]
