from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from hat_tracker_ros.stream.pairing import KEPT_BYTES, Pairing


def message(tenths, size=10):
    stamp = SimpleNamespace(sec=tenths // 10, nanosec=tenths % 10 * 10**8)
    return SimpleNamespace(header=SimpleNamespace(stamp=stamp), data=range(size))


def detect(pairing, tenths, now):
    pairing.add_detections(message(tenths), now)
    return pairing.release(now)


@given(st.floats(-0.15, 3), st.sets(st.integers(0, 28), max_size=5))
def test_each_detection_comes_once_with_its_own_image_or_none(lag, lost_images):
    pairing, pairs = Pairing(), []
    events = [(step / 10, step, pairing.add_image) for step in range(30) if step not in lost_images]
    events += [(step / 10 + lag, step, pairing.add_detections) for step in range(30)]
    for now, step, add in sorted(events, key=lambda event: event[0]):
        add(message(step), now)
        pairs += pairing.release(now)
    pairs += pairing.release(99)
    assert [pair[:2] for pair in pairs] == [
        (None if s in lost_images else message(s), message(s)) for s in range(30)
    ]


def test_with_no_camera_only_the_first_detections_wait():
    pairing = Pairing()
    assert detect(pairing, 0, 0) == []
    assert pairing.release(0.3) == [(None, message(0), None)]
    assert detect(pairing, 4, 0.4) == [(None, message(4), None)]


def test_waiting_images_take_bounded_memory():
    pairing = Pairing()
    for step in range(10):
        pairing.add_image(message(step, KEPT_BYTES // 4 - 1), 0)
    assert [bool(detect(pairing, s, 0)[0][0]) for s in (5, 6)] == [False, True]
