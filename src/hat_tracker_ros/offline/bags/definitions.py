"""Message types without ROS: their definitions, and classes that behave like rclpy's."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
VIDEO_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
IMAGES = (IMAGE, COMPRESSED_IMAGE, VIDEO_PACKET)
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
DETECTIONS = "vision_msgs/msg/Detection2DArray"
TRACK_STATES = "hat_tracker_ros/msg/TrackArray"

_VIDEO_PACKET_FIELDS = (
    *("std_msgs/Header header", "int32 width", "int32 height", "string encoding"),
    *("uint64 pts", "uint8 flags", "bool is_bigendian", "uint8[] data"),
)
_ZEROS = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}
_DEFAULTS = {"geometry_msgs/msg/Quaternion": {"w": 1.0}}


@cache
def typestore() -> Typestore:
    """Humble's types, since its bags embed none. Those used here are the same in later ROS."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    text = Path(__file__).with_suffix(".msg").read_text(encoding="utf-8")
    store.register(get_types_from_msg(text, TRACK_STATES))
    store.register(get_types_from_msg("\n".join(_VIDEO_PACKET_FIELDS), VIDEO_PACKET))
    return store


class Package:
    """Stands in for a module such as `vision_msgs.msg`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, kind: str) -> "Builder":
        return builder(f"{self._name}/msg/{kind}")


class Builder:
    """Called like a message class of rclpy: fields that are not given take their defaults."""

    def __init__(self, kind: str) -> None:
        constants, fields = typestore().fielddefs[kind]
        vars(self).update({name: value for name, _, value in constants})
        self._class = typestore().types[kind]
        self._given = _DEFAULTS.get(kind, {})
        self._blanks = {name: _blank(*description) for name, description in fields}

    def __call__(self, **values: Any) -> Any:
        values = self._given | values
        unset = {name: blank() for name, blank in self._blanks.items() if name not in values}
        return self._class(**unset, **values)


builder = cache(Builder)


def _blank(node: Nodetype, detail: Any) -> Callable[[], Any]:
    if node == Nodetype.NAME:
        return builder(detail)
    if node == Nodetype.BASE:
        return lambda: _ZEROS.get(detail[0], 0)
    (element_node, element), length = detail
    if element_node == Nodetype.BASE and element[0] != "string":
        return partial(np.zeros, length if node == Nodetype.ARRAY else 0, element[0])
    return list


def make_header(nanoseconds: int, frame_id: str) -> Any:
    seconds, rest = divmod(nanoseconds, 10**9)
    stamp = builder("builtin_interfaces/msg/Time")(sec=seconds, nanosec=rest)
    return builder("std_msgs/msg/Header")(stamp=stamp, frame_id=frame_id)
