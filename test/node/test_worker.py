import queue
import threading

from hat_tracker_ros.node.health import Health
from hat_tracker_ros.node.worker import NewestFirstWorker


def test_a_busy_worker_skips_to_the_newest_item_and_outlives_errors():
    taken, errors, release = queue.Queue(), [], threading.Event()

    def work(item):
        taken.put(item)
        release.wait()
        raise RuntimeError(item)

    worker = NewestFirstWorker(work, errors.append)
    worker.submit("first")
    assert taken.get(timeout=10) == "first"
    assert [worker.submit(item) for item in ("second", "third")] == [False, True]
    release.set()
    assert taken.get(timeout=10) == "third"
    worker.stop()
    assert list(map(str, errors)) == ["first", "third"]


def test_a_hung_engine_is_an_error_even_while_images_arrive():
    now = [0.0]
    health = Health(lambda: now[0])
    health.began()
    now[0] = 45.0
    health.received(displaced_another=True, has_stamp=True)
    report = health.report("/image", list)
    assert report.level == "ERROR" and "45 s" in report.message
