"""Tracks for every image, behind a detector that is late, misses or dies."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.offline.latency import with_latency
from hat_tracker_ros.offline.remarks import Remarks
from hat_tracker_ros.stream.live import LiveEngine
from hat_tracker_ros.stream.models import Models
from hat_tracker_ros.tracking import Detections, EventKind, TrackState
from moving_scenes import figure, picture, swerving

RATE = 20


def new_engine(**settings):
    config = Config.from_flat(settings)
    return LiveEngine(config, Models(config, detect=False, embed=False), [""])


def frame_of(boxes, stamp, image=None, detected=None, score=0.9):
    detected = boxes if detected is None else detected
    found = Detections(detected, [score] * len(detected))
    return Frame(round(stamp * RATE), stamp, picture(boxes) if image is None else image, found)


def play(frame_at, seconds, latency=0.2, **settings):
    """Each frame's result. `frame_at` takes the time."""
    frames = (frame_at(index / RATE) for index in range(round(seconds * RATE)))
    return list(with_latency(new_engine(**settings), frames, lambda one: one, latency, Remarks()))


def shown(results):
    """The stamps of the results that have a box."""
    return [result.frame.stamp for result in results if len(result.tracks)]


def show(engine, frame):
    engine.add_image(frame)
    return engine.result(frame)


def tracking(boxes, **settings):
    """An engine that has just detected these, at time 0."""
    engine, frame = new_engine(**settings), frame_of(boxes, 0)
    show(engine, frame)
    engine.add_detections(frame)
    return engine


@pytest.mark.parametrize("latency", [0.05, 0.3, 2])
@pytest.mark.parametrize("zoom", [0.5, 1, 3])
def test_a_box_stays_on_a_swerving_figure_however_late_its_detections(latency, zoom):
    def frame_at(now):
        image = cv2.resize(picture(swerving(now)), None, fx=zoom, fy=zoom)
        return frame_of([zoom * swerving(now)[0]], now, image)

    results = play(frame_at, 2 * latency + 2, latency)
    assert not shown(results[: round(latency * RATE)])
    for frame, tracks, states, *_ in results[round(latency * RATE) :]:
        assert tracks.ids.tolist() == [1] and states.states.tolist() == [TrackState.TRACKED]
        assert tracks.boxes / zoom == pytest.approx(np.array(swerving(frame.stamp)), abs=8)
        assert np.array_equal(states.boxes, tracks.boxes)
        # A result is replaced when the next comes, two latencies after its own image.
        detected = (frame.number // round(latency * RATE) - 1) * latency
        assert states.seconds_since_seen[0] == pytest.approx(frame.stamp - detected)
        assert states.ages[0] == pytest.approx(frame.stamp)


def test_a_detector_that_answers_every_image_two_seconds_late_is_followed():
    engine = new_engine()
    frames = [frame_of(swerving(step / RATE), step / RATE) for step in range(4 * RATE)]
    for step, frame in enumerate(frames):
        boxes = show(engine, frame).tracks.boxes
        if step >= 2 * RATE:
            engine.add_detections(frames[step - 2 * RATE])
        if step > 2 * RATE:
            assert boxes == pytest.approx(frame.detections.boxes, abs=8)
    assert sum("catching_up" in frame.seconds for frame in frames) <= 10


def test_a_box_grows_with_a_figure_that_comes_closer():
    engine = tracking([figure(200, 50)])
    for step in range(1, 16):
        box = figure(200, 50, 1.02**step)
        result = show(engine, frame_of([box], step / RATE))
    assert result.tracks.boxes[0] == pytest.approx(box, abs=8)  # it has grown by 55


@pytest.mark.parametrize("compensate", [True, False])
def test_a_jerk_of_the_camera_is_followed_by_its_measured_motion(compensate):
    engine = tracking([figure(300)], **{"tracker.camera_motion": compensate})
    tracks = show(engine, frame_of([], 0.05, picture([figure(260)], pan=40))).tracks
    assert (len(tracks) == 1 and abs(tracks.boxes[0, 0] - 260) < 2) == compensate


def test_a_passer_by_does_not_drag_along_the_box_of_someone_behind():
    engine = tracking([figure(300, 120), figure(200, 130)])
    for step in range(1, 20):
        boxes = [figure(300, 120), figure(200 + 7 * step, 130)]
        result = show(engine, frame_of(boxes, step / RATE))
    assert result.tracks.boxes == pytest.approx(np.array(boxes), abs=10)


def test_the_flow_tells_who_is_who_when_two_trade_places_between_detections():
    def boxes(now):
        step = 70 * min(max(now - 2, 0), 1)
        return [figure(250 + step, 100), figure(320 - step, 130)]

    tracks = play(lambda now: frame_of(boxes(now), now), 4.5, latency=1)[-1].tracks
    assert tracks.ids.tolist() == [1, 2]
    assert tracks.boxes == pytest.approx(np.array(boxes(9)), abs=8)


def test_jitter_of_the_detections_is_steadied():
    random = np.random.default_rng(0)

    def frame_at(now):
        return frame_of([figure(300)], now, detected=[figure(300) + random.normal(0, 3, 4)])

    boxes = np.vstack([result.tracks.boxes for result in play(frame_at, 5, 0.05)])
    assert boxes.std(axis=0).max() < 2


@pytest.mark.parametrize(
    ("latency", "missed", "gap"),
    [(0.1, 0.4, None), (0.7, 0.7, None), (0.1, 1.5, (1.85, 3.0))],
    ids=["a moment", "one slow result", "too long"],
)
def test_a_track_outlasts_brief_misses_only(latency, missed, gap):
    def frame_at(now):
        return frame_of(swerving(now), now, detected=[] if 1.39 < now < 1.39 + missed else None)

    results = [result for result in play(frame_at, 4, latency) if result.frame.stamp >= latency]
    empty = [result.frame.stamp for result in results if not len(result.tracks)]
    assert ((empty[0], empty[-1]) if empty else None) == (gap and pytest.approx(gap, abs=0.06))
    assert results[-1].tracks.ids.tolist() == [1]


def test_a_track_that_is_missed_at_the_side_has_left():
    engine = tracking([figure(2), figure(300)])
    show(engine, missed := frame_of([figure(2), figure(300)], 0.05, detected=[]))
    engine.add_detections(missed)
    assert show(engine, frame_of([figure(2), figure(300)], 0.1)).tracks.ids.tolist() == [2]


def test_a_box_stays_inside_the_image_and_goes_when_its_figure_has_left():
    engine = tracking([figure(520)])
    results = [show(engine, frame_of([figure(520 + 8 * n)], n / RATE)) for n in range(1, 20)]
    assert max(result.tracks.boxes.max(initial=0) for result in results) == 640
    assert shown(results)[-1] == pytest.approx(0.65, abs=0.11)  # a quarter is in view at 0.65


@pytest.mark.parametrize(
    "image",
    [picture([]), np.zeros((480, 640, 3), np.uint8), picture([figure(300)])[:400]],
    ids=["vanished", "covered lens", "another size"],
)
def test_a_box_that_cannot_be_followed_is_lost_at_once(image):
    _, tracks, states, *_ = show(tracking([figure(300)]), frame_of([], 0.05, image))
    assert not len(tracks) and states.states.tolist() == [TrackState.LOST]


def test_with_nothing_to_hold_on_to_a_box_goes_on_for_a_second():
    blank = np.full((480, 640, 3), 90, np.uint8)
    results = play(lambda now: frame_of([figure(300)], now, blank), 3, latency=0.8)
    assert shown(results)[:6] == pytest.approx([0.8, 0.85, 0.9, 0.95, 1.0, 1.6])


def test_without_images_boxes_go_on_at_their_velocity():
    results = play(lambda now: Frame(0, now, None, Detections([figure(100 * now)], [0.9])), 3)
    assert results[-1].tracks.boxes[0] == pytest.approx(figure(295), abs=2)


def test_behind_a_dead_detector_tracks_are_lost_after_a_second_and_then_end_once():
    engine, image = tracking([figure(300)]), picture([figure(300)])
    results = [show(engine, frame_of([], step / RATE, image)) for step in range(1, 10 * RATE)]
    assert shown(results)[-1] == 1
    states = [state for result in results for state in result.states.states]
    assert states[RATE:] == [TrackState.LOST] * (len(states) - RATE - 1) + [TrackState.ENDED]
    assert len(states) / RATE == pytest.approx(5 + 2.5, abs=0.11)
    assert results[4 * RATE - 1].states.seconds_since_seen == pytest.approx(4)


def test_a_doubtful_newcomer_is_not_ended_by_the_images_between_its_detections():
    def frame_at(now):
        return frame_of([figure(100), figure(400)][: 1 + (now > 0.9)], now)

    results = play(frame_at, 1.7, 0.25, **{"tracker.instant_id_chance": 1})
    assert next(result.frame.stamp for result in results if len(result.tracks) == 2) == 1.5


def test_max_rate_spaces_the_detections_and_leaves_no_gap():
    results = play(lambda now: frame_of(swerving(now), now), 5, 0.05, **{"detector.max_rate": 0.5})
    assert len(shown(results)) == len(results) - 1
    assert max(result.states.seconds_since_seen.max(initial=0) for result in results) == 2


def test_an_image_that_waits_gets_its_detections_as_they_are():
    engine, frame = tracking([figure(300)]), frame_of([figure(300)], 0.05, detected=[figure(305)])
    engine.add_image(frame)
    engine.add_detections(frame)
    result = engine.result(frame)
    assert result.tracks.boxes.tolist() == [figure(305).tolist()]
    assert result.states.seconds_since_seen.tolist() == [0]


def test_detections_that_are_too_late_are_refused():
    engine = new_engine()
    for stamp in range(7):
        show(engine, frame_of([figure(300)], stamp))
    with pytest.raises(FrameError, match="over 5 s after their image"):
        engine.add_detections(frame_of([figure(300)], 0))


def test_a_looping_bag_ends_the_tracks():
    engine = tracking([figure(300)])
    _, tracks, states, *_ = show(engine, frame := frame_of([figure(300)], -40))
    assert not len(tracks) and states.states.tolist() == [TrackState.ENDED]
    engine.add_detections(frame)
    assert show(engine, frame_of([figure(300)], -39.9)).states.ids.tolist() == [2]


@settings(max_examples=15)
@given(st.integers(0, 2**32 - 1))
def test_results_agree_with_themselves_and_every_track_ends_once(seed):
    random, engine = np.random.default_rng(seed), new_engine()
    stamp, pending, known, ended = 0.0, [], set(), set()
    for _ in range(80):
        stamp += random.choice([0.05, 0, 0.7, 6, -30], p=[0.85, 0.05, 0.06, 0.02, 0.02])
        boxes = [
            figure(x + random.normal(0, 3)) for x in (-20, 200, 230, 500) if random.random() < 0.8
        ]
        frame = frame_of(boxes, stamp, score=random.uniform(0.3, 1))
        frame.image = frame.image[:, : random.choice([640, 20], p=[0.97, 0.03])]
        engine.add_image(frame := Frame(0, stamp, frame.image, frame.detections))
        pending = [one for one in [*pending, frame] if 0 <= stamp - one.stamp < 5]
        while pending and random.random() < 0.5:
            engine.add_detections(pending.pop(0))
        _, tracks, states, _, events, *_ = engine.result(frame)
        born, gone = (
            {one.id for one in events if one.kind == kind}
            for kind in (EventKind.BORN, EventKind.ENDED)
        )
        assert born == set(states.ids) - known and gone == set(
            states.ids[states.states == TrackState.ENDED]
        )
        assert (states.seconds_since_seen <= states.ages + 1e-9).all()
        assert set(states.ids[states.states == TrackState.TRACKED]) == set(tracks.ids)
        assert len(set(states.ids) - ended) == len(states) and known - ended <= set(states.ids)
        assert all(np.isfinite(column).all() for column in vars(states).values())
        assert (tracks.boxes[:, 2:] > tracks.boxes[:, :2]).all()
        known |= set(states.ids)
        ended |= set(states.ids[states.states == TrackState.ENDED])
