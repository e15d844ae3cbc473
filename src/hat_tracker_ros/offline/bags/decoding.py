"""A record's bytes as a message of today's ROS 2 type, whatever wrote them."""

from contextlib import suppress
from functools import cache
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from hat_tracker_ros.errors import FrameError, last_line
from hat_tracker_ros.offline.bags.definitions import (
    DETECTIONS,
    TRACK_STATES,
    Package,
    builder,
    typestore,
)
from hat_tracker_ros.offline.bags.records import Record

# Fields are only ever appended to these types. Version 0.1.0 had this many of them.
_FIRST_FIELD_COUNTS = {TRACK_STATES: 2, "hat_tracker_ros/msg/Track": 10}


def decode(record: Record) -> Any:
    topic, data = record.topic, memoryview(record.data)  # arrays are then views, not copies
    try:
        if topic.is_ros1 and topic.kind == DETECTIONS:
            store = embedded_types(topic.kind, topic.definition)
            return _from_ros1_detections(store.deserialize_ros1(data, topic.kind))
        if topic.is_ros1:
            data = typestore().ros1_to_cdr(data, topic.kind)
        if topic.kind == TRACK_STATES:
            with suppress(SerdeError):  # Humble's bags do not say which definition they follow
                return _with_todays_fields(_first_types().deserialize_cdr(data, topic.kind))
        return typestore().deserialize_cdr(data, topic.kind)
    except (SerdeError, TypesysError, AssertionError, LookupError) as error:
        problem = f"a message on {topic.name} is no {topic.kind} of ROS 1 or of Humble or later"
        raise FrameError("corrupt", f"{problem} ({last_line(error)})") from None


@cache
def embedded_types(kind: str, definition: str) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    builtin = typestore().fielddefs.items()  # ROS 1 definitions leave out time and duration
    times = {name: fields for name, fields in builtin if name.startswith("builtin_interfaces/")}
    store.register(times | get_types_from_msg(definition, kind))
    return store


@cache
def _first_types() -> Typestore:
    store = get_typestore(Stores.EMPTY)
    store.register(
        {
            kind: (constants, fields[: _FIRST_FIELD_COUNTS.get(kind)])
            for kind, (constants, fields) in typestore().fielddefs.items()
        }
    )
    return store


def _with_todays_fields(states: Any) -> Any:
    track = builder("hat_tracker_ros/msg/Track")
    tracks = [track(**vars(old)) for old in states.tracks]
    return builder(TRACK_STATES)(header=states.header, tracks=tracks)


def _from_ros1_detections(message: Any) -> Any:
    """ROS 1's vision_msgs numbers its classes, and has a flat box centre."""
    vision, detections = Package("vision_msgs"), []
    for old in message.detections:
        hypotheses = (
            vision.ObjectHypothesis(class_id=str(r.id), score=r.score) for r in old.results
        )
        results = [vision.ObjectHypothesisWithPose(hypothesis=one) for one in hypotheses]
        centre = vision.Pose2D(position=vision.Point2D(x=old.bbox.center.x, y=old.bbox.center.y))
        box = vision.BoundingBox2D(center=centre, size_x=old.bbox.size_x, size_y=old.bbox.size_y)
        detections.append(vision.Detection2D(results=results, bbox=box))
    return vision.Detection2DArray(header=message.header, detections=detections)
