"""Following one person: through absences, swaps and other cameras."""

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.tracking import (
    Detections,
    Rig,
    TargetState,
    Tracker,
    TrackerConfig,
    TrackState,
)
from hat_tracker_ros.tracking.identity.views import Views
from stage import Stage


def locked(**options):
    stage = Stage(knows_strangers=True, people=200, **options)
    stage.tracker.follow(stage.show({0: 0, 1: 200}, 1)[0])
    stage.show({0: 0, 1: 200}, 3)
    stage.targets.clear()
    return stage


def left(target):
    return None if target.box is None else round(target.box[0], -1)


@pytest.mark.slow
def test_the_target_outlasts_five_minutes_of_strangers_and_is_found_anywhere():
    stage = locked(rate=3)
    for first in range(2, 152, 2):  # more than the tracker remembers
        stage.show({first: 1000 * (first % 4), first + 1: 5000 + 500 * (first % 4)}, 4)
    assert {(one.state, one.id, left(one)) for one in stage.targets[1:]} == {
        (TargetState.SEARCHING, 1, None)
    }
    states = stage.tracker.states()
    assert states.states[states.ids == 1].tolist() == [TrackState.LOST]
    assert stage.show({0: 9000, 1: 200}, 2)[0] == 1
    target = stage.tracker.target()
    assert (target.state, target.id, left(target)) == (TargetState.FOLLOWING, 1, 9000)
    assert target.confidence > 0.95


def test_it_is_known_by_a_side_that_it_showed_long_ago():
    stage, front = locked(), Stage(knows_strangers=True, people=200).looks[0]
    for turned in np.linspace(0, 1, 12):
        stage.looks[0] = front + turned * (stage.looks[50] - front)
        stage.show({0: 0, 1: 200}, 1)
    stage.show({0: 0, 1: 200}, 30)
    assert all(left(one) == 0 for one in stage.targets)
    stage.time += 100
    stage.looks[0] = front
    assert stage.show({0: 3000, 2: 200}, 1.5)[0] == 1


def test_a_stranger_who_takes_its_place_is_not_followed_and_loses_its_id():
    stage = locked()
    stage.show({1: 200}, 0.6)
    assert stage.show({7: 0, 1: 200}, 3)[7] != 1
    assert all(one.box is None for one in stage.targets[12:])
    assert stage.show({7: 0, 0: 900}, 2)[0] == 1 and left(stage.tracker.target()) == 900


def test_it_goes_with_the_person_when_two_tracks_swap():
    stage = locked()
    assert stage.show({0: 200, 1: 0}, 3) == {0: 1, 1: 2}
    assert left(stage.tracker.target()) == 200


def test_without_appearance_it_is_followed_for_as_long_as_motion_is_sure():
    tracker = Tracker()
    for step in range(300):
        tracker.update(Detections([[step, 100, step + 50, 250]], [0.9]), step / 30)
        if step == 10:
            tracker.follow(1)
    assert tracker.target().confidence > 0.95 and left(tracker.target()) == 300
    tracker.update(Detections([[900, 100, 950, 250]], [0.9]), 11)
    assert tracker.target().state == TargetState.SEARCHING


def test_letting_go_says_why_and_the_track_then_expires():
    stage = locked()
    assert Tracker().target().reason == "not_chosen"
    stage.time += 100
    stage.show({}, 0.1)
    stage.tracker.follow(None)
    assert stage.tracker.target() == (TargetState.NONE, None, 0, None, "released")
    stage.show({}, 0.1)
    assert stage.events[-1] == ("ENDED", 1, 0, "expired")
    (stage := locked()).tracker.reset()
    assert stage.tracker.target().reason == "reset"
    (stage := locked()).time = 0
    stage.show({0: 0}, 0.1)
    assert stage.tracker.target().reason == "time_went_back"


def test_a_refusal_names_its_cause_and_keeps_the_target():
    stage = locked()
    with pytest.raises(InputError, match="no track with the ID 9; the newest now: 1, 2"):
        stage.tracker.follow(9)
    assert stage.tracker.target().id == 1
    with pytest.raises(InputError, match=r"needs tracker\.association"):
        Tracker(TrackerConfig(association="bytessm")).follow(1)


def test_it_is_found_in_another_camera_where_nobody_else_keeps_an_id():
    rig = Rig()
    rear, front = Stage(knows_strangers=True, people=200, rig=rig), locked(rig=rig)
    front.show({}, 1)
    assert rear.show({0: 500, 1: 0, 2: 900}, 2) | {2: 0} in ({0: 1, 1: key, 2: 0} for key in (3, 4))
    assert left(rear.tracker.target()) == 500 and front.tracker.target().box is None
    assert ("RETURNED", 1, 0, "other_camera") in rear.events


def test_with_shared_ids_people_keep_theirs_in_another_view_on_another_clock():
    rig = Rig(share_ids=True)
    front, rear = (Stage(knows_strangers=True, rig=rig) for _ in range(2))
    rear.time = 5000
    before = front.show({0: 0, 1: 200, 2: 400}, 3)
    for _ in range(20):  # 0 walks over, and 1 is in both views
        here, there = front.show({1: 200, 2: 400}, 0), rear.show({0: 900, 1: 0, 9: 400}, 0)
    assert (there[0], there[1], here[1]) == (before[0], before[1], before[1])
    assert there[9] not in before.values()
    for _ in range(20):  # an ID that lives elsewhere does not end here
        front.time, rear.time = front.time + 2, rear.time + 2
        front.show({}, 0), rear.show({0: 900}, 0)
    assert {key for kind, key, *_ in front.events if kind == "ENDED"} == {2, 3}


@hypothesis.settings(max_examples=15)
@hypothesis.given(
    st.lists(st.tuples(st.booleans(), st.permutations(range(5)), st.integers(0, 3)), max_size=8)
)
def test_ids_and_events_agree_whoever_comes_and_goes(scenes):
    rig = Rig(share_ids=True)
    stages = Stage(knows_strangers=True, people=200, rig=rig), locked(rig=rig)
    for camera, order, count in scenes:
        stage = stages[camera]
        given = stage.show({person: 200 * place for place, person in enumerate(order[:count])}, 0.8)
        states, target = stage.tracker.states(), stage.tracker.target()
        assert len(set(states.ids)) == len(states) and target.id == 1
        assert 0 <= target.confidence <= 1
        assert target.box is None or 1 in given.values()
        ended = {key for kind, key, *_ in stage.events if kind == "ENDED"}
        assert not ended & {1, *given.values()}


def test_a_rare_view_survives_many_of_another():
    views, random = Views(4), np.random.default_rng(0)
    rare, usual = np.eye(17, dtype=np.float32)[:2] + np.eye(17, dtype=np.float32)[16]
    for view in (rare, *(usual + random.normal(0, 0.05, (100, 17)).astype(np.float32))):
        views.add(view)
    assert len(views) == 4 and views.nearest(rare[None, :-1]) == pytest.approx(1)


def test_the_library_locks_by_pixel_or_nearness_in_the_source_pixels():
    config = Config.from_flat({"cameras.rotation": [90]})
    pipeline = Pipeline(config, detect=False, embed=False, class_names=["person", "car"])
    with pytest.raises(InputError, match="no person is in view"):
        pipeline.follow_nearest()
    boxes = [[10, 10, 110, 40], [200, 60, 400, 120], [0, 200, 600, 400]]
    found = Detections(boxes, [0.9] * 3, [0, 0, 1])
    for stamp in (0, 0.1):
        pipeline.process(np.zeros((480, 640, 3), np.uint8), stamp, found)
    pipeline.follow_nearest()
    assert pipeline.target.box == pytest.approx(boxes[1], abs=1)
    pipeline.follow_at(50, 20)
    assert pipeline.target.box == pytest.approx(boxes[0], abs=1)
    with pytest.raises(InputError, match=r"none of the 3 boxes holds the pixel \(150, 20\)"):
        pipeline.follow_at(150, 20)
