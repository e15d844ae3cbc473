import queue
import threading

from hat_tracker_ros.node.worker import NewestFirstWorker


def test_a_busy_worker_skips_to_the_newest_item():
    taken, release = queue.Queue(), threading.Event()
    worker = NewestFirstWorker(lambda item: (taken.put(item), release.wait()))
    worker.submit("first")
    assert taken.get(timeout=10) == "first"
    assert [worker.submit(item) for item in ("second", "third")] == [None, "second"]
    release.set()
    assert taken.get(timeout=10) == "third"
    assert worker.stop(timeout=10)


def test_lanes_take_turns_however_fast_one_is_fed():
    taken, turn = queue.Queue(), threading.Semaphore(0)
    worker = NewestFirstWorker(lambda item: (taken.put(item), turn.acquire()), capacity=3)
    worker.submit("flood", lane="flood")
    assert taken.get(timeout=10) == "flood"
    for lane in ["flood"] * 50 + ["slow", "other"] * 2:
        worker.submit(lane, lane)
    turn.release(7)
    order = [taken.get(timeout=10) for _ in range(6)]
    assert sorted(order[:3]) == sorted(order[3:]) == ["flood", "other", "slow"]
    turn.release()
    assert worker.stop(timeout=10)
