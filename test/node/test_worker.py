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
